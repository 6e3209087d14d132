//! Reads all of a Writer document by following its paragraphs.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use atspi_common::{CoordType, RelationType};

use super::AtspiApp;
use super::actions::EDITABLE_TEXT;
use super::node::{ACCESSIBLE, AtspiNode, State, TEXT, relation_target};
use super::writer_paragraph::Paragraph;
use super::writer_tables;
use crate::api::ElementRole;
use crate::platform::os::bus::{BusReply, call};
use crate::platform::{
    DOCUMENT_TIMEOUT, DocumentTable, ElementHandle, InputResult, MAX_TEXT, TextRun,
};

/// Writer caches the lines of 250 paragraphs across all documents, and reports the rest as empty.
const WRITER_CACHED_PARAGRAPHS: usize = 240;
/// This many empty paragraphs in a row suggest that other documents have filled that cache.
const SUSPICIOUS_BLANK_RUN: usize = 5;
/// Each paragraph costs a round trip. The rest of the time is for finding tracked deletions.
const FLOW_TIMEOUT: Duration = Duration::from_secs(DOCUMENT_TIMEOUT.as_secs() * 3 / 4);

pub struct WriterFlow {
    paragraphs: Vec<Paragraph>,
    is_editable: bool,
    pub is_whole: bool,
}

impl WriterFlow {
    /// With a line for each paragraph, and a tab between the cells of a row.
    pub fn runs(&self) -> Vec<TextRun> {
        let mut runs = Vec::new();
        let mut last = None::<&Paragraph>;
        for paragraph in &self.paragraphs {
            let is_other = |last: &&Paragraph| !last.goes_on || last.cell() != paragraph.cell();
            let last = last.replace(paragraph).filter(is_other);
            runs.extend(
                last.map(|it| TextRun { text: separator(it, paragraph), ..TextRun::default() }),
            );
            runs.push(TextRun {
                element: Some(paragraph.element.clone()),
                offset: 0,
                text: paragraph.text.clone(),
                is_utf16: true,
                is_editable: self.is_editable,
            });
        }
        runs
    }

    pub fn tables(&self) -> Vec<DocumentTable> {
        writer_tables::tables(&self.paragraphs)
    }
}

/// A cell that a merged one covers keeps its tab, so that the columns stay in line.
fn separator(last: &Paragraph, next: &Paragraph) -> String {
    match last.place.as_ref().zip(next.place.as_ref()) {
        Some((one, other)) if one.row() == other.row() && one.column != other.column => {
            "\t".repeat(other.column.saturating_sub(one.column).max(1))
        }
        Some((one, other)) if one.table == other.table && one.row != other.row => {
            format!("\n{}", "\t".repeat(other.column))
        }
        _ => "\n".to_owned(),
    }
}

impl AtspiApp {
    /// A paragraph of the body, if `element` is a Writer document.
    fn flow_start(&self, element: &ElementHandle) -> Option<ElementHandle> {
        let node = self.cache.nodes.get(element).filter(|it| it.is_writer_document())?;
        let is_paragraph =
            |it: &&ElementHandle| self.cache.nodes.get(*it).is_some_and(AtspiNode::is_paragraph);
        // Headers and frames have their own text flows; table cells are in the body's flow.
        let inside = |it: &ElementHandle| self.cache.nodes.get(it).map(|node| &node.children);
        let tables = node.children.iter().filter(|it| {
            self.cache.nodes.get(*it).is_some_and(|it| it.role() == ElementRole::Table)
        });
        let in_cells = tables.filter_map(inside).flatten().filter_map(inside).flatten();
        node.children.iter().chain(in_cells).find(is_paragraph).cloned()
    }

    /// `None` if the element is not a Writer document.
    pub(super) fn read_flow(
        &mut self,
        document: &ElementHandle,
    ) -> InputResult<Option<WriterFlow>> {
        let Some(start) = self.flow_start(document) else { return Ok(None) };
        let is_editable =
            self.cache.nodes.get(document).is_some_and(|it| it.has_state(State::Editable));
        let (mut paragraphs, mut is_whole) = self.read_text_flow(start)?;
        let elements = Vec::from_iter(paragraphs.iter().map(|it| it.element.clone()));
        let parents = self.read_parents(&elements)?;
        let mut cells =
            Vec::from_iter(parents.iter().flatten().filter(|it| *it != document).cloned());
        cells.dedup();
        let places = self.read_table_places(&cells)?;
        let suspect =
            if paragraphs.len() > WRITER_CACHED_PARAGRAPHS { 1 } else { SUSPICIOUS_BLANK_RUN };
        let tables: HashSet<_> = places.values().map(|it| &it.part).collect();
        let mut parents = parents.iter().map(Option::as_ref);
        paragraphs.retain_mut(|paragraph| {
            let Some(parent) = parents.next().flatten() else { return true };
            paragraph.place = places.get(parent).cloned();
            // A cell under a merged one is not shown, and its paragraph hangs from the table.
            !tables.contains(parent)
        });
        if paragraphs.windows(suspect).any(|run| run.iter().all(|it| it.text.is_empty())) {
            is_whole &= self.reread_blank_paragraphs(&mut paragraphs)?;
        }
        is_whole &= self.reread_split_tables(&mut paragraphs)?;
        self.mark_split_paragraphs(&mut paragraphs)?;
        Ok(Some(WriterFlow { paragraphs, is_editable, is_whole }))
    }

