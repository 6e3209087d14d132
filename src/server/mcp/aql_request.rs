//! MCP-AQL requests as they arrive in a tool call: one operation, or a batch.

use serde_json::{Value, json};

use super::drop_in::merged;
use crate::api::validation::unquote;
use crate::api::*;
use crate::auth::Caller;
use crate::ops::{CallOptions, Ops};
use crate::words::shorten;

impl Ops {
    /// Returns the envelope, and the error code if the request as a whole failed.
    pub async fn answer(
        &self,
        caller: &Caller,
        options: &CallOptions,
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
                Ok(items) => return (self.batch(caller, options, items).await, None),
                Err(error) => Err(error),
            },
            None => self.single(caller, options, request).await,
        };
        let code = result.as_ref().err().map(|error| error.code);
        (to_json(Envelope::from(result)), code)
    }

    async fn single(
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
        request.get_mut("params").into_iter().for_each(unquote);
        match request.remove("params") {
            Some(Value::Object(params)) => request.extend(params),
            None | Some(Value::Null) => {}
            Some(blank) if blank == "" => {}
            Some(other) => return Err(OpError::wrong_type("params", "object", &other)),
        }
        self.call_json(caller, options.clone(), &name, request).await
    }

    /// A failed item does not stop the batch, but one that needs approval does.
    async fn batch(&self, caller: &Caller, options: &CallOptions, items: Vec<Params>) -> Value {
        let total = items.len();
        let mut bytes = 0;
        let mut results = Vec::new();
        let mut succeeded = 0;
        let mut halted = None;
        let mut items = items.into_iter().enumerate();
        for (index, item) in items.by_ref() {
            let operation = item.get("operation").cloned();
            let result = match bytes <= MAX_RESPONSE_BYTES / 2 {
                true => self.single(caller, options, item).await,
                false => Err(Code::ValidationPayloadTooLarge.because(
                    "not run, since the batch's answer is too large already; send it alone",
                )),
            };
            bytes += result.as_ref().map_or(0, |data| data.to_string().len());
            let waits =
                result.as_ref().is_err_and(|error| error.code == Code::ConfirmationRequired);
            succeeded += usize::from(result.is_ok());
            let entry =
                json!({"index": index, "operation": operation, "result": Envelope::from(result)});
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
        let summary = merged([json!({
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
    items.as_array_mut().into_iter().flatten().for_each(unquote);
    let is_blank =
        |value: &Value| value.is_null() || *value == json!({}) || value == "{}" || value == "";
    if let Some((stray, _)) =
        rest.iter().find(|(name, value)| !name.starts_with('_') && !is_blank(value))
    {
        let stray = shorten(stray, 64);
        let message = format!("a batch takes only `operations`; move `{stray}` into an item");

        return Err(Code::ValidationUnknownParam
            .because(message)
            .with("unknown_params", [stray])
            .with("valid_params", ["operations"]));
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
