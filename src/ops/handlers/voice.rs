//! Voice commands that arrive as text, and the voice key.

use super::*;
use crate::voice::{Refusal, Voice};

handlers! { SubmitVoiceCommand => submit_voice_command, PressVoiceKey => press_voice_key }

async fn submit_voice_command(
    voice: Voice,
    params: VoiceCommandParams,
) -> OpResult<AcceptedCommand> {
    let (command, ended) =
        voice.submit(&params.text, &params.from.source).map_err(|refusal| match refusal {
            Refusal::Busy => Code::RateLimitExceeded.because(refusal.to_string()),
            Refusal::Empty | Refusal::TooLong | Refusal::NotText => {
                Code::ValidationInvalidValue.because(refusal.to_string()).with("param_name", "text")
            }
        })?;
    let result = if params.wait { ended.await.ok() } else { None };
    Ok(AcceptedCommand { accepted: true, text: command.text, id: command.id, result })
}

async fn press_voice_key(
    voice: Voice,
    events: Events,
    EventSource { source }: EventSource,
) -> OpResult<VoiceKeyPress> {
    events.publish(Event::CommandRequest { source: source.clone() });
    Ok(VoiceKeyPress { accepted: voice.press_key(source) })
}
