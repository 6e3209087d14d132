//! Holds agents' approval requests and questions until the person answers.

mod queue;

use std::time::Instant;

use parking_lot::Mutex;
use queue::PromptQueue;
pub use queue::{MAX_WAITING, PROMPT_TIMEOUT, PromptKind, PromptRequest};
use tokio::sync::{oneshot, watch};

use crate::api::{Approval, ApprovalState, ApprovalVerdict, Event, Question};
use crate::auth::Caller;
use crate::config::{ApprovalsConfig, Config};
use crate::events::{Events, now_ms};

pub struct Prompts {
    state: Mutex<PromptsState>,
    events: Events,
    visible: watch::Sender<Option<VisiblePrompt>>,
}

#[derive(Clone)]
pub enum Prompt {
    Approval(Approval),
    Question(Question),
}

#[derive(Clone)]
pub struct VisiblePrompt {
    pub id: String,
    pub prompt: Prompt,
    pub since: Instant,
    expiry: Instant,
}

/// A question that was answered counts as approved, and has the index of its choice.
pub type PromptReply = (ApprovalVerdict, Option<usize>);

struct PromptsState {
    queue: PromptQueue<oneshot::Sender<PromptReply>>,
    settings: ApprovalsConfig,
}

pub struct PromptTicket {
    pub id: String,
    /// Unix milliseconds.
    pub expires_at: u64,
    /// `None` if the same change was already waiting.
    pub reply: Option<oneshot::Receiver<PromptReply>>,
}

fn unix_ms(moment: Instant) -> u64 {
    now_ms() + moment.saturating_duration_since(Instant::now()).as_millis() as u64
}

impl Prompts {
    pub fn new(config: &Config, events: Events) -> Prompts {
        let settings = config.approvals.clone();
        let prompts = Prompts {
            state: Mutex::new(PromptsState { queue: PromptQueue::new(), settings }),
            events,
            visible: watch::Sender::new(None),
        };
        prompts.set_config(config);
        prompts
    }

    pub fn set_config(&self, config: &Config) {
        let mut state = self.state.lock();
        state.settings = config.approvals.clone();
        self.publish_state(&state);
    }

    pub fn are_approvals_on(&self) -> bool {
        self.state.lock().settings.enabled
    }

    /// Returns `None` if too many requests are waiting.
    pub fn ask(&self, request: PromptRequest) -> Option<PromptTicket> {
        let mut state = self.state.lock();
        let change = request.dedup_key.clone();
        let mut reply = None;
        if state.queue.find(&change).is_none() {
            let (sender, receiver) = oneshot::channel();
            state.queue.push(request, sender, Instant::now()).then_some(())?;
            reply = Some(receiver);
            self.publish_state(&state);
        }
        let (request, expiry) = state.queue.find(&change)?;
        Some(PromptTicket { id: request.id.clone(), expires_at: unix_ms(expiry), reply })
    }

    pub fn is_waiting(&self, id: &str) -> bool {
        self.state.lock().queue.requests().any(|request| request.id == id)
    }

    /// The agent with this id, if it has a request waiting.
    pub fn waiting_caller(&self, id: &str) -> Option<Caller> {
        self.state.lock().queue.requests().find(|it| it.caller.id == id).map(|it| it.caller.clone())
    }

    pub fn is_approval_visible(&self) -> bool {
        matches!(*self.visible.borrow(), Some(VisiblePrompt { prompt: Prompt::Approval(_), .. }))
    }

    pub fn visible(&self) -> Option<VisiblePrompt> {
        self.visible.borrow().clone()
    }

    /// Answers the visible prompt, if it has this id. Only a question takes a `choice`.
    pub fn decide(
        &self,
        id: &str,
        verdict: ApprovalVerdict,
        choice: Option<usize>,
    ) -> Option<(PromptRequest, ApprovalVerdict)> {
        let mut state = self.state.lock();
        let fits = match &state.queue.visible()?.0.kind {
            PromptKind::Approval { .. } => choice.is_none(),
            PromptKind::Question { choices } => choice.is_some_and(|it| it < choices.len()),
        };
        (fits || verdict != ApprovalVerdict::Approved).then_some(())?;
        let (request, verdict, reply) = state.queue.decide(id, verdict, Instant::now())?;
        if let PromptKind::Approval { .. } = request.kind {
            self.publish_verdict(&request, verdict);
        }
        // The receiver is gone only when the daemon is stopping.
        _ = reply.send((verdict, choice.filter(|_| verdict == ApprovalVerdict::Approved)));
        self.publish_state(&state);
        Some((request, verdict))
    }

    fn publish_verdict(
        &self,
        PromptRequest { id, caller, summary, .. }: &PromptRequest,
        verdict: ApprovalVerdict,
    ) {
        tracing::info!("{verdict:?}: {} asked to {summary}", caller.name);
        self.events.publish(Event::ApprovalResult {
            id: id.clone(),
            verdict,
            summary: summary.clone(),
        });
    }

    pub fn withdraw(&self, chosen: impl Fn(&PromptRequest) -> bool) {
        let mut state = self.state.lock();
        if state.queue.withdraw(chosen, Instant::now()) {
            self.publish_state(&state);
        }
    }

    /// Calls `notify` as each prompt is shown, and expires prompts. Never returns.
    pub async fn run(&self, notify: impl Fn(&Prompt)) {
        let mut changes = self.visible.subscribe();
        loop {
            let shown = changes.borrow_and_update().clone();
            let Some(VisiblePrompt { id, prompt, expiry, .. }) = shown else {
                _ = changes.changed().await;
                continue;
            };
            notify(&prompt);
            let replaced = changes.wait_for(|now| now.as_ref().is_none_or(|now| now.id != id));
            if tokio::time::timeout_at(expiry.into(), replaced).await.is_err() {
                self.decide(&id, ApprovalVerdict::Expired, None);
            }
        }
    }

    fn publish_state(&self, state: &PromptsState) {
        let shown = state.queue.visible().map(|(request, expiry)| VisiblePrompt {
            id: request.id.clone(),
            prompt: build_prompt(request.clone(), state.settings.clone(), unix_ms(expiry)),
            since: expiry - request.timeout,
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
        let before = self.visible.send_replace(shown).map(|before| before.prompt);
        let waiting = state.queue.len().saturating_sub(1);
        self.events.publish(Event::ApprovalState(ApprovalState { pending, waiting }));
        if question.is_some() || matches!(before, Some(Prompt::Question(_))) {
            self.events.publish(Event::QuestionState { pending: question });
        }
    }
}

fn build_prompt(request: PromptRequest, settings: ApprovalsConfig, expires_at: u64) -> Prompt {
    let PromptRequest { id, caller, summary, kind, timeout: shown_for, .. } = request;
    let caller = caller.name;
    let shown_at = expires_at - shown_for.as_millis() as u64;
    let ApprovalsConfig { approve_key, deny_key, answer_keys: mut keys, .. } = settings;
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
