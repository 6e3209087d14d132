//! The person's keypad, whose input always goes through software and ahead of any agent's.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use parking_lot::MutexGuard;

use super::Helm;
use super::action::KeyOrButton;
use super::driver::{InputDriver, OpenInjector};
use super::holds::HoldOwner;
use super::input_thread::PendingReply;
use super::shared::CoreState;
use crate::keymap::Control;
use crate::keys::Direction;
use crate::platform::{BusyReason, InputError, InputRequirement, InputResult};

const MAX_QUEUED_INPUTS: usize = 4096;
/// Text is sent in chunks of this many characters, so that the daemon can stop between them.
const TEXT_CHUNK_CHARS: usize = 32;

/// Many times what a key takes, and too short to delay the pad's next report noticeably.
const PAD_INPUT_TIMEOUT: Duration = Duration::from_millis(2);
const BOARD_CHUNK_TIMEOUT: Duration = Duration::from_millis(300);

pub enum PadInput {
    /// Held until the control is released.
    Hold(Vec<KeyOrButton>),
    /// With the number of taps.
    Tap(Vec<KeyOrButton>, u8),
    Text(String),
    Scroll(Direction, u16),
}

impl Helm {
    /// Does not wait for the back end.
    pub fn submit(
        &self,
        control: Control,
        input: PadInput,
        done: impl FnOnce(InputResult) + Send + 'static,
    ) {
        let mut state = self.core.state.lock();
        if state.pad.queued >= MAX_QUEUED_INPUTS {
            drop(state);
            return done(Err(InputError::Unavailable(format!(
                "{MAX_QUEUED_INPUTS} inputs are waiting for the desktop, which seems to hang"
            ))));
        }
        if matches!(&input, PadInput::Hold(inputs) if !matches!(inputs[0], KeyOrButton::Key(key) if !key.is_modifier()))
        {
            state.pad.holding_modifiers.push(control.clone());
        }
        let helm = self.clone();
        let board = self.preempt_agent(&mut state);
        let done = scopeguard::guard(done, |done| {
            done(Err(InputError::ConnectionLost(
                "the back end failed, and starts again".to_owned(),
            )));
        });
        self.queue_pad_job(state, move |driver| {
            // Where neither side uses a modifier, neither can alter the other's keys.
            let is_plain = board.is_some()
                && match &input {
                    PadInput::Hold(inputs) | PadInput::Tap(inputs, _) => {
                        driver.open_and_run(|open| Ok(open.are_plain_keys(inputs))) == Ok(true)
                    }
                    PadInput::Text(_) | PadInput::Scroll(..) => false,
                };
            let kept_up = is_plain.then(|| helm.core.board_watch.modifiers.keep_up()).flatten();
            _ = board
                .filter(|_| kept_up.is_none())
                .map(|piece| piece.wait_for(BOARD_CHUNK_TIMEOUT));
            let outcome = driver
                .open_and_run(|open| helm.send_pad_input(open, &HoldOwner::Pad(control), input));
            drop(kept_up);
            scopeguard::ScopeGuard::into_inner(done)(outcome);
        });
    }

    /// An agent's modifiers would alter the person's keys, and the person's would alter board text.
    fn preempt_agent(&self, state: &mut CoreState) -> Option<PendingReply<()>> {
        state.gate.holder()?;
        if state.gate.abort_if_holding_modifier() {
            self.core.release_agents();
            self.core.changed.notify_all();
        }
        let is_connected = self.board().is_some_and(|board| board.state.is_open());
        self.core
            .board
            .as_ref()
            .filter(|_| is_connected)
            .map(|board| board.request(InputDriver::settle))
    }

    /// Never refused, however long the queue.
    pub fn release(&self, control: Control) {
        let mut state = self.core.state.lock();
        state.pad.holding_modifiers.retain(|each| *each != control);
        let owner = HoldOwner::Pad(control);
        // A failure drops the back end, which ends its holds as well.
        self.queue_pad_job(state, move |driver| _ = driver.release(|holder| *holder == owner));
    }

    /// Waits briefly for the input that was just queued, unless the desktop is behind already.
    pub fn wait_for_pad_input(&self) {
        let mut state = self.core.state.lock();
        if std::mem::take(&mut state.pad.has_new_input) && state.pad.queued > 0 {
            self.core.pad_input_sent.wait_for(&mut state, PAD_INPUT_TIMEOUT);
        }
    }

    fn queue_pad_job(
        &self,
        mut state: MutexGuard<CoreState>,
        job: impl FnOnce(&mut InputDriver) + Send + 'static,
    ) {
        state.pad.has_new_input |= state.pad.queued == 0;
        state.pad.queued += 1;
        // The woken thread needs this lock. Agents wait for the count, and the engine keeps the order.
        drop(state);
        let core = self.core.clone();
        // Decrement even after a panic, or agents would wait for the pad forever.
        let counted = scopeguard::guard(core, |core| {
            let mut state = core.state.lock();
            state.pad.queued -= 1;
            core.pad_input_sent.notify_all();
            if state.gate.has_queued() {
                core.changed.notify_all();
            }
        });
        self.core.software.post(move |driver| {
            job(driver);
            drop(counted);
        });
    }

    /// Retries while the back end is busy. Later pad input stays queued.
    fn retry_while_busy<T>(&self, mut attempt: impl FnMut() -> InputResult<T>) -> InputResult<T> {
        let began = Instant::now();
        while !self.closing.load(Relaxed) {
            match attempt() {
                Err(InputError::Busy(wait)) if began.elapsed() < wait.timeout() => {
                    std::thread::sleep(BusyReason::POLL_INTERVAL)
                }
                outcome => return outcome,
            }
        }
        Err(InputError::Refused("the daemon is stopping".to_owned()))
    }

    fn send_pad_input(
        &self,
        open: &mut OpenInjector,
        owner: &HoldOwner,
        input: PadInput,
    ) -> InputResult {
        match input {
            PadInput::Hold(inputs) => {
                self.retry_while_busy(|| open.press(&inputs, |_| owner.clone()))
            }
            PadInput::Tap(inputs, times) => {
                (0..times).try_for_each(|_| self.retry_while_busy(|| open.tap(&inputs, owner)))
            }
            PadInput::Scroll(way, lines) => {
                self.retry_while_busy(|| open.injector.scroll(way, lines))
            }
            PadInput::Text(text) => {
                open.injector.check(&InputRequirement::Text(text.clone()))?;
                let lifted = open.suspend_modifiers()?;
                let typed = self.type_all(open, &text);
                open.restore_modifiers(lifted).and(typed)
            }
        }
    }

    fn type_all(&self, open: &mut OpenInjector, mut text: &str) -> InputResult {
        while !text.is_empty() {
            text =
                &text[self.retry_while_busy(|| open.type_chunk(text, TEXT_CHUNK_CHARS))?.len()..];
        }
        Ok(())
    }
}
