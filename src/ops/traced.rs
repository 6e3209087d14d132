//! Leaves evidence of a call that sees or drives the desktop, if that is asked for.

use serde_json::{Value, json};

use super::{Call, Code, OpError, OpResult, Operation, Params};
use crate::auth::Scope;
use crate::desktop::{Finish, Subject};
use crate::events::to_json;
use crate::trace::Wish;

/// These must not wait for a picture, and show nothing worth one.
const LETTING_GO: [&str; 4] = ["key_up", "button_up", "release_all", "end_turn"];

fn wish(call: &Call, given: Option<Value>) -> OpResult<Wish> {
    let wish = match given {
        None | Some(Value::Null) => Wish::default(),
        Some(Value::Bool(enabled)) => Wish { enabled: Some(enabled), ..Wish::default() },
        Some(other) => serde_json::from_value(other).map_err(|it| OpError::invalid("trace", it))?,
    };
    match &wish.folder {
        Some(folder) if !folder.is_absolute() => {
            Err(OpError::invalid("trace", "its folder must be a whole path"))
        }
        // Pictures are written there, and only a caller that can type could write there anyway.
        Some(_) if !(call.caller.has(Scope::Input) && call.caller.has(Scope::Screen)) => {
            Err(Code::PermissionDenied
                .because("choosing the trace's folder needs the `input` and `screen` scopes"))
        }
        _ => Ok(wish),
    }
}

pub async fn run(operation: &Operation, call: Call, mut params: Params) -> OpResult {
    if !operation.is_traceable() {
        return (operation.handler)(call, params).await;
    }
    let (wish, ops) = (wish(&call, params.remove("trace"))?, call.ops.clone());
    let (trace, name) = (&ops.parts.trace, operation.name);
    let record = trace.begin(&call.caller, name, &params, wish);
    if name == "end_turn" {
        trace.end_turn(&call.caller);
    }
    let Some(mut record) = record else { return (operation.handler)(call, params).await };

    let is_pictured = operation.scope == Scope::Input && !LETTING_GO.contains(&name);
    let picture = async || match is_pictured {
        true => ops
            .parts
            .desktop
            .look(|desk| desk.screenshot(&Subject::Screen, Finish::default()))
            .await
            .ok(),
        false => None,
    };
    {
        // Or a call that needs no picture would overtake the one before it.
        let _in_order = trace.order.lock().await;
        record.add_picture("before", picture().await.map(|shot| shot.bytes));
    }
    record.start_clock();
    let mut result = (operation.handler)(call, params).await;
    record.note_outcome(result.as_ref().map_err(to_json));
    record.add_picture("after", picture().await.map(|shot| shot.bytes));

    let written = match record.write().await {
        Ok(folder) => json!({"folder": folder}),
        Err(error) => json!({"error": format!("the trace cannot be written: {error}")}),
    };
    *result.as_mut().map_or_else(|error| &mut error.details["trace"], |data| &mut data["trace"]) =
        written;
    result
}
