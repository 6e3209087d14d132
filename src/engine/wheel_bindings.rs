//! The current layer, wheel value and wheel binding override. Changes are published and saved.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::api::{Event, WheelValue};
use crate::auth::Caller;
use crate::events::Events;
use crate::home::{StateFile, StateStore};
use crate::keymap::{Keymap, KeymapNames};

#[derive(Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct SavedPadState {
    pub layer: usize,
    /// Finds the layer again if the layers were reordered while the daemon was off.
    pub layer_name: Option<String>,
    pub wheel_value: WheelValue,
    /// The JSON as the caller sent it.
    pub wheel_binding: Value,
}

impl Default for SavedPadState {
    fn default() -> SavedPadState {
        SavedPadState {
            layer: 1,
            layer_name: None,
            wheel_value: WheelValue(0.0),
            wheel_binding: Value::Null,
        }
    }
}

pub struct WheelBindings {
    saved: Arc<StateFile<SavedPadState>>,
    events: Events,
}

impl WheelBindings {
    pub fn open(store: &StateStore, events: Events) -> WheelBindings {
        let saved = store.open("state.json");
        let SavedPadState { layer, wheel_value, wheel_binding, .. } =
            saved.read(SavedPadState::clone);
        events.seed(Event::LayerChange { layer, source: String::new() });
        events.seed(Event::WheelState { value: wheel_value, source: String::new() });
        events.seed(Event::WheelBindingChange {
            binding: wheel_binding,
            source: String::new(),
            agent: None,
            previous: None,
            by_voice: false,
        });
        WheelBindings { saved, events }
    }

    pub fn wheel_value(&self) -> WheelValue {
        self.saved.read(|saved| saved.wheel_value)
    }

    pub fn wheel_binding(&self) -> Value {
        self.saved.read(|saved| saved.wheel_binding.clone())
    }

    pub fn saved_layer(&self, names: &KeymapNames) -> usize {
        let SavedPadState { layer, layer_name, .. } = self.saved.read(SavedPadState::clone);
        let named = (1..).zip(&names.layers).filter(|(_, name)| Some(*name) == layer_name.as_ref());
        named
            .map(|(number, _)| number)
            .min_by_key(|number| layer.abs_diff(*number))
            .unwrap_or(layer)
    }

    /// Publishes no event if the layer is unchanged.
    pub fn set_layer(&self, layer: usize, keymap: &Keymap, source: &str) {
        let name = keymap.layers.get(layer - 1).map(|layer| layer.name.clone());
        let (is_other, is_renamed) =
            self.saved.read(|saved| (saved.layer != layer, saved.layer_name != name));
        if is_other || is_renamed {
            self.saved.update(|saved| (saved.layer, saved.layer_name) = (layer, name));
        }
        if is_other {
            self.events.publish(Event::LayerChange { layer, source: source.to_owned() });
        }
    }

    /// Returns the previous value.
    pub fn set_wheel_value(&self, value: WheelValue, source: &str) -> WheelValue {
        self.events.publish(Event::WheelState { value, source: source.to_owned() });
        self.saved.update(|saved| std::mem::replace(&mut saved.wheel_value, value))
    }

    /// Returns the previous binding.
    pub fn set_wheel_binding(&self, binding: Value, source: &str, agent: Option<&Caller>) -> Value {
        let previous = agent.as_ref().map(|_| self.wheel_binding());
        let event = Event::WheelBindingChange {
            binding: binding.clone(),
            source: source.to_owned(),
            agent: agent.map(|it| it.name.clone()),
            previous,
            by_voice: agent.is_some_and(|it| it.is_voice_agent),
        };
        self.events.publish(event);
        self.saved.update(|saved| std::mem::replace(&mut saved.wheel_binding, binding))
    }
}
