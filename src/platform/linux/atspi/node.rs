//! An element in AT-SPI's terms, and what its numbers mean.

use zbus::zvariant::OwnedObjectPath;

use crate::platform::os::bus::Answer;
use crate::platform::{Handle, Role, States};

pub const ACCESSIBLE: &str = "org.a11y.atspi.Accessible";
pub const COMPONENT: &str = "org.a11y.atspi.Component";
pub const TEXT: &str = "org.a11y.atspi.Text";

/// A bus name and a path.
pub type Object = (String, OwnedObjectPath);

pub fn handle_of((owner, path): &Object) -> Handle {
    [owner, path.as_str()].concat().into()
}

/// The first element that a set of relations names for that kind of relation.
pub fn related(relations: &Answer, kind: u32) -> Option<Handle> {
    let relations = relations.read::<Vec<(u32, Vec<Object>)>>()?;
    relations.iter().find(|it| it.0 == kind)?.1.first().map(handle_of)
}

#[derive(Clone, Copy)]
pub enum State {
    Active = 1,
    Busy = 3,
    Checked = 4,
    Defunct = 6,
    Editable = 7,
    Enabled = 8,
    Expandable = 9,
    Expanded = 10,
    Focused = 12,
    Modal = 16,
    MultiLine = 17,
    Pressed = 20,
    Selected = 23,
    Sensitive = 24,
    Showing = 25,
    Visible = 30,
    ManagesDescendants = 31,
    Indeterminate = 32,
}

#[derive(Clone, Default, PartialEq)]
pub struct Node {
    pub role_number: u32,
    pub state_words: Vec<u32>,
    pub name: String,
    pub description: String,
    pub label: Option<Handle>,
    /// A number, or its own text.
    pub value: Option<String>,
    /// Of a password, this is all that is read.
    pub has_text: bool,
    pub children: Vec<Handle>,
    /// It has more children or text than were read.
    pub is_partial: bool,
}

impl Node {
    pub fn is(&self, state: State) -> bool {
        let (word, bit) = (state as usize / 32, state as u32 % 32);
        self.state_words.get(word).is_some_and(|word| word >> bit & 1 == 1)
    }

    pub fn is_open_popup(&self) -> bool {
        matches!(self.role_number, 33 | 41 | 69) && self.is(State::Showing)
    }

    pub fn is_web_page(&self) -> bool {
        self.role_number == 95
    }

    pub fn is_writer_document(&self) -> bool {
        self.role_number == 94 && self.is(State::ManagesDescendants)
    }

    pub fn is_root_pane(&self) -> bool {
        self.role_number == 46
    }

    /// Or a heading.
    pub fn is_paragraph(&self) -> bool {
        matches!(self.role_number, 73 | 83)
    }

    pub fn is_label(&self) -> bool {
        self.role_number == 29
    }

    /// A part of a line: a run of text, a label, a link, a subscript or a marked passage.
    pub fn is_inline(&self) -> bool {
        matches!(self.role_number, 29 | 88 | 116 | 119 | 120 | 125..=127)
    }

    /// A section or paragraph that can be typed into.
    pub fn is_rich_field(&self) -> bool {
        matches!(self.role_number, 73 | 85) && self.is(State::Editable)
    }

    /// Nothing inside it can be on show.
    pub fn is_closed(&self) -> bool {
        !self.is(State::Showing) && (self.role() == Role::Menu || !self.is(State::Visible))
    }

    /// The numbers are those of `AtspiRole`.
    pub fn role(&self) -> Role {
        match self.role_number {
            43 | 129 => Role::Button,
            62 | 130 => Role::Toggle,
            7 => Role::Checkbox,
            44 => Role::Radio,
            88 => Role::Link,
            37 => Role::Tab,
            33 | 41 => Role::Menu,
            8 | 35 | 45 => Role::MenuItem,
            32 | 91 => Role::Item,
            90 => Role::Row,
            56 => Role::Cell,
            10 | 47 | 57 | 58 => Role::Header,
            61 | 79 => Role::Field,
            40 => Role::Password,
            11 => Role::Combo,
            52 => Role::Spin,
            51 => Role::Slider,
            48 => Role::Scrollbar,
            60 => Role::Terminal,
            29 | 54 | 64 | 81 | 116 => Role::Text,
            83 => Role::Heading,
            3 | 26 | 27 => Role::Image,
            42 | 103 => Role::Progress,
            6 | 18 => Role::Canvas,
            23 | 69 => Role::Window,
            2 | 9 | 16 | 22 => Role::Dialog,
            19 => Role::FileDialog,
            82 | 92..=96 => Role::Document,
            31 | 98 => Role::List,
            55 => Role::Table,
            65 | 66 => Role::Tree,
            38 => Role::Tabs,
            34 => Role::MenuBar,
            63 => Role::Toolbar,
            49 => Role::Scroller,
            _ => Role::Group,
        }
    }

    /// All but those that depend on what is around it.
    pub fn states(&self) -> States {
        use State::*;
        let role = self.role();
        let is_pressed_in = role == Role::Toggle && self.is(Pressed);
        let states = [
            (States::CHECKED, self.is(Checked) || is_pressed_in),
            (States::MIXED, self.is(Indeterminate) && role.is_control()),
            (States::SELECTED, self.is(Selected)),
            (States::FOCUSED, self.is(Focused)),
            (States::EXPANDED, self.is(Expanded)),
            (States::COLLAPSED, self.is(Expandable) && !self.is(Expanded)),
            // Toolkits set one or the other.
            (States::DISABLED, role.is_control() && !self.is(Enabled) && !self.is(Sensitive)),
            (States::READONLY, role == Role::Field && !self.is(Editable)),
            (States::PARTIAL, self.is_partial || (role == Role::Document && self.is(Busy))),
            (States::FILLED, role == Role::Password && self.has_text),
        ];
        states.into_iter().filter(|state| state.1).map(|state| state.0).collect()
    }
}
