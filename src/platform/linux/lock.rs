//! Asks the desktop over D-Bus whether the screen is locked. Desktops that draw the lock screen
//! themselves have no window to detect it by.

use std::time::Duration;

use super::bus::{Bus, BusReply, call};

const REPLY_TIMEOUT: Duration = Duration::from_secs(2);
const SCREENSAVER_VENDORS: [&str; 5] = ["freedesktop", "gnome", "cinnamon", "mate", "xfce"];
/// D-Bus errors that mean no locker: the name has no owner, or its owner only inhibits idling.
const NO_LOCKER_ERRORS: [&str; 6] = [
    "ServiceUnknown",
    "NameHasNoOwner",
    "NotSupported",
    "UnknownMethod",
    "UnknownObject",
    "UnknownInterface",
];

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum LockStatus {
    #[default]
    NoLocker,
    Unlocked,
    Error,
    Locked,
}

#[derive(Default)]
pub struct ScreenLock {
    bus: Option<Bus>,
    /// The last state that was not an error.
    last: LockStatus,
    /// The error that was last logged. The lock is polled, so repeats are not logged.
    logged_error: Option<String>,
}

fn parse_status(answer: &BusReply) -> LockStatus {
    let is_absent = |name: String| NO_LOCKER_ERRORS.iter().any(|it| name.ends_with(it));
    match answer.read() {
        Some(true) => LockStatus::Locked,
        Some(false) => LockStatus::Unlocked,
        None if answer.error_name().is_some_and(is_absent) => LockStatus::NoLocker,
        None => LockStatus::Error,
    }
}

impl ScreenLock {
    /// Whether the screen is locked. Also true if a locker does not answer, or exited while locked.
    pub fn is_locked(&mut self) -> bool {
        // The cached connection may have died, so a failure is retried on a new one.
        let cached = self.bus.take().and_then(|bus| self.query(bus));
        let reading = cached.unwrap_or_else(|| match Bus::session(REPLY_TIMEOUT) {
            Ok(bus) => self.query(bus).unwrap_or(LockStatus::Error),
            Err(error) => {
                self.log_once(error.to_string());
                if self.last == LockStatus::NoLocker {
                    LockStatus::NoLocker
                } else {
                    LockStatus::Error
                }
            }
        });
        match reading {
            LockStatus::Error => true,
            LockStatus::NoLocker if self.last == LockStatus::Locked => true,
            state => {
                self.last = state;
                state == LockStatus::Locked
            }
        }
    }

    fn query(&mut self, mut bus: Bus) -> Option<LockStatus> {
        let calls = SCREENSAVER_VENDORS.map(|desktop| {
            let name = format!("org.{desktop}.ScreenSaver");
            call(&format!("{name}/{}", name.replace('.', "/")), &name, "GetActive", &())
        });
        let answers = bus.request_all(&calls, |_| {});
        let answers = answers.inspect_err(|error| self.log_once(error.to_string())).ok()?;
        self.bus = Some(bus);
        match answers.iter().find(|answer| parse_status(answer) == LockStatus::Error) {
            Some(bad) => self.log_once(bad.error_name().unwrap_or("invalid reply".to_owned())),
            None => self.logged_error = None,
        }
        answers.iter().map(parse_status).max()
    }

    fn log_once(&mut self, error: String) {
        if self.logged_error.as_ref() != Some(&error) {
            tracing::debug!(%error, "cannot read the screen lock's state");
            self.logged_error = Some(error);
        }
    }
}
