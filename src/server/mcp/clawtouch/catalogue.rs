//! The tools' names and arguments, which are clawtouch-mcp 0.5.2's and must stay so.

use rmcp::model::{Tool, ToolAnnotations};
use serde_json::{Value, json};

use super::ClawtouchOptions;
use crate::server::mcp::compat::merge_objects;

pub const MODIFIERS: [&str; 6] = ["ctrl", "shift", "alt", "gui", "win", "cmd"];
pub const BATCH_TYPES: [&str; 7] =
    ["click", "move", "button_down", "button_up", "key", "type", "scroll"];
pub const MAX_BATCH: usize = 10;

/// A tool's name, description and arguments. A star marks a required argument.
type ClawtouchToolSpec = (&'static str, &'static str, &'static str);

#[rustfmt::skip]
const TOOLS: [ClawtouchToolSpec; 16] = [
    ("hid.click", "Moves to a point and clicks there. It does not click if the pointer did not arrive.", "x* y* button double relative move_ms"),
    ("hid.move", "Moves the pointer to a point, or by a distance.", "x* y* relative move_ms"),
    ("hid.hover", "Moves the pointer to a point and rests there.", "x* y* duration_ms move_ms"),
    ("hid.type", "Types text. Newlines and tabs are left out; press them with hid.key.", "text*"),
    ("hid.scroll", "Turns the wheel under the pointer.", "delta*"),
    ("hid.key", "Presses and releases a key, or a shortcut such as ctrl+c.", "key* modifiers"),
    ("hid.release_all", "Lets go of every key and button, and ends this client's running actions.", ""),
    ("hid.mouse_button_down", "Holds a button down, until its release or 15 s without input.", "button"),
    ("hid.mouse_button_up", "Lets go of a button.", "button"),
    ("hid.drag", "Holds a button down from one point to another.", "from_x* from_y* to_x* to_y* button move_ms relative"),
    ("hid.key_press", "Holds a key down, until its release or 15 s without input.", "key* modifiers"),
    ("hid.key_release", "Lets go of a key, or of everything if none is named.", "key modifiers"),
    ("hid.hold_key", "Holds a key down for a time.", "key* duration_ms modifiers"),
    ("hid.batch", "Runs up to 10 actions in order.", "ops* stop_on_error"),
    ("device.list", "Lists the serial ports, and marks each board's data port.", ""),
    ("device.info", "Tells of the board and the screen, and whether input is simulated.", ""),
];

#[rustfmt::skip]
const SCREEN_TOOLS: [ClawtouchToolSpec; 2] = [
    ("hid.screenshot", "Takes a picture of the primary monitor or a region. A point in it is on screen at the start of capture_rect plus the point divided by image_scale.", "region format max_width markers"),
    ("screen.windows", "Lists the windows, the frontmost first, or finds one by its title.", "title include_offscreen"),
];

fn argument_schema(tool: &str, name: &str) -> Value {
    let plain = |kind: &str, text: &str| json!({"type": kind, "description": text});
    let flag = |text: &str, default: bool| json!({"type": "boolean", "default": default, "description": text});
    let time = |text: &str, default: u16, least: u16, most: u16| json!({"type": "integer", "default": default, "minimum": least, "maximum": most, "description": text});
    match (name, tool) {
        ("x" | "from_x" | "to_x", _) => plain("integer", "Pixels from the left."),
        ("y" | "from_y" | "to_y", _) => plain("integer", "Pixels from the top."),
        ("button", _) => {
            json!({"type": "string", "enum": ["left", "right", "middle"], "default": "left"})
        }
        ("double", _) => flag("Clicks twice.", false),
        ("relative", "hid.drag") => flag("`to` counts from `from`.", false),
        ("relative", _) => flag("Moves by x and y, as a mouse would.", false),
        ("move_ms", "hid.drag") => time("How long the way takes.", 300, 0, 5000),
        ("move_ms", _) => time("Glides there over this time.", 0, 0, 5000),
        ("duration_ms", "hid.hover") => time("How long to rest.", 500, 0, 10_000),
        ("duration_ms", _) => time("How long to hold.", 500, 1, 10_000),
        ("text", _) => plain("string", "Up to 4096 characters."),
        ("delta", _) => plain("integer", "Notches; up is positive."),
        ("key", "hid.key_release") => json!({"type": "string", "default": ""}),
        ("key", _) => plain("string", "A character, or a name such as enter, f5 or pagedown."),
        ("modifiers", _) => {
            json!({"type": "array", "items": {"type": "string", "enum": MODIFIERS}, "default": []})
        }
        ("ops", _) => {
            let each = schema(
                tool,
                "type* x y button double relative move_ms key modifiers text delta delay_ms",
            );
            json!({"type": "array", "minItems": 0, "maxItems": MAX_BATCH, "items": each})
        }
        ("type", _) => json!({"type": "string", "enum": BATCH_TYPES}),
        ("delay_ms", _) => {
            let text = "A pause afterwards; 50 after a click or button unless given.";
            json!({"type": "integer", "minimum": 0, "maximum": 2000, "description": text})
        }
        ("stop_on_error", _) => flag("Stops at the first failure.", true),
        ("region", _) => {
            json!({"type": "array", "items": {"type": "integer"}, "minItems": 4, "maxItems": 4, "description": "[x1, y1, x2, y2]"})
        }
        ("format", _) => json!({"type": "string", "enum": ["jpeg", "png"]}),
        ("max_width", _) => {
            json!({"type": "integer", "minimum": 64, "description": "Shrinks it to this width."})
        }
        ("markers", _) => plain("boolean", "Draws two calibration squares."),
        ("title", _) => plain("string", "Part of one window's title."),
        ("include_offscreen", _) => plain("boolean", "Also lists windows that are not on screen."),
        _ => unreachable!("{tool} names an argument that has no schema"),
    }
}

fn schema(tool: &str, arguments: &str) -> Value {
    let names = arguments.split_whitespace();
    let property = |name: &str| (name.to_owned(), argument_schema(tool, name));
    let properties = names.clone().map(|name| property(name.trim_end_matches('*')));
    let required: Vec<&str> = names.filter_map(|name| name.strip_suffix('*')).collect();
    let required = Some(required).filter(|it| !it.is_empty());
    merge_objects([
        json!({"type": "object", "properties": Value::from_iter(properties), "required": required}),
    ])
}

fn offered_tools(options: &ClawtouchOptions) -> impl Iterator<Item = ClawtouchToolSpec> {
    TOOLS.into_iter().chain(SCREEN_TOOLS.into_iter().filter(|_| options.allow_screenshot))
}

/// Finds an offered tool by its dotted or underscored name, and returns the dotted one.
pub fn find(options: &ClawtouchOptions, called: &str) -> Option<&'static str> {
    offered_tools(options)
        .map(|entry| entry.0)
        .find(|name| *name == called || name.replace('.', "_") == called)
}

pub fn tools(options: &ClawtouchOptions) -> Vec<Tool> {
    let spell = |text: &str| match options.underscore_names {
        true => ["hid", "device", "screen"].iter().fold(text.to_owned(), |text, group| {
            text.replace(&format!("{group}."), &format!("{group}_"))
        }),
        false => text.to_owned(),
    };
    let tool = |(name, description, arguments): ClawtouchToolSpec| {
        let only_reads = !name.starts_with("hid.") || name == "hid.screenshot";
        let schema = rmcp::model::object(schema(name, arguments));
        Tool::new(spell(name), spell(description), schema)
            .annotate(ToolAnnotations::new().read_only(only_reads))
    };
    offered_tools(options).map(tool).collect()
}
