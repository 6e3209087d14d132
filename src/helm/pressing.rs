//! An agent's keys, buttons and text.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::action::{Cause, Grip, Landing, Progress, Route, Touch};
use super::driver::{Driver, Open};
use super::escape;
use super::holds::Owner;
use super::keeper::Keeper;
use super::perform::Performance;
use super::pointing::pointer;
use super::steering::ACCEPT;
use crate::board;
use crate::keys::Key;
use crate::platform::{InputError, InputResult, Need};

/// At full speed, a whole text would sit in the program's queue before a halt could stop it.
const SOFTWARE_PACE: Duration = Duration::from_millis(2);

type Strike = fn(&mut Open, &[Grip]) -> InputResult;

impl Performance<'_> {
    fn press(&self, grips: &[Grip], how: Strike, progress: &mut Progress) -> Result<(), Cause> {
        let held = self.keeper.state.lock().gate.grips(self.agent).cloned().unwrap_or_default();
        let all: Vec<Grip> = held.into_iter().map(|held| held.0).chain(grips.to_vec()).collect();
        let (keys, is_button) = (Grip::keys(&all), matches!(grips, [Grip::Button(_)]));
        // The action may have waited for the person since it moved, and they have a mouse too.
        let aim = is_button.then(|| self.aim.take()).flatten();
        let strayed = self.patiently(|| {
            self.look_out(if is_button { Touch::Pointer } else { Touch::Keys(&keys) })?;
            let (keeper, grips) = (self.keeper.clone(), grips.to_vec());
            self.on_lane(move |driver| {
                if let Some(target) = aim
                    && let Some(at) = pointer(driver)?
                    && (target - at).reach() > ACCEPT
                {
                    return Ok(Some((at, target)));
                }
                driver.act(|open| {
                    open.injector.check_modifiers()?;
                    match grips.contains(&Grip::Key(Key::ESCAPE)) {
                        true => escape::excusing(&keeper, || how(open, &grips)),
                        false => how(open, &grips),
                    }
                })?;
                Ok(None)
            })
        })?;
        let Some((at, target)) = strayed else { return Ok(()) };
        if let Some(landing) = progress.landings.last_mut() {
            *landing = Landing::new(at, target, landing.passes, false);
        }
        Err(Cause::NotConverged(at, target))
    }

    pub fn tap(&self, grips: &[Grip], progress: &mut Progress) -> Result<(), Cause> {
        self.press(grips, |open, grips| open.tap(grips, &Owner::Agent(None)), progress)
    }

    pub fn hold(&self, grips: &[Grip], progress: &mut Progress) -> Result<(), Cause> {
        self.press(grips, |open, all| open.press(all, |grip| Owner::Agent(Some(grip))), progress)?;
        let mut state = self.keeper.state.lock();
        // After a cut it is up again, or soon will be.
        if state.gate.check(self.ticket).is_ok()
            && let Some(held) = state.gate.grips(self.agent)
        {
            let pressed = grips.iter().map(|&grip| (grip, self.plan.route));
            held.extend(pressed.filter(|grip| !held.contains(grip)).collect::<Vec<_>>());
        }
        Ok(())
    }

    pub fn type_text(&self, text: &str, progress: &mut Progress) -> Result<(), Cause> {
        let (size, pace) = match self.is_on_board() {
            true => (board::TEXT_PIECE, Duration::ZERO),
            false => (1, SOFTWARE_PACE),
        };
        // Again, since an earlier step may have switched the layout or the input method.
        let need = Need::Text(text.to_owned());
        self.send(move |open| open.injector.check(&need))?;
        let lifted = self.on_lane(|driver| driver.act(Open::lift_modifiers))?;
        let (text, mut done): (Arc<str>, usize) = (text.into(), 0);
        while done < text.len() {
            let next = Instant::now() + pace;
            let typed = self.patiently(|| {
                self.look_out(Touch::Text)?;
                let text = text.clone();
                self.on_lane(move |driver| driver.act(|open| open.type_some(&text[done..], size)))
            });
            let piece = typed.inspect_err(|cause| {
                if matches!(cause, Cause::BackEnd(InputError::Lost(_))) {
                    progress.unconfirmed = text[done..].chars().take(size).count();
                }
            })?;
            progress.typed += piece.chars().count();
            done += piece.len();
            self.pause_until(next)?;
        }
        if lifted.is_empty() { Ok(()) } else { self.send(|open| open.restore(lifted)) }
    }
}

/// Waits for nobody. Tells on which back end they were held, if on any.
pub fn let_go(keeper: &Keeper, agent: &str, grips: &[Grip]) -> InputResult<Option<Route>> {
    let (routes, mut acted) = (keeper.state.lock().gate.routes_held_by(agent), None);
    for route in routes {
        keeper.note_touch();
        let named = grips.to_vec();
        let freed = keeper.lane(route).ask(move |driver: &mut Driver| driver.let_go(&named)).wait();
        let freed = freed.inspect_err(|_| keeper.change(|state| state.gate.loosen(agent)))?;
        if let Some(held) = keeper.state.lock().gate.grips(agent) {
            let is_up = |(grip, on): &mut (Grip, Route)| {
                *on == route && (grips.contains(grip) || freed.contains(grip))
            };
            acted = held.extract_if(.., is_up).last().map(|_| route).or(acted);
        }
    }
    Ok(acted)
}
