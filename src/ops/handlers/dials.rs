//! The layer, the wheel's count and the annotation.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::{NoParams, Sourced, check_size};
use crate::events::{Event, WheelValue};
use crate::keymap::layer_label;
use crate::ops::{Call, OpError, OpResult};

/// The active layer.
#[derive(Serialize, JsonSchema)]
pub struct CurrentLayer {
    /// Counted from 1.
    layer: usize,
    layer_count: usize,
    /// A Roman numeral.
    layer_label: String,
    layer_name: String,
}

pub async fn get_current_layer(call: Call, _: NoParams) -> OpResult<CurrentLayer> {
    let machine = &call.engine.lock().machine;
    Ok(CurrentLayer {
        layer: machine.layer(),
        layer_count: machine.keymap().layers.len(),
        layer_label: layer_label(machine.layer()),
        layer_name: machine.active().name.clone(),
    })
}

#[derive(Deserialize, JsonSchema)]
pub struct NewLayer {
    /// From 1 to the `layer_count` of get_current_layer.
    #[schemars(range(min = 1, max = 16))]
    layer: usize,
    #[serde(flatten)]
    from: Sourced,
}

/// The layer now, and the one before if it changed.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct LayerChange {
    layer: usize,
    previous: Option<usize>,
    changed: bool,
}

pub async fn set_current_layer(
    call: Call,
    NewLayer { layer, from }: NewLayer,
) -> OpResult<LayerChange> {
    let mut core = call.engine.lock();
    let count = core.machine.keymap().layers.len();
    let previous = core.set_layer(layer, &from.source);
    let previous = previous
        .ok_or_else(|| OpError::invalid("layer", format!("the config has layers 1 to {count}")))?;
    let changed = previous != layer;
    Ok(LayerChange { layer, previous: changed.then_some(previous), changed })
}

/// The wheel's count, and the one before after a change.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct WheelCount {
    value: WheelValue,
    previous: Option<WheelValue>,
}

pub async fn get_wheel_value(call: Call, _: NoParams) -> OpResult<WheelCount> {
    Ok(WheelCount { value: call.engine.lock().dials.wheel_value(), previous: None })
}

#[derive(Deserialize, JsonSchema)]
pub struct NewValue {
    /// Fractions are allowed.
    value: f64,
    #[serde(flatten)]
    from: Sourced,
}

pub async fn set_wheel_value(call: Call, new: NewValue) -> OpResult<WheelCount> {
    let value = WheelValue(new.value);
    let previous = call.engine.lock().dials.set_wheel_value(value, &new.from.source);
    Ok(WheelCount { value, previous: Some(previous) })
}

#[derive(Deserialize, JsonSchema)]
pub struct Reset {
    /// Copied into the event.
    #[serde(default = "reset_source")]
    #[schemars(length(max = 64))]
    source: String,
}

fn reset_source() -> String {
    "mcp:reset".to_owned()
}

pub async fn reset_wheel_value(call: Call, Reset { source }: Reset) -> OpResult<WheelCount> {
    set_wheel_value(call, NewValue { value: 0.0, from: Sourced { source } }).await
}

#[derive(Deserialize, JsonSchema)]
pub struct Note {
    /// Any JSON, by convention {text, fields?, style?: "info" | "warn" | "error"}. It replaces
    /// the last annotation whole; null or absent clears it.
    #[serde(default, deserialize_with = "super::present")]
    #[schemars(with = "Value")]
    payload: Option<Value>,
    #[serde(flatten)]
    from: Sourced,
}

/// The annotation now on show.
#[derive(Serialize, JsonSchema)]
pub struct Posted {
    /// False after clearing.
    posted: bool,
    payload: Value,
}

pub async fn post_annotation(call: Call, Note { payload, from }: Note) -> OpResult<Posted> {
    if payload.is_none() && call.patch {
        return Err(OpError::missing("payload", "a merge into the annotation"));
    }
    let payload = payload.unwrap_or_default();
    check_size("payload", &payload)?;
    call.events.publish(Event::Annotation { payload: payload.clone(), source: from.source });
    Ok(Posted { posted: !payload.is_null(), payload })
}
