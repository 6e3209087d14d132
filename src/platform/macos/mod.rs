use std::io::{self, ErrorKind};
use std::time::SystemTime;

pub use super::unix::*;
pub use super::unseen::*;
use super::{HidClaim, Injector, InputError};
use crate::keymap::Program;

const OSASCRIPT: &str = "/usr/bin/osascript";

pub const APPLESCRIPT_RUNNER: Option<&str> = Some(OSASCRIPT);
pub const HID_DENIED_REMEDY: &str =
    "allow padhelm under System Settings, Privacy & Security, Input Monitoring";

pub fn open_injector() -> Result<Box<dyn Injector>, InputError> {
    let message = "keystrokes can only be sent on Linux; bind a command or an AppleScript instead";
    Err(InputError::Unavailable(message.to_owned()))
}

pub fn open_url(url: &str) -> Program {
    Program::new("/usr/bin/open", vec![url.to_owned()])
}

pub fn notification(title: &str, body: &str) -> Option<Program> {
    // The words travel as arguments, so they are never read as script.
    let show = "display notification (item 2 of argv) with title (item 1 of argv)";
    let args = ["-e", "on run argv", "-e", show, "-e", "end run", "--", title, body];
    Some(Program::new(OSASCRIPT, args.map(str::to_owned).into()))
}

/// A device's path is no file here, so there is nothing to lock.
pub fn claim_hid(_path: &str) -> io::Result<HidClaim> {
    Ok(None)
}

/// The codes are IOKit's NotPermitted, NotPrivileged and ExclusiveAccess.
pub fn hid_error_kind(message: &str) -> ErrorKind {
    super::kind_by_words(message, &["e00002e2", "e00002c1"], &["e00002c5"])
}

/// A device that another program holds is still listed, and fails when it is opened.
pub fn hid_is_taken(_vendor: u16, _product: u16, _interface: i32) -> bool {
    false
}

/// Only listing the devices tells whether they changed.
pub fn device_list_stamp() -> Option<SystemTime> {
    None
}

pub fn program_names() -> io::Result<Vec<String>> {
    let listed = std::process::Command::new("/bin/ps").args(["-A", "-o", "comm="]).output()?.stdout;
    Ok(String::from_utf8_lossy(&listed).lines().map(str::to_owned).collect())
}
