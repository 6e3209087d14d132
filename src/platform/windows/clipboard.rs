//! The clipboard.

use clipboard_win::{formats, raw};

use crate::platform::{Clipboard, InputError, InputResult};

/// The formats with which password managers mark what they copy.
const SECRET_FORMATS: [&str; 2] =
    ["ExcludeClipboardContentFromMonitorProcessing", "Clipboard Viewer Ignore"];
/// Other programs hold the clipboard open for a moment after each change.
const OPEN_ATTEMPTS: usize = 10;

fn clipboard_error(error: impl std::fmt::Display) -> InputError {
    InputError::Unavailable(format!("the clipboard cannot be used: {error}"))
}

pub fn read_clipboard() -> InputResult<Clipboard> {
    let _open = clipboard_win::Clipboard::new_attempts(OPEN_ATTEMPTS).map_err(clipboard_error)?;
    let mut marks = SECRET_FORMATS.into_iter().filter_map(raw::register_format);
    Ok(if marks.any(|format| raw::is_format_avail(format.get())) {
        Clipboard::Secret
    } else if raw::is_format_avail(formats::CF_UNICODETEXT) {
        Clipboard::Text {
            text: clipboard_win::get(formats::Unicode).map_err(clipboard_error)?,
            owner: None,
        }
    } else if raw::count_formats() == Some(0) {
        Clipboard::Empty
    } else {
        Clipboard::NotText
    })
}

pub fn write_clipboard(text: &str) -> InputResult {
    clipboard_win::set_clipboard_string(text).map_err(clipboard_error)
}
