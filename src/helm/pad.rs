//! The person's keypad, whose input always goes through software and ahead of any agent's.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::Helm;
use super::action::Grip;
use super::driver::{Driver, Open};
use super::holds::Owner;
use super::keeper::{PadUse, State};
use super::lane::Pending;
use crate::keymap::Control;
use crate::keys::Direction;
use crate::platform::{InputError, InputResult, Need, Wait};

const MAX_QUEUED_INPUTS: usize = 4096;
/// Text is sent in chunks of this many characters, so that the daemon can stop between them.
const TEXT_PIECE: usize = 32;

const BOARD_PIECE_WITHIN: Duration = Duration::from_millis(300);

pub enum Input {
    /// Held until the control is released.
    Hold(Vec<Grip>),
    /// With the number of taps.
    Tap(Vec<Grip>, u8),
    Text(String),
    Scroll(Direction, u16),
}

/// Neither call waits for the back end.
impl Helm {
    pub fn submit(
        &self,
        control: Control,
        input: Input,
        done: impl FnOnce(InputResult) + Send + 'static,
    ) {
        let mut state = self.keeper.state.lock();
        if state.pad.queued >= MAX_QUEUED_INPUTS {
            drop(state);
            return done(Err(InputError::Unavailable(format!(
                "{MAX_QUEUED_INPUTS} inputs are waiting for the desktop, which seems to hang"
            ))));
        }
        if matches!(&input, Input::Hold(grips) if !matches!(grips[0], Grip::Key(key) if !key.is_modifier()))
        {
            state.pad.holding_modifiers.push(control.clone());
        }
        let helm = self.clone();
        let board = self.clear_the_way(&mut state);
        let done = scopeguard::guard(done, |done| {
            done(Err(InputError::Lost("the back end failed, and starts again".to_owned())));
        });
        self.queue(&mut state.pad, move |driver| {
            _ = board.map(|piece| piece.wait_for(BOARD_PIECE_WITHIN));
            let outcome = driver.attempt(|open| helm.perform(open, &Owner::Pad(control), input));
            scopeguard::ScopeGuard::into_inner(done)(outcome);
        });
    }

    /// An agent's modifiers would alter the person's keys, and the person's would alter board text.
    fn clear_the_way(&self, state: &mut State) -> Option<Pending<()>> {
        state.gate.holder()?;
        if state.gate.yield_modifiers() {
            self.keeper.release_agents();
            self.keeper.changed.notify_all();
        }
        let is_connected = self.board().is_some_and(|board| board.state.is_open());
        self.keeper.board.as_ref().filter(|_| is_connected).map(|board| board.ask(Driver::settle))
    }

    /// Never refused, however long the queue.
    pub fn release(&self, control: Control) {
        let mut state = self.keeper.state.lock();
        state.pad.holding_modifiers.retain(|each| *each != control);
        let owner = Owner::Pad(control);
        // A failure drops the back end, which ends its holds as well.
        self.queue(&mut state.pad, move |driver| _ = driver.release(|holder| *holder == owner));
    }

    fn queue(&self, pad: &mut PadUse, job: impl FnOnce(&mut Driver) + Send + 'static) {
        pad.queued += 1;
        let keeper = self.keeper.clone();
        // Decrement even after a panic, or agents would wait for the pad forever.
        let counted = scopeguard::guard(keeper, |keeper| {
            let mut state = keeper.state.lock();
            state.pad.queued -= 1;
            if state.gate.has_line() {
                keeper.changed.notify_all();
            }
        });
        self.keeper.software.post(move |driver| {
            job(driver);
            drop(counted);
        });
    }

    /// Retries while the back end is busy. Later pad input stays queued.
    fn patiently<T>(&self, mut attempt: impl FnMut() -> InputResult<T>) -> InputResult<T> {
        let began = Instant::now();
        while !self.closing.load(Relaxed) {
            match attempt() {
                Err(InputError::Busy(wait)) if began.elapsed() < wait.limit() => {
                    std::thread::sleep(Wait::LOOK_EVERY)
                }
                outcome => return outcome,
            }
        }
        Err(InputError::Refused("the daemon is stopping".to_owned()))
    }

    fn perform(&self, open: &mut Open, owner: &Owner, input: Input) -> InputResult {
        match input {
            Input::Hold(grips) => self.patiently(|| open.press(&grips, |_| owner.clone())),
            Input::Tap(grips, times) => {
                (0..times).try_for_each(|_| self.patiently(|| open.tap(&grips, owner)))
            }
            Input::Scroll(way, lines) => self.patiently(|| open.injector.scroll(way, lines)),
            Input::Text(text) => {
                open.injector.check(&Need::Text(text.clone()))?;
                let lifted = open.lift_modifiers()?;
                let typed = self.type_all(open, &text);
                open.restore(lifted).and(typed)
            }
        }
    }

    fn type_all(&self, open: &mut Open, mut text: &str) -> InputResult {
        while !text.is_empty() {
            text = &text[self.patiently(|| open.type_some(text, TEXT_PIECE))?.len()..];
        }
        Ok(())
    }
}
