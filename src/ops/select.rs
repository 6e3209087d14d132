//! The `fields` parameter: a result cut down to what the caller asked for.

use serde_json::Value;

use super::schema::Field;
use super::{OpError, OpResult};
use crate::words::{choose_from, shorten};

const MAX_PATHS: usize = 64;

pub struct Selection {
    /// Dotted paths into a result. None means all of it.
    paths: Vec<Vec<String>>,
    first_only: bool,
}

impl Selection {
    /// Checked before the operation runs, so that a slip here never hides a change that was made.
    pub fn read(asked: Option<&Value>, known: &[Field]) -> OpResult<Selection> {
        let known: Vec<&str> = known.iter().map(|field| field.name.as_str()).collect();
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
        match paths.iter().map(|path| &path[0]).find(|first| !known.contains(&first.as_str())) {
            Some(unknown) => {
                let hint = choose_from(unknown, &known);
                Err(OpError::invalid(
                    "fields",
                    format!("the result has no `{}`; {hint}", shorten(unknown, 40)),
                ))
            }
            None => {
                Ok(Selection { paths, first_only: asked.is_some_and(|asked| asked == "minimal") })
            }
        }
    }

    pub fn apply(&self, mut result: Value) -> Value {
        if let (true, Value::Object(fields)) = (self.first_only, &mut result) {
            *fields = std::mem::take(fields).into_iter().take(1).collect();
        } else if !self.paths.is_empty() {
            keep(&mut result, &self.paths.iter().map(Vec::as_slice).collect::<Vec<_>>());
        }
        result
    }
}

fn keep(value: &mut Value, paths: &[&[String]]) {
    match value {
        _ if paths.iter().any(|path| path.is_empty()) => {}
        Value::Array(items) => items.iter_mut().for_each(|item| keep(item, paths)),
        Value::Object(fields) => fields.retain(|name, field| {
            let inner: Vec<_> =
                paths.iter().filter(|path| path[0] == *name).map(|path| &path[1..]).collect();
            keep(field, &inner);
            !inner.is_empty()
        }),
        _ => {}
    }
}
