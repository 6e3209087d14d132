//! The helm's API for agents. Each call blocks on its own background thread.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::action::{
    ActionReport, FailureCause, InputAction, InputFailure, InputGuard, InputOp, KeyOrButton,
    StepProgress,
};
use super::driver::InputDriver;
use super::gate::{Agent, EntryKind, GateTicket};
use super::perform::{ActionExecutor, simulated_progress};
use super::plan::{ActionPlan, plan};
use super::shared::HelmCore;

use super::{Helm, escape, focus, person};
use crate::api::{ErrorReason, InputRoute};
use crate::platform::InputResult;
use crate::recovery::run_blocking;

/// How often a queued action checks whether it has timed out.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// An entry in the gate's queue, removed on drop.
pub struct QueueSlot {
    core: Arc<HelmCore>,
    agent: String,
    pub ticket: GateTicket,
    has_run: Cell<bool>,
}

/// Cancels the action if its caller stops waiting for it.
pub struct CancelOnDrop(pub Arc<HelmCore>, pub GateTicket);

impl Drop for QueueSlot {
    fn drop(&mut self) {
        if self.has_run.get()
            && let Some(borrowed) = &mut *self.core.borrowed.lock()
        {
            borrowed.end_action();
        }
        self.core.update(|state| state.gate.dequeue(self.ticket, Instant::now()));
    }
}

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.update(|state| state.gate.cancel(self.1));
    }
}

impl Helm {
    pub(super) fn enqueue(&self, agent: Agent, kind: EntryKind) -> Result<QueueSlot, FailureCause> {
        let id = agent.id.clone();
        let ticket = self.core.update(|state| state.gate.enqueue(agent, kind, Instant::now()))?;
        Ok(QueueSlot { core: self.core.clone(), agent: id, ticket, has_run: Cell::new(false) })
    }

    pub async fn act(
        &self,
        agent: Agent,
        action: InputAction,
        mut guard: impl InputGuard + 'static,
    ) -> ActionReport {
        if action.validate_only {
            return self.simulate(action).await.unwrap_or_else(ActionReport::from);
        }
        let kind = if action.only_releases() { EntryKind::Release } else { EntryKind::Input };
        let slot = match self.enqueue(agent, kind) {
            Ok(slot) => slot,
            Err(cause) => return InputFailure::from(cause).into(),
        };
        let _cancel = CancelOnDrop(self.core.clone(), slot.ticket);
        run_blocking(move || match kind {
            EntryKind::Input => {
                let plan = plan(&slot.core, &action)?;
                slot.take_turn()?;
                Ok(slot.perform(&action, plan, &mut guard))
            }
            EntryKind::Release => slot.release(&action),
        })
        .await
        .unwrap_or_else(ActionReport::from)
    }

    /// Takes no turn, so a simulation never keeps a real agent waiting.
    async fn simulate(&self, action: InputAction) -> Result<ActionReport, InputFailure> {
        if self.state().halted && !action.only_releases() {
            return Err(FailureCause::Halted.into());
        }
        let _permit = self.simulation_permits.try_acquire().map_err(|_| FailureCause::QueueFull)?;
        let core = self.core.clone();
        run_blocking(move || Ok(simulated_report(&action, plan(&core, &action)?))).await
    }

    /// Runs after the agent's earlier actions. Returns whether it held the turn.
    pub async fn end_turn(&self, agent: Agent) -> Result<bool, FailureCause> {
        let slot = self.enqueue(agent, EntryKind::Release)?;
        run_blocking(move || {
            slot.wait_for_turn()?;
            let (routes, had_it) = slot.core.update(|state| {
                (state.gate.routes_held_by(&slot.agent), state.gate.end_turn(&slot.agent))
            });
            focus::give_back_if_due(&slot.core);
            slot.core.state.lock().person.displaced_agent.take_if(|it| *it == slot.agent);
            Ok(slot.core.confirm_releases(&routes).map(|()| had_it)?)
        })
        .await
    }

    /// Ends the agent's actions and holds at once. If the person calls it, ends those of the agent
    /// that holds the turn.
    pub async fn release_all(&self, agent: Agent) -> InputResult {
        let core = self.core.clone();
        let (routes, board) = core.update(|state| {
            let holder = state.gate.holder().map(|holder| holder.id.clone());
            let id = holder.clone().filter(|_| agent.is_person).unwrap_or(agent.id);
            let mut routes = state.gate.routes_held_by(&id);
            routes.retain(|&route| route == InputRoute::Software);
            state.gate.cancel_agent(&id);
            // Do not end another agent's drag.
            let board = core.board.as_ref().filter(|_| holder.is_none_or(|holder| holder == id));
            (routes, board.map(|board| board.request(InputDriver::release_everything)))
        });
        run_blocking(move || {
            core.confirm_releases(&routes)?;
            board.map_or(Ok(()), |board| board.wait())
        })
        .await
    }

    pub fn handle_disconnect(&self, id: &str) {
        self.core.update(|state| state.gate.handle_disconnect(id));
    }
}

pub fn simulated_report(action: &InputAction, plan: ActionPlan) -> ActionReport {
    ActionReport {
        steps: action.steps.iter().map(|step| simulated_progress(step)).collect(),
        ..plan.into()
    }
}

