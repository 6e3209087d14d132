//! Turns the parameters of each input operation into gestures. Pure.

use crate::desktop::Task;
use crate::geometry::Point;
use crate::helm::{Gesture, Grip};
use crate::keys::{Chord, KeyError};
use crate::ops::handlers::*;

#[derive(Default)]
pub struct Step {
    pub gestures: Vec<Gesture>,
    pub left_out: LeftOut,
    pub task: Task,
    pub pause: Duration,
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

pub fn move_pointer(params: MoveParams) -> OpResult<Step> {
    step([moving(params.x, params.y, params.relative, params.move_ms)])
}

pub fn click(params: ClickParams) -> OpResult<Step> {
    let moving =
        both(params.x, params.y)?.map(|(x, y)| moving(x, y, params.relative, params.move_ms));
    let clicks = vec![Gesture::Tap(vec![Grip::Button(params.button)]); params.count.into()];
    step(moving.into_iter().chain(clicks))
}

pub fn hover(params: HoverParams) -> OpResult<Step> {
    step(
        move_pointer(params.to)?
            .gestures
            .into_iter()
            .chain([Gesture::Wait(ms(params.duration_ms))]),
    )
}

pub fn drag(params: DragParams) -> OpResult<Step> {
    let button = vec![Grip::Button(params.button)];
    step([
        moving(params.from_x, params.from_y, false, 0),
        Gesture::Down(button.clone()),
        moving(params.to_x, params.to_y, params.relative, params.move_ms),
        Gesture::Up(button),
    ])
}

pub fn scroll(params: ScrollParams) -> OpResult<Step> {
    let moving = both(params.x, params.y)?.map(|(x, y)| moving(x, y, false, 0));
    step(moving.into_iter().chain([Gesture::Scroll(params.direction, params.lines)]))
}

pub fn hold_key(params: HoldParams) -> OpResult<Step> {
    let keys = keys(&params.chord)?;
    step([Gesture::Down(keys.clone()), Gesture::Wait(ms(params.duration_ms)), Gesture::Up(keys)])
}

pub fn type_text(params: TypeParams) -> OpResult<Step> {
    let mut text = String::new();
    let mut left_out = LeftOut::default();
    for c in params.text.replace("\r\n", "\n").chars() {
        match c {
            '\n' | '\r' if params.newlines => text.push('\n'),
            '\n' | '\r' => left_out.newlines += 1,
            '\t' if params.tabs => text.push(c),
            '\t' => left_out.tabs += 1,
            _ if c.is_control() => left_out.other_controls += 1,
            _ => text.push(c),
        }
    }
    Ok(Step { gestures: vec![Gesture::Text(text)], left_out, ..Step::default() })
}

pub fn button_down(params: ButtonParams) -> OpResult<Step> {
    step([Gesture::Down(vec![Grip::Button(params.button)])])
}

pub fn button_up(params: ButtonParams) -> OpResult<Step> {
    step([Gesture::Up(vec![Grip::Button(params.button)])])
}

pub fn key_down(params: ChordParams) -> OpResult<Step> {
    step([Gesture::Down(keys(&params.chord)?)])
}

pub fn key_up(params: ChordParams) -> OpResult<Step> {
    step([Gesture::Up(keys(&params.chord)?)])
}

pub fn press_key(params: ChordParams) -> OpResult<Step> {
    step([Gesture::Tap(keys(&params.chord)?)])
}
