//! The parameters of each input operation, and the gestures that it stands for. Pure.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::desktop::Task;
use crate::geometry::Point;
use crate::helm::{Gesture, Grip};
use crate::keymap::Direction;
use crate::keys::{Chord, KeyError};
use crate::ops::{OpError, OpResult};
use crate::platform::Button;

#[derive(Default)]
pub struct Step {
    pub gestures: Vec<Gesture>,
    pub left_out: LeftOut,
    pub task: Task,
    pub pause: Duration,
}

/// Control characters of a text that were not typed.
#[derive(Clone, Copy, Default, PartialEq, Serialize, JsonSchema)]
pub struct LeftOut {
    pub newlines: usize,
    pub tabs: usize,
    pub other_controls: usize,
}

pub trait IntoStep {
    fn into_step(self) -> OpResult<Step>;
}

fn step(gestures: impl IntoIterator<Item = Gesture>) -> OpResult<Step> {
    Ok(Step { gestures: gestures.into_iter().collect(), ..Step::default() })
}

fn ms(milliseconds: u16) -> Duration {
    Duration::from_millis(milliseconds.into())
}

fn moving(x: i16, y: i16, relative: bool, move_ms: u16) -> Gesture {
    let gesture = if relative { Gesture::MoveBy } else { Gesture::MoveTo };
    gesture(Point::new(x.into(), y.into()), ms(move_ms))
}

fn both(x: Option<i16>, y: Option<i16>) -> OpResult<Option<(i16, i16)>> {
    match (x, y) {
        (None, Some(_)) => Err(OpError::missing("x", "a point")),
        (Some(_), None) => Err(OpError::missing("y", "a point")),
        _ => Ok(x.zip(y)),
    }
}

fn keys(chord: &str) -> OpResult<Vec<Grip>> {
    let invalid = |error: KeyError| OpError::invalid("chord", format!("{error}; {}", error.hint()));
    Ok(Grip::all_of(&chord.parse::<Chord>().map_err(invalid)?))
}

pub fn default<const VALUE: u16>() -> u16 {
    VALUE
}

#[derive(Deserialize, JsonSchema)]
pub struct Move {
    /// Pixels from the left edge of the desktop, or of `window`.
    x: i16,
    /// Pixels from its top edge.
    y: i16,
    /// Moves by x and y, as a mouse would: the system may stretch the distance.
    #[serde(default)]
    relative: bool,
    /// Glides there over this time.
    #[serde(default)]
    #[schemars(range(max = 5000))]
    move_ms: u16,
}

