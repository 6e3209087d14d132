//! The keypad: its profile, and a thread that keeps the link to it alive.

mod hid;
mod link;
mod profile;
mod replay;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::Duration;

pub use hid::{DeviceRecord, list_devices};
pub use link::Status;
use link::{Request, Source, Supervisor};
pub use profile::{KeyMask, Layout, Profile, Report};
use tokio::sync::{oneshot, watch};

use crate::events::{Events, Link};

const MAX_REQUESTS: usize = 64;
const ANSWER_WITHIN: Duration = Duration::from_secs(5);

/// What the link tells whoever acts on the pad.
pub trait Listener: Send + 'static {
    fn handle_input(&self, held: KeyMask, turn: Option<crate::keymap::Turn>, raw: &[u8]);

    /// The pad can no longer say when its keys come up.
    fn handle_silence(&self);
}

pub enum Origin {
    Usb,
    Replay(PathBuf),
    /// A replay that an earlier run of this daemon has already played.
    SpentReplay(PathBuf),
}

pub struct Keypad {
    pub profile: Arc<Profile>,
    requests: SyncSender<Request>,
    status: watch::Receiver<Status>,
    released_by_agent: AtomicBool,
}

/// Opens the pad and closes it again, for when no daemon has it.
pub fn try_opening(profile: Profile) -> (Link, String) {
    let title = profile.title.clone();
    let opened = hid::Usb::new(Arc::new(profile)).open();
    opened.map_or_else(
        |refusal| refusal,
        |(_, it)| (Link::Connected, format!("{title} on {}", it.path)),
    )
}

impl Keypad {
    /// Unless `wanted`, the pad is left alone until it is asked for.
    pub fn start(
        profile: Arc<Profile>,
        origin: Origin,
        wanted: bool,
        events: Events,
        listener: impl Listener,
    ) -> io::Result<Keypad> {
        let source: Box<dyn Source> = match origin {
            Origin::Usb => Box::new(hid::Usb::new(profile.clone())),
            Origin::Replay(path) => Box::new(replay::Replay::new(&profile, path, false)),
            Origin::SpentReplay(path) => Box::new(replay::Replay::new(&profile, path, true)),
        };
        let (requests, inbox) = sync_channel(MAX_REQUESTS);
        let (supervisor, status) = Supervisor::new(profile.clone(), source, events, listener);
        let thread = std::thread::Builder::new().name("keypad".into());
        thread.spawn(move || supervisor.run(wanted, &inbox))?;
        Ok(Keypad { profile, requests, status, released_by_agent: false.into() })
    }

    pub fn status(&self) -> Status {
        self.status.borrow().clone()
    }

    /// Opens the pad if it is closed, and tells how that went.
    pub async fn acquire(&self) -> Status {
        if !self.status().device.state.is_open() {
            self.ask(true).await;
        }
        self.status()
    }

    /// Closes the pad and leaves it alone until `acquire`. False if the link did not answer.
    pub async fn release(&self, by_agent: bool) -> bool {
        if self.status().device.state != Link::Released || !by_agent {
            self.released_by_agent.store(by_agent, Relaxed);
        }
        self.ask(false).await;
        self.status().device.state == Link::Released
    }

    /// An agent must not be rid of the halt key by releasing the pad before it acts.
    pub fn take_back_from_agent(&self) {
        if self.released_by_agent.swap(false, Relaxed) {
            _ = self.requests.try_send(Request { wanted: true, _done: oneshot::channel().0 });
        }
    }

    async fn ask(&self, wanted: bool) {
        let (done, answered) = oneshot::channel();
        if self.requests.try_send(Request { wanted, _done: done }).is_ok() {
            // However the wait ends, the status says where things stand.
            _ = tokio::time::timeout(ANSWER_WITHIN, answered).await;
        }
    }
}
