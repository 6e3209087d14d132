//! A call in plain words, for the person. Nothing that was typed is among them. Pure.

use serde_json::Value;

use super::{Code, OpError, Params};
use crate::trace::{BLANK, spells};
use crate::words::shorten;

/// What is to be done, and what was. A part in braces names a parameter, and goes if that is absent.
#[rustfmt::skip]
const PHRASES: &[(&str, &str, &str, &str)] = &[
    ("move_pointer", "move", "moved", "the pointer{: x}{, y}"),
    ("click", "click", "clicked", "{at x}{, y}"),
    ("hover", "point", "pointed", "{at x}{, y}"),
    ("drag", "drag", "dragged", "{from from_x}{, from_y}{ to to_x}{, to_y}"),
    ("scroll", "scroll", "scrolled", "{direction}"),
    ("button_down", "hold", "held", "a mouse button"),
    ("button_up", "let", "let", "go of a mouse button"),
    ("key_down", "hold", "held", "{chord}"),
    ("key_up", "let", "let", "go of {chord}"),
    ("press_key", "press", "pressed", "{chord}"),
    ("hold_key", "hold", "held", "{chord}{ for duration_ms}"),
    ("type_text", "type", "typed", "{text}"),
    ("run_sequence", "run", "ran", "{steps}"),
    ("release_all", "let", "let", "go of everything"),
    ("end_turn", "end", "ended", "its turn"),
    ("launch_app", "start", "started", "{app}"),
    ("activate_window", "raise", "raised", "{window}"),
    ("click_element", "click", "clicked", "{element element}"),
    ("click_target", "click", "clicked", "{target}{targets}"),
    ("set_value", "set", "set", "{element element}"),
    ("perform_secondary_action", "use", "used", "{action}{ on element element}"),
    ("select_file_in_dialog", "choose", "chose", "a file"),
    ("select_folder_in_dialog", "choose", "chose", "a folder"),
    ("set_save_path_in_dialog", "save", "saved", "a file"),
    ("take_screenshot", "take", "took", "a screenshot"),
    ("get_window", "look", "looked", "at a window"),
    ("get_window_state", "read", "read", "the controls"),
    ("get_text", "read", "read", "a text"),
    ("find_target", "look", "looked", "for {target}{targets}"),
    ("wait_for", "wait", "waited", "for a change"),
    ("ask_user", "ask", "asked", "a question"),
    ("set_current_layer", "switch", "switched", "{to layer layer}"),
    ("set_key_binding", "change", "changed", "{key}"),
    ("post_annotation", "post", "posted", "a note"),
];
/// For the other operations, whose names say the rest.
#[rustfmt::skip]
const VERBS: [(&str, &str); 9] = [
    ("list", "listed"), ("create", "created"), ("update", "updated"), ("delete", "deleted"),
    ("undo", "undid"), ("import", "imported"), ("release", "released"), ("submit", "submitted"),
    ("get", "got"),
];

pub struct Telling {
    verbs: [&'static str; 2],
    rest: String,
}

fn count(number: usize, thing: &str) -> String {
    format!("{number} {thing}{}", if number == 1 { "" } else { "s" })
}

fn word(name: &str, value: &Value) -> String {
    match (name, value) {
        // What is left of a masked text says nothing of its length.
        ("text", Value::String(text)) if text != BLANK => count(text.chars().count(), "character"),
        ("text", _) => "text".to_owned(),
        ("duration_ms", _) => format!("{value} ms"),
        ("steps", Value::Array(steps)) => count(steps.len(), "step"),
        ("chord", Value::String(chord)) if spells(chord) => "a character's key".to_owned(),
        ("window", Value::Number(number)) => format!("window {number}"),
        ("window" | "target" | "targets", Value::String(text)) => {
            format!("“{}”", shorten(text, 40))
        }
        (_, Value::String(text)) => shorten(text, 40),
        (_, Value::Array(all)) => {
            all.iter().take(3).map(|each| word(name, each)).collect::<Vec<_>>().join(", ")
        }
        _ => shorten(&value.to_string(), 40),
    }
}

fn fill(phrase: &str, params: &Params) -> String {
    let piece = |(index, piece): (usize, &str)| {
        let (lead, name) = piece.split_at(piece.rfind(' ').map_or(0, |space| space + 1));
        match params.get(name).filter(|value| !value.is_null()) {
            _ if index % 2 == 0 => piece.to_owned(),
            Some(value) => format!("{lead}{}", word(name, value)),
            None => String::new(),
        }
    };
    phrase.split(['{', '}']).enumerate().map(piece).collect()
}

impl Telling {
    pub fn of(operation: &'static str, params: &Params) -> Telling {
        let Some(&(_, verb, past, phrase)) = PHRASES.iter().find(|it| it.0 == operation) else {
            let (verb, rest) = operation.split_once('_').unwrap_or((operation, ""));
            let past = VERBS.iter().find(|it| it.0 == verb).map_or(verb, |it| it.1);
            return Telling { verbs: [verb, past], rest: rest.replace('_', " ") };
        };
        let place = if phrase.contains("{window}") { "" } else { "{ in window}" };
        Telling { verbs: [verb, past], rest: fill(&[phrase, place].concat(), params) }
    }

    pub fn summary(&self, has_worked: bool, is_rehearsal: bool) -> String {
        let ([verb, past], rest) = (self.verbs, self.rest.trim());
        let line = match (has_worked, is_rehearsal) {
            (false, _) => format!("tried to {verb} {rest}"),
            (true, true) => format!("checked that it could {verb} {rest}"),
            (true, false) => format!("{past} {rest}"),
        };
        line.trim_end().to_owned()
    }
}

/// The message itself may quote a window.
pub fn reason(error: &OpError) -> String {
    let usual = match error.code {
        Code::ConfirmationRequired => "waits for approval",
        Code::PermissionDenied => "not allowed",
        Code::TokenInvalid => "revoked",
        Code::RateLimitExceeded => "too much at once",
        Code::InternalError => "failed",
        _ => "refused",
    };
    error.details["reason"].as_str().unwrap_or(usual).replace('_', " ")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn told(operation: &'static str, params: Value, has_worked: bool) -> String {
        Telling::of(operation, params.as_object().unwrap()).summary(has_worked, false)
    }

    #[test]
    fn calls_read_as_sentences() {
        assert_eq!(
            told("click", json!({"x": 3, "y": 4, "window": 7}), true),
            "clicked at 3, 4 in window 7"
        );
        assert_eq!(told("click", json!({"window": null}), false), "tried to click");
        assert_eq!(told("hold_key", json!({"chord": "shift"}), true), "held shift");
        assert_eq!(told("press_key", json!({"chord": "ctrl+s"}), true), "pressed ctrl+s");
        assert_eq!(told("activate_window", json!({"window": "Mail"}), true), "raised “Mail”");
        assert_eq!(told("delete_app_profile", json!({}), true), "deleted app profile");
    }

    #[test]
    fn what_was_typed_is_only_counted() {
        assert_eq!(told("type_text", json!({"text": "hunter2"}), true), "typed 7 characters");
        assert_eq!(told("press_key", json!({"chord": "h"}), true), "pressed a character's key");
        assert_eq!(told("set_value", json!({"element": 4, "value": "x"}), true), "set element 4");
    }
}
