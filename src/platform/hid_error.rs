//! Classifies a hidapi error by its message, the only place where hidapi gives the cause.

use std::io;

pub fn kind_from_message(message: &str, denied: &[&str], busy: &[&str]) -> io::ErrorKind {
    let message = message.to_lowercase();
    let mentions = |words: &[&str]| words.iter().any(|word| message.contains(word));
    match (mentions(denied), mentions(busy)) {
        (true, _) => io::ErrorKind::PermissionDenied,
        (_, true) => io::ErrorKind::ResourceBusy,
        _ => io::ErrorKind::Other,
    }
}
