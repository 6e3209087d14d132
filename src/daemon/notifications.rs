//! Desktop notifications, for a person who is not looking at the HUD.

use std::time::Duration;

use crate::actions::ActionDispatcher;
use crate::api::{Approval, ChangeOrigin, Event, Question};
use crate::events::Events;
use crate::platform;
use crate::prompts::Prompt;

/// The minimum time between notifications, so that a burst of edits makes few of them.
const MIN_NOTIFY_INTERVAL: Duration = Duration::from_secs(10);

pub fn notify_of_prompt(actions: &ActionDispatcher, prompt: &Prompt) {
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

/// Who changed what, if the event is an agent's change to the keymap.
fn describe_agent_change(event: &Event) -> Option<String> {
    match event {
        Event::ConfigChange {
            origin: ChangeOrigin::Agent, agent: Some(agent), summary, ..
        } => Some(format!("{agent}: {summary}")),
        Event::WheelBindingChange { agent: Some(agent), by_voice: false, .. } => {
            Some(format!("{agent}: bind the wheel"))
        }
        _ => None,
    }
}

/// Never returns.
pub async fn notify_of_changes(events: &Events, actions: &ActionDispatcher) {
    let mut changes = events.listen(|event| describe_agent_change(event).is_some());
    let mut waiting = Vec::new();
    while changes.recv_many(&mut waiting, usize::MAX).await > 0 {
        let newest = waiting.drain(..).next_back().and_then(|it| describe_agent_change(&it.event));
        let body = format!("{}\nThe HUD shows it, with Undo.", newest.unwrap_or_default());
        notify(actions, "An agent changed your keymap", &body);
        tokio::time::sleep(MIN_NOTIFY_INTERVAL).await;
    }
}

pub fn notify(actions: &ActionDispatcher, title: &str, body: &str) {
    if let Some(program) = platform::notification_command(title, body) {
        actions.run(program, |outcome| {
            if let Err(failure) = outcome {
                tracing::warn!("a notification cannot be shown: {}", failure.message);
            }
        });
    }
}
