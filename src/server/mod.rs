//! The HTTP server on loopback: the guard, and the routes behind it.

mod budget;
mod control;
mod guard;
mod hook;
mod hud;
mod mcp;
mod socket;
mod voice;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get, post};
use axum::serve::ListenerExt;
use axum::{Extension, Json, Router, middleware};
use budget::RequestBudget;
pub use control::{ExitRequest, HealthResponse};
pub use mcp::{
    McpOptions, answer_without_daemon, clawtouch::ClawtouchOptions,
    computer_use::ComputerUseOptions, mode_from_env,
};
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use tower_http::set_header::SetResponseHeaderLayer;
use tower_http::timeout::RequestBodyTimeoutLayer;

use crate::api::{
    AqlMode, ErrorCode, GetXppenMappings, MAX_REQUEST_BYTES, NoParams, ResponseEnvelope,
};
use crate::auth::{Caller, CallerRole};
use crate::home::StateStore;
use crate::ops::{CallOptions, Ops};

/// The error for a call cut off by a shutdown. Sent by the daemon, or else by the bridge.
pub const CALL_CUT_OFF_MESSAGE: &str = "padhelm went away during this call, which may or may not have been \
    carried out; check before you repeat it";
/// The JSON-RPC code for a request that padhelm could not accept or finish.
pub const UNAVAILABLE: i32 = -32000;
const BODY_TIMEOUT: Duration = Duration::from_secs(10);

pub struct ServerSettings {
    pub home: crate::home::Home,
    pub port: u16,
    pub mode: AqlMode,
    /// Serves the HUD from here instead of from the binary.
    pub hud_dir: Option<PathBuf>,
    pub exit_sender: mpsc::Sender<ExitRequest>,
    /// Ends every connection.
    pub closing: CancellationToken,
    /// Cancelled shortly before `closing`, so that calls in flight are answered with an error.
    pub stopping: CancellationToken,
}

struct HttpServer {
    ops: Arc<Ops>,
    mcp: mcp::McpEndpoint,
    settings: ServerSettings,
    budget: RequestBudget,
}

type ServerState = State<Arc<HttpServer>>;

pub fn serve(
    listener: TcpListener,
    ops: Arc<Ops>,
    store: &StateStore,
    settings: ServerSettings,
) -> impl Future<Output = ()> + use<> {
    let closing = settings.closing.clone().cancelled_owned();
    let mcp = mcp::McpEndpoint::new(&ops, store, &settings);
    let server = Arc::new(HttpServer { mcp, ops, settings, budget: RequestBudget::new() });
    // Without this, an event that follows another can wait 40 ms for an acknowledgement.
    let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
    let routes = routes(server).into_make_service_with_connect_info::<std::net::SocketAddr>();
    let serving = axum::serve(listener, routes).with_graceful_shutdown(closing);
    // axum retries a failed accept by itself, and never returns an error.
    async { _ = serving.await }
}

fn routes(server: Arc<HttpServer>) -> Router {
    let with_token = Router::new()
        .route("/ops/{name}", post(call_operation))
        .route("/mcp", any(mcp::streamable_http))
        .route("/mcp/bridge", get(mcp::bridge))
        .route("/mcp/clawtouch", any(mcp::streamable_http))
        .route("/mcp/clawtouch/bridge", get(mcp::bridge))
        .route("/mcp/computer-use", any(mcp::streamable_http))
        .route("/mcp/computer-use/bridge", get(mcp::bridge))
        .route("/control/status", get(control::status))
        .route("/control/restart", post(control::restart))
        .route("/control/stop", post(control::stop))
        .route("/control/disable", post(control::disable))
        .route("/xppen-mappings.json", get(xppen_mappings))
        .route("/voice-command", post(voice::command))
        .fallback(async || {
            error_response(
                StatusCode::NOT_FOUND,
                ErrorCode::NotFoundResource,
                "there is no such route",
            )
        })
        .layer(middleware::from_fn_with_state(server.clone(), guard::reserve_budget))
        .layer(middleware::from_fn_with_state(server.clone(), guard::require_token));
    let hook_guard = middleware::from_fn_with_state(server.clone(), hook::require_hook_token);
    let header =
        |name, value| SetResponseHeaderLayer::if_not_present(name, HeaderValue::from_static(value));
    Router::new()
        .route("/", get(hud::index))
        .route("/index.html", get(hud::index))
        .route("/hud/{*path}", get(hud::file))
        .route("/auth/hud", post(hud::redeem_code))
        .route("/health", get(control::health))
        .route("/hook/health", get(hook::health))
        .route("/hook", post(hook::report).layer(hook_guard))
        // A browser cannot set a header on a socket, so this route checks the token itself.
        .route("/events", get(socket::events))
        .merge(with_token)
        .layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))
        .layer(RequestBodyTimeoutLayer::new(BODY_TIMEOUT))
        .layer(middleware::from_fn_with_state(server.clone(), guard::check_headers))
        .layer(header(
            header::CONTENT_SECURITY_POLICY,
            "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
        ))
        .layer(header(header::REFERRER_POLICY, "no-referrer"))
        .layer(header(header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .layer(header(header::CACHE_CONTROL, "no-store"))
        .with_state(server)
}

/// An HTTP-level error, in the same envelope as an operation's.
fn error_response(status: StatusCode, code: ErrorCode, message: impl Into<String>) -> Response {
    (status, Json(ResponseEnvelope::from(Err(code.with_message(message))))).into_response()
}

async fn xppen_mappings(
    State(server): ServerState,
    Extension(caller): Extension<Caller>,
) -> Response {
    match server.ops.call::<GetXppenMappings>(&caller, CallOptions::default(), NoParams {}).await {
        Ok(result) => Json(result.mappings).into_response(),
        Err(error) => error_response(StatusCode::FORBIDDEN, error.code, error.message),
    }
}

async fn call_operation(
    State(server): ServerState,
    Extension(caller): Extension<Caller>,
    Path(name): Path<String>,
    body: Bytes,
) -> Response {
    let body = if body.trim_ascii().is_empty() { b"{}".as_slice() } else { &body };
    let options = CallOptions { mode: server.settings.mode, ..CallOptions::default() };
    match serde_json::from_slice(body) {
        Ok(params) => {
            let caller = match caller.role {
                CallerRole::Agent => server.ops.services.agent_registry.register(caller, false),
                CallerRole::Person => caller,
            };
            Json(ResponseEnvelope::from(
                server.ops.call_json(&caller, options, &name, params).await,
            ))
            .into_response()
        }
        Err(error) => {
            let message = format!("the body must be a JSON object of parameters: {error}");
            error_response(StatusCode::BAD_REQUEST, ErrorCode::ValidationInvalidType, message)
        }
    }
}
