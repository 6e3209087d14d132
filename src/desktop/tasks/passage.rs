//! Finds a passage in a document, and selects it or has it replaced.

use std::ops::Range;
use std::time::Duration;

use super::TaskRunner;
use super::target::ResolvedElement;
use crate::api::{ElementRole, ErrorReason};
use crate::desktop::inspect::stale_error;
use crate::desktop::outline::quoted;
use crate::desktop::passage::{TextSpan, edits, joined, normalize, occurrences, spans};
use crate::desktop::snapshot::NumberedWindow;
use crate::desktop::{DesktopResult, DocumentSelector};

use crate::platform::{ElementAction, ElementStates, TextRun};

const SELECT_TIMEOUT: Duration = Duration::from_secs(1);

const CONTEXT_CHARS: usize = 30;
const MAX_SHOWN_MATCHES: usize = 5;

pub fn in_context(text: &str, bytes: Range<usize>) -> String {
    let before = text[..bytes.start].char_indices().rev().take(CONTEXT_CHARS).last();
    let length = text[bytes.clone()].chars().take(CONTEXT_CHARS).count();
    quoted(&text[before.map_or(bytes.start, |it| it.0)..], length + 2 * CONTEXT_CHARS)
}

fn find_once(text: &str, passage: &str, is_whole: bool) -> DesktopResult<usize> {
    let found = Vec::from_iter(occurrences(text, passage).take(MAX_SHOWN_MATCHES));
    match found[..] {
        [] | [_] if !is_whole => Err(ErrorReason::Unfit.with_message("not all of the text could be read, so the passage may be elsewhere; name a smaller `element`")),
        [] => Err(ErrorReason::NotFound.with_message("the text has no such passage; copy it exactly from `get_text`. In Writer, name the `element` of a header, footnote or text box")),
        [only] => Ok(only),
        _ => {
            let count = occurrences(text, passage).count();
            let places = Vec::from_iter(found.iter().map(|&at| in_context(text, at..at + passage.len())));
            Err(ErrorReason::Ambiguous.with_message(format!("the passage occurs {count} times; add the words around the one you mean: {}", places.join(", "))))
        }
    }
}

impl TaskRunner<'_> {
    pub(super) fn read_runs(
        &mut self,
        document: &ResolvedElement,
    ) -> DesktopResult<(Vec<TextRun>, bool)> {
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
        let (runs, is_whole) = self.read_runs(&document)?;
        // `get_text` marks tracked deletions, but the marks are not in the document.
        let has_marks = ["[-", "-]"].iter().any(|it| old.contains(it))
            && !joined(&runs).contains(&normalize(old));
        let unmarked = |text: &str| match has_marks {
            true => text.replace("[-", "").replace("-]", ""),
            false => text.to_owned(),
        };
        let passage = normalize(&unmarked(old));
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
        let mut edits = edits(&passage, &unmarked(new));
        edits.iter_mut().for_each(|it| it.range = start + it.range.start..start + it.range.end);
        self.apply_edits(&document, runs, &edits)
    }

    /// Puts the caret at the span's start, with nothing selected.
    pub(super) fn place_caret(
        &mut self,
        window: &NumberedWindow,
        span: &TextSpan,
    ) -> DesktopResult<()> {
        let caret = ElementAction::SetCaret(span.range.start);
        self.request_action(window, &span.element, &caret)?;
        // Writer keeps the start of an earlier selection.
        let ranges = self.session.with_elements(window, |app| app.selection(&span.element))?;
        if ranges.is_some_and(|all| all.iter().any(|it| !it.is_empty())) {
            self.request_action(
                window,
                &span.element,
                &ElementAction::SelectText(span.range.clone()),
            )?;
        }
        Ok(())
    }

    pub(super) fn select_spans(
        &mut self,
        window: &NumberedWindow,
        parts: &[TextSpan],
    ) -> DesktopResult<()> {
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
}
