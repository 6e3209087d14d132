//! Asks the desktop over D-Bus whether the screen is locked. Desktops that draw the lock screen
//! themselves have no window to detect it by.

use std::time::Duration;

use super::bus::{Answer, Bus, call};

const ANSWER_WITHIN: Duration = Duration::from_secs(2);
const MAKERS: [&str; 5] = ["freedesktop", "gnome", "cinnamon", "mate", "xfce"];
/// D-Bus errors that mean no locker: the name has no owner, or its owner only inhibits idling.
const NO_LOCKER: [&str; 6] = [
    "ServiceUnknown",
    "NameHasNoOwner",
    "NotSupported",
    "UnknownMethod",
    "UnknownObject",
    "UnknownInterface",
];

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Reading {
    #[default]
    NoLocker,
    Unlocked,
    Broken,
    Locked,
}

#[derive(Default)]
pub struct ScreenLock {
    bus: Option<Bus>,
    /// The last state that was not an error.
    last: Reading,
    /// The error that was last logged. The lock is polled, so repeats are not logged.
    logged_error: Option<String>,
}

fn read(answer: &Answer) -> Reading {
    let is_absent = |name: String| NO_LOCKER.iter().any(|it| name.ends_with(it));
    match answer.read() {
        Some(true) => Reading::Locked,
        Some(false) => Reading::Unlocked,
        None if answer.error_name().is_some_and(is_absent) => Reading::NoLocker,
        None => Reading::Broken,
    }
}

impl ScreenLock {
    /// Whether the screen is locked. Also true if a locker does not answer, or exited while locked.
    pub fn is_reported(&mut self) -> bool {
        // The cached connection may have died, so a failure is retried on a new one.
        let cached = self.bus.take().and_then(|bus| self.ask(bus));
        let reading = cached.unwrap_or_else(|| match Bus::session(ANSWER_WITHIN) {
            Ok(bus) => self.ask(bus).unwrap_or(Reading::Broken),
            Err(error) => {
                self.log_once(error.to_string());
                if self.last == Reading::NoLocker { Reading::NoLocker } else { Reading::Broken }
            }
        });
        match reading {
            Reading::Broken => true,
            Reading::NoLocker if self.last == Reading::Locked => true,
            state => {
                self.last = state;
                state == Reading::Locked
            }
        }
    }

    fn ask(&mut self, mut bus: Bus) -> Option<Reading> {
        let calls = MAKERS.map(|desktop| {
            let name = format!("org.{desktop}.ScreenSaver");
            call(&format!("{name}/{}", name.replace('.', "/")), &name, "GetActive", &())
        });
        let answers = bus.ask_all(&calls, |_| {});
        let answers = answers.inspect_err(|error| self.log_once(error.to_string())).ok()?;
        self.bus = Some(bus);
        match answers.iter().find(|answer| read(answer) == Reading::Broken) {
            Some(bad) => self.log_once(bad.error_name().unwrap_or("invalid reply".to_owned())),
            None => self.logged_error = None,
        }
        answers.iter().map(read).max()
    }

    fn log_once(&mut self, error: String) {
        if self.logged_error.as_ref() != Some(&error) {
            tracing::debug!(%error, "cannot read the screen lock's state");
            self.logged_error = Some(error);
        }
    }
}
