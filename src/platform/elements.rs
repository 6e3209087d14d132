//! An app's controls, as the system's accessibility service reports them.

use std::ops::Range;
use std::sync::Arc;

use super::{CellStatus, DocumentTable, InputResult, TableShape, Window};
use crate::api::ElementRole;
use crate::geometry::{Point, Rect};

pub const MAX_ELEMENTS: usize = 20_000;
/// How many characters of one text are read.
pub const MAX_TEXT: usize = 4 << 20;
/// What has been read of a document by then comes back as incomplete.
pub const DOCUMENT_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(40);

/// The system's id for one element of one process.
pub type ElementHandle = Arc<str>;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub struct ElementStates: u16 {
        const CHECKED = 1;
        const MIXED = 1 << 1;
        const SELECTED = 1 << 2;
        const FOCUSED = 1 << 3;
        const EXPANDED = 1 << 4;
        const COLLAPSED = 1 << 5;
        const DISABLED = 1 << 6;
        const READONLY = 1 << 7;
        /// A password field is not empty.
        const FILLED = 1 << 8;
        /// Scrolled out of view.
        const OFFSCREEN = 1 << 9;
        /// In a closed menu, on another page or switched off.
        const HIDDEN = 1 << 10;
        /// It has more content than was read, or is still loading.
        const PARTIAL = 1 << 11;
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Element {
    pub handle: ElementHandle,
    pub depth: usize,
    pub role: ElementRole,
    pub name: String,
    /// Always `None` for a password field.
    pub value: Option<String>,
    pub states: ElementStates,
}

/// How much of a window is read again.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum RefreshScope {
    /// Only what the app reported as changed. Fast, but apps do not report every change.
    Changed,
    /// Everything except the contents of closed menus.
    Visible,
    All,
}

/// An element's text, including that of its descendants.
#[derive(Clone)]
pub struct ElementText {
    pub content: String,
    /// `None` if it is exactly as complete as that part of the tree.
    pub is_complete: Option<bool>,
    /// A word processor's headers, footers, footnotes and text boxes are left out.
    pub is_body_only: bool,
}

/// A part of a text that one element holds.
#[derive(Clone, Default)]
pub struct TextRun {
    /// `None` for the line break between two blocks.
    pub element: Option<ElementHandle>,
    /// Where it begins in that element's own text.
    pub offset: usize,
    pub text: String,
    /// Whether that element's offsets count UTF-16 units rather than characters.
    pub is_utf16: bool,
    pub is_editable: bool,
}

/// Elements in depth-first order: each is followed by its descendants.
#[derive(Debug, Default, PartialEq)]
pub struct ElementTree {
    pub elements: Vec<Element>,
    /// Elements are missing, beyond those inside elements marked `PARTIAL`.
    pub is_truncated: bool,
}

#[derive(Clone, Debug)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux edits by offset"))]
pub enum ElementAction {
    /// One of the names that `ElementProvider::actions` returns.
    Named(String),
    Focus,
    Select,
    ScrollIntoView,
    SetText(String),
    SetNumber(f64),
    /// This and the following count as the element's `TextRun` does.
    SetCaret(usize),
    SelectText(Range<usize>),
    /// Adds a part to the selection that was begun in an earlier element.
    ExtendSelection(Range<usize>),
    InsertText(usize, String),
    DeleteText(Range<usize>),
}

/// One process's elements. An app that does not answer in time gives `InputError::ConnectionLost`.
pub trait ElementProvider: Send {
    /// Returns the same `Arc` for as long as nothing changes.
    fn tree(&mut self, window: &Window, refresh: RefreshScope) -> InputResult<Arc<ElementTree>>;

    /// Needed only where the list of windows may not tell.
    fn is_modal(&mut self, _window: &Window) -> InputResult<bool> {
        Ok(false)
    }

    /// The text of an element of the last tree. `None` if the system has no more than the tree.
    fn text(&mut self, _element: &ElementHandle) -> InputResult<Option<ElementText>> {
        Ok(None)
    }

    /// Like `text`, for a later page. It may reuse the last answer while nothing has been edited.
    fn text_again(&mut self, element: &ElementHandle) -> InputResult<Option<ElementText>> {
        self.text(element)
    }

    /// Like `text`, in parts that can be selected, and whether they are known to be all of it.
    fn text_runs(
        &mut self,
        _element: &ElementHandle,
    ) -> InputResult<Option<(Vec<TextRun>, Option<bool>)>> {
        Ok(None)
    }

    /// The element's selected ranges. `None` if the system does not say.
    fn selection(&mut self, _element: &ElementHandle) -> InputResult<Option<Vec<Range<usize>>>> {
        Ok(None)
    }

    /// `None` if the table's cells are to be read from the tree.
    fn table_shape(&mut self, _table: &ElementHandle) -> InputResult<Option<TableShape>> {
        Ok(None)
    }

