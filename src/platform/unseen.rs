//! For the systems on which padhelm cannot look at the desktop.

use super::{InputError, InputResult, NextEscape, Screen};

pub const SERIAL_DENIED_REMEDY: &str = "quit the program that has the port open";

fn only_on_linux<T>() -> InputResult<T> {
    let message = "the screen and the pointer can be read only on Linux, under X11";
    Err(InputError::Unavailable(message.to_owned()))
}

pub fn open_screen() -> InputResult<Box<dyn Screen>> {
    only_on_linux()
}

pub fn watch_escape() -> InputResult<NextEscape> {
    only_on_linux()
}

pub fn configured_layout() -> Option<String> {
    None
}

pub fn can_list_serial_ports() -> bool {
    true
}

pub fn serial_interface_name(_port: &str) -> Option<String> {
    None
}
