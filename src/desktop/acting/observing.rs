//! Compares the desktop before and after an action, to report what changed.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Worker;
use crate::api::{Effect, Opened, Role};
use crate::desktop::Outcome;
use crate::desktop::outline::{Filter, Outline};
use crate::desktop::picture::Picture;
use crate::desktop::survey::{Seen, Survey};
use crate::desktop::view::View;
use crate::geometry::Rect;
use crate::platform::{Reread, States};

/// GTK 4 shows a button as pressed for 250 ms before it acts.
const CHANGE_WITHIN: Duration = Duration::from_millis(500);
/// How long to keep watching after a change, since more often follow.
const QUIET_FOR: Duration = Duration::from_millis(80);
const MAX_WATCH: Duration = Duration::from_secs(2);
/// Repaints up to this width are ignored, since the caret blinks by itself.
const CARET_WIDTH: i32 = 4;
const MAX_LINES: usize = 40;

pub struct Before {
    window: Seen,
    survey: Survey,
    view: Outcome<Arc<View>>,
    pixels: Option<Picture>,
    afresh: bool,
    patience: Duration,
}

impl Before {
    /// Forces a full read afterwards, since not every app reports what scrolled into view.
    pub fn afresh(self, afresh: bool) -> Before {
        Before { afresh, ..self }
    }

    pub fn without_waiting(self) -> Before {
        Before { patience: Duration::ZERO, ..self }
    }
}

/// The outline without progress bars, which change by themselves.
fn still_outline(view: &View) -> Outline {
    let mut outline = Outline::of(view, &Filter::default()).unwrap_or_default();
    outline.lines.retain(|line| view.tree.elements[line.place].role != Role::Progress);
    outline
}

/// The element state to compare. Omits the focus, which moves well before a click takes effect.
fn substance(view: &View) -> impl Iterator<Item = (u32, &str, Option<&str>, States)> {
    let still = view.listed().filter(|(.., element)| element.role != Role::Progress);
    still.map(|(_, number, it)| {
        (number, it.name.as_str(), it.value.as_deref(), it.states - States::FOCUSED)
    })
}

fn windows(survey: &Survey) -> Vec<(u32, &str, Rect, bool, usize)> {
    let mut all: Vec<_> = survey
        .listed()
        .map(|it| (it.number, it.title.as_str(), it.area, it.is_shown, it.menus.len()))
        .collect();
    all.sort_by_key(|window| window.0);
    all
}

