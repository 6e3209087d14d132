//! Starts an app, or activates a running instance, and waits for its window.

use std::process::Stdio;
use std::time::{Duration, Instant};

use super::Worker;
use crate::api::{LaunchOutcome, Reason, Role};
use crate::desktop::Outcome;
use crate::desktop::apps::owns;
use crate::desktop::survey::Seen;
use crate::platform::{self, ACCESSIBLE_ENVIRONMENT, App, Reread, is_in_group};
use crate::words::shorten;

/// How long to wait for a new window's controls. They appear after the window does, and a window
/// without any may be an unmarked splash screen.
const CONTROLS_WITHIN: Duration = Duration::from_secs(4);

#[derive(Clone)]
pub struct Launch {
    pub app: App,
    pub reuse: bool,
    pub patience: Duration,
}

impl Worker<'_> {
    pub(super) fn launch(&mut self, Launch { app, reuse, patience }: &Launch) -> Outcome<()> {
        self.desk.check_allowed(app)?;
        let before = self.desk.survey_unlocked()?;
        if let Some(window) = before.listed().find(|window| *reuse && owns(app, window)) {
            self.effect.launch = Some(LaunchOutcome::Reused);
            return self.activate(window);
        } else if self.hands.is_simulated() {
            return Ok(());
        }
        let name = shorten(&app.command[0], 120);
        let mut command = tokio::process::Command::new(&app.command[0]);
        command.args(&app.command[1..]).envs(ACCESSIBLE_ENVIRONMENT);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let home = std::env::home_dir().filter(|home| home.is_dir());
        let folder = app.folder.clone().or(home).unwrap_or(".".into());
        if !folder.is_dir() {
            let folder = shorten(&folder.to_string_lossy(), 200);
            return Err(Reason::Unfit
                .because(format!("`{name}` is to run in {folder}, which is not a folder")));
        }
        command.current_dir(folder);
        platform::own_group(command.as_std_mut());
        let failed = |error| Reason::Unfit.because(format!("`{name}` cannot be started: {error}"));
        let mut child =
            self.hands.begin_request(false).map(|_in_flight| command.spawn())?.map_err(failed)?;
        self.has_acted = true;
        self.effect.pid = child.id();

        let leader = child.id().unwrap_or_default();
        // A running instance may open the window, while the new process exits immediately.
        let is_its = |window: &&Seen| {
            before.by_id(window.id).is_none_or(|old| old.number != window.number)
                && (window.pid.is_some_and(|pid| is_in_group(pid, leader)) || owns(app, window))
        };
        let began = Instant::now();
        let mut first_seen = None;
        let mut opened = Vec::new();
        self.poll(*patience + CONTROLS_WITHIN, |worker| {
            opened = worker.desk.survey()?.listed().filter(is_its).cloned().collect();
            let Some(front) = opened.first() else {
                first_seen = None;
                return match child.try_wait() {
                    Ok(Some(status)) if !status.success() => Err(Reason::NotTaken
                        .because(format!("`{name}` ended ({status}) before it showed a window"))),
                    _ => Ok((began.elapsed() >= *patience).then_some(())),
                };
            };
            let has_controls = worker.desk.view(front, Reread::Shown).is_ok_and(|view| {
                view.tree
                    .elements
                    .iter()
                    .any(|it| it.role.is_control() || it.role == Role::Document)
            });
            let shown_for = first_seen.get_or_insert_with(Instant::now).elapsed();
            Ok((has_controls || shown_for >= CONTROLS_WITHIN).then_some(()))
        })?;
        self.effect.launch =
            Some(if opened.is_empty() { LaunchOutcome::NoWindow } else { LaunchOutcome::Started });
        self.effect.changed = Some(!opened.is_empty());
        self.effect.note_opened(opened.iter());
        self.effect.seen.window = opened.first().map(|window| window.number);
        Ok(())
    }
}
