//! The `fields` parameter: a result cut down to what the caller asked for.

use serde_json::Value;

use crate::api::schema::TypeInfo;
use crate::api::{OpError, OpResult};
use crate::text::{shorten, suggest_or_list};

const MAX_PATHS: usize = 64;
/// These fields mark a result as partial, so they are always kept.
const PARTIAL_RESULT_FIELDS: [&str; 4] = ["incomplete", "omitted", "next_offset", "degraded"];
/// A requested screenshot, and the fields needed to map its coordinates.
const SCREENSHOT_FIELDS: [&str; 5] = ["image", "area", "scale_x", "scale_y", "no_screenshot"];

pub struct FieldSelection {
    /// Dotted paths into a result. Empty selects everything.
    paths: Vec<Vec<String>>,
    first_only: bool,
}

impl FieldSelection {
    /// Called before the operation runs, so that a bad `fields` never hides a completed change.
    pub fn parse(asked: Option<&Value>, types: &[TypeInfo]) -> OpResult<FieldSelection> {
        let names: Vec<&str> = match asked {
            None => Vec::new(),
            Some(Value::String(preset)) => match preset.as_str() {
                "minimal" | "standard" | "full" => Vec::new(),
                name => vec![name],
            },
            Some(list) => {
                let names =
                    list.as_array().and_then(|list| list.iter().map(Value::as_str).collect());
                names.ok_or_else(|| OpError::wrong_type("fields", "array of strings", list))?
            }
        };
        if names.len() > MAX_PATHS {
            return Err(OpError::invalid("fields", format!("more than {MAX_PATHS} names")));
        }
        let paths: Vec<Vec<String>> =
            names.iter().map(|name| name.split('.').map(str::to_owned).collect()).collect();
        paths.iter().try_for_each(|path| check_path(path, types))?;
        Ok(FieldSelection { paths, first_only: asked.is_some_and(|asked| asked == "minimal") })
    }

    pub fn apply(&self, mut result: Value) -> Value {
        if let (true, Value::Object(fields)) = (self.first_only, &mut result) {
            let first = fields.keys().next().cloned().unwrap_or_default();
            let has_screenshot =
                fields.contains_key("image") || fields.contains_key("no_screenshot");
            fields.retain(|name, _| {
                *name == first
                    || PARTIAL_RESULT_FIELDS.contains(&&**name)
                    || (has_screenshot && SCREENSHOT_FIELDS.contains(&&**name))
            });
        } else if !self.paths.is_empty() {
            let always = PARTIAL_RESULT_FIELDS.map(|name| vec![name.to_owned()]);
            let paths = self.paths.iter().chain(&always);
            retain_paths(&mut result, &paths.map(Vec::as_slice).collect::<Vec<_>>());
        }
        result
    }
}

/// `types` is the result's type, then its nested types. Free-form values accept any name.
fn check_path(path: &[String], types: &[TypeInfo]) -> OpResult<()> {
    let mut fields = types.first().and_then(|own| own.fields.as_deref()).unwrap_or_default();
    for (depth, name) in path.iter().enumerate() {
        let Some(field) = fields.iter().find(|field| field.name == *name) else {
            let known: Vec<&str> = fields.iter().map(|field| field.name.as_str()).collect();
            let path = shorten(&path[..=depth].join("."), 40);
            let hint = suggest_or_list(name, &known);
            return Err(OpError::invalid("fields", format!("the result has no `{path}`; {hint}")));
        };
        let inner = types.iter().skip(1).find(|it| it.name == field.inner && !it.has_variants);
        let Some(inner) = inner.and_then(|it| it.fields.as_deref()) else { break };
        fields = inner;
    }
    Ok(())
}

fn retain_paths(value: &mut Value, paths: &[&[String]]) {
    match value {
        _ if paths.iter().any(|path| path.is_empty()) => {}
        Value::Array(items) => items.iter_mut().for_each(|item| retain_paths(item, paths)),
        Value::Object(fields) => fields.retain(|name, field| {
            let inner: Vec<_> =
                paths.iter().filter(|path| path[0] == *name).map(|path| &path[1..]).collect();
            retain_paths(field, &inner);
            !inner.is_empty()
        }),
        _ => {}
    }
}
