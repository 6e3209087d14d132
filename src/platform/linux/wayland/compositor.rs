//! What differs between families of compositors: how windows are listed, watched and raised.

use std::time::Duration;

use crate::platform::os::atspi::Frames;
use crate::platform::{InputError, InputResult, Window, WindowId};

pub trait Compositor: Send {
    /// Whether `windows` includes their positions.
    fn knows_places(&self) -> bool {
        false
    }

    /// Frontmost first. A window keeps its id for as long as it is open.
    fn windows(&mut self) -> InputResult<Vec<Window>>;

    fn activate(&mut self, window: WindowId) -> InputResult;

    /// A number that changes whenever a window opens, closes or takes the focus.
    fn focus_mark(&mut self) -> InputResult<u64>;

    /// Returns whether `focus_token` changed within `limit`.
    fn await_change(&mut self, limit: Duration) -> InputResult<bool>;

    /// For lock screens that do not announce themselves on D-Bus.
    fn shows_lock(&mut self) -> InputResult<bool> {
        Ok(false)
    }

    /// Whether the mouse with this product name is set to left-handed.
    fn swaps_buttons(&mut self, _product: &str) -> InputResult<bool> {
        Ok(false)
    }
}

/// For a compositor that lists no windows: asks the apps themselves, through accessibility.
#[derive(Default)]
pub struct AccessibleWindows(Option<Frames>);

impl AccessibleWindows {
    fn frames(&mut self) -> InputResult<&mut Frames> {
        let frames = self.0.take().map_or_else(Frames::connect, Ok)?;
        Ok(self.0.insert(frames))
    }
}

impl Compositor for AccessibleWindows {
    fn windows(&mut self) -> InputResult<Vec<Window>> {
        self.frames()?.windows()
    }

    fn activate(&mut self, _: WindowId) -> InputResult {
        let message =
            "this desktop lets no program raise a window; ask the person to bring it forward";
        Err(InputError::Refused(message.to_owned()))
    }

    fn focus_mark(&mut self) -> InputResult<u64> {
        self.frames()?.changes(Duration::ZERO)
    }

    fn await_change(&mut self, limit: Duration) -> InputResult<bool> {
        Ok(self.focus_mark()? != self.frames()?.changes(limit)?)
    }
}
