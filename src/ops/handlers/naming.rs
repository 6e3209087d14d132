//! How a call names windows and elements. Pure.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::desktop::{Awaited, Filter, Target, Which};
use crate::ops::{OpError, OpResult};
use crate::platform::{Role, States};
use crate::words::choose_from;

const MAX_WORDS: usize = 400;
const MAX_TARGETS: usize = 8;

/// Models often send a number as a string, so digits alone always count as one.
fn number_or_words(param: &str, value: Value) -> OpResult<Result<u32, String>> {
    let text = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned());
    match text.parse() {
        Ok(number) => Ok(Ok(number)),
        Err(_) if value.is_string() => words(param, &text).map(Err),
        Err(_) => Err(OpError::wrong_type(param, "integer or string", &value)),
    }
}

fn words(param: &str, text: &str) -> OpResult<String> {
    let fits = (1..=MAX_WORDS).contains(&text.trim().chars().count());
    let wrong = || OpError::invalid(param, format!("it must have 1 to {MAX_WORDS} characters"));
    fits.then(|| text.trim().to_owned()).ok_or_else(wrong)
}

pub fn window(value: Value) -> OpResult<Which> {
    Ok(number_or_words("window", value)?.map_or_else(Which::Words, Which::Number))
}

pub fn maybe_window(value: Option<Value>) -> OpResult<Option<Which>> {
    value.filter(|value| !value.is_null()).map(window).transpose()
}

pub fn window_or_front(value: Option<Value>) -> OpResult<Which> {
    Ok(maybe_window(value)?.unwrap_or(Which::Front))
}

/// A calculator's "7" is a description. Only a JSON number names an element here.
pub fn target(value: Value) -> OpResult<Target> {
    match value {
        Value::String(text) => words("target", &text).map(Target::Described),
        other => {
            Ok(number_or_words("target", other)?.map_or_else(Target::Described, Target::Element))
        }
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Described {
    /// Such as "the Send button".
    target: Option<String>,
    /// Up to 8, in place of `target`.
    targets: Option<Vec<String>>,
    /// Its id, or a part of its title or app. Without this, the window in front.
    pub window: Option<Value>,
}

impl Described {
    pub fn targets(&self) -> OpResult<Vec<String>> {
        match (&self.target, self.targets.as_deref().unwrap_or_default()) {
            (None, []) => Err(OpError::missing("target", "a search")),
            (Some(one), []) => Ok(vec![words("target", one)?]),
            (None, all) if all.len() <= MAX_TARGETS => {
                all.iter().map(|it| words("targets", it)).collect()
            }
            _ => Err(OpError::invalid(
                "targets",
                format!("give up to {MAX_TARGETS}, and no `target`"),
            )),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Narrowing {
    /// Only this element and those inside it, with their texts whole.
    root: Option<u32>,
    /// Only these roles, such as ["button", "field"].
    roles: Option<Vec<String>>,
    /// Only elements with this in their name or value.
    #[schemars(length(max = 400))]
    containing: Option<String>,
}

impl Narrowing {
    pub fn filter(self, with_hidden: bool) -> OpResult<Filter> {
        let role = |name: &String| {
            let role = serde_json::from_value::<Role>(name.trim().to_lowercase().into());
            role.map_err(|error| OpError::invalid("roles", error))
        };
        let roles = self.roles.unwrap_or_default().iter().map(role).collect::<OpResult<_>>()?;
        let containing =
            self.containing.map(|part| part.to_lowercase()).filter(|it| !it.is_empty());
        Ok(Filter { root: self.root, roles, containing, with_hidden })
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Wanted {
    /// Its id, or a part of its title or app. Without this, the window in front.
    window: Option<Value>,
    #[serde(flatten)]
    element: Narrowing,
    /// A state that the element must have, such as `checked`, or lack, such as `not disabled`.
    state: Option<String>,
    /// Waits until there is no such window or element.
    #[serde(default)]
    gone: bool,
    /// How long to wait.
    #[serde(default = "five_seconds")]
    #[schemars(range(max = 60_000))]
    timeout_ms: u16,
}

fn five_seconds() -> u16 {
    5000
}

impl Wanted {
    pub fn awaited(self) -> OpResult<Awaited> {
        let (filter, limit) =
            (self.element.filter(false)?, Duration::from_millis(self.timeout_ms.into()));
        let word = self.state.unwrap_or_default().trim().to_lowercase();
        let (name, is_lack) =
            word.strip_prefix("not ").map_or((&*word, false), |rest| (rest, true));
        let state = States::from_name(&name.to_uppercase()).or(name.is_empty().then(States::empty));
        let known: Vec<String> = (States::all() - States::HIDDEN).words().collect();
        let state = state.ok_or_else(|| OpError::invalid("state", choose_from(name, &known)))?;
        let (with, without) =
            if is_lack { (States::empty(), state) } else { (state, States::empty()) };
        let filter = Some(filter).filter(|it| *it != Filter::default() || !state.is_empty());
        if filter.is_none() && maybe_window(self.window.clone())?.is_none() {
            return Err(OpError::missing("window", "a wait for no element"));
        }
        Ok(Awaited {
            window: window_or_front(self.window)?,
            filter,
            with,
            without,
            to_go: self.gone,
            limit,
        })
    }
}
