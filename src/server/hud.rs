//! Serves the HUD's files, and exchanges a one-time code for a HUD token.

use std::borrow::Cow;
use std::net::SocketAddr;

use axum::Json;
use axum::extract::{ConnectInfo, Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use include_dir::{Dir, include_dir};
use serde::Deserialize;
use serde_json::json;

use super::{ServerState, error_response};
use crate::api::ErrorCode;
use crate::events::now_ms;
use crate::platform::is_from_other_user;
use crate::recovery::run_blocking;

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/hud");

pub async fn index(server: ServerState) -> Response {
    file(server, Path("index.html".to_owned())).await
}

pub async fn file(State(server): ServerState, Path(path): Path<String>) -> Response {
    let is_plain = std::path::Path::new(&path)
        .components()
        .all(|part| matches!(part, std::path::Component::Normal(_)));
    let content = match &server.settings.hud_dir {
        Some(dir) if is_plain => std::fs::read(dir.join(&path)).ok().map(Cow::Owned),
        Some(_) => None,
        None => FILES.get_file(&path).map(|file| Cow::Borrowed(file.contents())),
    };
    let kind = mime_guess::from_path(&path).first_or_octet_stream().to_string();
    match content {
        Some(content) => ([(header::CONTENT_TYPE, kind)], content).into_response(),
        None => error_response(
            StatusCode::NOT_FOUND,
            ErrorCode::NotFoundResource,
            "the HUD has no such file",
        ),
    }
}

#[derive(Deserialize)]
pub struct RedeemRequest {
    code: String,
}

pub async fn redeem_code(
    State(server): ServerState,
    ConnectInfo(client): ConnectInfo<SocketAddr>,
    Json(request): Json<RedeemRequest>,
) -> Response {
    // Every user can see the link in the browser's command line.
    let port = server.settings.port;
    if run_blocking(move || is_from_other_user(client.port(), port)).await {
        let message = "this padhelm belongs to another user; open the link in that user's browser";
        return error_response(StatusCode::FORBIDDEN, ErrorCode::PermissionDenied, message);
    }
    match server.ops.services.tokens.redeem_code(&request.code, now_ms()) {
        Some((token, expires_at)) => {
            Json(json!({"token": token, "expires_at": expires_at})).into_response()
        }
        None => {
            let message = "this link is used up or too old; run `padhelm hud` for a new one";
            error_response(StatusCode::UNAUTHORIZED, ErrorCode::TokenInvalid, message)
        }
    }
}
