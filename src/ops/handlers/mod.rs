//! What each operation does. Doc comments on parameters and results are what `introspect` shows.
//! A result's first field is its `minimal` form.

pub mod approvals;
pub mod apps;
pub mod binding;
pub mod device;
pub mod dials;
pub mod helm;
pub mod input;
pub mod introspect;
mod naming;
pub mod screen;
pub mod sight;
pub mod status;
pub mod tokens;
pub mod voice;
pub mod windows;

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct NoParams {}

#[derive(Deserialize, JsonSchema)]
pub struct Sourced {
    /// Copied into the event.
    #[serde(default = "default_source")]
    #[schemars(length(max = 64))]
    source: String,
}

fn default_source() -> String {
    "mcp".to_owned()
}

/// Keeps an annotation or a binding from pushing much else out of the ring.
fn check_size(param: &str, value: &serde_json::Value) -> super::OpResult<()> {
    const MAX_KIB: usize = 32;
    if value.to_string().len() > MAX_KIB << 10 {
        let message = format!("`{param}` is larger than {MAX_KIB} KiB; shorten it");
        return Err(super::Code::ValidationPayloadTooLarge.because(message));
    }
    Ok(())
}
