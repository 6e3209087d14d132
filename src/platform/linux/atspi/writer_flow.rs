//! Reads all of a Writer document by following its paragraphs, with the table cells that they are in.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use atspi_common::{CoordType, RelationType};

use super::AtspiApp;
use super::actions::EDITABLE_TEXT;
use super::node::{
    ACCESSIBLE, AtspiNode, CHILD_PLACEHOLDER, State, TEXT, handle_of, relation_target,
};

use crate::api::ElementRole;
use crate::platform::os::bus::{BusReply, call, get_property};
use crate::platform::{
    CellRange, DOCUMENT_TIMEOUT, DocumentTable, ElementHandle, InputResult, MAX_TEXT, TextRun,
};

/// Writer caches the lines of 250 paragraphs across all documents, and reports the rest as empty.
const WRITER_CACHED_PARAGRAPHS: usize = 240;
/// This many empty paragraphs in a row suggest that other documents have filled that cache.
const SUSPICIOUS_BLANK_RUN: usize = 5;
/// Each paragraph costs a round trip. The rest of the time is for finding tracked deletions.
const FLOW_TIMEOUT: Duration = Duration::from_secs(DOCUMENT_TIMEOUT.as_secs() * 3 / 4);
const MAX_TABLE_ROWS: usize = 1 << 16;

#[derive(Clone, PartialEq)]
struct TablePlace {
    table: String,
    row: usize,
    column: usize,
}

struct Paragraph {
    element: ElementHandle,
    text: String,
    place: Option<TablePlace>,
    /// Writer lists a paragraph once for each page or column that it is on.
    goes_on: bool,
}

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
            runs.extend(last.replace(paragraph).filter(|last| !last.goes_on).map(|last| {
                let is_next_cell = last.place.as_ref().zip(paragraph.place.as_ref()).is_some_and(
                    |(one, other)| {
                        one != other && (&one.table, one.row) == (&other.table, other.row)
                    },
                );
                TextRun {
                    text: if is_next_cell { "\t" } else { "\n" }.to_owned(),
                    ..TextRun::default()
                }
            }));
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
        let mut tables: Vec<DocumentTable> = Vec::new();
        let mut last = None::<&Paragraph>;
        for paragraph in &self.paragraphs {
            let Some(TablePlace { table, row, column }) = &paragraph.place else { continue };
            let index = tables.iter().position(|it| it.name == *table).unwrap_or_else(|| {
                tables.push(DocumentTable { name: table.clone(), rows: Vec::new() });
                tables.len() - 1
            });
            let rows = &mut tables[index].rows;
            rows.resize(rows.len().max(row + 1), Vec::new());
            let cells = &mut rows[*row];
            cells.resize(cells.len().max(column + 1), String::new());
            let cell = &mut cells[*column];
            match last.replace(paragraph).filter(|last| last.place == paragraph.place) {
                Some(last) => cell.extend((!last.goes_on).then_some('\n')),
                // A heading row comes again on each page.
                None => cell.clear(),
            }
            *cell += &paragraph.text.replace(CHILD_PLACEHOLDER, "");
        }
        tables
    }
}

