//! Enters a path in a file dialog, and checks whether the dialog accepted it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::TaskRunner;
use super::nautilus::is_nautilus_dialog;
use super::target::ResolvedElement;
use crate::api::{ElementRole, ErrorReason, Overwrite};
use crate::desktop::DesktopResult;
use crate::desktop::outline::quoted;
use crate::desktop::snapshot::{NumberedWindow, WindowSelector};
use crate::desktop::view::TreeView;
use crate::keys::Button;
use crate::platform::{Element, ElementStates, RefreshScope, WindowKind};

const OPEN_TIMEOUT: Duration = Duration::from_secs(5);
const FIELD_TIMEOUT: Duration = Duration::from_secs(2);
/// GTK ignores Enter while it is still loading the folder that was entered.
const SETTLE_DELAY: Duration = Duration::from_millis(250);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, PartialEq)]
pub enum FileDialogMode {
    File,
    Folder,
    Save(Overwrite),
}

#[derive(Clone)]
pub struct FileDialogTask {
    /// `None` waits for a file dialog to come to the front.
    pub window: Option<WindowSelector>,
    pub path: PathBuf,
    pub mode: FileDialogMode,
}

fn check_path(path: &Path, mode: FileDialogMode) -> DesktopResult<()> {
    let problem = match mode {
        _ if !path.is_absolute() => "is relative; give the whole path",
        FileDialogMode::File if !path.is_file() => "is not a file",
        FileDialogMode::Folder if !path.is_dir() => "is not a folder",
        FileDialogMode::Save(_) if path.is_dir() => "is a folder; add the file's name",
        FileDialogMode::Save(_) if !path.parent().is_some_and(Path::is_dir) => {
            "is in a folder that does not exist"
        }
        FileDialogMode::Save(Overwrite::Refuse) if path.exists() => {
            "exists; set `overwrite` to `replace`, or choose another name"
        }
        _ => return Ok(()),
    };
    Err(ErrorReason::Unfit
        .with_message(format!("{} {problem}", quoted(&path.to_string_lossy(), 300))))
}

fn usable_elements(view: &TreeView) -> impl Iterator<Item = (u32, &Element)> {
    let usable = |it: &Element| {
        !it.states
            .intersects(ElementStates::HIDDEN | ElementStates::DISABLED | ElementStates::READONLY)
    };
    view.numbered_elements()
        .filter(move |(.., element)| usable(element))
        .map(|(_, number, element)| (number, element))
}

fn has_any_name(element: &Element, names: &[&str]) -> bool {
    names.contains(&element.name.to_lowercase().replace(['&', '_', ':'], "").trim())
}

/// A file dialog that has no such role lists entries, and shows the path of their folder.
pub fn is_file_dialog(window: &NumberedWindow, view: &TreeView) -> bool {
    let has = |fits: &dyn Fn(&Element) -> bool| view.tree.elements.iter().any(fits);
    let is_folder = |text: &str| {
        // Windows puts a label before the path.
        let path = Path::new(text.split_once(": ").map_or(text, |it| it.1));
        path.is_absolute() && path.is_dir()
    };
    let shows_folder = |it: &Element| {
        let is_chooser = matches!(it.role, ElementRole::Combo | ElementRole::Toolbar);
        is_chooser && (is_folder(&it.name) || it.value.as_deref().is_some_and(is_folder))
    };
    is_nautilus_dialog(window)
        || has(&|it| it.role == ElementRole::FileDialog)
        || (window.kind == WindowKind::Dialog
            && has(&|it| {
                shows_folder(it)
                    || has_any_name(
                        it,
                        &["file name", "directory", "files", "create folder", "other locations"],
                    )
            })
            && has(&|it| it.role.is_table()))
}

/// The button that confirms an overwrite. GTK puts it last. Elsewhere the other button is the
/// dialog's own Cancel, or has the focus.
fn confirm_button(prompt: &TreeView, dialog: &TreeView) -> Option<u32> {
    let mut buttons: Vec<_> =
        usable_elements(prompt).filter(|it| it.1.role == ElementRole::Button).collect();
    if let Some(named) =
        buttons.iter().find(|it| has_any_name(it.1, &["replace", "overwrite", "yes"]))
    {
        return Some(named.0);
    } else if buttons.len() != 2 {
        return None;
    } else if dialog.tree.elements.iter().any(|it| it.role == ElementRole::FileDialog) {
        return Some(buttons[1].0);
    }
    buttons.retain(|it| {
        !dialog
            .tree
            .elements
            .iter()
            .any(|own| own.role == ElementRole::Button && own.name == it.1.name)
    });
    if buttons.len() == 2 {
        buttons.retain(|it| !it.1.states.contains(ElementStates::FOCUSED));
    }
    buttons.pop().filter(|_| buttons.is_empty()).map(|it| it.0)
}

fn path_field(view: &TreeView) -> Option<u32> {
    let fields = || usable_elements(view).filter(|(_, it)| it.role == ElementRole::Field);
    let named = fields().find(|(_, it)| has_any_name(it, &["file name", "name", "directory"]));
    named
        .or_else(|| fields().find(|(_, it)| it.states.contains(ElementStates::FOCUSED)))
        .map(|field| field.0)
}

