//! The HTTP client with which CLI commands call the daemon.

use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::api::{AnyRequest, Op, Params, ResponseEnvelope};
use crate::auth::{proof, random_hex, read_hook_token, read_owner_token};
use crate::coding::{HookDecision, HookReport, REQUEST_LIMIT};
use crate::home::Home;
use crate::server::HealthResponse;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);
/// Short, since a daemon that hangs delays every tool call by it.
const HOOK_TIMEOUT: Duration = Duration::from_secs(1);
/// Longer than any wait that an operation allows.
const OPERATION_TIMEOUT: Duration = Duration::from_secs(660);
const POLL_INTERVAL: Duration = Duration::from_micros(500);

pub struct DaemonClient {
    pub port: u16,
    pub authorization: String,
    agent: ureq::Agent,
}

/// The part of the status that every version has, so that a new binary can restart an old daemon.
#[derive(Deserialize)]
pub struct DaemonIdentity {
    pub version: String,
    pub pid: u32,
    pub started_at: u64,
}

#[derive(Deserialize)]
struct ErrorMessage {
    message: String,
}

impl DaemonClient {
    pub fn connect(home: &Home) -> anyhow::Result<DaemonClient> {
        DaemonClient::connect_with(home, read_owner_token, "/health", REQUEST_TIMEOUT)
    }

    pub fn connect_as_hook(home: &Home) -> anyhow::Result<DaemonClient> {
        DaemonClient::connect_with(home, read_hook_token, "/hook/health", HOOK_TIMEOUT)
    }

    /// Sends the token only after the server has proved that it knows it.
    fn connect_with(
        home: &Home,
        read_token: fn(&Home) -> std::io::Result<String>,
        health: &str,
        limit: Duration,
    ) -> anyhow::Result<DaemonClient> {
        const NOT_RUNNING: &str = "padhelm is not running; start it with `padhelm`";
        let address = home.address().context(NOT_RUNNING)?;
        let pid = address.pid;
        let port = address.port;
        if port == 0 {
            bail!(
                "padhelm (process {pid}) runs with its listener off; start it without SHORTCUT_REMOTE_HUD_PORT=0"
            );
        }
        let token = read_token(home).context(
            "cannot read padhelm's token; `padhelm stop`, then `padhelm`, makes a new one",
        )?;
        let settings =
            ureq::Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
        let agent: ureq::Agent = settings.timeout_global(Some(limit)).build().into();

        let nonce = random_hex::<16>();
        let health =
            match agent.get(format!("http://127.0.0.1:{port}{health}?nonce={nonce}")).call() {
                Ok(response) => read_json::<HealthResponse>(response).ok(),
                Err(ureq::Error::Timeout(_)) => {
                    bail!("padhelm does not answer; `padhelm stop` ends process {pid} all the same")
                }
                Err(_) => bail!(NOT_RUNNING),
            };
        if health.and_then(|it| it.proof) != Some(proof(&token, port, &nonce)) {
            bail!(
                "the program on port {port} does not know this home's token, so it was not sent; run `padhelm` again"
            );
        }
        Ok(DaemonClient { port, authorization: format!("Bearer {token}"), agent })
    }

    pub fn status<T: DeserializeOwned>(&self) -> anyhow::Result<T> {
        let request = self.agent.get(self.url("/control/status"));
        read_json(request.header("authorization", &self.authorization).call()?)
    }

    /// Posts to `/control/{action}`, with the short timeout.
    pub fn control(&self, action: &str) -> anyhow::Result<Value> {
        let request = self.agent.post(self.url(&format!("/control/{action}")));
        read_json(request.header("authorization", &self.authorization).send_empty()?)
    }

    /// Calls an operation by name, and returns its envelope.
    pub fn call_json<T: DeserializeOwned>(&self, name: &str, params: Params) -> anyhow::Result<T> {
        let request = self
            .agent
            .post(self.url(&format!("/ops/{name}")))
            .config()
            .timeout_global(Some(OPERATION_TIMEOUT))
            .build();
        let request =
            request.header("authorization", &self.authorization).content_type("application/json");
        read_json(
            request
                .send(Value::from(params).to_string())
                .context("padhelm went away before it answered")?,
        )
    }

    pub fn call<O: Op<Output: DeserializeOwned>>(
        &self,
        params: impl Into<O::Params>,
    ) -> anyhow::Result<O::Output> {
        let request = AnyRequest::new::<O>(params.into());
        let envelope: ResponseEnvelope<O::Output, ErrorMessage> =
            self.call_json(request.operation.name, request.json)?;
        envelope.data.with_context(|| envelope.error.map(|it| it.message).unwrap_or_default())
    }

    pub fn send_hook(&self, report: &HookReport) -> anyhow::Result<HookDecision> {
        let limit = if report.may_wait() { REQUEST_LIMIT + REQUEST_TIMEOUT } else { HOOK_TIMEOUT };
        let request =
            self.agent.post(self.url("/hook")).config().timeout_global(Some(limit)).build();
        let request =
            request.header("authorization", &self.authorization).content_type("application/json");
        read_json(request.send(serde_json::to_vec(report)?)?)
    }

    fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }
}

fn read_json<T: DeserializeOwned>(
    mut response: ureq::http::Response<ureq::Body>,
) -> anyhow::Result<T> {
    let body = response.body_mut().with_config().limit(64 << 20).read_to_vec()?;
    serde_json::from_slice(&body).with_context(|| {
        format!(
            "padhelm's answer ({}) cannot be read; after an upgrade, run `padhelm restart`",
            response.status()
        )
    })
}

/// Retries `attempt` until it returns `Some`, or `limit` has passed.
pub fn poll<T>(limit: Duration, mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        match attempt() {
            None if start.elapsed() < limit => {
                std::thread::sleep(POLL_INTERVAL.max(start.elapsed() / 20))
            }
            outcome => return outcome,
        }
    }
}
