//! The keymap's state machine. After any `handle_*` call, carry out `take_effects`, and call
//! `handle_time` at `deadline`.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use super::gestures::{Decision, Gestures};
use super::macros::Macros;
use super::situation::{Front, Situation};
use super::spin::Spin;
use super::{Action, Binding, Control, Keymap, Layer, Switch, Turn, Verb, Wheel};

#[derive(Debug, PartialEq)]
pub enum Effect {
    Start(Control, Binding, Manner),
    /// Release the keys or buttons that this control pressed.
    End(Control),
    /// The layer changed to this one, counted from 1.
    Layer(Control, usize),
    /// A wheel changed its mode.
    Mode,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Manner {
    /// Keys and buttons stay down until the control's `End`.
    Held,
    /// One of many, from a wheel or a repeating key.
    Pulse,
    /// The macro with this id goes on once `handle_step_done` is called.
    Step(u64),
}

pub struct Machine {
    situation: Situation,
    gestures: Gestures,
    macros: Macros,
    spins: BTreeMap<String, Spin>,
    /// Each held key's active binding, and when it next repeats.
    down: BTreeMap<String, (Binding, Option<Instant>)>,
    /// The keys that just cancelled their macro. The rest of that gesture is ignored until then.
    ending: Option<(String, Instant)>,
    effects: Vec<Effect>,
}

impl Machine {
    pub fn new(keymap: Arc<Keymap>) -> Machine {
        let gestures = Default::default();
        let macros = Default::default();
        let spins = Default::default();
        let down = Default::default();
        let effects = Default::default();
        Machine {
            situation: Situation::new(keymap),
            gestures,
            macros,
            spins,
            down,
            ending: None,
            effects,
        }
    }

    pub fn situation(&self) -> &Situation {
        &self.situation
    }

    pub fn keymap(&self) -> &Arc<Keymap> {
        &self.situation.keymap
    }

    /// Keys that are down stay down, and still end when they come up.
    pub fn set_keymap(&mut self, keymap: Arc<Keymap>) {
        self.situation.set_keymap(keymap);
    }

    /// The active layer, counted from 1.
    pub fn layer(&self) -> usize {
        self.situation.layer() + 1
    }

    pub fn active(&self) -> &Layer {
        &self.keymap().layers[self.situation.layer()]
    }

    /// Returns false, and changes nothing, if there is no such layer.
    pub fn set_layer(&mut self, layer: usize) -> bool {
        let exists = (1..=self.keymap().layers.len()).contains(&layer);
        if exists {
            self.situation.switch(Switch::Go, layer - 1, "");
        }
        exists
    }

    pub fn set_wheel(&mut self, wheel: Option<Wheel>) {
        self.situation.set_wheel = wheel;
    }

    pub fn handle_front(&mut self, front: Front) {
        if front.is_locked {
            self.macros.end(|_, binding| !binding.when_locked);
            let barred = self.down.iter().filter(|(_, (binding, _))| !binding.when_locked);
            let barred: Vec<String> = barred.map(|(key, _)| key.clone()).collect();
            barred.iter().for_each(|key| self.end(key));
        }
        self.situation.front = front;
    }

    /// Handles simultaneous presses. Layer keys go before ordinary keys, so that those use the new
    /// layer whatever their order in the report.
    pub fn handle_presses(&mut self, keys: &[String], now: Instant) {
        self.handle_time(now);
        let mut keys: Vec<&String> = keys.iter().collect();
        keys.sort_by_key(|key| {
            match self.situation.key(key).and_then(|it| it.plain()).map(|it| &it.action) {
                _ if self.situation.is_in_pair(key) => 3,
                Some(Action::Verb(Verb::Voice)) => 0,
                Some(Action::Verb(Verb::NextLayer | Verb::PreviousLayer) | Action::Layer(..)) => 1,
                _ => 2,
            }
        });
        keys.into_iter().for_each(|key| self.press(key, now));
        self.handle_time(now);
    }

    fn press(&mut self, key: &str, now: Instant) {
        let has_key = |keys: &str| keys.split('+').any(|it| it == key);
        if self.ending.take().is_some_and(|(keys, until)| has_key(&keys) && now <= until) {
            return;
        } else if let Some(control) = self.macros.end(|control, _| has_key(&control.to_string())) {
            let keys = control.to_string();
            let has_more =
                keys != key || self.situation.key(key).is_some_and(|it| it.double.is_some());
            self.ending = has_more
                .then(|| (keys, now + self.keymap().timing.hold + self.keymap().timing.double));
            return;
        }
        let decisions = self.gestures.complete(key, now, &self.situation).unwrap_or_else(|| {
            // First, since it may change the layer.
            self.interrupt(now);
            self.gestures.press(key, now, &self.situation)
        });
        self.follow(decisions, now);
    }

