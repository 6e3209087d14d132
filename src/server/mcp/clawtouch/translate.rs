//! Turns each input tool into one of padhelm's operations. Pure.

use serde::Deserialize;
use serde_json::{Value, json};

use super::catalogue::MODIFIERS;
use super::results::RequestEcho;
use crate::api::*;
use crate::geometry::Point;
use crate::keys::{Button, Direction};
use crate::server::mcp::compat::{merge_objects, narrow};
use crate::text::shorten;

const MAX_TEXT: usize = 4096;

/// The arguments of any input tool. Types are strict, and durations are clamped.
#[derive(Default, Deserialize)]
#[serde(default)]
struct InputToolArgs {
    x: Option<i32>,
    y: Option<i32>,
    from_x: Option<i32>,
    from_y: Option<i32>,
    to_x: Option<i32>,
    to_y: Option<i32>,
    delta: Option<i16>,
    button: Button,
    double: bool,
    relative: bool,
    move_ms: i64,
    duration_ms: Option<i64>,
    text: Option<String>,
    key: Option<String>,
    modifiers: Vec<String>,
}

pub struct TranslatedCall {
    pub request: TypedRequest<InputReport>,
    /// The absolute points in the request.
    pub points: Vec<Point>,
    pub echo: RequestEcho,
}

/// Parses each argument separately first, so that an error can name it.
pub fn parse_args<T: for<'a> Deserialize<'a>>(mut given: Params) -> Result<T, String> {
    given.retain(|_, value| !value.is_null());
    for (name, value) in &given {
        let alone = serde_json::from_value::<T>(json!({name: value}));
        alone.map_err(|error| shorten(&format!("`{name}`: {error}"), 200))?;
    }
    serde_json::from_value(given.into()).map_err(|error| error.to_string())
}

fn required<T>(value: Option<T>, name: &str) -> Result<T, String> {
    value.ok_or_else(|| format!("`{name}` is required"))
}

impl InputToolArgs {
    /// In clawtouch-mcp, a capital letter means Shift and that letter.
    fn chord(&self) -> Result<String, String> {
        let key = required(self.key.as_deref(), "key")?;
        let key = if key == " " { "space" } else { key.trim() };
        let is_known = |name: &&String| {
            MODIFIERS
                .iter()
                .chain(&["control"])
                .any(|known| known.eq_ignore_ascii_case(name.trim()))
        };
        if let Some(unknown) = self.modifiers.iter().find(|name| !is_known(name)) {
            let unknown = shorten(unknown, 40);
            let known = MODIFIERS.join(", ");
            return Err(format!("unknown modifier `{unknown}`; choose from {known}"));
        }
        let last = key.rsplit('+').next().unwrap_or_default().trim();
        let is_capital = last.chars().count() == 1 && last.chars().all(char::is_uppercase);
        let modifiers =
            self.modifiers.iter().map(String::as_str).chain(is_capital.then_some("shift"));
        Ok(modifiers.chain([key]).collect::<Vec<_>>().join("+"))
    }
}

fn glide_fields(move_ms: u16) -> Value {
    match move_ms {
        0 => json!({}),
        _ => json!({"stepped": true, "steps": move_ms.div_ceil(10), "move_ms": move_ms}),
    }
}

fn request<O, T>(backend: Option<InputRoute>, what: T) -> TypedRequest<InputReport>
where
    O: Op<Params = InputParams<T>, Output = InputReport>,
{
    TypedRequest::new::<O>(InputParams { what, backend, dry_run: false })
}

fn without_window<T>(what: T) -> InWindow<T> {
    InWindow::new(what, None)
}

