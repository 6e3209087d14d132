//! Resolves the target window and element, raises the window, and sends input to it.

use std::sync::Arc;
use std::time::Duration;

use super::{ElementTarget, TaskRunner};
use crate::api::{ActionMethod, ErrorReason, PointerResult};
use crate::desktop::inspect::{hung_error, stale_error};
use crate::desktop::outline::{describe, quoted};
use crate::desktop::snapshot::{DesktopSnapshot, NumberedWindow, WindowSelector};
use crate::desktop::view::TreeView;
use crate::desktop::{DesktopResult, DocumentSelector};
use crate::geometry::{Point, Rect};
use crate::helm::{FailureCause, InputOp, KeyOrButton, StepProgress};
use crate::keys::Button;
use crate::platform::{
    Element, ElementAction, ElementHandle, ElementStates, InputError, RefreshScope, WindowKind,
};

const RAISE_TIMEOUT: Duration = Duration::from_secs(2);
/// A focused window that is still covered after this is under an always-on-top window.
const UNCOVER_TIMEOUT: Duration = Duration::from_millis(150);
/// A dialog may enable its button only once it has checked what was typed.
const ENABLE_TIMEOUT: Duration = Duration::from_millis(500);
const SCROLL_TIMEOUT: Duration = Duration::from_secs(1);

/// A freshly read element, with its window and tree.
#[derive(Clone)]
pub struct ResolvedElement {
    pub window: NumberedWindow,
    pub view: Arc<TreeView>,
    pub index: usize,
    pub number: u32,
}

#[derive(Clone, Copy)]
pub enum ResolvedTarget {
    Element(u32),
    /// Relative to the window.
    Point(Point),
}

impl std::ops::Deref for ResolvedElement {
    type Target = Element;

    fn deref(&self) -> &Element {
        &self.view.tree.elements[self.index]
    }
}

impl ResolvedElement {
    pub fn unfit_error(&self, why: &str) -> FailureCause {
        ErrorReason::Unfit.with_message(format!("{} {why}", describe(self.number, self)))
    }
}

