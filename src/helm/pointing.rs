//! Moves the pointer: directly in software, or by measuring and correcting on the board.

use std::time::{Duration, Instant};

use super::action::{Cause, Progress, Touch};
use super::driver::{BLIND_BOARD, Driver, SETTLE};
use super::perform::Performance;
use super::steering::{ACCEPT, Advice, Approach};
use crate::api::Landing;
use crate::board::MAX_REPORT_REACH;
use crate::geometry::Point;
use crate::platform::{InputError, InputResult};

const GLIDE_STEP: Duration = Duration::from_millis(10);
/// The board replies before the OS sees its report. A report unseen after this moved nothing.
const SEEN_WITHIN: Duration = Duration::from_millis(500);
/// Deceleration often swallows reports this short, so wait only briefly beyond the usual lag.
const SHORT_REACH: i32 = 4;
const SHORT_SEEN_WITHIN: Duration = Duration::from_millis(60);
const LOOK_EVERY: Duration = Duration::from_micros(400);

/// The pointer's position, or an error if the desktop hides it: steering requires it.
fn known_pointer(driver: &mut Driver) -> InputResult<Point> {
    driver.pointer()?.ok_or_else(|| InputError::Refused(BLIND_BOARD.to_owned()))
}

/// The state of one move through the board.
struct Course {
    at: Point,
    passes: u32,
    /// The longest delay seen between a report and its movement.
    lag: Option<Duration>,
    /// A report that seemed to move nothing may only be late.
    in_doubt: bool,
}

impl Course {
    fn patience(&self, is_short: bool) -> Duration {
        self.lag.filter(|_| is_short).map_or(SEEN_WITHIN, |lag| SHORT_SEEN_WITHIN + lag * 2)
    }
}

/// Yields the fraction of the distance and the due time of each step. The last fraction is 1.
fn glide(over: Duration) -> impl Iterator<Item = (f64, Instant)> {
    let began = Instant::now();
    let steps = over.div_duration_f64(GLIDE_STEP).ceil().max(1.0);
    let shares = (1..=steps as u32).map(move |step| f64::from(step) / steps);
    shares.map(move |share| (share, began + over.mul_f64(share)))
}

impl Performance<'_> {
    pub fn move_by(&self, way: Point, over: Duration) -> Result<(), Cause> {
        self.is_aiming.set(false);
        self.look_out(Touch::Nudge)?;
        let mut gone = Point::ZERO;
        for (share, due) in glide(over) {
            self.pause_until(due)?;
            while gone != way.scaled(share) {
                let left = way.scaled(share) - gone;
                // The board would split it too, but into a bent path that nothing can interrupt.
                let fits = f64::from(MAX_REPORT_REACH) / f64::from(left.reach());
                let part = if self.is_on_board() { left.scaled(fits.min(1.0)) } else { left };
                self.send(move |open| open.move_by(part))?;
                gone = gone + part;
            }
        }
        // Wait, or the next move would mistake this one's last report for its own.
        if self.is_on_board() { self.pause_until(Instant::now() + SETTLE) } else { Ok(()) }
    }

    pub fn move_to(
        &self,
        target: Point,
        over: Duration,
        progress: &mut Progress,
    ) -> Result<(), Cause> {
        self.look_out(Touch::Move(target))?;
        let landing = if self.plan.simulated {
            self.pause_until(Instant::now() + over)?;
            self.send(move |open| open.injector.move_to(target))?;
            Landing::new(target, target, 0, true)
        } else if self.is_on_board() {
            self.steer(target, over)?
        } else {
            let Some(landing) = self.place(target, over)? else { return Ok(()) };
            landing
        };
        progress.landings.push(landing);
        self.is_aiming.set(!self.plan.simulated);
        let at = Point::new(landing.x, landing.y);
        if landing.converged { Ok(()) } else { Err(Cause::NotConverged(at, target)) }
    }

    /// Returns `None` if the desktop does not report the pointer's position.
    fn place(&self, target: Point, over: Duration) -> Result<Option<Landing>, Cause> {
        let find_start = |driver: &mut Driver| Ok(driver.pointer()?.or(driver.last_target()));
        let start = if over.is_zero() { None } else { self.on_lane(find_start)? }.unwrap_or(target);
        for (share, due) in glide(over) {
            self.pause_until(due)?;
            self.send(move |open| open.move_to(start + (target - start).scaled(share)))?;
        }
        let at = self.on_lane(Driver::pointer)?;
        Ok(at.map(|at| Landing::new(at, target, 1, (target - at).reach() <= ACCEPT)))
    }

    /// Returns whether the pointer moved within `timeout`.
    fn await_movement(&self, course: &mut Course, patience: Duration) -> Result<bool, Cause> {
        let from = course.at;
        let since = Instant::now();
        while course.at == from && since.elapsed() < patience {
            self.pause_until(Instant::now() + LOOK_EVERY)?;
            course.at = self.on_lane(known_pointer)?;
        }
        if course.at != from {
            course.lag = course.lag.max(Some(since.elapsed().min(SEEN_WITHIN)));
        }
        Ok(course.at != from)
    }

    /// Sends one report along `way` and measures the movement.
    fn nudge(&self, course: &mut Course, way: Point) -> Result<(), Cause> {
        let from = course.at;
        let report = self.keeper.gains.lock().report_for(way);
        self.send(move |open| open.injector.move_by(report))?;
        course.passes += 1;
        course.in_doubt |=
            !self.await_movement(course, course.patience(report.reach() <= SHORT_REACH))?;
        self.keeper.gains.lock().learn(from, report, course.at, &self.plan.monitors);
        Ok(())
    }

    fn steer(&self, target: Point, over: Duration) -> Result<Landing, Cause> {
        let start = self.on_lane(move |driver| {
            driver.set_last_target(target);
            known_pointer(driver)
        })?;
        let mut course = Course { at: start, passes: 0, lag: None, in_doubt: false };
        for (share, due) in glide(over) {
            self.pause_until(due)?;
            let way = start + (target - start).scaled(share) - course.at;
            if share < 1.0 && way.reach() > ACCEPT && due.elapsed() <= GLIDE_STEP {
                self.nudge(&mut course, way)?;
            }
        }
        let mut approach = Approach::new(target, &self.plan.monitors);
        let converged = loop {
            match approach.advise(course.at) {
                Advice::Go(way) => self.nudge(&mut course, way)?,
                Advice::Arrived if course.in_doubt => {
                    let patience = course.patience(true);
                    course.in_doubt = self.await_movement(&mut course, patience)?;
                }
                advice => break advice == Advice::Arrived,
            }
        };
        Ok(Landing::new(course.at, target, course.passes, converged))
    }
}
