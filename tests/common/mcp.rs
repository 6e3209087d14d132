//! An agent: a bare MCP client with a session over HTTP.

use serde_json::{Value, json};

use super::{Daemon, Reply, request};

pub struct Agent {
    port: u16,
    path: String,
    bearer: String,
    pub session: Option<String>,
}

pub fn initialize(version: &str) -> Value {
    let client = json!({"name": "test agent", "version": "1"});
    let params = json!({"protocolVersion": version, "capabilities": {}, "clientInfo": client});
    json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params})
}

pub fn tool_call(id: u64, tool: &str, arguments: Value) -> Value {
    let params = json!({"name": tool, "arguments": arguments});
    json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params})
}

#[track_caller]
pub fn envelope_of(response: &Value) -> Value {
    let text = response["result"]["content"][0]["text"].as_str();
    serde_json::from_str(text.unwrap_or_else(|| panic!("no envelope in {response}"))).unwrap()
}

impl Daemon {
    pub fn agent(&self) -> Agent {
        self.agent_on("/mcp", "2025-11-25")
    }

    pub fn agent_on(&self, path: &str, version: &str) -> Agent {
        let mut agent =
            Agent { port: self.port, path: path.into(), bearer: self.bearer(), session: None };
        let reply = agent.post(&initialize(version));
        assert!(reply.body.contains(version), "{}", reply.body);
        agent.session = Some(reply.headers["mcp-session-id"].to_str().unwrap().to_owned());
        agent.post(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        agent
    }
}

impl Agent {
    pub fn http(&self, method: &str, body: &str) -> Reply {
        let mut headers = vec![
            ("authorization", &*self.bearer),
            ("accept", "application/json, text/event-stream"),
        ];
        headers.extend(self.session.as_deref().map(|id| ("mcp-session-id", id)));
        request(self.port, method, &self.path, &headers, body).unwrap()
    }

    pub fn post(&self, message: &Value) -> Reply {
        self.http("POST", &message.to_string())
    }

    pub fn send(&self, message: &Value) -> Value {
        let body = self.post(message).body;
        let data = body.lines().find_map(|line| line.strip_prefix("data:"));
        serde_json::from_str(data.unwrap_or(&body)).unwrap_or_else(|_| panic!("not JSON: {body}"))
    }

    pub fn tools(&self) -> Vec<Value> {
        let response = self.send(&json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}));
        response["result"]["tools"].as_array().unwrap().clone()
    }

    pub fn tool(&self, tool: &str, arguments: Value) -> Value {
        envelope_of(&self.send(&tool_call(1, tool, arguments)))
    }

    /// Calls `operation` through the tool of a category, such as `read`.
    pub fn call(&self, category: &str, operation: &str, params: Value) -> Value {
        self.tool(&format!("mcpaql_{category}"), json!({"operation": operation, "params": params}))
    }
}