impl From<ActionPlan> for ActionReport {
    fn from(ActionPlan { route, simulated, notes, .. }: ActionPlan) -> ActionReport {
        ActionReport { route: Some(route), simulated, notes, ..ActionReport::default() }
    }
}

impl QueueSlot {
    fn wait_for_turn(&self) -> Result<(), FailureCause> {
        let mut state = self.core.state.lock();
        while !state.gate.poll(self.ticket, Instant::now())? {
            self.core.wait(&mut state, POLL_INTERVAL);
        }
        self.core.apply_changes(&mut state);
        Ok(())
    }

    fn release(&self, action: &InputAction) -> Result<ActionReport, InputFailure> {
        self.wait_for_turn()?;
        let mut report =
            ActionReport { simulated: self.core.settings.dry_run, ..ActionReport::default() };
        for (step, op) in action.ops() {
            let InputOp::Up(inputs) = op else { continue };
            let route = self.core.release_held(&self.agent, inputs).map_err(|error| {
                InputFailure { cause: error.into(), step: Some(step), released: Some(false) }
            })?;
            report.route = report.route.or(route);
            report.steps.push(StepProgress {
                nothing_held: route.is_none(),
                ..simulated_progress(&action.steps[step])
            });
        }
        Ok(report)
    }

    /// Fails if the agent's holds were released, so that a Shift-click never becomes a plain click.
    fn check_holds(&self) -> Result<(), FailureCause> {
        let routes = self.core.state.lock().gate.routes_held_by(&self.agent);
        routes.into_iter().try_for_each(|route| {
            let is_held =
                self.core.input_thread(route).request(InputDriver::has_agent_holds).wait()?;
            if is_held { Ok(()) } else { Err(FailureCause::HoldsLost) }
        })
    }

    pub fn take_turn(&self) -> Result<(), FailureCause> {
        let core = &self.core;
        escape::start_watcher(core);
        self.wait_for_turn()?;
        // The previous holder's keys may still be being released on the other back end.
        let unconfirmed = std::mem::take(&mut core.state.lock().unconfirmed_releases);
        _ = core.confirm_releases(&unconfirmed);
        focus::give_back_if_due(core);
        person::start_watcher(core);
        self.has_run.set(true);
        Ok(())
    }

    /// Waits for the person to pause, and notes what has to be given back to them.
    fn make_way(&self, action: &InputAction, has_window: bool) -> Result<(), FailureCause> {
        let core = &self.core;
        person::wait_for_pause(core, self.ticket)?;
        let starts_with_keys = action.ops().next().is_some_and(|(_, op)| match op {
            InputOp::Down(inputs) | InputOp::Tap(inputs) => !KeyOrButton::keys(inputs).is_empty(),
            op => matches!(op, InputOp::Text(_)),
        });
        let mut state = core.state.lock();
        let is_displaced = state.person.displaced_agent.as_ref() == Some(&self.agent);
        if is_displaced && starts_with_keys && !has_window {
            let message =
                "the focus has gone back to the person's window; name yours with `window`";
            return Err(ErrorReason::NotInFront.with_message(message));
        }
        state.person.displaced_agent.take_if(|_| is_displaced);
        drop(state);
        if action.ops().any(|(_, op)| matches!(op, InputOp::MoveTo(..) | InputOp::MoveBy(..))) {
            if has_window {
                focus::borrow(core, |it| it.take_pointer());
            } else if let Some(borrowed) = &mut *core.borrowed.lock() {
                borrowed.keep_pointer();
                borrowed.keep_focus();
            }
        }
        Ok(())
    }

    pub fn perform(
        &self,
        action: &InputAction,
        plan: ActionPlan,
        guard: &mut dyn InputGuard,
    ) -> ActionReport {
        let core = &self.core;
        let agent = self.agent.as_str();
        let ticket = self.ticket;
        let began = Instant::now();
        if !plan.simulated
            && let Err(cause) = self.make_way(action, guard.has_target_window())
        {
            return InputFailure::from(cause).into();
        }
        let guard = RefCell::new(guard);
        let executor = ActionExecutor {
            core,
            plan: &plan,
            agent,
            ticket,
            started_at: began,
            has_click_target: false.into(),
            guard,
        };
        let mut steps = Vec::new();
        let begun =
            self.check_holds().and_then(|()| executor.on_input_thread(InputDriver::begin_action));
        let outcome = begun.and_then(|()| {
            action.steps.iter().try_for_each(|step| {
                let progress = steps.push_mut(StepProgress::default());
                step.iter().try_for_each(|op| {
                    executor.execute(op, progress).map(|()| progress.ops_done += 1)
                })
            })
        });
        core.input_thread(plan.route).post(InputDriver::end_action);
        let failure = outcome.err().map(|cause| {
            core.update(|state| state.gate.release_holds(agent));
            let routes =
                [core.state.lock().unconfirmed_releases.clone(), vec![plan.route]].concat();
            let released = Some(core.confirm_releases(&routes).is_ok());
            InputFailure { cause, step: steps.len().checked_sub(1), released }
        });
        ActionReport { steps, failure, ..plan.into() }
    }
}
