//! Follows which app is in front and whether the screen is locked, so that no key press has to ask.

use std::time::Duration;

use super::Desktop;
use super::survey::file_name;
use crate::keymap::Front;
use crate::platform::{InputResult, Screen, Sight};
use crate::rescue;

/// For what makes no event: a lock that the desktop draws itself, or focus with no window manager.
const LOOK_EVERY: Duration = Duration::from_secs(1);
/// A locker shows its window a moment before it takes the keyboard.
const SECOND_LOOK_AFTER: Duration = Duration::from_millis(150);

fn look(screen: &mut dyn Screen) -> InputResult<Front> {
    let focused = screen.windows()?.into_iter().find(|window| window.has_focus);
    let names = focused
        .iter()
        .flat_map(|it| [it.app.as_str(), file_name(it.executable.as_deref().unwrap_or_default())]);
    Ok(Front { app_names: names.map(str::to_lowercase).collect(), is_locked: screen.shows_lock()? })
}

impl Desktop {
    /// Calls `changed` from a thread of its own.
    pub fn follow_front(&self, changed: impl Fn(Front) + Send + 'static) -> std::io::Result<()> {
        let mut told = Front::default();
        let shared = self.0.clone();
        rescue::spawn("front", move |_| {
            let mut sight = Sight::default();
            let (mut seen, mut focus) = (Front::default(), None);
            let (mut is_stirring, mut was_stirring) = (true, false);
            loop {
                let mark = sight.look(|screen| screen.focus_mark()).ok();
                if is_stirring || was_stirring || seen.is_locked || mark != focus {
                    // A look that fails does not end a lock.
                    let unknown = Front { is_locked: seen.is_locked, ..Front::default() };
                    seen = mark.and_then(|_| sight.look(look).ok()).unwrap_or(unknown);
                }
                let front = Front {
                    is_locked: seen.is_locked || shared.lock.lock().is_reported(),
                    ..seen.clone()
                };
                if front != told {
                    changed(front.clone());
                }
                (told, focus, was_stirring) = (front, mark, is_stirring);
                let wait = if is_stirring { SECOND_LOOK_AFTER } else { LOOK_EVERY };
                let stirred =
                    mark.and_then(|_| sight.look(|screen| screen.await_change(wait)).ok());
                is_stirring = stirred.unwrap_or_else(|| {
                    std::thread::sleep(LOOK_EVERY);
                    false
                });
            }
        })
    }
}
