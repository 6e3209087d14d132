//! Remembers MCP sessions across a restart, since several clients never recover from losing one.

use std::collections::VecDeque;
use std::sync::Arc;

use rmcp::transport::streamable_http_server::session::{
    SessionState, SessionStore, SessionStoreError,
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::home::{StateFile, StateStore};
use crate::text::shorten;

/// Beyond this many, the least recently opened or restored session is dropped.
const MAX_SAVED_SESSIONS: usize = 2048;

pub struct McpSessionStore(Arc<StateFile<SavedMcpSessions>>);

#[derive(Default, Serialize, Deserialize)]
struct SavedMcpSessions {
    sessions: VecDeque<SavedMcpSession>,
}

/// Only the fields that padhelm uses, in a format that is independent of the MCP library.
#[derive(Serialize, Deserialize)]
struct SavedMcpSession {
    id: String,
    protocol: String,
    client: String,
}

impl McpSessionStore {
    pub fn open(store: &StateStore) -> McpSessionStore {
        McpSessionStore(store.open("sessions.json"))
    }
}

#[async_trait::async_trait]
impl SessionStore for McpSessionStore {
    async fn load(&self, id: &str) -> Result<Option<SessionState>, SessionStoreError> {
        let params = self.0.read(|saved| {
            let SavedMcpSession { protocol, client, .. } =
                saved.sessions.iter().find(|each| each.id == id)?;
            let client = json!({"name": client, "version": ""});
            Some(json!({"protocolVersion": protocol, "capabilities": {}, "clientInfo": client}))
        });
        let Some(params) = params else { return Ok(None) };
        let state = SessionState::new(serde_json::from_value(params)?);
        self.store(id, &state).await?;
        Ok(Some(state))
    }

    async fn store(&self, id: &str, state: &SessionState) -> Result<(), SessionStoreError> {
        let params = &state.initialize_params;
        let protocol = shorten(params.protocol_version.as_str(), 32);
        let session = SavedMcpSession {
            id: id.to_owned(),
            protocol,
            client: shorten(&params.client_info.name, 48),
        };
        self.0.update(|saved| {
            saved.sessions.retain(|each| each.id != id);
            saved.sessions.truncate(MAX_SAVED_SESSIONS - 1);
            saved.sessions.push_front(session);
        });
        Ok(())
    }

    async fn delete(&self, id: &str) -> Result<(), SessionStoreError> {
        self.0.update(|saved| saved.sessions.retain(|each| each.id != id));
        Ok(())
    }
}
