//! Checks a whole action before any of it is sent, and chooses the back end that can do all of it.

use std::collections::HashSet;

use super::BackendPreference;
use super::action::{FailureCause, InputAction, InputFailure, InputOp, KeyOrButton};
use super::driver::{InputDriver, OpenInjector, POINTER_UNKNOWN_MESSAGE};
use super::shared::HelmCore;

use crate::api::{ConnectionState, InputRoute};
use crate::board;
use crate::geometry::{Monitor, describe_monitors, monitor_at};
use crate::platform::{Injector, InputError, InputRequirement, InputResult};

pub struct ActionPlan {
    pub route: InputRoute,
    pub simulated: bool,
    pub monitors: Vec<Monitor>,
    pub notes: Vec<String>,
}

/// Each requirement with the index of its step.
type StepRequirements = Vec<(usize, InputRequirement)>;

pub fn plan(core: &HelmCore, action: &InputAction) -> Result<ActionPlan, InputFailure> {
    let simulated = action.validate_only || core.settings.dry_run;
    let mut notes = Vec::new();
    let monitors = check_targets(core, action, simulated, &mut notes)?;
    let first_move = action.ops().find(|it| matches!(it.1, InputOp::MoveTo(..)));
    let is_hidden = || core.software.request(InputDriver::pointer).wait() == Ok(None);
    let blind_move = first_move.map(|it| it.0).filter(|_| !action.is_mock && is_hidden());
    let check = |route| match blind_move.filter(|_| route == InputRoute::Board) {
        Some(step) => Err(at_step(step, InputError::Refused(POINTER_UNKNOWN_MESSAGE.to_owned()))),
        None => check(core, action, route, simulated),
    };
    let route = match (action.route, core.settings.preference) {
        (Some(InputRoute::Software), BackendPreference::Board) => {
            let message = "the person has set padhelm to use the board alone; leave out `backend`";
            return Err(FailureCause::from(InputError::Refused(message.to_owned())).into());
        }
        (Some(InputRoute::Board), _) | (None, BackendPreference::Board) => {
            check(InputRoute::Board).map_err(|failure| with_software_hint(failure, core))?
        }
        (Some(InputRoute::Software), _) | (None, BackendPreference::Software) => {
            check(InputRoute::Software)?
        }
        (None, BackendPreference::Auto) => match try_board(core, || check(InputRoute::Board)) {
            Ok(route) => route,
            Err(None) => check(InputRoute::Software)?,
            Err(Some(why)) => {
                let route =
                    check(InputRoute::Software).map_err(|failure| append_message(failure, &why))?;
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
    Ok(ActionPlan { route, simulated, monitors, notes })
}

/// The error says why the board cannot be used, or is `None` if there is no board.
fn try_board(
    core: &HelmCore,
    check: impl Fn() -> Result<InputRoute, InputFailure>,
) -> Result<InputRoute, Option<String>> {
    let state = || core.board_watch.state().map(|state| (state.state, state.message));
    let why = match state() {
        _ if core.board.is_none() => return Err(None),
        None | Some((ConnectionState::Connected | ConnectionState::Released, _)) => match check() {
            Ok(route) => return Ok(route),
            Err(failure) => failure.cause.to_string(),
        },
        Some((_, message)) => message,
    };
    Err(Some(why).filter(|_| !matches!(state(), Some((ConnectionState::Absent, _)))))
}

fn read_monitors(core: &HelmCore, route: InputRoute) -> InputResult<Vec<Monitor>> {
    core.input_thread(route)
        .request(|driver| driver.screen.with_screen(|screen| screen.monitors()))
        .wait()
}

fn check_targets(
    core: &HelmCore,
    action: &InputAction,
    simulated: bool,
    notes: &mut Vec<String>,
) -> Result<Vec<Monitor>, InputFailure> {
    let place = |(step, op): (usize, &InputOp)| match *op {
        InputOp::MoveTo(place, _) => Some((step, place)),
        _ => None,
    };
    let places: Vec<_> = action.ops().filter_map(place).collect();
    let Some(&(first, _)) = places.first() else { return Ok(Vec::new()) };
    let monitors = match read_monitors(core, InputRoute::Software) {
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
        Some((step, place)) => {
            Err(at_step(step, FailureCause::OffScreen(place, describe_monitors(&monitors))))
        }
        None => Ok(monitors),
    }
}

fn requirements(action: &InputAction) -> StepRequirements {
    let mut needs = StepRequirements::new();
    let mut held = HashSet::new();
    for (step, op) in action.ops() {
        if let InputOp::Down(inputs) | InputOp::Tap(inputs) | InputOp::Up(inputs) = op {
            let keys: Vec<_> =
                KeyOrButton::keys(inputs).into_iter().filter(|key| !key.is_modifier()).collect();
            held.extend(keys.clone());
            needs.extend(
                (!matches!(op, InputOp::Up(_)))
                    .then_some((step, InputRequirement::SimultaneousKeys(held.len()))),
            );
            held.retain(|key| matches!(op, InputOp::Down(_)) || !keys.contains(key));
        }
        let need = match op {
            InputOp::Down(inputs) if KeyOrButton::keys(inputs).is_empty() => {
                InputRequirement::HeldButton
            }
            InputOp::Down(inputs) | InputOp::Tap(inputs) => match KeyOrButton::keys(inputs) {
                keys if keys.is_empty() => continue,
                keys => InputRequirement::Keys(keys),
            },
            InputOp::Text(text) => InputRequirement::Text(text.clone()),
            InputOp::Scroll(direction, _) => InputRequirement::Scroll(*direction),
            InputOp::MoveTo(..) | InputOp::MoveBy(..) | InputOp::Up(_) | InputOp::Wait(_) => {
                continue;
            }
        };
        needs.push((step, need));
    }
    needs
}

fn first_refusal(injector: &mut dyn Injector, needs: &StepRequirements) -> Option<InputFailure> {
    needs.iter().find_map(|(step, need)| Some(at_step(*step, injector.check(need).err()?)))
}

/// A simulation is as strict as the real board, but neither opens nor blocks it.
fn check(
    core: &HelmCore,
    action: &InputAction,
    route: InputRoute,
    simulated: bool,
) -> Result<InputRoute, InputFailure> {
    let needs = requirements(action);
    let refusal = match route {
        InputRoute::Board if !core.uses_board() && !action.is_mock => {
            let message = "the person has set padhelm to leave the board alone";
            Some(FailureCause::from(InputError::Unavailable(message.to_owned())).into())
        }
        InputRoute::Board if simulated => {
            let firmware = core.board_watch.state().and_then(|state| state.firmware);
            first_refusal(board::dry_run_injector(firmware.as_deref()).as_mut(), &needs)
        }
        _ => {
            let check =
                move |open: &mut OpenInjector| Ok(first_refusal(open.injector.as_mut(), &needs));
            let checked =
                core.input_thread(route).request(|driver| driver.open_and_run(check)).wait();
            checked.unwrap_or_else(|error| (!simulated).then(|| FailureCause::from(error).into()))
        }
    };
    refusal.map_or(Ok(route), Err)
}

fn at_step(step: usize, cause: impl Into<FailureCause>) -> InputFailure {
    InputFailure { step: Some(step), ..cause.into().into() }
}

fn append_message(mut failure: InputFailure, more: &str) -> InputFailure {
    use InputError::{ConnectionLost, Refused, Unavailable};
    if let FailureCause::BackEnd(Unavailable(text) | ConnectionLost(text) | Refused(text)) =
        &mut failure.cause
    {
        *text = format!("{text}; {more}");
    }
    failure
}

fn with_software_hint(failure: InputFailure, core: &HelmCore) -> InputFailure {
    match (&failure.cause, core.settings.preference) {
        (FailureCause::BackEnd(InputError::Refused(_)), BackendPreference::Board) => {
            append_message(
                failure,
                "software input can, if the person runs padhelm with `--input auto`",
            )
        }
        (FailureCause::BackEnd(InputError::Refused(_)), _) => {
            append_message(failure, "software input can, and is used unless the board is asked for")
        }
        _ => failure,
    }
}
