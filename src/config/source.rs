//! The daemon's live config: the file while it is valid, otherwise the last valid version.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, sync_channel};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::history::History;
use super::settling::read_settled;
use super::{Config, DEFAULT, Rejected, parse_beside, profiles_folder, read, saving, schema};
use crate::api::{Change, ConfigState, Event, Origin};
use crate::events::{Events, now_ms};
use crate::home::{Save, Shelf, Stored, Watch};
use crate::rescue;

/// Editors save in several steps, so the file is read only after this long without an event.
const QUIET: Duration = Duration::from_millis(60);
const MAX_SETTLING_ROUNDS: usize = 30;

type Apply = Box<dyn Fn(&Arc<Config>) + Send + Sync>;

pub struct ConfigFile {
    pub path: PathBuf,
    pub history: Arc<Stored<History>>,
    events: Events,
    last_good: Arc<Stored<LastGood>>,
    current: Mutex<Arc<Config>>,
    /// Locked from reading the file until the resulting config is in use.
    state: Mutex<State>,
    apply: OnceLock<Apply>,
}

#[derive(Default)]
struct State {
    /// The current error, so that it is logged once however often the file is touched.
    rejected: Option<Rejected>,
    /// The watcher's next event comes from our own save.
    has_written: bool,
    watch: Option<(Watch, Receiver<()>)>,
}

#[derive(Default, Serialize, Deserialize)]
struct LastGood {
    text: Option<String>,
}

impl LastGood {
    /// Backs up this last copy of a deleted config, before the default overwrites it.
    fn keep_beside(&self, config: &Path) {
        let Some(text) = self.text.as_ref().filter(|text| *text != DEFAULT) else { return };
        match saving::keep_copy(config, "previous", text) {
            Ok(copy) => tracing::info!("the previous config is kept as {}", copy.display()),
            Err(error) => tracing::warn!("the previous config cannot be kept: {error}"),
        }
    }
}

impl Change {
    pub fn new(origin: Origin, agent: Option<String>, summary: String) -> Change {
        let diff = Default::default();
        let undoes = Default::default();
        Change {
            id: 0,
            at: now_ms(),
            origin,
            agent,
            summary,
            diff,
            undoes,
            undone: false,
            has_settings: false,
        }
    }

    fn by_file() -> Change {
        Change::new(Origin::File, None, "save the file".to_owned())
    }
}

impl ConfigFile {
    /// Writes the default config if there is none.
    pub fn open(path: PathBuf, store: &Shelf, events: Events) -> Arc<ConfigFile> {
        let last_good: Arc<Stored<LastGood>> = store.open("last-good-config.json");
        match write_default(&path) {
            Ok(()) => {
                tracing::info!("wrote the default config to {}", path.display());
                last_good.read(|last| last.keep_beside(&path));
            }
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            Err(error) => tracing::warn!("cannot write {}: {error}", path.display()),
        }
        schema::write_beside(&path);
        // Start watching before the first read, so that no save is missed.
        let watch = watch(&path)
            .inspect_err(|error| tracing::warn!("config changes will need a restart: {error}"));
        let fallback = last_good.read(|last| parse_beside(&path, last.text.as_ref()?).ok());
        let current = Mutex::new(Arc::new(fallback.unwrap_or_else(Config::built_in)));
        let state = State { watch: watch.ok(), ..State::default() }.into();
        let history = store.open("history.json");
        let file =
            ConfigFile { path, history, events, last_good, current, state, apply: OnceLock::new() };
        file.reload(&mut file.state.lock(), true);
        Arc::new(file)
    }

    pub fn current(&self) -> Arc<Config> {
        self.current.lock().clone()
    }

    /// Returns the config, first loading any save that the watcher has not reported yet. Blocks.
    pub fn catch_up(&self) -> Arc<Config> {
        self.reload(&mut self.state.lock(), false);
        self.current()
    }

    /// Calls `apply` after every valid save of the file and every edit.
    pub fn follow(
        self: &Arc<Self>,
        apply: impl Fn(&Arc<Config>) + Send + Sync + 'static,
    ) -> io::Result<()> {
        _ = self.apply.set(Box::new(apply));
        let Some((mut watch, changes)) = self.state.lock().watch.take() else { return Ok(()) };
        let file = self.clone();
        rescue::spawn("config", move |has_panicked| {
            if has_panicked {
                watch.aim(&watched(&file.path));
                file.catch_up();
            }
            while changes.recv().is_ok() {
                _ = (0..MAX_SETTLING_ROUNDS).find(|_| changes.recv_timeout(QUIET).is_err());
                rescue::trip("config");
                watch.aim(&watched(&file.path));
                let mut state = file.state.lock();
                let force = !std::mem::take(&mut state.has_written);
                file.reload(&mut state, force);
            }
        })
    }

