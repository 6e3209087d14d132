//! Tokens for HTTP clients.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::NoParams;
use super::overseeing::{AccessChange, enforce};
use crate::auth::{Client, MAX_CLIENTS, Scope};
use crate::events::now_ms;
use crate::ops::{Call, Code, OpError, OpResult};

/// Or the HUD could give itself the scopes that it lacks.
fn need_owner(call: &Call) -> OpResult<()> {
    let refusal = || Code::PermissionDenied.because("tokens are managed with the owner's token");
    call.caller.is_owner().then_some(()).ok_or_else(refusal)
}

/// The minted tokens, without their secrets.
#[derive(Serialize, JsonSchema)]
pub struct TokenList {
    tokens: Vec<Client>,
}

pub async fn list_tokens(call: Call, _: NoParams) -> OpResult<TokenList> {
    need_owner(&call).map(|()| TokenList { tokens: call.tokens.clients.list() })
}

#[derive(Deserialize, JsonSchema)]
pub struct NewToken {
    /// Letters, digits, `.`, `_` and `-`.
    #[schemars(length(max = 48))]
    name: String,
    /// Of observe, screen, input, configure and control. By default all but control.
    scopes: Option<Vec<Scope>>,
}

/// A new token. It is never shown again.
#[derive(Serialize, JsonSchema)]
pub struct MintedToken {
    token: String,
    #[serde(flatten)]
    client: Client,
}

pub async fn create_token(
    call: Call,
    NewToken { name, scopes }: NewToken,
) -> OpResult<AccessChange<MintedToken>> {
    need_owner(&call)?;
    let (name, known) = (name.trim().to_owned(), call.tokens.clients.list());
    let mut scopes =
        scopes.unwrap_or(vec![Scope::Observe, Scope::Screen, Scope::Input, Scope::Configure]);
    scopes.sort();
    scopes.dedup();
    if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "._-".contains(c)) {
        return Err(OpError::invalid("name", "use letters, digits, `.`, `_` and `-`"));
    } else if known.iter().any(|client| client.name.eq_ignore_ascii_case(&name)) {
        return Err(OpError::invalid(
            "name",
            format!("there is a token `{name}`; revoke it, or choose another name"),
        ));
    } else if scopes.is_empty() {
        return Err(OpError::invalid("scopes", "a token without a scope could do nothing"));
    } else if known.len() >= MAX_CLIENTS {
        return Err(
            Code::RateLimitExceeded.because(format!("there are {MAX_CLIENTS} tokens; revoke some"))
        );
    }
    let client = Client { name, scopes, created_at: now_ms() };
    let token = call.tokens.clients.mint(client.clone());
    enforce(call, MintedToken { token, client }).await
}

#[derive(Deserialize, JsonSchema)]
pub struct Named {
    /// As `list_tokens` gives it.
    name: String,
}

pub async fn revoke_token(call: Call, Named { name }: Named) -> OpResult<AccessChange<Client>> {
    need_owner(&call)?;
    let revoked =
        call.tokens.clients.revoke(|client| client.name.eq_ignore_ascii_case(name.trim())).pop();
    let unknown = "no token has that name; `padhelm token list` shows them";
    enforce(call, revoked.ok_or_else(|| Code::NotFoundResource.because(unknown))?).await
}
