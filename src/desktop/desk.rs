//! Blocking access to the desktop for one operation, with its own display connection.

use std::sync::Arc;
use std::time::Duration;

use super::survey::{Seen, Survey};
use super::view::View;
use super::{Outcome, Shared};
use crate::api::Reason;
use crate::config::DesktopConfig;
use crate::geometry::Point;
use crate::platform::{Elements, InputError, InputResult, Reread, Screen, Sight};

const MAX_SPARE_SIGHTS: usize = 2;
const AWAKE_WITHIN: Duration = Duration::from_secs(2);

pub struct Desk {
    pub(super) shared: Arc<Shared>,
    sight: Sight,
    /// Where this session last moved the pointer.
    pub(super) aim: Option<Point>,
}

impl Drop for Desk {
    fn drop(&mut self) {
        let mut spare = self.shared.spare_sights.lock();
        if spare.len() < MAX_SPARE_SIGHTS {
            spare.push(std::mem::take(&mut self.sight));
        }
    }
}

impl Desk {
    pub(super) fn new(shared: Arc<Shared>) -> Desk {
        let sight = shared.spare_sights.lock().pop().unwrap_or_default();
        Desk { shared, sight, aim: None }
    }

    pub(super) fn config(&self) -> Arc<DesktopConfig> {
        self.shared.config.lock().clone()
    }

    pub fn screen<T>(&mut self, ask: impl Fn(&mut dyn Screen) -> InputResult<T>) -> Outcome<T> {
        Ok(self.sight.look(ask)?)
    }

    /// Fails if the screen is locked. Without window access, only the reported lock state counts.
    pub(super) fn check_unlocked(&mut self) -> Outcome<()> {
        let is_reported = self.shared.lock.lock().is_reported();
        let is_locked = is_reported
            || match self.sight.look(|it| it.shows_lock()) {
                Err(InputError::Unavailable(_)) => false,
                shown => shown?,
            };
        let message = "the screen is locked, or its locker does not answer; wait for the person";
        let locked = || Reason::Locked.because(message);
        if is_locked { Err(locked()) } else { Ok(()) }
    }

    pub(super) fn survey(&mut self) -> Outcome<Survey> {
        // List and number under one lock, or a stale list could drop a newer window's number.
        let shared = self.shared.clone();
        let config = self.config();
        let mut numbers = shared.numbers.lock();
        let (windows, monitors) = self.screen(|it| Ok((it.windows()?, it.monitors()?)))?;
        Ok(Survey::new(numbers.number_windows(windows), monitors, &config.off_limits))
    }

    pub(super) fn check_places(&mut self) -> Outcome<()> {
        self.screen(|screen| screen.knows_places().then_some(()).ok_or_else(InputError::no_places))
    }

    /// Fails if some apps are off limits and the desktop does not report window positions.
    pub(super) fn check_none_hidden(&mut self) -> Outcome<()> {
        let message = "some apps are off limits, and this desktop does not tell where they are";
        let is_safe =
            self.config().off_limits.is_empty() || self.screen(|it| Ok(it.knows_places()))?;
        if is_safe { Ok(()) } else { Err(Reason::OffLimits.because(message)) }
    }

    /// Fails while the screen is locked: the lock hides windows from agents as it does from people.
    pub(super) fn survey_unlocked(&mut self) -> Outcome<Survey> {
        self.check_unlocked()?;
        self.survey()
    }

    pub(super) fn is_responding(&mut self, window: &Seen) -> Outcome<Option<bool>> {
        Ok(self.screen(|screen| screen.responding(&[window], AWAKE_WITHIN))?[0])
    }

    pub(super) fn elements<T>(
        &self,
        window: &Seen,
        ask: impl Fn(&mut dyn Elements) -> InputResult<T>,
    ) -> Outcome<T> {
        let unknown = || InputError::Unavailable("the window's process is not known".to_owned());
        Ok(self.shared.links.with(window, window.pid.ok_or_else(unknown)?, ask)?)
    }

    pub(super) fn view(&self, window: &Seen, reread: Reread) -> Outcome<Arc<View>> {
        let tree = self.elements(window, |elements| elements.tree(window, reread))?;
        self.shared
            .numbers
            .lock()
            .view(window.number, tree)
            .ok_or_else(|| super::gone(window.number))
    }
}
