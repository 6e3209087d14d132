//! computer-use-ts's tools, implemented with padhelm's operations.

mod acting;
mod arguments;
mod catalogue;
mod looking;
mod shapes;

use std::any::Any;
use std::collections::VecDeque;
use std::path::PathBuf;

use arguments::{Arguments, Metadata, TurnIds};
pub use catalogue::tools;
use rmcp::model::CallToolResult;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;

use super::drop_in;
use crate::api::*;
use crate::ops::{CallOptions, Reply};
use crate::words::shorten;

const MAX_TURNS: usize = 1024;
const STOPPED: &str = "the person stopped this turn; do nothing more, tell them, and end the turn";

pub const INSTRUCTIONS: &str = "These tools drive the person's real desktop. Look with \
    get_window_state, prefer elements to points, and read each result's stateDiff. Call end_turn \
    when you are done. If a result says `interrupted`, stop and tell the person.";

/// The options of one connection.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    #[serde(deserialize_with = "super::query::switch")]
    pub dry_run: bool,
    /// Tells stateless clients of one name apart.
    pub client: Option<String>,
    pub trace: Option<bool>,
    pub trace_dir: Option<PathBuf>,
}

/// Each agent's open turn, the latest first.
#[derive(Default)]
pub struct Turns(VecDeque<Turn>);

struct Turn {
    agent: String,
    ids: TurnIds,
    is_interrupted: bool,
}

pub type Client<'a> = drop_in::Client<'a, Options, Turns>;

struct ToolCall<'a> {
    client: &'a Client<'a>,
    tool: &'a str,
    args: Arguments,
}

/// The object that the client gets for a failure.
#[skip_serializing_none]
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct ToolError {
    error: String,
    code: Option<&'static str>,
    guidance: Option<Value>,
    approval_request: Option<Value>,
    details: Option<Box<ErrorDetails>>,
}

type ToolResult<T = Value> = Result<T, ToolError>;

impl From<String> for ToolError {
    fn from(error: String) -> ToolError {
        ToolError { error, ..ToolError::default() }
    }
}

impl ToolError {
    fn new(code: &'static str, message: impl Into<String>) -> ToolError {
        let stop = || json!({"should_retry": false, "model_action": "Stop, and tell the person."});
        ToolError {
            code: Some(code),
            guidance: (code == "interrupted").then(stop),
            ..message.into().into()
        }
    }
}

impl Client<'_> {
    pub async fn answer(&self, tool: &str, given: Params) -> CallToolResult {
        let answer = match catalogue::check(tool, given) {
            None => Err(ToolError::new(
                "unknown_method",
                format!("there is no tool `{}`", shorten(tool, 64)),
            )),
            Some(Err(message)) => Err(message.into()),
            Some(Ok(args)) => ToolCall { client: self, tool, args }.run_in_turn().await,
        };
        let (data, image) = match answer {
            Ok(answer) => answer,
            Err(error) => return CallToolResult::error(drop_in::content(&to_json(error), None)),
        };
        let mut result = CallToolResult::success(drop_in::content(&data, image));
        result.structured_content = match tool {
            "get_window_state" | "end_turn" => None,
            "list_windows" => Some(json!({"windows": data})),
            _ => Some(data),
        };
        result
    }
}

