//! Clicks elements and runs their secondary actions: through accessibility where that works, and
//! otherwise with the mouse.

use std::time::Duration;

use super::aiming::{Control, Mark};
use super::{Target, Worker};
use crate::api::{Reason, Role};
use crate::desktop::Outcome;
use crate::desktop::survey::{Seen, Which};
use crate::geometry::Point;
use crate::helm::{Gesture, Grip};
use crate::keys::{Button, Direction};
use crate::platform::{Deed, Element, Reread, States};
use crate::words::choose_from;

/// The toolkits' names for the action that is equivalent to a click.
const CLICKS: [&str; 9] =
    ["click", "press", "toggle", "check", "uncheck", "jump", "open", "activate", "dodefault"];
const UNFOLDS: [&str; 4] = ["expand or contract", "expand", "collapse", "showmenu"];
const EVERY_ELEMENTS: [&str; 9] = [
    "focus",
    "select",
    "expand",
    "collapse",
    "scroll_into_view",
    "scroll_up",
    "scroll_down",
    "scroll_left",
    "scroll_right",
];
const FOCUSED_WITHIN: Duration = Duration::from_millis(300);
const SCROLL_STEP: u16 = 3;

impl Worker<'_> {
    pub(super) fn click_at(
        &mut self,
        window: &Seen,
        point: Point,
        button: Button,
        count: usize,
    ) -> Outcome<()> {
        let clicks = vec![Gesture::Tap(vec![Grip::Button(button)]); count];
        self.send_in(window, true, [vec![Gesture::MoveTo(point, Duration::ZERO)], clicks].concat())
    }

    pub(super) fn click_for_real(
        &mut self,
        control: &Control,
        button: Button,
        count: usize,
    ) -> Outcome<()> {
        // A minimized window's elements have no position.
        if !control.window.is_shown {
            self.raise(&control.window, None)?;
        }
        let point = self.spot(control)?;
        self.check_uncovered(control, point)?;
        self.click_at(&control.window, point, button, count)?;
        // The caller gave no coordinates, so report none.
        self.progress.landings.clear();
        Ok(())
    }

    fn actions(&mut self, control: &Control) -> Outcome<Vec<String>> {
        let handle = std::slice::from_ref(&control.handle);
        Ok(self.desk.elements(&control.window, |app| app.actions(handle))?.remove(0))
    }

    /// Runs the first of `names` that the control supports. Returns whether the app accepted it.
    fn try_action(&mut self, control: &Control, names: &[&str]) -> Outcome<bool> {
        let own = self.actions(control)?;
        let name = names.iter().find_map(|name| own.iter().find(|it| it == name));
        name.map_or(Ok(false), |name| self.ask(control, &Deed::Action(name.clone())))
    }

    pub(super) fn click(&mut self, control: &Control, button: Button, count: usize) -> Outcome<()> {
        use Role::*;
        // In a field or a row, `activate` is Enter or a double click. A menu that is opened without
        // the pointer may close again at once.
        let has_own_click =
            matches!(control.role, Button | Toggle | Checkbox | Radio | Link | MenuItem);
        let is_hidden = control.states.contains(States::HIDDEN);
        if is_hidden && control.role != MenuItem {
            return Err(control.unfit("is hidden; open the page that holds it"));
        }
        // Activating an open menu's item through accessibility would leave the menu open.
        let is_in_open_menu = control.role == MenuItem && !is_hidden;
        let is_left_click = (button, count) == (crate::keys::Button::Left, 1);
        let is_plain = is_left_click && !self.hands.insist_on_input();
        if is_plain && has_own_click && !is_in_open_menu && self.try_action(control, &CLICKS)? {
            return Ok(());
        }
        // Without a window position there is nowhere to click, but Space activates these roles.
        if control.window.is_unplaced
            && is_left_click
            && matches!(control.role, Button | Toggle | Checkbox | Radio)
        {
            return self.focus(control).and_then(|()| self.press(&control.window, &["space"]));
        }
        self.click_for_real(control, button, count)
    }

    pub(super) fn click_all(
        &mut self,
        named: Option<Which>,
        targets: &[Target],
        button: Button,
        count: usize,
    ) -> Outcome<()> {
        let mut window = self.window_for(named, targets.first())?;
        let marks = self.marks(&window, targets)?;
        let before =
            self.look_before(&window, marks.iter().any(|it| matches!(it, Mark::Point(_))))?;
        let mut toggle = None;
        for (index, mark) in marks.iter().enumerate() {
            if index > 0 {
                window = self.ready(&Which::Number(window.number))?;
            }
            match *mark {
                Mark::Point(point) => self.click_at(&window, point, button, count)?,
                Mark::Element(number) => {
                    let control = self.usable(&window, number)?;
                    let is_toggle =
                        matches!(control.role, Role::Checkbox | Role::Radio | Role::Toggle);
                    toggle = (is_toggle && marks.len() == 1).then_some(number);
                    self.click(&control, button, count)?;
                }
            }
            self.effect.clicked = (marks.len() > 1).then_some(index + 1);
        }
        self.observe(before, toggle)
    }

    /// Gives the control the keyboard focus.
    pub(super) fn focus(&mut self, control: &Control) -> Outcome<()> {
        let window = self.raise(&control.window, None)?;
        let is_in_menu = control
            .view
            .tree
            .around(control.place)
            .any(|it| matches!(it.role, Role::Menu | Role::Combo));
        if !window.menus.is_empty() && !is_in_menu {
            return Err(Reason::Blocked.because(format!(
                "{window} has a menu open, which would get the keys; press escape first"
            )));
        } else if matches!(control.role, Role::Text | Role::Heading | Role::Image | Role::Progress)
        {
            return Err(control.unfit("takes no keys; name the field beside it"));
        }
        let has_it = |worker: &mut Self| {
            let now = worker.control(&window, control.number)?;
            let within = now.place..now.view.tree.inside(now.place).end;
            Ok(now.view.tree.elements[within]
                .iter()
                .any(|it| it.states.contains(States::FOCUSED))
                .then_some(()))
        };
        if has_it(self)?.is_some() {
            return Ok(());
        }
        let may_ask = !self.hands.insist_on_input();
        if may_ask
            && self.ask(control, &Deed::Focus)?
            && self.poll(FOCUSED_WITHIN, has_it)?.is_some()
        {
            return Ok(());
        }
        // Do not click to focus these: that would press a button or tick a box.
        if control.role.is_control() && !control.role.is_entry() && !control.role.takes_text() {
            let refused = Err(control.unfit("would not take the focus"));
            return if self.hands.is_simulated() { Ok(()) } else { refused };
        }
        self.click_for_real(control, Button::Left, 1)?;
        if self.poll(FOCUSED_WITHIN, has_it)?.is_some() || self.hands.is_simulated() {
            return Ok(());
        }
        // A canvas may not report its focus, so fail only if a control still reports having it.
        let has_kept_it =
            |it: &Element| it.role.is_control() && it.states.contains(States::FOCUSED);
        match self.desk.view(&window, Reread::Announced)?.tree.elements.iter().any(has_kept_it) {
            true => Err(control.unfit("would not take the focus")),
            false => Ok(()),
        }
    }

    pub(super) fn secondary(
        &mut self,
        named: Option<Which>,
        element: u32,
        action: &str,
    ) -> Outcome<()> {
        let window = self.window_for(named, Some(&Target::Element(element)))?;
        let control = self.usable(&window, element)?;
        let action = action.trim().to_lowercase();
        let before = self.look_before(&window, false)?;
        let name = action.replace(' ', "_");
        let own = self.actions(&control)?;
        let way = Direction::NAMES.iter().find(|way| name.strip_prefix("scroll_") == Some(way.0));
        let is_accepted = match name.as_str() {
            _ if let Some(&(_, way)) = way => {
                let to = Gesture::MoveTo(self.spot(&control)?, Duration::ZERO);
                self.send_in(&window, true, vec![to, Gesture::Scroll(way, SCROLL_STEP)])
                    .map(|()| true)?
            }
            "focus" | "raise" => self.focus(&control).map(|()| true)?,
            "scroll_into_view" => self.spot(&control).map(|_| true)?,
            "select" => {
                self.ask(&control, &Deed::Select)?
                    || self.click(&control, Button::Left, 1).map(|()| true)?
            }
            "expand" | "collapse" => self.unfold(&control, name == "expand")?,
            _ if own.contains(&action) => self.try_action(&control, &[&action])?,
            _ => {
                let known: Vec<&str> =
                    own.iter().map(String::as_str).chain(EVERY_ELEMENTS).collect();
                return Err(
                    control.unfit(&format!("has no such action; {}", choose_from(&action, &known)))
                );
            }
        };
        if !is_accepted {
            return Err(control.unfit("refused that action"));
        }
        self.observe(before.afresh(name.starts_with("scroll")), None)
    }

    fn unfold(&mut self, control: &Control, open: bool) -> Outcome<bool> {
        let goal = States::EXPANDED;
        let start = States::COLLAPSED;
        let (goal, start) = if open { (goal, start) } else { (start, goal) };
        let is_menu = matches!(control.role, Role::Combo | Role::Menu);
        match () {
            () if control.states.contains(goal) => Ok(true),
            // With nothing open, Escape would cancel the dialog around it.
            () if is_menu && !open && !self.has_popup(&control.window)? => Ok(true),
            () if is_menu && !open => self.press(&control.window, &["escape"]).map(|()| true),
            () if is_menu => self.click(control, Button::Left, 1).map(|()| true),
            () if control.states.contains(start) => Ok(self.try_action(control, &UNFOLDS)?
                || self.click(control, Button::Left, 1).map(|()| true)?),
            () => Err(control.unfit("cannot be expanded or collapsed")),
        }
    }
}
