//! Reads a table's cells by position, since a spreadsheet has billions and lists none.

use std::collections::HashMap;

use super::AtspiApp;
use super::node::{ACCESSIBLE, AtspiNode, State, TEXT, children_in, handle_of};
use crate::platform::os::bus::{BusReply, call, get_property};
use crate::platform::{CellStatus, ElementHandle, InputError, InputResult, TableShape};

pub const TABLE: &str = "org.a11y.atspi.Table";
const TABLE_CELL: &str = "org.a11y.atspi.TableCell";
const MAX_HEADERS: i32 = 256;
/// Browsers allow no larger span.
const MAX_SPAN: i32 = 1000;

fn object(reply: &BusReply) -> Option<ElementHandle> {
    reply.read().as_ref().map(handle_of)
}

fn formula(attributes: &BusReply) -> Option<String> {
    attributes.read::<HashMap<String, String>>()?.remove("Formula").filter(|it| !it.is_empty())
}

impl AtspiApp {
    pub(super) fn read_table_shape(
        &mut self,
        table: &ElementHandle,
    ) -> InputResult<Option<TableShape>> {
        // Browsers list every cell, and misplace those that follow a merged one.
        if self.toolkit.is_browser() {
            return Ok(None);
        }
        let size =
            self.request_each(&["NRows", "NColumns"], |name| get_property(table, TABLE, name))?;
        let (Some(rows @ 0..), Some(columns @ 1..)) =
            (size[0].property::<i32>(), size[1].property::<i32>())
        else {
            return Ok(None);
        };
        let is_spreadsheet = self
            .cache
            .parents
            .get(table)
            .and_then(|it| self.cache.nodes.get(it))
            .is_some_and(|it| it.is_spreadsheet());
        let with_headers =
            Vec::from_iter(0..if is_spreadsheet { 0 } else { columns.min(MAX_HEADERS) });
        let headers = self
            .request_each(&with_headers, |column| call(table, TABLE, "GetColumnHeader", column))?;
        let names =
            self.request_each(&headers, |it| get_property(&object(it)?, ACCESSIBLE, "Name"))?;
        let headers = names.iter().map(|it| it.property().unwrap_or_default()).collect();
        Ok(Some(TableShape {
            rows: rows as usize,
            columns: columns as usize,
            headers,
            is_spreadsheet,
        }))
    }

    pub(super) fn read_cells(
        &mut self,
        table: &ElementHandle,
        positions: &[(usize, usize)],
    ) -> InputResult<Vec<ElementHandle>> {
        let cells = self.request_each(positions, |&(row, column)| {
            call(table, TABLE, "GetAccessibleAt", &(row as i32, column as i32))
        })?;
        let changed =
            || InputError::Refused("the table changed while it was read; try again".to_owned());
        cells.iter().map(object).collect::<Option<_>>().ok_or_else(changed)
    }

    /// A cell without a text has a name, or else holds a cell for each of its icons and labels.
    pub(super) fn read_cell_texts(&mut self, cells: &[ElementHandle]) -> InputResult<Vec<String>> {
        let texts = self.request_each(cells, |it| call(it, TEXT, "GetText", &(0, -1)))?;
        let mut texts: Vec<Option<String>> = texts.iter().map(BusReply::read).collect();
        let others = Vec::from_iter((0..cells.len()).filter(|&index| texts[index].is_none()));
        let children =
            self.request_each(&others, |&it| call(&cells[it], ACCESSIBLE, "GetChildren", &()))?;
        let parts = others.iter().zip(children).flat_map(|(&index, children)| {
            let children = children_in(&children);
            let parts = if children.is_empty() { vec![cells[index].clone()] } else { children };
            parts.into_iter().map(move |part| (index, part))
        });
        let parts = Vec::from_iter(parts);
        let asks = parts.iter().flat_map(|it| {
            [call(&it.1, TEXT, "GetText", &(0, -1)), get_property(&it.1, ACCESSIBLE, "Name")]
        });
        let replies = self.request_all(&Vec::from_iter(asks))?;
        for ((index, _), [text, name]) in parts.into_iter().zip(replies.as_chunks().0) {
            let part: String = text.read().or_else(|| name.property()).unwrap_or_default();
            let text = texts[index].get_or_insert_default();
            // A side bar may keep a second label for the rows that are headings.
            if *text == part {
                continue;
            }
            text.extend((!text.is_empty() && !part.is_empty()).then_some(' '));
            text.push_str(&part);
        }
        Ok(texts.into_iter().map(Option::unwrap_or_default).collect())
    }

    pub(super) fn read_have_formulas(&mut self, cells: &[ElementHandle]) -> InputResult<Vec<bool>> {
        let all = self.request_each(cells, |it| call(it, ACCESSIBLE, "GetAttributes", &()))?;
        Ok(all.iter().map(|it| formula(it).is_some()).collect())
    }

    pub(super) fn read_cell_statuses(
        &mut self,
        cells: &[ElementHandle],
    ) -> InputResult<Vec<CellStatus>> {
        // The state comes first, so that the rest is read after the entry that moved the cursor.
        let asks = cells.iter().flat_map(|it| {
            [
                call(it, ACCESSIBLE, "GetState", &()),
                call(it, TEXT, "GetText", &(0, -1)),
                get_property(it, "org.a11y.atspi.Value", "CurrentValue"),
                call(it, ACCESSIBLE, "GetAttributes", &()),
            ]
        });
        let replies = self.request_all(&Vec::from_iter(asks))?;
        let status = |[states, text, number, attributes]: &[BusReply; 4]| CellStatus {
            text: text.read().unwrap_or_default(),
            number: number.property().unwrap_or_default(),
            formula: formula(attributes),
            has_cursor: AtspiNode::new(0, &states.read::<Vec<u32>>().unwrap_or_default())
                .has_state(State::Focused),
        };
        Ok(replies.as_chunks().0.iter().map(status).collect())
    }

    pub(super) fn read_cell_spans(
        &mut self,
        cells: &[ElementHandle],
    ) -> InputResult<Vec<(usize, usize)>> {
        let asks = cells.iter().flat_map(|it| {
            ["RowSpan", "ColumnSpan"].map(|name| get_property(it, TABLE_CELL, name))
        });
        let asks = Vec::from_iter(asks);
        if !cells.is_empty() {
            self.wait_for_table_properties(&asks[..2])?;
        }
        let replies = self.request_all(&asks)?;
        let span = |reply: &BusReply| reply.property().unwrap_or(1).clamp(1, MAX_SPAN) as usize;
        Ok(replies
            .as_chunks()
            .0
            .iter()
            .map(|[rows, columns]| (span(rows), span(columns)))
            .collect())
    }

    /// While a cell is edited, Calc's document ends in a panel that holds one paragraph.
    pub(super) fn read_cell_editor(
        &mut self,
        table: &ElementHandle,
    ) -> InputResult<Option<ElementHandle>> {
        let Some(document) = self.cache.parents.get(table).cloned() else { return Ok(None) };
        let children = self.request(call(&document, ACCESSIBLE, "GetChildren", &()))?;
        let Some(last) = children_in(&children).pop().filter(|it| it != table) else {
            return Ok(None);
        };
        let first = self.request(call(&last, ACCESSIBLE, "GetChildAtIndex", &0))?;
        // Charts and shapes are children of the document too, but cannot have the caret.
        let paragraph = object(&first).unwrap_or(last);
        let caret = self.request(get_property(&paragraph, TEXT, "CaretOffset"))?.property::<i32>();
        Ok(caret.filter(|&caret| caret >= 0).map(|_| paragraph))
    }
}
