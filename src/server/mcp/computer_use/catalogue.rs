//! The tools' names and arguments, which are computer-use-ts 1.0.1's and must stay so.

use rmcp::model::{Tool, ToolAnnotations};
use serde_json::{Value, json};

use super::arguments::ComputerUseArgs;
use crate::api::Params;
use crate::text::{shorten, suggest_or_list};

/// A tool's name, description and arguments. A star marks a required argument.
type ComputerUseToolSpec = (&'static str, &'static str, &'static str);

const COMMON_ARGUMENTS: &str =
    "claudeTurnMetadata codexTurnMetadata computerUseStatus computerUseTrace meta";

#[rustfmt::skip]
const TOOLS: [ComputerUseToolSpec; 18] = [
    ("list_apps", "Lists the installed and running apps, those with windows first.", "name_contains id_contains id_includes running_only has_windows limit"),
    ("list_windows", "Lists the windows, the frontmost first.", ""),
    ("get_window", "Looks one window up by its id.", "id app window"),
    ("launch_app", "Starts an app, or brings up the one that runs. A bare program waits for the person's approval.", "app* launch_mode observe_timeout_ms"),
    ("get_window_state", "A window's picture and its elements. Takes no focus.", "window* include_screenshot include_text jpeg_quality max_elements role_filter name_contains"),
    ("activate_window", "Brings a window to the front.", "window*"),
    ("click", "Clicks a point of a window, unless another window covers it.", "window* x* y* coordinateSpace click_count mouse_button screenshotId"),
    ("drag", "Holds a button down from one point of a window to another.", "window* from_x* from_y* to_x* to_y* button duration_ms steps screenshotId"),
    ("scroll", "Turns the wheel at a point of a window.", "window* x* y* scroll_x scroll_y screenshotId"),
    ("press_key", "Presses a key or a chord in a window.", "window* key*"),
    ("type_text", "Types into a window. Press Return and Tab with press_key.", "window* text*"),
    ("click_element", "Clicks an element.", "window* element_index* click_count mouse_button screenshotId"),
    ("set_value", "Sets an element's value, and reads it back.", "window* element_index* value* screenshotId"),
    ("perform_secondary_action", "Has an element do one of its other actions.", "window* element_index* action* screenshotId"),
    ("select_file_in_dialog", "Chooses a file in an open dialog.", "window* path*"),
    ("select_folder_in_dialog", "Chooses a folder in an open dialog.", "window* path*"),
    ("set_save_path_in_dialog", "Saves to a path in a save dialog. If the app asks about overwriting, that is left for you to answer.", "window* path*"),
    ("end_turn", "Lets go of the desktop. Call it when you are done.", ""),
];

fn argument_schema(name: &str) -> Value {
    let plain = |kind: &str, text: &str| json!({"type": kind, "description": text});
    let with_default = |kind: &str, default: Value| json!({"type": kind, "default": default});
    let one_of = |words: &[&str]| json!({"type": "string", "enum": words, "default": words[0]});
    let turn = || json!({"type": "object", "properties": {"session_id": {"type": "string"}, "turn_id": {"type": "string"}}});
    match name {
        "window" => {
            json!({"type": "object", "properties": {"id": {"type": "integer"}, "app": {"type": "string"}}, "required": ["id"]})
        }
        "x" | "y" | "from_x" | "from_y" | "to_x" | "to_y" => {
            plain("number", "Pixels from the window's top left corner.")
        }
        "scroll_x" => plain("integer", "Right is positive; 120 is one notch."),
        "scroll_y" => plain("integer", "Down is positive; 120 is one notch."),
        "element_index" => {
            plain("integer", "From get_window_state. It lasts as long as the element.")
        }
        "id" => json!({"type": "integer"}),
        "limit" => with_default("integer", json!(60)),
        "observe_timeout_ms" => with_default("integer", json!(5000)),
        "jpeg_quality" => with_default("integer", json!(85)),
        "max_elements" => with_default("integer", json!(500)),
        "click_count" => with_default("integer", json!(1)),
        "duration_ms" => with_default("integer", json!(250)),
        "steps" => with_default("integer", json!(12)),
        "running_only" | "has_windows" => with_default("boolean", json!(false)),
        "include_screenshot" | "include_text" => with_default("boolean", json!(true)),
        "launch_mode" => one_of(&["reuse_or_launch", "force_new"]),
        "coordinateSpace" => one_of(&["window", "screenshot"]),
        "button" | "mouse_button" => one_of(&["left", "right", "middle", "l", "r", "m"]),
        "role_filter" => json!({"type": "array", "items": {"type": "string"}}),
        "key" => plain("string", "Names joined by +, such as Control+s or Return."),
        "action" => plain(
            "string",
            "raise, expand, collapse, scroll up, down, left or right, or one of its secondaryActions.",
        ),
        "screenshotId" => {
            plain("string", "Refuses the action if the window is no longer as that picture has it.")
        }
        "claudeTurnMetadata" | "codexTurnMetadata" => turn(),
        "computerUseTrace" => {
            json!({"type": "object", "properties": {"enabled": {"type": "boolean"}, "outputDir": {"type": "string"}}})
        }
        "computerUseStatus" | "meta" => json!({"type": "object"}),
        _ => json!({"type": "string"}),
    }
}

fn names(arguments: &'static str) -> impl Iterator<Item = &'static str> {
    arguments
        .split_whitespace()
        .chain(COMMON_ARGUMENTS.split(' '))
        .map(|name| name.trim_end_matches('*'))
}

fn required(arguments: &'static str) -> impl Iterator<Item = &'static str> {
    arguments.split_whitespace().filter_map(|name| name.strip_suffix('*'))
}

pub fn tools() -> Vec<Tool> {
    let tool = |(name, description, arguments): ComputerUseToolSpec| {
        let properties =
            Value::from_iter(names(arguments).map(|name| (name, argument_schema(name))));
        let required = Value::from_iter(required(arguments));
        let schema = json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
        let only_reads = name.starts_with("list_") || name.starts_with("get_");
        let is_idempotent = only_reads || matches!(name, "activate_window" | "end_turn");
        let hints = ToolAnnotations::new().read_only(only_reads).idempotent(is_idempotent);
        Tool::new(name, description, rmcp::model::object(schema)).annotate(hints)
    };
    TOOLS.map(tool).into()
}

/// Checks the arguments against the tool's schema, and fills in the defaults. `None` if there is
/// no such tool.
pub fn parse_args(tool: &str, mut given: Params) -> Option<Result<ComputerUseArgs, String>> {
    let (_, _, arguments) = TOOLS.into_iter().find(|entry| entry.0 == tool)?;
    given.retain(|_, value| !value.is_null());
    let known: Vec<&str> = names(arguments).collect();
    let type_error = given.iter().find_map(|(name, value)| {
        let schema = argument_schema(name);
        let fits = match schema.get("type").and_then(Value::as_str) {
            _ if !known.contains(&name.as_str()) => {
                return Some(format!(
                    "there is no argument `{}`; {}",
                    shorten(name, 40),
                    suggest_or_list(name, &known)
                ));
            }
            _ if let Some(choices) = schema.get("enum").and_then(Value::as_array) => {
                choices.contains(value)
            }
            Some("integer") => value.as_f64().is_some_and(|number| number.fract() == 0.0),
            Some("number") => value.is_number(),
            Some("boolean") => value.is_boolean(),
            Some("array") => value.is_array(),
            Some("object") => {
                value.is_object()
                    && (name != "window" || value.get("id").is_some_and(Value::is_u64))
            }
            _ => value.is_string(),
        };
        (!fits).then(|| format!("`{name}` must be {schema}"))
    });
    let missing = required(arguments).find(|name| !given.contains_key(*name));
    let defaults = known
        .iter()
        .filter_map(|&name| Some((name.to_owned(), argument_schema(name).get("default")?.clone())));
    let error = type_error.or(missing.map(|name| format!("{tool} needs `{name}`")));
    let read =
        || serde_json::from_value(defaults.chain(given).collect()).map_err(|it| it.to_string());
    Some(error.map_or_else(read, Err))
}
