//! Sets a control's value, and reads it back. An app may accept a value and ignore it, so keys are
//! the second try.

use std::time::Duration;

use super::aiming::Control;
use super::{Target, Worker};
use crate::desktop::Outcome;
use crate::desktop::outline::describe;
use crate::desktop::survey::Which;
use crate::helm::{Gesture, Snag};
use crate::platform::{Button, Deed, Element, Kind, MAX_TEXT, Role, States};
use crate::words::choose_from;

const TAKEN_WITHIN: Duration = Duration::from_millis(400);
/// The app may still be reading the keys.
const TYPED_WITHIN: Duration = Duration::from_secs(2);

/// Of a password, only that it is filled can be known.
fn holds(element: &Element, wanted: &str) -> bool {
    let value = element.value.as_deref();
    match element.role {
        Role::Password => element.states.contains(States::FILLED) != wanted.is_empty(),
        Role::Checkbox | Role::Radio | Role::Toggle | Role::MenuItem => {
            switch(wanted) == Some(element.states.contains(States::CHECKED))
        }
        Role::Spin | Role::Slider => {
            value.and_then(|it| it.parse::<f32>().ok()) == wanted.trim().parse().ok()
        }
        Role::Combo => {
            value.unwrap_or(&element.name).to_lowercase() == wanted.trim().to_lowercase()
        }
        _ => value.is_some_and(|value| value.chars().eq(wanted.chars().take(MAX_TEXT))),
    }
}

fn switch(word: &str) -> Option<bool> {
    match word.trim().to_lowercase().as_str() {
        "true" | "on" | "yes" | "checked" | "1" => Some(true),
        "false" | "off" | "no" | "unchecked" | "0" => Some(false),
        _ => None,
    }
}

impl Worker<'_> {
    pub(super) fn set_value(
        &mut self,
        named: Option<Which>,
        element: u32,
        value: &str,
    ) -> Outcome<()> {
        let window = self.window_for(named, Some(&Target::Element(element)))?;
        let control = self.usable(&window, element)?;
        let before = self.look_before(&window, false)?;
        let is_set = holds(&control, value) && control.role != Role::Password;
        let taken = if is_set { Ok(()) } else { self.give(&control, value) };
        if matches!(taken, Ok(()) | Err(crate::helm::Cause::Desktop(Snag::NotTaken, _))) {
            self.observe(before.without_waiting(), None)?;
        }
        if !self.hands.is_simulated() && control.role != Role::Password && taken.is_ok() {
            self.effect.verified = Some(true);
        }
        taken
    }

    pub(super) fn give(&mut self, control: &Control, value: &str) -> Outcome<()> {
        let may_ask = !self.hands.insist_on_input();
        match control.role {
            _ if control.states.contains(States::READONLY) => {
                return Err(control.unfit("cannot be changed"));
            }
            Role::Checkbox | Role::Radio | Role::Toggle | Role::MenuItem => {
                switch(value).ok_or_else(|| control.unfit("takes `true` or `false`"))?;
                self.click(control, Button::Left, 1)?;
            }
            Role::Combo => self.choose(control, value)?,
            Role::Spin | Role::Slider => {
                let number = value.trim().parse::<f64>().ok().filter(|number| number.is_finite());
                let deed = Deed::SetNumber(number.ok_or_else(|| control.unfit("takes a number"))?);
                let is_slider = control.role == Role::Slider;
                if !((may_ask || is_slider) && self.ask_and_see(control, &deed, value)?)
                    && !is_slider
                {
                    self.retype(control, value.trim())?;
                    self.press(&control.window, &["tab"])?;
                }
            }
            Role::Field | Role::Password => {
                if !(may_ask
                    && self.ask_and_see(control, &Deed::SetText(value.to_owned()), value)?)
                {
                    self.retype(control, value)?;
                }
            }
            _ => return Err(control.unfit("has no value to set")),
        }
        if self.comes_to_hold(control, value, TYPED_WITHIN)? {
            return Ok(());
        }
        let now = self.control(&control.window, control.number)?;
        Err(Snag::NotTaken
            .because(format!("the value did not take: it is now {}", describe(now.number, &now))))
    }

    fn comes_to_hold(&mut self, control: &Control, value: &str, within: Duration) -> Outcome<bool> {
        let look = |it: &mut Self| {
            Ok(holds(&*it.control(&control.window, control.number)?, value).then_some(()))
        };
        Ok(self.poll(within, look)?.is_some() || self.hands.is_simulated())
    }

    /// One that was changed to something else has been heard, and typing would do no better.
    fn ask_and_see(&mut self, control: &Control, deed: &Deed, value: &str) -> Outcome<bool> {
        Ok(self.ask(control, deed)?
            && (self.comes_to_hold(control, value, TAKEN_WITHIN)?
                || self.control(&control.window, control.number)?.value != control.value))
    }

    fn retype(&mut self, control: &Control, text: &str) -> Outcome<()> {
        if text.contains(char::is_control) {
            return Err(control.unfit(
                "has to be typed into, where a newline or tab could submit it; use `type_text`",
            ));
        }
        self.hands.check(Gesture::Text(text.to_owned()))?;
        self.focus(control)?;
        self.press(&control.window, &["primary+a", "backspace"])?;
        self.send(Some(&control.window), vec![Gesture::Text(text.to_owned())])
    }

    fn choose(&mut self, combo: &Control, value: &str) -> Outcome<()> {
        let (all, inside) = (&combo.view.tree.elements, combo.view.tree.inside(combo.place));
        let is_option =
            |place: &usize| all[*place].role == Role::MenuItem || all[*place].role.is_entry();
        let options: Vec<usize> = inside.filter(is_option).collect();
        let is_it = |&place: &usize| all[place].name.to_lowercase() == value.trim().to_lowercase();
        let index = options.iter().position(is_it).ok_or_else(|| {
            let names: Vec<&str> =
                options.iter().take(40).map(|&place| all[place].name.as_str()).collect();
            combo.unfit(&format!("has no such choice; {}", choose_from(value, &names)))
        })?;
        self.click_for_real(combo, Button::Left, 1)?;
        // With the list closed, Enter could submit the form.
        let is_open = |worker: &mut Self| {
            let survey = worker.desk.survey()?;
            let mut popups = survey.all.iter().filter(|it| it.kind == Kind::Popup);
            Ok(popups.any(|popup| combo.window.holds(popup)).then_some(()))
        };
        if self.poll(TYPED_WITHIN, is_open)?.is_none() && !self.hands.is_simulated() {
            return Err(combo.unfit("did not open its list; open it and click the choice"));
        }
        self.press(&combo.window, &[vec!["home"], vec!["down"; index], vec!["enter"]].concat())
    }
}
