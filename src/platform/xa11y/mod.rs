//! One app's controls through xa11y: UI Automation on Windows, and AX on macOS.
//!
//! xa11y's calls have no time limit, and COM objects belong with the thread that made them. So
//! each app is read on a thread of its own, which is left behind if the app hangs.

mod app;
mod identity;
#[cfg(test)]
mod mock;
mod node;
#[cfg(test)]
mod tests;
mod tops;
mod walk;

use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::Duration;

use xa11y_core::Provider;

use self::app::App;
use crate::geometry::{Point, Rect};
use crate::platform::{Deed, Elements, Handle, InputError, InputResult, Reread, Tree, Window};

const ANSWER_WITHIN: Duration = Duration::from_secs(10);

type Job = Box<dyn FnOnce(&mut App) + Send>;

struct Link {
    /// Gone once an answer was late, so that nothing can be done long after it was asked for.
    jobs: Option<SyncSender<Job>>,
    patience: Duration,
}

/// `connect` is called for each reading, since a provider holds on to every element that it has
/// ever given out.
pub fn open(
    pid: u32,
    connect: impl Fn() -> xa11y_core::Result<Arc<dyn Provider>> + Send + 'static,
) -> InputResult<Box<dyn Elements>> {
    Ok(Box::new(Link::to(App::new(pid, Box::new(connect)), ANSWER_WITHIN)?))
}

fn lost(why: impl std::fmt::Display) -> InputError {
    InputError::Lost(format!("the app does not answer ({why}); it may be hung or have quit"))
}

impl Link {
    fn to(mut app: App, patience: Duration) -> InputResult<Link> {
        let (jobs, due) = sync_channel::<Job>(1);
        let work = move || due.into_iter().for_each(|job| job(&mut app));
        let thread = std::thread::Builder::new().name("elements".into()).spawn(work);
        thread.map_err(|why| InputError::Unavailable(format!("no thread can start: {why}")))?;
        Ok(Link { jobs: Some(jobs), patience })
    }

    fn ask<T: Send + 'static>(
        &mut self,
        question: impl FnOnce(&mut App) -> T + Send + 'static,
    ) -> InputResult<T> {
        let jobs = self.jobs.take().ok_or_else(|| lost("an earlier call failed"))?;
        let (reply, answer) = sync_channel(1);
        let job: Job = Box::new(move |app: &mut App| _ = reply.send(question(app)));
        jobs.send(job).map_err(lost)?;
        let answer = answer.recv_timeout(self.patience).map_err(lost)?;
        self.jobs = Some(jobs);
        Ok(answer)
    }
}

impl Elements for Link {
    fn tree(&mut self, window: &Window, reread: Reread) -> InputResult<Arc<Tree>> {
        let window = window.clone();
        self.ask(move |app| app.read(window, reread == Reread::All))?
    }

    fn doubt(&mut self, element: &Handle) {
        let element = element.clone();
        _ = self.ask(move |app| app.doubt(&element));
    }

    fn areas(&mut self, window: &Window, all: &[Handle]) -> InputResult<Vec<Option<Rect>>> {
        let (window, all) = (window.clone(), all.to_vec());
        self.ask(move |app| app.areas(window, &all))?
    }

    /// xa11y has no hit test, and areas do not tell which of two elements lies on top.
    fn element_at(
        &mut self,
        _: &Window,
        _page: &Handle,
        _point: Point,
    ) -> InputResult<Option<Handle>> {
        Ok(None)
    }

    fn actions(&mut self, all: &[Handle]) -> InputResult<Vec<Vec<String>>> {
        let all = all.to_vec();
        self.ask(move |app| all.iter().map(|element| app.actions(element)).collect())
    }

    fn perform(&mut self, element: &Handle, deed: &Deed) -> InputResult<bool> {
        let (element, deed) = (element.clone(), deed.clone());
        self.ask(move |app| app.perform(&element, &deed))?
    }
}
