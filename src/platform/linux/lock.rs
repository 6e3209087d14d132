//! Asks the desktop whether its screen is locked. Those that draw the lock themselves show no
//! window for it.

use std::time::Duration;

use super::bus::{Bus, call};

const ANSWER_WITHIN: Duration = Duration::from_millis(500);
const MAKERS: [&str; 5] = ["freedesktop", "gnome", "cinnamon", "mate", "xfce"];

#[derive(Default)]
pub struct ScreenLock(Option<Bus>);

impl ScreenLock {
    pub fn is_reported(&mut self) -> bool {
        // A connection that was kept may have died since.
        let kept = self.0.take().into_iter();
        let mut buses = kept.chain(std::iter::once_with(|| Bus::session(ANSWER_WITHIN)).flatten());
        let asked = buses.find_map(|mut bus| {
            let calls = MAKERS.map(|maker| {
                let name = format!("org.{maker}.ScreenSaver");
                call(&format!("{name}/{}", name.replace('.', "/")), &name, "GetActive", &())
            });
            Some((bus.ask_all(&calls, |_| {}).ok()?, bus))
        });
        let (answers, bus) = asked.unzip();
        self.0 = bus;
        answers.iter().flatten().any(|answer| answer.read() == Some(true))
    }
}