impl TaskRunner<'_> {
    /// Selects a window. Fails if it cannot take input now.
    pub(super) fn window_for_input(
        &mut self,
        selector: &WindowSelector,
    ) -> DesktopResult<NumberedWindow> {
        let snapshot = self.session.snapshot_if_unlocked()?;
        let window = self.responsive_window(&snapshot, selector)?;
        if window.is_elevated && !self.turn.has_board() {
            return Err(InputError::elevated().into());
        }
        Ok(window)
    }

    /// Selects a window. Fails if it is hung or waiting for a dialog.
    pub(super) fn responsive_window(
        &mut self,
        snapshot: &DesktopSnapshot,
        selector: &WindowSelector,
    ) -> DesktopResult<NumberedWindow> {
        let window = snapshot.select(selector)?;
        self.note_window(&window);
        // A window that waits for a dialog may leave a ping unanswered without being hung.
        let is_hung = snapshot.blocking_dialog(&window).is_none()
            && self.session.is_responding(&window)? == Some(false);
        if is_hung {
            return Err(hung_error(&window));
        } else if let Some(dialog) = self.session.blocking_dialog(snapshot, &window) {
            return Err(ErrorReason::Blocked
                .with_message(format!("{window} is waiting for {dialog}; answer that first")));
        }
        Ok(window)
    }

    pub(super) fn window_for_target(
        &mut self,
        selector: Option<WindowSelector>,
        target: Option<&ElementTarget>,
    ) -> DesktopResult<NumberedWindow> {
        let Some(&ElementTarget::Element(element)) = target else {
            return self.window_for_input(&selector.unwrap_or(WindowSelector::Foreground));
        };
        let own = self
            .session
            .shared
            .numbers
            .lock()
            .window_of(element)
            .ok_or_else(|| stale_error(element))?;
        let is_named = selector.is_some();
        let window = self
            .window_for_input(&selector.unwrap_or(WindowSelector::Number(own)))
            .map_err(|cause| match cause {
                FailureCause::Desktop(ErrorReason::NoWindow, _) if !is_named => {
                    stale_error(element)
                }
                other => other,
            })?;
        let elsewhere =
            || ErrorReason::Stale.with_message(format!("element {element} is not in {window}"));
        if window.number == own { Ok(window) } else { Err(elsewhere()) }
    }

    pub(super) fn refresh_window(
        &mut self,
        window: &NumberedWindow,
    ) -> DesktopResult<NumberedWindow> {
        self.session.snapshot()?.select(&WindowSelector::Number(window.number))
    }

    /// Rereads one element from the app, even if the app reported no change.
    pub(super) fn read_element(
        &mut self,
        window: &NumberedWindow,
        number: u32,
    ) -> DesktopResult<ResolvedElement> {
        let known = self.session.read_tree(window, RefreshScope::Changed)?;
        let handle =
            &known.tree.elements[known.index_of(number).ok_or_else(|| stale_error(number))?].handle;
        self.session.with_elements(window, |app| {
            app.invalidate(handle);
            Ok(())
        })?;
        let view = self.session.read_tree(window, RefreshScope::Changed)?;
        let index = view.index_of(number).ok_or_else(|| stale_error(number))?;
        let element = ResolvedElement { window: window.clone(), view, index, number };
        self.subject.note_element(&element, &self.effect);
        Ok(element)
    }

    pub(super) fn enabled_element(
        &mut self,
        window: &NumberedWindow,
        number: u32,
    ) -> DesktopResult<ResolvedElement> {
        let mut control = self.read_element(window, number)?;
        self.last_element = Some(number);
        let is_enabled =
            |control: &ResolvedElement| !control.states.contains(ElementStates::DISABLED);
        if !is_enabled(&control) {
            let enabled = self.poll(ENABLE_TIMEOUT, |it| {
                Ok(Some(it.read_element(window, number)?).filter(is_enabled))
            })?;
            control = enabled.ok_or_else(|| control.unfit_error("cannot be used now"))?;
        }
        Ok(control)
    }

    /// Resolves each target to an element or a point. Fails unless all are found.
    pub(super) fn resolve_targets(
        &mut self,
        window: &NumberedWindow,
        targets: &[ElementTarget],
    ) -> DesktopResult<Vec<ResolvedTarget>> {
        let described = targets.iter().filter_map(|target| match target {
            ElementTarget::Description(words) => Some(words.clone()),
            ElementTarget::Element(_) => None,
        });
        let described: Vec<String> = described.collect();
        if !described.is_empty() {
            let snapshot = self.session.snapshot()?;
            self.effect.found = self.session.find_in_window(&snapshot, window, &described)?;
        }
        let mut found = self.effect.found.iter();
        let resolved_target = |target: &ElementTarget| match (
            target,
            matches!(target, ElementTarget::Description(_)).then(|| found.next()).flatten(),
        ) {
            (&ElementTarget::Element(number), _) => Ok(ResolvedTarget::Element(number)),
            (ElementTarget::Description(words), found) => {
                let resolved_target = found.and_then(|it| {
                    it.element.map(ResolvedTarget::Element).or(it.point.map(ResolvedTarget::Point))
                });
                let why = found.and_then(|it| it.why_not.as_deref()).unwrap_or_default();
                let words = quoted(words, 80);
                resolved_target.ok_or_else(|| {
                    match found.is_some_and(|it| !it.candidates.is_empty()) {
                        true => ErrorReason::Ambiguous
                            .with_message(format!("{words}: {why}; give one's number")),
                        false => ErrorReason::NotFound
                            .with_message(format!("{words} was not found: {why}")),
                    }
                })
            }
        };
        targets.iter().map(resolved_target).collect()
    }

    pub(super) fn activate(&mut self, window: &NumberedWindow) -> DesktopResult<()> {
        self.note_window(window);
        // If a modal dialog blocks the window, the window manager focuses the dialog instead.
        let snapshot = self.session.snapshot()?;
        let front = self.session.blocking_dialog(&snapshot, window).unwrap_or(window).clone();
        if front.is_off_limits() {
            return Err(crate::desktop::snapshot::off_limits_error());
        }
        self.raise(&front, None)?;
        self.turn.move_focus(Some(front.id));
        if !self.turn.is_simulated() {
            self.effect.changed = Some(self.effect.raised == Some(true));
            self.effect.foreground = Some(front.number);
        }
        Ok(())
    }

    /// Raises the window, unless it has the focus and `point` (by default all of it) is uncovered.
    pub(super) fn raise(
        &mut self,
        window: &NumberedWindow,
        point: Option<Point>,
    ) -> DesktopResult<NumberedWindow> {
        let check = |runner: &mut Self| {
            let snapshot = runner.session.snapshot()?;
            let now = snapshot.select(&WindowSelector::Number(window.number))?;
            let mut hidden = snapshot.parts_under_other_apps(&now).into_iter();
            let is_clear =
                !hidden.any(|part| point.is_none_or(|it| part.contains(now.area.start() + it)));
            let has_focus =
                now.is_shown && snapshot.focused().is_some_and(|it| now.is_self_or_popup(it));
            DesktopResult::Ok((now, has_focus, is_clear))
        };
        let (now, has_focus, is_clear) = check(self)?;
        if (has_focus && is_clear) || self.turn.is_simulated() {
            return Ok(now);
        }
        self.turn.wait_for_pause()?;
        self.turn.wait_until_allowed()?;
        self.turn.borrow_focus(Some(window.id));
        if !self.click_title_bar(&now)? {
            let _in_flight = self.turn.begin_request(false)?;
            self.session.with_screen(|screen| screen.activate(window.id))?;
        }
        let focused =
            self.poll(RAISE_TIMEOUT, |it| check(it).map(|(now, is, _)| is.then_some(now)))?;
        let Some(focused) = focused else {
            let why = match self.session.snapshot()?.focused() {
                Some(front) if front.is_system_dialog => ": a system dialog waits for the person",
                Some(front) if front.kind == WindowKind::Shell => ": a menu of the desktop is open",
                _ => "",
            };
            return Err(ErrorReason::NotInFront
                .with_message(format!("{window} would not come to the front{why}")));
        };
        let clear =
            self.poll(UNCOVER_TIMEOUT, |it| check(it).map(|(now, _, is)| is.then_some(now)))?;
        self.effect.raised = (!has_focus || clear.is_some()).then_some(true).or(self.effect.raised);
        Ok(clear.unwrap_or(focused))
    }

    /// Raises a window by a click, since Windows may refuse the foreground to a program. Clicks
    /// only where the app confirms bare title bar. Returns whether it clicked.
    fn click_title_bar(&mut self, window: &NumberedWindow) -> DesktopResult<bool> {
        let Some(point) = self.session.snapshot()?.raise_point(window) else { return Ok(false) };
        let is_bare =
            self.session.with_screen(|screen| screen.is_title_bar(window.id, point))? == Some(true);
        if !is_bare || !self.turn.has_board() {
            return Ok(false);
        }
        let click = vec![
            InputOp::MoveTo(point, Duration::ZERO),
            InputOp::Tap(vec![KeyOrButton::Button(Button::Left)]),
        ];
        self.send(Some(window), click)?;
        self.progress = StepProgress::default();
        Ok(true)
    }

    /// Scrolls the control into view, and returns its centre relative to the window.
    pub(super) fn scroll_into_view(&mut self, control: &ResolvedElement) -> DesktopResult<Point> {
        Ok(self.scroll_and_locate(control)?.1)
    }

    /// Also returns the window, as it was when the centre was read.
    pub(super) fn scroll_and_locate(
        &mut self,
        control: &ResolvedElement,
    ) -> DesktopResult<(NumberedWindow, Point)> {
        if control.states.contains(ElementStates::HIDDEN) {
            return Err(control.unfit_error("is hidden; open the menu or page that holds it"));
        }
        self.session.check_positions_known()?;
        let mut window = control.window.clone();
        let mut area = |runner: &mut Self| {
            window = runner.refresh_window(&control.window)?;
            let area = runner.session.visible_area(&window, &control.view, control.index)?;
            DesktopResult::Ok(area.map(|area| area.relative_to(window.area.start())))
        };
        let mut found = area(self)?;
        if found.is_none() && self.request_scroll(control)? {
            // Scrolling may be animated, so wait until the area stops moving.
            let mut last = None;
            let at_rest =
                |it: &mut Self| Ok(area(it)?.filter(|&now| last.replace(now) == Some(now)));
            found = self.poll(SCROLL_TIMEOUT, at_rest)?;
        }
        let found = found.or(self
            .turn
            .is_simulated()
            .then_some(Rect::at(Point::ZERO, control.window.area.size())));
        let found = found.ok_or_else(|| control.unfit_error("is out of view; scroll to it"))?;
        Ok((window, found.centre()))
    }

    /// GTK 3 scrolls to a list's row only by giving it the cursor, which also selects it alone.
    fn request_scroll(&mut self, control: &ResolvedElement) -> DesktopResult<bool> {
        Ok(self.try_accessibility_action(control, &ElementAction::ScrollIntoView)?
            || (control.role.is_list_entry()
                && self.modifiers.is_empty()
                && self.try_accessibility_action(control, &ElementAction::Focus)?))
    }

    /// Requests an action through accessibility. Returns whether the app accepted it.
    pub(super) fn try_accessibility_action(
        &mut self,
        control: &ResolvedElement,
        action: &ElementAction,
    ) -> DesktopResult<bool> {
        self.request_action(&control.window, &control.handle, action)
    }

    /// Call before asking an app to act. `may_take_focus` if it may answer with a dialog, or by
    /// bringing its window forward.
    pub(super) fn prepare_request(
        &mut self,
        window: &NumberedWindow,
        may_take_focus: bool,
    ) -> DesktopResult<()> {
        self.turn.wait_until_allowed()?;
        // In the window that has the focus, even a moved caret would send the person's keys astray.
        if window.has_focus || (may_take_focus && !crate::platform::can_buffer_keys()) {
            self.turn.wait_for_pause()?;
        }
        self.session.check_unlocked()?;
        // The user should see the action, so raise a window that is on another workspace.
        if !window.is_shown && !window.is_minimized {
            self.raise(window, None)?;
        }
        if may_take_focus {
            self.turn.borrow_focus(Some(window.id));
        }
        Ok(())
    }

    pub(super) fn request_action(
        &mut self,
        window: &NumberedWindow,
        element: &ElementHandle,
        action: &ElementAction,
    ) -> DesktopResult<bool> {
        if self.turn.is_simulated() {
            return self.turn.wait_until_allowed().map(|()| true);
        }
        self.prepare_request(
            window,
            matches!(action, ElementAction::Named(_) | ElementAction::Focus),
        )?;
        let sent = self.session.with_elements(window, |app| {
            app.prepare(element, action)?;
            let request = self.turn.begin_request(window.may_show_hud());
            Ok(request.map(|_in_flight| app.perform(element, action)))
        });
        let accepted = sent??;
        if accepted != Ok(false) {
            self.has_acted = true;
            self.effect.via = self.effect.via.or(Some(ActionMethod::Accessibility));
        }
        if let Err(InputError::ConnectionLost(_)) = accepted {
            self.session.shared.connections.remove(window);
        }
        Ok(accepted?)
    }

    pub(super) fn window_for_document(
        &mut self,
        which: &DocumentSelector,
    ) -> DesktopResult<(NumberedWindow, Arc<TreeView>)> {
        let window = self.window_for_target(
            which.window.clone(),
            which.element.map(ElementTarget::Element).as_ref(),
        )?;
        let view = self.session.read_tree(&window, RefreshScope::Visible)?;
        Ok((window, view))
    }

    /// Optionally raises the window, then sends. All points, reported ones too, are relative to it.
    pub(super) fn send_in_window(
        &mut self,
        window: &NumberedWindow,
        raise: bool,
        mut ops: Vec<InputOp>,
    ) -> DesktopResult<()> {
        let first = ops.iter().find_map(|op| match op {
            InputOp::MoveTo(point, _) => Some(*point),
            _ => None,
        });
        let window = if raise { self.raise(window, first)? } else { self.refresh_window(window)? };
        let origin = window.area.start();
        for op in &mut ops {
            if let InputOp::MoveTo(point, _) = op {
                *point = *point + origin;
            }
        }
        let sent = self.send(Some(&window), ops);
        for it in &mut self.progress.landings {
            *it = PointerResult::new(
                Point::new(it.x, it.y) - origin,
                it.target - origin,
                it.passes,
                it.converged,
            );
        }
        sent
    }

    pub(super) fn run_input(
        &mut self,
        selector: Option<WindowSelector>,
        target: Option<ElementTarget>,
        raise: bool,
        ops: Vec<InputOp>,
    ) -> DesktopResult<()> {
        let window = self.window_for_target(selector, target.as_ref())?;
        if matches!(ops.first(), Some(InputOp::MoveTo(..) | InputOp::Scroll(..))) {
            self.session.check_positions_known()?;
        }
        if let Some(&InputOp::MoveTo(point, _)) = ops.first()
            && !window.area.contains(window.area.start() + point)
        {
            let size = window.area.size();
            let message = format!("{point} is outside {window}, which is {} by {}", size.x, size.y);
            return Err(ErrorReason::OutsideWindow.with_message(message));
        }
        let resolved = self.resolve_targets(&window, target.as_slice())?.pop();
        let is_scroll = ops.iter().any(|op| matches!(op, InputOp::Scroll(..)));
        let point = ops
            .iter()
            .find_map(|it| if let InputOp::MoveTo(at, _) = it { Some(*at) } else { None });
        let window = if raise { self.raise(&window, point)? } else { window };
        let before = self.capture_baseline(&window, true)?;
        match (resolved, ops.first()) {
            (resolved_target, Some(InputOp::Scroll(..))) => {
                let point = match resolved_target {
                    Some(ResolvedTarget::Element(number)) => self
                        .read_element(&window, number)
                        .and_then(|it| self.scroll_into_view(&it))?,
                    Some(ResolvedTarget::Point(point)) => point,
                    None => window.content.centre() - window.area.start(),
                };
                self.send_in_window(&window, raise, vec![InputOp::MoveTo(point, Duration::ZERO)])?;
            }
            (Some(ResolvedTarget::Element(number)), _) => {
                self.enabled_element(&window, number).and_then(|it| self.focus(&it))?
            }
            (Some(ResolvedTarget::Point(point)), _) => {
                self.click_at(&window, point, Button::Left, 1)?
            }
            (None, _) => {}
        }
        self.progress = StepProgress::default();
        match &ops[..] {
            [InputOp::Text(text)] => {
                self.refresh_window(&window).and_then(|it| self.type_into(&it, text))?
            }
            _ => self.send_in_window(&window, false, ops)?,
        }
        self.record_changes(before.with_full_read(is_scroll), None)
    }
}
