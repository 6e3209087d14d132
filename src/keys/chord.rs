//! Chords: keys that go down together, written like `ctrl+shift+z`.

use std::fmt;
use std::str::FromStr;

use super::Key;
use crate::text::{did_you_mean, shorten};

/// Any modifiers, then up to one other key. Never empty.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Chord(Vec<Key>);

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum KeyError {
    #[error("a key name is missing from the chord")]
    Missing,
    #[error("unknown key `{0}`")]
    Unknown(String),
    #[error("`{0}` and `{1}` are both ordinary keys")]
    TwoKeys(Key, Key),
}

impl KeyError {
    pub fn hint(&self) -> String {
        let shape = "a chord is any modifiers and one key, like \"ctrl+shift+z\"";
        match self {
            KeyError::Unknown(name)
                if let Ok(chord) = name.replace(['-', ' '], "+").parse::<Chord>() =>
            {
                format!("did you mean `{chord}`?")
            }
            KeyError::Unknown(name) => did_you_mean(name, Key::names())
                .unwrap_or_else(|| format!("{shape}; words are typed with `text`")),
            KeyError::Missing | KeyError::TwoKeys(..) => shape.to_owned(),
        }
    }
}

impl Chord {
    pub fn new(keys: impl IntoIterator<Item = Key>) -> Result<Chord, KeyError> {
        let mut unique = Vec::new();
        for key in keys {
            if !unique.contains(&key) {
                unique.push(key);
            }
        }
        unique.sort_by_key(|key| !key.is_modifier());
        match unique[..] {
            [] => Err(KeyError::Missing),
            [.., first, second] if !first.is_modifier() => Err(KeyError::TwoKeys(first, second)),
            _ => Ok(Chord(unique)),
        }
    }

    /// The keys in the order they go down.
    pub fn keys(&self) -> &[Key] {
        &self.0
    }
}

impl FromStr for Chord {
    type Err = KeyError;

    fn from_str(text: &str) -> Result<Chord, KeyError> {
        let mut names: Vec<&str> = text.split('+').map(str::trim).collect();
        // Splitting "ctrl++" leaves two blanks where the plus key was meant.
        if names.ends_with(&["", ""]) {
            names.truncate(names.len() - 2);
            names.push("+");
        }
        let keys = names.into_iter().map(|name| match name {
            "" => Err(KeyError::Missing),
            _ => Key::from_name(name).ok_or_else(|| KeyError::Unknown(shorten(name, 40))),
        });
        Chord::new(keys.collect::<Result<Vec<_>, _>>()?)
    }
}

impl fmt::Display for Chord {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let names: Vec<String> = self.0.iter().map(Key::to_string).collect();
        f.write_str(&names.join("+"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn read(text: &str) -> Result<String, KeyError> {
        text.parse::<Chord>().map(|chord| chord.to_string())
    }

    #[test]
    fn case_spaces_and_order_do_not_matter() {
        assert_eq!(read(" Z + Control + SHIFT ").unwrap(), "ctrl+shift+z");
        assert_eq!(read("Page Up").unwrap(), "page_up");
        assert_eq!(read("ctrl+Ü").unwrap(), "ctrl+ü");
    }

    #[test]
    fn plus_is_a_key_too() {
        assert_eq!(read("+").unwrap(), "plus");
        assert_eq!(read("ctrl++").unwrap(), "ctrl+plus");
    }

    #[test]
    fn mistakes_are_named() {
        assert_eq!(read("ctrl+"), Err(KeyError::Missing));
        assert_eq!(read("a+b"), Err(KeyError::TwoKeys(Key::Char('a'), Key::Char('b'))));
        assert_eq!(read("ctrl-z").unwrap_err().hint(), "did you mean `ctrl+z`?");
        assert_eq!(read("ctlr+z").unwrap_err().hint(), "did you mean `ctrl`?");
    }

    proptest! {
        #![proptest_config(crate::testing::seeded_config())]

        #[test]
        fn whatever_parses_prints_back_to_itself(text in "((ctrl|Alt|shift|f1| |\\PC)\\+?){0,4}") {
            if let Ok(chord) = text.parse::<Chord>() {
                prop_assert_eq!(chord.to_string().parse::<Chord>(), Ok(chord));
            }
        }
    }
}
