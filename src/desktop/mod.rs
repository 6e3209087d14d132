//! Lets agents read the desktop and act in its windows. Contains no OS-specific code.

mod acting;
mod apps;
mod desk;
mod finding;
mod framing;
mod front;
mod guard;
mod jpeg;
mod links;
mod markers;
mod numbers;
mod outline;
mod picture;
mod seeing;
mod shots;
mod survey;
mod text;
mod view;
pub mod vision;
mod waiting;

use std::sync::Arc;
use std::time::Duration;

pub use acting::{Job, Launch, Pick, Picking, Target, Task};
pub use desk::Desk;
pub use framing::{Limits, Subject};
pub use guard::Guard;
use links::Links;
use numbers::Numbers;
pub use outline::Filter;
use parking_lot::Mutex;
pub use seeing::Reading;
pub use shots::{Finish, Shot};
pub use survey::Which;
use tokio::sync::Semaphore;
pub use waiting::{Awaited, WholeLooks};

use crate::api::Reason;
use crate::config::DesktopConfig;
use crate::helm::Cause;
use crate::home::Shelf;
use crate::platform::{ScreenLock, Sight};
use crate::rescue::in_background;

const MAX_LOOKS: usize = 16;
/// Includes time spent queued behind other callers.
const LOOK_WITHIN: Duration = Duration::from_secs(20);

pub type Outcome<T> = Result<T, Cause>;

#[derive(Clone, Default)]
pub struct Desktop(Arc<Shared>);

struct Shared {
    config: Mutex<Arc<DesktopConfig>>,
    spare_sights: Mutex<Vec<Sight>>,
    room: Arc<Semaphore>,
    /// Held while a screenshot is made, to bound memory use.
    darkroom: Mutex<()>,
    numbers: Mutex<Numbers>,
    links: Links,
    /// Shared by all sessions, since it remembers whether this desktop has a screen locker.
    lock: Mutex<ScreenLock>,
}

impl Default for Shared {
    fn default() -> Shared {
        let config = Default::default();
        let spare_sights = Default::default();
        let darkroom = Default::default();
        let numbers = Default::default();
        let links = Default::default();
        let lock = Default::default();
        let room = Arc::new(Semaphore::new(MAX_LOOKS));
        Shared { config, spare_sights, room, darkroom, numbers, links, lock }
    }
}

impl Desktop {
    pub fn new(config: &DesktopConfig, shelf: &Shelf) -> Desktop {
        let numbers = Mutex::new(Numbers::open(shelf));
        let desktop = Desktop(Arc::new(Shared { numbers, ..Shared::default() }));
        desktop.set_config(config);
        desktop
    }

    pub fn set_config(&self, config: &DesktopConfig) {
        *self.0.config.lock() = Arc::new(config.clone());
    }

    /// The session's methods block, so use it on a dedicated thread.
    pub fn desk(&self) -> Desk {
        Desk::new(self.0.clone())
    }

    pub async fn look<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Desk) -> Outcome<T> + Send + 'static,
    ) -> Outcome<T> {
        self.look_within(LOOK_WITHIN, work).await
    }

    /// Like `read`, but adds the vision endpoint's time limit to the timeout.
    pub async fn look_long<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Desk) -> Outcome<T> + Send + 'static,
    ) -> Outcome<T> {
        let more = self.0.config.lock().vision.as_ref().map(|vision| vision.time_limit);
        self.look_within(LOOK_WITHIN + more.unwrap_or_default(), work).await
    }

    async fn look_within<T: Send + 'static>(
        &self,
        limit: Duration,
        work: impl FnOnce(&mut Desk) -> Outcome<T> + Send + 'static,
    ) -> Outcome<T> {
        let looking = async {
            let permit = self.0.room.clone().acquire_owned().await;
            let mut desk = self.desk();
            in_background(move || (work(&mut desk), permit).0).await
        };
        tokio::time::timeout(limit, looking).await.unwrap_or_else(|_| {
            let message =
                format!("the screen was not read within {} s; try again", limit.as_secs());
            Err(crate::platform::InputError::Lost(message).into())
        })
    }
}

fn gone(number: u32) -> Cause {
    Reason::NoWindow
        .because(format!("there is no window {number} any more; list the windows again"))
}
