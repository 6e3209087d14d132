//! Whether the window or element that an agent waits for is there.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::outline::{Filter, Outline, describe};
use super::seeing::INCOMPLETE;
use super::survey::Which;
use super::{Desk, Outcome};
use crate::helm::{Cause, Snag};
use crate::platform::{InputError, States};

#[derive(Clone)]
pub struct Awaited {
    pub window: Which,
    /// Without it, the window itself is awaited.
    pub filter: Option<Filter>,
    pub with: States,
    pub without: States,
    pub to_go: bool,
    pub limit: Duration,
}

/// What was waited for. Empty if that was for it to go.
#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
pub struct Sighting {
    pub window: Option<u32>,
    pub element: Option<u32>,
    /// The element's line of the outline.
    pub line: Option<String>,
}

impl Awaited {
    pub const LOOK_EVERY: Duration = Duration::from_millis(40);

    pub fn timed_out(&self, last_trouble: Option<Cause>) -> Cause {
        let what = if self.filter.is_some() { "element" } else { "window" };
        let how = if self.to_go { "was still there" } else { "had not come" };
        let why = last_trouble.map_or(String::new(), |cause| format!(": {cause}"));
        Snag::TimedOut.because(format!("after {} ms the {what} {how}{why}", self.limit.as_millis()))
    }
}

impl Desk {
    /// The inner error is a reason to go on waiting.
    pub fn sight(&mut self, awaited: &Awaited) -> Outcome<Result<Sighting, Option<Cause>>> {
        let window = match self.survey_unlocked()?.choose(&awaited.window) {
            Err(Cause::Desktop(Snag::NoWindow, _)) if awaited.to_go => {
                return Ok(Ok(Sighting::default()));
            }
            Err(cause @ Cause::Desktop(Snag::NoWindow, _)) => return Ok(Err(Some(cause))),
            Err(Cause::Desktop(Snag::Ambiguous, _)) if awaited.to_go => return Ok(Err(None)),
            chosen => chosen?,
        };
        let mut sighting = Some(Sighting { window: Some(window.number), ..Sighting::default() });
        if let Some(filter) = &awaited.filter {
            let view = match self.view(&window, false) {
                // It may be starting, or busy with what is awaited.
                Err(cause @ Cause::BackEnd(InputError::Unavailable(_) | InputError::Lost(_))) => {
                    return Ok(Err(Some(cause)));
                }
                view => view?,
            };
            let lines = Outline::of(&view, filter).unwrap_or_default().lines.into_iter();
            let is_alone = filter.roles.is_empty() && filter.containing.is_none();
            let lines = lines
                .filter(|line| !is_alone || filter.root.is_none_or(|root| root == line.number));
            let mut elements = lines.map(|line| (line.number, &view.tree.elements[line.place]));
            let found = elements.find(|(_, it)| {
                it.states.contains(awaited.with) && !it.states.intersects(awaited.without)
            });
            if found.is_none() && view.tree.is_cut {
                return Ok(Err(Some(Snag::Unfit.because(INCOMPLETE))));
            }
            sighting = found.map(|(number, element)| Sighting {
                window: Some(window.number),
                element: Some(number),
                line: Some(describe(number, element)),
            });
        }
        Ok(match awaited.to_go {
            true => sighting.is_none().then(Sighting::default).ok_or(None),
            false => sighting.ok_or(None),
        })
    }
}
