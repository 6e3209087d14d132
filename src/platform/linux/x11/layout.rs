//! Finds the key and modifiers that produce a keysym in an XKB keymap. Pure.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use x11rb::protocol::xkb::{GetMapReply, GetStateReply, KeyModMap, KeySymMap, KeyType};
use x11rb::protocol::xproto::ModMask;
use xkeysym::{Keysym, key as sym};

use crate::keys::Key;

/// Higher keycodes include rare duplicates of ordinary keys, such as the numpad's parentheses.
const LAST_ORDINARY_KEYCODE: u8 = 94;
/// An X keycode is the evdev code plus this.
pub const KEYCODE_OFFSET: u16 = 8;
/// From `1` to `/` on a US keyboard.
pub const CHARACTER_KEYS: RangeInclusive<u8> = 10..=61;

/// The keys and lock state that produce a keysym.
#[derive(Debug, Default, PartialEq)]
pub struct KeycodeSequence {
    /// The layout group to switch to, if the active one does not serve.
    pub group: Option<u8>,
    pub needs_num_lock: bool,
    /// The keycodes to press, in order.
    pub codes: Vec<u16>,
}

type Keycodes = Vec<u16>;

#[derive(Default)]
pub struct XkbLayout {
    modmap: Vec<KeyModMap>,
    types: Vec<KeyType>,
    keys: Vec<(u8, KeySymMap)>,
    /// Each way to reach a level: the modifier keys to hold, and the mask they make.
    levels: Vec<(Vec<u8>, u16)>,
    /// Every character in the layout, so that a missing one is rejected without a search.
    characters: HashSet<char>,
    /// What `find` has returned, since its search would be a third of a key press's time.
    found: RefCell<HashMap<(Key, XkbLocks), Option<Keycodes>>>,
    /// Whether each group has Latin letters, which every key press asks.
    latin_groups: OnceCell<Vec<bool>>,
}

/// The part of the keyboard's state that decides which keysym a key produces.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct XkbLocks {
    pub group: u8,
    pub mods: u16,
}

impl XkbLocks {
    pub fn without_caps(state: &GetStateReply) -> XkbLocks {
        let mods = u16::from(state.locked_mods) & !u16::from(ModMask::LOCK);
        XkbLocks { group: state.group.into(), mods }
    }
}

pub fn keysym(key: Key) -> u32 {
    match key {
        Key::Named(named) => named.keysym,
        // `from_char` knows the older keysyms, which more programs understand.
        Key::Char(c) => match Keysym::from_char(c) {
            Keysym::NoSymbol => unicode_keysym(c),
            known => known.raw(),
        },
    }
}

pub fn unicode_keysym(c: char) -> u32 {
    0x0100_0000 | u32::from(c)
}

/// Whether the key is sent by keycode rather than by keysym, as apps bind it. Layouts give F13 to
/// F24 other keysyms or none, and Num Lock changes the number pad's.
fn is_sent_by_keycode(key: Key) -> bool {
    let Key::Named(named) = key else { return false };
    (sym::F13..=sym::F24).contains(&named.keysym) || Keysym::new(named.keysym).is_keypad_key()
}

fn us_codes(key: Key) -> Option<Vec<u16>> {
    Some(key.us_positions()?.iter().map(|position| position + KEYCODE_OFFSET).collect())
}

/// Returns `keys`, the `CHARACTER_KEYS`, with the US layout appended as group `number`.
pub fn with_us_group(keys: &[KeySymMap], number: u8) -> Vec<KeySymMap> {
    // Key type indices, which are the same in every keymap.
    const TWO_LEVEL: u8 = 1;
    const ALPHABETIC: u8 = 2;
    let extend = |(code, key): (u8, &KeySymMap)| {
        let is_here =
            |c: &char| us_codes(Key::Char(*c)).and_then(|mut it| it.pop()) == Some(code.into());
        let mut us: Vec<char> = ('!'..='~').filter(is_here).collect();
        us.sort_by_key(|&c| us_codes(Key::Char(c)).map(|codes| codes.len()));
        let (Some(&plain), 1..) = (us.first(), key.group_info & 0x0f) else { return key.clone() };
        let width = key.width.max(2);
        let old_width = usize::from(key.width);
        let mut new = KeySymMap { group_info: number + 1, width, ..KeySymMap::default() };
        for group in 0..=number {
            let old = usize::from(effective_group(key.group_info, group).unwrap_or_default());
            let (kind, mut syms) = match group == number {
                true if plain.is_alphabetic() => (ALPHABETIC, Vec::new()),
                true => (TWO_LEVEL, Vec::new()),
                false => (key.kt_index[old], key.syms[old * old_width..][..old_width].to_vec()),
            };
            syms.extend(us.iter().map(|&c| u32::from(c)).filter(|_| group == number));
            syms.resize(width.into(), 0);
            new.kt_index[usize::from(group)] = kind;
            new.syms.extend(syms);
        }
        new
    };
    CHARACTER_KEYS.zip(keys).map(extend).collect()
}

