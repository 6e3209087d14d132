//! Keeps a pad connected across unplugging, sleep and errors. Used for real and replayed pads.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, TryRecvError};
use std::time::Duration;

use tokio::sync::{oneshot, watch};

use super::decoder::Decoder;
use super::{Listener, PadSpec, Profile, Report};
use crate::api::{Battery, DeviceRecord, DeviceState, Event, Link};
use crate::events::Events;
use crate::rescue;
use crate::words::spaced_hex;

/// The read timeout, which is also the longest that a request waits to be handled.
const READ_WAIT: Duration = Duration::from_millis(200);
const RETRY_EVERY: Duration = Duration::from_millis(500);

pub type Opened = (Box<dyn Device>, DeviceRecord, Arc<Profile>);

pub trait Source: Send {
    fn is_replay(&self) -> bool;

    fn open(&mut self) -> Result<Opened, (Link, String)>;

    /// Whether an absent pad may have been plugged in since the last attempt.
    fn may_have_arrived(&mut self) -> bool {
        true
    }
}

pub trait Device {
    fn read(&mut self, wait: Duration) -> Result<Reading, String>;

    fn write(&mut self, report: &[u8]) -> Result<(), String>;
}

pub enum Reading {
    Report(Vec<u8>),
    Nothing,
    /// The reports have ended for now, though the device stays open.
    Silence,
}

pub struct Request {
    pub wanted: bool,
    /// Dropped once the request has been carried out.
    pub _done: oneshot::Sender<()>,
}

#[derive(Clone)]
pub struct Status {
    pub device: DeviceState,
    /// Present while the pad is open.
    pub record: Option<DeviceRecord>,
}

pub struct Supervisor<L> {
    name: String,
    /// The profile of the model that was last opened.
    profile: Arc<Profile>,
    decoder: Decoder,
    source: Box<dyn Source>,
    events: Events,
    listener: L,
    status: watch::Sender<Status>,
    has_doubted: bool,
}

const RELEASED: &str =
    "padhelm is leaving the pad alone; `padhelm call get_device_info` takes it back";

pub fn switch_mode(device: &mut dyn Device, profile: &Profile) -> Result<(), String> {
    profile.init_report().map_or(Ok(()), |report| device.write(&report))
}

impl<L: Listener> Supervisor<L> {
    pub fn new(
        spec: &PadSpec,
        source: Box<dyn Source>,
        events: Events,
        listener: L,
    ) -> (Self, watch::Receiver<Status>) {
        let device = DeviceState {
            pad: spec.name.clone(),
            first: spec.is_first,
            state: Link::Absent,
            message: "looking for the pad".to_owned(),
            replay: source.is_replay(),
        };
        events.seed(Event::DeviceState(device.clone()));
        let (status, watcher) = watch::channel(Status { device, record: None });
        let name = spec.name.clone();
        let profile = spec.profiles[0].clone();
        let decoder = Decoder::default();
        (
            Supervisor {
                name,
                profile,
                decoder,
                source,
                events,
                listener,
                status,
                has_doubted: false,
            },
            watcher,
        )
    }

    pub fn run(&mut self, mut wanted: bool, has_panicked: bool, inbox: &Receiver<Request>) {
        if has_panicked {
            wanted = self.state() != Link::Released;
            self.set_state(Link::Absent, "the pad is being opened again");
            self.fall_silent();
        }
        let mut device = self.settle(wanted, None);
        loop {
            let request = match device {
                Some(_) => inbox.try_recv().map_err(|error| match error {
                    TryRecvError::Empty => RecvTimeoutError::Timeout,
                    TryRecvError::Disconnected => RecvTimeoutError::Disconnected,
                }),
                None => inbox.recv_timeout(RETRY_EVERY),
            };
            match (request, &mut device) {
                (Ok(request), _) => {
                    wanted = request.wanted;
                    device = self.settle(wanted, device);
                }
                (Err(RecvTimeoutError::Disconnected), _) => return,
                (Err(_), Some(open)) => {
                    if let Err(message) = self.read(open.as_mut()) {
                        tracing::debug!(pad = %self.name, error = %message, "lost the pad");
                        self.events.publish(Event::Error { message });
                        self.fall_silent();
                        drop(device.take());
                        self.set_state(Link::Absent, "the pad was unplugged; plug it in again");
                    }
                }
                (Err(_), None) => {
                    if wanted && (self.state() != Link::Absent || self.source.may_have_arrived()) {
                        device = self.open();
                    }
                }
            }
        }
    }

