//! Reading the options in the query of an MCP URL.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

pub fn deserialize_flag<'de, D: Deserializer<'de>>(query: D) -> Result<bool, D::Error> {
    match String::deserialize(query)?.to_lowercase().as_str() {
        "" | "1" | "true" => Ok(true),
        "0" | "false" => Ok(false),
        _ => Err(D::Error::custom("a switch is 1, true, 0 or false")),
    }
}
