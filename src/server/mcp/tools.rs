//! Answers one client with the toolset that its route offers.

use std::sync::Arc;

use axum::http::request::Parts;
use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ErrorCode, Extensions, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::{aql, clawtouch, computer_use};
use crate::api::Params;
use crate::api::validation::parse_stringified_json;
use crate::auth::Caller;
use crate::ops::{CallOptions, Ops};
use crate::server::{CALL_CUT_OFF_MESSAGE, UNAVAILABLE};
use crate::text::shorten;

#[derive(Clone)]
pub struct McpHandler {
    pub ops: Arc<Ops>,
    pub stopping: CancellationToken,
    pub instructions: &'static str,
    pub clawtouch_state: Arc<Mutex<clawtouch::ClawtouchState>>,
    pub turns: Arc<Mutex<computer_use::OpenTurns>>,
    /// Set for a bridge. Over HTTP, each request carries its own.
    pub connection: Option<McpConnection>,
}

#[derive(Clone)]
pub enum Toolset {
    Aql(CallOptions),
    Clawtouch(Box<clawtouch::ClawtouchOptions>),
    ComputerUse(computer_use::ComputerUseOptions),
}

#[derive(Clone)]
pub struct McpConnection {
    /// The owner of the token that the connection uses.
    pub token_owner: Caller,
    /// `None` for a stateless client, which is identified by its token and name alone.
    pub id: Option<String>,
    pub toolset: Toolset,
}

impl Toolset {
    pub fn instructions(&self) -> &'static str {
        match self {
            Toolset::Aql(_) => aql::INSTRUCTIONS,
            Toolset::Clawtouch(_) => clawtouch::INSTRUCTIONS,
            Toolset::ComputerUse(_) => computer_use::INSTRUCTIONS,
        }
    }

    pub fn tools(&self) -> Vec<rmcp::model::Tool> {
        match self {
            Toolset::Aql(options) => aql::tools(options.mode),
            Toolset::Clawtouch(options) => clawtouch::tools(options),
            Toolset::ComputerUse(_) => computer_use::tools(),
        }
    }
}

pub fn server_info(instructions: &str) -> ServerConfig {
    ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
        .with_server_info(Implementation::new("padhelm", env!("CARGO_PKG_VERSION")))
        .with_instructions(instructions)
}

impl McpConnection {
    pub fn agent(&self, name: &str) -> Caller {
        self.token_owner.as_agent(&shorten(self.id.as_deref().unwrap_or(name), 64), name)
    }
}

impl McpHandler {
    fn register_agent(&self, connection: &McpConnection, client: Option<Implementation>) -> Caller {
        let name = client.map_or("an agent".to_owned(), |client| client.name);
        self.ops
            .services
            .agent_registry
            .register(connection.agent(&name), self.connection.is_some())
    }

    /// Parses string arguments as JSON where the tool's schema expects an object or array.
    fn parse_stringified_arguments(&self, toolset: &Toolset, tool: &str, given: &mut Params) {
        let is_quoted = |value: &Value| {
            value.as_str().is_some_and(|it| it.trim_start().starts_with(['{', '[']))
        };
        for (name, value) in given.iter_mut().filter(|(_, value)| is_quoted(value)) {
            let own = toolset
                .tools()
                .into_iter()
                .find(|it| it.name.replace('.', "_") == tool.replace('.', "_"));
            let kind = own
                .and_then(|it| it.input_schema.get("properties")?.get(name)?.get("type").cloned());
            if kind.is_some_and(|kind| kind == "object" || kind == "array") {
                parse_stringified_json(value);
            }
        }
    }

    fn connection<'a>(
        &'a self,
        extensions: &'a Extensions,
    ) -> Result<&'a McpConnection, ErrorData> {
        let from_request = || extensions.get::<Parts>()?.extensions.get();
        let connection = self.connection.as_ref().or_else(from_request);
        connection.ok_or_else(|| ErrorData::internal_error("the request has no caller", None))
    }
}

impl ServerHandler for McpHandler {
    fn get_info(&self) -> ServerConfig {
        server_info(self.instructions)
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        if let Ok(connection) = self.connection(&context.extensions) {
            self.register_agent(
                connection,
                context.peer.peer_info().map(|it| it.client_info.clone()),
            );
        }
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let connection = self.connection(&context.extensions)?;
        self.register_agent(connection, context.client_info());
        Ok(ListToolsResult::with_all_items(connection.toolset.tools()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let ops = &self.ops;
        let connection = self.connection(&context.extensions)?;
        let caller = &self.register_agent(connection, context.client_info());
        let mut given = request.arguments.unwrap_or_default();
        self.parse_stringified_arguments(&connection.toolset, &request.name, &mut given);
        let answer = async {
            let (content, is_error) = match &connection.toolset {
                Toolset::Aql(options) => {
                    aql::call_tool(ops, caller, options, &request.name, given).await?
                }
                Toolset::ComputerUse(options) => {
                    let client = computer_use::ComputerUseClient {
                        ops,
                        caller,
                        options,
                        state: &self.turns,
                    };
                    return Ok(client.call_tool(&request.name, given).await);
                }
                Toolset::Clawtouch(options) => {
                    let client = clawtouch::ClawtouchClient {
                        ops,
                        caller,
                        options,
                        state: &self.clawtouch_state,
                    };
                    client.call_tool(&request.name, given).await
                }
            };
            Ok(if is_error {
                CallToolResult::error(content)
            } else {
                CallToolResult::success(content)
            })
        };
        // Poll the call first, so that a key release starts even if it is already cancelled.
        tokio::select! {
            biased;
            answer = answer => answer.map(CallToolResult::into),
            () = self.stopping.cancelled() => {
                Err(ErrorData::new(ErrorCode(UNAVAILABLE), CALL_CUT_OFF_MESSAGE, None))
            }
            () = context.ct.cancelled() => {
                Err(ErrorData::internal_error("the call was cancelled", None))
            }
        }
    }
}
