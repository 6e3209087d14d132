//! Converts xa11y's data for one element to our types. Pure.

use xa11y_core::{ElementData, Role as NativeRole, Toggled};

use crate::api::ElementRole;
use crate::geometry::Rect;
use crate::platform::{Element, ElementStates, MAX_TEXT};

/// How the `stable_id` of an element that has an HWND starts.
pub const HWND_PREFIX: &str = "hwnd:0x";
const UIA_TREE: u64 = 50023;
const UIA_HEADER_ITEM: u64 = 50035;
#[rustfmt::skip]
const PASSWORD_KEYWORDS: [&str; 14] = [
    "passw", "passphrase", "passcode", "mot de passe", "kennwort", "wachtwoord", "contraseña",
    "senha", "hasło", "пароль", "密码", "密碼", "パスワード", "비밀번호",
];
/// These need an argument, have their own `ElementAction`, or depend on the element's state.
const EXCLUDED_ACTIONS: [&str; 7] =
    ["set_value", "move_to", "resize_to", "focus", "scroll_to_visible", "expand", "collapse"];

pub fn raw_attribute<'a>(data: &'a ElementData, key: &str) -> &'a str {
    data.raw.get(key).and_then(|it| it.as_str()).unwrap_or_default()
}

/// Whether it comes from macOS.
pub fn is_ax(data: &ElementData) -> bool {
    data.raw.contains_key("ax_role")
}

/// The element's HWND. Only the low 32 bits are significant.
pub fn hwnd(data: &ElementData) -> Option<u32> {
    let digits = data.stable_id.as_deref()?.strip_prefix(HWND_PREFIX)?;
    u64::from_str_radix(digits, 16).ok().map(|it| it as u32)
}

/// The bounds in desktop units: pixels on Windows, points on macOS.
pub fn area(data: &ElementData) -> Option<Rect> {
    let xa11y_core::Rect { x, y, width, height } = data.bounds?;
    let is_sane = x.unsigned_abs().max(y.unsigned_abs()).max(width).max(height) < 1 << 24;
    let area = Rect { x, y, width: width as i32, height: height as i32 };
    (is_sane && width > 0 && height > 0).then_some(area)
}

/// xa11y does not expose UI Automation's `IsPassword`, so on Windows this guesses from names.
fn is_password(data: &ElementData) -> bool {
    if is_ax(data) {
        return [raw_attribute(data, "ax_role"), raw_attribute(data, "ax_subrole")]
            .contains(&"AXSecureTextField");
    }
    let name = data.name.as_deref().unwrap_or_default();
    let words =
        [name, raw_attribute(data, "class_name"), raw_attribute(data, "automation_id")].join(" ");
    let words = words.to_lowercase();
    PASSWORD_KEYWORDS.iter().any(|word| words.contains(word))
}

fn role(data: &ElementData) -> ElementRole {
    let ax_role = raw_attribute(data, "ax_role");
    let class = raw_attribute(data, "class_name");
    let control_type = data.raw.get("control_type_id").and_then(|it| it.as_u64());
    let has_value = data.actions.iter().any(|it| it == "set_value");
    match data.role {
        _ if ax_role == "AXScrollArea" || class == "ScrollViewer" => ElementRole::Scroller,
        _ if ax_role == "AXOutline" || control_type == Some(UIA_TREE) => ElementRole::Tree,
        _ if ax_role == "AXDisclosureTriangle" => ElementRole::Toggle,
        _ if control_type == Some(UIA_HEADER_ITEM) => ElementRole::Header,
        // Also Windows' toggle buttons, whose state xa11y does not read.
        NativeRole::Button => ElementRole::Button,
        NativeRole::Switch => ElementRole::Toggle,
        NativeRole::CheckBox => ElementRole::Checkbox,
        NativeRole::RadioButton => ElementRole::Radio,
        NativeRole::Link => ElementRole::Link,
        NativeRole::Tab => ElementRole::Tab,
        NativeRole::Menu => ElementRole::Menu,
        NativeRole::MenuItem => ElementRole::MenuItem,
        NativeRole::ListItem | NativeRole::TreeItem => ElementRole::Item,
        NativeRole::TableRow => ElementRole::Row,
        NativeRole::TableCell => ElementRole::Cell,
        NativeRole::TextField if is_password(data) => ElementRole::Password,
        NativeRole::TextField | NativeRole::TextArea => ElementRole::Field,
        // Windows calls an editor's text a document, as it does a web page.
        NativeRole::WebArea if has_value && class.to_lowercase().contains("edit") => {
            ElementRole::Field
        }
        NativeRole::WebArea => ElementRole::Document,
        NativeRole::ComboBox => ElementRole::Combo,
        NativeRole::SpinButton => ElementRole::Spin,
        NativeRole::Slider => ElementRole::Slider,
        NativeRole::ScrollBar => ElementRole::Scrollbar,
        NativeRole::StaticText => ElementRole::Text,
        NativeRole::Heading => ElementRole::Heading,
        NativeRole::Image => ElementRole::Image,
        NativeRole::ProgressBar => ElementRole::Progress,
        NativeRole::Window => ElementRole::Window,
        NativeRole::Dialog => ElementRole::Dialog,
        NativeRole::List => ElementRole::List,
        NativeRole::Table => ElementRole::Table,
        NativeRole::TabGroup => ElementRole::Tabs,
        NativeRole::MenuBar => ElementRole::MenuBar,
        NativeRole::Toolbar => ElementRole::Toolbar,
        _ => ElementRole::Group,
    }
}

