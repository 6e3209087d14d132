//! Everything that depends on the operating system. The rest of the crate is the same code
//! on every one.

mod cells;
mod clipboard;
mod device_scan;
mod elements;
mod input;
#[cfg_attr(windows, path = "windows/interrupt.rs")]
mod interrupt;
mod memory;
mod overlay;
mod person;
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Wayland uses all formats"))]
mod raster;
mod screen;
mod session;
mod shortcuts;
mod windowing;

#[cfg(not(target_os = "macos"))]
mod defaults;
#[cfg(any(not(target_os = "linux"), test))]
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

pub use cells::{CellRange, CellStatus, DocumentTable, TableShape};
pub use clipboard::{Clipboard, MAX_CLIPBOARD_BYTES};
pub use device_scan::DeviceScan;
pub use elements::{
    DOCUMENT_TIMEOUT, Element, ElementAction, ElementHandle, ElementProvider, ElementStates,
    ElementText, ElementTree, MAX_ELEMENTS, MAX_TEXT, RefreshScope, TextRun,
};
pub use input::{
    BusyReason, Injector, InjectorBackend, InputCode, InputError, InputRequirement, InputResult,
    Stroke, tap_strokes,
};
pub use interrupt::{Interrupter, Interruptible, interrupt_pair};
pub use memory::{keep_freed_memory, trim_heap, unmap_unused_code, use_single_malloc_arena};
pub use os::{
    ACCESSIBILITY_ENV, APPLESCRIPT_RUNNER, DeviceWatcher, HID_DENIED_REMEDY, KillOnExit,
    LockWatcher, ProcessGroup, SERIAL_DENIED_REMEDY, ScreenLock, ShutdownSignals,
    ask_for_permissions, buffer_keys, can_buffer_keys, can_list_serial_ports,
    check_no_input_method, claim_hid, count_accessible_apps, create_private_dir, current_core,
    desktop_setup_status, hid_api, hid_error_kind, hid_is_claimed_by_libusb, input_may_prompt,
    installed_apps, interrupt_keys, inverts_wheel, is_being_written, is_from_other_user,
    is_in_process_group, is_named_fifo, keep_one_core_free, leave_core, login_time,
    lower_thread_priority, may_prompt, notification_command, open_elements, open_injector,
    open_overlay, open_url_command, open_without_blocking, permissions, private_file_options,
    raise_fd_limit, read_clipboard, register_shortcuts, replace_process, running_program_names,
    self_test_editor, serial_interface_name, set_new_process_group, set_up_desktop,
    show_notification, status_notification_command, terminate_process, undo_desktop_setup,
    watch_escape, watch_person, with_main_loop, write_clipboard,
};
pub use overlay::{OverlayImage, OverlaySurface};
pub use person::{KeyBuffer, PersonInput, PersonWatcher};
pub use screen::{FallbackLayout, KeyPurpose, KeyboardLayout, LazyScreen, Screen};
pub use session::{DesktopSetup, SessionVariables};
pub use shortcuts::{ShortcutEvent, ShortcutListener};
#[cfg(target_os = "linux")]
use windowing::{FileArgSlot, hash_window_id};
pub use windowing::{
    InstalledApp, Window, WindowChange, WindowId, WindowKind, WindowSystem, file_name,
};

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

pub struct RunningProcess {
    pub pid: u32,
    pub parent: u32,
    /// Its program's file name, which the system may have cut short.
    pub name: String,
}

/// The process itself, then its parent, and so on. Empty if it has ended.
pub fn process_ancestry(pid: u32) -> impl Iterator<Item = RunningProcess> {
    // Reused pids can form a cycle on Windows.
    const MAX_DEPTH: usize = 32;
    std::iter::successors(os::running_process(pid), |it| os::running_process(it.parent))
        .take(MAX_DEPTH)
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
