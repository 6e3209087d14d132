//! The keyboard's Escape interrupts agents. Their own must not, though the board's looks the same.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::keeper::Keeper;
use crate::platform;

/// How long after it was sent the system may still report an Escape.
const SEEN_WITHIN: Duration = Duration::from_millis(500);

/// Pure and told the time.
#[derive(Default)]
pub struct OwnEscapes {
    unseen: usize,
    /// Nothing while one is being sent.
    expiry: Option<Instant>,
    is_watched: bool,
}

impl OwnEscapes {
    fn note_sending(&mut self, now: Instant) {
        self.forget_stale(now);
        (self.unseen, self.expiry) = (self.unseen + 1, None);
    }

    fn note_sent(&mut self, now: Instant) {
        self.expiry = Some(now + SEEN_WITHIN);
    }

    fn forget_stale(&mut self, now: Instant) {
        if self.expiry.is_some_and(|expiry| expiry < now) {
            self.unseen = 0;
        }
    }

    /// Each Escape that was sent accounts for one that is seen.
    fn accounts_for_one(&mut self, now: Instant) -> bool {
        self.forget_stale(now);
        self.unseen.checked_sub(1).map(|left| self.unseen = left).is_some()
    }
}

/// Sends one Escape that is not to count as the person's.
pub fn excusing<T>(keeper: &Keeper, send: impl FnOnce() -> T) -> T {
    keeper.state.lock().escapes.note_sending(Instant::now());
    scopeguard::defer!(keeper.state.lock().escapes.note_sent(Instant::now()));
    send()
}

/// Begun by an agent's input, so that no key is listened to on a desktop without agents.
pub fn watch(keeper: &Arc<Keeper>) {
    if std::mem::replace(&mut keeper.state.lock().escapes.is_watched, true) {
        return;
    }
    let opened = keeper.software.ask(|_| platform::watch_escape()).wait();
    let watcher = keeper.clone();
    let listening = opened.ok().and_then(|mut next_escape| {
        let listen = move || {
            while next_escape().is_ok() {
                watcher.change(|state| {
                    if !state.escapes.accounts_for_one(Instant::now()) {
                        state.gate.interrupt();
                    }
                });
            }
            watcher.state.lock().escapes.is_watched = false;
        };
        std::thread::Builder::new().name("escape".into()).spawn(listen).ok()
    });
    if listening.is_none() {
        keeper.state.lock().escapes.is_watched = false;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_own_escape_excuses_one_press_and_only_for_a_moment() {
        let (mut own, now) = (OwnEscapes::default(), Instant::now());
        own.note_sending(now);
        assert!(own.accounts_for_one(now) && !own.accounts_for_one(now));
        own.note_sending(now);
        own.note_sent(now);
        assert!(!own.accounts_for_one(now + SEEN_WITHIN * 2));
    }
}
