//! padhelm's windows, elements and key names in computer-use-ts's terms. Pure.

use serde_json::{Value, json};

use crate::geometry::{Point, Rect};
use crate::server::mcp::drop_in::area_of;

/// UI Automation's control types, and our roles for each.
#[rustfmt::skip]
const CONTROL_TYPES: &[(&str, &[&str])] = &[
    ("Button", &["button", "toggle"]), ("CheckBox", &["checkbox"]), ("RadioButton", &["radio"]),
    ("Hyperlink", &["link"]), ("TabItem", &["tab"]), ("Tab", &["tabs"]), ("MenuItem", &["menuitem", "menu"]),
    ("MenuBar", &["menubar"]), ("ListItem", &["item", "row", "cell"]), ("TreeItem", &["item", "row", "cell"]),
    ("DataItem", &["row", "cell"]), ("HeaderItem", &["header"]), ("Edit", &["field", "password"]),
    ("ComboBox", &["combo"]), ("Spinner", &["spin"]), ("Slider", &["slider"]), ("ScrollBar", &["scrollbar"]),
    ("Document", &["document", "terminal"]), ("Text", &["text", "heading"]), ("Image", &["image"]),
    ("ProgressBar", &["progress"]), ("Window", &["window", "dialog", "filedialog"]), ("List", &["list"]),
    ("Table", &["table"]), ("Tree", &["tree"]), ("ToolBar", &["toolbar"]), ("Pane", &["scroller", "canvas"]),
    ("Group", &["group"]),
    ("SplitButton", &["button"]), ("Custom", &["canvas"]), ("StatusBar", &["text"]), ("DataGrid", &["table"]),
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

pub fn roles_for(control_type: &str) -> Vec<&str> {
    let known = CONTROL_TYPES.iter().find(|it| it.0.eq_ignore_ascii_case(control_type.trim()));
    known.map_or(vec![control_type], |known| known.1.to_vec())
}

pub fn rect(area: Rect) -> Value {
    json!({"left": area.x, "top": area.y, "right": area.end().x, "bottom": area.end().y})
}

/// What was not measured is absent.
pub fn without_nulls(mut value: Value) -> Value {
    value.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, it| !it.is_null()));
    value
}

pub fn window(ours: &Value) -> Value {
    json!({"id": ours["id"], "app": ours.get("executable").unwrap_or(&ours["app"]), "title": ours["title"]})
}

pub fn window_in_full(ours: &Value) -> Value {
    let health = ours["responding"].as_bool().map(|it| json!({"hung": !it, "isResponding": it}));
    let more = json!({
        "className": ours["app"],
        "rect": rect(area_of(&ours["area"])),
        "rectCoordinateSpace": "virtual_screen",
        "visible": ours["minimized"] == false,
        "minimized": ours["minimized"],
        "focused": ours["foreground"],
        "ownerWindowId": ours["dialog_of"],
        "blockedByWindowId": ours["blocked_by"],
        "health": health,
    });
    merged(window(ours), more)
}

pub fn merged(first: Value, second: Value) -> Value {
    without_nulls([first, second].into_iter().flat_map(rmcp::model::object).collect())
}

pub fn node(ours: &Value, origin: Point) -> Value {
    let has =
        |state: &str| ours["states"].as_array().is_some_and(|all| all.contains(&state.into()));
    let role = CONTROL_TYPES
        .iter()
        .find(|it| it.1.iter().any(|role| ours["role"] == *role))
        .map(|it| it.0);
    let is_switch = ["checkbox", "radio", "toggle"].iter().any(|role| ours["role"] == *role);
    let folds =
        [("collapsed", "expand"), ("expanded", "collapse")].into_iter().filter(|it| has(it.0));
    let own = ours["actions"].as_array().into_iter().flatten().skip(1).cloned();
    let actions: Vec<Value> = folds.map(|fold| fold.1.into()).chain(own).collect();
    without_nulls(json!({
        "index": ours["element"],
        "role": role,
        "name": Some(&ours["name"]).filter(|name| *name != ""),
        "value": ours["value"],
        "valueLength": ours["value_chars"],
        "bounds": ours.get("area").map(|area| rect(area_of(area).counted_from(Point::ZERO - origin))),
        "enabled": !has("disabled"),
        "offscreen": has("offscreen"),
        "checked": (is_switch || has("checked")).then(|| has("checked")),
        "selected": has("selected").then_some(true),
        "focused": has("focused").then_some(true),
        "secondaryActions": Some(actions).filter(|actions| !actions.is_empty()),
    }))
}

pub fn is_actionable(node: &Value) -> bool {
    node["offscreen"] == false && ACTIONABLE.iter().any(|role| node["role"] == *role)
}

/// Each node comes with its depth, and is followed by those inside it.
pub fn nested(nodes: Vec<(u64, Value)>) -> Vec<Value> {
    let mut waiting: Vec<(u64, Value)> = Vec::new();
    for (depth, mut node) in nodes.into_iter().rev() {
        let children = std::iter::from_fn(|| waiting.pop_if(|inner| inner.0 > depth));
        node["children"] = children.map(|child| child.1).collect();
        waiting.push((depth, node));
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
        let text = Value::from(nested(nodes.collect())).to_string().replace(r#""children":"#, "");
        assert_eq!(text.replace(r#""n":"#, ""), "[{1,[{2,[{3,[]}]},{4,[]}]},{5,[]}]");
    }
}
