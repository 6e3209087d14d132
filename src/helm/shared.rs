//! The helm's shared state: the gate and the input threads. Modify the gate through `update`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;

use super::action::{FailureCause, KeyOrButton};
use super::activity::PersonActivity;
use super::borrowed::Borrowed;
use super::driver::InputDriver;
use super::gate::{Gate, GateTicket};
use super::holds::HoldOwner;
use super::input_thread::InputThread;
use super::own_escapes::OwnEscapes;
use super::own_input::OwnInput;
use crate::keymap::Control;

use super::pointer_correction::AccelerationCurve;
use super::{BackendPreference, HelmSettings};
use crate::api::{Event, HelmState, InputRoute};
use crate::board::SharedBoardState;
use crate::events::Events;
use crate::home::StateFile;
use crate::platform::InputResult;
use crate::prompts::Prompts;

pub struct HelmCore {
    pub settings: HelmSettings,
    pub software: InputThread,
    /// `None` if boards are disabled.
    pub board: Option<InputThread>,
    pub own_input: Arc<OwnInput>,
    pub board_watch: SharedBoardState,
    pub prompts: Arc<Prompts>,
    pub acceleration: Mutex<AccelerationCurve>,
    pub state: Mutex<CoreState>,
    pub changed: Condvar,
    pub pad_input_sent: Condvar,
    pub halts: Notify,
    /// Never locked while `state` or `request_in_flight` is.
    pub borrowed: Mutex<Option<Borrowed>>,
    /// Held while an app is asked to act through accessibility, so that a halt can wait for it.
    pub request_in_flight: Mutex<()>,
    /// When an agent last sent input that may have reached the HUD's window.
    pub last_hud_input: Mutex<Option<Instant>>,
    pub events: Events,
    pub saved: Arc<StateFile<SavedHalt>>,
}

#[derive(Default)]
pub struct CoreState {
    pub gate: Gate,
    pub pad: PadActivity,
    pub person: PersonActivity,
    pub escapes: OwnEscapes,
    pub halt_key: String,
    pub is_coding_halted: bool,
    pub last_agent_input: Option<Instant>,
    /// Back ends with an agent's key release that no action has confirmed yet.
    pub unconfirmed_releases: Vec<InputRoute>,
    last_published: Option<HelmState>,
}

#[derive(Default)]
pub struct PadActivity {
    pub queued: usize,
    /// Input has gone into the empty queue, and nobody has waited for it yet.
    pub has_new_input: bool,
    /// Controls holding a modifier, or a mouse button, which would turn agent moves into drags.
    pub holding_modifiers: Vec<Control>,
}

