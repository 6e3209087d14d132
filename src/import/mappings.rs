//! Reads and writes the adapter's `xppen-mappings.json`. Pure.

use anyhow::Context;
use serde_json::{Map, Value, json};

use super::codes::qt_code;
use super::{VendorKey, VendorKeymap, VendorLayer, VendorSection};
use crate::keymap::{Binding, BindingResolver, KeyAction, KeyBinding, WHEEL, layer_label};
use crate::keys::Key;

const LAYERS: usize = 4;
const KEYS: u8 = 11;
const RINGS: [&str; LAYERS] = ["R", "R_1", "R_2", "R_3"];
const DEFAULT_ACTIONS: [u16; KEYS as usize] = [110, 111, 24, 201, 204, 3, 5, 6, 4, 8, 105];
const MODIFIERS: [(&str, &str, &str); 4] = [
    ("super", "Cmd", "Command"),
    ("alt", "Option", "Option"),
    ("ctrl", "Ctrl", "Control"),
    ("shift", "Shift", "Shift"),
];

fn value_to_string(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.as_u64().map(|it| it.to_string()).unwrap_or_default(), str::to_owned)
}

fn read_entry(key: &Value) -> VendorKey {
    let fields = ["action_type", "label", "human_shortcut", "encoded_keys"]
        .map(|name| value_to_string(&key[name]).replace('|', "/"));
    let text = if key["customized"] == true { fields.join("|") } else { String::new() };
    VendorKey { text, default_action: value_to_string(&key["actid"]).parse().ok() }
}

pub fn read(text: &str) -> anyhow::Result<VendorKeymap> {
    let file: Value = serde_json::from_str(text).context("it is not valid JSON")?;
    file["layers"]
        .as_object()
        .context("it has no `layers`; give the adapter's xppen-mappings.json")?;
    let mut common = VendorSection::default();
    for (index, ring) in RINGS.into_iter().enumerate() {
        let layer = &file["layers"][layer_label(index + 1)];
        let keys = (1..=KEYS).filter_map(|number| {
            Some((number, read_entry(layer["keys"].get(format!("K{number}"))?)))
        });
        common.layers.insert(
            index,
            VendorLayer { is_enabled: layer["enabled"] == true, keys: keys.collect() },
        );
        let functions = file["ring_sections"][ring]
            .get("wheels")
            .map(|all| (1..=4).map(|it| value_to_string(&all[format!("W{it}")]["payload"])));
        common.rings.extend(functions.map(|functions| (index, functions.collect())));
    }
    Ok(VendorKeymap { common, apps: Vec::new(), is_from_adapter: true })
}

/// A chord in the Mac driver's encoding, where `primary` is Command. `None` for other actions.
fn keystrokes(binding: &Binding) -> Option<Vec<Value>> {
    let KeyAction::Chord(chord) = &binding.action else { return None };
    let stroke = |&key: &Key| {
        let key =
            if Some(key) == Key::from_name("primary") { Key::from_name("super")? } else { key };
        let own = key.to_string().to_uppercase();
        let names = MODIFIERS
            .iter()
            .find(|it| it.0 == key.to_string())
            .map_or((&*own, &*own), |it| (it.1, it.2));
        let mac = (0..128).find(|&code| Key::from_mac_code(code) == Some(key))?;
        Some(
            json!({"qt": qt_code(key).unwrap_or(0), "mac": mac, "name": names.0, "qt_name": names.1}),
        )
    };
    chord.keys().iter().map(stroke).collect()
}

fn format_strokes(strokes: &[Value]) -> [String; 2] {
    let join = |part: fn(&Value) -> String| strokes.iter().map(part).collect::<Vec<_>>().join("+");
    [join(|it| value_to_string(&it["qt_name"])), join(|it| format!("{}:{}", it["qt"], it["mac"]))]
}

fn export_key(number: u8, binding: Option<&KeyBinding>) -> Value {
    let strokes = binding.and_then(|it| it.tap.as_ref()).and_then(keystrokes);
    let [shown, encoded] =
        strokes.as_deref().map(format_strokes).map_or([None, None], |both| both.map(Some));
    let mut key = json!({
        "k_index": number, "motid": number, "actid": DEFAULT_ACTIONS[usize::from(number - 1)], "show": true,
        "customized": binding.is_some(), "label": binding.map(KeyBinding::title),
        "human_shortcut": shown, "encoded_keys": encoded, "keystrokes": strokes,
    });
    if let Some(binding) = binding {
        key["action_type"] = if strokes.is_some() { "1" } else { "3" }.into();
        key["note"] = binding.describe().into();
    }
    key
}

/// Exports the first pad's first four layers, without app profiles.
pub fn export(keymap: &std::sync::Arc<crate::keymap::Keymap>, now: &str) -> Value {
    let resolver = BindingResolver::new(keymap.clone());
    let mut layers = Map::new();
    let mut rings = Map::new();
    for (index, ring) in RINGS.into_iter().enumerate() {
        let exists = index < keymap.layers.len();
        let bound = |name: &str| exists.then(|| resolver.key_on(index, name)).flatten();
        let keys = Map::from_iter(
            (1..=KEYS).map(|it| (format!("K{it}"), export_key(it, bound(&format!("K{it}"))))),
        );
        layers.insert(
            layer_label(index + 1),
            json!({"enabled": exists, "layer_id": u8::from(exists), "keys": keys}),
        );

        let modes = exists.then(|| resolver.modes_on(index, WHEEL)).flatten().unwrap_or_default();
        let function = |number: usize| {
            let wheel = keymap.wheels.get(modes.get(number - 1)?)?;
            let [first, second] = [&wheel.ccw, &wheel.cw].map(|side| {
                format_strokes(&side.as_ref().and_then(keystrokes).unwrap_or_default())
            });
            let label = wheel.label.as_deref().unwrap_or_default().replace('|', "/");
            Some(["4", &label, &first[0], &second[0], &first[1], &second[1]].join("|"))
        };
        let wheels = (1..=4).map(|it| {
            (
                format!("W{it}"),
                json!({"id": u8::from(function(it).is_some()), "payload": function(it)}),
            )
        });
        rings.insert(
            ring.to_owned(),
            json!({"ring_id": u8::from(exists), "wheels": Map::from_iter(wheels)}),
        );
    }
    json!({
        "source": "padhelm", "extracted_at": now,
        "device": {"internal_name": "ACK05", "display_name": "XP-Pen ACK05", "keys_per_layer": KEYS, "ring_count": 1},
        "layers": layers, "ring_sections": rings,
        "legend": {"action_type": {"1": "a keystroke", "3": "an action of padhelm's own, which `note` describes"}},
    })
}
