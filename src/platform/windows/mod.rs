mod apps;
mod clipboard;
mod files;
mod hooks;
mod injector;
mod kill_on_exit;
mod layout;
mod lookup;
mod overlay;
mod process;
mod proxy_windows;
mod rules;
mod screen;
mod shortcuts;
mod wide;
mod window_capture;
mod windowing;

use std::fs::File;
use std::io;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::SystemTime;

pub use apps::installed_apps;
pub use clipboard::{read_clipboard, write_clipboard};
pub use files::{is_being_written, login_time};
pub use hooks::watch_escape;
pub use kill_on_exit::KillOnExit;
pub use layout::check_no_input_method;
pub use process::{
    ProcessGroup, is_in_process_group, running_process, running_program_names,
    set_new_process_group, terminate_process,
};
pub use shortcuts::register_shortcuts;
use windows::Win32::Foundation::E_ACCESSDENIED;
use windows::Win32::System::StationsAndDesktops::{
    CloseDesktop, DESKTOP_READOBJECTS, OpenInputDesktop,
};
use windows::Win32::UI::HiDpi::{
    DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2, SetProcessDpiAwarenessContext,
};
use xa11y_core::Provider;
use xa11y_windows::WindowsProvider;

pub use super::defaults::*;
pub use super::unsupported::*;
use super::{ElementProvider, HidClaim, Injector, InputError, InputResult, Screen};
use crate::program::Program;

pub const APPLESCRIPT_RUNNER: Option<&str> = None;
pub const HID_DENIED_REMEDY: &str = "quit the vendor's driver if it runs, and allow the device in any security software that guards USB";
pub const SERIAL_DENIED_REMEDY: &str = "quit the program that has the port open";
/// Empty: apps always expose their controls through UI Automation.
pub const ACCESSIBILITY_ENV: [(&str, &str); 0] = [];

pub fn watch_person(_board_name: &'static str) -> InputResult<super::PersonWatcher> {
    use windows::Win32::System::SystemInformation::GetTickCount;
    use windows::Win32::UI::Input::KeyboardAndMouse::{GetLastInputInfo, LASTINPUTINFO};
    Ok(super::PersonWatcher::polling(|| {
        let mut last = LASTINPUTINFO { cbSize: size_of::<LASTINPUTINFO>() as u32, dwTime: 0 };
        // SAFETY: the struct has its size set, and outlives the call.
        let (is_known, now) = unsafe { (GetLastInputInfo(&mut last).as_bool(), GetTickCount()) };
        let idle_ms = if is_known { now.wrapping_sub(last.dwTime) } else { u32::MAX };
        std::time::Duration::from_millis(idle_ms.into())
    }))
}

/// Without this, Windows scales all coordinates and screenshots on a high-DPI monitor.
fn use_physical_pixels() {
    // SAFETY: it takes a constant, and fails harmlessly once it is set.
    _ = unsafe { SetProcessDpiAwarenessContext(DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2) };
}

pub fn open_overlay() -> InputResult<Box<dyn super::OverlaySurface>> {
    use_physical_pixels();
    Ok(Box::new(overlay::LayeredOverlay::open()?))
}

pub fn open_injector(_grant_file: &Path) -> InputResult<Box<dyn Injector>> {
    use_physical_pixels();
    Ok(Box::new(injector::SendInputInjector::default()))
}

pub fn open_screen() -> InputResult<Box<dyn Screen>> {
    use_physical_pixels();
    Ok(Box::new(screen::WindowsScreen))
}

pub fn open_elements(_: &super::Window, pid: u32) -> InputResult<Box<dyn ElementProvider>> {
    if process::has_higher_integrity(pid) {
        return Err(InputError::Unavailable(
            "the app runs as administrator, and shows padhelm no controls".to_owned(),
        ));
    }
    super::xa11y::open(pid, || Ok(Arc::new(WindowsProvider::new()?)))
}

