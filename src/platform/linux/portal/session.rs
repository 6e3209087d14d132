//! A remote desktop session: asking the person for it, and noticing its end.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use ashpd::desktop::PersistMode;
use ashpd::desktop::remote_desktop::{
    DeviceType, RemoteDesktop, SelectDevicesOptions, SelectedDevices,
};
use ashpd::desktop::screencast::{Screencast, SelectSourcesOptions, SourceType, Stream};
use ashpd::enumflags2::{BitFlags, make_bitflags};
use futures_util::StreamExt;
use tokio::sync::mpsc;

use super::{Portal, lost, runs_under};
use crate::geometry::{Point, Rect};
use crate::logging::LogError;
use crate::platform::{InputError, InputResult, write_private};

const DEVICES: BitFlags<DeviceType> = make_bitflags!(DeviceType::{Keyboard | Pointer});
/// With a valid token no dialog is shown, and the reply comes within this time.
const RESTORED_WITHIN: Duration = Duration::from_secs(1);
/// Keeps an agent from showing the dialog again and again.
const ASK_AGAIN_AFTER: Duration = Duration::from_secs(60);

pub type SessionProxy = ashpd::desktop::Session<RemoteDesktop>;

pub struct Session {
    /// Declared before `portal`, so that the `watch` task holds the last reference: proxies must be
    /// dropped inside the runtime.
    proxies: Arc<(RemoteDesktop, SessionProxy)>,
    portal: Portal,
    events: mpsc::Receiver<Event>,
    token_file: PathBuf,
    consent: Consent,
    is_closed: bool,
    /// GNOME closes every session when the screen locks.
    was_locked: bool,
    /// The stream and area of each shared monitor. Pointer positions are relative to one of them.
    pub monitors: Vec<(u32, Rect)>,
}

enum Consent {
    Asking,
    Granted,
    Denied(Instant),
}

enum Event {
    /// `None` if the person refused.
    Answered(Option<SelectedDevices>),
    Closed,
    Locked,
    Failed(String),
}

fn monitor(stream: &Stream) -> Option<(u32, Rect)> {
    let (x, y) = stream.position().unwrap_or_default();
    let (width, height) = stream.size()?;
    Some((stream.pipe_wire_node_id(), Rect::at(Point::new(x, y), Point::new(width, height))))
}

/// Ignores a token that is not a UUID, since the portal would reject it at every start.
fn read_token(file: &Path) -> Option<String> {
    let token = std::fs::read_to_string(file).ok()?.trim().to_owned();
    (token.len() == 36 && token.chars().all(|c| c == '-' || c.is_ascii_hexdigit())).then_some(token)
}

async fn select_monitors(
    connection: &zbus::Connection,
    session: &SessionProxy,
) -> ashpd::Result<()> {
    // KDE does not say where each monitor is, but can share them all as one.
    let sources = SelectSourcesOptions::default()
        .set_sources(BitFlags::from(SourceType::Monitor))
        .set_multiple(!runs_under("KDE"));
    let screencast = Screencast::with_connection(connection.clone()).await?;
    screencast.select_sources(session, sources).await?.response()
}

/// Starts the session, which may show a dialog, and then reports what happens to it.
async fn watch(
    (remote, session): &(RemoteDesktop, SessionProxy),
    events: &mpsc::Sender<Event>,
) -> ashpd::Result<()> {
    let rule = "interface='org.gnome.ScreenSaver',member='ActiveChanged'";
    let locks = zbus::MessageStream::for_match_rule(rule, remote.connection(), None).await?;
    let closes = session.receive_closed().await?.map(|_| Event::Closed);
    let signals = futures_util::stream::select(locks.map(|_| Event::Locked), closes);
    let answer = remote.start(session, None, Default::default()).await?.response();
    _ = events.send(Event::Answered(answer.log_err("asking for remote control"))).await;
    signals.for_each(|event| async { _ = events.send(event).await }).await;
    Err(ashpd::Error::NoResponse)
}

