//! Compares the desktop before and after an action, to report what changed.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::dialogs::is_file_dialog;
use super::{MIN_POLL_INTERVAL, TaskRunner};
use crate::api::{ActionEffect, ElementRole, ErrorReason, OpenedWindow};
use crate::desktop::DesktopResult;
use crate::desktop::outline::{Outline, OutlineFilter};
use crate::desktop::picture::Picture;
use crate::desktop::snapshot::{DesktopSnapshot, NumberedWindow};
use crate::desktop::view::TreeView;
use crate::geometry::Rect;
use crate::platform::{ElementStates, RefreshScope, WindowKind};

/// GTK 4 shows a button as pressed for 250 ms before it acts.
const CHANGE_TIMEOUT: Duration = Duration::from_millis(500);
/// How long to keep watching after a change, since more often follow.
const QUIET_PERIOD: Duration = Duration::from_millis(80);
/// The wait for a toggle ends as soon as it has changed.
const TOGGLE_POLL_INTERVAL: Duration = Duration::from_millis(1);
const MAX_OBSERVE_TIME: Duration = Duration::from_secs(2);
/// Repaints up to this width are ignored, since the caret blinks by itself.
const CARET_WIDTH: i32 = 4;
const MAX_LINES: usize = 40;

pub struct Baseline {
    window: NumberedWindow,
    snapshot: DesktopSnapshot,
    view: DesktopResult<Arc<TreeView>>,
    pixels: Option<Picture>,
    full_read: bool,
    change_timeout: Duration,
}

impl Baseline {
    /// Forces a full read afterwards, since not every app reports what scrolled into view.
    pub fn with_full_read(self, full_read: bool) -> Baseline {
        Baseline { full_read, ..self }
    }

    pub fn without_waiting(self) -> Baseline {
        Baseline { change_timeout: Duration::ZERO, ..self }
    }
}

/// The outline without progress bars, which change by themselves.
fn stable_outline(view: &TreeView) -> Outline {
    let mut outline = Outline::build(view, &OutlineFilter::default()).unwrap_or_default();
    outline.lines.retain(|line| view.tree.elements[line.index].role != ElementRole::Progress);
    outline
}

/// What is worth reporting, apart from the element that was acted on: not the buttons of toolbars,
/// which turn on and off with most edits, nor containers and rows that have no text of their own.
fn essential_outline(view: &TreeView, acted_on: Option<u32>) -> Outline {
    let mut outline = stable_outline(view);
    outline.lines.retain(|line| {
        let element = &view.tree.elements[line.index];
        let is_tool = matches!(element.role, ElementRole::Button | ElementRole::Toggle)
            && view.tree.ancestors(line.index).any(|it| it.role == ElementRole::Toolbar);
        let is_blank = element.name.is_empty()
            && element.value.is_none()
            && (!element.role.is_control() || element.role.is_list_entry())
            && !element.states.intersects(ElementStates::SELECTED | ElementStates::CHECKED);
        !(is_tool || is_blank) || Some(line.number) == acted_on
    });
    outline
}

/// The element state to compare. Omits the focus, which moves well before a click takes effect.
fn comparable_state(
    view: &TreeView,
) -> impl Iterator<Item = (u32, &str, Option<&str>, ElementStates)> {
    let still =
        view.numbered_elements().filter(|(.., element)| element.role != ElementRole::Progress);
    still.map(|(_, number, it)| {
        (number, it.name.as_str(), it.value.as_deref(), it.states - ElementStates::FOCUSED)
    })
}

/// `None` unless both could be read.
fn is_same_state(
    one: &DesktopResult<Arc<TreeView>>,
    other: &DesktopResult<Arc<TreeView>>,
) -> Option<bool> {
    Some(comparable_state(one.as_ref().ok()?).eq(comparable_state(other.as_ref().ok()?)))
}

