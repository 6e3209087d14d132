//! Converts a toolkit's extents to desktop pixels. Pure.

use crate::geometry::{Point, Rect};

/// The tolerance, in toolkit units: both sides round, and a unit can be several pixels.
const ROUNDING_TOLERANCE: f64 = 2.0;
/// On a Wayland monitor at 400 %, an app that counts in pixels has four units to the desktop's one.
const MIN_SCALE: f64 = 0.25;
/// The most that a window's shadow adds to its width or height.
pub const MAX_SHADOW: i32 = 80;
/// A frame further than this from the toolkit's reported position is on another monitor.
const MAX_FRAME_DISTANCE: i32 = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CoordTransform {
    /// Pixels per unit.
    pub scale: f64,
    /// The toolkit's origin, in desktop pixels.
    pub origin: Point,
}

impl CoordTransform {
    /// GTK scales only by whole numbers.
    pub fn integer_scale(own: Rect, frame: Rect) -> f64 {
        (f64::from(frame.width) / f64::from(own.width)).round().clamp(1.0, 4.0)
    }

    /// The transform that maps `own` onto one of `frames`, if any has its shape. If the toolkit
    /// uses the desktop's origin (`knows_position`), distance decides between frames of one shape.
    pub fn fit(
        own: Rect,
        frames: impl Iterator<Item = Rect>,
        knows_position: bool,
    ) -> Option<CoordTransform> {
        let fit = |frame: Rect| {
            let is_as_large = (frame.size() - own.size()).max_abs() <= 1;
            let scale = f64::from(frame.size().max_abs()) / f64::from(own.size().max_abs());
            let scale = if is_as_large { 1.0 } else { scale };
            let misfit = (frame.size() - own.size().scaled(scale)).max_abs();
            let transform =
                CoordTransform { scale, origin: Point::ZERO }.aligned(own.start(), frame.start());
            let distance =
                if knows_position { transform.origin.max_abs().min(MAX_FRAME_DISTANCE) } else { 0 };
            (f64::from(misfit) <= ROUNDING_TOLERANCE * scale.max(1.0) && scale >= MIN_SCALE)
                .then_some((misfit + distance, transform))
        };
        frames.filter_map(fit).min_by_key(|fit| fit.0).map(|fit| fit.1)
    }

    /// A Wayland app does not know its position, and measures from its own corner. If it draws its
    /// own shadow, that corner lies outside `content`, which its elements fill. An X11 app on a
    /// scaled monitor has no such size, but the window's shape, which gave `fitted`.
    pub fn on_wayland(
        content: Rect,
        top: Rect,
        inside: impl Iterator<Item = Rect>,
        fitted: Option<CoordTransform>,
    ) -> CoordTransform {
        // GNOME's points are pixels, unless fractional scaling is on.
        let unplaced = CoordTransform {
            scale: CoordTransform::integer_scale(top, content),
            origin: Point::ZERO,
        };
        let fits =
            |area: &Rect| (area.size().scaled(unplaced.scale) - content.size()).max_abs() <= 2;
        // A square window has the same shape with its shadow as without.
        let extra = top.size() - content.size();
        let has_shadow = top.start() == Point::ZERO
            && (0..=MAX_SHADOW).contains(&extra.x)
            && extra.x.abs_diff(extra.y) <= 2;
        match [Some(top), inside.reduce(Rect::union)].into_iter().flatten().find(fits) {
            Some(filled) => unplaced.aligned(filled.start(), content.start()),
            None if let Some(fitted) = fitted.filter(|_| !has_shadow) => fitted,
            // Qt leaves out a frame that it draws itself, whose title bar is at the top.
            None if let spare = content.size() - top.size().scaled(unplaced.scale)
                && spare.x >= 0
                && spare.y > spare.x =>
            {
                unplaced.aligned(
                    top.start(),
                    content.start() + Point::new(spare.x / 2, spare.y - spare.x / 2),
                )
            }
            None => unplaced.aligned(top.centre(), content.centre()),
        }
    }

    /// Shifts the origin so that the toolkit's point `own` maps to `place`.
    pub fn aligned(self, own: Point, place: Point) -> CoordTransform {
        CoordTransform { origin: place - own.scaled(self.scale), ..self }
    }

    pub fn to_desktop(self, area: Rect) -> Rect {
        Rect::at(self.origin + area.start().scaled(self.scale), area.size().scaled(self.scale))
    }

    pub fn to_toolkit(self, point: Point) -> Point {
        (point - self.origin).scaled(self.scale.recip())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn under_wayland_a_larger_window_is_scaled_unless_a_shadow_explains_it() {
        let content = Rect { x: 100, y: 100, width: 600, height: 600 };
        for (side, corner, scale) in [(652, 26, 1.0), (1200, 0, 0.5)] {
            let top = Rect { x: 0, y: 0, width: side, height: side };
            let fitted = CoordTransform::fit(top, [content].into_iter(), false);
            let transform = CoordTransform::on_wayland(content, top, std::iter::empty(), fitted);
            assert_eq!(transform.scale, scale);
            assert_eq!(transform.to_toolkit(content.start()), Point::new(corner, corner));
        }
    }

    proptest! {
            #![proptest_config(crate::testing::seeded_config())]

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
                let transform = CoordTransform::fit(own, [framed, content].into_iter(), true).unwrap();
                let inside = Point::new((f64::from(width) * across) as i32, (f64::from(height) * down) as i32);
                let point = Rect::at(own.start() + inside, Point::ZERO);
                prop_assert!((transform.to_desktop(point).start() - point.start().scaled(scale)).max_abs() <= 2);
            }
        }
}
