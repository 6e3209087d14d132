//! Runs a program: no shell, a time limit, and a failure that says why.

use std::io::ErrorKind;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::io::AsyncReadExt;
use tokio::process::{Child, ChildStderr, Command};
use tokio::time::timeout;

use crate::keymap::Program;
use crate::platform;
use crate::words::shorten;

/// A detached program that is still running by then counts as started.
const DETACHED_GRACE: Duration = Duration::from_secs(1);
const STDERR_TAIL_BYTES: usize = 2048;

/// Kills the program and all that it started, unless it ended by itself.
struct Limited(Child);

impl Drop for Limited {
    fn drop(&mut self) {
        if let Some(pid) = self.0.id() {
            platform::kill_group(pid);
        }
    }
}

pub async fn run(program: &Program) -> Result<(), String> {
    let name = shorten(&program.name, 80);
    let mut command = Command::new(&program.name);
    // A pipe would break under a detached program once the daemon has gone.
    let stderr = if program.limit.is_some() { Stdio::piped() } else { Stdio::null() };
    command.args(&program.args).stdin(Stdio::null()).stdout(Stdio::null()).stderr(stderr);
    platform::own_group(command.as_std_mut());
    let mut child = command.spawn().map_err(|error| match error.kind() {
        ErrorKind::NotFound => format!("`{name}` was not found; install it or give its full path"),
        _ => format!("`{name}` cannot be started: {error}"),
    })?;

    let tail = Arc::default();
    let reader = child.stderr.take().map(|pipe| tokio::spawn(keep_tail(pipe, Arc::clone(&tail))));
    let status = match program.limit {
        None => timeout(DETACHED_GRACE, child.wait()).await.unwrap_or(Ok(ExitStatus::default())),
        Some(limit) => timeout(limit, Limited(child).0.wait()).await.map_err(|_| {
            let limit = limit.as_secs_f64();
            format!("`{name}` passed its time limit of {limit} s and was ended; raise `timeout_ms` or set `detach`")
        })?,
    };
    let status = status.map_err(|error| format!("`{name}` was lost track of: {error}"))?;
    if status.success() {
        return Ok(());
    }
    if let Some(reader) = reader {
        // Something that the program left behind may keep the pipe open.
        _ = timeout(Duration::from_millis(100), reader).await;
    }
    let said = String::from_utf8_lossy(&tail.lock()).into_owned();
    Err(match said.lines().rfind(|line| !line.trim().is_empty()) {
        Some(last) => format!("`{name}` failed ({status}): {}", shorten(last, 300)),
        None => format!("`{name}` failed ({status})"),
    })
}

async fn keep_tail(mut pipe: ChildStderr, tail: Arc<Mutex<Vec<u8>>>) {
    let mut buffer = [0; 1024];
    while let Ok(length @ 1..) = pipe.read(&mut buffer).await {
        let mut tail = tail.lock();
        tail.extend(&buffer[..length]);
        let excess = tail.len().saturating_sub(STDERR_TAIL_BYTES);
        tail.drain(..excess);
    }
}
