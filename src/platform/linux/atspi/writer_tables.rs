//! The tables of a Writer document: which cell a paragraph is in, and the rows that run over pages.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::AtspiApp;
use super::node::{ACCESSIBLE, CHILD_PLACEHOLDER, TEXT, children_in};
use super::writer_paragraph::{Paragraph, TablePlace};
use crate::platform::os::bus::{BusReply, call, get_property};
use crate::platform::{CellRange, DocumentTable, ElementHandle, InputResult};

const MAX_TABLE_ROWS: usize = 1 << 16;

pub fn tables(paragraphs: &[Paragraph]) -> Vec<DocumentTable> {
    let mut tables: Vec<DocumentTable> = Vec::new();
    let mut last = None::<&Paragraph>;
    for paragraph in paragraphs {
        let Some((table, row, column)) = paragraph.cell() else { continue };
        let index = tables.iter().position(|it| it.name == table).unwrap_or_else(|| {
            tables.push(DocumentTable { name: table.to_owned(), rows: Vec::new() });
            tables.len() - 1
        });
        let rows = &mut tables[index].rows;
        rows.resize(rows.len().max(row + 1), Vec::new());
        let cells = &mut rows[row];
        cells.resize(cells.len().max(column + 1), String::new());
        let cell = &mut cells[column];
        let before = last.replace(paragraph).filter(|last| last.cell() == paragraph.cell());
        cell.extend(before.map_or(!cell.is_empty(), |it| !it.goes_on).then_some('\n'));
        *cell += &paragraph.text.replace(CHILD_PLACEHOLDER, "");
    }
    tables
}

/// The name and the parts of each table that has one row in several parts.
fn split_tables(paragraphs: &[Paragraph]) -> Vec<(String, Vec<ElementHandle>)> {
    let mut part_of_row = HashMap::new();
    let mut tables: HashMap<&str, (bool, Vec<ElementHandle>)> = HashMap::new();
    for place in paragraphs.iter().filter_map(|it| it.place.as_ref()) {
        let (is_split, parts) = tables.entry(&place.table).or_default();
        *is_split |= *part_of_row.entry(place.row()).or_insert(&place.part) != &place.part;
        parts.extend((!parts.contains(&place.part)).then(|| place.part.clone()));
    }
    tables.into_iter().filter(|it| it.1.0).map(|(name, it)| (name.to_owned(), it.1)).collect()
}

impl AtspiApp {
    /// Writer names a cell like `B2`, and a table's part on page 3 like `Table1-3`.
    pub(super) fn read_table_places(
        &mut self,
        cells: &[ElementHandle],
    ) -> InputResult<HashMap<ElementHandle, TablePlace>> {
        let names = self.request_each(cells, |it| get_property(it, ACCESSIBLE, "Name"))?;
        let parts = self.read_parents(cells)?;
        let tables =
            self.request_each(&parts, |it| get_property(it.as_ref()?, ACCESSIBLE, "Name"))?;
        let place = |index: usize| {
            let name = names[index].property::<String>()?;
            let CellRange { row, column, .. } = name.split('.').next()?.parse().ok()?;
            let table = tables[index].property::<String>()?.rsplit_once('-')?.0.to_owned();
            let place = TablePlace { table, part: parts[index].clone()?, row, column };
            (row < MAX_TABLE_ROWS).then(|| (cells[index].clone(), place))
        };
        Ok((0..cells.len()).filter_map(place).collect())
    }

    /// In a row that runs over pages, the flow of paragraphs skips some cells and reorders others.
    /// So such a table is read again, cell by cell. Returns whether that worked for all.
    pub(super) fn reread_split_tables(&mut self, all: &mut Vec<Paragraph>) -> InputResult<bool> {
        let mut is_whole = true;
        for (name, parts) in split_tables(all) {
            let is_inside = |it: &Paragraph| it.cell().is_some_and(|it| it.0 == name);
            let ends = all.iter().position(is_inside).zip(all.iter().rposition(is_inside));
            match ends.zip(self.read_table_parts(&parts)?) {
                Some(((first, last), (paragraphs, is_read))) => {
                    all.splice(first..=last, paragraphs);
                    is_whole &= is_read;
                }
                None => is_whole = false,
            }
        }
        Ok(is_whole)
    }

    /// `None` if a cell holds something other than paragraphs, such as another table.
    fn read_table_parts(
        &mut self,
        parts: &[ElementHandle],
    ) -> InputResult<Option<(Vec<Paragraph>, bool)>> {
        let ask = |it: &ElementHandle| call(it, ACCESSIBLE, "GetChildren", &());
        let cells = Vec::from_iter(self.request_each(parts, ask)?.iter().flat_map(children_in));
        let mut places = self.read_table_places(&cells)?;
        rejoin_merged_cells(&cells, &mut places);
        let contents = Vec::from_iter(self.request_each(&cells, ask)?.iter().map(children_in));
        let elements = contents.concat();
        let texts = self.request_each(&elements, |it| call(it, TEXT, "GetText", &(0, -1)))?;
        let in_cells =
            cells.iter().zip(&contents).flat_map(|(it, own)| own.iter().map(move |_| it));
        let paragraph = |((element, text), cell): ((_, BusReply), _)| {
            let place = Some(places.get(cell)?.clone());
            Some(Paragraph { element, text: text.read()?, place, goes_on: false })
        };
        let read = elements.into_iter().zip(texts).zip(in_cells).map(paragraph);
        let Some(mut all) = read.collect::<Option<Vec<_>>>() else { return Ok(None) };
        let is_whole = self.reread_blank_paragraphs(&mut all)?;
        Ok(Some((in_reading_order(all), is_whole)))
    }
}

/// On a new page, a cell that is merged over rows goes on under the name of the last row before the
/// break. That row has no cell of its own in this column, so the part belongs to the cell above.
fn rejoin_merged_cells(cells: &[ElementHandle], places: &mut HashMap<ElementHandle, TablePlace>) {
    let mut part_of_row = HashMap::new();
    let mut seen = BTreeSet::new();
    for cell in cells {
        let Some(TablePlace { part, row, column, .. }) = places.get_mut(cell) else { continue };
        if *part_of_row.entry(*row).or_insert_with(|| part.clone()) != *part {
            let above = seen.range((*column, 0)..=(*column, *row)).next_back();
            *row = above.map_or(*row, |&(_, row)| row);
        }
        seen.insert((*column, *row));
    }
}

/// Puts the parts of each cell together, and drops the heading rows that each page repeats.
fn in_reading_order(mut all: Vec<Paragraph>) -> Vec<Paragraph> {
    let row_part = |it: &Paragraph| it.place.as_ref().map(|it| (it.row, it.part.clone()));
    let mut seen = HashSet::new();
    let mut is_kept = Vec::new();
    for row in all.chunk_by(|one, other| row_part(one) == row_part(other)) {
        let content = Vec::from_iter(row.iter().map(|it| (it.cell(), &it.text)));
        is_kept.extend(std::iter::repeat_n(seen.insert(content), row.len()));
    }
    let mut is_kept = is_kept.into_iter();
    all.retain(|_| is_kept.next() == Some(true));
    all.sort_by(|one, other| one.cell().cmp(&other.cell()));
    all
}
