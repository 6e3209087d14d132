//! Desktop notifications, for a person who is not looking at the HUD.

use std::time::Duration;

use crate::actions::Actions;
use crate::events::{Approval, Question};
use crate::ops::Ops;
use crate::platform;
use crate::prompts::Prompt;

/// A run of edits makes few notifications.
const CHANGES_EVERY: Duration = Duration::from_secs(10);

pub fn notify_of_prompt(actions: &Actions, prompt: &Prompt) {
    let (title, body) = match prompt {
        Prompt::Approval(Approval { caller, summary, content, approve_key, deny_key, .. }) => {
            let keys = format!("Hold {approve_key} to approve; {deny_key} denies.");
            (
                "padhelm needs your approval",
                format!("{caller} asks to {summary}:\n{}\n{keys}", content.join("\n")),
            )
        }
        Prompt::Question(Question { caller, question, choices, keys, dismiss_key, .. }) => {
            let keys = keys.iter().map(String::as_str).chain(std::iter::repeat("In the HUD"));
            let choices: String =
                keys.zip(choices).map(|(key, choice)| format!("{key}: {choice}\n")).collect();
            (
                "An agent has a question",
                format!("{caller} asks: {question}\n{choices}{dismiss_key} dismisses it."),
            )
        }
    };
    notify(actions, title, &body);
}

/// Never returns.
pub async fn notify_of_changes(ops: &Ops, actions: &Actions) {
    let mut changes = ops.agent_changes.subscribe();
    while changes.changed().await.is_ok() {
        let body = format!("{}\nThe HUD shows it, with Undo.", *changes.borrow_and_update());
        notify(actions, "An agent changed your keymap", &body);
        tokio::time::sleep(CHANGES_EVERY).await;
    }
}

pub fn notify(actions: &Actions, title: &str, body: &str) {
    if let Some(program) = platform::notification(title, body) {
        actions.run(program, |outcome| {
            if let Err(failure) = outcome {
                tracing::warn!("a notification cannot be shown: {}", failure.message);
            }
        });
    }
}