fn keysym_matches(found: u32, key: Key) -> bool {
    let found_sym = Keysym::new(found);
    let wanted = keysym(key);
    match key {
        _ if found == wanted => true,
        // A character can have an older keysym as well as its Unicode one.
        Key::Char(c) => !found_sym.is_keypad_key() && found_sym.key_char() == Some(c),
        // Most layouts outside the US make the right Alt key AltGr.
        Key::Named(_) => wanted == sym::Alt_R && found == sym::ISO_Level3_Shift,
    }
}

impl XkbLayout {
    pub fn new(reply: GetMapReply, can_press: fn(u8) -> bool) -> XkbLayout {
        let mut keys: Vec<(u8, KeySymMap)> =
            (reply.first_key_sym..=u8::MAX).zip(reply.map.syms_rtrn.unwrap_or_default()).collect();
        let modmap = reply.map.modmap_rtrn.unwrap_or_default();
        // AltGr's mask is on a keycode that no real keyboard has, so find key and mask separately.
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
        let symbols = keys.iter().flat_map(|(_, key)| &key.syms);
        let characters = symbols.filter_map(|&symbol| Keysym::new(symbol).key_char()).collect();
        XkbLayout {
            types: reply.map.types_rtrn.unwrap_or_default(),
            keys,
            levels,
            modmap,
            characters,
            found: RefCell::default(),
            latin_groups: OnceCell::new(),
        }
    }

    /// The shortest sequence of keycodes that produces `key`.
    pub fn find(&self, key: Key, locks: XkbLocks) -> Option<Vec<u16>> {
        if matches!(key, Key::Char(c) if !self.characters.contains(&c)) {
            return None;
        }
        self.found
            .borrow_mut()
            .entry((key, locks))
            .or_insert_with(|| self.search(key, locks))
            .clone()
    }

    fn search(&self, key: Key, locks: XkbLocks) -> Option<Vec<u16>> {
        let ways = self.keys.iter().filter_map(|(code, map)| {
            let (held, _) = self.levels.iter().find(|(_, mask)| {
                self.keysym_at(map, locks.group, locks.mods | mask)
                    .is_some_and(|sym| keysym_matches(sym, key))
            })?;
            Some((*code, held))
        });
        let (code, held) =
            ways.min_by_key(|&(code, held)| (code > LAST_ORDINARY_KEYCODE, held.len()))?;
        Some(held.iter().chain([&code]).map(|&code| code.into()).collect())
    }

    fn find_in_groups(
        &self,
        key: Key,
        locks: XkbLocks,
        groups: impl IntoIterator<Item = u8>,
    ) -> Option<KeycodeSequence> {
        groups.into_iter().find_map(|group| {
            let codes = self.find(key, XkbLocks { group, ..locks })?;
            let is_the_same = self.find(key, locks).as_ref() == Some(&codes);
            Some(KeycodeSequence {
                group: (!is_the_same).then_some(group),
                codes,
                ..KeycodeSequence::default()
            })
        })
    }

    /// Searches the active group, and then the first `groups` groups.
    pub fn for_text(&self, key: Key, locks: XkbLocks, groups: u8) -> Option<KeycodeSequence> {
        self.find_in_groups(key, locks, [locks.group].into_iter().chain(0..groups))
    }

    /// Prefers a Latin group: under Cyrillic or Greek, shortcuts use the Latin key positions.
    pub fn for_chord(&self, key: Key, locks: XkbLocks) -> Option<KeycodeSequence> {
        if is_sent_by_keycode(key) {
            let is_digit = matches!(keysym(key), sym::KP_0..=sym::KP_9 | sym::KP_Decimal);
            let needs_num_lock = is_digit && locks.mods & self.num_lock_mask() == 0;
            return Some(KeycodeSequence { group: None, needs_num_lock, codes: us_codes(key)? });
        }
        let groups = [locks.group].into_iter().chain(0..self.group_count());
        let latin = groups.clone().filter(|&group| self.is_latin(group));
        match (us_codes(key), key, latin.clone().next()) {
            (Some(codes), Key::Char(_), None) => {
                Some(KeycodeSequence { codes, ..KeycodeSequence::default() })
            }
            _ => self.find_in_groups(key, locks, latin.chain(groups)),
        }
    }

