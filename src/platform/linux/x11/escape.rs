//! Hears Escape on any keyboard, without taking the key from the program that has the focus.

use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xinput::{self, ConnectionExt as _, XIEventMask};
use x11rb::protocol::xproto::ConnectionExt as _;

use crate::platform::InputResult;

/// What it gives blocks until the next press of Escape.
pub fn watch_escape() -> InputResult<impl FnMut() -> InputResult + Send> {
    let (connection, root) = super::connect()?;
    let (deviceid, mask) = (xinput::Device::ALL_MASTER.into(), vec![XIEventMask::RAW_KEY_PRESS]);
    connection.xinput_xi_select_events(root, &[xinput::EventMask { deviceid, mask }])?.check()?;
    Ok(move || {
        loop {
            if let Event::XinputRawKeyPress(press) = connection.wait_for_event()? {
                // By meaning, since many people put Escape on Caps Lock.
                let key = connection.get_keyboard_mapping(press.detail as u8, 1)?.reply()?;
                if key.keysyms.first() == Some(&xkeysym::key::Escape) {
                    return Ok(());
                }
            }
        }
    })
}
