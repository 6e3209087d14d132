//! Restarts the daemon where the service manager does not. Its files are next to its binary.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use serde::{Deserialize, Serialize};

use crate::home::read_text;

/// The daemon's exit codes. Any other counts as a crash, even 0, which a killer can choose.
pub const RESTART: i32 = 75;
pub const STOP: i32 = 76;
const JOB: &str = "job.json";
const LOCK: &str = "lock";
/// Holds the daemon's pid, or `GAVE_UP`.
const STATE: &str = "state";
const GAVE_UP: &str = "failed";
const MAX_QUICK_FAILURES: usize = 5;
const SETTLED_AFTER: Duration = Duration::from_secs(30);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(1);
const MAX_LOG_BYTES: u64 = 10 << 20;

#[derive(Deserialize, Serialize)]
pub struct Job {
    pub version: u32,
    pub args: Vec<String>,
    pub environment: Vec<(String, String)>,
    pub log: PathBuf,
}

impl Job {
    pub fn save(&self, folder: &Path) -> anyhow::Result<()> {
        Ok(std::fs::write(folder.join(JOB), serde_json::to_vec(self)?)?)
    }

    /// The daemon exits when its stdin closes, so it never outlives the supervisor.
    fn command(&self, program: &Path) -> anyhow::Result<Command> {
        if self.log.metadata().is_ok_and(|log| log.len() > MAX_LOG_BYTES) {
            _ = std::fs::rename(&self.log, self.log.with_extension("old"));
        }
        let log = File::options().create(true).append(true).open(&self.log)?;
        let mut command = Command::new(program);
        command.args(&self.args).arg("--supervised").envs(self.environment.clone());
        // Discard stdout, which contains a link that grants access to the HUD.
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(log);
        Ok(command)
    }
}

pub fn pid(folder: &Path) -> Option<u32> {
    File::open(folder.join(LOCK)).ok()?.try_lock_shared().err()?;
    read_text(&folder.join(STATE), 64).ok()?.parse().ok()
}

pub fn has_given_up(folder: &Path) -> bool {
    read_text(&folder.join(STATE), 64).is_ok_and(|state| state == GAVE_UP)
}

pub fn run() -> anyhow::Result<()> {
    let program = std::env::current_exe()?;
    let unset = "only the service runs this; `padhelm service install` sets that up";
    let job: Job =
        serde_json::from_str(&read_text(&program.with_file_name(JOB), 1 << 20).context(unset)?)?;
    let lock = File::create(program.with_file_name(LOCK))?;
    let state = program.with_file_name(STATE);
    lock.lock()?;
    let mut failures = 0;
    while failures < MAX_QUICK_FAILURES {
        let mut daemon = job.command(&program)?.spawn()?;
        let began = Instant::now();
        let _lifeline = daemon.stdin.take();
        std::fs::write(&state, daemon.id().to_string())?;
        match daemon.wait()?.code() {
            Some(STOP) => return Ok(()),
            Some(RESTART) => {}
            _ => {
                failures = if began.elapsed() > SETTLED_AFTER { 1 } else { failures + 1 };
                std::thread::sleep(PAUSE_AFTER_FAILURE);
            }
        }
    }
    std::fs::write(&state, GAVE_UP)?;
    bail!("the daemon keeps failing; {} says why", job.log.display())
}
