//! The single gate for synthetic input. It knows who holds each key, so every press gets its
//! release, and it lets the person stop any agent.

mod action;
mod agents;
mod driver;
mod dry_run;
mod escape;
mod gate;
mod hands;
mod holds;
mod keeper;
mod lane;
mod own_escapes;
mod pad;
mod perform;
mod plan;
mod pointing;
mod pressing;
mod software;
mod steering;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

pub use action::{Action, Cause, Failure, Gesture, Grip, Lookout, Progress, Report, Touch};
use driver::Driver;
pub use gate::Agent;
pub use hands::Hands;
use keeper::{Keeper, Saved};
use lane::Lane;
pub use pad::Input;
use software::Software;
use tokio::sync::Semaphore;

use crate::api::{BoardState, Event, HelmState, Route};
use crate::board::{Dock, Watch};
use crate::config::Config;
use crate::events::Events;
use crate::geometry::Point;
use crate::home::{Save, Shelf};
use crate::platform::{Injector, InputResult};
use crate::prompts::Prompts;
use crate::rescue::{self, in_background};

const CLOSE_WITHIN: Duration = Duration::from_secs(3);
/// How long a browser may take to turn an agent's input into a request from the HUD.
const TOUCH_LASTS: Duration = Duration::from_secs(2);
const MAX_REHEARSALS: usize = 64;

/// Which back end acts for agents.
#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Preference {
    /// The board where there is one and it can, otherwise software
    #[default]
    Auto,
    /// The board alone
    Board,
    /// Software alone; no board is opened
    Software,
}

pub struct Settings {
    pub dry_run: bool,
    pub preference: Preference,
    pub board_port: Option<String>,
    /// The previous daemon was killed, so keys that it pressed may still be down.
    pub after_crash: bool,
    pub grant_file: std::path::PathBuf,
}

#[derive(Clone)]
pub struct Helm {
    keeper: Arc<Keeper>,
    closing: Arc<AtomicBool>,
    room: Arc<Semaphore>,
}

/// Tests a back end with a zero-length move: real input with no effect. Returns its name.
pub fn nudge(injector: &mut dyn Injector) -> InputResult<&'static str> {
    injector.move_by(Point::ZERO).and_then(|()| injector.confirm()).map(|()| injector.name())
}

impl Helm {
    pub fn start(
        settings: Settings,
        config: &Config,
        shelf: &Shelf,
        events: Events,
        prompts: Arc<Prompts>,
    ) -> io::Result<Helm> {
        let back_end = Software::new(settings.dry_run, settings.grant_file.clone(), events.clone());
        let software = Lane::start("helm", || Driver::new(back_end))?;
        if settings.after_crash {
            software.post(|driver| _ = driver.release_everything());
        }
        let watch = Watch::default();
        let dock = Dock::new(settings.board_port.clone(), events.clone(), watch.clone());
        let wants_board = !settings.dry_run && settings.preference != Preference::Software;
        let board = wants_board.then(|| Lane::start("board", || Driver::new(dock))).transpose()?;

        let saved = shelf.open_stop("halt.json", Saved { halted: true });
        let gains = Default::default();
        let state = Default::default();
        let changed = Default::default();
        let halts = Default::default();
        let request_in_flight = Default::default();
        let last_touch = Default::default();
        let keeper = Keeper {
            settings,
            software,
            board,
            watch,
            prompts,
            gains,
            state,
            changed,
            halts,
            request_in_flight,
            last_touch,
            events,
            saved,
        };
        if keeper.saved.read(|saved| saved.halted) {
            keeper.state.lock().gate.halt();
        }
        let room = Arc::new(Semaphore::new(MAX_REHEARSALS));
        let helm = Helm { keeper: Arc::new(keeper), closing: Arc::default(), room };
        helm.set_config(config);
        let keeper = helm.keeper.clone();
        rescue::spawn("turns", move |_| keeper.keep_time())?;
        Ok(helm)
    }

    pub fn set_config(&self, config: &Config) {
        self.keeper.change(|state| state.halt_key.clone_from(&config.halt_key));
        let limit = config.board_idle_limit;
        self.keeper.board.iter().for_each(|board| board.post(move |it| it.idle_limit = limit));
    }

    pub fn state(&self) -> HelmState {
        self.keeper.state.lock().describe()
    }

    /// Returns `None` if boards are disabled or the first search has not finished.
    pub fn board(&self) -> Option<BoardState> {
        self.keeper.watch.state()
    }

