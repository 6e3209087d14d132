//! Reads a range of a spreadsheet, a web table or a list.

use super::inspect::stale_error;
use super::outline::describe;
use super::snapshot::NumberedWindow;
use super::view::TreeView;
use super::{CellRange, DesktopResult, DesktopSession, DocumentSelector};
use crate::api::{ElementRole, ErrorReason, TableRows};
use crate::geometry::Rect;
use crate::platform::{ElementHandle, ElementStates, TableShape};

/// A spreadsheet gives about a thousand a second.
const MAX_CELLS: usize = 10_000;
const MAX_CELLS_WITHOUT_RANGE: usize = 2000;
/// A spreadsheet does not say where its content ends, so this much blank space counts as the end.
const BLANK_ROWS: usize = 10;
const BLANK_COLUMNS: usize = 4;
const MAX_CELLS_IN_NOTE: usize = 10;

const SIDE_BAR_NOTE: &str = "this is only a side bar, since the main view shows no list; a file \
                             manager may do so after `invoke_menu` has switched it to its list view";

type Rows = Vec<Vec<String>>;
/// A text, and how many rows and columns it covers.
type SpannedCell = (String, (usize, usize));

/// The element's name, or else the texts inside it.
fn shown_text(view: &TreeView, index: usize) -> String {
    let all = &view.tree.elements;
    if !all[index].name.is_empty() {
        return all[index].name.replace('\u{feff}', "");
    }
    let children = view.tree.descendants(index).filter(|&it| all[it].depth == all[index].depth + 1);
    let texts = all[index].value.clone().into_iter().chain(children.map(|it| shown_text(view, it)));
    Vec::from_iter(texts.filter(|it| !it.is_empty())).join(" ")
}

/// The outermost elements under `index` that have one of the roles.
fn outermost(view: &TreeView, index: usize, roles: &[ElementRole]) -> Vec<usize> {
    let mut found: Vec<usize> = Vec::new();
    let mut end = 0;
    for at in view.tree.descendants(index) {
        if at >= end && roles.contains(&view.tree.elements[at].role) {
            found.push(at);
            end = view.tree.descendants(at).end;
        }
    }
    found
}

/// Puts each cell where it is shown. The places that a merged cell covers stay empty.
fn lay_out(rows: Vec<Vec<SpannedCell>>) -> Rows {
    let mut covered_until: Vec<usize> = Vec::new();
    let place = |(row, cells): (usize, Vec<SpannedCell>)| {
        let mut line = Vec::new();
        for (text, (rows, columns)) in cells {
            while covered_until.get(line.len()).is_some_and(|&until| until > row) {
                line.push(String::new());
            }
            let start = line.len();
            line.push(text);
            line.resize(start + columns, String::new());
            covered_until.resize(covered_until.len().max(line.len()), 0);
            covered_until[start..line.len()].fill(row + rows);
        }
        line
    };
    rows.into_iter().enumerate().map(place).collect()
}

/// How many rows and columns hold everything that is not empty.
fn used_size(rows: &Rows) -> (usize, usize) {
    let width =
        |row: &Vec<String>| row.iter().rposition(|it| !it.is_empty()).map_or(0, |it| it + 1);
    (
        rows.iter().rposition(|it| width(it) > 0).map_or(0, |it| it + 1),
        rows.iter().map(width).max().unwrap_or(0),
    )
}

pub fn cut(rows: Rows, range: CellRange) -> Rows {
    let line = |row: Vec<String>| {
        row.into_iter()
            .chain(std::iter::repeat(String::new()))
            .skip(range.column)
            .take(range.columns)
            .collect()
    };
    rows.into_iter().skip(range.row).take(range.rows).map(line).collect()
}

