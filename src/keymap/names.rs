//! The layers and wheels that a binding may refer to.

use super::{KeyAction, LayerSwitch, ParseError, ValueNode};
use crate::text::{shorten, suggest_or_list};

#[derive(Default)]
pub struct KeymapNames {
    pub layers: Vec<String>,
    /// In lower case.
    pub wheels: Vec<String>,
}

impl KeymapNames {
    /// The index of the layer with this number, or else with this name.
    pub fn layer_index(&self, layer: &str) -> Option<usize> {
        let layer = layer.trim().to_lowercase();
        let numbered = layer.parse().ok().filter(|it| (1..=self.layers.len()).contains(it));
        let named = || self.layers.iter().position(|name| name.to_lowercase() == layer);
        numbered.map(|number: usize| number - 1).or_else(named)
    }

    /// An error message for each layer name that is a duplicate or a number.
    pub fn name_conflicts(&self) -> impl Iterator<Item = String> {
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

    pub fn layer(&self, node: &ValueNode) -> Result<usize, ParseError> {
        let given = node.scalar_text();
        self.layer_index(&given).ok_or_else(|| {
            let hint = format!(
                "use 1 to {}, or a name; {}",
                self.layers.len(),
                suggest_or_list(&given, &self.layers)
            );
            node.error(format!("there is no layer `{}`", shorten(&given, 40)), hint)
        })
    }

    pub(super) fn switch(
        &self,
        switch: LayerSwitch,
        node: &ValueNode,
    ) -> Result<KeyAction, ParseError> {
        self.layer(node).map(|_| KeyAction::Layer(switch, node.scalar_text().to_lowercase()))
    }

    pub fn wheel(&self, node: &ValueNode) -> Result<String, ParseError> {
        let name = node.text()?.trim();
        self.wheels.iter().find(|it| **it == name.to_lowercase()).cloned().ok_or_else(|| {
            let name = shorten(name, 40);
            let hint = match self.wheels.is_empty() {
                true => format!("add a [wheels.{name}] section"),
                false => suggest_or_list(&name, &self.wheels),
            };
            node.error(format!("there is no wheel `{name}`"), hint)
        })
    }
}
