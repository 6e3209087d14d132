//! Describes windows and their controls to agents.

use std::time::Duration;

use super::outline::{Filter, Outline, VALUE_CHARS};
use super::shots::{Finish, Shot};
use super::survey::{Seen, Survey, Which};
use super::view::View;
use super::{Desk, Outcome};
use crate::api::{Controls, Detail, Reason, Role, WindowInfo};
use crate::geometry::Rect;
use crate::helm::Cause;
use crate::platform::{Kind, Reread};

pub const INCOMPLETE: &str = "it is not among the elements that were read, and the window has more";
const LISTED_WITHIN: Duration = Duration::from_secs(1);

/// Selects which of a window's controls to return, and in what form.
pub struct Reading {
    pub looker: String,
    pub filter: Filter,
    pub limit: usize,
    pub changes_only: bool,
    pub afresh: bool,
    pub in_detail: bool,
}

pub struct State {
    pub window: WindowInfo,
    pub controls: Option<Outcome<Controls>>,
    pub shot: Option<Outcome<Shot>>,
}

impl WindowInfo {
    pub(super) fn new(survey: &Survey, window: &Seen, responding: Option<bool>) -> WindowInfo {
        let shown: i64 = survey.shown_parts(window).into_iter().map(Rect::pixels).sum();
        let blocker = survey.blocker(window);
        let owner = window.owner.and_then(|it| survey.by_id(it));
        WindowInfo {
            id: window.number,
            title: window.title.clone(),
            app: window.app.clone(),
            pid: window.pid,
            executable: window.executable.clone(),
            area: (!window.is_unplaced).then_some(window.area),
            foreground: window.has_focus,
            minimized: window.is_minimized,
            visible_fraction: (!window.is_unplaced).then(|| {
                (shown as f64 / window.area.pixels().max(1) as f64 * 100.0).round() / 100.0
            }),
            accepts_input: blocker.is_none(),
            blocked_by: blocker.map(|dialog| dialog.number),
            dialog_of: owner.filter(|_| window.kind == Kind::Dialog).map(|owner| owner.number),
            raise_point: survey.raise_point(window).filter(|_| !window.has_focus),
            responding,
            elevated: window.is_elevated.then_some(true),
        }
    }
}

pub fn stale(element: u32) -> Cause {
    Reason::Stale
        .because(format!("there is no element {element} any more; look at the window again"))
}

pub fn hung(window: &Seen) -> Cause {
    Reason::Hung.because(format!("{window} is not responding; wait, or tell the person"))
}

impl Desk {
    pub fn windows(&mut self, matching: Option<&str>) -> Outcome<Vec<WindowInfo>> {
        let survey = self.survey_unlocked()?;
        let listed =
            matching.map_or_else(|| survey.listed().collect(), |words| survey.matching(words));
        let plain: Vec<_> = listed.iter().map(|&window| &**window).collect();
        let health = self.screen(|screen| screen.responding(&plain, LISTED_WITHIN))?;
        Ok(listed.iter().zip(health).map(|(it, health)| self.info(&survey, it, health)).collect())
    }

    /// Omits `raise_point` if the OS says it is not bare title bar, such as a browser's tab.
    fn info(&mut self, survey: &Survey, window: &Seen, responding: Option<bool>) -> WindowInfo {
        let mut info = WindowInfo::new(survey, window, responding);
        info.raise_point.take_if(|point| {
            self.screen(|it| it.is_title_bar(window.id, *point)) == Ok(Some(false))
        });
        info
    }

    pub fn state(
        &mut self,
        which: &Which,
        reading: Option<Reading>,
        finish: Option<Finish>,
    ) -> Outcome<State> {
        let survey = self.survey_unlocked()?;
        let window = survey.choose(which)?;
        let responding = self.is_responding(&window)?;
        let controls = reading.map(|reading| match responding {
            Some(false) => Err(hung(&window)),
            _ => self.controls(&window, reading),
        });
        if let Some(Err(cause @ Cause::Desktop(Reason::Stale, _))) = controls {
            return Err(cause);
        }
        let shot = finish.map(|finish| self.window_shot(&survey, &window, finish));
        Ok(State { window: self.info(&survey, &window, responding), controls, shot })
    }

