//! A client of `/events`.

use std::io::ErrorKind;
use std::net::TcpStream;

use serde_json::Value;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::handshake::HandshakeError;
use tokio_tungstenite::tungstenite::{self, Error, Message, WebSocket};

use super::{Daemon, PATIENCE};

pub struct Socket(pub WebSocket<TcpStream>);

impl Daemon {
    /// The socket, or the HTTP status that refused it.
    pub fn open_socket(&self, path: &str, headers: &[(&'static str, &str)]) -> Result<Socket, u16> {
        let mut request =
            format!("ws://127.0.0.1:{}{path}", self.port).into_client_request().unwrap();
        for (name, value) in headers {
            request.headers_mut().insert(*name, value.parse().unwrap());
        }
        let stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        match tungstenite::client(request, stream) {
            Ok((socket, _)) => Ok(Socket(socket)),
            Err(HandshakeError::Failure(Error::Http(response))) => Err(response.status().as_u16()),
            Err(error) => panic!("{error}"),
        }
    }

    pub fn events(&self) -> Socket {
        self.open_socket("/events", &[("authorization", &self.bearer())]).unwrap()
    }
}

impl Socket {
    /// The next event, or the code that the socket was closed with.
    pub fn receive(&mut self) -> Result<Value, u16> {
        // A child's exit can interrupt a read that has a time limit.
        let is_interrupted = |read: &_| matches!(read, Err(Error::Io(error)) if error.kind() == ErrorKind::Interrupted);
        let read = std::iter::repeat_with(|| self.0.read()).find(|read| !is_interrupted(read));
        match read.unwrap().expect("an event") {
            Message::Close(frame) => Err(frame.unwrap().code.into()),
            message => Ok(serde_json::from_slice(&message.into_data()).unwrap()),
        }
    }

    /// Every live event up to and including the first that `is_last`.
    pub fn through(&mut self, is_last: impl Fn(&Value) -> bool) -> Vec<Value> {
        let mut events: Vec<Value> = Vec::new();
        while !events.last().is_some_and(&is_last) {
            events.extend(
                Some(self.receive().unwrap()).filter(|event| event["source"] != "snapshot"),
            );
        }
        events
    }

    pub fn next(&mut self, kind: &str) -> Value {
        self.through(|event| event["kind"] == kind).pop().unwrap()
    }

    /// What a dry run would have sent next.
    pub fn inputs(&mut self, count: usize) -> Vec<String> {
        (0..count)
            .map(|_| self.next("simulated_input")["input"].as_str().unwrap().to_owned())
            .collect()
    }
}
