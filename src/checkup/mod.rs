//! Checks each part that depends on the environment. A running daemon does this itself, since its
//! display and PATH differ from the terminal's.

pub mod setup;

use std::time::Duration;

use crate::api::{Finding, Health, Link};
use crate::config::VoiceConfig;
use crate::desktop::{Desktop, Finish, Subject};
use crate::platform::{self, InputResult, Permission};
use crate::voice;

pub const MAY_PROMPT: &str =
    "not tried, since the desktop may ask you; `padhelm doctor --self-test` tries it";
const TRY_WITHIN: Duration = Duration::from_secs(15);

impl Finding {
    pub fn new(part: &str, status: Health, detail: impl Into<String>) -> Finding {
        Finding { part: part.to_owned(), status, detail: detail.into() }
    }

    pub fn of(part: &str, result: Result<String, impl Into<anyhow::Error>>) -> Finding {
        match result {
            Ok(detail) => Finding::new(part, Health::Ok, detail),
            Err(error) => Finding::new(part, Health::Failed, format!("{:#}", error.into())),
        }
    }

    pub fn of_link(part: &str, link: Link, message: String) -> Finding {
        let status = match link {
            Link::Connected | Link::Asleep => Health::Ok,
            Link::Absent | Link::Released => Health::Off,
            Link::Denied | Link::Busy | Link::Failed => Health::Failed,
        };
        Finding::new(part, status, message)
    }
}

/// `probe` is either the input test to run, or the reason for skipping it.
async fn input(probe: Result<impl Future<Output = InputResult<&'static str>>, &str>) -> Finding {
    let probe = match probe {
        Ok(probe) => probe,
        Err(why_not) => return Finding::new("input", Health::Off, why_not),
    };
    match tokio::time::timeout(TRY_WITHIN, probe).await {
        Ok(result) => Finding::of("input", result.map(|name| format!("{name} takes input"))),
        Err(_) => Finding::new(
            "input",
            Health::Failed,
            "the desktop does not answer; check that it is not frozen",
        ),
    }
}

pub fn permission(Permission { name, is_granted, needed_for, remedy }: Permission) -> Finding {
    let (status, detail) = match is_granted {
        Some(true) => (Health::Ok, format!("{name} is allowed, for {needed_for}")),
        Some(false) => (
            Health::Failed,
            format!("{name} is not allowed, and is needed for {needed_for}; {remedy}"),
        ),
        None => (
            Health::Off,
            format!("{name} has not been asked for, and is needed for {needed_for}; {remedy}"),
        ),
    };
    Finding::new("privacy", status, detail)
}

async fn capture(desktop: &Desktop) -> Finding {
    if desktop.look(|_| Ok(platform::may_prompt())).await == Ok(true) {
        return Finding::new("capture", Health::Off, MAY_PROMPT);
    }
    let shot = desktop.look(|desk| desk.screenshot(&Subject::Screen, Finish::default())).await;
    Finding::of("capture", shot.map(|shot| format!("a screenshot of {} was taken", shot.area)))
}

/// Missing accessibility is not a failure: agents can still use screenshots and coordinates.
async fn controls(desktop: &Desktop) -> Finding {
    match desktop.look(|_| Ok(platform::count_accessible_apps()?)).await {
        Ok(count) => {
            Finding::new("controls", Health::Ok, format!("apps that offer their controls: {count}"))
        }
        Err(cause) => Finding::new("controls", Health::Off, cause.to_string()),
    }
}

async fn agent(config: &VoiceConfig) -> Finding {
    let finding = Finding::of("agent", voice::check_agent(config).await);
    let is_just_missing = finding.status == Health::Failed && voice::lacks_default_agent(config);
    if is_just_missing { Finding { status: Health::Off, ..finding } } else { finding }
}

pub async fn try_surroundings(
    config: &VoiceConfig,
    desktop: &Desktop,
    input_probe: Result<impl Future<Output = InputResult<&'static str>>, &str>,
) -> Vec<Finding> {
    let dictation = async {
        match voice::check_dictation(config).await {
            Some(result) => Finding::of("voice", result),
            None => Finding::new("voice", Health::Off, voice::NOT_SET_UP),
        }
    };
    let parts = tokio::join!(
        input(input_probe),
        capture(desktop),
        controls(desktop),
        dictation,
        agent(config)
    );
    <[Finding; 5]>::from(parts)
        .into_iter()
        .chain(platform::permissions().into_iter().map(permission))
        .collect()
}
