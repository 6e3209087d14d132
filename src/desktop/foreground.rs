//! Tracks the foreground app and the screen lock, so that key presses need not query them.

use std::time::Duration;

use super::Desktop;
use super::snapshot::file_name;
use crate::keymap::Foreground;
use crate::platform::{InputResult, LazyScreen, Screen};
use crate::recovery;

/// Polls for changes with no event: a lock drawn by the desktop, or focus with no window manager.
const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// A screen locker shows its window shortly before it grabs the keyboard.
const RECHECK_DELAY: Duration = Duration::from_millis(150);

fn read_foreground(screen: &mut dyn Screen) -> InputResult<Foreground> {
    let focused = screen.windows()?.into_iter().find(|window| window.has_focus);
    let names = focused
        .iter()
        .flat_map(|it| [it.app.as_str(), file_name(it.executable.as_deref().unwrap_or_default())]);
    Ok(Foreground {
        app_names: names.map(str::to_lowercase).collect(),
        is_locked: screen.is_lock_screen_shown()?,
    })
}

impl Desktop {
    /// Spawns a thread that calls `changed` on each change.
    pub fn watch_foreground(
        &self,
        changed: impl Fn(Foreground) + Send + 'static,
    ) -> std::io::Result<()> {
        let mut reported = Foreground::default();
        let shared = self.0.clone();
        recovery::spawn("foreground", move |_| {
            let mut lazy_screen = LazyScreen::default();
            let mut current = Foreground::default();
            let mut focus = None;
            let mut has_event = true;
            let mut had_event = false;
            loop {
                let token = lazy_screen.with_screen(|screen| screen.focus_token()).ok();
                if has_event || had_event || current.is_locked || token != focus {
                    // A failed read must not count as an unlock.
                    let unknown =
                        Foreground { is_locked: current.is_locked, ..Foreground::default() };
                    current = token
                        .and_then(|_| lazy_screen.with_screen(read_foreground).ok())
                        .unwrap_or(unknown);
                }
                let front = Foreground {
                    is_locked: current.is_locked || shared.screen_lock.lock().is_locked(),
                    ..current.clone()
                };
                if front != reported {
                    changed(front.clone());
                }
                reported = front;
                focus = token;
                had_event = has_event;
                let wait = if has_event { RECHECK_DELAY } else { POLL_INTERVAL };
                let event = token.and_then(|_| {
                    lazy_screen.with_screen(|screen| screen.wait_for_change(wait)).ok()
                });
                has_event = event.unwrap_or_else(|| {
                    std::thread::sleep(POLL_INTERVAL);
                    false
                });
            }
        })
    }
}