/// The part of a table of that size to read, and what to say if that is not all of it.
pub fn choose_range(
    asked: Option<CellRange>,
    rows: usize,
    columns: usize,
) -> DesktopResult<(CellRange, Option<String>)> {
    let Some(asked) = asked else {
        let range = CellRange {
            row: 0,
            column: 0,
            rows: rows.min(MAX_CELLS_WITHOUT_RANGE.div_ceil(columns.max(1))),
            columns,
        };
        return Ok((
            range,
            (range.rows < rows).then(|| "more rows follow; ask for them with `range`".to_owned()),
        ));
    };
    let range = asked.clipped(rows, columns);
    match range.cell_count() {
        0 => Err(ErrorReason::Unfit.with_message(format!(
            "{asked} is outside the table, which has {rows} rows and {columns} columns"
        ))),
        1..=MAX_CELLS => Ok((range, None)),
        _ => {
            Err(ErrorReason::Unfit
                .with_message(format!("ask for {MAX_CELLS} cells at most at a time")))
        }
    }
}

impl DesktopSession {
    /// The index of `element` or the main table in it; without it, of the window's main table.
    pub(super) fn find_table(
        &self,
        window: &NumberedWindow,
        view: &TreeView,
        element: Option<u32>,
    ) -> DesktopResult<usize> {
        let all = &view.tree.elements;
        let root = element.map_or(Ok(0), |it| view.index_of(it).ok_or_else(|| stale_error(it)))?;
        if all[root].role.is_table() {
            return Ok(root);
        }
        let tables = Vec::from_iter(view.tree.descendants(root).filter(|&it| {
            all[it].role.is_table() && !all[it].states.contains(ElementStates::HIDDEN)
        }));
        let areas = self.areas(window, &view.tree, &tables)?;
        let rank = |(&index, area): (&usize, Option<Rect>)| {
            let is_in_document =
                view.tree.ancestors(index).any(|it| it.role == ElementRole::Document);
            let size = if is_in_document {
                view.tree.descendants(index).len() as i64
            } else {
                area.map_or(0, |it| it.pixel_count())
            };
            (
                is_in_document,
                is_in_document && all[index].role != ElementRole::List,
                size,
                std::cmp::Reverse(index),
            )
        };
        tables.iter().zip(areas).map(rank).max().map(|it| it.3.0).ok_or_else(|| {
            let place = element.map_or(window.to_string(), |it| describe(it, &all[root]));
            ErrorReason::NotFound
                .with_message(format!("{place} has no table or list; read it with `get_text`"))
        })
    }

    pub(super) fn read_cells(
        &self,
        window: &NumberedWindow,
        table: &ElementHandle,
        range: CellRange,
    ) -> DesktopResult<Rows> {
        let texts = self.with_elements(window, |app| {
            let cells = app.cells(table, &Vec::from_iter(range.positions()))?;
            app.cell_texts(&cells)
        })?;
        Ok(texts.chunks(range.columns.max(1)).map(<[String]>::to_vec).collect())
    }

    /// Reads from A1 until blank rows and columns follow the content. Returns it, and what was read.
    fn read_used_cells(
        &self,
        window: &NumberedWindow,
        table: &ElementHandle,
    ) -> DesktopResult<(Rows, CellRange, bool)> {
        let mut rows = Rows::new();
        let mut read = CellRange::default();
        loop {
            let (height, width) = used_size(&rows);
            // Until something is found, look further: a table may not begin at A1.
            let (height, width) = if height == 0 && read.rows > 0 {
                (3 * BLANK_ROWS, 2 * BLANK_COLUMNS)
            } else {
                (height, width)
            };
            let is_end = read.columns >= width + BLANK_COLUMNS && read.rows >= height + BLANK_ROWS;
            if is_end || read.cell_count() >= MAX_CELLS_WITHOUT_RANGE {
                let (height, width) = used_size(&rows);
                return Ok((
                    cut(rows, CellRange { rows: height, columns: width, ..read }),
                    read,
                    is_end,
                ));
            } else if let Some(columns @ 1..) = (width + BLANK_COLUMNS).checked_sub(read.columns) {
                let more = self.read_cells(
                    window,
                    table,
                    CellRange { column: read.columns, columns, ..read },
                )?;
                rows.iter_mut().zip(more).for_each(|(row, more)| row.extend(more));
                read.columns += columns;
            } else {
                let more =
                    CellRange { row: read.rows, rows: height + BLANK_ROWS - read.rows, ..read };
                rows.extend(self.read_cells(window, table, more)?);
                read.rows += more.rows;
            }
        }
    }