    fn controls(&self, window: &Seen, reading: Reading) -> Outcome<Controls> {
        let Reading { looker, filter, limit, changes_only, afresh, in_detail } = reading;
        let reread = if afresh || filter.with_hidden { Reread::All } else { Reread::Shown };
        let view = self.view(window, reread)?;
        let mut outline =
            Outline::of(&view, &filter).ok_or_else(|| stale(filter.root.unwrap_or_default()))?;
        let omitted = outline.lines.len().saturating_sub(limit);
        outline.lines.truncate(limit);
        let mut controls = Controls {
            omitted: (omitted > 0).then_some(omitted),
            hidden: (outline.hidden > 0).then_some(outline.hidden),
            incomplete: outline.is_incomplete.then_some(true),
            ..Controls::default()
        };
        // Keep a separate baseline for each filter and limit, since they select different lines.
        let looker = format!("{looker} {filter:?} {limit}");
        let before = self.shared.numbers.lock().note_look(window.number, looker, outline.clone());
        match before.filter(|_| changes_only) {
            _ if in_detail => controls.elements = Some(self.details(window, &view, &outline)?),
            Some(before) => controls.changes = Some(outline.changes_since(&before).join("\n")),
            None => controls.outline = Some(outline.text()),
        }
        Ok(controls)
    }

    fn details(&self, window: &Seen, view: &View, outline: &Outline) -> Outcome<Vec<Detail>> {
        let elements = outline.lines.iter().map(|line| &view.tree.elements[line.place]);
        let handles: Vec<_> = elements.clone().map(|element| element.handle.clone()).collect();
        let (areas, actions) = self
            .elements(window, |app| Ok((app.areas(window, &handles)?, app.actions(&handles)?)))?;
        let start = |text: &String| {
            let cut = text.chars().nth(VALUE_CHARS).map(|_| '…');
            text.chars().take(VALUE_CHARS).chain(cut).collect::<String>()
        };
        let full_length = |text: &String| Some(text.chars().count()).filter(|&it| it > VALUE_CHARS);
        let all = outline.lines.iter().zip(elements).zip(areas.into_iter().zip(actions));
        let details = all.map(|((line, element), (area, actions))| Detail {
            element: line.number,
            depth: line.depth,
            role: element.role,
            name: start(&element.name),
            name_chars: full_length(&element.name),
            value: element.value.as_ref().map(start),
            value_chars: element.value.as_ref().and_then(full_length),
            states: element.states.words().collect(),
            area: area.map(|area| area.counted_from(window.area.start())),
            actions,
        });
        Ok(details.collect())
    }

    /// Returns an element's area on the desktop, clipped to its scrolling ancestors.
    pub(super) fn area_in_view(
        &self,
        window: &Seen,
        view: &View,
        index: usize,
    ) -> Outcome<Option<Rect>> {
        let around = view
            .tree
            .around(index)
            .take_while(|it| !matches!(it.role, Role::Menu | Role::MenuBar | Role::Combo));
        let frames =
            around.filter(|it| matches!(it.role, Role::Scroller | Role::Document | Role::Window));
        let all = [&view.tree.elements[index]].into_iter().chain(frames);
        let handles: Vec<_> = all.map(|element| element.handle.clone()).collect();
        let areas = self.elements(window, |app| app.areas(window, &handles))?;
        // A popup may extend beyond its window, so do not clip it to the window.
        let is_in_popup = view.tree.around(index).any(|it| it.role == Role::Window && it.depth > 0);
        let frames =
            areas[1..areas.len() - usize::from(is_in_popup && areas.len() > 1)].iter().flatten();
        Ok(frames.fold(areas[0], |area, frame| area?.overlap(*frame)))
    }
}
