//! The X11 back end: sends input through XTEST, and reads the screen and the keyboard state.

mod arrange;
mod buttons;
pub mod clipboard;
mod escape;
mod ibus_pacing;
mod injector;
mod keymap;
mod keysyms;
mod layout;
mod modifiers;
mod offscreen_capture;
mod overlay;
mod person;
mod read_tracker;
mod screen;
mod shortcuts;
mod spare_keycodes;
mod stack;
mod windows;

use std::fmt::Display;

pub use escape::watch_escape;
pub use injector::XtestInjector;
use layout::XkbLayout;
pub use layout::keysym;
pub use overlay::XOverlay;
pub use person::{buffer_keys, watch_person};
pub use read_tracker::KeyReadTracker;
pub use screen::XScreen;
pub use shortcuts::register_shortcuts;
pub use spare_keycodes::{RemapPlan, SpareKeycodes};
use x11rb::connection::{Connection, RequestConnection};
use x11rb::errors::{ConnectionError, ReplyError, ReplyOrIdError};
use x11rb::protocol::Event;
use x11rb::protocol::randr::ConnectionExt as _;
use x11rb::protocol::xinput::{self, ConnectionExt as _};
use x11rb::protocol::xkb::{self, ConnectionExt as _, MapPart};
use x11rb::protocol::xproto::Window;
use x11rb::rust_connection::RustConnection;

use crate::logging::LogError;
use crate::platform::{InputError, InputResult};

const CORE_KEYBOARD: u16 = 0x100;

fn error_message(error: impl Display) -> String {
    format!("the X server cannot be used ({error}): check DISPLAY and XAUTHORITY")
}

/// Logs the failure of a request without a reply, which the server reports as an event.
fn log_error_event(event: &Event) {
    if let Event::Error(error) = event {
        tracing::debug!(?error, "an X request failed");
    }
}

impl From<ConnectionError> for InputError {
    fn from(error: ConnectionError) -> InputError {
        InputError::ConnectionLost(error_message(error))
    }
}

impl From<ReplyError> for InputError {
    fn from(error: ReplyError) -> InputError {
        InputError::ConnectionLost(error_message(error))
    }
}

impl From<ReplyOrIdError> for InputError {
    fn from(error: ReplyOrIdError) -> InputError {
        InputError::ConnectionLost(error_message(error))
    }
}

/// XWayland before version 23 has no extension, and is recognised by its output names.
fn is_xwayland(connection: &RustConnection, root: Window) -> InputResult<bool> {
    let output_name = || {
        let outputs = connection.randr_get_screen_resources_current(root);
        let outputs = outputs.log_err("requesting outputs")?.reply().log_err("listing outputs")?;
        let output =
            connection.randr_get_output_info(*outputs.outputs.first()?, outputs.config_timestamp);
        Some(output.log_err("requesting an output")?.reply().log_err("reading an output")?.name)
    };
    Ok(connection.extension_information("XWAYLAND")?.is_some()
        || output_name().is_some_and(|name| name.starts_with(b"XWAYLAND")))
}

/// Returns the connection and the root window.
fn connect_to_any_server() -> InputResult<(RustConnection, Window)> {
    let (connection, screen) = RustConnection::connect(None)
        .map_err(|error| InputError::Unavailable(error_message(error)))?;
    let root = connection.setup().roots[screen].root;
    Ok((connection, root))
}

/// Refuses XWayland.
fn connect() -> InputResult<(RustConnection, Window)> {
    let (connection, root) = connect_to_any_server()?;
    if is_xwayland(&connection, root)? {
        let message = "DISPLAY is XWayland, which reaches only some of the windows; start padhelm \
                       with WAYLAND_DISPLAY set";
        return Err(InputError::Unavailable(message.to_owned()));
    }
    connection.xkb_use_extension(1, 0)?.reply()?;
    connection.xinput_xi_query_version(2, 2)?.reply()?;
    Ok((connection, root))
}

/// The ids of the input devices of this kind whose names match.
fn devices(
    connection: &RustConnection,
    kind: xinput::DeviceType,
    matches_name: impl Fn(&str) -> bool,
) -> InputResult<Vec<u16>> {
    let mut all = connection.xinput_xi_query_device(xinput::Device::ALL)?.reply()?.infos;
    all.retain(|device| {
        device.type_ == kind && matches_name(&String::from_utf8_lossy(&device.name))
    });
    Ok(all.iter().map(|device| device.deviceid).collect())
}

/// The first matching keyboard, or else the core keyboard. Each keyboard has its own keymap.
fn find_keyboard(
    connection: &RustConnection,
    matches_name: impl Fn(&str) -> bool,
) -> InputResult<u16> {
    let found = devices(connection, xinput::DeviceType::SLAVE_KEYBOARD, matches_name)?;
    Ok(found.first().copied().unwrap_or(CORE_KEYBOARD))
}

fn layout_parts() -> MapPart {
    MapPart::KEY_TYPES | MapPart::KEY_SYMS | MapPart::MODIFIER_MAP
}

fn read_layout(
    connection: &RustConnection,
    keyboard: u16,
    can_press: fn(u8) -> bool,
) -> InputResult<XkbLayout> {
    let request =
        xkb::GetMapRequest { device_spec: keyboard, full: layout_parts(), ..<_>::default() };
    Ok(XkbLayout::new(connection.send_trait_request_with_reply(request)?.reply()?, can_press))
}
