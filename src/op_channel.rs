//! The only way for modules below `ops`, such as keys and voice, to call an operation.

use tokio::sync::{mpsc, oneshot};

use crate::api::{AnyOutput, AnyRequest, ErrorCode, Op, OpResult};
use crate::auth::Caller;

/// Each sender also limits how many calls it has under way.
const MAX_QUEUED: usize = 64;

#[derive(Clone)]
pub struct OpSender(mpsc::Sender<QueuedCall>);

pub struct QueuedCall {
    pub caller: Caller,
    pub request: AnyRequest,
    pub reply: oneshot::Sender<OpResult<Box<dyn AnyOutput>>>,
}

pub fn op_channel() -> (OpSender, mpsc::Receiver<QueuedCall>) {
    let (sender, receiver) = mpsc::channel(MAX_QUEUED);
    (OpSender(sender), receiver)
}

impl OpSender {
    pub async fn call<O: Op>(&self, caller: Caller, params: O::Params) -> OpResult<O::Output> {
        self.send(caller, AnyRequest::new::<O>(params)).await?.into_typed()
    }

    pub async fn send(&self, caller: Caller, request: AnyRequest) -> OpResult<Box<dyn AnyOutput>> {
        let (reply, replied) = oneshot::channel();
        // A failed send drops `reply`, which the next line reports.
        _ = self.0.send(QueuedCall { caller, request, reply }).await;
        replied
            .await
            .unwrap_or_else(|_| Err(ErrorCode::InternalError.with_message("padhelm is stopping")))
    }
}
