//! Restarts the daemon where the service manager does not. Its files are next to its binary.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use serde::{Deserialize, Serialize};

use crate::home::read_text;

/// The daemon's exit codes. Any other counts as a crash, even 0, which a killer can choose.
pub const EXIT_RESTART: i32 = 75;
pub const EXIT_STOP: i32 = 76;
const JOB_FILE: &str = "job.json";
const LOCK_FILE: &str = "lock";
/// Holds the daemon's pid, or `STATE_FAILED`.
const STATE_FILE: &str = "state";
const STATE_FAILED: &str = "failed";
const MAX_QUICK_FAILURES: usize = 5;
const STABLE_UPTIME: Duration = Duration::from_secs(30);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(1);
const MAX_LOG_BYTES: u64 = 10 << 20;

#[derive(Deserialize, Serialize)]
pub struct SupervisorJob {
    pub version: u32,
    pub args: Vec<String>,
    pub environment: Vec<(String, String)>,
    pub log: PathBuf,
}

impl SupervisorJob {
    pub fn save(&self, folder: &Path) -> anyhow::Result<()> {
        Ok(std::fs::write(folder.join(JOB_FILE), serde_json::to_vec(self)?)?)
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
    File::open(folder.join(LOCK_FILE)).ok()?.try_lock_shared().err()?;
    read_text(&folder.join(STATE_FILE), 64).ok()?.parse().ok()
}

pub fn has_failed(folder: &Path) -> bool {
    read_text(&folder.join(STATE_FILE), 64).is_ok_and(|state| state == STATE_FAILED)
}

pub fn run() -> anyhow::Result<()> {
    let program = std::env::current_exe()?;
    let unset = "only the service runs this; `padhelm service install` sets that up";
    let job: SupervisorJob = serde_json::from_str(
        &read_text(&program.with_file_name(JOB_FILE), 1 << 20).context(unset)?,
    )?;
    let lock = File::create(program.with_file_name(LOCK_FILE))?;
    let state = program.with_file_name(STATE_FILE);
    lock.lock()?;
    let mut failures = 0;
    while failures < MAX_QUICK_FAILURES {
        let mut daemon = job.command(&program)?.spawn()?;
        let began = Instant::now();
        let _stdin = daemon.stdin.take();
        std::fs::write(&state, daemon.id().to_string())?;
        match daemon.wait()?.code() {
            Some(EXIT_STOP) => return Ok(()),
            Some(EXIT_RESTART) => {}
            _ => {
                failures = if began.elapsed() > STABLE_UPTIME { 1 } else { failures + 1 };
                std::thread::sleep(PAUSE_AFTER_FAILURE);
            }
        }
    }
    std::fs::write(&state, STATE_FAILED)?;
    bail!("the daemon keeps failing; {} says why", job.log.display())
}