impl Worker<'_> {
    pub(super) fn look_before(&mut self, window: &Seen, with_pixels: bool) -> Outcome<Before> {
        let survey = self.desk.survey()?;
        let view = self.desk.view(window, Reread::Announced);
        let pixels = with_pixels.then(|| self.pixels(&survey, window)).flatten();
        Ok(Before {
            window: window.clone(),
            survey,
            view,
            pixels,
            afresh: false,
            patience: CHANGE_WITHIN,
        })
    }

    fn pixels(&mut self, survey: &Survey, window: &Seen) -> Option<Picture> {
        let is_whole = survey.hidden_parts(window).is_empty() && !self.hands.is_simulated();
        (is_whole && !window.is_unplaced)
            .then(|| self.desk.capture(window.area).ok())
            .flatten()
            .map(|captured| captured.0)
    }

    /// Records what changed since `before`. Stops watching once the `toggle` element changes state.
    pub(super) fn observe(&mut self, before: Before, toggle: Option<u32>) -> Outcome<()> {
        if self.hands.is_simulated() {
            return Ok(());
        }
        let mut view = before.view.clone();
        let mut survey = None::<Survey>;
        let mut due = None;
        let mut repainted = None;
        let states = |view: &Outcome<Arc<View>>| {
            substance(view.as_ref().ok()?).find(|it| Some(it.0) == toggle).map(|it| it.3)
        };
        self.poll(MAX_WATCH, |worker| {
            let now = worker.desk.survey()?;
            let window = now.by_id(before.window.id);
            let seen = match (window, &before.view) {
                (Some(window), Ok(_)) => worker.desk.view(window, Reread::Announced),
                _ => view.clone(),
            };
            let has_changed = windows(&now) != windows(survey.as_ref().unwrap_or(&before.survey))
                || matches!((&seen, &view), (Ok(one), Ok(other)) if !substance(one).eq(substance(other)));
            // Time from the app's first reply, since the action may have kept it busy until then.
            let wait = if has_changed { QUIET_FOR.min(before.patience) } else { before.patience };
            let due = due.insert(due.filter(|_| !has_changed).unwrap_or(Instant::now() + wait));
            let is_over = Instant::now() >= *due || (seen.is_ok() && states(&seen) != states(&before.view));
view = seen;
survey = Some(now);
            Ok(is_over.then_some(()))
        })?;
        let Some(survey) = survey else { return Ok(()) };
        let window = survey.by_id(before.window.id);
        // Report "no change" only after a full read confirms it.
        let is_same = matches!((&view, &before.view), (Ok(one), Ok(other)) if substance(one).eq(substance(other)));
        if let Some(window) = window.filter(|_| (before.afresh && view.is_ok()) || is_same) {
            view = self.desk.view(window, Reread::Shown);
        }
        let changes = before.view.as_ref().and_then(|before| {
            Ok(still_outline(view.as_ref()?).changes_since(&still_outline(before)))
        });
        if let Some((window, old)) = window.zip(before.pixels.as_ref())
            && window.area == before.window.area
            && !changes.as_ref().is_ok_and(|changes| !changes.is_empty())
        {
            repainted = self.pixels(&survey, window).map(|new| new.difference(old));
        }
        self.effect.note(&before, &survey, changes.map_err(|cause| cause.to_string()), repainted);
        Ok(())
    }
}

impl Effect {
    pub(super) fn note_opened<'a>(&mut self, windows: impl Iterator<Item = &'a Seen>) {
        let opened =
            |it: &Seen| Opened { id: it.number, title: it.title.clone(), modal: it.is_modal };
        self.opened = windows.map(opened).collect();
    }

    /// `repainted` is `None` if the pixels could not be compared.
    fn note(
        &mut self,
        before: &Before,
        after: &Survey,
        changes: Result<Vec<String>, String>,
        repainted: Option<Option<Rect>>,
    ) {
        let lacks = |survey: &Survey, window: &Seen| {
            !survey.all.iter().any(|it| it.number == window.number)
        };
        self.note_opened(after.listed().filter(|window| lacks(&before.survey, window)));
        self.closed =
            before.survey.listed().filter(|it| lacks(after, it)).map(|it| it.number).collect();
        let old = &before.window;
        let new = after.by_id(before.window.id);
        self.title = new.filter(|new| new.title != old.title).map(|new| new.title.clone());
        self.area = new.map(|new| new.area).filter(|area| *area != old.area);
        let front = |survey: &Survey| survey.listed().find(|it| it.has_focus).map(|it| it.number);
        self.foreground =
            front(after).filter(|now| Some(*now) != front(&before.survey) && *now != old.number);
        self.repainted = repainted.flatten().filter(|area| area.width > CARET_WIDTH);
        self.menu_open =
            new.filter(|new| new.menus.len() != old.menus.len()).map(|new| !new.menus.is_empty());
        let inside = match changes {
            Ok(mut lines) => {
                let more = lines.drain(MAX_LINES.min(lines.len())..).count();
                lines.extend(
                    (more > 0).then(|| format!("and {more} more; look at the window again")),
                );
                self.changes = (!lines.is_empty() && new.is_some()).then(|| lines.join("\n"));
                Some(!lines.is_empty())
            }
            Err(why) => {
                self.unobserved = Some(why).filter(|_| new.is_some());
                repainted.map(|_| false)
            }
        };
        let is_changed_outside = self.title.is_some()
            || self.repainted.is_some()
            || self.menu_open.is_some()
            || self.area.is_some()
            || !(self.opened.is_empty() && self.closed.is_empty())
            || new.is_some_and(|new| new.is_shown != old.is_shown);
        self.changed = is_changed_outside.then_some(true).or(inside);
    }
}
