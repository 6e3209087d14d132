//! Sets a control's value and reads it back. An app may accept a value through accessibility and
//! ignore it, so typing is the fallback.

use std::time::Duration;

use super::aiming::Control;
use super::{Target, Worker};
use crate::api::{Reason, Role};
use crate::desktop::Outcome;
use crate::desktop::outline::describe;
use crate::desktop::survey::Which;
use crate::helm::Gesture;
use crate::keys::Button;
use crate::platform::{Deed, States};

const TAKEN_WITHIN: Duration = Duration::from_millis(400);
/// The app may still be processing the keys.
const TYPED_WITHIN: Duration = Duration::from_secs(2);

/// Whether the control has the value. A password field reveals only whether it is filled.
fn holds(control: &Control, wanted: &str) -> bool {
    let value = control.value.as_deref();
    match control.role {
        Role::Password => control.states.contains(States::FILLED) != wanted.is_empty(),
        Role::Checkbox | Role::Radio | Role::Toggle => {
            switch(wanted) == Some(control.states.contains(States::CHECKED))
        }
        Role::Spin | Role::Slider => {
            let both =
                value.and_then(|it| it.parse::<f64>().ok()).zip(wanted.trim().parse::<f64>().ok());
            both.is_some_and(|(is, wanted)| (is - wanted).abs() < 1e-9)
        }
        Role::Combo => control.shows_choice(wanted),
        _ => value == Some(wanted) && !control.states.contains(States::PARTIAL),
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
        if matches!(taken, Ok(()) | Err(crate::helm::Cause::Desktop(Reason::NotTaken, _))) {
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
            Role::Checkbox | Role::Radio | Role::Toggle => {
                switch(value).ok_or_else(|| control.unfit("takes `true` or `false`"))?;
                self.click(control, Button::Left, 1)?;
            }
            Role::Combo if let Some(field) = control.inner_field() => {
                return self.give(&field, value);
            }
            Role::Combo => self.choose(control, value)?,
            Role::Spin | Role::Slider => {
                let number = value.trim().parse::<f64>().ok().filter(|number| number.is_finite());
                let deed = Deed::SetNumber(number.ok_or_else(|| control.unfit("takes a number"))?);
                let is_slider = control.role == Role::Slider;
                // A browser would round a large number that is set through accessibility.
                let may_ask = may_ask && number.is_some_and(|it| it.abs() < 1e7);
                let is_taken = (may_ask || is_slider) && self.ask_and_see(control, &deed, value)?;
                if !is_taken && !is_slider {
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
        Err(Reason::NotTaken
            .because(format!("the value did not take: it is now {}", describe(now.number, &now))))
    }

    fn comes_to_hold(&mut self, control: &Control, value: &str, within: Duration) -> Outcome<bool> {
        let look = |it: &mut Self| {
            Ok(holds(&it.control(&control.window, control.number)?, value).then_some(()))
        };
        Ok(self.poll(within, look)?.is_some() || self.hands.is_simulated())
    }

    /// Returns true if the value matches or changed at all, since typing would then do no better.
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
}
