use super::mock::{MockProvider, PID};
use super::*;
use crate::platform::{Element, MAX_ELEMENTS, MAX_TEXT};

const AX: bool = true;
const UIA: bool = false;

struct ProviderFixture {
    mock: Arc<MockProvider>,
    app: Box<dyn ElementProvider>,
    window: Window,
    is_ax: bool,
}

impl ProviderFixture {
    fn new(is_ax: bool) -> ProviderFixture {
        let mock = Arc::new(MockProvider::default());
        let provider: Arc<dyn Provider> = mock.clone();
        let app = open(PID, move || Ok(provider.clone())).unwrap();
        let title = "Form".to_owned();
        let area = Rect { x: 0, y: 0, width: 100, height: 100 };
        let window =
            Window { id: 0x2a, title, area, is_shown: true, has_focus: true, ..Window::default() };
        ProviderFixture { mock, app, window, is_ax }
    }

    fn try_read(&mut self, text: &str) -> InputResult<Arc<ElementTree>> {
        self.mock.set_tree(text, self.is_ax);
        self.app.tree(&self.window, crate::platform::RefreshScope::Visible)
    }

    /// `text` describes the window's contents, and any top-level elements after it.
    fn read(&mut self, text: &str) -> Arc<ElementTree> {
        self.try_read(&format!("window Form; id=hwnd:0x2a\n{text}")).unwrap()
    }

    fn handles(&mut self, text: &str) -> Vec<ElementHandle> {
        self.read(text).elements[1..].iter().map(|it| it.handle.clone()).collect()
    }

    fn outline(&mut self, text: &str) -> String {
        let line = |it: &Element| {
            let name = it.name.clone();
            let value = it.value.as_ref().map(|it| format!("={it}"));
            let words = [it.role.name(), name].into_iter().chain(value).chain(it.states.names());
            let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
            format!("{}{}", " ".repeat(it.depth), words.join(" "))
        };
        self.read(text).elements[1..].iter().map(line).collect::<Vec<_>>().join("\n")
    }
}

#[test]
fn nothing_changed_is_the_same_tree() {
    let mut rig = ProviderFixture::new(UIA);
    let first = rig.read(" button Send");
    assert!(Arc::ptr_eq(&first, &rig.read(" button Send")));
    assert!(!Arc::ptr_eq(&first, &rig.read(" button Stop")));
}

#[test]
fn a_handle_outlasts_a_new_value_layout_or_neighbour_and_not_a_new_name() {
    let mut rig = ProviderFixture::new(AX);
    let before = rig.handles(" text_field Name\n button Send");
    let after = rig.handles(" button Help\n group\n  text_field Name; value=Al\n button Erase");
    assert_eq!(before[0], after[2]);
    assert!(!after.contains(&before[1]));
}

#[test]
fn one_of_several_alike_never_inherits_a_handle() {
    let mut rig = ProviderFixture::new(AX);
    let rows = |names: [&str; 2]| names.map(|it| format!(" static_text {it}\n button Delete\n"));
    let before = rig.handles(&rows(["Anna", "Bert"]).concat());
    let after = rig.handles(&rows(["Bert", "Cleo"]).concat());
    assert_eq!(before[3], after[1]);
    assert!(!after.contains(&before[1]));

    let three = rig.handles(" button\n button\n button");
    assert!(three[0] != three[1] && three[1] != three[2]);
    assert!(rig.handles(" button\n button").iter().all(|it| !three.contains(it)));

    let mut page = |title: &str| rig.handles(&format!(" web_area {title}\n  button OK"));
    assert_ne!(page("Cart")[1], page("Pay")[1]);
}

#[test]
fn a_password_is_never_read_out() {
    let secure = " text_field Code; ax_subrole=AXSecureTextField; value=hunter2";
    assert_eq!(ProviderFixture::new(AX).outline(secure), " password Code filled");
    let boxes = " text_field; class_name=PasswordBox\n text_field Password:; value=hunter2";
    assert_eq!(ProviderFixture::new(UIA).outline(boxes), " password\n password Password: filled");
}

#[test]
fn windows_tells_scrolled_away_from_hidden_and_leaves_out_other_windows() {
    let text = " list\n  list_item Pear; unseen; nowhere\n button Back; unseen; nowhere\n \
                web_area; class_name=RichEditD2DPT; does=set_value; value=a\rb\n \
                dialog Vault; id=hwnd:0x2b\n\
                dialog Vault; id=hwnd:0x2b\nmenu; id=hwnd:0x2c\n menu_item Cut";
    assert_eq!(
        ProviderFixture::new(UIA).outline(text),
        " list\n  item Pear offscreen\n button Back hidden\n field =a\nb\n menu\n  menuitem Cut"
    );
}

