//! Reads the desktop: its monitors, pointer, pixels and keyboard layout.

use super::{InputError, InputResult, WindowSystem, os};
use crate::geometry::{Monitor, Point, Rect};
use crate::keys::Key;

pub trait Screen: WindowSystem + Send {
    /// Never empty.
    fn monitors(&mut self) -> InputResult<Vec<Monitor>>;

    /// `None` where the system does not reveal the pointer's position.
    fn pointer(&mut self) -> InputResult<Option<Point>>;

    /// Rows of blue, green, red and one unused byte.
    fn capture(&mut self, area: Rect) -> InputResult<Vec<u8>>;

    /// The layout that now applies to the USB keyboard whose name contains `product`.
    fn keyboard_layout(&mut self, product: &str) -> InputResult<Box<dyn KeyboardLayout>>;

    /// Whether left and right are swapped for the USB mouse whose name contains `product`.
    fn swaps_buttons(&mut self, product: &str) -> InputResult<bool>;
}

/// What a key is pressed for. Caps Lock affects text, but not shortcuts.
#[derive(Clone, Copy, PartialEq)]
pub enum KeyPurpose {
    Text,
    Shortcut,
}

/// A keyboard layout, for back ends that press physical key positions.
pub trait KeyboardLayout {
    /// The evdev codes of the modifiers to hold, then of the key itself.
    fn positions(&self, key: Key, purpose: KeyPurpose) -> Option<Vec<u16>>;

    fn has_modifier_down(&self) -> bool {
        false
    }

    /// Whether pressing these in order would switch the layout before the last of them.
    fn switches_layout(&self, _positions: &[u16]) -> bool {
        false
    }

    /// Why a character has no position, as the end of a sentence.
    fn missing_key_reason(&self) -> String {
        "the keyboard layout has no single key for them".to_owned()
    }
}

/// The layout assumed when the desktop cannot be queried: US, unless the settings name another.
pub struct FallbackLayout {
    non_us_name: Option<String>,
}

impl FallbackLayout {
    pub fn from_settings() -> FallbackLayout {
        FallbackLayout { non_us_name: os::configured_layout().filter(|name| name != "us") }
    }
}

impl KeyboardLayout for FallbackLayout {
    fn positions(&self, key: Key, _: KeyPurpose) -> Option<Vec<u16>> {
        key.us_positions().filter(|_| self.non_us_name.is_none() || matches!(key, Key::Named(_)))
    }

    fn missing_key_reason(&self) -> String {
        match &self.non_us_name {
            Some(name) => format!(
                "the layout is `{name}`, whose keys cannot be read under Wayland or with no desktop"
            ),
            None => "a US keyboard has no key for them".to_owned(),
        }
    }
}

/// A `Screen` that is opened when it is first needed, and again after its server has restarted.
#[derive(Default)]
pub struct LazyScreen(Option<Box<dyn Screen>>);

impl LazyScreen {
    pub fn with_screen<T>(
        &mut self,
        query: impl Fn(&mut dyn Screen) -> InputResult<T>,
    ) -> InputResult<T> {
        let answer = self.0.as_mut().map(|screen| query(screen.as_mut()));
        if let Some(answer @ (Ok(_) | Err(InputError::Refused(_)))) = answer {
            return answer;
        }
        self.0 = None;
        query(self.0.insert(os::open_screen()?).as_mut())
    }
}
