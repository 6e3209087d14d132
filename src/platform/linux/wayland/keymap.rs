//! Generates the keymap of our virtual keyboard. Pure.
//!
//! It is the US layout. Any other character is mapped to the third or fourth level of a letter key,
//! since some programs drop keys that no real keyboard has.

use std::collections::BTreeMap;
use std::fmt::Write;

use xkeysym::Keysym;

use crate::keys::Key;
use crate::platform::os::x11::{RemapPlan, SpareKeycodes, keysym};

const SHIFT: u16 = 42;
/// The position that XKB's own keymaps give to the third level.
const THIRD_LEVEL: u16 = 84;
/// XKB numbers keys as evdev does, plus this.
const KEYCODE_OFFSET: u16 = 8;
const SLOTS: u8 = 52;
#[rustfmt::skip]
const MODIFIERS: [(&str, u32, &[u16]); 5] = [
    ("Shift", 1, &[SHIFT, 54]), ("Control", 4, &[29, 97]), ("Mod1", 8, &[56, 100]),
    ("Mod4", 64, &[125, 126]), ("Mod5", 128, &[THIRD_LEVEL]),
];

#[derive(Default)]
pub struct VirtualKeymap {
    /// Numbered through the letters' third levels, and then their fourth.
    pub slots: SpareKeycodes,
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
    /// The keycodes to press, in order. `None` if it is not mapped yet.
    pub fn positions(&self, key: Key) -> Option<Vec<u16>> {
        key.us_positions().or_else(|| {
            let (letters, slot) =
                (letter_keycodes(), usize::from(self.slots.code_of(keysym(key))?));
            let shift = (slot >= letters.len()).then_some(SHIFT);
            let held = [THIRD_LEVEL].into_iter().chain(shift);
            Some(held.chain([letters[slot % letters.len()]]).collect())
        })
    }

    /// Finds slots for as many of the first `keys` as fit.
    pub fn plan(&self, keys: impl Iterator<Item = Key>) -> RemapPlan {
        let unused = (self.slots.mappings().count() as u8..SLOTS).collect();
        self.slots.plan(keys.filter(|key| key.us_positions().is_none()).map(keysym), unused)
    }

    pub fn to_xkb_text(&self) -> String {
        let third_level = (THIRD_LEVEL, vec![xkeysym::key::ISO_Level3_Shift]);
        let named = Key::all().filter_map(|key| match key {
            Key::Named(named) => Some((named.evdev, vec![named.keysym])),
            Key::Char(_) => None,
        });
        let mut keys: BTreeMap<_, _> = named.chain([third_level]).collect();
        for (c, codes) in us_characters() {
            let levels = keys.entry(codes[codes.len() - 1]).or_insert_with(|| vec![0; 2]);
            levels[codes.len() - 1] = keysym(Key::Char(c));
        }
        let by_slot = BTreeMap::from_iter(self.slots.mappings());
        for (letter, symbol) in letter_keycodes().into_iter().cycle().zip(by_slot.into_values()) {
            keys.entry(letter).or_default().push(symbol);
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
        let map = |keymap: &mut VirtualKeymap, text: &str| {
            let plan = keymap.plan(text.chars().map(Key::Char));
            for (slot, symbol) in plan.changes {
                keymap.slots.insert(slot, symbol, std::time::Instant::now());
            }
            plan.reuses
        };
        let mut keymap = VirtualKeymap::default();
        assert!(!map(&mut keymap, "?é"));
        assert_eq!(keymap.positions(Key::Char('?')), Some(vec![SHIFT, 53]));
        assert_eq!(keymap.positions(Key::Char('é')), Some(vec![THIRD_LEVEL, 30]));
        assert!(keymap.to_xkb_text().contains("key <K30> { [ 0x61, 0x41, 0xe9 ] };"));
        let many = Vec::from_iter(('一'..).take(51));
        assert!(!map(&mut keymap, &String::from_iter(&many)));
        assert_eq!(keymap.positions(Key::Char(many[25])), Some(vec![THIRD_LEVEL, SHIFT, 30]));
        assert!(map(&mut keymap, "ß"));
        assert_eq!(keymap.positions(Key::Char('ß')), Some(vec![THIRD_LEVEL, 30]));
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
