//! Counts the Escape presses that agents sent, to distinguish them from the person's. No I/O.

use std::time::{Duration, Instant};

/// How long after it was sent the system may still report an Escape.
const ECHO_TIMEOUT: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct OwnEscapes {
    outstanding: usize,
    /// `None` while an Escape is being sent.
    expiry: Option<Instant>,
    pub is_watched: bool,
}

impl OwnEscapes {
    pub fn begin_send(&mut self, now: Instant) {
        self.expire(now);
        self.outstanding += 1;
        self.expiry = None;
    }

    pub fn end_send(&mut self, now: Instant) {
        self.expiry = Some(now + ECHO_TIMEOUT);
    }

    fn expire(&mut self, now: Instant) {
        if self.expiry.is_some_and(|expiry| expiry < now) {
            self.outstanding = 0;
        }
    }

    /// Matches an observed Escape to one that was sent. Returns false if none is outstanding.
    pub fn consume_one(&mut self, now: Instant) -> bool {
        self.expire(now);
        self.outstanding.checked_sub(1).map(|left| self.outstanding = left).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_own_escape_excuses_one_press_and_only_for_a_moment() {
        let mut own = OwnEscapes::default();
        let now = Instant::now();
        own.begin_send(now);
        assert!(own.consume_one(now) && !own.consume_one(now));
        own.begin_send(now);
        own.end_send(now);
        assert!(!own.consume_one(now + ECHO_TIMEOUT * 2));
    }
}
