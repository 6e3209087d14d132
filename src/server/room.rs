//! Limits the total size of large requests in flight. Parsing can take 100 times a request's size.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

const LARGE_FROM: usize = 64 << 10;
const MAX_LARGE_BYTES: usize = 4 << 20;
pub const CROWDED: &str =
    "too many large requests are under way; send this one again when they are done";

pub struct Room(Arc<Semaphore>);

/// Stored in its request, and released when the last clone is dropped.
pub type Place = Arc<OwnedSemaphorePermit>;

impl Room {
    pub fn new() -> Room {
        Room(Arc::new(Semaphore::new(MAX_LARGE_BYTES)))
    }

    /// Always succeeds for a small request.
    pub fn take(&self, bytes: usize) -> Option<Place> {
        let weight = if bytes > LARGE_FROM { bytes.try_into().ok()? } else { 0 };
        self.0.clone().try_acquire_many_owned(weight).ok().map(Arc::new)
    }
}
