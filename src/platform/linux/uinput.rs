//! A virtual keyboard and mouse in the kernel, for where there is no X server.
//!
//! The kernel knows only key positions, so characters sit where a US layout has them.

use std::io;
use std::thread::sleep;
use std::time::Duration;

use evdev::uinput::VirtualDevice;
use evdev::{AttributeSet, EventType, InputEvent, KeyCode, RelativeAxisCode as Axis};

use crate::keymap::Direction;
use crate::keys::{Chord, Key};
use crate::platform::{Code, Injector, InputError};

/// Readers of an event device have a small buffer, and lose what overflows it.
const TYPING_PAUSE: Duration = Duration::from_millis(2);

pub struct Uinput(VirtualDevice);

impl Uinput {
    pub fn create() -> Result<Uinput, InputError> {
        let positions = Key::all().filter_map(Key::us_position);
        // Without a button and both axes, desktops would not take the wheel for a mouse's.
        let buttons = [KeyCode::BTN_LEFT, KeyCode::BTN_RIGHT, KeyCode::BTN_MIDDLE];
        let keys: AttributeSet<_> = positions.map(|at| KeyCode(at.evdev)).chain(buttons).collect();
        let axes: AttributeSet<_> =
            [Axis::REL_X, Axis::REL_Y, Axis::REL_WHEEL, Axis::REL_HWHEEL].into_iter().collect();
        let device = VirtualDevice::builder().and_then(|builder| {
            builder.name("padhelm").with_keys(&keys)?.with_relative_axes(&axes)?.build()
        });
        device.map(Uinput).map_err(unavailable)
    }

    fn emit(&mut self, kind: EventType, code: u16, value: i32) -> Result<(), InputError> {
        self.0.emit(&[InputEvent::new(kind.0, code, value)]).map_err(unavailable)
    }
}

fn unavailable(error: io::Error) -> InputError {
    InputError::Unavailable(format!(
        "there is no X11 session, and /dev/uinput cannot be used ({error}): run \
         `sudo modprobe uinput`, copy systemd/70-padhelm.rules to /etc/udev/rules.d and log in again"
    ))
}

fn codes(keys: &[Key]) -> Result<Vec<Code>, InputError> {
    let mut all = Vec::new();
    for &key in keys {
        let position = key.us_position().ok_or_else(|| {
            InputError::Refused(format!(
                "`{key}` has no key on a US keyboard, so uinput cannot send it; X11 can"
            ))
        })?;
        if position.shifted && !keys.contains(&Key::SHIFT) {
            all.extend(codes(&[Key::SHIFT])?);
        }
        all.push(Code { id: position.evdev.into(), modifier: key.is_modifier() });
    }
    Ok(all)
}

impl Injector for Uinput {
    fn name(&self) -> &'static str {
        "uinput"
    }

    fn resolve(&mut self, chord: &Chord) -> Result<Vec<Code>, InputError> {
        codes(chord.keys())
    }

    fn set_key(&mut self, code: Code, down: bool) -> Result<(), InputError> {
        self.emit(EventType::KEY, code.id as u16, down.into())
    }

    fn check_text(&mut self, text: &str) -> Result<(), InputError> {
        text.chars().try_for_each(|c| codes(&[Key::typing(c)]).map(drop))
    }

    fn type_text(&mut self, text: &str) -> Result<(), InputError> {
        for c in text.chars() {
            self.tap(&codes(&[Key::typing(c)])?)?;
            sleep(TYPING_PAUSE);
        }
        Ok(())
    }

    fn scroll(&mut self, direction: Direction, lines: u16) -> Result<(), InputError> {
        let (axis, sign) = match direction {
            Direction::Up => (Axis::REL_WHEEL, 1),
            Direction::Down => (Axis::REL_WHEEL, -1),
            Direction::Right => (Axis::REL_HWHEEL, 1),
            Direction::Left => (Axis::REL_HWHEEL, -1),
        };
        self.emit(EventType::RELATIVE, axis.0, sign * i32::from(lines))
    }
}