pub fn count_accessible_apps() -> InputResult<usize> {
    let apps = WindowsProvider::new().and_then(|provider| provider.list_apps());
    Ok(apps
        .map_err(|error| InputError::Unavailable(format!("UI Automation cannot be used: {error}")))?
        .len())
}

#[derive(Default)]
pub struct ScreenLock {}

impl ScreenLock {
    /// The sign-in page and the UAC prompt are on a desktop that we cannot open.
    pub fn is_locked(&mut self) -> bool {
        // SAFETY: the desktop is closed at once.
        let opened = unsafe {
            OpenInputDesktop(<_>::default(), false, DESKTOP_READOBJECTS)
                .and_then(|it| CloseDesktop(it))
        };
        opened.is_err_and(|error| error.code() == E_ACCESSDENIED)
    }
}

/// Windows sets no low limit on sockets.
pub fn raise_fd_limit() {}

/// The system already favours a thread that has been waiting for input.
pub fn lower_thread_priority() {}

/// Threads are left where the system puts them, so all cores count as one.
pub fn current_core() -> usize {
    0
}

pub fn leave_core(_core: usize) {}

pub fn keep_one_core_free() {}

/// Only an administrator can read another user's command lines, so the link stays private.
pub fn is_from_other_user(_client_port: u16, _port: u16) -> bool {
    false
}

pub fn may_prompt() -> bool {
    false
}

pub fn self_test_editor(file: &Path) -> Option<Vec<String>> {
    Some(vec!["notepad.exe".to_owned(), file.to_str()?.to_owned()])
}

/// The layout can always be read here.
pub fn configured_layout() -> Option<String> {
    None
}

pub fn can_list_serial_ports() -> bool {
    true
}

/// Windows names a port after its driver.
pub fn serial_interface_name(_port: &str) -> Option<String> {
    None
}

pub fn open_url_command(url: &str) -> Program {
    Program::new("rundll32", vec!["url.dll,FileProtocolHandler".to_owned(), url.to_owned()])
}

pub fn notification_command(title: &str, body: &str) -> Option<Program> {
    Some(rules::toast::program(title, body))
}

/// A device's path is not a file here, so there is nothing to lock.
pub fn claim_hid(_path: &str) -> io::Result<HidClaim> {
    Ok(None)
}

pub use super::hid_error::windows_kind as hid_error_kind;

/// A device that another program holds is still listed, and fails when it is opened.
pub fn hid_is_claimed_by_libusb(_vendor: u16, _product: u16, _interface: i32) -> bool {
    false
}

/// `None`: changes can be detected only by listing the devices.
pub fn device_list_stamp() -> Option<SystemTime> {
    None
}

/// Folders in the user's profile inherit an access list that keeps other users out.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    std::fs::create_dir_all(path)
}

pub fn private_file_options() -> atomic_write_file::OpenOptions {
    atomic_write_file::OpenOptions::new()
}

/// The user's temporary folder keeps other users out.
pub fn temp_dir_builder() -> tempfile::Builder<'static, 'static> {
    tempfile::Builder::new()
}

/// Windows cannot replace a process, so this one ends once the next has started.
pub fn replace_process(command: &mut Command) -> io::Result<()> {
    command.spawn().map(drop)
}

pub fn open_without_blocking(path: &Path) -> io::Result<File> {
    File::open(path)
}

/// Windows has no FIFOs.
pub fn is_named_fifo(_path: &Path) -> bool {
    false
}

/// The console events that ask the daemon to quit.
pub struct ShutdownSignals(tokio::signal::windows::CtrlC, tokio::signal::windows::CtrlClose);

impl ShutdownSignals {
    pub fn listen() -> io::Result<ShutdownSignals> {
        Ok(ShutdownSignals(
            tokio::signal::windows::ctrl_c()?,
            tokio::signal::windows::ctrl_close()?,
        ))
    }

    /// Waits for an event, and returns whether it was Ctrl-C.
    pub async fn recv(&mut self) -> bool {
        tokio::select! {
            _ = self.0.recv() => true,
            _ = self.1.recv() => false,
        }
    }
}
