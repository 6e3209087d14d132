//! Listing apps, and starting one.

use super::approvals::{ApprovalRequest, Approvals};
use super::input::InputRunner;
use super::*;
use crate::actions::expand_home;
use crate::desktop::{Launch, Task};
use crate::keymap::Action;
use crate::platform::App;
use crate::program::Program;

handlers! { ListApps => list_apps, LaunchApp => launch_app }

async fn list_apps(desktop: Desktop, listing: ListAppsParams) -> OpResult<AppList> {
    let mut apps = desktop.look(|desk| desk.apps()).await?;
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
    Ok(AppList { apps, matched, total })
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

async fn launch_app(
    runner: InputRunner,
    approvals: Approvals,
    start: LaunchParams,
) -> OpResult<InputReport> {
    let name = start.app.trim().to_owned();
    let args = start.args.unwrap_or_default();
    let asked = name.clone();
    let installed = runner.desktop.look(move |desk| desk.installed_app(&asked)).await?;
    let is_from_menu = installed.is_some() && args.is_empty();
    let app = installed.map_or_else(|| bare_program(&expand_home(&name)), Ok)?;
    let app = app.opening(args.iter().map(|arg| expand_home(arg)).collect());
    runner.desktop.desk().check_allowed(&app)?;

    let program = Program::new(&app.command[0], app.command[1..].to_vec()).detached();
    let action = Action::Run(program);
    let patience = Duration::from_millis(start.timeout_ms.into());
    let is_simulated = start.how.dry_run || runner.call.options.dry_run;
    let task = Task::Launch(Launch { app, reuse: start.reuse, patience });
    let launching = runner.run_task(task, start.how.dry_run);
    if is_from_menu || is_simulated || !approvals.are_required() {
        return launching.await;
    }
    let summary = "start a program".to_owned();
    let content = vec![action.to_string()];
    Err(approvals.ask(ApprovalRequest { summary, content, is_private: false }, launching))
}
