//! Checks a whole action before any of it is sent, and chooses the back end that can do all of it.

use std::collections::HashSet;

use super::Preference;
use super::action::{Action, Cause, Failure, Gesture, Grip};
use super::driver::{BLIND_BOARD, Driver, Open};
use super::keeper::Keeper;

use crate::api::{Link, Route};
use crate::board;
use crate::geometry::{Monitor, describe, monitor_at};
use crate::platform::{Injector, InputError, InputResult, Need};

pub struct Plan {
    pub route: Route,
    pub simulated: bool,
    pub monitors: Vec<Monitor>,
    pub notes: Vec<String>,
}

/// Each requirement with the index of its step.
type Needs = Vec<(usize, Need)>;

pub fn plan(keeper: &Keeper, action: &Action) -> Result<Plan, Failure> {
    let simulated = action.rehearse || keeper.settings.dry_run;
    let mut notes = Vec::new();
    let monitors = check_places(keeper, action, simulated, &mut notes)?;
    let first_move = action.gestures().find(|it| matches!(it.1, Gesture::MoveTo(..)));
    let is_hidden = || keeper.software.ask(Driver::pointer).wait() == Ok(None);
    let blind_move = first_move.map(|it| it.0).filter(|_| !action.is_mock && is_hidden());
    let check = |route| match blind_move.filter(|_| route == Route::Board) {
        Some(step) => Err(at_step(step, InputError::Refused(BLIND_BOARD.to_owned()))),
        None => check(keeper, action, route, simulated),
    };
    let route = match (action.route, keeper.settings.preference) {
        (Some(Route::Software), Preference::Board) => {
            let message = "the person has set padhelm to use the board alone; leave out `backend`";
            return Err(Cause::from(InputError::Refused(message.to_owned())).into());
        }
        (Some(Route::Board), _) | (None, Preference::Board) => {
            check(Route::Board).map_err(|failure| with_way_round(failure, keeper))?
        }
        (Some(Route::Software), _) | (None, Preference::Software) => check(Route::Software)?,
        (None, Preference::Auto) => match try_board(keeper, || check(Route::Board)) {
            Ok(route) => route,
            Err(None) => check(Route::Software)?,
            Err(Some(why)) => {
                let route = check(Route::Software).map_err(|failure| also(failure, &why))?;
                notes.push(format!("software was used, because {why}"));
                route
            }
        },
    };
    if blind_move.is_some() {
        notes.push(
            "this desktop does not tell where the pointer is, so its arrival was not checked"
                .to_owned(),
        );
    }
    tracing::debug!(?route, simulated, asked = ?action.route, "chose the back end");
    Ok(Plan { route, simulated, monitors, notes })
}

/// The error says why the board cannot be used, or is `None` if there is no board.
fn try_board(
    keeper: &Keeper,
    check: impl Fn() -> Result<Route, Failure>,
) -> Result<Route, Option<String>> {
    let state = || keeper.watch.state().map(|state| (state.state, state.message));
    let why = match state() {
        _ if keeper.board.is_none() => return Err(None),
        None | Some((Link::Connected | Link::Released, _)) => match check() {
            Ok(route) => return Ok(route),
            Err(failure) => failure.cause.to_string(),
        },
        Some((_, message)) => message,
    };
    Err(Some(why).filter(|_| !matches!(state(), Some((Link::Absent, _)))))
}

fn look(keeper: &Keeper, route: Route) -> InputResult<Vec<Monitor>> {
    keeper.lane(route).ask(|driver| driver.sight.look(|screen| screen.monitors())).wait()
}

