//! Runs an agent's action in small pieces, so that the person can stop it between them.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::MutexGuard;

use super::action::{Cause, Gesture, Lookout, Progress, Touch};
use super::driver::{Driver, Open};
use super::gate::Ticket;
use super::keeper::{Keeper, State};
use super::plan::Plan;

use crate::api::{Landing, Route};
use crate::board;
use crate::keys::Direction;
use crate::platform::{InputError, InputResult, Wait};

const ACTION_LIMIT: Duration = Duration::from_secs(600);
/// How long an action waits for the person to finish with the pad or an approval.
const YIELD_LIMIT: Duration = Duration::from_secs(30);
/// Prompts send no notification when they close, so they are polled.
const LOOK_EVERY: Duration = Duration::from_millis(25);
const SOFTWARE_SCROLL_PIECE: u16 = 10;

pub struct Performance<'a> {
    pub keeper: &'a Arc<Keeper>,
    pub plan: &'a Plan,
    pub agent: &'a str,
    pub ticket: Ticket,
    pub began: Instant,
    /// The pointer was moved to a target, and no button has gone down there yet.
    pub is_aiming: Cell<bool>,
    pub lookout: RefCell<&'a mut dyn Lookout>,
}

pub fn await_person(
    keeper: &Keeper,
    ticket: Ticket,
    began: Instant,
) -> Result<MutexGuard<'_, State>, Cause> {
    let mut state = keeper.state.lock();
    let asked = Instant::now();
    loop {
        state.gate.check(ticket)?;
        if began.elapsed() > ACTION_LIMIT {
            return Err(Cause::TooLong);
        } else if !state.pad.is_busy() && !keeper.prompts.awaits_approval() {
            return Ok(state);
        } else if asked.elapsed() > YIELD_LIMIT {
            return Err(Cause::PersonBusy);
        }
        keeper.wait(&mut state, LOOK_EVERY);
    }
}

pub fn pause_until(keeper: &Keeper, ticket: Ticket, end: Instant) -> Result<(), Cause> {
    let mut state = keeper.state.lock();
    while let Some(left) = end.checked_duration_since(Instant::now()) {
        state.gate.check(ticket)?;
        keeper.wait(&mut state, left);
    }
    Ok(())
}

impl Performance<'_> {
    /// Waits until the pad is idle and no approval is open, then runs `job` on the input thread.
    pub fn on_lane<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Driver) -> InputResult<T> + Send + 'static,
    ) -> Result<T, Cause> {
        let state = await_person(self.keeper, self.ticket, self.began)?;
        let counts = !self.plan.simulated && self.lookout.borrow().may_reach_hud();
        let note_touch = || _ = counts.then(|| self.keeper.note_touch());
        note_touch();
        scopeguard::defer!(note_touch());
        let pending = self.keeper.lane(self.plan.route).ask(job);
        drop(state);
        Ok(pending.wait()?)
    }

    /// Waits for the person before asking the guard, since they may change the desktop.
    pub fn look_out(&self, touch: Touch) -> Result<(), Cause> {
        drop(await_person(self.keeper, self.ticket, self.began)?);
        if self.plan.simulated { Ok(()) } else { self.lookout.borrow_mut().allow(touch) }
    }

    /// Retries while the back end is busy, leaving the input thread free in between.
    pub fn patiently<T>(&self, mut attempt: impl FnMut() -> Result<T, Cause>) -> Result<T, Cause> {
        let began = Instant::now();
        loop {
            match attempt() {
                Err(Cause::BackEnd(InputError::Busy(wait))) if began.elapsed() < wait.limit() => {
                    self.pause_until(Instant::now() + Wait::LOOK_EVERY)?
                }
                outcome => return outcome,
            }
        }
    }

    pub fn send(
        &self,
        input: impl FnOnce(&mut Open) -> InputResult + Send + 'static,
    ) -> Result<(), Cause> {
        self.on_lane(|driver| driver.act(input))
    }

    pub fn pause_until(&self, end: Instant) -> Result<(), Cause> {
        pause_until(self.keeper, self.ticket, end)
    }

    pub fn is_on_board(&self) -> bool {
        self.plan.route == Route::Board && !self.plan.simulated
    }

    pub fn make(&self, gesture: &Gesture, progress: &mut Progress) -> Result<(), Cause> {
        match gesture {
            Gesture::MoveTo(target, over) => self.move_to(*target, *over, progress),
            Gesture::MoveBy(way, over) => self.move_by(*way, *over),
            Gesture::Down(grips) => self.hold(grips, progress),
            Gesture::Up(grips) => {
                progress.nothing_held = self.keeper.let_go(self.agent, grips)?.is_none();
                self.keeper.state.lock().gate.check(self.ticket)
            }
            Gesture::Tap(grips) => self.tap(grips, progress),
            Gesture::Text(text) => self.type_text(text, progress),
            Gesture::Scroll(direction, lines) => self.scroll(*direction, *lines),
            Gesture::Wait(time) => self.pause_until(Instant::now() + *time),
        }
    }

    fn scroll(&self, direction: Direction, lines: u16) -> Result<(), Cause> {
        let piece =
            if self.is_on_board() { board::MAX_REPORT_REACH as u16 } else { SOFTWARE_SCROLL_PIECE };
        (0..lines).step_by(piece.into()).try_for_each(|done| {
            self.patiently(|| {
                self.look_out(Touch::Pointer)?;
                self.send(move |open| {
                    open.injector.check_modifiers()?;
                    open.injector.scroll(direction, piece.min(lines - done))
                })
            })
        })
    }
}

/// The progress that a step would report if it succeeded.
pub fn rehearse(step: &[Gesture]) -> Progress {
    let mut progress = Progress { gestures_done: step.len(), ..Progress::default() };
    for gesture in step {
        match gesture {
            &Gesture::MoveTo(target, _) => {
                progress.landings.push(Landing::new(target, target, 0, true))
            }
            Gesture::Text(text) => progress.typed += text.chars().count(),
            _ => {}
        }
    }
    progress
}
