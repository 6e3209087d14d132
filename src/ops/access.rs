//! Whether a caller may call an operation.

use super::{CallOptions, Ops};
use crate::api::{ErrorCode, ErrorReason, OpCategory, OpFlag, OpResult, Operation};
use crate::auth::{Caller, CallerRole};

impl Ops {
    pub(super) fn check_access(
        &self,
        caller: &Caller,
        options: &CallOptions,
        operation: &Operation,
    ) -> OpResult<()> {
        let Operation { name, category, scope, .. } = *operation;
        let denied = |message: String| Err(ErrorCode::PermissionDenied.with_message(message));
        let other_tool = options
            .only_category
            .filter(|&only| only != category && !operation.has_flag(OpFlag::InEveryTool));
        if operation.has_flag(OpFlag::PersonOnly) && caller.role != CallerRole::Person {
            denied("only the person can do this; ask the person".to_owned())
        } else if let Some(actual) = other_tool {
            Err(ErrorCode::ValidationEndpointMismatch
                .with_message(format!(
                    "{name} belongs to the tool {}",
                    options.mode.tool_for(category)
                ))
                .with_detail("operation", name)
                .with_detail("expected_endpoint", category.endpoint())
                .with_detail("actual_endpoint", actual.endpoint()))
        } else if !caller.has(scope) {
            denied(format!(
                "{name} needs the `{scope}` scope, which this token lacks; ask the person"
            ))
        } else if caller.is_voice_agent && !operation.is_allowed_by_voice() {
            denied(format!("a voice command cannot call {name}"))
        } else if category != OpCategory::Read && !operation.has_flag(OpFlag::StopsInput) {
            self.check_not_from_agent_input(caller)
        } else {
            Ok(())
        }
    }

    /// Refuses a HUD request that may have come from an agent's click or keystroke.
    pub fn check_not_from_agent_input(&self, caller: &Caller) -> OpResult<()> {
        if caller.is_hud() && self.services.helm.may_have_sent_hud_input() {
            let message = "an agent is sending input, so this may not have come from the person; \
                           nothing was done";
            return Err(ErrorCode::PermissionDenied
                .with_message(message)
                .with_reason(ErrorReason::AgentInput));
        }
        Ok(())
    }
}
