//! Makes SuperWhisper record one command, and follows its recordings.
//!
//! Its URL only toggles recording, so its state is read from its folder and never assumed.

mod recordings;
mod settings;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use parking_lot::Mutex;
pub use recordings::Recordings;
use recordings::{Ending, News};
use serde::{Deserialize, Serialize};
use settings::Settings;
use tokio::sync::{broadcast, mpsc};
use tokio::time::{sleep, timeout};

use super::recorder;
use super::sound::NOTHING_HEARD;
use crate::actions::ask;
use crate::api::Listening;
use crate::config;
use crate::home::{Shelf, Stored};
use crate::words::shorten;

const PREFERENCES: &str = "com.superduper.superwhisper";
const TOGGLE: &str = "superwhisper://record";
const BEGIN_WITHIN: Duration = Duration::from_secs(5);
const MODE_SWITCH_TAKES: Duration = Duration::from_millis(200);
const TRANSCRIPT_WITHIN: Duration = Duration::from_secs(60);
const STRAY_WITHIN: Duration = Duration::from_secs(3);
const NEVER_ENDED: &str = "The recording was not ended within a minute. If SuperWhisper is still recording, cancel it there.";

pub struct SuperWhisper {
    settings: Mutex<Settings>,
    moved_parent: OnceLock<PathBuf>,
    saved: Arc<Stored<Saved>>,
    news: broadcast::Sender<News>,
    unfinished: Mutex<Vec<u64>>,
    /// A recording that padhelm started by accident, and that must not run.
    stray: Mutex<Option<u64>>,
}

/// Persisted, so that after a crash ordinary dictation is not mistaken for a command.
#[derive(Default, Serialize, Deserialize)]
struct Saved {
    mode_to_restore: Option<String>,
}

async fn preference(name: &str) -> anyhow::Result<String> {
    ask("defaults", &["read", PREFERENCES, name]).await
}

/// In the background, so that the app in front keeps the focus.
async fn open(link: &str) -> anyhow::Result<()> {
    ask("open", &["-g", link]).await.map(drop).context("SuperWhisper cannot be reached")
}

async fn switch_mode(key: &str) -> anyhow::Result<()> {
    let query = serde_urlencoded::to_string([("key", key)])?.replace('+', "%20");
    open(&format!("superwhisper://mode?{query}")).await
}

impl SuperWhisper {
    pub fn new(config: &config::SuperWhisper, shelf: &Shelf) -> SuperWhisper {
        let settings = Mutex::new(Settings::new(config, None));
        let saved = shelf.open("voice.json");
        let moved_parent = Default::default();
        let unfinished = Default::default();
        let stray = Default::default();
        SuperWhisper {
            settings,
            moved_parent,
            saved,
            news: broadcast::Sender::new(256),
            unfinished,
            stray,
        }
    }

    pub fn set_config(&self, config: &config::SuperWhisper) {
        *self.settings.lock() = Settings::new(config, self.moved_parent.get().cloned());
    }

    pub async fn find_moved_folder(&self, config: &config::SuperWhisper) {
        _ = settings::moved_parent().await.map(|parent| self.moved_parent.set(parent));
        self.set_config(config);
    }

    pub fn settings(&self) -> Settings {
        self.settings.lock().clone()
    }

    /// Returns the transcript if this event ends a recording in the command mode.
    pub fn handle(&self, news: News) -> Option<String> {
        match news {
            News::Began(name) => self.unfinished.lock().push(name),
            News::Ended(name, _) => self.unfinished.lock().retain(|&each| each != name),
        }
        // There is no receiver unless the voice key started the recording.
        _ = self.news.send(news.clone());
        match news {
            News::Ended(name, _) if *self.stray.lock() == Some(name) => None,
            News::Ended(_, Ending::Spoken { mode, text })
                if self.settings().is_command_mode(&mode) =>
            {
                Some(text)
            }
            _ => None,
        }
    }

    pub async fn restore_mode(&self) {
        let Some(key) = self.saved.read(|saved| saved.mode_to_restore.clone()) else { return };
        match switch_mode(&key).await {
            Ok(()) => self.saved.update(|saved| saved.mode_to_restore = None),
            Err(error) => {
                tracing::warn!("SuperWhisper may still be in the command mode: {error:#}")
            }
        }
    }

