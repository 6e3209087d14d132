//! Every event, as clients see it. Kinds and fields are a public contract: only ever add.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::{AgentAction, AgentInfo, VoiceCommand, VoiceDone, VoiceState};

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Event {
    ButtonPress(Press),
    Wheel(Press),
    ButtonRelease(Release),
    KeysHeld {
        pad: String,
        held: Vec<String>,
    },
    Battery(Battery),
    LayerChange {
        layer: usize,
        source: String,
    },
    WheelState {
        value: WheelValue,
        source: String,
    },
    WheelBindingChange {
        binding: Value,
        source: String,
        /// The agent that set it, and the binding before.
        #[serde(skip_serializing_if = "Option::is_none")]
        agent: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        previous: Option<Value>,
    },
    Annotation {
        payload: Value,
        source: String,
    },
    CommandRequest {
        source: String,
    },
    HudFocus {
        source: String,
    },
    Error {
        message: String,
    },
    DeviceState(DeviceState),
    InputState(InputState),
    ConfigState(ConfigState),
    ConfigChange {
        id: u64,
        origin: Value,
        agent: Option<String>,
        summary: String,
    },
    /// The bindings in force have changed, though the layer and the config have not.
    KeymapState {
        apps: Vec<String>,
        locked: bool,
    },
    AgentKey {
        pad: String,
        key: String,
        label: String,
    },
    ApprovalState(ApprovalState),
    QuestionState {
        pending: Option<Question>,
    },
    AgentsState {
        agents: Vec<AgentInfo>,
        omitted: usize,
    },
    AgentAction(AgentAction),
    HelmState(HelmState),
    BoardState(BoardState),
    VoiceState(VoiceState),
    VoiceCommandReceived(VoiceCommand),
    VoiceCommandDone(VoiceDone),
    ApprovalResult {
        id: String,
        verdict: Verdict,
        summary: String,
    },
    ActionFailed(Trouble),
    BindingSuspended(Trouble),
    SimulatedInput {
        input: String,
    },
}

/// Where an event goes.
pub(super) struct Route {
    pub socket: bool,
    pub ring: bool,
    /// The latest event of each slot is what a new client is told, in slot order.
    pub slot: Option<u8>,
}

impl Event {
    pub(super) fn route(&self) -> Route {
        let (socket, ring, slot) = match self {
            Event::LayerChange { .. } => (true, true, Some(0)),
            Event::WheelState { .. } => (true, true, Some(1)),
            Event::WheelBindingChange { .. } => (true, true, Some(2)),
            Event::Annotation { .. } => (true, true, Some(3)),
            Event::DeviceState(_) => (true, false, Some(4)),
            Event::Battery(_) => (true, false, Some(5)),
            Event::KeysHeld { .. } => (false, false, Some(6)),
            Event::InputState(_) => (true, false, Some(7)),
            Event::ConfigState(_) => (true, false, Some(8)),
            Event::ApprovalState(_) => (true, false, Some(9)),
            Event::HelmState(_) => (true, true, Some(10)),
            Event::BoardState(_) => (true, false, Some(11)),
            Event::VoiceState(_) => (true, false, Some(12)),
            Event::QuestionState { .. } => (true, false, Some(13)),
            Event::KeymapState { .. } => (true, false, Some(14)),
            Event::AgentsState { .. } => (true, false, Some(15)),
            Event::AgentAction(_) | Event::HudFocus { .. } | Event::SimulatedInput { .. } => {
                (true, false, None)
            }
            Event::Error { .. } => (false, true, None),
            Event::ButtonPress(_)
            | Event::Wheel(_)
            | Event::ButtonRelease(_)
            | Event::CommandRequest { .. }
            | Event::ConfigChange { .. }
            | Event::AgentKey { .. }
            | Event::VoiceCommandReceived(_)
            | Event::VoiceCommandDone(_)
            | Event::ApprovalResult { .. }
            | Event::ActionFailed(_)
            | Event::BindingSuspended(_) => (true, true, None),
        };
        Route { socket, ring, slot }
    }

    /// Each pad has its own of the slots that are about pads. Empty for the others.
    pub(super) fn pad(&self) -> &str {
        match self {
            Event::DeviceState(DeviceState { pad, .. })
            | Event::Battery(Battery { pad, .. })
            | Event::KeysHeld { pad, .. } => pad,
            _ => "",
        }
    }