fn object(reply: &BusReply) -> Option<ElementHandle> {
    reply.property().as_ref().map(handle_of)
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
        let (all, is_whole) = self.read_text_flow(start)?;
        let parents = self.request_each(&all, |it| get_property(&it.0, ACCESSIBLE, "Parent"))?;
        let parents = Vec::from_iter(parents.iter().map(object));
        let places =
            self.read_table_places(parents.iter().flatten().filter(|it| *it != document))?;
        let paragraph = |((element, text), parent): (_, Option<ElementHandle>)| Paragraph {
            element,
            text,
            place: parent.and_then(|it| places.get(&it).cloned()),
            goes_on: false,
        };
        let mut paragraphs = Vec::from_iter(all.into_iter().zip(parents).map(paragraph));
        self.mark_split_paragraphs(&mut paragraphs)?;
        Ok(Some(WriterFlow { paragraphs, is_editable, is_whole }))
    }

    /// Asked for the position behind a part's last character, Writer gives the end of the whole
    /// paragraph. So the two are far apart only if the paragraph goes on.
    fn mark_split_paragraphs(&mut self, all: &mut [Paragraph]) -> InputResult {
        let may_end_line = |c: char| !c.is_ascii() || " \t-/".contains(c);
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
            paragraph.goes_on = last.zip(end).is_some_and(|((x, y, _, height), end)| {
                let near = 2 * height.max(end.3).unsigned_abs();
                end.1.abs_diff(y) > near || (is_end_beside && end.0.abs_diff(x) > near)
            });
        }
        Ok(())
    }

    /// Writer names a cell like `B2`, and a table's part on page 3 like `Table1-3`.
    fn read_table_places<'a>(
        &mut self,
        cells: impl Iterator<Item = &'a ElementHandle>,
    ) -> InputResult<HashMap<ElementHandle, TablePlace>> {
        let cells = Vec::from_iter(cells.cloned());
        let names = self.request_each(&cells, |it| get_property(it, ACCESSIBLE, "Name"))?;
        let tables = self.request_each(&cells, |it| get_property(it, ACCESSIBLE, "Parent"))?;
        let tables =
            self.request_each(&tables, |it| get_property(&object(it)?, ACCESSIBLE, "Name"))?;
        let place = |(cell, (name, table)): (_, (BusReply, BusReply))| {
            let name = name.property::<String>()?;
            let CellRange { row, column, .. } = name.split('.').next()?.parse().ok()?;
            let table = table.property::<String>()?.rsplit_once('-')?.0.to_owned();
            (row < MAX_TABLE_ROWS).then_some((cell, TablePlace { table, row, column }))
        };
        Ok(cells.into_iter().zip(names.into_iter().zip(tables)).filter_map(place).collect())
    }

    /// Writer's tree holds only the paragraphs near the view, but each links to the next.
    fn read_text_flow(
        &mut self,
        start: ElementHandle,
    ) -> InputResult<(Vec<(ElementHandle, String)>, bool)> {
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
                paragraphs.push((paragraph, own));
                next = relation_target(&answers[1], direction);
            }
        }
        // Both directions include `start`.
        let skipped = usize::from(!before.is_empty());
        let mut all =
            Vec::from_iter(before.into_iter().rev().chain(after.into_iter().skip(skipped)));
        let suspect = if all.len() > WRITER_CACHED_PARAGRAPHS { 1 } else { SUSPICIOUS_BLANK_RUN };
        if all.windows(suspect).any(|run| run.iter().all(|it| it.1.is_empty())) {
            is_whole &= self.reread_blank_paragraphs(&mut all)?;
        }
        Ok((all, is_whole))
    }

    /// Asking for a character's position lays a paragraph out again, and inserting nothing makes
    /// Writer drop the empty text that it remembers. The document does not count as changed.
    /// Returns whether that worked for all, which it does not in a read-only document.
    fn reread_blank_paragraphs(
        &mut self,
        all: &mut [(ElementHandle, String)],
    ) -> InputResult<bool> {
        let mut blank = Vec::from_iter(all.iter_mut().filter(|it| it.1.is_empty()));
        let asks = blank.iter().flat_map(|(paragraph, _)| {
            [
                call(paragraph, TEXT, "GetCharacterExtents", &(0, CoordType::Window)),
                call(paragraph, EDITABLE_TEXT, "InsertText", &(0, "", 0)),
                call(paragraph, TEXT, "GetText", &(0, -1)),
            ]
        });
        let replies = self.request_all(&Vec::from_iter(asks))?;
        for (paragraph, [.., text]) in blank.iter_mut().zip(replies.as_chunks::<3>().0) {
            paragraph.1 = text.read().unwrap_or_default();
        }
        blank.retain(|it| it.1.is_empty());
        let states = self.request_each(&blank, |it| call(&it.0, ACCESSIBLE, "GetState", &()))?;
        Ok(states.iter().all(|it| {
            AtspiNode::new(0, &it.read::<Vec<u32>>().unwrap_or_default()).has_state(State::Editable)
        }))
    }
}
