//! A blocking D-Bus connection that pipelines many calls before it waits for the replies.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use serde::Serialize;
use serde::de::DeserializeOwned;

use zbus::connection::Builder;
use zbus::message::{Body, Flags, Type as MessageType};
use zbus::zvariant::{DynamicType, OwnedValue, Type};
use zbus::{Connection, Message, MessageStream};

use super::env_var;
use super::local_runtime::LocalRuntime;
use crate::logging::LogError;

const MAX_CALLS_IN_FLIGHT: usize = 1024;
const MAX_LOGGED_ERRORS: usize = 256;
pub const BUS_DAEMON: &str = "org.freedesktop.DBus/org/freedesktop/DBus";

pub struct Bus {
    connection: Connection,
    incoming: MessageStream,
    timeout: Duration,
    /// The methods and errors that have been logged.
    logged: HashSet<[String; 2]>,
    runtime: LocalRuntime,
}

/// `None` if a name in it is invalid, which counts as a failed call.
pub type BusCall = Option<Message>;

/// Holds `None` if no reply came.
#[derive(Default)]
pub struct BusReply(Option<Message>);

/// `object` is a bus name immediately followed by a path.
pub fn call(
    object: &str,
    interface: &str,
    member: &str,
    arguments: &(impl Serialize + DynamicType),
) -> BusCall {
    let (owner, path) = object.split_at(object.find('/')?);
    let build = || {
        let message = Message::method_call(path, member)?.destination(owner)?;
        let may_start = owner.starts_with("org.a11y.");
        let message = if may_start { message } else { message.with_flags(Flags::NoAutoStart)? };
        message.interface(interface)?.build(arguments)
    };
    build().log_err("building a D-Bus call")
}

pub fn get_property(object: &str, interface: &str, property: &str) -> BusCall {
    call(object, "org.freedesktop.DBus.Properties", "Get", &(interface, property))
}

impl BusReply {
    pub fn is_error(&self) -> bool {
        self.0.as_ref().is_none_or(|answer| answer.message_type() == MessageType::Error)
    }

    pub fn error_name(&self) -> Option<String> {
        Some(self.0.as_ref().filter(|_| self.is_error())?.header().error_name()?.to_string())
    }

    pub fn body(&self) -> Option<Body> {
        self.0.as_ref().filter(|_| !self.is_error()).map(Message::body)
    }

    pub fn read<T: DeserializeOwned + Type>(&self) -> Option<T> {
        self.body()?.deserialize().log_err("decoding a D-Bus reply")
    }

    pub fn property<T: TryFrom<OwnedValue>>(&self) -> Option<T> {
        self.read::<OwnedValue>()?.try_into().ok()
    }
}

/// Uses only the environment, so that a sandboxed daemon stays in its sandbox.
pub fn session_address() -> zbus::Result<String> {
    let usual = || Some(format!("unix:path={}/bus", env_var("XDG_RUNTIME_DIR")?));
    let unset = || zbus::Error::Failure("DBUS_SESSION_BUS_ADDRESS is not set".to_owned());
    env_var("DBUS_SESSION_BUS_ADDRESS").or_else(usual).ok_or_else(unset)
}

pub fn connect(runtime: &LocalRuntime, address: &str, limit: Duration) -> zbus::Result<Connection> {
    build(runtime, Builder::address(address)?, limit)
}

fn build(runtime: &LocalRuntime, builder: Builder, limit: Duration) -> zbus::Result<Connection> {
    let building = builder.max_queued(MAX_CALLS_IN_FLIGHT).build();
    runtime.block_on_timeout(limit, building).ok_or_else(timeout_error)?
}

impl Bus {
    pub fn session(timeout: Duration) -> zbus::Result<Bus> {
        Bus::connect(&session_address()?, timeout)
    }

    pub fn connect(address: &str, timeout: Duration) -> zbus::Result<Bus> {
        Bus::open(Builder::address(address)?, timeout)
    }

    /// To a program's own socket, with no bus between.
    pub fn connect_to_peer(address: &str, timeout: Duration) -> zbus::Result<Bus> {
        Bus::open(Builder::address(address)?.p2p(), timeout)
    }

    fn open(builder: Builder, timeout: Duration) -> zbus::Result<Bus> {
        let runtime = LocalRuntime::new()?;
        let connection = build(&runtime, builder, timeout)?;
        let incoming = MessageStream::from(&connection);
        Ok(Bus { connection, incoming, timeout, logged: HashSet::new(), runtime })
    }

    pub fn unique_name(&self) -> String {
        self.connection.unique_name().map(ToString::to_string).unwrap_or_default()
    }

    /// Waits for nothing.
    pub fn post(&mut self, message: &Message) -> zbus::Result<()> {
        let sent = self.runtime.block_on_timeout(self.timeout, self.connection.send(message));
        sent.ok_or_else(timeout_error)?
    }

    pub fn reply(
        &mut self,
        to: &Message,
        body: &(impl Serialize + DynamicType),
    ) -> zbus::Result<()> {
        self.post(&Message::method_return(&to.header())?.build(body)?)
    }

