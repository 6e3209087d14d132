//! A sliding-window rate limit for each client. Pure: the caller supplies the time.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

const WINDOW: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct RateLimiter(HashMap<String, VecDeque<Instant>>);

impl RateLimiter {
    /// Counts the call, or returns false if the client made `limit` calls in the last second.
    pub fn try_acquire(&mut self, client: &str, limit: f64, now: Instant) -> bool {
        self.0.retain(|_, calls| {
            while calls.pop_front_if(|call| now.duration_since(*call) >= WINDOW).is_some() {}
            !calls.is_empty()
        });
        let calls = self.0.entry(client.to_owned()).or_default();
        let has_room = (calls.len() as f64) < limit;
        calls.extend(has_room.then_some(now));
        has_room
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_client_has_a_sliding_second_of_its_own() {
        let mut limiter = RateLimiter::default();
        let now = Instant::now();
        assert!(
            limiter.try_acquire("a", 2.0, now) && limiter.try_acquire("a", 2.0, now + WINDOW / 2)
        );
        assert!(
            !limiter.try_acquire("a", 2.0, now + WINDOW / 2)
                && limiter.try_acquire("b", 2.0, now + WINDOW / 2)
        );
        assert!(
            limiter.try_acquire("a", 2.0, now + WINDOW)
                && !limiter.try_acquire("a", 2.0, now + WINDOW)
        );
    }
}