fn comparable_windows(snapshot: &DesktopSnapshot) -> Vec<(u32, &str, Rect, bool, usize)> {
    let mut all: Vec<_> = snapshot
        .listed()
        .map(|it| (it.number, it.title.as_str(), it.area, it.is_shown, it.menus.len()))
        .collect();
    all.sort_by_key(|window| window.0);
    all
}

impl TaskRunner<'_> {
    pub(super) fn capture_baseline(
        &mut self,
        window: &NumberedWindow,
        with_pixels: bool,
    ) -> DesktopResult<Baseline> {
        let snapshot = self.session.snapshot()?;
        let view = self.session.read_tree(window, RefreshScope::Changed);
        let pixels = with_pixels.then(|| self.capture_pixels(&snapshot, window)).flatten();
        Ok(Baseline {
            window: window.clone(),
            snapshot,
            view,
            pixels,
            full_read: false,
            change_timeout: CHANGE_TIMEOUT,
        })
    }

    fn capture_pixels(
        &mut self,
        snapshot: &DesktopSnapshot,
        window: &NumberedWindow,
    ) -> Option<Picture> {
        let is_whole = snapshot.hidden_parts(window).is_empty() && !self.turn.is_simulated();
        (is_whole && !window.is_position_unknown)
            .then(|| self.session.capture(window.area).ok())
            .flatten()
            .map(|captured| captured.0)
    }

    /// Records what changed since `before`. Stops watching once the `toggle` element changes state.
    pub(super) fn record_changes(
        &mut self,
        before: Baseline,
        toggle: Option<u32>,
    ) -> DesktopResult<()> {
        if self.turn.is_simulated() {
            return Ok(());
        }
        let mut view = before.view.clone();
        let mut snapshot = None::<DesktopSnapshot>;
        let mut due = None;
        let mut repainted = None;
        let states = |view: &DesktopResult<Arc<TreeView>>| {
            comparable_state(view.as_ref().ok()?).find(|it| Some(it.0) == toggle).map(|it| it.3)
        };
        let interval = if toggle.is_some() { TOGGLE_POLL_INTERVAL } else { MIN_POLL_INTERVAL };
        self.poll_every(interval, MAX_OBSERVE_TIME, |runner| {
            let now = runner.session.snapshot()?;
            let window = now.by_id(before.window.id);
            let seen = match (window, &before.view) {
                (Some(window), Ok(_)) => runner.session.read_tree(window, RefreshScope::Changed),
                _ => view.clone(),
            };
            let last = snapshot.as_ref().unwrap_or(&before.snapshot);
            let has_changed = comparable_windows(&now) != comparable_windows(last)
                || is_same_state(&seen, &view) == Some(false);
            // Time from the app's first reply, since the action may have kept it busy until then.
            let wait = if has_changed {
                QUIET_PERIOD.min(before.change_timeout)
            } else {
                before.change_timeout
            };
            let due = due.insert(due.filter(|_| !has_changed).unwrap_or(Instant::now() + wait));
            let is_over =
                Instant::now() >= *due || (seen.is_ok() && states(&seen) != states(&before.view));
            view = seen;
            snapshot = Some(now);
            Ok(is_over.then_some(()))
        })?;
        let Some(snapshot) = snapshot else { return Ok(()) };
        let window = snapshot.by_id(before.window.id);
        // Report "no change" only after a full read confirms it.
        let is_same = is_same_state(&view, &before.view) == Some(true);
        if let Some(window) = window.filter(|_| (before.full_read && view.is_ok()) || is_same) {
            view = self.session.read_tree(window, RefreshScope::Visible);
        }
        let before_windows = &before.snapshot;
        let changes = before.view.as_ref().and_then(|before| {
            let now = view.as_ref()?;
            let [then, shown] = [before, now].map(|it| essential_outline(it, self.last_element));
            let changes = shown.changes_since(&then.without_lost_focus(&shown));
            let has_opened = snapshot.listed().any(|it| before_windows.by_id(it.id).is_none());
            Ok(if changes.is_empty() && !has_opened {
                stable_outline(now).changes_since(&stable_outline(before))
            } else {
                changes
            })
        });
        if let Some((window, old)) = window.zip(before.pixels.as_ref())
            && window.area == before.window.area
            && !changes.as_ref().is_ok_and(|changes| !changes.is_empty())
        {
            repainted = self.capture_pixels(&snapshot, window).map(|new| new.difference(old));
        }
        self.effect.record_diff(
            &before,
            &snapshot,
            changes.map_err(|cause| cause.to_string()),
            repainted,
        );
        self.describe_opened_dialog(&snapshot)
    }

    /// Fails if a dialog has come up that `window` waits for, and describes it.
    pub(super) fn check_no_dialog(&mut self, window: &NumberedWindow) -> DesktopResult<()> {
        let snapshot = self.session.snapshot()?;
        let Some(dialog) = self.session.blocking_dialog(&snapshot, window) else { return Ok(()) };
        self.effect.record_opened(std::iter::once(dialog));
        self.describe_opened_dialog(&snapshot)?;
        Err(ErrorReason::Blocked
            .with_message(format!("the app asks first in {dialog}; answer that")))
    }

    /// Saves the agent the call that would read it.
    pub(super) fn describe_opened_dialog(
        &mut self,
        snapshot: &DesktopSnapshot,
    ) -> DesktopResult<()> {
        let is_new =
            |it: &&NumberedWindow| self.effect.opened.iter().any(|opened| opened.id == it.number);
        let Some(dialog) =
            snapshot.listed().filter(is_new).find(|it| it.kind == WindowKind::Dialog)
        else {
            return Ok(());
        };
        let read = |runner: &mut Self| {
            let view = runner.session.read_tree(dialog, RefreshScope::Visible).ok();
            Ok(view.filter(|view| view.tree.elements.iter().any(|it| it.role.is_control())))
        };
        let view = self.poll(CHANGE_TIMEOUT, read)?.filter(|view| !is_file_dialog(dialog, view));
        let opened = self.effect.opened.iter_mut().filter(|it| it.id == dialog.number);
        opened.for_each(|it| it.modal = self.session.is_modal(dialog));
        let outline = view.map(|view| stable_outline(&view));
        self.effect.dialog = outline.filter(|it| it.lines.len() <= MAX_LINES).map(|it| it.text());
        Ok(())
    }
}

