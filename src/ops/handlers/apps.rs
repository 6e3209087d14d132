//! Listing apps, and starting one.

use super::approvals::{ApprovalRequest, Approvals};
use super::input::InputRunner;
use super::*;
use crate::actions::expand_home;
use crate::desktop::{DesktopTask, LaunchTask};
use crate::keymap::KeyAction;
use crate::platform::InstalledApp;
use crate::program::Program;

handlers! { ListApps => list_apps, LaunchApp => launch_app }

async fn list_apps(desktop: Desktop, params: ListAppsParams) -> OpResult<AppList> {
    let mut apps = desktop.read(|session| session.apps()).await?;
    let total = apps.len();
    apps.retain(|app| {
        let has = |part: &Option<String>, names: &[&str]| {
            let part = part.as_deref().unwrap_or_default().trim().to_lowercase();
            names.iter().any(|name| name.to_lowercase().contains(&part))
        };
        let names = [&app.id, app.executable.as_deref().unwrap_or_default(), &app.name];
        (has(&params.matching, &names) || app.titles.iter().any(|it| has(&params.matching, &[it])))
            && has(&params.id_matching, &names[..2])
            && !(params.running && app.windows.is_empty())
    });
    let matched = apps.len();
    apps.truncate(params.limit);
    Ok(AppList { apps, matched, total })
}

fn app_from_program(name: &str) -> OpResult<InstalledApp> {
    let path = which::which(name).map_err(|_| {
        let message = format!(
            "there is no app or program `{}`; `list_apps` names the apps",
            shorten(name, 120)
        );
        ErrorCode::NotFoundResource.with_message(message)
    })?;
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Ok(InstalledApp {
        id: name.clone(),
        name,
        command: vec![path.display().to_string()],
        ..InstalledApp::default()
    })
}

async fn launch_app(
    runner: InputRunner,
    approvals: Approvals,
    params: LaunchParams,
) -> OpResult<InputReport> {
    let name = params.app.trim().to_owned();
    let args = params.args.unwrap_or_default();
    let asked = name.clone();
    let installed = runner.desktop.read(move |session| session.installed_app(&asked)).await?;
    let is_from_menu = installed.is_some() && args.is_empty();
    let app = installed.map_or_else(|| app_from_program(&expand_home(&name)), Ok)?;
    let app = app.with_files(args.iter().map(|arg| expand_home(arg)).collect());
    runner.desktop.session().check_allowed(&app)?;

    let program = Program::new(&app.command[0], app.command[1..].to_vec()).detached();
    let action = KeyAction::Run(program);
    let timeout = Duration::from_millis(params.timeout_ms.into());
    let is_simulated = params.how.dry_run || runner.call.options.dry_run;
    let task = DesktopTask::Launch(LaunchTask { app, reuse: params.reuse, timeout });
    let launching = runner.run_task(task, params.how.dry_run);
    if is_from_menu || is_simulated || !approvals.are_required() {
        return launching.await;
    }
    let summary = "start a program".to_owned();
    let content = vec![action.to_string()];
    Err(approvals.request(ApprovalRequest { summary, content, is_private: false }, launching))
}
