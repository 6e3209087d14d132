//! The clipboard, through Wayland's data control protocol, our GNOME extension, or else through X11.

use std::io::Read;
use std::sync::mpsc::channel;
use std::time::Duration;

use wl_clipboard_rs::{copy, paste};

use super::{SessionType, gnome, session_type, wayland, x11};
use crate::platform::{Clipboard, InputError, InputResult, MAX_CLIPBOARD_BYTES};

/// The type with which password managers mark what they copy.
pub const SECRET_TYPE: &str = "x-kde-passwordManagerHint";
pub const OWNER_TIMEOUT: Duration = Duration::from_secs(2);

pub fn clipboard_error(error: impl std::fmt::Display) -> InputError {
    InputError::Unavailable(format!("the clipboard cannot be used: {error}"))
}

pub fn hung_owner_error() -> InputError {
    clipboard_error("the app that holds its content does not answer")
}

/// KWin and wlroots pass on an X11 app's password without its mark, which is no MIME type. On KDE,
/// the X11 clipboard may still hold it after a Wayland app has copied something else.
fn xwayland_secrets() -> InputResult<Vec<Vec<u8>>> {
    if wayland::is_xwayland_running() { x11::clipboard::secret_texts() } else { Ok(Vec::new()) }
}

/// Returns `None` if the compositor has no way.
fn read_wayland() -> InputResult<Option<Clipboard>> {
    let (kind, seat) = (paste::ClipboardType::Regular, paste::Seat::Unspecified);
    let is_secret = || paste::get_mime_types(kind, seat).map(|types| types.contains(SECRET_TYPE));
    let read = || {
        if is_secret()? {
            return Ok(None);
        }
        let secrets_before = xwayland_secrets();
        let (pipe, _) = paste::get_contents(kind, seat, paste::MimeType::Text)?;
        // Checked again, since a password may have been copied in between.
        Ok((!is_secret()?).then_some((pipe, secrets_before)))
    };
    let (pipe, secrets_before) = match read() {
        Ok(Some(opened)) => opened,
        Ok(None) => return Ok(Some(Clipboard::Secret)),
        Err(paste::Error::ClipboardEmpty) => return Ok(Some(Clipboard::Empty)),
        Err(paste::Error::NoMimeType) => return Ok(Some(Clipboard::NotText)),
        Err(paste::Error::MissingProtocol { .. }) => return gnome::clipboard::read(),
        Err(error) => return Err(clipboard_error(error)),
    };
    // A hung owner never closes the pipe.
    let (sender, receiver) = channel();
    let reader = move || {
        let mut bytes = Vec::new();
        let read = pipe.take(MAX_CLIPBOARD_BYTES as u64 + 1).read_to_end(&mut bytes);
        _ = sender.send(read.map(|_| bytes));
    };
    std::thread::Builder::new().name("clipboard".into()).spawn(reader).map_err(clipboard_error)?;
    let bytes = receiver.recv_timeout(OWNER_TIMEOUT).map_err(|_| hung_owner_error())?;
    let bytes = bytes.map_err(clipboard_error)?;
    if secrets_before?.contains(&bytes) || xwayland_secrets()?.contains(&bytes) {
        return Ok(Some(Clipboard::Secret));
    }
    let text = String::from_utf8_lossy(&bytes).into_owned();
    Ok(Some(Clipboard::Text { text, owner: None }))
}

/// Even without the extension, GNOME keeps XWayland's clipboard in step with its own.
pub fn read_clipboard() -> InputResult<Clipboard> {
    let native = matches!(session_type(), SessionType::Wayland).then(read_wayland);
    native.transpose()?.flatten().map_or_else(x11::clipboard::read, Ok)
}

/// A thread offers the text until something else is copied.
pub fn write_clipboard(text: &str) -> InputResult {
    if matches!(session_type(), SessionType::Wayland) {
        let source = copy::Source::Bytes(text.as_bytes().into());
        match copy::Options::new().copy(source, copy::MimeType::Text) {
            Err(copy::Error::MissingProtocol { .. }) => {
                return gnome::clipboard::write(text)?
                    .map_or_else(|| x11::clipboard::write(text), Ok);
            }
            copied => return copied.map_err(clipboard_error),
        }
    }
    x11::clipboard::write(text)
}
