//! Each input tool as one of padhelm's operations, and its result under the tool's names. Pure.

use serde::Deserialize;
use serde_json::{Value, json};

use super::catalogue::MODIFIERS;
use crate::geometry::Point;
use crate::ops::{OpResult, Params};
use crate::words::shorten;

const MAX_TEXT: usize = 4096;

/// The arguments of any input tool. Types are strict, and durations are kept within their ranges.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    x: Option<i32>,
    y: Option<i32>,
    from_x: Option<i32>,
    from_y: Option<i32>,
    to_x: Option<i32>,
    to_y: Option<i32>,
    delta: Option<i16>,
    button: Option<String>,
    double: bool,
    relative: bool,
    move_ms: i64,
    duration_ms: Option<i64>,
    text: Option<String>,
    key: Option<String>,
    modifiers: Vec<String>,
}

pub struct Translation {
    pub operation: &'static str,
    pub params: Value,
    /// The absolute points that it names.
    pub points: Vec<Point>,
    /// Result fields that repeat the arguments.
    echo: Value,
}

/// Reads each argument alone, so that an error can name it.
pub fn read<T: for<'a> Deserialize<'a>>(mut given: Params) -> Result<T, String> {
    given.retain(|_, value| !value.is_null());
    for (name, value) in &given {
        let alone = serde_json::from_value::<T>(json!({name: value}));
        alone.map_err(|error| shorten(&format!("`{name}`: {error}"), 200))?;
    }
    serde_json::from_value(given.into()).map_err(|error| error.to_string())
}

fn need<T>(value: Option<T>, name: &str) -> Result<T, String> {
    value.ok_or_else(|| format!("`{name}` is required"))
}

impl Arguments {
    /// Here a capital letter means Shift and that letter.
    fn chord(&self) -> Result<String, String> {
        let key = need(self.key.as_deref(), "key")?;
        let key = if key == " " { "space" } else { key.trim() };
        let is_known = |name: &&String| {
            MODIFIERS
                .iter()
                .chain(&["control"])
                .any(|known| known.eq_ignore_ascii_case(name.trim()))
        };
        if let Some(unknown) = self.modifiers.iter().find(|name| !is_known(name)) {
            let (unknown, known) = (shorten(unknown, 40), MODIFIERS.join(", "));
            return Err(format!("unknown modifier `{unknown}`; choose from {known}"));
        }
        let last = key.rsplit('+').next().unwrap_or_default().trim();
        let is_capital = last.chars().count() == 1 && last.chars().all(char::is_uppercase);
        let modifiers =
            self.modifiers.iter().map(String::as_str).chain(is_capital.then_some("shift"));
        Ok(modifiers.chain([key]).collect::<Vec<_>>().join("+"))
    }
}

pub fn merged(mut object: Value, more: Value) -> Value {
    if let (Value::Object(object), Value::Object(more)) = (&mut object, more) {
        object.extend(more.into_iter().filter(|(_, value)| !value.is_null()));
    }
    object
}

fn gliding(move_ms: i64) -> Value {
    let steps = (move_ms + 9) / 10;
    if move_ms > 0 {
        json!({"stepped": true, "steps": steps, "move_ms": move_ms})
    } else {
        json!({})
    }
}

