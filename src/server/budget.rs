//! Limits the total size of large requests in flight. Parsing can take 100 times a request's size.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

const LARGE_REQUEST_BYTES: usize = 64 << 10;
const MAX_LARGE_BYTES: usize = 4 << 20;
pub const OVER_BUDGET_MESSAGE: &str =
    "too many large requests are under way; send this one again when they are done";

pub struct RequestBudget(Arc<Semaphore>);

/// Stored in its request, and released when the last clone is dropped.
pub type BudgetPermit = Arc<OwnedSemaphorePermit>;

impl RequestBudget {
    pub fn new() -> RequestBudget {
        RequestBudget(Arc::new(Semaphore::new(MAX_LARGE_BYTES)))
    }

    /// Always succeeds for a small request.
    pub fn try_reserve(&self, bytes: usize) -> Option<BudgetPermit> {
        let weight = if bytes > LARGE_REQUEST_BYTES { bytes.try_into().ok()? } else { 0 };
        self.0.clone().try_acquire_many_owned(weight).ok().map(Arc::new)
    }
}
