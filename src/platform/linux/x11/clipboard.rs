//! The CLIPBOARD selection. X stores no content: its owner sends it on each request.

use std::time::{Duration, Instant};

use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::res::{ClientIdMask, ClientIdSpec, ConnectionExt as _};
use x11rb::protocol::xproto::*;
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;
use x11rb::{CURRENT_TIME, NONE};

use crate::logging::LogError;
use crate::platform::os::clipboard::{
    OWNER_TIMEOUT, SECRET_TYPE, clipboard_error, hung_owner_error,
};
use crate::platform::{Clipboard, InputResult, MAX_CLIPBOARD_BYTES};

const POLL_INTERVAL: Duration = Duration::from_millis(1);

x11rb::atom_manager! {
    Atoms: AtomsCookie {
        CLIPBOARD, INCR, TARGETS, UTF8_STRING,
        PLAIN_TEXT: b"text/plain;charset=utf-8",
        SECRET: SECRET_TYPE.as_bytes(),
    }
}

struct Selection {
    connection: RustConnection,
    window: Window,
    atoms: Atoms,
}

impl Selection {
    fn open() -> InputResult<Selection> {
        let (connection, screen) = RustConnection::connect(None).map_err(clipboard_error)?;
        let window = connection.generate_id()?;
        let root = connection.setup().roots[screen].root;
        let events = CreateWindowAux::new().event_mask(EventMask::PROPERTY_CHANGE);
        connection.create_window(
            0,
            window,
            root,
            0,
            0,
            1,
            1,
            0,
            WindowClass::INPUT_ONLY,
            0,
            &events,
        )?;
        let atoms = Atoms::new(&connection)?.reply()?;
        Ok(Selection { connection, window, atoms })
    }

    fn owner(&self) -> InputResult<Window> {
        Ok(self.connection.get_selection_owner(self.atoms.CLIPBOARD)?.reply()?.owner)
    }

    fn wait_for(&self, due: Instant, is_wanted: impl Fn(&Event) -> bool) -> InputResult<Event> {
        self.connection.flush()?;
        while Instant::now() < due {
            match self.connection.poll_for_event()? {
                Some(event) if is_wanted(&event) => return Ok(event),
                Some(event) => super::log_error_event(&event),
                None => std::thread::sleep(POLL_INTERVAL),
            }
        }
        Err(hung_owner_error())
    }

    /// Returns `None` if the owner has no such form. Stops soon after `MAX_CLIPBOARD_BYTES`.
    fn fetch(&self, target: Atom) -> InputResult<Option<Vec<u8>>> {
        let due = Instant::now() + OWNER_TIMEOUT;
        let name = self.atoms.CLIPBOARD;
        let words = MAX_CLIPBOARD_BYTES as u32 / 4 + 1;
        let take = || {
            InputResult::Ok(
                self.connection
                    .get_property(true, self.window, name, AtomEnum::ANY, 0, words)?
                    .reply()?,
            )
        };
        self.connection.convert_selection(self.window, name, target, name, CURRENT_TIME)?;
        let answer = self.wait_for(due, |event| matches!(event, Event::SelectionNotify(_)))?;
        if matches!(answer, Event::SelectionNotify(it) if it.property == NONE) {
            return Ok(None);
        }
        let first = take()?;
        if first.type_ != self.atoms.INCR {
            return Ok(Some(first.value));
        }
        // A large content comes in parts, each after the last was taken, and then an empty one.
        let mut bytes = Vec::new();
        while bytes.len() <= MAX_CLIPBOARD_BYTES {
            self.wait_for(due, |event| matches!(event, Event::PropertyNotify(it) if it.state == Property::NEW_VALUE))?;
            match take()?.value {
                part if part.is_empty() => break,
                part => bytes.extend(part),
            }
        }
        Ok(Some(bytes))
    }

    fn targets(&self) -> InputResult<Vec<Atom>> {
        let targets = self.fetch(self.atoms.TARGETS)?.unwrap_or_default();
        Ok(targets.as_chunks().0.iter().copied().map(Atom::from_ne_bytes).collect())
    }

