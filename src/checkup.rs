//! Tries each part that depends on the surroundings. The daemon does so itself if it runs, since its
//! display and PATH are not the terminal's.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::config::VoiceConfig;
use crate::desktop::{Desktop, Finish, Subject};
use crate::events::Link;
use crate::geometry::Point;
use crate::platform::{self, InputResult};
use crate::voice;

const TRY_WITHIN: Duration = Duration::from_secs(15);

/// `off` is for a part that is absent or not set up, which is no fault.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    Off,
    Failed,
}

/// What trying one part showed.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub part: String,
    pub status: Health,
    /// With the remedy, unless all is well.
    pub detail: String,
}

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

/// A move by nothing is real input, and disturbs nobody.
fn try_input() -> InputResult<String> {
    let mut injector = platform::open_injector()?;
    injector.move_by(Point::ZERO).and_then(|()| injector.confirm())?;
    Ok(format!("{} takes input", injector.name()))
}

async fn input(dry_run: bool) -> Finding {
    if dry_run {
        return Finding::new(
            "input",
            Health::Off,
            "the daemon runs with --dry-run, and presses nothing",
        );
    }
    match tokio::time::timeout(TRY_WITHIN, tokio::task::spawn_blocking(try_input)).await {
        Ok(Ok(result)) => Finding::of("input", result),
        _ => Finding::new(
            "input",
            Health::Failed,
            "the desktop does not answer; check that it is not frozen",
        ),
    }
}

async fn capture(desktop: &Desktop) -> Finding {
    let shot = desktop.look(|desk| desk.screenshot(&Subject::Screen, Finish::default())).await;
    Finding::of("capture", shot.map(|shot| format!("a screenshot of {} was taken", shot.area)))
}

/// Without it agents still have pictures and points.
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
    dry_run: bool,
) -> [Finding; 5] {
    let dictation = async {
        match voice::check_dictation(config).await {
            Some(result) => Finding::of("voice", result),
            None => Finding::new("voice", Health::Off, voice::NOT_SET_UP),
        }
    };
    tokio::join!(input(dry_run), capture(desktop), controls(desktop), dictation, agent(config))
        .into()
}
