//! Runs D-Bus futures on the calling thread, so that another program's flood of messages never
//! delays the daemon's main thread.

use std::io;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::runtime::Runtime;

/// The runtime is only `None` during drop.
pub struct LocalRuntime(Option<Runtime>);

impl LocalRuntime {
    pub fn new() -> io::Result<LocalRuntime> {
        Ok(LocalRuntime(Some(tokio::runtime::Builder::new_current_thread().enable_all().build()?)))
    }

    pub fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        self.0.as_ref().expect("the runtime lives until drop").block_on(future)
    }

    /// Returns `None` if `future` is not ready within `limit`, which may be zero.
    pub fn block_on_timeout<T>(
        &self,
        limit: Duration,
        future: impl Future<Output = T>,
    ) -> Option<T> {
        self.block_on(async {
            // A task reads the socket, and has to run even if there is no time to wait.
            for _ in 0..2 {
                tokio::task::yield_now().await;
            }
            let mut future = std::pin::pin!(future);
            match (&mut future).now_or_never() {
                None if !limit.is_zero() => tokio::time::timeout(limit, future).await.ok(),
                ready => ready,
            }
        })
    }
}

impl Drop for LocalRuntime {
    /// A plain drop may block, which tokio forbids on the daemon's main thread.
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Runtime::shutdown_background);
    }
}
