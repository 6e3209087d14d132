//! Listing apps, and starting one.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::approvals::{self, Asked, Inquiry};
use super::input::{self, Done, Rehearsal};
use crate::actions::expand_home;
use crate::desktop::{AppInfo, Launch, Task};
use crate::keymap::{Action, Program};
use crate::ops::{Call, Code, OpResult};
use crate::platform::App;
use crate::words::shorten;

#[derive(Deserialize, JsonSchema)]
pub struct Listing {
    /// Only those with this in their name, id, program or a window's title.
    matching: Option<String>,
    /// Only those with this in their id or program.
    id_matching: Option<String>,
    /// Only those with a window.
    #[serde(default)]
    running: bool,
    /// How many at most.
    #[serde(default = "usual_limit")]
    #[schemars(range(min = 1, max = 500))]
    limit: usize,
}

fn usual_limit() -> usize {
    60
}

/// The apps.
#[derive(Serialize, JsonSchema)]
pub struct Apps {
    /// Those with windows first.
    apps: Vec<AppInfo>,
    /// How many passed the filters.
    matched: usize,
    total: usize,
}

pub async fn list_apps(call: Call, listing: Listing) -> OpResult<Apps> {
    let mut apps = call.desktop.look(|desk| desk.apps()).await?;
    let total = apps.len();
    apps.retain(|app| {
        let has = |part: &Option<String>, names: &[&str]| {
            let part = part.as_deref().unwrap_or_default().trim().to_lowercase();
            names.iter().any(|name| name.to_lowercase().contains(&part))
        };
        let names = [&app.id, app.executable.as_deref().unwrap_or_default(), &app.name];
        (has(&listing.matching, &names)
            || app.titles.iter().any(|it| has(&listing.matching, &[it])))
            && has(&listing.id_matching, &names[..2])
            && !(listing.running && app.windows.is_empty())
    });
    let matched = apps.len();
    apps.truncate(listing.limit);
    Ok(Apps { apps, matched, total })
}

#[derive(Deserialize, JsonSchema)]
pub struct Start {
    /// An id or name from `list_apps`. Any other program waits for the person's approval.
    #[schemars(length(min = 1, max = 4096))]
    app: String,
    /// Arguments for it. These wait for the person's approval too.
    args: Option<Vec<String>>,
    /// If it has a window already, brings that to the front and starts nothing.
    #[serde(default)]
    reuse: bool,
    /// How long to wait for its window.
    #[serde(default = "usual_patience")]
    #[schemars(range(max = 60_000))]
    timeout_ms: u16,
    #[serde(flatten)]
    _inquiry: Inquiry,
    #[serde(flatten)]
    how: Rehearsal,
}

fn usual_patience() -> u16 {
    15_000
}

fn bare_program(name: &str) -> OpResult<App> {
    let path = which::which(name).map_err(|_| {
        let message = format!(
            "there is no app or program `{}`; `list_apps` names the apps",
            shorten(name, 120)
        );
        Code::NotFoundResource.because(message)
    })?;
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Ok(App { id: name.clone(), name, command: vec![path.display().to_string()], ..App::default() })
}

pub async fn launch_app(call: Call, start: Start) -> OpResult<Done> {
    let (name, args) = (start.app.trim().to_owned(), start.args.unwrap_or_default());
    let asked = name.clone();
    let installed = call.desktop.look(move |desk| desk.installed_app(&asked)).await?;
    let is_from_menu = installed.is_some() && args.is_empty();
    let app = installed.map_or_else(|| bare_program(&expand_home(&name)), Ok)?;
    let app = app.opening(args.iter().map(|arg| expand_home(arg)).collect());
    call.desktop.desk().check_allowed(&app)?;

    let program = Program::new(&app.command[0], app.command[1..].to_vec()).detached();
    let (action, patience) = (Action::Run(program), Duration::from_millis(start.timeout_ms.into()));
    let is_simulated = start.how.dry_run || call.door.dry_run;
    let launching = input::run_task(
        call.clone(),
        Task::Launch(Launch { app, reuse: start.reuse, patience }),
        start.how,
    );
    if is_from_menu || is_simulated || !approvals::apply_to(&call) {
        return launching.await;
    }
    let (summary, content) = ("start a program".to_owned(), vec![action.to_string()]);
    Err(approvals::ask(&call, Asked { summary, content, is_private: false }, launching))
}
