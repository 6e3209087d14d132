//! The user's mouse button mapping, as set for a left-handed mouse or a reversed wheel.

use x11rb::protocol::xinput::{self, ConnectionExt as _};
use x11rb::protocol::xproto::ConnectionExt as _;
use x11rb::rust_connection::RustConnection;

use super::devices;
use crate::platform::InputResult;

/// The device's own map and then the core pointer's, which the server applies in that order.
pub struct ButtonMap([Vec<u8>; 2]);

impl ButtonMap {
    /// Reads the maps for the first mouse whose name matches.
    pub fn read(x: &RustConnection, matches_name: impl Fn(&str) -> bool) -> InputResult<ButtonMap> {
        let shared = x.get_pointer_mapping()?;
        let mice = devices(x, xinput::DeviceType::SLAVE_POINTER, matches_name)?;
        let own = match mice.first().and_then(|&id| u8::try_from(id).ok()) {
            Some(id) => x.xinput_get_device_button_mapping(id)?.reply()?.map,
            None => Vec::new(),
        };
        Ok(ButtonMap([own, shared.reply()?.map]))
    }

    /// The button to press so that apps get `wanted`.
    pub fn physical(&self, wanted: u8) -> Option<u8> {
        let through = |button: u8, map: &Vec<u8>| {
            button.checked_sub(1).and_then(|at| map.get(usize::from(at))).map_or(button, |it| *it)
        };
        let mut buttons = [wanted].into_iter().chain(1..=self.0[1].len() as u8);
        buttons.find(|&button| self.0.iter().fold(button, through) == wanted)
    }
}

/// GNOME and KDE have libinput swap the buttons, before the server sees them.
pub fn is_left_handed(
    x: &RustConnection,
    matches_name: impl Fn(&str) -> bool,
) -> InputResult<bool> {
    let name = x.intern_atom(false, b"libinput Left Handed Enabled")?.reply()?.atom;
    let Some(&mouse) = devices(x, xinput::DeviceType::SLAVE_POINTER, matches_name)?.first() else {
        return Ok(false);
    };
    let setting = x.xinput_xi_get_property(mouse, false, name, 0, 0, 1)?.reply()?;
    Ok(setting.items.as_data8().is_some_and(|bytes| bytes.first() == Some(&1)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_maps_are_undone() {
        let plain = vec![1, 2, 3];
        let swapped = vec![3, 2, 1];
        assert_eq!(ButtonMap([plain.clone(), swapped.clone()]).physical(1), Some(3));
        assert_eq!(ButtonMap([swapped.clone(), swapped]).physical(1), Some(1));
        assert_eq!(ButtonMap([plain, vec![1, 0, 3]]).physical(2), None);
    }
}
