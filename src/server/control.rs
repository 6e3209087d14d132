//! `/control/*` and `/health`: status, restart, stop and disable.

use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::guard::{lacking, through_hud};
use super::{Server, Shared};
use crate::api::{Code, ControlStatus, GetStatus, NoParams, Scope};
use crate::auth::Caller;
use crate::ops::CallOptions;
use crate::platform::SessionVariables;
use crate::service::{LABEL, Service, managers_session};

#[derive(Clone, PartialEq)]
pub enum Exit {
    Stop,
    /// Carries the desktop session's variables for the new process, if they are known.
    Restart(Option<SessionVariables>),
}

#[derive(Deserialize)]
pub struct Challenge {
    nonce: Option<String>,
}

#[skip_serializing_none]
#[derive(Deserialize, Serialize)]
pub struct HealthAnswer {
    name: String,
    pub proof: Option<String>,
}

/// The answer to a restart, a stop or a disable.
#[skip_serializing_none]
#[derive(Serialize)]
struct ExitAnswer<'a> {
    action: &'a str,
    note: &'a str,
    warning: Option<String>,
}

/// Needs no token. The CLI checks the proof before it sends its token, since another user's
/// program could have taken the port.
pub async fn health(
    State(server): Shared,
    Query(challenge): Query<Challenge>,
) -> Json<HealthAnswer> {
    let proof = challenge.nonce.map(|it| server.ops.parts.tokens.prove(server.settings.port, &it));
    Json(HealthAnswer { name: "padhelm".to_owned(), proof })
}

pub async fn status(State(server): Shared, Extension(caller): Extension<Caller>) -> Response {
    if let Some(refusal) = lacking(&caller, Scope::Control) {
        return refusal;
    }
    match server.ops.call::<GetStatus>(&caller, CallOptions::default(), NoParams {}).await {
        Ok(status) => Json(ControlStatus {
            status,
            revoked: server.ops.parts.roster.revoked(),
            label: LABEL.to_owned(),
            service: Service::installed(&server.settings.home).is_some(),
            open_sessions: server.mcp.open_sessions().await,
        })
        .into_response(),
        Err(error) => super::refuse(StatusCode::FORBIDDEN, error.code, error.message),
    }
}

/// The query may hold the environment variables of the caller's desktop session.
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
    let note = "padhelm will be back in a moment, on the same port";
    exit(&server, &caller, Exit::Restart(session), "restart", note)
}

pub async fn stop(State(server): Shared, Extension(caller): Extension<Caller>) -> Response {
    exit(
        &server,
        &caller,
        Exit::Stop,
        "stop",
        "padhelm is stopping; run `padhelm` to start it again",
    )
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
    exit(&server, &caller, Exit::Stop, "disable", &note)
}

/// Asks the daemon to exit. The response is still sent, since shutdown waits for open requests.
fn exit(server: &Server, caller: &Caller, exit: Exit, action: &str, note: &str) -> Response {
    lacking(caller, Scope::Control).unwrap_or_else(|| {
        let unsaved = (exit == Exit::Stop).then(|| server.settings.home.mark_stopped().err());
        let warning =
            unsaved.flatten().map(|error| format!("an agent could start padhelm again: {error}"));
        // A full channel means that the daemon is already exiting.
        _ = server.settings.exits.try_send(exit);
        Json(ExitAnswer { action, note, warning }).into_response()
    })
}
