//! Converts a wheel's ticks to steps, applying its divisor and acceleration.

use std::time::{Duration, Instant};

use super::{Turn, Wheel};

/// Ticks `SLOW_TICK_GAP` apart count as one each; `FAST_TICK_GAP` apart, they get the full
/// acceleration.
const SLOW_TICK_GAP: Duration = Duration::from_millis(80);
const FAST_TICK_GAP: Duration = Duration::from_millis(15);

#[derive(Default)]
pub struct TickAccumulator {
    last: Option<(Turn, Instant)>,
    remainder: u32,
}

impl TickAccumulator {
    /// Returns how many steps this tick completes. A reversal resets the count.
    pub fn handle_tick(&mut self, wheel: &Wheel, turn: Turn, now: Instant) -> u32 {
        let last = self.last.replace((turn, now)).filter(|last| last.0 == turn);
        let gap = last.map_or(SLOW_TICK_GAP, |last| {
            now.duration_since(last.1).clamp(FAST_TICK_GAP, SLOW_TICK_GAP)
        });
        let speed = (SLOW_TICK_GAP - gap).div_duration_f32(SLOW_TICK_GAP - FAST_TICK_GAP);
        let weight = 1 + (speed * (wheel.acceleration - 1) as f32).round() as u32;
        let gathered = last.map_or(0, |_| self.remainder % wheel.divisor) + weight;
        self.remainder = gathered % wheel.divisor;
        gathered / wheel.divisor
    }
}
