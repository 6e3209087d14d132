//! Who is calling, and what they may do.

mod tokens;

use std::fmt;

pub use tokens::{Tokens, proof, read_owner_token};

use crate::words::shorten;

#[derive(Clone, Copy, Debug, PartialEq)]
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
    /// Ours, so it can be trusted.
    pub id: String,
    /// An agent's name is its own claim.
    pub name: String,
    scopes: &'static [Scope],
}

impl Caller {
    const OWNER: &str = "owner";

    fn owner() -> Caller {
        use Scope::*;
        let scopes = &[Observe, Screen, Input, Configure, Control];
        Caller {
            role: Role::Person,
            id: Self::OWNER.into(),
            name: "the command line".into(),
            scopes,
        }
    }

    fn hud() -> Caller {
        let scopes = &[Scope::Observe, Scope::Configure, Scope::Control];
        Caller { role: Role::Person, id: "hud".into(), name: "the HUD".into(), scopes }
    }

    pub fn is_owner(&self) -> bool {
        self.id == Self::OWNER
    }

    pub fn has(&self, scope: Scope) -> bool {
        self.scopes.contains(&scope)
    }

    /// An agent of its own, on one connection made with this caller's token.
    pub fn as_agent(&self, connection: &str, name: &str) -> Caller {
        let id = format!("{}/{connection}", self.id);
        Caller { role: Role::Agent, id, name: shorten(name, 48), scopes: self.scopes }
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
