//! Operations: everything that a person or an agent can ask of the daemon.

mod error;
mod handlers;
mod operation;
mod params;
mod request;
mod schema;
mod select;
mod table;
mod telling;
mod traced;

use std::sync::{Arc, LazyLock};
use std::time::Instant;

pub use error::{Code, OpError, OpResult, envelope, not_saved};
use handlers::approvals;
pub use handlers::status::hud_link;
pub use operation::{Category, Operation};
pub use params::{Params, unquote};
use select::Selection;
use serde_json::{Value, json};
use telling::Telling;

use crate::auth::{Caller, Role, Roster, Scope, Tokens};
use crate::config::ConfigFile;
use crate::desktop::Desktop;
use crate::engine::Engine;
use crate::events::{AgentAction, Events};
use crate::helm::{Agent, Helm};
use crate::home::Home;
use crate::keypad::Keypads;
use crate::prompts::Prompts;
use crate::rescue;
use crate::trace::Trace;
use crate::voice::Voice;
use crate::words::{did_you_mean, shorten};

pub const MAX_REQUEST_BYTES: usize = 1 << 20;
const DRY_RUN_NOTE: &str = "this was a dry run, and nothing was changed";

static TABLE: LazyLock<Vec<Operation>> = LazyLock::new(table::operations);

/// The parts of the daemon that operations act on.
pub struct Parts {
    pub engine: Engine,
    pub keypads: Keypads,
    pub config: Arc<ConfigFile>,
    pub helm: Helm,
    pub desktop: Desktop,
    pub voice: Voice,
    pub trace: Trace,
    pub events: Events,
    pub prompts: Arc<Prompts>,
    pub tokens: Tokens,
    pub roster: Roster,
    pub home: Home,
    /// The flags with which a service would run this same daemon.
    pub service_arguments: Vec<String>,
    /// Nothing when the listener is turned off.
    pub port: Option<u16>,
    pub started: (Instant, u64),
}

pub struct Ops {
    pub parts: Parts,
    requests: approvals::Requests,
    /// The last change that an agent made to the keymap, in words.
    pub agent_changes: tokio::sync::watch::Sender<String>,
    /// Told of every call.
    pub called: tokio::sync::Notify,
}

/// Which MCP-AQL tools a connection is offered.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    #[serde(alias = "crude")]
    Semantic,
    Single,
    All,
}

/// How a call came in.
#[derive(Clone, Copy, Default)]
pub struct Door {
    pub mode: Mode,
    /// Set when a tool takes one category alone.
    pub only: Option<Category>,
    /// The connection sends no real input, whatever a call asks.
    pub dry_run: bool,
}

/// What a handler is told about its call.
#[derive(Clone)]
pub struct Call {
    ops: Arc<Ops>,
    caller: Caller,
    door: Door,
    operation: &'static str,
    /// Kept if the call may have to wait for an approval.
    params: Option<Arc<Params>>,
    patch: bool,
}

/// The person is told when this is dropped, and so also of a call that its client gave up.
struct Told<'a> {
    roster: &'a Roster,
    action: AgentAction,
}

impl Drop for Told<'_> {
    fn drop(&mut self) {
        self.roster.note(self.action.clone());
    }
}

impl Call {
    /// Has the person told of a change that an agent has made to the keymap.
    fn tell_of_change(&self, summary: &str) {
        if self.caller.role == Role::Agent && !self.caller.is_voice_agent {
            self.ops.agent_changes.send_replace(format!("{}: {summary}", self.caller.name));
        }
    }

    fn agent(&self) -> Agent {
        let Caller { id, name, role, .. } = &self.caller;
        Agent { id: id.clone(), name: name.clone(), is_person: *role == Role::Person }
    }
}

impl std::ops::Deref for Call {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.ops.parts
    }
}

impl Mode {
    pub const SINGLE_TOOL: &str = "mcp_aql";
    pub const VARIABLE: &str = "MCP_AQL_ENDPOINT_MODE";

    pub fn from_env() -> anyhow::Result<Option<Mode>> {
        let Some(name) = std::env::var(Self::VARIABLE).ok().filter(|name| !name.is_empty()) else {
            return Ok(None);
        };
        let mode = serde_json::from_value(name.trim().to_lowercase().into());
        mode.map_err(|_| {
            anyhow::anyhow!("{} must be semantic, single or all, not `{name}`", Self::VARIABLE)
        })
    }

    pub fn tool_for(self, category: Category) -> String {
        match self {
            Mode::Single => Self::SINGLE_TOOL.to_owned(),
            Mode::Semantic | Mode::All => format!("mcpaql_{}", category.endpoint()),
        }
    }
}

/// Agents are not told of the operations that only the person may call.
pub fn offered_to(role: Role) -> impl Iterator<Item = &'static Operation> {
    TABLE.iter().filter(move |operation| role == Role::Person || !operation.person_only)
}

fn find(name: &str) -> Option<&'static Operation> {
    TABLE.iter().find(|operation| operation.name == name)
}

impl Ops {
    pub fn new(parts: Parts) -> Arc<Ops> {
        let (requests, agent_changes, called) = Default::default();
        Arc::new(Ops { parts, requests, agent_changes, called })
    }

