mod apps;
mod atspi;
mod bus;
mod caps_lock;
mod clipboard;
mod desktop_entries;
mod devices;
mod files;
mod gnome;
mod gtk_menu;
mod hid;
mod input_method;
mod local_runtime;
mod lock;
mod png;
mod portal;
mod scheduling;
mod socket_owner;
mod theme;
mod uinput;
mod wayland;
mod x11;

use std::env;
use std::path::Path;

pub use apps::{ACCESSIBILITY_ENV, is_in_process_group, running_process, running_program_names};
pub use atspi::{count_accessible_apps, open_elements};
pub use clipboard::{read_clipboard, write_clipboard};
pub use desktop_entries::installed_apps;
pub use devices::{DeviceWatcher, device_list_stamp};
pub use files::{is_being_written, login_time};
pub use gnome::{desktop_setup_status, set_up_desktop, undo_desktop_setup};
pub use hid::*;
pub use input_method::check_no_input_method;
pub use lock::{LockWatcher, ScreenLock};
pub use scheduling::{current_core, keep_one_core_free, leave_core, lower_thread_priority};
pub use socket_owner::is_from_other_user;

pub use super::defaults::*;
use super::shortcuts::RegisteredShortcuts;
pub use super::unix::*;
use super::{
    EscapeListener, Injector, InputError, InputResult, KeyBuffer, OverlaySurface, PersonWatcher,
    Screen,
};
use crate::keys::Shortcut;
use crate::logging::LogError;
use crate::program::Program;

pub const APPLESCRIPT_RUNNER: Option<&str> = None;
pub const SERIAL_DENIED_REMEDY: &str = HID_DENIED_REMEDY;

fn env_var(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn is_desktop(desktop: &str) -> bool {
    env_var("XDG_CURRENT_DESKTOP").is_some_and(|names| names.split(':').any(|it| it == desktop))
}

enum SessionType {
    Wayland,
    X11,
    None,
}

/// Under Wayland, DISPLAY is XWayland, which reaches only some of the windows.
fn session_type() -> SessionType {
    match (env_var("WAYLAND_DISPLAY"), env_var("DISPLAY")) {
        (Some(_), _) => SessionType::Wayland,
        (None, Some(_)) => SessionType::X11,
        (None, None) => SessionType::None,
    }
}

/// `grant_file` stores the portal's token, so that the person is not asked again on each run.
pub fn open_injector(grant_file: &Path) -> InputResult<Box<dyn Injector>> {
    Ok(Box::new(atspi::LibreOfficeInjector::new(open_keyboard_and_mouse(grant_file)?)))
}

fn open_keyboard_and_mouse(grant_file: &Path) -> InputResult<Box<dyn Injector>> {
    match session_type() {
        SessionType::X11 => return Ok(Box::new(x11::XtestInjector::connect()?)),
        SessionType::Wayland => {
            if let Some(devices) = wayland::WaylandClient::connect()
                .log_err("connecting to Wayland")
                .and_then(wayland::WaylandInjector::create)
            {
                return Ok(Box::new(devices?));
            } else if let Some(shell) = gnome::ShellInjector::connect() {
                return Ok(Box::new(shell));
            } else if let Some(remote) = portal::PortalInjector::open(grant_file) {
                return Ok(Box::new(remote));
            }
        }
        SessionType::None => {
            let both = |error| {
                InputError::Unavailable(format!(
                    "{}. Without a desktop: {error}",
                    no_session_error()
                ))
            };
            return Ok(Box::new(uinput::UinputInjector::create().map_err(both)?));
        }
    }
    tracing::debug!("the desktop offers no way to inject input; trying uinput");
    Ok(Box::new(uinput::UinputInjector::create()?))
}

pub fn open_screen() -> InputResult<Box<dyn Screen>> {
    match session_type() {
        SessionType::X11 => Ok(Box::new(x11::XScreen::connect()?)),
        SessionType::Wayland => Ok(Box::new(wayland::WaylandScreen::connect()?)),
        SessionType::None => Err(no_session_error()),
    }
}

pub fn watch_escape() -> InputResult<EscapeListener> {
    match session_type() {
        SessionType::X11 => Ok(Box::new(x11::watch_escape()?)),
        _ => wayland::watch_shortcut(),
    }
}

fn no_session_error() -> InputError {
    InputError::Unavailable("the daemon was not started in an X11 or Wayland session; run `padhelm restart` in a terminal on the desktop".to_owned())
}

pub fn open_overlay() -> InputResult<Box<dyn OverlaySurface>> {
    match session_type() {
        SessionType::X11 => Ok(Box::new(x11::XOverlay::open()?)),
        SessionType::Wayland => match gnome::ShellConnection::connect() {
            Some(shell) => Ok(Box::new(gnome::ShellOverlay::open(shell)?)),
            None => Ok(Box::new(wayland::LayerOverlay::open()?)),
        },
        SessionType::None => Err(no_session_error()),
    }
}

pub fn register_shortcuts(shortcuts: &[Shortcut]) -> InputResult<RegisteredShortcuts> {
    match session_type() {
        SessionType::X11 => x11::register_shortcuts(shortcuts),
        SessionType::Wayland => match gnome::ShellConnection::connect() {
            Some(shell) => gnome::register_shortcuts(shell, shortcuts),
            None => wayland::register_shortcuts(shortcuts),
        },
        SessionType::None => Err(no_session_error()),
    }
}

/// The keys with which the person interrupts an agent. `None` if this desktop offers none.
pub fn interrupt_keys() -> Option<&'static str> {
    match session_type() {
        SessionType::X11 => Some("Escape"),
        SessionType::Wayland if gnome::ShellConnection::is_offered() => Some("Escape"),
        SessionType::Wayland => wayland::can_add_shortcut().then_some("Super+Shift+Escape"),
        SessionType::None => None,
    }
}

