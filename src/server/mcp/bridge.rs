//! Serves a stdio bridge's WebSocket, one JSON-RPC message per frame. Each socket is one session
//! and one agent, which ends when the bridge disconnects.

use axum::extract::ws::{Message, WebSocket};
use futures_util::{SinkExt, StreamExt, stream};
use rmcp::ServiceExt;
use rmcp::model::{ClientJsonRpcMessage, ErrorCode, ErrorData, RequestId, ServerJsonRpcMessage};
use tokio::sync::{Semaphore, mpsc};

use super::tools::McpHandler;
use crate::server::UNAVAILABLE;
use crate::server::budget::{OVER_BUDGET_MESSAGE, RequestBudget};

/// A bridge with more unsent output than this is dropped.
const MAX_UNSENT_BYTES: usize = 32 << 20;

pub async fn serve(tools: McpHandler, socket: WebSocket, budget: &RequestBudget) {
    let (mut outgoing, mut incoming) = socket.split();
    let (requests, mut requested) = mpsc::channel::<ClientJsonRpcMessage>(16);
    let (replies, mut replied) = mpsc::channel::<ServerJsonRpcMessage>(16);
    let transport = (
        tokio_util::sync::PollSender::new(replies.clone()),
        stream::poll_fn(move |context| requested.poll_recv(context)),
    );
    // Dropping this cancels whatever the bridge's client still had running.
    let serve = async { tools.serve(transport).await.ok()?.waiting().await.ok() };
    let read = async {
        while let Some(Ok(frame)) = incoming.next().await {
            let Message::Text(text) = frame else { continue };
            match parse_within_budget(&text, budget) {
                Ok(message) => requests.send(message).await.ok()?,
                Err(why) => replies.send(error_reply(&text, why)).await.ok()?,
            }
        }
        Some(())
    };
    // Drain replies at once, so that they count towards the limit instead of piling up in calls.
    let unsent = Semaphore::new(MAX_UNSENT_BYTES);
    let (queue, mut queued) = mpsc::unbounded_channel();
    let gather = async {
        while let Some(reply) = replied.recv().await {
            let text = serde_json::to_string(&reply).ok()?;
            queue.send((unsent.try_acquire_many(text.len() as u32).ok()?, text)).ok()?;
        }
        Some(())
    };
    let write = async {
        while let Some((_counted, text)) = queued.recv().await {
            outgoing.send(Message::text(text)).await.ok()?;
        }
        Some(())
    };
    tokio::select! {
        _ = serve => {}
        _ = read => {}
        _ = gather => {}
        _ = write => {}
    }
}

fn parse_within_budget(
    text: &str,
    budget: &RequestBudget,
) -> Result<ClientJsonRpcMessage, ErrorData> {
    let permit = budget
        .try_reserve(text.len())
        .ok_or_else(|| ErrorData::new(ErrorCode(UNAVAILABLE), OVER_BUDGET_MESSAGE, None))?;
    let mut message: ClientJsonRpcMessage = serde_json::from_str(text)
        .map_err(|_| ErrorData::invalid_request("this is not an MCP message", None))?;
    message.insert_extension(permit);
    Ok(message)
}

/// Parses only the id, since the whole message may exceed the size budget.
fn error_reply(text: &str, why: ErrorData) -> ServerJsonRpcMessage {
    #[derive(serde::Deserialize)]
    struct MessageId {
        id: RequestId,
    }
    ServerJsonRpcMessage::error(why, serde_json::from_str(text).ok().map(|head: MessageId| head.id))
}
