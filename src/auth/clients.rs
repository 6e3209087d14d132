//! Agent tokens: those the user creates, and temporary ones for a single voice command.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{Caller, random_hex, sha256};
use crate::api::ClientToken;
use crate::home::{Save, StateFile, StateStore};

pub const MAX_CLIENTS: usize = 256;

/// Holds only callers whose token is valid.
type CallersByHash = Arc<Mutex<HashMap<String, Caller>>>;

pub struct Clients {
    file: Arc<StateFile<ClientsFile>>,
    callers: CallersByHash,
}

#[derive(Default, Serialize, Deserialize)]
struct ClientsFile {
    clients: Vec<StoredClient>,
}

#[derive(Serialize, Deserialize)]
struct StoredClient {
    sha256: String,
    #[serde(flatten)]
    client: ClientToken,
}

/// A token that is revoked when this is dropped.
pub struct TemporaryToken {
    token: String,
    callers: CallersByHash,
}

/// Invalidates a token, which also cancels its calls and closes its sockets.
fn invalidate_token(callers: &CallersByHash, hash: &str) {
    callers.lock().remove(hash).inspect(|caller| caller.revoked.cancel());
}

impl StoredClient {
    fn caller_entry(&self) -> (String, Caller) {
        (self.sha256.clone(), Caller::client(&self.client.name, self.client.scopes.clone()))
    }
}

impl Clients {
    pub fn open(store: &StateStore) -> Clients {
        let saved = store.open::<ClientsFile>("clients.json");
        let callers =
            saved.read(|saved| saved.clients.iter().map(StoredClient::caller_entry).collect());
        Clients { file: saved, callers: Arc::new(Mutex::new(callers)) }
    }

    pub fn authenticate(&self, token: &str) -> Option<Caller> {
        self.callers.lock().get(&sha256(token)).cloned()
    }

    pub fn list(&self) -> Vec<ClientToken> {
        self.file.read(|saved| saved.clients.iter().map(|minted| minted.client.clone()).collect())
    }

    pub fn create_token(&self, client: ClientToken) -> String {
        let token = random_hex::<32>();
        let stored = StoredClient { sha256: sha256(&token), client };
        self.callers.lock().extend([stored.caller_entry()]);
        self.file.update(|saved| saved.clients.push(stored));
        token
    }

    pub fn revoke(&self, predicate: impl Fn(&ClientToken) -> bool) -> Vec<ClientToken> {
        if !self.list().iter().any(&predicate) {
            return Vec::new();
        }
        let revoked: Vec<StoredClient> = self.file.update_restricting(|saved| {
            saved.clients.extract_if(.., |it| predicate(&it.client)).collect()
        });
        revoked.iter().for_each(|minted| invalidate_token(&self.callers, &minted.sha256));
        revoked.into_iter().map(|minted| minted.client).collect()
    }

    /// Blocks until the file is written.
    pub fn save(&self) -> std::io::Result<()> {
        self.file.save()
    }

    pub fn issue_voice_agent_token(&self) -> TemporaryToken {
        let token = random_hex::<32>();
        self.callers.lock().insert(sha256(&token), Caller::voice_agent());
        TemporaryToken { token, callers: self.callers.clone() }
    }
}

impl TemporaryToken {
    pub fn token(&self) -> &str {
        &self.token
    }
}

impl Drop for TemporaryToken {
    fn drop(&mut self) {
        invalidate_token(&self.callers, &sha256(&self.token));
    }
}
