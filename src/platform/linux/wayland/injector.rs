//! Input through the virtual keyboard and pointer of wlroots compositors.

use std::collections::BTreeSet;
use std::io::Write;
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};
use wayland_client::protocol::wl_keyboard::KeymapFormat;
use wayland_client::protocol::wl_pointer::{Axis, AxisSource, ButtonState};
use wayland_client::protocol::wl_seat::WlSeat;
use wayland_protocols_misc::zwp_virtual_keyboard_v1::client::zwp_virtual_keyboard_manager_v1::ZwpVirtualKeyboardManagerV1;
use wayland_protocols_misc::zwp_virtual_keyboard_v1::client::zwp_virtual_keyboard_v1::ZwpVirtualKeyboardV1;
use wayland_protocols_wlr::virtual_pointer::v1::client::zwlr_virtual_pointer_manager_v1::ZwlrVirtualPointerManagerV1;
use wayland_protocols_wlr::virtual_pointer::v1::client::zwlr_virtual_pointer_v1::ZwlrVirtualPointerV1;

use super::LAST_STEP;
use super::client::{IgnoreEvents, WaylandClient, compositor_error, memory_file};
use super::keymap::{VirtualKeymap, modifier_mask};
use super::xwayland::XwaylandReaders;
use crate::geometry::Point;
use crate::keys::{Direction, Key};
use crate::platform::os::uinput::evdev_code;
use crate::platform::os::x11::keysym;
use crate::platform::{
    BusyReason, Injector, InputCode, InputError, InputRequirement, InputResult, Stroke,
    check_no_input_method, tap_strokes,
};

/// The scroll distance that libinput reports for one wheel notch.
const SCROLL_PER_NOTCH: f64 = 15.0;
const UNREAD_KEYS_POLL_INTERVAL: Duration = Duration::from_secs(1);

pub struct WaylandInjector {
    client: WaylandClient,
    keyboard: ZwpVirtualKeyboardV1,
    pointer: ZwlrVirtualPointerV1,
    keymap: VirtualKeymap,
    x11_apps: XwaylandReaders,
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
            x11_apps: XwaylandReaders::default(),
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

    fn end_move(&self) {
        self.pointer.frame();
        self.pointer.motion(timestamp_ms(), LAST_STEP, LAST_STEP);
        self.pointer.frame();
    }

    /// Maps as many of the first `keys` as fit. A slot is reused only once X11 apps have read it.
    fn map_keys(&mut self, keys: impl Iterator<Item = Key>) -> InputResult {
        let plan = self.keymap.plan(keys);
        if plan.changes.is_empty() {
            return Ok(());
        }
        if plan.reuses && self.has_unread_keys() {
            return Err(InputError::Busy(BusyReason::AppNotReading));
        }
        for (slot, symbol) in plan.changes {
            self.keymap.slots.insert(slot, symbol, Instant::now());
        }
        self.send_keymap()
    }

    fn has_unread_keys(&mut self) -> bool {
        if !self.keymap.slots.was_just_used(Instant::now()) {
            self.x11_apps.poll();
        }
        self.x11_apps.is_tracking()
    }

    /// Call just before the key is sent.
    fn codes(&mut self, key: Key) -> InputResult<Vec<InputCode>> {
        if let Some(slot) = self.keymap.slots.code_of(keysym(key)) {
            self.keymap.slots.record_use(slot, false, Instant::now());
            self.x11_apps.mark_focus_pending();
        }
        let unmapped = || InputError::Refused(format!("`{key}` does not fit in the keymap"));
        Ok(InputCode::for_key(key, &self.keymap.positions(key).ok_or_else(unmapped)?))
    }
}

impl Injector for WaylandInjector {
    fn name(&self) -> &'static str {
        "wayland"
    }

    fn check(&mut self, need: &InputRequirement) -> InputResult {
        let InputRequirement::Text(text) = need else { return Ok(()) };
        if !text.is_ascii() {
            self.x11_apps.look_for_xwayland();
        }
        check_no_input_method()
    }

    fn resolve(&mut self, keys: &[Key]) -> InputResult<Vec<Vec<InputCode>>> {
        if keys.iter().any(|key| key.us_positions().is_none()) {
            self.x11_apps.look_for_xwayland();
            self.map_keys(keys.iter().copied())?;
        }
        keys.iter().map(|&key| self.codes(key)).collect()
    }

    fn prepare_text(&mut self, upcoming: &str, at_most: usize) -> InputResult<usize> {
        let keys = upcoming.chars().map(Key::for_char);
        if keys.clone().next().is_some_and(|first| self.keymap.positions(first).is_none()) {
            self.map_keys(keys.clone())?;
        }
        Ok(keys.take(at_most).take_while(|&key| self.keymap.positions(key).is_some()).count())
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
        self.end_move();
        Ok(())
    }

    /// Aims a quarter into the pixel, so that both rounding and truncation land on it.
    fn move_to(&mut self, point: Point) -> InputResult {
        let all = self.client.desktop_bounds()?;
        let at = point - all.start();
        let size = all.size();
        let [x, y, width, height] = [at.x, at.y, size.x, size.y].map(|it| it.max(0) as u32 * 4);
        self.pointer.motion_absolute(timestamp_ms(), x + 1, y + 1, width, height);
        self.end_move();
        Ok(())
    }

    fn probe(&mut self) -> InputResult {
        self.client.dispatch_until(Duration::ZERO, |_| false).map(drop)
    }

    fn sync(&mut self) -> InputResult {
        self.client.sync()
    }

    fn clean_up(&mut self) -> Option<Duration> {
        self.has_unread_keys().then_some(UNREAD_KEYS_POLL_INTERVAL)
    }
}
