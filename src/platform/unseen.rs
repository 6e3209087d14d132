//! For the systems on which padhelm cannot look at the desktop.

use super::{App, Elements, InputError, InputResult, NextEscape, Screen};

pub const SERIAL_DENIED_REMEDY: &str = "quit the program that has the port open";

fn only_on_linux<T>() -> InputResult<T> {
    let message = "the screen and the pointer can be read only on Linux, under X11";
    Err(InputError::Unavailable(message.to_owned()))
}

pub fn open_screen() -> InputResult<Box<dyn Screen>> {
    only_on_linux()
}

pub fn open_elements(_pid: u32) -> InputResult<Box<dyn Elements>> {
    only_on_linux()
}

pub fn count_accessible_apps() -> InputResult<usize> {
    only_on_linux()
}

pub const ACCESSIBLE_ENVIRONMENT: [(&str, &str); 0] = [];

pub fn installed_apps() -> Vec<App> {
    Vec::new()
}

pub fn is_in_group(pid: u32, leader: u32) -> bool {
    pid == leader
}

#[derive(Default)]
pub struct ScreenLock {}

impl ScreenLock {
    pub fn is_reported(&mut self) -> bool {
        false
    }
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
