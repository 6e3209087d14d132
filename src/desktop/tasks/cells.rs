//! Fills a block of a spreadsheet, and reads it back.

use std::time::Duration;

use super::TaskRunner;
use crate::api::ErrorReason;
use crate::desktop::outline::quoted;
use crate::desktop::snapshot::NumberedWindow;
use crate::desktop::{CellRange, DesktopResult, DocumentSelector};
use crate::helm::{FailureCause, InputOp};
use crate::platform::{ElementAction, ElementHandle};

const EDITOR_TIMEOUT: Duration = Duration::from_secs(3);
/// A spreadsheet keeps this many digits.
const MAX_DIGITS: usize = 15;
/// A larger block is checked but not returned.
const MAX_CELLS_RETURNED: usize = 200;

struct Sheet {
    window: NumberedWindow,
    table: ElementHandle,
}

/// The number, if typing the text would give it too: no leading zero, exponent or separator.
fn plain_number(text: &str) -> Option<f64> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, "0"));
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|it| it.is_ascii_digit());
    let is_plain = is_digits(whole)
        && is_digits(fraction)
        && (whole == "0" || !whole.starts_with('0'))
        && digits.len() <= MAX_DIGITS;
    text.parse().ok().filter(|_| is_plain)
}

/// Numbers, dates, truth values and formulas are shown in the cell's own format.
fn is_shown_as_typed(text: &str) -> bool {
    let is_word = text
        .split(|c: char| !c.is_alphanumeric())
        .all(|it| !it.starts_with(|c: char| c.is_ascii_digit()));
    is_word
        && !text.starts_with(['=', '+', '-', '\''])
        && !["true", "false"].contains(&&*text.to_lowercase())
}

