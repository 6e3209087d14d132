//! Tracks unused keycodes that are temporarily mapped to keysyms the layout lacks. Pure.

use std::time::{Duration, Instant};

/// Time for an app with a keyboard grab to read its keys. It cannot be identified, so not pinged.
pub const REUSE_DELAY: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct SpareKeycodes(Vec<SpareMapping>);

struct SpareMapping {
    code: u8,
    keysym: u32,
    last_used: Instant,
    down: bool,
}

/// The keycodes to remap, each with its new keysym.
#[derive(Debug, Default, PartialEq)]
pub struct RemapPlan {
    pub changes: Vec<(u8, u32)>,
    /// A mapped keycode has to be remapped, now or later in the text.
    pub reuses: bool,
}

impl SpareKeycodes {
    pub fn insert(&mut self, code: u8, keysym: u32, now: Instant) {
        self.0.retain(|mapping| mapping.code != code);
        self.0.push(SpareMapping { code, keysym, last_used: now, down: false });
    }

    pub fn code_of(&self, keysym: u32) -> Option<u8> {
        self.0.iter().find(|mapping| mapping.keysym == keysym).map(|mapping| mapping.code)
    }

    pub fn mappings(&self) -> impl Iterator<Item = (u8, u32)> {
        self.0.iter().map(|mapping| (mapping.code, mapping.keysym))
    }

    pub fn codes(&self) -> Vec<u8> {
        self.mappings().map(|(code, _)| code).collect()
    }

    /// Records a key event. Returns whether `code` is a mapped spare keycode.
    pub fn record_use(&mut self, code: u8, down: bool, now: Instant) -> bool {
        let mapping = self.0.iter_mut().find(|mapping| mapping.code == code);
        mapping.map(|mapping| (mapping.last_used, mapping.down) = (now, down)).is_some()
    }

    pub fn last_use(&self) -> Option<Instant> {
        self.0.iter().map(|mapping| mapping.last_used).max()
    }

    pub fn was_just_used(&self, now: Instant) -> bool {
        self.last_use().is_some_and(|used| now < used + REUSE_DELAY)
    }

    /// Finds keycodes for the longest prefix of `wanted` that fits.
    pub fn plan(&self, wanted: impl Iterator<Item = u32>, unused: Vec<u8>) -> RemapPlan {
        let capacity = unused.len() + self.0.iter().filter(|mapping| !mapping.down).count();
        let mut soonest = Vec::new();
        for keysym in wanted {
            if soonest.len() > capacity {
                break;
            } else if !soonest.contains(&keysym) {
                soonest.push(keysym);
            }
        }
        let is_short = soonest.len() > capacity;
        soonest.truncate(capacity);
        let needless =
            self.0.iter().filter(|mapping| !mapping.down && !soonest.contains(&mapping.keysym));
        let free = unused.iter().copied().chain(needless.map(|mapping| mapping.code));
        let missing = soonest.iter().copied().filter(|&keysym| self.code_of(keysym).is_none());
        let changes: Vec<_> = free.zip(missing).collect();
        RemapPlan { reuses: is_short || changes.len() > unused.len(), changes }
    }

    /// Removes the mappings whose keys are up, and returns their keycodes.
    pub fn take_idle(&mut self) -> Vec<u8> {
        self.0.extract_if(.., |mapping| !mapping.down).map(|mapping| mapping.code).collect()
    }

    /// Drops the mappings that a new layout has overwritten.
    pub fn remove_overwritten(&mut self, symbol_of: impl Fn(u8) -> Option<u32>) {
        self.0.retain(|mapping| symbol_of(mapping.code) == Some(mapping.keysym));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_keycode_that_is_down_is_neither_reused_nor_returned() {
        let mut mappings = SpareKeycodes::default();
        let now = Instant::now();
        mappings.insert(93, 1, now);
        mappings.insert(97, 2, now);
        mappings.record_use(93, true, now);
        let plan = mappings.plan([3, 4].into_iter(), Vec::new());
        assert_eq!(plan, RemapPlan { changes: vec![(97, 3)], reuses: true });
        assert_eq!((mappings.take_idle(), mappings.codes()), (vec![97], vec![93]));
    }

    proptest! {
            #![proptest_config(crate::testing::seeded_config())]

            #[test]
            fn every_text_gets_through_and_each_reuse_is_announced(
                text in prop::collection::vec(0..12u32, 0..60),
                spare in 1..8u8,
            ) {
    let mut mappings = SpareKeycodes::default();
    let mut announced = None;
                for (index, &keysym) in text.iter().enumerate() {
                    if mappings.code_of(keysym).is_none() {
                        let unused = (0..spare).filter(|code| !mappings.codes().contains(code));
                        let plan = mappings.plan(text[index..].iter().copied(), unused.collect());
                        let announced = *announced.get_or_insert(plan.reuses);
                        for (code, keysym) in plan.changes {
                            prop_assert!(!mappings.codes().contains(&code) || (plan.reuses && announced));
                            mappings.insert(code, keysym, Instant::now());
                        }
                    }
                    prop_assert!(mappings.code_of(keysym).is_some());
                }
            }
        }
}
