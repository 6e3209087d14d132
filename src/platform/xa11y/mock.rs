//! A provider for tests, with the quirks of the real ones.

use parking_lot::Mutex;
use xa11y_core::{ElementData, Error, Provider, Rect, Result, Role};

pub const PID: u32 = 7;

#[derive(Default)]
pub struct MockProvider {
    /// Elements with their depths, the app first. Holding this lock simulates a hung app.
    pub elements: Mutex<Vec<(usize, ElementData)>>,
    pub performed: Mutex<Vec<String>>,
}

fn parse(line: &str, is_ax: bool) -> ElementData {
    let mut attributes = line.trim().split("; ");
    let head = attributes.next().unwrap();
    let (role, name) = head.split_once(' ').unwrap_or((head, ""));
    let mut data = ElementData::for_role(Role::from_snake_case(role).unwrap());
    data.name = Some(name.to_owned());
    data.pid = Some(PID);
    data.bounds = Some(Rect { x: 0, y: 0, width: 100, height: 100 });
    data.states.editable = true;
    if is_ax {
        data.raw.insert("ax_role".to_owned(), "".into());
    }
    for (key, value) in attributes.map(|fact| fact.split_once('=').unwrap_or((fact, ""))) {
        match key {
            "id" => data.stable_id = Some(value.to_owned()),
            "value" => data.value = Some(value.to_owned()),
            "does" => data.actions = value.split(',').map(str::to_owned).collect(),
            "expanded" => data.states.expanded = value.parse().ok(),
            "unseen" => data.states.visible = false,
            "nowhere" => data.bounds = None,
            "y" => data.bounds = data.bounds.map(|it| Rect { y: value.parse().unwrap(), ..it }),
            _ => _ = data.raw.insert(key.to_owned(), value.into()),
        }
    }
    data
}

impl MockProvider {
    /// One element a line: its depth in spaces, its role and name, then facts after `; `.
    pub fn set_tree(&self, text: &str, is_ax: bool) {
        let depth = |line: &str| 1 + line.len() - line.trim_start().len();
        let mut all = vec![(0, parse("application", is_ax))];
        all.extend(text.lines().map(|line| (depth(line), parse(line, is_ax))));
        for (index, (_, data)) in all.iter_mut().enumerate() {
            data.handle = index as u64;
        }
        *self.elements.lock() = all;
    }

    fn record(&self, action: &str, element: &ElementData) -> Result<()> {
        let name = element.name.as_deref().unwrap_or_default();
        self.performed.lock().push(format!("{action} {name}"));
        match name {
            "Unwilling" => Err(Error::TextValueNotSupported),
            "Failing" => Err(Error::Platform { code: -25204, message: "failed".to_owned() }),
            _ => Ok(()),
        }
    }
}

macro_rules! recorded {
    ($($action:ident($($argument:ty),*))*) => {$(
        fn $action(&self, element: &ElementData $(, _: $argument)*) -> Result<()> {
            self.record(stringify!($action), element)
        }
    )*};
}

impl Provider for MockProvider {
    fn get_children(&self, parent: Option<&ElementData>) -> Result<Vec<ElementData>> {
        let all = self.elements.lock();
        let parent = parent.unwrap();
        let index = parent.handle as usize;
        let is_app = parent.role == Role::Application;
        let depth = all[index].0;
        let inside = all[index + 1..].iter().take_while(|it| it.0 > depth);
        let children = inside.filter(|it| it.0 == depth + 1).map(|it| it.1.clone());
        Ok(children.filter(|it| !is_app || it.role != Role::MenuBar).collect())
    }

    fn list_apps(&self) -> Result<Vec<ElementData>> {
        Ok(self.elements.lock().iter().take(1).map(|app| app.1.clone()).collect())
    }

    fn perform_action(&self, element: &ElementData, action: &str) -> Result<()> {
        self.record(action, element)
    }

    recorded! {
        press() focus() blur() toggle() select() expand() collapse() show_menu() increment()
        decrement() scroll_into_view() activate() minimize() maximize() enter_fullscreen()
        restore() close() set_value(&str) set_numeric_value(f64) type_text(&str)
        set_text_selection(u32, u32) move_to(i32, i32) resize_to(u32, u32)
    }

    fn get_parent(&self, _: &ElementData) -> Result<Option<ElementData>> {
        unreachable!()
    }

    fn focused_app(&self) -> Result<ElementData> {
        unreachable!()
    }

    fn list_shell_surfaces(&self) -> Result<Vec<(xa11y_core::ShellSurfaceKind, ElementData)>> {
        unreachable!()
    }

    fn subscribe(&self, _: &ElementData) -> Result<xa11y_core::Subscription> {
        unreachable!()
    }
}
