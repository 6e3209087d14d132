//! Desktop notifications, for a person who is not looking at the HUD.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use crate::actions::ActionDispatcher;
use crate::api::{Approval, ChangeOrigin, Event, HelmState, Question, Scope, find_operation};
use crate::events::Events;
use crate::ops::Services;
use crate::platform;
use crate::program::Program;
use crate::prompts::Prompt;

/// The minimum time between notifications, so that a burst of edits makes few of them.
const MIN_NOTIFY_INTERVAL: Duration = Duration::from_secs(10);

/// About how long desktops show a notification.
const ACTIVITY_INTERVAL: Duration = Duration::from_secs(8);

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

/// The agent and what it does, if the event says that one has looked at the desktop or acts on it.
fn describe_activity(event: &Event) -> Option<(&str, Scope)> {
    match event {
        Event::HelmState(HelmState { holder: Some(agent), armed: true, .. }) => {
            Some((agent, Scope::Input))
        }
        Event::AgentAction(action) if action.ok => {
            let scope = find_operation(action.operation, true).ok()?.scope;
            matches!(scope, Scope::Screen | Scope::Input).then_some((&action.agent, scope))
        }
        _ => None,
    }
}

/// Renews a notification for as long as an agent looks or acts. Never returns.
pub async fn notify_of_activity(services: &Services, actions: &ActionDispatcher) {
    let mut events = services.events.listen(|event| describe_activity(event).is_some());
    let mut shown = HashMap::new();
    while let Some(timed) = events.recv().await {
        let Some((agent, scope)) = describe_activity(&timed.event) else { continue };
        let (what, is_real) = match scope {
            Scope::Input => (
                "is working in your apps",
                !services.helm.is_dry_run() && services.helm.state().armed,
            ),
            _ => ("is looking at your screen", true),
        };
        let title = format!("{agent} {what}");
        shown.retain(|_, since: &mut Instant| since.elapsed() < ACTIVITY_INTERVAL);
        if is_real
            && !shown.contains_key(&title)
            && !services.config.current().desktop.hides_activity
        {
            let body = if scope == Scope::Input {
                format!("{} halts it.", services.helm.state().halt_key)
            } else {
                "The HUD lists what it read.".to_owned()
            };
            show(actions, platform::status_notification_command(&title, &body));
            shown.insert(title, Instant::now());
        }
    }
}

pub fn notify(actions: &ActionDispatcher, title: &str, body: &str) {
    show(actions, platform::notification_command(title, body));
}

fn show(actions: &ActionDispatcher, command: Option<Program>) {
    if let Some(program) = command {
        actions.run(program, |outcome| {
            if let Err(failure) = outcome {
                tracing::warn!("a notification cannot be shown: {}", failure.message);
            }
        });
    }
}
