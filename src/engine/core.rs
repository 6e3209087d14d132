//! The engine's state, and applying the keymap's effects. Nothing here blocks.

use std::sync::Arc;
use std::time::Instant;

use serde_json::Value;
use tokio::sync::oneshot;

use super::Note;
use super::clock::Clock;
use super::dials::Dials;
use super::halt_key::HaltKey;
use super::pad::{Pad, Surface};
use super::prompt_keys::PromptKeys;
use super::runner::Runner;
use crate::actions::Outcome;
use crate::api::{Event, Verdict, WheelValue};
use crate::auth::Caller;
use crate::config::Config;
use crate::events::Events;
use crate::helm::Helm;
use crate::keymap::{
    Action, Binding, Control, Effect, Front, Machine, Manner, Node, Verb, Wheel, split_pad,
};
use crate::prompts::Prompts;

pub struct Core {
    /// The primary pad is at index 0.
    pub pads: Vec<Pad>,
    pub machine: Machine,
    pub dials: Dials,
    pub runner: Runner,
    pub(super) events: Events,
    pub(super) prompts: Arc<Prompts>,
    pub(super) prompt_keys: PromptKeys,
    pub(super) helm: Helm,
    pub(super) halt_key: HaltKey,
    /// Times gestures and long presses. Parameters named `real` take the real time instead.
    pub(super) clock: Clock,
    pub(super) screen_release_due: Option<Instant>,
    /// The keymap deadline that the engine's thread was last notified of.
    pub(super) keymap_due: Option<Instant>,
    /// Receives the next control used on a device, whose binding then does not run.
    pub(super) picker: Option<oneshot::Sender<String>>,
    pub(super) notes: std::sync::mpsc::Sender<Note>,

    pub(super) release_watchers: Vec<(Option<String>, oneshot::Sender<()>)>,
}

impl Core {
    pub fn pad_index(&self, name: &str) -> Option<usize> {
        self.pads.iter().position(|pad| pad.spec.name == name)
    }

    pub(super) fn apply(&mut self, now: Instant) {
        for effect in self.machine.take_effects() {
            match effect {
                Effect::Layer(control, layer) => {
                    self.dials.set_layer(layer, self.machine.keymap(), &control.to_string())
                }
                Effect::Mode => self.announce_situation(),
                Effect::End(control) => self.runner.end(control),
                Effect::Start(control, binding, manner) => match binding.action {
                    Action::Verb(Verb::ResetWheel) => {
                        _ = self.dials.set_wheel_value(WheelValue(0.0), &control.to_string())
                    }
                    // The machine carries these out itself.
                    Action::Verb(
                        Verb::Nothing | Verb::NextLayer | Verb::PreviousLayer | Verb::NextWheel,
                    ) => {}
                    Action::Agent(label) => self.tell_agents(&control.to_string(), label),
                    _ => self.runner.start(control, binding, manner, now),
                },
            }
        }
        let due = self.press_deadline();
        self.clock.is_timing = due.is_some();
        if std::mem::replace(&mut self.keymap_due, due) != due && due.is_some() {
            _ = self.notes.send(Note::NewDeadline);
        }
    }

    /// The foreground app's profiles, and whether the screen is locked.
    fn standing(&self) -> (Vec<String>, bool) {
        let mut apps: Vec<String> =
            self.machine.situation().apps().map(|app| app.matches[0].clone()).collect();
        apps.dedup();
        (apps, self.is_locked())
    }

    fn announce_situation(&self) {
        let (apps, locked) = self.standing();
        self.events.publish(Event::KeymapState { apps, locked });
    }

    fn tell_agents(&self, control: &str, label: String) {
        let (pad, key) = split_pad(control)
            .filter(|(_, key)| !key.contains('+'))
            .unwrap_or((&self.pads[0].spec.name, control));
        self.events.publish(Event::AgentKey { pad: pad.to_owned(), key: key.to_owned(), label });
    }

    pub fn handle_front(&mut self, front: Front, real: Instant) {
        let now = self.clock.read(real);
        let before = self.standing();
        self.machine.handle_front(front);
        self.apply(now);
        if self.standing() != before {
            self.announce_situation();
        }
    }

    pub(super) fn handle_done(
        &mut self,
        control: &Control,
        binding: &Binding,
        manner: Manner,
        outcome: Outcome,
        real: Instant,
    ) {
        let now = self.clock.read(real);
        if let Manner::Step(id) = manner {
            self.machine.handle_step_done(id, outcome.is_ok(), now);
        }
        self.runner.handle_done(control, binding, manner, outcome, now);
        self.apply(now);
    }

