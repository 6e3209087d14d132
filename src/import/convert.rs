//! Converts the vendor's keymap to config sections, and lists what cannot be converted. Pure.

use anyhow::{Context, ensure};
use serde_json::{Map, Value, json};

use super::{Layer, Section, Vendor, entries};
use crate::api::System;
use crate::config::{Config, Draft};
use crate::keymap::layer_label;

/// The adapter gives these keys fixed functions, whatever its file says.
const ADAPTERS_OWN_KEYS: [u8; 5] = [1, 2, 7, 8, 11];

pub struct Imported {
    pub system: System,
    layers: Vec<Value>,
    apps: Vec<Value>,
    wheels: Map<String, Value>,
    /// What could not be converted, each with the reason.
    pub left_out: Vec<String>,
    /// What had to be guessed.
    pub notes: Vec<String>,
}

/// `C:\Apps\Krita.exe` and `/Applications/Krita.app/Contents/MacOS/krita` are both `krita`.
fn app_name(path: &str) -> String {
    let name = path
        .trim_end_matches(['/', '\\'])
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or_default()
        .to_lowercase();
    [".exe", ".app", ".appimage"]
        .iter()
        .find_map(|it| name.strip_suffix(it))
        .unwrap_or(&name)
        .to_owned()
}

impl Imported {
    fn note(&mut self, note: &str) {
        self.notes.extend((!self.notes.iter().any(|it| it == note)).then(|| note.to_owned()));
    }

    fn keys(&mut self, layer: &Layer, whose: &str, is_adapters: bool) -> Map<String, Value> {
        let mut keys = Map::new();
        for (number, entry) in &layer.keys {
            let binding = match entry.default {
                _ if is_adapters && ADAPTERS_OWN_KEYS.contains(number) => {
                    self.note(
                        "K1, K2, K7, K8 and K11 keep their jobs, as they do under the adapter.",
                    );
                    continue;
                }
                _ if !entry.text.is_empty() => entries::key(&entry.text, self.system),
                Some(action) => {
                    self.note("Keys that were never customised get the driver's defaults, as far as those are published.");
                    entries::default(action, self.system)
                }
                None => continue,
            };
            // If left unbound, the key would fall through to the layer's or the global binding.
            let binding = binding.unwrap_or_else(|why| {
                self.left_out.push(format!("{whose}, K{number}: {why}"));
                json!({"do": "nothing"})
            });
            let plain = binding
                .as_object()
                .filter(|it| it.len() == 1)
                .and_then(|it| it.get("chord"))
                .cloned();
            keys.insert(format!("K{number}"), plain.unwrap_or(binding));
        }
        keys
    }

    /// Returns the layer's wheel mode names. Layers that share a function share one wheel.
    fn modes(&mut self, section: &Section, layer: usize, whose: &str) -> Vec<String> {
        let functions = section.rings.get(&layer).or(section.rings.get(&0)).into_iter().flatten();
        let mut modes = Vec::new();
        for (entry, number) in functions.zip(1..) {
            let wheel = match entries::wheel(entry, self.system) {
                _ if entry.is_empty() && number == 1 => {
                    json!({"label": "Zoom", "cw": "primary+kp_plus", "ccw": "primary+kp_minus"})
                }
                _ if entry.is_empty() => {
                    self.note("Of the wheel's default functions only the first, zoom, is published. The others are left out.");
                    continue;
                }
                Ok(wheel) => {
                    self.note("Sources disagree on which way a wheel's two shortcuts go. If one turns the wrong way, swap its `cw` and `ccw`.");
                    wheel
                }
                Err(why) => {
                    let line = format!("{whose}, wheel function {number}: {why}");
                    self.left_out.extend((!self.left_out.contains(&line)).then_some(line));
                    continue;
                }
            };
            let known = self.wheels.iter().find(|it| *it.1 == wheel).map(|it| it.0.clone());
            let name =
                modes.push_mut(known.unwrap_or_else(|| format!("xppen{}", self.wheels.len() + 1)));
            self.wheels.insert(name.clone(), wheel);
        }
        modes
    }

