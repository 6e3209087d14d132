//! Runs the keymap against the real clock, and owns the layer and wheel state.
//!
//! A report is handled on the thread that read it, under a lock that is never held across I/O.
//! The engine's own thread handles only deadlines and finished actions.

mod clock;
mod core;
mod dials;
mod halt_key;
mod input;
mod pad;
mod prompt_keys;
mod runner;
#[cfg(test)]
mod timelines;

use std::io;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

pub use pad::{Pad, Surface, bit_lists, direction_name};
use parking_lot::{Mutex, MutexGuard};

pub use self::core::Core;
use crate::actions::{Actions, Failure, Outcome};
use crate::api::Verdict;
use crate::config::Config;
use crate::events::Events;
use crate::helm::Helm;
use crate::home::Shelf;
use crate::keymap::{Binding, Control, Machine, Manner};
use crate::keypad::{KeyMask, Listener, Profile, Tick};
use crate::prompts::Prompts;
use crate::rescue;

#[derive(Clone)]
pub struct Engine(Arc<Mutex<Core>>);

/// Work for the engine's thread. Each message comes from one press or one started action.
pub enum Note {
    Done(Control, Binding, Manner, Outcome),
    SoundFailed(Failure),
    Answer(String, Verdict, Option<usize>),
    Log(String),
    NewDeadline,
}

impl Engine {
    pub fn start(
        config: &Config,
        shelf: &Shelf,
        events: Events,
        helm: Helm,
        actions: Actions,
        prompts: Arc<Prompts>,
    ) -> io::Result<Engine> {
        let (notes, inbox) = channel();

        let mut core = Core {
            pads: Vec::new(),
            machine: Machine::new(config.keymap.clone()),
            dials: dials::Dials::open(shelf, events.clone()),
            runner: runner::Runner::new(actions, events.clone(), notes.clone()),
            events,
            prompts: prompts.clone(),
            prompt_keys: Default::default(),
            helm,
            halt_key: Default::default(),
            clock: clock::Clock::new(Instant::now()),
            release_watchers: Vec::new(),
            screen_release_due: None,
            keymap_due: None,
            picker: None,
            notes,
        };
        core.restore();
        core.set_config(config, Instant::now());
        let engine = Engine(Arc::new(Mutex::new(core)));
        let attended = engine.clone();
        rescue::spawn("engine", move |_| attended.attend(&inbox, &prompts))?;
        Ok(engine)
    }

    pub fn lock(&self) -> MutexGuard<'_, Core> {
        self.0.lock()
    }

    /// A pad that the config has just dropped may still send a last report.
    fn with_pad(&self, name: &str, act: impl FnOnce(&mut Core, usize, Instant)) {
        let mut core = self.lock();
        if let Some(pad) = core.pad_index(name) {
            act(&mut core, pad, Instant::now());
        }
    }

    fn attend(&self, inbox: &Receiver<Note>, prompts: &Prompts) {
        loop {
            let deadline = self.lock().deadline();
            let wait =
                deadline.map_or(Duration::MAX, |due| due.saturating_duration_since(Instant::now()));
            match inbox.recv_timeout(wait) {
                Ok(Note::Done(control, binding, manner, outcome)) => {
                    self.lock().handle_done(&control, &binding, manner, outcome, Instant::now());
                }
                Ok(Note::SoundFailed(failure)) => self.lock().runner.handle_sound_failure(&failure),
                Ok(Note::Answer(id, verdict, choice)) => _ = prompts.decide(&id, verdict, choice),
                Ok(Note::Log(line)) => tracing::warn!("{line}"),
                Ok(Note::NewDeadline) | Err(_) => {}
            }
            rescue::trip("engine");
            self.lock().handle_time(Instant::now());
        }
    }
}

impl Listener for Engine {
    fn handle_model(&self, pad: &str, profile: &Arc<Profile>) {
        self.with_pad(pad, |core, pad, now| core.handle_model(pad, profile, now));
    }

    fn handle_input(&self, pad: &str, held: KeyMask, ticks: &[Tick], raw: &[u8]) {
        self.with_pad(pad, |core, pad, now| core.handle_report(pad, held, ticks, raw, now));
    }

    fn handle_silence(&self, pad: &str) {
        self.with_pad(pad, |core, pad, now| core.let_go(pad, Surface::Device, now));
    }
}
