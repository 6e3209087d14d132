//! Holds agents' approval requests and questions until the person answers.

mod queue;

use std::time::Instant;

use parking_lot::Mutex;
use queue::Queue;
pub use queue::{MAX_WAITING, PromptKind, Request, SHOWN_FOR};
use tokio::sync::{oneshot, watch};

use crate::api::{Approval, ApprovalState, Event, Question, Verdict};
use crate::auth::Caller;
use crate::config::{Approvals, Config};
use crate::events::{Events, now_ms};

pub struct Prompts {
    state: Mutex<State>,
    events: Events,
    shown: watch::Sender<Option<Shown>>,
}

#[derive(Clone)]
pub enum Prompt {
    Approval(Approval),
    Question(Question),
}

#[derive(Clone)]
pub struct Shown {
    pub id: String,
    pub prompt: Prompt,
    pub since: Instant,
    expiry: Instant,
}

/// A question that was answered counts as approved, and has the index of its choice.
pub type Reply = (Verdict, Option<usize>);

struct State {
    queue: Queue<oneshot::Sender<Reply>>,
    settings: Approvals,
}

pub struct Ticket {
    pub id: String,
    /// Unix milliseconds.
    pub expires_at: u64,
    /// `None` if the same change was already waiting.
    pub reply: Option<oneshot::Receiver<Reply>>,
}

fn unix_ms(moment: Instant) -> u64 {
    now_ms() + moment.saturating_duration_since(Instant::now()).as_millis() as u64
}

impl Prompts {
    pub fn new(config: &Config, events: Events) -> Prompts {
        let settings = config.approvals.clone();
        let prompts = Prompts {
            state: Mutex::new(State { queue: Queue::new(), settings }),
            events,
            shown: watch::Sender::new(None),
        };
        prompts.set_config(config);
        prompts
    }

    pub fn set_config(&self, config: &Config) {
        let mut state = self.state.lock();
        state.settings = config.approvals.clone();
        self.announce(&state);
    }

    pub fn are_approvals_on(&self) -> bool {
        self.state.lock().settings.enabled
    }

    /// Returns `None` if too many requests are waiting.
    pub fn ask(&self, request: Request) -> Option<Ticket> {
        let mut state = self.state.lock();
        let change = request.change.clone();
        let mut reply = None;
        if state.queue.find(&change).is_none() {
            let (sender, receiver) = oneshot::channel();
            state.queue.push(request, sender, Instant::now()).then_some(())?;
            reply = Some(receiver);
            self.announce(&state);
        }
        let (request, expiry) = state.queue.find(&change)?;
        Some(Ticket { id: request.id.clone(), expires_at: unix_ms(expiry), reply })
    }

    pub fn is_waiting(&self, id: &str) -> bool {
        self.state.lock().queue.requests().any(|request| request.id == id)
    }

    /// The agent with this id, if it has a request waiting.
    pub fn asker(&self, id: &str) -> Option<Caller> {
        self.state.lock().queue.requests().find(|it| it.caller.id == id).map(|it| it.caller.clone())
    }

    pub fn awaits_approval(&self) -> bool {
        matches!(*self.shown.borrow(), Some(Shown { prompt: Prompt::Approval(_), .. }))
    }

    pub fn shown(&self) -> Option<Shown> {
        self.shown.borrow().clone()
    }

    /// Answers the visible prompt, if it has this id. Only a question takes a `choice`.
    pub fn decide(
        &self,
        id: &str,
        verdict: Verdict,
        choice: Option<usize>,
    ) -> Option<(Request, Verdict)> {
        let mut state = self.state.lock();
        let fits = match &state.queue.shown()?.0.kind {
            PromptKind::Approval { .. } => choice.is_none(),
            PromptKind::Question { choices } => choice.is_some_and(|it| it < choices.len()),
        };
        (fits || verdict != Verdict::Approved).then_some(())?;
        let (request, verdict, reply) = state.queue.decide(id, verdict, Instant::now())?;
        if let PromptKind::Approval { .. } = request.kind {
            self.note_verdict(&request, verdict);
        }
        // The receiver is gone only when the daemon is stopping.
        _ = reply.send((verdict, choice.filter(|_| verdict == Verdict::Approved)));
        self.announce(&state);
        Some((request, verdict))
    }

    fn note_verdict(&self, Request { id, caller, summary, .. }: &Request, verdict: Verdict) {
        tracing::info!("{verdict:?}: {} asked to {summary}", caller.name);
        self.events.publish(Event::ApprovalResult {
            id: id.clone(),
            verdict,
            summary: summary.clone(),
        });
    }

    pub fn withdraw(&self, chosen: impl Fn(&Request) -> bool) {
        let mut state = self.state.lock();
        if state.queue.withdraw(chosen, Instant::now()) {
            self.announce(&state);
        }
    }

    /// Calls `notify` as each prompt is shown, and expires prompts. Never returns.
    pub async fn attend(&self, notify: impl Fn(&Prompt)) {
        let mut changes = self.shown.subscribe();
        loop {
            let shown = changes.borrow_and_update().clone();
            let Some(Shown { id, prompt, expiry, .. }) = shown else {
                _ = changes.changed().await;
                continue;
            };
            notify(&prompt);
            let replaced = changes.wait_for(|now| now.as_ref().is_none_or(|now| now.id != id));
            if tokio::time::timeout_at(expiry.into(), replaced).await.is_err() {
                self.decide(&id, Verdict::Expired, None);
            }
        }
    }

    fn announce(&self, state: &State) {
        let shown = state.queue.shown().map(|(request, expiry)| Shown {
            id: request.id.clone(),
            prompt: describe(request.clone(), state.settings.clone(), unix_ms(expiry)),
            since: expiry - request.shown_for,
            expiry,
        });
        let (pending, question) = match shown.as_ref().map(|shown| shown.prompt.clone()) {
            Some(Prompt::Approval(approval)) if approval.private => {
                (Some(Approval { content: Vec::new(), ..approval }), None)
            }
            Some(Prompt::Approval(approval)) => (Some(approval), None),
            Some(Prompt::Question(question)) => (None, Some(question)),
            None => (None, None),
        };
        let before = self.shown.send_replace(shown).map(|before| before.prompt);
        let waiting = state.queue.len().saturating_sub(1);
        self.events.publish(Event::ApprovalState(ApprovalState { pending, waiting }));
        if question.is_some() || matches!(before, Some(Prompt::Question(_))) {
            self.events.publish(Event::QuestionState { pending: question });
        }
    }
}

fn describe(request: Request, settings: Approvals, expires_at: u64) -> Prompt {
    let Request { id, caller, summary, kind, shown_for, .. } = request;
    let caller = caller.name;
    let shown_at = expires_at - shown_for.as_millis() as u64;
    let Approvals { approve_key, deny_key, answer_keys: mut keys, .. } = settings;
    match kind {
        PromptKind::Approval { content, is_private } => Prompt::Approval(Approval {
            id,
            caller,
            summary,
            content,
            private: is_private,
            shown_at,
            expires_at,
            approve_key,
            deny_key,
        }),
        PromptKind::Question { choices } => {
            keys.truncate(choices.len());
            Prompt::Question(Question {
                id,
                caller,
                question: summary,
                choices,
                keys,
                dismiss_key: deny_key,
                shown_at,
                expires_at,
            })
        }
    }
}
