//! Windows, and the apps that can be started.

use std::path::PathBuf;
use std::time::Duration;

use super::InputResult;
use crate::geometry::{Point, Rect};

/// The system's window id. A closed window's id may be reused.
pub type WindowId = u64;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum WindowKind {
    #[default]
    Normal,
    Dialog,
    Menu,
    /// A list of choices or a tooltip.
    Popup,
    /// What an app shows while it starts.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux reports it"))]
    Splash,
    /// A panel, a notification or the desktop itself.
    Shell,
}

impl WindowKind {
    pub fn is_popup(self) -> bool {
        matches!(self, WindowKind::Menu | WindowKind::Popup)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Window {
    pub id: WindowId,
    pub kind: WindowKind,
    pub title: String,
    pub app: String,
    pub pid: Option<u32>,
    pub executable: Option<String>,
    /// The bounds with the title bar, without the shadow.
    pub area: Rect,
    /// The part that the app draws.
    pub content: Rect,
    /// The bounds with the shadow, if the app draws that itself.
    pub surface: Option<Rect>,
    /// False if minimized or on another workspace.
    pub is_shown: bool,
    /// From 1. `None` if it is on all of them, or the system does not say.
    pub workspace: Option<u32>,
    pub is_minimized: bool,
    /// On sway, whether it is fullscreen. Always false on macOS.
    pub is_maximized: bool,
    pub is_modal: bool,
    pub owner: Option<WindowId>,
    pub has_focus: bool,
    /// The bounds of its open menus, which receive the keyboard input.
    pub menus: Vec<Rect>,
    /// The system does not report its position, so its bounds are meaningless.
    pub is_position_unknown: bool,
    /// Its process has more rights than ours, so the system drops software input to it.
    pub is_elevated: bool,
    /// Its process only draws the frame, and hosts other apps too.
    pub is_hosted: bool,
}

impl Window {
    /// Whether it is the overlay, which covers nothing as far as agents can tell.
    #[cfg_attr(target_os = "macos", allow(dead_code, reason = "macOS leaves it out earlier"))]
    pub fn is_own(&self) -> bool {
        self.pid == Some(std::process::id()) && self.title.is_empty() && !self.has_focus
    }

    /// The executable's file name. Empty if it is not known.
    pub fn program_name(&self) -> &str {
        file_name(self.executable.as_deref().unwrap_or_default())
    }
}

/// The last part of a path of any system.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// Makes an id for a window that the system identifies by something other than a number.
#[cfg(target_os = "linux")]
pub fn hash_window_id(name: impl std::hash::Hash) -> WindowId {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    BuildHasherDefault::<DefaultHasher>::new().hash_one(name)
}

/// Fills in the focused window's `menus` from the open menus of its process.
pub fn attach_open_menus(windows: &mut [Window]) {
    if let Some(front) = windows.iter().position(|window| window.has_focus) {
        let own =
            windows.iter().filter(|it| it.kind == WindowKind::Menu && it.pid == windows[front].pid);
        windows[front].menus = own.map(|menu| menu.area).collect();
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WindowChange {
    /// Neither minimized nor maximized.
    Restore,
    Maximize,
    Minimize,
    /// The new value of `Window::area`.
    Area(Rect),
    /// As its close button would: the app may ask first, or refuse.
    Close,
}

/// Runs a menu item that has been looked up.
pub type MenuCommand = Box<dyn FnOnce() -> InputResult>;

pub trait WindowSystem {
    /// If false, no window has a position, and some may not be listed at all.
    fn knows_positions(&self) -> bool {
        true
    }

    /// If false, a dialog may be modal although its window does not say so.
    fn knows_modal_dialogs(&self) -> bool {
        true
    }

    /// The frontmost first.
    fn windows(&mut self) -> InputResult<Vec<Window>>;

    /// Which of the windows last listed a click there would reach, or the id of a newer one.
    fn window_at(&mut self, point: Point) -> InputResult<Option<WindowId>>;

    /// Whether a click there would only raise the window. `None` if its app cannot be asked.
    fn is_title_bar(&mut self, _window: WindowId, _point: Point) -> InputResult<Option<bool>> {
        Ok(None)
    }

    /// A value that changes whenever the keyboard focus does, and is cheap to read.
    fn focus_token(&mut self) -> InputResult<u64>;

    /// For each window, whether its app responds in time. `None` if it cannot be asked.
    fn ping(&mut self, windows: &[&Window], timeout: Duration) -> InputResult<Vec<Option<bool>>>;

    /// Requests that the window be restored, raised and focused, without waiting for it.
    fn activate(&mut self, window: WindowId) -> InputResult;

    /// Requests the change, without waiting for it.
    fn change(&mut self, window: &Window, change: WindowChange) -> InputResult;

    /// A way to run the menu bar's item without opening a menu, if the app publishes one.
    fn menu_command(
        &mut self,
        _window: WindowId,
        _path: &[String],
    ) -> InputResult<Option<MenuCommand>> {
        Ok(None)
    }

    /// Captures a window, including the `hidden` parts that the screen does not show.
    fn capture_covered(&mut self, window: &Window, hidden: &[Rect]) -> InputResult<Vec<u8>>;

    /// Waits for a window to open, close or take the focus, and returns whether one did. A
    /// connection used for this must not also be used to ping or activate.
    fn wait_for_change(&mut self, timeout: Duration) -> InputResult<bool>;

    /// Whether `wait_for_change` notices every change of focus now, so that none has to be polled for.
    fn announces_focus(&mut self) -> InputResult<bool> {
        Ok(false)
    }

    /// Whether a screen locker covers the screen and has grabbed the keyboard.
    fn is_lock_screen_shown(&mut self) -> InputResult<bool>;
}

/// An entry of the system's app menu.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct InstalledApp {
    pub id: String,
    pub name: String,
    pub command: Vec<String>,
    /// The app name that its windows report, if the entry gives one.
    pub window_class: Option<String>,
    /// Its working directory, if the entry gives one.
    pub working_dir: Option<PathBuf>,
    pub file_arg_slot: Option<FileArgSlot>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FileArgSlot {
    pub arg_index: usize,
    /// The byte offset in that word at which to insert one file. If `None`, all go before the word.
    pub byte_offset: Option<usize>,
}

impl InstalledApp {
    pub fn with_files(mut self, mut files: Vec<String>) -> InstalledApp {
        match self.file_arg_slot {
            Some(FileArgSlot { arg_index: word, byte_offset: None }) => {
                _ = self.command.splice(word..word, files)
            }
            slot => {
                if let Some(FileArgSlot { arg_index: word, byte_offset: Some(at) }) =
                    slot.filter(|_| !files.is_empty())
                    && let Some(word) = self.command.get_mut(word)
                {
                    word.insert_str(at, &files.remove(0));
                }
                self.command.extend(files)
            }
        }
        self
    }
}
