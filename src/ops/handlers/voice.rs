//! Voice commands that arrive as text.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;

use super::Sourced;
use crate::events::VoiceDone;
use crate::ops::{Call, Code, OpResult};
use crate::voice::Refusal;

#[derive(Deserialize, JsonSchema)]
pub struct Spoken {
    /// What the person said.
    text: String,
    /// Answers only once the command has ended, with its `result`.
    #[serde(default)]
    wait: bool,
    #[serde(flatten)]
    from: Sourced,
}

/// A command that was taken on. The event `voice_command_done` tells how it ended.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Accepted {
    accepted: bool,
    text: String,
    id: u64,
    result: Option<VoiceDone>,
}

pub async fn submit_voice_command(call: Call, spoken: Spoken) -> OpResult<Accepted> {
    let (command, ended) =
        call.voice.submit(&spoken.text, &spoken.from.source).map_err(|refusal| match refusal {
            Refusal::Busy => Code::RateLimitExceeded.because(refusal.to_string()),
            Refusal::Empty | Refusal::TooLong | Refusal::NotText => Code::ValidationInvalidValue
                .because(refusal.to_string())
                .with(json!({"param_name": "text"})),
        })?;
    let result = if spoken.wait { ended.await.ok() } else { None };
    Ok(Accepted { accepted: true, text: command.text, id: command.id, result })
}
