//! Tracks the foreground app and the screen lock, so that key presses need not query them.

use std::time::Duration;

use super::Desktop;
use super::survey::file_name;
use crate::keymap::Front;
use crate::platform::{InputResult, Screen, Sight};
use crate::rescue;

/// Polls for changes with no event: a lock drawn by the desktop, or focus with no window manager.
const LOOK_EVERY: Duration = Duration::from_secs(1);
/// A screen locker shows its window shortly before it grabs the keyboard.
const SECOND_LOOK_AFTER: Duration = Duration::from_millis(150);

fn look(screen: &mut dyn Screen) -> InputResult<Front> {
    let focused = screen.windows()?.into_iter().find(|window| window.has_focus);
    let names = focused
        .iter()
        .flat_map(|it| [it.app.as_str(), file_name(it.executable.as_deref().unwrap_or_default())]);
    Ok(Front { app_names: names.map(str::to_lowercase).collect(), is_locked: screen.shows_lock()? })
}

impl Desktop {
    /// Spawns a thread that calls `changed` on each change.
    pub fn follow_front(&self, changed: impl Fn(Front) + Send + 'static) -> std::io::Result<()> {
        let mut reported = Front::default();
        let shared = self.0.clone();
        rescue::spawn("front", move |_| {
            let mut sight = Sight::default();
            let mut seen = Front::default();
            let mut focus = None;
            let mut has_event = true;
            let mut had_event = false;
            loop {
                let mark = sight.look(|screen| screen.focus_mark()).ok();
                if has_event || had_event || seen.is_locked || mark != focus {
                    // A failed read must not count as an unlock.
                    let unknown = Front { is_locked: seen.is_locked, ..Front::default() };
                    seen = mark.and_then(|_| sight.look(look).ok()).unwrap_or(unknown);
                }
                let front = Front {
                    is_locked: seen.is_locked || shared.lock.lock().is_reported(),
                    ..seen.clone()
                };
                if front != reported {
                    changed(front.clone());
                }
                reported = front;
                focus = mark;
                had_event = has_event;
                let wait = if has_event { SECOND_LOOK_AFTER } else { LOOK_EVERY };
                let event = mark.and_then(|_| sight.look(|screen| screen.await_change(wait)).ok());
                has_event = event.unwrap_or_else(|| {
                    std::thread::sleep(LOOK_EVERY);
                    false
                });
            }
        })
    }
}
