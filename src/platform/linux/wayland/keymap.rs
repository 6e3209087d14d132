//! Generates the keymap of our virtual keyboard. Pure.
//!
//! It is the US layout. Any other character is mapped to the third or fourth level of a letter key,
//! since some programs drop keys that no real keyboard has.

use std::fmt::Write;

use xkeysym::Keysym;

use crate::keys::Key;
use crate::platform::os::x11::keysym;

const SHIFT: u16 = 42;
/// The position that XKB's own keymaps give to the third level.
const THIRD_LEVEL: u16 = 84;
/// XKB numbers keys as evdev does, plus this.
const KEYCODE_OFFSET: u16 = 8;
#[rustfmt::skip]
const MODIFIERS: [(&str, u32, &[u16]); 5] = [
    ("Shift", 1, &[SHIFT, 54]), ("Control", 4, &[29, 97]), ("Mod1", 8, &[56, 100]),
    ("Mod4", 64, &[125, 126]), ("Mod5", 128, &[THIRD_LEVEL]),
];

#[derive(Default)]
pub struct VirtualKeymap {
    extra_chars: Vec<char>,
    /// The slot to reuse next once all are taken.
    next_slot: usize,
}

fn us_characters() -> impl Iterator<Item = (char, Vec<u16>)> {
    ('!'..='~').filter_map(|c| Some((c, Key::Char(c).us_positions()?)))
}

fn letter_keycodes() -> Vec<u16> {
    us_characters().filter(|(c, _)| c.is_ascii_lowercase()).map(|(_, codes)| codes[0]).collect()
}

pub fn modifier_mask(down: impl Iterator<Item = u16>) -> u32 {
    let mask = |code| MODIFIERS.iter().find(|it| it.2.contains(&code)).map_or(0, |it| it.1);
    down.fold(0, |all, code| all | mask(code))
}

/// For each layout of an XKB text keymap, whether it has `c` on a level that a compositor can type.
pub fn groups_with(keymap: &str, c: char) -> Vec<bool> {
    const LEVELS: usize = 3;
    let wanted = keysym(Key::Char(c));
    let name = Keysym::new(wanted).name().and_then(|name| name.strip_prefix("XK_"));
    let is_it = |word: &str| {
        let number = |prefix| u32::from_str_radix(word.strip_prefix(prefix)?, 16).ok();
        Some(word) == name
            || number("0x") == Some(wanted)
            || (word.len() > 4 && number("U") == Some(c.into()))
    };
    let symbols = keymap.split_once("xkb_symbols").map_or("", |parts| parts.1);
    // A keysym list has a space after its `[`; the index in `symbols[1]` does not.
    let lists = |key: &str| {
        let lists = key.split("[ ").skip(1).filter_map(|rest| Some(rest.split_once(']')?.0));
        lists.map(|list| list.split(',').take(LEVELS).map(str::trim).any(is_it)).collect()
    };
    let keys: Vec<Vec<bool>> =
        symbols.split("key <").map(lists).filter(|it: &Vec<bool>| !it.is_empty()).collect();
    let groups = 0..keys.iter().map(Vec::len).max().unwrap_or(0);
    groups.map(|group| keys.iter().any(|key| key[group % key.len()])).collect()
}

/// The layout names in an XKB text keymap.
pub fn group_names(keymap: &str) -> Vec<String> {
    let symbols = keymap.split_once("xkb_symbols").map_or("", |parts| parts.1);
    let lines = symbols.lines().filter(|line| line.trim_start().starts_with("name["));
    lines.filter_map(|line| Some(line.split('"').nth(1)?.to_owned())).collect()
}

impl VirtualKeymap {
    /// The keycodes to press, in order, and whether the keymap had to change for them.
    pub fn map_key(&mut self, key: Key) -> (Vec<u16>, bool) {
        let c = match (key.us_positions(), key) {
            (None, Key::Char(c)) => c,
            (positions, _) => return (positions.unwrap_or_default(), false),
        };
        let letters = letter_keycodes();
        let known = self.extra_chars.iter().position(|&lent| lent == c);
        let slot = known.unwrap_or_else(|| {
            if self.extra_chars.len() < letters.len() * 2 {
                self.extra_chars.push(c);
                return self.extra_chars.len() - 1;
            }
            let slot = self.next_slot;
            self.extra_chars[slot] = c;
            self.next_slot = (slot + 1) % self.extra_chars.len();
            slot
        });
        let shift = (slot >= letters.len()).then_some(SHIFT);
        let held = [THIRD_LEVEL].into_iter().chain(shift);
        (held.chain([letters[slot % letters.len()]]).collect(), known.is_none())
    }

