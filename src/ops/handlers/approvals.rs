//! Holding an agent's change until the person allows it, and the person's two answers.

use std::time::{Duration, UNIX_EPOCH};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::auth::{Role, secret, sha256};
use crate::events::Verdict;
use crate::keymap::Action;
use crate::ops::{Call, Code, OpError, OpResult};
use crate::prompts::{MAX_WAITING, Prompt, Request, SHOWN_FOR};

pub struct Asked {
    pub operation: &'static str,
    /// Completes "the agent asks to".
    pub summary: String,
    pub actions: Vec<Action>,
    /// The same for the same change, and for no other.
    pub identity: String,
}

pub fn crowded() -> OpError {
    Code::RateLimitExceeded
        .because(format!("{MAX_WAITING} requests are waiting for the person; try again later"))
}

pub fn is_needed(call: &Call, actions: &[Action]) -> bool {
    call.caller.role != Role::Person && !call.prompts.unapproved(actions.iter()).is_empty()
}

/// Applies the change now if it needs no approval. Otherwise it is applied on approval, with no
/// further call, and this one answers `CONFIRMATION_REQUIRED`.
pub fn once_allowed<T>(
    call: &Call,
    change: Asked,
    apply: impl FnOnce() -> T + Send + 'static,
) -> OpResult<T> {
    if is_needed(call, &change.actions) {
        Err(ask(call, change, |_| drop(apply())))
    } else {
        Ok(apply())
    }
}

/// Returns what the agent is told. `apply` is given the request's token.
pub fn ask(call: &Call, change: Asked, apply: impl FnOnce(String) + Send + 'static) -> OpError {
    let content = call.prompts.unapproved(change.actions.iter());
    let request = Request {
        id: format!("conf_{}", secret::<16>()),
        caller: call.caller.name.clone(),
        summary: change.summary.clone(),
        content: content.clone(),
        change: change_hash(change.operation, &change.identity),
        choices: Vec::new(),
        shown_for: SHOWN_FOR,
    };
    let Some(ticket) = call.prompts.ask(request) else { return crowded() };
    if let Some((reply, token)) = ticket.reply.zip(Some(ticket.id.clone())) {
        tokio::spawn(async {
            reply.await.is_ok_and(|it| it.0 == Verdict::Approved).then(|| apply(token))
        });
    }
    let message = "nothing has changed yet: ask the person to approve this, and it then takes effect by itself";
    let expires_at =
        humantime::format_rfc3339_millis(UNIX_EPOCH + Duration::from_millis(ticket.expires_at));
    Code::ConfirmationRequired.because(message).with(json!({
        "operation": change.operation,
        "danger_level": "dangerous",
        "reasons": content,
        "confirmation_message": format!("{} asks to {}", call.caller.name, change.summary),
        "confirmation_token": ticket.id,
        "expires_at": expires_at.to_string(),
    }))
}

fn change_hash(operation: &str, identity: &str) -> String {
    sha256(&format!("{operation} {identity}"))
}

/// Succeeds if the request was approved, and changes nothing. The token proves nothing, since the
/// agent was handed it: it only names a request.
pub fn inquire(
    call: &Call,
    operation: &str,
    token: &str,
    identity: Option<String>,
) -> OpResult<()> {
    let expected = identity.map(|identity| change_hash(operation, &identity));
    Err(match call.prompts.lookup(token) {
        None => Code::TokenInvalid.because("no request has this token; call again without it"),
        Some((change, _)) if expected.is_some_and(|expected| expected != change) => {
            Code::TokenScopeMismatch
                .because("this token is for another change; call again without it")
        }
        Some((_, Some(Verdict::Denied))) => {
            Code::PermissionDenied.because("the person denied this change")
        }
        Some((_, Some(Verdict::Expired))) => Code::TokenExpired
            .because("the person did not answer in time; call again without the token"),
        Some((_, None)) => Code::ConfirmationRequired
            .because("nothing has changed yet: the person has still to approve this")
            .with(json!({"operation": operation, "confirmation_token": token})),
        Some((_, Some(Verdict::Approved))) => return Ok(()),
    })
}

#[derive(Deserialize, JsonSchema)]
pub struct Which {
    /// Answers only if this request is the one on show.
    id: Option<String>,
}

/// The request that was answered.
#[derive(Serialize, JsonSchema)]
pub struct Decision {
    verdict: Verdict,
    id: String,
    caller: String,
    summary: String,
    content: Vec<String>,
}

pub async fn approve_request(call: Call, which: Which) -> OpResult<Decision> {
    decide(&call, which, Verdict::Approved)
}

pub async fn deny_request(call: Call, which: Which) -> OpResult<Decision> {
    decide(&call, which, Verdict::Denied)
}

fn decide(call: &Call, which: Which, verdict: Verdict) -> OpResult<Decision> {
    let shown = call.prompts.shown().filter(|shown| matches!(shown.prompt, Prompt::Approval(_)));
    match shown.and_then(|shown| call.prompts.decide(&which.id.unwrap_or(shown.id), verdict, None))
    {
        Some((Request { id, caller, summary, content, .. }, given)) if given == verdict => {
            Ok(Decision { verdict, id, caller, summary, content })
        }
        _ => {
            Err(Code::NotFoundResource
                .because("no such request is waiting; each expires after 60 s"))
        }
    }
}
