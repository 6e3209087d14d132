//! Input through the virtual keyboard and pointer of wlroots compositors.

use std::collections::BTreeSet;
use std::io::Write;
use std::os::fd::AsFd;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};
use wayland_client::protocol::wl_keyboard::KeymapFormat;
use wayland_client::protocol::wl_pointer::{Axis, AxisSource, ButtonState};
use wayland_client::protocol::wl_seat::WlSeat;
use wayland_protocols_misc::zwp_virtual_keyboard_v1::client::zwp_virtual_keyboard_manager_v1::ZwpVirtualKeyboardManagerV1;
use wayland_protocols_misc::zwp_virtual_keyboard_v1::client::zwp_virtual_keyboard_v1::ZwpVirtualKeyboardV1;
use wayland_protocols_wlr::virtual_pointer::v1::client::zwlr_virtual_pointer_manager_v1::ZwlrVirtualPointerManagerV1;
use wayland_protocols_wlr::virtual_pointer::v1::client::zwlr_virtual_pointer_v1::ZwlrVirtualPointerV1;

use super::client::{IgnoreEvents, WaylandClient, compositor_error, memory_file};
use super::keymap::{VirtualKeymap, modifier_mask};
use crate::geometry::Point;
use crate::keys::{Direction, Key};
use crate::platform::os::uinput::evdev_code;
use crate::platform::{
    Injector, InputCode, InputRequirement, InputResult, Stroke, check_no_input_method, tap_strokes,
};

/// The scroll distance that libinput reports for one wheel notch.
const SCROLL_PER_NOTCH: f64 = 15.0;

pub struct WaylandInjector {
    client: WaylandClient,
    keyboard: ZwpVirtualKeyboardV1,
    pointer: ZwlrVirtualPointerV1,
    keymap: VirtualKeymap,
    down: BTreeSet<u16>,
}

/// The event timestamp, which apps use to detect double clicks.
fn timestamp_ms() -> u32 {
    let time = clock_gettime(ClockId::Monotonic);
    (time.tv_sec * 1000 + time.tv_nsec / 1_000_000) as u32
}

impl WaylandInjector {
    /// Returns `None` if the compositor offers no virtual keyboard or pointer.
    pub fn create(client: WaylandClient) -> Option<InputResult<WaylandInjector>> {
        let seat: WlSeat = client.bind(1, IgnoreEvents)?;
        let keyboards: ZwpVirtualKeyboardManagerV1 = client.bind(1, IgnoreEvents)?;
        let pointers: ZwlrVirtualPointerManagerV1 = client.bind(1, IgnoreEvents)?;
        let keyboard =
            keyboards.create_virtual_keyboard(&seat, &client.queue_handle(), IgnoreEvents);
        let pointer =
            pointers.create_virtual_pointer(Some(&seat), &client.queue_handle(), IgnoreEvents);
        let mut devices = WaylandInjector {
            client,
            keyboard,
            pointer,
            keymap: VirtualKeymap::default(),
            down: BTreeSet::new(),
        };
        Some(devices.send_keymap().map(|()| devices))
    }

    fn send_keymap(&mut self) -> InputResult {
        let text = self.keymap.to_xkb_text();
        let mut file = memory_file()?;
        file.write_all(text.as_bytes()).map_err(compositor_error)?;
        self.keyboard.keymap(KeymapFormat::XkbV1.into(), file.as_fd(), text.len() as u32);
        self.send_modifiers();
        self.client.sync()
    }

    /// The compositor does not derive the modifier state from key events.
    fn send_modifiers(&self) {
        self.keyboard.modifiers(modifier_mask(self.down.iter().copied()), 0, 0, 0);
    }

    fn codes(&mut self, key: Key) -> InputResult<Vec<InputCode>> {
        let (positions, has_changed) = self.keymap.map_key(key);
        if has_changed {
            self.send_keymap()?;
        }
        Ok(InputCode::for_key(key, &positions))
    }
}

impl Injector for WaylandInjector {
    fn name(&self) -> &'static str {
        "wayland"
    }

    fn check(&mut self, need: &InputRequirement) -> InputResult {
        if let InputRequirement::Text(_) = need { check_no_input_method() } else { Ok(()) }
    }

    fn resolve(&mut self, keys: &[Key]) -> InputResult<Vec<Vec<InputCode>>> {
        keys.iter().map(|&key| self.codes(key)).collect()
    }

    fn send(&mut self, strokes: &[Stroke]) -> InputResult {
        for &(code, down) in strokes {
            let number = evdev_code(code);
            if let InputCode::Button(_) = code {
                let state = if down { ButtonState::Pressed } else { ButtonState::Released };
                self.pointer.button(timestamp_ms(), number.into(), state);
                self.pointer.frame();
                continue;
            }
            _ = if down { self.down.insert(number) } else { self.down.remove(&number) };
            self.keyboard.key(timestamp_ms(), number.into(), down.into());
            if let InputCode::Modifier(_) = code {
                self.send_modifiers();
            }
        }
        Ok(())
    }

    fn type_text(&mut self, text: &str) -> InputResult {
        text.chars().try_for_each(|c| {
            let codes = self.codes(Key::for_char(c))?;
            self.send(&tap_strokes(&codes)).and_then(|()| self.sync())
        })
    }

    fn scroll(&mut self, direction: Direction, lines: u16) -> InputResult {
        let (axis, sign) = match direction {
            Direction::Up => (Axis::VerticalScroll, -1),
            Direction::Down => (Axis::VerticalScroll, 1),
            Direction::Left => (Axis::HorizontalScroll, -1),
            Direction::Right => (Axis::HorizontalScroll, 1),
        };
        for _ in 0..lines {
            self.pointer.axis_discrete(
                timestamp_ms(),
                axis,
                SCROLL_PER_NOTCH * f64::from(sign),
                sign,
            );
            self.pointer.axis_source(AxisSource::Wheel);
            self.pointer.frame();
        }
        Ok(())
    }

    fn move_by(&mut self, delta: Point) -> InputResult {
        self.pointer.motion(timestamp_ms(), delta.x.into(), delta.y.into());
        self.pointer.frame();
        Ok(())
    }

    /// Aims a quarter into the pixel, so that both rounding and truncation land on it.
    fn move_to(&mut self, point: Point) -> InputResult {
        let all = self.client.desktop_bounds()?;
        let at = point - all.start();
        let size = all.size();
        let [x, y, width, height] = [at.x, at.y, size.x, size.y].map(|it| it.max(0) as u32 * 4);
        self.pointer.motion_absolute(timestamp_ms(), x + 1, y + 1, width, height);
        self.pointer.frame();
        Ok(())
    }

    fn probe(&mut self) -> InputResult {
        self.client.dispatch_until(Duration::ZERO, |_| false).map(drop)
    }

    fn sync(&mut self) -> InputResult {
        self.client.sync()
    }
}
