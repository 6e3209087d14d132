//! Converts a toolkit's extents to desktop pixels. Pure.

use crate::geometry::{Point, Rect};

/// The tolerance, in toolkit units: both sides round, and a unit can be several pixels.
const ROUNDING: f64 = 2.0;
/// A frame further than this from the toolkit's reported position is on another monitor.
const NEAR: i32 = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Units {
    /// Pixels per unit.
    pub scale: f64,
    /// The toolkit's origin, in desktop pixels.
    pub origin: Point,
}

impl Units {
    /// GTK scales only by whole numbers.
    pub fn whole_scale(own: Rect, frame: Rect) -> f64 {
        (f64::from(frame.width) / f64::from(own.width)).round().clamp(1.0, 4.0)
    }

    /// The transform that maps `own` onto one of `frames`, if any has its shape. If the toolkit
    /// uses the desktop's origin (`knows_position`), distance decides between frames of one shape.
    pub fn fitting(
        own: Rect,
        frames: impl Iterator<Item = Rect>,
        knows_place: bool,
    ) -> Option<Units> {
        let fit = |frame: Rect| {
            let is_as_large = (frame.size() - own.size()).reach() <= 1;
            let scale = f64::from(frame.size().reach()) / f64::from(own.size().reach());
            let scale = if is_as_large { 1.0 } else { scale };
            let misfit = (frame.size() - own.size().scaled(scale)).reach();
            let units = Units { scale, origin: Point::ZERO }.moved(own.start(), frame.start());
            let way = if knows_place { units.origin.reach().min(NEAR) } else { 0 };
            (f64::from(misfit) <= ROUNDING * scale && scale >= 0.5).then_some((misfit + way, units))
        };
        frames.filter_map(fit).min_by_key(|fit| fit.0).map(|fit| fit.1)
    }

    /// A Wayland app does not know its position, and measures from its own corner. If it draws its
    /// own shadow, that corner lies outside `content`, which its elements fill.
    pub fn on_wayland(content: Rect, top: Rect, inside: impl Iterator<Item = Rect>) -> Units {
        let fits = |area: &Rect| (area.size() - content.size()).reach() <= 2;
        let filled = [Some(top), inside.reduce(Rect::span)].into_iter().flatten().find(fits);
        let origin =
            filled.map_or(content.centre() - top.centre(), |it| content.start() - it.start());
        Units { scale: 1.0, origin }
    }

    /// Shifts the origin so that the toolkit's point `own` maps to `place`.
    pub fn moved(self, own: Point, place: Point) -> Units {
        Units { origin: place - own.scaled(self.scale), ..self }
    }

    pub fn on_desktop(self, area: Rect) -> Rect {
        Rect::at(self.origin + area.start().scaled(self.scale), area.size().scaled(self.scale))
    }

    pub fn in_own_units(self, point: Point) -> Point {
        (point - self.origin).scaled(self.scale.recip())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
            #![proptest_config(crate::testing::seeded())]

            #[test]
            fn a_point_is_found_at_any_scale_whatever_the_title_bar(
                (x, y, width, height) in (0..900, 30..600, 100..1500, 60..900),
                (eighths, bar) in (8..=24, 16..40),
                (across, down) in (0.0..1.0, 0.0..1.0),
            ) {
    let own = Rect { x, y, width, height };
    let scale = f64::from(eighths) / 8.0;
                let content = Rect::at(own.start().scaled(scale), own.size().scaled(scale));
                let framed = Rect { y: content.y - bar, height: content.height + bar, ..content };
                let units = Units::fitting(own, [framed, content].into_iter(), true).unwrap();
                let inside = Point::new((f64::from(width) * across) as i32, (f64::from(height) * down) as i32);
                let point = Rect::at(own.start() + inside, Point::ZERO);
                prop_assert!((units.on_desktop(point).start() - point.start().scaled(scale)).reach() <= 2);
            }
        }
}
