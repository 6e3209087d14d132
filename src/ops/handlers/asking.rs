//! An agent turns to the person: with a question, or through a key that was handed to it.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::approvals::crowded;
use super::device::listen;
use crate::auth::secret;
use crate::engine::Waking;
use crate::events::{Event, Verdict, to_json};
use crate::ops::{Call, Code, OpError, OpResult};
use crate::prompts::{Prompt, Prompts, Request};
use crate::words::shorten;

const MAX_CHOICES: usize = 4;
const MAX_CHOICE_CHARS: usize = 80;

#[derive(Deserialize, JsonSchema)]
pub struct Question {
    /// Shown in the HUD and as a notification.
    #[schemars(length(min = 1, max = 400))]
    question: String,
    /// 1 to 4, of up to 80 characters each. Without them, Yes and No.
    choices: Option<Vec<String>>,
    #[serde(flatten)]
    patience: Patience,
}

#[derive(Deserialize, JsonSchema)]
pub struct Patience {
    /// How long to wait, for a question from when it is shown. Many clients give up on a call after 60 s.
    #[serde(default = "usual_patience")]
    #[schemars(range(min = 100, max = 600_000))]
    timeout_ms: u64,
}

fn usual_patience() -> u64 {
    50_000
}

/// What the person said.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Answer {
    /// `answered`, `dismissed` or `timed_out`.
    outcome: &'static str,
    choice: Option<String>,
    /// Of that choice, from 0.
    index: Option<usize>,
}

/// A question that nobody waits for any more is taken off the screen.
struct Asking(Arc<Prompts>, String);

impl Drop for Asking {
    fn drop(&mut self) {
        self.0.withdraw(|request| request.id == self.1);
    }
}

pub async fn ask_user(
    call: Call,
    Question { question, choices, patience }: Question,
) -> OpResult<Answer> {
    let choices = choices.unwrap_or_else(|| vec!["Yes".to_owned(), "No".to_owned()]);
    let fits = |choice: &String| (1..=MAX_CHOICE_CHARS).contains(&choice.trim().chars().count());
    if !(1..=MAX_CHOICES).contains(&choices.len()) || !choices.iter().all(fits) {
        return Err(OpError::invalid(
            "choices",
            format!("give 1 to {MAX_CHOICES}, of 1 to {MAX_CHOICE_CHARS} characters each"),
        ));
    }
    let (id, limit) =
        (format!("ask_{}", secret::<16>()), Duration::from_millis(patience.timeout_ms));
    let _asking = Asking(call.prompts.clone(), id.clone());
    let request = Request {
        change: id.clone(),
        id,
        caller: call.caller.clone(),
        summary: shorten(&question, 400),
        content: Vec::new(),
        choices: choices.iter().map(|choice| shorten(choice, MAX_CHOICE_CHARS)).collect(),
        shown_for: limit,
        is_private: false,
    };
    let reply = call.prompts.ask(request).and_then(|ticket| ticket.reply).ok_or_else(crowded)?;
    let (outcome, index) = match reply.await {
        Ok((Verdict::Approved, index)) => ("answered", index),
        Ok((Verdict::Denied, _)) => ("dismissed", None),
        _ => ("timed_out", None),
    };
    Ok(Answer { outcome, choice: index.map(|index| choices[index].clone()), index })
}

#[derive(Deserialize, JsonSchema)]
pub struct Choice {
    /// Answers only if this question is the one on show.
    id: Option<String>,
    /// Of the choice, from 0. Without it, the question is dismissed.
    index: Option<usize>,
}

pub async fn answer_question(call: Call, Choice { id, index }: Choice) -> OpResult<Answer> {
    let shown = call.prompts.shown().filter(|it| matches!(it.prompt, Prompt::Question(_)));
    let verdict = if index.is_some() { Verdict::Approved } else { Verdict::Denied };
    let decided =
        shown.and_then(|shown| call.prompts.decide(&id.unwrap_or(shown.id), verdict, index));
    let (request, _) = decided.filter(|it| it.1 == verdict).ok_or_else(|| {
        Code::NotFoundResource.because("no question with such a choice is on show")
    })?;
    let outcome = if index.is_some() { "answered" } else { "dismissed" };
    Ok(Answer { outcome, choice: index.map(|index| request.choices[index].clone()), index })
}

#[derive(Deserialize, JsonSchema)]
pub struct AwaitedKey {
    /// Only the key with this label.
    label: Option<String>,
    #[serde(flatten)]
    patience: Patience,
}

/// A press of a key that is bound to {agent: label}.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct AgentKeyPress {
    timed_out: bool,
    /// {ts, pad, key, label}
    event: Option<Value>,
}

pub async fn wait_for_agent_key(
    call: Call,
    AwaitedKey { label, patience }: AwaitedKey,
) -> OpResult<AgentKeyPress> {
    let mut wakings = listen(&call)?;
    let is_it = |event: &Event| matches!(event, Event::AgentKey { label: its, .. } if label.as_ref().is_none_or(|it| it == its));
    let pressed = async {
        loop {
            match wakings.recv().await {
                Ok(Waking::AgentKey(press)) if is_it(&press.event) => return to_json(&*press),
                _ => {}
            }
        }
    };
    let event =
        tokio::time::timeout(Duration::from_millis(patience.timeout_ms), pressed).await.ok();
    Ok(AgentKeyPress { timed_out: event.is_none(), event })
}
