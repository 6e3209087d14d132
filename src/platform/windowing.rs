//! Windows, and the apps that can be started.

use std::path::PathBuf;
use std::time::Duration;

use super::InputResult;
use crate::geometry::{Point, Rect};

/// The system's own. It may give a closed window's to a new one.
pub type WindowId = u64;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    #[default]
    Normal,
    Dialog,
    Menu,
    /// A list of choices or a tooltip.
    Popup,
    /// What an app shows while it starts.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux tells of it"))]
    Splash,
    /// A panel, a notification or the desktop itself.
    Furniture,
}

impl Kind {
    pub fn is_popup(self) -> bool {
        matches!(self, Kind::Menu | Kind::Popup)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Window {
    pub id: WindowId,
    pub kind: Kind,
    pub title: String,
    pub app: String,
    pub pid: Option<u32>,
    pub executable: Option<String>,
    /// With its title bar, without its shadow.
    pub area: Rect,
    /// The part that the app draws.
    pub content: Rect,
    /// With its shadow, if the app draws that too.
    pub surface: Option<Rect>,
    /// False if minimized or on another workspace.
    pub is_shown: bool,
    pub is_minimized: bool,
    pub is_modal: bool,
    pub owner: Option<WindowId>,
    pub has_focus: bool,
    /// Where its open menus are. They have the keyboard.
    pub menus: Vec<Rect>,
    /// The system does not say where it is, and its areas mean nothing.
    pub is_unplaced: bool,
    /// Its process has more rights than ours, so the system drops software input to it.
    pub is_elevated: bool,
    /// Its process only draws the frame, as it does for other apps.
    pub is_hosted: bool,
}

/// For a window that the system knows by something other than a number.
#[cfg(target_os = "linux")]
pub fn id_from(name: impl std::hash::Hash) -> WindowId {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    BuildHasherDefault::<DefaultHasher>::new().hash_one(name)
}

/// Gives the window that has the focus the open menus of its process.
pub fn note_menus(windows: &mut [Window]) {
    if let Some(front) = windows.iter().position(|window| window.has_focus) {
        let own = windows.iter().filter(|it| it.kind == Kind::Menu && it.pid == windows[front].pid);
        windows[front].menus = own.map(|menu| menu.area).collect();
    }
}

pub trait Windows {
    /// If not, every window is unplaced, and some may not be listed at all.
    fn knows_places(&self) -> bool {
        true
    }

    /// The frontmost first.
    fn windows(&mut self) -> InputResult<Vec<Window>>;

    /// Which of the windows last listed a click there would reach, or the id of a newer one.
    fn window_at(&mut self, point: Point) -> InputResult<Option<WindowId>>;

    /// Whether a click there would only raise the window. Nothing if its app cannot be asked.
    fn is_title_bar(&mut self, _window: WindowId, _point: Point) -> InputResult<Option<bool>> {
        Ok(None)
    }

    /// Changes whenever the keyboard focus does, and costs little to ask for.
    fn focus_mark(&mut self) -> InputResult<u64>;

    /// For each window, whether its app answers in time. Nothing if it cannot be asked.
    fn responding(&mut self, all: &[&Window], within: Duration) -> InputResult<Vec<Option<bool>>>;

    /// Asks for it to be restored, raised and focused. Does not wait for that.
    fn activate(&mut self, window: WindowId) -> InputResult;

    /// Its pixels, including those in `hidden`, which the screen does not show.
    fn capture_covered(&mut self, window: &Window, hidden: &[Rect]) -> InputResult<Vec<u8>>;

    /// Whether a window came, went or took the focus within that time. A connection that is asked
    /// this must not be asked to ping or activate.
    fn await_change(&mut self, within: Duration) -> InputResult<bool>;

    /// Whether a locker covers the screen and holds the keyboard.
    fn shows_lock(&mut self) -> InputResult<bool>;
}

/// An entry of the system's app menu.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct App {
    pub id: String,
    pub name: String,
    pub command: Vec<String>,
    /// What its windows call their app, if the entry says.
    pub window_class: Option<String>,
    /// Where it is to run, if the entry says.
    pub folder: Option<PathBuf>,
    pub file_slot: Option<FileSlot>,
}

/// Where in an app's command the files to open belong.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FileSlot {
    pub word: usize,
    /// The byte at which one file goes into that word. Otherwise all go before the word.
    pub within: Option<usize>,
}

impl App {
    pub fn opening(mut self, mut files: Vec<String>) -> App {
        match self.file_slot {
            Some(FileSlot { word, within: None }) => _ = self.command.splice(word..word, files),
            slot => {
                if let Some(FileSlot { word, within: Some(at) }) =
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
