//! Reaches a point with relative mouse reports despite unknown pointer acceleration. No I/O.

use std::collections::VecDeque;

use crate::board::MAX_MOVE_PER_REPORT;
use crate::geometry::{Monitor, Point, Rect, monitor_at};

/// The preferred and the largest acceptable error, in pixels per axis.
const TARGET_ERROR: i32 = 1;
pub const MAX_ERROR: i32 = 5;
/// Consecutive passes without progress before settling for `MAX_ERROR`, and before giving up.
const RELAX_AFTER_PASSES: u32 = 6;
/// A decelerated pointer can take eight short reports to move by its first pixel.
const RELAX_AFTER_STILL_PASSES: u32 = 10;
const GIVE_UP_AFTER_PASSES: u32 = 12;

const MAX_PASSES: u32 = 600;
/// How far into the next monitor to aim when crossing over.
const CROSSING_MARGIN: i32 = 16;

/// The measured acceleration curve: (report length, distance moved), ascending in both.
#[derive(Default)]
pub struct AccelerationCurve(Vec<(f64, f64)>);

/// Whether the desktop's edge stops a pointer at `at` from moving along `delta`.
fn is_blocked(at: Point, delta: Point, monitors: &[Monitor]) -> bool {
    let steps = [Point::new(delta.x.signum(), 0), Point::new(0, delta.y.signum())];
    steps.into_iter().any(|step| monitor_at(monitors, at + step).is_none())
}

impl AccelerationCurve {
    pub fn record_sample(&mut self, from: Point, report: Point, to: Point, monitors: &[Monitor]) {
        let length = report.length();
        let distance = (to - from).length();
        // A move that ended at an edge says only that the report goes at least this far.
        let is_cut_short = is_blocked(to, report, monitors) && self.length_for(distance) <= length;
        // Deceleration can swallow a short report, but a lost long one says nothing of the curve.
        if is_cut_short || (distance == 0.0 && length > 8.0) {
            return;
        }
        let distance = distance.max(0.3);
        // The new sample wins over those that are near it or contradict it.
        self.0.retain(|&(other, went)| {
            (other < length * 0.9 && went < distance) || (other > length * 1.1 && went > distance)
        });
        let place = self.0.partition_point(|&(other, _)| other < length);
        self.0.insert(place, (length, distance));
    }

    fn length_for(&self, distance: f64) -> f64 {
        let next = self.0.partition_point(|&(_, went)| went < distance);
        match (next.checked_sub(1).map(|index| self.0[index]), self.0.get(next)) {
            (below, Some(&(length, went))) => {
                let (shorter, less) = below.unwrap_or_default();
                shorter + (length - shorter) * (distance - less) / (went - less)
            }
            (Some((length, went)), None) => distance * length / went,
            (None, None) => distance,
        }
    }

    /// The single report that covers as much of `delta` as possible. Never zero.
    pub fn report_for(&self, delta: Point) -> Point {
        let factor = self.length_for(delta.length()) / delta.length();
        let reach = f64::from(delta.max_abs());
        delta.scaled(factor.clamp(1.0 / reach, f64::from(MAX_MOVE_PER_REPORT) / reach))
    }
}

#[derive(Debug, PartialEq)]
pub enum NextMove {
    MoveBy(Point),
    Arrived,
    GiveUp,
}

pub struct MovePlanner<'a> {
    target: Point,
    monitors: &'a [Monitor],
    /// Monitors need not form a rectangle, so the straight line can end at an edge.
    uses_waypoints: bool,
    waypoint: Point,
    best_distance: i32,
    last_position: Option<Point>,
    stalled_passes: u32,
    passes: u32,
}

