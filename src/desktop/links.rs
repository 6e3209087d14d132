//! Caches an accessibility connection for each app, and closes it when idle.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::platform::{Elements, InputError, InputResult, Window, open_elements};
use crate::rescue;

/// Idle connections are closed because the app keeps sending events and its tree uses memory.
const KEPT_FOR: Duration = Duration::from_secs(30);
const MAX_LINKS: usize = 16;
const FREE_WITHIN: Duration = Duration::from_secs(15);

type Link = Arc<Mutex<Option<Box<dyn Elements>>>>;

#[derive(Default)]
struct Kept {
    by_pid: HashMap<u32, (Link, Instant)>,
    is_swept: bool,
}

#[derive(Default)]
pub struct Links(Arc<Mutex<Kept>>);

impl Links {
    /// Runs `ask` on the app's own connection, so that a hung app does not block the others.
    pub fn with<T>(
        &self,
        window: &Window,
        pid: u32,
        ask: impl Fn(&mut dyn Elements) -> InputResult<T>,
    ) -> InputResult<T> {
        let link = self.take(pid);
        let busy =
            || InputError::Lost("the app is slow to answer other calls; try again".to_owned());
        let mut slot = link.try_lock_for(FREE_WITHIN).ok_or_else(busy)?;
        let mut elements = slot.take().map_or_else(|| open_elements(window, pid), Ok)?;
        let answer = ask(elements.as_mut());
        // Drop a lost connection: the bus may have restarted, or events may have been missed.
        *slot = (!matches!(answer, Err(InputError::Lost(_)))).then_some(elements);
        answer
    }

    pub fn forget(&self, window: &Window) {
        self.0.lock().by_pid.retain(|pid, _| Some(*pid) != window.pid);
    }

    fn take(&self, pid: u32) -> Link {
        let mut kept = self.0.lock();
        let (link, _) = kept.by_pid.remove(&pid).unzip();
        let oldest = kept.by_pid.iter().min_by_key(|(_, (_, used))| *used).map(|(pid, _)| *pid);
        if let Some(oldest) = oldest.filter(|_| kept.by_pid.len() >= MAX_LINKS) {
            kept.by_pid.remove(&oldest);
        }
        let link = link.unwrap_or_default();
        kept.by_pid.insert(pid, (link.clone(), Instant::now()));
        if !kept.is_swept {
            let all = self.0.clone();
            kept.is_swept = rescue::spawn("links", move |_| sweep(&all)).is_ok();
        }
        link
    }
}

fn sweep(kept: &Mutex<Kept>) {
    loop {
        std::thread::sleep(KEPT_FOR / 4);
        let mut kept = kept.lock();
        kept.by_pid.retain(|_, (_, used)| used.elapsed() < KEPT_FOR);
        if kept.by_pid.is_empty() {
            return kept.is_swept = false;
        }
    }
}
