//! Parses the keymap's sections, continuing after a mistake to report the others too. Pure.

use std::collections::BTreeMap;
use std::time::Duration;

use super::pads::{PadsConfig, is_wheel_field};
use super::values::non_empty_string;
use crate::keymap::{
    AppProfile, Bindings, FieldTable, KeyBinding, Keymap, KeymapNames, Layer, ParseError, Timing,
    ValueNode, Wheel,
};
use crate::text::shorten;

pub const MAX_LAYERS: usize = 16;
const MAX_APPS: usize = 512;
pub const TIMINGS: [(&str, u64); 5] = [
    ("hold_ms", 300),
    ("double_ms", 250),
    ("together_ms", 50),
    ("repeat_delay_ms", 400),
    ("repeat_ms", 50),
];

pub struct KeymapReader<'a> {
    pads: &'a PadsConfig,
    names: KeymapNames,
    pub errors: Vec<ParseError>,
}

/// A table that may bind wheels, with the wheel fields split from the other fields.
pub struct BindingTable<'a> {
    pub table: FieldTable<'a>,
    wheels: Vec<(String, ValueNode<'a>)>,
}

fn read_list<'a>(
    node: Option<&ValueNode<'a>>,
    name: &str,
    limit: usize,
) -> Result<Vec<ValueNode<'a>>, ParseError> {
    let example = format!("[[{name}]], with double brackets, above each");
    let items = node.map(|node| node.items(&example)).transpose()?.unwrap_or_default();
    match items.get(limit) {
        Some(extra) => Err(extra.error(format!("more than {limit} {name}"), "remove some")),
        None => Ok(items),
    }
}

fn read_timing(node: Option<&ValueNode>) -> Result<Timing, ParseError> {
    let table = node.map(|node| node.table(&TIMINGS.map(|it| it.0))).transpose()?;
    let [hold, double, together, repeat_delay, repeat] = TIMINGS.map(|(name, default_ms)| {
        let given = table.as_ref().and_then(|table| table.get(name)).map(|it| it.number(10..=5000));
        Ok(Duration::from_millis(given.transpose()?.unwrap_or(default_ms)))
    });
    Ok(Timing {
        hold: hold?,
        double: double?,
        together: together?,
        repeat_delay: repeat_delay?,
        repeat: repeat?,
    })
}

impl<'p> KeymapReader<'p> {
    pub fn new(pads: &'p PadsConfig) -> KeymapReader<'p> {
        KeymapReader { pads, names: KeymapNames::default(), errors: Vec::new() }
    }

    pub fn record_error<T>(&mut self, result: Result<T, ParseError>) -> Option<T> {
        result.map_err(|error| self.errors.push(error)).ok()
    }

    /// Reads an optional section. On a mistake, records it and returns the default.
    pub fn read_or_default<T: Default>(
        &mut self,
        node: Option<&ValueNode>,
        read: impl FnOnce(&ValueNode) -> Result<T, ParseError>,
    ) -> T {
        node.and_then(|node| self.record_error(read(node))).unwrap_or_default()
    }

    pub fn binding_table<'a>(
        &self,
        node: &ValueNode<'a>,
        known: &[&'static str],
    ) -> Result<BindingTable<'a>, ParseError> {
        let is_own = |name: &str| {
            known.iter().any(|it| it.eq_ignore_ascii_case(name)) && !is_wheel_field(name)
        };
        let wheels: Vec<_> = self
            .pads
            .flattened_fields(node)?
            .into_iter()
            .filter(|it| is_wheel_field(&it.0))
            .collect();
        let mut others = node.entries()?;
        others.retain(|(name, _)| {
            is_own(name)
                || !wheels.iter().any(|it| it.0 == *name || it.0.starts_with(&format!("{name}.")))
        });
        Ok(BindingTable { table: FieldTable::of(others, known)?, wheels })
    }