fn check_places(
    keeper: &Keeper,
    action: &Action,
    simulated: bool,
    notes: &mut Vec<String>,
) -> Result<Vec<Monitor>, Failure> {
    let place = |(step, gesture): (usize, &Gesture)| match *gesture {
        Gesture::MoveTo(place, _) => Some((step, place)),
        _ => None,
    };
    let places: Vec<_> = action.gestures().filter_map(place).collect();
    let Some(&(first, _)) = places.first() else { return Ok(Vec::new()) };
    let monitors = match look(keeper, Route::Software) {
        Ok(monitors) => monitors,
        Err(_) if simulated => {
            notes.push("no screen can be read here, so the points were not checked".to_owned());
            return Ok(Vec::new());
        }
        Err(error) => {
            let message = format!("{error}; a move with `relative` needs no screen");
            return Err(at_step(first, InputError::Unavailable(message)));
        }
    };
    match places.into_iter().find(|&(_, place)| monitor_at(&monitors, place).is_none()) {
        Some((step, place)) => Err(at_step(step, Cause::OffScreen(place, describe(&monitors)))),
        None => Ok(monitors),
    }
}

fn needs(action: &Action) -> Needs {
    let mut needs = Needs::new();
    let mut held = HashSet::new();
    for (step, gesture) in action.gestures() {
        if let Gesture::Down(grips) | Gesture::Tap(grips) | Gesture::Up(grips) = gesture {
            let keys: Vec<_> =
                Grip::keys(grips).into_iter().filter(|key| !key.is_modifier()).collect();
            held.extend(keys.clone());
            needs.extend(
                (!matches!(gesture, Gesture::Up(_)))
                    .then_some((step, Need::KeysAtOnce(held.len()))),
            );
            held.retain(|key| matches!(gesture, Gesture::Down(_)) || !keys.contains(key));
        }
        let need = match gesture {
            Gesture::Down(grips) if Grip::keys(grips).is_empty() => Need::HeldButton,
            Gesture::Down(grips) | Gesture::Tap(grips) => match Grip::keys(grips) {
                keys if keys.is_empty() => continue,
                keys => Need::Keys(keys),
            },
            Gesture::Text(text) => Need::Text(text.clone()),
            Gesture::Scroll(direction, _) => Need::Scroll(*direction),
            Gesture::MoveTo(..) | Gesture::MoveBy(..) | Gesture::Up(_) | Gesture::Wait(_) => {
                continue;
            }
        };
        needs.push((step, need));
    }
    needs
}

fn first_refusal(injector: &mut dyn Injector, needs: &Needs) -> Option<Failure> {
    needs.iter().find_map(|(step, need)| Some(at_step(*step, injector.check(need).err()?)))
}

/// A simulation is as strict as the real board, but neither opens nor blocks it.
fn check(
    keeper: &Keeper,
    action: &Action,
    route: Route,
    simulated: bool,
) -> Result<Route, Failure> {
    let needs = needs(action);
    let refusal = match route {
        Route::Board if !keeper.uses_board() && !action.is_mock => {
            let message = "the person has set padhelm to leave the board alone";
            Some(Cause::from(InputError::Unavailable(message.to_owned())).into())
        }
        Route::Board if simulated => {
            let firmware = keeper.watch.state().and_then(|state| state.firmware);
            first_refusal(board::stand_in(firmware.as_deref()).as_mut(), &needs)
        }
        _ => {
            let check = move |open: &mut Open| Ok(first_refusal(open.injector.as_mut(), &needs));
            let checked = keeper.lane(route).ask(|driver| driver.attempt(check)).wait();
            checked.unwrap_or_else(|error| (!simulated).then(|| Cause::from(error).into()))
        }
    };
    refusal.map_or(Ok(route), Err)
}

fn at_step(step: usize, cause: impl Into<Cause>) -> Failure {
    Failure { step: Some(step), ..cause.into().into() }
}

fn also(mut failure: Failure, more: &str) -> Failure {
    use InputError::{Lost, Refused, Unavailable};
    if let Cause::BackEnd(Unavailable(text) | Lost(text) | Refused(text)) = &mut failure.cause {
        *text = format!("{text}; {more}");
    }
    failure
}

fn with_way_round(failure: Failure, keeper: &Keeper) -> Failure {
    match (&failure.cause, keeper.settings.preference) {
        (Cause::BackEnd(InputError::Refused(_)), Preference::Board) => {
            also(failure, "software input can, if the person runs padhelm with `--input auto`")
        }
        (Cause::BackEnd(InputError::Refused(_)), _) => {
            also(failure, "software input can, and is used unless the board is asked for")
        }
        _ => failure,
    }
}
