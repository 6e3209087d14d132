//! Caches an accessibility connection for each app, and closes it when idle.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::platform::{
    DOCUMENT_TIMEOUT, ElementProvider, InputError, InputResult, Window, open_elements,
};
use crate::recovery;

/// Idle connections are closed because the app keeps sending events and its tree uses memory.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_CONNECTIONS: usize = 16;
const LOCK_TIMEOUT: Duration = DOCUMENT_TIMEOUT.saturating_add(Duration::from_secs(1));

type AppConnectionSlot = Arc<Mutex<Option<Box<dyn ElementProvider>>>>;

#[derive(Default)]
struct AppConnectionCache {
    by_pid: HashMap<u32, (AppConnectionSlot, Instant)>,
    has_cleanup_thread: bool,
}

#[derive(Default)]
pub struct AppConnections(Arc<Mutex<AppConnectionCache>>);

impl AppConnections {
    /// Runs `query` on the app's own connection, so that a hung app does not block the others.
    pub fn with<T>(
        &self,
        window: &Window,
        pid: u32,
        query: impl Fn(&mut dyn ElementProvider) -> InputResult<T>,
    ) -> InputResult<T> {
        let connection = self.get_or_insert(pid);
        let busy = || {
            InputError::ConnectionLost(
                "the app is slow to answer other calls; try again".to_owned(),
            )
        };
        let mut slot = connection.try_lock_for(LOCK_TIMEOUT).ok_or_else(busy)?;
        let mut elements = slot.take().map_or_else(|| open_elements(window, pid), Ok)?;
        let answer = query(elements.as_mut());
        // Drop a lost connection: the bus may have restarted, or events may have been missed.
        *slot = (!matches!(answer, Err(InputError::ConnectionLost(_)))).then_some(elements);
        self.0.lock().by_pid.entry(pid).and_modify(|(_, used)| *used = Instant::now());
        answer
    }

    pub fn is_in_use(&self, pid: u32) -> bool {
        self.0.lock().by_pid.get(&pid).is_some_and(|(slot, _)| slot.is_locked())
    }

    pub fn remove(&self, window: &Window) {
        self.0.lock().by_pid.retain(|pid, _| Some(*pid) != window.pid);
    }

    fn get_or_insert(&self, pid: u32) -> AppConnectionSlot {
        let mut cache = self.0.lock();
        let (connection, _) = cache.by_pid.remove(&pid).unzip();
        let oldest = cache.by_pid.iter().min_by_key(|(_, (_, used))| *used).map(|(pid, _)| *pid);
        if let Some(oldest) = oldest.filter(|_| cache.by_pid.len() >= MAX_CONNECTIONS) {
            cache.by_pid.remove(&oldest);
        }
        let connection = connection.unwrap_or_default();
        cache.by_pid.insert(pid, (connection.clone(), Instant::now()));
        if !cache.has_cleanup_thread {
            let all = self.0.clone();
            cache.has_cleanup_thread =
                recovery::spawn("app-cleanup", move |_| evict_idle(&all)).is_ok();
        }
        connection
    }
}

fn evict_idle(cache: &Mutex<AppConnectionCache>) {
    loop {
        std::thread::sleep(IDLE_TIMEOUT / 4);
        let mut cache = cache.lock();
        cache.by_pid.retain(|_, (slot, used)| used.elapsed() < IDLE_TIMEOUT || slot.is_locked());
        if cache.by_pid.is_empty() {
            return cache.has_cleanup_thread = false;
        }
    }
}
