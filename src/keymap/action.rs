//! The one `Action` type that keys and the wheel share.

use std::fmt;
use std::time::Duration;

use crate::keys::Chord;
use crate::words::shorten;

#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    pub action: Action,
    pub label: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// Held as long as the key is; tapped once per wheel tick.
    Chord(Chord),
    Text(String),
    Scroll(Direction, u16),
    Run(Program),
    AppleScript(String),
    Verb(Verb),
}

/// An argv, never a shell line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Program {
    pub name: String,
    pub args: Vec<String>,
    /// Without a limit the program is left to live on its own.
    pub limit: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Up,
    Down,
    Left,
    Right,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verb {
    OpenHud,
    NextLayer,
    PreviousLayer,
    ResetWheel,
    Voice,
    Nothing,
}

impl Direction {
    pub const NAMES: &[(&str, Direction)] = &[
        ("up", Direction::Up),
        ("down", Direction::Down),
        ("left", Direction::Left),
        ("right", Direction::Right),
    ];
}

impl Verb {
    pub const NAMES: &[(&str, Verb)] = &[
        ("open_hud", Verb::OpenHud),
        ("next_layer", Verb::NextLayer),
        ("previous_layer", Verb::PreviousLayer),
        ("reset_wheel", Verb::ResetWheel),
        ("voice", Verb::Voice),
        ("nothing", Verb::Nothing),
    ];

    fn label(self) -> &'static str {
        match self {
            Verb::OpenHud => "HUD",
            Verb::NextLayer => "Next layer",
            Verb::PreviousLayer => "Previous layer",
            Verb::ResetWheel => "Reset wheel",
            Verb::Voice => "Voice",
            Verb::Nothing => "Nothing",
        }
    }
}

fn name_of<T: PartialEq>(names: &[(&'static str, T)], value: &T) -> &'static str {
    names.iter().find(|(_, known)| known == value).map_or("", |(name, _)| name)
}

impl fmt::Display for Direction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(name_of(Direction::NAMES, self))
    }
}

impl Action {
    /// Whether an agent needs the person's approval to bind this.
    pub fn needs_approval(&self) -> bool {
        matches!(self, Action::Text(_) | Action::Run(_) | Action::AppleScript(_))
    }
}

/// The whole content, with hidden characters escaped. The person approves this very text and
/// its hash is stored, so a change of wording would ask about everything again.
impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Action::Chord(chord) => write!(f, "{chord}"),
            Action::Text(text) => write!(f, "type {text:?}"),
            Action::Scroll(direction, lines) => write!(f, "scroll {direction} {lines}"),
            Action::Run(Program { name, args, limit }) => {
                write!(f, "run {name:?}")?;
                args.iter().try_for_each(|arg| write!(f, " {arg:?}"))?;
                match limit {
                    Some(limit) => write!(f, " (up to {} s)", limit.as_secs_f64()),
                    None => f.write_str(" (detached)"),
                }
            }
            Action::AppleScript(script) => write!(f, "applescript {script:?}"),
            Action::Verb(verb) => f.write_str(name_of(Verb::NAMES, verb)),
        }
    }
}

impl Binding {
    /// A few words for a key card.
    pub fn title(&self) -> String {
        self.label.clone().unwrap_or_else(|| match &self.action {
            Action::Verb(verb) => verb.label().to_owned(),
            Action::Run(program) => shorten(program.name.rsplit('/').next().unwrap_or(""), 24),
            Action::Text(text) => shorten(text, 24),
            Action::AppleScript(_) => "AppleScript".to_owned(),
            action @ (Action::Chord(_) | Action::Scroll(..)) => action.to_string(),
        })
    }
}

impl From<Action> for Binding {
    fn from(action: Action) -> Binding {
        Binding { action, label: None }
    }
}
