//! `introspect`: describes the operations and their types.

use serde_json::{Value, json};

use super::*;
use crate::api::schema::{SchemaField, TypeInfo};
use crate::api::validation::{MAX_ARRAY_ITEMS, MAX_DEPTH};

handlers! { Introspect => introspect }

async fn introspect(call: CallContext, params: IntrospectParams) -> OpResult<Introspection> {
    let mut operations = offered_operations(call.is_person());
    let mut answer = Introspection::default();
    match (params.query, params.name) {
        (IntrospectQuery::Operations, name) if let Some(names) = params.names => {
            // Without `input`, `fields` and `trace`, which would be the same for each.
            let details = |name: &String| {
                let operation = find_operation(name.trim(), call.is_person())?;
                Ok(operation_details(operation, &operation.params, call.options.mode))
            };
            answer.operations = Some(
                name.iter().chain(&names).take(MAX_BATCH).map(details).collect::<OpResult<_>>()?,
            );
        }
        (IntrospectQuery::Operations, None) => {
            answer.operations = Some(operations.map(operation_summary).collect());
            answer._protocol = Some(protocol(call.options.mode));
        }
        (IntrospectQuery::Operations, Some(name)) => {
            let found = operations.find(|operation| operation.name == name);
            answer.operation = Some(
                found
                    .map(|operation| {
                        operation_details(
                            operation,
                            &operation.accepted_params(),
                            call.options.mode,
                        )
                    })
                    .into(),
            );
        }
        (IntrospectQuery::Types, None) => {
            answer.types =
                Some(types(operations).iter().map(|each| to_json(each.brief())).collect());
        }
        (IntrospectQuery::Types, Some(name)) => {
            answer.r#type = Some(to_json(types(operations).iter().find(|each| each.name == name)));
        }
    }
    Ok(answer)
}

fn operation_summary(operation: &Operation) -> Value {
    let endpoint = operation.category.endpoint();
    json!({
        "name": operation.name,
        "semantic_category": endpoint.to_uppercase(),
        "endpoint": endpoint,
        "description": operation.summary(), })
}

fn operation_details(operation: &Operation, params: &[SchemaField], mode: AqlMode) -> Value {
    let category = operation.category;
    json!({
        "name": operation.name,
        "semantic_category": category.endpoint().to_uppercase(),
        "endpoint": category.endpoint(),
        // The specification allows no field of our own for the scope.
        "description": format!("{} Scope: {}.", operation.summary(), operation.scope),
        "mcpTool": mode.tool_for(category),
        "permissions": {"readOnly": category == OpCategory::Read, "destructive": category.is_destructive()},
        "parameters": params,
        "returns": (operation.result_types)().first().map(TypeInfo::brief),
    })
}

fn protocol(mode: AqlMode) -> Value {
    json!({
        "version": "1.0.0-draft",
        "conformance": "level-2",
        "mode": mode,
        "capabilities": {"batch": true, "field_selection": true, "confirmation": true},
        "concurrency": "fully-concurrent",
        "limits": {
            "max_request_size": MAX_REQUEST_BYTES,
            "max_response_size": MAX_RESPONSE_BYTES,
            "max_string_length": MAX_REQUEST_BYTES,
            "max_array_elements": MAX_ARRAY_ITEMS,
            "max_nesting_depth": MAX_DEPTH,
            "max_batch_operations": MAX_BATCH,
        },
    })
}

fn types<'a>(operations: impl Iterator<Item = &'a Operation>) -> Vec<TypeInfo> {
    let mut types: Vec<TypeInfo> =
        operations.flat_map(|operation| (operation.result_types)()).collect();
    types.sort_by(|a, b| a.name.cmp(&b.name));
    types.dedup_by(|a, b| a.name == b.name);

    types
}