impl TaskRunner<'_> {
    pub(super) fn set_cells(
        &mut self,
        which: &DocumentSelector,
        range: CellRange,
        rows: &[Vec<Option<String>>],
    ) -> DesktopResult<()> {
        let (window, view) = self.window_for_document(which)?;
        let table = view.tree.elements[self.session.find_table(&window, &view, which.element)?]
            .handle
            .clone();
        let shape = self.session.with_elements(&window, |app| app.table_shape(&table))?;
        let mut sheet = Sheet { window, table };
        match shape.filter(|it| it.is_spreadsheet) {
            None => return Err(ErrorReason::Unfit.with_message("that table is not a spreadsheet whose cells can be set; use `set_value` or `type_text`")),
            Some(shape) if range.clipped(shape.rows, shape.columns) != range => return Err(ErrorReason::Unfit.with_message(format!("{range} goes beyond the sheet"))),
            Some(_) if self.cell_editor(&sheet)?.is_some() => return Err(ErrorReason::Blocked.with_message("a cell is being edited; finish that with enter or escape first")),
            Some(_) if self.turn.is_simulated() => return Ok(()),
            Some(_) => {}
        }
        let cells = range.positions().filter_map(|(row, column)| {
            let text = rows[row - range.row].get(column - range.column)?.as_deref()?;
            Some((CellRange::cell(row, column), text))
        });
        let cells = Vec::from_iter(cells);
        for (done, &(cell, text)) in cells.iter().enumerate() {
            self.set_cell(&mut sheet, cell, text).map_err(|cause| {
                cause.with_note(format!(
                    "it stopped at {cell}, after {done} of {} cells",
                    cells.len()
                ))
            })?;
        }
        self.progress = Default::default();
        let shown = self.session.read_cells(&sheet.window, &sheet.table, range)?;
        let shown_in = |cell: CellRange| &shown[cell.row - range.row][cell.column - range.column];
        let blank =
            cells.iter().filter(|(cell, text)| text.starts_with('=') && shown_in(*cell).is_empty());
        let errors = self.session.blank_formulas_note(
            &sheet.window,
            &sheet.table,
            blank.map(|it| it.0).collect(),
        )?;
        self.effect.verified = errors.is_none().then_some(true);
        self.report.notes.extend(errors);
        self.effect.rows = (range.cell_count() <= MAX_CELLS_RETURNED).then_some(shown);
        Ok(())
    }

    fn cell_editor(&mut self, sheet: &Sheet) -> DesktopResult<Option<ElementHandle>> {
        self.session.with_elements(&sheet.window, |app| app.cell_editor(&sheet.table))
    }

    fn cell_text(&mut self, sheet: &Sheet, cell: CellRange) -> DesktopResult<String> {
        Ok(self.session.read_cells(&sheet.window, &sheet.table, cell)?.concat().concat())
    }

    fn act_on_cell(
        &mut self,
        sheet: &Sheet,
        cell: CellRange,
        action: &ElementAction,
    ) -> DesktopResult<bool> {
        let handles =
            self.session.with_elements(&sheet.window, |app| app.cells(&sheet.table, cell))?;
        handles.first().map_or(Ok(false), |it| self.request_action(&sheet.window, it, action))
    }

    /// Needs no focus. Returns whether the cell holds what typing the number would have put there.
    fn set_number(&mut self, sheet: &Sheet, cell: CellRange, number: f64) -> DesktopResult<bool> {
        self.act_on_cell(sheet, cell, &ElementAction::SetNumber(number))?;
        let held = self.session.with_elements(&sheet.window, |app| {
            app.cells(&sheet.table, cell)?.first().map_or(Ok(None), |it| app.cell_number(it))
        })?;
        // An empty cell counts as 0, and a number typed into a percent cell as so many percent.
        let shown = self.cell_text(sheet, cell)?;
        Ok(held == Some(number) && !shown.is_empty() && !shown.ends_with('%'))
    }

    fn set_cell(&mut self, sheet: &mut Sheet, cell: CellRange, text: &str) -> DesktopResult<()> {
        if let Some(number) = plain_number(text)
            && !self.turn.requires_synthetic_input()
            && self.set_number(sheet, cell, number)?
        {
            return Ok(());
        }
        self.enter_cell(sheet, cell, text, false)?;
        let mut shown = self.cell_text(sheet, cell)?;
        // Calc copies the letter case of a like entry in the column, unless all of it was typed.
        if shown != text && shown.to_lowercase() == text.to_lowercase() {
            self.enter_cell(sheet, cell, text, true)?;
            shown = self.cell_text(sheet, cell)?;
        }
        let is_taken = if is_shown_as_typed(text) {
            shown == text
        } else {
            !shown.is_empty() || text.starts_with('=')
        };
        is_taken.then_some(()).ok_or_else(|| {
            ErrorReason::NotTaken.with_message(format!("the cell shows {}", quoted(&shown, 80)))
        })
    }

    /// Begins the edit as a formula, in which Calc corrects and completes nothing, and then sets its text.
    fn enter_cell(
        &mut self,
        sheet: &mut Sheet,
        cell: CellRange,
        text: &str,
        with_keys: bool,
    ) -> DesktopResult<()> {
        let not_taken = |why: &str| -> FailureCause { ErrorReason::NotTaken.with_message(why) };
        sheet.window = self.raise(&sheet.window, None)?;
        self.act_on_cell(sheet, cell, &ElementAction::Focus)?;
        self.send(
            Some(&sheet.window),
            vec![InputOp::Text(if with_keys { text } else { "=" }.to_owned())],
        )?;
        let editor = self.poll(EDITOR_TIMEOUT, |it| it.cell_editor(sheet))?;
        let editor =
            editor.ok_or_else(|| not_taken("the cell cannot be edited; it may be protected"))?;
        if !with_keys {
            self.request_action(&sheet.window, &editor, &ElementAction::SetText(text.to_owned()))?;
        }
        let holds_text = |runner: &mut Self| {
            let held = runner.session.with_elements(&sheet.window, |app| {
                app.cell_texts(std::slice::from_ref(&editor))
            })?;
            Ok((with_keys || held == [text]).then_some(()))
        };
        if self.poll(EDITOR_TIMEOUT, holds_text)?.is_none() {
            self.press_chords(&sheet.window, &["escape"])?;
            return Err(not_taken("the cell would not take the text"));
        }
        self.press_chords(&sheet.window, &["enter"])?;
        let ended =
            self.poll(EDITOR_TIMEOUT, |it| Ok(it.cell_editor(sheet)?.is_none().then_some(())))?;
        let snapshot = self.session.snapshot()?;
        match snapshot.blocking_dialog(&sheet.window) {
            Some(dialog) => Err(ErrorReason::Blocked
                .with_message(format!("the app asks about the entry in {dialog}"))),
            None => ended.ok_or_else(|| not_taken("the app did not accept the entry")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_number_that_typing_would_not_change_is_set_directly() {
        assert_eq!(["12", "-0.50", "0"].map(plain_number), [Some(12.0), Some(-0.5), Some(0.0)]);
        for text in ["007", "1e3", "1,5", "1.", ".5", "inf", "", "1234567890123456"] {
            assert_eq!(plain_number(text), None, "{text}");
        }
    }
}
