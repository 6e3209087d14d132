//! What the events tell of agents.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// A connected agent.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AgentInfo {
    /// Its own claim.
    pub name: String,
    pub id: String,
    pub scopes: Vec<String>,
    /// The name of the minted token that it uses.
    pub token: Option<String>,
    /// Unix milliseconds.
    pub connected_at: u64,
    pub revoked: bool,
}

/// Any client may read this, so it holds nothing that was typed or seen.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize)]
pub struct AgentAction {
    pub agent: String,
    pub agent_id: String,
    pub operation: &'static str,
    pub summary: String,
    pub ok: bool,
    pub error: Option<String>,
}
