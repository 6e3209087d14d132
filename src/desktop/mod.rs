//! Lets agents read the desktop and act in its windows. Contains no OS-specific code.

mod apps;
mod clipboard;
mod connections;
mod document_table;
mod find;
mod foreground;
mod guard;
mod inspect;
mod jpeg;
mod markers;
mod modal;
mod numbers;
mod outline;
pub mod passage;
mod person;
mod picture;
mod portal_dialogs;
mod screenshot;
mod session;
mod sizing;
mod snapshot;
mod system_dialogs;
mod table;
mod tasks;
mod teach;
mod text;
mod view;
pub mod vision;
mod wait;

use std::sync::Arc;
use std::time::Duration;

pub use crate::platform::CellRange;
use connections::AppConnections;
pub use guard::DesktopGuard;
pub use inspect::ControlsQuery;
use numbers::NumberRegistry;
pub use outline::OutlineFilter;
use parking_lot::Mutex;
pub use screenshot::{EncodedScreenshot, ScreenshotOptions};
pub use session::DesktopSession;
pub use sizing::{CaptureTarget, ImageLimits};
pub use snapshot::WindowSelector;
pub use tasks::{
    CellEntry, DesktopTask, ElementTarget, FileDialogMode, FileDialogTask, LaunchTask, StepSubject,
    TaskStep, text_of,
};
pub use teach::{DoneStep, TurnRecorder, to_macro};
pub use text::DocumentSelector;
use tokio::sync::Semaphore;
pub use wait::{FullReadThrottle, WaitCondition};

use crate::api::ErrorReason;
use crate::config::DesktopConfig;
use crate::helm::FailureCause;
use crate::home::StateStore;
use crate::overlay::Overlay;
use crate::platform::{DOCUMENT_TIMEOUT, LazyScreen, ScreenLock, Window};
use crate::recovery::run_blocking;

const MAX_CONCURRENT_READS: usize = 16;
/// Includes time spent queued behind other callers.
const READ_TIMEOUT: Duration = Duration::from_secs(20);
const DOCUMENT_READ_TIMEOUT: Duration = DOCUMENT_TIMEOUT.saturating_add(Duration::from_secs(5));

pub type DesktopResult<T> = Result<T, FailureCause>;

#[derive(Clone)]
pub struct Desktop {
    shared: Arc<DesktopShared>,
    is_for_person: bool,
}

struct DesktopShared {
    config: Mutex<Arc<DesktopConfig>>,
    screen_pool: Mutex<Vec<LazyScreen>>,
    read_permits: Arc<Semaphore>,
    /// Held while a screenshot is made, to bound memory use.
    capture_lock: Mutex<()>,
    numbers: Mutex<NumberRegistry>,
    connections: AppConnections,
    /// Shared by all sessions, since it remembers whether this desktop has a screen locker.
    screen_lock: Mutex<ScreenLock>,
    /// The windows that had the focus, the latest first.
    focus_history: Mutex<Vec<Window>>,
    overlay: Overlay,
}

impl Desktop {
    pub fn new(config: &DesktopConfig, store: &StateStore, overlay: Overlay) -> Desktop {
        Desktop::with(config, NumberRegistry::open(store), overlay)
    }

    /// For a command that runs without the daemon.
    pub fn standalone(config: &DesktopConfig) -> Desktop {
        Desktop::with(config, NumberRegistry::default(), Overlay::default())
    }

    fn with(config: &DesktopConfig, numbers: NumberRegistry, overlay: Overlay) -> Desktop {
        let shared = DesktopShared {
            config: Mutex::new(Arc::new(config.clone())),
            screen_pool: Default::default(),
            read_permits: Arc::new(Semaphore::new(MAX_CONCURRENT_READS)),
            capture_lock: Default::default(),
            numbers: Mutex::new(numbers),
            connections: Default::default(),
            screen_lock: Default::default(),
            focus_history: Default::default(),
            overlay,
        };
        Desktop { shared: Arc::new(shared), is_for_person: false }
    }

    /// The same desktop, without the limits that are set for agents.
    pub fn for_person(&self) -> Desktop {
        Desktop { shared: self.shared.clone(), is_for_person: true }
    }

    pub fn set_config(&self, config: &DesktopConfig) {
        *self.shared.config.lock() = Arc::new(config.clone());
    }

    /// The session's methods block, so use it on a dedicated thread.
    pub fn session(&self) -> DesktopSession {
        DesktopSession::new(self.shared.clone(), self.is_for_person)
    }

    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut DesktopSession) -> DesktopResult<T> + Send + 'static,
    ) -> DesktopResult<T> {
        self.read_with_timeout(READ_TIMEOUT, work).await
    }

    /// Like `read`, with the time that a long document needs.
    pub async fn read_document<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut DesktopSession) -> DesktopResult<T> + Send + 'static,
    ) -> DesktopResult<T> {
        self.read_with_timeout(DOCUMENT_READ_TIMEOUT, work).await
    }

    /// Like `read`, but adds the vision endpoint's time limit to the timeout.
    pub async fn read_with_vision<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut DesktopSession) -> DesktopResult<T> + Send + 'static,
    ) -> DesktopResult<T> {
        let more = self.shared.config.lock().vision.as_ref().map(|vision| vision.time_limit);
        self.read_with_timeout(READ_TIMEOUT + more.unwrap_or_default(), work).await
    }

    async fn read_with_timeout<T: Send + 'static>(
        &self,
        limit: Duration,
        work: impl FnOnce(&mut DesktopSession) -> DesktopResult<T> + Send + 'static,
    ) -> DesktopResult<T> {
        let read = async {
            let permit = self.shared.read_permits.clone().acquire_owned().await;
            let mut session = self.session();
            run_blocking(move || (work(&mut session), permit).0).await
        };
        tokio::time::timeout(limit, read).await.unwrap_or_else(|_| {
            let message =
                format!("the screen was not read within {} s; try again", limit.as_secs());
            Err(crate::platform::InputError::ConnectionLost(message).into())
        })
    }
}

fn window_gone_error(number: u32) -> FailureCause {
    ErrorReason::NoWindow
        .with_message(format!("there is no window {number} any more; list the windows again"))
}