    fn press_deadline(&self) -> Option<Instant> {
        let deadlines =
            [self.prompt_keys.deadline(), self.halt_key.deadline(), self.machine.deadline()];
        deadlines.into_iter().flatten().min()
    }

    /// In real time.
    pub(super) fn deadline(&self) -> Option<Instant> {
        let reading = self.press_deadline().map(|due| self.clock.next_reading(due));
        reading.into_iter().chain(self.screen_release_due).min()
    }

    pub(super) fn handle_time(&mut self, real: Instant) {
        let now = self.clock.read(real);
        if let Some(id) = self.prompt_keys.poll_approved(now) {
            _ = self.notes.send(Note::Answer(id, Verdict::Approved, None));
        }
        if self.halt_key.poll_resumed(now) {
            self.helm.resume();
        }
        if self.screen_release_due.take_if(|due| *due <= real).is_some() {
            self.let_go_of_all(Surface::Screen, real);
        }
        self.machine.handle_time(now);
        self.apply(now);
    }

    /// Restores the layer and wheel binding that the previous run saved.
    pub(super) fn restore(&mut self) {
        self.machine.set_layer(self.dials.saved_layer(&self.machine.keymap().names()));
        let saved = Some(self.dials.wheel_binding()).filter(|saved| !saved.is_null());
        match saved
            .as_ref()
            .map(|saved| Wheel::read(&Node::root(saved), &self.machine.keymap().names()))
            .transpose()
        {
            Ok(wheel) => self.machine.set_wheel(wheel),
            Err(mistake) => {
                let saved = self.dials.set_wheel_binding(Value::Null, "restore", None);
                tracing::warn!(
                    "the saved wheel binding was dropped ({}): {saved}",
                    mistake.message
                );
            }
        }
    }

    pub fn set_config(&mut self, config: &Config, now: Instant) {
        let specs = config.pads_in_use();
        for pad in (0..self.pads.len())
            .filter(|&pad| !specs.contains(&self.pads[pad].spec))
            .collect::<Vec<_>>()
        {
            [Surface::Device, Surface::Screen].into_iter().for_each(|it| self.let_go(pad, it, now));
        }
        let mut before = std::mem::take(&mut self.pads);
        for spec in specs {
            let kept = before.extract_if(.., |pad| pad.spec == spec).next();
            let pad = self.pads.push_mut(kept.unwrap_or_else(|| Pad::new(spec)));
            self.events.seed(pad.held_event());
        }
        let before = self.standing();
        self.machine.set_keymap(config.keymap.clone());
        if self.standing() != before {
            self.announce_situation();
        }
        self.runner.set_config(config.tick_sound.clone());
        self.note_layer("config");
    }

    /// Returns the previous layer, or `None` if `layer` does not exist.
    pub fn set_layer(&mut self, layer: usize, source: &str) -> Option<usize> {
        let previous = self.machine.layer();
        self.machine.set_layer(layer).then_some(())?;
        self.note_layer(source);
        Some(previous)
    }

    fn note_layer(&self, source: &str) {
        self.dials.set_layer(self.machine.layer(), self.machine.keymap(), source);
    }

    /// `wheel` is the parsed form of `given`. Returns the previous binding.
    pub fn set_wheel_binding(
        &mut self,
        given: Value,
        wheel: Option<Wheel>,
        source: &str,
        agent: Option<&Caller>,
    ) -> Value {
        self.machine.set_wheel(wheel);
        self.runner.forgive_wheel();
        self.dials.set_wheel_binding(given, source, agent)
    }

    /// A later call cancels the earlier receiver.
    pub fn pick_control(&mut self) -> oneshot::Receiver<String> {
        let (picker, picked) = oneshot::channel();
        self.picker = Some(picker);
        picked
    }

    pub fn waiter_count(&self) -> usize {
        self.release_watchers.iter().filter(|(_, watcher)| !watcher.is_closed()).count()
    }

    /// Signals when `pad` is released or, given `None`, when the last pad is.
    pub fn watch_release(&mut self, pad: Option<String>) -> oneshot::Receiver<()> {
        let (released, watched) = oneshot::channel();
        self.release_watchers.retain(|(_, watcher)| !watcher.is_closed());
        self.release_watchers.push((pad, released));
        watched
    }

    /// Returns how many were waiting for that pad.
    pub fn abort_waiters(&mut self, pad: &str, is_last: bool) -> usize {
        let is_over =
            |(wanted, _): &mut (Option<String>, _)| wanted.as_ref().map_or(is_last, |it| it == pad);
        let over = self.release_watchers.extract_if(.., is_over);
        over.filter_map(|(_, watcher)| watcher.send(()).ok()).count()
    }
}
