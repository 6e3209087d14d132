//! An element in AT-SPI's terms, and how its role and states map to ours.

use std::collections::HashMap;

use ashpd::enumflags2::BitFlags;
use atspi_common::{RelationType, StateSet};
pub use atspi_common::{Role as RawRole, State};
use zbus::zvariant::OwnedObjectPath;

use crate::api::ElementRole;
use crate::platform::os::bus::BusReply;
use crate::platform::{ElementHandle, ElementStates};

/// The placeholder for a child element in its parent's text.
pub const CHILD_PLACEHOLDER: char = '\u{fffc}';
pub const ACCESSIBLE: &str = "org.a11y.atspi.Accessible";
pub const COMPONENT: &str = "org.a11y.atspi.Component";
pub const TEXT: &str = "org.a11y.atspi.Text";

/// A bus name and a path.
pub type ObjectRef = (String, OwnedObjectPath);

pub fn handle_of((owner, path): &ObjectRef) -> ElementHandle {
    [owner, path.as_str()].concat().into()
}

/// The elements in a `GetChildren` reply.
pub fn children_in(reply: &BusReply) -> Vec<ElementHandle> {
    reply.read::<Vec<ObjectRef>>().iter().flatten().map(handle_of).collect()
}

/// The first target of the relation `kind` in a `GetRelationSet` reply.
pub fn relation_target(relations: &BusReply, kind: RelationType) -> Option<ElementHandle> {
    let relations = relations.read::<Vec<(u32, Vec<ObjectRef>)>>()?;
    relations.iter().find(|it| it.0 == kind as u32)?.1.first().map(handle_of)
}

/// Newer than the roles that `atspi_common` knows.
const SWITCH_ROLE: u32 = 130;

/// Toolkits gain roles before the library does, so an unknown role is not an error.
pub fn decode_role(number: u32) -> RawRole {
    if number == SWITCH_ROLE {
        RawRole::ToggleButton
    } else {
        RawRole::try_from(number).unwrap_or(RawRole::Unknown)
    }
}

pub type NodeMap = HashMap<ElementHandle, AtspiNode>;

#[derive(Clone, PartialEq)]
pub struct AtspiNode {
    pub raw_role: RawRole,
    pub raw_states: StateSet,
    pub name: String,
    pub description: String,
    pub label: Option<ElementHandle>,
    /// A numeric value, or the element's own text.
    pub value: Option<String>,
    /// For a password field, this is all that is read.
    pub has_text: bool,
    pub children: Vec<ElementHandle>,
    /// It has more children or text than were read.
    pub is_partial: bool,
}

impl Default for AtspiNode {
    fn default() -> AtspiNode {
        AtspiNode::new(0, &[])
    }
}

