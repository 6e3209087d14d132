//! Parameter types that several areas share.

use std::borrow::Cow;

use schemars::{Schema, SchemaGenerator, json_schema};

use super::*;

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct NoParams {}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct EventSource {
    /// Copied into the event.
    #[serde(default = "default_source")]
    #[schemars(length(max = 64))]
    pub source: String,
}

impl EventSource {
    pub fn new(source: impl Into<String>) -> EventSource {
        EventSource { source: source.into() }
    }
}

fn default_source() -> String {
    "mcp".to_owned()
}

/// Distinguishes an explicit null from an absent value.
pub(super) fn deserialize_present<'de, D: serde::Deserializer<'de>>(
    given: D,
) -> Result<Option<Value>, D::Error> {
    Value::deserialize(given).map(Some)
}

pub(super) fn default_true() -> bool {
    true
}

pub(super) fn default_u16<const VALUE: u16>() -> u16 {
    VALUE
}

/// A window or an element, by its number or in words.
#[derive(Clone, Deserialize, Serialize)]
#[serde(untagged)]
pub enum IdOrText {
    Id(u32),
    Text(String),
}

impl JsonSchema for IdOrText {
    fn schema_name() -> Cow<'static, str> {
        "IdOrText".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["integer", "string"]})
    }
}
