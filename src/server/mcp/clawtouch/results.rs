//! Puts an input operation's report under clawtouch-mcp's field names. Pure.

use serde_json::{Value, json};

use crate::api::*;
use crate::server::mcp::compat::merge_objects;

/// The parts of a request that are needed to build its result.
pub struct RequestEcho {
    pub operation: &'static Operation,
    /// Result fields that repeat the arguments.
    pub fields: Value,
}

fn pointer_fields(at: Option<PointerResult>, prefix: &str) -> Value {
    let fields = at.into_iter().flat_map(|at| {
        [
            ("x", json!(at.x)),
            ("y", json!(at.y)),
            ("target_x", json!(at.target.x)),
            ("target_y", json!(at.target.y)),
            ("converged", json!(at.converged)),
            ("residual_x", json!(at.residual.x)),
            ("residual_y", json!(at.residual.y)),
        ]
    });
    fields.map(|(name, value)| (format!("{prefix}{name}"), value)).collect()
}

impl RequestEcho {
    pub fn into_result(self, result: OpResult<InputReport>) -> Value {
        let ok = result.is_ok();
        let (details, error, more) = match result {
            Ok(InputReport { outcome, backend, note, step, .. }) => {
                let simulated = (outcome == InputOutcome::Simulated).then_some(true);
                let details = ErrorDetails { step, backend, ..ErrorDetails::default() };
                (details, None, json!({"simulated": simulated, "note": note}))
            }
            Err(error) => (*error.details, Some(error.message), json!({})),
        };
        let ErrorDetails { step, reason, released, backend, holder, .. } = details;
        let was_lost = reason == Some(ErrorReason::Lost);
        let pressed = if ok { Some(true) } else { step.pressed.or((!was_lost).then_some(false)) };
        let went_down = pressed == Some(true);
        let came_up = ok || (went_down && released == Some(true));
        let own = if self.operation.is::<Drag>() {
            let stage = (!went_down).then_some("move_to_source");
            let acks = json!({"down_acked": went_down, "up_acked": came_up, "stage": stage});
            merge_objects([
                acks,
                pointer_fields(step.start, "from_"),
                pointer_fields(step.pointer, "to_"),
            ])
        } else if self.operation.is::<HoldKey>() {
            json!({"press_acked": went_down, "release_acked": came_up})
        } else {
            let slide_acked = self.fields.get("stepped");
            let moved = step.pointer.map(
                |at| json!({"iters": at.passes, "move_acked": true, "slide_acked": slide_acked}),
            );
            merge_objects([pointer_fields(step.pointer, ""), merge_objects(moved)])
        };
        let common = json!({
            "clicked": pressed.filter(|_| self.operation.is::<Click>()),
            "hint": error.as_ref().filter(|_| reason == Some(ErrorReason::NotConverged)),
            "bridge_diagnostic": error.as_ref().filter(|_| was_lost),
            "error": error,
            "chars": step.chars, "unconfirmed_chars": step.unconfirmed_chars, "left_out": step.left_out,
            "backend": backend, "reason": reason, "holder": holder, "released": released,
        });
        merge_objects([json!({"ok": ok}), self.fields, own, more, common])
    }
}
