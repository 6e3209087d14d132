//! Selects or replaces a passage, and reads the result back.

use std::ops::Range;
use std::time::Duration;

use super::TaskRunner;
use super::target::ResolvedElement;
use crate::api::{ElementRole, ErrorReason};
use crate::desktop::inspect::stale_error;
use crate::desktop::outline::quoted;
use crate::desktop::passage::{TextSpan, changed_part, joined, normalize, occurrences, spans};
use crate::desktop::snapshot::NumberedWindow;
use crate::desktop::{DesktopResult, DocumentSelector};
use crate::helm::InputOp;
use crate::platform::{ElementAction, ElementStates, TextRun};

const SELECT_TIMEOUT: Duration = Duration::from_secs(1);
const EDIT_TIMEOUT: Duration = Duration::from_secs(3);
const CONTEXT_CHARS: usize = 30;
const MAX_SHOWN_MATCHES: usize = 5;

fn in_context(text: &str, bytes: Range<usize>) -> String {
    let before = text[..bytes.start].char_indices().rev().take(CONTEXT_CHARS).last();
    let length = text[bytes.clone()].chars().take(CONTEXT_CHARS).count();
    quoted(&text[before.map_or(bytes.start, |it| it.0)..], length + 2 * CONTEXT_CHARS)
}

/// Writer gives a paragraph that runs over two pages as two, the first of which ends in a space.
fn without_page_breaks(runs: &[TextRun]) -> Vec<TextRun> {
    let is_break = |index: usize| {
        runs[index].element.is_none()
            && runs[..index].last().is_some_and(|it| it.is_utf16 && it.text.ends_with(' '))
    };
    (0..runs.len()).filter(|&index| !is_break(index)).map(|index| runs[index].clone()).collect()
}

fn find_once(text: &str, passage: &str, is_whole: bool) -> DesktopResult<usize> {
    let found = Vec::from_iter(occurrences(text, passage).take(MAX_SHOWN_MATCHES));
    match found[..] {
        [] | [_] if !is_whole => Err(ErrorReason::Unfit.with_message("not all of the text could be read, so the passage may be elsewhere; name a smaller `element`")),
        [] => Err(ErrorReason::NotFound.with_message("the text has no such passage; copy it exactly from `get_text`")),
        [only] => Ok(only),
        _ => {
            let count = occurrences(text, passage).count();
            let places = Vec::from_iter(found.iter().map(|&at| in_context(text, at..at + passage.len())));
            Err(ErrorReason::Ambiguous.with_message(format!("the passage occurs {count} times; add the words around the one you mean: {}", places.join(", "))))
        }
    }
}

