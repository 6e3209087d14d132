//! The layer, the wheel's value and its set binding: announced on each change, and saved.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::events::{Event, Events, WheelValue};
use crate::home::{Shelf, Stored};

#[derive(Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Saved {
    pub layer: usize,
    pub wheel_value: WheelValue,
    /// Exactly as it was given.
    pub wheel_binding: Value,
}

impl Default for Saved {
    fn default() -> Saved {
        Saved { layer: 1, wheel_value: WheelValue(0.0), wheel_binding: Value::Null }
    }
}

pub struct Dials {
    saved: Arc<Stored<Saved>>,
    events: Events,
}

impl Dials {
    pub fn open(shelf: &Shelf, events: Events) -> Dials {
        let saved = shelf.open("state.json");
        let Saved { layer, wheel_value, wheel_binding } = saved.read(Saved::clone);
        events.seed(Event::LayerChange { layer, source: String::new() });
        events.seed(Event::WheelState { value: wheel_value, source: String::new() });
        events.seed(Event::WheelBindingChange { binding: wheel_binding, source: String::new() });
        Dials { saved, events }
    }

    pub fn wheel_value(&self) -> WheelValue {
        self.saved.read(|saved| saved.wheel_value)
    }

    pub fn wheel_binding(&self) -> Value {
        self.saved.read(|saved| saved.wheel_binding.clone())
    }

    pub fn layer(&self) -> usize {
        self.saved.read(|saved| saved.layer)
    }

    /// Says nothing if the layer is the same.
    pub fn set_layer(&self, layer: usize, source: &str) {
        if self.layer() != layer {
            self.saved.update(|saved| saved.layer = layer);
            self.events.publish(Event::LayerChange { layer, source: source.to_owned() });
        }
    }

    /// Returns the previous value.
    pub fn set_wheel_value(&self, value: WheelValue, source: &str) -> WheelValue {
        self.events.publish(Event::WheelState { value, source: source.to_owned() });
        self.saved.update(|saved| std::mem::replace(&mut saved.wheel_value, value))
    }

    /// Returns the previous binding.
    pub fn set_wheel_binding(&self, binding: Value, source: &str) -> Value {
        let event =
            Event::WheelBindingChange { binding: binding.clone(), source: source.to_owned() };
        self.events.publish(event);
        self.saved.update(|saved| std::mem::replace(&mut saved.wheel_binding, binding))
    }
}