pub fn translate(tool: &str, given: Params) -> Result<Translation, String> {
    let args: Arguments = read(given)?;
    let (button, move_ms) = (args.button.as_deref().unwrap_or("left"), args.move_ms.clamp(0, 5000));
    let relative = args.relative && tool != "hid.hover";
    let duration = |least| args.duration_ms.unwrap_or(500).clamp(least, 10_000);
    let key_echo = |more| merged(json!({"key": args.key, "modifiers": args.modifiers}), more);
    let mut points = Vec::new();
    let (operation, params, echo) = match tool {
        "hid.click" | "hid.move" | "hid.hover" => {
            let (x, y) = (need(args.x, "x")?, need(args.y, "y")?);
            points.extend((!relative).then_some(Point::new(x, y)));
            let (operation, own, echo) = match (tool, relative) {
                ("hid.hover", _) => ("hover", json!({"duration_ms": duration(0)}), json!({})),
                ("hid.move", true) => {
                    ("move_pointer", json!({}), json!({"x": x, "y": y, "relative": true}))
                }
                ("hid.move", false) => ("move_pointer", json!({}), json!({"relative": false})),
                _ => {
                    let own = json!({"button": button, "count": 1 + u8::from(args.double)});
                    (
                        "click",
                        own,
                        if relative {
                            json!({"dx": x, "dy": y, "relative": true})
                        } else {
                            json!({})
                        },
                    )
                }
            };
            let params = json!({"x": x, "y": y, "relative": relative, "move_ms": move_ms});
            (operation, merged(params, own), merged(echo, gliding(move_ms)))
        }
        "hid.drag" => {
            let from = Point::new(need(args.from_x, "from_x")?, need(args.from_y, "from_y")?);
            let to = Point::new(need(args.to_x, "to_x")?, need(args.to_y, "to_y")?);
            let end = Point::new(from.x.saturating_add(to.x), from.y.saturating_add(to.y));
            points.extend([from, if relative { end } else { to }]);
            let move_ms = if move_ms == 0 { 300 } else { move_ms };
            let echo = json!({"button": button, "move_ms": move_ms});
            let way = json!({"from_x": from.x, "from_y": from.y, "to_x": to.x, "to_y": to.y, "relative": relative});
            let by = merged(json!({"relative": true, "dx": to.x, "dy": to.y}), gliding(move_ms));
            ("drag", merged(way, echo.clone()), if relative { merged(echo, by) } else { echo })
        }
        "hid.scroll" => {
            let delta = need(args.delta, "delta")?;
            let direction = if delta < 0 { "down" } else { "up" };
            (
                "scroll",
                json!({"direction": direction, "lines": delta.unsigned_abs()}),
                json!({"delta": delta}),
            )
        }
        "hid.type" => match need(args.text.as_deref(), "text")? {
            text if text.chars().count() > MAX_TEXT => {
                return Err(format!("`text` is longer than {MAX_TEXT} characters; split it up"));
            }
            text => ("type_text", json!({"text": text}), json!({"chars": 0})),
        },
        "hid.mouse_button_down" => {
            ("button_down", json!({"button": button}), json!({"button": button, "state": "down"}))
        }
        "hid.mouse_button_up" => {
            ("button_up", json!({"button": button}), json!({"button": button, "state": "up"}))
        }
        "hid.key" => ("press_key", json!({"chord": args.chord()?}), json!({})),
        "hid.key_press" => {
            ("key_down", json!({"chord": args.chord()?}), key_echo(json!({"state": "down"})))
        }
        "hid.key_release" if args.key.as_deref().is_none_or(str::is_empty) => {
            ("release_all", json!({}), key_echo(json!({"key": "<all>", "state": "up"})))
        }
        "hid.key_release" => {
            ("key_up", json!({"chord": args.chord()?}), key_echo(json!({"state": "up"})))
        }
        "hid.hold_key" => {
            let time = json!({"duration_ms": duration(1)});
            ("hold_key", merged(json!({"chord": args.chord()?}), time.clone()), key_echo(time))
        }
        "hid.release_all" => ("release_all", json!({}), json!({})),
        other => return Err(format!("`{other}` sends no input")),
    };
    Ok(Translation { operation, params, points, echo })
}

fn landing(landing: &Value, prefix: &str) -> Value {
    let Value::Object(at) = landing else { return json!({}) };
    let fields = [
        ("x", &at["x"]),
        ("y", &at["y"]),
        ("target_x", &at["target"]["x"]),
        ("target_y", &at["target"]["y"]),
        ("converged", &at["converged"]),
        ("residual_x", &at["residual"]["x"]),
        ("residual_y", &at["residual"]["y"]),
    ];
    Value::from_iter(fields.map(|(name, value)| (format!("{prefix}{name}"), value.clone())))
}

impl Translation {
    pub fn is_release(&self) -> bool {
        matches!(self.operation, "release_all" | "key_up" | "button_up")
    }

    pub fn result(self, result: OpResult) -> Value {
        let (ok, error, done) = match result {
            Ok(done) => (true, None, done),
            Err(error) => (false, Some(error.message), error.details),
        };
        let (pointer, was_lost) = (&done["pointer"], done["reason"] == "lost");
        let pressed = if ok {
            Some(true)
        } else {
            done["pressed"].as_bool().or((!was_lost).then_some(false))
        };
        let went_down = pressed == Some(true);
        let came_up = ok || (went_down && done["released"] == true);
        let own = match self.operation {
            "drag" => {
                let stage = (!went_down).then_some("move_to_source");
                let acks = json!({"down_acked": went_down, "up_acked": came_up, "stage": stage});
                merged(merged(acks, landing(&done["start"], "from_")), landing(pointer, "to_"))
            }
            "hold_key" => json!({"press_acked": went_down, "release_acked": came_up}),
            _ if pointer.is_object() => {
                let slide_acked = self.echo.get("stepped");
                let moved = json!({"iters": pointer["passes"], "move_acked": true, "slide_acked": slide_acked});
                merged(landing(pointer, ""), moved)
            }
            _ => json!({}),
        };
        let kept = [
            "chars",
            "unconfirmed_chars",
            "left_out",
            "backend",
            "note",
            "reason",
            "holder",
            "released",
        ];
        let common = json!({
            "clicked": pressed.filter(|_| self.operation == "click"),
            "simulated": (done["outcome"] == "simulated").then_some(true),
            "hint": error.as_ref().filter(|_| done["reason"] == "not_converged"),
            "bridge_diagnostic": error.as_ref().filter(|_| was_lost),
            "error": error,
        });
        let kept = Value::from_iter(kept.map(|name| (name, done[name].clone())));
        [self.echo, own, common, kept].into_iter().fold(json!({"ok": ok}), merged)
    }
}
