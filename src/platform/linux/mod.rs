mod apps;
mod atspi;
mod bus;
mod hid;
mod lock;
mod uinput;
mod x11;

use std::env;

pub use apps::{ACCESSIBLE_ENVIRONMENT, installed_apps, is_in_group};
pub use atspi::{count_accessible_apps, open_elements};
pub use hid::*;
pub use lock::ScreenLock;

pub use super::unix::*;
use super::{Injector, InputError, InputResult, NextEscape, Screen};
use crate::keymap::Program;

pub const APPLESCRIPT_RUNNER: Option<&str> = None;
pub const SERIAL_DENIED_REMEDY: &str =
    "install padhelm's udev rules, with the line that `padhelm doctor` prints";

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// Under Wayland, DISPLAY is XWayland, which reaches only some of the windows.
fn need_x11() -> InputResult {
    if variable("DISPLAY").is_some() && variable("WAYLAND_DISPLAY").is_none() {
        return Ok(());
    }
    let message = "the screen and the pointer can be read only in an X11 session, and the daemon \
                   was not started in one";
    Err(InputError::Unavailable(message.to_owned()))
}

pub fn open_injector() -> InputResult<Box<dyn Injector>> {
    match need_x11() {
        Ok(()) => Ok(Box::new(x11::Xtest::connect()?)),
        Err(_) => Ok(Box::new(uinput::Uinput::create()?)),
    }
}

pub fn open_screen() -> InputResult<Box<dyn Screen>> {
    need_x11()?;
    Ok(Box::new(x11::XScreen::connect()?))
}

pub fn watch_escape() -> InputResult<NextEscape> {
    need_x11()?;
    Ok(Box::new(x11::watch_escape()?))
}

/// With its variant, if it has one: `us`, `de` or `us(dvorak)`.
pub fn configured_layout() -> Option<String> {
    let files = ["/etc/default/keyboard", "/etc/vconsole.conf"];
    let settings = files.map(|path| std::fs::read_to_string(path).unwrap_or_default()).join("\n");
    let setting = |name: &str| {
        let value = settings.lines().find_map(|line| line.trim().strip_prefix(name))?;
        Some(value.trim_matches(['"', '\'']).to_owned()).filter(|value| !value.is_empty())
    };
    let (layout, variant) = match variable("XKB_DEFAULT_LAYOUT") {
        Some(layout) => (layout, variable("XKB_DEFAULT_VARIANT")),
        None => (setting("XKBLAYOUT=").or_else(|| setting("KEYMAP="))?, setting("XKBVARIANT=")),
    };
    Some(variant.map_or_else(|| layout.clone(), |variant| format!("{layout}({variant})")))
}

/// The kernel keeps the first 15 bytes of each.
pub fn program_names() -> std::io::Result<Vec<String>> {
    let processes = std::fs::read_dir("/proc")?.flatten();
    Ok(processes.filter_map(|it| std::fs::read_to_string(it.path().join("comm")).ok()).collect())
}

/// The serial library panics without this folder, which some containers lack.
pub fn can_list_serial_ports() -> bool {
    std::path::Path::new("/sys/class/tty").is_dir()
}

/// What the device calls the USB interface behind a serial port.
pub fn serial_interface_name(port: &str) -> Option<String> {
    let name = std::path::Path::new(port).file_name()?.to_str()?;
    std::fs::read_to_string(format!("/sys/class/tty/{name}/device/interface")).ok()
}

pub fn open_url(url: &str) -> Program {
    // xdg-open can stay for as long as the browser does.
    Program { limit: None, ..Program::new("xdg-open", vec![url.to_owned()]) }
}

pub fn notification(title: &str, body: &str) -> Option<Program> {
    // notify-send reads backslash escapes in the body, and the desktop reads markup.
    let body = body.replace('\\', "\\\\").replace('&', "&amp;").replace('<', "&lt;");
    let args = ["--app-name=padhelm", "--", title, &body.replace('>', "&gt;")];
    Some(Program::new("notify-send", args.map(str::to_owned).into()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_notification_body_stays_text() {
        let program = super::notification("-t", r"<b>a&b\n").unwrap();
        assert_eq!(program.args[1..], ["--", "-t", r"&lt;b&gt;a&amp;b\\n"]);
    }
}
