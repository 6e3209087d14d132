//! The layers and wheels that a binding may refer to.

use super::{Action, Mistake, Node, Switch};
use crate::words::{choose_from, shorten};

#[derive(Default)]
pub struct Names {
    pub layers: Vec<String>,
    /// In lower case.
    pub wheels: Vec<String>,
}

impl Names {
    /// The index of the layer with this number, or else with this name.
    pub fn layer_index(&self, layer: &str) -> Option<usize> {
        let layer = layer.trim().to_lowercase();
        let numbered = layer.parse().ok().filter(|it| (1..=self.layers.len()).contains(it));
        let named = || self.layers.iter().position(|name| name.to_lowercase() == layer);
        numbered.map(|number: usize| number - 1).or_else(named)
    }

    /// An error message for each layer name that is a duplicate or a number.
    pub fn clashes(&self) -> impl Iterator<Item = String> {
        self.layers.iter().enumerate().filter_map(|(index, name)| {
            let is_same =
                |other: &String| other.trim().to_lowercase() == name.trim().to_lowercase();
            let why = match name.trim().parse::<usize>() {
                Ok(_) => "looks like a layer's number",
                Err(_) if self.layers[..index].iter().any(is_same) => "is already in use",
                Err(_) => return None,
            };
            Some(format!("the layer name `{name}` {why}; choose another"))
        })
    }

    pub fn layer(&self, node: &Node) -> Result<usize, Mistake> {
        let given = node.word();
        self.layer_index(&given).ok_or_else(|| {
            let hint = format!(
                "use 1 to {}, or a name; {}",
                self.layers.len(),
                choose_from(&given, &self.layers)
            );
            node.mistake(format!("there is no layer `{}`", shorten(&given, 40)), hint)
        })
    }

    pub(super) fn switch(&self, switch: Switch, node: &Node) -> Result<Action, Mistake> {
        self.layer(node).map(|_| Action::Layer(switch, node.word().to_lowercase()))
    }

    pub fn wheel(&self, node: &Node) -> Result<String, Mistake> {
        let name = node.text()?.trim();
        self.wheels.iter().find(|it| **it == name.to_lowercase()).cloned().ok_or_else(|| {
            let name = shorten(name, 40);
            let hint = match self.wheels.is_empty() {
                true => format!("add a [wheels.{name}] section"),
                false => choose_from(&name, &self.wheels),
            };
            node.mistake(format!("there is no wheel `{name}`"), hint)
        })
    }
}
