//! Logs a panic in a thread or task and restarts it. The crate's locks are not poisoned by panics.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use futures_util::FutureExt;

/// Keeps a part that panics immediately from using a whole core.
const RESTART_DELAY: Duration = Duration::from_millis(250);

/// The panic's own message and location are already in the log.
fn log_panic(part: &str) {
    tracing::error!("{part} panicked, and starts again; this is a bug, so please report it");
}

/// Runs `work` until it returns. Its argument is true after a panic, so that it can clean up.
pub fn restart_on_panic(part: &str, mut work: impl FnMut(bool)) {
    let mut has_panicked = false;
    while catch_unwind(AssertUnwindSafe(|| work(has_panicked))).is_err() {
        log_panic(part);
        std::thread::sleep(RESTART_DELAY);
        has_panicked = true;
    }
}

/// Runs `restart_on_panic` on a new thread named `part`.
pub fn spawn(part: &'static str, work: impl FnMut(bool) + Send + 'static) -> io::Result<()> {
    std::thread::Builder::new()
        .name(part.into())
        .spawn(move || restart_on_panic(part, work))
        .map(drop)
}

/// Runs `work` on the blocking pool, to its end even if the future is dropped. Propagates a panic.
pub async fn run_blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let span = tracing::Span::current();
    match tokio::task::spawn_blocking(move || span.in_scope(work))
        .await
        .map_err(|error| error.try_into_panic())
    {
        Ok(result) => result,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down and will drop this task.
        Err(Err(_)) => std::future::pending().await,
    }
}

/// Returns `None` if `work` panicked.
pub async fn catch_panic<T>(part: &str, work: impl Future<Output = T>) -> Option<T> {
    AssertUnwindSafe(work).catch_unwind().await.inspect_err(|_| log_panic(part)).ok()
}

/// Runs `work`; if it panicked, pauses and returns true. Use as `while should_restart(…).await {}`.
pub async fn should_restart(part: &str, work: impl Future<Output = ()>) -> bool {
    let has_panicked = catch_panic(part, work).await.is_none();
    if has_panicked {
        tokio::time::sleep(RESTART_DELAY).await;
    }
    has_panicked
}

/// Test hook: a debug build panics once if `$PADHELM_PANIC_FOLDER` has a file named `part`.
pub fn panic_if_requested(part: &str) {
    if cfg!(debug_assertions)
        && let Some(folder) = std::env::var_os("PADHELM_PANIC_FOLDER")
        && std::fs::remove_file(std::path::Path::new(&folder).join(part)).is_ok()
    {
        panic!("a test has asked {part} to panic");
    }
}
