//! What the voice events carry. Like all events, a public contract.

use schemars::JsonSchema;
use serde::Serialize;

/// The voice key, and the commands under way.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct VoiceState {
    pub listening: Listening,
    /// What the key listens with: `superwhisper`, `whisper.cpp` or `endpoint`.
    pub dictation: Option<&'static str>,
    /// How to set the key up, if it has nothing to listen with.
    pub setup: Option<&'static str>,
    /// Why the last press or file ran nothing.
    pub notice: Option<String>,
    /// What the agent is at.
    pub working: Option<VoiceCommand>,
    pub waiting: usize,
    pub last: Option<VoiceDone>,
}

/// What the voice key has set going.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Listening {
    #[default]
    Idle,
    Recording,
    Transcribing,
}

/// A command as it was heard.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct VoiceCommand {
    pub id: u64,
    pub text: String,
    pub source: String,
}

/// The end of a command.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct VoiceDone {
    pub id: u64,
    pub outcome: VoiceOutcome,
    /// The agent's own words, or what went wrong.
    pub response: String,
    pub text: String,
    /// `phrase` or `agent`.
    pub handled_by: &'static str,
    pub exit_code: Option<i32>,
    pub source: &'static str,
}

/// `done` says that the agent ended well. What it changed, if anything, is in its response.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum VoiceOutcome {
    Done,
    Failed,
    TimedOut,
    Halted,
    Refused,
}
