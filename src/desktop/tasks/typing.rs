//! Types into a window, and verifies the text if the app exposes it.

use std::time::Duration;

use super::TaskRunner;
use super::target::ResolvedElement;
use crate::api::{ElementRole, ErrorReason};
use crate::desktop::outline::{describe, quoted};
use crate::desktop::snapshot::NumberedWindow;
use crate::desktop::{Desktop, DesktopResult, DesktopSession};
use crate::helm::{FailureCause, InputOp};
use crate::platform::{Element, ElementStates, InputError, RefreshScope};

/// The app may still be processing the keys.
const VERIFY_TIMEOUT: Duration = Duration::from_secs(3);

/// Typing with no window must not wait long for an app that is slow or hung.
const PASSWORD_CHECK_TIMEOUT: Duration = Duration::from_secs(1);

/// A newline or a tab may submit the field, or leave it.
fn is_plain(text: &str) -> bool {
    !(text.is_empty() || text.contains(char::is_control))
}

pub fn text_of(ops: &[InputOp]) -> Option<&str> {
    ops.iter().find_map(|it| if let InputOp::Text(text) = it { Some(text.as_str()) } else { None })
}

/// False if the app or the desktop has nothing to read, now or later.
fn is_unanswered(cause: &FailureCause) -> bool {
    !matches!(cause, FailureCause::BackEnd(InputError::Unavailable(_)))
}

impl DesktopSession {
    /// A tab or a newline in the text can lead to a field that has no focus yet.
    fn may_type_password(&self, window: &NumberedWindow, text: &str) -> bool {
        let is_reached = |it: &Element| {
            it.role == ElementRole::Password
                && !it.states.contains(ElementStates::HIDDEN)
                && (!is_plain(text) || it.states.contains(ElementStates::FOCUSED))
        };
        if let Err(cause) = self.with_elements(window, |_| Ok(())) {
            return is_unanswered(&cause);
        }
        let tree = self.read_tree(window, RefreshScope::Changed).ok().map(|it| it.tree.clone());
        tree.is_none_or(|it| it.is_truncated || it.elements.iter().any(is_reached))
    }

    pub(super) fn may_type_password_in_front(&mut self, text: &str) -> bool {
        match self.snapshot_if_unlocked() {
            Ok(snapshot) => snapshot.focused().is_some_and(|it| self.may_type_password(it, text)),
            Err(cause) => is_unanswered(&cause),
        }
    }
}

impl Desktop {
    /// Whether text that is being typed with no window may be going into a password field.
    pub async fn is_typing_password(&self, text: String) -> bool {
        let before = self.last_known_front().map(|it| it.id);
        let check = move |session: &mut DesktopSession| {
            // The text's own newline can close a login dialog before that is read.
            Ok(session.may_type_password_in_front(&text)
                || (!is_plain(&text) && before.is_some() && session.focused_window()? != before))
        };
        self.read_with_timeout(PASSWORD_CHECK_TIMEOUT, check).await.unwrap_or(true)
    }
}

impl TaskRunner<'_> {
    /// The innermost element that has the focus and a text of its own.
    fn focused_text_element(&mut self, window: &NumberedWindow) -> Option<ResolvedElement> {
        let view = self.session.read_tree(window, RefreshScope::Changed).ok()?;
        let has_focus = |it: &Element| {
            matches!(it.role, ElementRole::Field | ElementRole::Heading)
                && it.states.contains(ElementStates::FOCUSED)
                && !it.states.contains(ElementStates::HIDDEN)
        };
        let (_, number, _) = view.numbered_elements().filter(|it| has_focus(it.2)).last()?;
        self.read_element(window, number).ok()
    }

    pub(super) fn type_into(&mut self, window: &NumberedWindow, text: &str) -> DesktopResult<()> {
        let is_plain = is_plain(text);
        let can_check = is_plain && window.menus.is_empty() && !self.turn.is_simulated();
        let field = can_check.then(|| self.focused_text_element(window)).flatten();
        if field.is_none() && self.session.may_type_password(window, text) {
            self.subject.has_password = true;
        }
        self.send(Some(window), vec![InputOp::Text(text.to_owned())])?;
        field.map_or(Ok(()), |field| self.verify_typed_text(&field, text))
    }

    /// Fails if the field changed but lacks the text, as with a length limit. A field that is
    /// unchanged or lost the focus passes, since it may be a proxy for the real editor.
    fn verify_typed_text(&mut self, before: &ResolvedElement, text: &str) -> DesktopResult<()> {
        // Web editors store some spaces as no-break spaces.
        let count = |field: &ResolvedElement| {
            let plain = |text: &str| text.replace('\u{a0}', " ");
            plain(field.value.as_deref().unwrap_or_default()).matches(&plain(text)).count()
        };
        let mut last = before.clone();
        let arrived = self.poll(VERIFY_TIMEOUT, |runner| {
            let Ok(now) = runner.read_element(&before.window, before.number) else {
                return Ok(Some(false));
            };
            let is_there = now.value != before.value && count(&now) > 0;
            let has_left = !now.states.contains(ElementStates::FOCUSED)
                || now.states.contains(ElementStates::PARTIAL);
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
        Err(ErrorReason::NotTaken
            .with_message(format!("the app took the text as {came}: it is now {now}")))
    }
}
