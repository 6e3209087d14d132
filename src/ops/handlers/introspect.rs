//! `introspect`: the table describing itself.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;

use crate::events::to_json;
use crate::ops::params::{MAX_ARRAY_ITEMS, MAX_DEPTH};
use crate::ops::request::MAX_BATCH;
use crate::ops::schema::{Field, TypeInfo};
use crate::ops::{Call, Category, MAX_REQUEST_BYTES, Mode, OpResult, Operation, offered_to};

#[derive(Deserialize, JsonSchema)]
pub struct Question {
    /// Which list to look in.
    query: Query,
    /// One entry to describe in full.
    name: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Query {
    Operations,
    Types,
}

/// Holds the list or the entry asked for. An unknown name gives null.
#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
pub struct Introspection {
    operations: Option<Vec<Value>>,
    operation: Option<Value>,
    types: Option<Vec<Value>>,
    r#type: Option<Value>,
    _protocol: Option<Value>,
}

pub async fn introspect(call: Call, question: Question) -> OpResult<Introspection> {
    let mut operations = offered_to(call.caller.role);
    let mut answer = Introspection::default();
    match (question.query, question.name) {
        (Query::Operations, None) => {
            answer.operations = Some(operations.map(outline).collect());
            answer._protocol = Some(protocol(call.door.mode));
        }
        (Query::Operations, Some(name)) => {
            let found = operations.find(|operation| operation.name == name);
            answer.operation =
                Some(found.map(|operation| details(operation, call.door.mode)).into());
        }
        (Query::Types, None) => {
            answer.types =
                Some(types(operations).iter().map(|each| to_json(each.brief())).collect());
        }
        (Query::Types, Some(name)) => {
            answer.r#type = Some(to_json(types(operations).iter().find(|each| each.name == name)));
        }
    }
    Ok(answer)
}

fn outline(operation: &Operation) -> Value {
    let endpoint = operation.category.endpoint();
    json!({
        "name": operation.name,
        "semantic_category": endpoint.to_uppercase(),
        "endpoint": endpoint,
        "description": operation.summary,
    })
}

fn details(operation: &Operation, mode: Mode) -> Value {
    let category = operation.category;
    let mut details = outline(operation);
    details["mcpTool"] = mode.tool_for(category).into();
    // The specification allows no field of our own here.
    details["description"] = format!("{} Scope: {}.", operation.summary, operation.scope).into();
    details["permissions"] =
        json!({"readOnly": category == Category::Read, "destructive": category.is_destructive()});
    details["parameters"] = to_json(operation.accepted());
    details["returns"] = to_json((operation.types)().first().map(TypeInfo::brief));
    details
}

fn protocol(mode: Mode) -> Value {
    json!({
        "version": "1.0.0-draft",
        "conformance": "level-2",
        "mode": mode,
        "capabilities": {"batch": true, "field_selection": true, "confirmation": true},
        "concurrency": "fully-concurrent",
        "limits": {
            "max_request_size": MAX_REQUEST_BYTES,
            "max_response_size": crate::ops::request::MAX_RESPONSE_BYTES,
            "max_string_length": MAX_REQUEST_BYTES,
            "max_array_elements": MAX_ARRAY_ITEMS,
            "max_nesting_depth": MAX_DEPTH,
            "max_batch_operations": MAX_BATCH,
        },
    })
}

fn types<'a>(operations: impl Iterator<Item = &'a Operation>) -> Vec<TypeInfo> {
    let field = |name, kind, text| Field { required: true, ..Field::optional(name, kind, text) };
    let event = TypeInfo {
        name: "ShortcutRemoteEvent".to_owned(),
        kind: "object",
        description: Some(
            "Something the pad or a client did. Other fields depend on `kind`.".to_owned(),
        ),
        fields: Some(vec![
            field("ts", "integer", "Unix milliseconds."),
            field("kind", "string", "Such as button_press, button_release, wheel or layer_change."),
        ]),
        values: None,
    };
    let mut types: Vec<TypeInfo> = operations.flat_map(|operation| (operation.types)()).collect();
    types.sort_by(|a, b| a.name.cmp(&b.name));
    types.dedup_by(|a, b| a.name == b.name);
    types.insert(0, event);
    types
}