    pub fn to_xkb_text(&self) -> String {
        let third_level = (THIRD_LEVEL, vec![xkeysym::key::ISO_Level3_Shift]);
        let named = Key::all().filter_map(|key| match key {
            Key::Named(named) => Some((named.evdev, vec![named.keysym])),
            Key::Char(_) => None,
        });
        let mut keys: std::collections::BTreeMap<_, _> = named.chain([third_level]).collect();
        for (c, codes) in us_characters() {
            let levels = keys.entry(codes[codes.len() - 1]).or_insert_with(|| vec![0; 2]);
            levels[codes.len() - 1] = keysym(Key::Char(c));
        }
        for (letter, &c) in letter_keycodes().into_iter().cycle().zip(&self.extra_chars) {
            keys.entry(letter).or_default().push(keysym(Key::Char(c)));
        }
        let mut codes = String::new();
        let mut symbols = String::new();
        for (code, levels) in keys {
            let levels: Vec<String> = levels.iter().map(|symbol| format!("{symbol:#x}")).collect();
            _ = writeln!(codes, "<K{code}> = {};", code + KEYCODE_OFFSET);
            _ = writeln!(symbols, "key <K{code}> {{ [ {} ] }};", levels.join(", "));
        }
        for (name, _, members) in MODIFIERS {
            let members: Vec<String> = members.iter().map(|code| format!("<K{code}>")).collect();
            _ = writeln!(symbols, "modifier_map {name} {{ {} }};", members.join(", "));
        }
        format!(
            "xkb_keymap {{\nxkb_keycodes {{\nminimum = 8;\nmaximum = 255;\n{codes}}};\n\
             xkb_types {{ include \"complete\" }};\nxkb_compat {{ include \"complete\" }};\n\
             xkb_symbols {{\n{symbols}}};\n}};\n\0"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_character_keeps_its_slot_until_all_are_taken() {
        let mut keymap = VirtualKeymap::default();
        assert_eq!(keymap.map_key(Key::Char('?')), (vec![SHIFT, 53], false));
        assert_eq!(keymap.map_key(Key::Char('é')), (vec![THIRD_LEVEL, 30], true));
        assert!(keymap.to_xkb_text().contains("key <K30> { [ 0x61, 0x41, 0xe9 ] };"));
        let places: Vec<_> = ('一'..).take(51).map(|c| keymap.map_key(Key::Char(c)).0).collect();
        assert_eq!(places[25], [THIRD_LEVEL, SHIFT, 30]);
        assert!(!keymap.map_key(Key::Char('é')).1);
        assert_eq!(keymap.map_key(Key::Char('ß')), (vec![THIRD_LEVEL, 30], true));
        assert_eq!(['ß', 'é'].map(|c| groups_with(&keymap.to_xkb_text(), c)), [[true], [false]]);
    }

    #[test]
    fn the_layouts_of_a_keymap_are_named() {
        let keymap = "xkb_symbols {\n\tname[Group1]=\"English (US)\";\n\tname[2]=\"Russian\";\n};";
        assert_eq!(group_names(keymap), ["English (US)", "Russian"]);
    }

    #[test]
    fn symbols_are_found_by_name_and_by_number_in_each_layout() {
        let keymap = "xkb_symbols { key <AC01> { symbols[1]= [ a, A, U1E9E, x ], symbols[2]= [ Cyrillic_ef ] }; \
                      key <AE01> { [ 0x31 ] }; };";
        let found = ['a', 'ẞ', 'x', 'ф', '1'].map(|c| groups_with(keymap, c));
        assert_eq!(
            found,
            [[true, false], [true, false], [false, false], [false, true], [true, true]]
        );
    }
}
