//! The bridge's connection to the daemon. Starts the daemon once, and reconnects as needed.

use std::fs::File;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::Value;
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async_with_config};

use crate::api::AqlMode;
use crate::cli::client::{DaemonClient, poll};
use crate::home::Home;
use crate::platform;
use crate::server::answer_without_daemon;
use crate::service::Service;

/// Long enough for a start or a restart.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const STOPPED_MESSAGE: &str = "the person has stopped padhelm, so it is not running and nothing was done; \
                       ask the person to start it";

pub type DaemonSocket = WebSocketStream<MaybeTlsStream<TcpStream>>;

pub struct DaemonConnector {
    home: Home,
    route: String,
}

impl DaemonConnector {
    /// The bridge starts the daemon only here, and not if the person has stopped it.
    pub fn start(home: &Home, route: String) -> DaemonConnector {
        if !home.is_stopped()
            && DaemonClient::connect(home).is_err()
            && let Err(error) = start_daemon(home)
        {
            tracing::error!("cannot start the daemon: {error:#}");
        }
        DaemonConnector { home: home.clone(), route }
    }

    /// Answers start-up requests while the daemon is stopped. Otherwise the client would drop the
    /// server, and its agent would never learn why.
    pub fn answer_while_stopped(&self, request: &Value) -> Option<Value> {
        let params = request.get("params").unwrap_or(&Value::Null);
        self.home.is_stopped().then_some(())?;
        answer_without_daemon(&self.route, super::session::method_of(request)?, params)
    }

    /// The error message is written for an agent.
    pub async fn connect(&self) -> Result<DaemonSocket, String> {
        if self.home.is_stopped() {
            return Err(STOPPED_MESSAGE.to_owned());
        }
        let home = self.home.clone();
        let route = self.route.clone();
        let runtime = tokio::runtime::Handle::current();
        let attempt = move || {
            let DaemonClient { port, authorization, .. } = DaemonClient::connect(&home).ok()?;
            let mut request = format!("ws://127.0.0.1:{port}{route}").into_client_request().ok()?;
            request.headers_mut().insert("authorization", authorization.parse().ok()?);
            // The daemon bounds what it sends, and a batch of screenshots exceeds the usual limits.
            let sizes = WebSocketConfig::default().max_frame_size(None).max_message_size(None);
            let handshake = async {
                tokio::time::timeout(
                    CONNECT_TIMEOUT,
                    connect_async_with_config(request, Some(sizes), true),
                )
                .await
            };
            Some(runtime.block_on(handshake).ok()?.ok()?.0)
        };
        let socket = tokio::task::spawn_blocking(|| poll(CONNECT_TIMEOUT, attempt)).await;
        socket.ok().flatten().ok_or_else(|| {
            tracing::error!(
                "the daemon is not running; if it failed, see {}",
                self.home.log_file().display()
            );
            "padhelm is not running, so nothing was done; ask the person to start it".to_owned()
        })
    }
}

fn start_daemon(home: &Home) -> anyhow::Result<()> {
    if let Some(service) = Service::installed(home) {
        return crate::cli::block_on(service.start())?;
    }
    home.create()?;
    let log = File::create(home.log_file()).map_or(Stdio::null(), Stdio::from);
    let mut command = Command::new(std::env::current_exe()?);
    // This client's mode must not become the daemon's default.
    command.arg("serve").env_remove(AqlMode::ENV_VAR);
    platform::set_new_process_group(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log));
    let mut daemon = command.spawn()?;
    // Reap it, or it would stay a zombie after it exits.
    std::thread::spawn(move || daemon.wait());
    Ok(())
}
