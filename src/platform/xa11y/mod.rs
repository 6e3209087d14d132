//! One app's controls through xa11y: UI Automation on Windows, and AX on macOS.
//!
//! xa11y's calls have no timeout, and COM objects are tied to the thread that created them. So each
//! app is read on its own thread, which is abandoned if the app hangs.

mod app;
mod identity;
#[cfg(test)]
mod mock;
mod node;
mod roots;
#[cfg(test)]
mod tests;
mod walk;

use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::Duration;

use xa11y_core::Provider;

use self::app::{AppReader, no_response_error};
use crate::geometry::{Point, Rect};
use crate::platform::{
    ElementAction, ElementHandle, ElementProvider, ElementTree, InputError, InputResult,
    RefreshScope, Window,
};

const CALL_TIMEOUT: Duration = Duration::from_secs(10);

type AppCall = Box<dyn FnOnce(&mut AppReader) + Send>;

struct AppThread {
    /// `None` after a timeout, so that no action can run long after it was requested.
    jobs: Option<SyncSender<AppCall>>,
    timeout: Duration,
}

/// `connect` is called for each snapshot, since a provider retains every element that it has ever
/// returned.
pub fn open(
    pid: u32,
    connect: impl Fn() -> xa11y_core::Result<Arc<dyn Provider>> + Send + 'static,
) -> InputResult<Box<dyn ElementProvider>> {
    Ok(Box::new(AppThread::spawn(AppReader::new(pid, Box::new(connect)), CALL_TIMEOUT)?))
}

impl AppThread {
    fn spawn(mut app: AppReader, timeout: Duration) -> InputResult<AppThread> {
        let (jobs, queue) = sync_channel::<AppCall>(1);
        let work = move || queue.into_iter().for_each(|job| job(&mut app));
        let thread = std::thread::Builder::new().name("elements".into()).spawn(work);
        thread.map_err(|why| InputError::Unavailable(format!("no thread can start: {why}")))?;
        Ok(AppThread { jobs: Some(jobs), timeout })
    }

    fn call<T: Send + 'static>(
        &mut self,
        request: impl FnOnce(&mut AppReader) -> T + Send + 'static,
    ) -> InputResult<T> {
        let jobs = self.jobs.take().ok_or_else(|| no_response_error("an earlier call failed"))?;
        let (reply, answer) = sync_channel(1);
        let job: AppCall = Box::new(move |app: &mut AppReader| _ = reply.send(request(app)));
        jobs.send(job).map_err(no_response_error)?;
        let answer = answer.recv_timeout(self.timeout).map_err(no_response_error)?;
        self.jobs = Some(jobs);
        Ok(answer)
    }
}

impl ElementProvider for AppThread {
    fn tree(&mut self, window: &Window, refresh: RefreshScope) -> InputResult<Arc<ElementTree>> {
        let window = window.clone();
        self.call(move |app| app.read(window, refresh == RefreshScope::All))?
    }

    fn invalidate(&mut self, element: &ElementHandle) {
        let element = element.clone();
        _ = self.call(move |app| app.invalidate(&element));
    }

    fn bounds(&mut self, window: &Window, all: &[ElementHandle]) -> InputResult<Vec<Option<Rect>>> {
        let window = window.clone();
        let all = all.to_vec();
        self.call(move |app| app.bounds(window, &all))?
    }

    /// xa11y has no hit test, and bounds do not show which of two elements is on top.
    fn element_at(
        &mut self,
        _: &Window,
        _page: &ElementHandle,
        _point: Point,
    ) -> InputResult<Option<ElementHandle>> {
        Ok(None)
    }

    fn actions(&mut self, all: &[ElementHandle]) -> InputResult<Vec<Vec<String>>> {
        let all = all.to_vec();
        self.call(move |app| all.iter().map(|element| app.actions(element)).collect())
    }

    fn perform(&mut self, element: &ElementHandle, action: &ElementAction) -> InputResult<bool> {
        let element = element.clone();
        let action = action.clone();
        self.call(move |app| app.perform(&element, &action))?
    }
}