impl ToolCall<'_> {
    fn metadata<T: Clone>(&self, field: fn(&Metadata) -> &Option<T>) -> Option<T> {
        field(&self.args.metadata).clone().or(field(&self.args.meta).clone())
    }

    fn turn_ids(&self) -> TurnIds {
        let ids = self
            .metadata(|it| &it.claude_turn_metadata)
            .or(self.metadata(|it| &it.codex_turn_metadata));
        let TurnIds { session_id, turn_id } = ids.unwrap_or_default();
        let [session_id, turn_id] = [session_id, turn_id].map(|id| Some(shorten(&id?, 200)));
        TurnIds { session_id, turn_id }
    }

    async fn run_in_turn(&self) -> ToolResult<(Value, Option<Image>)> {
        let Client { caller, memory: turns, .. } = self.client;
        let ids = self.turn_ids();
        let (is_new, is_interrupted) = {
            let turns = &mut turns.lock().0;
            let open =
                turns.iter().position(|it| it.agent == caller.id).and_then(|at| turns.remove(at));
            // A call without ids belongs to the turn that is open.
            let is_new = open.as_ref().is_some_and(|open| open.ids != ids && ids.turn_id.is_some());
            let turn = open.filter(|_| !is_new).unwrap_or(Turn {
                agent: caller.id.clone(),
                ids,
                is_interrupted: false,
            });
            let is_interrupted = turn.is_interrupted;
            if self.tool != "end_turn" {
                turns.truncate(MAX_TURNS - 1);
                turns.push_front(turn);
            }
            (is_new, is_interrupted)
        };
        if is_new {
            // This fails harmlessly for a token without the `input` scope.
            _ = self.call_untraced::<EndTurn>(NoParams {}).await;
        }
        let answer = match self.tool {
            "end_turn" => self.call::<EndTurn>(NoParams {}).await.map(|_| Value::Null),
            _ if is_interrupted => Err(ToolError::new("interrupted", STOPPED)),
            "get_window_state" => return self.window_state().await,
            "list_apps" => self.list_apps().await,
            "list_windows" => self.list_windows().await,
            "get_window" => self.get_window().await,
            "launch_app" => self.launch().await,
            _ => self.act().await,
        };
        let reason = answer.as_ref().err().and_then(|error| error.details.as_ref()?.reason);
        if reason == Some(Reason::Interrupted) {
            let turns = &mut turns.lock().0;
            turns
                .iter_mut()
                .filter(|it| it.agent == caller.id)
                .for_each(|it| it.is_interrupted = true);
        }
        Ok((answer?, None))
    }

    /// Calls the tool's main operation, which is the one that is traced.
    async fn send<R: Any>(&self, request: Request<R>) -> ToolResult<Reply<R>> {
        let Client { ops, caller, options, .. } = self.client;
        let asked = self.metadata(|it| &it.computer_use_trace).unwrap_or_default();
        let ids = self.turn_ids();
        let trace = Wish {
            enabled: asked.enabled.or(options.trace),
            folder: asked.output_dir.or(options.trace_dir.clone()),
            session: ids.session_id,
            turn: ids.turn_id,
            action: Some(self.tool.to_owned()),
        };
        let options = CallOptions { dry_run: options.dry_run, trace, ..CallOptions::default() };
        ops.send(caller, options, request).await.map_err(|error| self.failure(error))
    }

    async fn call<O: Op>(&self, params: O::Params) -> ToolResult<Reply<O::Output>> {
        self.send(Request::new::<O>(params)).await
    }

    /// Calls a helper operation that only fills in the result.
    async fn call_untraced<O: Op>(&self, params: O::Params) -> ToolResult<O::Output> {
        let Client { ops, caller, options, .. } = self.client;
        let trace = Wish { enabled: Some(false), ..Wish::default() };
        let options = CallOptions { dry_run: options.dry_run, trace, ..CallOptions::default() };
        ops.call::<O>(caller, options, params).await.map_err(|error| self.failure(error))
    }

    fn failure(&self, OpError { code, message, mut details }: OpError) -> ToolError {
        let name = match (details.reason, code) {
            (Some(Reason::Interrupted | Reason::Halted), _) => "interrupted",
            (Some(Reason::OutsideWindow), _) => "coordinates_outside_window",
            (Some(Reason::OffScreen), _) => "coordinates_outside_virtual_screen",
            (_, Code::ConfirmationRequired) => "approval_required",
            (None, Code::ValidationInvalidValue | Code::ValidationInvalidType) => {
                return message.into();
            }
            _ => "NATIVE_EXECUTION_ERROR",
        };
        if details.reason == Some(Reason::Covered) {
            details.other.insert("failureClass".to_owned(), "point_hits_other_window".into());
        }
        let app = &self.args.app;
        let approval = || json!({"app": app, "displayName": app, "riskLevel": "high"});
        ToolError {
            approval_request: (code == Code::ConfirmationRequired).then(approval),
            details: Some(details).filter(|it| !it.is_empty()),
            ..ToolError::new(name, message)
        }
    }
}
