//! Moves the pointer: at a stroke in software, and by looking and correcting through the board.

use std::thread::sleep;
use std::time::{Duration, Instant};

use super::action::{Cause, Landing, Progress};
use super::driver::Driver;
use super::perform::Performance;
use super::steering::{ACCEPT, Advice, Approach};
use crate::board::MAX_REPORT_REACH;
use crate::geometry::Point;
use crate::platform::InputResult;

const GLIDE_STEP: Duration = Duration::from_millis(10);
/// The board answers before the system has seen its report. One not seen by now moved nothing.
const SEEN_WITHIN: Duration = Duration::from_millis(60);
const LOOK_EVERY: Duration = Duration::from_micros(400);
/// So that the next move does not take this one's last report for its own.
const SETTLE: Duration = Duration::from_millis(20);

fn pointer(driver: &mut Driver) -> InputResult<Point> {
    driver.sight.look(|screen| screen.pointer())
}

/// Where the pointer is once it has left `from`, or has had its time to.
fn await_movement(driver: &mut Driver, from: Point) -> InputResult<Point> {
    let give_up = Instant::now() + SEEN_WITHIN;
    loop {
        match pointer(driver)? {
            at if at != from || Instant::now() > give_up => return Ok(at),
            _ => sleep(LOOK_EVERY),
        }
    }
}

/// How far along each step of a glide is, and when it is due. The last is the whole way.
fn glide(over: Duration) -> impl Iterator<Item = (f64, Instant)> {
    let (began, steps) = (Instant::now(), over.div_duration_f64(GLIDE_STEP).ceil().max(1.0));
    let shares = (1..=steps as u32).map(move |step| f64::from(step) / steps);
    shares.map(move |share| (share, began + over.mul_f64(share)))
}

impl Performance<'_> {
    pub fn move_by(&self, way: Point, over: Duration) -> Result<(), Cause> {
        let mut gone = Point::ZERO;
        for (share, due) in glide(over) {
            self.pause_until(due)?;
            while gone != way.scaled(share) {
                let left = way.scaled(share) - gone;
                // The board would split it too, but into a bent path that nothing can interrupt.
                let fits = f64::from(MAX_REPORT_REACH) / f64::from(left.reach());
                let part = if self.is_on_board() { left.scaled(fits.min(1.0)) } else { left };
                self.send(move |open| open.injector.move_by(part))?;
                gone = gone + part;
            }
        }
        if self.is_on_board() { self.pause_until(Instant::now() + SETTLE) } else { Ok(()) }
    }

    pub fn move_to(
        &self,
        target: Point,
        over: Duration,
        progress: &mut Progress,
    ) -> Result<(), Cause> {
        let landing = if self.plan.simulated {
            self.pause_until(Instant::now() + over)?;
            self.send(move |open| open.injector.move_to(target))?;
            Landing::new(target, target, 0, true)
        } else if self.is_on_board() {
            self.steer(target, over)?
        } else {
            self.place(target, over)?
        };
        progress.landings.push(landing);
        let at = Point::new(landing.x, landing.y);
        if landing.converged { Ok(()) } else { Err(Cause::NotConverged(at, target)) }
    }

    fn place(&self, target: Point, over: Duration) -> Result<Landing, Cause> {
        let start = if over.is_zero() { target } else { self.on_lane(pointer)? };
        for (share, due) in glide(over) {
            self.pause_until(due)?;
            self.send(move |open| open.injector.move_to(start + (target - start).scaled(share)))?;
        }
        let at = self.on_lane(pointer)?;
        Ok(Landing::new(at, target, 1, (target - at).reach() <= ACCEPT))
    }

    /// Sends one report, and tells where it took the pointer.
    fn nudge(&self, from: Point, report: Point) -> Result<Point, Cause> {
        let at = self.on_lane(move |driver| {
            driver.act(|open| open.injector.move_by(report))?;
            await_movement(driver, from)
        })?;
        self.keeper.gains.lock().learn(from, report, at, &self.plan.monitors);
        Ok(at)
    }

    fn steer(&self, target: Point, over: Duration) -> Result<Landing, Cause> {
        let start = self.on_lane(pointer)?;
        let (mut at, mut passes, mut in_doubt) = (start, 0, false);
        let mut nudge = |at: Point, way: Point| {
            let report = self.keeper.gains.lock().report_for(way);
            passes += 1;
            self.nudge(at, report)
        };
        for (share, due) in glide(over) {
            self.pause_until(due)?;
            let way = start + (target - start).scaled(share) - at;
            let is_behind = due.elapsed() > GLIDE_STEP;
            if share < 1.0 && way.reach() > ACCEPT && !is_behind {
                let after = nudge(at, way)?;
                (at, in_doubt) = (after, in_doubt || after == at);
            }
        }
        let mut approach = Approach::new(target, &self.plan.monitors);
        let converged = loop {
            match approach.advise(at) {
                Advice::Go(way) => {
                    let after = nudge(at, way)?;
                    (at, in_doubt) = (after, in_doubt || after == at);
                }
                // A report that seemed to move nothing may only be late.
                Advice::Arrived if std::mem::take(&mut in_doubt) => {
                    at = self.on_lane(move |driver| await_movement(driver, at))?;
                }
                advice => break advice == Advice::Arrived,
            }
        };
        Ok(Landing::new(at, target, passes, converged))
    }
}