fn states(data: &ElementData, role: ElementRole) -> ElementStates {
    let own = &data.states;
    let value = data.value.as_deref().unwrap_or_default();
    // AX reports the state of a switch or a tab only through its value.
    let is_on = value == "1";
    let states = [
        (
            ElementStates::CHECKED,
            own.checked == Some(Toggled::On) || (role == ElementRole::Toggle && is_on),
        ),
        (ElementStates::MIXED, own.checked == Some(Toggled::Mixed)),
        (ElementStates::SELECTED, own.selected || (role == ElementRole::Tab && is_on)),
        (ElementStates::FOCUSED, own.focused),
        (ElementStates::EXPANDED, own.expanded == Some(true)),
        (ElementStates::COLLAPSED, own.expanded == Some(false) && can_expand(data)),
        (ElementStates::DISABLED, role.is_control() && !own.enabled),
        (ElementStates::READONLY, data.role == NativeRole::TextField && !own.editable),
        (ElementStates::PARTIAL, value.chars().nth(MAX_TEXT).is_some()),
        (ElementStates::FILLED, role == ElementRole::Password && !value.is_empty()),
    ];
    states.into_iter().filter(|state| state.1).map(|state| state.0).collect()
}

/// On macOS, a web page may report "not expanded" for any element.
fn can_expand(data: &ElementData) -> bool {
    !is_ax(data) || matches!(data.role, NativeRole::ComboBox | NativeRole::TreeItem)
}

fn normalize_text(text: &str) -> String {
    // Windows' editors end a line with a carriage return, alone or not.
    let start: String = text.chars().take(2 * MAX_TEXT).collect();
    start.replace("\r\n", "\n").replace('\r', "\n").chars().take(MAX_TEXT).collect()
}

/// Its handle is the app's own id for it, which may be empty or shared with others.
pub fn element(data: &ElementData) -> Element {
    let role = role(data);
    let other_name = match role {
        ElementRole::Text => data.value.as_deref(),
        _ if role == ElementRole::Image || role.is_control() => data.description.as_deref(),
        _ => None,
    };
    let mut names = data.name.as_deref().into_iter().chain(other_name).map(str::trim);
    let name = normalize_text(names.find(|name| !name.is_empty()).unwrap_or_default());
    let value = data.value.as_deref().map(normalize_text);
    let value = match role {
        // On Windows, xa11y omits an empty value.
        ElementRole::Field => Some(value.unwrap_or_default()),
        ElementRole::Combo
        | ElementRole::Spin
        | ElementRole::Slider
        | ElementRole::Scrollbar
        | ElementRole::Progress => value,
        _ => value.filter(|it| role.is_list_entry() && !it.is_empty() && *it != name),
    };
    let handle = data.stable_id.as_deref().unwrap_or_default().into();
    Element { handle, depth: 0, role, name, value, states: states(data, role) }
}

pub fn actions(data: &ElementData) -> Vec<String> {
    // A classic Windows button's action returns only once the dialog that it opens has closed, and
    // the app cannot be read until then. So such buttons are clicked with the mouse.
    let may_block = data.role == NativeRole::Button && hwnd(data).is_some();
    // Custom actions on macOS have multi-line names, which xa11y mangles.
    let is_word = |name: &str| name.chars().all(|c| c.is_ascii_lowercase() || c == '_');
    let own = data.actions.iter().map(String::as_str);
    let own = own.filter(|name| !may_block && is_word(name) && !EXCLUDED_ACTIONS.contains(name));
    let expand_action = match data.states.expanded {
        Some(true) => Some("collapse"),
        Some(false) if can_expand(data) => Some("expand"),
        _ => None,
    };
    own.chain(expand_action).map(str::to_owned).collect()
}