pub fn watch_person(board_name: &'static str) -> InputResult<PersonWatcher> {
    match session_type() {
        SessionType::Wayland => gnome::watch_person().map_or_else(wayland::watch_idle, Ok),
        SessionType::X11 => x11::watch_person(board_name),
        SessionType::None => Err(no_session_error()),
    }
}

pub fn can_buffer_keys() -> bool {
    matches!(session_type(), SessionType::X11)
}

pub fn buffer_keys(board_name: &str) -> InputResult<Box<dyn KeyBuffer>> {
    match session_type() {
        SessionType::X11 => x11::buffer_keys(board_name),
        _ => Err(InputError::Unavailable("only X11 lets a program hold keys back".to_owned())),
    }
}

/// Whether opening the injector or taking a screenshot can show a consent dialog.
pub fn may_prompt() -> bool {
    matches!(session_type(), SessionType::Wayland)
        && wayland::WaylandClient::connect()
            .is_ok_and(|link| wayland::Screencopy::bind(&link).is_none())
        && !gnome::ShellConnection::is_offered()
}

/// Whether sending input can show a consent dialog.
pub use may_prompt as input_may_prompt;

pub fn self_test_editor(file: &Path) -> Option<Vec<String>> {
    #[rustfmt::skip]
    let known: [&[&str]; 7] = [
        &["gnome-text-editor", "--standalone"], &["gedit", "--standalone"], &["kwrite"],
        &["mousepad", "--disable-server"], &["xed", "--standalone"], &["pluma"], &["kate", "--new"],
    ];
    let editor = known.into_iter().find(|editor| which::which(editor[0]).is_ok())?;
    Some(editor.iter().copied().chain([file.to_str()?]).map(str::to_owned).collect())
}

/// The compositor's name for the layout, or else its XKB name and variant: `us`, `de` or
/// `us(dvorak)`.
pub fn configured_layout() -> Option<String> {
    let from_compositor =
        matches!(session_type(), SessionType::Wayland).then(wayland::layout_names);
    if let Some(Ok(names)) = from_compositor
        && !names.is_empty()
    {
        return names.into_iter().find(|name| name != "English (US)").or(Some("us".to_owned()));
    }
    let files = ["/etc/default/keyboard", "/etc/vconsole.conf"];
    let settings = files.map(|path| std::fs::read_to_string(path).unwrap_or_default()).join("\n");
    let setting = |name: &str| {
        let value = settings.lines().find_map(|line| line.trim().strip_prefix(name))?;
        Some(value.trim_matches(['"', '\'']).to_owned()).filter(|value| !value.is_empty())
    };
    let (layout, variant) = match env_var("XKB_DEFAULT_LAYOUT") {
        Some(layout) => (layout, env_var("XKB_DEFAULT_VARIANT")),
        None => (setting("XKBLAYOUT=").or_else(|| setting("KEYMAP="))?, setting("XKBVARIANT=")),
    };
    Some(variant.map_or_else(|| layout.clone(), |variant| format!("{layout}({variant})")))
}

/// The serial library panics without this folder, which some containers lack.
pub fn can_list_serial_ports() -> bool {
    Path::new("/sys/class/tty").is_dir()
}

/// The name that the device reports for the serial port's USB interface.
pub fn serial_interface_name(port: &str) -> Option<String> {
    let name = Path::new(port).file_name()?.to_str()?;
    std::fs::read_to_string(format!("/sys/class/tty/{name}/device/interface")).ok()
}

pub fn open_url_command(url: &str) -> Program {
    // xdg-open may keep running until the browser exits.
    Program::new("xdg-open", vec![url.to_owned()]).detached()
}

/// A notification that replaces the last of its kind, and is not kept in the history.
pub fn status_notification_command(title: &str, body: &str) -> Option<Program> {
    let mut program = notification_command(title, body)?;
    let hints =
        ["--hint=boolean:transient:true", "--hint=string:x-canonical-private-synchronous:padhelm"];
    program.args.splice(..0, hints.map(str::to_owned));
    Some(program)
}

pub fn notification_command(title: &str, body: &str) -> Option<Program> {
    // notify-send interprets backslash escapes in the body, and the desktop interprets markup.
    let body = body.replace('\\', "\\\\").replace('&', "&amp;").replace('<', "&lt;");
    let args = ["--app-name=padhelm", "--", title, &body.replace('>', "&gt;")];
    Some(Program::new("notify-send", args.map(str::to_owned).into()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_notification_body_stays_text() {
        let program = super::notification_command("-t", r"<b>a&b\n").unwrap();
        assert_eq!(program.args[1..], ["--", "-t", r"&lt;b&gt;a&amp;b\\n"]);
    }
}
