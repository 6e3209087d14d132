//! Sends an agent's key presses, button presses and text.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::action::{Cause, Grip, Progress, Touch};
use super::driver::Open;
use super::escape;
use super::holds::Owner;
use super::perform::Performance;

use super::steering::ACCEPT;
use crate::api::Landing;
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
        let keys = Grip::keys(&all);
        let is_button = matches!(grips, [Grip::Button(_)]);
        // The person may have moved the mouse since the action positioned the pointer.
        let is_aiming = is_button && self.is_aiming.take();
        let strayed = self.patiently(|| {
            self.look_out(if is_button { Touch::Pointer } else { Touch::Keys(&keys) })?;
            let keeper = self.keeper.clone();
            let grips = grips.to_vec();
            self.on_lane(move |driver| {
                if let Some(target) = driver.last_target().filter(|_| is_aiming)
                    && let Some(at) = driver.pointer()?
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
        // If the action was aborted, the keys are already being released.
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
        // Check again: an earlier step may have switched the layout or the input method.
        let need = Need::Text(text.to_owned());
        self.send(move |open| open.injector.check(&need))?;
        let lifted = self.on_lane(|driver| driver.act(Open::lift_modifiers))?;
        let text: Arc<str> = text.into();
        let mut done: usize = 0;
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