    fn is_secret(&self) -> InputResult<bool> {
        Ok(self.targets()?.contains(&self.atoms.SECRET))
    }

    fn serve(&self, text: &str) -> InputResult {
        let x = &self.connection;
        let mut forms = vec![self.atoms.TARGETS, self.atoms.UTF8_STRING, self.atoms.PLAIN_TEXT];
        forms.extend(text.is_ascii().then_some(Atom::from(AtomEnum::STRING)));
        loop {
            let request = match x.wait_for_event()? {
                Event::SelectionRequest(request) => request,
                Event::SelectionClear(_) => return Ok(()),
                other => {
                    super::log_error_event(&other);
                    continue;
                }
            };
            let SelectionRequestEvent { time, requestor, selection, target, mut property, .. } =
                request;
            if target == self.atoms.TARGETS {
                x.change_property32(
                    PropMode::REPLACE,
                    requestor,
                    property,
                    AtomEnum::ATOM,
                    &forms,
                )?;
            } else if forms.contains(&target) {
                x.change_property8(
                    PropMode::REPLACE,
                    requestor,
                    property,
                    target,
                    text.as_bytes(),
                )?;
            } else {
                property = NONE;
            }
            let response_type = SELECTION_NOTIFY_EVENT;
            let done = SelectionNotifyEvent {
                response_type,
                sequence: 0,
                time,
                requestor,
                selection,
                target,
                property,
            };
            x.send_event(false, requestor, EventMask::NO_EVENT, done)?;
            x.flush()?;
        }
    }
}

/// The content in each of its text forms if it is marked as secret, and otherwise none.
pub fn secret_texts() -> InputResult<Vec<Vec<u8>>> {
    let Some(selection) = Selection::open().log_err("opening the X11 clipboard") else {
        return Ok(Vec::new());
    };
    let targets = selection.targets()?;
    let mut texts = Vec::new();
    if targets.contains(&selection.atoms.SECRET) {
        for target in targets {
            let name = selection.connection.get_atom_name(target)?.reply()?.name;
            if wl_clipboard_rs::utils::is_text(&String::from_utf8_lossy(&name)) {
                texts.extend(selection.fetch(target)?);
            }
        }
    }
    Ok(texts)
}

pub fn read() -> InputResult<Clipboard> {
    let selection = Selection::open()?;
    let client = selection.owner()?;
    if client == NONE {
        return Ok(Clipboard::Empty);
    } else if selection.is_secret()? {
        return Ok(Clipboard::Secret);
    }
    let text = match selection.fetch(selection.atoms.UTF8_STRING)? {
        Some(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
        None => match selection.fetch(AtomEnum::STRING.into())? {
            Some(latin1) => latin1.into_iter().map(char::from).collect(),
            None => return Ok(Clipboard::NotText),
        },
    };
    // Checked again, since a password may have been copied in between.
    if selection.is_secret()? {
        return Ok(Clipboard::Secret);
    }
    let spec = [ClientIdSpec { client, mask: ClientIdMask::LOCAL_CLIENT_PID }];
    let ids = selection
        .connection
        .res_query_client_ids(&spec)?
        .reply()
        .log_err("reading the clipboard's owner");
    let owner = ids.and_then(|it| it.ids.first()?.value.first().copied());
    Ok(Clipboard::Text { text, owner })
}

pub fn write(text: &str) -> InputResult {
    let selection = Selection::open()?;
    selection.connection.set_selection_owner(
        selection.window,
        selection.atoms.CLIPBOARD,
        CURRENT_TIME,
    )?;
    if selection.owner()? != selection.window {
        return Err(clipboard_error("another app took it at the same moment"));
    }
    let text = text.to_owned();
    let serve = move || selection.serve(&text).log_err("offering the clipboard");
    std::thread::Builder::new()
        .name("clipboard".into())
        .spawn(serve)
        .map(drop)
        .map_err(clipboard_error)
}
