//! What only Linux does so far.

use super::{InputError, InputResult, KeyBuffer, PersonWatcher};

pub use super::os::notification_command as status_notification_command;

fn unsupported<T>() -> InputResult<T> {
    Err(InputError::Unavailable("the person's input is watched only under X11".to_owned()))
}

pub fn watch_person(_board_name: &'static str) -> InputResult<PersonWatcher> {
    unsupported()
}

pub fn buffer_keys(_board_name: &str) -> InputResult<Box<dyn KeyBuffer>> {
    unsupported()
}
