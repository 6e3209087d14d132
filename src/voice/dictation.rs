//! The voice key: one press starts a recording, and the next ends it.

use std::time::Duration;

use tokio::sync::mpsc;

use super::sound::NOTHING_HEARD;
use super::sound::Sound;
use super::{Voice, recorder, superwhisper, transcriber};
use crate::api::Listening;
use crate::config::{Transcriber, VoiceConfig};

pub const NOT_SET_UP: &str = "The voice key has nothing to listen with. Install SuperWhisper on macOS, or set \
    `model` under [voice.whisper] or `url` under [voice.endpoint] in the config.";

impl Voice {
    /// The voice key's back end. A configured transcriber takes priority over SuperWhisper.
    pub(super) fn dictation(&self) -> Option<&'static str> {
        match self.config().voice.transcriber {
            Some(Transcriber::WhisperCpp { .. }) => Some("whisper.cpp"),
            Some(Transcriber::Endpoint { .. }) => Some("endpoint"),
            None => self.0.superwhisper.settings().is_installed().then_some("superwhisper"),
        }
    }

    pub(super) async fn attend_key(&self, presses: &mut mpsc::Receiver<String>) {
        self.0.superwhisper.restore_mode().await;
        while let Some(key) = presses.recv().await {
            let config = &self.config().voice;
            self.show(|state| state.notice = None);
            let heard = match (&config.transcriber, self.dictation()) {
                (Some(how), _) => self.listen(config, how, presses, &key).await,
                (None, Some(_)) => {
                    self.0.superwhisper.listen(presses, |now| self.set_listening(now)).await
                }
                (None, None) => Err(anyhow::anyhow!(NOT_SET_UP)),
            };
            // Discard presses made while waiting, or they would start another recording.
            while presses.try_recv().is_ok() {}
            self.show(|state| {
                state.listening = Listening::Idle;
                state.notice = heard.err().map(|error| format!("{error:#}"));
            });
        }
    }

    fn set_listening(&self, listening: Listening) {
        self.show(|state| state.listening = listening);
    }

    async fn listen(
        &self,
        config: &VoiceConfig,
        how: &Transcriber,
        presses: &mut mpsc::Receiver<String>,
        key: &str,
    ) -> anyhow::Result<()> {
        self.set_listening(Listening::Recording);
        let sound = recorder::record(config, presses.recv()).await?;
        anyhow::ensure!(!sound.is_silent(), NOTHING_HEARD);
        self.set_listening(Listening::Transcribing);
        let text = transcriber::transcribe(how, transcriber::hints(&self.config()), &sound).await?;
        anyhow::ensure!(!text.is_empty(), NOTHING_HEARD);
        self.overhear(Ok(text), key);
        Ok(())
    }
}

/// Tests the recorder and the transcriber. Returns `None` if dictation is not set up.
pub async fn check_dictation(config: &VoiceConfig) -> Option<anyhow::Result<String>> {
    let Some(how) = &config.transcriber else {
        return superwhisper::check(&config.superwhisper).await;
    };
    let trial = async {
        recorder::record(config, tokio::time::sleep(Duration::from_millis(700))).await?;
        // The test recording may be private, so transcribe silence instead.
        transcriber::transcribe(how, Vec::new(), &Sound::from_bytes(&[])).await?;
        Ok("the recorder gives sound, and the transcriber answers".to_owned())
    };
    Some(trial.await)
}
