//! Parses the keymap's sections, continuing after a mistake to report the others too. Pure.

use std::collections::BTreeMap;
use std::time::Duration;

use super::pads::{Pads, is_wheel_field};
use super::values::word;
use crate::keymap::{
    App, Bindings, KeyBinding, Keymap, Layer, Mistake, Names, Node, Table, Timing, Wheel,
};
use crate::words::shorten;

pub const MAX_LAYERS: usize = 16;
const MAX_APPS: usize = 512;
pub const TIMINGS: [(&str, u64); 5] = [
    ("hold_ms", 300),
    ("double_ms", 250),
    ("together_ms", 50),
    ("repeat_delay_ms", 400),
    ("repeat_ms", 50),
];

pub struct Reader<'a> {
    pads: &'a Pads,
    names: Names,
    pub mistakes: Vec<Mistake>,
}

/// A table that may bind wheels, with the wheel fields split from the other fields.
pub struct Scope<'a> {
    pub table: Table<'a>,
    wheels: Vec<(String, Node<'a>)>,
}

fn list<'a>(node: Option<&Node<'a>>, name: &str, limit: usize) -> Result<Vec<Node<'a>>, Mistake> {
    let example = format!("[[{name}]], with double brackets, above each");
    let items = node.map(|node| node.items(&example)).transpose()?.unwrap_or_default();
    match items.get(limit) {
        Some(extra) => Err(extra.mistake(format!("more than {limit} {name}"), "remove some")),
        None => Ok(items),
    }
}

fn timing(node: Option<&Node>) -> Result<Timing, Mistake> {
    let table = node.map(|node| node.table(&TIMINGS.map(|it| it.0))).transpose()?;
    let [hold, double, together, repeat_delay, repeat] = TIMINGS.map(|(name, usual)| {
        let given = table.as_ref().and_then(|table| table.get(name)).map(|it| it.number(10..=5000));
        Ok(Duration::from_millis(given.transpose()?.unwrap_or(usual)))
    });
    Ok(Timing {
        hold: hold?,
        double: double?,
        together: together?,
        repeat_delay: repeat_delay?,
        repeat: repeat?,
    })
}

impl<'p> Reader<'p> {
    pub fn new(pads: &'p Pads) -> Reader<'p> {
        Reader { pads, names: Names::default(), mistakes: Vec::new() }
    }

    pub fn note<T>(&mut self, result: Result<T, Mistake>) -> Option<T> {
        result.map_err(|mistake| self.mistakes.push(mistake)).ok()
    }

    /// Reads an optional section. On a mistake, records it and returns the default.
    pub fn part<T: Default>(
        &mut self,
        node: Option<&Node>,
        read: impl FnOnce(&Node) -> Result<T, Mistake>,
    ) -> T {
        node.and_then(|node| self.note(read(node))).unwrap_or_default()
    }

    pub fn scope<'a>(&self, node: &Node<'a>, known: &[&'static str]) -> Result<Scope<'a>, Mistake> {
        let is_own = |name: &str| {
            known.iter().any(|it| it.eq_ignore_ascii_case(name)) && !is_wheel_field(name)
        };
        let wheels: Vec<_> =
            self.pads.fields(node)?.into_iter().filter(|it| is_wheel_field(&it.0)).collect();
        let mut others = node.entries()?;
        others.retain(|(name, _)| {
            is_own(name)
                || !wheels.iter().any(|it| it.0 == *name || it.0.starts_with(&format!("{name}.")))
        });
        Ok(Scope { table: Table::of(others, known)?, wheels })
    }

    pub fn keymap(&mut self, file: &Scope) -> Result<Keymap, Mistake> {
        // Names first, since a binding may refer to what comes after it.
        let layers = list(file.table.get("layers"), "layers", MAX_LAYERS)?;
        let layers: Vec<_> = layers
            .iter()
            .map(|node| self.note(self.scope(node, &["name", "wheel", "keys"])))
            .collect();
        for (layer, index) in layers.iter().zip(0..) {
            let name = self.part(layer.as_ref().and_then(|it| it.table.get("name")), |it| {
                Ok(shorten(it.text()?, 40))
            });
            self.names.layers.push(if name.is_empty() { Layer::usual_name(index) } else { name });
        }
        self.names.layers.extend(layers.is_empty().then(|| Layer::usual_name(0)));
        let wheels =
            file.table.get("wheels").and_then(|node| self.note(node.entries())).unwrap_or_default();
        self.names.wheels = wheels.iter().map(|(name, _)| name.to_lowercase()).collect();

        let wheels = wheels.iter().filter_map(|(name, node)| {
            let wheel = self.note(Wheel::read(node, &self.names))?;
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
                bindings: scope.map(|scope| self.bindings(scope)).unwrap_or_default(),
            }
        });
        let layers = layers.collect();
        let apps = list(file.table.get("apps"), "apps", MAX_APPS)?;
        let apps = apps.iter().filter_map(|node| {
            let app = self.app(node);
            self.note(app)
        });
        Ok(Keymap {
            apps: apps.collect(),
            everywhere: self.bindings(file),
            last_layer_id: self.names.layers.len() as u64,
            layers,
            wheels,
            timing: timing(file.table.get("timing"))?,
        })
    }

    fn app(&mut self, node: &Node) -> Result<App, Mistake> {
        let scope = self.scope(node, &["match", "layer", "wheel", "keys"])?;
        let parts =
            scope.table.get("match").map(Node::one_or_more).filter(|parts| !parts.is_empty());
        let parts = parts.ok_or_else(|| {
            node.mistake("no app is named", "add a part of its name: match = \"krita\"")
        })?;
        Ok(App {
            matches: parts
                .iter()
                .map(|part| Ok(word(part)?.to_lowercase()))
                .collect::<Result<_, _>>()?,
            layer: scope.table.read("layer", |layer| self.names.layer(layer))?,
            bindings: self.bindings(&scope),
        })
    }

    fn bindings(&mut self, scope: &Scope) -> Bindings {
        let pads = self.pads;
        let mut bindings = Bindings::default();
        let keys = scope.table.get("keys").and_then(|node| self.note(pads.fields(node)));
        for (name, node) in keys.unwrap_or_default() {
            let key =
                pads.key_or_pair(&name).map_err(|(message, hint)| node.misnamed(message, hint));
            let read = key.and_then(|key| match KeyBinding::read(&node, &self.names)? {
                binding if binding.double.is_some() && key.contains('+') => {
                    Err(node.mistake("two keys cannot be double-tapped", "use `tap` and `hold`"))
                }
                binding => insert(&mut bindings.keys, key, binding, &node),
            });
            self.note(read);
        }
        for (name, node) in &scope.wheels {
            let wheel = pads.wheel(name).map_err(|(message, hint)| node.misnamed(message, hint));
            let modes = node
                .one_or_more()
                .iter()
                .map(|mode| self.names.wheel(mode))
                .collect::<Result<_, _>>();
            self.note(wheel.and_then(|wheel| insert(&mut bindings.wheels, wheel, modes?, node)));
        }
        bindings
    }
}

fn insert<T>(
    table: &mut BTreeMap<String, T>,
    name: String,
    value: T,
    node: &Node,
) -> Result<(), Mistake> {
    let twice = node.misnamed(format!("{name} is bound twice here"), "remove one of the two");
    table.insert(name, value).map_or(Ok(()), |_| Err(twice))
}
