//! The voice key: one press starts a recording, and the next ends it.

use std::time::Duration;

use tokio::sync::mpsc;

use super::sound::NO_SPEECH_MESSAGE;
use super::sound::Sound;
use super::{Voice, recorder, superwhisper, transcriber};
use crate::api::VoicePhase;
use crate::config::{TranscriberConfig, VoiceConfig};

pub const NOT_SET_UP_MESSAGE: &str = "The voice key has nothing to listen with. Install SuperWhisper on macOS, or set \
    `model` under [voice.whisper] or `url` under [voice.endpoint] in the config.";

impl Voice {
    /// The voice key's back end. A configured transcriber takes priority over SuperWhisper.
    pub(super) fn dictation_backend(&self) -> Option<&'static str> {
        match self.config().voice.transcriber {
            Some(TranscriberConfig::WhisperCpp { .. }) => Some("whisper.cpp"),
            Some(TranscriberConfig::Endpoint { .. }) => Some("endpoint"),
            None => self.0.superwhisper.settings().is_installed().then_some("superwhisper"),
        }
    }

    pub(super) async fn handle_key_presses(&self, presses: &mut mpsc::Receiver<String>) {
        self.0.superwhisper.restore_mode().await;
        while let Some(key) = presses.recv().await {
            let config = &self.config().voice;
            self.update_state(|state| state.notice = None);
            let result = match (&config.transcriber, self.dictation_backend()) {
                (Some(how), _) => self.record_and_submit(config, how, presses, &key).await,
                (None, Some(_)) => {
                    self.0.superwhisper.record_command(presses, |now| self.set_listening(now)).await
                }
                (None, None) => Err(anyhow::anyhow!(NOT_SET_UP_MESSAGE)),
            };
            // Discard presses made while waiting, or they would start another recording.
            while presses.try_recv().is_ok() {}
            self.update_state(|state| {
                state.listening = VoicePhase::Idle;
                state.notice = result.err().map(|error| format!("{error:#}"));
            });
        }
    }

    fn set_listening(&self, listening: VoicePhase) {
        self.update_state(|state| state.listening = listening);
    }

    async fn record_and_submit(
        &self,
        config: &VoiceConfig,
        how: &TranscriberConfig,
        presses: &mut mpsc::Receiver<String>,
        key: &str,
    ) -> anyhow::Result<()> {
        self.set_listening(VoicePhase::Recording);
        let sound = recorder::record(config, presses.recv()).await?;
        anyhow::ensure!(!sound.is_silent(), NO_SPEECH_MESSAGE);
        self.set_listening(VoicePhase::Transcribing);
        let text = transcriber::transcribe(how, transcriber::hints(&self.config()), &sound).await?;
        anyhow::ensure!(!text.is_empty(), NO_SPEECH_MESSAGE);
        self.submit_or_report(Ok(text), key);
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
