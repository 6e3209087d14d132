//! One turn at the helm, for work that inspects the desktop between inputs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::action::{Action, Cause, Failure, Gesture, Lookout, Report};
use super::agents::{CancelOnDrop, Visit, rehearsal};
use super::gate::{Agent, Errand};
use super::keeper::Keeper;
use super::perform::{await_person, pause_until};
use super::plan::plan;
use super::{Helm, Preference};
use crate::api::Route;
use crate::rescue::in_background;

pub struct Hands {
    keeper: Arc<Keeper>,
    /// `None` in a dry run.
    visit: Option<Visit>,
    route: Option<Route>,
    is_mock: bool,
    began: Instant,
}

impl Helm {
    /// `known` is the input that is certain to follow, and is checked before the turn is taken.
    pub async fn with_turn<T: Send + 'static>(
        &self,
        agent: Agent,
        known: Action,
        work: impl FnOnce(&Hands) -> T + Send + 'static,
    ) -> Result<T, Failure> {
        if self.state().halted {
            return Err(Cause::Halted.into());
        }
        let visit = (!known.rehearse).then(|| self.enter(agent, Errand::Input)).transpose()?;
        let _cancel = visit.as_ref().map(|visit| CancelOnDrop(self.keeper.clone(), visit.ticket));
        let room = known.rehearse.then(|| self.room.clone().try_acquire_owned()).transpose();
        let keeper = self.keeper.clone();
        let room = room.map_err(|_| Cause::Crowded)?;
        in_background(move || {
            let _room = room;
            if known.gestures().next().is_some() {
                plan(&keeper, &known)?;
            }
            visit.as_ref().map(Visit::take_turn).transpose()?;
            let Action { route, is_mock, .. } = known;
            Ok(work(&Hands { keeper, visit, route, is_mock, began: Instant::now() }))
        })
        .await
    }
}

impl Hands {
    pub fn is_simulated(&self) -> bool {
        self.visit.is_none() || self.keeper.settings.dry_run
    }

    /// Whether only keys and clicks may be used, and no accessibility requests.
    pub fn insist_on_input(&self) -> bool {
        self.route.is_some() || self.keeper.settings.preference == Preference::Board
    }

    /// Whether input that the board supports would go through it.
    pub fn has_board(&self) -> bool {
        plan(&self.keeper, &self.action(Vec::new())).is_ok_and(|plan| plan.route == Route::Board)
    }

    /// Call before changing the desktop by any means other than `perform`.
    pub fn await_leave(&self) -> Result<(), Cause> {
        let wait = |visit: &Visit| await_person(&self.keeper, visit.ticket, self.began).map(drop);
        self.visit.as_ref().map_or(Ok(()), wait)
    }

    /// Call right before sending a request to an app. A halt waits until the guard is dropped.
    pub fn begin_request(&self, may_reach_hud: bool) -> Result<impl Drop + use<'_>, Cause> {
        let in_flight = self.keeper.request_in_flight.lock();
        let check = |visit: &Visit| self.keeper.state.lock().gate.check(visit.ticket);
        self.visit.as_ref().map_or(Ok(()), check)?;
        let note_touch = move || _ = may_reach_hud.then(|| self.keeper.note_touch());
        note_touch();
        Ok(scopeguard::guard(in_flight, move |_| note_touch()))
    }

    pub fn pause(&self, time: Duration) -> Result<(), Cause> {
        let pause = |visit: &Visit| pause_until(&self.keeper, visit.ticket, Instant::now() + time);
        self.visit.as_ref().map_or(Ok(()), pause)
    }

    fn action(&self, gestures: Vec<Gesture>) -> Action {
        let route = self.route;
        let is_mock = self.is_mock;
        let rehearse = self.visit.is_none();
        Action { steps: vec![gestures], route, rehearse, is_mock }
    }

    /// Validates a gesture as `perform` would, without sending it.
    pub fn check(&self, gesture: Gesture) -> Result<(), Cause> {
        plan(&self.keeper, &self.action(vec![gesture])).map(drop).map_err(|failure| failure.cause)
    }

    pub fn perform(&self, gestures: Vec<Gesture>, lookout: &mut dyn Lookout) -> Report {
        let action = self.action(gestures);
        match (plan(&self.keeper, &action), &self.visit) {
            (Ok(plan), Some(visit)) => visit.perform(&action, plan, lookout),
            (Ok(plan), None) => rehearsal(&action, plan),
            (Err(failure), _) => failure.into(),
        }
    }
}
