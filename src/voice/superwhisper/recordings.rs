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

const AROUND_NOW_S: u64 = 60;
/// The duration can be written a moment before the text.
const SILENCE_STANDS: Duration = Duration::from_millis(1500);
/// Some placeholders are never filled.
const GIVE_UP_AFTER: Duration = Duration::from_secs(300);
/// `meta.json` can include the clipboard and the screen's text.
const MAX_META_BYTES: u64 = 8 << 20;

#[derive(Clone, Debug, PartialEq)]
pub enum News {
    Began(u64),
    Ended(u64, Ending),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Spoken {
        mode: String,
        text: String,
    },
    Silent,
    Cancelled,
    Abandoned,
    Unreadable(String),
}

struct Pending {
    name: u64,
    path: PathBuf,
    /// Began before the folder was watched. It is never run, but the app may still be busy with it.
    is_old: bool,
    /// When its audio last grew.
    alive: Instant,
    audio_bytes: Option<u64>,
    silent_since: Option<Instant>,
}

#[derive(Default)]
pub struct Recordings {
    /// Each with the second from which it has been watched.
    folders: Vec<(PathBuf, u64)>,
    /// Shared by all folders, since one may be a symlink to another.
    seen: BTreeSet<u64>,
    before_start: BTreeSet<u64>,
    pending: Vec<Pending>,
}

fn names_around_now() -> RangeInclusive<u64> {
    let now = now_ms() / 1000;
    now.saturating_sub(AROUND_NOW_S)..=now + AROUND_NOW_S
}

fn present(folder: &Path) -> impl Iterator<Item = (u64, PathBuf)> {
    let names = folder.is_dir().then(names_around_now).into_iter().flatten();
    names.map(|name| (name, folder.join(name.to_string()))).filter(|(_, path)| path.is_dir())
}

impl Recordings {
    pub fn set_folders(&mut self, folders: &[PathBuf]) {
        self.folders.retain(|(folder, _)| folders.contains(folder));
        for folder in folders {
            if !self.folders.iter().any(|(known, _)| known == folder) {
                self.before_start.extend(
                    present(folder).map(|(name, _)| name).filter(|name| !self.seen.contains(name)),
                );
                // One that began in the last second may not have made its folder yet.
                self.folders.push((folder.clone(), now_ms() / 1000 - 1));
            }
        }
    }

    pub fn is_waiting(&self) -> bool {
        !self.pending.is_empty()
    }

    pub fn poll(&mut self, now: Instant) -> Vec<News> {
        let mut news = Vec::new();
        for (folder, since) in &self.folders {
            for (name, path) in present(folder).filter(|(name, _)| self.seen.insert(*name)) {
                let is_old = self.before_start.remove(&name) || name < *since;
                let audio_bytes = None;
                let silent_since = None;
                self.pending.push(Pending {
                    name,
                    path,
                    is_old,
                    alive: now,
                    audio_bytes,
                    silent_since,
                });
                news.push(News::Began(name));
            }
        }
        // Kept for a day, in case the clock is set back.
        self.seen = self.seen.split_off(&names_around_now().start().saturating_sub(86_400));
        self.pending.retain_mut(|pending| {
            let ending = pending.look(now);
            news.extend(ending.clone().map(|ending| News::Ended(pending.name, ending)));
            ending.is_none()
        });
        news
    }
}

impl Pending {
    fn look(&mut self, now: Instant) -> Option<Ending> {
        let meta = match read_text(&self.path.join("meta.json"), MAX_META_BYTES) {
            // Wait before failing: a half-written file may end in the middle of a character.
            Err(error)
                if matches!(error.kind(), ErrorKind::InvalidData | ErrorKind::FileTooLarge) =>
            {
                let has_stood = now >= *self.silent_since.get_or_insert(now) + SILENCE_STANDS;
                has_stood.then(|| {
                    tracing::warn!("{}: meta.json is not read: {error}", self.path.display())
                })?;
                return Some(Ending::Unreadable(error.to_string()));
            }
            read => read.unwrap_or_default(),
        };
        let audio_bytes = self.path.join("output.wav").metadata().ok().map(|facts| facts.len());
        match judge(&meta) {
            Some(Ending::Silent) => {
                let since = *self.silent_since.get_or_insert(now);
                (now >= since + SILENCE_STANDS).then_some(Ending::Silent)
            }
            Some(_) if self.is_old => Some(Ending::Cancelled),
            Some(spoken) => Some(spoken),
            None if !self.path.is_dir()
                || (self.audio_bytes.is_some() && audio_bytes.is_none()) =>
            {
                Some(Ending::Cancelled)
            }
            None => {
                if std::mem::replace(&mut self.audio_bytes, audio_bytes) != audio_bytes {
                    self.alive = now;
                }
                (now >= self.alive + GIVE_UP_AFTER).then_some(Ending::Abandoned)
            }
        }
    }
}

/// Returns `None` for a placeholder or half-written file. Prefers the raw text to an LLM's rewrite.
fn judge(meta: &str) -> Option<Ending> {
    let meta: Value = serde_json::from_str(meta.trim_start_matches('\u{feff}')).ok()?;
    let field = |name: &str| meta[name].as_str().map(str::trim).filter(|text| !text.is_empty());
    match field("rawResult").or(field("result")) {
        Some(text) => Some(Ending::Spoken {
            mode: field("modeName").unwrap_or_default().into(),
            text: text.into(),
        }),
        None => (meta["duration"].as_f64() > Some(0.0)).then_some(Ending::Silent),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_file_with_a_transcript_or_a_duration_ends_a_recording() {
        let finished = r#"{"modeName": "Pad", "rawResult": " layer two", "result": "Layer 2.", "duration": 900}"#;
        assert!((0..finished.len()).all(|length| judge(&finished[..length]).is_none()));
        assert_eq!(
            judge(finished),
            Some(Ending::Spoken { mode: "Pad".into(), text: "layer two".into() })
        );
        assert_eq!(
            judge(r#"{"modeName": "Pad", "rawResult": "", "result": "", "duration": 0}"#),
            None
        );
        assert_eq!(
            judge(r#"{"rawResult": null, "result": " ", "duration": 900}"#),
            Some(Ending::Silent)
        );
    }
}
