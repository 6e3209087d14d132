//! The clipboard through the extension. Both calls return `None` if that is missing or refuses.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::ShellConnection;
use crate::platform::os::clipboard::{SECRET_TYPE, clipboard_error};
use crate::platform::os::wayland::ScriptConnection;
use crate::platform::{Clipboard, InputError, InputResult, MAX_CLIPBOARD_BYTES};

#[derive(Deserialize)]
struct Offer {
    types: Vec<String>,
    text: Option<String>,
}

fn request<T: DeserializeOwned>(request: Value) -> InputResult<Option<T>> {
    match ShellConnection::connect().map(|mut shell| shell.request(request)).transpose() {
        Err(InputError::Refused(_)) => Ok(None),
        reply => reply.map_err(clipboard_error),
    }
}

pub fn read() -> InputResult<Option<Clipboard>> {
    let max_bytes = MAX_CLIPBOARD_BYTES + 1;
    let ask =
        json!({"command": "read_clipboard", "secret_type": SECRET_TYPE, "max_bytes": max_bytes});
    Ok(request(ask)?.map(|Offer { types, text }| match text {
        _ if types.iter().any(|it| it == SECRET_TYPE) => Clipboard::Secret,
        Some(text) => Clipboard::Text { text, owner: None },
        None if types.is_empty() => Clipboard::Empty,
        None => Clipboard::NotText,
    }))
}

pub fn write(text: &str) -> InputResult<Option<()>> {
    request(json!({"command": "write_clipboard", "text": text}))
}
