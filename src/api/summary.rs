//! Describes a call in plain words, for the action log. It never includes typed text.

use super::*;
use crate::keys::{Chord, Key};
use crate::text::shorten;

/// Past tenses for operations that have no phrase, and are described by their name.
#[rustfmt::skip]
const PAST_TENSES: [(&str, &str); 9] = [
    ("list", "listed"), ("create", "created"), ("update", "updated"), ("delete", "deleted"),
    ("undo", "undid"), ("import", "imported"), ("release", "released"), ("submit", "submitted"),
    ("get", "got"),
];

/// What a trace shows in place of typed text.
pub const MASKED_TEXT: &str = "•••";

/// Whether the chord types a character, so that a series of them could spell a word or number.
pub fn types_character(chord: &str) -> bool {
    chord.parse::<Chord>().is_ok_and(|chord| match chord.keys() {
        [Key::Char(_)] => true,
        [only] => only.to_string().starts_with("kp_"),
        [modifier, Key::Char(_)] => {
            ["shift", "right_alt"].iter().any(|it| modifier.to_string().ends_with(it))
        }
        _ => false,
    })
}

pub struct CallSummary {
    verbs: [&'static str; 2],
    rest: String,
}

fn pluralize(number: usize, thing: &str) -> String {
    format!("{number} {thing}{}", if number == 1 { "" } else { "s" })
}

fn describe_param(name: &str, value: &Value) -> String {
    match (name, value) {
        // A masked text no longer has its original length.
        ("text", Value::String(text)) if text != MASKED_TEXT => {
            pluralize(text.chars().count(), "character")
        }
        ("text", _) => "text".to_owned(),
        ("duration_ms", _) => format!("{value} ms"),
        ("steps", Value::Array(steps)) => pluralize(steps.len(), "step"),
        ("chord", Value::String(chord)) if types_character(chord) => "a character's key".to_owned(),
        ("window", Value::Number(number)) => format!("window {number}"),
        ("window" | "target" | "targets", Value::String(text)) => {
            format!("“{}”", shorten(text, 40))
        }
        (_, Value::String(text)) => shorten(text, 40),
        (_, Value::Array(all)) => {
            all.iter().take(3).map(|each| describe_param(name, each)).collect::<Vec<_>>().join(", ")
        }
        _ => shorten(&value.to_string(), 40),
    }
}

/// A part in braces ends with a parameter's name, and is left out if that parameter is absent.
fn fill_template(phrase: &str, params: &Params) -> String {
    let piece = |(index, piece): (usize, &str)| {
        let (lead, name) = piece.split_at(piece.rfind(' ').map_or(0, |space| space + 1));
        match params.get(name).filter(|value| !value.is_null()) {
            _ if index % 2 == 0 => piece.to_owned(),
            Some(value) => format!("{lead}{}", describe_param(name, value)),
            None => String::new(),
        }
    };
    phrase.split(['{', '}']).enumerate().map(piece).collect()
}

impl CallSummary {
    pub fn new(operation: &Operation, params: &Params) -> CallSummary {
        let Some((verb, past, phrase)) = operation.log_phrase else {
            let (verb, rest) = operation.name.split_once('_').unwrap_or((operation.name, ""));
            let past = PAST_TENSES.iter().find(|it| it.0 == verb).map_or(verb, |it| it.1);
            return CallSummary { verbs: [verb, past], rest: rest.replace('_', " ") };
        };
        let place = if phrase.contains("{window}") { "" } else { "{ in window}" };
        CallSummary { verbs: [verb, past], rest: fill_template(&[phrase, place].concat(), params) }
    }

    pub fn render(&self, succeeded: bool, is_dry_run: bool) -> String {
        let [verb, past] = self.verbs;
        let rest = self.rest.trim();
        let line = match (succeeded, is_dry_run) {
            (false, _) => format!("tried to {verb} {rest}"),
            (true, true) => format!("checked that it could {verb} {rest}"),
            (true, false) => format!("{past} {rest}"),
        };
        line.trim_end().to_owned()
    }
}

impl OpError {
    /// A few words for the action log, since the message may quote a window's content.
    pub fn brief(&self) -> String {
        let usual = match self.code {
            ErrorCode::ConfirmationRequired => "waits for approval",
            ErrorCode::PermissionDenied => "not allowed",
            ErrorCode::TokenInvalid => "revoked",
            ErrorCode::RateLimitExceeded => "too much at once",
            ErrorCode::InternalError => "failed",
            _ => "refused",
        };
        to_json(self.details.reason).as_str().unwrap_or(usual).replace('_', " ")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn summarize(operation: &'static str, params: Value, has_worked: bool) -> String {
        CallSummary::new(find_operation(operation, true).ok().unwrap(), params.as_object().unwrap())
            .render(has_worked, false)
    }

    #[test]
    fn calls_read_as_sentences() {
        assert_eq!(
            summarize("click", json!({"x": 3, "y": 4, "window": 7}), true),
            "clicked at 3, 4 in window 7"
        );
        assert_eq!(summarize("click", json!({"window": null}), false), "tried to click");
        assert_eq!(summarize("hold_key", json!({"chord": "shift"}), true), "held shift");
        assert_eq!(summarize("press_key", json!({"chord": "ctrl+s"}), true), "pressed ctrl+s");
        assert_eq!(summarize("activate_window", json!({"window": "Mail"}), true), "raised “Mail”");
        assert_eq!(summarize("delete_app_profile", json!({}), true), "deleted app profile");
    }

    #[test]
    fn what_was_typed_is_only_counted() {
        assert_eq!(summarize("type_text", json!({"text": "hunter2"}), true), "typed 7 characters");
        assert_eq!(
            summarize("press_key", json!({"chord": "h"}), true),
            "pressed a character's key"
        );
        assert_eq!(
            summarize("set_value", json!({"element": 4, "value": "x"}), true),
            "set element 4"
        );
    }
}
