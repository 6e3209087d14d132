//! Runs tasks in windows. Each task rereads the desktop, sends input through the helm, and observes
//! the result.

mod aiming;
mod choosing;
mod clicking;
mod covering;
mod dialogs;
mod launching;
mod observing;
mod typing;
mod values;

use std::time::{Duration, Instant};

pub use dialogs::{Pick, Picking};
pub use launching::Launch;

use super::guard::{Guard, check_chord};
use super::survey::{Seen, Which};
use super::waiting::{Awaited, WholeLooks};
use super::{Desk, Outcome};
use crate::api::{Effect, Via};
use crate::helm::{Failure, Gesture, Grip, Hands, Progress, Report};
use crate::keys::{Button, Chord};

const POLL_EVERY: Duration = Duration::from_millis(10);

#[derive(Clone)]
pub enum Target {
    Element(u32),
    Described(String),
}

/// An element implies its window, so `window` is optional. If both are given, they must agree.
#[derive(Clone, Default)]
pub enum Task {
    /// Input with no target window, in desktop coordinates.
    #[default]
    Plain,
    /// Sends the step's gestures, with points relative to the window's top left corner.
    Input {
        window: Option<Which>,
        target: Option<Target>,
        raise: bool,
    },
    Activate(Which),
    Click {
        window: Option<Which>,
        targets: Vec<Target>,
        button: Button,
        count: usize,
    },
    SetValue {
        window: Option<Which>,
        element: u32,
        value: String,
    },
    Secondary {
        window: Option<Which>,
        element: u32,
        action: String,
    },
    Pick(Picking),
    Launch(Launch),
    Wait(Awaited),
}

/// A task, the gestures that it was given, and a pause after it.
pub type Job = (Task, Vec<Gesture>, Duration);

struct Worker<'a> {
    desk: &'a mut Desk,
    hands: &'a Hands,
    report: Report,
    progress: Progress,
    effect: Effect,
    /// Input has reached an app, so a failure must not report that nothing was sent.
    has_acted: bool,
    released: Option<bool>,
}

impl Desk {
    /// Checks all steps for guarded chords before the first step runs.
    pub fn check_chords(&self, jobs: &[Job]) -> Result<(), Failure> {
        let config = self.config();
        jobs.iter().enumerate().try_for_each(|(step, (task, gestures, _))| {
            let checked = gestures.iter().try_for_each(|gesture| match gesture {
                Gesture::Down(grips) | Gesture::Tap(grips) => {
                    check_chord(&Grip::keys(grips), &config, !matches!(task, Task::Plain))
                }
                _ => Ok(()),
            });
            checked.map_err(|cause| Failure { step: Some(step), ..cause.into() })
        })
    }

    pub fn work(&mut self, hands: &Hands, jobs: Vec<Job>) -> (Report, Vec<Effect>) {
        let report = Report { simulated: hands.is_simulated(), ..Report::default() };
        let progress = Default::default();
        let effect = Default::default();
        let has_acted = Default::default();
        let released = Default::default();
        let mut worker =
            Worker { desk: self, hands, report, progress, effect, has_acted, released };
        let mut effects = Vec::new();
        for (step, (task, gestures, pause)) in jobs.into_iter().enumerate() {
            let outcome = worker.carry_out(task, gestures).and_then(|()| hands.pause(pause));
            if outcome.is_ok() || worker.has_acted || step > 0 {
                worker.report.steps.push(std::mem::take(&mut worker.progress));
            }
            effects.push(std::mem::take(&mut worker.effect));
            if let Err(cause) = outcome {
                worker.report.failure =
                    Some(Failure { cause, step: Some(step), released: worker.released });
                break;
            }
        }
        (worker.report, effects)
    }
}

impl Worker<'_> {
    fn carry_out(&mut self, task: Task, gestures: Vec<Gesture>) -> Outcome<()> {
        self.hands.await_leave()?;
        match task {
            Task::Plain => self.send(None, gestures),
            Task::Input { window, target, raise } => self.input(window, target, raise, gestures),
            Task::Activate(which) => {
                let window = self.desk.survey_unlocked()?.choose(&which)?;
                self.activate(&window)
            }
            Task::Click { window, targets, button, count } => {
                self.click_all(window, &targets, button, count)
            }
            Task::SetValue { window, element, value } => self.set_value(window, element, &value),
            Task::Secondary { window, element, action } => self.secondary(window, element, &action),
            Task::Pick(picking) => self.pick(&picking),
            Task::Launch(launch) => self.launch(&launch),
            Task::Wait(awaited) => self.wait(&awaited),
        }
    }

    fn send(&mut self, window: Option<&Seen>, gestures: Vec<Gesture>) -> Outcome<()> {
        let mut guard = Guard::within(&mut *self.desk, window.cloned());
        let Report { route, notes, mut steps, failure, .. } =
            self.hands.perform(gestures, &mut guard);
        self.report.route = route.or(self.report.route);
        self.report.notes.retain(|note| !notes.contains(note));
        self.report.notes.extend(notes);
        self.progress = steps.pop().unwrap_or_default();
        let Progress { gestures_done, typed, unconfirmed, .. } = self.progress;
        let was_lost = failure.as_ref().is_some_and(Failure::was_lost);
        self.has_acted |= gestures_done + typed + unconfirmed > 0 || was_lost;
        if window.is_some() && self.has_acted {
            self.effect.via = Some(Via::Input);
        }
        self.released = failure.as_ref().and_then(|failure| failure.released);
        failure.map_or(Ok(()), |failure| Err(failure.cause))
    }

    /// Presses `chords`, which are hard-coded and so always parse.
    fn press(&mut self, window: &Seen, chords: &[&str]) -> Outcome<()> {
        let chords = chords.iter().filter_map(|chord| chord.parse::<Chord>().ok());
        self.send(Some(window), chords.map(|chord| Gesture::Tap(Grip::all_of(&chord))).collect())
    }

    /// Calls `check` until it returns `Some` or `limit` passes. A simulation checks only once.
    fn poll<T>(
        &mut self,
        limit: Duration,
        mut check: impl FnMut(&mut Self) -> Outcome<Option<T>>,
    ) -> Outcome<Option<T>> {
        let began = Instant::now();
        loop {
            let found = check(self)?;
            if found.is_some() || began.elapsed() >= limit || self.hands.is_simulated() {
                return Ok(found);
            }
            self.hands.pause(POLL_EVERY.max(began.elapsed() / 10).min(Awaited::LOOK_EVERY))?;
        }
    }

    fn wait(&mut self, awaited: &Awaited) -> Outcome<()> {
        let mut last_error = None;
        let began = Instant::now();
        let mut throttle = WholeLooks::default();
        let check = |worker: &mut Self| {
            let full_read =
                throttle.is_due(Instant::now(), awaited.limit.saturating_sub(began.elapsed()));
            Ok(worker.desk.sight(awaited, full_read)?.map_err(|it| last_error = it).ok())
        };
        match self.poll(awaited.limit, check)? {
            Some(sighting) => self.effect.seen = sighting,
            None if self.hands.is_simulated() => {}
            None => return Err(awaited.timed_out(last_error)),
        }
        Ok(())
    }
}
