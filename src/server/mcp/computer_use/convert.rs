//! padhelm's windows, elements and key names in computer-use-ts's terms. Pure.

use serde_json::{Value, json};

use super::arguments::CoordinateScale;
use crate::api::ElementRole::{self, *};
use crate::api::{ElementDetail, WindowInfo};
use crate::geometry::{Point, Rect};
use crate::server::mcp::compat::merge_objects;

/// UI Automation's control types, and our roles for each.
#[rustfmt::skip]
const CONTROL_TYPES: &[(&str, &[ElementRole])] = &[
    ("Button", &[Button, Toggle]), ("CheckBox", &[Checkbox]), ("RadioButton", &[Radio]),
    ("Hyperlink", &[Link]), ("TabItem", &[Tab]), ("Tab", &[Tabs]), ("MenuItem", &[MenuItem, Menu]),
    ("MenuBar", &[MenuBar]), ("ListItem", &[Item, Row, Cell]), ("TreeItem", &[Item, Row, Cell]),
    ("DataItem", &[Row, Cell]), ("HeaderItem", &[Header]), ("Edit", &[Field, Password]),
    ("ComboBox", &[Combo]), ("Spinner", &[Spin]), ("Slider", &[Slider]), ("ScrollBar", &[Scrollbar]),
    ("Document", &[Document, Terminal]), ("Text", &[Text, Heading]), ("Image", &[Image]),
    ("ProgressBar", &[Progress]), ("Window", &[Window, Dialog, FileDialog]), ("List", &[List]),
    ("Table", &[Table]), ("Tree", &[Tree]), ("ToolBar", &[Toolbar]), ("Pane", &[Scroller, Canvas]),
    ("Group", &[Group]),
    ("SplitButton", &[Button]), ("Custom", &[Canvas]), ("StatusBar", &[Text]), ("DataGrid", &[Table]),
];
const ACTIONABLE: [&str; 11] = [
    "Button",
    "CheckBox",
    "ComboBox",
    "Edit",
    "Hyperlink",
    "ListItem",
    "MenuItem",
    "RadioButton",
    "TabItem",
    "Spinner",
    "Slider",
];

#[rustfmt::skip]
const KEY_NAMES: [(&str, &str); 16] = [
    ("prior", "page_up"), ("next", "page_down"), ("spacebar", "space"), ("exclam", "!"), ("question", "?"),
    ("less", "<"), ("greater", ">"), ("kp_add", "kp_plus"), ("kp_subtract", "kp_minus"), ("control_r", "right_ctrl"),
    ("shift_r", "right_shift"), ("alt_r", "right_alt"), ("super_r", "right_super"), ("meta_r", "right_super"),
    ("windows", "super"), ("os", "super"),
];

pub fn chord(keys: &str) -> String {
    let key = |name: &str| {
        let name = name.trim().to_lowercase().replace("numpad_", "kp_").replace("numpad", "kp_");
        let ours = KEY_NAMES.iter().find(|pair| pair.0 == name).map(|pair| pair.1);
        ours.unwrap_or(name.strip_suffix("_l").unwrap_or(&name)).to_owned()
    };
    keys.split('+').map(key).collect::<Vec<_>>().join("+")
}

/// A name that is not a control type is passed on, since it may be one of our roles.
pub fn roles_for(control_type: &str) -> Vec<String> {
    match CONTROL_TYPES.iter().find(|it| it.0.eq_ignore_ascii_case(control_type.trim())) {
        Some((_, roles)) => roles.iter().map(|role| format!("{role:?}")).collect(),
        None => vec![control_type.to_owned()],
    }
}

pub fn rect(area: Rect) -> Value {
    json!({"left": area.x, "top": area.y, "right": area.end().x, "bottom": area.end().y})
}

/// Encodes the window's id and size, so that a later call can check them without stored state.
pub fn screenshot_id(window: &WindowInfo) -> String {
    let size = window.area.unwrap_or_default().size();
    format!("{}-{}x{}", window.id, size.x, size.y)
}

pub fn window(ours: &WindowInfo) -> Value {
    json!({"id": ours.id, "app": ours.executable.as_ref().unwrap_or(&ours.app), "title": ours.title})
}

