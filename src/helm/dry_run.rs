//! A back end that publishes events instead of sending input.

use crate::api::Event;
use crate::events::Events;
use crate::geometry::Point;
use crate::keys::{Direction, Key};
use crate::platform::{Injector, InputCode, InputResult, Stroke};

pub struct DryRun {
    events: Events,
    /// A key's code is its index in this list.
    seen: Vec<Key>,
}

impl DryRun {
    pub fn new(events: Events) -> DryRun {
        DryRun { events, seen: Vec::new() }
    }

    fn publish(&self, input: String) -> InputResult {
        self.events.publish(Event::SimulatedInput { input });
        Ok(())
    }

    fn code_of(&mut self, key: Key) -> u16 {
        let place = self.seen.iter().position(|&seen| seen == key).unwrap_or_else(|| {
            self.seen.push(key);
            self.seen.len() - 1
        });
        place as u16
    }
}

impl Injector for DryRun {
    fn name(&self) -> &'static str {
        "dry-run"
    }

    fn resolve(&mut self, keys: &[Key]) -> InputResult<Vec<Vec<InputCode>>> {
        Ok(keys.iter().map(|&key| InputCode::for_key(key, &[self.code_of(key)])).collect())
    }

    fn send(&mut self, strokes: &[Stroke]) -> InputResult {
        strokes.iter().try_for_each(|&(code, down)| {
            let name = match code {
                InputCode::Key(number) | InputCode::Modifier(number) => {
                    self.seen[usize::from(number)].to_string()
                }
                InputCode::Button(button) => format!("{button:?} button").to_lowercase(),
            };
            self.publish(format!("{} {name}", if down { "press" } else { "release" }))
        })
    }

    fn move_by(&mut self, way: Point) -> InputResult {
        self.publish(format!("move by {way}"))
    }

    fn move_to(&mut self, place: Point) -> InputResult {
        self.publish(format!("move to {place}"))
    }

    fn type_text(&mut self, text: &str) -> InputResult {
        self.publish(format!("type {text:?}"))
    }

    fn scroll(&mut self, direction: Direction, lines: u16) -> InputResult {
        self.publish(format!("scroll {direction} {lines}"))
    }
}