    /// The transcript itself comes through the folder, as when the person switches modes by hand.
    pub async fn listen(
        &self,
        presses: &mut mpsc::Receiver<String>,
        show: impl Fn(Listening),
    ) -> anyhow::Result<()> {
        ensure!(
            self.unfinished.lock().is_empty(),
            "SuperWhisper is busy with another dictation. Finish or cancel that first; one that it \
             never finishes is forgotten after 5 minutes."
        );
        let previous = active_mode().await?;
        let key = self.settings.lock().mode_key.clone();
        if previous != key {
            self.saved.update(|saved| saved.mode_to_restore = Some(previous));
        }
        let ending = self.record(&key, presses, show).await;
        self.restore_mode().await;
        match ending? {
            Ending::Spoken { mode, .. } if self.settings().is_command_mode(&mode) => Ok(()),
            Ending::Spoken { mode, .. } => bail!(
                "SuperWhisper recorded in the mode `{}`, so nothing ran. Set `mode_key` and `mode_name` under [voice.superwhisper].",
                shorten(&mode, 60)
            ),
            Ending::Silent => bail!(NOTHING_HEARD),
            Ending::Cancelled => bail!("The recording was cancelled, so nothing ran."),
            Ending::Unreadable(why) => {
                bail!("SuperWhisper's meta.json cannot be read, so nothing ran: {why}.")
            }
            Ending::Abandoned => bail!("SuperWhisper gave no transcript, so nothing ran."),
        }
    }

    async fn record(
        &self,
        key: &str,
        presses: &mut mpsc::Receiver<String>,
        show: impl Fn(Listening),
    ) -> anyhow::Result<Ending> {
        switch_mode(key).await?;
        sleep(MODE_SWITCH_TAKES).await;
        let mut news = self.news.subscribe();
        open(TOGGLE).await?;
        let began =
            next(&mut news, |news| if let News::Began(name) = news { Some(name) } else { None });
        let silent = "SuperWhisper did not begin to record. Make sure that it runs, and that `folder` under \
                      [voice.superwhisper] is where it keeps its recordings.";
        let ours = timeout(BEGIN_WITHIN, began).await.ok().context(silent)?;
        show(Listening::Recording);

        let is_ours = |news| match news {
            News::Ended(name, ending) if name == ours => Some(ending),
            _ => None,
        };
        tokio::select! {
            biased;
            ending = next(&mut news, is_ours) => return Ok(ending),
            // Without a press it may have ended unnoticed, and toggling would start another.
            pressed = timeout(recorder::LONGEST, presses.recv()) => pressed.ok().context(NEVER_ENDED)?,
        };
        show(Listening::Transcribing);
        let ending = timeout(TRANSCRIPT_WITHIN, self.end_recording(ours, &mut news)).await;
        self.unfinished.lock().retain(|&name| name != ours);
        ending.unwrap_or(Ok(Ending::Abandoned))
    }

    async fn end_recording(
        &self,
        ours: u64,
        news: &mut broadcast::Receiver<News>,
    ) -> anyhow::Result<Ending> {
        open(TOGGLE).await?;
        let toggled = Instant::now();
        loop {
            match next(news, Some).await {
                News::Ended(name, ending) if name == ours => return Ok(ending),
                // Ours had already ended, so the toggle started an unwanted recording.
                News::Began(stray) if toggled.elapsed() < STRAY_WITHIN => {
                    *self.stray.lock() = Some(stray);
                    open(TOGGLE).await?;
                }
                _ => {}
            }
        }
    }
}

/// Returns `None` if the app is not installed.
pub async fn check(config: &config::SuperWhisper) -> Option<anyhow::Result<String>> {
    let settings = Some(Settings::new(config, settings::moved_parent().await))
        .filter(Settings::is_installed)?;
    let Settings { mode_key, mode_name, .. } = &settings;
    Some(async {
        let wanted = format!("mode named `{mode_name}` with the key `{mode_key}`");
        ensure!(settings.has_command_mode(), "SuperWhisper has no {wanted}; make one, or set `mode_name` and `mode_key` under [voice.superwhisper]");
        Ok(format!("SuperWhisper is in the mode `{}`, and has the {wanted}", active_mode().await?))
    }.await)
}

async fn active_mode() -> anyhow::Result<String> {
    let unknown = "SuperWhisper's mode cannot be read, so it could not be put back. This works on macOS, \
                   once the app has been used";
    Some(preference("activeModeKey").await.context(unknown)?)
        .filter(|key| !key.is_empty())
        .context(unknown)
}

async fn next<T>(news: &mut broadcast::Receiver<News>, pick: impl Fn(News) -> Option<T>) -> T {
    loop {
        // The sender outlives every receiver, so the only possible error is lag.
        if let Some(picked) = news.recv().await.ok().and_then(&pick) {
            return picked;
        }
    }
}
