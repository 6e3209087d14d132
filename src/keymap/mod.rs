//! What each key and the wheel do. Everything here is pure and is told the time.

mod action;
mod failures;
mod machine;
mod node;
mod pacer;
mod parse;

use std::collections::BTreeMap;
use std::fmt;

pub use action::{Action, Binding, Direction, Program, Verb};
pub use failures::Failures;
pub use machine::{Effect, Machine};
pub use node::{Mistake, Node, Step, Table};
pub use pacer::Pacer;
use serde::Serialize;

/// Bindings by key name.
pub type Keys = BTreeMap<String, Binding>;

/// Has one layer or more.
#[derive(Debug, PartialEq)]
pub struct Keymap {
    /// On every layer, unless the layer binds the key.
    pub keys: Keys,
    pub layers: Vec<Layer>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Layer {
    pub name: String,
    pub keys: Keys,
    pub wheel: Option<Wheel>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Wheel {
    pub label: Option<String>,
    pub cw: Option<Binding>,
    pub ccw: Option<Binding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Turn {
    Cw,
    Ccw,
}

/// The part of the pad that set off an action.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Control {
    Key(String),
    Wheel,
}

impl Keymap {
    pub fn binding<'a>(&'a self, layer: &'a Layer, key: &str) -> Option<&'a Binding> {
        layer.keys.get(key).or_else(|| self.keys.get(key))
    }

    pub fn bindings(&self) -> impl Iterator<Item = &Binding> {
        let layers = self.layers.iter();
        let in_layers = layers
            .flat_map(|layer| layer.keys.values().chain(layer.wheel.iter().flat_map(Wheel::sides)));
        self.keys.values().chain(in_layers)
    }
}

impl Wheel {
    pub fn side(&self, turn: Turn) -> Option<&Binding> {
        match turn {
            Turn::Cw => self.cw.as_ref(),
            Turn::Ccw => self.ccw.as_ref(),
        }
    }

    pub fn sides(&self) -> impl Iterator<Item = &Binding> {
        self.cw.iter().chain(&self.ccw)
    }
}

impl fmt::Display for Control {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Control::Key(name) => name,
            Control::Wheel => "wheel",
        })
    }
}

/// The Roman numeral printed on the pad's overlay for a layer, counted from 1.
pub fn layer_label(layer: usize) -> String {
    const UNITS: [&str; 10] = ["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"];
    "X".repeat(layer / 10) + UNITS[layer % 10]
}