    /// Does not wait for the reply, only until the bus has passed the call on.
    pub fn send(&mut self, message: &Message) -> zbus::Result<()> {
        self.post(message)?;
        self.request(call(BUS_DAEMON, "org.freedesktop.DBus", "GetId", &())).map(drop)
    }

    pub fn request(&mut self, call: BusCall) -> zbus::Result<BusReply> {
        Ok(self.request_all(&[call], |_| {})?.remove(0))
    }

    /// Returns the replies in order. Signals that arrive before the last reply go to `on_signal`.
    pub fn request_all(
        &mut self,
        calls: &[BusCall],
        on_signal: impl FnMut(&Message),
    ) -> zbus::Result<Vec<BusReply>> {
        let mut answers: Vec<BusReply> = calls.iter().map(|_| BusReply::default()).collect();
        let began = Instant::now();
        let sent = self.send_and_collect(calls, self.timeout, &mut answers, on_signal);
        if let Some(Some(first)) = calls.first() {
            let (count, took) = (calls.len(), began.elapsed());
            tracing::trace!(first = ?first.header().member(), count, ?took, "D-Bus calls");
        }
        self.log_errors(calls, &answers);
        sent.map(|()| answers)
    }

    /// Like `request_all`, but a timeout fails only the calls that are still unanswered.
    pub fn request_all_partial(
        &mut self,
        calls: &[BusCall],
        timeout: Duration,
        on_signal: impl FnMut(&Message),
    ) -> Vec<BusReply> {
        let mut answers: Vec<BusReply> = calls.iter().map(|_| BusReply::default()).collect();
        self.send_and_collect(calls, timeout, &mut answers, on_signal)
            .log_err("a D-Bus round trip");
        self.log_errors(calls, &answers);
        answers
    }

    /// Returns `None` if no signal is queued or arrives in time.
    pub fn next_signal(&mut self, within: Duration) -> zbus::Result<Option<Message>> {
        self.next_message(MessageType::Signal, within)
    }

    pub fn next_call(&mut self, within: Duration) -> zbus::Result<Option<Message>> {
        self.next_message(MessageType::MethodCall, within)
    }

    fn next_message(
        &mut self,
        kind: MessageType,
        within: Duration,
    ) -> zbus::Result<Option<Message>> {
        let next = async {
            loop {
                let message = self.incoming.next().await.ok_or_else(timeout_error)??;
                if message.message_type() == kind {
                    return Ok(message);
                }
            }
        };
        self.runtime.block_on_timeout(within, next).transpose()
    }

    /// Logs each kind of error once per connection, since a tree's nodes fail by the thousand.
    fn log_errors(&mut self, calls: &[BusCall], answers: &[BusReply]) {
        for (call, answer) in calls.iter().zip(answers) {
            let Some((error, call)) = answer.error_name().zip(call.as_ref()) else { continue };
            let method = call.header().member().map(ToString::to_string).unwrap_or_default();
            if self.logged.len() < MAX_LOGGED_ERRORS
                && self.logged.insert([method.clone(), error.clone()])
            {
                tracing::debug!(method, error, "a D-Bus call failed");
            }
        }
    }

    fn send_and_collect(
        &mut self,
        calls: &[BusCall],
        timeout: Duration,
        answers: &mut [BusReply],
        mut on_signal: impl FnMut(&Message),
    ) -> zbus::Result<()> {
        let Bus { connection, incoming, runtime, .. } = self;

        for (calls, answers) in
            calls.chunks(MAX_CALLS_IN_FLIGHT).zip(answers.chunks_mut(MAX_CALLS_IN_FLIGHT))
        {
            let serial = |(index, call): (usize, &BusCall)| {
                Some((call.as_ref()?.primary_header().serial_num(), index))
            };
            let mut pending: HashMap<_, _> = calls.iter().enumerate().filter_map(serial).collect();
            let sending = async {
                for call in calls.iter().flatten() {
                    connection.send(call).await?;
                }
                Ok(())
            };
            let receiving = async {
                // Only a reply extends the deadline: a hung app's last signals prove nothing.
                let mut deadline = Instant::now() + timeout;
                while !pending.is_empty() {
                    let next = tokio::time::timeout_at(deadline.into(), incoming.next()).await;
                    let message = next.ok().flatten().ok_or_else(timeout_error)??;
                    let kind = message.message_type();
                    if kind == MessageType::Signal {
                        on_signal(&message);
                    } else if let Some(index) =
                        message.header().reply_serial().and_then(|serial| pending.remove(&serial))
                    {
                        answers[index] = BusReply(Some(message));
                        deadline = Instant::now() + timeout;
                    }
                }
                zbus::Result::Ok(())
            };
            runtime.block_on(futures_util::future::try_join(sending, receiving))?;
        }
        Ok(())
    }
}

fn timeout_error() -> zbus::Error {
    zbus::Error::Failure("no answer came in time".to_owned())
}
