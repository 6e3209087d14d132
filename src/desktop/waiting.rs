//! Checks whether the window or element that an agent waits for has appeared or gone.

use std::time::{Duration, Instant};

use super::outline::{Filter, Outline, describe};
use super::seeing::INCOMPLETE;
use super::survey::{Seen, Which};
use super::{Desk, Outcome};
use crate::api::{Reason, Role, Sighting};
use crate::helm::Cause;
use crate::platform::{InputError, Reread, States};

#[derive(Clone)]
pub struct Awaited {
    pub window: Which,
    /// If `None`, the wait is for the window itself.
    pub filter: Option<Filter>,
    pub with: States,
    pub without: States,
    pub to_go: bool,
    pub limit: Duration,
}

/// `Err` explains why it is unknown whether the element exists.
type Sighted = Result<Option<Sighting>, Cause>;

/// Limits how often a wait rereads the full tree, which keeps the app busy.
#[derive(Default)]
pub struct WholeLooks(Option<Instant>);

impl WholeLooks {
    pub fn is_due(&mut self, now: Instant, left: Duration) -> bool {
        const EVERY: Duration = Duration::from_millis(500);
        let is_due = left.is_zero() || self.0.is_none_or(|last| now - last >= EVERY);
        self.0 = is_due.then_some(now).or(self.0);
        is_due
    }
}

impl Awaited {
    pub const LOOK_EVERY: Duration = Duration::from_millis(40);

    pub fn timed_out(&self, last_error: Option<Cause>) -> Cause {
        let what = if self.filter.is_some() { "element" } else { "window" };
        let how = if self.to_go { "was still there" } else { "had not come" };
        let why = last_error.map_or(String::new(), |cause| format!(": {cause}"));
        Reason::TimedOut
            .because(format!("after {} ms the {what} {how}{why}", self.limit.as_millis()))
    }
}

impl Desk {
    /// Checks once. An inner `Err` means keep waiting. `full_read` does not rely on app events.
    pub fn sight(
        &mut self,
        awaited: &Awaited,
        full_read: bool,
    ) -> Outcome<Result<Sighting, Option<Cause>>> {
        let window = match self.survey_unlocked()?.choose(&awaited.window) {
            Err(Cause::Desktop(Reason::NoWindow, _)) if awaited.to_go => {
                return Ok(Ok(Sighting::default()));
            }
            Err(cause @ Cause::Desktop(Reason::NoWindow, _)) => return Ok(Err(Some(cause))),
            Err(Cause::Desktop(Reason::Ambiguous, _)) if awaited.to_go => return Ok(Err(None)),
            chosen => chosen?,
        };
        let mut sighting = Some(Sighting { window: Some(window.number), ..Sighting::default() });
        if let Some(filter) = &awaited.filter {
            // An event-based read is fast but unreliable, so a full read confirms its result.
            let look = |reread| self.look_for(&window, awaited, filter, reread);
            let is_over =
                |seen: &Sighted| seen.as_ref().is_ok_and(|it| it.is_some() != awaited.to_go);
            let quick = if full_read { None } else { Some(look(Reread::Announced)?) };
            match quick.filter(|seen| !is_over(seen)).map_or_else(|| look(Reread::Shown), Ok)? {
                Ok(seen) => sighting = seen,
                Err(cause) => return Ok(Err(Some(cause))),
            }
        }
        Ok(match awaited.to_go {
            true => sighting.is_none().then(Sighting::default).ok_or(None),
            false => sighting.ok_or(None),
        })
    }

    fn look_for(
        &self,
        window: &Seen,
        awaited: &Awaited,
        filter: &Filter,
        reread: Reread,
    ) -> Outcome<Sighted> {
        let view = match self.view(window, reread) {
            // The app may be starting, or busy with the very thing that is awaited.
            Err(cause @ Cause::BackEnd(InputError::Unavailable(_) | InputError::Lost(_))) => {
                return Ok(Err(cause));
            }
            view => view?,
        };
        let sighting = |(index, number): (usize, u32)| Sighting {
            window: Some(window.number),
            element: Some(number),
            line: Some(describe(number, &view.tree.elements[index])),
        };
        let outline = Outline::of(&view, filter).unwrap_or_default();
        let is_alone = filter.roles.is_empty() && filter.containing.is_none();
        let mut lines = outline
            .lines
            .iter()
            .filter(|it| !is_alone || filter.root.is_none_or(|root| root == it.number));
        let found = lines.find(|line| {
            let states = view.tree.elements[line.place].states;
            states.contains(awaited.with) && !states.intersects(awaited.without)
        });
        let is_root_seen =
            is_alone && filter.root.is_some_and(|root| view.place_of(root).is_some());
        if let Some(line) = found {
            return Ok(Ok(Some(sighting((line.place, line.number)))));
        }
        let mut is_complete = is_root_seen || !(outline.is_incomplete || view.tree.is_cut);
        // A phrase may span several elements, or lie beyond the listed paragraphs.
        let is_plain = filter.roles.is_empty()
            && filter.root.is_none()
            && (awaited.with | awaited.without).is_empty();
        if let Some(phrase) =
            filter.containing.as_ref().filter(|_| is_plain && reread != Reread::Announced)
        {
            is_complete = !view.tree.is_cut;
            for (index, number, element) in
                view.listed().filter(|it| !it.2.states.contains(States::HIDDEN))
            {
                if element.role == Role::Document {
                    let (text, is_whole) = self.whole_text(window, &view, index)?;
                    if text.to_lowercase().contains(phrase) {
                        return Ok(Ok(Some(sighting((index, number)))));
                    }
                    is_complete &= is_whole;
                } else {
                    is_complete &= !element.states.contains(States::PARTIAL);
                }
            }
        }
        Ok(if is_complete { Ok(None) } else { Err(Reason::Unfit.because(INCOMPLETE)) })
    }
}