impl TaskRunner<'_> {
    pub(super) fn fill_file_dialog(
        &mut self,
        FileDialogTask { window, path, mode }: &FileDialogTask,
    ) -> DesktopResult<()> {
        check_path(path, *mode)?;
        let selector = match window {
            Some(selector) => selector.clone(),
            None => match self.wait_for_file_dialog()? {
                Some(number) => WindowSelector::Number(number),
                None if self.turn.is_simulated() => return Ok(()),
                None => {
                    return Err(
                        ErrorReason::NoWindow.with_message("no file dialog that shows its controls is in front; open one first, or use a screenshot and points")
                    );
                }
            },
        };
        let dialog = self.window_for_input(&selector)?;
        if !is_file_dialog(&dialog, &*self.session.read_tree(&dialog, RefreshScope::Visible)?) {
            return Err(ErrorReason::Unfit.with_message(format!("{dialog} is no file dialog")));
        } else if self.turn.is_simulated() {
            return Ok(());
        }
        let dialog = self.raise(&dialog, None)?;
        let before = self.capture_baseline(&dialog, false)?;
        let existed = path.exists();
        let replaces = existed && *mode == FileDialogMode::Save(Overwrite::Replace);
        if is_nautilus_dialog(&dialog) {
            self.choose_in_nautilus(&dialog, path, matches!(mode, FileDialogMode::Save(_)))?;
            if replaces {
                self.press_last_button(&dialog, true)?;
            }
            self.wait_for_close_or_prompt(&dialog, None)?;
        } else {
            self.enter_path(&dialog, path, replaces)?;
        }
        self.record_changes(before.without_waiting(), None)?;
        let is_closed = self.refresh_window(&dialog).is_err();
        self.effect.dialog_closed = Some(is_closed);
        if is_closed || *mode == FileDialogMode::Save(Overwrite::Ask) && existed {
            return Ok(());
        }
        self.check_no_dialog(&dialog)?;
        Err(ErrorReason::NotTaken
            .with_message(format!("{dialog} did not take the path, and is still open")))
    }

    fn enter_path(
        &mut self,
        dialog: &NumberedWindow,
        path: &Path,
        replaces: bool,
    ) -> DesktopResult<()> {
        let field = self.open_path_field(dialog)?;
        self.apply_value(&field, &path.to_string_lossy())?;
        // A list of completions may be open, which passes Enter on to the field.
        if !field.states.contains(ElementStates::FOCUSED)
            || self.refresh_window(dialog)?.menus.is_empty()
        {
            self.focus(&field)?;
        }
        self.turn.pause(SETTLE_DELAY)?;
        self.press_chords(dialog, &["enter"])?;
        let mut question = self.wait_for_close_or_prompt(dialog, None)?;
        if let Some(asking) = question.take_if(|_| replaces) {
            let yes = |runner: &mut Self| {
                let Ok(view) = runner.session.read_tree(&asking, RefreshScope::Changed) else {
                    return Ok(None);
                };
                Ok(confirm_button(&view, &field.view))
            };
            if let Some(button) = self.poll(FIELD_TIMEOUT, yes)? {
                self.enabled_element(&asking, button)
                    .and_then(|it| self.click(&it, Button::Left, 1))?;
                self.wait_for_close_or_prompt(dialog, Some(asking.number))?;
            }
        }
        Ok(())
    }

    fn wait_for_file_dialog(&mut self) -> DesktopResult<Option<u32>> {
        self.poll(OPEN_TIMEOUT, |runner| {
            let snapshot = runner.session.snapshot_if_unlocked()?;
            let mut front =
                snapshot.listed().filter(|it| it.has_focus && it.kind == WindowKind::Dialog);
            let is_one = |it: &&NumberedWindow| {
                runner
                    .session
                    .read_tree(it, RefreshScope::Visible)
                    .is_ok_and(|view| is_file_dialog(it, &view))
            };
            Ok(front.find(is_one).map(|it| it.number))
        })
    }

    fn open_path_field(&mut self, dialog: &NumberedWindow) -> DesktopResult<ResolvedElement> {
        let check = |runner: &mut Self| {
            Ok(path_field(&*runner.session.read_tree(dialog, RefreshScope::Changed)?))
        };
        if check(self)?.is_none() {
            // Not Ctrl+L: after that, GTK still returns the selection from its recent files list.
            self.press_chords(dialog, &["/"])?;
        }
        let none =
            || ErrorReason::Unfit.with_message(format!("{dialog} offers no field for a path"));
        let field = self.poll(FIELD_TIMEOUT, check)?.ok_or_else(none)?;
        self.read_element(dialog, field)
    }

    /// Waits until the dialog closes or opens a new prompt, and returns that prompt's window.
    fn wait_for_close_or_prompt(
        &mut self,
        dialog: &NumberedWindow,
        answered: Option<u32>,
    ) -> DesktopResult<Option<NumberedWindow>> {
        let check = |runner: &mut Self| {
            let snapshot = runner.session.snapshot()?;
            let Some(dialog) = snapshot.by_id(dialog.id) else { return Ok(Some(None)) };
            // On sway, neither the compositor nor Qt says that its prompt is modal.
            let focused = || snapshot.dialogs_of(dialog).find(|it| it.has_focus);
            Ok(runner
                .session
                .blocking_dialog(&snapshot, dialog)
                .or_else(focused)
                .filter(|it| Some(it.number) != answered)
                .cloned()
                .map(Some))
        };
        Ok(self.poll(CLOSE_TIMEOUT, check)?.flatten())
    }
}
