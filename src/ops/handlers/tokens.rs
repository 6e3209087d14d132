//! Tokens for HTTP clients.

use super::agents::AccessControl;
use super::*;
use crate::auth::{MAX_CLIENTS, Tokens};
use crate::events::now_ms;

handlers! { ListTokens => list_tokens, CreateToken => create_token, RevokeToken => revoke_token }

/// Requires the owner's token, so that the HUD cannot give itself more scopes.
fn require_owner(call: &CallContext) -> OpResult<()> {
    let refusal =
        || ErrorCode::PermissionDenied.with_message("tokens are managed with the owner's token");
    call.caller.is_owner().then_some(()).ok_or_else(refusal)
}

async fn list_tokens(call: CallContext, tokens: Arc<Tokens>, _: NoParams) -> OpResult<TokenList> {
    require_owner(&call).map(|()| TokenList { tokens: tokens.clients.list() })
}

async fn create_token(
    call: CallContext,
    access: AccessControl,
    CreateTokenParams { name, scopes }: CreateTokenParams,
) -> OpResult<AccessChange<MintedToken>> {
    require_owner(&call)?;
    let name = name.trim().to_owned();
    let known = access.tokens.clients.list();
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
        return Err(ErrorCode::RateLimitExceeded
            .with_message(format!("there are {MAX_CLIENTS} tokens; revoke some")));
    }
    let client = ClientToken { name, scopes, created_at: now_ms() };
    let token = access.tokens.clients.create_token(client.clone());
    access.apply_and_save(MintedToken { token, client }).await
}

async fn revoke_token(
    call: CallContext,
    access: AccessControl,
    TokenName { name }: TokenName,
) -> OpResult<AccessChange<ClientToken>> {
    require_owner(&call)?;
    let revoked =
        access.tokens.clients.revoke(|client| client.name.eq_ignore_ascii_case(name.trim())).pop();
    let unknown = "no token has that name; `padhelm token list` shows them";
    access
        .apply_and_save(revoked.ok_or_else(|| ErrorCode::NotFoundResource.with_message(unknown))?)
        .await
}