    /// The cells at these rows and columns of a table that has a shape.
    fn cells(
        &mut self,
        _table: &ElementHandle,
        _positions: &[(usize, usize)],
    ) -> InputResult<Vec<ElementHandle>> {
        Ok(Vec::new())
    }

    fn cell_texts(&mut self, _cells: &[ElementHandle]) -> InputResult<Vec<String>> {
        Ok(Vec::new())
    }

    fn cell_statuses(&mut self, _cells: &[ElementHandle]) -> InputResult<Vec<CellStatus>> {
        Ok(Vec::new())
    }

    /// All tables of a document whose tree holds only what is near the view, and whether they are
    /// complete. `None` for any other element.
    fn document_tables(
        &mut self,
        _document: &ElementHandle,
    ) -> InputResult<Option<(Vec<DocumentTable>, bool)>> {
        Ok(None)
    }

    /// Whether the character is deleted as a tracked change, and so is still in the text.
    fn is_tracked_deletion(
        &mut self,
        _element: &ElementHandle,
        _offset: usize,
    ) -> InputResult<bool> {
        Ok(false)
    }

    fn have_formulas(&mut self, cells: &[ElementHandle]) -> InputResult<Vec<bool>> {
        Ok(vec![false; cells.len()])
    }

    /// How many rows and columns each cell covers.
    fn cell_spans(&mut self, cells: &[ElementHandle]) -> InputResult<Vec<(usize, usize)>> {
        Ok(vec![(1, 1); cells.len()])
    }

    /// The text field in which a spreadsheet's cell is being edited, if one is.
    fn cell_editor(&mut self, _table: &ElementHandle) -> InputResult<Option<ElementHandle>> {
        Ok(None)
    }

    /// Makes the next `tree` call reread this element, even if the app reported no change.
    fn invalidate(&mut self, element: &ElementHandle);

    /// Each element's bounds, in desktop coordinates.
    fn bounds(
        &mut self,
        window: &Window,
        elements: &[ElementHandle],
    ) -> InputResult<Vec<Option<Rect>>>;

    /// What a click at that point of the desktop would reach, inside a web page.
    fn element_at(
        &mut self,
        window: &Window,
        page: &ElementHandle,
        point: Point,
    ) -> InputResult<Option<ElementHandle>>;

    /// The names of each element's actions, in lower case.
    fn actions(&mut self, elements: &[ElementHandle]) -> InputResult<Vec<Vec<String>>>;

    /// Waits until the app responds, and looks up everything that the action needs. The next
    /// `perform` is then sent at once, and a halt during the wait can still prevent it.
    fn prepare(&mut self, _element: &ElementHandle, _action: &ElementAction) -> InputResult {
        Ok(())
    }

    /// Returns whether the app accepted the action, which may still have had no effect.
    fn perform(&mut self, element: &ElementHandle, action: &ElementAction) -> InputResult<bool>;
}

impl ElementRole {
    pub fn is_control(self) -> bool {
        (self as u8) <= ElementRole::Terminal as u8
    }

    /// Whether it is a list entry. Lists reuse such elements for other entries as they scroll.
    pub fn is_list_entry(self) -> bool {
        matches!(self, ElementRole::Item | ElementRole::Row | ElementRole::Cell)
    }

    pub fn is_table(self) -> bool {
        matches!(self, ElementRole::Table | ElementRole::Tree | ElementRole::List)
    }

    pub fn accepts_text(self) -> bool {
        matches!(
            self,
            ElementRole::Field | ElementRole::Password | ElementRole::Spin | ElementRole::Terminal
        )
    }

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

impl ElementStates {
    pub fn names(self) -> impl Iterator<Item = String> {
        self.iter_names().map(|(name, _)| name.to_lowercase())
    }
}

impl ElementTree {
    /// The indices of the descendants of the element at `index`.
    pub fn descendants(&self, index: usize) -> std::ops::Range<usize> {
        let depth = self.elements[index].depth;
        let rest = &self.elements[index + 1..];
        index + 1..index + 1 + rest.iter().take_while(|element| element.depth > depth).count()
    }

    /// Whether everything visible in that range of elements was read.
    pub fn is_complete(&self, range: std::ops::Range<usize>) -> bool {
        let is_partial = |it: &Element| {
            it.states.contains(ElementStates::PARTIAL) && !it.states.contains(ElementStates::HIDDEN)
        };
        !self.is_truncated && !self.elements[range].iter().any(is_partial)
    }

    /// The ancestors of the element at `index`, parent first.
    pub fn ancestors(&self, index: usize) -> impl Iterator<Item = &Element> {
        let mut depth = self.elements[index].depth;
        self.elements[..index].iter().rev().filter(move |element| {
            let is_outer = element.depth < depth;
            depth = depth.min(element.depth);
            is_outer
        })
    }
}
