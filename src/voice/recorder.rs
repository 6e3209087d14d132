//! Records through the system's own recorder, straight into memory.

use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, anyhow};
use tokio::io::AsyncReadExt;
use tokio::process::Command;

use super::sound::{SAMPLE_RATE, Sound};
use crate::actions::ChildProcess;
use crate::config::VoiceConfig;
use crate::program::Program;

pub const MAX_DURATION: Duration = Duration::from_secs(60);
/// The last word is still in the recorder's buffers when the key is pressed.
const TAIL_DURATION: Duration = Duration::from_millis(300);

/// For PulseAudio and PipeWire, for ALSA, and SoX for any system.
const KNOWN_RECORDERS: [&str; 3] = [
    "parec --raw --format=s16le --rate=16000 --channels=1 --latency-msec=50",
    "arecord --quiet --file-type=raw --format=S16_LE --rate=16000 --channels=1",
    "sox -q --buffer 1024 -d -t raw -e signed -b 16 -L -r 16000 -c 1 -",
];

fn program(config: &VoiceConfig) -> anyhow::Result<Program> {
    let installed = |line: &str| {
        let mut words = line.split(' ').map(str::to_owned);
        let name = words.next().filter(|name| which::which(name).is_ok())?;
        Some(Program::new(&name, words.collect()))
    };
    let own = || {
        let binary = crate::platform::RECORDER.and(std::env::current_exe().ok())?;
        Some(Program::new(binary.to_str()?, vec!["record".to_owned()]))
    };
    let found = config
        .recorder
        .clone()
        .or_else(own)
        .or_else(|| KNOWN_RECORDERS.into_iter().find_map(installed));
    found.context(
        "no recorder was found; install parec, arecord or sox, or set `recorder` under [voice]",
    )
}

/// Records until `stop` completes, the time limit passes or the recorder exits.
pub async fn record(config: &VoiceConfig, stop: impl Future) -> anyhow::Result<Sound> {
    let program = program(config)?;
    let mut command = Command::new(&program.name);
    command.args(&program.args).stdin(Stdio::null()).stdout(Stdio::piped());
    let mut recorder = ChildProcess::start(command)?;
    let output = recorder.child.stdout.take().context("the recorder has no output")?;
    let mut output = output.take(MAX_DURATION.as_secs() * SAMPLE_RATE as u64 * 2);

    let mut bytes = Vec::new();
    let stopped = async {
        _ = tokio::time::timeout(MAX_DURATION, stop).await;
        tokio::time::sleep(TAIL_DURATION).await;
    };
    let has_ended = tokio::select! {
        _ = output.read_to_end(&mut bytes) => output.limit() > 0,
        () = stopped => false,
    };
    if has_ended
        && let Ok(ended) = tokio::time::timeout(TAIL_DURATION * 10, recorder.finish()).await
    {
        ended.and_then(|heard| heard.into_output())?;
    }
    match bytes.is_empty() {
        true => Err(anyhow!(
            "`{}` gave no sound; check that there is a microphone, and that padhelm may use it",
            program.name
        )),
        false => Ok(Sound::from_bytes(&bytes)),
    }
}