impl IntoStep for Move {
    fn into_step(self) -> OpResult<Step> {
        step([moving(self.x, self.y, self.relative, self.move_ms)])
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Click {
    /// Pixels from the left edge of the desktop, or of `window`. Without x and y, it clicks where the pointer is.
    x: Option<i16>,
    /// Pixels from its top edge.
    y: Option<i16>,
    /// Which button.
    #[serde(default)]
    button: Button,
    /// 2 for a double click.
    #[serde(default = "default::<1>")]
    #[schemars(range(min = 1, max = 3))]
    count: u16,
    /// Moves by x and y, as a mouse would.
    #[serde(default)]
    relative: bool,
    /// Glides there over this time.
    #[serde(default)]
    #[schemars(range(max = 5000))]
    move_ms: u16,
}

impl IntoStep for Click {
    fn into_step(self) -> OpResult<Step> {
        let moving = both(self.x, self.y)?.map(|(x, y)| moving(x, y, self.relative, self.move_ms));
        let clicks = vec![Gesture::Tap(vec![Grip::Button(self.button)]); self.count.into()];
        step(moving.into_iter().chain(clicks))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Hover {
    #[serde(flatten)]
    to: Move,
    /// How long to rest there.
    #[serde(default = "default::<500>")]
    #[schemars(range(max = 10_000))]
    duration_ms: u16,
}

impl IntoStep for Hover {
    fn into_step(self) -> OpResult<Step> {
        step(self.to.into_step()?.gestures.into_iter().chain([Gesture::Wait(ms(self.duration_ms))]))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Drag {
    /// Where the button goes down.
    from_x: i16,
    /// Where the button goes down.
    from_y: i16,
    /// Where it comes up.
    to_x: i16,
    /// Where it comes up.
    to_y: i16,
    /// Which button.
    #[serde(default)]
    button: Button,
    /// `to` counts from `from`, as a mouse would move.
    #[serde(default)]
    relative: bool,
    /// How long the way between them takes.
    #[serde(default = "default::<300>")]
    #[schemars(range(max = 5000))]
    move_ms: u16,
}

impl IntoStep for Drag {
    fn into_step(self) -> OpResult<Step> {
        let button = vec![Grip::Button(self.button)];
        step([
            moving(self.from_x, self.from_y, false, 0),
            Gesture::Down(button.clone()),
            moving(self.to_x, self.to_y, self.relative, self.move_ms),
            Gesture::Up(button),
        ])
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Scroll {
    /// Which way. The board has no left and right.
    direction: Direction,
    /// Notches of the wheel.
    #[serde(default = "default::<3>")]
    #[schemars(range(max = 32_768))]
    lines: u16,
    /// Moves the pointer there first.
    x: Option<i16>,
    /// Moves the pointer there first.
    y: Option<i16>,
}

impl IntoStep for Scroll {
    fn into_step(self) -> OpResult<Step> {
        let moving = both(self.x, self.y)?.map(|(x, y)| moving(x, y, false, 0));
        step(moving.into_iter().chain([Gesture::Scroll(self.direction, self.lines)]))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct SetButton<const DOWN: bool> {
    /// Which button.
    #[serde(default)]
    button: Button,
}

impl<const DOWN: bool> IntoStep for SetButton<DOWN> {
    fn into_step(self) -> OpResult<Step> {
        step([if DOWN { Gesture::Down } else { Gesture::Up }(vec![Grip::Button(self.button)])])
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct SetKeys<const DOWN: bool> {
    /// A key, a modifier or a chord, such as `shift` or `ctrl+a`.
    chord: String,
}

impl<const DOWN: bool> IntoStep for SetKeys<DOWN> {
    fn into_step(self) -> OpResult<Step> {
        step([if DOWN { Gesture::Down } else { Gesture::Up }(keys(&self.chord)?)])
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Press {
    /// Any modifiers and one key, such as `enter` or `ctrl+shift+z`. Letter case is ignored.
    chord: String,
}

impl IntoStep for Press {
    fn into_step(self) -> OpResult<Step> {
        step([Gesture::Tap(keys(&self.chord)?)])
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Hold {
    /// A key, a modifier or a chord.
    chord: String,
    /// How long it stays down.
    #[serde(default = "default::<500>")]
    #[schemars(range(min = 1, max = 10_000))]
    duration_ms: u16,
}

impl IntoStep for Hold {
    fn into_step(self) -> OpResult<Step> {
        let keys = keys(&self.chord)?;
        step([Gesture::Down(keys.clone()), Gesture::Wait(ms(self.duration_ms)), Gesture::Up(keys)])
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Text {
    /// What to type. Control characters are left out, and the result counts them.
    #[schemars(length(max = 16_384))]
    text: String,
    /// Types each newline as Enter, which can submit a form.
    #[serde(default)]
    newlines: bool,
    /// Types each tab as Tab, which can move the focus.
    #[serde(default)]
    tabs: bool,
}

impl IntoStep for Text {
    fn into_step(self) -> OpResult<Step> {
        let (mut text, mut left_out) = (String::new(), LeftOut::default());
        for c in self.text.replace("\r\n", "\n").chars() {
            match c {
                '\n' | '\r' if self.newlines => text.push('\n'),
                '\n' | '\r' => left_out.newlines += 1,
                '\t' if self.tabs => text.push(c),
                '\t' => left_out.tabs += 1,
                _ if c.is_control() => left_out.other_controls += 1,
                _ => text.push(c),
            }
        }
        Ok(Step { gestures: vec![Gesture::Text(text)], left_out, ..Step::default() })
    }
}