    /// The slot that this event leaves with nothing to tell.
    pub(super) fn cleared_slot(&self) -> Option<u8> {
        match self {
            Event::Annotation { payload: Value::Null, .. } => Some(3),
            Event::DeviceState(device) if !device.state.is_open() => Some(5),
            _ => None,
        }
    }
}

/// Primary bits are K1 to K8, secondary bits K9 and up.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize)]
pub struct Press {
    pub pad: String,
    pub keys: Vec<String>,
    pub held: Vec<String>,
    pub new_primary_bits: Vec<u32>,
    pub new_secondary_bits: Vec<u32>,
    pub held_primary_bits: Vec<u32>,
    pub held_secondary_bits: Vec<u32>,
    pub wheel_direction: &'static str,
    /// Which of the pad's wheels turned.
    pub wheel: Option<String>,
    pub raw_hex: Option<String>,
    pub source: &'static str,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize)]
pub struct Release {
    pub pad: String,
    pub keys: Vec<String>,
    pub held: Vec<String>,
    pub released_primary_bits: Vec<u32>,
    pub released_secondary_bits: Vec<u32>,
    pub raw_hex: Option<String>,
    pub source: &'static str,
}

#[derive(Clone, Debug, Serialize)]
pub struct Battery {
    pub pad: String,
    pub battery_percent: u8,
    pub charging: bool,
    pub raw_hex: String,
}

/// The wheel's count. Whole values are written without a fraction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct WheelValue(pub f64);

impl Serialize for WheelValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let whole = self.0 as i64;
        if whole as f64 == self.0 {
            whole.serialize(serializer)
        } else {
            self.0.serialize(serializer)
        }
    }
}

/// The state of the link to a device.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Link {
    Connected,
    Asleep,
    Absent,
    Denied,
    Busy,
    Failed,
    Released,
}

impl Link {
    pub fn is_open(self) -> bool {
        matches!(self, Link::Connected | Link::Asleep)
    }
}

/// The keypad's link, with the remedy if it is down.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct DeviceState {
    pub pad: String,
    /// The pad that a bare key name means.
    pub first: bool,
    pub state: Link,
    pub message: String,
    /// Reports come from a file, not from a device.
    pub replay: bool,
}

/// How keystrokes are sent, with the remedy if they cannot be.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct InputState {
    pub backend: Option<&'static str>,
    pub ready: bool,
    pub message: String,
}

/// The input board's link, with the remedy if it is down.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct BoardState {
    pub state: Link,
    pub message: String,
    pub port: Option<String>,
    pub firmware: Option<String>,
}

/// Who may send input.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct HelmState {
    /// The person has ended all agent input, until they resume.
    pub halted: bool,
    /// The name that the agent at the helm gave itself.
    pub holder: Option<String>,
    /// Its id in `agents_state`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub holder_id: Option<String>,
    /// The halt key halts now, whatever it is bound to.
    pub armed: bool,
    pub halt_key: String,
}

/// The config file. While it has problems, the last good config stays in use.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct ConfigState {
    pub path: String,
    /// Of the config in use.
    pub revision: String,
    pub problems: Vec<Problem>,
}

/// A mistake in the config file.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Problem {
    pub line: Option<usize>,
    pub column: Option<usize>,
    pub message: String,
    pub hint: String,
}

/// The approval on show, and how many more wait behind it.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct ApprovalState {
    pub pending: Option<Approval>,
    pub waiting: usize,
}

/// An agent's change that waits for the person.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Approval {
    pub id: String,
    pub caller: String,
    pub summary: String,
    pub content: Vec<String>,
    /// `content` is then empty, but in the person's own `get_status`.
    pub private: bool,
    pub shown_at: u64,
    pub expires_at: u64,
    pub approve_key: String,
    pub deny_key: String,
}

/// An agent's question that waits for the person.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Question {
    pub id: String,
    pub caller: String,
    pub question: String,
    pub choices: Vec<String>,
    /// The key for each choice, as far as there are keys.
    pub keys: Vec<String>,
    pub dismiss_key: String,
    pub shown_at: u64,
    pub expires_at: u64,
}

/// How an approval ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Approved,
    Denied,
    Expired,
}

#[derive(Clone, Debug, Serialize)]
pub struct Trouble {
    pub control: String,
    pub label: String,
    pub message: String,
}
