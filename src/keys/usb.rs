//! Maps evdev codes to USB HID keyboard usages, which identify key positions.

const FIRST_KEY: u8 = 0x04;
pub const FIRST_MODIFIER: u8 = 0xe0;

/// The evdev code of each usage from 0x04 on. 0 marks one that is not used.
#[rustfmt::skip]
const KEYS: &[u16] = &[
    30, 48, 46, 32, 18, 33, 34, 35, 23, 36, 37, 38, 50, // a to m
    49, 24, 25, 16, 19, 31, 20, 22, 47, 17, 45, 21, 44, // n to z
    2, 3, 4, 5, 6, 7, 8, 9, 10, 11, // 1 to 0
    28, 1, 14, 15, 57, // enter, escape, backspace, tab, space
    12, 13, 26, 27, 43, 0, 39, 40, 41, 51, 52, 53, 58, // the marks, caps lock
    59, 60, 61, 62, 63, 64, 65, 66, 67, 68, 87, 88, // f1 to f12
    99, 70, 119, 110, 102, 104, 111, 107, 109, 106, 105, 108, 103, // print screen to up
    69, 98, 55, 74, 78, 96, 79, 80, 81, 75, 76, 77, 71, 72, 73, 82, 83, // the keypad
    86, 127, 0, 0, // ISO's extra key, menu
    183, 184, 185, 186, 187, 188, 189, 190, 191, 192, 193, 194, // f13 to f24
];
/// Ctrl, Shift, Alt and Super on the left, then on the right.
const MODIFIERS: &[u16] = &[29, 42, 56, 125, 97, 54, 100, 126];
/// The extra keys of Japanese and Brazilian keyboards.
const INTERNATIONAL: [(u8, u16); 2] = [(0x87, 89), (0x89, 124)];

/// Returns `None` for a key that a plain USB keyboard lacks, such as a media key.
pub fn usage(evdev: u16) -> Option<u8> {
    let run = |codes: &'static [u16], first: u8| {
        codes.iter().enumerate().map(move |(index, &code)| (first + index as u8, code))
    };
    let mut all = run(KEYS, FIRST_KEY).chain(run(MODIFIERS, FIRST_MODIFIER)).chain(INTERNATIONAL);
    all.find(|&(_, code)| code == evdev && code != 0).map(|(usage, _)| usage)
}

#[cfg(test)]
mod tests {
    use crate::keys::Key;

    #[test]
    fn keys_have_the_usages_of_the_usb_tables() {
        let usage = |name| super::usage(*Key::from_name(name)?.us_positions()?.last()?);
        #[rustfmt::skip]
        let known = [
            ("a", 0x04), ("z", 0x1d), ("0", 0x27), ("enter", 0x28), ("backslash", 0x31),
            ("semicolon", 0x33), ("slash", 0x38), ("f12", 0x45), ("insert", 0x49), ("up", 0x52),
            ("kp_decimal", 0x63), ("menu", 0x65), ("f24", 0x73), ("shift", 0xe1), ("alt_gr", 0xe6),
        ];
        for (name, expected) in known {
            assert_eq!(usage(name), Some(expected), "{name}");
        }
        assert_eq!(usage("play_pause"), None);
    }
}
