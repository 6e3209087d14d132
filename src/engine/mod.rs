//! Runs the keymap against the real clock, and owns the layer and wheel state.
//!
//! A report is handled on the thread that read it, under a lock that is never held across I/O.
//! The engine's own thread handles only deadlines and finished actions.

mod clock;
mod core;
mod halt_key;
mod input;
mod pad;
mod prompt_keys;
mod runner;
mod shortcuts;
#[cfg(test)]
mod timeline_tests;
mod wheel_bindings;

use std::io;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

pub use pad::{PadSurface, PadTracker, bit_lists, direction_name};
use parking_lot::{Mutex, MutexGuard};

pub use self::core::EngineCore;
pub use self::shortcuts::Shortcuts;
use crate::actions::{ActionDispatcher, BindingFailure, BindingResult};
use crate::api::ApprovalVerdict;
use crate::config::Config;
use crate::events::Events;
use crate::helm::Helm;
use crate::home::StateStore;
use crate::keymap::{Binding, Control, KeymapMachine, TriggerKind};
use crate::keypad::{KeyMask, PadListener, Profile, Tick};
use crate::prompts::{PromptReply, Prompts};
use crate::recovery;

#[derive(Clone)]
pub struct Engine(Arc<Mutex<EngineCore>>);

/// Work for the engine's thread. Each message comes from one press or one started action.
pub enum EngineMessage {
    ActionDone(Control, Binding, TriggerKind, BindingResult),
    SoundFailed(BindingFailure),
    Answer(String, ApprovalVerdict, Option<usize>),
    Log(String),
    NewDeadline,
}

impl Engine {
    pub fn start(
        config: &Config,
        store: &StateStore,
        events: Events,
        helm: Helm,
        actions: ActionDispatcher,
        prompts: Arc<Prompts>,
    ) -> io::Result<Engine> {
        let (messages, inbox) = channel();

        let mut core = EngineCore {
            pads: Vec::new(),
            machine: KeymapMachine::new(config.keymap.clone()),
            wheel_bindings: wheel_bindings::WheelBindings::open(store, events.clone()),
            runner: runner::BindingRunner::new(actions, events.clone(), messages.clone()),
            events,
            prompts: prompts.clone(),
            prompt_keys: Default::default(),
            helm,
            halt_key: Default::default(),
            clock: clock::PressClock::new(Instant::now()),
            release_watchers: Vec::new(),
            screen_release_due: None,
            keymap_due: None,
            picker: None,
            voice_waiter: None,
            view_changes: 0,
            last_pad: String::new(),
            messages,
        };
        core.restore();
        core.set_config(config, Instant::now());
        let engine = Engine(Arc::new(Mutex::new(core)));
        let attended = engine.clone();
        recovery::spawn("engine", move |_| attended.run(&inbox, &prompts))?;
        Ok(engine)
    }

    pub fn lock(&self) -> MutexGuard<'_, EngineCore> {
        self.0.lock()
    }

    /// A pad that the config has just dropped may still send a last report.
    fn with_pad(&self, name: &str, act: impl FnOnce(&mut EngineCore, usize, Instant)) {
        let mut core = self.lock();
        let deferral = core.events.defer();
        if let Some(pad) = core.pad_index(name) {
            act(&mut core, pad, Instant::now());
        }
        let helm = core.helm.clone();
        drop(core);
        // Clients that woke now would compete with the key for a core.
        helm.wait_for_pad_input();
        drop(deferral);
    }

    fn run(&self, inbox: &Receiver<EngineMessage>, prompts: &Prompts) {
        loop {
            let deadline = self.lock().deadline();
            let wait =
                deadline.map_or(Duration::MAX, |due| due.saturating_duration_since(Instant::now()));
            match inbox.recv_timeout(wait) {
                Ok(EngineMessage::ActionDone(control, binding, trigger, outcome)) => {
                    let ok = outcome.is_ok();
                    self.lock().handle_done(&control, &binding, trigger, outcome, Instant::now());
                    tracing::debug!(%control, ok, ?trigger, "a binding ran");
                }
                Ok(EngineMessage::SoundFailed(failure)) => {
                    self.lock().runner.handle_sound_failure(&failure)
                }
                Ok(EngineMessage::Answer(id, verdict, choice)) => {
                    _ = prompts.decide(&id, PromptReply { choice, ..verdict.into() })
                }
                Ok(EngineMessage::Log(line)) => tracing::warn!("{line}"),
                Ok(EngineMessage::NewDeadline) | Err(_) => {}
            }
            recovery::panic_if_requested("engine");
            self.lock().handle_time(Instant::now());
        }
    }
}

impl PadListener for Engine {
    fn handle_opened(&self, pad: &str, profile: &Arc<Profile>) {
        self.with_pad(pad, |core, pad, now| core.handle_model(pad, profile, now));
    }

    fn handle_input(&self, pad: &str, held: KeyMask, ticks: &[Tick], raw: &[u8]) {
        self.with_pad(pad, |core, pad, now| core.handle_report(pad, held, ticks, raw, now));
    }

    fn handle_input_lost(&self, pad: &str) {
        self.with_pad(pad, |core, pad, now| core.release_keys(pad, PadSurface::Device, now));
    }
}
