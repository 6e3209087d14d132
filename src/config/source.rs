//! The daemon's config: the file while it is sound, and the last good one while it is not.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::parse::parse;
use super::{Config, DEFAULT, Rejected, read};
use crate::events::{ConfigState, Event, Events, now_ms};
use crate::home::{Shelf, Stored, Watch};

/// An editor saves in several steps; the file is read once they have stopped for this long.
const QUIET: Duration = Duration::from_millis(60);
const MAX_SETTLING_ROUNDS: usize = 30;

pub struct ConfigFile {
    path: PathBuf,
    pad_keys: Vec<String>,
    events: Events,
    last_good: Arc<Stored<LastGood>>,
    /// So that a fault is logged once, however often the file is touched.
    rejected: Option<Rejected>,
    watch: Option<(Watch, Receiver<()>)>,
}

#[derive(Default, Serialize, Deserialize)]
struct LastGood {
    text: Option<String>,
}

impl LastGood {
    /// The config has gone, and the default is about to replace this last copy of it.
    fn keep_beside(&self, config: &Path) {
        let Some(text) = self.text.as_ref().filter(|text| *text != DEFAULT) else { return };
        let copy = config.with_extension(format!("previous-{}.toml", now_ms()));
        match std::fs::write(&copy, text) {
            Ok(()) => tracing::info!("the config before it is kept as {}", copy.display()),
            Err(error) => tracing::warn!("the config before it cannot be kept: {error}"),
        }
    }
}

impl ConfigFile {
    /// Writes the default config if there is none, and gives the config to start with.
    pub fn open(
        path: PathBuf,
        pad_keys: Vec<String>,
        shelf: &Shelf,
        events: Events,
    ) -> (Self, Config) {
        let last_good: Arc<Stored<LastGood>> = shelf.open("last-good-config.json");
        match write_default(&path) {
            Ok(()) => {
                tracing::info!("wrote the default config to {}", path.display());
                last_good.read(|last| last.keep_beside(&path));
            }
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            Err(error) => tracing::warn!("cannot write {}: {error}", path.display()),
        }
        // Before the first read, so that no save falls between the two.
        let watch = watch(&path)
            .inspect_err(|error| tracing::warn!("config changes will need a restart: {error}"));
        let mut file =
            ConfigFile { path, pad_keys, events, last_good, rejected: None, watch: watch.ok() };
        let config = file.load().unwrap_or_else(|| file.fallback());
        file.announce();
        (file, config)
    }

    /// Hands every sound save of the file to `apply`, from a thread of its own.
    pub fn follow(mut self, apply: impl Fn(Config) + Send + 'static) -> io::Result<()> {
        let Some((mut watch, changes)) = self.watch.take() else { return Ok(()) };
        let follower = std::thread::Builder::new().name("config".into()).spawn(move || {
            while changes.recv().is_ok() {
                _ = (0..MAX_SETTLING_ROUNDS).find(|_| changes.recv_timeout(QUIET).is_err());
                watch.aim(std::slice::from_ref(&self.path));
                if let Some(config) = self.load() {
                    apply(config);
                    tracing::info!("reloaded {}", self.path.display());
                }
                self.announce();
            }
        });
        follower.map(drop)
    }

    fn load(&mut self) -> Option<Config> {
        match read(&self.path).and_then(|text| Ok((parse(&text, &self.pad_keys)?, text))) {
            Ok((config, text)) => {
                self.rejected = None;
                if self.last_good.read(|last| last.text.as_ref() != Some(&text)) {
                    self.last_good.update(|last| last.text = Some(text));
                }
                Some(config)
            }
            Err(rejected) => {
                if self.rejected.as_ref() != Some(&rejected) {
                    let report = rejected.render(&self.path);
                    tracing::error!("the last good config stays in use:\n{report}");
                }
                self.rejected = Some(rejected);
                None
            }
        }
    }

    fn fallback(&self) -> Config {
        let last_good = self.last_good.read(|last| parse(last.text.as_ref()?, &self.pad_keys).ok());
        last_good
            .unwrap_or_else(|| parse(DEFAULT, &self.pad_keys).expect("a tested, built-in config"))
    }

    fn announce(&self) {
        let problems = self.rejected.as_ref().map(Rejected::problems).unwrap_or_default();
        let path = self.path.display().to_string();
        self.events.publish(Event::ConfigState(ConfigState { path, problems }));
    }
}

fn watch(path: &Path) -> notify::Result<(Watch, Receiver<()>)> {
    let (changed, changes) = sync_channel(1);
    // A full channel means that a reload is already due.
    let mut watch = Watch::new(move || _ = changed.try_send(()))?;
    watch.aim(&[path.to_owned()]);
    Ok((watch, changes))
}

/// Fails on anything that is already there, a dangling link included.
fn write_default(path: &Path) -> io::Result<()> {
    let written = File::create_new(path)?.write_all(DEFAULT.as_bytes());
    written.inspect_err(|_| _ = std::fs::remove_file(path))
}
