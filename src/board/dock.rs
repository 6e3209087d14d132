//! Finds the board, reconnects when it is lost, and publishes its state.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::injector::Board;
use super::link::{self, LinkError};
use super::ports::{is_same_port, list_ports};
use crate::api::{BoardState, Event, Link};
use crate::events::Events;
use crate::platform::{self, BackEnd, Injector, InputError, InputResult, Search};

const PATROL_EVERY: Duration = Duration::from_millis(500);
/// The retry delay doubles up to this, since the port may belong to some other Pico.
const LONGEST_PAUSE: Duration = Duration::from_secs(600);
const RETRY_BUSY_AFTER: Duration = Duration::from_secs(2);

/// The board's state, shared between threads. `None` before the first search.
#[derive(Clone, Default)]
pub struct Watch(Arc<Mutex<Option<BoardState>>>);

impl Watch {
    pub fn state(&self) -> Option<BoardState> {
        self.0.lock().clone()
    }
}

pub struct Dock {
    /// The port given with `--board`. If set, no other port is tried.
    named: Option<String>,
    events: Events,
    watch: Watch,
    search: Search,
    tried: Instant,
    pause: Duration,
    /// The errors logged since the last connection, so that retries log no repeats.
    logged_errors: HashSet<String>,
}

fn state(state: Link, port: Option<&str>, message: String) -> BoardState {
    BoardState { state, message, port: port.map(str::to_owned), firmware: None }
}

impl Dock {
    pub fn new(named: Option<String>, events: Events, watch: Watch) -> Dock {
        let search = Search::begin();
        let tried = Instant::now();
        let logged_errors = HashSet::new();
        Dock { named, events, watch, search, tried, pause: Duration::ZERO, logged_errors }
    }

    fn candidates(&mut self) -> Result<Vec<String>, BoardState> {
        let ports = list_ports();
        let Some(named) = &self.named else {
            let ports = ports.map_err(|error| {
                state(Link::Failed, None, format!("the serial ports cannot be listed: {error}"))
            })?;
            return Ok(ports
                .into_iter()
                .filter(|it| it.is_data_port)
                .map(|it| it.device)
                .collect());
        };
        if let Err(error) = &ports
            && self.logged_errors.insert(error.to_string())
        {
            tracing::debug!(%error, "cannot list the serial ports");
        }
        let mut consoles = ports.iter().flatten().filter(|it| it.likely_pico && !it.is_data_port);
        if consoles.any(|console| is_same_port(&console.device, named)) {
            let message = format!(
                "{named} is a Pico's console, not a board's data port; leave out --board, and \
                 padhelm finds the right one"
            );
            return Err(state(Link::Failed, Some(named), message));
        }
        Ok(vec![named.clone()])
    }

    /// Returns the first board that answers, or else the first port's failure.
    fn find(&mut self) -> Result<(Board, BoardState), BoardState> {
        let mut first_failure = None;
        for path in self.candidates()? {
            match connect(&path) {
                Ok(found) => {
                    tracing::debug!(%path, named = self.named.is_some(), "chose the board's port");
                    self.logged_errors.clear();
                    return Ok(found);
                }
                Err(failure) => {
                    if self.logged_errors.insert(failure.message.clone()) {
                        tracing::debug!(%path, error = %failure.message, "cannot use a port");
                    }
                    first_failure.get_or_insert(failure);
                }
            }
        }
        let absent = || state(Link::Absent, None, "no input board is plugged in".to_owned());
        Err(first_failure.unwrap_or_else(absent))
    }

    fn announce(&self, state: BoardState) {
        if self.watch.0.lock().replace(state.clone()).as_ref() != Some(&state) {
            tracing::info!("board: {}", state.message);
            tracing::debug!(
                state = ?state.state,
                port = state.port.as_deref(),
                firmware = state.firmware.as_deref(),
                "board state"
            );
            self.events.publish(Event::BoardState(state));
        }
    }

    fn announce_closed(&self, link: Link, message: String) {
        let port = self.watch.state().and_then(|state| state.port);
        self.announce(state(link, port.as_deref(), message));
    }
}

fn connect(path: &str) -> Result<(Board, BoardState), BoardState> {
    let port = link::open_port(path).map_err(|error| refusal(path, &error))?;
    let failed = |error: LinkError| {
        let message = format!("the board on {path} cannot be used: {error}; plug it in again");
        state(Link::Failed, Some(path), message)
    };
    let link = link::Link::greet(port).map_err(failed)?;
    let firmware = link.firmware.to_string();
    let connected = state(Link::Connected, Some(path), format!("the board is on {path}"));
    Ok((
        Board::take_over(link).map_err(failed)?,
        BoardState { firmware: Some(firmware), ..connected },
    ))
}

fn refusal(path: &str, error: &serialport::Error) -> BoardState {
    use serialport::ErrorKind::{Io, NoDevice};
    let (link, message) = match error.kind {
        Io(ErrorKind::NotFound) => (Link::Absent, format!("there is no {path}; plug the board in")),
        Io(ErrorKind::PermissionDenied) => {
            let remedy = platform::SERIAL_DENIED_REMEDY;
            (Link::Denied, format!("permission to open the board on {path} was denied; {remedy}"))
        }
        // `serialport` reports a locked port as `NoDevice`.
        NoDevice | Io(ErrorKind::ResourceBusy) => {
            let remedy = "quit clawtouch-mcp, the serial monitor or the other padhelm";
            (Link::Busy, format!("the board on {path} is busy: another program holds it; {remedy}"))
        }
        _ => (Link::Failed, format!("{path} cannot be opened as a serial port ({error})")),
    };
    state(link, Some(path), message)
}

impl BackEnd for Dock {
    fn open(&mut self) -> InputResult<Box<dyn Injector>> {
        self.search = Search::begin();
        let found = self.find();
        let (Ok((_, state)) | Err(state)) = &found;
        self.announce(state.clone());
        self.tried = Instant::now();
        self.pause = match state.state {
            Link::Failed => (self.pause * 2).clamp(PATROL_EVERY, LONGEST_PAUSE),
            _ => Duration::ZERO,
        };
        match found {
            Ok((board, _)) => Ok(Box::new(board)),
            Err(state) if state.state == Link::Failed => Err(InputError::Lost(state.message)),
            Err(state) => Err(InputError::Unavailable(state.message)),
        }
    }

    fn handle_loss(&mut self, cause: &str) {
        self.announce_closed(Link::Failed, format!("{cause}; connecting again"));
    }

    fn handle_hand_back(&mut self) {
        let message = "the board's port is free for other programs until an agent's next input";
        self.announce_closed(Link::Released, message.to_owned());
    }

    fn patrol_every(&self) -> Option<Duration> {
        Some(PATROL_EVERY)
    }

    fn is_worth_opening(&mut self) -> bool {
        let named_exists = || self.named.as_ref().is_some_and(|path| Path::new(path).exists());
        match self.watch.state().map(|state| state.state) {
            Some(Link::Released) => false,
            Some(Link::Absent) => self.search.is_stale() || named_exists(),
            Some(Link::Busy | Link::Denied) => self.tried.elapsed() >= RETRY_BUSY_AFTER,
            _ => self.tried.elapsed() >= self.pause || self.search.has_news(),
        }
    }
}
