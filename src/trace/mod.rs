//! Records what each operation did, in `session/turn/action/` folders. Off by default.

pub mod browse;
mod evidence;
mod mask;
mod record;
mod storage;
mod summary;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
pub use record::TraceRecord;
use serde_json::{Map, Value};
use storage::Retention;
pub use summary::summarize;

use crate::api::TraceOptions;
use crate::auth::{Caller, CallerRole, sha256};
use crate::config::TraceConfig;
use crate::events::now_ms;
use crate::home::Home;

const MAX_OPEN_TURNS: usize = 256;
const PRUNE_INTERVAL: Duration = Duration::from_secs(60);

pub struct Tracer {
    home: Home,
    config: Mutex<TraceConfig>,
    /// Caller ids, each with the start time of its current turn.
    turns: Mutex<VecDeque<(String, u64)>>,
    last_prune: Arc<Mutex<Option<(PathBuf, Instant)>>>,
    mask: Arc<Mutex<mask::TextMask>>,
    pub order_lock: tokio::sync::Mutex<()>,
}

fn trace_env_var(suffix: &str) -> Option<String> {
    let read =
        |prefix| std::env::var(format!("{prefix}_TRACE{suffix}")).ok().filter(|it| !it.is_empty());
    ["PADHELM", "COMPUTER_USE"].into_iter().find_map(read)
}

/// Returns the on/off switch and the folder, if this process's environment sets them.
pub fn from_environment() -> (Option<bool>, Option<PathBuf>) {
    let enabled = trace_env_var("").and_then(|word| match word.trim().to_lowercase().as_str() {
        "1" | "true" | "yes" | "on" => Some(true),
        "0" | "false" | "no" | "off" => Some(false),
        _ => None,
    });
    (enabled, trace_env_var("_DIR").and_then(|folder| std::path::absolute(folder).ok()))
}

pub fn default_folder(home: &Home, config: &TraceConfig) -> PathBuf {
    config.folder.clone().or(from_environment().1).unwrap_or_else(|| home.state_file("traces"))
}

impl Tracer {
    pub fn new(home: &Home, config: &TraceConfig) -> Tracer {
        // Old traces must expire even if nothing is ever traced again.
        let folder = default_folder(home, config);
        let retention = Retention::from_config(config);
        if folder.is_dir() {
            std::thread::spawn(move || storage::prune(&folder, retention));
        }
        Tracer {
            home: home.clone(),
            config: Mutex::new(config.clone()),
            turns: Default::default(),
            last_prune: Default::default(),
            mask: Default::default(),
            order_lock: Default::default(),
        }
    }

    pub fn set_config(&self, config: &TraceConfig) {
        self.config.lock().clone_from(config);
    }

    pub fn folder(&self) -> PathBuf {
        default_folder(&self.home, &self.config.lock())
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
        options: TraceOptions,
    ) -> Option<TraceRecord> {
        let config = self.config.lock().clone();
        // While the user has tracing on, an agent can neither disable nor redirect it.
        let is_enforced = self.is_enabled() && caller.role == CallerRole::Agent;
        let options = match is_enforced {
            true => TraceOptions {
                enabled: options.enabled.filter(|&is_on| is_on),
                folder: None,
                ..options
            },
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
        self.mask.lock().record_typed_text(&params);
        let mask = (!config.keeps_text).then(|| self.mask.clone());
        let own_session = || format!("{}-{}", caller.name, &sha256(&caller.id)[..8]);
        let path = record::RecordPath {
            root: options.folder.unwrap_or_else(|| default_folder(&self.home, &config)),
            session: options.session.unwrap_or_else(own_session),
            turn: options.turn.unwrap_or_else(|| format!("turn-{}", self.current_turn(caller))),
            action: options.action.unwrap_or_else(|| operation.to_owned()),
        };
        let pruned = self.last_prune.clone();
        let root = path.root.clone();
        let retention = Retention::from_config(&config);
        let prune = move || {
            let mut last = pruned.lock();
            if last
                .as_ref()
                .is_none_or(|(folder, at)| *folder != root || at.elapsed() > PRUNE_INTERVAL)
            {
                storage::prune(&root, retention);
                *last = Some((root, Instant::now()));
            }
        };
        Some(TraceRecord::new(path, source, operation, params, mask, prune))
    }

    /// Returns the id of the caller's turn, which is its start time. Starts one if needed.
    fn current_turn(&self, caller: &Caller) -> u64 {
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
