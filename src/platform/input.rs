//! The seam between the helm and a way to make keystrokes.

use std::time::Duration;

use crate::keymap::Direction;
use crate::keys::Chord;

/// A physical key, in the back end's own numbering.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code {
    pub id: u32,
    pub modifier: bool,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum InputError {
    /// Nothing can be sent for now. The back end is opened afresh for the next input.
    #[error("{0}")]
    Unavailable(String),
    /// This input cannot be sent as things are, though others can.
    #[error("{0}")]
    Refused(String),
}

/// Makes input events. Keeping track of what is down is the helm's job.
pub trait Injector {
    fn name(&self) -> &'static str;

    /// The keys that make up `chord` under the present layout, in the order to press them.
    fn resolve(&mut self, chord: &Chord) -> Result<Vec<Code>, InputError>;

    fn set_key(&mut self, code: Code, down: bool) -> Result<(), InputError>;

    /// Presses the keys in order and releases them in reverse.
    fn tap(&mut self, codes: &[Code]) -> Result<(), InputError> {
        codes.iter().try_for_each(|&code| self.set_key(code, true))?;
        codes.iter().rev().try_for_each(|&code| self.set_key(code, false))
    }

    /// Refuses text of which any part could not be typed.
    fn check_text(&mut self, _text: &str) -> Result<(), InputError> {
        Ok(())
    }

    fn type_text(&mut self, text: &str) -> Result<(), InputError>;

    fn scroll(&mut self, direction: Direction, lines: u16) -> Result<(), InputError>;

    /// Returns once the system has taken everything sent so far.
    fn confirm(&mut self) -> Result<(), InputError> {
        Ok(())
    }

    /// Undoes passing changes to the system. Returns how soon to be called again, if at all.
    fn tidy(&mut self) -> Option<Duration> {
        None
    }
}
