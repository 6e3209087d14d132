//! The desktop portal, through which GNOME and KDE allow input and screenshots after consent.

mod remote;
mod screenshot;
mod session;

use std::time::Duration;

pub use remote::Remote;
pub use screenshot::capture;

use super::bus;
use super::local_runtime::LocalRuntime;
use crate::platform::{InputError, InputResult};

const ANSWER_WITHIN: Duration = Duration::from_secs(5);

/// Dropping it closes the connection, which ends its sessions and withdraws its dialogs.
struct Portal {
    connection: zbus::Connection,
    runtime: LocalRuntime,
}

fn lost(error: impl std::fmt::Display) -> InputError {
    InputError::Lost(format!(
        "the desktop portal cannot be used ({error}); the person can install xdg-desktop-portal and its back end for this desktop"
    ))
}

fn runs_under(desktop: &str) -> bool {
    super::variable("XDG_CURRENT_DESKTOP")
        .is_some_and(|names| names.split(':').any(|it| it == desktop))
}

impl Portal {
    fn connect() -> InputResult<Portal> {
        let runtime = LocalRuntime::new().map_err(lost)?;
        let address = bus::session_address().map_err(lost)?;
        let connection = bus::connect(&runtime, &address, ANSWER_WITHIN).map_err(lost)?;
        Ok(Portal { connection, runtime })
    }

    /// Runs a call that does not wait for the person.
    fn call<T>(&self, call: impl Future<Output = ashpd::Result<T>>) -> InputResult<T> {
        let answer = self.runtime.wait(ANSWER_WITHIN, call);
        answer.ok_or_else(|| lost("it does not answer"))?.map_err(lost)
    }
}