    pub async fn call(
        self: &Arc<Self>,
        caller: &Caller,
        door: Door,
        name: &str,
        params: Params,
    ) -> OpResult {
        self.called.notify_one();
        let operation = self.admit(caller, door, name)?;
        let params::Checked { params, patch, fields } = params::check(operation, params)?;
        let types = fields.is_some().then(operation.types).unwrap_or_default();
        let selection = Selection::read(fields.as_ref(), &types)?;
        let is_told = caller.role == Role::Agent && operation.scope != Scope::Observe;
        let telling = is_told.then(|| Telling::of(operation.name, &params));
        let mut told = telling.as_ref().map(|telling| Told {
            roster: &self.parts.roster,
            action: AgentAction {
                agent: caller.name.clone(),
                agent_id: caller.id.clone(),
                operation: operation.name,
                summary: telling.summary(false, false),
                ok: false,
                error: Some("cancelled".to_owned()),
            },
        });
        let is_dry = door.dry_run || params.get("dry_run") == Some(&true.into());
        let is_rehearsal = is_dry && operation.category != Category::Read;
        let kept = operation.takes("confirmation_token").then(|| Arc::new(params.clone()));
        let call = Call {
            ops: self.clone(),
            caller: caller.clone(),
            door,
            operation: operation.name,
            params: kept,
            patch,
        };
        let running = rescue::attempt(operation.name, async {
            rescue::trip(operation.name);
            if let Some(token) = params.get("confirmation_token").and_then(Value::as_str) {
                approvals::inquire(&call, token, &params).await
            } else if is_rehearsal && !operation.heeds_dry_run() {
                Ok(json!({"outcome": "simulated", "note": DRY_RUN_NOTE}))
            } else {
                traced::run(operation, call, params).await
            }
        });
        let result = caller.revoked.run_until_cancelled(running).await;
        let result = match result {
            Some(Some(Ok(data))) => Ok(data),
            // The revoking also cuts its action short, and is the cause to be told.
            Some(Some(Err(error))) if !caller.revoked.is_cancelled() => Err(error),
            Some(None) => Err(Code::InternalError.because(
                "padhelm failed in this call, which may have been partly carried out; its log says more",
            )),
            _ => Err(Code::TokenInvalid.because("this client's access has been revoked; ask the person")),
        };
        if let Some((telling, Told { action, .. })) = telling.zip(told.as_mut()) {
            let is_simulated = result.as_ref().is_ok_and(|it| it["outcome"] == "simulated");
            action.ok = result.is_ok();
            action.summary = telling.summary(action.ok, is_simulated || is_rehearsal);
            action.error = result.as_ref().err().map(telling::reason);
        }
        result.map(|result| selection.apply(result))
    }

    /// An agent that clicks or types in the HUD's window is not the person.
    pub fn check_is_persons_own(&self, caller: &Caller) -> OpResult<()> {
        if caller.is_hud() && self.parts.helm.may_have_touched_hud() {
            let message = "an agent is sending input, so this may not have come from the person; \
                           nothing was done";
            return Err(Code::PermissionDenied
                .because(message)
                .with(json!({"reason": "agent_input"})));
        }
        Ok(())
    }

    pub fn handle_disconnect(&self, agent: &str) {
        self.parts.helm.handle_disconnect(agent);
        self.parts.roster.handle_disconnect(agent);
    }

    fn admit(&self, caller: &Caller, door: Door, name: &str) -> OpResult<&Operation> {
        let Some(operation) = find(name) else {
            let name = shorten(name, 64);
            let hint = did_you_mean(&name, offered_to(caller.role).map(|known| known.name));
            let hint = hint.unwrap_or_else(|| "`introspect` lists them".to_owned());
            let error =
                Code::NotFoundOperation.because(format!("there is no operation `{name}`; {hint}"));
            return Err(error.with(json!({"operation": name})));
        };
        if operation.person_only && caller.role != Role::Person {
            return Err(
                Code::PermissionDenied.because("only the person can do this; ask the person")
            );
        }
        // Every tool's description points to `introspect`, so every tool takes it.
        if let Some(actual) =
            door.only.filter(|&only| only != operation.category && name != "introspect")
        {
            let expected = operation.category;
            let message = format!("{name} belongs to the tool {}", door.mode.tool_for(expected));
            let (expected, actual) = (expected.endpoint(), actual.endpoint());
            let details = json!({"operation": name, "expected_endpoint": expected, "actual_endpoint": actual});
            return Err(Code::ValidationEndpointMismatch.because(message).with(details));
        }
        if !caller.has(operation.scope) {
            let message = format!(
                "{name} needs the `{}` scope, which this token lacks; ask the person",
                operation.scope
            );
            return Err(Code::PermissionDenied.because(message));
        }
        if !operation.is_open_to(caller) {
            return Err(
                Code::PermissionDenied.because(format!("a voice command cannot call {name}"))
            );
        }
        if operation.category != Category::Read && !operation.only_restrains {
            self.check_is_persons_own(caller)?;
        }
        Ok(operation)
    }
}
