//! Runs a program without a shell, with a time limit and descriptive errors.

use std::io::ErrorKind;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow};
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use crate::platform::{self, KillOnExit, ProcessGroup};
use crate::text::shorten;

pub const TAIL_BYTES: usize = 128 << 10;
const UTILITY_TIMEOUT: Duration = Duration::from_secs(20);
/// For a program that may trigger a system dialog.
const DIALOG_TIMEOUT: Duration = Duration::from_secs(180);

/// Dropping this kills the program and its descendants.
pub struct ChildProcess {
    pub child: Child,
    name: String,
    group: Option<ProcessGroup>,
    kill_on_exit: Option<KillOnExit>,
    stderr: PipeTail,
}

pub struct ProcessOutput {
    name: String,
    status: ExitStatus,
    stdout: String,
    pub(super) stderr: String,
}

/// The last `TAIL_BYTES` read from a pipe.
#[derive(Default)]
struct PipeTail(Arc<Mutex<Vec<u8>>>, Option<JoinHandle<()>>);

impl PipeTail {
    fn of(pipe: Option<impl AsyncRead + Send + Unpin + 'static>) -> PipeTail {
        let Some(mut pipe) = pipe else { return PipeTail::default() };
        let kept = Arc::<Mutex<Vec<u8>>>::default();
        let tail = kept.clone();
        let reader = tokio::spawn(async move {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = pipe.read(&mut buffer).await {
                let mut tail = tail.lock();
                tail.extend(&buffer[..length]);
                let excess = tail.len().saturating_sub(TAIL_BYTES);
                tail.drain(..excess);
            }
        });
        PipeTail(kept, Some(reader))
    }

    async fn text(&mut self) -> String {
        if let Some(reader) = self.1.take() {
            // A process that the program left behind may keep the pipe open.
            _ = timeout(Duration::from_millis(100), reader).await;
        }
        String::from_utf8_lossy(&self.0.lock()).trim().to_owned()
    }
}

impl ChildProcess {
    /// The program is killed when the daemon exits, even if the daemon is killed.
    pub fn start(mut command: Command) -> anyhow::Result<ChildProcess> {
        command.stderr(Stdio::piped());
        let mut running = ChildProcess::spawn(command)?;
        // Failure is fine: the program may have exited already.
        running.kill_on_exit = running.child.id().and_then(|it| KillOnExit::for_group(it).ok());
        Ok(running)
    }

    pub(super) fn spawn(mut command: Command) -> anyhow::Result<ChildProcess> {
        let name = shorten(&command.as_std().get_program().to_string_lossy(), 80);
        platform::set_new_process_group(command.as_std_mut());
        let mut child = command.spawn().map_err(|error| match error.kind() {
            ErrorKind::NotFound => {
                anyhow!("`{name}` was not found; install it or give its full path")
            }
            _ => anyhow!("`{name}` cannot be started: {error}"),
        })?;
        let group = child.id().and_then(ProcessGroup::from_leader);
        Ok(ChildProcess {
            name,
            group,
            kill_on_exit: None,
            stderr: PipeTail::of(child.stderr.take()),
            child,
        })
    }

    /// After this, dropping it kills nothing.
    pub(super) fn detach(&mut self) {
        self.group = None;
    }

    pub async fn finish(&mut self) -> anyhow::Result<ProcessOutput> {
        let name = self.name.clone();
        let mut output = PipeTail::of(self.child.stdout.take());
        let status =
            self.child.wait().await.with_context(|| format!("cannot wait for `{name}`"))?;
        let stderr = if status.success() { String::new() } else { self.stderr.text().await };
        Ok(ProcessOutput { name, status, stdout: output.text().await, stderr })
    }
}

impl Drop for ChildProcess {
    fn drop(&mut self) {
        self.group.take().into_iter().for_each(ProcessGroup::kill);
    }
}

impl ProcessOutput {
    pub fn code(&self) -> Option<i32> {
        self.status.code()
    }

    /// Returns stdout on success, or an error with the last line that the program printed.
    pub fn into_output(self) -> anyhow::Result<String> {
        let ProcessOutput { name, status, stdout: output, stderr: errors } = self;
        match errors.lines().next_back().or(output.lines().next_back()) {
            _ if status.success() => Ok(output),
            Some(last) => Err(anyhow!("`{name}` failed ({status}): {}", shorten(last, 300))),
            None => Err(anyhow!("`{name}` failed ({status})")),
        }
    }
}

/// Writes `input` to a program and waits for it to exit. The caller sets the time limit.
pub async fn run_with_stdin(mut command: Command, input: &[u8]) -> anyhow::Result<ProcessOutput> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut running = ChildProcess::start(command)?;
    let mut stdin = running.child.stdin.take().context("the program has no stdin pipe")?;
    let input = input.to_vec();
    // A program need not read its input.
    tokio::spawn(async move { stdin.write_all(&input).await });
    running.finish().await
}

/// Runs a system utility and returns its stdout.
pub async fn run_utility(program: &str, args: &[&str]) -> anyhow::Result<String> {
    run_utility_with_timeout(UTILITY_TIMEOUT, program, args).await
}

pub async fn run_utility_with_dialog(program: &str, args: &[&str]) -> anyhow::Result<String> {
    run_utility_with_timeout(DIALOG_TIMEOUT, program, args).await
}

async fn run_utility_with_timeout(
    limit: Duration,
    program: &str,
    args: &[&str],
) -> anyhow::Result<String> {
    let mut command = Command::new(program);
    command.args(args);
    let output = timeout(limit, run_with_stdin(command, b"")).await.ok();
    output
        .with_context(|| format!("`{program}` did not answer within {} s", limit.as_secs()))??
        .into_output()
}