pub fn window_details(ours: &WindowInfo, scale: Option<CoordinateScale>) -> Value {
    let more = json!({
        "className": ours.app, "rect": rect(ours.area.unwrap_or_default()),
        "rectCoordinateSpace": "virtual_screen", "screenshotCoordinateScale": scale,
        "visible": !ours.minimized, "minimized": ours.minimized, "focused": ours.foreground,
        "ownerWindowId": ours.dialog_of, "blockedByWindowId": ours.blocked_by,
        "health": ours.responding.map(|it| json!({"hung": !it, "isResponding": it})),
    });
    merge_objects([window(ours), more])
}

fn control_type(role: ElementRole) -> Option<&'static str> {
    CONTROL_TYPES.iter().find(|it| it.1.contains(&role)).map(|it| it.0)
}

pub fn node(ours: &ElementDetail, origin: Point) -> Value {
    let has = |state: &str| ours.states.iter().any(|it| it == state);
    let is_switch = matches!(ours.role, Checkbox | Radio | Toggle);
    let folds =
        [("collapsed", "expand"), ("expanded", "collapse")].into_iter().filter(|it| has(it.0));
    let own = ours.actions.iter().skip(1).map(String::as_str);
    let actions: Vec<&str> = folds.map(|fold| fold.1).chain(own).collect();
    merge_objects([json!({
        "index": ours.element, "role": control_type(ours.role),
        "name": Some(&ours.name).filter(|name| !name.is_empty()),
        "value": ours.value, "valueLength": ours.value_chars,
        "bounds": ours.area.map(|area| rect(area.relative_to(Point::ZERO - origin))),
        "enabled": !has("disabled"), "offscreen": has("offscreen"),
        "checked": (is_switch || has("checked")).then(|| has("checked")),
        "selected": has("selected").then_some(true), "focused": has("focused").then_some(true),
        "secondaryActions": Some(actions).filter(|actions| !actions.is_empty()),
    })])
}

pub fn is_actionable(element: &ElementDetail) -> bool {
    !element.states.iter().any(|it| it == "offscreen")
        && control_type(element.role).is_some_and(|it| ACTIONABLE.contains(&it))
}

/// Builds a tree from `(depth, node)` pairs in pre-order.
pub fn build_tree(nodes: Vec<(usize, Value)>) -> Vec<Value> {
    let mut waiting: Vec<(usize, Value)> = Vec::new();
    for (depth, node) in nodes.into_iter().rev() {
        let children = std::iter::from_fn(|| waiting.pop_if(|inner| inner.0 > depth));
        let children = Value::from_iter(children.map(|child| child.1));
        waiting.push((depth, merge_objects([node, json!({"children": children})])));
    }
    waiting.into_iter().rev().map(|top| top.1).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::keys::Chord;

    #[test]
    fn every_key_name_of_the_replaced_program_is_known() {
        let names = "Shift_L Control_L Alt_R Ctrl Return Tab Escape BackSpace Delete Insert Home End Page_Up Prior \
            Page_Down Next Left Caps_Lock Scroll_Lock Print Pause space period comma slash F12 7 KP_0 KP_Add \
            KP_Subtract KP_Multiply KP_Divide KP_Decimal enter esc del pageup spacebar numpad3 numpad_add \
            numpad_decimal ! exclam ? < > Menu greater question Numpad_Enter";
        for name in names.split_whitespace() {
            assert!(chord(name).parse::<Chord>().is_ok(), "{name}");
        }
        assert_eq!(chord("Control_L + Shift_R+A"), "control+right_shift+a");
    }

    #[test]
    fn depths_become_children() {
        let nodes = [0, 1, 2, 1, 0].into_iter().zip(1..).map(|(depth, n)| (depth, json!({"n": n})));
        let text =
            Value::from(build_tree(nodes.collect())).to_string().replace(r#""children":"#, "");
        assert_eq!(text.replace(r#""n":"#, ""), "[{1,[{2,[{3,[]}]},{4,[]}]},{5,[]}]");
    }
}
