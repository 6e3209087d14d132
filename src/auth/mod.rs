//! Who is calling, and what they may do.

mod clients;
mod roster;
mod tokens;

use std::fmt;

pub use clients::{Client, Lease, MAX_CLIENTS};
pub use roster::Roster;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use tokens::{Tokens, proof, read_owner_token};
use tokio_util::sync::CancellationToken;

use crate::words::shorten;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    Observe,
    Screen,
    Input,
    Configure,
    Control,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Person,
    Agent,
}

#[derive(Clone, Debug)]
pub struct Caller {
    pub role: Role,
    /// Assigned by the daemon, so it can be trusted.
    pub id: String,
    /// An agent supplies its own name, so it cannot be trusted.
    pub name: String,
    scopes: Vec<Scope>,
    /// The voice agent may have misheard, so it is limited to read and update operations.
    pub is_voice_agent: bool,
    pub revoked: CancellationToken,
}

impl Caller {
    const OWNER: &str = "owner";

    fn new(role: Role, id: &str, name: &str, scopes: Vec<Scope>) -> Caller {
        let (id, name, revoked) = (id.to_owned(), name.to_owned(), CancellationToken::new());
        Caller { role, id, name, scopes, is_voice_agent: false, revoked }
    }

    fn owner() -> Caller {
        use Scope::*;
        let scopes = vec![Observe, Screen, Input, Configure, Control];
        Caller::new(Role::Person, Self::OWNER, "the command line", scopes)
    }

    fn hud() -> Caller {
        Caller::new(
            Role::Person,
            "hud",
            "the HUD",
            vec![Scope::Observe, Scope::Configure, Scope::Control],
        )
    }

    fn client(name: &str, scopes: Vec<Scope>) -> Caller {
        Caller::new(Role::Agent, &format!("token:{name}"), name, scopes)
    }

    pub fn voice_agent() -> Caller {
        let scopes = vec![Scope::Observe, Scope::Configure];
        Caller {
            is_voice_agent: true,
            ..Caller::new(Role::Agent, "voice", "the voice agent", scopes)
        }
    }

    pub fn is_owner(&self) -> bool {
        self.id == Self::OWNER
    }

    pub fn is_hud(&self) -> bool {
        self.role == Role::Person && !self.is_owner()
    }

    fn token_name(&self) -> Option<&str> {
        self.id.strip_prefix("token:")?.split('/').next()
    }

    pub fn has(&self, scope: Scope) -> bool {
        self.scopes.contains(&scope)
    }

    /// Derives a separate agent identity for one connection made with this caller's token.
    pub fn as_agent(&self, connection: &str, name: &str) -> Caller {
        let id = format!("{}/{connection}", self.id);
        let name = if self.is_voice_agent { self.name.clone() } else { shorten(name, 48) };
        Caller { role: Role::Agent, id, name, ..self.clone() }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// `N` random bytes in hex.
pub fn secret<const N: usize>() -> String {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system's random source works");
    hex::encode(bytes)
}

pub fn sha256(text: &str) -> String {
    hex::encode(<sha2::Sha256 as sha2::Digest>::digest(text))
}
