//! Finds the keys for text and chords under the host's layout. Pure.

use std::collections::BTreeSet;

use crate::keys::{Key, usb};
use crate::platform::{Code, InputError, InputResult, Keyboard, Purpose};

const MAX_NAMED: usize = 8;

#[derive(Debug, PartialEq)]
pub enum Run {
    /// Text for the board's type command, which presses each character's key on a US layout.
    AsInUs(String),
    /// Keys to tap, for a character that needs AltGr or a key that US keyboards lack.
    Tap(Vec<Code>),
}

fn codes(key: Key, positions: &[u16]) -> Option<Vec<Code>> {
    let usages: Option<Vec<u16>> =
        positions.iter().map(|&at| usb::usage(at).map(u16::from)).collect();
    Some(Code::reaching(key, &usages?))
}

pub fn resolve(keyboard: &dyn Keyboard, key: Key) -> InputResult<Vec<Code>> {
    let positions = keyboard.positions(key, Purpose::Shortcut);
    positions.and_then(|positions| codes(key, &positions)).ok_or_else(|| {
        let why = match key {
            Key::Named(_) => "it has no media keys, nor any that the layout lacks".to_owned(),
            Key::Char(_) => keyboard.lack(),
        };
        InputError::Refused(format!("the board cannot press keys like `{key}`: {why}"))
    })
}

/// Refuses a chord whose keys would mean something else under this layout.
pub fn check_chord(keyboard: &dyn Keyboard, keys: &[Key]) -> InputResult {
    let positions = keys.iter().filter_map(|&key| keyboard.positions(key, Purpose::Shortcut));
    let is_foreign = |&key: &Key| {
        matches!(key, Key::Char(c) if c.is_ascii())
            && keyboard.positions(key, Purpose::Text).is_none()
    };
    let why = if keyboard.switches_layout(&positions.flatten().collect::<Vec<_>>()) {
        "its modifiers would switch the keyboard layout"
    } else if !Key::any_is_command(keys) && keys.iter().any(is_foreign) {
        "the active keyboard layout has another character on that key"
    } else {
        return Ok(());
    };
    Err(InputError::Refused(format!("the board cannot press this chord: {why}")))
}

fn run_for(keyboard: &dyn Keyboard, c: char) -> Option<Run> {
    let key = Key::typing(c);
    let positions = keyboard.positions(key, Purpose::Text)?;
    let sits_there = |&us: &char| Key::typing(us).us_positions().as_ref() == Some(&positions);
    match [c].into_iter().chain(' '..='~').find(sits_there) {
        Some(us) => Some(Run::AsInUs(us.into())),
        None => codes(key, &positions).map(Run::Tap),
    }
}

pub fn check(keyboard: &dyn Keyboard, text: &str) -> InputResult {
    let distinct: BTreeSet<char> = text.chars().collect();
    let lacking: Vec<char> = distinct
        .into_iter()
        .filter(|&c| run_for(keyboard, c).is_none())
        .take(MAX_NAMED + 1)
        .collect();
    if lacking.is_empty() { Ok(()) } else { Err(refusal(keyboard, &lacking)) }
}

pub fn runs(keyboard: &dyn Keyboard, text: &str) -> InputResult<Vec<Run>> {
    let mut runs = Vec::new();
    for c in text.chars() {
        match (runs.last_mut(), run_for(keyboard, c).ok_or_else(|| refusal(keyboard, &[c]))?) {
            (Some(Run::AsInUs(earlier)), Run::AsInUs(more)) => earlier.push_str(&more),
            (_, run) => runs.push(run),
        }
    }
    Ok(runs)
}

fn refusal(keyboard: &dyn Keyboard, lacking: &[char]) -> InputError {
    let mut named: Vec<String> = lacking.iter().take(MAX_NAMED).map(|c| format!("{c:?}")).collect();
    if lacking.len() > MAX_NAMED {
        named.push("and more".to_owned());
    }
    let named = named.join(", ");
    let why = keyboard.lack();
    InputError::Refused(format!("the board cannot type the characters {named}: {why}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    struct German;

    impl Keyboard for German {
        fn positions(&self, key: Key, _: Purpose) -> Option<Vec<u16>> {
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
        let at = Run::Tap(vec![Code::Modifier(0xe6), Code::Key(0x14)]);
        let expected = [Run::AsInUs("y{\n".into()), at, Run::AsInUs(" ".into())];
        assert_eq!(runs(&German, "zÜ\n@ ").unwrap(), expected);
    }

    #[test]
    fn a_refusal_names_each_character_once() {
        let message = check(&German, "z→z→世").unwrap_err().to_string();
        assert!(message.contains("characters '→', '世':"), "{message}");
    }
}
