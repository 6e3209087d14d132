//! The single gate for synthetic input. It knows who holds each key, so every press gets its
//! release, and it lets the person stop any agent.

mod action;
mod activity;
mod agents;
mod borrowed;
mod driver;
mod dry_run;
mod escape;
mod focus;
mod gate;
mod holds;
mod input_thread;
mod own_escapes;
mod own_input;
mod pad;
mod perform;
mod person;
mod plan;
mod pointer;
mod pointer_correction;
mod press;
mod shared;
mod software;
mod turn;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

pub use action::{
    ActionReport, FailureCause, InputAction, InputFailure, InputGuard, InputOp, KeyOrButton,
    PendingInput, StepProgress,
};
use driver::InputDriver;
pub use gate::Agent;
use input_thread::InputThread;
pub use pad::PadInput;
use shared::HelmCore;
pub use shared::SavedHalt;
use software::SoftwareBackend;
use tokio::sync::Semaphore;
pub use turn::InputTurn;

use crate::api::{BoardState, Event, HelmState, InputRoute};
use crate::board::{BoardConnector, SharedBoardState};
use crate::config::Config;
use crate::events::Events;
use crate::geometry::Point;
use crate::home::{Save, StateStore};
use crate::platform::{Injector, InputResult};
use crate::prompts::Prompts;
use crate::recovery::{self, run_blocking};

const CLOSE_TIMEOUT: Duration = Duration::from_secs(3);
/// How long a browser may take to turn an agent's input into a request from the HUD.
const HUD_INPUT_WINDOW: Duration = Duration::from_secs(2);
/// How long the desktop may take to report an agent's keys as a shortcut.
const SHORTCUT_ECHO_WINDOW: Duration = Duration::from_secs(1);
const MAX_SIMULATIONS: usize = 64;

/// Which back end acts for agents.
#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum BackendPreference {
    /// The board where there is one and it can, otherwise software
    #[default]
    Auto,
    /// The board alone
    Board,
    /// Software alone; no board is opened
    Software,
}

pub struct HelmSettings {
    pub dry_run: bool,
    pub preference: BackendPreference,
    pub board_port: Option<String>,
    /// The previous daemon was killed, so keys that it pressed may still be down.
    pub after_crash: bool,
    pub grant_file: std::path::PathBuf,
}

#[derive(Clone)]
pub struct Helm {
    core: Arc<HelmCore>,
    closing: Arc<AtomicBool>,
    simulation_permits: Arc<Semaphore>,
}

/// Tests a back end with a zero-length move: real input with no effect. Returns its name.
pub fn test_injector(injector: &mut dyn Injector) -> InputResult<&'static str> {
    injector.move_by(Point::ZERO).and_then(|()| injector.sync()).map(|()| injector.name())
}

impl Helm {
    pub fn start(
        settings: HelmSettings,
        config: &Config,
        store: &StateStore,
        events: Events,
        prompts: Arc<Prompts>,
    ) -> io::Result<Helm> {
        let back_end =
            SoftwareBackend::new(settings.dry_run, settings.grant_file.clone(), events.clone());
        let own_input = Arc::<own_input::OwnInput>::default();
        let software =
            InputThread::start("helm", own_input.clone(), || InputDriver::new(back_end))?;
        if settings.after_crash {
            software.post(|driver| _ = driver.release_everything());
        }
        let watch = SharedBoardState::default();
        let connector =
            BoardConnector::new(settings.board_port.clone(), events.clone(), watch.clone());
        let wants_board = !settings.dry_run && settings.preference != BackendPreference::Software;
        let board = wants_board
            .then(|| InputThread::start("board", own_input.clone(), || InputDriver::new(connector)))
            .transpose()?;

        let saved = store
            .open_fail_closed(SavedHalt::FILE, SavedHalt { halted: true, coding_halted: true });
        let core = HelmCore {
            settings,
            software,
            board,
            board_watch: watch,
            prompts,
            acceleration: Default::default(),
            state: Default::default(),
            changed: Default::default(),
            pad_input_sent: Default::default(),
            halts: Default::default(),
            borrowed: Default::default(),
            own_input,
            request_in_flight: Default::default(),
            last_hud_input: Default::default(),
            events,
            saved,
        };
        if core.saved.read(|saved| saved.halted) {
            let mut state = core.state.lock();
            state.gate.halt();
            state.is_coding_halted = core.saved.read(|saved| saved.coding_halted);
        }
        let simulation_permits = Arc::new(Semaphore::new(MAX_SIMULATIONS));
        let helm = Helm { core: Arc::new(core), closing: Arc::default(), simulation_permits };
        helm.set_config(config);
        let core = helm.core.clone();
        recovery::spawn("turns", move |_| core.run_timers())?;
        Ok(helm)
    }

    pub fn set_config(&self, config: &Config) {
        self.core.update(|state| state.halt_key.clone_from(&config.halt_key));
        let limit = config.board_idle_limit;
        self.core.board.iter().for_each(|board| board.post(move |it| it.idle_limit = limit));
    }

    pub fn state(&self) -> HelmState {
        self.core.state.lock().snapshot()
    }

    /// Returns `None` if boards are disabled or the first search has not finished.
    pub fn board(&self) -> Option<BoardState> {
        self.core.board_watch.state()
    }

    /// Call when a device has come or gone.
    pub fn look_for_board(&self) {
        self.core.board.iter().for_each(InputThread::wake);
    }

    /// Like `board`, but waits for the first search to finish.
    pub async fn board_after_search(&self) -> Option<BoardState> {
        if let Some(board) = self.core.board.as_ref().filter(|_| self.board().is_none()) {
            let searched = board.request(|_| Ok(()));
            _ = run_blocking(|| searched.wait()).await;
        }
        self.board()
    }

