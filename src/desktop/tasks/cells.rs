//! Fills a block of a spreadsheet, and reads it back.

use std::time::{Duration, Instant};

use super::TaskRunner;
use super::cell_entry::{CellEntry, EntryMethod};
use crate::api::ErrorReason;
use crate::desktop::outline::quoted;
use crate::desktop::snapshot::NumberedWindow;
use crate::desktop::{CellRange, DesktopResult, DocumentSelector};
use crate::helm::InputOp;
use crate::platform::{CellStatus, ElementAction, ElementHandle};

const ENTRY_TIMEOUT: Duration = Duration::from_secs(3);
/// The wait for an entry whose Tab does not lead to the next cell, as beside a hidden column.
const KEYS_READ_TIME: Duration = Duration::from_millis(300);
/// A larger block is checked but not returned.
const MAX_CELLS_RETURNED: usize = 200;

struct Sheet {
    window: NumberedWindow,
    table: ElementHandle,
    columns: usize,
    /// Where the last entry was seen to leave the cursor.
    cursor: Option<CellRange>,
}

/// The keypad's decimal key types the separator of the spreadsheet's language.
fn keystrokes(entry: &CellEntry) -> Vec<InputOp> {
    let text = entry.text();
    match text.split_once('.').filter(|_| matches!(entry, CellEntry::Number(_))) {
        Some((whole, fraction)) => {
            let [whole, fraction] = [whole, fraction].map(|it| vec![InputOp::Text(it.to_owned())]);
            [whole, super::taps(&["kp_decimal"]), fraction].concat()
        }
        None => vec![InputOp::Text(text)],
    }
}

