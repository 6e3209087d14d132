//! The queue of prompts, shown one at a time. No I/O; callers pass the time.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::api::Verdict;
use crate::auth::Caller;

pub const SHOWN_FOR: Duration = Duration::from_secs(60);
pub const MAX_WAITING: usize = 8;

#[derive(Clone, Debug)]
pub struct Request {
    pub id: String,
    pub caller: Caller,
    pub summary: String,
    /// Deduplication key: equal when the same agent asks for the same change again.
    pub change: String,
    pub kind: PromptKind,
    pub shown_for: Duration,
}

#[derive(Clone, Debug)]
pub enum PromptKind {
    Approval {
        /// Exactly what would be approved, one item per line.
        content: Vec<String>,
        /// The content is for the person alone, and stays out of events.
        is_private: bool,
    },
    Question {
        choices: Vec<String>,
    },
}

pub struct Queue<T> {
    waiting: VecDeque<(Request, T)>,
    shown_since: Option<Instant>,
}

impl<T> Queue<T> {
    pub fn new() -> Queue<T> {
        Queue { waiting: VecDeque::new(), shown_since: None }
    }

    pub fn len(&self) -> usize {
        self.waiting.len()
    }

    /// The visible request and when it expires.
    pub fn shown(&self) -> Option<(&Request, Instant)> {
        let (request, _) = self.waiting.front()?;
        Some((request, self.shown_since? + request.shown_for))
    }

    /// The waiting request for this change, and its latest possible expiry.
    pub fn find(&self, change: &str) -> Option<(&Request, Instant)> {
        let place = self.waiting.iter().position(|(request, _)| request.change == change)?;
        Some((
            &self.waiting[place].0,
            self.shown_since?
                + self.waiting.range(..=place).map(|it| it.0.shown_for).sum::<Duration>(),
        ))
    }

    pub fn requests(&self) -> impl Iterator<Item = &Request> {
        self.waiting.iter().map(|(request, _)| request)
    }

    /// False if the queue is full.
    pub fn push(&mut self, request: Request, payload: T, now: Instant) -> bool {
        let has_room = self.waiting.len() < MAX_WAITING;
        if has_room {
            self.waiting.push_back((request, payload));
            self.shown_since.get_or_insert(now);
        }
        has_room
    }

    /// Removes the chosen requests without a verdict, even if visible. Returns whether any matched.
    pub fn withdraw(&mut self, chosen: impl Fn(&Request) -> bool, now: Instant) -> bool {
        let count = self.waiting.len();
        let was_shown = self.waiting.front().is_some_and(|(request, _)| chosen(request));
        self.waiting.retain(|(request, _)| !chosen(request));
        if was_shown {
            self.shown_since = self.waiting.front().map(|_| now);
        }
        self.waiting.len() < count
    }

    /// Ends the visible request, if it has this id. A late answer counts as expired.
    pub fn decide(
        &mut self,
        id: &str,
        verdict: Verdict,
        now: Instant,
    ) -> Option<(Request, Verdict, T)> {
        let (_, expiry) = self.shown().filter(|(shown, _)| shown.id == id)?;
        let verdict = if now < expiry { verdict } else { Verdict::Expired };
        let (request, payload) = self.waiting.pop_front()?;
        self.shown_since = self.waiting.front().map(|_| now);
        Some((request, verdict, payload))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn queue_of(count: usize, now: Instant) -> Queue<()> {
        let mut queue = Queue::new();
        for id in (0..count).map(|n| n.to_string()) {
            let caller = Caller::voice_agent();
            let summary = String::new();
            let change = format!("change {id}");
            queue.push(
                Request {
                    id,
                    caller,
                    summary,
                    change,
                    kind: PromptKind::Approval { content: vec![], is_private: false },
                    shown_for: SHOWN_FOR,
                },
                (),
                now,
            );
        }
        queue
    }

    #[test]
    fn only_the_request_on_show_can_be_answered() {
        let now = Instant::now();
        let mut queue = queue_of(2, now);
        assert!(queue.decide("1", Verdict::Approved, now).is_none());
        let later = now + Duration::from_secs(50);
        assert_eq!(queue.decide("0", Verdict::Denied, later).unwrap().1, Verdict::Denied);
        assert!(queue.decide("0", Verdict::Approved, later).is_none());
        assert_eq!(queue.shown().unwrap().1, later + SHOWN_FOR);
    }

    #[test]
    fn an_approval_after_the_minute_is_an_expiry() {
        let now = Instant::now();
        let mut queue = queue_of(1, now);
        let decided = queue.decide("0", Verdict::Approved, now + Duration::from_secs(60));
        assert_eq!(decided.unwrap().1, Verdict::Expired);
    }

    #[test]
    fn the_queue_is_bounded() {
        assert_eq!(queue_of(20, Instant::now()).len(), MAX_WAITING);
    }
}
