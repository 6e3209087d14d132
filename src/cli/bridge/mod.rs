//! `padhelm mcp`: MCP on stdio, passed to the daemon over a socket.
//!
//! Several clients never restart a stdio server, so this ends only when its client ends it.

mod framing;
mod ledger;
mod options;
mod uplink;

use std::io::Write;
use std::ops::ControlFlow;
use std::time::Duration;

use framing::{Frame, Framing, read_frame};
use futures_util::{SinkExt, StreamExt};
use ledger::{Ledger, PARSE_ERROR, id_of, method_of};
pub use options::Options;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio_tungstenite::tungstenite::Message;
use uplink::{Socket, Uplink};

use crate::home::Home;
use crate::server::WENT_AWAY;

/// How long to wait for outstanding replies after stdin closes.
const LINGER: Duration = Duration::from_secs(2);

struct Bridge {
    uplink: Uplink,
    socket: Option<Socket>,
    ledger: Ledger,
    /// Set by the first message that is valid JSON.
    framing: Option<Framing>,
}

pub fn run(home: &Home, options: Options) -> anyhow::Result<()> {
    let uplink = Uplink::start(home, options.route()?);
    let (sender, mut frames) = mpsc::channel(16);
    std::thread::spawn(move || {
        let mut input = std::io::stdin().lock();
        while let Ok(Some(frame)) = read_frame(&mut input)
            && sender.blocking_send(frame).is_ok()
        {}
    });
    let mut bridge = Bridge { uplink, socket: None, ledger: Ledger::default(), framing: None };
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        loop {
            tokio::select! {
                // Notice a lost connection before sending the next request on it.
                biased;
                () = bridge.pass_down() => {}
                frame = frames.recv() => {
                    let Some(frame) = frame else { break };
                    if bridge.pass_up(frame).await.is_break() {
                        break;
                    }
                }
            }
        }
        let last_answers = async {
            while !bridge.ledger.is_settled() {
                bridge.pass_down().await;
            }
        };
        _ = tokio::time::timeout(LINGER, last_answers).await;
    });
    Ok(())
}

impl Bridge {
    async fn pass_up(&mut self, Frame { framing, body }: Frame) -> ControlFlow<()> {
        let parsed = body.and_then(|body| {
            serde_json::from_slice(&body).map_err(|error| format!("not JSON: {error}"))
        });
        let message: Value = match parsed {
            Ok(message) => message,
            Err(reason) => {
                let error = ledger::error(&Value::Null, PARSE_ERROR, &reason);
                write(self.framing.unwrap_or(framing), &error.to_string());
                return ControlFlow::Continue(());
            }
        };
        self.framing.get_or_insert(framing);
        // Not part of MCP, but clawtouch-mcp's clients shut down this way.
        if matches!(method_of(&message), Some("shutdown" | "notifications/exit")) {
            if let Some(id) = message.get("id") {
                self.reply(&json!({"jsonrpc": "2.0", "id": id, "result": {}}).to_string());
            }
            return ControlFlow::Break(());
        }
        if let Err(error) = self.ledger.handle_client(&message) {
            self.reply(&error.to_string());
        } else if self.socket.is_none()
            && let Some(result) = self.uplink.answer_alone(&message)
        {
            let answer = json!({"jsonrpc": "2.0", "id": id_of(&message), "result": result});
            self.ledger.handle_daemon(&answer);
            self.reply(&answer.to_string());
        } else if let Err(reason) = self.send(message).await {
            self.hang_up(&reason);
        }
        ControlFlow::Continue(())
    }

    async fn send(&mut self, message: Value) -> Result<(), String> {
        let mut messages = Vec::new();
        let socket = match &mut self.socket {
            Some(socket) => socket,
            // With no request in flight, a notification is not worth reconnecting for.
            None if self.ledger.is_settled() => return Ok(()),
            none => {
                messages = self.ledger.replay();
                none.insert(self.uplink.connect().await?)
            }
        };
        for message in messages.into_iter().chain([message]) {
            socket
                .send(Message::text(message.to_string()))
                .await
                .map_err(|_| WENT_AWAY.to_owned())?;
        }
        Ok(())
    }

    async fn pass_down(&mut self) {
        let Some(socket) = &mut self.socket else { return std::future::pending().await };
        match socket.next().await {
            Some(Ok(Message::Text(text))) => {
                if self.ledger.handle_daemon(&serde_json::from_str(&text).unwrap_or_default()) {
                    self.reply(&text);
                }
            }
            Some(Ok(_)) => {}
            None | Some(Err(_)) => self.hang_up(WENT_AWAY),
        }
    }

    fn hang_up(&mut self, reason: &str) {
        self.socket = None;
        for error in self.ledger.give_up(reason) {
            self.reply(&error.to_string());
        }
    }

    fn reply(&self, body: &str) {
        write(self.framing.unwrap_or(Framing::Line), body);
    }
}

fn write(framing: Framing, body: &str) {
    let mut output = std::io::stdout().lock();
    // A client that has gone closes our input too, which ends the bridge.
    _ = output.write_all(framing.wrap(body).as_bytes()).and_then(|()| output.flush());
}
