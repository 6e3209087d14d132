//! Records what each operation did, in `session/turn/action/` folders. Off by default.

pub mod browsing;
mod evidence;
mod masking;
mod record;
mod shelving;
mod summary;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
pub use record::Record;
use serde_json::{Map, Value};
use shelving::Retention;
pub use summary::summarize;

use crate::api::Wish;
use crate::auth::{Caller, Role, sha256};
use crate::config::TraceConfig;
use crate::events::now_ms;
use crate::home::Home;

const MAX_OPEN_TURNS: usize = 256;
const PRUNE_EVERY: Duration = Duration::from_secs(60);

pub struct Trace {
    home: Home,
    config: Mutex<TraceConfig>,
    /// Caller ids, each with the start time of its current turn.
    turns: Mutex<VecDeque<(String, u64)>>,
    pruned: Arc<Mutex<Option<(PathBuf, Instant)>>>,
    mask: Arc<Mutex<masking::Mask>>,
    pub order: tokio::sync::Mutex<()>,
}

fn variable(suffix: &str) -> Option<String> {
    let read =
        |prefix| std::env::var(format!("{prefix}_TRACE{suffix}")).ok().filter(|it| !it.is_empty());
    ["PADHELM", "COMPUTER_USE"].into_iter().find_map(read)
}

/// Returns the on/off switch and the folder, if this process's environment sets them.
pub fn from_environment() -> (Option<bool>, Option<PathBuf>) {
    let enabled = variable("").and_then(|word| match word.trim().to_lowercase().as_str() {
        "1" | "true" | "yes" | "on" => Some(true),
        "0" | "false" | "no" | "off" => Some(false),
        _ => None,
    });
    (enabled, variable("_DIR").and_then(|folder| std::path::absolute(folder).ok()))
}

pub fn usual_folder(home: &Home, config: &TraceConfig) -> PathBuf {
    config.folder.clone().or(from_environment().1).unwrap_or_else(|| home.state_file("traces"))
}

impl Trace {
    pub fn new(home: &Home, config: &TraceConfig) -> Trace {
        // Old traces must expire even if nothing is ever traced again.
        let folder = usual_folder(home, config);
        let retention = Retention::of(config);
        if folder.is_dir() {
            std::thread::spawn(move || shelving::prune(&folder, retention));
        }
        let turns = Default::default();
        let pruned = Default::default();
        let mask = Default::default();
        let order = Default::default();
        Trace { home: home.clone(), config: Mutex::new(config.clone()), turns, pruned, mask, order }
    }

    pub fn set_config(&self, config: &TraceConfig) {
        self.config.lock().clone_from(config);
    }

    pub fn folder(&self) -> PathBuf {
        usual_folder(&self.home, &self.config.lock())
    }

    pub fn is_enabled(&self) -> bool {
        self.config.lock().enabled.or(from_environment().0) == Some(true)
    }

    /// Starts recording a call. Returns `None` if it is not to be traced.
    pub fn begin(
        &self,
        caller: &Caller,
        operation: &str,
        params: &Map<String, Value>,
        options: Wish,
    ) -> Option<Record> {
        let config = self.config.lock().clone();
        // While the user has tracing on, an agent can neither disable nor redirect it.
        let is_enforced = self.is_enabled() && caller.role == Role::Agent;
        let options = match is_enforced {
            true => {
                Wish { enabled: options.enabled.filter(|&is_on| is_on), folder: None, ..options }
            }
            false => options,
        };
        let switches = [
            ("request", options.enabled),
            ("config", config.enabled),
            ("env", from_environment().0),
        ];
        let (source, _) =
            switches.into_iter().find(|it| it.1.is_some()).filter(|it| it.1 == Some(true))?;
        let params = params.clone().into();
        self.mask.lock().note_request(&params);
        let mask = (!config.keeps_text).then(|| self.mask.clone());
        let own_session = || format!("{}-{}", caller.name, &sha256(&caller.id)[..8]);
        let place = record::Place {
            root: options.folder.unwrap_or_else(|| usual_folder(&self.home, &config)),
            session: options.session.unwrap_or_else(own_session),
            turn: options.turn.unwrap_or_else(|| format!("turn-{}", self.turn_of(caller))),
            action: options.action.unwrap_or_else(|| operation.to_owned()),
        };
        let pruned = self.pruned.clone();
        let root = place.root.clone();
        let retention = Retention::of(&config);
        let tidy = move || {
            let mut last = pruned.lock();
            if last
                .as_ref()
                .is_none_or(|(folder, at)| *folder != root || at.elapsed() > PRUNE_EVERY)
            {
                shelving::prune(&root, retention);
                *last = Some((root, Instant::now()));
            }
        };
        Some(Record::new(place, source, operation, params, mask, tidy))
    }

    /// Returns the id of the caller's turn, which is its start time. Starts one if needed.
    fn turn_of(&self, caller: &Caller) -> u64 {
        let mut turns = self.turns.lock();
        let open = turns.iter().find(|turn| turn.0 == caller.id).map(|turn| turn.1);
        open.unwrap_or_else(|| {
            turns.truncate(MAX_OPEN_TURNS - 1);
            turns.push_front_mut((caller.id.clone(), now_ms())).1
        })
    }

    pub fn end_turn(&self, caller: &Caller) {
        self.turns.lock().retain(|turn| turn.0 != caller.id);
    }
}
