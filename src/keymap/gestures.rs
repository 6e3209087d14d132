//! Recognises taps, holds, double taps and keys pressed together.
//!
//! At most one gesture is undecided, since the next press or tick decides it. That also keeps
//! actions in the order of the presses.

use std::time::Instant;

use super::resolver::BindingResolver;
use super::{Binding, KeyBinding, pair_name};

pub enum GestureEvent {
    Begin(String, Binding),
    End(String),
}

#[derive(Default)]
pub struct GestureRecognizer {
    pending: Option<PendingGesture>,
    /// The key pairs that are currently down.
    pairs: Vec<String>,
}

struct PendingGesture {
    key: String,
    /// The key's binding at the time of the press.
    binding: KeyBinding,
    stage: GestureStage,
    due: Instant,
}

#[derive(Clone, Copy, PartialEq)]
enum GestureStage {
    /// Pressed at that time; the other key of a pair may still follow.
    AwaitingPair(Instant),
    Down,
    AwaitingDouble,
}

fn begin(key: &str, binding: Option<Binding>) -> Vec<GestureEvent> {
    Vec::from_iter(binding.map(|binding| GestureEvent::Begin(key.to_owned(), binding)))
}

fn tap(key: &str, binding: KeyBinding) -> Vec<GestureEvent> {
    begin(key, binding.tap).into_iter().chain([GestureEvent::End(key.to_owned())]).collect()
}

impl GestureRecognizer {
    pub fn deadline(&self) -> Option<Instant> {
        self.pending.as_ref().map(|undecided| undecided.due)
    }

    /// Completes a double tap or pair with this press. On `None`, call `interrupt`, then `press`.
    pub fn complete(
        &mut self,
        key: &str,
        now: Instant,
        resolver: &BindingResolver,
    ) -> Option<Vec<GestureEvent>> {
        let first = self.pending.as_ref()?;
        match first.stage {
            GestureStage::AwaitingDouble if first.key == key => {
                Some(begin(key, self.pending.take()?.binding.double))
            }
            GestureStage::AwaitingPair(_) => {
                let both = pair_name(&first.key, key);
                let binding = resolver.key(&both)?.clone();
                self.pending = None;
                self.pairs.push(both.clone());
                Some(self.down(both, binding, now, resolver))
            }
            _ => None,
        }
    }

    /// Decides the gesture as another control is used. A `hold` that acts as a modifier applies.
    pub fn interrupt(&mut self) -> Vec<GestureEvent> {
        let Some(PendingGesture { key, binding, stage, .. }) = self.pending.take() else {
            return Vec::new();
        };
        match binding.hold.clone().filter(|hold| hold.action.acts_as_modifier()) {
            _ if stage == GestureStage::AwaitingDouble => tap(&key, binding),
            None if binding.hold.is_some() => tap(&key, binding),
            shift => begin(&key, shift.or(binding.tap)),
        }
    }

    pub fn press(
        &mut self,
        key: &str,
        now: Instant,
        resolver: &BindingResolver,
    ) -> Vec<GestureEvent> {
        let binding = resolver.key(key).cloned().unwrap_or_default();
        if !resolver.is_in_pair(key) {
            return self.down(key.to_owned(), binding, now, resolver);
        }
        let due = now + resolver.keymap.timing.together;
        self.pending = Some(PendingGesture {
            key: key.to_owned(),
            binding,
            stage: GestureStage::AwaitingPair(now),
            due,
        });
        Vec::new()
    }

    fn down(
        &mut self,
        key: String,
        binding: KeyBinding,
        at: Instant,
        resolver: &BindingResolver,
    ) -> Vec<GestureEvent> {
        if binding.hold.is_none() && binding.double.is_none() {
            return begin(&key, binding.tap);
        }
        let due = at + resolver.keymap.timing.hold;
        self.pending = Some(PendingGesture { key, binding, stage: GestureStage::Down, due });
        Vec::new()
    }

    /// `is_lost` means that the pad disconnected, so the release does not count as a tap.
    pub fn release(
        &mut self,
        key: &str,
        is_lost: bool,
        now: Instant,
        resolver: &BindingResolver,
    ) -> Vec<GestureEvent> {
        let both = self.pairs.extract_if(.., |both| both.split('+').any(|it| it == key)).last();
        let key = both.unwrap_or_else(|| key.to_owned());
        match self
            .pending
            .take_if(|it| it.key == key && it.stage != GestureStage::AwaitingDouble)
            .filter(|_| !is_lost)
        {
            Some(first) if first.binding.double.is_some() => {
                let due = now + resolver.keymap.timing.double;
                self.pending =
                    Some(PendingGesture { stage: GestureStage::AwaitingDouble, due, ..first });
                Vec::new()
            }
            Some(only) => tap(&key, only.binding),
            None => vec![GestureEvent::End(key)],
        }
    }

    pub fn poll(&mut self, now: Instant, resolver: &BindingResolver) -> Option<Vec<GestureEvent>> {
        let PendingGesture { key, binding, stage, .. } =
            self.pending.take_if(|it| it.due <= now)?;
        Some(match stage {
            GestureStage::AwaitingPair(at) => self.down(key, binding, at, resolver),
            GestureStage::Down => begin(&key, binding.hold.or(binding.tap)),
            GestureStage::AwaitingDouble => tap(&key, binding),
        })
    }
}
