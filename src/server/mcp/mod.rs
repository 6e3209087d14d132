//! MCP: streamable HTTP for every protocol revision, and a socket for each stdio bridge.

mod sessions;
mod tools;

use std::sync::Arc;

use axum::Extension;
use axum::extract::ws::{Message, WebSocket};
use axum::extract::{Query, Request, State, WebSocketUpgrade};
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::{SinkExt, StreamExt, stream};
use rmcp::ServiceExt;
use rmcp::model::{ClientJsonRpcMessage, ErrorData, ServerJsonRpcMessage};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use serde::Deserialize;
use tokio::sync::{Semaphore, mpsc};
use tools::{Connection, Tools};

use super::{Settings, Shared, guard, refuse};
use crate::auth::{Caller, secret};
use crate::home::Shelf;
use crate::ops::{Code, MAX_REQUEST_BYTES, Mode, Ops};

const MAX_OPEN_SESSIONS: usize = 1024;
const MAX_BRIDGES: usize = 1024;

pub struct Endpoint {
    http: StreamableHttpService<Tools, LocalSessionManager>,
    sessions: Arc<LocalSessionManager>,
    bridges: Arc<Semaphore>,
}

/// A client's options, which hold for its connection alone.
#[derive(Deserialize)]
pub struct Options {
    mode: Option<Mode>,
}

impl Endpoint {
    pub fn new(ops: &Arc<Ops>, shelf: &Shelf, settings: &Settings) -> Endpoint {
        let hosts = guard::own_hosts(settings.port);
        let mut config = StreamableHttpServerConfig::default()
            .with_allowed_origins(hosts.iter().map(|host| format!("http://{host}")))
            .with_allowed_hosts(hosts)
            .with_max_request_body_bytes(MAX_REQUEST_BYTES)
            // Its empty first event trips clients that expect JSON in every one.
            .with_sse_retry(None)
            .with_cancellation_token(settings.closing.child_token());
        config.session_store = Some(Arc::new(sessions::Store::open(shelf)));
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.sse_retry = None;
        let (sessions, ops) = (Arc::new(sessions), ops.clone());
        let http = StreamableHttpService::new(
            move || Ok(Tools::new(ops.clone(), None)),
            sessions.clone(),
            config,
        );
        Endpoint { http, sessions, bridges: Arc::new(Semaphore::new(MAX_BRIDGES)) }
    }

    pub async fn open_sessions(&self) -> usize {
        self.sessions.sessions.read().await.len() + MAX_BRIDGES - self.bridges.available_permits()
    }
}

fn too_many() -> Response {
    refuse(
        StatusCode::TOO_MANY_REQUESTS,
        Code::RateLimitExceeded,
        "too many MCP clients are connected; close some",
    )
}

pub async fn streamable_http(
    State(server): Shared,
    Extension(holder): Extension<Caller>,
    Query(options): Query<Options>,
    mut request: Request,
) -> Response {
    let [id, method] = ["mcp-session-id", "mcp-method"]
        .map(|name| Some(request.headers().get(name)?.to_str().ok()?.to_owned()));
    // A stateless request names its method in a header, and opens no session.
    let opens_session = request.method() == Method::POST
        && id.is_none()
        && method.is_none_or(|method| method == "initialize");
    if opens_session && server.mcp.sessions.sessions.read().await.len() >= MAX_OPEN_SESSIONS {
        return too_many();
    }
    let mode = options.mode.unwrap_or(server.settings.mode);
    request.extensions_mut().insert(Connection { holder, id, mode });
    server.mcp.http.handle(request).await.into_response()
}

/// One JSON-RPC message to a frame. The socket is the session: its caller is an agent of its own,
/// and ends the moment the bridge does.
pub async fn bridge(
    State(server): Shared,
    Extension(holder): Extension<Caller>,
    Query(options): Query<Options>,
    upgrade: WebSocketUpgrade,
) -> Response {
    let Ok(place) = server.mcp.bridges.clone().try_acquire_owned() else { return too_many() };
    let mode = options.mode.unwrap_or(server.settings.mode);
    let tools =
        Tools::new(server.ops.clone(), Some(Connection { holder, id: Some(secret::<8>()), mode }));
    let upgrade = upgrade.read_buffer_size(8192).max_message_size(MAX_REQUEST_BYTES);
    upgrade.on_upgrade(async move |socket| {
        let _place = place;
        server.settings.closing.run_until_cancelled(serve_bridge(tools, socket)).await;
    })
}

async fn serve_bridge(tools: Tools, socket: WebSocket) {
    let (mut outgoing, mut incoming) = socket.split();
    let (requests, mut requested) = mpsc::channel::<ClientJsonRpcMessage>(16);
    let (replies, mut replied) = mpsc::channel::<ServerJsonRpcMessage>(16);
    let transport = (
        tokio_util::sync::PollSender::new(replies.clone()),
        stream::poll_fn(move |context| requested.poll_recv(context)),
    );
    // Dropping this cancels whatever the bridge's client still had running.
    let serve = async { tools.serve(transport).await.ok()?.waiting().await.ok() };
    let read = async {
        while let Some(Ok(frame)) = incoming.next().await {
            let Message::Text(text) = frame else { continue };
            match serde_json::from_str(&text) {
                Ok(message) => requests.send(message).await.ok()?,
                Err(_) => replies.send(invalid_request(&text)).await.ok()?,
            }
        }
        Some(())
    };
    let write = async {
        while let Some(reply) = replied.recv().await {
            outgoing.send(Message::text(serde_json::to_string(&reply).ok()?)).await.ok()?;
        }
        Some(())
    };
    tokio::select! {
        _ = serve => {}
        _ = read => {}
        _ = write => {}
    }
}

fn invalid_request(text: &str) -> ServerJsonRpcMessage {
    let message: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
    let id = serde_json::from_value(message["id"].clone()).ok();
    ServerJsonRpcMessage::error(ErrorData::invalid_request("this is not an MCP message", None), id)
}