    fn interrupt(&mut self, now: Instant) {
        let decisions = self.gestures.interrupt();
        self.follow(decisions, now);
    }

    /// `is_lost` means that the key was released because its pad disconnected.
    pub fn handle_release(&mut self, key: &str, is_lost: bool, now: Instant) {
        self.handle_time(now);
        let decisions = self.gestures.release(key, is_lost, now, &self.situation);
        self.follow(decisions, now);
        self.handle_time(now);
    }

    pub fn handle_tick(&mut self, name: &str, turn: Turn, now: Instant) {
        self.handle_time(now);
        self.interrupt(now);
        let Some(wheel) = self.situation.wheel_on(self.situation.layer(), name) else { return };
        let steps = self.spins.entry(name.to_owned()).or_default().handle_tick(wheel, turn, now);
        for binding in std::iter::repeat_n(wheel.side(turn).cloned(), steps as usize).flatten() {
            self.start(Control::Wheel(name.to_owned()), binding, Manner::Pulse, now);
        }
        self.handle_time(now);
    }

    pub fn handle_step_done(&mut self, id: u64, has_worked: bool, now: Instant) {
        self.macros.handle_step_done(id, has_worked, now);
        self.handle_time(now);
    }

    /// Returns whether any macro was playing.
    pub fn end_macros(&mut self) -> bool {
        self.macros.end(|_, _| true).is_some()
    }

    pub fn deadline(&self) -> Option<Instant> {
        let repeats = self.down.values().map(|(_, due)| *due);
        repeats.chain([self.gestures.deadline(), self.macros.deadline()]).flatten().min()
    }

    pub fn handle_time(&mut self, now: Instant) {
        while let Some(decisions) = self.gestures.poll(now, &self.situation) {
            self.follow(decisions, now);
        }
        while let Some((control, step, id)) = self.macros.poll_step(now) {
            self.effects.push(Effect::Start(control, step, Manner::Step(id)));
        }
        for (key, (binding, due)) in &mut self.down {
            if due.is_some_and(|due| due <= now) {
                *due = Some(now + self.situation.keymap.timing.repeat);
                self.effects.push(Effect::Start(
                    Control::Key(key.clone()),
                    binding.clone(),
                    Manner::Pulse,
                ));
            }
        }
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    fn follow(&mut self, decisions: Vec<Decision>, now: Instant) {
        for decision in decisions {
            match decision {
                Decision::End(key) => self.end(&key),
                Decision::Begin(key, binding) => {
                    let due = binding.repeats.then(|| now + self.keymap().timing.repeat_delay);
                    let manner = if binding.repeats { Manner::Pulse } else { Manner::Held };
                    if self.start(Control::Key(key.clone()), binding.clone(), manner, now) {
                        self.down.insert(key, (binding, due));
                    }
                }
            }
        }
    }

    /// Returns false if the screen is locked and the binding lacks `when_locked`.
    fn start(&mut self, control: Control, binding: Binding, manner: Manner, now: Instant) -> bool {
        if self.situation.front.is_locked && !binding.when_locked {
            return false;
        }
        let before = self.layer();
        let name = control.to_string();
        match &binding.action {
            Action::Verb(Verb::NextLayer) => self.situation.step_layer(true),
            Action::Verb(Verb::PreviousLayer) => self.situation.step_layer(false),
            Action::Layer(switch, layer) => {
                // A reload may have removed the layer.
                let layer = self.keymap().names().layer_index(layer);
                layer.into_iter().for_each(|layer| self.situation.switch(*switch, layer, &name));
            }
            Action::Verb(Verb::NextWheel) => {
                self.situation.next_wheel(&name);
                self.effects.push(Effect::Mode);
            }
            Action::Wheel(wheel) => {
                self.situation.hold_wheel(&name, wheel);
                self.effects.push(Effect::Mode);
            }
            Action::Macro(steps) => self.macros.start(control.clone(), &binding, steps, now),
            _ => self.effects.push(Effect::Start(control.clone(), binding, manner)),
        }
        self.effects.extend((self.layer() != before).then(|| Effect::Layer(control, self.layer())));
        true
    }

    fn end(&mut self, key: &str) {
        let Some((binding, _)) = self.down.remove(key) else { return };
        let before = self.layer();
        let control = Control::Key(key.to_owned());
        self.situation.handle_release(key);
        self.effects.extend(match binding.action {
            Action::Chord(_) | Action::Mouse(_, 1) if !binding.repeats => {
                Some(Effect::End(control))
            }
            Action::Wheel(_) => Some(Effect::Mode),
            _ => (self.layer() != before).then(|| Effect::Layer(control, self.layer())),
        });
    }
}