    /// Each enabled layer's index in the driver, and its table.
    fn tables(&mut self, section: &Section, whose: &str, is_adapters: bool) -> Vec<(usize, Value)> {
        let mut tables = Vec::new();
        for (&index, layer) in &section.layers {
            let place = format!("{whose}, layer {}", layer_label(index + 1));
            if layer.is_enabled {
                let modes =
                    Some(self.modes(section, index, whose)).filter(|modes| !modes.is_empty());
                tables.push((
                    index,
                    json!({"wheel": modes, "keys": self.keys(layer, &place, is_adapters)}),
                ));
            } else if layer.keys.values().any(|entry| !entry.text.is_empty()) {
                self.left_out.push(format!("{place}: it is switched off in the driver"));
            }
        }
        tables
    }

    /// Replaces the config's layers and apps, adds the imported wheels, and keeps the rest.
    pub fn apply_to(&self, config: &Config) -> Result<Config, String> {
        config.edited(|draft: &mut Draft| {
            *draft.section("layers") = self.layers.clone().into();
            *draft.section("apps") = Some(self.apps.clone()).filter(|apps| !apps.is_empty()).into();
            self.wheels.iter().for_each(|(name, wheel)| draft.set_wheel(name, wheel.clone()));
            Ok(())
        })
    }
}

fn joined(first: Value, second: Value) -> Value {
    [first, second].into_iter().filter_map(|it| it.as_object().cloned()).flatten().collect()
}

pub fn convert(vendor: &Vendor, system: Option<System>) -> anyhow::Result<Imported> {
    let sections = [&vendor.common].into_iter().chain(vendor.apps.iter().map(|app| &app.1));
    let texts = sections.flat_map(|section| {
        let keys =
            section.layers.values().flat_map(|layer| layer.keys.values().map(|entry| &entry.text));
        keys.chain(section.rings.values().flatten())
    });
    let pairs: Vec<_> = texts.flat_map(|text| entries::pairs(text)).collect();
    let system =
        system.or(vendor.is_adapters.then_some(System::Macos)).or_else(|| System::of(&pairs));
    let system =
        system.context("its key codes do not show which system wrote it; name that system")?;
    let layers = Default::default();
    let apps = Default::default();
    let wheels = Default::default();
    let left_out = Default::default();
    let notes = Default::default();
    let mut imported = Imported { system, layers, apps, wheels, left_out, notes };

    let common = imported.tables(&vendor.common, "all apps", vendor.is_adapters);
    imported.note("A key that a layer binds hides the same key under [keys], where the HUD and voice keys usually are.");
    ensure!(!common.is_empty(), "it has no layer that is switched on");
    for (path, section) in &vendor.apps {
        let name = app_name(path);
        if name.is_empty() {
            imported.left_out.push("an app's section: it names no program".to_owned());
            continue;
        }
        if name.chars().count() < 4 {
            imported.note(&format!("The profile `{name}` fits every app with that in its name; lengthen its `match` if you can."));
        }
        if section.layers.values().all(|layer| !layer.is_enabled) && !section.rings.is_empty() {
            let wheel = imported.modes(section, 0, &name);
            imported.apps.push(json!({"match": name, "wheel": wheel}));
        }
        for (index, table) in imported.tables(section, &name, false) {
            match common.iter().position(|layer| layer.0 == index) {
                Some(place) => {
                    imported.apps.push(joined(json!({"match": name, "layer": place + 1}), table))
                }
                None => imported.left_out.push(format!(
                    "{name}, layer {}: no other app has that layer",
                    layer_label(index + 1)
                )),
            }
        }
    }
    imported.layers = common
        .into_iter()
        .map(|(index, table)| joined(json!({"name": layer_label(index + 1)}), table))
        .collect();
    Ok(imported)
}