#[test]
fn macos_adds_the_menu_bar_to_the_window_that_has_the_focus() {
    let text = " group; ax_role=AXScrollArea\n  switch Wifi; value=1; y=500\n\
                menu_bar\n menu_item Apple; ax_role=AXMenuBarItem\n menu_item File\n  \
                menu; nowhere\n   menu_item Quit";
    let mut rig = ProviderFixture::new(AX);
    let own = " scroller\n  toggle Wifi checked offscreen";
    let bar = " menubar\n  menu File\n   menu hidden\n    menuitem Quit hidden";
    assert_eq!(rig.outline(text), format!("{own}\n{bar}"));
    let quit = rig.handles(text).pop().unwrap();
    rig.app.invalidate(&quit);
    assert!(rig.outline(&text.replace("Quit", "Close")).contains("Close"));
    rig.window.has_focus = false;
    assert_eq!(rig.outline(text), own);
}

#[test]
fn a_window_is_found_beyond_doubt_or_not_at_all() {
    let top = |is_ax: bool, text: &str| match ProviderFixture::new(is_ax).try_read(text) {
        Ok(tree) => tree.elements[0].name.clone(),
        Err(InputError::Unavailable(_)) => "none".to_owned(),
        Err(other) => panic!("{other}"),
    };
    assert_eq!(top(UIA, "window Form; id=hwnd:0x1\nwindow Real; id=hwnd:0x2a"), "Real");
    assert_eq!(top(UIA, "window Form; id=hwnd:0x1"), "none");
    assert_eq!(top(AX, "window Other\nwindow Form - Edited\nwindow Form; y=300"), "Form - Edited");
    assert_eq!(top(AX, "window Main; y=300\n dialog Sheet"), "Sheet");
    assert_eq!(top(AX, "window Form\nwindow Form"), "none");
}

#[test]
fn areas_follow_a_scroll() {
    let mut rig = ProviderFixture::new(UIA);
    let link = rig.handles(" link More; unseen");
    assert_eq!(rig.app.bounds(&rig.window, &link), Ok(vec![None]));
    assert_eq!(rig.app.perform(&link[0], &ElementAction::ScrollIntoView), Ok(true));
    rig.mock.set_tree("window Form; id=hwnd:0x2a\n link More", UIA);
    assert_eq!(rig.app.bounds(&rig.window, &link), Ok(vec![Some(rig.window.area)]));
}

#[test]
fn only_actions_that_can_work_are_offered() {
    let mut rig = ProviderFixture::new(UIA);
    let all = rig.handles(
        " button New; does=press,focus\n button Old; does=press; id=hwnd:0x3\n \
         tree_item; does=expand,collapse; expanded=true",
    );
    assert_eq!(rig.app.actions(&all).unwrap(), [vec!["press"], vec![], vec!["collapse"]]);
}

#[test]
fn a_press_that_may_have_happened_is_not_called_refused() {
    let mut rig = ProviderFixture::new(AX);
    let press = ElementAction::Named("press".to_owned());
    let all = rig.handles(" button Send\n button Unwilling\n button Failing");
    assert_eq!(rig.app.perform(&all[0], &press), Ok(true));
    assert_eq!(rig.app.perform(&all[0], &ElementAction::ScrollIntoView), Ok(true));
    assert_eq!(*rig.mock.performed.lock(), ["press Send", "scroll_to_visible Send"]);
    assert_eq!(rig.app.perform(&ElementHandle::from("gone"), &press), Ok(false));
    assert_eq!(rig.app.perform(&all[1], &press), Ok(false));
    assert_eq!(rig.app.perform(&all[2], &ElementAction::Focus), Ok(false));
    assert!(matches!(rig.app.perform(&all[2], &press), Err(InputError::ConnectionLost(_))));
}

#[test]
fn too_much_is_cut() {
    let field = format!(" text_area; value={}\n", "é".repeat(MAX_TEXT + 1));
    let tree = ProviderFixture::new(UIA).read(&[field, " button\n".repeat(MAX_ELEMENTS)].concat());
    assert_eq!((tree.elements.len(), tree.is_truncated), (MAX_ELEMENTS, true));
    assert_eq!(tree.elements[1].value, Some("é".repeat(MAX_TEXT)));
    assert!(tree.elements[1].states.contains(crate::platform::ElementStates::PARTIAL));
}

#[test]
fn a_hung_app_is_lost_and_is_asked_nothing_more() {
    let mock = Arc::new(MockProvider::default());
    let provider: Arc<dyn Provider> = mock.clone();
    let app = AppReader::new(PID, Box::new(move || Ok(provider.clone())));
    let mut link = AppThread::spawn(app, Duration::from_millis(20)).unwrap();
    let hang = mock.elements.lock();
    assert!(matches!(
        link.tree(&Window::default(), crate::platform::RefreshScope::Visible),
        Err(InputError::ConnectionLost(_))
    ));
    drop(hang);
    assert!(matches!(
        link.perform(&ElementHandle::from("any"), &ElementAction::Focus),
        Err(InputError::ConnectionLost(_))
    ));
}
