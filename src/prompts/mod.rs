//! Approvals: an agent's change waits here, inert, until the person answers.

mod queue;

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use queue::Queue;
pub use queue::{MAX_WAITING, Request};
use serde::{Deserialize, Serialize};
use tokio::sync::{oneshot, watch};

use crate::auth::sha256;
use crate::config::{Approvals, Config};
use crate::events::{Approval, ApprovalState, Event, Events, Verdict, now_ms};
use crate::home::{Shelf, Stored};
use crate::keymap::Action;

const MAX_REMEMBERED: usize = 4096;

pub struct Prompts {
    state: Mutex<State>,
    approved: Arc<Stored<Approved>>,
    events: Events,
    shown: watch::Sender<Option<(Approval, Instant)>>,
}

struct State {
    queue: Queue<oneshot::Sender<()>>,
    settings: Approvals,
    /// What the person has in the config, and so has already allowed.
    in_config: HashSet<Action>,
}

/// Hashes of the content that was approved, oldest first.
#[derive(Default, Serialize, Deserialize)]
struct Approved {
    sha256: VecDeque<String>,
}

pub struct Ticket {
    pub id: String,
    /// Unix milliseconds.
    pub expires_at: u64,
    /// Completes on approval. Absent if the same change was already waiting.
    pub approval: Option<oneshot::Receiver<()>>,
}

fn unix_ms(moment: Instant) -> u64 {
    now_ms() + moment.saturating_duration_since(Instant::now()).as_millis() as u64
}

impl Prompts {
    pub fn new(config: &Config, shelf: &Shelf, events: Events) -> Prompts {
        let settings = config.approvals.clone();
        let prompts = Prompts {
            state: Mutex::new(State { queue: Queue::new(), settings, in_config: HashSet::new() }),
            approved: shelf.open("approved.json"),
            events,
            shown: watch::Sender::new(None),
        };
        prompts.set_config(config);
        prompts
    }

    pub fn set_config(&self, config: &Config) {
        let mut state = self.state.lock();
        state.settings = config.approvals.clone();
        state.in_config = config.keymap.bindings().map(|binding| binding.action.clone()).collect();
        self.announce(&state);
    }

    /// The content of those `actions` that the person has yet to allow.
    pub fn unapproved<'a>(&self, actions: impl Iterator<Item = &'a Action>) -> Vec<String> {
        let state = self.state.lock();
        let asked = actions.filter(|action| action.needs_approval() && state.settings.enabled);
        let new = asked.filter(|action| !state.in_config.contains(action));
        let mut content: Vec<String> = new.map(Action::to_string).collect();
        content
            .retain(|line| !self.approved.read(|approved| approved.sha256.contains(&sha256(line))));
        content.dedup();
        content
    }

    /// Nothing if too many requests are waiting.
    pub fn ask(&self, request: Request) -> Option<Ticket> {
        let mut state = self.state.lock();
        let change = request.change.clone();
        let mut approval = None;
        if state.queue.find(&change).is_none() {
            let (approve, approved) = oneshot::channel();
            state.queue.push(request, approve, Instant::now()).then_some(())?;
            approval = Some(approved);
            self.announce(&state);
        }
        let (request, expiry) = state.queue.find(&change)?;
        Some(Ticket { id: request.id.clone(), expires_at: unix_ms(expiry), approval })
    }

    /// The change that a request was for, and its verdict if it has one yet.
    pub fn lookup(&self, id: &str) -> Option<(String, Option<Verdict>)> {
        let state = self.state.lock();
        state.queue.lookup(id).map(|(request, verdict)| (request.change.clone(), verdict))
    }

    pub fn shown(&self) -> Option<Approval> {
        self.shown.borrow().as_ref().map(|(approval, _)| approval.clone())
    }

    /// Answers the request on show, if it has this id.
    pub fn decide(&self, id: &str, verdict: Verdict) -> Option<(Request, Verdict)> {
        let mut state = self.state.lock();
        let (request, verdict, approve) = state.queue.decide(id, verdict, Instant::now())?;
        if verdict == Verdict::Approved {
            self.approved.update(|approved| {
                approved.sha256.extend(request.content.iter().map(|line| sha256(line)));
                approved.sha256.drain(..approved.sha256.len().saturating_sub(MAX_REMEMBERED));
            });
            // Nobody is listening only when the daemon is on its way out.
            _ = approve.send(());
        }
        tracing::info!(
            "{verdict:?}: {} asked to {} ({})",
            request.caller,
            request.summary,
            request.change
        );
        let summary = request.summary.clone();
        self.events.publish(Event::ApprovalResult { id: id.to_owned(), verdict, summary });
        self.announce(&state);
        Some((request, verdict))
    }

    /// Calls `notify` for each request as it comes on show, and expires it in time. Never returns.
    pub async fn attend(&self, notify: impl Fn(&Approval)) {
        let mut changes = self.shown.subscribe();
        loop {
            let shown = changes.borrow_and_update().clone();
            let Some((approval, expiry)) = shown else {
                _ = changes.changed().await;
                continue;
            };
            notify(&approval);
            let replaced =
                changes.wait_for(|now| now.as_ref().is_none_or(|now| now.0.id != approval.id));
            if tokio::time::timeout_at(expiry.into(), replaced).await.is_err() {
                self.decide(&approval.id, Verdict::Expired);
            }
        }
    }

    fn announce(&self, state: &State) {
        let shown = state.queue.shown().map(|(request, expiry)| {
            let Request { id, caller, summary, content, .. } = request.clone();
            let Approvals { approve_key, deny_key, .. } = state.settings.clone();
            let expires_at = unix_ms(expiry);
            (Approval { id, caller, summary, content, expires_at, approve_key, deny_key }, expiry)
        });
        let pending = shown.as_ref().map(|(approval, _)| approval.clone());
        self.shown.send_replace(shown);
        let waiting = state.queue.len().saturating_sub(1);
        self.events.publish(Event::ApprovalState(ApprovalState { pending, waiting }));
    }
}
