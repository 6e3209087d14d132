//! The person's keypad, whose input always goes through software and ahead of any agent's.

use std::sync::atomic::Ordering::Relaxed;

use super::Helm;
use super::action::Grip;
use super::driver::{Driver, Open};
use super::holds::Owner;
use crate::keymap::{Control, Direction};
use crate::keys::Chord;
use crate::platform::{InputError, InputResult, Need};

const MAX_QUEUED_INPUTS: usize = 4096;
/// Text goes out in pieces of this many characters, between which the daemon can stop.
const TEXT_PIECE: usize = 32;

pub enum Input {
    /// Down until the control's release.
    Hold(Chord),
    Tap(Chord),
    Text(String),
    Scroll(Direction, u16),
}

#[derive(Default)]
pub struct PadUse {
    queued: usize,
    holding_modifiers: Vec<Control>,
}

impl PadUse {
    pub fn is_busy(&self) -> bool {
        self.queued > 0 || !self.holding_modifiers.is_empty()
    }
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
        if matches!(&input, Input::Hold(chord) if chord.keys()[0].is_modifier()) {
            state.pad.holding_modifiers.push(control.clone());
        }
        let helm = self.clone();
        self.queue(&mut state.pad, move |driver| {
            done(driver.attempt(|open| helm.perform(open, &Owner::Pad(control), input)));
        });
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
        self.keeper.software.post(move |driver| {
            job(driver);
            let mut state = keeper.state.lock();
            state.pad.queued -= 1;
            if state.gate.has_line() {
                keeper.changed.notify_all();
            }
        });
    }

    fn perform(&self, open: &mut Open, owner: &Owner, input: Input) -> InputResult {
        let go_on = || match self.closing.load(Relaxed) {
            true => Err(InputError::Refused("the daemon is stopping".to_owned())),
            false => Ok(()),
        };
        go_on()?;
        match input {
            Input::Hold(chord) => open.press(&Grip::all_of(&chord), |_| owner.clone()),
            Input::Tap(chord) => open.tap(&Grip::all_of(&chord), owner),
            Input::Scroll(direction, lines) => open.injector.scroll(direction, lines),
            Input::Text(text) => {
                let chars: Vec<char> = text.chars().collect();
                open.injector.check(&Need::Text(text))?;
                let mut pieces = chars.chunks(TEXT_PIECE).map(String::from_iter);
                pieces.try_for_each(|piece| go_on().and_then(|()| open.type_text(&piece)))
            }
        }
    }
}
