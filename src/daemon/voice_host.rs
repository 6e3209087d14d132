//! Gives `voice` its way to the operations.

use std::sync::Arc;

use serde_json::Value;

use crate::auth::{Caller, Lease};
use crate::ops::{Door, Operation, Ops, offered_to};
use crate::voice::Host;

pub struct VoiceHost(pub Arc<Ops>);

fn describe(operation: &Operation) -> String {
    let params = operation.params.iter().filter(|param| param.name != "source").map(|param| {
        format!(
            "\n  - {} ({}): {}",
            param.name,
            param.kind,
            param.description.as_deref().unwrap_or_default()
        )
    });
    let (name, tool) = (operation.name, Door::default().mode.tool_for(operation.category));
    format!("- {name}, in {tool}: {}{}", operation.summary, params.collect::<String>())
}

#[async_trait::async_trait]
impl Host for VoiceHost {
    async fn call(&self, operation: &str, params: Value) -> Result<Value, String> {
        let (caller, params) =
            (Caller::voice_agent(), params.as_object().cloned().unwrap_or_default());
        self.0
            .call(&caller, Door::default(), operation, params)
            .await
            .map_err(|error| error.message)
    }

    fn operations(&self) -> Vec<String> {
        let caller = Caller::voice_agent();
        offered_to(caller.role)
            .filter(|operation| operation.is_open_to(&caller))
            .map(describe)
            .collect()
    }

    fn admit_agent(&self) -> Option<(String, Lease)> {
        let parts = &self.0.parts;
        let url = format!("http://127.0.0.1:{}/mcp?mode=semantic", parts.port?);
        Some((url, parts.tokens.clients.lend_to_voice_agent()))
    }
}
