//! An app's controls, as the system's accessibility service reports them.

use std::sync::Arc;

use super::{InputResult, Window};
use crate::api::ElementRole;
use crate::geometry::{Point, Rect};

pub const MAX_ELEMENTS: usize = 20_000;
/// How many characters of one text are read.
pub const MAX_TEXT: usize = 4 << 20;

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
pub struct ElementText {
    pub content: String,
    /// `None` if it is exactly as complete as that part of the tree.
    pub is_complete: Option<bool>,
}

/// Elements in depth-first order: each is followed by its descendants.
#[derive(Debug, Default, PartialEq)]
pub struct ElementTree {
    pub elements: Vec<Element>,
    /// Elements are missing, beyond those inside elements marked `PARTIAL`.
    pub is_truncated: bool,
}

#[derive(Clone, Debug)]
pub enum ElementAction {
    /// One of the names that `ElementProvider::actions` returns.
    Named(String),
    Focus,
    Select,
    ScrollIntoView,
    SetText(String),
    SetNumber(f64),
}

/// One process's elements. An app that does not answer in time gives `InputError::ConnectionLost`.
pub trait ElementProvider: Send {
    /// Returns the same `Arc` for as long as nothing changes.
    fn tree(&mut self, window: &Window, refresh: RefreshScope) -> InputResult<Arc<ElementTree>>;

    /// The text of an element of the last tree. `None` if the system has no more than the tree.
    fn text(&mut self, _element: &ElementHandle) -> InputResult<Option<ElementText>> {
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
