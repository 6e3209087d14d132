//! Applies edits to a document, through accessibility or else with keys, and reads each one back.

use std::ops::Range;
use std::time::Duration;

use super::TaskRunner;
use super::passage::in_context;
use super::target::ResolvedElement;
use crate::api::{ElementRole, ErrorReason};
use crate::desktop::DesktopResult;
use crate::desktop::passage::{TextEdit, TextSpan, joined, normalize, position, spans};
use crate::helm::InputOp;
use crate::platform::{ElementAction, ElementStates, TextRun};

const EDIT_TIMEOUT: Duration = Duration::from_secs(3);
const TRACKED_NOTE: &str =
    "the change was recorded as a tracked change, so the old words are still in the text";

/// Where an edit applies. A line break between blocks belongs to no element.
struct EditPlace {
    /// One empty span if no element's text is replaced.
    spans: Vec<TextSpan>,
    breaks_before: usize,
    breaks_after: usize,
}

impl EditPlace {
    fn find(runs: &[TextRun], text: &str, range: &Range<usize>) -> Option<EditPlace> {
        let is_break =
            |&at: &usize| text.is_char_boundary(at) && spans(runs, at..at + 1).is_empty();
        let breaks_before = range.clone().take_while(is_break).count();
        let breaks_after = range.clone().skip(breaks_before).rev().take_while(is_break).count();
        let mut spans = spans(runs, range.clone());
        if spans.is_empty() {
            spans.push(position(runs, range.end)?);
        }
        // A tab outside every element is the border between two cells.
        let crosses_cells =
            text[range.clone()].match_indices('\t').any(|it| is_break(&(range.start + it.0)));
        let place = EditPlace { spans, breaks_before, breaks_after };
        (place.spans.iter().all(|it| it.is_editable) && !crosses_cells).then_some(place)
    }

    fn only_span(&self) -> Option<&TextSpan> {
        let is_one = self.spans.len() == 1 && self.breaks_before + self.breaks_after == 0;
        self.spans.first().filter(|_| is_one)
    }
}

