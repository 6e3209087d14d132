//! MCP-AQL requests as they arrive in a tool call: one operation, or a batch.

use std::sync::Arc;

use serde_json::{Value, json};

use super::params::{Params, unquote};
use super::{Code, Door, OpError, OpResult, Ops, envelope};
use crate::auth::Caller;
use crate::words::shorten;

pub const MAX_BATCH: usize = 100;
/// No one result is larger than half of this, so a batch stops running its items at that half.
pub const MAX_RESPONSE_BYTES: usize = 10 << 20;

impl Ops {
    /// The envelope, and the code of the failure if the request as a whole failed.
    pub async fn answer(
        self: &Arc<Self>,
        caller: &Caller,
        door: Door,
        mut request: Params,
    ) -> (Value, Option<Code>) {
        request.get_mut("operations").into_iter().for_each(unquote);
        // Clients fill the unused half of the flat schema with null, or with something empty.
        let is_blank = |value: &Value| value.is_null() || value == "" || *value == json!([]);
        for (unused, used) in [("operation", "operations"), ("operations", "operation")] {
            if request
                .get(unused)
                .is_some_and(|it| it.is_null() || (is_blank(it) && request.contains_key(used)))
            {
                request.remove(unused);
            }
        }
        let result = match request.remove("operations") {
            Some(items) => match batch_items(&request, items) {
                Ok(items) => return (self.batch(caller, door, items).await, None),
                Err(error) => Err(error),
            },
            None => self.single(caller, door, request).await,
        };
        let code = result.as_ref().err().map(|error| error.code);
        (envelope(result), code)
    }

    async fn single(
        self: &Arc<Self>,
        caller: &Caller,
        door: Door,
        mut request: Params,
    ) -> OpResult {
        let name = match request.remove("operation") {
            Some(Value::String(name)) => name,
            Some(other) => return Err(OpError::wrong_type("operation", "string", &other)),
            None => return Err(OpError::missing("operation", "every call")),
        };
        request.get_mut("params").into_iter().for_each(unquote);
        match request.remove("params") {
            Some(Value::Object(params)) => request.extend(params),
            None | Some(Value::Null) => {}
            Some(blank) if blank == "" => {}
            Some(other) => return Err(OpError::wrong_type("params", "object", &other)),
        }
        self.call(caller, door, &name, request).await
    }

    /// A failure does not stop the items after it, but a wait for the person does.
    async fn batch(self: &Arc<Self>, caller: &Caller, door: Door, items: Vec<Params>) -> Value {
        let (total, mut bytes) = (items.len(), 0);
        let (mut results, mut succeeded, mut halted) = (Vec::new(), 0, None);
        let mut items = items.into_iter().enumerate();
        for (index, item) in items.by_ref() {
            let operation = item.get("operation").cloned();
            let result = match bytes <= MAX_RESPONSE_BYTES / 2 {
                true => self.single(caller, door, item).await,
                false => Err(Code::ValidationPayloadTooLarge.because(
                    "not run, since the batch's answer is too large already; send it alone",
                )),
            };
            bytes += result.as_ref().map_or(0, |data| data.to_string().len());
            let waits =
                result.as_ref().is_err_and(|error| error.code == Code::ConfirmationRequired);
            succeeded += usize::from(result.is_ok());
            let entry = json!({"index": index, "operation": operation, "result": envelope(result)});
            if waits {
                halted = Some(entry);
                break;
            }
            results.push(entry);
        }
        let summary =
            json!({"total": total, "succeeded": succeeded, "failed": results.len() - succeeded});
        let mut reply =
            json!({"success": true, "data": null, "results": results, "summary": summary});
        if let Some(entry) = halted {
            let pending = items.map(|(index, mut item)| {
                item.insert("index".to_owned(), index.into());
                Value::Object(item)
            });
            let pending: Vec<Value> = pending.collect();
            reply["summary"]["halted"] = 1.into();
            reply["summary"]["pending"] = pending.len().into();
            reply["halted_at"] = entry;
            reply["pending_operations"] = pending.into();
        }
        reply
    }
}

fn batch_items(rest: &Params, mut items: Value) -> OpResult<Vec<Params>> {
    items.as_array_mut().into_iter().flatten().for_each(unquote);
    let is_blank =
        |value: &Value| value.is_null() || *value == json!({}) || value == "{}" || value == "";
    if let Some((stray, _)) =
        rest.iter().find(|(name, value)| !name.starts_with('_') && !is_blank(value))
    {
        let stray = shorten(stray, 64);
        let message = format!("a batch takes only `operations`; move `{stray}` into an item");
        let details = json!({"unknown_params": [stray], "valid_params": ["operations"]});
        return Err(Code::ValidationUnknownParam.because(message).with(details));
    }
    let objects =
        items.as_array().and_then(|all| all.iter().map(|item| item.as_object().cloned()).collect());
    let objects: Vec<Params> =
        objects.ok_or_else(|| OpError::wrong_type("operations", "array of objects", &items))?;
    match objects.len() {
        0 => Err(OpError::invalid("operations", "the batch is empty")),
        1..=MAX_BATCH => Ok(objects),
        _ => Err(Code::ValidationPayloadTooLarge
            .because(format!("a batch may hold {MAX_BATCH} operations, no more"))),
    }
}
