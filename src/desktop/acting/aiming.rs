//! Resolves the target window and element, raises the window, and sends input to it.

use std::sync::Arc;
use std::time::Duration;

use super::{Target, Worker};
use crate::api::{Landing, Reason, Via};
use crate::desktop::Outcome;
use crate::desktop::outline::{describe, quoted};
use crate::desktop::seeing::{hung, stale};
use crate::desktop::survey::{Seen, Which};
use crate::desktop::view::View;
use crate::geometry::{Point, Rect};
use crate::helm::{Cause, Gesture, Grip, Progress};
use crate::keys::Button;
use crate::platform::{Deed, Element, InputError, Reread, States};

const RAISED_WITHIN: Duration = Duration::from_secs(2);
/// A focused window that is still covered after this is under an always-on-top window.
const UNCOVERED_WITHIN: Duration = Duration::from_millis(150);
const SCROLLED_WITHIN: Duration = Duration::from_secs(1);

/// A freshly read element, with its window and tree.
#[derive(Clone)]
pub struct Control {
    pub window: Seen,
    pub view: Arc<View>,
    pub place: usize,
    pub number: u32,
}

/// The element or point that a target resolved to.
#[derive(Clone, Copy)]
pub enum Mark {
    Element(u32),
    /// Relative to the window.
    Point(Point),
}

impl std::ops::Deref for Control {
    type Target = Element;

    fn deref(&self) -> &Element {
        &self.view.tree.elements[self.place]
    }
}

impl Control {
    pub fn unfit(&self, why: &str) -> Cause {
        Reason::Unfit.because(format!("{} {why}", describe(self.number, self)))
    }
}

