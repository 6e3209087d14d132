//! Reads the parameters that name windows and elements. Pure.

use super::*;
use crate::desktop::{Awaited, Filter, Target, Which};
use crate::platform::States;

const MAX_WORDS: usize = 400;
const MAX_TARGETS: usize = 8;

fn words(param: &str, text: &str) -> OpResult<String> {
    let fits = (1..=MAX_WORDS).contains(&text.trim().chars().count());
    let wrong = || OpError::invalid(param, format!("it must have 1 to {MAX_WORDS} characters"));
    fits.then(|| text.trim().to_owned()).ok_or_else(wrong)
}

/// Models often send a number as a string, so digits alone count as a window's id.
pub fn window(given: IdOrText) -> OpResult<Which> {
    Ok(match given {
        IdOrText::Id(id) => Which::Number(id),
        IdOrText::Text(text) if let Ok(id) = text.trim().parse() => Which::Number(id),
        IdOrText::Text(text) => Which::Words(words("window", &text)?),
    })
}

pub fn maybe_window(value: Option<IdOrText>) -> OpResult<Option<Which>> {
    value.map(window).transpose()
}

pub fn window_or_front(value: Option<IdOrText>) -> OpResult<Which> {
    Ok(maybe_window(value)?.unwrap_or(Which::Front))
}

/// A calculator's "7" is a description, so only a JSON number names an element.
pub fn target(given: IdOrText) -> OpResult<Target> {
    match given {
        IdOrText::Id(element) => Ok(Target::Element(element)),
        IdOrText::Text(text) => words("target", &text).map(Target::Described),
    }
}

impl TargetParams {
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

impl ElementFilter {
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

impl WaitForParams {
    pub fn awaited(self) -> OpResult<Awaited> {
        let filter = self.element.filter(false)?;
        let limit = Duration::from_millis(self.timeout_ms.into());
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
            return Err(OpError::missing("window", "a wait without an element"));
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
