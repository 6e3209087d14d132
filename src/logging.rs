//! The log, on stderr. It never holds typed text, screen content or a secret.

use std::fmt::Display;

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// `RUST_LOG` overrides `level`, but only for padhelm: its libraries would log whole requests.
pub fn init(level: Level) {
    let asked = std::env::var("RUST_LOG").ok().filter(|it| !it.trim().is_empty());
    let asked = asked.map(|it| it.trim().parse::<Targets>()).transpose();
    let levels = asked.as_ref().ok().cloned().flatten().unwrap_or_default();
    let default = levels.default_level().unwrap_or(level.into());
    let log = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    tracing_subscriber::registry()
        .with(log.log_internal_errors(false))
        .with(levels.with_default(default))
        .with(Targets::new().with_target("padhelm", Level::TRACE).with_default(Level::ERROR))
        .init();
    if let Err(error) = asked {
        tracing::warn!("RUST_LOG is ignored ({error}); write it like RUST_LOG=padhelm=debug");
    }
}

pub trait LogError<T> {
    /// Like `ok()`, but logs the error at debug level. `what` says what was being done.
    fn log_err(self, what: &str) -> Option<T>;
}

impl<T, E: Display> LogError<T> for Result<T, E> {
    fn log_err(self, what: &str) -> Option<T> {
        self.inspect_err(|error| tracing::debug!(%error, "{what} failed")).ok()
    }
}
