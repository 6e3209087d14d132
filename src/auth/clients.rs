//! Agent tokens: those the user creates, and temporary ones for a single voice command.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{Caller, secret, sha256};
use crate::api::Client;
use crate::home::{Save, Shelf, Stored};

pub const MAX_CLIENTS: usize = 256;

/// The callers with a valid token, keyed by the token's hash.
type Admitted = Arc<Mutex<HashMap<String, Caller>>>;

pub struct Clients {
    saved: Arc<Stored<Saved>>,
    admitted: Admitted,
}

#[derive(Default, Serialize, Deserialize)]
struct Saved {
    clients: Vec<Minted>,
}

#[derive(Serialize, Deserialize)]
struct Minted {
    sha256: String,
    #[serde(flatten)]
    client: Client,
}

/// A token that is revoked when this is dropped.
pub struct Lease {
    token: String,
    admitted: Admitted,
}

/// Invalidates a token, which also cancels its calls and closes its sockets.
fn expel(admitted: &Admitted, hash: &str) {
    admitted.lock().remove(hash).inspect(|caller| caller.revoked.cancel());
}

impl Minted {
    fn admission(&self) -> (String, Caller) {
        (self.sha256.clone(), Caller::client(&self.client.name, self.client.scopes.clone()))
    }
}

impl Clients {
    pub fn open(shelf: &Shelf) -> Clients {
        let saved = shelf.open::<Saved>("clients.json");
        let admitted = saved.read(|saved| saved.clients.iter().map(Minted::admission).collect());
        Clients { saved, admitted: Arc::new(Mutex::new(admitted)) }
    }

    pub fn authenticate(&self, token: &str) -> Option<Caller> {
        self.admitted.lock().get(&sha256(token)).cloned()
    }

    pub fn list(&self) -> Vec<Client> {
        self.saved.read(|saved| saved.clients.iter().map(|minted| minted.client.clone()).collect())
    }

    pub fn mint(&self, client: Client) -> String {
        let token = secret::<32>();
        let minted = Minted { sha256: sha256(&token), client };
        self.admitted.lock().extend([minted.admission()]);
        self.saved.update(|saved| saved.clients.push(minted));
        token
    }

    pub fn revoke(&self, chosen: impl Fn(&Client) -> bool) -> Vec<Client> {
        if !self.list().iter().any(&chosen) {
            return Vec::new();
        }
        let revoked: Vec<Minted> = self
            .saved
            .update_stop(|saved| saved.clients.extract_if(.., |it| chosen(&it.client)).collect());
        revoked.iter().for_each(|minted| expel(&self.admitted, &minted.sha256));
        revoked.into_iter().map(|minted| minted.client).collect()
    }

    /// Blocks until the file is written.
    pub fn save(&self) -> std::io::Result<()> {
        self.saved.save()
    }

    pub fn lend_to_voice_agent(&self) -> Lease {
        let token = secret::<32>();
        self.admitted.lock().insert(sha256(&token), Caller::voice_agent());
        Lease { token, admitted: self.admitted.clone() }
    }
}

impl Lease {
    pub fn token(&self) -> &str {
        &self.token
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        expel(&self.admitted, &sha256(&self.token));
    }
}
