//! Plays recorded reports from a file or FIFO, as if a pad had sent them.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::supervisor::{OpenedPad, PadDevice, PadSource, ReadOutcome};
use super::{Profile, RecordedReport};
use crate::api::{ConnectionState, DeviceRecord};
use crate::platform;

const MAX_LINE_BYTES: u64 = 64 << 10;
const MAX_GAP: Duration = Duration::from_secs(3600);
const MAX_WARNINGS: usize = 20;

/// The channel to the open device. Reports played while it is closed are lost, as with a real pad.
type SenderSlot = Arc<Mutex<Option<SyncSender<ReadOutcome>>>>;

pub struct ReplaySource {
    profile: Arc<Profile>,
    record: DeviceRecord,
    pending_path: Option<PathBuf>,
    sender_slot: SenderSlot,
}

impl ReplaySource {
    /// Skips a file that was already replayed, or its keystrokes would repeat. A FIFO is still
    /// read.
    pub fn new(profile: Arc<Profile>, path: PathBuf, already_replayed: bool) -> ReplaySource {
        let record = DeviceRecord {
            path: path.display().to_string(),
            vendor_id: profile.usb.as_ref().map_or(0, |usb| usb.vendor_id),
            product_id: profile
                .usb
                .iter()
                .flat_map(|usb| &usb.product_ids)
                .next()
                .copied()
                .unwrap_or(0),
            ..DeviceRecord::default()
        };
        let unplayed = Some(path).filter(|path| !(already_replayed && path.is_file()));
        ReplaySource { profile, record, pending_path: unplayed, sender_slot: SenderSlot::default() }
    }
}

impl PadSource for ReplaySource {
    fn is_replay(&self) -> bool {
        true
    }

    fn open(&mut self) -> Result<OpenedPad, (ConnectionState, String)> {
        let (sender, receiver) = sync_channel(64);
        *self.sender_slot.lock() = Some(sender);
        if let Some(path) = self.pending_path.take() {
            let sender_slot = self.sender_slot.clone();
            let player = thread::Builder::new().name("replay".into()).spawn(move || {
                if let Err(error) = play(&path, &sender_slot) {
                    tracing::error!("cannot replay {}: {error}", path.display());
                }
            });
            player.map_err(|error| {
                (ConnectionState::Failed, format!("cannot start the replay: {error}"))
            })?;
        }
        Ok((Box::new(receiver), self.record.clone(), self.profile.clone()))
    }
}

/// The source for a pad without a recording, while another pad is being replayed.
pub struct AbsentSource;

impl PadSource for AbsentSource {
    fn is_replay(&self) -> bool {
        true
    }

    fn open(&mut self) -> Result<OpenedPad, (ConnectionState, String)> {
        Err((
            ConnectionState::Absent,
            "no device is opened during a replay; give this pad one with --replay-pad".to_owned(),
        ))
    }
}

impl PadDevice for Receiver<ReadOutcome> {
    fn read(&mut self, wait: Duration) -> Result<ReadOutcome, String> {
        Ok(self.recv_timeout(wait).unwrap_or(ReadOutcome::Timeout))
    }

    /// A recording has no mode to switch.
    fn write(&mut self, _report: &[u8]) -> Result<(), String> {
        Ok(())
    }
}

fn play(path: &Path, sender_slot: &SenderSlot) -> io::Result<()> {
    let send = |reading| {
        let sender = sender_slot.lock().clone();
        _ = sender.map(|sender| sender.send(reading));
    };
    let mut next = Some(File::open(path)?);
    if path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() == 0) {
        tracing::warn!("{} is empty, so there is nothing to replay", path.display());
    }
    while let Some(file) = next {
        let played =
            play_lines(path, BufReader::new(&file), |bytes| send(ReadOutcome::Report(bytes)));
        send(ReadOutcome::EndOfStream);
        played?;
        next = platform::wait_for_next_writer(path, file)?;
    }
    Ok(())
}

fn play_lines(path: &Path, mut reader: impl BufRead, send: impl Fn(Vec<u8>)) -> io::Result<()> {
    let mut clock = ReplayClock::default();
    let mut warnings = 0;
    for number in 1.. {
        let mut text = Vec::new();
        if reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut text)? == 0 {
            break;
        }
        if text.len() as u64 == MAX_LINE_BYTES && !text.ends_with(b"\n") {
            reader.skip_until(b'\n')?;
        }
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text).trim_ascii();
        match serde_json::from_slice::<RecordedReport>(text) {
            Ok(line) => {
                thread::sleep(clock.delay_until(line.ts, Instant::now()));
                send(line.bytes);
            }
            Err(_) if text.is_empty() || warnings == MAX_WARNINGS => {}
            Err(error) => {
                warnings += 1;
                let shape = r#"a line of UTF-8 like {"ts":0,"bytes":[2,240,1,0,0,0,0,0]}"#;
                tracing::warn!("{}:{number}: skipped ({error}); expected {shape}", path.display());
            }
        }
    }
    Ok(())
}

/// Schedules reports so that the gaps between their timestamps are preserved.
#[derive(Default)]
struct ReplayClock {
    previous: Option<(f64, Instant)>,
}

impl ReplayClock {
    fn delay_until(&mut self, ts: Option<f64>, now: Instant) -> Duration {
        let Some(ts) = ts else { return Duration::ZERO };
        let due = self.previous.map_or(now, |(previous_ts, played)| {
            let gap = ((ts - previous_ts) / 1000.0).clamp(0.0, MAX_GAP.as_secs_f64());
            now.max(played + Duration::from_secs_f64(gap))
        });
        self.previous = Some((ts, due));
        due - now
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gaps_are_kept_and_a_step_back_plays_at_once() {
        let mut clock = ReplayClock::default();
        let now = Instant::now();
        let waits =
            [Some(5000.0), Some(5250.0), None].map(|ts| clock.delay_until(ts, now).as_millis());
        assert_eq!(waits, [0, 250, 0]);
        assert_eq!(clock.delay_until(Some(1.0), now + Duration::from_millis(250)), Duration::ZERO);
    }

    #[test]
    fn bad_lines_are_skipped_and_editors_marks_ignored() {
        let long = "x".repeat(200_000);
        let text = format!("\u{feff}{{\"bytes\":[1]}}\r\n\r\nnonsense\n{long}\n {{\"bytes\":[2]}}");
        let played = Mutex::new(Vec::new());
        play_lines(Path::new("test"), text.as_bytes(), |bytes| played.lock().push(bytes)).unwrap();
        assert_eq!(played.into_inner(), [[1], [2]]);
    }
}
