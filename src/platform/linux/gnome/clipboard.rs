//! The clipboard through the extension. Both calls return `None` if that is missing or refuses.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::ShellConnection;
use crate::platform::os::clipboard::{
    OWNER_TIMEOUT, SECRET_TYPE, clipboard_error, hung_owner_error,
};
use crate::platform::os::wayland::ScriptConnection;
use crate::platform::{Clipboard, InputError, InputResult, MAX_CLIPBOARD_BYTES};

#[derive(Deserialize)]
struct Offer {
    types: Vec<String>,
    text: Option<String>,
    #[serde(default)]
    is_late: bool,
}

fn request<T: DeserializeOwned>(request: Value) -> InputResult<Option<T>> {
    match ShellConnection::connect().map(|mut shell| shell.request(request)).transpose() {
        Err(InputError::Refused(_)) => Ok(None),
        reply => reply.map_err(clipboard_error),
    }
}

pub fn read() -> InputResult<Option<Clipboard>> {
    let ask = json!({
        "command": "read_clipboard",
        "secret_type": SECRET_TYPE,
        "max_bytes": MAX_CLIPBOARD_BYTES + 1,
        "timeout_ms": OWNER_TIMEOUT.as_millis(),
    });
    let Some(Offer { types, text, is_late }) = request(ask)? else { return Ok(None) };
    Ok(Some(match text {
        _ if types.iter().any(|it| it == SECRET_TYPE) => Clipboard::Secret,
        Some(text) => Clipboard::Text { text, owner: None },
        None if is_late => return Err(hung_owner_error()),
        None if types.is_empty() => Clipboard::Empty,
        None => Clipboard::NotText,
    }))
}

pub fn write(text: &str) -> InputResult<Option<()>> {
    request(json!({"command": "write_clipboard", "text": text}))
}