impl TaskRunner<'_> {
    /// `edits` count bytes of `joined(runs)`, and the last in the text comes first.
    pub(super) fn apply_edits(
        &mut self,
        document: &ResolvedElement,
        mut runs: Vec<TextRun>,
        edits: &[TextEdit],
    ) -> DesktopResult<()> {
        let find = |runs: &[TextRun], edit: &TextEdit| {
            let place = EditPlace::find(runs, &joined(runs), &edit.range);
            let place = place.filter(|_| !document.states.contains(ElementStates::READONLY));
            place
                .ok_or_else(|| document.unfit_error("cannot be changed there; it may be read-only"))
        };
        edits.iter().try_for_each(|edit| find(&runs, edit).map(drop))?;
        if self.turn.is_simulated() {
            return Ok(());
        }
        for (done, edit) in edits.iter().enumerate() {
            let edited =
                find(&runs, edit).and_then(|it| self.apply_edit(document, &runs, edit, &it));
            runs = edited.map_err(|cause| match done {
                0 => cause,
                _ => {
                    cause.with_note(format!("the last {done} of {} changes were made", edits.len()))
                }
            })?;
        }
        self.progress = Default::default();
        self.effect.changed = Some(!edits.is_empty());
        self.effect.verified = Some(true);
        Ok(())
    }

    /// Returns runs that are up to date as far as the edit's start.
    fn apply_edit(
        &mut self,
        document: &ResolvedElement,
        runs: &[TextRun],
        edit: &TextEdit,
        place: &EditPlace,
    ) -> DesktopResult<Vec<TextRun>> {
        let first_char = spans(runs, edit.range.start..edit.range.start + 1).pop();
        match place.only_span().filter(|_| !self.turn.requires_synthetic_input()) {
            Some(span) if self.replace_span(document, span, first_char, &edit.text)? => {
                if let Some(runs) = self.verify_element(document, runs, edit, span)? {
                    return Ok(runs);
                }
            }
            _ => self.retype_place(document, place, &edit.text)?,
        }
        self.verify_document(document, &joined(runs), edit)
    }

    /// Inserts after the first old character and then deletes around that, so that the new text
    /// is inside the old one's formatting or link. Returns false if the app takes no such edits.
    fn replace_span(
        &mut self,
        document: &ResolvedElement,
        span: &TextSpan,
        first_char: Option<TextSpan>,
        text: &str,
    ) -> DesktopResult<bool> {
        let mut request = |action| self.request_action(&document.window, &span.element, &action);
        let Range { start, end } = span.range;
        if text.is_empty() {
            return request(ElementAction::DeleteText(start..end));
        }
        let inside = first_char.map_or(end, |it| it.range.end.clamp(start, end));
        // Nothing can be inserted into one of Writer's fields.
        let at = match request(ElementAction::InsertText(inside, text.to_owned()))? {
            true => inside,
            false if inside < end && request(ElementAction::InsertText(end, text.to_owned()))? => {
                end
            }
            false => return Ok(false),
        };
        let length = span.length_of(text);
        for rest in [at + length..end + length, start..at].into_iter().filter(|it| !it.is_empty()) {
            request(ElementAction::DeleteText(rest))?;
        }
        Ok(true)
    }

    /// Reads only the edited element, since all of a long document takes a second. `None` if that
    /// does not settle it.
    fn verify_element(
        &mut self,
        document: &ResolvedElement,
        runs: &[TextRun],
        edit: &TextEdit,
        span: &TextSpan,
    ) -> DesktopResult<Option<Vec<TextRun>>> {
        let Some(index) = runs.iter().position(|it| it.element.as_ref() == Some(&span.element))
        else {
            return Ok(None);
        };
        let (window, element) = (&document.window, &span.element);
        let now = self
            .session
            .with_elements(window, |app| app.cell_texts(std::slice::from_ref(element)))?;
        let mut edited = runs.to_vec();
        edited[index].text = now.concat();
        if joined(&edited) == edit.applied_to(&joined(runs)) {
            return Ok(Some(edited));
        }
        let is_kept = joined(&edited).len() == joined(runs).len() + normalize(&edit.text).len();
        let is_tracked = is_kept
            && self
                .session
                .with_elements(window, |app| app.is_tracked_deletion(element, span.range.start))?;
        if is_tracked && !self.report.notes.iter().any(|it| it == TRACKED_NOTE) {
            self.report.notes.push(TRACKED_NOTE.to_owned());
        }
        Ok(is_tracked.then_some(edited))
    }

    fn retype_place(
        &mut self,
        document: &ResolvedElement,
        place: &EditPlace,
        text: &str,
    ) -> DesktopResult<()> {
        if text.contains(char::is_control) {
            return Err(document.unfit_error(
                "has to be typed into, where a newline or tab could submit it; use `select_text` and `type_text`",
            ));
        }
        self.turn.check(InputOp::Text(text.to_owned()))?;
        let window = self.raise(&document.window, None)?;
        let (tree, first) = (&document.view.tree, &place.spans[0]);
        let own = tree.elements.iter().position(|it| it.handle == first.element);
        let field = own.and_then(|own| {
            let around = [&tree.elements[own]].into_iter().chain(tree.ancestors(own));
            around.filter(|it| it.role == ElementRole::Field).last()
        });
        self.request_action(
            &window,
            field.map_or(&first.element, |it| &it.handle),
            &ElementAction::Focus,
        )?;
        let has_selection = !first.range.is_empty();
        if has_selection {
            self.select_spans(&window, &place.spans)?;
            self.effect.verified = None;
        } else {
            self.place_caret(&window, first)?;
        }
        // Text that is typed over a selection takes its formatting.
        let must_delete = has_selection && (text.is_empty() || place.breaks_before > 0);
        let keys = [
            ("shift+right", place.breaks_after),
            ("delete", must_delete.into()),
            ("backspace", place.breaks_before),
        ];
        let mut ops = super::taps(&keys.map(|(chord, count)| vec![chord; count]).concat());
        ops.extend((!text.is_empty()).then(|| InputOp::Text(text.to_owned())));
        self.send(Some(&window), ops)
    }

    fn verify_document(
        &mut self,
        document: &ResolvedElement,
        before: &str,
        edit: &TextEdit,
    ) -> DesktopResult<Vec<TextRun>> {
        let wanted = edit.applied_to(before);
        let mut now = String::new();
        let edited = self.poll(EDIT_TIMEOUT, |runner| {
            let document = runner.read_element(&document.window, document.number)?;
            let runs = runner.read_runs(&document)?.0;
            now = joined(&runs);
            Ok((now == wanted).then_some(runs))
        })?;
        self.effect.changed = Some(now != before);
        edited.ok_or_else(|| {
            let differs = now.char_indices().zip(wanted.chars()).find(|it| it.0.1 != it.1);
            let at = differs.map_or(now.len().min(wanted.len()), |it| it.0.0);
            let message =
                format!("the text is not as asked; it now reads {}", in_context(&now, at..at));
            ErrorReason::NotTaken.with_message(message)
        })
    }
}
