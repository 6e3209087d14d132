//! Keypads: their profiles, and one thread per pad that keeps it connected.

mod catalogue;
mod decoder;
mod hid;
mod layout;
pub mod learn;
mod link;
mod profile;
mod recording;
mod replay;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::Duration;

pub use catalogue::{Catalogue, PadSpec};
#[cfg(feature = "fuzzing")]
pub use decoder::Decoder;
pub use decoder::{KeyMask, Report, Tick};
pub use hid::{list_devices, list_interfaces};
pub use link::Status;
use link::{Request, Source, Supervisor};
use parking_lot::Mutex;
pub use profile::{Profile, is_plain_name};
pub use recording::{Line, Recorder};
use tokio::sync::{oneshot, watch};

use crate::api::Link;
use crate::events::Events;
use crate::rescue;

const MAX_REQUESTS: usize = 64;
const ANSWER_WITHIN: Duration = Duration::from_secs(5);

/// Receives the pads' input and connection changes, on each pad's thread.
pub trait Listener: Clone + Send + Sync + 'static {
    /// The pad was opened, and `profile` is its model.
    fn handle_model(&self, pad: &str, profile: &Arc<Profile>);

    fn handle_input(&self, pad: &str, held: KeyMask, ticks: &[Tick], raw: &[u8]);

    /// The pad has stopped reporting, so no release will come for keys that are down.
    fn handle_silence(&self, pad: &str);
}

#[derive(Default)]
pub struct Origins {
    /// Replay files by pad name (`None` is the first pad). If there are any, no device is opened.
    pub replays: Vec<(Option<String>, PathBuf)>,
    /// The daemon has restarted, and played the replay files before that.
    pub are_spent: bool,
    /// Pads stay closed until `Keypad::acquire` is called.
    pub waits: bool,
}

type Starter = Box<dyn Fn(&PadSpec) -> io::Result<Keypad> + Send + Sync>;

/// The pads that the config uses, the first pad first.
pub struct Keypads {
    all: Mutex<Vec<Arc<Keypad>>>,
    start: Starter,
    events: Events,
}

pub struct Keypad {
    pub spec: PadSpec,
    requests: SyncSender<Request>,
    status: watch::Receiver<Status>,
    released_by_agent: AtomicBool,
}

/// Tests whether the pad can be opened. For use when no daemon is running.
pub fn try_opening(spec: PadSpec) -> (Link, String) {
    hid::Usb::new(spec).open().map_or_else(
        |refusal| refusal,
        |(_, it, profile)| (Link::Connected, format!("{} on {}", profile.title, it.path)),
    )
}

impl Origins {
    fn source(&self, spec: &PadSpec) -> Box<dyn Source> {
        let is_its =
            |pad: &Option<String>| pad.as_ref().map_or(spec.is_first, |it| *it == spec.name);
        match self.replays.iter().find(|replay| is_its(&replay.0)) {
            Some((_, path)) => Box::new(replay::Replay::new(
                spec.profiles[0].clone(),
                path.clone(),
                self.are_spent,
            )),
            None if self.replays.is_empty() => Box::new(hid::Usb::new(spec.clone())),
            None => Box::new(replay::Unplayed),
        }
    }
}

impl Keypads {
    pub fn start(
        specs: &[PadSpec],
        origins: Origins,
        events: Events,
        listener: impl Listener,
    ) -> io::Result<Keypads> {
        let reported = events.clone();
        let start = move |spec: &PadSpec| {
            let (requests, inbox) = sync_channel(MAX_REQUESTS);
            let source = origins.source(spec);
            let wanted = !origins.waits;
            let (mut supervisor, status) =
                Supervisor::new(spec, source, reported.clone(), listener.clone());
            rescue::spawn("keypad", move |has_panicked| {
                supervisor.run(wanted, has_panicked, &inbox)
            })?;
            Ok(Keypad { spec: spec.clone(), requests, status, released_by_agent: false.into() })
        };
        let keypads = Keypads { all: Mutex::default(), start: Box::new(start), events };
        keypads.set_pads(specs).map(|()| keypads)
    }

    /// Replaces the set of pads. A pad whose spec is unchanged stays open.
    pub fn set_pads(&self, specs: &[PadSpec]) -> io::Result<()> {
        let mut all = self.all.lock();
        for gone in all.iter().filter(|pad| !specs.contains(&pad.spec)) {
            self.events.forget_pad(&gone.spec.name);
        }
        let keep_or_start = |spec: &PadSpec| match all.iter().find(|pad| pad.spec == *spec) {
            Some(kept) => Ok(kept.clone()),
            None => (self.start)(spec).map(Arc::new),
        };
        *all = specs.iter().map(keep_or_start).collect::<io::Result<_>>()?;
        Ok(())
    }

    pub fn all(&self) -> Vec<Arc<Keypad>> {
        self.all.lock().clone()
    }
}

impl Keypad {
    pub fn status(&self) -> Status {
        self.status.borrow().clone()
    }

    /// Opens the pad if it is closed, and returns the resulting status.
    pub async fn acquire(&self) -> Status {
        if !self.status().device.state.is_open() {
            self.ask(true).await;
        }
        self.status()
    }

    /// Closes the pad until `acquire`. Returns false if the pad's thread did not respond.
    pub async fn release(&self, by_agent: bool) -> bool {
        if self.status().device.state != Link::Released || !by_agent {
            self.released_by_agent.store(by_agent, Relaxed);
        }
        self.ask(false).await;
        self.status().device.state == Link::Released
    }

    /// Reopens a pad that an agent released, so that an agent cannot disable the halt key.
    pub fn take_back_from_agent(&self) {
        if self.released_by_agent.swap(false, Relaxed) {
            _ = self.requests.try_send(Request { wanted: true, _done: oneshot::channel().0 });
        }
    }

    async fn ask(&self, wanted: bool) {
        let (done, answered) = oneshot::channel();
        if self.requests.try_send(Request { wanted, _done: done }).is_ok() {
            // Callers read the outcome from the status, even after a timeout.
            _ = tokio::time::timeout(ANSWER_WITHIN, answered).await;
        }
    }
}
