//! Removes typed text and field values from a trace's JSON. Pure.

use std::collections::HashSet;

use serde_json::Value;

use crate::api::{BLANK, spells};
use crate::keys::Chord;

/// A word is masked if it shares this many consecutive characters with typed text.
const RUN: usize = 4;
/// Shorter words would match everywhere, and the pattern of masks would reveal more than it hides.
const MIN_WORD: usize = 2;
const MAX_RUNS: usize = 100_000;
/// JSON fields whose values come from padhelm, never from the screen.
const OWN_WORDS: [&str; 9] =
    ["operation", "outcome", "backend", "via", "code", "reason", "role", "mime_type", "chord"];

/// Remembers the text typed so far, since an app may display it again in any later call.
#[derive(Default)]
pub struct Mask {
    runs: HashSet<String>,
    /// The last few characters that were entered as single key presses.
    spelt: String,
}

fn is_typed(name: &str, text: &str) -> bool {
    // An invalid chord may be text that was passed in the wrong parameter.
    let is_spelt = || spells(text) || text.parse::<Chord>().is_err();
    matches!(name, "text" | "value" | "args") || (name == "chord" && is_spelt())
}

fn visit(name: &str, value: &mut Value, each: &mut impl FnMut(&str, &mut String)) {
    match value {
        Value::String(text) => each(name, text),
        Value::Number(number) if matches!(name, "value" | "text") => {
            let mut text = number.to_string();
            each(name, &mut text);
            *value = text.into();
        }
        Value::Array(items) => items.iter_mut().for_each(|item| visit(name, item, each)),
        Value::Object(fields) => fields.iter_mut().for_each(|(name, it)| visit(name, it, each)),
        _ => {}
    }
}

/// Masks the contents of each quoted string that starts with `opening`.
fn blank_quotes(text: &str, opening: &str) -> String {
    let mut masked = String::new();
    let mut rest = text;
    while let Some((before, quote)) = rest.split_once(opening) {
        let mut is_escaped = false;
        let end = quote.find(|c| {
            let is_end = c == '\'' && !is_escaped;
            is_escaped = c == '\\' && !is_escaped;
            is_end
        });
        masked += &format!("{before}{opening}{BLANK}'");
        rest = end.map_or("", |end| &quote[end + 1..]);
    }
    masked + rest
}

fn runs_of(word: &str) -> Vec<String> {
    let letters: Vec<char> = word.to_lowercase().chars().collect();
    let length = RUN.min(letters.len()).max(MIN_WORD);
    letters.windows(length).map(String::from_iter).collect()
}

fn is_gap(c: char) -> bool {
    !c.is_alphanumeric()
}

impl Mask {
    pub fn note_request(&mut self, params: &Value) {
        visit("", &mut params.clone(), &mut |name, text| {
            if !is_typed(name, text) || self.runs.len() > MAX_RUNS {
                return;
            } else if name == "chord" && spells(text) {
                let kept = self.spelt.chars().count().saturating_sub(RUN - 1);
                self.spelt = self.spelt.chars().skip(kept).chain(text.chars().last()).collect();
                text.clone_from(&self.spelt);
            }
            self.runs.extend(text.split(is_gap).flat_map(runs_of));
        });
    }

    /// Masks words that resemble typed text, or all words once `MAX_NGRAMS` is exceeded.
    fn blank_echoes(&self, text: &str) -> String {
        let blank = |piece: &str| {
            let word = piece.trim_end_matches(is_gap);
            let is_echo = |run: &String| self.runs.len() > MAX_RUNS || self.runs.contains(run);
            [if runs_of(word).iter().any(is_echo) { BLANK } else { word }, &piece[word.len()..]]
                .concat()
        };
        text.split_inclusive(is_gap).map(blank).collect()
    }

    pub fn apply(&self, value: &mut Value) {
        visit("", value, &mut |name, text| {
            if is_typed(name, text) {
                *text = BLANK.to_owned();
            } else if !OWN_WORDS.contains(&name) {
                // An error may quote single typed characters, and a changed label any fragment.
                let quotes_any = matches!(name, "message" | "changes") && !self.runs.is_empty();
                let opening = if quotes_any { " '" } else { " ='" };
                *text = self.blank_echoes(&blank_quotes(&blank_quotes(text, " ='"), opening));
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn typed_text_is_found_wherever_it_turns_up() {
        let request = json!({"steps": [{"text": "hunter2 ok"}, {"chord": "Shift+A"}, {"chord": "ctrl+a"}, {"value": 7}]});
        let mut mask = Mask::default();
        mask.note_request(&request);
        "4711".chars().for_each(|digit| mask.note_request(&json!({"chord": digit})));
        let mut all = json!([request, {
            "changes": "~ 4 field 'Name' ='it\\'s\\\\' focused\n+ 5 text 'Hi hunter2'",
            "message": "cannot type 'é', 'ß'",
            "title": "HUNTE… - Notes, PIN 4711",
        }]);
        mask.apply(&mut all);
        let expected = json!([
            {"steps": [{"text": "•••"}, {"chord": "•••"}, {"chord": "ctrl+a"}, {"value": "•••"}]},
            {
                "changes": "~ 4 field '•••' ='•••' focused\n+ 5 text '•••'",
                "message": "cannot type '•••', '•••'",
                "title": "•••… - Notes, PIN •••",
            },
        ]);
        assert_eq!(all, expected);
    }
}
