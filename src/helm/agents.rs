//! The helm's API for agents. Each call blocks on its own background thread.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::action::{Action, Cause, Failure, Gesture, Lookout, Progress, Report};
use super::driver::Driver;
use super::gate::{Agent, Errand, Ticket};
use super::keeper::Keeper;
use super::perform::{Performance, rehearse};
use super::plan::{Plan, plan};

use super::{Helm, escape};
use crate::api::Route;
use crate::platform::InputResult;
use crate::rescue::in_background;

/// How often a queued action checks whether it has timed out.
const LOOK_EVERY: Duration = Duration::from_millis(50);

/// An entry in the gate's queue, removed on drop.
pub struct Visit {
    keeper: Arc<Keeper>,
    agent: String,
    pub ticket: Ticket,
}

/// Cancels the action if its caller stops waiting for it.
pub struct CancelOnDrop(pub Arc<Keeper>, pub Ticket);

impl Drop for Visit {
    fn drop(&mut self) {
        self.keeper.change(|state| state.gate.leave(self.ticket, Instant::now()));
    }
}

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.change(|state| state.gate.cancel(self.1));
    }
}

impl Helm {
    pub(super) fn enter(&self, agent: Agent, errand: Errand) -> Result<Visit, Cause> {
        let id = agent.id.clone();
        let ticket = self.keeper.change(|state| state.gate.enter(agent, errand, Instant::now()))?;
        Ok(Visit { keeper: self.keeper.clone(), agent: id, ticket })
    }

    pub async fn act(
        &self,
        agent: Agent,
        action: Action,
        mut lookout: impl Lookout + 'static,
    ) -> Report {
        if action.rehearse {
            return self.rehearse(action).await.unwrap_or_else(Report::from);
        }
        let errand = if action.only_releases() { Errand::Release } else { Errand::Input };
        let visit = match self.enter(agent, errand) {
            Ok(visit) => visit,
            Err(cause) => return Failure::from(cause).into(),
        };
        let _cancel = CancelOnDrop(self.keeper.clone(), visit.ticket);
        in_background(move || match errand {
            Errand::Input => {
                let plan = plan(&visit.keeper, &action)?;
                visit.take_turn()?;
                Ok(visit.perform(&action, plan, &mut lookout))
            }
            Errand::Release => visit.release(&action),
        })
        .await
        .unwrap_or_else(Report::from)
    }

    /// Takes no turn, so a simulation never keeps a real agent waiting.
    async fn rehearse(&self, action: Action) -> Result<Report, Failure> {
        if self.state().halted && !action.only_releases() {
            return Err(Cause::Halted.into());
        }
        let _room = self.room.try_acquire().map_err(|_| Cause::Crowded)?;
        let keeper = self.keeper.clone();
        in_background(move || Ok(rehearsal(&action, plan(&keeper, &action)?))).await
    }

    /// Runs after the agent's earlier actions. Returns whether it had the helm.
    pub async fn end_turn(&self, agent: Agent) -> Result<bool, Cause> {
        let visit = self.enter(agent, Errand::Release)?;
        in_background(move || {
            visit.await_turn()?;
            let (routes, had_it) = visit.keeper.change(|state| {
                (state.gate.routes_held_by(&visit.agent), state.gate.end_turn(&visit.agent))
            });
            Ok(visit.keeper.confirm_releases(&routes).map(|()| had_it)?)
        })
        .await
    }

    /// Ends the agent's actions and holds at once; the holder's, if the person calls it.
    pub async fn release_all(&self, agent: Agent) -> InputResult {
        let keeper = self.keeper.clone();
        let (routes, board) = keeper.change(|state| {
            let holder = state.gate.holder().map(|holder| holder.id.clone());
            let id = holder.clone().filter(|_| agent.is_person).unwrap_or(agent.id);
            let mut routes = state.gate.routes_held_by(&id);
            routes.retain(|&route| route == Route::Software);
            state.gate.drop_everything_of(&id);
            // Do not end another agent's drag.
            let board = keeper.board.as_ref().filter(|_| holder.is_none_or(|holder| holder == id));
            (routes, board.map(|board| board.ask(Driver::release_everything)))
        });
        in_background(move || {
            keeper.confirm_releases(&routes)?;
            board.map_or(Ok(()), |board| board.wait())
        })
        .await
    }

