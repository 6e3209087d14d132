//! Runs slow wheel actions one at a time, and drops the backlog once the wheel stops.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// A tick that has been queued this long is dropped.
const STALE_AFTER: Duration = Duration::from_millis(100);
const MAX_WAITING: usize = 64;

pub struct Pacer<T> {
    busy: bool,
    waiting: VecDeque<(Instant, T)>,
    /// Pending work that takes a tick count, and that count. These ticks never go stale.
    sum: Option<(T, u32)>,
}

impl<T> Default for Pacer<T> {
    fn default() -> Pacer<T> {
        Pacer { busy: false, waiting: VecDeque::new(), sum: None }
    }
}

impl<T: PartialEq> Pacer<T> {
    /// Returns the work if it can start now; otherwise queues it.
    pub fn handle_tick(&mut self, work: T, can_sum: bool, now: Instant) -> Option<T> {
        if !std::mem::replace(&mut self.busy, true) {
            return Some(work);
        }
        // Drop queued ticks if the wheel reversed or the binding changed.
        self.waiting.retain(|(_, earlier)| *earlier == work);
        match self.sum.take() {
            Some((earlier, ticks)) if earlier == work => self.sum = Some((work, ticks + 1)),
            Some((earlier, ticks)) if can_sum => {
                self.sum = (ticks > 1).then(|| (earlier, ticks - 1))
            }
            _ if can_sum => self.sum = Some((work, 1)),
            _ => {
                self.waiting.drain(..self.waiting.len().saturating_sub(MAX_WAITING - 1));
                self.waiting.push_back((now, work));
            }
        }
        None
    }

    /// Call when the running work ends. Returns the next work to start, and its tick count.
    pub fn handle_done(&mut self, now: Instant) -> Option<(T, u32)> {
        self.waiting.retain(|(ticked, _)| now.duration_since(*ticked) < STALE_AFTER);
        let next = self.sum.take().or_else(|| self.waiting.pop_front().map(|(_, work)| (work, 1)));
        self.busy = next.is_some();
        next
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// When each action starts, given ticks at these milliseconds and work that takes `cost`.
    fn starts(ticks: &[(u64, char)], cost: u64) -> Vec<(u64, char)> {
        let zero = Instant::now();
        let mut pacer = Pacer::default();
        let mut starts: Vec<(u64, char)> = Vec::new();
        for ms in 0..ticks.last().unwrap().0 + 1000 {
            let now = zero + Duration::from_millis(ms);
            if starts.last().is_some_and(|start| start.0 + cost == ms) {
                starts.extend(pacer.handle_done(now).map(|(work, _)| (ms, work)));
            }
            for &(_, work) in ticks.iter().filter(|tick| tick.0 == ms) {
                starts.extend(pacer.handle_tick(work, false, now).map(|work| (ms, work)));
            }
        }
        starts
    }

    #[test]
    fn quick_work_keeps_every_tick() {
        assert_eq!(starts(&[(0, '>'), (1, '>'), (2, '>')], 5), [(0, '>'), (5, '>'), (10, '>')]);
    }

    #[test]
    fn a_reversal_forgets_the_ticks_that_waited() {
        assert_eq!(starts(&[(0, '>'), (1, '>'), (2, '<')], 5), [(0, '>'), (5, '<')]);
    }

    #[test]
    fn summed_ticks_all_arrive_however_late_and_a_reversal_counts_against_them() {
        let mut pacer = Pacer::default();
        let now = Instant::now();
        let started: String =
            ">>>><>".chars().filter_map(|it| pacer.handle_tick(it, true, now)).collect();
        let later = now + Duration::from_secs(5);
        assert_eq!(
            (&*started, pacer.handle_done(later), pacer.handle_done(later)),
            (">", Some(('>', 3)), None)
        );
    }

    proptest! {
        #![proptest_config(crate::testing::seeded_config())]

        #[test]
        fn work_never_overlaps_or_trails(
            times in prop::collection::btree_set(0..400u64, 1..60),
            cost in 1..300u64,
        ) {
            let ticks: Vec<_> = times.iter().map(|&ms| (ms, '>')).collect();
            let starts = starts(&ticks, cost);
            prop_assert!(starts.windows(2).all(|pair| pair[1].0 >= pair[0].0 + cost));
            prop_assert!(starts.last().unwrap().0 < times.last().unwrap() + 100);
        }
    }
}
