//! The person's Escape interrupts agents. An agent's must not, though the board's looks the same.

use std::sync::Arc;
use std::time::Instant;

use super::keeper::Keeper;
use crate::logging::LogError;
use crate::platform;

/// Sends one Escape that does not count as the person's.
pub fn excusing<T>(keeper: &Keeper, send: impl FnOnce() -> T) -> T {
    keeper.state.lock().escapes.note_sending(Instant::now());
    scopeguard::defer!(keeper.state.lock().escapes.note_sent(Instant::now()));
    send()
}

/// Started by the first agent input, so that no key is monitored on a desktop without agents.
pub fn watch(keeper: &Arc<Keeper>) {
    if std::mem::replace(&mut keeper.state.lock().escapes.is_watched, true) {
        return;
    }
    let opened = keeper.software.ask(|_| platform::watch_escape()).wait();
    let watcher = keeper.clone();
    let listening = opened.log_err("watching the Escape key").and_then(|mut next_escape| {
        let listen = move || {
            while next_escape().log_err("waiting for Escape").is_some() {
                watcher.change(|state| {
                    if !state.escapes.accounts_for_one(Instant::now()) {
                        state.gate.interrupt();
                    }
                });
            }
            watcher.state.lock().escapes.is_watched = false;
        };
        std::thread::Builder::new()
            .name("escape".into())
            .spawn(listen)
            .log_err("starting the Escape watcher")
    });
    if listening.is_none() {
        keeper.state.lock().escapes.is_watched = false;
    }
}
