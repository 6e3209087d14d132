//! The pad as the HUD draws it, and its on-screen keys and wheel.

use std::collections::BTreeMap;
use std::time::Instant;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::NoParams;
use super::dials::{WheelCount, get_wheel_value};
use crate::engine::Core;
use crate::keymap::{Binding, Control, Layer, Turn, layer_label};
use crate::keypad::Layout;
use crate::ops::{Call, OpError, OpResult};
use crate::words::{choose_from, shorten};

/// The pad's layout and bindings.
#[derive(Serialize, JsonSchema)]
pub struct PadView {
    layers: Vec<LayerView>,
    pad: String,
    title: String,
    #[serde(flatten)]
    layout: Layout,
}

/// What the pad does on one layer.
#[derive(Serialize, JsonSchema)]
struct LayerView {
    layer: usize,
    layer_label: String,
    name: String,
    /// A BindingView for each key that is bound.
    keys: BTreeMap<String, BindingView>,
    wheel: Option<WheelView>,
}

/// What the wheel does.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct WheelView {
    label: String,
    /// `layer`, or `set` for a binding from set_wheel_binding.
    origin: &'static str,
    cw: Option<BindingView>,
    ccw: Option<BindingView>,
}

/// One binding, in words.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct BindingView {
    label: String,
    detail: String,
    /// Why it no longer runs.
    suspended: Option<String>,
}

fn binding_view(core: &Core, control: &Control, binding: &Binding) -> BindingView {
    BindingView {
        label: binding.title(),
        detail: shorten(&binding.action.to_string(), 200),
        suspended: core.runner.suspension(control, binding).map(str::to_owned),
    }
}

pub fn wheel_view(core: &Core, layer: &Layer) -> Option<WheelView> {
    let wheel = core.machine.wheel_on(layer)?;
    let side = |turn| wheel.side(turn).map(|side| binding_view(core, &Control::Wheel, side));
    let titles = || wheel.sides().map(Binding::title).collect::<Vec<_>>().join(" / ");
    Some(WheelView {
        label: wheel.label.clone().unwrap_or_else(titles),
        origin: if core.dials.wheel_binding().is_null() { "layer" } else { "set" },
        cw: side(Turn::Cw),
        ccw: side(Turn::Ccw),
    })
}

pub async fn get_pad_view(call: Call, _: NoParams) -> OpResult<PadView> {
    let (core, profile) = (call.engine.lock(), &call.keypad.profile);
    let keymap = core.machine.keymap();
    let layers = keymap.layers.iter().zip(1..).map(|(layer, number)| {
        let keys = profile.key_names().into_iter().filter_map(|key| {
            let view =
                binding_view(&core, &Control::Key(key.clone()), keymap.binding(layer, &key)?);
            Some((key, view))
        });
        LayerView {
            layer: number,
            layer_label: layer_label(number),
            name: layer.name.clone(),
            keys: keys.collect(),
            wheel: wheel_view(&core, layer),
        }
    });
    let (pad, title) = (profile.name.clone(), profile.title.clone());
    Ok(PadView { layers: layers.collect(), pad, title, layout: profile.layout.clone() })
}

#[derive(Deserialize, JsonSchema)]
pub struct PadKey {
    /// Such as K3.
    key: String,
}

/// The keys that are down now.
#[derive(Serialize, JsonSchema)]
pub struct HeldKeys {
    held: Vec<String>,
}

pub async fn press_pad_key(call: Call, PadKey { key }: PadKey) -> OpResult<HeldKeys> {
    set_key(&call, &key, true)
}

pub async fn release_pad_key(call: Call, PadKey { key }: PadKey) -> OpResult<HeldKeys> {
    set_key(&call, &key, false)
}

fn set_key(call: &Call, key: &str, down: bool) -> OpResult<HeldKeys> {
    let profile = &call.keypad.profile;
    let mask = profile.mask_of(key).ok_or_else(|| {
        OpError::invalid(
            "key",
            format!("the pad has no such key; {}", choose_from(key, &profile.key_names())),
        )
    })?;
    let mut core = call.engine.lock();
    core.set_screen_key(mask, down, Instant::now());
    Ok(HeldKeys { held: profile.names(core.pad.held()) })
}

#[derive(Deserialize, JsonSchema)]
pub struct Ticks {
    /// Positive is clockwise.
    #[schemars(range(min = -100, max = 100))]
    ticks: i32,
}

pub async fn turn_pad_wheel(call: Call, Ticks { ticks }: Ticks) -> OpResult<WheelCount> {
    let turn = if ticks > 0 { Turn::Cw } else { Turn::Ccw };
    (0..ticks.abs()).for_each(|_| call.engine.lock().turn_screen_wheel(turn, Instant::now()));
    get_wheel_value(call, NoParams {}).await
}
