//! Monitors, the pointer, the keyboard and the screen lock, from the window server.

use objc2_core_graphics::{
    CGDisplayBounds, CGDisplayMirrorsDisplay, CGEvent, CGGetOnlineDisplayList, CGMainDisplayID,
    CGSessionCopyCurrentDictionary,
};

use super::cf_values::{CfValueExt, area_from_quartz};
use super::keyboard::{caps_lock, current_layout, held_modifiers};
use super::rules::layout::MacUsbLayout;
use super::rules::scene::WindowScene;
use super::{capture, workspace};
use crate::geometry::{Monitor, Point, Rect};
use crate::platform::{InputError, InputResult, KeyboardLayout, Screen, WindowId};

const MAX_DISPLAYS: usize = 32;

#[derive(Default)]
pub struct MacScreen {
    pub(super) scene: WindowScene,
    /// The app activation count and the window ids at the end of the last `wait_for_change`.
    pub(super) last_seen: (u64, Vec<WindowId>),
}

fn no_desktop_error() -> InputError {
    let message = "there is no desktop here; start padhelm while logged in at the Mac, not by SSH";
    InputError::Unavailable(message.to_owned())
}

pub fn require_desktop() -> InputResult {
    CGSessionCopyCurrentDictionary().map(drop).ok_or_else(no_desktop_error)
}

pub fn open_screen() -> InputResult<Box<dyn Screen>> {
    require_desktop()?;
    // Connects to the window server. Without that, capturing a window ends the process.
    CGMainDisplayID();
    workspace::start_observing();
    Ok(Box::new(MacScreen::default()))
}

/// Includes sleeping monitors. The main one comes first.
pub fn monitors() -> InputResult<Vec<Monitor>> {
    let mut ids = [0; MAX_DISPLAYS];
    let mut count = 0;
    // SAFETY: there is room for that many. A failure leaves the count at 0.
    unsafe { CGGetOnlineDisplayList(MAX_DISPLAYS as u32, ids.as_mut_ptr(), &mut count) };
    let monitor = |id| Monitor {
        name: format!("display {id}"),
        primary: id == CGMainDisplayID(),
        area: area_from_quartz(CGDisplayBounds(id)),
    };
    let own = ids.into_iter().take(count as usize).filter(|&id| CGDisplayMirrorsDisplay(id) == 0);
    let mut monitors: Vec<_> = own.map(monitor).filter(|it| it.area.pixel_count() > 0).collect();
    monitors.sort_by_key(|monitor| !monitor.primary);
    let none = || InputError::Unavailable("no display is connected".to_owned());
    monitors.first_mut().ok_or_else(none)?.primary = true;
    Ok(monitors)
}

pub fn pointer() -> InputResult<Point> {
    let event = CGEvent::new(None).ok_or_else(no_desktop_error)?;
    let at = CGEvent::location(Some(&event));
    Ok(Point::new(at.x.floor() as i32, at.y.floor() as i32))
}

impl Screen for MacScreen {
    fn monitors(&mut self) -> InputResult<Vec<Monitor>> {
        monitors()
    }

    fn pointer(&mut self) -> InputResult<Option<Point>> {
        pointer().map(Some)
    }

    fn capture(&mut self, area: Rect) -> InputResult<Vec<u8>> {
        capture::capture_area(area)
    }

    fn swaps_buttons(&mut self, _product: &str) -> InputResult<bool> {
        Ok(super::keyboard::swaps_buttons())
    }

    /// All keyboards share one layout.
    fn keyboard_layout(&mut self, _product: &str) -> InputResult<Box<dyn KeyboardLayout>> {
        Ok(Box::new(MacUsbLayout {
            layout: current_layout()?,
            has_caps_lock: caps_lock() != 0,
            has_modifier_down: !held_modifiers().is_empty(),
        }))
    }
}

#[derive(Default)]
pub struct ScreenLock {}

impl ScreenLock {
    /// Also true while another user's session has the screen.
    pub fn is_locked(&mut self) -> bool {
        let session = CGSessionCopyCurrentDictionary();
        let says = |key| session.as_ref()?.entry(key)?.boolean();
        says("CGSSessionScreenIsLocked") == Some(true)
            || says("kCGSSessionOnConsoleKey") == Some(false)
    }
}
