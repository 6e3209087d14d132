//! The person's view of agents: what they do, what they did, and cutting one off.

use base64::prelude::{BASE64_STANDARD, Engine};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;

use super::NoParams;
use super::editing::{Edit, Edited, Terms};
use crate::config::Config;
use crate::events::{AgentInfo, to_json};
use crate::ops::telling::Telling;
use crate::ops::{Call, Code, OpResult, find, not_saved};
use crate::rescue::in_background;
use crate::trace::browsing::{self, Turn};

/// What agents did last.
#[derive(Serialize, JsonSchema)]
pub struct AgentActions {
    /// Each an `agent_action` event, the oldest first.
    actions: Vec<Value>,
}

pub async fn list_agent_actions(call: Call, _: NoParams) -> OpResult<AgentActions> {
    Ok(AgentActions { actions: call.roster.actions().iter().map(to_json).collect() })
}

/// The agents.
#[derive(Serialize, JsonSchema)]
pub struct Agents {
    /// The connected ones, then the revoked ones.
    agents: Vec<AgentInfo>,
}

pub async fn list_agents(call: Call, _: NoParams) -> OpResult<Agents> {
    Ok(Agents { agents: call.roster.present() })
}

#[derive(Deserialize, JsonSchema)]
pub struct WhichAgent {
    /// From `list_agents` or the `agents_state` event.
    id: String,
}

/// An agent or token whose access has changed.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct AccessChange<T> {
    #[serde(flatten)]
    subject: T,
    /// Present if it could not be saved.
    warning: Option<String>,
}

/// Ends all that revoked agents hold or have asked for, and saves who they are.
pub async fn enforce<T>(call: Call, subject: T) -> OpResult<AccessChange<T>> {
    call.roster.with_ended_tokens().iter().for_each(|id| call.ops.handle_disconnect(id));
    call.prompts.withdraw(|request| call.roster.is_revoked(&request.caller));
    let saved = in_background(move || call.roster.save().and(call.tokens.clients.save())).await;
    Ok(AccessChange { subject, warning: saved.err().map(|error| not_saved(&error)) })
}

pub async fn revoke_agent(
    call: Call,
    WhichAgent { id }: WhichAgent,
) -> OpResult<AccessChange<AgentInfo>> {
    let gone = || Code::NotFoundResource.because("no such agent is connected; it may have left");
    // One that has left may still have a request waiting.
    _ = call.prompts.asker(&id).map(|asker| call.roster.admit(asker, true));
    let agent = call.roster.revoke(&id).ok_or_else(gone)?;
    call.tokens.clients.revoke(|client| Some(&client.name) == agent.token.as_ref());
    call.helm.handle_disconnect(&id);
    enforce(call, agent).await
}

pub async fn restore_agent(
    call: Call,
    WhichAgent { id }: WhichAgent,
) -> OpResult<AccessChange<AgentInfo>> {
    let unknown =
        || Code::NotFoundResource.because("no revoked agent has that id; `list_agents` has them");
    let agent = call.roster.restore(&id).ok_or_else(unknown)?;
    enforce(call, agent).await
}

/// The traced turns.
#[derive(Serialize, JsonSchema)]
pub struct Traces {
    /// The newest 50, the newest first.
    turns: Vec<Turn>,
    /// Whether calls that do not ask for it are traced.
    enabled: bool,
}

pub async fn list_traces(call: Call, _: NoParams) -> OpResult<Traces> {
    let (root, enabled) = (call.trace.folder(), call.trace.is_enabled());
    Ok(Traces { turns: in_background(move || browsing::turns(&root)).await, enabled })
}

