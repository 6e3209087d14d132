//! Starts an app, or brings up the one that runs, and waits for its window.

use std::process::Stdio;
use std::time::Duration;

use super::Worker;
use crate::desktop::Outcome;
use crate::desktop::apps::owns;
use crate::desktop::survey::Seen;
use crate::helm::Snag;
use crate::platform::{self, ACCESSIBLE_ENVIRONMENT, App, is_in_group};
use crate::words::shorten;

/// An app shows its window a moment before it offers its controls.
const CONTROLS_WITHIN: Duration = Duration::from_secs(1);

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
            self.effect.launch = Some("reused");
            return self.activate(window);
        } else if self.hands.is_simulated() {
            return Ok(());
        }
        let name = shorten(&app.command[0], 120);
        let mut command = tokio::process::Command::new(&app.command[0]);
        command.args(&app.command[1..]).envs(ACCESSIBLE_ENVIRONMENT);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command
            .current_dir(std::env::home_dir().filter(|home| home.is_dir()).unwrap_or(".".into()));
        platform::own_group(command.as_std_mut());
        let failed = |error| Snag::Unfit.because(format!("`{name}` cannot be started: {error}"));
        let mut child = command.spawn().map_err(failed)?;
        (self.has_acted, self.effect.pid) = (true, child.id());

        let leader = child.id().unwrap_or_default();
        // An app that runs already may open the window, and the new process leave at once.
        let is_its = |window: &&Seen| {
            before.by_id(window.id).is_none_or(|old| old.number != window.number)
                && (window.pid.is_some_and(|pid| is_in_group(pid, leader)) || owns(app, window))
        };
        let opened = self.poll(*patience, |worker| {
            let windows: Vec<Seen> =
                worker.desk.survey()?.listed().filter(is_its).cloned().collect();
            match child.try_wait() {
                _ if !windows.is_empty() => Ok(Some(windows)),
                Ok(Some(status)) if !status.success() => Err(Snag::NotTaken
                    .because(format!("`{name}` ended ({status}) before it showed a window"))),
                _ => Ok(None),
            }
        })?;
        let opened = opened.unwrap_or_default();
        self.effect.launch = Some(if opened.is_empty() { "no_window" } else { "started" });
        self.effect.changed = Some(!opened.is_empty());
        self.effect.note_opened(opened.iter());
        let Some(window) = opened.first() else { return Ok(()) };
        self.effect.seen.window = Some(window.number);
        self.poll(CONTROLS_WITHIN, |worker| Ok(worker.desk.view(window, false).ok())).map(drop)
    }
}
