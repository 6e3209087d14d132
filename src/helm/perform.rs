//! Carries out an agent's action in small pieces, between which the person can end it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::action::{Cause, Gesture, Grip, Landing, Progress, Route};
use super::driver::{Driver, Open};
use super::escape;
use super::gate::Ticket;
use super::holds::Owner;
use super::keeper::Keeper;
use super::plan::Plan;
use crate::board;
use crate::keymap::Direction;
use crate::keys::Key;
use crate::platform::{InputError, InputResult};

const ACTION_LIMIT: Duration = Duration::from_secs(600);
/// How long an action waits for the person to finish with the pad or a prompt.
const YIELD_LIMIT: Duration = Duration::from_secs(30);
/// Prompts do not say when they close.
const LOOK_EVERY: Duration = Duration::from_millis(25);
/// At full speed, a whole text would sit in the program's queue before a halt could stop it.
const SOFTWARE_PACE: Duration = Duration::from_millis(2);
const SOFTWARE_SCROLL_PIECE: u16 = 10;

pub struct Performance<'a> {
    pub keeper: &'a Arc<Keeper>,
    pub plan: &'a Plan,
    pub agent: &'a str,
    pub ticket: Ticket,
    pub began: Instant,
}

impl Performance<'_> {
    /// Waits until the person has no use for the desktop, then runs `job` on the back end.
    pub fn on_lane<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Driver) -> InputResult<T> + Send + 'static,
    ) -> Result<T, Cause> {
        let (keeper, asked) = (self.keeper, Instant::now());
        let mut state = keeper.state.lock();
        loop {
            state.gate.check(self.ticket)?;
            if self.began.elapsed() > ACTION_LIMIT {
                return Err(Cause::TooLong);
            } else if !state.pad.is_busy() && keeper.prompts.shown().is_none() {
                break;
            } else if asked.elapsed() > YIELD_LIMIT {
                return Err(Cause::PersonBusy);
            }
            keeper.wait(&mut state, LOOK_EVERY);
        }
        let pending = keeper.lane(self.plan.route).ask(job);
        drop(state);
        Ok(pending.wait()?)
    }

    pub fn send(
        &self,
        input: impl FnOnce(&mut Open) -> InputResult + Send + 'static,
    ) -> Result<(), Cause> {
        self.on_lane(|driver| driver.act(input))
    }

    pub fn pause_until(&self, end: Instant) -> Result<(), Cause> {
        let mut state = self.keeper.state.lock();
        while let Some(left) = end.checked_duration_since(Instant::now()) {
            state.gate.check(self.ticket)?;
            self.keeper.wait(&mut state, left);
        }
        Ok(())
    }

    pub fn is_on_board(&self) -> bool {
        self.plan.route == Route::Board && !self.plan.simulated
    }

    pub fn make(&self, gesture: &Gesture, progress: &mut Progress) -> Result<(), Cause> {
        match gesture {
            Gesture::MoveTo(target, over) => self.move_to(*target, *over, progress),
            Gesture::MoveBy(way, over) => self.move_by(*way, *over),
            Gesture::Down(grips) => self.hold(grips),
            Gesture::Up(grips) => {
                progress.nothing_held = let_go(self.keeper, self.agent, grips)?.is_none();
                self.keeper.state.lock().gate.check(self.ticket)
            }
            Gesture::Tap(grips) => {
                self.press(grips, |open, all| open.tap(all, &Owner::Agent(None)))
            }
            Gesture::Text(text) => self.type_text(text, progress),
            Gesture::Scroll(direction, lines) => self.scroll(*direction, *lines),
            Gesture::Wait(time) => self.pause_until(Instant::now() + *time),
        }
    }

    fn press(
        &self,
        grips: &[Grip],
        how: fn(&mut Open, &[Grip]) -> InputResult,
    ) -> Result<(), Cause> {
        let (keeper, grips) = (self.keeper.clone(), grips.to_vec());
        self.send(move |open| match grips.contains(&Grip::Key(Key::ESCAPE)) {
            true => escape::excusing(&keeper, || how(open, &grips)),
            false => how(open, &grips),
        })
    }

    fn hold(&self, grips: &[Grip]) -> Result<(), Cause> {
        self.press(grips, |open, grips| open.press(grips, |grip| Owner::Agent(Some(grip))))?;
        let mut state = self.keeper.state.lock();
        // A cut has released it again.
        state.gate.check(self.ticket)?;
        if let Some(held) = state.gate.grips(self.agent) {
            let pressed = grips.iter().map(|&grip| (grip, self.plan.route));
            held.extend(pressed.filter(|grip| !held.contains(grip)).collect::<Vec<_>>());
        }
        Ok(())
    }

    fn type_text(&self, text: &str, progress: &mut Progress) -> Result<(), Cause> {
        let (size, pace) = match self.is_on_board() {
            true => (board::TEXT_PIECE, Duration::ZERO),
            false => (1, SOFTWARE_PACE),
        };
        for piece in text.chars().collect::<Vec<_>>().chunks(size) {
            let (next, text) = (Instant::now() + pace, String::from_iter(piece));
            self.send(move |open| open.type_text(&text)).inspect_err(|cause| {
                if matches!(cause, Cause::BackEnd(InputError::Lost(_))) {
                    progress.unconfirmed = piece.len();
                }
            })?;
            progress.typed += piece.len();
            self.pause_until(next)?;
        }
        Ok(())
    }

    fn scroll(&self, direction: Direction, lines: u16) -> Result<(), Cause> {
        let piece =
            if self.is_on_board() { board::MAX_REPORT_REACH as u16 } else { SOFTWARE_SCROLL_PIECE };
        (0..lines).step_by(piece.into()).try_for_each(|done| {
            self.send(move |open| open.injector.scroll(direction, piece.min(lines - done)))
        })
    }
}

/// Waits for nobody. Tells on which back end they were held, if on any.
pub fn let_go(keeper: &Keeper, agent: &str, grips: &[Grip]) -> InputResult<Option<Route>> {
    let mut state = keeper.state.lock();
    let held = state.gate.grips(agent).into_iter();
    let held: Vec<_> =
        held.flat_map(|all| all.extract_if(.., |it| grips.contains(&it.0))).collect();
    let routes = [Route::Board, Route::Software].into_iter();
    let routes: Vec<Route> = routes.filter(|&route| held.iter().any(|it| it.1 == route)).collect();
    for &route in &routes {
        let owners: Vec<Owner> = grips.iter().map(|&grip| Owner::Agent(Some(grip))).collect();
        keeper.lane(route).post(move |driver| _ = driver.release(|it| owners.contains(it)));
    }
    drop(state);
    keeper.confirm_releases(&routes).map(|()| routes.first().copied())
}

/// What a step would come to if nothing went wrong.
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
