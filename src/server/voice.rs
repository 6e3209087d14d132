//! `POST /voice-command`, for dictation apps and scripts.

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::json;

use super::ServerState;
use crate::api::{
    ErrorCode, EventSource, OpError, OpResult, SubmitVoiceCommand, VoiceCommandParams,
};
use crate::auth::Caller;
use crate::ops::CallOptions;
use crate::text::shorten;

#[derive(Deserialize)]
struct VoiceCommandBody {
    text: Option<String>,
}

/// Accepts plain text or `{"text": …}`, whatever the content type.
fn parse_body(body: &[u8]) -> OpResult<String> {
    let text = str::from_utf8(body).map_err(|_| OpError::invalid("text", "it is not UTF-8"))?;
    let text = text.trim_start_matches('\u{feff}').trim();
    if !text.starts_with('{') {
        return Ok(text.into());
    }
    let unreadable = |error| {
        OpError::invalid(
            "text",
            format!("a body that begins with a brace must be JSON with a `text`: {error}"),
        )
    };
    let body: VoiceCommandBody = serde_json::from_str(text).map_err(unreadable)?;
    body.text.ok_or_else(|| OpError::missing("text", "submit_voice_command"))
}

pub async fn command(
    State(server): ServerState,
    Extension(caller): Extension<Caller>,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let source = headers.get("x-source").and_then(|source| source.to_str().ok()).unwrap_or("http");
    let submitted = async {
        let from = EventSource::new(shorten(source, 64));
        let params = VoiceCommandParams { text: parse_body(&body)?, wait: false, from };
        server.ops.call::<SubmitVoiceCommand>(&caller, CallOptions::default(), params).await
    };
    match submitted.await {
        Ok(done) => {
            Json(json!({"received": true, "text": done.text, "id": done.id})).into_response()
        }
        Err(error) => {
            let status = match error.code {
                ErrorCode::RateLimitExceeded => StatusCode::TOO_MANY_REQUESTS,
                ErrorCode::PermissionDenied => StatusCode::FORBIDDEN,
                _ => StatusCode::BAD_REQUEST,
            };
            (status, Json(json!({"error": error.message}))).into_response()
        }
    }
}
