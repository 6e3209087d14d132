//! MCP: streamable HTTP for every protocol revision, and a socket for each stdio bridge.

mod aql;
mod aql_request;
mod bridge;
pub mod clawtouch;
mod compat;
pub mod computer_use;
mod query;
mod sessions;
mod tools;

use std::sync::Arc;

pub use aql::mode_from_env;
use axum::Extension;
use axum::extract::{Request, State, WebSocketUpgrade};
use axum::http::{Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use rmcp::model::ListToolsResult;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::Semaphore;
use tools::{McpConnection, McpHandler, Toolset};

use super::{ServerSettings, ServerState, error_response, guard};
use crate::api::{AqlMode, ErrorCode, MAX_REQUEST_BYTES, to_json};
use crate::auth::{Caller, random_hex};
use crate::home::StateStore;
use crate::ops::{CallOptions, Ops};

const MAX_OPEN_SESSIONS: usize = 1024;
const MAX_BRIDGES: usize = 1024;

pub struct McpEndpoint {
    aql: ToolsetRoute,
    clawtouch: ToolsetRoute,
    computer_use: ToolsetRoute,
    sessions: Arc<LocalSessionManager>,
    bridges: Arc<Semaphore>,
    /// Held while a session opens, so that concurrent requests cannot exceed the limit.
    open_session_lock: tokio::sync::Mutex<()>,
}

struct ToolsetRoute {
    tools: McpHandler,
    http: StreamableHttpService<McpHandler, LocalSessionManager>,
}

/// The options of one connection to `/mcp`.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct McpOptions {
    pub mode: Option<AqlMode>,
    #[serde(deserialize_with = "query::deserialize_flag")]
    pub dry_run: bool,
    /// Distinguishes stateless clients that have the same name.
    pub client: Option<String>,
}

impl McpEndpoint {
    pub fn new(ops: &Arc<Ops>, store: &StateStore, settings: &ServerSettings) -> McpEndpoint {
        let hosts = guard::allowed_hosts(settings.port);
        let mut config = StreamableHttpServerConfig::default()
            .with_allowed_origins(hosts.iter().map(|host| format!("http://{host}")))
            .with_allowed_hosts(hosts)
            .with_max_request_body_bytes(MAX_REQUEST_BYTES)
            // The SSE retry setting sends an empty first event, which breaks clients that expect
            // JSON in each.
            .with_sse_retry(None)
            .with_cancellation_token(settings.closing.child_token());
        config.session_store = Some(Arc::new(sessions::McpSessionStore::open(store)));
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.sse_retry = None;
        // By default each answer, screenshots too, is kept for a minute. An answer is its stream's
        // only event, so no client can resume from before it.
        sessions.session_config.completed_cache_ttl = std::time::Duration::from_secs(1);
        let sessions = Arc::new(sessions);
        let clawtouch_state = Arc::default();
        let turns = Arc::default();
        let route = |instructions| {
            let ops = ops.clone();
            let clawtouch_state = Arc::clone(&clawtouch_state);
            let tools = McpHandler {
                ops,
                stopping: settings.stopping.clone(),
                instructions,
                clawtouch_state,
                turns: Arc::clone(&turns),
                connection: None,
            };
            let each = tools.clone();
            let sessions = sessions.clone();
            let http =
                StreamableHttpService::new(move || Ok(each.clone()), sessions, config.clone());
            ToolsetRoute { tools, http }
        };
        let aql = route(aql::INSTRUCTIONS);
        let clawtouch = route(clawtouch::INSTRUCTIONS);
        let computer_use = route(computer_use::INSTRUCTIONS);
        McpEndpoint {
            aql,
            clawtouch,
            computer_use,
            sessions,
            open_session_lock: Default::default(),
            bridges: Arc::new(Semaphore::new(MAX_BRIDGES)),
        }
    }

    fn route(&self, toolset: &Toolset) -> &ToolsetRoute {
        match toolset {
            Toolset::Aql(_) => &self.aql,
            Toolset::Clawtouch(_) => &self.clawtouch,
            Toolset::ComputerUse(_) => &self.computer_use,
        }
    }

    pub async fn open_sessions(&self) -> usize {
        self.sessions.sessions.read().await.len() + MAX_BRIDGES - self.bridges.available_permits()
    }
}

fn too_many_clients() -> Response {
    error_response(
        StatusCode::TOO_MANY_REQUESTS,
        ErrorCode::RateLimitExceeded,
        "too many MCP clients are connected; close some",
    )
}

fn connection(
    uri: &Uri,
    token_owner: Caller,
    settings: &ServerSettings,
) -> anyhow::Result<McpConnection> {
    let (toolset, client) = toolset(uri, settings.mode)?;
    Ok(McpConnection { token_owner, id: client.map(|client| format!("client={client}")), toolset })
}

