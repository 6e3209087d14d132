//! The engine's state, and the order in which a report is acted on. Nothing here waits.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;
use tokio::sync::{broadcast, mpsc};

use super::dials::Dials;
use super::halt_key::{HaltKey, Meaning};
use super::pad::{Pad, Surface};
use super::prompt_keys::{PromptKeys, Taken};
use super::runner::Runner;
use super::{Note, Waking};
use crate::config::Config;
use crate::events::{Event, Events, Stamped, Verdict, WheelValue, now_ms};
use crate::helm::Helm;
use crate::keymap::{Action, Control, Effect, Machine, Node, Turn, Verb, Wheel};
use crate::keypad::KeyMask;
use crate::prompts::Prompts;

/// A page that dies with a key down sends no release.
const SCREEN_HOLD_LIMIT: Duration = Duration::from_secs(30);

pub struct Core {
    pub pad: Pad,
    pub machine: Machine,
    pub dials: Dials,
    pub runner: Runner,
    pub latest_report: Option<LatestReport>,
    pub(super) events: Events,
    pub(super) prompts: Arc<Prompts>,
    pub(super) prompt_keys: PromptKeys,
    pub(super) helm: Helm,
    pub(super) halt_key: HaltKey,
    pub(super) screen_release_due: Option<Instant>,
    pub(super) notes: std::sync::mpsc::Sender<Note>,
    pub(super) waiters: broadcast::Sender<Waking>,
    /// Opening the HUD is the server's business, so the request travels up.
    pub(super) hud_requests: mpsc::Sender<Control>,
    pub(super) voice_presses: mpsc::Sender<String>,
}

#[derive(Clone)]
pub struct LatestReport {
    pub ts: u64,
    pub held: KeyMask,
    pub turn: Option<Turn>,
    pub bytes: Vec<u8>,
}

impl Core {
    pub(super) fn handle_report(
        &mut self,
        held: KeyMask,
        turn: Option<Turn>,
        raw: &[u8],
        now: Instant,
    ) {
        self.handle_input(Surface::Device, held, turn, Some(raw), now);
        self.latest_report = Some(LatestReport { ts: now_ms(), held, turn, bytes: raw.to_vec() });
    }

    pub fn let_go(&mut self, surface: Surface, now: Instant) {
        self.handle_input(surface, 0, None, None, now);
    }

    pub fn set_screen_key(&mut self, key: KeyMask, down: bool, now: Instant) {
        let others = self.pad.held_on(Surface::Screen) & !key;
        let held = if down { others | key } else { others };
        self.screen_release_due = (held != 0).then_some(now + SCREEN_HOLD_LIMIT);
        _ = self.notes.send(Note::NewDeadline);
        self.handle_input(Surface::Screen, held, None, None, now);
    }

    pub fn turn_screen_wheel(&mut self, turn: Turn, now: Instant) {
        self.handle_input(
            Surface::Screen,
            self.pad.held_on(Surface::Screen),
            Some(turn),
            None,
            now,
        );
    }

    fn handle_input(
        &mut self,
        surface: Surface,
        held: KeyMask,
        turn: Option<Turn>,
        raw: Option<&[u8]>,
        now: Instant,
    ) {
        let change = self.pad.update(surface, held, turn, raw);
        self.events.seed(self.pad.held_event());
        if let Some(event) = change.release_event {
            self.events.publish(event);
        }
        for key in &change.released {
            self.prompt_keys.handle_release(key);
            self.halt_key.handle_release(key);
            let effect = self.machine.handle_release(key);
            self.apply(effect, now);
        }

        let Some(event) = change.press_event else { return };
        let ts = self.events.publish(event.clone());
        if let Some(turn) = turn {
            let step = if turn == Turn::Cw { 1.0 } else { -1.0 };
            self.dials
                .set_wheel_value(WheelValue(self.dials.wheel_value().0 + step), surface.name());
            let effect = self.machine.handle_tick(turn);
            self.apply(effect, now);
        }
        if !change.pressed.is_empty() {
            let mut keys = change.pressed;
            // One press of a key that does both halts the agent and denies its request.
            keys.retain(|key| !(self.commands_helm(key, now) | self.answers_prompt(key, now)));
            let effects = self.machine.handle_presses(&keys);
            self.apply(effects, now);
            // It is no error that nobody is waiting.
            _ = self.waiters.send(Waking::Press(Arc::new(Stamped { ts, event })));
        }
    }

