//! Finds modal dialogs. A Wayland compositor may not know them, so there their apps are asked too.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use super::snapshot::{DesktopSnapshot, NumberedWindow};
use super::{DesktopResult, DesktopSession};
use crate::logging::LogError;
use crate::platform::WindowKind;

const LIST_TIMEOUT: Duration = Duration::from_secs(1);

impl DesktopSession {
    pub(super) fn blocking_dialog<'a>(
        &mut self,
        snapshot: &'a DesktopSnapshot,
        window: &NumberedWindow,
    ) -> Option<&'a NumberedWindow> {
        snapshot.blocking_dialog(window).or_else(|| {
            snapshot.dialogs_of(window).find(|dialog| {
                (dialog.kind, dialog.pid) == (WindowKind::Dialog, window.pid)
                    && self.is_modal(dialog)
            })
        })
    }

    pub(super) fn is_modal(&mut self, dialog: &NumberedWindow) -> bool {
        dialog.is_modal
            || (self.with_screen(|it| Ok(it.knows_modal_dialogs())) == Ok(false)
                && self.with_elements(dialog, |app| app.is_modal(dialog)) == Ok(true))
    }

    /// For describing windows. Each app is asked on a thread of its own, and a busy or hung one is
    /// left out, so that it cannot hold up the rest.
    pub(super) fn snapshot_with_modal_dialogs(&mut self) -> DesktopResult<DesktopSnapshot> {
        let mut snapshot = self.snapshot_if_unlocked()?;
        if self.with_screen(|it| Ok(it.knows_modal_dialogs()))? {
            return Ok(snapshot);
        }
        let connections = &self.shared.connections;
        let mut dialogs_by_pid = HashMap::<_, Vec<_>>::new();
        for dialog in snapshot.listed().filter(|it| it.kind == WindowKind::Dialog && !it.is_modal) {
            if let Some(pid) = dialog.pid.filter(|&pid| !connections.is_in_use(pid)) {
                dialogs_by_pid.entry(pid).or_default().push(dialog.clone());
            }
        }
        let (found, modal_ids) = std::sync::mpsc::channel();
        for (pid, dialogs) in dialogs_by_pid {
            let (shared, found) = (self.shared.clone(), found.clone());
            let ask = move || {
                let is_modal = |it: &&NumberedWindow| {
                    shared.connections.with(it, pid, |app| app.is_modal(it)) == Ok(true)
                };
                dialogs.iter().filter(is_modal).for_each(|it| _ = found.send(it.id));
            };
            std::thread::Builder::new().name("modal".into()).spawn(ask).log_err("asking an app");
        }
        drop(found);
        let due = Instant::now() + LIST_TIMEOUT;
        while let Ok(id) = modal_ids.recv_timeout(due.saturating_duration_since(Instant::now())) {
            snapshot.mark_modal(id);
        }
        Ok(snapshot)
    }
}
