//! A paragraph of a Writer document, and the table cell that it may be in.

use crate::platform::ElementHandle;

pub struct Paragraph {
    pub element: ElementHandle,
    pub text: String,
    pub place: Option<TablePlace>,
    /// Writer lists a paragraph once for each page or column that it is on.
    pub goes_on: bool,
}

impl Paragraph {
    pub fn cell(&self) -> Option<(&str, usize, usize)> {
        self.place.as_ref().map(TablePlace::cell)
    }
}

#[derive(Clone)]
pub struct TablePlace {
    pub table: String,
    /// Writer lists a table once for each page that it is on.
    pub part: ElementHandle,
    pub row: usize,
    pub column: usize,
}

impl TablePlace {
    pub fn row(&self) -> (&str, usize) {
        (&self.table, self.row)
    }

    pub fn cell(&self) -> (&str, usize, usize) {
        (&self.table, self.row, self.column)
    }
}
