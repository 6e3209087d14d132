//! The person's Escape interrupts agents. An agent's own Escape must not, although one sent through
//! the board cannot be distinguished from a real one.

use std::sync::Arc;
use std::time::Instant;

use super::shared::HelmCore;
use crate::logging::LogError;
use crate::platform;

/// Sends one Escape that does not count as the person's.
pub fn send_own_escape<T>(core: &HelmCore, send: impl FnOnce() -> T) -> T {
    core.state.lock().escapes.begin_send(Instant::now());
    scopeguard::defer!(core.state.lock().escapes.end_send(Instant::now()));
    send()
}

/// Started by the first agent input, so that no key is monitored on a desktop without agents.
pub fn start_watcher(core: &Arc<HelmCore>) {
    if std::mem::replace(&mut core.state.lock().escapes.is_watched, true) {
        return;
    }
    let opened = core.software.request(|_| platform::watch_escape()).wait();
    let watcher = core.clone();
    let listening = opened.log_err("watching the Escape key").and_then(|mut next_escape| {
        let listen = move || {
            while next_escape().log_err("waiting for Escape").is_some() {
                watcher.update(|state| {
                    if !state.escapes.consume_one(Instant::now()) {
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
        core.state.lock().escapes.is_watched = false;
    }
}
