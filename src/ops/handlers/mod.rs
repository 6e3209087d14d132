//! What each operation does. Doc comments on parameters and results are what `introspect` shows.
//! A result's first field is its `minimal` form.

pub mod approvals;
pub mod apps;
pub mod asking;
pub mod binding;
pub mod device;
pub mod dials;
mod editing;
pub mod helm;
pub mod history;
pub mod input;
pub mod introspect;
pub mod keymap;
mod naming;
pub mod overseeing;
pub mod screen;
pub mod setup;
pub mod sight;
pub mod status;
pub mod tokens;
pub mod voice;
pub mod windows;

use std::sync::Arc;

use parking_lot::MutexGuard;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Call, OpError, OpResult};
use crate::engine::Core;
use crate::keypad::{Keypad, Status};
use crate::words::choose_from;

#[derive(Deserialize, JsonSchema)]
pub struct NoParams {}

#[derive(Deserialize, JsonSchema)]
pub struct Sourced {
    /// Copied into the event.
    #[serde(default = "default_source")]
    #[schemars(length(max = 64))]
    source: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct WhichPad {
    /// Its name. Without this, the first pad.
    pad: Option<String>,
}

impl WhichPad {
    fn keypad(&self, call: &Call) -> OpResult<Arc<Keypad>> {
        let all = call.keypads.all();
        let wanted = self.pad.as_deref().unwrap_or(&all[0].spec.name).trim();
        all.iter().find(|it| it.spec.name.eq_ignore_ascii_case(wanted)).cloned().ok_or_else(|| {
            let names: Vec<&str> = all.iter().map(|it| it.spec.name.as_str()).collect();
            OpError::invalid(
                "pad",
                format!("the config uses no such pad; {}", choose_from(wanted, &names)),
            )
        })
    }

    /// Opens the pad if it is closed, but not in a dry run.
    async fn acquire(&self, call: &Call) -> OpResult<Status> {
        let keypad = self.keypad(call)?;
        Ok(if call.door.dry_run { keypad.status() } else { keypad.acquire().await })
    }

    /// The engine, and the pad's index there.
    fn in_engine<'a>(&self, call: &'a Call) -> OpResult<(MutexGuard<'a, Core>, usize)> {
        let (keypad, core) = (self.keypad(call)?, call.engine.lock());
        let index = core.pad_index(&keypad.spec.name);
        Ok((
            core,
            index.ok_or_else(|| OpError::invalid("pad", "the config has just dropped this pad"))?,
        ))
    }
}

/// Tells a null that was given from a value that was left out.
fn present<'de, D: serde::Deserializer<'de>>(given: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(given).map(Some)
}

fn yes() -> bool {
    true
}

fn default_source() -> String {
    "mcp".to_owned()
}

/// Keeps an annotation or a binding from pushing much else out of the ring.
fn check_size(param: &str, value: &Value) -> OpResult<()> {
    const MAX_KIB: usize = 32;
    if value.to_string().len() > MAX_KIB << 10 {
        let message = format!("`{param}` is larger than {MAX_KIB} KiB; shorten it");
        return Err(super::Code::ValidationPayloadTooLarge.because(message));
    }
    Ok(())
}
