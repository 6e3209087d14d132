//! The tables of a Writer document: which cell a paragraph is in, and the rows that run over pages.

use std::collections::{BTreeMap, HashMap};

use super::AtspiApp;
use super::node::{ACCESSIBLE, CHILD_PLACEHOLDER, TEXT, children_in};
use super::tables::TABLE;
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

    /// `None` if a cell holds something other than paragraphs, such as another table, or if it is
    /// not known which cell a part belongs to.
    fn read_table_parts(
        &mut self,
        parts: &[ElementHandle],
    ) -> InputResult<Option<(Vec<Paragraph>, bool)>> {
        let ask = |it: &ElementHandle| call(it, ACCESSIBLE, "GetChildren", &());
        let by_part = Vec::from_iter(self.request_each(parts, ask)?.iter().map(children_in));
        let mut places = self.read_table_places(&by_part.concat())?;
        let cells = by_part.into_iter().flat_map(|it| it.into_iter().zip(0..));
        let cells =
            cells.map(|(it, index)| Some(Cell { place: places.remove(&it)?, element: it, index }));
        let Some(mut cells) = cells.collect::<Option<Vec<_>>>() else { return Ok(None) };
        drop_repeated_headings(&mut cells);
        let merged = rejoin_merged_cells(&mut cells);
        if !self.are_merged_over_rows(&merged)? {
            return Ok(None);
        }
        cells.sort_by_key(|it| (it.place.row, it.place.column));

        let contents = self.request_each(&cells, |it| ask(&it.element))?;
        let elements = Vec::from_iter(cells.iter().zip(&contents).flat_map(|(cell, reply)| {
            children_in(reply).into_iter().map(|element| (element, cell.place.clone()))
        }));
        let texts = self.request_each(&elements, |it| call(&it.0, TEXT, "GetText", &(0, -1)))?;
        let read = elements.into_iter().zip(texts).map(|((element, place), text)| {
            Some(Paragraph { element, text: text.read()?, place: Some(place), goes_on: false })
        });
        let Some(mut all) = read.collect::<Option<Vec<_>>>() else { return Ok(None) };
        let is_whole = self.reread_blank_paragraphs(&mut all)?;
        Ok(Some((all, is_whole)))
    }

    /// A cell's letter counts the cells of its own row, so the one above may be in another column.
    fn are_merged_over_rows(&mut self, cells: &[Cell]) -> InputResult<bool> {
        let extents = self.request_each(cells, |it| {
            call(&it.place.part, TABLE, "GetRowColumnExtentsAtIndex", &it.index)
        })?;
        let row_span = |it: &BusReply| it.read::<(bool, i32, i32, i32, i32, bool)>().map(|it| it.3);
        Ok(extents.iter().all(|it| row_span(it) > Some(1)))
    }
}

/// A cell, or what one page shows of it.
#[derive(Clone)]
struct Cell {
    element: ElementHandle,
    /// Among the children of its part of the table.
    index: i32,
    place: TablePlace,
}

/// A page can go on with the last row of the page before. Any earlier row is a repeated heading.
fn drop_repeated_headings(cells: &mut Vec<Cell>) {
    let (mut part, mut first_row, mut last_row) = (None, 0, 0);
    cells.retain(|Cell { place, .. }| {
        if part.replace(place.part.clone()).as_ref() != Some(&place.part) {
            first_row = last_row;
        }
        last_row = last_row.max(place.row);
        place.row >= first_row
    });
}

/// On a new page, a cell that is merged over rows goes on under the name of the last row before the
/// break. That row has no cell of its own in this column, so the part belongs to the cell above.
/// Returns the cells that were taken for merged.
fn rejoin_merged_cells(cells: &mut [Cell]) -> Vec<Cell> {
    let mut part_of_row = HashMap::new();
    let mut seen = BTreeMap::<_, Cell>::new();
    let mut merged = Vec::new();
    for cell in cells {
        let TablePlace { row, column, ref part, .. } = cell.place;
        if part_of_row.entry(row).or_insert_with(|| part.clone()) == part {
            seen.insert((column, row), cell.clone());
        } else if let Some((_, above)) = seen.range((column, 0)..=(column, row)).next_back()
            && above.place.row != row
        {
            cell.place.row = above.place.row;
            merged.push(above.clone());
        }
    }
    merged
}
