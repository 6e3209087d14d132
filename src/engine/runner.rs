//! Starts the keymap's actions and handles their results: pacing, failures and the tick sound.

use std::collections::HashMap;
use std::sync::mpsc::Sender;
use std::time::Instant;

use serde_json::json;

use super::Note;
use crate::actions::{Actions, Failure, Outcome};
use crate::api::{Event, Stamped, Trouble};
use crate::events::Events;
use crate::keymap::{Action, Binding, Control, Failures, Manner, Pacer};
use crate::program::Program;

const SUSPENDER: &str = "adapter-self-heal";

pub struct Runner {
    actions: Actions,
    events: Events,
    notes: Sender<Note>,
    pacers: HashMap<Control, Pacer<Binding>>,
    failures: Failures,
    tick_sound: Option<Program>,
    /// The control whose suspension our last annotation reported.
    annotated: Option<Control>,
}

/// Chords and scrolls take microseconds, so the wheel sends one for every tick.
fn is_paced(binding: &Binding, manner: Manner) -> bool {
    manner == Manner::Pulse
        && !matches!(binding.action, Action::Chord(_) | Action::Scroll(..) | Action::Mouse(..))
}

impl Runner {
    pub fn new(actions: Actions, events: Events, notes: Sender<Note>) -> Runner {
        Runner {
            actions,
            events,
            notes,
            pacers: HashMap::new(),
            failures: Failures::default(),
            tick_sound: None,
            annotated: None,
        }
    }

    /// Saving the config lifts every suspension.
    pub fn set_config(&mut self, tick_sound: Option<Program>) {
        self.tick_sound = tick_sound;
        self.forgive(|_| true);
    }

    pub fn forgive_wheel(&mut self) {
        self.forgive(|control| *control == Control::first_wheel());
    }

    fn forgive(&mut self, forgiven: impl Fn(&Control) -> bool) {
        self.failures.forgive(&forgiven);
        let is_ours = |it: &Stamped| matches!(&it.event, Event::Annotation { source, .. } if source == SUSPENDER);
        if self.annotated.take_if(|control| forgiven(control)).is_some()
            && self.events.snapshot().iter().any(is_ours)
        {
            self.events
                .publish(Event::Annotation { payload: json!(null), source: SUSPENDER.into() });
        }
    }

    pub fn suspension(&self, control: &Control, binding: &Binding) -> Option<&str> {
        self.failures.suspension(control, &binding.action)
    }

    pub fn start(&mut self, control: Control, binding: Binding, manner: Manner, now: Instant) {
        if self.suspension(&control, &binding).is_some() && !matches!(manner, Manner::Step(_)) {
            return;
        }
        let can_sum = matches!(&binding.action, Action::Run(program) if program.takes_ticks());
        let ready = match is_paced(&binding, manner) {
            true => {
                self.pacers.entry(control.clone()).or_default().handle_tick(binding, can_sum, now)
            }
            false => Some(binding),
        };
        ready.into_iter().for_each(|binding| self.launch(control.clone(), binding, manner, 1));
    }

    pub fn end(&self, control: Control) {
        self.actions.end(control);
    }

    fn launch(&self, control: Control, binding: Binding, manner: Manner, ticks: u32) {
        let action = match binding.action.clone() {
            Action::Run(program) => Action::Run(program.with_ticks(ticks)),
            other => other,
        };
        let notes = self.notes.clone();
        let source = control.clone();
        self.actions.start(&control, &action, manner == Manner::Held, move |outcome| {
            _ = notes.send(Note::Done(source, binding, manner, outcome));
        });
    }

    pub fn handle_done(
        &mut self,
        control: &Control,
        binding: &Binding,
        manner: Manner,
        outcome: Outcome,
        now: Instant,
    ) {
        match outcome {
            Ok(()) => {
                self.failures.handle_success(control, &binding.action);
                self.play_tick(control);
            }
            Err(Failure { message, blames_binding }) => {
                // A failed macro just ends, and runs again at the next press.
                let blames_binding = blames_binding && !matches!(manner, Manner::Step(_));
                self.handle_failure(control, binding, Failure { message, blames_binding });
            }
        }
        if let Some(pacer) = self.pacers.get_mut(control).filter(|_| is_paced(binding, manner)) {
            let mut waiting = std::iter::from_fn(|| pacer.handle_done(now));
            let next =
                waiting.find(|next| self.failures.suspension(control, &next.0.action).is_none());
            next.into_iter()
                .for_each(|(next, ticks)| self.launch(control.clone(), next, manner, ticks));
        }
    }

    fn play_tick(&self, control: &Control) {
        if let (Control::Wheel(_), Some(player)) = (control, &self.tick_sound) {
            let notes = self.notes.clone();
            self.actions.play(player.clone(), move |outcome| {
                if let Err(failure) = outcome {
                    _ = notes.send(Note::SoundFailed(failure));
                }
            });
        }
    }

    pub fn handle_sound_failure(&mut self, failure: &Failure) {
        if failure.blames_binding && self.tick_sound.take().is_some() {
            let message = format!("{}. It is off until the config is saved again", failure.message);
            self.report(
                Trouble {
                    control: Control::first_wheel().to_string(),
                    label: "Tick sound".into(),
                    message: message.clone(),
                },
                &message,
            );
        }
    }

    fn handle_failure(&mut self, control: &Control, binding: &Binding, failure: Failure) {
        let Failure { message, blames_binding } = failure;
        let trouble = Trouble { control: control.to_string(), label: binding.title(), message };
        // A refusal to type quotes the text, which must stay out of the log.
        let is_private = matches!(binding.action, Action::Text(_) | Action::Call(..));
        self.report(
            trouble.clone(),
            if is_private { "its action failed; the HUD says why" } else { &trouble.message },
        );
        if blames_binding
            && self.failures.handle_failure(control, &binding.action, &trouble.message)
        {
            let Trouble { label, message, .. } = &trouble;
            let text = format!(
                "{control} ({label}) is suspended after {} failures: {message}",
                Failures::LIMIT
            );
            let fields = json!({"remedy": "fix the binding, then save the config or set it again"});
            let payload = json!({"text": text, "fields": fields, "style": "error"});
            self.events.publish(Event::BindingSuspended(trouble));
            self.events.publish(Event::Annotation { payload, source: SUSPENDER.into() });
            self.annotated = Some(control.clone());
        }
    }

    fn report(&self, trouble: Trouble, logged: &str) {
        // The log is written from the engine's thread, but outside its lock.
        _ = self.notes.send(Note::Log(format!("{}: {logged}", trouble.control)));
        self.events.publish(Event::ActionFailed(trouble));
    }
}