    fn commands_helm(&mut self, key: &str, now: Instant) -> bool {
        match self.halt_key.handle_press(key, &self.helm.state(), now) {
            Meaning::Other => return false,
            Meaning::Halt => self.helm.halt(),
            Meaning::MayResume => _ = self.notes.send(Note::NewDeadline),
        }
        true
    }

    fn answers_prompt(&mut self, key: &str, now: Instant) -> bool {
        let note = match self.prompt_keys.handle_press(key, self.prompts.shown().as_ref(), now) {
            Taken::No => return false,
            Taken::Yes => Note::NewDeadline,
            Taken::Answer(id, verdict) => Note::Answer(id, verdict),
        };
        _ = self.notes.send(note);
        true
    }

    fn apply(&mut self, effects: impl IntoIterator<Item = Effect>, now: Instant) {
        for effect in effects {
            match effect {
                Effect::Layer(control, layer) => self.dials.set_layer(layer, &control.to_string()),
                Effect::End(control) => self.runner.end(control),
                Effect::Start(control, binding) => match binding.action {
                    Action::Verb(verb) => self.carry_out(verb, control),
                    _ => self.runner.start(control, binding, now),
                },
            }
        }
    }

    fn carry_out(&self, verb: Verb, control: Control) {
        let source = control.to_string();
        match verb {
            Verb::OpenHud if self.events.feed_count() > 0 => {
                _ = self.events.publish(Event::HudFocus { source })
            }
            // A full channel means that the HUD is being opened already.
            Verb::OpenHud => _ = self.hud_requests.try_send(control),
            Verb::Voice => {
                self.events.publish(Event::CommandRequest { source: source.clone() });
                _ = self.voice_presses.try_send(source);
            }
            Verb::ResetWheel => _ = self.dials.set_wheel_value(WheelValue(0.0), &source),
            // The machine turns the layer verbs into `Effect::Layer`.
            Verb::Nothing | Verb::NextLayer | Verb::PreviousLayer => {}
        }
    }

    pub(super) fn deadline(&self) -> Option<Instant> {
        let deadlines =
            [self.prompt_keys.deadline(), self.halt_key.deadline(), self.screen_release_due];
        deadlines.into_iter().flatten().min()
    }

    pub(super) fn handle_time(&mut self, now: Instant) {
        if let Some(id) = self.prompt_keys.poll_approved(now) {
            _ = self.notes.send(Note::Answer(id, Verdict::Approved));
        }
        if self.halt_key.poll_resumed(now) {
            self.helm.resume();
        }
        if self.screen_release_due.take_if(|due| *due <= now).is_some() {
            self.let_go(Surface::Screen, now);
        }
    }

    /// Takes up where the last run left off.
    pub(super) fn restore(&mut self) {
        self.machine.set_layer(self.dials.layer());
        let saved = Some(self.dials.wheel_binding()).filter(|saved| !saved.is_null());
        match saved.as_ref().map(|saved| Wheel::read(&Node::root(saved))).transpose() {
            Ok(wheel) => self.machine.set_wheel(wheel),
            Err(mistake) => {
                let saved = self.dials.set_wheel_binding(Value::Null, "restore");
                tracing::warn!(
                    "the saved wheel binding was dropped ({}): {saved}",
                    mistake.message
                );
            }
        }
        self.events.seed(self.pad.held_event());
    }

    pub fn set_config(&mut self, config: &Config) {
        self.machine.set_keymap(config.keymap.clone());
        self.runner.set_config(config.tick_sound.clone());
        self.dials.set_layer(self.machine.layer(), "config");
    }

    /// The previous layer, or nothing if there is no such layer as `layer`.
    pub fn set_layer(&mut self, layer: usize, source: &str) -> Option<usize> {
        let previous = self.machine.layer();
        self.machine.set_layer(layer).then_some(())?;
        self.dials.set_layer(layer, source);
        Some(previous)
    }

    /// `wheel` is what `given` reads as. Returns the previous binding.
    pub fn set_wheel_binding(&mut self, given: Value, wheel: Option<Wheel>, source: &str) -> Value {
        self.machine.set_wheel(wheel);
        self.runner.forgive_wheel();
        self.dials.set_wheel_binding(given, source)
    }

    pub fn wait_for_press(&self) -> broadcast::Receiver<Waking> {
        self.waiters.subscribe()
    }

    pub fn waiter_count(&self) -> usize {
        self.waiters.receiver_count()
    }

    /// Returns how many were waiting.
    pub fn abort_waiters(&self) -> usize {
        self.waiters.send(Waking::Aborted).unwrap_or(0)
    }
}
