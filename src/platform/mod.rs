//! Everything that depends on the operating system. The rest of the crate is the same code
//! on every one.

mod elements;
mod input;
mod memory;
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Wayland has every packing"))]
mod raster;
mod screen;
mod search;
mod session;
mod windowing;

#[cfg(not(target_os = "linux"))]
mod hid_error;
#[cfg(not(target_os = "linux"))]
mod microphone;
#[cfg(not(target_os = "macos"))]
mod plain;
#[cfg(any(test, not(target_os = "linux")))]
#[cfg_attr(target_os = "linux", allow(dead_code, reason = "here it is only tested"))]
mod resample;
#[cfg(unix)]
mod unix;
#[cfg(any(test, not(target_os = "linux")))]
#[cfg_attr(target_os = "linux", allow(dead_code, reason = "here it is only tested"))]
mod xa11y;

#[cfg(test)]
mod behaviour;
#[cfg(all(test, target_os = "linux"))]
#[allow(dead_code, reason = "here it is only tested")]
#[path = "macos/rules/mod.rs"]
mod macos_rules;
#[cfg(all(test, target_os = "linux"))]
#[allow(dead_code, reason = "here it is only tested")]
#[path = "windows/rules/mod.rs"]
mod windows_rules;

#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(target_os = "macos", path = "macos/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod os;

use std::io;

pub use elements::{Deed, Element, Elements, Handle, MAX_ELEMENTS, MAX_TEXT, Reread, States, Tree};
pub use input::{BackEnd, Code, Injector, InputError, InputResult, Need, Stroke, Wait, tapping};
pub use memory::{give_memory_back, use_one_heap};
pub use os::{
    ACCESSIBLE_ENVIRONMENT, APPLESCRIPT_RUNNER, Group, HID_DENIED_REMEDY, Lifeline,
    SERIAL_DENIED_REMEDY, ScreenLock, Signals, allow_many_clients, ask_for_permissions,
    await_next_writer, can_list_serial_ports, check_no_input_method, claim_hid,
    count_accessible_apps, create_private_dir, end_process, give_way, hid_api, hid_error_kind,
    hid_is_taken, installed_apps, is_being_written, is_in_group, login_time, may_prompt,
    notification, open_elements, open_injector, open_url, own_group, permissions, private_file,
    program_names, replace_process, self_test_editor, serial_interface_name, watch_escape,
    with_main_loop,
};
pub use screen::{Keyboard, Presumed, Purpose, Screen, Sight};
pub use search::Search;
pub use session::SessionVariables;
pub use windowing::{App, Kind, Window, WindowId, Windows};
#[cfg(target_os = "linux")]
use {elements::Text, windowing::FileSlot, windowing::id_from};

/// Blocks until Escape is pressed on any keyboard.
pub type NextEscape = Box<dyn FnMut() -> InputResult + Send>;

/// Writes the microphone's audio until the reader closes the pipe.
pub type Recorder = fn(&mut dyn io::Write) -> io::Result<()>;

/// `None`: Linux has recording programs, and a built-in one would have to link a sound library.
#[cfg(target_os = "linux")]
pub const RECORDER: Option<Recorder> = None;
#[cfg(not(target_os = "linux"))]
pub const RECORDER: Option<Recorder> = Some(microphone::record);

/// A system permission that the user has to grant.
pub struct Permission {
    pub name: &'static str,
    /// `None` if the user has not been asked yet.
    pub is_granted: Option<bool>,
    pub needed_for: &'static str,
    pub remedy: String,
}

/// Keeps other padhelm daemons off a HID device for as long as it lives.
pub type HidClaim = Option<std::fs::File>;

/// How messages name the udev rules, so that `padhelm doctor` can add the line that installs them.
pub const UDEV_RULES: &str = "padhelm's udev rules";

/// A folder that only its owner can read, and that is deleted when this is dropped.
pub fn private_scratch() -> io::Result<tempfile::TempDir> {
    os::scratch_builder().prefix("padhelm-").tempdir()
}

/// Replaces a file atomically. Only its owner can read it.
pub fn write_private(path: &std::path::Path, content: &[u8]) -> io::Result<()> {
    let mut file = private_file().open(path)?;
    io::Write::write_all(&mut file, content)?;
    file.commit()
}