    fn settle(&mut self, wanted: bool, device: Option<Box<dyn Device>>) -> Option<Box<dyn Device>> {
        if wanted {
            return device.or_else(|| self.open());
        }
        drop(device);
        self.fall_silent();
        self.set_state(Link::Released, RELEASED);
        None
    }

    fn open(&mut self) -> Option<Box<dyn Device>> {
        let opened = self.source.open().and_then(|(mut device, record, profile)| {
            switch_mode(device.as_mut(), &profile).map_err(|error| {
                (
                    Link::Failed,
                    format!("the pad refused the mode switch ({error}); plug it in again"),
                )
            })?;
            self.listener.handle_model(&self.name, &profile);
            self.profile = profile;
            self.decoder = Decoder::default();
            Ok((device, record))
        });
        match opened {
            Ok((device, record)) => {
                tracing::debug!(
                    pad = %self.name,
                    model = %self.profile.name,
                    path = %record.path,
                    interface = record.interface,
                    replay = self.source.is_replay(),
                    "opened the pad"
                );
                self.status.send_modify(|status| status.record = Some(record));
                self.set_connected();
                Some(device)
            }
            Err((state, message)) => {
                self.set_state(state, &message);
                None
            }
        }
    }

    fn read(&mut self, device: &mut dyn Device) -> Result<(), String> {
        let raw = match device.read(READ_WAIT)? {
            Reading::Report(raw) => raw,
            Reading::Nothing => return Ok(()),
            Reading::Silence => {
                self.fall_silent();
                return Ok(());
            }
        };
        rescue::trip("keypad");
        match self.decoder.decode(&self.profile, &raw) {
            Some(Report::Input { held, ticks }) => {
                self.listener.handle_input(&self.name, held, &ticks, &raw);
                if self.state() == Link::Asleep {
                    self.set_connected();
                }
            }
            Some(Report::Battery { percent, charging }) => {
                let pad = self.name.clone();
                let raw_hex = spaced_hex(&raw);
                let battery = Battery { pad, battery_percent: percent, charging, raw_hex };
                self.events.publish(Event::Battery(battery));
            }
            Some(Report::Wake) => {
                // The sleep report may have been lost when the radio connection dropped.
                self.fall_silent();
                std::thread::sleep(self.profile.wake_delay());
                switch_mode(device, &self.profile)?;
                self.set_connected();
            }
            Some(Report::Sleep) => {
                self.fall_silent();
                self.set_state(Link::Asleep, "the pad is asleep; press a key to wake it");
            }
            None if self.source.is_replay() && !std::mem::replace(&mut self.has_doubted, true) => {
                tracing::warn!(
                    "the replay holds reports that mean nothing to padhelm, such as {}",
                    spaced_hex(&raw)
                );
            }
            None => {}
        }
        Ok(())
    }

    fn fall_silent(&mut self) {
        self.decoder = Decoder::default();
        self.listener.handle_silence(&self.name);
    }

    fn state(&self) -> Link {
        self.status.borrow().device.state
    }

    fn set_connected(&self) {
        let path = self.status.borrow().record.as_ref().map(|record| record.path.clone());
        let verb = if self.source.is_replay() { "replayed from" } else { "on" };
        let message = format!("{} {verb} {}", self.profile.title, path.unwrap_or_default());
        self.set_state(Link::Connected, &message);
    }

    fn set_state(&self, state: Link, message: &str) {
        let mut status = self.status.borrow().clone();
        // The channel is closed once the config has dropped this pad.
        if self.status.is_closed()
            || (status.device.state == state && status.device.message == message)
        {
            return;
        }
        tracing::info!("keypad: {message}");
        tracing::debug!(pad = %self.name, from = ?status.device.state, to = ?state, "pad state");
        status.device = DeviceState { state, message: message.to_owned(), ..status.device };
        status.record = status.record.filter(|_| state.is_open());
        let event = Event::DeviceState(status.device.clone());
        self.status.send_replace(status);
        self.events.publish(event);
    }
}
