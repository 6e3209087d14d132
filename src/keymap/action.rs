//! `KeyAction`: what a key or the wheel can be bound to.

use std::fmt;
use std::time::Duration;

use crate::api::{Operation, Params, Trait, to_json};
use crate::keys::{Button, Chord, Direction};
use crate::program::Program;
use crate::words::{name_of, shorten};

#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    pub action: Action,
    pub label: Option<String>,
    /// Auto-repeats while the key is down.
    pub repeats: bool,
    pub when_locked: bool,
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
    /// A button and a click count. A single click is held as long as the key is.
    Mouse(Button, u8),
    /// Each step, with the pause that precedes it.
    Macro(Vec<(Duration, Action)>),
    /// A layer's number or name, in lower case.
    Layer(Switch, String),
    /// Switches the pad's wheel to the named one while the key is down.
    Wheel(String),
    /// Only raises an event with this label.
    Agent(String),
    /// Calls an operation as the person.
    Call(&'static Operation, Params),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Switch {
    Go,
    Hold,
    Toggle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verb {
    OpenHud,
    NextLayer,
    PreviousLayer,
    NextWheel,
    ResetWheel,
    Voice,
    Nothing,
}

impl Verb {
    pub const NAMES: &[(&str, Verb)] = &[
        ("open_hud", Verb::OpenHud),
        ("next_layer", Verb::NextLayer),
        ("previous_layer", Verb::PreviousLayer),
        ("next_wheel", Verb::NextWheel),
        ("reset_wheel", Verb::ResetWheel),
        ("voice", Verb::Voice),
        ("nothing", Verb::Nothing),
    ];

    fn label(self) -> &'static str {
        match self {
            Verb::OpenHud => "HUD",
            Verb::NextLayer => "Next layer",
            Verb::PreviousLayer => "Previous layer",
            Verb::NextWheel => "Next wheel",
            Verb::ResetWheel => "Reset wheel",
            Verb::Voice => "Voice",
            Verb::Nothing => "Nothing",
        }
    }
}

impl Action {
    /// Whether an agent needs the person's approval to bind this. New kinds do by default.
    pub fn needs_approval(&self) -> bool {
        use Action::*;
        !matches!(
            self,
            Chord(_) | Scroll(..) | Mouse(..) | Verb(_) | Layer(..) | Wheel(_) | Agent(_)
        )
    }

    /// If only the person may bind this, describes the attempt for the refusal. A call runs with
    /// the person's rights, so it must not give access to operations that agents are refused.
    pub fn reserved_for_person(&self) -> Option<&'static str> {
        match self {
            Action::Verb(Verb::Voice) => Some("bind the microphone"),
            Action::Call(operation, _)
                if operation.has(Trait::PersonOnly) || operation.may_need_approval() =>
            {
                Some("bind that operation")
            }
            Action::Macro(steps) => steps.iter().find_map(|step| step.1.reserved_for_person()),
            _ => None,
        }
    }

    /// Whether it only changes what other controls do while its key is down.
    pub fn is_shift(&self) -> bool {
        match self {
            Action::Chord(chord) => chord.keys().iter().all(|key| key.is_modifier()),
            other => matches!(other, Action::Layer(Switch::Hold, _) | Action::Wheel(_)),
        }
    }
}

/// The full content, with hidden characters escaped. This is the exact text the person approves.
impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Action::Chord(chord) => write!(f, "{chord}"),
            Action::Text(text) => write!(f, "type {text:?}"),
            Action::Scroll(direction, lines) => write!(f, "scroll {direction} {lines}"),
            Action::Run(Program { name, args, limit, is_detached }) => {
                write!(f, "run {name:?}")?;
                args.iter().try_for_each(|arg| write!(f, " {arg:?}"))?;
                match limit {
                    Some(limit) => write!(f, " (up to {} s)", limit.as_secs_f64()),
                    None if *is_detached => f.write_str(" (detached)"),
                    None => Ok(()),
                }
            }
            Action::AppleScript(script) => write!(f, "applescript {script:?}"),
            Action::Verb(verb) => f.write_str(name_of(Verb::NAMES, verb)),
            Action::Mouse(button, 1) => write!(f, "{} button", name_of(Button::NAMES, button)),
            Action::Mouse(button, clicks) => {
                write!(f, "{clicks} {} clicks", name_of(Button::NAMES, button))
            }
            Action::Macro(steps) => {
                let step = |(pause, action): &(Duration, Action)| match pause.as_millis() {
                    0 => action.to_string(),
                    pause => format!("wait {pause} ms, then {action}"),
                };
                write!(f, "play {}", steps.iter().map(step).collect::<Vec<_>>().join(", then "))
            }
            Action::Layer(Switch::Go, layer) => write!(f, "layer {layer}"),
            Action::Layer(Switch::Hold, layer) => write!(f, "hold layer {layer}"),
            Action::Layer(Switch::Toggle, layer) => write!(f, "toggle layer {layer}"),
            Action::Wheel(wheel) => write!(f, "hold wheel {wheel}"),
            Action::Agent(label) => write!(f, "tell agents {label:?}"),
            Action::Call(operation, params) => {
                write!(f, "call {} ", operation.name)?;
                to_json(params).to_string().chars().try_for_each(|c| match c.is_ascii_graphic() {
                    true => write!(f, "{c}"),
                    false => write!(f, "{}", c.escape_debug()),
                })
            }
        }
    }
}

impl Binding {
    /// A short label for the key's card.
    pub fn title(&self) -> String {
        self.label.clone().unwrap_or_else(|| match &self.action {
            Action::Verb(verb) => verb.label().to_owned(),
            Action::Run(program) => shorten(program.name.rsplit('/').next().unwrap_or(""), 24),
            Action::Text(text) => shorten(text, 24),
            Action::AppleScript(_) => "AppleScript".to_owned(),
            Action::Macro(_) => "Macro".to_owned(),
            Action::Agent(label) => label.clone(),
            Action::Call(operation, _) => operation.name.replace('_', " "),
            action => action.to_string(),
        })
    }
}

impl From<Action> for Binding {
    fn from(action: Action) -> Binding {
        Binding { action, label: None, repeats: false, when_locked: false }
    }
}