    /// The holder's name, if it is another agent or actions are queued. `None` for the person.
    pub fn competing_holder(&self, agent: &Agent) -> Option<String> {
        let state = self.core.state.lock();
        let holder = state.gate.holder().filter(|holder| {
            !agent.is_person && (holder.id != agent.id || state.gate.has_queued())
        });
        holder.map(|holder| holder.name.clone())
    }

    pub fn is_dry_run(&self) -> bool {
        self.core.settings.dry_run
    }

    /// Publishes from the input thread, to keep the event in order with simulated keys.
    pub fn publish_simulated(&self, input: String) {
        let events = self.core.events.clone();
        self.core.software.post(move |_| _ = events.publish(Event::SimulatedInput { input }));
    }

    /// Does not block: the key releases are queued on the input threads.
    pub fn halt(&self) {
        self.core.update(|state| state.gate.halt());
        self.core.halts.notify_waiters();
    }

    /// Like `halt`, and coding sessions have their tool calls refused as well.
    pub fn halt_all(&self) {
        self.core.update(|state| {
            state.gate.halt();
            state.is_coding_halted = true;
        });
        self.core.halts.notify_waiters();
    }

    /// Calls `react` at each halt. Never returns.
    pub async fn on_each_halt<F: Future>(&self, react: impl Fn() -> F) {
        let mut halt = Box::pin(self.core.halts.notified());
        loop {
            halt.await;
            halt = Box::pin(self.core.halts.notified());
            react().await;
        }
    }

    /// Arms the halt key while `work` runs. A halt cancels the work and returns `None`.
    pub async fn unless_halted<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let halt = self.core.halts.notified();
        if self.state().halted {
            return None;
        }
        self.core.update(|state| state.gate.is_voice_agent_running = true);
        let result = tokio::select! {
            () = halt => None,
            result = work => Some(result),
        };
        self.core.update(|state| state.gate.is_voice_agent_running = false);
        result
    }

    pub fn resume(&self) {
        self.core.update(|state| {
            state.gate.resume();
            state.is_coding_halted = false;
        });
    }

    /// Waits until halted actions can send no more input. Fails if a key may still be down.
    pub async fn confirm_halt(&self) -> InputResult {
        let core = self.core.clone();
        let board = core.board.as_ref().map(|board| board.request(InputDriver::release_everything));
        run_blocking(move || {
            drop(core.request_in_flight.try_lock_for(CLOSE_TIMEOUT));
            // A software back end that is unavailable holds no keys.
            _ = core.confirm_releases(&[InputRoute::Software]);
            board.map_or(Ok(()), |board| board.wait())
        })
        .await
    }

    /// Waits until the halt is on disk. If that fails, it still lasts until the daemon exits.
    pub async fn save_halt(&self) -> io::Result<()> {
        let saved = self.core.saved.clone();
        run_blocking(move || saved.save()).await
    }

    /// Whether a click or key that the HUD just received may have come from an agent.
    pub fn may_have_sent_hud_input(&self) -> bool {
        let is_holding = self.core.state.lock().gate.is_anything_held();
        let is_recent =
            self.core.last_hud_input.lock().is_some_and(|it| it.elapsed() < HUD_INPUT_WINDOW);
        (is_holding || is_recent) && !self.is_dry_run()
    }

    /// Whether a global shortcut that was just heard may have been padhelm's own doing.
    pub fn may_have_sent_keys(&self) -> bool {
        let state = self.core.state.lock();
        let is_recent =
            state.last_agent_input.is_some_and(|it| it.elapsed() < SHORTCUT_ECHO_WINDOW);
        !self.is_dry_run()
            && (is_recent
                || state.gate.is_anything_held()
                || self.core.own_input.may_explain_input(Instant::now()))
    }

    /// Tests the board with a zero-length move and returns its state.
    pub async fn test_board(&self) -> Option<BoardState> {
        let board = self.core.board.as_ref()?;
        let helm = self.clone();
        let tried = board.request(move |driver| {
            // The state tells of a failure, but only until this thread connects again.
            _ = driver.open_and_run(|open| test_injector(open.injector.as_mut()));
            Ok(helm.board())
        });
        run_blocking(|| tried.wait()).await.unwrap_or_else(|_| self.board())
    }

    /// Tests the software back end with a zero-length move and returns its name.
    pub async fn test_software(&self) -> InputResult<&'static str> {
        let tried = self
            .core
            .software
            .request(|driver| driver.open_and_run(|open| test_injector(open.injector.as_mut())));
        run_blocking(|| tried.wait()).await
    }

    /// Releases what the board holds and closes its port, until an agent's next input.
    pub async fn release_board(&self) -> InputResult {
        let Some(board) = &self.core.board else { return Ok(()) };
        let closed = board.request(InputDriver::release_port);
        run_blocking(|| closed.wait()).await
    }

    /// Drops queued input and releases every key.
    pub fn close(&self) {
        self.closing.store(true, Relaxed);
        self.core.update(|state| state.gate.abort_all(&FailureCause::Stopping));
        // The desktop's connections block, which they must not do on an async thread.
        _ = std::thread::scope(|it| it.spawn(|| focus::give_back_if_due(&self.core)).join());
        let closing: Vec<_> =
            self.core.input_threads().map(|thread| thread.request(InputDriver::close)).collect();
        for error in closing.into_iter().filter_map(|thread| thread.wait_for(CLOSE_TIMEOUT).err()) {
            tracing::warn!("a key may still be down: {error}");
        }
    }
}