/// Returns the toolset that the URL selects, and its `client` parameter.
fn toolset(uri: &Uri, default_mode: AqlMode) -> anyhow::Result<(Toolset, Option<String>)> {
    let query = uri.query().unwrap_or_default();
    Ok(if uri.path().starts_with("/mcp/clawtouch") {
        let mut options: clawtouch::ClawtouchOptions = serde_urlencoded::from_str(query)?;
        options.check().map_err(anyhow::Error::msg)?;
        let client = options.client.take();
        (Toolset::Clawtouch(Box::new(options)), client)
    } else if uri.path().starts_with("/mcp/computer-use") {
        let mut options: computer_use::ComputerUseOptions = serde_urlencoded::from_str(query)?;
        let client = options.client.take();
        (Toolset::ComputerUse(options), client)
    } else {
        let McpOptions { mode, dry_run, client } = serde_urlencoded::from_str(query)?;
        (
            Toolset::Aql(CallOptions {
                mode: mode.unwrap_or(default_mode),
                dry_run,
                ..CallOptions::default()
            }),
            client,
        )
    })
}

/// The result of a request whose answer does not depend on the daemon's state.
pub fn answer_without_daemon(route: &str, method: &str, params: &Value) -> Option<Value> {
    let (toolset, _) = toolset(&route.parse().ok()?, AqlMode::default()).ok()?;
    let mut info = tools::server_info(toolset.instructions());
    match method {
        "initialize" => {
            info.protocol_version =
                Deserialize::deserialize(params.get("protocolVersion")?).ok()?;
            Some(to_json(info))
        }
        "tools/list" => Some(to_json(ListToolsResult::with_all_items(toolset.tools()))),
        "ping" => Some(Value::Object(<_>::default())),
        _ => None,
    }
}

fn bad_query(error: &anyhow::Error) -> Response {
    let message = format!("the URL's query is wrong: {error}");
    error_response(StatusCode::BAD_REQUEST, ErrorCode::ValidationInvalidValue, message)
}

pub async fn streamable_http(
    State(server): ServerState,
    Extension(token_owner): Extension<Caller>,
    mut request: Request,
) -> Response {
    let mut connection = match connection(request.uri(), token_owner, &server.settings) {
        Ok(connection) => connection,
        Err(error) => return bad_query(&error),
    };
    let [session, method] = ["mcp-session-id", "mcp-method"]
        .map(|name| Some(request.headers().get(name)?.to_str().ok()?.to_owned()));
    // A stateless request names its method in a header, and opens no session.
    let opens_session = request.method() == Method::POST
        && session.is_none()
        && method.is_none_or(|method| method == "initialize");
    let mut _open_guard = None;
    if opens_session {
        // Read the body before locking, so that a slow client cannot block other sessions.
        if let Err(refusal) = guard::buffer_body(&mut request).await {
            return refusal;
        }
        _open_guard = Some(server.mcp.open_session_lock.lock().await);
        if server.mcp.sessions.sessions.read().await.len() >= MAX_OPEN_SESSIONS {
            return too_many_clients();
        }
    }
    let ends_session = request.method() == Method::DELETE && session.is_some();
    connection.id = session.or(connection.id);
    if ends_session {
        server.ops.handle_disconnect(&connection.agent("").id);
    }
    let route = server.mcp.route(&connection.toolset);
    request.extensions_mut().insert(connection);
    let mut response = route.http.handle(request).await.into_response();
    // The Python client logs a warning for any other success status.
    if ends_session && response.status().is_success() {
        *response.status_mut() = StatusCode::NO_CONTENT;
    }
    response
}

pub async fn bridge(
    State(server): ServerState,
    Extension(token_owner): Extension<Caller>,
    uri: Uri,
    upgrade: WebSocketUpgrade,
) -> Response {
    let Ok(permit) = server.mcp.bridges.clone().try_acquire_owned() else {
        return too_many_clients();
    };
    let connection = match connection(&uri, token_owner, &server.settings) {
        Ok(connection) => McpConnection { id: Some(random_hex::<8>()), ..connection },
        Err(error) => return bad_query(&error),
    };
    let agent = connection.agent("");
    let route = server.mcp.route(&connection.toolset);
    let tools = McpHandler { connection: Some(connection), ..route.tools.clone() };
    let upgrade = upgrade.read_buffer_size(8192).max_message_size(MAX_REQUEST_BYTES);
    upgrade.on_upgrade(async move |socket| {
        let _permit = permit;
        let serving =
            agent.revoked.run_until_cancelled(bridge::serve(tools, socket, &server.budget));
        server.settings.closing.run_until_cancelled(serving).await;
        server.ops.handle_disconnect(&agent.id);
    })
}
