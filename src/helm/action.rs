//! An agent's input actions and their results.

use std::time::Duration;

use crate::api::{ErrorReason, InputRoute, PointerResult};
use crate::geometry::Point;
use crate::keys::{Button, Chord, Direction, Key};
use crate::platform::InputError;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum KeyOrButton {
    Key(Key),
    Button(Button),
}

impl KeyOrButton {
    pub fn from_chord(chord: &Chord) -> Vec<KeyOrButton> {
        chord.keys().iter().copied().map(KeyOrButton::Key).collect()
    }

    pub fn keys(inputs: &[KeyOrButton]) -> Vec<Key> {
        let key =
            |input: &KeyOrButton| if let KeyOrButton::Key(key) = *input { Some(key) } else { None };
        inputs.iter().filter_map(key).collect()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum InputOp {
    /// Takes the given time; zero means as fast as possible.
    MoveTo(Point, Duration),
    MoveBy(Point, Duration),
    Down(Vec<KeyOrButton>),
    Up(Vec<KeyOrButton>),
    Tap(Vec<KeyOrButton>),
    Text(String),
    Scroll(Direction, u16),
    Wait(Duration),
}

impl InputOp {
    pub fn while_holding(held: Vec<KeyOrButton>, ops: Vec<InputOp>) -> Vec<InputOp> {
        if held.is_empty() {
            ops
        } else {
            [vec![InputOp::Down(held.clone())], ops, vec![InputOp::Up(held)]].concat()
        }
    }

    pub fn presses_button(&self) -> bool {
        matches!(self, InputOp::Down(inputs) | InputOp::Tap(inputs) if matches!(inputs[..], [KeyOrButton::Button(_)]))
    }
}

/// Validated as a whole, then run on one back end until a step fails.
pub struct InputAction {
    pub steps: Vec<Vec<InputOp>>,
    /// Forces this back end.
    pub route: Option<InputRoute>,
    pub validate_only: bool,
    /// Validate as a board would, even if the daemon uses none.
    pub is_mock: bool,
}

impl InputAction {
    /// Yields each op with the index of its step.
    pub fn ops(&self) -> impl Iterator<Item = (usize, &InputOp)> {
        let steps = self.steps.iter().enumerate();
        steps.flat_map(|(index, step)| step.iter().map(move |op| (index, op)))
    }

    pub fn only_releases(&self) -> bool {
        self.ops().all(|(_, op)| matches!(op, InputOp::Up(_)))
    }
}

impl PointerResult {
    pub fn new(at: Point, target: Point, passes: u32, converged: bool) -> PointerResult {
        PointerResult { x: at.x, y: at.y, target, residual: target - at, passes, converged }
    }
}

#[derive(Clone, Debug, Default)]
pub struct StepProgress {
    pub ops_done: usize,
    pub landings: Vec<PointerResult>,
    pub typed: usize,
    /// Characters that were sent, and may or may not have been typed.
    pub unconfirmed: usize,
    /// A release found none of its keys or buttons held.
    pub nothing_held: bool,
}

#[derive(Debug, Default)]
pub struct ActionReport {
    /// `None` if no back end was needed, or the action failed before one was chosen.
    pub route: Option<InputRoute>,
    pub simulated: bool,
    pub notes: Vec<String>,
    /// One for each step that was begun.
    pub steps: Vec<StepProgress>,
    pub failure: Option<InputFailure>,
}

#[derive(Debug)]
pub struct InputFailure {
    pub cause: FailureCause,
    /// The step that failed, if the failure belongs to one.
    pub step: Option<usize>,
    /// Whether releasing the agent's keys was confirmed. `None` if no release was needed.
    pub released: Option<bool>,
}

impl InputFailure {
    /// Whether the back end was lost while sending, so the input may have arrived.
    pub fn was_lost(&self) -> bool {
        matches!(self.cause, FailureCause::BackEnd(InputError::ConnectionLost(_)))
    }
}

impl FailureCause {
    /// Adds how far the work got, and keeps the reason.
    pub fn with_note(self, note: String) -> FailureCause {
        FailureCause::WithNote(Box::new(self), note)
    }
}

impl From<FailureCause> for InputFailure {
    fn from(cause: FailureCause) -> InputFailure {
        InputFailure { cause, step: None, released: None }
    }
}

impl From<InputFailure> for ActionReport {
    fn from(failure: InputFailure) -> ActionReport {
        ActionReport { failure: Some(failure), ..ActionReport::default() }
    }
}

impl ErrorReason {
    pub fn with_message(self, message: impl Into<String>) -> FailureCause {
        FailureCause::Desktop(self, message.into())
    }
}

/// Input that is about to be sent to the desktop.
#[derive(Clone, Copy)]
pub enum PendingInput<'a> {
    /// Includes the keys that the agent already holds.
    Keys(&'a [Key]),
    Text,
    MoveTo(Point),
    MoveBy,
    /// A button or the wheel, wherever the pointer is.
    Pointer,
}

/// Consulted just before each piece of an action is sent.
pub trait InputGuard: Send {
    fn allow(&mut self, input: PendingInput) -> Result<(), FailureCause>;

    /// False if the input is known to go to another window than the HUD's.
    fn may_reach_hud(&self) -> bool;

    fn has_target_window(&self) -> bool;
}

/// Why an action failed. Agents read these messages, so none explains how to lift a block.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum FailureCause {
    #[error("the person halted all agent input; stop, and ask the person whether to go on")]
    Halted,
    #[error("the person interrupted with Escape; ask the person before you go on")]
    Interrupted,
    #[error("the action was cancelled")]
    Cancelled,
    #[error(
        "what you held has come up, because the person used the keypad or the link was closed; press it again"
    )]
    HoldsLost,
    #[error("the daemon is stopping")]
    Stopping,
    #[error("{0} is sending input; try again when its turn is over")]
    HeldByOther(String),
    #[error("too many actions are waiting for their turn; wait for the earlier ones")]
    QueueFull,
    #[error(
        "the person is holding a modifier on the keypad, or has a prompt open; try again later"
    )]
    PersonBusy,
    #[error(
        "this needs the keyboard or the mouse, and the person did not pause in using them; try again later, or use an action that needs neither"
    )]
    PersonDidNotPause,
    #[error(
        "the person began to use the keyboard or the mouse, so this stopped; read the window before you go on"
    )]
    PersonResumed,
    #[error("the action reached its limit of 10 minutes; split it up")]
    TooLong,
    #[error("{0} is on no screen; the screens are {1}")]
    OffScreen(Point, String),
    #[error(
        "the pointer stopped at {0} and would not go to {1}, so nothing was done there; the \
         person may be moving it, or a program may confine it"
    )]
    NotConverged(Point, Point),
    #[error("{0}; {1}")]
    WithNote(Box<FailureCause>, String),
    #[error("{1}")]
    Desktop(ErrorReason, String),
    #[error(transparent)]
    BackEnd(#[from] InputError),
}
