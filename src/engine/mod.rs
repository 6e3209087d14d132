//! Runs the keymap on real time, and owns the layer and the wheel.
//!
//! A report is acted on by the thread that read it, under a lock that nobody holds across I/O.
//! The engine's own thread only sees to deadlines and to actions that have ended.

mod core;
mod dials;
mod halt_key;
mod pad;
mod prompt_keys;
mod runner;

use std::io;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

pub use pad::{Surface, bit_lists, direction_name};
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::{broadcast, mpsc};

pub use self::core::Core;
use crate::actions::{Actions, Failure, Outcome};
use crate::config::Config;
use crate::events::{Events, Stamped, Verdict};
use crate::helm::Helm;
use crate::home::Shelf;
use crate::keymap::{Binding, Control, Machine, Turn};
use crate::keypad::{KeyMask, Listener, Profile};
use crate::prompts::Prompts;

#[derive(Clone)]
pub struct Engine(Arc<Mutex<Core>>);

/// The keys' verbs that are for the daemon to carry out.
pub struct Requests {
    pub hud: mpsc::Receiver<Control>,
    pub voice: mpsc::Receiver<String>,
}

/// What ends a wait for a press.
#[derive(Clone)]
pub enum Waking {
    Press(Arc<Stamped>),
    Aborted,
}

/// Work for the engine's thread. Each note follows from one press or one started action.
pub enum Note {
    Done(Control, Binding, Outcome),
    SoundFailed(Failure),
    Answer(String, Verdict),
    Log(String),
    NewDeadline,
}

impl Engine {
    pub fn start(
        profile: Arc<Profile>,
        config: &Config,
        shelf: &Shelf,
        events: Events,
        helm: Helm,
        actions: Actions,
        prompts: Arc<Prompts>,
    ) -> io::Result<(Engine, Requests)> {
        let (notes, inbox) = channel();
        let ((hud_requests, hud), (voice_presses, voice)) = (mpsc::channel(1), mpsc::channel(2));
        let mut core = Core {
            pad: pad::Pad::new(profile),
            machine: Machine::new(config.keymap.clone()),
            dials: dials::Dials::open(shelf, events.clone()),
            runner: runner::Runner::new(actions, events.clone(), notes.clone()),
            latest_report: None,
            events,
            prompts: prompts.clone(),
            prompt_keys: Default::default(),
            helm,
            halt_key: Default::default(),
            screen_release_due: None,
            notes,
            waiters: broadcast::Sender::new(16),
            hud_requests,
            voice_presses,
        };
        core.restore();
        core.set_config(config);
        let engine = Engine(Arc::new(Mutex::new(core)));
        let attended = engine.clone();
        std::thread::Builder::new()
            .name("engine".into())
            .spawn(move || attended.attend(&inbox, &prompts))?;
        Ok((engine, Requests { hud, voice }))
    }

    pub fn lock(&self) -> MutexGuard<'_, Core> {
        self.0.lock()
    }

    fn attend(&self, inbox: &Receiver<Note>, prompts: &Prompts) {
        loop {
            let deadline = self.lock().deadline();
            let wait =
                deadline.map_or(Duration::MAX, |due| due.saturating_duration_since(Instant::now()));
            match inbox.recv_timeout(wait) {
                Ok(Note::Done(control, binding, outcome)) => {
                    self.lock().runner.handle_done(&control, &binding, outcome, Instant::now());
                }
                Ok(Note::SoundFailed(failure)) => self.lock().runner.handle_sound_failure(&failure),
                Ok(Note::Answer(id, verdict)) => _ = prompts.decide(&id, verdict),
                Ok(Note::Log(line)) => tracing::warn!("{line}"),
                Ok(Note::NewDeadline) | Err(_) => {}
            }
            self.lock().handle_time(Instant::now());
        }
    }
}

impl Listener for Engine {
    fn handle_input(&self, held: KeyMask, turn: Option<Turn>, raw: &[u8]) {
        self.lock().handle_report(held, turn, raw, Instant::now());
    }

    fn handle_silence(&self) {
        self.lock().let_go(Surface::Device, Instant::now());
    }
}
