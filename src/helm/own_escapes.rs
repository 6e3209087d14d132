//! Counts the Escape presses that agents sent, to distinguish them from the person's. No I/O.

use std::time::{Duration, Instant};

/// How long after it was sent the system may still report an Escape.
const SEEN_WITHIN: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct OwnEscapes {
    unseen: usize,
    /// `None` while an Escape is being sent.
    expiry: Option<Instant>,
    pub is_watched: bool,
}

impl OwnEscapes {
    pub fn note_sending(&mut self, now: Instant) {
        self.forget_stale(now);
        self.unseen += 1;
        self.expiry = None;
    }

    pub fn note_sent(&mut self, now: Instant) {
        self.expiry = Some(now + SEEN_WITHIN);
    }

    fn forget_stale(&mut self, now: Instant) {
        if self.expiry.is_some_and(|expiry| expiry < now) {
            self.unseen = 0;
        }
    }

    /// Matches an observed Escape to one that was sent. Returns false if none is outstanding.
    pub fn accounts_for_one(&mut self, now: Instant) -> bool {
        self.forget_stale(now);
        self.unseen.checked_sub(1).map(|left| self.unseen = left).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_own_escape_excuses_one_press_and_only_for_a_moment() {
        let mut own = OwnEscapes::default();
        let now = Instant::now();
        own.note_sending(now);
        assert!(own.accounts_for_one(now) && !own.accounts_for_one(now));
        own.note_sending(now);
        own.note_sent(now);
        assert!(!own.accounts_for_one(now + SEEN_WITHIN * 2));
    }
}
