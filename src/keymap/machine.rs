//! The keymap's state machine: presses, releases and ticks in, effects out.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Action, Binding, Control, Keymap, Layer, Turn, Verb, Wheel};

#[derive(Debug, PartialEq)]
pub enum Effect {
    Start(Control, Binding),
    /// The key came up: let go of whatever its press put down.
    End(Control),
    /// The layer changed to this one, counted from 1.
    Layer(Control, usize),
}

pub struct Machine {
    keymap: Arc<Keymap>,
    /// An index into the keymap's layers.
    layer: usize,
    /// Set through an operation; outranks the wheel of every layer.
    set_wheel: Option<Wheel>,
    holding: BTreeSet<String>,
}

impl Machine {
    pub fn new(keymap: Arc<Keymap>) -> Machine {
        Machine { keymap, layer: 0, set_wheel: None, holding: BTreeSet::new() }
    }

    pub fn keymap(&self) -> &Arc<Keymap> {
        &self.keymap
    }

    /// Keys that are down stay down, and still end when they come up.
    pub fn set_keymap(&mut self, keymap: Arc<Keymap>) {
        if self.layer >= keymap.layers.len() {
            self.layer = 0;
        }
        self.keymap = keymap;
    }

    /// Counted from 1.
    pub fn layer(&self) -> usize {
        self.layer + 1
    }

    pub fn active(&self) -> &Layer {
        &self.keymap.layers[self.layer]
    }

    /// False, and no change, if there is no such layer.
    pub fn set_layer(&mut self, layer: usize) -> bool {
        let exists = (1..=self.keymap.layers.len()).contains(&layer);
        if exists {
            self.layer = layer - 1;
        }
        exists
    }

    pub fn set_wheel(&mut self, wheel: Option<Wheel>) {
        self.set_wheel = wheel;
    }

    pub fn wheel_on<'a>(&'a self, layer: &'a Layer) -> Option<&'a Wheel> {
        self.set_wheel.as_ref().or(layer.wheel.as_ref())
    }

    fn binding(&self, key: &str) -> Option<&Binding> {
        self.keymap.binding(self.active(), key)
    }

    /// Of keys that go down together, the layer keys act before the ordinary ones, which so get
    /// the new layer wherever they sit on the pad.
    pub fn handle_presses(&mut self, keys: &[String]) -> Vec<Effect> {
        let mut keys: Vec<&String> = keys.iter().collect();
        keys.sort_by_key(|key| match self.binding(key).map(|binding| &binding.action) {
            Some(Action::Verb(Verb::Voice)) => 0,
            Some(Action::Verb(Verb::NextLayer | Verb::PreviousLayer)) => 1,
            _ => 2,
        });
        keys.into_iter().filter_map(|key| self.press(key)).collect()
    }

    fn press(&mut self, key: &str) -> Option<Effect> {
        let binding = self.binding(key)?.clone();
        if matches!(binding.action, Action::Chord(_)) {
            self.holding.insert(key.to_owned());
        }
        self.start(Control::Key(key.to_owned()), binding)
    }

    pub fn handle_release(&mut self, key: &str) -> Option<Effect> {
        self.holding.take(key).map(|key| Effect::End(Control::Key(key)))
    }

    pub fn handle_tick(&mut self, turn: Turn) -> Option<Effect> {
        let binding = self.wheel_on(self.active())?.side(turn)?.clone();
        self.start(Control::Wheel, binding)
    }

    fn start(&mut self, control: Control, binding: Binding) -> Option<Effect> {
        let count = self.keymap.layers.len();
        let forward = match binding.action {
            Action::Verb(Verb::NextLayer) => 1,
            Action::Verb(Verb::PreviousLayer) => count - 1,
            _ => return Some(Effect::Start(control, binding)),
        };
        self.layer = (self.layer + forward) % count;
        (count > 1).then(|| Effect::Layer(control, self.layer()))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;
    use crate::keymap::{Keys, Node};

    fn keys(table: &Value) -> Keys {
        let entries = Node::root(table).entries().unwrap().into_iter();
        entries.map(|(key, node)| (key.to_owned(), Binding::read(&node).unwrap())).collect()
    }

    fn wheel(table: &Value) -> Option<Wheel> {
        Wheel::read(&Node::root(table)).ok()
    }

    fn keymap(layer_count: usize) -> Arc<Keymap> {
        let mut layers = vec![
            Layer { keys: keys(&json!({"K1": "a"})), ..Layer::default() },
            Layer {
                keys: keys(&json!({"K1": "b", "K3": {"text": "hi"}})),
                wheel: wheel(&json!({"cw": "up"})),
                ..Layer::default()
            },
        ];
        layers.truncate(layer_count);
        Arc::new(Keymap { keys: keys(&json!({"K2": {"do": "next_layer"}, "K3": "esc"})), layers })
    }

    /// `+K1` presses, `+K1,K2` presses together, `-K1` releases.
    fn play(timeline: &str) -> Vec<Effect> {
        let mut machine = Machine::new(keymap(2));
        let mut effects = Vec::new();
        for step in timeline.split_whitespace() {
            match step.split_at(1) {
                ("+", keys) => {
                    let keys: Vec<String> = keys.split(',').map(str::to_owned).collect();
                    effects.extend(machine.handle_presses(&keys));
                }
                ("-", key) => effects.extend(machine.handle_release(key)),
                _ if step == "cw" => effects.extend(machine.handle_tick(Turn::Cw)),
                _ if step == "bind" => machine.set_wheel(wheel(&json!({"cw": "x"}))),
                _ => machine.set_keymap(keymap(1)),
            }
        }
        effects
    }

    fn outcome(timeline: &str) -> String {
        let words = play(timeline).into_iter().map(|effect| match effect {
            Effect::Start(_, binding) => binding.action.to_string(),
            Effect::End(control) => format!("end {control}"),
            Effect::Layer(_, layer) => format!("layer {layer}"),
        });
        words.collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn a_layer_outranks_the_keys_for_all_layers() {
        assert_eq!(outcome("+K3 -K3 +K2 -K2 +K3 -K3"), r#"escape, end K3, layer 2, type "hi""#);
    }

    #[test]
    fn a_hold_ends_though_the_layer_or_keymap_changed() {
        assert_eq!(outcome("+K3 +K2 -K3"), "escape, layer 2, end K3");
        assert_eq!(outcome("+K2 +K1 shrink -K1 +K1"), "layer 2, b, end K1, a");
    }

    #[test]
    fn layers_wrap_and_go_first_in_a_joint_press() {
        assert_eq!(outcome("+K1,K2 -K2 +K2"), "layer 2, b, layer 1");
    }

    #[test]
    fn a_set_wheel_outranks_every_layer() {
        assert_eq!(outcome("cw +K2 cw bind cw +K2 cw"), "layer 2, up, x, layer 1, x");
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn every_held_chord_ends(timeline in "(([+-]K[1-3]|cw|bind|shrink) ){0,40}") {
            let mut down = BTreeSet::new();
            for effect in play(&format!("{timeline} -K1 -K2 -K3")) {
                match effect {
                    Effect::Start(Control::Key(key), Binding { action: Action::Chord(_), .. }) => {
                        down.insert(key);
                    }
                    Effect::End(control) => prop_assert!(down.remove(&control.to_string())),
                    _ => {}
                }
            }
            prop_assert!(down.is_empty());
        }
    }
}
