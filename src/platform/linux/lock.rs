//! Asks the desktop whether its screen is locked. Those that draw the lock themselves show no
//! window for it.

use std::time::Duration;

use super::bus::{Answer, Bus, call};

const ANSWER_WITHIN: Duration = Duration::from_secs(2);
const MAKERS: [&str; 5] = ["freedesktop", "gnome", "cinnamon", "mate", "xfce"];
/// Nobody has the name, or its owner only keeps the screen awake.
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
    /// What a locker last said.
    last: Reading,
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
    /// Also true while a locker does not answer, and after one has gone away in mid-lock.
    pub fn is_reported(&mut self) -> bool {
        // A connection that was kept may have died since.
        let kept = self.bus.take().and_then(|bus| self.ask(bus));
        let reading = kept.unwrap_or_else(|| match Bus::session(ANSWER_WITHIN) {
            Ok(bus) => self.ask(bus).unwrap_or(Reading::Broken),
            Err(_) if self.last == Reading::NoLocker => Reading::NoLocker,
            Err(_) => Reading::Broken,
        });
        match reading {
            Reading::Broken => true,
            Reading::NoLocker if self.last == Reading::Locked => true,
            told => {
                self.last = told;
                told == Reading::Locked
            }
        }
    }

    fn ask(&mut self, mut bus: Bus) -> Option<Reading> {
        let calls = MAKERS.map(|maker| {
            let name = format!("org.{maker}.ScreenSaver");
            call(&format!("{name}/{}", name.replace('.', "/")), &name, "GetActive", &())
        });
        let answers = bus.ask_all(&calls, |_| {}).ok()?;
        self.bus = Some(bus);
        answers.iter().map(read).max()
    }
}
