//! X11 apps under a compositor. A Wayland app gets keys and keymaps in order, but an X11 app looks
//! a key up in whichever keymap there is when it reads the key.

use crate::logging::LogError;
use crate::platform::os::apps::running_processes;
use crate::platform::os::x11::{KeyReadTracker, XScreen};

/// Ask before connecting, since a connection would start it.
pub fn is_xwayland_running() -> bool {
    running_processes().is_ok_and(|mut all| all.any(|it| it.name == "Xwayland"))
}

/// Tracks whether X11 apps have read their keys. An error only means that there are no such apps.
#[derive(Default)]
pub struct XwaylandReaders {
    is_running: bool,
    /// Only while keys may be unread, so that an unused XWayland can end.
    tracker: Option<KeyReadTracker>,
}

impl XwaylandReaders {
    pub fn look_for_xwayland(&mut self) {
        self.is_running = is_xwayland_running();
    }

    pub fn mark_focus_pending(&mut self) {
        if self.is_running {
            let connect = || XScreen::connect_to_xwayland().and_then(KeyReadTracker::new);
            let marked = self.tracker.take().map_or_else(connect, Ok).and_then(|mut tracker| {
                tracker.mark_focus_pending()?;
                Ok(tracker)
            });
            self.tracker = marked.log_err("finding XWayland's focus");
            self.is_running = self.tracker.is_some();
        }
    }

    pub fn is_tracking(&self) -> bool {
        self.tracker.is_some()
    }

    /// Does not block, so the caller has to poll.
    pub fn poll(&mut self) {
        self.tracker.take_if(|it| it.have_all_read().log_err("pinging X11 apps") != Some(false));
    }
}
