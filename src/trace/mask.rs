//! Removes typed text and field values from a trace's JSON. Pure.

use std::collections::HashSet;

use serde_json::Value;

use crate::api::{MASKED_TEXT, types_character};
use crate::keys::Chord;

/// A word is masked if it shares this many consecutive characters with typed text.
const NGRAM_LEN: usize = 4;
/// Shorter words would match everywhere, and the pattern of masks would reveal more than it hides.
const MIN_WORD_LEN: usize = 2;
const MAX_NGRAMS: usize = 100_000;
/// JSON fields whose values come from padhelm, never from the screen.
const UNMASKED_FIELDS: [&str; 9] =
    ["operation", "outcome", "backend", "via", "code", "reason", "role", "mime_type", "chord"];

/// Remembers the text typed so far, since an app may display it again in any later call.
#[derive(Default)]
pub struct TextMask {
    ngrams: HashSet<String>,
    /// The last few characters that were entered as single key presses.
    recent_keys: String,
}

fn is_typed_text(name: &str, text: &str) -> bool {
    // An invalid chord may be text that was passed in the wrong parameter.
    let is_spelt = || types_character(text) || text.parse::<Chord>().is_err();
    matches!(name, "text" | "value" | "args" | "old" | "new" | "rows")
        || (name == "chord" && is_spelt())
}

fn visit_strings(name: &str, value: &mut Value, each: &mut impl FnMut(&str, &mut String)) {
    match value {
        Value::String(text) => each(name, text),
        Value::Number(number) if matches!(name, "value" | "text" | "rows") => {
            let mut text = number.to_string();
            each(name, &mut text);
            *value = text.into();
        }
        Value::Array(items) => items.iter_mut().for_each(|item| visit_strings(name, item, each)),
        Value::Object(fields) => {
            fields.iter_mut().for_each(|(name, it)| visit_strings(name, it, each))
        }
        _ => {}
    }
}

/// Masks the contents of each quoted string that starts with `opening`.
fn mask_quoted(text: &str, opening: &str) -> String {
    let mut masked = String::new();
    let mut rest = text;
    while let Some((before, quote)) = rest.split_once(opening) {
        let mut is_escaped = false;
        let end = quote.find(|c| {
            let is_end = c == '\'' && !is_escaped;
            is_escaped = c == '\\' && !is_escaped;
            is_end
        });
        masked += &format!("{before}{opening}{MASKED_TEXT}'");
        rest = end.map_or("", |end| &quote[end + 1..]);
    }
    masked + rest
}

fn ngrams_of(word: &str) -> Vec<String> {
    let letters: Vec<char> = word.to_lowercase().chars().collect();
    let length = NGRAM_LEN.min(letters.len()).max(MIN_WORD_LEN);
    letters.windows(length).map(String::from_iter).collect()
}

fn is_separator(c: char) -> bool {
    !c.is_alphanumeric()
}

impl TextMask {
    pub fn record_typed_text(&mut self, params: &Value) {
        visit_strings("", &mut params.clone(), &mut |name, text| {
            if !is_typed_text(name, text) || self.ngrams.len() > MAX_NGRAMS {
                return;
            } else if name == "chord" && types_character(text) {
                let kept = self.recent_keys.chars().count().saturating_sub(NGRAM_LEN - 1);
                self.recent_keys =
                    self.recent_keys.chars().skip(kept).chain(text.chars().last()).collect();
                text.clone_from(&self.recent_keys);
            }
            self.ngrams.extend(text.split(is_separator).flat_map(ngrams_of));
        });
    }

    /// Masks words that resemble typed text, or all words once `MAX_NGRAMS` is exceeded.
    fn mask_typed_words(&self, text: &str) -> String {
        let blank = |piece: &str| {
            let word = piece.trim_end_matches(is_separator);
            let is_echo =
                |run: &String| self.ngrams.len() > MAX_NGRAMS || self.ngrams.contains(run);
            [
                if ngrams_of(word).iter().any(is_echo) { MASKED_TEXT } else { word },
                &piece[word.len()..],
            ]
            .concat()
        };
        text.split_inclusive(is_separator).map(blank).collect()
    }

    pub fn apply(&self, value: &mut Value) {
        visit_strings("", value, &mut |name, text| {
            if is_typed_text(name, text) {
                *text = MASKED_TEXT.to_owned();
            } else if !UNMASKED_FIELDS.contains(&name) {
                // An error may quote single typed characters, and a changed label any fragment.
                let quotes_any =
                    matches!(name, "message" | "changes" | "dialog") && !self.ngrams.is_empty();
                let opening = if quotes_any { " '" } else { " ='" };
                *text = self.mask_typed_words(&mask_quoted(&mask_quoted(text, " ='"), opening));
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
        let mut mask = TextMask::default();
        mask.record_typed_text(&request);
        "4711".chars().for_each(|digit| mask.record_typed_text(&json!({"chord": digit})));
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