impl PadActivity {
    pub fn is_busy(&self) -> bool {
        self.queued > 0 || !self.holding_modifiers.is_empty()
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct SavedHalt {
    pub halted: bool,
    #[serde(default)]
    pub coding_halted: bool,
}

impl SavedHalt {
    pub const FILE: &str = "halt.json";
}

impl CoreState {
    /// Fails if the action has been stopped, or the person has gone on since it began.
    pub fn check(&self, ticket: GateTicket) -> Result<(), FailureCause> {
        self.gate.check(ticket).and_then(|()| self.person.check(ticket))
    }

    pub fn snapshot(&self) -> HelmState {
        HelmState {
            halted: self.gate.is_halted(),
            coding_halted: self.is_coding_halted,
            holder: self.gate.holder().map(|holder| holder.name.clone()),
            holder_id: self.gate.holder().map(|holder| holder.id.clone()),
            armed: self.gate.is_armed(),
            halt_key: self.halt_key.clone(),
        }
    }
}

impl HelmCore {
    /// Falls back to the software thread if there is no board thread, as in a dry run.
    pub fn input_thread(&self, route: InputRoute) -> &InputThread {
        self.board.as_ref().filter(|_| route == InputRoute::Board).unwrap_or(&self.software)
    }

    pub fn input_threads(&self) -> impl Iterator<Item = &InputThread> {
        [&self.software].into_iter().chain(&self.board)
    }

    pub fn uses_board(&self) -> bool {
        self.settings.preference != BackendPreference::Software
    }

    pub fn update<T>(&self, change: impl FnOnce(&mut CoreState) -> T) -> T {
        let mut state = self.state.lock();
        let result = change(&mut state);
        self.apply_changes(&mut state);
        result
    }

    /// Input is queued under the same lock, so a cancelled action sends nothing after the release.
    pub fn apply_changes(&self, state: &mut CoreState) {
        if let Some(routes) = state.gate.take_pending_release() {
            if !routes.is_empty() {
                self.record_hud_input();
            }
            state.unconfirmed_releases.retain(|route| !routes.contains(route));
            state.unconfirmed_releases.extend(routes);
            self.release_agents();
        }
        let now = state.snapshot();
        match state.last_published.replace(now.clone()) {
            Some(before) if before == now => {}
            Some(before) => {
                let halt = SavedHalt { halted: now.halted, coding_halted: now.coding_halted };
                if (now.halted, now.coding_halted) > (before.halted, before.coding_halted) {
                    self.saved.update_restricting(|saved| *saved = halt);
                } else if before.halted && !now.halted {
                    self.saved.update(|saved| *saved = halt);
                }
                self.events.publish(Event::HelmState(now));
            }
            None => self.events.seed(Event::HelmState(now)),
        }
        self.changed.notify_all();
    }

    pub fn record_hud_input(&self) {
        *self.last_hud_input.lock() = Some(Instant::now());
    }

    pub fn release_agents(&self) {
        // A failure drops the back end, and the next connection releases everything.
        self.input_threads()
            .for_each(|thread| thread.post(|driver| _ = driver.release(HoldOwner::is_agent)));
    }

    /// Releases `inputs` without waiting for a turn. Returns the back end that held them.
    pub fn release_held(
        &self,
        agent: &str,
        inputs: &[KeyOrButton],
    ) -> InputResult<Option<InputRoute>> {
        let routes = self.state.lock().gate.routes_held_by(agent);
        let mut acted = None;
        for route in routes {
            self.record_hud_input();
            let named = inputs.to_vec();
            let freed = self
                .input_thread(route)
                .request(move |driver: &mut InputDriver| driver.release_held(&named))
                .wait();
            let freed =
                freed.inspect_err(|_| self.update(|state| state.gate.release_holds(agent)))?;
            if let Some(held) = self.state.lock().gate.held_by(agent) {
                let is_up = |(input, on): &mut (KeyOrButton, InputRoute)| {
                    *on == route && (inputs.contains(input) || freed.contains(input))
                };
                acted = held.extract_if(.., is_up).last().map(|_| route).or(acted);
            }
        }
        Ok(acted)
    }

    /// Waits for the queued releases and returns the first error.
    pub fn confirm_releases(&self, routes: &[InputRoute]) -> InputResult {
        let confirm = |&route: &InputRoute| {
            self.input_thread(route).request(|driver| driver.release(|_| false))
        };
        routes.iter().map(confirm).collect::<Vec<_>>().into_iter().try_for_each(|it| it.wait())
    }

    pub fn wait(&self, state: &mut MutexGuard<CoreState>, limit: Duration) {
        self.changed.wait_for(state, limit);
    }

    /// Ends idle turns and disarms the halt key, for as long as the daemon runs.
    pub fn run_timers(&self) {
        let mut state = self.state.lock();
        loop {
            match state.gate.deadline() {
                Some(due) if due <= Instant::now() => {
                    state.gate.handle_time(Instant::now());
                    self.apply_changes(&mut state);
                }
                Some(due) => _ = self.changed.wait_until(&mut state, due),
                None => self.changed.wait(&mut state),
            }
        }
    }
}