impl Session {
    /// Returns `None` if this desktop has no such portal. Does not wait for the person.
    pub fn begin(token_file: &Path) -> Option<InputResult<Session>> {
        let portal = Portal::connect().log_err("connecting to the portal")?;
        let remote = || RemoteDesktop::with_connection(portal.connection.clone());
        let probe = async { remote().await?.available_device_types().await };
        portal.call(probe).log_err("finding the remote desktop portal")?;
        let (sender, events) = mpsc::channel(16);
        let proxies = portal.call(async {
            let remote = remote().await?;
            let session = remote.create_session(Default::default()).await?;
            let devices = SelectDevicesOptions::default()
                .set_devices(DEVICES)
                .set_persist_mode(PersistMode::ExplicitlyRevoked)
                .set_restore_token(read_token(token_file).as_deref());
            remote.select_devices(&session, devices).await?.response()?;
            // Without monitors, everything but placing the pointer still works.
            select_monitors(&portal.connection, &session).await.log_err("selecting monitors");
            let proxies = Arc::new((remote, session));
            let watched = proxies.clone();
            tokio::spawn(async move {
                if let Err(error) = watch(&watched, &sender).await {
                    _ = sender.send(Event::Failed(error.to_string())).await;
                }
                std::future::pending::<()>().await
            });
            Ok(proxies)
        });
        Some(proxies.and_then(|proxies| {
            let mut session = Session {
                proxies,
                portal,
                events,
                token_file: token_file.into(),
                consent: Consent::Asking,
                is_closed: false,
                was_locked: false,
                monitors: Vec::new(),
            };
            session.catch_up(RESTORED_WITHIN).map(|()| session)
        }))
    }

    /// Handles pending events, waiting up to `limit` for the first. Fails if a new session is needed.
    pub fn catch_up(&mut self, mut limit: Duration) -> InputResult {
        while let Some(event) = self.portal.runtime.wait(limit, self.events.recv()).flatten() {
            limit = Duration::ZERO;
            match event {
                Event::Answered(Some(grant)) if grant.devices().contains(DEVICES) => {
                    self.accept(&grant)
                }
                Event::Answered(_) => self.consent = Consent::Denied(Instant::now()),
                Event::Closed => self.is_closed = true,
                Event::Locked => self.was_locked = true,
                Event::Failed(error) => return Err(lost(error)),
            }
        }
        match self.consent {
            Consent::Denied(since) if since.elapsed() > ASK_AGAIN_AFTER => {
                Err(lost("the person can now be asked again"))
            }
            Consent::Granted if self.is_closed && self.was_locked => {
                Err(lost("locking the screen ended its session"))
            }
            // The person ended the session, and the token would start another without asking.
            Consent::Granted if self.is_closed => {
                tracing::debug!("the person ended the remote desktop session");
                std::fs::remove_file(&self.token_file).log_err("removing the portal's token");
                self.consent = Consent::Denied(Instant::now());
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Each token works once, so the new one has to be saved.
    fn accept(&mut self, grant: &SelectedDevices) {
        self.consent = Consent::Granted;
        self.monitors = grant.streams().iter().filter_map(monitor).collect();
        tracing::debug!(monitors = self.monitors.len(), "the desktop allowed remote control");
        let saved = grant.restore_token().map(|it| write_private(&self.token_file, it.as_bytes()));
        if let Some(Err(error)) = saved {
            tracing::warn!("the desktop will ask again, since its token cannot be saved: {error}");
        }
    }

    pub fn is_asking(&self) -> bool {
        matches!(self.consent, Consent::Asking)
    }

    pub fn hindrance(&self) -> Option<&'static str> {
        match self.consent {
            Consent::Granted => None,
            Consent::Asking => Some(
                "the desktop is asking the person to allow remote control; nothing is sent until they do",
            ),
            Consent::Denied(_) => Some(
                "the person has not allowed remote control; the desktop asks again at the first input after a minute",
            ),
        }
    }

    pub fn check_granted(&self) -> InputResult {
        self.hindrance().map_or(Ok(()), |why| Err(InputError::Refused(why.to_owned())))
    }

    /// Sends one input event.
    pub fn send(
        &mut self,
        event: impl AsyncFnOnce(&RemoteDesktop, &SessionProxy) -> ashpd::Result<()>,
    ) -> InputResult {
        self.check_granted()?;
        let sent = self.portal.call(event(&self.proxies.0, &self.proxies.1));
        // If the person has just ended the session, it must not be reopened as a lost one.
        sent.or_else(|error| {
            self.catch_up(Duration::ZERO)?;
            self.check_granted().and(Err(error))
        })
    }
}