    pub fn handle_disconnect(&self, id: &str) {
        self.keeper.change(|state| state.gate.handle_disconnect(id));
    }
}

pub fn rehearsal(action: &Action, plan: Plan) -> Report {
    Report { steps: action.steps.iter().map(|step| rehearse(step)).collect(), ..plan.into() }
}

impl From<Plan> for Report {
    fn from(Plan { route, simulated, notes, .. }: Plan) -> Report {
        Report { route: Some(route), simulated, notes, ..Report::default() }
    }
}

impl Visit {
    fn await_turn(&self) -> Result<(), Cause> {
        let mut state = self.keeper.state.lock();
        while !state.gate.poll(self.ticket, Instant::now())? {
            self.keeper.wait(&mut state, LOOK_EVERY);
        }
        self.keeper.follow_up(&mut state);
        Ok(())
    }

    fn release(&self, action: &Action) -> Result<Report, Failure> {
        self.await_turn()?;
        let mut report = Report { simulated: self.keeper.settings.dry_run, ..Report::default() };
        for (step, gesture) in action.gestures() {
            let Gesture::Up(grips) = gesture else { continue };
            let route = self.keeper.let_go(&self.agent, grips).map_err(|error| Failure {
                cause: error.into(),
                step: Some(step),
                released: Some(false),
            })?;
            report.route = report.route.or(route);
            report
                .steps
                .push(Progress { nothing_held: route.is_none(), ..rehearse(&action.steps[step]) });
        }
        Ok(report)
    }

    /// A click that was meant to come with Shift must not go out without it.
    fn check_holds(&self) -> Result<(), Cause> {
        let routes = self.keeper.state.lock().gate.routes_held_by(&self.agent);
        routes.into_iter().try_for_each(|route| {
            let is_held = self.keeper.lane(route).ask(Driver::holds_for_agent).wait()?;
            if is_held { Ok(()) } else { Err(Cause::HoldsLost) }
        })
    }

    pub fn take_turn(&self) -> Result<(), Cause> {
        let keeper = &self.keeper;
        escape::watch(keeper);
        self.await_turn()?;
        // The previous holder's keys may still be being released on the other back end.
        let lingering = std::mem::take(&mut keeper.state.lock().lingering);
        _ = keeper.confirm_releases(&lingering);
        Ok(())
    }

    pub fn perform(&self, action: &Action, plan: Plan, lookout: &mut dyn Lookout) -> Report {
        let keeper = &self.keeper;
        let agent = self.agent.as_str();
        let ticket = self.ticket;
        let began = Instant::now();
        let lookout = RefCell::new(lookout);
        let performance = Performance {
            keeper,
            plan: &plan,
            agent,
            ticket,
            began,
            is_aiming: false.into(),
            lookout,
        };
        let mut steps = Vec::new();
        let begun = self.check_holds().and_then(|()| performance.on_lane(Driver::begin_action));
        let outcome = begun.and_then(|()| {
            action.steps.iter().try_for_each(|step| {
                let progress = steps.push_mut(Progress::default());
                step.iter().try_for_each(|gesture| {
                    performance.make(gesture, progress).map(|()| progress.gestures_done += 1)
                })
            })
        });
        keeper.lane(plan.route).post(Driver::end_action);
        let failure = outcome.err().map(|cause| {
            keeper.change(|state| state.gate.loosen(agent));
            let routes = [keeper.state.lock().lingering.clone(), vec![plan.route]].concat();
            let released = Some(keeper.confirm_releases(&routes).is_ok());
            Failure { cause, step: steps.len().checked_sub(1), released }
        });
        Report { steps, failure, ..plan.into() }
    }
}