    /// Calc gives no text for an error, so such cells are named.
    pub(super) fn blank_formulas_note(
        &self,
        window: &NumberedWindow,
        table: &ElementHandle,
        blank: Vec<CellRange>,
    ) -> DesktopResult<Option<String>> {
        let have_formulas = self.with_elements(window, |app| {
            let cells =
                app.cells(table, &Vec::from_iter(blank.iter().map(|it| (it.row, it.column))))?;
            app.have_formulas(&cells)
        })?;
        let names = blank.iter().zip(have_formulas).filter(|it| it.1).map(|it| it.0.to_string());
        let names = Vec::from_iter(names.take(MAX_CELLS_IN_NOTE));
        Ok((!names.is_empty()).then(|| {
            format!("the formula in {} gives an error or an empty text", names.join(", "))
        }))
    }

    fn read_by_position(
        &self,
        window: &NumberedWindow,
        table: &ElementHandle,
        shape: &TableShape,
        asked: Option<CellRange>,
    ) -> DesktopResult<(Rows, CellRange, Option<String>)> {
        let (rows, range, note) = if shape.is_spreadsheet && asked.is_none() {
            let (rows, read, is_end) = self.read_used_cells(window, table)?;
            let range =
                CellRange { rows: rows.len(), columns: rows.first().map_or(0, Vec::len), ..read };
            let note = if is_end {
                format!("nothing else is in {read}")
            } else {
                "more follows; ask for it with `range`".to_owned()
            };
            (rows, range, Some(note))
        } else {
            let (range, note) = choose_range(asked, shape.rows, shape.columns)?;
            (self.read_cells(window, table, range)?, range, note)
        };
        let blank = range
            .positions()
            .zip(rows.iter().flatten())
            .filter(|it| shape.is_spreadsheet && it.1.is_empty());
        let blank = blank
            .map(|((row, column), _)| CellRange::cell(row, column))
            .take(MAX_CELLS_WITHOUT_RANGE);
        let errors = self.blank_formulas_note(window, table, blank.collect())?;
        Ok((
            rows,
            range,
            note.into_iter().chain(errors).reduce(|one, other| format!("{one}; {other}")),
        ))
    }

    fn read_from_tree(
        &self,
        window: &NumberedWindow,
        view: &TreeView,
        table: usize,
    ) -> DesktopResult<Rows> {
        let all = &view.tree.elements;
        let mut rows = outermost(view, table, &[ElementRole::Row, ElementRole::Item]);
        rows.retain(|&it| !all[it].states.contains(ElementStates::HIDDEN));
        let cells_of = |&row: &usize| {
            Some(outermost(view, row, &[ElementRole::Cell, ElementRole::Header]))
                .filter(|it| !it.is_empty())
                .unwrap_or(vec![row])
        };
        let rows = Vec::from_iter(rows.iter().map(cells_of));
        // With a merged cell, some row has fewer cells.
        let may_have_spans = rows.iter().any(|it| it.len() != rows[0].len());
        let handles = Vec::from_iter(
            rows.iter().flatten().filter(|_| may_have_spans).map(|&it| all[it].handle.clone()),
        );
        let mut spans = self.with_elements(window, |app| app.cell_spans(&handles))?.into_iter();
        // A web page may give a cell a name that differs from what it shows.
        let is_in_page = view.tree.ancestors(table).any(|it| it.role == ElementRole::Document);
        let texts = self.with_elements(window, |app| {
            let cells = rows.iter().flatten().filter(|_| is_in_page);
            cells.map(|&it| app.text(&all[it].handle)).collect::<Result<Vec<_>, _>>()
        })?;
        let mut texts = texts.into_iter().map(|it| it.map(|it| it.content.trim().to_owned()));
        let mut with_span = |&cell: &usize| {
            let text = texts.next().flatten().filter(|it| !it.is_empty());
            (text.unwrap_or_else(|| shown_text(view, cell)), spans.next().unwrap_or((1, 1)))
        };
        Ok(lay_out(rows.iter().map(|row| row.iter().map(&mut with_span).collect()).collect()))
    }

