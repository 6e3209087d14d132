//! The state that the bridge needs to resume an MCP session after a daemon restart. Pure.

use serde_json::{Value, json};

use crate::server::UNAVAILABLE;

const MAX_PENDING_REQUESTS: usize = 1024;
/// Marks the handshake that the bridge repeats, whose answer the client must not see.
const REPLAY_ID: &str = "padhelm-bridge-replay";

pub const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;

#[derive(Default)]
pub struct BridgeSession {
    /// The client's `initialize`, once it has succeeded.
    handshake: Option<Value>,
    /// Each request's id, and the request itself if it is an `initialize`.
    pending: Vec<(Value, Option<Value>)>,
}

pub fn id_of(message: &Value) -> &Value {
    &message["id"]
}

pub fn method_of(message: &Value) -> Option<&str> {
    message["method"].as_str()
}

pub fn error(id: &Value, code: i32, message: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
}

impl BridgeSession {
    /// Records a message from the client. `Err` is the JSON-RPC error to reply with.
    pub fn handle_client_message(&mut self, message: &Value) -> Result<(), Value> {
        let id = id_of(message);
        let has_id = id.is_string() || id.is_i64();
        let method = method_of(message);
        let is_response = message.get("result").or(message.get("error")).is_some();
        if method.is_none() && !is_response || !has_id && !id.is_null() {
            let id = if has_id { id } else { &Value::Null };
            return Err(error(
                id,
                INVALID_REQUEST,
                "a message must be one JSON-RPC object with a `method`",
            ));
        }
        if method == Some("notifications/cancelled") {
            self.pending.retain(|(id, _)| Some(id) != message.pointer("/params/requestId"));
        } else if has_id && method.is_some() {
            if self.pending.len() >= MAX_PENDING_REQUESTS {
                return Err(error(
                    id,
                    UNAVAILABLE,
                    "too many requests are in flight; wait for some",
                ));
            }
            self.pending
                .push((id.clone(), (method == Some("initialize")).then(|| message.clone())));
        }
        Ok(())
    }

    /// Records a message from the daemon, and returns whether to forward it to the client.
    pub fn handle_daemon_message(&mut self, message: &Value) -> bool {
        let place = self.pending.iter().position(|(id, _)| id == id_of(message));
        if let Some(place) = place.filter(|_| message.get("method").is_none())
            && let (_, Some(handshake)) = self.pending.remove(place)
            && message.get("result").is_some()
        {
            self.handshake = Some(handshake);
        }
        id_of(message) != REPLAY_ID
    }

    /// Sent first on a new connection.
    pub fn handshake_messages(&self) -> Vec<Value> {
        let Some(mut handshake) = self.handshake.clone() else { return Vec::new() };
        handshake["id"] = REPLAY_ID.into();
        vec![handshake, json!({"jsonrpc": "2.0", "method": "notifications/initialized"})]
    }

    /// Returns an error for each unanswered request. They are not retried, since they may already
    /// have run.
    pub fn fail_pending(&mut self, reason: &str) -> Vec<Value> {
        self.pending.drain(..).map(|(id, _)| error(&id, UNAVAILABLE, reason)).collect()
    }

    pub fn is_idle(&self) -> bool {
        self.pending.is_empty()
    }
}