    /// Asked for the position behind a part's last character, Writer gives the end of the whole
    /// paragraph. So the two are far apart only if the paragraph goes on.
    fn mark_split_paragraphs(&mut self, all: &mut [Paragraph]) -> InputResult {
        let may_end_line = |c: char| !c.is_ascii() || " \t\n-/".contains(c);
        let suspects = Vec::from_iter(all.iter_mut().filter(|it| it.text.ends_with(may_end_line)));
        let asks = suspects.iter().flat_map(|Paragraph { element, text, .. }| {
            let end = text.encode_utf16().count() as i32;
            [end - 1, end]
                .map(|at| call(element, TEXT, "GetCharacterExtents", &(at, CoordType::Window)))
        });
        let replies = self.request_all(&Vec::from_iter(asks))?;
        for (paragraph, pair) in suspects.into_iter().zip(replies.as_chunks::<2>().0) {
            let [last, end] = pair.each_ref().map(BusReply::read::<(i32, i32, i32, i32)>);
            // After a letter that is written in the other direction, the end is elsewhere in the line.
            let is_end_beside = paragraph.text.ends_with(' ');
            // After a line break it is on the next line, which may be widely spaced.
            let lines = if paragraph.text.ends_with('\n') { 4 } else { 2 };
            paragraph.goes_on = last.zip(end).is_some_and(|((x, y, _, height), end)| {
                let near = lines * height.max(end.3).unsigned_abs();
                let is_far =
                    end.1.abs_diff(y) > near || (is_end_beside && end.0.abs_diff(x) > near);
                is_far && height.min(end.3) > 0
            });
        }
        Ok(())
    }

    /// Writer's tree holds only the paragraphs near the view, but each links to the next.
    fn read_text_flow(&mut self, start: ElementHandle) -> InputResult<(Vec<Paragraph>, bool)> {
        let began = Instant::now();
        let mut seen = HashSet::new();
        let mut before = Vec::new();
        let mut after = Vec::new();
        let mut size = 0;
        let mut is_whole = true;
        for (direction, paragraphs) in
            [(RelationType::FlowsFrom, &mut before), (RelationType::FlowsTo, &mut after)]
        {
            let mut next = Some(start.clone());
            seen.remove(&start);
            while let Some(paragraph) = next.filter(|it| seen.insert(it.clone())) {
                let answers = self.request_all(&[
                    call(&paragraph, TEXT, "GetText", &(0, -1)),
                    call(&paragraph, ACCESSIBLE, "GetRelationSet", &()),
                ])?;
                let own: Option<String> = answers[0].read();
                is_whole &= own.is_some() && size < MAX_TEXT && began.elapsed() < FLOW_TIMEOUT;
                let Some(own) = own.filter(|_| is_whole) else { break };
                size += own.chars().count();
                paragraphs.push(Paragraph {
                    element: paragraph,
                    text: own,
                    place: None,
                    goes_on: false,
                });
                next = relation_target(&answers[1], direction);
            }
        }
        // Both directions include `start`.
        let skipped = usize::from(!before.is_empty());
        let all = before.into_iter().rev().chain(after.into_iter().skip(skipped));
        Ok((all.collect(), is_whole))
    }

    /// Asking for a character's position lays a paragraph out again, and inserting nothing makes
    /// Writer drop the empty text that it remembers. The document does not count as changed.
    /// Returns whether that worked for all, which it does not in a read-only document.
    pub(super) fn reread_blank_paragraphs(&mut self, all: &mut [Paragraph]) -> InputResult<bool> {
        let mut blank = Vec::from_iter(all.iter_mut().filter(|it| it.text.is_empty()));
        let asks = blank.iter().flat_map(|Paragraph { element: paragraph, .. }| {
            [
                call(paragraph, TEXT, "GetCharacterExtents", &(0, CoordType::Window)),
                call(paragraph, EDITABLE_TEXT, "InsertText", &(0, "", 0)),
                call(paragraph, TEXT, "GetText", &(0, -1)),
            ]
        });
        let replies = self.request_all(&Vec::from_iter(asks))?;
        for (paragraph, [.., text]) in blank.iter_mut().zip(replies.as_chunks::<3>().0) {
            paragraph.text = text.read().unwrap_or_default();
        }
        blank.retain(|it| it.text.is_empty());
        let states =
            self.request_each(&blank, |it| call(&it.element, ACCESSIBLE, "GetState", &()))?;
        Ok(states.iter().all(|it| {
            AtspiNode::new(0, &it.read::<Vec<u32>>().unwrap_or_default()).has_state(State::Editable)
        }))
    }
}
