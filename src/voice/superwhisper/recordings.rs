//! Follows SuperWhisper's recordings from their first file to their transcript.
//!
//! A recording's folder is named for the second in which it began. So only the names around now are
//! looked up: the folder is never listed, its size costs nothing, and an old recording is never seen.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::events::now_ms;
use crate::home::read_text;

const SCAN_WINDOW_SECS: u64 = 60;
/// The duration can be written a moment before the text.
const SILENCE_GRACE_PERIOD: Duration = Duration::from_millis(1500);
/// Some placeholders are never filled.
const ABANDON_TIMEOUT: Duration = Duration::from_secs(300);
/// `meta.json` can include the clipboard and the screen's text.
const MAX_META_BYTES: u64 = 8 << 20;

#[derive(Clone, Debug, PartialEq)]
pub enum RecordingEvent {
    Started(u64),
    Ended(u64, RecordingOutcome),
}

#[derive(Clone, Debug, PartialEq)]
pub enum RecordingOutcome {
    Transcribed { mode: String, text: String },
    Silent,
    Cancelled,
    Abandoned,
    Unreadable(String),
}

struct PendingRecording {
    name: u64,
    path: PathBuf,
    /// Began before the folder was watched. It is never run, but the app may still be busy with it.
    is_preexisting: bool,
    /// When its audio last grew.
    last_activity: Instant,
    audio_bytes: Option<u64>,
    silent_since: Option<Instant>,
}

#[derive(Default)]
pub struct RecordingTracker {
    /// Each with the second from which it has been watched.
    folders: Vec<(PathBuf, u64)>,
    /// Shared by all folders, since one may be a symlink to another.
    seen: BTreeSet<u64>,
    preexisting: BTreeSet<u64>,
    pending: Vec<PendingRecording>,
}

fn names_around_now() -> RangeInclusive<u64> {
    let now = now_ms() / 1000;
    now.saturating_sub(SCAN_WINDOW_SECS)..=now + SCAN_WINDOW_SECS
}

fn recent_recordings(folder: &Path) -> impl Iterator<Item = (u64, PathBuf)> {
    let names = folder.is_dir().then(names_around_now).into_iter().flatten();
    names.map(|name| (name, folder.join(name.to_string()))).filter(|(_, path)| path.is_dir())
}

impl RecordingTracker {
    pub fn set_folders(&mut self, folders: &[PathBuf]) {
        self.folders.retain(|(folder, _)| folders.contains(folder));
        for folder in folders {
            if !self.folders.iter().any(|(known, _)| known == folder) {
                self.preexisting.extend(
                    recent_recordings(folder)
                        .map(|(name, _)| name)
                        .filter(|name| !self.seen.contains(name)),
                );
                // One that began in the last second may not have made its folder yet.
                self.folders.push((folder.clone(), now_ms() / 1000 - 1));
            }
        }
    }

    pub fn has_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    pub fn poll(&mut self, now: Instant) -> Vec<RecordingEvent> {
        let mut events = Vec::new();
        for (folder, since) in &self.folders {
            for (name, path) in
                recent_recordings(folder).filter(|(name, _)| self.seen.insert(*name))
            {
                let is_old = self.preexisting.remove(&name) || name < *since;
                let audio_bytes = None;
                let silent_since = None;
                self.pending.push(PendingRecording {
                    name,
                    path,
                    is_preexisting: is_old,
                    last_activity: now,
                    audio_bytes,
                    silent_since,
                });
                events.push(RecordingEvent::Started(name));
            }
        }
        // Kept for a day, in case the clock is set back.
        self.seen = self.seen.split_off(&names_around_now().start().saturating_sub(86_400));
        self.pending.retain_mut(|pending| {
            let ending = pending.poll(now);
            events.extend(ending.clone().map(|ending| RecordingEvent::Ended(pending.name, ending)));
            ending.is_none()
        });
        events
    }
}

impl PendingRecording {
    fn poll(&mut self, now: Instant) -> Option<RecordingOutcome> {
        let meta = match read_text(&self.path.join("meta.json"), MAX_META_BYTES) {
            // Wait before failing: a half-written file may end in the middle of a character.
            Err(error)
                if matches!(error.kind(), ErrorKind::InvalidData | ErrorKind::FileTooLarge) =>
            {
                let has_stood = now >= *self.silent_since.get_or_insert(now) + SILENCE_GRACE_PERIOD;
                has_stood.then(|| {
                    tracing::warn!("{}: meta.json is not read: {error}", self.path.display())
                })?;
                return Some(RecordingOutcome::Unreadable(error.to_string()));
            }
            read => read.unwrap_or_default(),
        };
        let audio_bytes = self.path.join("output.wav").metadata().ok().map(|facts| facts.len());
        match parse_meta(&meta) {
            Some(RecordingOutcome::Silent) => {
                let since = *self.silent_since.get_or_insert(now);
                (now >= since + SILENCE_GRACE_PERIOD).then_some(RecordingOutcome::Silent)
            }
            Some(_) if self.is_preexisting => Some(RecordingOutcome::Cancelled),
            Some(spoken) => Some(spoken),
            None if !self.path.is_dir()
                || (self.audio_bytes.is_some() && audio_bytes.is_none()) =>
            {
                Some(RecordingOutcome::Cancelled)
            }
            None => {
                if std::mem::replace(&mut self.audio_bytes, audio_bytes) != audio_bytes {
                    self.last_activity = now;
                }
                (now >= self.last_activity + ABANDON_TIMEOUT).then_some(RecordingOutcome::Abandoned)
            }
        }
    }
}

/// Returns `None` for a placeholder or half-written file. Prefers the raw text to an LLM's rewrite.
fn parse_meta(meta: &str) -> Option<RecordingOutcome> {
    let meta: Value = serde_json::from_str(meta.trim_start_matches('\u{feff}')).ok()?;
    let field = |name: &str| meta[name].as_str().map(str::trim).filter(|text| !text.is_empty());
    match field("rawResult").or(field("result")) {
        Some(text) => Some(RecordingOutcome::Transcribed {
            mode: field("modeName").unwrap_or_default().into(),
            text: text.into(),
        }),
        None => (meta["duration"].as_f64() > Some(0.0)).then_some(RecordingOutcome::Silent),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_file_with_a_transcript_or_a_duration_ends_a_recording() {
        let finished = r#"{"modeName": "Pad", "rawResult": " layer two", "result": "Layer 2.", "duration": 900}"#;
        assert!((0..finished.len()).all(|length| parse_meta(&finished[..length]).is_none()));
        assert_eq!(
            parse_meta(finished),
            Some(RecordingOutcome::Transcribed { mode: "Pad".into(), text: "layer two".into() })
        );
        assert_eq!(
            parse_meta(r#"{"modeName": "Pad", "rawResult": "", "result": "", "duration": 0}"#),
            None
        );
        assert_eq!(
            parse_meta(r#"{"rawResult": null, "result": " ", "duration": 900}"#),
            Some(RecordingOutcome::Silent)
        );
    }
}
