//! Virtual keys, and the key combinations that type a character under a layout.

use crate::keys::{Key, NamedKey};

/// Added to a virtual key that needs the extended-key flag, such as right Ctrl.
pub const EXTENDED: u16 = 0x100;
/// Our own codes: Windows has no virtual keys for brightness.
pub const BRIGHTNESS_UP: u16 = 0x200;
pub const BRIGHTNESS_DOWN: u16 = 0x201;
/// Added to a Latin letter's or digit's key, where the layout has another character on it.
pub const LATIN_FALLBACK: u16 = 0x400;
/// Shift, Ctrl, Alt and Win, left and right.
pub const MODIFIERS: [u16; 8] = [SHIFT, 0xa1, CONTROL, 0x1a3, 0xa4, RIGHT_ALT, 0x15b, 0x15c];

const SHIFT: u16 = 0xa0;
const CONTROL: u16 = 0xa2;
const RIGHT_ALT: u16 = 0xa5 | EXTENDED;

#[rustfmt::skip]
const EVDEV_TO_VIRTUAL_KEY: &[(u16, u16)] = &[
    (42, SHIFT), (54, 0xa1), (29, CONTROL), (97, 0x1a3), (56, 0xa4), (100, RIGHT_ALT), // Shift, Ctrl, Alt
    (125, 0x15b), (126, 0x15c), (127, 0x15d), // Win, Menu
    (28, 0x0d), (15, 0x09), (57, 0x20), (1, 0x1b), (14, 0x08), // Enter, Tab, Space, Escape, Backspace
    (111, 0x12e), (110, 0x12d), (102, 0x124), (107, 0x123), (104, 0x121), (109, 0x122), // Delete to Page Down
    (105, 0x125), (103, 0x126), (106, 0x127), (108, 0x128), // the arrows
    (58, 0x14), (69, 0x190), (70, 0x91), (99, 0x12c), (119, 0x13), // the locks, Print, Pause
    (87, 0x7a), (88, 0x7b), // F11, F12
    (82, 0x60), (79, 0x61), (80, 0x62), (81, 0x63), (75, 0x64), (76, 0x65), (77, 0x66), (71, 0x67),
    (72, 0x68), (73, 0x69), (55, 0x6a), (78, 0x6b), (74, 0x6d), (83, 0x6e), (98, 0x16f), (96, 0x10d), // the keypad
    (113, 0x1ad), (114, 0x1ae), (115, 0x1af), (163, 0x1b0), (165, 0x1b1), (166, 0x1b2), (164, 0x1b3), // media
    (225, BRIGHTNESS_UP), (224, BRIGHTNESS_DOWN),
];

pub fn is_shift(key: u16) -> bool {
    MODIFIERS[..2].contains(&key)
}

/// The Latin character of a `LATIN_FALLBACK` key.
pub fn latin_letter(key: u16, is_shifted: bool) -> u16 {
    let capital = key as u8;
    if is_shifted { capital } else { capital.to_ascii_lowercase() }.into()
}

pub fn virtual_key(named: &NamedKey) -> Option<u16> {
    match named.evdev {
        code @ 59..=68 => Some(0x70 + code - 59),
        code @ 183..=194 => Some(0x7c + code - 183),
        code => EVDEV_TO_VIRTUAL_KEY.iter().find(|known| known.0 == code).map(|known| known.1),
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct KeyCombo {
    pub key: u16,
    pub shift: bool,
    pub alt_gr: bool,
}

impl KeyCombo {
    /// Decodes `VkKeyScanEx`: the low byte is the key; the high has 1 Shift, 2 Ctrl and 4 Alt.
    pub fn from_scan(scan: i16) -> Option<KeyCombo> {
        let [key, held] = scan.to_le_bytes();
        let combo = KeyCombo { key: key.into(), shift: held & 1 != 0, alt_gr: held & 6 == 6 };
        matches!(held & !1, 0 | 6).then_some(combo)
    }

    /// Under Cyrillic or Greek, the keys keep their Latin names in shortcuts.
    pub fn by_latin_name(c: char) -> Option<KeyCombo> {
        let combo = KeyCombo { key: c.to_ascii_uppercase() as u16, shift: false, alt_gr: false };
        c.is_ascii_alphanumeric().then_some(combo)
    }

    pub fn virtual_keys(self) -> Vec<u16> {
        let all = [
            (CONTROL, self.alt_gr),
            (RIGHT_ALT, self.alt_gr),
            (SHIFT, self.shift),
            (self.key, true),
        ];
        all.into_iter().filter(|key| key.1).map(|key| key.0).collect()
    }

    /// The evdev codes to press. For character keys, these equal the scan codes.
    pub fn positions(self, scan_code: u32) -> Option<Vec<u16>> {
        let position = match scan_code {
            1..=0x56 => scan_code as u16,
            0x73 => 89,
            0x7d => 124,
            _ => return None,
        };
        let held = [("alt_gr", self.alt_gr), ("shift", self.shift)].into_iter().filter(|it| it.1);
        let held = held.filter_map(|(name, _)| Key::from_name(name)?.us_positions());
        Some(held.flatten().chain([position]).collect())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn virtual_key_of(key: Key) -> Option<u16> {
        if let Key::Named(named) = key { virtual_key(named) } else { None }
    }

    #[test]
    fn every_named_key_has_a_virtual_key_of_its_own() {
        let named: Vec<Key> = Key::all().filter(|key| matches!(key, Key::Named(_))).collect();
        assert_eq!(
            named.iter().map(|&key| virtual_key_of(key).unwrap()).collect::<HashSet<_>>().len(),
            named.len()
        );
        for (name, expected) in [
            ("f1", 0x70),
            ("f12", 0x7b),
            ("f24", 0x87),
            ("kp_7", 0x67),
            ("left", 0x125),
            ("volume_up", 0x1af),
        ] {
            assert_eq!(virtual_key_of(Key::from_name(name).unwrap()), Some(expected), "{name}");
        }
    }

    #[test]
    fn a_german_at_sign_takes_alt_gr_and_a_missing_character_has_no_combo() {
        let at = KeyCombo::from_scan(0x0651).unwrap();
        assert_eq!(
            (at.virtual_keys(), at.positions(0x10)),
            (vec![CONTROL, RIGHT_ALT, 0x51], Some(vec![100, 16]))
        );
        assert_eq!([-1, 0x0251].map(KeyCombo::from_scan), [None; 2]);
        assert_eq!(KeyCombo::by_latin_name('z').unwrap().virtual_keys(), [0x5a]);
    }
}