#[derive(Deserialize, JsonSchema)]
pub struct WhichTurn {
    /// From `list_traces`.
    session: String,
    /// From `list_traces`.
    turn: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct WhichTraces {
    /// From `list_traces`.
    session: String,
    /// From `list_traces`. Without it, all of the session's.
    turn: Option<String>,
}

/// What was deleted.
#[derive(Serialize, JsonSchema)]
pub struct DeletedTraces {
    actions: usize,
}

pub async fn delete_trace(call: Call, which: WhichTraces) -> OpResult<DeletedTraces> {
    let root = call.trace.folder();
    match in_background(move || browsing::delete(&root, &which.session, which.turn.as_deref()))
        .await
    {
        Ok(0) => {
            Err(Code::NotFoundResource.because("there is no such trace; list the traces again"))
        }
        Ok(actions) => Ok(DeletedTraces { actions }),
        Err(error) => {
            Err(Code::InternalError.because(format!("the trace cannot be deleted: {error}")))
        }
    }
}

/// One turn's actions.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct TracedTurn {
    actions: Vec<TracedAction>,
    /// How many follow the first 500.
    omitted: Option<usize>,
}

/// One traced call.
#[derive(Serialize, JsonSchema)]
struct TracedAction {
    id: String,
    summary: String,
    operation: &'static str,
    ok: bool,
    /// Unix milliseconds.
    started_at: u64,
    duration_ms: Option<u64>,
    pictures: Vec<&'static str>,
}

pub async fn get_trace(call: Call, which: WhichTurn) -> OpResult<TracedTurn> {
    let root = call.trace.folder();
    let read = move || browsing::actions(&root, &which.session, &which.turn);
    let (actions, omitted) = in_background(read).await;
    let tell = |action: browsing::Action| {
        let operation = find(action.request["operation"].as_str()?)?.name;
        let (params, ok) =
            (action.request["params"].as_object()?, action.evidence["status"] == "success");
        let is_rehearsal =
            action.evidence["simulated"] == true || action.request["params"]["dry_run"] == true;
        Some(TracedAction {
            summary: Telling::of(operation, params).summary(ok, is_rehearsal),
            operation,
            ok,
            started_at: action.started_at,
            duration_ms: action.evidence["durationMs"].as_u64(),
            pictures: action.pictures(),
            id: action.id,
        })
    };
    if actions.is_empty() {
        return Err(Code::NotFoundResource.because("there is no such turn; list the traces again"));
    }
    let actions = actions.into_iter().filter_map(tell).collect();
    Ok(TracedTurn { actions, omitted: (omitted > 0).then_some(omitted) })
}

#[derive(Deserialize, JsonSchema)]
pub struct WhichPicture {
    #[serde(flatten)]
    which: WhichTurn,
    /// An `id` from `get_trace`.
    action: String,
    /// One of that action's `pictures`.
    picture: String,
}

/// A picture from a trace.
#[derive(Serialize, JsonSchema)]
pub struct TracedPicture {
    /// `mime_type`, and `data` in base64.
    image: Value,
}

pub async fn get_trace_picture(call: Call, wanted: WhichPicture) -> OpResult<TracedPicture> {
    let (root, WhichPicture { which, action, picture }) = (call.trace.folder(), wanted);
    let read = move || browsing::picture(&root, [&which.session, &which.turn, &action, &picture]);
    let missing =
        || Code::NotFoundResource.because("there is no such picture; it may have aged out");
    let (mime_type, bytes) = in_background(read).await.ok_or_else(missing)?;
    Ok(TracedPicture {
        image: json!({"mime_type": mime_type, "data": BASE64_STANDARD.encode(bytes)}),
    })
}

#[derive(Deserialize, JsonSchema)]
pub struct Tracing {
    /// Becomes `enabled` under [trace].
    enabled: bool,
    #[serde(flatten)]
    terms: Terms,
}

pub async fn set_tracing(call: Call, Tracing { enabled, terms }: Tracing) -> OpResult<Edited> {
    let propose = move |config: &Config| {
        config.edited(|draft| {
            draft.set_setting("trace", "enabled", enabled.into());
            Ok(())
        })
    };
    let summary = format!("turn tracing {}", if enabled { "on" } else { "off" });
    Edit::new(summary, propose).make(call, terms).await
}
