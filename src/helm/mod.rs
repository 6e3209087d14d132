//! The single gate for synthetic input. It knows who holds each key, so every press gets its
//! release.

mod driver;
mod dry_run;
mod holds;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use driver::Driver;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::events::Events;
use crate::keymap::{Control, Direction};
use crate::keys::Chord;
use crate::platform::InputError;

const MAX_QUEUED_INPUTS: usize = 4096;
const CLOSE_WITHIN: Duration = Duration::from_secs(3);

#[derive(Clone, Debug, PartialEq)]
pub enum Owner {
    Pad(Control),
}

pub enum Input {
    /// Down until the owner's release.
    Hold(Chord),
    Tap(Chord),
    Text(String),
    Scroll(Direction, u16),
}

type Done = Box<dyn FnOnce(Result<(), InputError>) + Send>;

enum Job {
    Perform(Owner, Input, Done, OwnedSemaphorePermit),
    Release(Owner),
    Close(Sender<()>),
}

/// No call but `close` waits for the back end.
#[derive(Clone)]
pub struct Helm {
    /// Inputs need a permit and releases do not, so a full queue never refuses a release.
    jobs: Sender<Job>,
    room: Arc<Semaphore>,
    closing: Arc<AtomicBool>,
}

impl Helm {
    pub fn start(dry_run: bool, events: Events) -> io::Result<Helm> {
        let (jobs, inbox) = channel();
        let closing = Arc::new(AtomicBool::new(false));
        let helm = Helm {
            jobs,
            room: Arc::new(Semaphore::new(MAX_QUEUED_INPUTS)),
            closing: closing.clone(),
        };
        let thread = std::thread::Builder::new().name("helm".into());
        thread.spawn(move || run(Driver::new(dry_run, events, closing), &inbox))?;
        Ok(helm)
    }

    pub fn submit(
        &self,
        owner: Owner,
        input: Input,
        done: impl FnOnce(Result<(), InputError>) + Send + 'static,
    ) {
        match self.room.clone().try_acquire_owned() {
            Ok(permit) => _ = self.jobs.send(Job::Perform(owner, input, Box::new(done), permit)),
            Err(_) => done(Err(InputError::Unavailable(format!(
                "{MAX_QUEUED_INPUTS} inputs are waiting for the desktop, which seems to hang"
            )))),
        }
    }

    pub fn release(&self, owner: Owner) {
        // After `close` there is nothing left to release.
        _ = self.jobs.send(Job::Release(owner));
    }

    /// Drops what is queued and lets go of every key.
    pub fn close(&self) {
        self.closing.store(true, Relaxed);
        let (closed, wait) = channel();
        _ = self.jobs.send(Job::Close(closed));
        if wait.recv_timeout(CLOSE_WITHIN).is_err() {
            tracing::warn!("the desktop did not confirm that every key is released");
        }
    }
}

fn run(mut driver: Driver, inbox: &Receiver<Job>) {
    loop {
        match inbox.recv_timeout(driver.tidy().unwrap_or(Duration::MAX)) {
            Ok(Job::Perform(owner, input, done, _permit)) => done(driver.perform(&owner, &input)),
            Ok(Job::Release(owner)) => driver.release(|holder| *holder == owner),
            Ok(Job::Close(closed)) => {
                driver.release(|_| true);
                drop(driver);
                _ = closed.send(());
                return;
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}
