//! The interface between the helm and the back ends that inject input.

use std::time::Duration;

use crate::geometry::Point;
use crate::keys::{Button, Direction, Key};

/// A key or button that can be held down. Keys use the back end's own numbering.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InputCode {
    Key(u16),
    Modifier(u16),
    Button(Button),
}

/// A key or button going down (true) or up.
pub type Stroke = (InputCode, bool);

impl InputCode {
    /// The codes that press `key`. All of `numbers` but the last are modifiers to hold.
    pub fn for_key(key: Key, numbers: &[u16]) -> Vec<InputCode> {
        let is_held = |index| index + 1 < numbers.len() || key.is_modifier();
        let code = |(index, &number)| match is_held(index) {
            true => InputCode::Modifier(number),
            false => InputCode::Key(number),
        };
        numbers.iter().enumerate().map(code).collect()
    }
}

/// Presses in order, and releases in reverse.
pub fn tap_strokes(codes: &[InputCode]) -> Vec<Stroke> {
    let downs = codes.iter().map(|&code| (code, true));
    downs.chain(codes.iter().rev().map(|&code| (code, false))).collect()
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum InputError {
    /// Nothing can be sent for now. The back end is reopened for the next input.
    #[error("{0}")]
    Unavailable(String),
    /// Like `Unavailable`, but the input being sent may or may not have arrived.
    #[error("{0}")]
    ConnectionLost(String),
    /// This input cannot be sent in the current state, though other input can.
    #[error("{0}")]
    Refused(String),
    /// Nothing was sent, and the same input may be possible in a moment.
    #[error("{0}")]
    Busy(BusyReason),
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum BusyReason {
    #[error(
        "a modifier is held on the keyboard, which would turn this into other characters or \
         shortcuts; it has to be let go first"
    )]
    ModifierHeld,
    #[error(
        "an app has not read the keys that it was sent, and characters that the layout lacks \
         cannot be typed until it has; it may be hung"
    )]
    #[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux reports it"))]
    AppNotReading,
}

impl BusyReason {
    pub const POLL_INTERVAL: Duration = Duration::from_millis(4);

    pub fn timeout(self) -> Duration {
        Duration::from_secs(match self {
            BusyReason::ModifierHeld => 3,
            BusyReason::AppNotReading => 10,
        })
    }
}

impl InputError {
    pub fn elevated() -> InputError {
        let message = "that window runs as administrator, and Windows drops software input to it; the \
                       board reaches it, or else ask the person";
        InputError::Refused(message.to_owned())
    }

    pub fn no_window_positions() -> InputError {
        let message = "this desktop does not tell where its windows are; act on elements, or take a \
                       screenshot of the screen and use its points";
        InputError::Refused(message.to_owned())
    }

    pub fn input_method(name: &str) -> InputError {
        InputError::Refused(format!(
            "the input method {name} is on, and would turn the keys into other text; the person \
             has to switch it off first. `set_value` can fill a field as it is"
        ))
    }
}

pub type InputResult<T = ()> = Result<T, InputError>;

/// Something an input requires, which not every back end supports.
#[derive(Clone, Debug)]
pub enum InputRequirement {
    Keys(Vec<Key>),
    Text(String),
    /// Not counting modifiers.
    SimultaneousKeys(usize),
    HeldButton,
    Scroll(Direction),
}

/// Injects input events. The helm, not the injector, tracks who holds which key.
pub trait Injector {
    fn name(&self) -> &'static str;

    /// Why it accepts no input right now, although it is open.
    fn blocked_reason(&self) -> Option<&'static str> {
        None
    }

    /// Refuses what could not be sent in full, and sends nothing.
    fn check(&mut self, _need: &InputRequirement) -> InputResult {
        Ok(())
    }

    /// Returns `InputError::Busy` while a modifier that it did not press is held.
    fn check_modifiers(&mut self) -> InputResult {
        Ok(())
    }

    /// For each of `keys`, what to press under the present layout, in order.
    fn resolve(&mut self, keys: &[Key]) -> InputResult<Vec<Vec<InputCode>>>;

    fn send(&mut self, strokes: &[Stroke]) -> InputResult;

    /// Returns how many characters the next `type_text` can take: at least one, and up to `at_most`
    /// if they are sent as keys. `upcoming` is the rest of the text last passed to `check`.
    fn prepare_text(&mut self, upcoming: &str, at_most: usize) -> InputResult<usize> {
        self.check_modifiers().map(|()| upcoming.chars().take(at_most).count())
    }

    fn type_text(&mut self, text: &str) -> InputResult;

    fn scroll(&mut self, direction: Direction, lines: u16) -> InputResult;

    /// Moves like a mouse, so the system may apply pointer acceleration.
    fn move_by(&mut self, delta: Point) -> InputResult;

    fn move_to(&mut self, _position: Point) -> InputResult {
        Err(InputError::Refused(format!("{} can only move the pointer by a distance", self.name())))
    }

    /// Like `move_to`, with a button held. `from` is where the pointer was last sent.
    fn drag(&mut self, _from: Point, to: Point) -> InputResult {
        self.move_to(to)
    }

    /// Releases every held key and button, including those that an earlier run pressed.
    fn release_everything(&mut self) -> InputResult {
        Ok(())
    }

    /// Fails if the connection is known to be lost. Never blocks.
    fn probe(&mut self) -> InputResult {
        Ok(())
    }

    /// Blocks until the system has received everything sent so far.
    fn sync(&mut self) -> InputResult {
        Ok(())
    }

    /// Undoes temporary changes to the system. Returns how soon to call it again, if at all.
    fn clean_up(&mut self) -> Option<Duration> {
        None
    }
}

/// Opens injectors, and reports their status to the user.
pub trait InjectorBackend {
    fn open(&mut self) -> InputResult<Box<dyn Injector>>;

    fn on_connection_lost(&mut self, cause: &str);

    fn on_probe_ok(&mut self, _injector: &dyn Injector) {}

    fn on_released(&mut self) {}

    /// For a device that can be unplugged: how often to check on it.
    fn poll_interval(&self) -> Option<Duration> {
        None
    }

    /// Whether to open it now, although no input is waiting.
    fn should_open_eagerly(&mut self) -> bool {
        false
    }
}
