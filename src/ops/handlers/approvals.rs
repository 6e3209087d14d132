//! Holding an agent's change until the person allows it, and the person's two answers.

use std::collections::VecDeque;
use std::time::{Duration, UNIX_EPOCH};

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;

use crate::auth::{Role, secret, sha256};
use crate::events::{Event, Trouble, Verdict, to_json};
use crate::ops::{Call, Code, OpError, OpResult, Params};
use crate::prompts::{MAX_WAITING, Prompt, Request, SHOWN_FOR};

const MAX_REMEMBERED: usize = 64;
/// How long the person's yes waits to tell whether the change then failed.
const FAILS_WITHIN: Duration = Duration::from_secs(1);
/// They do not say what is to be changed.
const INCIDENTAL: [&str; 4] = ["confirmation_token", "source", "revision", "timeout_ms"];

pub struct Asked {
    /// Completes "the agent asks to".
    pub summary: String,
    /// All that a yes allows, as the person is shown it.
    pub content: Vec<String>,
    /// The content may be something that the person has taken out of the config.
    pub is_private: bool,
}

/// A parameter of each operation that may wait for an approval. `inquire` answers a call with it.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct Inquiry {
    /// From a CONFIRMATION_REQUIRED answer, to learn how the request ended. Nothing is changed then.
    #[serde(rename = "confirmation_token")]
    _token: Option<String>,
}

/// The newest requests, for agents that ask how theirs ended.
#[derive(Default)]
pub struct Requests(Mutex<VecDeque<Remembered>>);

#[derive(Clone)]
struct Remembered {
    token: String,
    agent: String,
    operation: &'static str,
    params: Params,
    outcome: Shared<BoxFuture<'static, OpResult>>,
}

impl Requests {
    fn find(&self, token: &str) -> Option<Remembered> {
        self.0.lock().iter().find(|request| request.token == token).cloned()
    }
}

pub fn crowded() -> OpError {
    Code::RateLimitExceeded
        .because(format!("{MAX_WAITING} requests are waiting for the person; try again later"))
}

pub fn apply_to(call: &Call) -> bool {
    call.caller.role != Role::Person && call.prompts.are_approvals_on()
}

/// `apply` runs on approval, with no further call. Returns what the agent is told now.
pub fn ask<T: Serialize>(
    call: &Call,
    Asked { summary, content, is_private }: Asked,
    apply: impl Future<Output = OpResult<T>> + Send + 'static,
) -> OpError {
    let (agent, operation) = (call.caller.id.clone(), call.operation);
    let request = Request {
        id: format!("conf_{}", secret::<16>()),
        caller: call.caller.clone(),
        summary: summary.clone(),
        content: content.clone(),
        change: sha256(&json!([agent, operation, summary, content]).to_string()),
        choices: Vec::new(),
        shown_for: SHOWN_FOR,
        is_private,
    };
    let Some(ticket) = call.prompts.ask(request) else { return crowded() };
    if let Some(reply) = ticket.reply {
        let (events, label) = (call.events.clone(), summary.clone());
        let report = move |error: &OpError| {
            let (control, message) = ("approved request".to_owned(), error.message.clone());
            events.publish(Event::ActionFailed(Trouble { control, label, message }));
        };
        let outcome = async move {
            match reply.await.map(|reply| reply.0) {
                Ok(Verdict::Approved) => apply.await.map(to_json).inspect_err(report),
                Ok(Verdict::Expired) => Err(Code::TokenExpired
                    .because("the person did not answer in time; call again without the token")),
                Ok(Verdict::Denied) | Err(_) => {
                    Err(Code::PermissionDenied.because("the person denied this change"))
                }
            }
        };
        let outcome = outcome.boxed().shared();
        tokio::spawn(outcome.clone());
        let (token, params) =
            (ticket.id.clone(), call.params.as_deref().cloned().unwrap_or_default());
        let mut all = call.ops.requests.0.lock();
        all.truncate(MAX_REMEMBERED - 1);
        all.push_front(Remembered { token, agent, operation, params, outcome });
    }
    let message = "nothing has changed yet: ask the person to approve this, and it then takes effect by itself";
    let expires_at =
        humantime::format_rfc3339_millis(UNIX_EPOCH + Duration::from_millis(ticket.expires_at));
    Code::ConfirmationRequired.because(message).with(json!({
        "operation": operation,
        "danger_level": "dangerous",
        "reasons": if is_private { vec![summary.clone()] } else { content },
        "confirmation_message": format!("{} asks to {summary}", call.caller.name),
        "confirmation_token": ticket.id,
        "expires_at": expires_at.to_string(),
    }))
}

/// What came of a request. This changes nothing: the token only names it.
pub async fn inquire(call: &Call, token: &str, params: &Params) -> OpResult {
    let unknown = || Code::TokenInvalid.because("no request has this token; call again without it");
    let request = call.ops.requests.find(token).ok_or_else(unknown)?;
    let mut given = params.iter().filter(|(name, _)| !INCIDENTAL.contains(&name.as_str()));
    if request.operation != call.operation
        || (request.agent != call.caller.id && call.caller.role != Role::Person)
        || given.any(|(name, value)| request.params.get(name) != Some(value))
    {
        return Err(Code::TokenScopeMismatch
            .because("this token is for another change or agent; call again without it"));
    } else if call.prompts.is_waiting(token) {
        return Err(Code::ConfirmationRequired
            .because("nothing has changed yet: the person has still to approve this")
            .with(json!({"operation": call.operation, "confirmation_token": token})));
    }
    request.outcome.await
}

#[derive(Deserialize, JsonSchema)]
pub struct Which {
    /// Answers only if this request is the one on show.
    id: Option<String>,
}

/// The request that was answered.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Decision {
    verdict: Verdict,
    id: String,
    caller: String,
    summary: String,
    content: Vec<String>,
    /// Present if it was approved, and then failed.
    warning: Option<String>,
}

pub async fn approve_request(call: Call, which: Which) -> OpResult<Decision> {
    let mut decision = decide(&call, which, Verdict::Approved)?;
    if let Some(request) = call.ops.requests.find(&decision.id)
        && let Ok(Err(error)) = tokio::time::timeout(FAILS_WITHIN, request.outcome).await
    {
        decision.warning = Some(format!("it was not carried out: {}", error.message));
    }
    Ok(decision)
}

pub async fn deny_request(call: Call, which: Which) -> OpResult<Decision> {
    decide(&call, which, Verdict::Denied)
}

fn decide(call: &Call, which: Which, verdict: Verdict) -> OpResult<Decision> {
    let shown = call.prompts.shown().filter(|shown| matches!(shown.prompt, Prompt::Approval(_)));
    match shown.and_then(|shown| call.prompts.decide(&which.id.unwrap_or(shown.id), verdict, None))
    {
        Some((Request { id, caller, summary, content, .. }, given)) if given == verdict => {
            Ok(Decision { verdict, id, caller: caller.name, summary, content, warning: None })
        }
        _ => {
            Err(Code::NotFoundResource
                .because("no such request is waiting; each expires after 60 s"))
        }
    }
}
