//! Voice commands, and the state that the voice events carry.

use super::*;

operations! {
    /// Carries out a command in plain words, at once or through the voice agent.
    SubmitVoiceCommand = "submit_voice_command"(VoiceCommandParams) -> AcceptedCommand,
        Update, Configure, [NoVoice];
    /// Starts a recording for a voice command, or ends the one under way.
    PressVoiceKey = "press_voice_key"(EventSource) -> VoiceKeyPress, Execute, Control, [PersonOnly];
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct VoiceCommandParams {
    /// What the person said.
    pub text: String,
    /// Answers only once the command has ended, with its `result`.
    #[serde(default)]
    pub wait: bool,
    #[serde(flatten)]
    pub from: EventSource,
}

/// An accepted command. The event `voice_command_done` reports how it ended.
#[skip_serializing_none]
#[derive(Deserialize, Serialize, JsonSchema)]
pub struct AcceptedCommand {
    pub accepted: bool,
    pub text: String,
    pub id: u64,
    pub result: Option<VoiceDone>,
}

/// A press of the voice key. `voice_state` events tell what follows.
#[derive(Serialize, JsonSchema)]
pub struct VoiceKeyPress {
    /// False if earlier presses are still waiting.
    pub accepted: bool,
}

/// The voice key, and the commands under way.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct VoiceState {
    pub listening: VoicePhase,
    /// What the key listens with: `superwhisper`, `whisper.cpp` or `endpoint`.
    pub dictation: Option<String>,
    /// How to set the key up, if it has no dictation back end.
    pub setup: Option<String>,
    /// Why the last press or file ran nothing.
    pub notice: Option<String>,
    /// The running command.
    pub working: Option<VoiceCommand>,
    pub waiting: usize,
    pub last: Option<VoiceDone>,
}

/// The voice key's current phase.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum VoicePhase {
    #[default]
    Idle,
    Recording,
    Transcribing,
}

/// A command as it was heard.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct VoiceCommand {
    pub id: u64,
    pub text: String,
    pub source: String,
}

/// The end of a command.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct VoiceDone {
    pub id: u64,
    pub outcome: VoiceOutcome,
    /// The agent's own words, or what went wrong.
    pub response: String,
    pub text: String,
    /// `phrase` or `agent`.
    pub handled_by: String,
    pub exit_code: Option<i32>,
    pub source: String,
}

/// `done` means the agent exited normally. Its response says what it changed, if anything.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum VoiceOutcome {
    Done,
    Failed,
    TimedOut,
    Halted,
    Refused,
}
