//! Everything that depends on the operating system. The rest of the crate is the same code
//! on every one.

mod cells;
mod clipboard;
mod device_scan;
mod elements;
mod input;
mod memory;
mod person;
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Wayland uses all formats"))]
mod raster;
mod screen;
mod session;
mod windowing;

#[cfg(not(target_os = "macos"))]
mod defaults;
#[cfg(not(target_os = "linux"))]
mod hid_error;
#[cfg(not(target_os = "linux"))]
mod microphone;
#[cfg(any(test, not(target_os = "linux")))]
#[cfg_attr(target_os = "linux", allow(dead_code, reason = "only tests use it on this OS"))]
mod resample;
#[cfg(unix)]
mod unix;
#[cfg(not(target_os = "linux"))]
mod unsupported;
#[cfg(any(test, not(target_os = "linux")))]
#[cfg_attr(target_os = "linux", allow(dead_code, reason = "only tests use it on this OS"))]
mod xa11y;

#[cfg(test)]
mod behaviour;
#[cfg(all(test, target_os = "linux"))]
#[allow(dead_code, reason = "only tests use it on this OS")]
#[path = "macos/rules/mod.rs"]
mod macos_rules;
#[cfg(all(test, target_os = "linux"))]
#[allow(dead_code, reason = "only tests use it on this OS")]
#[path = "windows/rules/mod.rs"]
mod windows_rules;

#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(target_os = "macos", path = "macos/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod os;

use std::io;

pub use cells::{CellRange, TableShape};
pub use clipboard::{Clipboard, MAX_CLIPBOARD_BYTES};
pub use device_scan::DeviceScan;
pub use elements::{
    Element, ElementAction, ElementHandle, ElementProvider, ElementStates, ElementTree,
    MAX_ELEMENTS, MAX_TEXT, RefreshScope, TextRun,
};
pub use input::{
    BusyReason, Injector, InjectorBackend, InputCode, InputError, InputRequirement, InputResult,
    Stroke, tap_strokes,
};
pub use memory::{trim_heap, use_single_malloc_arena};
pub use os::{
    ACCESSIBILITY_ENV, APPLESCRIPT_RUNNER, HID_DENIED_REMEDY, KillOnExit, ProcessGroup,
    SERIAL_DENIED_REMEDY, ScreenLock, ShutdownSignals, ask_for_permissions, buffer_keys,
    can_list_serial_ports, check_no_input_method, claim_hid, count_accessible_apps,
    create_private_dir, hid_api, hid_error_kind, hid_is_claimed_by_libusb, installed_apps,
    is_being_written, is_in_process_group, login_time, lower_thread_priority, may_prompt,
    notification_command, open_elements, open_injector, open_url_command, permissions,
    private_file_options, raise_fd_limit, read_clipboard, replace_process, running_program_names,
    self_test_editor, serial_interface_name, set_new_process_group, status_notification_command,
    terminate_process, wait_for_next_writer, watch_escape, watch_person, with_main_loop,
    write_clipboard,
};
pub use person::{KeyBuffer, PersonInput, PersonWatcher};
pub use screen::{FallbackLayout, KeyPurpose, KeyboardLayout, LazyScreen, Screen};
pub use session::SessionVariables;
pub use windowing::{InstalledApp, Window, WindowChange, WindowId, WindowKind, WindowSystem};
#[cfg(target_os = "linux")]
use {elements::ElementText, windowing::FileArgSlot, windowing::hash_window_id};

/// Blocks until Escape is pressed on any keyboard.
pub type EscapeListener = Box<dyn FnMut() -> InputResult + Send>;

/// Writes the microphone's audio until the reader closes the pipe.
pub type RecordFn = fn(&mut dyn io::Write) -> io::Result<()>;

/// `None`: Linux has recording programs, and a built-in one would have to link a sound library.
#[cfg(target_os = "linux")]
pub const RECORDER: Option<RecordFn> = None;
#[cfg(not(target_os = "linux"))]
pub const RECORDER: Option<RecordFn> = Some(microphone::record);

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
pub fn private_temp_dir() -> io::Result<tempfile::TempDir> {
    os::temp_dir_builder().prefix("padhelm-").tempdir()
}

/// Replaces a file atomically. Only its owner can read it.
pub fn write_private(path: &std::path::Path, content: &[u8]) -> io::Result<()> {
    let mut file = private_file_options().open(path)?;
    io::Write::write_all(&mut file, content)?;
    file.commit()
}
