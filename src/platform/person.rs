//! The person's own keyboard and mouse, as far as the system tells them from an agent's.

use std::time::Duration;

use super::InputResult;

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only X11 reports these"))]
pub enum PersonInput {
    Key,
    Escape,
    Click,
    Motion,
}

pub struct PersonWatcher {
    /// How long no input had come when the watch began.
    pub idle: Duration,
    /// Blocks until the person's next input.
    pub next: Box<dyn FnMut() -> InputResult<PersonInput> + Send>,
}

/// Holds the person's keystrokes back from every window. Dropping it delivers them, in order, to
/// the window that has the focus then.
pub trait KeyBuffer: Send {
    /// The first key that is being held back, if any. Never blocks.
    fn poll(&mut self) -> InputResult<Option<PersonInput>>;
}
