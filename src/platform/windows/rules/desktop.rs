//! Classifies top-level windows, and converts desktop coordinates.

use crate::geometry::{Point, Rect};
use crate::platform::WindowKind;

const WS_CAPTION: u32 = 0x00c0_0000;
const WS_EX_TRANSPARENT: u32 = 0x20;
const WS_EX_TOOLWINDOW: u32 = 0x80;
const WS_EX_LAYERED: u32 = 0x8_0000;
const WS_EX_NOACTIVATE: u32 = 0x800_0000;

#[rustfmt::skip]
const SHELL_CLASSES: [&str; 7] = [
    "Progman", "WorkerW", "Shell_TrayWnd", "Shell_SecondaryTrayWnd", "Windows.UI.Core.CoreWindow",
    "NotifyIconOverflowWindow", "XamlExplorerHostIslandWindow",
];

#[derive(Default)]
pub struct WindowStyle<'a> {
    pub class: &'a str,
    pub has_title: bool,
    pub has_owner: bool,
    pub style: u32,
    pub extended_style: u32,
}

impl WindowStyle<'_> {
    /// `None` for a click-through overlay.
    pub fn kind(&self) -> Option<WindowKind> {
        let has = |bits: u32| self.extended_style & bits == bits;
        let is_framed = self.style & WS_CAPTION == WS_CAPTION;
        Some(match self.class {
            _ if has(WS_EX_LAYERED | WS_EX_TRANSPARENT) => return None,
            "#32768" => WindowKind::Menu,
            "#32770" => WindowKind::Dialog,
            class if SHELL_CLASSES.contains(&class) => WindowKind::Shell,
            _ if !is_framed
                && (!self.has_title || has(WS_EX_TOOLWINDOW) || has(WS_EX_NOACTIVATE)) =>
            {
                WindowKind::Popup
            }
            _ if self.has_owner => WindowKind::Dialog,
            _ => WindowKind::Normal,
        })
    }
}

/// The pixel's centre on `SendInput`'s scale, which is 0 to 65535 across all monitors.
pub fn normalize_point(point: Point, desktop: Rect) -> Point {
    let scale = |at: i32, size: i32| {
        ((2 * i64::from(at) + 1) * 65_536 / (2 * i64::from(size.max(1)))).clamp(0, 65_535) as i32
    };
    Point::new(
        scale(point.x - desktop.x, desktop.width),
        scale(point.y - desktop.y, desktop.height),
    )
}

/// Packs a point into an `LPARAM`, as two signed words.
pub fn point_to_lparam(point: Point) -> isize {
    (i32::from(point.y as i16) << 16 | i32::from(point.x as u16)) as isize
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn windows_are_told_apart_by_class_frame_and_owner() {
        let app = || WindowStyle {
            class: "Notepad",
            has_title: true,
            style: WS_CAPTION,
            ..WindowStyle::default()
        };
        let kinds = [
            app(),
            WindowStyle { style: 0, ..app() },
            WindowStyle { has_owner: true, ..app() },
            WindowStyle { style: 0, has_title: false, has_owner: true, ..app() },
            WindowStyle { class: "Shell_TrayWnd", ..app() },
            WindowStyle { extended_style: WS_EX_LAYERED | WS_EX_TRANSPARENT, ..app() },
        ];
        use WindowKind::*;
        assert_eq!(
            kinds.map(|it| it.kind()),
            [Some(Normal), Some(Normal), Some(Dialog), Some(Popup), Some(Shell), None]
        );
    }

    #[test]
    fn a_point_left_of_the_primary_monitor_keeps_its_sign() {
        assert_eq!(point_to_lparam(Point::new(-2, 3)), 0x0003_fffe);
    }

    proptest! {
            #![proptest_config(crate::testing::seeded_config())]

            #[test]
            fn every_pixel_of_any_desktop_is_hit(left in -8000..1, width in 1..16_000, share in 0.0..1.0) {
    let desktop = Rect { x: left, y: 0, width, height: 1 };
    let x = left + (f64::from(width) * share) as i32;
                prop_assert_eq!(left + ((normalize_point(Point::new(x, 0), desktop).x * width) >> 16), x);
            }
        }
}
