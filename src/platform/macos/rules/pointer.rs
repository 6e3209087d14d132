//! Click counting and coordinate conversion.

use std::time::{Duration, Instant};

use crate::geometry::{Monitor, Point, Rect, monitor_at};
use crate::keys::Button;

const DOUBLE_CLICK_DISTANCE: i32 = 4;

/// Apps recognise a double click only by the count in its events.
#[derive(Default)]
pub struct ClickCounter {
    last: Option<(Button, Point, Instant)>,
    pub count: i64,
    /// The event number. A drag or release is ignored unless it has the number of its press.
    pub number: i64,
}

impl ClickCounter {
    pub fn press(&mut self, button: Button, at: Point, now: Instant, within: Duration) {
        let is_repeat = self.last.replace((button, at, now)).is_some_and(|(was, place, time)| {
            was == button && (at - place).max_abs() <= DOUBLE_CLICK_DISTANCE && now <= time + within
        });
        self.count = if is_repeat { self.count + 1 } else { 1 };
    }

    /// Gives the press a number above the system's total count of `presses`.
    pub fn advance_event_number(&mut self, presses: i64) {
        self.number = self.number.max(presses) + 1;
    }
}

/// Stops a move at the edge of the screen, as the system does only for a real mouse.
pub fn clamp_to_monitors(monitors: &[Monitor], from: Point, to: Point) -> Point {
    let Some(monitor) = monitor_at(monitors, to).or(monitor_at(monitors, from)) else { return to };
    let start = monitor.area.start();
    let last = monitor.area.end() - Point::new(1, 1);
    Point::new(to.x.clamp(start.x, last.x), to.y.clamp(start.y, last.y))
}

pub fn round_rect(sides: [f64; 4]) -> Rect {
    let [x, y, width, height] = sides.map(|side| side.round() as i32);
    Rect { x, y, width, height }
}

/// Where `part` lies in a bitmap of `whole`. Quartz draws from the bottom up.
pub fn to_bitmap_rect(whole: Rect, part: Rect) -> Rect {
    Rect { x: part.x - whole.x, y: whole.end().y - part.end().y, ..part }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_quick_clicks_of_one_button_in_one_place_add_up() {
        let mut clicks = ClickCounter::default();
        let start = Instant::now();
        let left = Button::Left;
        let right = Button::Right;
        let ms = Duration::from_millis;
        let presses = [(left, 0, 0), (left, 2, 400), (left, 2, 800), (left, 9, 900)];
        let presses = presses.into_iter().chain([(right, 9, 950), (right, 9, 1500)]);
        let counts = presses.map(|(button, x, time)| {
            clicks.press(button, Point::new(x, 0), start + ms(time), ms(500));
            clicks.count
        });
        assert_eq!(counts.collect::<Vec<_>>(), [1, 2, 3, 1, 1, 1]);
    }

    #[test]
    fn presses_never_share_a_number() {
        let mut clicks = ClickCounter::default();
        clicks.advance_event_number(7);
        clicks.advance_event_number(7);
        assert_eq!(clicks.number, 9);
    }

    #[test]
    fn a_move_crosses_to_another_monitor_but_not_into_nothing() {
        let monitors = [[0., 0., 100., 100.], [-50., 0., 50., 50.]].map(|sides| Monitor {
            name: String::new(),
            primary: false,
            area: round_rect(sides),
        });
        let moved = |x, y| clamp_to_monitors(&monitors, Point::new(5, 5), Point::new(x, y));
        assert_eq!([moved(-9, 9), moved(-9, 200)], [Point::new(-9, 9), Point::new(0, 99)]);
    }

    #[test]
    fn the_upper_monitor_is_drawn_high_on_the_canvas() {
        let whole = round_rect([-10., -30., 50., 100.]);
        let upper = round_rect([0., -30., 40., 30.]);
        assert_eq!(to_bitmap_rect(whole, upper), round_rect([10., 70., 40., 30.]));
    }
}
