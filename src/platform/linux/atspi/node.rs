//! An element in AT-SPI's terms, and how its role and states map to ours.

use std::collections::HashMap;

use ashpd::enumflags2::BitFlags;
use atspi_common::{RelationType, StateSet};
pub use atspi_common::{Role as RawRole, State};
use zbus::zvariant::OwnedObjectPath;

use crate::api::Role;
use crate::platform::os::bus::Answer;
use crate::platform::{Handle, States};

pub const ACCESSIBLE: &str = "org.a11y.atspi.Accessible";
pub const COMPONENT: &str = "org.a11y.atspi.Component";
pub const TEXT: &str = "org.a11y.atspi.Text";

/// A bus name and a path.
pub type Object = (String, OwnedObjectPath);

pub fn handle_of((owner, path): &Object) -> Handle {
    [owner, path.as_str()].concat().into()
}

/// The first target of the relation `kind` in a `GetRelationSet` reply.
pub fn related(relations: &Answer, kind: RelationType) -> Option<Handle> {
    let relations = relations.read::<Vec<(u32, Vec<Object>)>>()?;
    relations.iter().find(|it| it.0 == kind as u32)?.1.first().map(handle_of)
}

/// Newer than the roles that `atspi_common` knows.
const SWITCH: u32 = 130;

/// Toolkits gain roles before the library does, so an unknown role is not an error.
pub fn decode_role(number: u32) -> RawRole {
    if number == SWITCH {
        RawRole::ToggleButton
    } else {
        RawRole::try_from(number).unwrap_or(RawRole::Unknown)
    }
}

pub type Nodes = HashMap<Handle, Node>;

#[derive(Clone, PartialEq)]
pub struct Node {
    pub raw_role: RawRole,
    pub raw_states: StateSet,
    pub name: String,
    pub description: String,
    pub label: Option<Handle>,
    /// A numeric value, or the element's own text.
    pub value: Option<String>,
    /// For a password field, this is all that is read.
    pub has_text: bool,
    pub children: Vec<Handle>,
    /// It has more children or text than were read.
    pub is_partial: bool,
}

impl Default for Node {
    fn default() -> Node {
        Node::new(0, &[])
    }
}

impl Node {
    /// Takes a role and states as D-Bus carries them. Unknown states are dropped.
    pub fn new(role: u32, state_words: &[u32]) -> Node {
        let bits = state_words.iter().take(2).rfold(0, |bits, &word| bits << 32 | u64::from(word));
        Node {
            raw_role: decode_role(role),
            raw_states: StateSet::new(BitFlags::from_bits_truncate(bits)),
            name: String::new(),
            description: String::new(),
            label: None,
            value: None,
            has_text: false,
            children: Vec::new(),
            is_partial: false,
        }
    }

    pub fn is(&self, state: State) -> bool {
        self.raw_states.contains(state)
    }

    pub fn is_open_popup(&self) -> bool {
        matches!(self.raw_role, RawRole::Menu | RawRole::PopupMenu | RawRole::Window)
            && self.is(State::Showing)
    }

    pub fn is_web_page(&self) -> bool {
        self.raw_role == RawRole::DocumentWeb
    }

    pub fn is_writer_document(&self) -> bool {
        self.raw_role == RawRole::DocumentText && self.is(State::ManagesDescendants)
    }

    pub fn is_root_pane(&self) -> bool {
        self.raw_role == RawRole::RootPane
    }

    /// Includes headings.
    pub fn is_paragraph(&self) -> bool {
        matches!(self.raw_role, RawRole::Paragraph | RawRole::Heading)
    }

    pub fn is_label(&self) -> bool {
        self.raw_role == RawRole::Label
    }

    /// A run of text, a label, a link, a subscript or a marked passage.
    pub fn is_inline(&self) -> bool {
        matches!(
            self.raw_role,
            RawRole::Label
                | RawRole::Link
                | RawRole::Static
                | RawRole::Subscript
                | RawRole::Superscript
                | RawRole::ContentDeletion
                | RawRole::ContentInsertion
                | RawRole::Mark
        )
    }

    /// A section or paragraph that can be typed into.
    pub fn is_rich_field(&self) -> bool {
        matches!(self.raw_role, RawRole::Paragraph | RawRole::Section) && self.is(State::Editable)
    }

    /// Whether all its descendants must be invisible.
    pub fn is_closed(&self) -> bool {
        !self.is(State::Showing) && (self.role() == Role::Menu || !self.is(State::Visible))
    }

    pub fn role(&self) -> Role {
        match self.raw_role {
            RawRole::Button | RawRole::PushButtonMenu => Role::Button,
            RawRole::ToggleButton => Role::Toggle,
            RawRole::CheckBox => Role::Checkbox,
            RawRole::RadioButton => Role::Radio,
            RawRole::Link => Role::Link,
            RawRole::PageTab => Role::Tab,
            RawRole::Menu | RawRole::PopupMenu => Role::Menu,
            RawRole::CheckMenuItem | RawRole::MenuItem | RawRole::RadioMenuItem => Role::MenuItem,
            RawRole::ListItem | RawRole::TreeItem => Role::Item,
            RawRole::TableRow => Role::Row,
            RawRole::TableCell => Role::Cell,
            RawRole::ColumnHeader
            | RawRole::RowHeader
            | RawRole::TableColumnHeader
            | RawRole::TableRowHeader => Role::Header,
            RawRole::Text | RawRole::Entry => Role::Field,
            RawRole::PasswordText => Role::Password,
            RawRole::ComboBox => Role::Combo,
            RawRole::SpinButton => Role::Spin,
            RawRole::Slider => Role::Slider,
            RawRole::ScrollBar => Role::Scrollbar,
            RawRole::Terminal => Role::Terminal,
            RawRole::Label
            | RawRole::StatusBar
            | RawRole::ToolTip
            | RawRole::Caption
            | RawRole::Static => Role::Text,
            RawRole::Heading => Role::Heading,
            RawRole::Animation | RawRole::Icon | RawRole::Image => Role::Image,
            RawRole::ProgressBar | RawRole::LevelBar => Role::Progress,
            RawRole::Canvas | RawRole::DrawingArea => Role::Canvas,
            RawRole::Frame | RawRole::Window => Role::Window,
            RawRole::Alert | RawRole::ColorChooser | RawRole::Dialog | RawRole::FontChooser => {
                Role::Dialog
            }
            RawRole::FileChooser => Role::FileDialog,
            RawRole::DocumentFrame
            | RawRole::DocumentSpreadsheet
            | RawRole::DocumentPresentation
            | RawRole::DocumentText
            | RawRole::DocumentWeb
            | RawRole::DocumentEmail => Role::Document,
            RawRole::List | RawRole::ListBox => Role::List,
            RawRole::Table => Role::Table,
            RawRole::Tree | RawRole::TreeTable => Role::Tree,
            RawRole::PageTabList => Role::Tabs,
            RawRole::MenuBar => Role::MenuBar,
            RawRole::ToolBar => Role::Toolbar,
            RawRole::ScrollPane => Role::Scroller,
            _ => Role::Group,
        }
    }

    /// Omits the states that depend on ancestors.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_role_or_state_newer_than_the_library_does_not_lose_the_node() {
        let node = Node::new(SWITCH, &[1 << 4, 1 | 1 << 31]);
        assert_eq!(node.role(), Role::Toggle);
        assert!(node.is(State::Checked) && node.is(State::Indeterminate));
        assert_eq!(Node::new(999, &[]).role(), Role::Group);
    }
}
