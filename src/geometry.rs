//! Points and areas on the desktop, in its pixels.

use std::fmt;
use std::ops::{Add, Sub};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A position or an offset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub struct Point {
    pub x: i32,
    pub y: i32,
}

/// An area of the desktop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Rect {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

/// One display, and the part of the desktop that it shows.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Monitor {
    pub name: String,
    pub primary: bool,
    #[serde(flatten)]
    pub area: Rect,
}

impl Point {
    pub const ZERO: Point = Point::new(0, 0);

    pub const fn new(x: i32, y: i32) -> Point {
        Point { x, y }
    }

    /// The length along the longer axis.
    pub fn max_abs(self) -> i32 {
        self.x.abs().max(self.y.abs())
    }

    pub fn length(self) -> f64 {
        f64::from(self.x).hypot(self.y.into())
    }

    pub fn scaled(self, factor: f64) -> Point {
        let scale = |value: i32| (f64::from(value) * factor).round() as i32;
        Point::new(scale(self.x), scale(self.y))
    }
}

impl Add for Point {
    type Output = Point;

    fn add(self, other: Point) -> Point {
        Point::new(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Point {
    type Output = Point;

    fn sub(self, other: Point) -> Point {
        Point::new(self.x - other.x, self.y - other.y)
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "({}, {})", self.x, self.y)
    }
}

impl Rect {
    /// From `start` (inclusive) to `end` (exclusive). Returns `None` if that is empty.
    pub fn between(start: Point, end: Point) -> Option<Rect> {
        let Point { x: width, y: height } = end - start;
        (width > 0 && height > 0).then_some(Rect { x: start.x, y: start.y, width, height })
    }

    pub fn start(self) -> Point {
        Point::new(self.x, self.y)
    }

    pub fn size(self) -> Point {
        Point::new(self.width, self.height)
    }

    pub fn end(self) -> Point {
        self.start() + self.size()
    }

    pub fn centre(self) -> Point {
        self.start() + Point::new(self.width / 2, self.height / 2)
    }

    pub fn contains(self, point: Point) -> bool {
        (self.x..self.end().x).contains(&point.x) && (self.y..self.end().y).contains(&point.y)
    }

    pub fn intersection(self, other: Rect) -> Option<Rect> {
        let start = Point::new(self.x.max(other.x), self.y.max(other.y));
        let end = Point::new(self.end().x.min(other.end().x), self.end().y.min(other.end().y));
        Rect::between(start, end)
    }

    /// The bounding box of both.
    pub fn union(self, other: Rect) -> Rect {
        let start = Point::new(self.x.min(other.x), self.y.min(other.y));
        let end = Point::new(self.end().x.max(other.end().x), self.end().y.max(other.end().y));
        Rect::between(start, end).unwrap_or(self)
    }

    pub fn at(start: Point, size: Point) -> Rect {
        Rect { x: start.x, y: start.y, width: size.x, height: size.y }
    }

    pub fn relative_to(self, origin: Point) -> Rect {
        Rect::at(self.start() - origin, self.size())
    }

    pub fn pixel_count(self) -> i64 {
        i64::from(self.width) * i64::from(self.height)
    }

    /// Subtracts `holes`, and returns the rest as rectangles that do not overlap.
    pub fn subtract(self, holes: impl IntoIterator<Item = Rect>) -> Vec<Rect> {
        let around = |piece: Rect, hole: Rect| {
            let Some(hole) = piece.intersection(hole) else { return vec![piece] };
            let start = piece.start();
            let end = piece.end();
            let at = Point::new;
            let above = Rect::between(start, at(end.x, hole.y));
            let below = Rect::between(at(start.x, hole.end().y), end);
            let left = Rect::between(at(start.x, hole.y), at(hole.x, hole.end().y));
            let right = Rect::between(at(hole.end().x, hole.y), at(end.x, hole.end().y));
            [above, below, left, right].into_iter().flatten().collect()
        };
        holes.into_iter().fold(vec![self], |pieces, hole| {
            pieces.into_iter().flat_map(|piece| around(piece, hole)).collect()
        })
    }

    pub fn inflate(self, by: i32) -> Rect {
        let margin = Point::new(by, by);
        Rect::between(self.start() - margin, self.end() + margin).unwrap_or(self)
    }
}

impl fmt::Display for Rect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}x{} at {}", self.width, self.height, self.start())
    }
}

pub fn monitor_at(monitors: &[Monitor], point: Point) -> Option<&Monitor> {
    monitors.iter().find(|monitor| monitor.area.contains(point))
}

pub fn desktop_bounds(monitors: &[Monitor]) -> Option<Rect> {
    monitors.iter().map(|monitor| monitor.area).reduce(Rect::union)
}

/// Lists the monitors' areas, for an error about a point that is off screen.
pub fn describe_monitors(monitors: &[Monitor]) -> String {
    monitors.iter().map(|monitor| monitor.area.to_string()).collect::<Vec<_>>().join("; ")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn any_rect() -> impl Strategy<Value = Rect> {
        (-5..15, -5..15, 1..15, 1..15).prop_map(|(x, y, width, height)| Rect {
            x,
            y,
            width,
            height,
        })
    }

    proptest! {
        #![proptest_config(crate::testing::seeded_config())]

        #[test]
        fn each_pixel_outside_the_holes_is_left_once(
            whole in any_rect(),
            holes in prop::collection::vec(any_rect(), 0..4),
        ) {
            let pieces = whole.subtract(holes.clone());
            for point in (-5..30).flat_map(|x| (-5..30).map(move |y| Point::new(x, y))) {
                let is_left = whole.contains(point) && !holes.iter().any(|it| it.contains(point));
                let count = pieces.iter().filter(|piece| piece.contains(point)).count();
                prop_assert_eq!(count, usize::from(is_left));
            }
        }
    }
}
