//! Checks whether the window or element that an agent waits for has appeared or gone.

use std::time::{Duration, Instant};

use super::find::find_by_name;
use super::inspect::INCOMPLETE_TREE_MESSAGE;
use super::outline::{Outline, OutlineFilter, describe};
use super::snapshot::{NumberedWindow, WindowSelector};
use super::{DesktopResult, DesktopSession};
use crate::api::{ElementRole, ErrorReason, Observation};
use crate::helm::FailureCause;
use crate::platform::{ElementStates, InputError, RefreshScope};

#[derive(Clone)]
pub struct WaitCondition {
    pub window: WindowSelector,
    /// If `None`, the wait is for the window itself.
    pub filter: Option<OutlineFilter>,
    /// The element must also fit this description.
    pub target: Option<String>,
    pub required_states: ElementStates,
    pub excluded_states: ElementStates,
    pub until_gone: bool,
    pub timeout: Duration,
}

/// `Err` explains why it is unknown whether the element exists.
type ElementLookup = Result<Option<Observation>, FailureCause>;

/// Limits how often a wait rereads the full tree, which keeps the app busy.
#[derive(Default)]
pub struct FullReadThrottle(Option<Instant>);

impl FullReadThrottle {
    pub fn is_due(&mut self, now: Instant, left: Duration) -> bool {
        const INTERVAL: Duration = Duration::from_millis(500);
        let is_due = left.is_zero() || self.0.is_none_or(|last| now - last >= INTERVAL);
        self.0 = is_due.then_some(now).or(self.0);
        is_due
    }
}

impl WaitCondition {
    pub const POLL_INTERVAL: Duration = Duration::from_millis(40);

    pub fn timeout_error(&self, last_error: Option<FailureCause>) -> FailureCause {
        let what = if self.filter.is_some() { "element" } else { "window" };
        let how = if self.until_gone { "was still there" } else { "had not come" };
        let why = last_error.map_or(String::new(), |cause| format!(": {cause}"));
        ErrorReason::TimedOut
            .with_message(format!("after {} ms the {what} {how}{why}", self.timeout.as_millis()))
    }
}

impl DesktopSession {
    /// Checks once. An inner `Err` means keep waiting. `full_read` does not rely on app events.
    pub fn check_condition(
        &mut self,
        condition: &WaitCondition,
        full_read: bool,
    ) -> DesktopResult<Result<Observation, Option<FailureCause>>> {
        let window = match self.snapshot_if_unlocked()?.select(&condition.window) {
            Err(FailureCause::Desktop(ErrorReason::NoWindow, _)) if condition.until_gone => {
                return Ok(Ok(Observation::default()));
            }
            Err(cause @ FailureCause::Desktop(ErrorReason::NoWindow, _)) => {
                return Ok(Err(Some(cause)));
            }
            Err(FailureCause::Desktop(ErrorReason::Ambiguous, _)) if condition.until_gone => {
                return Ok(Err(None));
            }
            chosen => chosen?,
        };
        let mut observation =
            Some(Observation { window: Some(window.number), ..Observation::default() });
        if let Some(filter) = &condition.filter {
            // An event-based read is fast but unreliable, so a full read confirms its result.
            let check = |refresh| self.find_matching_element(&window, condition, filter, refresh);
            let is_over = |seen: &ElementLookup| {
                seen.as_ref().is_ok_and(|it| it.is_some() != condition.until_gone)
            };
            let quick = if full_read { None } else { Some(check(RefreshScope::Changed)?) };
            match quick
                .filter(|seen| !is_over(seen))
                .map_or_else(|| check(RefreshScope::Visible), Ok)?
            {
                Ok(seen) => observation = seen,
                Err(cause) => return Ok(Err(Some(cause))),
            }
        }
        Ok(match condition.until_gone {
            true => observation.is_none().then(Observation::default).ok_or(None),
            false => observation.ok_or(None),
        })
    }

    fn find_matching_element(
        &self,
        window: &NumberedWindow,
        condition: &WaitCondition,
        filter: &OutlineFilter,
        refresh: RefreshScope,
    ) -> DesktopResult<ElementLookup> {
        let view = match self.read_tree(window, refresh) {
            // The app may be starting, or busy with the very thing that is awaited.
            Err(
                cause @ FailureCause::BackEnd(
                    InputError::Unavailable(_) | InputError::ConnectionLost(_),
                ),
            ) => {
                return Ok(Err(cause));
            }
            view => view?,
        };
        let observation = |(index, number): (usize, u32)| Observation {
            window: Some(window.number),
            element: Some(number),
            line: Some(describe(number, &view.tree.elements[index])),
        };
        let outline = Outline::build(&view, filter).unwrap_or_default();
        let is_alone = filter.roles.is_empty() && filter.containing.is_none();
        let mut lines = outline
            .lines
            .iter()
            .filter(|it| !is_alone || filter.root.is_none_or(|root| root == it.number));
        let named = condition.target.as_ref().map(|it| find_by_name(&view, it, false));
        let found = lines.find(|line| {
            let states = view.tree.elements[line.index].states;
            named.as_ref().is_none_or(|all| all.iter().any(|it| it.0 == line.index))
                && states.contains(condition.required_states)
                && !states.intersects(condition.excluded_states)
        });
        let is_root_seen =
            is_alone && filter.root.is_some_and(|root| view.index_of(root).is_some());
        if let Some(line) = found {
            return Ok(Ok(Some(observation((line.index, line.number)))));
        }
        let mut is_complete = is_root_seen || !(outline.is_incomplete || view.tree.is_truncated);
        // A phrase may span several elements, or lie beyond the listed paragraphs.
        let is_plain = filter.roles.is_empty()
            && condition.target.is_none()
            && filter.root.is_none()
            && (condition.required_states | condition.excluded_states).is_empty();
        if let Some(phrase) =
            filter.containing.as_ref().filter(|_| is_plain && refresh != RefreshScope::Changed)
        {
            is_complete = !view.tree.is_truncated;
            for (index, number, element) in
                view.numbered_elements().filter(|it| !it.2.states.contains(ElementStates::HIDDEN))
            {
                if element.role == ElementRole::Document {
                    let text = self.full_text(window, &view, index, false)?;
                    if text.content.to_lowercase().contains(phrase) {
                        return Ok(Ok(Some(observation((index, number)))));
                    }
                    is_complete &= text.is_complete == Some(true);
                } else {
                    is_complete &= !element.states.contains(ElementStates::PARTIAL);
                }
            }
        }
        Ok(if is_complete {
            Ok(None)
        } else {
            Err(ErrorReason::Unfit.with_message(INCOMPLETE_TREE_MESSAGE))
        })
    }
}
