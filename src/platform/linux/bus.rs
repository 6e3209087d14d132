//! A blocking D-Bus connection that pipelines many calls before it waits for the replies.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use serde::Serialize;
use serde::de::DeserializeOwned;

use zbus::message::{Flags, Type as MessageType};
use zbus::zvariant::{DynamicType, OwnedValue, Type};
use zbus::{Connection, Message, MessageStream};

use super::local_runtime::LocalRuntime;
use super::variable;
use crate::logging::LogError;

const CALLS_AT_ONCE: usize = 1024;
const MAX_LOGGED: usize = 256;
pub const DAEMON: &str = "org.freedesktop.DBus/org/freedesktop/DBus";

pub struct Bus {
    connection: Connection,
    incoming: MessageStream,
    patience: Duration,
    /// The methods and errors that have been logged.
    logged: HashSet<[String; 2]>,
    runtime: LocalRuntime,
}

/// `None` if a name in it is invalid, which counts as a failed call.
pub type Call = Option<Message>;

/// Holds `None` if no reply came.
#[derive(Default)]
pub struct Answer(Option<Message>);

/// `object` is a bus name immediately followed by a path.
pub fn call(
    object: &str,
    interface: &str,
    member: &str,
    arguments: &(impl Serialize + DynamicType),
) -> Call {
    let (owner, path) = object.split_at(object.find('/')?);
    let message = Message::method_call(path, member).ok()?.destination(owner).ok()?;
    let may_start = owner.starts_with("org.a11y.");
    let message = if may_start { message } else { message.with_flags(Flags::NoAutoStart).ok()? };
    message.interface(interface).ok()?.build(arguments).ok()
}

pub fn get(object: &str, interface: &str, property: &str) -> Call {
    call(object, "org.freedesktop.DBus.Properties", "Get", &(interface, property))
}

impl Answer {
    pub fn is_error(&self) -> bool {
        self.0.as_ref().is_none_or(|answer| answer.message_type() == MessageType::Error)
    }

    pub fn error_name(&self) -> Option<String> {
        Some(self.0.as_ref().filter(|_| self.is_error())?.header().error_name()?.to_string())
    }

    pub fn read<T: DeserializeOwned + Type>(&self) -> Option<T> {
        self.0.as_ref().filter(|_| !self.is_error())?.body().deserialize().ok()
    }

    pub fn property<T: TryFrom<OwnedValue>>(&self) -> Option<T> {
        self.read::<OwnedValue>()?.try_into().ok()
    }
}

/// Uses only the environment, so that a sandboxed daemon stays in its sandbox.
pub fn session_address() -> zbus::Result<String> {
    let usual = || Some(format!("unix:path={}/bus", variable("XDG_RUNTIME_DIR")?));
    let unset = || zbus::Error::Failure("DBUS_SESSION_BUS_ADDRESS is not set".to_owned());
    variable("DBUS_SESSION_BUS_ADDRESS").or_else(usual).ok_or_else(unset)
}

pub fn connect(runtime: &LocalRuntime, address: &str, limit: Duration) -> zbus::Result<Connection> {
    let builder = zbus::connection::Builder::address(address)?.max_queued(CALLS_AT_ONCE);
    runtime.wait(limit, builder.build()).ok_or_else(silence)?
}

impl Bus {
    pub fn session(patience: Duration) -> zbus::Result<Bus> {
        Bus::connect(&session_address()?, patience)
    }

    pub fn connect(address: &str, patience: Duration) -> zbus::Result<Bus> {
        let runtime = LocalRuntime::new()?;
        let connection = connect(&runtime, address, patience)?;
        let incoming = MessageStream::from(&connection);
        Ok(Bus { connection, incoming, patience, logged: HashSet::new(), runtime })
    }

    pub fn ask(&mut self, call: Call) -> zbus::Result<Answer> {
        Ok(self.ask_all(&[call], |_| {})?.remove(0))
    }

    /// Returns the replies in order. Signals that arrive before the last reply go to `on_signal`.
    pub fn ask_all(
        &mut self,
        calls: &[Call],
        hear: impl FnMut(&Message),
    ) -> zbus::Result<Vec<Answer>> {
        let mut answers: Vec<Answer> = calls.iter().map(|_| Answer::default()).collect();
        self.gather(calls, self.patience, &mut answers, hear).map(|()| answers)
    }

    /// Like `request_all`, but a timeout fails only the calls that are still unanswered.
    pub fn ask_some(
        &mut self,
        calls: &[Call],
        patience: Duration,
        hear: impl FnMut(&Message),
    ) -> Vec<Answer> {
        let mut answers: Vec<Answer> = calls.iter().map(|_| Answer::default()).collect();
        self.gather(calls, patience, &mut answers, hear).log_err("a D-Bus round trip");
        answers
    }

    /// Returns `None` if no signal is queued or arrives in time.
    pub fn next_signal(&mut self, within: Duration) -> zbus::Result<Option<Message>> {
        let next = async {
            loop {
                let message = self.incoming.next().await.ok_or_else(silence)??;
                if message.message_type() == MessageType::Signal {
                    return Ok(message);
                }
            }
        };
        self.runtime.wait(within, next).transpose()
    }

    /// Logs each kind of error once per connection, since a tree's nodes fail by the thousand.
    fn log_errors(&mut self, calls: &[Call], answers: &[Answer]) {
        for (call, answer) in calls.iter().zip(answers) {
            let Some((error, call)) = answer.error_name().zip(call.as_ref()) else { continue };
            let method = call.header().member().map(ToString::to_string).unwrap_or_default();
            if self.logged.len() < MAX_LOGGED && self.logged.insert([method.clone(), error.clone()])
            {
                tracing::debug!(method, error, "a D-Bus call failed");
            }
        }
    }

    fn gather(
        &mut self,
        calls: &[Call],
        patience: Duration,
        answers: &mut [Answer],
        mut hear: impl FnMut(&Message),
    ) -> zbus::Result<()> {
        let Bus { connection, incoming, runtime, .. } = self;

        for (calls, answers) in calls.chunks(CALLS_AT_ONCE).zip(answers.chunks_mut(CALLS_AT_ONCE)) {
            let serial = |(index, call): (usize, &Call)| {
                Some((call.as_ref()?.primary_header().serial_num(), index))
            };
            let mut open: HashMap<_, _> = calls.iter().enumerate().filter_map(serial).collect();
            let sending = async {
                for call in calls.iter().flatten() {
                    connection.send(call).await?;
                }
                Ok(())
            };
            let receiving = async {
                // Only a reply extends the deadline: a hung app's last signals prove nothing.
                let mut due = Instant::now() + patience;
                while !open.is_empty() {
                    let next = tokio::time::timeout_at(due.into(), incoming.next()).await;
                    let message = next.ok().flatten().ok_or_else(silence)??;
                    let kind = message.message_type();
                    if kind == MessageType::Signal {
                        hear(&message);
                    } else if let Some(index) =
                        message.header().reply_serial().and_then(|serial| open.remove(&serial))
                    {
                        answers[index] = Answer(Some(message));
                        due = Instant::now() + patience;
                    }
                }
                zbus::Result::Ok(())
            };
            runtime.block_on(futures_util::future::try_join(sending, receiving))?;
        }
        self.log_errors(calls, answers);
        Ok(())
    }
}

fn silence() -> zbus::Error {
    zbus::Error::Failure("no answer came in time".to_owned())
}
