//! A back end that presses nothing, and says what it would have pressed.

use crate::events::{Event, Events};
use crate::keymap::Direction;
use crate::keys::{Chord, Key};
use crate::platform::{Code, Injector, InputError};

pub struct DryRun {
    events: Events,
    /// A key's code is its place in this list.
    seen: Vec<Key>,
}

impl DryRun {
    pub const NAME: &str = "dry-run";

    pub fn new(events: Events) -> DryRun {
        DryRun { events, seen: Vec::new() }
    }

    fn tell(&self, input: String) -> Result<(), InputError> {
        self.events.publish(Event::SimulatedInput { input });
        Ok(())
    }

    fn code(&mut self, key: Key) -> Code {
        let id = self.seen.iter().position(|&seen| seen == key).unwrap_or_else(|| {
            self.seen.push(key);
            self.seen.len() - 1
        });
        Code { id: id as u32, modifier: key.is_modifier() }
    }
}

impl Injector for DryRun {
    fn name(&self) -> &'static str {
        Self::NAME
    }

    fn resolve(&mut self, chord: &Chord) -> Result<Vec<Code>, InputError> {
        Ok(chord.keys().iter().map(|&key| self.code(key)).collect())
    }

    fn set_key(&mut self, code: Code, down: bool) -> Result<(), InputError> {
        let verb = if down { "press" } else { "release" };
        self.tell(format!("{verb} {}", self.seen[code.id as usize]))
    }

    fn type_text(&mut self, text: &str) -> Result<(), InputError> {
        self.tell(format!("type {text:?}"))
    }

    fn scroll(&mut self, direction: Direction, lines: u16) -> Result<(), InputError> {
        self.tell(format!("scroll {direction} {lines}"))
    }
}
