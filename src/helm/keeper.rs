//! The helm's shared state: the gate and the input threads. Modify the gate through `change`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;

use super::action::Grip;
use super::driver::Driver;
use super::gate::Gate;
use super::holds::Owner;
use super::lane::Lane;
use super::own_escapes::OwnEscapes;
use crate::keymap::Control;

use super::steering::Gains;
use super::{Preference, Settings};
use crate::api::{Event, HelmState, Route};
use crate::board::Watch;
use crate::events::Events;
use crate::home::Stored;
use crate::platform::InputResult;
use crate::prompts::Prompts;

pub struct Keeper {
    pub settings: Settings,
    pub software: Lane,
    /// `None` if boards are disabled.
    pub board: Option<Lane>,
    pub watch: Watch,
    pub prompts: Arc<Prompts>,
    pub gains: Mutex<Gains>,
    pub state: Mutex<State>,
    pub changed: Condvar,
    pub halts: Notify,
    /// Held while an app is asked to act through accessibility, so that a halt can wait for it.
    pub request_in_flight: Mutex<()>,
    /// When an agent last sent input that may have reached the HUD's window.
    pub last_touch: Mutex<Option<Instant>>,
    pub events: Events,
    pub saved: Arc<Stored<Saved>>,
}

#[derive(Default)]
pub struct State {
    pub gate: Gate,
    pub pad: PadUse,
    pub escapes: OwnEscapes,
    pub halt_key: String,
    /// Back ends with an agent's key release that no action has confirmed yet.
    pub lingering: Vec<Route>,
    announced: Option<HelmState>,
}

#[derive(Default)]
pub struct PadUse {
    pub queued: usize,
    /// Controls holding a modifier, or a mouse button, which would turn agent moves into drags.
    pub holding_modifiers: Vec<Control>,
}

impl PadUse {
    pub fn is_busy(&self) -> bool {
        self.queued > 0 || !self.holding_modifiers.is_empty()
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Saved {
    pub halted: bool,
}

impl State {
    pub fn describe(&self) -> HelmState {
        HelmState {
            halted: self.gate.is_halted(),
            holder: self.gate.holder().map(|holder| holder.name.clone()),
            holder_id: self.gate.holder().map(|holder| holder.id.clone()),
            armed: self.gate.is_armed(),
            halt_key: self.halt_key.clone(),
        }
    }
}

impl Keeper {
    /// Falls back to the software thread if there is no board thread, as in a dry run.
    pub fn lane(&self, route: Route) -> &Lane {
        self.board.as_ref().filter(|_| route == Route::Board).unwrap_or(&self.software)
    }

    pub fn lanes(&self) -> impl Iterator<Item = &Lane> {
        [&self.software].into_iter().chain(&self.board)
    }

    pub fn uses_board(&self) -> bool {
        self.settings.preference != Preference::Software
    }

    pub fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state.lock();
        let result = change(&mut state);
        self.follow_up(&mut state);
        result
    }

    /// Input is queued under the same lock, so a cancelled action sends nothing after the release.
    pub fn follow_up(&self, state: &mut State) {
        if let Some(routes) = state.gate.take_release_due() {
            if !routes.is_empty() {
                self.note_touch();
            }
            state.lingering.retain(|route| !routes.contains(route));
            state.lingering.extend(routes);
            self.release_agents();
        }
        let now = state.describe();
        match state.announced.replace(now.clone()) {
            Some(before) if before == now => {}
            Some(before) => {
                match (before.halted, now.halted) {
                    (false, true) => self.saved.update_stop(|saved| saved.halted = true),
                    (true, false) => self.saved.update(|saved| saved.halted = false),
                    _ => {}
                }
                self.events.publish(Event::HelmState(now));
            }
            None => self.events.seed(Event::HelmState(now)),
        }
        self.changed.notify_all();
    }

    pub fn note_touch(&self) {
        *self.last_touch.lock() = Some(Instant::now());
    }

    pub fn release_agents(&self) {
        // A failure drops the back end, and the next connection releases everything.
        self.lanes().for_each(|lane| lane.post(|driver| _ = driver.release(Owner::is_agent)));
    }

    /// Releases `grips` without waiting for a turn. Returns the back end that held them.
    pub fn let_go(&self, agent: &str, grips: &[Grip]) -> InputResult<Option<Route>> {
        let routes = self.state.lock().gate.routes_held_by(agent);
        let mut acted = None;
        for route in routes {
            self.note_touch();
            let named = grips.to_vec();
            let freed =
                self.lane(route).ask(move |driver: &mut Driver| driver.let_go(&named)).wait();
            let freed = freed.inspect_err(|_| self.change(|state| state.gate.loosen(agent)))?;
            if let Some(held) = self.state.lock().gate.grips(agent) {
                let is_up = |(grip, on): &mut (Grip, Route)| {
                    *on == route && (grips.contains(grip) || freed.contains(grip))
                };
                acted = held.extract_if(.., is_up).last().map(|_| route).or(acted);
            }
        }
        Ok(acted)
    }

    /// Waits for the queued releases and returns the first error.
    pub fn confirm_releases(&self, routes: &[Route]) -> InputResult {
        let confirm = |&route: &Route| self.lane(route).ask(|driver| driver.release(|_| false));
        routes.iter().map(confirm).collect::<Vec<_>>().into_iter().try_for_each(|it| it.wait())
    }

    pub fn wait(&self, state: &mut MutexGuard<State>, limit: Duration) {
        self.changed.wait_for(state, limit);
    }

    /// Ends idle turns and disarms the halt key, for as long as the daemon runs.
    pub fn keep_time(&self) {
        let mut state = self.state.lock();
        loop {
            match state.gate.deadline() {
                Some(due) if due <= Instant::now() => {
                    state.gate.handle_time(Instant::now());
                    self.follow_up(&mut state);
                }
                Some(due) => _ = self.changed.wait_until(&mut state, due),
                None => self.changed.wait(&mut state),
            }
        }
    }
}
