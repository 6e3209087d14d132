//! `/control/*` and `/health`: the daemon's own life.

use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::{Value, json};

use super::guard::{lacking, through_hud};
use super::{Server, Shared};
use crate::auth::{Caller, Scope};
use crate::events::to_json;
use crate::ops::{Code, Door, Params};
use crate::platform::SessionVariables;
use crate::service::{LABEL, Service, managers_session};

#[derive(Clone, PartialEq)]
pub enum Exit {
    Stop,
    /// On the desktop that is there now, if that is known.
    Restart(Option<SessionVariables>),
}

#[derive(Deserialize)]
pub struct Challenge {
    nonce: Option<String>,
}

/// Needs no token. Commands ask for the proof before they send theirs, since another user's
/// program could have taken the port.
pub async fn health(State(server): Shared, Query(challenge): Query<Challenge>) -> Json<Value> {
    let mut answer = json!({"name": "padhelm"});
    if let Some(nonce) = challenge.nonce {
        answer["proof"] = server.ops.parts.tokens.prove(server.settings.port, &nonce).into();
    }
    Json(answer)
}

pub async fn status(State(server): Shared, Extension(caller): Extension<Caller>) -> Response {
    if let Some(refusal) = lacking(&caller, Scope::Control) {
        return refusal;
    }
    match server.ops.call(&caller, Door::default(), "get_status", Params::new()).await {
        Ok(mut status) => {
            status["revoked"] = to_json(server.ops.parts.roster.revoked());
            status["label"] = LABEL.into();
            status["service"] = Service::installed(&server.settings.home).is_some().into();
            status["open_sessions"] = server.mcp.open_sessions().await.into();
            Json(status).into_response()
        }
        Err(error) => super::refuse(StatusCode::FORBIDDEN, error.code, error.message),
    }
}

/// The query may hold the variables of the desktop that the caller is on.
pub async fn restart(
    State(server): Shared,
    Extension(caller): Extension<Caller>,
    Query(variables): Query<Vec<(String, String)>>,
) -> Response {
    if let Some(refusal) = through_hud(&server, &caller) {
        return refusal;
    }
    let session = match SessionVariables::among(variables) {
        None if caller.has(Scope::Control) => managers_session(&server.settings.home).await,
        given => given,
    };
    let answer =
        json!({"action": "restart", "note": "padhelm will be back in a moment, on the same port"});
    exit(&server, &caller, Exit::Restart(session), answer)
}

pub async fn stop(State(server): Shared, Extension(caller): Extension<Caller>) -> Response {
    let answer =
        json!({"action": "stop", "note": "padhelm is stopping; run `padhelm` to start it again"});
    exit(&server, &caller, Exit::Stop, answer)
}

pub async fn disable(State(server): Shared, Extension(caller): Extension<Caller>) -> Response {
    if let Some(refusal) =
        lacking(&caller, Scope::Control).or_else(|| through_hud(&server, &caller))
    {
        return refusal;
    }
    let note = match Service::installed(&server.settings.home) {
        None => {
            "padhelm is stopping. No service is installed, so `padhelm` starts it again".to_owned()
        }
        Some(service) => match service.disable().await {
            Ok(()) => format!(
                "padhelm is stopping, and stays off at login. To undo that, run: {}",
                service.enable_command()
            ),
            Err(error) => {
                let message =
                    format!("the service was not disabled, and padhelm runs on: {error:#}");
                return super::refuse(
                    StatusCode::INTERNAL_SERVER_ERROR,
                    Code::InternalError,
                    message,
                );
            }
        },
    };
    exit(&server, &caller, Exit::Stop, json!({"action": "disable", "note": note}))
}

/// The answer still goes out: the server finishes its requests before it ends.
fn exit(server: &Server, caller: &Caller, exit: Exit, mut answer: Value) -> Response {
    lacking(caller, Scope::Control).unwrap_or_else(|| {
        if exit == Exit::Stop
            && let Err(error) = server.settings.home.mark_stopped()
        {
            answer["warning"] = format!("an agent could start padhelm again: {error}").into();
        }
        // A full channel means that the daemon is on its way out already.
        _ = server.settings.exits.try_send(exit);
        Json(answer).into_response()
    })
}
