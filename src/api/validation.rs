//! Checks a call's parameters against its operation, before anything is done.

use serde_json::Number;

use super::schema::SchemaField;
use super::*;
use crate::text::{shorten, suggest_or_list};

pub const MAX_DEPTH: usize = 32;
pub const MAX_ARRAY_ITEMS: usize = 10_000;
const MAX_EXACT_INTEGER: f64 = ((1_u64 << 53) - 1) as f64;

pub struct CheckedParams {
    /// The values came in `input`, so they are merged into the current ones.
    pub patch: bool,
    pub fields: Option<Value>,
}

/// Untyped parameters in which a string of JSON always stands for the parsed value.
const STRUCTURED_PARAMS: [&str; 4] = ["action", "binding", "payload", "trace"];

/// Several MCP clients send an object or an array as a string of JSON.
pub fn parse_stringified_json(value: &mut Value) {
    let parsed = value.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
    if let Some(parsed @ (Value::Object(_) | Value::Array(_))) = parsed {
        *value = parsed;
    }
}

fn parse_stringified_params(operation: &Operation, params: &mut Params) {
    for (name, value) in params {
        let kind = operation.params.iter().find(|field| field.name == *name).map(|it| &*it.kind);
        let is_free = kind.is_none_or(|kind| kind == "any") && STRUCTURED_PARAMS.contains(&&**name);
        if is_free
            || matches!(kind, Some("array" | "object"))
            || name == "fields"
            || name == "input"
        {
            parse_stringified_json(value);
        }
        match value {
            Value::Object(inner) if name == "input" => parse_stringified_params(operation, inner),
            Value::Array(steps) if name == "steps" => {
                steps.iter_mut().for_each(parse_stringified_json)
            }
            _ => {}
        }
    }
}

/// Also normalises `params` so that they deserialise into the operation's type.
pub fn check(operation: &Operation, params: &mut Params) -> OpResult<CheckedParams> {
    parse_stringified_params(operation, params);
    params.values().try_for_each(|value| check_limits(value, 1))?;
    params.retain(|name, _| !name.starts_with('_'));
    reject_unknown_params(
        operation,
        params,
        &operation.accepted_params(),
        ErrorCode::ValidationUnknownParam,
    )?;

    let fields = params.remove("fields").filter(|fields| !fields.is_null());
    let input = params.remove("input").filter(|_| operation.category == OpCategory::Update);
    let patch = input.as_ref().is_some_and(Value::is_object);
    match input {
        Some(Value::Object(input)) => {
            reject_unknown_params(
                operation,
                &input,
                &operation.params,
                ErrorCode::ValidationUnknownField,
            )?;
            params.extend(input);
        }
        None | Some(Value::Null) => {}
        Some(other) => return Err(OpError::wrong_type("input", "object", &other)),
    }

    for field in operation.params.iter() {
        match params.get_mut(&field.name) {
            None | Some(Value::Null) if field.required => {
                return Err(OpError::missing(&field.name, operation.name));
            }
            // For free-form values, null has a meaning of its own.
            Some(Value::Null) if !matches!(&*field.kind, "any" | "object") => {
                _ = params.remove(&field.name)
            }
            None | Some(Value::Null) => {}
            Some(value) => check_value(field, value)?,
        }
    }
    Ok(CheckedParams { patch, fields })
}

fn check_limits(value: &Value, depth: usize) -> OpResult<()> {
    let too_large = |what: String| Err(ErrorCode::ValidationPayloadTooLarge.with_message(what));
    match value {
        _ if depth > MAX_DEPTH => {
            too_large(format!("values may be nested {MAX_DEPTH} deep, no more"))
        }
        Value::Array(items) if items.len() > MAX_ARRAY_ITEMS => {
            too_large(format!("an array may hold {MAX_ARRAY_ITEMS} items, no more"))
        }
        Value::Array(items) => items.iter().try_for_each(|item| check_limits(item, depth + 1)),
        Value::Object(fields) => fields.values().try_for_each(|item| check_limits(item, depth + 1)),
        Value::String(text) if text.contains('\0') => {
            Err(ErrorCode::ValidationInvalidEncoding
                .with_message("text must not hold a NUL character"))
        }
        _ => Ok(()),
    }
}

fn reject_unknown_params(
    operation: &Operation,
    given: &Params,
    known: &[SchemaField],
    code: ErrorCode,
) -> OpResult<()> {
    let valid: Vec<&String> = known.iter().map(|field| &field.name).collect();
    let unknown: Vec<String> = given
        .keys()
        .filter(|name| !valid.contains(name))
        .map(|name| shorten(name, 64))
        .take(20)
        .collect();
    let Some(first) = unknown.first() else { return Ok(()) };
    let name = operation.name;
    let hint = suggest_or_list(first, &valid);
    let error =
        code.with_message(format!("{name} has no parameter `{}`; {hint}", unknown.join("`, `")));
    Err(error
        .with_detail("operation", name)
        .with_detail("unknown_params", unknown)
        .with_detail("valid_params", valid))
}

/// Numbers may come as strings, which the adapter allowed and models often send.
fn as_number(value: &Value, whole: bool) -> Option<Number> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())?;
    if whole {
        (number.fract() == 0.0).then(|| (number as i64).into())
    } else {
        Number::from_f64(number)
    }
}

fn check_value(field: &SchemaField, value: &mut Value) -> OpResult<()> {
    let SchemaField { name, kind, .. } = field;
    let fits = match kind.as_str() {
        "integer" | "number" => {
            as_number(value, kind == "integer").map(|number| *value = number.into()).is_some()
        }
        "string" => value.is_string(),
        "integer | string" => {
            value.is_string() || value.as_u64().is_some_and(|it| it <= u32::MAX.into())
        }
        "boolean" => value.is_boolean(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        _ => true,
    };
    if !fits {
        return Err(OpError::wrong_type(name, &kind.replace('|', "or"), value));
    }
    if let Some(number) = value.as_f64().filter(|_| kind != "any") {
        let bound = |bound: &Option<Number>| bound.as_ref().and_then(Number::as_f64);
        let low = bound(&field.minimum).unwrap_or(-MAX_EXACT_INTEGER);
        let high = bound(&field.maximum).unwrap_or(MAX_EXACT_INTEGER);
        if !(low..=high).contains(&number) {
            return Err(OpError::invalid(
                name,
                format!("{value} is outside the range {low} to {high}"),
            ));
        }
    }
    if let Some((text, least)) = value.as_str().zip(field.min_length)
        && (text.trim().chars().count() as u64) < least
    {
        return Err(OpError::invalid(name, format!("needs {least} or more characters, not blank")));
    }
    if let Some((text, limit)) = value.as_str().zip(field.max_length)
        && text.chars().count() as u64 > limit
    {
        return Err(OpError::invalid(name, format!("longer than {limit} characters")));
    }
    if let Some(choices) = field.choices.as_ref().filter(|choices| !choices.contains(value)) {
        let choices: Vec<&str> = choices.iter().filter_map(Value::as_str).collect();
        let given = shorten(value.as_str().unwrap_or_default(), 40);
        return Err(OpError::invalid(
            name,
            format!("`{given}` is unknown; {}", suggest_or_list(&given, &choices)),
        ));
    }
    Ok(())
}
