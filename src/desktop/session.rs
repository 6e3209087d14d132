//! Blocking access to the desktop for one operation, with its own display connection.

use std::sync::Arc;
use std::time::Duration;

use super::snapshot::{DesktopSnapshot, NumberedWindow};
use super::view::TreeView;
use super::{DesktopResult, DesktopShared};
use crate::api::ErrorReason;
use crate::config::{ChordPolicy, DesktopConfig};
use crate::geometry::{Point, Rect};
use crate::platform::{
    ElementProvider, ElementTree, InputError, InputResult, LazyScreen, RefreshScope, Screen,
};

const MAX_POOLED_SCREENS: usize = 2;
const PING_TIMEOUT: Duration = Duration::from_secs(2);

pub struct DesktopSession {
    pub(super) shared: Arc<DesktopShared>,
    screen: LazyScreen,
    /// The point that the pointer was last moved to.
    pub(super) last_pointer: Option<Point>,
    is_for_person: bool,
}

impl Drop for DesktopSession {
    fn drop(&mut self) {
        let mut spare = self.shared.screen_pool.lock();
        if spare.len() < MAX_POOLED_SCREENS {
            spare.push(std::mem::take(&mut self.screen));
        }
    }
}

impl DesktopSession {
    pub(super) fn new(shared: Arc<DesktopShared>, is_for_person: bool) -> DesktopSession {
        let screen = shared.screen_pool.lock().pop().unwrap_or_default();
        DesktopSession { shared, screen, last_pointer: None, is_for_person }
    }

    pub(super) fn config(&self) -> Arc<DesktopConfig> {
        match self.is_for_person {
            // The guards are for agents, and a key must work the same way each time, so without a model.
            true => Arc::new(DesktopConfig {
                quit_chords: ChordPolicy::Allow,
                switch_chords: ChordPolicy::Allow,
                ..DesktopConfig::default()
            }),
            false => self.shared.config.lock().clone(),
        }
    }

    pub fn with_screen<T>(
        &mut self,
        query: impl Fn(&mut dyn Screen) -> InputResult<T>,
    ) -> DesktopResult<T> {
        Ok(self.screen.with_screen(query)?)
    }

    /// Fails if the screen is locked. Without window access, only the reported lock state counts.
    pub(super) fn check_unlocked(&mut self) -> DesktopResult<()> {
        let is_reported = self.shared.screen_lock.lock().is_locked();
        let is_locked = is_reported
            || match self.screen.with_screen(|it| it.is_lock_screen_shown()) {
                Err(InputError::Unavailable(_)) => false,
                shown => shown?,
            };
        let message = "the screen is locked, or its locker does not answer; wait for the person";
        let locked = || ErrorReason::Locked.with_message(message);
        if is_locked { Err(locked()) } else { Ok(()) }
    }

    pub(super) fn snapshot(&mut self) -> DesktopResult<DesktopSnapshot> {
        // List and number under one lock, or a stale list could drop a newer window's number.
        let shared = self.shared.clone();
        let config = self.config();
        let mut numbers = shared.numbers.lock();
        let (windows, monitors) = self.with_screen(|it| Ok((it.windows()?, it.monitors()?)))?;
        let mut snapshot =
            DesktopSnapshot::new(numbers.number_windows(windows), monitors, &config.off_limits);
        drop(numbers);
        snapshot.prefers_main_window = self.is_for_person;
        self.allow_file_dialogs(&mut snapshot);
        Ok(snapshot)
    }

    pub(super) fn check_positions_known(&mut self) -> DesktopResult<()> {
        self.with_screen(|screen| {
            screen.knows_positions().then_some(()).ok_or_else(InputError::no_window_positions)
        })
    }

    /// Fails if some apps are off limits and the desktop does not report window positions.
    pub(super) fn check_off_limits_enforceable(&mut self) -> DesktopResult<()> {
        let message = "some apps are off limits, and this desktop does not tell where they are";
        let is_safe = self.config().off_limits.is_empty()
            || self.with_screen(|it| Ok(it.knows_positions()))?;
        if is_safe { Ok(()) } else { Err(ErrorReason::OffLimits.with_message(message)) }
    }

    /// Fails while the screen is locked: the lock hides windows from agents as it does from people.
    pub(super) fn snapshot_if_unlocked(&mut self) -> DesktopResult<DesktopSnapshot> {
        self.check_unlocked()?;
        self.snapshot()
    }

    pub(super) fn is_responding(&mut self, window: &NumberedWindow) -> DesktopResult<Option<bool>> {
        Ok(self.with_screen(|screen| screen.ping(&[window], PING_TIMEOUT))?[0])
    }

    pub(super) fn with_elements<T>(
        &self,
        window: &NumberedWindow,
        query: impl Fn(&mut dyn ElementProvider) -> InputResult<T>,
    ) -> DesktopResult<T> {
        let unknown = || InputError::Unavailable("the window's process is not known".to_owned());
        Ok(self.shared.connections.with(window, window.pid.ok_or_else(unknown)?, query)?)
    }

    pub(super) fn areas(
        &self,
        window: &NumberedWindow,
        tree: &ElementTree,
        indices: &[usize],
    ) -> DesktopResult<Vec<Option<Rect>>> {
        let handles = Vec::from_iter(indices.iter().map(|&it| tree.elements[it].handle.clone()));
        self.with_elements(window, |app| app.bounds(window, &handles))
    }

    pub(super) fn read_tree(
        &self,
        window: &NumberedWindow,
        refresh: RefreshScope,
    ) -> DesktopResult<Arc<TreeView>> {
        let tree = self.with_elements(window, |elements| elements.tree(window, refresh))?;
        self.shared
            .numbers
            .lock()
            .number_tree(window.number, tree)
            .ok_or_else(|| super::window_gone_error(window.number))
    }
}
