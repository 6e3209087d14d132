//! Finds the keys for text and chords under the host's layout. Pure.

use std::collections::BTreeSet;

use crate::keys::{Key, usb};
use crate::platform::{InputCode, InputError, InputResult, KeyPurpose, KeyboardLayout};

const MAX_LISTED_CHARS: usize = 8;

#[derive(Debug, PartialEq)]
pub enum TextSegment {
    /// Text for the board's type command, which presses each character's key on a US layout.
    UsText(String),
    /// Keys to tap, for a character that needs AltGr or a key that US keyboards lack.
    Tap(Vec<InputCode>),
}

fn codes(key: Key, positions: &[u16]) -> Option<Vec<InputCode>> {
    let usages: Option<Vec<u16>> =
        positions.iter().map(|&at| usb::usage(at).map(u16::from)).collect();
    Some(InputCode::for_key(key, &usages?))
}

pub fn resolve(keyboard: &dyn KeyboardLayout, key: Key) -> InputResult<Vec<InputCode>> {
    let positions = keyboard.positions(key, KeyPurpose::Shortcut);
    positions.and_then(|positions| codes(key, &positions)).ok_or_else(|| {
        let why = match key {
            Key::Named(_) => "it has no media keys, nor any that the layout lacks".to_owned(),
            Key::Char(_) => keyboard.missing_key_reason(),
        };
        InputError::Refused(format!("the board cannot press keys like `{key}`: {why}"))
    })
}

/// Refuses a chord whose keys would mean something else under this layout.
pub fn check_chord(keyboard: &dyn KeyboardLayout, keys: &[Key]) -> InputResult {
    let positions = keys.iter().filter_map(|&key| keyboard.positions(key, KeyPurpose::Shortcut));
    let is_foreign = |&key: &Key| {
        matches!(key, Key::Char(c) if c.is_ascii())
            && keyboard.positions(key, KeyPurpose::Text).is_none()
    };
    let why = if keyboard.switches_layout(&positions.flatten().collect::<Vec<_>>()) {
        "its modifiers would switch the keyboard layout"
    } else if !Key::has_command_modifier(keys) && keys.iter().any(is_foreign) {
        "the active keyboard layout has another character on that key"
    } else {
        return Ok(());
    };
    Err(InputError::Refused(format!("the board cannot press this chord: {why}")))
}

fn segment_for(keyboard: &dyn KeyboardLayout, c: char) -> Option<TextSegment> {
    let key = Key::for_char(c);
    let positions = keyboard.positions(key, KeyPurpose::Text)?;
    let is_same_position =
        |&us: &char| Key::for_char(us).us_positions().as_ref() == Some(&positions);
    match [c].into_iter().chain(' '..='~').find(is_same_position) {
        Some(us) => Some(TextSegment::UsText(us.into())),
        None => codes(key, &positions).map(TextSegment::Tap),
    }
}

pub fn check(keyboard: &dyn KeyboardLayout, text: &str) -> InputResult {
    let distinct: BTreeSet<char> = text.chars().collect();
    let unsupported: Vec<char> = distinct
        .into_iter()
        .filter(|&c| segment_for(keyboard, c).is_none())
        .take(MAX_LISTED_CHARS + 1)
        .collect();
    if unsupported.is_empty() {
        Ok(())
    } else {
        Err(unsupported_chars_error(keyboard, &unsupported))
    }
}

pub fn segments(keyboard: &dyn KeyboardLayout, text: &str) -> InputResult<Vec<TextSegment>> {
    let mut runs = Vec::new();
    for c in text.chars() {
        match (
            runs.last_mut(),
            segment_for(keyboard, c).ok_or_else(|| unsupported_chars_error(keyboard, &[c]))?,
        ) {
            (Some(TextSegment::UsText(earlier)), TextSegment::UsText(more)) => {
                earlier.push_str(&more)
            }
            (_, run) => runs.push(run),
        }
    }
    Ok(runs)
}

fn unsupported_chars_error(keyboard: &dyn KeyboardLayout, unsupported: &[char]) -> InputError {
    let mut named: Vec<String> =
        unsupported.iter().take(MAX_LISTED_CHARS).map(|c| format!("{c:?}")).collect();
    if unsupported.len() > MAX_LISTED_CHARS {
        named.push("and more".to_owned());
    }
    let named = named.join(", ");
    let why = keyboard.missing_key_reason();
    InputError::Refused(format!("the board cannot type the characters {named}: {why}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    struct German;

    impl KeyboardLayout for German {
        fn positions(&self, key: Key, _: KeyPurpose) -> Option<Vec<u16>> {
            match key {
                Key::Char('z') => Some(vec![21]),
                Key::Char('Ü') => Some(vec![42, 26]),
                Key::Char('@') => Some(vec![100, 16]),
                Key::Char(_) => None,
                Key::Named(_) => key.us_positions(),
            }
        }
    }

    #[test]
    fn characters_become_whatever_sits_on_their_keys_in_the_us() {
        let at = TextSegment::Tap(vec![InputCode::Modifier(0xe6), InputCode::Key(0x14)]);
        let expected = [TextSegment::UsText("y{\n".into()), at, TextSegment::UsText(" ".into())];
        assert_eq!(segments(&German, "zÜ\n@ ").unwrap(), expected);
    }

    #[test]
    fn a_refusal_names_each_character_once() {
        let message = check(&German, "z→z→世").unwrap_err().to_string();
        assert!(message.contains("characters '→', '世':"), "{message}");
    }
}
