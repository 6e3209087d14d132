//! Remembers MCP sessions across a restart, since several clients never recover from losing one.

use std::collections::VecDeque;
use std::sync::Arc;

use rmcp::transport::streamable_http_server::session::{
    SessionState, SessionStore, SessionStoreError,
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::home::{Shelf, Stored};
use crate::words::shorten;

/// Beyond this many, the least recently opened or restored session is dropped.
const MAX_REMEMBERED: usize = 2048;

pub struct Store(Arc<Stored<Sessions>>);

#[derive(Default, Serialize, Deserialize)]
struct Sessions {
    sessions: VecDeque<Session>,
}

/// Only the fields that padhelm uses, in a format that is independent of the MCP library.
#[derive(Serialize, Deserialize)]
struct Session {
    id: String,
    protocol: String,
    client: String,
}

impl Store {
    pub fn open(shelf: &Shelf) -> Store {
        Store(shelf.open("sessions.json"))
    }
}

#[async_trait::async_trait]
impl SessionStore for Store {
    async fn load(&self, id: &str) -> Result<Option<SessionState>, SessionStoreError> {
        let params = self.0.read(|saved| {
            let Session { protocol, client, .. } =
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
        let session =
            Session { id: id.to_owned(), protocol, client: shorten(&params.client_info.name, 48) };
        self.0.update(|saved| {
            saved.sessions.retain(|each| each.id != id);
            saved.sessions.truncate(MAX_REMEMBERED - 1);
            saved.sessions.push_front(session);
        });
        Ok(())
    }

    async fn delete(&self, id: &str) -> Result<(), SessionStoreError> {
        self.0.update(|saved| saved.sessions.retain(|each| each.id != id));
        Ok(())
    }
}