impl TaskRunner<'_> {
    pub(super) fn set_cells(
        &mut self,
        which: &DocumentSelector,
        range: CellRange,
        rows: &[Vec<Option<CellEntry>>],
    ) -> DesktopResult<()> {
        let (window, view) = self.window_for_document(which)?;
        let index = self.session.find_table(&window, &view, which.element)?;
        let mut sheet = self.open_sheet(window, view.tree.elements[index].handle.clone(), range)?;
        if self.turn.is_simulated() {
            return Ok(());
        }
        let cells = Vec::from_iter(range.positions().filter_map(|(row, column)| {
            let entry = rows[row - range.row].get(column - range.column)?.as_ref()?;
            Some((CellRange::cell(row, column), entry))
        }));
        sheet.window = self.raise(&sheet.window, None)?;
        for (done, &(cell, entry)) in cells.iter().enumerate() {
            let outcome = self.set_cell(&mut sheet, cell, entry);
            self.progress = Default::default();
            outcome.map_err(|cause| {
                cause.with_note(format!(
                    "it stopped at {cell}, after {done} of {} cells",
                    cells.len()
                ))
            })?;
        }
        let shown = self.session.read_cells(&sheet.window, &sheet.table, range)?;
        let is_blank =
            |cell: &CellRange| shown[cell.row - range.row][cell.column - range.column].is_empty();
        let blank = cells.iter().map(|it| it.0).filter(is_blank).collect();
        let errors = self.session.blank_formulas_note(&sheet.window, &sheet.table, blank)?;
        self.effect.verified = errors.is_none().then_some(true);
        self.report.notes.extend(errors);
        self.effect.rows = (range.cell_count() <= MAX_CELLS_RETURNED).then_some(shown);
        Ok(())
    }

    /// Fails unless it is a spreadsheet in which that range can be filled now.
    fn open_sheet(
        &mut self,
        window: NumberedWindow,
        table: ElementHandle,
        range: CellRange,
    ) -> DesktopResult<Sheet> {
        let shape = self.session.with_elements(&window, |app| app.table_shape(&table))?;
        let Some(shape) = shape.filter(|it| it.is_spreadsheet) else {
            let message = "that table is not a spreadsheet; use `set_value` or `type_text`";
            return Err(ErrorReason::Unfit.with_message(message));
        };
        let sheet = Sheet { window, table, columns: shape.columns, cursor: None };
        if range.clipped(shape.rows, shape.columns) != range {
            Err(ErrorReason::Unfit.with_message(format!("{range} goes beyond the sheet")))
        } else if self.cell_editor(&sheet)?.is_some() {
            let message = "a cell is being edited; finish that with enter or escape first";
            Err(ErrorReason::Blocked.with_message(message))
        } else {
            Ok(sheet)
        }
    }

    fn cell_editor(&mut self, sheet: &Sheet) -> DesktopResult<Option<ElementHandle>> {
        self.session.with_elements(&sheet.window, |app| app.cell_editor(&sheet.table))
    }

    /// Also notes whether the cursor is in the next cell of the row.
    fn cell_status(&mut self, sheet: &mut Sheet, cell: CellRange) -> DesktopResult<CellStatus> {
        let next = CellRange::cell(cell.row, (cell.column + 1).min(sheet.columns - 1));
        let mut statuses = self.session.with_elements(&sheet.window, |app| {
            // In this order, the cell is read after the entry that moved the cursor on.
            let handles = app.cells(&sheet.table, &[next, cell].map(|it| (it.row, it.column)))?;
            app.cell_statuses(&handles)
        })?;
        let status = statuses.pop().unwrap_or_default();
        sheet.cursor = statuses.pop().filter(|it| it.has_cursor).map(|_| next);
        Ok(status)
    }

    fn act_on_cell(
        &mut self,
        sheet: &Sheet,
        cell: CellRange,
        action: &ElementAction,
    ) -> DesktopResult<()> {
        let position = [(cell.row, cell.column)];
        let handles =
            self.session.with_elements(&sheet.window, |app| app.cells(&sheet.table, &position))?;
        handles.iter().try_for_each(|it| self.request_action(&sheet.window, it, action).map(drop))
    }

    fn set_cell(
        &mut self,
        sheet: &mut Sheet,
        cell: CellRange,
        entry: &CellEntry,
    ) -> DesktopResult<()> {
        let mut shown = None;
        for &method in entry.methods() {
            if sheet.cursor.take() != Some(cell) {
                self.act_on_cell(sheet, cell, &ElementAction::Focus)?;
            }
            let status = match (method, entry) {
                (EntryMethod::Value, &CellEntry::Number(number)) => {
                    self.act_on_cell(sheet, cell, &ElementAction::SetNumber(number))?;
                    self.cell_status(sheet, cell)?
                }
                (EntryMethod::Editor, _) => {
                    self.fill_cell_editor(sheet, &entry.text())?;
                    self.finish_entry(sheet, cell, super::taps(&["tab"]))?
                }
                // Delete removes what AutoInput has added to the text.
                _ => {
                    let keys = [keystrokes(entry), super::taps(&["delete", "tab"])].concat();
                    self.finish_entry(sheet, cell, keys)?
                }
            };
            if entry.is_held_by(&status, method, shown.as_deref()) {
                return Ok(());
            }
            shown = Some(status.text);
        }
        let shown = quoted(&shown.unwrap_or_default(), 80);
        Err(ErrorReason::NotTaken.with_message(format!("the cell shows {shown}")))
    }

    /// Begins the edit as a formula, in which Calc corrects and completes nothing, and sets its text.
    fn fill_cell_editor(&mut self, sheet: &Sheet, text: &str) -> DesktopResult<()> {
        self.send(Some(&sheet.window), vec![InputOp::Text("=".to_owned())])?;
        let editor = self.poll(ENTRY_TIMEOUT, |runner| {
            runner.check_no_dialog(&sheet.window)?;
            runner.cell_editor(sheet)
        })?;
        let editor = editor.ok_or_else(|| {
            ErrorReason::NotTaken
                .with_message("the cell cannot be edited; the file may be read-only")
        })?;
        self.request_action(&sheet.window, &editor, &ElementAction::SetText(text.to_owned()))?;
        let holds_text = |runner: &mut Self| {
            let editor = std::slice::from_ref(&editor);
            let held = runner.session.with_elements(&sheet.window, |app| app.cell_texts(editor))?;
            Ok((held == [text]).then_some(()))
        };
        if self.poll(ENTRY_TIMEOUT, holds_text)?.is_none() {
            self.press_chords(&sheet.window, &["escape"])?;
            return Err(ErrorReason::NotTaken.with_message("the cell would not take the text"));
        }
        Ok(())
    }

    /// Sends the keys that end an entry, and waits until the cursor has left the cell. Typing on
    /// without that would answer any question that the app asks about the entry.
    fn finish_entry(
        &mut self,
        sheet: &mut Sheet,
        cell: CellRange,
        keys: Vec<InputOp>,
    ) -> DesktopResult<CellStatus> {
        let sent = self.send(Some(&sheet.window), keys);
        sent.or_else(|cause| self.check_no_dialog(&sheet.window).and(Err(cause)))?;
        // Under X11, the app answers this once it has read the keys.
        self.session.is_responding(&sheet.window)?;
        let sent_at = Instant::now();
        let left = self.poll(ENTRY_TIMEOUT, |runner| {
            let status = runner.cell_status(sheet, cell)?;
            runner.check_no_dialog(&sheet.window)?;
            // No cell has the cursor during an edit, or before the app knows that it has the focus.
            let has_left = !status.has_cursor
                && (sheet.cursor.is_some()
                    || (sent_at.elapsed() > KEYS_READ_TIME
                        && runner.cell_editor(sheet)?.is_none()));
            Ok(has_left.then_some(status))
        })?;
        match left {
            Some(status) => Ok(status),
            // The cursor stays where Tab has no other cell to go to.
            None if self.cell_editor(sheet)?.is_none() => self.cell_status(sheet, cell),
            None => Err(ErrorReason::NotTaken.with_message("the app did not accept the entry")),
        }
    }
}