    pub fn read_keymap(&mut self, file: &BindingTable) -> Result<Keymap, ParseError> {
        // Names first, since a binding may refer to what comes after it.
        let layers = read_list(file.table.get("layers"), "layers", MAX_LAYERS)?;
        let layers: Vec<_> = layers
            .iter()
            .map(|node| self.record_error(self.binding_table(node, &["name", "wheel", "keys"])))
            .collect();
        for (layer, index) in layers.iter().zip(0..) {
            let name = self
                .read_or_default(layer.as_ref().and_then(|it| it.table.get("name")), |it| {
                    Ok(shorten(it.text()?, 40))
                });
            self.names.layers.push(if name.is_empty() { Layer::default_name(index) } else { name });
        }
        self.names.layers.extend(layers.is_empty().then(|| Layer::default_name(0)));
        let wheels = file
            .table
            .get("wheels")
            .and_then(|node| self.record_error(node.entries()))
            .unwrap_or_default();
        self.names.wheels = wheels.iter().map(|(name, _)| name.to_lowercase()).collect();

        let wheels = wheels.iter().filter_map(|(name, node)| {
            let wheel = self.record_error(Wheel::read(node, &self.names))?;
            Some((
                name.to_lowercase(),
                Wheel { label: wheel.label.or_else(|| Some(shorten(name, 40))), ..wheel },
            ))
        });
        let wheels = wheels.collect();
        let layers = self.names.layers.clone().into_iter().enumerate().map(|(index, name)| {
            let scope = layers.get(index).and_then(Option::as_ref);
            Layer {
                id: index as u64 + 1,
                name,
                bindings: scope.map(|scope| self.read_bindings(scope)).unwrap_or_default(),
            }
        });
        let layers = layers.collect();
        let apps = read_list(file.table.get("apps"), "apps", MAX_APPS)?;
        let apps = apps.iter().filter_map(|node| {
            let app = self.read_app(node);
            self.record_error(app)
        });
        Ok(Keymap {
            apps: apps.collect(),
            global: self.read_bindings(file),
            last_layer_id: self.names.layers.len() as u64,
            layers,
            wheels,
            timing: read_timing(file.table.get("timing"))?,
        })
    }

    fn read_app(&mut self, node: &ValueNode) -> Result<AppProfile, ParseError> {
        let scope = self.binding_table(node, &["match", "layer", "wheel", "keys"])?;
        let parts =
            scope.table.get("match").map(ValueNode::one_or_more).filter(|parts| !parts.is_empty());
        let parts = parts.ok_or_else(|| {
            node.error("no app is named", "add a part of its name: match = \"krita\"")
        })?;
        Ok(AppProfile {
            matches: parts
                .iter()
                .map(|part| Ok(non_empty_string(part)?.to_lowercase()))
                .collect::<Result<_, _>>()?,
            layer: scope.table.read("layer", |layer| self.names.layer(layer))?,
            bindings: self.read_bindings(&scope),
        })
    }

    fn read_bindings(&mut self, scope: &BindingTable) -> Bindings {
        let pads = self.pads;
        let mut bindings = Bindings::default();
        let keys =
            scope.table.get("keys").and_then(|node| self.record_error(pads.flattened_fields(node)));
        for (name, node) in keys.unwrap_or_default() {
            let key = pads
                .resolve_key_or_pair(&name)
                .map_err(|(message, hint)| node.name_error(message, hint));
            let read = key.and_then(|key| match KeyBinding::read(&node, &self.names)? {
                binding if binding.double.is_some() && key.contains('+') => {
                    Err(node.error("two keys cannot be double-tapped", "use `tap` and `hold`"))
                }
                binding => insert_unique(&mut bindings.keys, key, binding, &node),
            });
            self.record_error(read);
        }
        for (name, node) in &scope.wheels {
            let wheel =
                pads.resolve_wheel(name).map_err(|(message, hint)| node.name_error(message, hint));
            let modes = node
                .one_or_more()
                .iter()
                .map(|mode| self.names.wheel(mode))
                .collect::<Result<_, _>>();
            self.record_error(
                wheel.and_then(|wheel| insert_unique(&mut bindings.wheels, wheel, modes?, node)),
            );
        }
        bindings
    }
}

fn insert_unique<T>(
    table: &mut BTreeMap<String, T>,
    name: String,
    value: T,
    node: &ValueNode,
) -> Result<(), ParseError> {
    let duplicate_error =
        node.name_error(format!("{name} is bound twice here"), "remove one of the two");
    table.insert(name, value).map_or(Ok(()), |_| Err(duplicate_error))
}
