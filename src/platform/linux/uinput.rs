//! A virtual keyboard and mouse in the kernel, for desktops that accept no synthetic input.
//!
//! The kernel knows only key positions, so characters are mapped through a US layout.

use std::io;
use std::thread::sleep;
use std::time::Duration;

use evdev::uinput::VirtualDevice;
use evdev::{AttributeSet, EventType, InputEvent, KeyCode, RelativeAxisCode as Axis};

use crate::geometry::Point;
use crate::keys::{Button, Direction, Key};
use crate::platform::{
    FallbackLayout, Injector, InputCode, InputError, InputRequirement, InputResult, KeyPurpose,
    KeyboardLayout, Stroke, check_no_input_method, tap_strokes,
};

/// Readers of an event device have a small buffer, and lose what overflows it.
const TYPING_PAUSE: Duration = Duration::from_millis(2);

pub struct UinputInjector {
    device: VirtualDevice,
    layout: FallbackLayout,
}

impl UinputInjector {
    pub fn create() -> InputResult<UinputInjector> {
        let positions = Key::all().filter_map(Key::us_positions).flatten().map(KeyCode);
        let buttons = [KeyCode::BTN_LEFT, KeyCode::BTN_RIGHT, KeyCode::BTN_MIDDLE];
        let keys: AttributeSet<_> = positions.chain(buttons).collect();
        let axes: AttributeSet<_> =
            [Axis::REL_X, Axis::REL_Y, Axis::REL_WHEEL, Axis::REL_HWHEEL].into_iter().collect();
        let device = VirtualDevice::builder().and_then(|builder| {
            builder.name("padhelm").with_keys(&keys)?.with_relative_axes(&axes)?.build()
        });
        let device = device.map_err(unavailable)?;
        tracing::debug!(back_end = "uinput", "created the virtual keyboard and mouse");
        Ok(UinputInjector { device, layout: FallbackLayout::from_settings() })
    }

    fn emit(&mut self, kind: EventType, values: &[(u16, i32)]) -> InputResult {
        let event = |&(code, value): &(u16, i32)| InputEvent::new(kind.0, code, value);
        self.device.emit(&values.iter().map(event).collect::<Vec<_>>()).map_err(unavailable)
    }

    fn codes(&self, key: Key) -> InputResult<Vec<InputCode>> {
        let positions = self.layout.positions(key, KeyPurpose::Text).ok_or_else(|| {
            let lack = self.layout.missing_key_reason();
            InputError::Refused(format!(
                "uinput cannot type characters like `{key}`: {lack}; X11 can"
            ))
        })?;
        Ok(InputCode::for_key(key, &positions))
    }
}

pub fn evdev_code(code: InputCode) -> u16 {
    match code {
        InputCode::Key(number) | InputCode::Modifier(number) => number,
        InputCode::Button(Button::Left) => KeyCode::BTN_LEFT.0,
        InputCode::Button(Button::Right) => KeyCode::BTN_RIGHT.0,
        InputCode::Button(Button::Middle) => KeyCode::BTN_MIDDLE.0,
    }
}

fn unavailable(error: io::Error) -> InputError {
    InputError::Unavailable(format!(
        "no desktop takes input, and /dev/uinput cannot be used ({error}): install \
         padhelm's udev rules, with the line that `padhelm doctor` prints"
    ))
}

impl Injector for UinputInjector {
    fn name(&self) -> &'static str {
        "uinput"
    }

    fn check(&mut self, need: &InputRequirement) -> InputResult {
        match need {
            InputRequirement::Keys(keys) => self.resolve(keys).map(drop),
            InputRequirement::Text(text) => {
                tracing::debug!(back_end = "uinput", "text is typed by US key positions");
                self.layout = FallbackLayout::from_settings();
                text.chars().try_for_each(|c| self.codes(Key::for_char(c)).map(drop))?;
                check_no_input_method()
            }
            InputRequirement::SimultaneousKeys(_)
            | InputRequirement::HeldButton
            | InputRequirement::Scroll(_) => Ok(()),
        }
    }

    fn resolve(&mut self, keys: &[Key]) -> InputResult<Vec<Vec<InputCode>>> {
        keys.iter().map(|&key| self.codes(key)).collect()
    }

    fn send(&mut self, strokes: &[Stroke]) -> InputResult {
        strokes.iter().try_for_each(|&(code, down)| {
            self.emit(EventType::KEY, &[(evdev_code(code), down.into())])
        })
    }

    fn type_text(&mut self, text: &str) -> InputResult {
        for c in text.chars() {
            self.send(&tap_strokes(&self.codes(Key::for_char(c))?))?;
            sleep(TYPING_PAUSE);
        }
        Ok(())
    }

    fn scroll(&mut self, direction: Direction, lines: u16) -> InputResult {
        let (axis, sign) = match direction {
            Direction::Up => (Axis::REL_WHEEL, 1),
            Direction::Down => (Axis::REL_WHEEL, -1),
            Direction::Right => (Axis::REL_HWHEEL, 1),
            Direction::Left => (Axis::REL_HWHEEL, -1),
        };
        self.emit(EventType::RELATIVE, &[(axis.0, sign * i32::from(lines))])
    }

    fn move_by(&mut self, delta: Point) -> InputResult {
        self.emit(EventType::RELATIVE, &[(Axis::REL_X.0, delta.x), (Axis::REL_Y.0, delta.y)])
    }
}