    /// Reloads the file. Unless `force` is set, skips a file whose text is already in use.
    fn reload(&self, state: &mut State, force: bool) {
        let current = self.current();
        if !force && state.rejected.is_none() && read(&self.path).as_ref() == Ok(&current.text) {
            return;
        }
        match read_settled(&self.path, &current).map(|config| config.following(&current, None)) {
            Ok(config) => {
                config
                    .pads
                    .catalogue
                    .faults
                    .iter()
                    .for_each(|fault| tracing::warn!("a profile is left out: {fault}"));
                self.apply.get().inspect(|_| tracing::info!("reloaded {}", self.path.display()));
                self.adopt(config, Change::by_file());
                state.rejected = None;
            }
            Err(rejected) => {
                if state.rejected.as_ref() != Some(&rejected) {
                    tracing::error!(
                        "the last good config stays in use:\n{}",
                        rejected.render(&self.path)
                    );
                }
                state.rejected = Some(rejected);
            }
        }
        self.announce(state);
    }

    /// Puts `config` in use and records the change. Returns `None` if the text is unchanged.
    fn adopt(&self, config: Config, change: Change) -> Option<Change> {
        let config = Arc::new(config);
        let replaced = std::mem::replace(&mut *self.current.lock(), config.clone());
        let change =
            Change { has_settings: replaced.sections().1 != config.sections().1, ..change };
        self.apply.get().inspect(|apply| apply(&config));
        let before = self.last_good.read(|last| last.text.clone());
        (before.as_ref() != Some(&config.text)).then_some(())?;
        let change =
            before.map(|before| self.history.update(|it| it.record(change, before, &config.text)));
        // Save the history first, so that a crash cannot lose the old text. A failure is retried.
        _ = self.history.save();
        self.last_good.update(|last| last.text = Some(config.text.clone()));
        let change = change?;
        let Change { id, origin, agent, summary, .. } = change.clone();
        self.events.publish(Event::ConfigChange { id, origin, agent, summary });
        Some(change)
    }

    /// Passes the file's current config to `propose`, then saves and applies the result. Blocks.
    pub fn edit<E: From<Unsaved>>(
        &self,
        propose: impl FnOnce(&Config) -> Result<(Config, Change), E>,
    ) -> Result<(Arc<Config>, Option<Change>), E> {
        let mut state = self.state.lock();
        self.reload(&mut state, false);
        if let Some(rejected) = &state.rejected {
            return Err(Unsaved::Broken(rejected.summary()).into());
        }
        let old = self.current();
        let (new, change) = propose(&old)?;
        if new.text == old.text {
            return Ok((old, None));
        }
        saving::replace(&self.path, &old.text, &new.text)
            .map_err(|error| Unsaved::Disk(self.path.clone(), error))?;
        state.has_written = true;
        let change = self.adopt(new, change);
        self.announce(&state);
        Ok((self.current(), change))
    }

    /// Blocks on disk I/O.
    pub fn clear_history(&self) -> io::Result<()> {
        self.history.update(|history| *history = History::default());
        self.announce(&self.state.lock());
        self.history.save()
    }

    fn announce(&self, state: &State) {
        let problems = state.rejected.as_ref().map(Rejected::problems).unwrap_or_default();
        let path = self.path.display().to_string();
        let revision = self.current().revision();
        self.events.publish(Event::ConfigState(ConfigState { path, revision, problems }));
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Unsaved {
    #[error(
        "the config file has a mistake, which an edit would write over; the person has to fix it first: {0}"
    )]
    Broken(String),
    #[error("{} cannot be saved, and is as it was: {}", .0.display(), .1)]
    Disk(PathBuf, io::Error),
}

fn watched(path: &Path) -> [PathBuf; 2] {
    [path.to_owned(), profiles_folder(path)]
}

fn watch(path: &Path) -> notify::Result<(Watch, Receiver<()>)> {
    let (changed, changes) = sync_channel(1);
    // A full channel means that a reload is already due.
    let mut watch = Watch::new(move || _ = changed.try_send(()))?;
    watch.aim(&watched(path));
    Ok((watch, changes))
}

/// Fails if anything exists at `path`, even a dangling symlink.
pub fn write_default(path: &Path) -> io::Result<()> {
    let written = File::create_new(path)?.write_all(DEFAULT.as_bytes());
    written.inspect_err(|_| _ = std::fs::remove_file(path))
}
