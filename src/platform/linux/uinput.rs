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
    Code, Injector, InputError, InputResult, Keyboard, Need, Presumed, Purpose, Stroke,
    check_no_input_method, tapping,
};

/// Readers of an event device have a small buffer, and lose what overflows it.
const TYPING_PAUSE: Duration = Duration::from_millis(2);

pub struct Uinput {
    device: VirtualDevice,
    layout: Presumed,
}

impl Uinput {
    pub fn create() -> InputResult<Uinput> {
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
        Ok(Uinput { device, layout: Presumed::from_settings() })
    }

    fn emit(&mut self, kind: EventType, values: &[(u16, i32)]) -> InputResult {
        let event = |&(code, value): &(u16, i32)| InputEvent::new(kind.0, code, value);
        self.device.emit(&values.iter().map(event).collect::<Vec<_>>()).map_err(unavailable)
    }

    fn codes(&self, key: Key) -> InputResult<Vec<Code>> {
        let positions = self.layout.positions(key, Purpose::Text).ok_or_else(|| {
            let lack = self.layout.lack();
            InputError::Refused(format!(
                "uinput cannot type characters like `{key}`: {lack}; X11 can"
            ))
        })?;
        Ok(Code::reaching(key, &positions))
    }
}

pub fn evdev_code(code: Code) -> u16 {
    match code {
        Code::Key(number) | Code::Modifier(number) => number,
        Code::Button(Button::Left) => KeyCode::BTN_LEFT.0,
        Code::Button(Button::Right) => KeyCode::BTN_RIGHT.0,
        Code::Button(Button::Middle) => KeyCode::BTN_MIDDLE.0,
    }
}

fn unavailable(error: io::Error) -> InputError {
    InputError::Unavailable(format!(
        "no desktop takes input, and /dev/uinput cannot be used ({error}): install \
         padhelm's udev rules, with the line that `padhelm doctor` prints"
    ))
}

impl Injector for Uinput {
    fn name(&self) -> &'static str {
        "uinput"
    }

    fn check(&mut self, need: &Need) -> InputResult {
        match need {
            Need::Keys(keys) => self.resolve(keys).map(drop),
            Need::Text(text) => {
                tracing::debug!(back_end = "uinput", "text is typed by US key positions");
                self.layout = Presumed::from_settings();
                text.chars().try_for_each(|c| self.codes(Key::typing(c)).map(drop))?;
                check_no_input_method()
            }
            Need::KeysAtOnce(_) | Need::HeldButton | Need::Scroll(_) => Ok(()),
        }
    }

    fn resolve(&mut self, keys: &[Key]) -> InputResult<Vec<Vec<Code>>> {
        keys.iter().map(|&key| self.codes(key)).collect()
    }

    fn send(&mut self, strokes: &[Stroke]) -> InputResult {
        strokes.iter().try_for_each(|&(code, down)| {
            self.emit(EventType::KEY, &[(evdev_code(code), down.into())])
        })
    }

    fn type_text(&mut self, text: &str) -> InputResult {
        for c in text.chars() {
            self.send(&tapping(&self.codes(Key::typing(c))?))?;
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
