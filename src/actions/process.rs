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

use crate::platform::{self, Group, Lifeline};
use crate::words::shorten;

pub const TAIL_BYTES: usize = 128 << 10;
const ANSWER_WITHIN: Duration = Duration::from_secs(20);
/// For a program that may trigger a system dialog.
const PATIENT_ANSWER_WITHIN: Duration = Duration::from_secs(180);

/// Dropping this kills the program and its descendants.
pub struct Running {
    pub child: Child,
    name: String,
    group: Option<Group>,
    lifeline: Option<Lifeline>,
    complaints: Tail,
}

/// A finished program's exit status and output.
pub struct Heard {
    name: String,
    status: ExitStatus,
    output: String,
    pub(super) complaints: String,
}

/// The last `TAIL_BYTES` read from a pipe.
#[derive(Default)]
struct Tail(Arc<Mutex<Vec<u8>>>, Option<JoinHandle<()>>);

impl Tail {
    fn of(pipe: Option<impl AsyncRead + Send + Unpin + 'static>) -> Tail {
        let Some(mut pipe) = pipe else { return Tail::default() };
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
        Tail(kept, Some(reader))
    }

    async fn text(&mut self) -> String {
        if let Some(reader) = self.1.take() {
            // A process that the program left behind may keep the pipe open.
            _ = timeout(Duration::from_millis(100), reader).await;
        }
        String::from_utf8_lossy(&self.0.lock()).trim().to_owned()
    }
}

impl Running {
    /// The program is killed when the daemon exits, even if the daemon is killed.
    pub fn start(mut command: Command) -> anyhow::Result<Running> {
        command.stderr(Stdio::piped());
        let mut running = Running::spawn(command)?;
        // Failure is fine: the program may have exited already.
        running.lifeline = running.child.id().and_then(|it| Lifeline::for_group(it).ok());
        Ok(running)
    }

    pub(super) fn spawn(mut command: Command) -> anyhow::Result<Running> {
        let name = shorten(&command.as_std().get_program().to_string_lossy(), 80);
        platform::own_group(command.as_std_mut());
        let mut child = command.spawn().map_err(|error| match error.kind() {
            ErrorKind::NotFound => {
                anyhow!("`{name}` was not found; install it or give its full path")
            }
            _ => anyhow!("`{name}` cannot be started: {error}"),
        })?;
        let group = child.id().and_then(Group::led_by);
        Ok(Running {
            name,
            group,
            lifeline: None,
            complaints: Tail::of(child.stderr.take()),
            child,
        })
    }

    /// After this, dropping it kills nothing.
    pub(super) fn let_live(&mut self) {
        self.group = None;
    }

    pub async fn finish(&mut self) -> anyhow::Result<Heard> {
        let name = self.name.clone();
        let mut output = Tail::of(self.child.stdout.take());
        let status =
            self.child.wait().await.with_context(|| format!("cannot wait for `{name}`"))?;
        let complaints =
            if status.success() { String::new() } else { self.complaints.text().await };
        Ok(Heard { name, status, output: output.text().await, complaints })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.group.take().into_iter().for_each(Group::kill);
    }
}

impl Heard {
    pub fn code(&self) -> Option<i32> {
        self.status.code()
    }

    /// Returns stdout on success, or an error with the last line that the program printed.
    pub fn into_output(self) -> anyhow::Result<String> {
        let Heard { name, status, output, complaints } = self;
        match complaints.lines().next_back().or(output.lines().next_back()) {
            _ if status.success() => Ok(output),
            Some(last) => Err(anyhow!("`{name}` failed ({status}): {}", shorten(last, 300))),
            None => Err(anyhow!("`{name}` failed ({status})")),
        }
    }
}

/// Writes `input` to a program and waits for it to exit. The caller sets the time limit.
pub async fn converse(mut command: Command, input: &[u8]) -> anyhow::Result<Heard> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut running = Running::start(command)?;
    let mut stdin = running.child.stdin.take().context("the program has no stdin pipe")?;
    let input = input.to_vec();
    // A program need not read its input.
    tokio::spawn(async move { stdin.write_all(&input).await });
    running.finish().await
}

/// Runs a system utility and returns its stdout.
pub async fn ask(program: &str, args: &[&str]) -> anyhow::Result<String> {
    ask_within(ANSWER_WITHIN, program, args).await
}

pub async fn ask_patiently(program: &str, args: &[&str]) -> anyhow::Result<String> {
    ask_within(PATIENT_ANSWER_WITHIN, program, args).await
}

async fn ask_within(limit: Duration, program: &str, args: &[&str]) -> anyhow::Result<String> {
    let mut command = Command::new(program);
    command.args(args);
    let heard = timeout(limit, converse(command, b"")).await.ok();
    heard
        .with_context(|| format!("`{program}` did not answer within {} s", limit.as_secs()))??
        .into_output()
}