    pub(super) fn is_side_bar(
        &self,
        window: &NumberedWindow,
        view: &TreeView,
        index: usize,
    ) -> DesktopResult<bool> {
        let element = &view.tree.elements[index];
        if !element.role.is_table()
            || view.tree.ancestors(index).any(|it| it.role == ElementRole::Document)
        {
            return Ok(false);
        }
        let area = self.with_elements(window, |app| {
            app.bounds(window, std::slice::from_ref(&element.handle))
        })?[0];
        Ok(area.is_some_and(|it| {
            it.width < window.area.width / 3 && it.height > window.area.height / 2
        }))
    }

    pub fn read_table(
        &mut self,
        which: &DocumentSelector,
        asked: Option<CellRange>,
    ) -> DesktopResult<TableRows> {
        let (window, view) = self.read_document_window(which)?;
        if let Some(table) = self.read_document_table(&window, &view, which.element, asked)? {
            return Ok(table);
        }
        let index = self.find_table(&window, &view, which.element)?;
        let table = &view.tree.elements[index].handle;
        let shape = self.with_elements(&window, |app| app.table_shape(table))?;
        let (total_rows, (rows, range, note)) = match &shape {
            Some(shape) => (
                (!shape.is_spreadsheet).then_some(shape.rows),
                self.read_by_position(&window, table, shape, asked)?,
            ),
            None => {
                let all = self.read_from_tree(&window, &view, index)?;
                let (range, note) =
                    choose_range(asked, all.len(), all.iter().map(Vec::len).max().unwrap_or(0))?;
                let is_whole = view.tree.is_complete(index..view.tree.descendants(index).end);
                let note = if is_whole {
                    note
                } else {
                    Some("the table has more than could be read".to_owned())
                };
                (is_whole.then_some(all.len()), (cut(all, range), range, note))
            }
        };
        let side_bar = which.element.is_none() && self.is_side_bar(&window, &view, index)?;
        let note = note.or(side_bar.then(|| SIDE_BAR_NOTE.to_owned()));
        let headers =
            shape.map(|it| cut(vec![it.headers], CellRange { row: 0, rows: 1, ..range }).concat());
        Ok(TableRows {
            rows,
            range: (range.cell_count() > 0).then(|| range.to_string()),
            headers: headers.filter(|all| all.iter().any(|it| !it.is_empty())),
            total_rows,
            note,
            window: window.number,
            element: view.numbers[index].unwrap_or_default(),
        })
    }

    /// The cells as lines with tabs, if the element is a spreadsheet or its document.
    pub(super) fn spreadsheet_text(
        &self,
        window: &NumberedWindow,
        view: &TreeView,
        index: usize,
    ) -> DesktopResult<Option<String>> {
        let mut first_two =
            view.tree.elements[index..view.tree.descendants(index).end].iter().take(2);
        let Some(table) = first_two.find(|it| it.role == ElementRole::Table) else {
            return Ok(None);
        };
        if self
            .with_elements(window, |app| app.table_shape(&table.handle))?
            .is_none_or(|it| !it.is_spreadsheet)
        {
            return Ok(None);
        }
        let (rows, ..) = self.read_used_cells(window, &table.handle)?;
        Ok(Some(Vec::from_iter(rows.iter().map(|row| row.join("\t"))).join("\n")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_after_a_merged_one_keep_their_columns() {
        let cell = |text: &str, rows, columns| (text.to_owned(), (rows, columns));
        let rows = vec![
            vec![cell("a", 2, 2), cell("b", 1, 1)],
            vec![cell("c", 1, 1)],
            vec![cell("d", 1, 1)],
        ];
        assert_eq!(lay_out(rows), [vec!["a", "", "b"], vec!["", "", "c"], vec!["d"]]);
    }
}
