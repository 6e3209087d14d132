//! Writes keysyms into the keyboards' keymaps.

use x11rb::connection::{Connection, RequestConnection};
use x11rb::protocol::xinput::DeviceType;
use x11rb::protocol::xkb::{self, ConnectionExt as _, KeySymMap, MapPart, SetMapFlags};
use x11rb::rust_connection::RustConnection;

use super::devices;
use crate::logging::LogError;
use crate::platform::InputResult;

/// Replaces the keys from `first` on.
pub fn set_keys(
    x: &RustConnection,
    device: u16,
    flags: SetMapFlags,
    first: u8,
    keys: Vec<KeySymMap>,
) -> InputResult {
    let setup = x.setup();
    let count = keys.len() as u8;
    let symbols = keys.iter().map(|it| it.syms.len() as u16).sum();
    let keys = xkb::SetMapAux::new().syms(keys);
    // The zeros leave the types, actions, behaviours and modifier maps as they are.
    #[rustfmt::skip]
    x.xkb_set_map(
        device, flags, setup.min_keycode, setup.max_keycode, 0, 0, first, count, symbols,
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0u16.into(), &keys,
    )?;
    Ok(())
}

/// Sets or clears each keycode's keysym on every keyboard, since apps see the keymap of the one
/// used last. Sends one request per keyboard, since each request makes every app reload the keymap.
pub fn set_on_all_keyboards(x: &RustConnection, changes: &[(u8, Option<u32>)]) -> InputResult {
    let codes = || changes.iter().map(|change| change.0);
    let Some((first, last)) = codes().min().zip(codes().max()) else { return Ok(()) };
    let kinds = [DeviceType::SLAVE_KEYBOARD, DeviceType::MASTER_KEYBOARD];
    for kind in kinds {
        for device in devices(x, kind, |_| true)? {
            let request = xkb::GetMapRequest {
                device_spec: device,
                partial: MapPart::KEY_SYMS,
                first_key_sym: first,
                n_key_syms: last - first + 1,
                ..<_>::default()
            };
            // The keyboard may just have been unplugged.
            let reply =
                x.send_trait_request_with_reply(request)?.reply().log_err("reading a keymap");
            let Some(mut keys) = reply.and_then(|reply| reply.map.syms_rtrn) else { continue };
            for (code, key) in (first..=last).zip(&mut keys) {
                if let Some((_, symbol)) = changes.iter().find(|change| change.0 == code) {
                    let count = symbol.is_some().into();
                    let syms = Vec::from_iter(*symbol);
                    *key = KeySymMap { group_info: count, width: count, syms, ..<_>::default() };
                }
            }
            set_keys(x, device, 0u16.into(), first, keys)?;
        }
    }
    Ok(())
}
