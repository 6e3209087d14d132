//! Types into a window, and verifies the text if the app exposes it.

use std::time::Duration;

use super::Worker;
use super::aiming::Control;
use crate::api::{Reason, Role};
use crate::desktop::Outcome;
use crate::desktop::outline::{describe, quoted};
use crate::desktop::survey::Seen;
use crate::helm::Gesture;
use crate::platform::{Element, Reread, States};

/// The app may still be processing the keys.
const ARRIVED_WITHIN: Duration = Duration::from_secs(3);

impl Worker<'_> {
    /// The innermost element that has the focus and a text of its own.
    fn focused_text(&mut self, window: &Seen) -> Option<Control> {
        let view = self.desk.view(window, Reread::Announced).ok()?;
        let has_focus = |it: &Element| {
            matches!(it.role, Role::Field | Role::Heading)
                && it.states.contains(States::FOCUSED)
                && !it.states.contains(States::HIDDEN)
        };
        let (_, number, _) = view.listed().filter(|it| has_focus(it.2)).last()?;
        self.control(window, number).ok()
    }

    pub(super) fn type_into(&mut self, window: &Seen, text: &str) -> Outcome<()> {
        // A newline or a tab may submit the field, or leave it.
        let is_plain = !(text.is_empty() || text.contains(char::is_control));
        let can_check = is_plain && window.menus.is_empty() && !self.hands.is_simulated();
        let field = can_check.then(|| self.focused_text(window)).flatten();
        self.send(Some(window), vec![Gesture::Text(text.to_owned())])?;
        field.map_or(Ok(()), |field| self.check_arrival(&field, text))
    }

    /// Fails if the field changed but lacks the text, as with a length limit. A field that is
    /// unchanged or lost the focus passes, since it may be a proxy for the real editor.
    fn check_arrival(&mut self, before: &Control, text: &str) -> Outcome<()> {
        // Web editors store some spaces as no-break spaces.
        let count = |field: &Control| {
            let plain = |text: &str| text.replace('\u{a0}', " ");
            plain(field.value.as_deref().unwrap_or_default()).matches(&plain(text)).count()
        };
        let mut last = before.clone();
        let arrived = self.poll(ARRIVED_WITHIN, |worker| {
            let Ok(now) = worker.control(&before.window, before.number) else {
                return Ok(Some(false));
            };
            let is_there = now.value != before.value && count(&now) > 0;
            let has_left =
                !now.states.contains(States::FOCUSED) || now.states.contains(States::PARTIAL);
            last = now;
            Ok((is_there || has_left).then_some(is_there))
        })?;
        self.effect.verified = arrived.filter(|&is_there| is_there);
        if arrived.is_some() || last.value == before.value {
            return Ok(());
        }
        let [was, is] = [before, &last].map(|it| it.value.as_deref().unwrap_or_default().chars());
        let kept = was.zip(is.clone()).take_while(|(was, is)| was == is).count();
        let came = quoted(&String::from_iter(is.skip(kept)), 80);
        let now = describe(last.number, &last);
        Err(Reason::NotTaken.because(format!("the app took the text as {came}: it is now {now}")))
    }
}
