//! Recognises taps, holds, double taps and keys pressed together.
//!
//! At most one gesture is undecided, since the next press or tick decides it. That also keeps
//! actions in the order of the presses.

use std::time::Instant;

use super::situation::Situation;
use super::{Binding, KeyBinding, pair};

pub enum Decision {
    Begin(String, Binding),
    End(String),
}

#[derive(Default)]
pub struct Gestures {
    undecided: Option<Undecided>,
    /// The key pairs that are currently down.
    pairs: Vec<String>,
}

struct Undecided {
    key: String,
    /// The key's binding at the time of the press.
    binding: KeyBinding,
    stage: Stage,
    due: Instant,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// Pressed at that time; the other key of a pair may still follow.
    Alone(Instant),
    Down,
    /// Tapped once.
    Up,
}

fn begin(key: &str, binding: Option<Binding>) -> Vec<Decision> {
    Vec::from_iter(binding.map(|binding| Decision::Begin(key.to_owned(), binding)))
}

fn tap(key: &str, binding: KeyBinding) -> Vec<Decision> {
    begin(key, binding.tap).into_iter().chain([Decision::End(key.to_owned())]).collect()
}

impl Gestures {
    pub fn deadline(&self) -> Option<Instant> {
        self.undecided.as_ref().map(|undecided| undecided.due)
    }

    /// Completes a double tap or pair with this press. On `None`, call `interrupt`, then `press`.
    pub fn complete(
        &mut self,
        key: &str,
        now: Instant,
        situation: &Situation,
    ) -> Option<Vec<Decision>> {
        let first = self.undecided.as_ref()?;
        match first.stage {
            Stage::Up if first.key == key => {
                Some(begin(key, self.undecided.take()?.binding.double))
            }
            Stage::Alone(_) => {
                let both = pair(&first.key, key);
                let binding = situation.key(&both)?.clone();
                self.undecided = None;
                self.pairs.push(both.clone());
                Some(self.down(both, binding, now, situation))
            }
            _ => None,
        }
    }

    /// Decides the gesture as another control is used. A `hold` that acts as a modifier applies.
    pub fn interrupt(&mut self) -> Vec<Decision> {
        let Some(Undecided { key, binding, stage, .. }) = self.undecided.take() else {
            return Vec::new();
        };
        match binding.hold.clone().filter(|hold| hold.action.is_shift()) {
            _ if stage == Stage::Up => tap(&key, binding),
            None if binding.hold.is_some() => tap(&key, binding),
            shift => begin(&key, shift.or(binding.tap)),
        }
    }

    pub fn press(&mut self, key: &str, now: Instant, situation: &Situation) -> Vec<Decision> {
        let binding = situation.key(key).cloned().unwrap_or_default();
        if !situation.is_in_pair(key) {
            return self.down(key.to_owned(), binding, now, situation);
        }
        let due = now + situation.keymap.timing.together;
        self.undecided =
            Some(Undecided { key: key.to_owned(), binding, stage: Stage::Alone(now), due });
        Vec::new()
    }

    fn down(
        &mut self,
        key: String,
        binding: KeyBinding,
        at: Instant,
        situation: &Situation,
    ) -> Vec<Decision> {
        if binding.hold.is_none() && binding.double.is_none() {
            return begin(&key, binding.tap);
        }
        let due = at + situation.keymap.timing.hold;
        self.undecided = Some(Undecided { key, binding, stage: Stage::Down, due });
        Vec::new()
    }

    /// `is_lost` means that the pad disconnected, so the release does not count as a tap.
    pub fn release(
        &mut self,
        key: &str,
        is_lost: bool,
        now: Instant,
        situation: &Situation,
    ) -> Vec<Decision> {
        let both = self.pairs.extract_if(.., |both| both.split('+').any(|it| it == key)).last();
        let key = both.unwrap_or_else(|| key.to_owned());
        match self
            .undecided
            .take_if(|it| it.key == key && it.stage != Stage::Up)
            .filter(|_| !is_lost)
        {
            Some(first) if first.binding.double.is_some() => {
                let due = now + situation.keymap.timing.double;
                self.undecided = Some(Undecided { stage: Stage::Up, due, ..first });
                Vec::new()
            }
            Some(only) => tap(&key, only.binding),
            None => vec![Decision::End(key)],
        }
    }

    pub fn poll(&mut self, now: Instant, situation: &Situation) -> Option<Vec<Decision>> {
        let Undecided { key, binding, stage, .. } = self.undecided.take_if(|it| it.due <= now)?;
        Some(match stage {
            Stage::Alone(at) => self.down(key, binding, at, situation),
            Stage::Down => begin(&key, binding.hold.or(binding.tap)),
            Stage::Up => tap(&key, binding),
        })
    }
}
