//! Sets a control's value and reads it back. An app may accept a value through accessibility and
//! ignore it, so typing is the fallback.

use std::time::Duration;

use super::target::{ResolvedElement, ResolvedTarget};
use super::{ElementTarget, TaskRunner};
use crate::api::{ElementRole, ErrorReason};
use crate::desktop::DesktopResult;
use crate::desktop::outline::describe;
use crate::desktop::snapshot::WindowSelector;
use crate::helm::InputOp;
use crate::keys::Button;
use crate::platform::{ElementAction, ElementStates};

const SET_VALUE_TIMEOUT: Duration = Duration::from_millis(400);
/// The app may still be processing the keys.
const TYPING_TIMEOUT: Duration = Duration::from_secs(2);

/// Whether the control has the value. A password field reveals only whether it is filled.
fn has_value(control: &ResolvedElement, wanted: &str) -> bool {
    let value = control.value.as_deref();
    match control.role {
        ElementRole::Password => {
            control.states.contains(ElementStates::FILLED) != wanted.is_empty()
        }
        ElementRole::Checkbox | ElementRole::Radio | ElementRole::Toggle => {
            parse_bool(wanted) == Some(control.states.contains(ElementStates::CHECKED))
        }
        ElementRole::Spin | ElementRole::Slider => {
            let both =
                value.and_then(|it| it.parse::<f64>().ok()).zip(wanted.trim().parse::<f64>().ok());
            both.is_some_and(|(is, wanted)| (is - wanted).abs() < 1e-9)
        }
        ElementRole::Combo => control.is_option_selected(wanted),
        _ => value == Some(wanted) && !control.states.contains(ElementStates::PARTIAL),
    }
}

fn parse_bool(word: &str) -> Option<bool> {
    match word.trim().to_lowercase().as_str() {
        "true" | "on" | "yes" | "checked" | "1" => Some(true),
        "false" | "off" | "no" | "unchecked" | "0" => Some(false),
        _ => None,
    }
}

impl TaskRunner<'_> {
    pub(super) fn set_value(
        &mut self,
        selector: Option<WindowSelector>,
        target: &ElementTarget,
        value: &str,
    ) -> DesktopResult<()> {
        let window = self.window_for_target(selector, Some(target))?;
        let resolved = self.resolve_targets(&window, std::slice::from_ref(target))?;
        let [ResolvedTarget::Element(element)] = resolved[..] else {
            return Err(ErrorReason::Unfit
                .with_message("that was found only in the picture; click it and use `type_text`"));
        };
        let control = self.enabled_element(&window, element)?;
        let before = self.capture_baseline(&window, false)?;
        let is_set = has_value(&control, value) && control.role != ElementRole::Password;
        let taken = if is_set { Ok(()) } else { self.apply_value(&control, value) };
        if matches!(
            taken,
            Ok(()) | Err(crate::helm::FailureCause::Desktop(ErrorReason::NotTaken, _))
        ) {
            self.record_changes(before.without_waiting(), None)?;
        }
        if !self.turn.is_simulated() && control.role != ElementRole::Password && taken.is_ok() {
            self.effect.verified = Some(true);
        }
        taken
    }

    pub(super) fn apply_value(
        &mut self,
        control: &ResolvedElement,
        value: &str,
    ) -> DesktopResult<()> {
        let may_ask = !self.turn.requires_synthetic_input();
        match control.role {
            _ if control.states.contains(ElementStates::READONLY) => {
                return Err(control.unfit_error("cannot be changed"));
            }
            ElementRole::Checkbox | ElementRole::Radio | ElementRole::Toggle => {
                parse_bool(value).ok_or_else(|| control.unfit_error("takes `true` or `false`"))?;
                self.click(control, Button::Left, 1)?;
            }
            ElementRole::Combo if let Some(field) = control.inner_field() => {
                return self.apply_value(&field, value);
            }
            ElementRole::Combo => self.select_option(control, value)?,
            ElementRole::Spin | ElementRole::Slider => {
                let number = value.trim().parse::<f64>().ok().filter(|number| number.is_finite());
                let action = ElementAction::SetNumber(
                    number.ok_or_else(|| control.unfit_error("takes a number"))?,
                );
                let is_slider = control.role == ElementRole::Slider;
                // A browser would round a large number that is set through accessibility.
                let may_ask = may_ask && number.is_some_and(|it| it.abs() < 1e7);
                let is_taken = (may_ask || is_slider)
                    && self.try_set_via_accessibility(control, &action, value)?;
                if !is_taken && !is_slider {
                    self.retype(control, value.trim())?;
                    self.press_chords(&control.window, &["tab"])?;
                }
            }
            ElementRole::Field | ElementRole::Password => {
                if !(may_ask
                    && self.try_set_via_accessibility(
                        control,
                        &ElementAction::SetText(value.to_owned()),
                        value,
                    )?)
                {
                    self.retype(control, value)?;
                }
            }
            _ => return Err(control.unfit_error("has no value to set")),
        }
        if self.wait_for_value(control, value, TYPING_TIMEOUT)? {
            return Ok(());
        }
        let now = self.read_element(&control.window, control.number)?;
        Err(ErrorReason::NotTaken.with_message(format!(
            "the value did not take: it is now {}",
            describe(now.number, &now)
        )))
    }

    fn wait_for_value(
        &mut self,
        control: &ResolvedElement,
        value: &str,
        timeout: Duration,
    ) -> DesktopResult<bool> {
        let check = |it: &mut Self| {
            Ok(has_value(&it.read_element(&control.window, control.number)?, value).then_some(()))
        };
        Ok(self.poll(timeout, check)?.is_some() || self.turn.is_simulated())
    }

    /// Returns true if the value matches or changed at all, since typing would then do no better.
    fn try_set_via_accessibility(
        &mut self,
        control: &ResolvedElement,
        action: &ElementAction,
        value: &str,
    ) -> DesktopResult<bool> {
        Ok(self.try_accessibility_action(control, action)?
            && (self.wait_for_value(control, value, SET_VALUE_TIMEOUT)?
                || self.read_element(&control.window, control.number)?.value != control.value))
    }

    fn retype(&mut self, control: &ResolvedElement, text: &str) -> DesktopResult<()> {
        if text.contains(char::is_control) {
            return Err(control.unfit_error(
                "has to be typed into, where a newline or tab could submit it; use `type_text`",
            ));
        }
        self.turn.check(InputOp::Text(text.to_owned()))?;
        self.focus(control)?;
        self.press_chords(&control.window, &["primary+a", "backspace"])?;
        self.send(Some(&control.window), vec![InputOp::Text(text.to_owned())])
    }
}