impl TaskRunner<'_> {
    fn read_runs(&mut self, document: &ResolvedElement) -> DesktopResult<(Vec<TextRun>, bool)> {
        let tree = &document.view.tree;
        let is_whole = match document.role.accepts_text() {
            true => !document.states.contains(ElementStates::PARTIAL),
            false => tree.is_complete(document.index..tree.descendants(document.index).end),
        };
        let own = || TextRun {
            element: Some(document.handle.clone()),
            offset: 0,
            text: document.value.clone().unwrap_or_default(),
            is_utf16: true,
            is_editable: true,
        };
        Ok(
            match self
                .session
                .with_elements(&document.window, |app| app.text_runs(&document.handle))?
            {
                Some((runs, is_complete)) => (runs, is_complete.unwrap_or(is_whole)),
                None => (vec![own()], is_whole),
            },
        )
    }

    pub(super) fn edit_passage(
        &mut self,
        which: &DocumentSelector,
        old: &str,
        new: Option<&str>,
    ) -> DesktopResult<()> {
        let (window, view) = self.window_for_document(which)?;
        let number =
            which.element.map_or_else(|| self.session.main_text_element(&window, &view), Ok)?;
        let index = view.index_of(number).ok_or_else(|| stale_error(number))?;
        let mut document = ResolvedElement { window: window.clone(), view, index, number };
        if document.role == ElementRole::Password {
            return Err(document.unfit_error("is never read"));
        }
        // Offsets that were read while the person typed would be out of date.
        if window.has_focus && !self.turn.is_simulated() {
            self.turn.wait_for_pause()?;
            document = self.read_element(&window, number)?;
        }
        let (mut runs, is_whole) = self.read_runs(&document)?;
        let passage = normalize(old);
        if !joined(&runs).contains(&passage) {
            runs = without_page_breaks(&runs);
        }
        let text = joined(&runs);
        let start = find_once(&text, &passage, is_whole && !passage.is_empty())?;
        let Some(new) = new else {
            let parts = spans(&runs, start..start + passage.len());
            return if self.turn.is_simulated() {
                Ok(())
            } else {
                self.select_spans(&window, &parts)
            };
        };
        let (changed, replacement) = changed_part(&passage, new);
        let changed = start + changed.start..start + changed.end;
        let parts = spans(&runs, changed.clone());
        if parts.is_empty()
            || parts.iter().any(|it| !it.is_editable)
            || document.states.contains(ElementStates::READONLY)
        {
            return Err(document.unfit_error("cannot be changed there"));
        } else if self.turn.is_simulated() {
            return Ok(());
        }
        // A line break between blocks belongs to no element, so only keys can delete it.
        let is_in_one_element = parts.len() == 1
            && spans(&runs, changed.start..changed.start + 1).len()
                + spans(&runs, text.floor_char_boundary(changed.end - 1)..changed.end).len()
                == 2;
        if !(is_in_one_element && self.replace_span(&window, &parts[0], &replacement)?) {
            self.retype_spans(&document, &parts, &replacement)?;
        }
        let wanted =
            [&text[..changed.start], &normalize(&replacement), &text[changed.end..]].concat();
        self.verify_text(&document, &wanted, &text)
    }

    fn select_spans(&mut self, window: &NumberedWindow, parts: &[TextSpan]) -> DesktopResult<()> {
        let refused = || ErrorReason::NotTaken.with_message("the app did not select that passage");
        let (first, rest) = parts.split_first().ok_or_else(refused)?;
        // Setting the caret scrolls the passage into view.
        self.request_action(window, &first.element, &ElementAction::SetCaret(first.range.start))?;
        let mut is_accepted = self.request_action(
            window,
            &first.element,
            &ElementAction::SelectText(first.range.clone()),
        )?;
        for part in rest {
            is_accepted &= self.request_action(
                window,
                &part.element,
                &ElementAction::ExtendSelection(part.range.clone()),
            )?;
        }
        let last = rest.last().unwrap_or(first);
        let is_selected = |runner: &mut Self| {
            let ranges =
                runner.session.with_elements(window, |app| app.selection(&last.element))?;

            let fits = |it: &Range<usize>| {
                it.end == last.range.end
                    && (it.start == last.range.start || (!rest.is_empty() && it.start < it.end))
            };
            Ok(ranges.map_or(Some(false), |all| all.iter().any(fits).then_some(true)))
        };
        match self.poll(SELECT_TIMEOUT, is_selected)? {
            Some(true) => self.effect.verified = Some(true),
            Some(false) if is_accepted => {}
            // A browser reports a field's selection only while the field has the focus.
            None if !self.refresh_window(window)?.has_focus => {
                let window = self.raise(window, None)?;
                return self.select_spans(&window, parts);
            }
            _ => return Err(refused()),
        }
        Ok(())
    }

    /// Inserts before it deletes, so that the new text takes the old one's formatting.
    /// Returns false if the app does not take edits this way.
    fn replace_span(
        &mut self,
        window: &NumberedWindow,
        part: &TextSpan,
        text: &str,
    ) -> DesktopResult<bool> {
        let insert = ElementAction::InsertText(part.range.end, text.to_owned());
        if self.turn.requires_synthetic_input()
            || !(text.is_empty() || self.request_action(window, &part.element, &insert)?)
        {
            return Ok(false);
        }
        Ok(self.request_action(
            window,
            &part.element,
            &ElementAction::DeleteText(part.range.clone()),
        )? || !text.is_empty())
    }

    fn retype_spans(
        &mut self,
        document: &ResolvedElement,
        parts: &[TextSpan],
        text: &str,
    ) -> DesktopResult<()> {
        if text.contains(char::is_control) {
            return Err(document.unfit_error("has to be typed into, where a newline or tab could submit it; use `select_text` and `type_text`"));
        }
        self.turn.check(InputOp::Text(text.to_owned()))?;
        let window = self.raise(&document.window, None)?;
        let tree = &document.view.tree;
        let own = tree.elements.iter().position(|it| it.handle == parts[0].element);
        let field = own.and_then(|own| {
            [&tree.elements[own]]
                .into_iter()
                .chain(tree.ancestors(own))
                .filter(|it| it.role == ElementRole::Field)
                .last()
        });
        self.request_action(
            &window,
            field.map_or(&parts[0].element, |it| &it.handle),
            &ElementAction::Focus,
        )?;
        self.select_spans(&window, parts)?;
        self.effect.verified = None;
        match text {
            "" => self.press_chords(&window, &["delete"]),
            _ => self.send(Some(&window), vec![InputOp::Text(text.to_owned())]),
        }
    }

    /// Line breaks count only if nothing else was to change, since an edit can move a page's end.
    fn verify_text(
        &mut self,
        document: &ResolvedElement,
        wanted: &str,
        before: &str,
    ) -> DesktopResult<()> {
        let flat = |text: &str| text.replace('\n', "");
        let mut now = String::new();
        let matches = self.poll(EDIT_TIMEOUT, |runner| {
            let document = runner.read_element(&document.window, document.number)?;
            now = joined(&runner.read_runs(&document)?.0);
            let is_same =
                now == wanted || (flat(&now) == flat(wanted) && flat(before) != flat(wanted));
            Ok(is_same.then_some(()))
        })?;
        self.effect.changed = Some(now != before);
        if matches.is_some() {
            self.effect.verified = Some(true);
            return Ok(());
        }
        let [now, wanted] = [&*now, wanted].map(flat);
        let same = now
            .char_indices()
            .zip(wanted.chars())
            .find(|it| it.0.1 != it.1)
            .map_or(now.len().min(wanted.len()), |it| it.0.0);
        Err(ErrorReason::NotTaken.with_message(format!(
            "the text is not as asked; it now reads {}",
            in_context(&now, same..same)
        )))
    }
}