impl Worker<'_> {
    /// Selects a window. Fails if it cannot take input now.
    pub(super) fn ready(&mut self, which: &Which) -> Outcome<Seen> {
        let survey = self.desk.survey_unlocked()?;
        let window = survey.choose(which)?;
        self.effect.seen.window = Some(window.number);
        if let Some(dialog) = survey.blocker(&window) {
            return Err(Reason::Blocked
                .because(format!("{window} is waiting for {dialog}; answer that first")));
        } else if self.desk.is_responding(&window)? == Some(false) {
            return Err(hung(&window));
        } else if window.is_elevated && !self.hands.has_board() {
            return Err(InputError::elevated().into());
        }
        Ok(window)
    }

    pub(super) fn window_for(
        &mut self,
        named: Option<Which>,
        target: Option<&Target>,
    ) -> Outcome<Seen> {
        let Some(&Target::Element(element)) = target else {
            return self.ready(&named.unwrap_or(Which::Front));
        };
        let own =
            self.desk.shared.numbers.lock().window_of(element).ok_or_else(|| stale(element))?;
        let is_named = named.is_some();
        let window =
            self.ready(&named.unwrap_or(Which::Number(own))).map_err(|cause| match cause {
                Cause::Desktop(Reason::NoWindow, _) if !is_named => stale(element),
                other => other,
            })?;
        let elsewhere = || Reason::Stale.because(format!("element {element} is not in {window}"));
        if window.number == own { Ok(window) } else { Err(elsewhere()) }
    }

    pub(super) fn reread(&mut self, window: &Seen) -> Outcome<Seen> {
        self.desk.survey()?.choose(&Which::Number(window.number))
    }

    /// Rereads one element from the app, even if the app reported no change.
    pub(super) fn control(&mut self, window: &Seen, number: u32) -> Outcome<Control> {
        let known = self.desk.view(window, Reread::Announced)?;
        let handle =
            &known.tree.elements[known.place_of(number).ok_or_else(|| stale(number))?].handle;
        self.desk.elements(window, |app| {
            app.doubt(handle);
            Ok(())
        })?;
        let view = self.desk.view(window, Reread::Announced)?;
        let index = view.place_of(number).ok_or_else(|| stale(number))?;
        Ok(Control { window: window.clone(), view, place: index, number })
    }

    pub(super) fn usable(&mut self, window: &Seen, number: u32) -> Outcome<Control> {
        let control = self.control(window, number)?;
        if control.states.contains(States::DISABLED) {
            Err(control.unfit("cannot be used now"))
        } else {
            Ok(control)
        }
    }

    /// Resolves each target to an element or a point. Fails unless all are found.
    pub(super) fn marks(&mut self, window: &Seen, targets: &[Target]) -> Outcome<Vec<Mark>> {
        let described = targets.iter().filter_map(|target| match target {
            Target::Described(words) => Some(words.clone()),
            Target::Element(_) => None,
        });
        let described: Vec<String> = described.collect();
        if !described.is_empty() {
            let survey = self.desk.survey()?;
            self.effect.found = self.desk.find_in(&survey, window, &described)?;
        }
        let mut found = self.effect.found.iter();
        let mark = |target: &Target| match (
            target,
            matches!(target, Target::Described(_)).then(|| found.next()).flatten(),
        ) {
            (&Target::Element(number), _) => Ok(Mark::Element(number)),
            (Target::Described(words), found) => {
                let mark = found
                    .and_then(|it| it.element.map(Mark::Element).or(it.point.map(Mark::Point)));
                let why = found.and_then(|it| it.why_not.as_deref()).unwrap_or_default();
                let words = quoted(words, 80);
                mark.ok_or_else(|| match found.is_some_and(|it| !it.candidates.is_empty()) {
                    true => Reason::Ambiguous.because(format!("{words}: {why}; give one's number")),
                    false => Reason::NotFound.because(format!("{words} was not found: {why}")),
                })
            }
        };
        targets.iter().map(mark).collect()
    }

    pub(super) fn activate(&mut self, window: &Seen) -> Outcome<()> {
        self.effect.seen.window = Some(window.number);
        // If a modal dialog blocks the window, the window manager focuses the dialog instead.
        let front = self.desk.survey()?.blocker(window).cloned().unwrap_or(window.clone());
        if front.is_off_limits {
            return Err(crate::desktop::survey::off_limits());
        }
        self.raise(&front, None)?;
        if !self.hands.is_simulated() {
            self.effect.changed = Some(self.effect.raised == Some(true));
            self.effect.foreground = Some(front.number);
        }
        Ok(())
    }

    /// Raises the window, unless it has the focus and `point` (by default all of it) is uncovered.
    pub(super) fn raise(&mut self, window: &Seen, point: Option<Point>) -> Outcome<Seen> {
        let look = |worker: &mut Self| {
            let survey = worker.desk.survey()?;
            let now = survey.choose(&Which::Number(window.number))?;
            let mut hidden = survey.covered_parts(&now).into_iter();
            let is_clear =
                !hidden.any(|part| point.is_none_or(|it| part.contains(now.area.start() + it)));
            let has_focus = now.is_shown && survey.focused().is_some_and(|it| now.holds(it));
            Outcome::Ok((now, has_focus, is_clear))
        };
        let (now, has_focus, is_clear) = look(self)?;
        if (has_focus && is_clear) || self.hands.is_simulated() {
            return Ok(now);
        }
        self.hands.await_leave()?;
        if !self.click_title_bar(&now)? {
            let _in_flight = self.hands.begin_request(false)?;
            self.desk.screen(|screen| screen.activate(window.id))?;
        }
        let focused =
            self.poll(RAISED_WITHIN, |it| look(it).map(|(now, is, _)| is.then_some(now)))?;
        let refused =
            || Reason::NotInFront.because(format!("{window} would not come to the front"));
        let focused = focused.ok_or_else(refused)?;
        let clear =
            self.poll(UNCOVERED_WITHIN, |it| look(it).map(|(now, _, is)| is.then_some(now)))?;
        self.effect.raised = (!has_focus || clear.is_some()).then_some(true).or(self.effect.raised);
        Ok(clear.unwrap_or(focused))
    }

    /// Raises a window by a click, since Windows may refuse the foreground to a program. Clicks
    /// only where the app confirms bare title bar. Returns whether it clicked.
    fn click_title_bar(&mut self, window: &Seen) -> Outcome<bool> {
        let Some(point) = self.desk.survey()?.raise_point(window) else { return Ok(false) };
        let is_bare =
            self.desk.screen(|screen| screen.is_title_bar(window.id, point))? == Some(true);
        if !is_bare || !self.hands.has_board() {
            return Ok(false);
        }
        let click = vec![
            Gesture::MoveTo(point, Duration::ZERO),
            Gesture::Tap(vec![Grip::Button(Button::Left)]),
        ];
        self.send(Some(window), click)?;
        self.progress = Progress::default();
        Ok(true)
    }

    /// Scrolls the control into view, and returns its centre relative to the window.
    pub(super) fn spot(&mut self, control: &Control) -> Outcome<Point> {
        if control.states.contains(States::HIDDEN) {
            return Err(control.unfit("is hidden; open the menu or page that holds it"));
        }
        self.desk.check_places()?;
        let area = |worker: &mut Self| {
            let window = worker.reread(&control.window)?;
            let area = worker.desk.area_in_view(&window, &control.view, control.place)?;
            Outcome::Ok(area.map(|area| area.counted_from(window.area.start())))
        };
        let mut found = area(self)?;
        if found.is_none() && self.ask(control, &Deed::ScrollIntoView)? {
            // Scrolling may be animated, so wait until the area stops moving.
            let mut last = None;
            let at_rest =
                |it: &mut Self| Ok(area(it)?.filter(|&now| last.replace(now) == Some(now)));
            found = self.poll(SCROLLED_WITHIN, at_rest)?;
        }
        let found = found.or(self
            .hands
            .is_simulated()
            .then_some(Rect::at(Point::ZERO, control.window.area.size())));
        found.map(Rect::centre).ok_or_else(|| control.unfit("is out of view; scroll to it"))
    }

    /// Requests an action through accessibility. Returns whether the app accepted it.
    pub(super) fn ask(&mut self, control: &Control, deed: &Deed) -> Outcome<bool> {
        self.hands.await_leave()?;
        if self.hands.is_simulated() {
            return Ok(true);
        }
        self.desk.check_unlocked()?;
        // The user should see the action, so raise a window that is on another workspace.
        if !control.window.is_shown && !control.window.is_minimized {
            self.raise(&control.window, None)?;
        }
        let sent = self.desk.elements(&control.window, |app| {
            app.prepare(&control.handle, deed)?;
            let request = self.hands.begin_request(control.window.may_show_hud());
            Ok(request.map(|_in_flight| app.perform(&control.handle, deed)))
        });
        let accepted = sent??;
        if accepted != Ok(false) {
            self.has_acted = true;
            self.effect.via = self.effect.via.or(Some(Via::Accessibility));
        }
        if let Err(InputError::Lost(_)) = accepted {
            self.desk.shared.links.forget(&control.window);
        }
        Ok(accepted?)
    }

    /// Optionally raises the window, then sends. All points, reported ones too, are relative to it.
    pub(super) fn send_in(
        &mut self,
        window: &Seen,
        raise: bool,
        mut gestures: Vec<Gesture>,
    ) -> Outcome<()> {
        let first = gestures.iter().find_map(|gesture| match gesture {
            Gesture::MoveTo(point, _) => Some(*point),
            _ => None,
        });
        let window = if raise { self.raise(window, first)? } else { self.reread(window)? };
        let origin = window.area.start();
        for gesture in &mut gestures {
            if let Gesture::MoveTo(point, _) = gesture {
                *point = *point + origin;
            }
        }
        let sent = self.send(Some(&window), gestures);
        for it in &mut self.progress.landings {
            *it = Landing::new(
                Point::new(it.x, it.y) - origin,
                it.target - origin,
                it.passes,
                it.converged,
            );
        }
        sent
    }

    pub(super) fn input(
        &mut self,
        named: Option<Which>,
        target: Option<Target>,
        raise: bool,
        gestures: Vec<Gesture>,
    ) -> Outcome<()> {
        let window = self.window_for(named, target.as_ref())?;
        if matches!(gestures.first(), Some(Gesture::MoveTo(..) | Gesture::Scroll(..))) {
            self.desk.check_places()?;
        }
        if let Some(&Gesture::MoveTo(point, _)) = gestures.first()
            && !window.area.contains(window.area.start() + point)
        {
            let size = window.area.size();
            let message = format!("{point} is outside {window}, which is {} by {}", size.x, size.y);
            return Err(Reason::OutsideWindow.because(message));
        }
        let mark = self.marks(&window, target.as_slice())?.pop();
        let is_scroll = gestures.iter().any(|gesture| matches!(gesture, Gesture::Scroll(..)));
        let point = gestures
            .iter()
            .find_map(|it| if let Gesture::MoveTo(at, _) = it { Some(*at) } else { None });
        let window = if raise { self.raise(&window, point)? } else { window };
        let before = self.look_before(&window, true)?;
        match (mark, gestures.first()) {
            (mark, Some(Gesture::Scroll(..))) => {
                let point = match mark {
                    Some(Mark::Element(number)) => {
                        self.control(&window, number).and_then(|it| self.spot(&it))?
                    }
                    Some(Mark::Point(point)) => point,
                    None => window.content.centre() - window.area.start(),
                };
                self.send_in(&window, raise, vec![Gesture::MoveTo(point, Duration::ZERO)])?;
            }
            (Some(Mark::Element(number)), _) => {
                self.usable(&window, number).and_then(|it| self.focus(&it))?
            }
            (Some(Mark::Point(point)), _) => self.click_at(&window, point, Button::Left, 1)?,
            (None, _) => {}
        }
        self.progress = Progress::default();
        match &gestures[..] {
            [Gesture::Text(text)] => {
                self.reread(&window).and_then(|it| self.type_into(&it, text))?
            }
            _ => self.send_in(&window, false, gestures)?,
        }
        self.observe(before.afresh(is_scroll), None)
    }
}
