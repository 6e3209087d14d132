//! Finds the key and modifiers that give a symbol in an XKB keymap. Pure.

use x11rb::protocol::xkb::{GetMapReply, GetStateReply, KeySymMap, KeyType};
use x11rb::protocol::xproto::ModMask;
use xkeysym::{Keysym, key as sym};

use crate::keys::Key;

/// Past this keycode come exotic twins of ordinary keys, such as the keypad's parentheses.
const LAST_ORDINARY_KEYCODE: u8 = 94;

pub struct Layout {
    types: Vec<KeyType>,
    keys: Vec<(u8, KeySymMap)>,
    /// Each way to reach a level: the modifier keys to hold, and the mask they make.
    levels: Vec<(Vec<u8>, u16)>,
}

/// The part of the keyboard's state that decides what a key gives.
#[derive(Clone, Copy)]
pub struct Locks {
    pub group: u8,
    pub mods: u16,
}

impl Locks {
    pub fn without_caps(state: &GetStateReply) -> Locks {
        let mods = u16::from(state.locked_mods) & !u16::from(ModMask::LOCK);
        Locks { group: state.group.into(), mods }
    }
}

pub fn keysym(key: Key) -> u32 {
    match key {
        Key::Named(named) => named.keysym,
        // `from_char` knows the older keysyms, which more programs understand.
        Key::Char(c) => match Keysym::from_char(c) {
            Keysym::NoSymbol => 0x0100_0000 | u32::from(c),
            known => known.raw(),
        },
    }
}

fn gives(found: u32, key: Key) -> bool {
    let (found_sym, wanted) = (Keysym::new(found), keysym(key));
    match key {
        _ if found == wanted => true,
        // A character can have an older keysym as well as its Unicode one.
        Key::Char(c) => !found_sym.is_keypad_key() && found_sym.key_char() == Some(c),
        // Most layouts outside the US make the right Alt key AltGr.
        Key::Named(_) => wanted == sym::Alt_R && found == sym::ISO_Level3_Shift,
    }
}

impl Layout {
    pub fn new(reply: GetMapReply, can_press: fn(u8) -> bool) -> Layout {
        let mut keys: Vec<(u8, KeySymMap)> =
            (reply.first_key_sym..=u8::MAX).zip(reply.map.syms_rtrn.unwrap_or_default()).collect();
        let modmap = reply.map.modmap_rtrn.unwrap_or_default();
        // AltGr's mask stands on a keycode that no real keyboard has, so each is sought alone.
        let modifier = |wanted: u32| {
            let giving = keys.iter().filter(|(_, key)| key.syms.first() == Some(&wanted));
            let mut codes = giving.map(|&(code, _)| code);
            let entry =
                codes.clone().find_map(|code| modmap.iter().find(|it| it.keycode == code))?;
            Some((codes.find(|&code| can_press(code))?, u16::from(entry.mods)))
        };
        let mut levels = vec![(Vec::new(), 0)];
        for (code, own) in [sym::Shift_L, sym::ISO_Level3_Shift].into_iter().filter_map(modifier) {
            for (codes, mask) in levels.clone() {
                levels.push(([codes, vec![code]].concat(), mask | own));
            }
        }
        keys.retain(|&(code, _)| can_press(code));
        Layout { types: reply.map.types_rtrn.unwrap_or_default(), keys, levels }
    }

    /// The keycodes to press, in order, by the way that needs the fewest.
    pub fn find(&self, key: Key, locks: Locks) -> Option<Vec<u16>> {
        let ways = self.keys.iter().filter_map(|(code, map)| {
            let (held, _) = self.levels.iter().find(|(_, mask)| {
                self.symbol(map, locks.group, locks.mods | mask).is_some_and(|sym| gives(sym, key))
            })?;
            Some((*code, held))
        });
        let (code, held) =
            ways.min_by_key(|&(code, held)| (code > LAST_ORDINARY_KEYCODE, held.len()))?;
        Some(held.iter().chain([&code]).map(|&code| code.into()).collect())
    }

    /// Under Cyrillic or Greek, programs take a shortcut's letter from the Latin group.
    pub fn find_in_any_group(&self, key: Key, locks: Locks) -> Option<Vec<u16>> {
        let mut groups = [locks.group].into_iter().chain(0..4);
        groups.find_map(|group| self.find(key, Locks { group, ..locks }))
    }

    fn symbol(&self, key: &KeySymMap, group: u8, mods: u16) -> Option<u32> {
        let group = usize::from(group_on_key(key.group_info, group)?);
        let kind = self.types.get(usize::from(*key.kt_index.get(group)?))?;
        let mods = mods & u16::from(kind.mods_mask);
        let entry = kind.map.iter().find(|each| each.active && u16::from(each.mods_mask) == mods);
        let level = entry.map_or(0, |entry| usize::from(entry.level));
        key.syms.get(group * usize::from(key.width) + level).copied()
    }

    /// Keycodes that give nothing.
    pub fn unused(&self) -> impl Iterator<Item = u8> {
        let blank = self.keys.iter().filter(|(_, key)| key.syms.iter().all(|&sym| sym == 0));
        // Keycode 8 is evdev's "reserved", which some programs drop.
        blank.map(|&(code, _)| code).filter(|&code| code > 8)
    }

    pub fn first_symbol(&self, code: u8) -> Option<u32> {
        self.keys.iter().find(|(each, _)| *each == code)?.1.syms.first().copied()
    }
}

/// A key with fewer groups than the keyboard says how to fall back: clamp, redirect or wrap.
fn group_on_key(info: u8, group: u8) -> Option<u8> {
    let count = info & 0x0f;
    let last = count.checked_sub(1)?;
    Some(match info & 0xc0 {
        _ if group < count => group,
        0x40 => last,
        0x80 => Some((info >> 4) & 3).filter(|&target| target < count).unwrap_or(0),
        _ => group % count,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_group_wraps_clamps_or_redirects() {
        assert_eq!(group_on_key(0x00, 0), None);
        assert_eq!([0x02, 0x42, 0x92].map(|info| group_on_key(info, 2)), [0, 1, 1].map(Some));
    }

    #[test]
    fn a_digit_is_never_taken_from_the_keypad() {
        assert!(gives(sym::_1, Key::Char('1')) && !gives(sym::KP_1, Key::Char('1')));
        assert!(gives(0x0100_0436, Key::Char('ж')) && gives(sym::Cyrillic_zhe, Key::Char('ж')));
    }
}
