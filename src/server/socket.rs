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

use super::{Server, Shared, guard};
use crate::api::Scope;
use crate::auth::Caller;
use crate::engine::Surface;
use crate::events::{Feed, now_ms};

const TOKEN_WITHIN: Duration = Duration::from_secs(5);
/// A client that reads nothing for this long is dropped.
const STALLED_AFTER: Duration = Duration::from_secs(5);
const MAX_INCOMING_BYTES: usize = 4096;
const BAD_TOKEN: u16 = 4401;

#[derive(Deserialize)]
struct FirstFrame {
    token: String,
}

type Farewell = (u16, &'static str);

pub async fn events(
    State(server): Shared,
    headers: HeaderMap,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Response {
    let program = guard::bearer(&server, &headers);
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
            None => subscribe(&server, first_frame(&server, &mut socket).await),
        };
        let (code, reason) = match feed {
            Ok((caller, feed)) => {
                let relayed = caller.revoked.run_until_cancelled(relay(&server, feed, &mut socket));
                let farewell = relayed.await.unwrap_or((BAD_TOKEN, "the token was revoked"));
                if is_page {
                    server.ops.parts.engine.lock().let_go_of_all(Surface::Screen, Instant::now());
                }
                farewell
            }
            Err(farewell) => farewell,
        };
        let close = Message::Close(Some(CloseFrame { code, reason: reason.into() }));
        // Best effort: the socket is dropped either way.
        _ = timeout(Duration::from_millis(200), async {
            (socket.send(close).await, socket.flush().await)
        })
        .await;
    })
}

fn subscribe(server: &Server, caller: Option<Caller>) -> Result<(Caller, Feed), Farewell> {
    let caller = caller
        .filter(|caller| caller.has(Scope::Observe))
        .ok_or((BAD_TOKEN, "a valid token must come first"))?;
    Ok((
        caller,
        server.ops.parts.events.subscribe().ok_or((close_code::AGAIN, "too many clients"))?,
    ))
}

async fn first_frame(server: &Server, socket: &mut WebSocket) -> Option<Caller> {
    let message = timeout(TOKEN_WITHIN, socket.recv()).await.ok()??.ok()?;
    let frame: FirstFrame = serde_json::from_slice(&message.into_data()).ok()?;
    server.ops.parts.tokens.authenticate(&frame.token, now_ms())
}

async fn relay(server: &Server, mut feed: Feed, socket: &mut WebSocket) -> Farewell {
    loop {
        tokio::select! {
            biased;
            batch = feed.next_batch() => {
                let sent = !batch.is_empty() && timeout(STALLED_AFTER, send(socket, batch)).await == Ok(true);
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
