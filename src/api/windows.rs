//! Reading apps, windows and the elements in them.

use super::*;

operations! {
    /// The installed and running apps.
    ListApps = "list_apps"(ListAppsParams) -> AppList, Read, Screen;
    /// The windows: place, focus, how much shows, and whether each takes input.
    ListWindows = "list_windows"(ListWindowsParams) -> WindowList, Read, Screen;
    /// One window.
    GetWindow = "get_window"(WhichWindow) -> WindowInfo,
        Read, Screen, ("look", "looked", "at a window");
    /// A window's controls as an outline with element numbers, and its picture if asked.
    GetWindowState = "get_window_state"(WindowStateParams) -> WindowState,
        Read, Screen, ("read", "read", "the controls");
    /// The whole text of a document, page or field, in pages. Tracked deletions read `[-so-]`.
    GetText = "get_text"(TextParams) -> TextPage, Read, Screen, ("read", "read", "a text");
    /// Where a described thing is in a window. Not finding it is no error.
    FindTarget = "find_target"(TargetParams) -> TargetMatches,
        Read, Screen, ("look", "looked", "for {target}{targets}");
    /// For the editor: the installed apps, and the menu items of the window last in front beside the HUD.
    GetBindingChoices = "get_binding_choices"(BindingChoicesParams) -> BindingChoices,
        Read, Control, [PersonOnly];
    /// Waits for a window or an element to come, go or reach a state.
    WaitFor = "wait_for"(WaitForParams) -> Observation,
        Read, Screen, [UsableAsStep], ("wait", "waited", "for a change");
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct ListAppsParams {
    /// Only those with this in their name, id, program or a window's title.
    pub matching: Option<String>,
    /// Only those with this in their id or program.
    pub id_matching: Option<String>,
    /// Only those with a window.
    #[serde(default)]
    pub running: bool,
    /// How many at most.
    #[serde(default = "default_app_limit")]
    #[schemars(range(min = 1, max = 500))]
    pub limit: usize,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct BindingChoicesParams {
    /// Also reads the menus, which takes a moment.
    #[serde(default)]
    pub menus: bool,
    /// One of `windows`, whose menus are read instead.
    pub window: Option<u32>,
}

/// What a key can be bound to on this desktop.
#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
pub struct BindingChoices {
    /// Each as `{ app = … }` takes it.
    pub apps: Vec<String>,
    /// The one that was in front last comes first.
    pub windows: Vec<WindowChoice>,
    /// The window whose menus were read.
    pub window: Option<u32>,
    /// Each item's path, as `{ menu = … }` takes it.
    pub menu_items: Vec<Vec<String>>,
    /// Why there are no menu items.
    pub no_menus: Option<String>,
}

/// An open window.
#[derive(Serialize, JsonSchema)]
pub struct WindowChoice {
    pub id: u32,
    pub title: String,
    pub app: String,
}

fn default_app_limit() -> usize {
    60
}

/// The apps.
#[derive(Serialize, JsonSchema)]
pub struct AppList {
    /// Those with windows first.
    pub apps: Vec<AppInfo>,
    /// How many passed the filters.
    pub matched: usize,
    pub total: usize,
}

/// An app. One with no window counts as not running.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct AppInfo {
    pub id: String,
    pub name: String,
    pub executable: Option<String>,
    /// Whether it is in the system's app menu, and so starts without approval.
    pub installed: bool,
    pub windows: Vec<u32>,
    #[serde(skip)]
    pub titles: Vec<String>,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
pub struct ListWindowsParams {
    /// Only those with this in their title or app, the likeliest first.
    #[schemars(length(max = 400))]
    pub matching: Option<String>,
}

/// The windows.
#[derive(Deserialize, Serialize, JsonSchema)]
pub struct WindowList {
    /// The frontmost first.
    pub windows: Vec<WindowInfo>,
}

/// A window. What could not be measured is absent.
#[skip_serializing_none]
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
pub struct WindowInfo {
    pub id: u32,
    pub title: String,
    pub app: String,
    pub pid: Option<u32>,
    pub executable: Option<String>,
    /// On the desktop. Points in a window count from its top left corner.
    pub area: Option<Rect>,
    pub foreground: bool,
    pub minimized: bool,
    /// From 1, under GNOME and KDE.
    pub workspace: Option<u32>,
    /// Present only if true.
    pub maximized: Option<bool>,
    pub visible_fraction: Option<f64>,
    /// False while a modal dialog is open over it.
    pub accepts_input: bool,
    /// That dialog.
    pub blocked_by: Option<u32>,
    /// The window that this one is a dialog of.
    pub dialog_of: Option<u32>,
    /// A bare spot of its title bar, on the desktop, if it is in the background.
    pub raise_point: Option<Point>,
    /// False if its app is hung.
    pub responding: Option<bool>,
    /// True if it runs as administrator, and so takes input from the board alone.
    pub elevated: Option<bool>,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
pub struct WhichWindow {
    /// Its id, or a part of its title or app. Without this, the window in front.
    pub window: Option<IdOrText>,
}

impl From<u32> for WhichWindow {
    fn from(id: u32) -> WhichWindow {
        WhichWindow { window: Some(IdOrText::Id(id)) }
    }
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct WindowStateParams {
    #[serde(flatten)]
    pub one: WhichWindow,
    /// Reads its controls.
    pub tree: bool,
    #[serde(flatten)]
    pub filter: ElementFilter,
    /// Also those in closed menus and on other pages.
    pub hidden: bool,
    /// Leaves out what is scrolled out of view.
    pub on_screen: bool,
    /// Only what has changed since you last looked with these filters.
    pub changes_only: bool,
    /// Each element as an object, with its place and its own actions.
    pub detail: bool,
    /// Also reads closed menus again, which only affects the count of `hidden` ones.
    pub fresh: bool,
    /// How many elements at most.
    #[schemars(range(min = 1, max = 20_000))]
    pub max_elements: usize,
    /// Adds a picture of the window, covered or not.
    pub screenshot: bool,
    #[serde(flatten)]
    pub image: ImageOptions,
}

impl Default for WindowStateParams {
    fn default() -> WindowStateParams {
        WindowStateParams {
            one: WhichWindow::default(),
            tree: true,
            filter: ElementFilter::default(),
            hidden: false,
            on_screen: false,
            changes_only: false,
            detail: false,
            fresh: false,
            max_elements: 500,
            screenshot: false,
            image: ImageOptions::default(),
        }
    }
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
pub struct ElementFilter {
    /// Only this element and those inside it, with their texts whole.
    pub root: Option<u32>,
    /// Only these roles, such as ["button", "field"].
    pub roles: Option<Vec<String>>,
    /// Only elements with this in their name or value.
    #[schemars(length(max = 400))]
    pub containing: Option<String>,
}

/// A window, its controls and its picture.
#[skip_serializing_none]
#[derive(Deserialize, Serialize, JsonSchema)]
pub struct WindowState {
    pub window: WindowInfo,
    #[serde(flatten)]
    pub controls: Option<WindowControls>,
    /// Why the controls are missing.
    pub no_tree: Option<String>,
    #[serde(flatten)]
    pub screenshot: Option<Screenshot>,
    /// Why the picture is missing.
    pub no_screenshot: Option<String>,
}

#[skip_serializing_none]
#[derive(Default, Deserialize, Serialize, JsonSchema)]
pub struct WindowControls {
    /// A line for each element: its number, role, 'name', ='value' and states.
    pub outline: Option<String>,
    /// In place of the outline: lines that are new (+), different (~) or gone (-).
    pub changes: Option<String>,
    /// In place of the outline.
    pub elements: Option<Vec<ElementDetail>>,
    /// How many more there are beyond `max_elements`.
    pub omitted: Option<usize>,
    /// How many are in closed menus and on other pages.
    pub hidden: Option<usize>,
    /// The window holds more than was read. Elements that do are marked `partial`.
    pub incomplete: Option<bool>,
}

/// An element with its place and its actions.
#[skip_serializing_none]
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
pub struct ElementDetail {
    pub element: u32,
    pub depth: usize,
    pub role: ElementRole,
    pub name: String,
    /// The full length, if `name` is only its start.
    pub name_chars: Option<usize>,
    pub value: Option<String>,
    /// The full length, if `value` is only its start. `get_text` gives the rest.
    pub value_chars: Option<usize>,
    pub states: Vec<String>,
    /// In the window.
    pub area: Option<Rect>,
    pub actions: Vec<String>,
}

#[rustfmt::skip]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ElementRole {
    Button, Toggle, Checkbox, Radio, Link, Tab, Menu, MenuItem, Item, Row, Cell, Header,
    Field, Password, Combo, Spin, Slider, Scrollbar, Terminal,
    Text, Heading, Image, Progress, Canvas,
    Window, Dialog, FileDialog, Document, List, Table, Tree, Tabs, MenuBar, Toolbar, Scroller,
    #[default]
    Group,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct TextParams {
    #[serde(flatten)]
    pub which: WhichDocument,
    /// Gives only the lines that contain this, in any letter case.
    #[schemars(length(max = 1000))]
    pub containing: Option<String>,
    #[serde(flatten)]
    pub paging: Paging,
}

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
pub struct Paging {
    /// How many characters to skip: an earlier page's `next_offset`.
    #[serde(default)]
    pub offset: u32,
    /// How many characters at most.
    #[serde(default = "default_page_chars")]
    #[schemars(range(min = 1, max = 1_000_000))]
    pub max_chars: usize,
}

fn default_page_chars() -> usize {
    20_000
}

/// A part of a text. Offsets and lengths count characters.
#[skip_serializing_none]
#[derive(Debug, PartialEq, Serialize, JsonSchema)]
pub struct TextPage {
    pub text: String,
    /// Of all that could be read.
    pub total_chars: usize,
    /// Where the next page begins, while more remains.
    pub next_offset: Option<usize>,
    /// The app holds more than could be read, or is still loading it.
    pub incomplete: Option<bool>,
    /// Headers, footers, footnotes and text boxes are left out. Each is an element while in view.
    pub body_only: Option<bool>,
    pub window: u32,
    /// The element read.
    pub element: u32,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct TargetParams {
    /// Such as "the Send button".
    pub target: Option<String>,
    /// Up to 8, in place of `target`.
    pub targets: Option<Vec<String>>,
    /// Its id, or a part of its title or app. Without this, the window in front.
    pub window: Option<IdOrText>,
}

/// Where the targets are.
#[derive(Serialize, JsonSchema)]
pub struct TargetMatches {
    /// One for each target, in order.
    pub targets: Vec<FindResult>,
    pub window: u32,
}

/// Where a described thing is. Without a point or an element if it was not found.
#[skip_serializing_none]
#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct FindResult {
    pub found: bool,
    pub target: String,
    /// `tree` or `vision`.
    pub by: Option<String>,
    pub element: Option<u32>,
    /// In the window. Absent for an element that is scrolled out of view.
    pub point: Option<Point>,
    /// What was found, in the tree's words or the model's.
    pub label: Option<String>,
    /// The model's own guess.
    pub confidence: Option<f64>,
    pub why_not: Option<String>,
    /// The outline's lines of the first few, if several fit.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<String>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct WaitForParams {
    /// Its id, or a part of its title or app. Without this, the window in front.
    pub window: Option<IdOrText>,
    #[serde(flatten)]
    pub element: ElementFilter,
    /// In place of the filters: a control by its whole name, such as "the Save button".
    #[schemars(length(max = 400))]
    pub target: Option<String>,
    /// A state that the element must have, such as `checked`, or lack, such as `not disabled`.
    pub state: Option<String>,
    /// Waits until there is no such window or element.
    #[serde(default)]
    pub gone: bool,
    /// How long to wait.
    #[serde(default = "default_wait_for_timeout")]
    #[schemars(range(max = 60_000))]
    pub timeout_ms: u16,
}

fn default_wait_for_timeout() -> u16 {
    5000
}

/// What was waited for. Empty when waiting with `gone`.
#[skip_serializing_none]
#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Observation {
    pub window: Option<u32>,
    pub element: Option<u32>,
    /// The element's line of the outline.
    pub line: Option<String>,
}
