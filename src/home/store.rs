//! Persistent state: small JSON files, saved in the background.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{RecvTimeoutError, SyncSender, sync_channel};
use std::time::Duration;
use std::{fs, thread};

use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Home, read_text};
use crate::events::now_ms;
use crate::{platform, recovery};

const FORMAT_VERSION: u32 = 1;
const MAX_FILE_BYTES: u64 = 64 << 20;
/// A spinning wheel changes the state far more often than a disk should be written.
const SAVE_INTERVAL: Duration = Duration::from_millis(200);
const RETRY_INTERVAL: Duration = Duration::from_secs(1);

type StateFileList = Arc<Mutex<Vec<Arc<dyn Save>>>>;

#[derive(Clone)]
pub struct StateStore {
    home: Home,
    files: StateFileList,
    wake: SyncSender<()>,
}

/// A value that is saved to its file soon after each change. Updates never block on the disk.
pub struct StateFile<T> {
    path: PathBuf,
    value: Mutex<T>,
    unsaved: AtomicBool,
    has_file: AtomicBool,
    /// The unsaved change restricts agents, so keeping the old file would undo the restriction.
    has_restriction: AtomicBool,
    /// Locked during a save. Holds whether the last one failed, so that a full disk is logged once.
    save_lock: Mutex<bool>,
    wake: SyncSender<()>,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    value: T,
}

pub trait Save: Send + Sync {
    /// Saves now if there are unsaved changes. Blocks on disk I/O.
    fn save(&self) -> io::Result<()>;

    fn mark_unsaved_if_missing(&self);
}

impl StateStore {
    pub fn new(home: &Home) -> io::Result<StateStore> {
        let (wake, woken) = sync_channel(1);
        let files = StateFileList::default();
        let watched = files.clone();
        recovery::spawn("state-writer", move |has_panicked| {
            let mut is_saved = !has_panicked;
            while woken.recv_timeout(if is_saved { Duration::MAX } else { RETRY_INTERVAL })
                != Err(RecvTimeoutError::Disconnected)
            {
                recovery::panic_if_requested("state-writer");
                is_saved = save_all(&watched);
                thread::sleep(SAVE_INTERVAL);
            }
        })?;
        Ok(StateStore { home: home.clone(), files, wake })
    }

    /// Loads a state file. An unreadable one is renamed, never overwritten, and counts as empty.
    pub fn open<T>(&self, name: &str) -> Arc<StateFile<T>>
    where
        T: Serialize + DeserializeOwned + Default + Send + 'static,
    {
        let path = self.home.state_file(name);
        let value = load(&path).unwrap_or_else(|error| {
            if error.kind() != ErrorKind::NotFound {
                let aside = path.with_extension(format!("unreadable-{}", now_ms()));
                let kept = if fs::rename(&path, &aside).is_ok() { &aside } else { &path };
                tracing::warn!(
                    "starting without {name} ({error}); it is kept as {}",
                    kept.display()
                );
            }
            T::default()
        });
        self.register(path, value)
    }

    /// Loads a file that restricts agents (a halt or revocations). An unreadable one counts as
    /// `strictest`, and stays in place until the next save replaces it.
    pub fn open_fail_closed<T>(&self, name: &str, strictest: T) -> Arc<StateFile<T>>
    where
        T: Serialize + DeserializeOwned + Default + Send + 'static,
    {
        let path = self.home.state_file(name);
        match load(&path) {
            Ok(value) => self.register(path, value),
            Err(error) if error.kind() == ErrorKind::NotFound => self.register(path, T::default()),
            Err(error) => {
                tracing::warn!(
                    "{name} cannot be read ({error}), so agents stay blocked until you allow them"
                );
                _ = fs::copy(&path, path.with_extension("unreadable"));
                self.register(path, strictest)
            }
        }
    }

    fn register<T: Serialize + Send + 'static>(
        &self,
        path: PathBuf,
        value: T,
    ) -> Arc<StateFile<T>> {
        let stored = Arc::new(StateFile {
            save_lock: Mutex::default(),
            has_file: path.exists().into(),
            path,
            value: Mutex::new(value),
            unsaved: false.into(),
            has_restriction: false.into(),
            wake: self.wake.clone(),
        });
        self.files.lock().push(stored.clone());
        stored
    }

    pub fn save_now(&self) {
        save_all(&self.files);
    }

    /// Schedules a save of each file that has been deleted.
    pub fn save_missing(&self) {
        self.files.lock().iter().for_each(|file| file.mark_unsaved_if_missing());
    }
}

/// Returns whether all were saved. Holds the list's lock, so two callers cannot write out of order.
fn save_all(files: &StateFileList) -> bool {
    files.lock().iter().filter(|file| file.save().is_err()).count() == 0
}

fn load<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    let file: Versioned<T> = serde_json::from_str(&read_text(path, MAX_FILE_BYTES)?)?;
    if file.version != FORMAT_VERSION {
        return Err(io::Error::other("a newer padhelm wrote it"));
    }
    Ok(file.value)
}

impl<T> StateFile<T> {
    pub fn read<R>(&self, read: impl FnOnce(&T) -> R) -> R {
        read(&self.value.lock())
    }

    pub fn update<R>(&self, update: impl FnOnce(&mut T) -> R) -> R {
        let result = update(&mut self.value.lock());
        self.mark_unsaved();
        result
    }

    /// Like `update`, for a change that restricts agents. If the atomic write fails, as on a full
    /// disk, writes in place. That may corrupt the file, so the next start must fail closed.
    pub fn update_restricting<R>(&self, update: impl FnOnce(&mut T) -> R) -> R {
        self.update(|value| {
            self.has_restriction.store(true, SeqCst);
            update(value)
        })
    }

    fn mark_unsaved(&self) {
        self.unsaved.store(true, SeqCst);
        // A full channel means that a save is already due.
        _ = self.wake.try_send(());
    }

    fn write(&self, json: &[u8], has_restriction: bool) -> io::Result<()> {
        platform::create_private_dir(&self.path.with_file_name(""))?;

        match platform::write_private(&self.path, json) {
            Err(_) if has_restriction => fs::write(&self.path, json),
            written => written,
        }
    }
}

impl<T: Serialize + Send> Save for StateFile<T> {
    fn save(&self) -> io::Result<()> {
        // Hold the lock throughout, or an older value could be written after a newer one.
        let mut has_failed = self.save_lock.lock();
        if !self.unsaved.swap(false, SeqCst) {
            return Ok(());
        }
        // Both are taken under the value's lock, so the flag belongs to this very value.
        let (json, has_restriction) = self.read(|value| {
            let json = serde_json::to_vec(&Versioned { version: FORMAT_VERSION, value });
            (json, self.has_restriction.swap(false, SeqCst))
        });
        let saved = self.write(&json?, has_restriction);
        self.has_file.fetch_or(saved.is_ok(), SeqCst);
        let has_changed = !std::mem::replace(&mut *has_failed, saved.is_err());
        if let Err(error) = &saved {
            self.has_restriction.fetch_or(has_restriction, SeqCst);
            self.unsaved.store(true, SeqCst);
            if has_changed {
                tracing::warn!("cannot save {} ({error}); trying again", self.path.display());
                _ = self.wake.try_send(());
            }
        }
        saved
    }

    fn mark_unsaved_if_missing(&self) {
        if self.has_file.load(SeqCst) && !self.path.exists() {
            self.mark_unsaved();
        }
    }
}
