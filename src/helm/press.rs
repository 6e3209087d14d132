//! Sends an agent's key presses, button presses and text.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::action::{FailureCause, KeyOrButton, PendingInput, StepProgress};
use super::driver::OpenInjector;
use super::escape;
use super::holds::HoldOwner;
use super::perform::ActionExecutor;

use super::pointer_correction::MAX_ERROR;
use crate::api::PointerResult;
use crate::board;
use crate::keys::Key;
use crate::platform::{InputError, InputRequirement, InputResult};

/// At full speed, a whole text would sit in the program's queue before a halt could stop it.
const SOFTWARE_CHAR_INTERVAL: Duration = Duration::from_millis(2);

type PressFn = fn(&mut OpenInjector, &[KeyOrButton]) -> InputResult;

impl ActionExecutor<'_> {
    fn press(
        &self,
        inputs: &[KeyOrButton],
        send: PressFn,
        progress: &mut StepProgress,
    ) -> Result<(), FailureCause> {
        let held = self.core.state.lock().gate.held_by(self.agent).cloned().unwrap_or_default();
        let all: Vec<KeyOrButton> =
            held.into_iter().map(|held| held.0).chain(inputs.to_vec()).collect();
        let keys = KeyOrButton::keys(&all);
        let is_button = matches!(inputs, [KeyOrButton::Button(_)]);
        // The person may have moved the mouse since the action positioned the pointer.
        let is_aiming = is_button && self.has_click_target.take();
        let strayed = self.retry_while_busy(|| {
            self.check_guard(if is_button {
                PendingInput::Pointer
            } else {
                PendingInput::Keys(&keys)
            })?;
            let core = self.core.clone();
            let inputs = inputs.to_vec();
            self.on_input_thread(move |driver| {
                if let Some(target) = driver.last_target().filter(|_| is_aiming)
                    && let Some(at) = driver.pointer()?
                    && (target - at).max_abs() > MAX_ERROR
                {
                    return Ok(Some((at, target)));
                }
                driver.run_in_action(|open| {
                    open.injector.check_modifiers()?;
                    match inputs.contains(&KeyOrButton::Key(Key::ESCAPE)) {
                        true => escape::send_own_escape(&core, || send(open, &inputs)),
                        false => send(open, &inputs),
                    }
                })?;
                Ok(None)
            })
        })?;
        let Some((at, target)) = strayed else { return Ok(()) };
        if let Some(landing) = progress.landings.last_mut() {
            *landing = PointerResult::new(at, target, landing.passes, false);
        }
        Err(FailureCause::NotConverged(at, target))
    }

    pub fn tap(
        &self,
        inputs: &[KeyOrButton],
        progress: &mut StepProgress,
    ) -> Result<(), FailureCause> {
        self.press(inputs, |open, inputs| open.tap(inputs, &HoldOwner::Agent(None)), progress)
    }

    pub fn hold(
        &self,
        inputs: &[KeyOrButton],
        progress: &mut StepProgress,
    ) -> Result<(), FailureCause> {
        self.press(
            inputs,
            |open, all| open.press(all, |input| HoldOwner::Agent(Some(input))),
            progress,
        )?;
        let mut state = self.core.state.lock();
        // If the action was aborted, the keys are already being released.
        if state.gate.check(self.ticket).is_ok()
            && let Some(held) = state.gate.held_by(self.agent)
        {
            let pressed = inputs.iter().map(|&input| (input, self.plan.route));
            held.extend(pressed.filter(|input| !held.contains(input)).collect::<Vec<_>>());
        }
        Ok(())
    }

    pub fn type_text(&self, text: &str, progress: &mut StepProgress) -> Result<(), FailureCause> {
        let (size, pace) = match self.is_on_board() {
            true => (board::TEXT_CHUNK_CHARS, Duration::ZERO),
            false => (1, SOFTWARE_CHAR_INTERVAL),
        };
        // Check again: an earlier step may have switched the layout or the input method.
        let need = InputRequirement::Text(text.to_owned());
        self.send(move |open| open.injector.check(&need))?;
        let lifted =
            self.on_input_thread(|driver| driver.run_in_action(OpenInjector::suspend_modifiers))?;
        let text: Arc<str> = text.into();
        let mut done: usize = 0;
        while done < text.len() {
            let next = Instant::now() + pace;
            let typed = self.retry_while_busy(|| {
                self.check_guard(PendingInput::Text)?;
                let text = text.clone();
                self.on_input_thread(move |driver| {
                    driver.run_in_action(|open| open.type_chunk(&text[done..], size))
                })
            });
            let piece = typed.inspect_err(|cause| {
                if matches!(cause, FailureCause::BackEnd(InputError::ConnectionLost(_))) {
                    progress.unconfirmed = text[done..].chars().take(size).count();
                }
            })?;
            progress.typed += piece.chars().count();
            done += piece.len();
            self.pause_until(next)?;
        }
        if lifted.is_empty() { Ok(()) } else { self.send(|open| open.restore_modifiers(lifted)) }
    }
}
