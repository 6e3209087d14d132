//! The operation table as MCP-AQL tools.

use std::sync::Arc;

use axum::http::request::Parts;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::json;

use crate::auth::{Caller, Role};
use crate::ops::{Category, Door, Mode, Ops};
use crate::words::shorten;

const INSTRUCTIONS: &str = "padhelm holds the person's keypad and shows a HUD. Call the operation \
    `introspect` with {query: \"operations\"} for the list, and add `name` for one operation's parameters.";

pub struct Tools {
    ops: Arc<Ops>,
    /// A bridge's is fixed. Over HTTP each request brings its own.
    connection: Option<Connection>,
}

#[derive(Clone)]
pub struct Connection {
    /// Whose token it uses.
    pub holder: Caller,
    /// Absent for a stateless client, which only its token and name tell from another.
    pub id: Option<String>,
    pub mode: Mode,
}

impl Tools {
    pub fn new(ops: Arc<Ops>, connection: Option<Connection>) -> Tools {
        Tools { ops, connection }
    }

    fn connection<'a>(
        &'a self,
        context: &'a RequestContext<RoleServer>,
    ) -> Result<&'a Connection, ErrorData> {
        let from_request = || context.extensions.get::<Parts>()?.extensions.get();
        let connection = self.connection.as_ref().or_else(from_request);
        connection.ok_or_else(|| ErrorData::internal_error("the request has no caller", None))
    }

    fn tool(&self, name: String, only: Option<Category>) -> Tool {
        let offered = self
            .ops
            .offered_to(Role::Agent)
            .filter(|each| only.is_none_or(|only| each.category == only));
        let names: Vec<&str> = offered.map(|operation| operation.name).collect();
        let names = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        let kind = only.map_or("all".to_owned(), Category::endpoint);
        let description = format!(
            "padhelm's keypad and HUD, {kind} operations: {names}. For an operation's parameters, call \
             {{operation: \"introspect\", params: {{query: \"operations\", name: NAME}}}}."
        );
        // Flat, because some clients skip a tool whose schema starts with `oneOf`.
        let schema = json!({
            "type": "object",
            "properties": {
                "operation": {"type": "string", "description": "The operation's name."},
                "params": {"type": "object", "description": "Its parameters."},
                "operations": {
                    "type": "array",
                    "description": "A batch of {operation, params}, in place of the two above.",
                    "items": {"type": "object"},
                },
            },
        });
        let hints = ToolAnnotations::new()
            .read_only(only == Some(Category::Read))
            .destructive(only.is_none_or(Category::is_destructive));
        Tool::new(name, description, rmcp::model::object(schema)).annotate(hints)
    }
}

/// Each tool's name, and the category that it is limited to.
fn tool_names(mode: Mode) -> Vec<(String, Option<Category>)> {
    let semantic = Category::ALL.map(|category| (mode.tool_for(category), Some(category)));
    let single = (Mode::SINGLE_TOOL.to_owned(), None);
    let semantic = semantic.into_iter().filter(|_| mode != Mode::Single);
    semantic.chain((mode != Mode::Semantic).then_some(single)).collect()
}

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("padhelm", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let names = tool_names(self.connection(&context)?.mode).into_iter();
        Ok(ListToolsResult::with_all_items(
            names.map(|(name, only)| self.tool(name, only)).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Connection { holder, id, mode } = self.connection(&context)?;
        let Some((_, only)) = tool_names(*mode).into_iter().find(|(name, _)| *name == request.name)
        else {
            let message =
                format!("there is no tool `{}`; tools/list names them", shorten(&request.name, 64));
            return Err(ErrorData::invalid_params(message, None));
        };
        let name = context.client_info().map_or("an agent".to_owned(), |client| client.name);
        let caller = holder.as_agent(&shorten(id.as_ref().unwrap_or(&name), 64), &name);

        let answer = self.ops.answer(
            &caller,
            Door { mode: *mode, only },
            request.arguments.unwrap_or_default(),
        );
        let answer = context.ct.run_until_cancelled(answer).await;
        let (envelope, failure) =
            answer.ok_or_else(|| ErrorData::internal_error("the call was cancelled", None))?;
        let content = vec![ContentBlock::text(envelope.to_string())];
        let is_error = failure.is_some_and(|code| !code.is_recoverable());
        Ok(if is_error { CallToolResult::error(content) } else { CallToolResult::success(content) }
            .into())
    }
}
