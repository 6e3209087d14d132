//! An app's controls, as the system's accessibility service tells them.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{InputResult, Window};
use crate::geometry::{Point, Rect};

pub const MAX_ELEMENTS: usize = 20_000;
/// How many characters of one text are read.
pub const MAX_TEXT: usize = 4 << 20;

/// The system's name for one element of one process.
pub type Handle = Arc<str>;

#[rustfmt::skip]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Button, Toggle, Checkbox, Radio, Link, Tab, Menu, MenuItem, Item, Row, Cell, Header,
    Field, Password, Combo, Spin, Slider, Scrollbar, Terminal,
    Text, Heading, Image, Progress, Canvas,
    Window, Dialog, FileDialog, Document, List, Table, Tree, Tabs, MenuBar, Toolbar, Scroller,
    #[default]
    Group,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub struct States: u16 {
        const CHECKED = 1;
        const MIXED = 1 << 1;
        const SELECTED = 1 << 2;
        const FOCUSED = 1 << 3;
        const EXPANDED = 1 << 4;
        const COLLAPSED = 1 << 5;
        const DISABLED = 1 << 6;
        const READONLY = 1 << 7;
        /// A password field holds something.
        const FILLED = 1 << 8;
        /// Scrolled out of view.
        const OFFSCREEN = 1 << 9;
        /// In a closed menu, on another page or switched off.
        const HIDDEN = 1 << 10;
        /// It holds more than was read, or is still loading.
        const PARTIAL = 1 << 11;
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Element {
    pub handle: Handle,
    pub depth: usize,
    pub role: Role,
    pub name: String,
    /// Never a password's.
    pub value: Option<String>,
    pub states: States,
}

/// How much of a window is read again.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Reread {
    /// What the app says has changed. Quick, but apps do not say everything.
    Announced,
    /// All but the inside of closed menus.
    Shown,
    All,
}

/// An element's text, with that of the elements inside it.
pub struct Text {
    pub content: String,
    /// Nothing if it is as whole as that part of the tree.
    pub is_whole: Option<bool>,
}

/// Each element is followed by those inside it.
#[derive(Debug, Default, PartialEq)]
pub struct Tree {
    pub elements: Vec<Element>,
    /// The app has more than is read, and not only in elements that are `PARTIAL`.
    pub is_cut: bool,
}

#[derive(Clone, Debug)]
pub enum Deed {
    /// One of those that `Elements::actions` names.
    Action(String),
    Focus,
    Select,
    ScrollIntoView,
    SetText(String),
    SetNumber(f64),
}

/// One process's elements. An app that does not answer in time gives `InputError::Lost`.
pub trait Elements: Send {
    /// The same allocation for as long as nothing changes.
    fn tree(&mut self, window: &Window, reread: Reread) -> InputResult<Arc<Tree>>;

    /// Of an element of the last tree. Nothing if the system tells no more than the tree does.
    fn text(&mut self, _element: &Handle) -> InputResult<Option<Text>> {
        Ok(None)
    }

    /// Has the next `tree` read this element again, whatever the app has announced.
    fn doubt(&mut self, element: &Handle);

    /// On the desktop.
    fn areas(&mut self, window: &Window, all: &[Handle]) -> InputResult<Vec<Option<Rect>>>;

    /// What a click at that point of the desktop would reach, inside a web page.
    fn element_at(
        &mut self,
        window: &Window,
        page: &Handle,
        point: Point,
    ) -> InputResult<Option<Handle>>;

    /// In lower case.
    fn actions(&mut self, all: &[Handle]) -> InputResult<Vec<Vec<String>>>;

    /// Returns once the app is answering, and all that `deed` needs has been looked up. So the
    /// next `perform` goes out at once, and a halt in the meantime can still stop it.
    fn prepare(&mut self, _element: &Handle, _deed: &Deed) -> InputResult {
        Ok(())
    }

    /// Whether the app accepted it, which does not mean that it had any effect.
    fn perform(&mut self, element: &Handle, deed: &Deed) -> InputResult<bool>;
}

impl Role {
    pub fn is_control(self) -> bool {
        (self as u8) <= Role::Terminal as u8
    }

    /// Lists reuse these for other entries as they scroll.
    pub fn is_entry(self) -> bool {
        matches!(self, Role::Item | Role::Row | Role::Cell)
    }

    pub fn takes_text(self) -> bool {
        matches!(self, Role::Field | Role::Password | Role::Spin | Role::Terminal)
    }

    pub fn word(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

impl States {
    pub fn words(self) -> impl Iterator<Item = String> {
        self.iter_names().map(|(name, _)| name.to_lowercase())
    }
}

impl Tree {
    /// The places of all that is inside the element at `index`.
    pub fn inside(&self, index: usize) -> std::ops::Range<usize> {
        let (depth, rest) = (self.elements[index].depth, &self.elements[index + 1..]);
        index + 1..index + 1 + rest.iter().take_while(|element| element.depth > depth).count()
    }

    /// Whether all was read that is on show in those places.
    pub fn is_whole(&self, places: std::ops::Range<usize>) -> bool {
        let is_partial = |it: &Element| {
            it.states.contains(States::PARTIAL) && !it.states.contains(States::HIDDEN)
        };
        !self.is_cut && !self.elements[places].iter().any(is_partial)
    }

    /// From its parent outward.
    pub fn around(&self, index: usize) -> impl Iterator<Item = &Element> {
        let mut depth = self.elements[index].depth;
        self.elements[..index].iter().rev().filter(move |element| {
            let is_outer = element.depth < depth;
            depth = depth.min(element.depth);
            is_outer
        })
    }
}
