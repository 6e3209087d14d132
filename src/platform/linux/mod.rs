mod hid;
mod uinput;
mod x11;

use std::env;

pub use hid::*;

pub use super::unix::*;
use super::{Injector, InputError};
use crate::keymap::Program;

pub const APPLESCRIPT_RUNNER: Option<&str> = None;

pub fn open_injector() -> Result<Box<dyn Injector>, InputError> {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    // Under Wayland, DISPLAY is XWayland, whose input reaches only some of the windows.
    if is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY") {
        Ok(Box::new(x11::X11::connect()?))
    } else {
        Ok(Box::new(uinput::Uinput::create()?))
    }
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
