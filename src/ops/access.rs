//! Whether a caller may call an operation.

use super::{CallOptions, Ops};
use crate::api::{Category, Code, OpResult, Operation, Reason, Trait};
use crate::auth::{Caller, Role};

impl Ops {
    pub(super) fn check_access(
        &self,
        caller: &Caller,
        options: &CallOptions,
        operation: &Operation,
    ) -> OpResult<()> {
        let Operation { name, category, scope, .. } = *operation;
        let denied = |message: String| Err(Code::PermissionDenied.because(message));
        let other_tool =
            options.only.filter(|&only| only != category && !operation.has(Trait::InEveryTool));
        if operation.has(Trait::PersonOnly) && caller.role != Role::Person {
            denied("only the person can do this; ask the person".to_owned())
        } else if let Some(actual) = other_tool {
            Err(Code::ValidationEndpointMismatch
                .because(format!("{name} belongs to the tool {}", options.mode.tool_for(category)))
                .with("operation", name)
                .with("expected_endpoint", category.endpoint())
                .with("actual_endpoint", actual.endpoint()))
        } else if !caller.has(scope) {
            denied(format!(
                "{name} needs the `{scope}` scope, which this token lacks; ask the person"
            ))
        } else if caller.is_voice_agent && !operation.is_open_to_voice() {
            denied(format!("a voice command cannot call {name}"))
        } else if category != Category::Read && !operation.has(Trait::Restrains) {
            self.check_not_from_agent_input(caller)
        } else {
            Ok(())
        }
    }

    /// Refuses a HUD request that may have come from an agent's click or keystroke.
    pub fn check_not_from_agent_input(&self, caller: &Caller) -> OpResult<()> {
        if caller.is_hud() && self.parts.helm.may_have_touched_hud() {
            let message = "an agent is sending input, so this may not have come from the person; \
                           nothing was done";
            return Err(Code::PermissionDenied.because(message).with_reason(Reason::AgentInput));
        }
        Ok(())
    }
}