pub fn translate(
    tool: &str,
    given: Params,
    backend: Option<InputRoute>,
) -> Result<TranslatedCall, String> {
    let args: InputToolArgs = parse_args(given)?;
    let button = args.button;
    let move_ms = args.move_ms.clamp(0, 5000) as u16;
    let relative = args.relative && tool != "hid.hover";
    let duration = |least| args.duration_ms.unwrap_or(500).clamp(least, 10_000) as u16;
    let coordinate = |value, name| narrow::<i16>(name, required(value, name)?);
    let chord = || args.chord().map(|chord| ChordParams { chord });
    let key_echo =
        |more| merge_objects([json!({"key": args.key, "modifiers": args.modifiers}), more]);
    let release_all = || TypedRequest::new::<ReleaseAll>(DryRunParams::default());
    let mut points = Vec::new();
    let (request, echo) = match tool {
        "hid.click" | "hid.move" | "hid.hover" => {
            let x = coordinate(args.x, "x")?;
            let y = coordinate(args.y, "y")?;
            points.extend((!relative).then_some(Point::new(x.into(), y.into())));
            let to = MoveParams { x, y, relative, move_ms };
            let (request, echo) = match tool {
                "hid.hover" => (
                    request::<Hover, _>(
                        backend,
                        without_window(HoverParams { to, duration_ms: duration(0) }),
                    ),
                    json!({}),
                ),
                "hid.move" => {
                    let by = json!({"x": relative.then_some(x), "y": relative.then_some(y), "relative": relative});
                    (request::<MovePointer, _>(backend, without_window(to)), by)
                }
                _ => {
                    let count = 1 + u16::from(args.double);
                    let click = ClickParams {
                        x: Some(x),
                        y: Some(y),
                        button,
                        count,
                        relative,
                        move_ms,
                        held: Modifiers::default(),
                    };
                    let by = relative.then(|| json!({"dx": x, "dy": y, "relative": true}));
                    (request::<Click, _>(backend, without_window(click)), merge_objects(by))
                }
            };
            (request, merge_objects([echo, glide_fields(move_ms)]))
        }
        "hid.drag" => {
            let from_x = coordinate(args.from_x, "from_x")?;
            let from_y = coordinate(args.from_y, "from_y")?;
            let to_x = coordinate(args.to_x, "to_x")?;
            let to_y = coordinate(args.to_y, "to_y")?;
            let move_ms = if move_ms == 0 { 300 } else { move_ms };
            let drag = DragParams {
                relative,
                ..DragParams::straight((from_x, from_y), (to_x, to_y), button, move_ms)
            };
            let from = Point::new(from_x.into(), from_y.into());
            let to = Point::new(to_x.into(), to_y.into());
            points.extend([from, if relative { from + to } else { to }]);
            let mut echo = vec![json!({"button": button, "move_ms": drag.move_ms})];
            if relative {
                echo.extend([
                    json!({"relative": true, "dx": to.x, "dy": to.y}),
                    glide_fields(drag.move_ms),
                ]);
            }
            (request::<Drag, _>(backend, without_window(drag)), merge_objects(echo))
        }
        "hid.scroll" => {
            let delta = required(args.delta, "delta")?;
            let direction = if delta < 0 { Direction::Down } else { Direction::Up };
            let scroll = ScrollParams { direction, lines: delta.unsigned_abs(), x: None, y: None };
            (request::<Scroll, _>(backend, AtTarget::new(scroll, None)), json!({"delta": delta}))
        }
        "hid.type" => {
            let text = required(args.text.clone(), "text")?;
            if text.chars().count() > MAX_TEXT {
                return Err(format!("`text` is longer than {MAX_TEXT} characters; split it up"));
            }
            let text = AtTarget::new(TypeParams { text, newlines: false, tabs: false }, None);
            (request::<TypeText, _>(backend, text), json!({"chars": 0}))
        }
        "hid.mouse_button_down" => (
            request::<ButtonDown, _>(backend, without_window(ButtonParams { button })),
            json!({"button": button, "state": "down"}),
        ),
        "hid.mouse_button_up" => (
            request::<ButtonUp, _>(backend, ButtonParams { button }),
            json!({"button": button, "state": "up"}),
        ),
        "hid.key" => (request::<PressKey, _>(backend, without_window(chord()?)), json!({})),
        "hid.key_press" => (
            request::<KeyDown, _>(backend, without_window(chord()?)),
            key_echo(json!({"state": "down"})),
        ),
        "hid.key_release" if args.key.as_deref().is_none_or(str::is_empty) => {
            (release_all(), key_echo(json!({"key": "<all>", "state": "up"})))
        }
        "hid.key_release" => {
            (request::<KeyUp, _>(backend, chord()?), key_echo(json!({"state": "up"})))
        }
        "hid.hold_key" => {
            let hold =
                without_window(HoldParams { chord: args.chord()?, duration_ms: duration(1) });
            (request::<HoldKey, _>(backend, hold), key_echo(json!({"duration_ms": duration(1)})))
        }
        "hid.release_all" => (release_all(), json!({})),
        other => return Err(format!("`{other}` sends no input")),
    };
    let echo = RequestEcho { operation: request.0.operation, fields: echo };
    Ok(TranslatedCall { request, points, echo })
}
