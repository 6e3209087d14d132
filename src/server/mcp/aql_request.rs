//! MCP-AQL requests as they arrive in a tool call: one operation, or a batch.

use serde_json::{Value, json};

use super::compat::merge_objects;
use crate::api::validation::parse_stringified_json;
use crate::api::*;
use crate::auth::Caller;
use crate::ops::{CallOptions, Ops};
use crate::text::shorten;

impl Ops {
    /// Returns the envelope, and the error code if the request as a whole failed.
    pub async fn run_aql_request(
        &self,
        caller: &Caller,
        options: &CallOptions,
        mut request: Params,
    ) -> (Value, Option<ErrorCode>) {
        request.get_mut("operations").into_iter().for_each(parse_stringified_json);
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
                Ok(items) => return (self.run_aql_batch(caller, options, items).await, None),
                Err(error) => Err(error),
            },
            None => self.run_aql_single(caller, options, request).await,
        };
        let code = result.as_ref().err().map(|error| error.code);
        (to_json(ResponseEnvelope::from(result)), code)
    }

    async fn run_aql_single(
        &self,
        caller: &Caller,
        options: &CallOptions,
        mut request: Params,
    ) -> OpResult<Value> {
        let name = match request.remove("operation") {
            Some(Value::String(name)) => name,
            Some(other) => return Err(OpError::wrong_type("operation", "string", &other)),
            None => return Err(OpError::missing("operation", "every call")),
        };
        request.get_mut("params").into_iter().for_each(parse_stringified_json);
        match request.remove("params") {
            Some(Value::Object(params)) => request.extend(params),
            None | Some(Value::Null) => {}
            Some(blank) if blank == "" => {}
            Some(other) => return Err(OpError::wrong_type("params", "object", &other)),
        }
        self.call_json(caller, options.clone(), &name, request).await
    }

    /// A failed item does not stop the batch, but one that needs approval does.
    async fn run_aql_batch(
        &self,
        caller: &Caller,
        options: &CallOptions,
        items: Vec<Params>,
    ) -> Value {
        let total = items.len();
        let mut bytes = 0;
        let mut results = Vec::new();
        let mut succeeded = 0;
        let mut halted = None;
        let mut items = items.into_iter().enumerate();
        for (index, item) in items.by_ref() {
            let operation = item.get("operation").cloned();
            let result = match bytes <= MAX_RESPONSE_BYTES / 2 {
                true => self.run_aql_single(caller, options, item).await,
                false => Err(ErrorCode::ValidationPayloadTooLarge.with_message(
                    "not run, since the batch's answer is too large already; send it alone",
                )),
            };
            bytes += result.as_ref().map_or(0, |data| data.to_string().len());
            let waits =
                result.as_ref().is_err_and(|error| error.code == ErrorCode::ConfirmationRequired);
            succeeded += usize::from(result.is_ok());
            let entry = json!({"index": index, "operation": operation, "result": ResponseEnvelope::from(result)});
            if waits {
                halted = Some(entry);
                break;
            }
            results.push(entry);
        }
        let pending = items.map(|(index, mut item)| {
            item.insert("index".to_owned(), index.into());
            item
        });
        let pending = halted.is_some().then(|| Vec::from_iter(pending));
        let summary = merge_objects([json!({
            "total": total, "succeeded": succeeded, "failed": results.len() - succeeded,
            "halted": halted.as_ref().map(|_| 1), "pending": pending.as_ref().map(Vec::len),
        })]);
        let mut reply =
            rmcp::model::object(json!({"success": true, "data": null, "summary": summary}));
        let rest = [
            ("results", results.into()),
            ("halted_at", halted.into()),
            ("pending_operations", to_json(pending)),
        ];
        reply.extend(
            rest.into_iter().filter(|it| !it.1.is_null()).map(|(name, it)| (name.to_owned(), it)),
        );
        reply.into()
    }
}

fn batch_items(rest: &Params, mut items: Value) -> OpResult<Vec<Params>> {
    items.as_array_mut().into_iter().flatten().for_each(parse_stringified_json);
    let is_blank =
        |value: &Value| value.is_null() || *value == json!({}) || value == "{}" || value == "";
    if let Some((stray, _)) =
        rest.iter().find(|(name, value)| !name.starts_with('_') && !is_blank(value))
    {
        let stray = shorten(stray, 64);
        let message = format!("a batch takes only `operations`; move `{stray}` into an item");

        return Err(ErrorCode::ValidationUnknownParam
            .with_message(message)
            .with_detail("unknown_params", [stray])
            .with_detail("valid_params", ["operations"]));
    }
    let objects =
        items.as_array().and_then(|all| all.iter().map(|item| item.as_object().cloned()).collect());
    let objects: Vec<Params> =
        objects.ok_or_else(|| OpError::wrong_type("operations", "array of objects", &items))?;
    match objects.len() {
        0 => Err(OpError::invalid("operations", "the batch is empty")),
        1..=MAX_BATCH => Ok(objects),
        _ => Err(ErrorCode::ValidationPayloadTooLarge
            .with_message(format!("a batch may hold {MAX_BATCH} operations, no more"))),
    }
}