impl<'a> MovePlanner<'a> {
    pub fn new(target: Point, monitors: &'a [Monitor]) -> MovePlanner<'a> {
        MovePlanner {
            target,
            monitors,
            uses_waypoints: false,
            waypoint: target,
            best_distance: i32::MAX,
            last_position: None,
            stalled_passes: 0,
            passes: 0,
        }
    }

    /// The next waypoint: first just before the next monitor's border, then just past it.
    fn next_waypoint(&self, at: Point) -> Option<Point> {
        let here = monitor_at(self.monitors, at)?.area;
        let next = next_monitor(self.monitors, here, self.target)?;
        crossing_point(next, here)
            .filter(|&before| (before - at).max_abs() > 2 * CROSSING_MARGIN)
            .or(crossing_point(here, next))
    }

    pub fn next_move(&mut self, at: Point) -> NextMove {
        let is_blocked = is_blocked(at, self.target - at, self.monitors);
        self.uses_waypoints |= is_blocked;
        // Next to a target on a border, a step over that border must not start the detour again.
        let is_close = !is_blocked && (self.target - at).max_abs() <= 2 * CROSSING_MARGIN;
        let goal = self
            .next_waypoint(at)
            .filter(|_| self.uses_waypoints && !is_close)
            .unwrap_or(self.target);
        if goal != self.waypoint {
            self.waypoint = goal;
            self.best_distance = i32::MAX;
        }
        let delta = goal - at;
        self.passes += 1;
        self.stalled_passes =
            if delta.max_abs() < self.best_distance { 0 } else { self.stalled_passes + 1 };
        self.best_distance = self.best_distance.min(delta.max_abs());
        let moved = self.last_position.replace(at).map(|last| at - last);
        let is_still = moved == Some(Point::ZERO);
        let is_stopped = moved
            .is_some_and(|it| if delta.x.abs() > delta.y.abs() { it.x == 0 } else { it.y == 0 });
        let relax_after = if is_still { RELAX_AFTER_STILL_PASSES } else { RELAX_AFTER_PASSES };
        let near_enough = if self.stalled_passes < relax_after { TARGET_ERROR } else { MAX_ERROR };
        if (self.target - at).max_abs() <= near_enough {
            NextMove::Arrived
        } else if self.stalled_passes >= GIVE_UP_AFTER_PASSES || self.passes > MAX_PASSES {
            NextMove::GiveUp
        } else if is_stopped && delta.max_abs() > MAX_MOVE_PER_REPORT {
            // A move that would end beyond the next monitor is stopped at this one's edge.
            let share = 0.5_f64.powi(self.stalled_passes.min(5) as i32);
            NextMove::MoveBy(delta.scaled(share))
        } else {
            NextMove::MoveBy(delta)
        }
    }
}

/// A point inside `to`, just past the middle of the border that it shares with `from`.
fn crossing_point(from: Rect, to: Rect) -> Option<Point> {
    let border = from.inflate(1).intersection(to).filter(|border| border.width + border.height > 2);
    border.and(from.inflate(2 * CROSSING_MARGIN).intersection(to)).map(Rect::centre)
}

/// The next monitor on the shortest path. `None` if `target` is on this one or unreachable.
fn next_monitor(monitors: &[Monitor], here: Rect, target: Point) -> Option<Rect> {
    let mut reached = VecDeque::from([(here, None)]);
    let mut unseen: Vec<Rect> = monitors.iter().map(|monitor| monitor.area).collect();
    while let Some((area, first)) = reached.pop_front() {
        if area.contains(target) {
            return first;
        }
        let neighbours = unseen.extract_if(.., |next| crossing_point(area, *next).is_some());
        reached.extend(neighbours.map(|next| (next, first.or(Some(next)))));
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// A U, whose arms are joined only at the bottom.
    fn monitors() -> Vec<Monitor> {
        let areas = [(0, 0, 1920, 1080), (0, 1080, 5000, 900), (3000, 56, 1280, 1024)];
        let monitor = |(x, y, width, height)| Monitor {
            name: String::new(),
            primary: false,
            area: Rect { x, y, width, height },
        };
        areas.map(monitor).into()
    }

    /// Simulates an OS: keeps fractional pixels and clamps the pointer to its monitor.
    fn steer(
        mut at: Point,
        target: Point,
        acceleration: &mut AccelerationCurve,
        gain: impl Fn(f64) -> f64,
    ) -> (NextMove, Point) {
        let monitors = monitors();
        let mut rest = (0.0, 0.0);

        let mut approach = MovePlanner::new(target, &monitors);
        loop {
            let way = match approach.next_move(at) {
                NextMove::MoveBy(way) => way,
                end => return (end, at),
            };
            let report = acceleration.report_for(way);

            assert!((1..=MAX_MOVE_PER_REPORT).contains(&report.max_abs()));
            let stretch = |axis: i32| f64::from(axis) * gain(report.length());
            let x = stretch(report.x) + rest.0;
            let y = stretch(report.y) + rest.1;
            rest = (x.fract(), y.fract());
            let mut to = at + Point::new(x as i32, y as i32);
            if monitor_at(&monitors, to).is_none() {
                let area = monitor_at(&monitors, at).unwrap().area;
                to = Point::new(
                    to.x.clamp(area.x, area.end().x - 1),
                    to.y.clamp(area.y, area.end().y - 1),
                );
            }
            acceleration.record_sample(at, report, to, &monitors);
            at = to;
        }
    }

    fn points() -> impl Strategy<Value = Point> {
        (0..3usize, 0..5000, 0..5000).prop_map(|(index, x, y)| {
            let area = monitors()[index].area;
            area.start() + Point::new(x % area.width, y % area.height)
        })
    }

    #[test]
    fn borders_and_deceleration_do_not_keep_the_pointer_from_arriving() {
        for (from, to, gain, error) in [
            ((0, 841), (4079, 1078), 7.47, MAX_ERROR),
            ((0, 1009), (0, 1789), 7.65, MAX_ERROR),
            ((144, 34), (144, 36), 0.15, TARGET_ERROR),
        ] {
            let [from, to] = [from, to].map(|(x, y)| Point::new(x, y));
            let (end, at) = steer(from, to, &mut AccelerationCurve::default(), |_| gain);
            assert!(end == NextMove::Arrived && (to - at).max_abs() <= error, "{at} for {to}");
        }
    }

    #[test]
    fn a_pointer_that_does_not_move_is_given_up() {
        let start = Point::new(5, 5);
        let target = Point::new(900, 500);
        assert_eq!(
            steer(start, target, &mut AccelerationCurve::default(), |_| 0.0),
            (NextMove::GiveUp, start)
        );
    }

    proptest! {
        #![proptest_config(crate::testing::seeded_config())]

        #[test]
        fn any_rising_curve_is_mastered_to_a_pixel(
            stops in prop::collection::vec(points(), 2..5),
            (slow, fast, knee) in (0.25..1.2f64, 1.2..6.0f64, 3.0..80.0f64),
        ) {
            let mut acceleration = AccelerationCurve::default();
            let mut at = stops[0];
            let gain = |length: f64| slow + (fast - slow) * ((length - 2.0) / knee).clamp(0.0, 1.0);
            for &target in &stops[1..] {
                let advice;
                (advice, at) = steer(at, target, &mut acceleration, gain);
                prop_assert_eq!(advice, NextMove::Arrived);
                prop_assert!((target - at).max_abs() <= TARGET_ERROR, "{at} for {target}");
            }
        }

        #[test]
        fn a_coarse_pointer_is_accepted_within_five(from in points(), to in points(), gain in 2.0..8.0f64) {
            let (advice, at) = steer(from, to, &mut AccelerationCurve::default(), |_| gain);
            prop_assert_eq!(advice, NextMove::Arrived);
            prop_assert!((to - at).max_abs() <= MAX_ERROR);
        }
    }
}
