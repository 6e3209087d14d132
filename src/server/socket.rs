//! `/events`: the event stream over a WebSocket.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{CloseFrame, Message, WebSocket, close_code};
use axum::extract::{State, WebSocketUpgrade};
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use futures_util::{SinkExt, StreamExt};
use serde::Deserialize;
use tokio::time::timeout;

use super::{HttpServer, ServerState, guard};
use crate::api::Scope;
use crate::auth::Caller;
use crate::engine::PadSurface;
use crate::events::{EventFeed, now_ms};

const TOKEN_TIMEOUT: Duration = Duration::from_secs(5);
/// A client that reads nothing for this long is dropped.
const SEND_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_INCOMING_BYTES: usize = 4096;
const CLOSE_BAD_TOKEN: u16 = 4401;

#[derive(Deserialize)]
struct AuthFrame {
    token: String,
}

type CloseReason = (u16, &'static str);

pub async fn events(
    State(server): ServerState,
    headers: HeaderMap,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Response {
    let program = guard::authenticate_bearer(&server, &headers);
    // The guard has already rejected every Origin but our own.
    let is_page =
        headers.contains_key(header::ORIGIN) && !headers.contains_key(header::AUTHORIZATION);
    if program.is_none() && !is_page {
        return guard::unauthorized();
    }
    let upgrade = match upgrade {
        Ok(upgrade) => {
            upgrade.read_buffer_size(MAX_INCOMING_BYTES).max_message_size(MAX_INCOMING_BYTES)
        }
        Err(rejection) => return rejection.into_response(),
    };
    // Subscribe before the handshake ends, so that a client misses no event that it then causes.
    let feed = program.map(|caller| subscribe(&server, Some(caller)));
    upgrade.max_frame_size(MAX_INCOMING_BYTES).on_upgrade(async move |mut socket| {
        let feed = match feed {
            Some(feed) => feed,
            None => subscribe(&server, authenticate_first_frame(&server, &mut socket).await),
        };
        let (code, reason) = match feed {
            Ok((caller, feed)) => {
                let relayed = caller.revoked.run_until_cancelled(relay(&server, feed, &mut socket));
                let close_reason =
                    relayed.await.unwrap_or((CLOSE_BAD_TOKEN, "the token was revoked"));
                if is_page {
                    server
                        .ops
                        .services
                        .engine
                        .lock()
                        .release_all_keys(PadSurface::Screen, Instant::now());
                }
                close_reason
            }
            Err(close_reason) => close_reason,
        };
        let close = Message::Close(Some(CloseFrame { code, reason: reason.into() }));
        // Best effort: the socket is dropped either way.
        _ = timeout(Duration::from_millis(200), async {
            (socket.send(close).await, socket.flush().await)
        })
        .await;
    })
}

fn subscribe(
    server: &HttpServer,
    caller: Option<Caller>,
) -> Result<(Caller, EventFeed), CloseReason> {
    let caller = caller
        .filter(|caller| caller.has(Scope::Observe))
        .ok_or((CLOSE_BAD_TOKEN, "a valid token must come first"))?;
    Ok((
        caller,
        server.ops.services.events.subscribe().ok_or((close_code::AGAIN, "too many clients"))?,
    ))
}

async fn authenticate_first_frame(server: &HttpServer, socket: &mut WebSocket) -> Option<Caller> {
    let message = timeout(TOKEN_TIMEOUT, socket.recv()).await.ok()??.ok()?;
    let frame: AuthFrame = serde_json::from_slice(&message.into_data()).ok()?;
    server.ops.services.tokens.authenticate(&frame.token, now_ms())
}

async fn relay(server: &HttpServer, mut feed: EventFeed, socket: &mut WebSocket) -> CloseReason {
    loop {
        tokio::select! {
            biased;
            batch = feed.next_batch() => {
                let sent = !batch.is_empty() && timeout(SEND_TIMEOUT, send(socket, batch)).await == Ok(true);
                if !sent {
                    return (close_code::POLICY, "too slow to keep up with the events");
                }
            }
            incoming = socket.recv() => {
                if matches!(incoming, None | Some(Err(_) | Ok(Message::Close(_)))) {
                    return (close_code::NORMAL, "");
                }
            }
            () = server.settings.closing.cancelled() => return (close_code::AWAY, "padhelm is closing"),
        }
    }
}

async fn send(socket: &mut WebSocket, batch: Vec<Arc<str>>) -> bool {
    let mut messages = futures_util::stream::iter(batch).map(|text| Ok(Message::text(&*text)));
    socket.send_all(&mut messages).await.is_ok()
}