    /// Like `board`, but waits for the first search to finish.
    pub async fn settled_board(&self) -> Option<BoardState> {
        if let Some(board) = self.keeper.board.as_ref().filter(|_| self.board().is_none()) {
            let searched = board.ask(|_| Ok(()));
            _ = in_background(|| searched.wait()).await;
        }
        self.board()
    }

    /// The holder's name, if it is another agent or actions are queued. `None` for the person.
    pub fn rival_of(&self, agent: &Agent) -> Option<String> {
        let state = self.keeper.state.lock();
        let holder = state
            .gate
            .holder()
            .filter(|holder| !agent.is_person && (holder.id != agent.id || state.gate.has_line()));
        holder.map(|holder| holder.name.clone())
    }

    pub fn is_dry_run(&self) -> bool {
        self.keeper.settings.dry_run
    }

    /// Publishes from the input thread, to keep the event in order with simulated keys.
    pub fn tell_simulated(&self, input: String) {
        let events = self.keeper.events.clone();
        self.keeper.software.post(move |_| _ = events.publish(Event::SimulatedInput { input }));
    }

    /// Does not block: the key releases are queued on the input threads.
    pub fn halt(&self) {
        self.keeper.change(|state| state.gate.halt());
        self.keeper.halts.notify_waiters();
    }

    /// Calls `react` at each halt. Never returns.
    pub async fn follow_halts<F: Future>(&self, react: impl Fn() -> F) {
        let mut halt = Box::pin(self.keeper.halts.notified());
        loop {
            halt.await;
            halt = Box::pin(self.keeper.halts.notified());
            react().await;
        }
    }

    /// Arms the halt key while `work` runs. A halt cancels the work and returns `None`.
    pub async fn unless_halted<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let halt = self.keeper.halts.notified();
        if self.state().halted {
            return None;
        }
        self.keeper.change(|state| state.gate.is_attended = true);
        let result = tokio::select! {
            () = halt => None,
            result = work => Some(result),
        };
        self.keeper.change(|state| state.gate.is_attended = false);
        result
    }

    pub fn resume(&self) {
        self.keeper.change(|state| state.gate.resume());
    }

    /// Waits until halted actions can send no more input. Fails if a key may still be down.
    pub async fn confirm_halt(&self) -> InputResult {
        let keeper = self.keeper.clone();
        let board = keeper.board.as_ref().map(|board| board.ask(Driver::release_everything));
        in_background(move || {
            drop(keeper.request_in_flight.try_lock_for(CLOSE_WITHIN));
            // A software back end that is unavailable holds no keys.
            _ = keeper.confirm_releases(&[Route::Software]);
            board.map_or(Ok(()), |board| board.wait())
        })
        .await
    }

    /// Waits until the halt is on disk. If that fails, it still lasts until the daemon exits.
    pub async fn save_halt(&self) -> io::Result<()> {
        let saved = self.keeper.saved.clone();
        in_background(move || saved.save()).await
    }

    /// Whether a click or key that the HUD just received may have come from an agent.
    pub fn may_have_touched_hud(&self) -> bool {
        let is_holding = self.keeper.state.lock().gate.is_anything_held();
        let is_recent = self.keeper.last_touch.lock().is_some_and(|it| it.elapsed() < TOUCH_LASTS);
        (is_holding || is_recent) && !self.is_dry_run()
    }

    /// Tests the board with a zero-length move and returns its state.
    pub async fn try_board(&self) -> Option<BoardState> {
        let board = self.keeper.board.as_ref()?;
        let tried = board.ask(|driver| driver.attempt(|open| nudge(open.injector.as_mut())));
        // A failure shows in the state.
        _ = in_background(|| tried.wait()).await;
        self.board()
    }

    /// Tests the software back end with a zero-length move and returns its name.
    pub async fn try_software(&self) -> InputResult<&'static str> {
        let tried =
            self.keeper.software.ask(|driver| driver.attempt(|open| nudge(open.injector.as_mut())));
        in_background(|| tried.wait()).await
    }

    /// Releases what the board holds and closes its port, until an agent's next input.
    pub async fn hand_back_board(&self) -> InputResult {
        let Some(board) = &self.keeper.board else { return Ok(()) };
        let closed = board.ask(Driver::hand_back);
        in_background(|| closed.wait()).await
    }

    /// Drops queued input and releases every key.
    pub fn close(&self) {
        self.closing.store(true, Relaxed);
        self.keeper.change(|state| state.gate.end_everything(&Cause::Stopping));
        let closing: Vec<_> = self.keeper.lanes().map(|lane| lane.ask(Driver::close)).collect();
        for error in closing.into_iter().filter_map(|lane| lane.wait_for(CLOSE_WITHIN).err()) {
            tracing::warn!("a key may still be down: {error}");
        }
    }
}
