use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::SystemTime;

pub use super::unseen::*;
use super::{HidClaim, Injector, InputError};
use crate::keymap::Program;

const CREATE_NEW_PROCESS_GROUP: u32 = 0x0000_0200;
const CREATE_NO_WINDOW: u32 = 0x0800_0000;

pub const APPLESCRIPT_RUNNER: Option<&str> = None;
pub const HID_DENIED_REMEDY: &str = "allow the device in any security software that guards USB";

pub fn open_injector() -> Result<Box<dyn Injector>, InputError> {
    let message = "keystrokes can only be sent on Linux; bind a command instead";
    Err(InputError::Unavailable(message.to_owned()))
}

pub fn open_url(url: &str) -> Program {
    Program::new("rundll32", vec!["url.dll,FileProtocolHandler".to_owned(), url.to_owned()])
}

/// Windows has no program that shows a notification; prompts show in the HUD alone.
pub fn notification(_title: &str, _body: &str) -> Option<Program> {
    None
}

/// A device's path is no file here, so there is nothing to lock.
pub fn claim_hid(_path: &str) -> io::Result<HidClaim> {
    Ok(None)
}

/// The codes are ERROR_ACCESS_DENIED and ERROR_SHARING_VIOLATION.
pub fn hid_error_kind(message: &str) -> ErrorKind {
    super::kind_by_words(message, &["(5)", "error 5)"], &["(32)", "error 32)"])
}

/// A device that another program holds is still listed, and fails when it is opened.
pub fn hid_is_taken(_vendor: u16, _product: u16, _interface: i32) -> bool {
    false
}

/// Only listing the devices tells whether they changed.
pub fn device_list_stamp() -> Option<SystemTime> {
    None
}

/// Folders in the user's profile inherit an access list that keeps other users out.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    std::fs::create_dir_all(path)
}

pub fn private_file() -> atomic_write_file::OpenOptions {
    atomic_write_file::OpenOptions::new()
}

/// The user's temporary folder keeps other users out.
pub fn scratch_builder() -> tempfile::Builder<'static, 'static> {
    tempfile::Builder::new()
}

/// A console program cannot be asked from outside its console, so only force does anything.
pub fn end_process(pid: u32, by_force: bool) {
    if by_force {
        _ = Command::new("taskkill").args(["/F", "/PID", &pid.to_string()]).output();
    }
}

pub fn program_names() -> io::Result<Vec<String>> {
    let listed = Command::new("tasklist").args(["/FO", "CSV", "/NH"]).output()?.stdout;
    let name = |line: &str| line.split('"').nth(1).map(str::to_owned);
    Ok(String::from_utf8_lossy(&listed).lines().filter_map(name).collect())
}

pub fn own_group(command: &mut Command) {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW);
}

pub fn kill_group(leader: u32) {
    let mut taskkill = Command::new("taskkill");
    own_group(taskkill.args(["/F", "/T", "/PID", &leader.to_string()]));
    // The process may have ended by itself.
    _ = taskkill.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
}

/// Windows cannot replace a process, so this one ends once the next has started.
pub fn replace_process(command: &mut Command) -> io::Result<()> {
    command.spawn().map(drop)
}

/// Windows has no FIFOs.
pub fn await_next_writer(_path: &Path, _ended: File) -> io::Result<Option<File>> {
    Ok(None)
}

/// The console events that ask the daemon to quit.
pub struct Signals(tokio::signal::windows::CtrlC, tokio::signal::windows::CtrlClose);

impl Signals {
    pub fn listen() -> io::Result<Signals> {
        Ok(Signals(tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_close()?))
    }

    pub async fn quit(&mut self) {
        tokio::select! {
            _ = self.0.recv() => {}
            _ = self.1.recv() => {}
        }
    }
}