    pub fn needs_latin_group(&self, key: Key, locks: XkbLocks) -> bool {
        matches!(key, Key::Char(c) if c.is_ascii())
            && !self.latin_groups().contains(&true)
            && self.find(key, locks) != us_codes(key)
    }

    fn latin_groups(&self) -> &[bool] {
        self.latin_groups.get_or_init(|| {
            let keys = || self.keys.iter().map(|(_, key)| key);
            let count = keys().map(|key| key.group_info & 0x0f).max().unwrap_or(1);
            let has_a = |group| keys().any(|key| self.keysym_at(key, group, 0) == Some(sym::a));
            (0..count).map(has_a).collect()
        })
    }

    fn is_latin(&self, group: u8) -> bool {
        self.latin_groups().get(usize::from(group)) == Some(&true)
    }

    pub fn group_count(&self) -> u8 {
        self.latin_groups().len() as u8
    }

    /// The modifier mask that the key sets.
    pub fn mask_of(&self, code: u8) -> u16 {
        self.modmap.iter().find(|it| it.keycode == code).map_or(0, |it| it.mods.into())
    }

    pub fn num_lock_mask(&self) -> u16 {
        let key = self.keys.iter().find(|(_, key)| key.syms.contains(&sym::Num_Lock));
        key.map_or(0, |&(code, _)| self.mask_of(code))
    }

    /// Lock keys do not count.
    pub fn is_modifier(&self, code: u8) -> bool {
        self.first_keysym(code).is_some_and(|symbol| {
            Keysym::new(symbol).is_modifier_key()
                && ![sym::Caps_Lock, sym::Num_Lock].contains(&symbol)
        })
    }

    /// Whether pressing `code` with `held` down switches layouts, as Ctrl+Shift can be set to.
    pub fn switches_group(&self, code: u8, held: u16) -> bool {
        let symbol = self.key(code).and_then(|key| self.keysym_at(key, 0, held));
        held != 0 && matches!(symbol, Some(sym::ISO_Group_Latch..=sym::ISO_Last_Group_Lock))
    }

    pub fn character_keys(&self) -> Vec<KeySymMap> {
        CHARACTER_KEYS.map(|code| self.key(code).cloned().unwrap_or_default()).collect()
    }

    pub fn remove_keycodes(&mut self, codes: &[u8]) {
        self.latin_groups.take();
        self.found.take();
        self.keys.retain(|(code, _)| !codes.contains(code));
    }

    fn key(&self, code: u8) -> Option<&KeySymMap> {
        self.keys.iter().find(|(each, _)| *each == code).map(|(_, key)| key)
    }

    fn keysym_at(&self, key: &KeySymMap, group: u8, mods: u16) -> Option<u32> {
        let group = usize::from(effective_group(key.group_info, group)?);
        let kind = self.types.get(usize::from(*key.kt_index.get(group)?))?;
        let mods = mods & u16::from(kind.mods_mask);
        let entry = kind.map.iter().find(|each| each.active && u16::from(each.mods_mask) == mods);
        let level = entry.map_or(0, |entry| usize::from(entry.level));
        key.syms.get(group * usize::from(key.width) + level).copied()
    }

    /// Keycodes with no keysym, except those that people bind by keycode, such as F19 and F24.
    pub fn unused_keycodes(&self) -> impl Iterator<Item = u8> {
        let blank = self.keys.iter().filter(|(_, key)| key.syms.iter().all(|&sym| sym == 0));
        // Keycode 8 is evdev's "reserved", which some programs drop.
        let is_bindable = |code: u8| Key::all().any(|key| us_codes(key) == Some(vec![code.into()]));
        blank.map(|&(code, _)| code).filter(move |&code| code > 8 && !is_bindable(code))
    }

    pub fn first_keysym(&self, code: u8) -> Option<u32> {
        self.key(code)?.syms.first().copied()
    }
}

/// A key with fewer groups than the keyboard says how to fall back: clamp, redirect or wrap.
fn effective_group(info: u8, group: u8) -> Option<u8> {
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
        assert_eq!(effective_group(0x00, 0), None);
        assert_eq!([0x02, 0x42, 0x92].map(|info| effective_group(info, 2)), [0, 1, 1].map(Some));
    }

    #[test]
    fn a_digit_is_never_taken_from_the_keypad() {
        assert!(
            keysym_matches(sym::_1, Key::Char('1')) && !keysym_matches(sym::KP_1, Key::Char('1'))
        );
        assert!(
            keysym_matches(0x0100_0436, Key::Char('ж'))
                && keysym_matches(sym::Cyrillic_zhe, Key::Char('ж'))
        );
    }
}
