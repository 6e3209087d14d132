//! A thread that owns one back end, so that a slow back end blocks nothing else.

use std::io;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Weak};
use std::time::Duration;

use super::driver::Driver;
use crate::platform::{InputError, InputResult};
use crate::rescue;

/// Longer than a board can take to fail and be released.
const ANSWER_WITHIN: Duration = Duration::from_secs(15);

type Job = Box<dyn FnOnce(&mut Driver) + Send>;

/// Callers bound the queue: the pad has a limit, and agents wait for each reply.
pub struct Lane(Sender<Job>);

pub struct Pending<T> {
    answer: Receiver<InputResult<T>>,
    _wanted: Arc<()>,
}

impl Lane {
    pub fn start(
        name: &'static str,
        driver: impl FnOnce() -> Driver + Send + 'static,
    ) -> io::Result<Lane> {
        let (jobs, inbox) = channel::<Job>();
        std::thread::Builder::new().name(name.into()).spawn(move || {
            let _span = tracing::debug_span!("input", thread = name).entered();
            let mut driver = driver();
            rescue::keep_running(name, |has_panicked| {
                if has_panicked {
                    driver.start_afresh();
                }
                loop {
                    match inbox.recv_timeout(driver.look_after().unwrap_or(Duration::MAX)) {
                        Ok(job) => {
                            rescue::trip(name);
                            job(&mut driver)
                        }
                        Err(RecvTimeoutError::Timeout) => {}
                        Err(RecvTimeoutError::Disconnected) => return,
                    }
                }
            });
        })?;
        Ok(Lane(jobs))
    }

    pub fn post(&self, job: impl FnOnce(&mut Driver) + Send + 'static) {
        let span = tracing::Span::current();
        // Cannot fail: the thread lives as long as this sender.
        _ = self.0.send(Box::new(move |driver| span.in_scope(|| job(driver))));
    }

    /// The job is skipped if the caller stopped waiting, so no input follows a reported failure.
    pub fn ask<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Driver) -> InputResult<T> + Send + 'static,
    ) -> Pending<T> {
        let (done, answer) = channel();
        let wanted = Arc::new(());
        let still_wanted: Weak<()> = Arc::downgrade(&wanted);
        self.post(move |driver| {
            if still_wanted.strong_count() > 0 {
                _ = done.send(job(driver));
            }
        });
        Pending { answer, _wanted: wanted }
    }
}

impl<T> Pending<T> {
    pub fn wait(self) -> InputResult<T> {
        self.wait_for(ANSWER_WITHIN)
    }

    pub fn wait_for(self, limit: Duration) -> InputResult<T> {
        self.answer.recv_timeout(limit).unwrap_or_else(|error| {
            Err(InputError::Lost(match error {
                RecvTimeoutError::Timeout => {
                    format!("the desktop did not answer within {} s", limit.as_secs())
                }
                RecvTimeoutError::Disconnected => {
                    "the back end failed, and starts again".to_owned()
                }
            }))
        })
    }
}