impl AtspiNode {
    /// Takes a role and states as D-Bus carries them. Unknown states are dropped.
    pub fn new(role: u32, state_words: &[u32]) -> AtspiNode {
        let bits = state_words.iter().take(2).rfold(0, |bits, &word| bits << 32 | u64::from(word));
        AtspiNode {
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

    pub fn has_state(&self, state: State) -> bool {
        self.raw_states.contains(state)
    }

    pub fn is_open_popup(&self) -> bool {
        matches!(self.raw_role, RawRole::Menu | RawRole::PopupMenu | RawRole::Window)
            && self.has_state(State::Showing)
    }

    pub fn is_web_page(&self) -> bool {
        self.raw_role == RawRole::DocumentWeb
    }

    pub fn is_writer_document(&self) -> bool {
        self.raw_role == RawRole::DocumentText && self.has_state(State::ManagesDescendants)
    }

    pub fn is_spreadsheet(&self) -> bool {
        self.raw_role == RawRole::DocumentSpreadsheet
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
        matches!(self.raw_role, RawRole::Paragraph | RawRole::Section)
            && self.has_state(State::Editable)
    }

    /// A field of several lines, or one with formatted text.
    pub fn holds_blocks(&self) -> bool {
        let is_formatted = self.value.as_ref().is_some_and(|it| it.contains(CHILD_PLACEHOLDER));
        self.has_state(State::MultiLine) || (self.role() == ElementRole::Field && is_formatted)
    }

    /// Whether all its descendants must be invisible.
    pub fn is_closed(&self) -> bool {
        !self.has_state(State::Showing)
            && (self.role() == ElementRole::Menu || !self.has_state(State::Visible))
    }

    pub fn role(&self) -> ElementRole {
        match self.raw_role {
            RawRole::Button | RawRole::PushButtonMenu => ElementRole::Button,
            RawRole::ToggleButton => ElementRole::Toggle,
            RawRole::CheckBox => ElementRole::Checkbox,
            RawRole::RadioButton => ElementRole::Radio,
            RawRole::Link => ElementRole::Link,
            RawRole::PageTab => ElementRole::Tab,
            RawRole::Menu | RawRole::PopupMenu => ElementRole::Menu,
            RawRole::CheckMenuItem | RawRole::MenuItem | RawRole::RadioMenuItem => {
                ElementRole::MenuItem
            }
            RawRole::ListItem | RawRole::TreeItem => ElementRole::Item,
            RawRole::TableRow => ElementRole::Row,
            RawRole::TableCell => ElementRole::Cell,
            RawRole::ColumnHeader
            | RawRole::RowHeader
            | RawRole::TableColumnHeader
            | RawRole::TableRowHeader => ElementRole::Header,
            RawRole::Text | RawRole::Entry => ElementRole::Field,
            RawRole::PasswordText => ElementRole::Password,
            RawRole::ComboBox => ElementRole::Combo,
            RawRole::SpinButton => ElementRole::Spin,
            RawRole::Slider => ElementRole::Slider,
            RawRole::ScrollBar => ElementRole::Scrollbar,
            RawRole::Terminal => ElementRole::Terminal,
            RawRole::Label
            | RawRole::StatusBar
            | RawRole::ToolTip
            | RawRole::Caption
            | RawRole::Static => ElementRole::Text,
            RawRole::Heading => ElementRole::Heading,
            RawRole::Animation | RawRole::Icon | RawRole::Image => ElementRole::Image,
            RawRole::ProgressBar | RawRole::LevelBar => ElementRole::Progress,
            RawRole::Canvas | RawRole::DrawingArea => ElementRole::Canvas,
            RawRole::Frame | RawRole::Window => ElementRole::Window,
            RawRole::Alert | RawRole::ColorChooser | RawRole::Dialog | RawRole::FontChooser => {
                ElementRole::Dialog
            }
            RawRole::FileChooser => ElementRole::FileDialog,

            RawRole::DocumentFrame
            | RawRole::DocumentSpreadsheet
            | RawRole::DocumentPresentation
            | RawRole::DocumentText
            | RawRole::DocumentWeb
            | RawRole::DocumentEmail => ElementRole::Document,
            RawRole::List | RawRole::ListBox => ElementRole::List,
            RawRole::Table => ElementRole::Table,
            RawRole::Tree | RawRole::TreeTable => ElementRole::Tree,
            RawRole::PageTabList => ElementRole::Tabs,
            RawRole::MenuBar => ElementRole::MenuBar,
            RawRole::ToolBar => ElementRole::Toolbar,
            RawRole::ScrollPane => ElementRole::Scroller,
            _ => ElementRole::Group,
        }
    }

    /// Omits the states that depend on ancestors.
    pub fn states(&self) -> ElementStates {
        use State::*;
        let role = self.role();
        let is_pressed_in = role == ElementRole::Toggle && self.has_state(Pressed);
        let states = [
            (ElementStates::CHECKED, self.has_state(Checked) || is_pressed_in),
            (ElementStates::MIXED, self.has_state(Indeterminate) && role.is_control()),
            (ElementStates::SELECTED, self.has_state(Selected)),
            (ElementStates::FOCUSED, self.has_state(Focused)),
            (ElementStates::EXPANDED, self.has_state(Expanded)),
            (ElementStates::COLLAPSED, self.has_state(Expandable) && !self.has_state(Expanded)),
            // Toolkits set one or the other.
            (
                ElementStates::DISABLED,
                role.is_control() && !self.has_state(Enabled) && !self.has_state(Sensitive),
            ),
            (ElementStates::READONLY, role == ElementRole::Field && !self.has_state(Editable)),
            (
                ElementStates::PARTIAL,
                self.is_partial || (role == ElementRole::Document && self.has_state(Busy)),
            ),
            (ElementStates::FILLED, role == ElementRole::Password && self.has_text),
        ];
        states.into_iter().filter(|state| state.1).map(|state| state.0).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_role_or_state_newer_than_the_library_does_not_lose_the_node() {
        let node = AtspiNode::new(SWITCH_ROLE, &[1 << 4, 1 | 1 << 31]);
        assert_eq!(node.role(), ElementRole::Toggle);
        assert!(node.has_state(State::Checked) && node.has_state(State::Indeterminate));
        assert_eq!(AtspiNode::new(999, &[]).role(), ElementRole::Group);
    }
}
