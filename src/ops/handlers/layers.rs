//! The active layer, the wheel's count and the HUD's annotation.

use super::*;
use crate::keymap::layer_label;

handlers! {
    GetCurrentLayer => get_current_layer,
    SetCurrentLayer => set_current_layer,
    GetWheelValue => get_wheel_value,
    SetWheelValue => set_wheel_value,
    ResetWheelValue => reset_wheel_value,
    PostAnnotation => post_annotation,
}

async fn get_current_layer(engine: Engine, _: NoParams) -> OpResult<CurrentLayer> {
    let machine = &engine.lock().machine;
    Ok(CurrentLayer {
        layer: machine.layer(),
        layer_count: machine.keymap().layers.len(),
        layer_label: layer_label(machine.layer()),
        layer_name: machine.active_layer().name.clone(),
    })
}

async fn set_current_layer(
    engine: Engine,
    LayerParams { layer, from }: LayerParams,
) -> OpResult<LayerChange> {
    let mut core = engine.lock();
    let count = core.machine.keymap().layers.len();
    let previous = core.set_layer(layer, &from.source);
    let previous = previous
        .ok_or_else(|| OpError::invalid("layer", format!("the config has layers 1 to {count}")))?;
    let changed = previous != layer;
    Ok(LayerChange { layer, previous: changed.then_some(previous), changed })
}

pub async fn get_wheel_value(engine: Engine, _: NoParams) -> OpResult<WheelCount> {
    Ok(WheelCount { value: engine.lock().wheel_bindings.wheel_value(), previous: None })
}

async fn set_wheel_value(engine: Engine, new: WheelValueParams) -> OpResult<WheelCount> {
    let value = WheelValue(new.value);
    let previous = engine.lock().wheel_bindings.set_wheel_value(value, &new.from.source);
    Ok(WheelCount { value, previous: Some(previous) })
}

async fn reset_wheel_value(
    engine: Engine,
    ResetParams { source }: ResetParams,
) -> OpResult<WheelCount> {
    set_wheel_value(engine, WheelValueParams { value: 0.0, from: EventSource { source } }).await
}

async fn post_annotation(
    call: CallContext,
    events: Events,
    AnnotationParams { payload, from }: AnnotationParams,
) -> OpResult<PostedAnnotation> {
    if payload.is_none() && call.patch {
        return Err(OpError::missing("payload", "a merge into the annotation"));
    }
    let payload = payload.unwrap_or_default();
    check_size("payload", &payload)?;
    events.publish(Event::Annotation { payload: payload.clone(), source: from.source });
    Ok(PostedAnnotation { posted: !payload.is_null(), payload })
}
