//! The queue of prompts, shown one at a time. No I/O; callers pass the time.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::api::ApprovalVerdict;
use crate::auth::Caller;

pub const PROMPT_TIMEOUT: Duration = Duration::from_secs(60);
pub const MAX_WAITING: usize = 8;

#[derive(Clone, Debug)]
pub struct PromptRequest {
    pub id: String,
    pub caller: Caller,
    pub summary: String,
    /// Deduplication key: equal when the same agent asks for the same change again.
    pub dedup_key: String,
    pub kind: PromptKind,
    pub timeout: Duration,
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

pub struct PromptQueue<T> {
    waiting: VecDeque<(PromptRequest, T)>,
    visible_since: Option<Instant>,
}

impl<T> PromptQueue<T> {
    pub fn new() -> PromptQueue<T> {
        PromptQueue { waiting: VecDeque::new(), visible_since: None }
    }

    pub fn len(&self) -> usize {
        self.waiting.len()
    }

    /// The visible request and when it expires.
    pub fn visible(&self) -> Option<(&PromptRequest, Instant)> {
        let (request, _) = self.waiting.front()?;
        Some((request, self.visible_since? + request.timeout))
    }

    /// The waiting request for this change, and its latest possible expiry.
    pub fn find(&self, dedup_key: &str) -> Option<(&PromptRequest, Instant)> {
        let place = self.waiting.iter().position(|(request, _)| request.dedup_key == dedup_key)?;
        Some((
            &self.waiting[place].0,
            self.visible_since?
                + self.waiting.range(..=place).map(|it| it.0.timeout).sum::<Duration>(),
        ))
    }

    pub fn requests(&self) -> impl Iterator<Item = &PromptRequest> {
        self.waiting.iter().map(|(request, _)| request)
    }

    /// False if the queue is full.
    pub fn push(&mut self, request: PromptRequest, payload: T, now: Instant) -> bool {
        let has_room = self.waiting.len() < MAX_WAITING;
        if has_room {
            self.waiting.push_back((request, payload));
            self.visible_since.get_or_insert(now);
        }
        has_room
    }

    /// Removes the chosen requests without a verdict, even if visible. Returns whether any matched.
    pub fn withdraw(&mut self, chosen: impl Fn(&PromptRequest) -> bool, now: Instant) -> bool {
        let count = self.waiting.len();
        let was_shown = self.waiting.front().is_some_and(|(request, _)| chosen(request));
        self.waiting.retain(|(request, _)| !chosen(request));
        if was_shown {
            self.visible_since = self.waiting.front().map(|_| now);
        }
        self.waiting.len() < count
    }

    /// Ends the visible request, if it has this id. A late answer counts as expired.
    pub fn decide(
        &mut self,
        id: &str,
        verdict: ApprovalVerdict,
        now: Instant,
    ) -> Option<(PromptRequest, ApprovalVerdict, T)> {
        let (_, expiry) = self.visible().filter(|(shown, _)| shown.id == id)?;
        let verdict = if now < expiry { verdict } else { ApprovalVerdict::Expired };
        let (request, payload) = self.waiting.pop_front()?;
        self.visible_since = self.waiting.front().map(|_| now);
        Some((request, verdict, payload))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn queue_of(count: usize, now: Instant) -> PromptQueue<()> {
        let mut queue = PromptQueue::new();
        for id in (0..count).map(|n| n.to_string()) {
            let caller = Caller::voice_agent();
            let summary = String::new();
            let change = format!("change {id}");
            queue.push(
                PromptRequest {
                    id,
                    caller,
                    summary,
                    dedup_key: change,
                    kind: PromptKind::Approval { content: vec![], is_private: false },
                    timeout: PROMPT_TIMEOUT,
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
        assert!(queue.decide("1", ApprovalVerdict::Approved, now).is_none());
        let later = now + Duration::from_secs(50);
        assert_eq!(
            queue.decide("0", ApprovalVerdict::Denied, later).unwrap().1,
            ApprovalVerdict::Denied
        );
        assert!(queue.decide("0", ApprovalVerdict::Approved, later).is_none());
        assert_eq!(queue.visible().unwrap().1, later + PROMPT_TIMEOUT);
    }

    #[test]
    fn an_approval_after_the_minute_is_an_expiry() {
        let now = Instant::now();
        let mut queue = queue_of(1, now);
        let decided = queue.decide("0", ApprovalVerdict::Approved, now + Duration::from_secs(60));
        assert_eq!(decided.unwrap().1, ApprovalVerdict::Expired);
    }

    #[test]
    fn the_queue_is_bounded() {
        assert_eq!(queue_of(20, Instant::now()).len(), MAX_WAITING);
    }
}