impl ActionEffect {
    pub(super) fn record_opened<'a>(&mut self, windows: impl Iterator<Item = &'a NumberedWindow>) {
        let opened = |it: &NumberedWindow| OpenedWindow {
            id: it.number,
            title: it.title.clone(),
            modal: it.is_modal,
        };
        self.opened = windows.map(opened).collect();
    }

    /// `repainted` is `None` if the pixels could not be compared.
    fn record_diff(
        &mut self,
        before: &Baseline,
        after: &DesktopSnapshot,
        changes: Result<Vec<String>, String>,
        repainted: Option<Option<Rect>>,
    ) {
        let lacks = |snapshot: &DesktopSnapshot, window: &NumberedWindow| {
            !snapshot.windows.iter().any(|it| it.number == window.number)
        };
        self.record_opened(after.listed().filter(|window| lacks(&before.snapshot, window)));
        self.closed =
            before.snapshot.listed().filter(|it| lacks(after, it)).map(|it| it.number).collect();
        let old = &before.window;
        let new = after.by_id(before.window.id);
        self.title = new.filter(|new| new.title != old.title).map(|new| new.title.clone());
        self.area = new.map(|new| new.area).filter(|area| *area != old.area);
        let front = |snapshot: &DesktopSnapshot| {
            snapshot.listed().find(|it| it.has_focus).map(|it| it.number)
        };
        self.foreground =
            front(after).filter(|now| Some(*now) != front(&before.snapshot) && *now != old.number);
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
