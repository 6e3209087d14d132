//! The clock that times presses. No I/O; callers pass the real time.
//!
//! Reports have no timestamp, so a release queued while the daemon was stalled looks late, and
//! a tap would pass for a long press. This clock stands still for the stall, and for a moment after
//! it while the waiting reports are read.

use std::time::{Duration, Instant};

/// While a press is being timed, the clock is read at least this often.
const READ_INTERVAL: Duration = Duration::from_millis(40);
const STALL_THRESHOLD: Duration = Duration::from_millis(150);
const CATCH_UP: Duration = Duration::from_millis(100);

pub struct PressClock {
    last_read: Instant,
    now: Instant,
    /// How far it is behind the real time.
    lag: Duration,
    pub is_timing: bool,
}

impl PressClock {
    pub fn new(now: Instant) -> PressClock {
        PressClock { last_read: now, now, lag: Duration::ZERO, is_timing: false }
    }

    pub fn read(&mut self, real: Instant) -> Instant {
        let gap = real.saturating_duration_since(self.last_read);
        if self.is_timing && gap > STALL_THRESHOLD {
            self.lag += gap + CATCH_UP;
        }
        self.last_read = self.last_read.max(real);
        self.now = self.now.max(real.checked_sub(self.lag).unwrap_or(self.now));
        self.now
    }

    /// The real time at which to read it next, for a deadline in its own time.
    pub fn next_reading(&self, due: Instant) -> Instant {
        (due + self.lag).min(self.last_read + READ_INTERVAL)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
            #![proptest_config(crate::testing::seeded_config())]

            #[test]
            fn a_stall_adds_nothing_to_a_press(gaps in prop::collection::vec(prop_oneof![0..40u64, 151..5000u64], 0..40)) {
                let start = Instant::now();
    let mut clock = PressClock::new(start);
    let mut real = start;
    let mut last = start;
                clock.is_timing = true;
                for gap in gaps.into_iter().map(Duration::from_millis) {
                    real += gap;
                    let now = clock.read(real);
                    let most = if gap > STALL_THRESHOLD { Duration::ZERO } else { gap };
                    prop_assert!((last..=last + most).contains(&now));
                    last = now;
                }
                clock.is_timing = false;
                prop_assert!(clock.read(real + Duration::from_secs(60)) > last + Duration::from_secs(50));
            }
        }
}
