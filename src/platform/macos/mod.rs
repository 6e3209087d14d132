mod app_queries;
mod apps;
mod ax;
mod capture;
mod cf_values;
mod clipboard;
mod drag;
mod escape;
mod event_tap;
mod hid;
mod injector;
mod keyboard;
mod main_loop;
mod notification;
mod overlay;
mod permissions;
mod rules;
mod screen;
mod shortcuts;
mod windows;
mod workspace;

use std::io;

pub use super::unsupported::*;
pub use app_queries::{count_accessible_apps, open_elements};
pub use apps::{
    ACCESSIBILITY_ENV, installed_apps, is_in_process_group, running_process, self_test_editor,
};
pub use clipboard::{read_clipboard, write_clipboard};
pub use escape::watch_escape;
pub use hid::*;
pub use keyboard::{check_no_input_method, configured_layout, inverts_wheel};
pub use main_loop::with_main_loop;
pub use notification::{notification_command, show_notification};
pub use overlay::open_overlay;
pub use permissions::{ask_for_permissions, permissions};
pub use screen::{ScreenLock, open_screen};
pub use shortcuts::register_shortcuts;

pub use super::unix::*;
use super::{Injector, InputResult};
use crate::program::Program;

const OSASCRIPT: &str = "/usr/bin/osascript";

pub const APPLESCRIPT_RUNNER: Option<&str> = Some(OSASCRIPT);
pub const SERIAL_DENIED_REMEDY: &str = "quit the program that has the port open";

/// A service has no terminal to request the microphone for it, so it needs a usage description.
#[used]
#[unsafe(link_section = "__TEXT,__info_plist")]
static INFO_PLIST: [u8; include_bytes!("../../../launchd/Info.plist").len()] =
    *include_bytes!("../../../launchd/Info.plist");

pub fn open_injector(_grant_file: &std::path::Path) -> InputResult<Box<dyn Injector>> {
    Ok(Box::new(injector::QuartzInjector::open()?))
}

pub fn open_url_command(url: &str) -> Program {
    Program::new(apps::OPEN, vec![url.to_owned()])
}

pub fn running_program_names() -> io::Result<Vec<String>> {
    let listed = std::process::Command::new("/bin/ps").args(["-A", "-o", "comm="]).output()?.stdout;
    Ok(String::from_utf8_lossy(&listed).lines().map(str::to_owned).collect())
}

pub fn can_list_serial_ports() -> bool {
    true
}

/// macOS does not report it with the port.
pub fn serial_interface_name(_port: &str) -> Option<String> {
    None
}

/// Even with the permission, macOS asks now and then whether a program may go on capturing.
pub fn may_prompt() -> bool {
    true
}

/// The system already favours a thread that has been waiting for input.
pub fn lower_thread_priority() {}

/// Threads are left where the system puts them, so all cores count as one.
pub fn current_core() -> usize {
    0
}

pub fn leave_core(_core: usize) {}

pub fn keep_one_core_free() {}

/// macOS does not tell an ordinary user whose a TCP socket is.
pub fn is_from_other_user(_client_port: u16, _port: u16) -> bool {
    false
}

/// macOS has no API for this.
pub fn is_being_written(_path: &std::path::Path) -> bool {
    false
}

/// `/dev/console` changes owner at each login.
pub fn login_time() -> Option<std::time::SystemTime> {
    let changed = std::os::unix::fs::MetadataExt::ctime(&std::fs::metadata("/dev/console").ok()?);
    Some(std::time::UNIX_EPOCH + std::time::Duration::from_secs(changed.try_into().ok()?))
}

pub fn watch_person(_board_name: &'static str) -> InputResult<super::PersonWatcher> {
    use objc2_core_graphics::{CGEventSource, CGEventSourceStateID, CGEventType};
    /// `kCGAnyInputEventType`
    const ANY_INPUT: CGEventType = CGEventType(u32::MAX);
    Ok(super::PersonWatcher::polling(|| {
        let seconds = CGEventSource::seconds_since_last_event_type(
            CGEventSourceStateID::HIDSystemState,
            ANY_INPUT,
        );
        std::time::Duration::try_from_secs_f64(seconds).unwrap_or_default()
    }))
}
