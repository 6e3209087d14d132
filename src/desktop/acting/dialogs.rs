//! Enters a path in a file dialog, and checks whether the dialog accepted it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Worker;
use super::aiming::Control;
use crate::api::{Overwrite, Reason, Role};
use crate::desktop::Outcome;
use crate::desktop::outline::quoted;
use crate::desktop::survey::{Seen, Which};
use crate::desktop::view::View;
use crate::keys::Button;
use crate::platform::{Element, Kind, Reread, States};

const FIELD_WITHIN: Duration = Duration::from_secs(2);
/// GTK ignores Enter while it is still loading the folder that was entered.
const SETTLE: Duration = Duration::from_millis(250);
const CLOSED_WITHIN: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, PartialEq)]
pub enum Pick {
    File,
    Folder,
    Save(Overwrite),
}

#[derive(Clone)]
pub struct Picking {
    pub window: Which,
    pub path: PathBuf,
    pub pick: Pick,
}

fn check_path(path: &Path, pick: Pick) -> Outcome<()> {
    let problem = match pick {
        _ if !path.is_absolute() => "is relative; give the whole path",
        Pick::File if !path.is_file() => "is not a file",
        Pick::Folder if !path.is_dir() => "is not a folder",
        Pick::Save(_) if path.is_dir() => "is a folder; add the file's name",
        Pick::Save(_) if !path.parent().is_some_and(Path::is_dir) => {
            "is in a folder that does not exist"
        }
        Pick::Save(Overwrite::Refuse) if path.exists() => {
            "exists; set `overwrite` to `replace`, or choose another name"
        }
        _ => return Ok(()),
    };
    Err(Reason::Unfit.because(format!("{} {problem}", quoted(&path.to_string_lossy(), 300))))
}

fn shown(view: &View) -> impl Iterator<Item = (u32, &Element)> {
    let usable =
        |it: &Element| !it.states.intersects(States::HIDDEN | States::DISABLED | States::READONLY);
    view.listed()
        .filter(move |(.., element)| usable(element))
        .map(|(_, number, element)| (number, element))
}

fn is_called(element: &Element, names: &[&str]) -> bool {
    names.contains(&element.name.to_lowercase().replace(['&', '_', ':'], "").trim())
}

/// Only GTK 3 reports a file dialog role. Others are recognized by their English labels.
fn is_file_dialog(window: &Seen, view: &View) -> bool {
    let has = |fits: &dyn Fn(&Element) -> bool| view.tree.elements.iter().any(fits);
    has(&|it| it.role == Role::FileDialog)
        || (window.kind == Kind::Dialog
            && has(&|it| is_called(it, &["file name", "directory", "files", "create folder"]))
            && has(&|it| matches!(it.role, Role::List | Role::Table | Role::Tree)))
}

fn path_field(view: &View) -> Option<u32> {
    let fields = || shown(view).filter(|(_, it)| it.role == Role::Field);
    let named = fields().find(|(_, it)| is_called(it, &["file name", "name", "directory"]));
    named
        .or_else(|| fields().find(|(_, it)| it.states.contains(States::FOCUSED)))
        .map(|field| field.0)
}

impl Worker<'_> {
    pub(super) fn pick(&mut self, Picking { window, path, pick }: &Picking) -> Outcome<()> {
        check_path(path, *pick)?;
        let dialog = self.ready(window)?;
        if !is_file_dialog(&dialog, &*self.desk.view(&dialog, Reread::Shown)?) {
            return Err(Reason::Unfit.because(format!("{dialog} is no file dialog")));
        } else if self.hands.is_simulated() {
            return Ok(());
        }
        let dialog = self.raise(&dialog, None)?;
        let before = self.look_before(&dialog, false)?;
        let existed = path.exists();
        let field = self.open_field(&dialog)?;
        self.give(&field, &path.to_string_lossy())?;
        self.focus(&field)?;
        self.hands.pause(SETTLE)?;
        self.press(&dialog, &["enter"])?;
        let mut question = self.await_answer(&dialog, None)?;
        if let Some(asking) =
            question.take_if(|_| existed && *pick == Pick::Save(Overwrite::Replace))
        {
            let yes = |worker: &mut Self| {
                let Ok(view) = worker.desk.view(&asking, Reread::Announced) else {
                    return Ok(None);
                };
                let mut buttons = shown(&view).filter(|(_, it)| it.role == Role::Button);
                Ok(buttons
                    .find(|(_, it)| is_called(it, &["replace", "overwrite", "yes"]))
                    .map(|it| it.0))
            };
            if let Some(button) = self.poll(FIELD_WITHIN, yes)? {
                self.usable(&asking, button).and_then(|it| self.click(&it, Button::Left, 1))?;
                self.await_answer(&dialog, Some(asking.number))?;
            }
        }
        self.observe(before.without_waiting(), None)?;
        self.effect.dialog_closed = Some(self.reread(&dialog).is_err());
        Ok(())
    }

    fn open_field(&mut self, dialog: &Seen) -> Outcome<Control> {
        let look =
            |worker: &mut Self| Ok(path_field(&*worker.desk.view(dialog, Reread::Announced)?));
        if look(self)?.is_none() {
            // Not Ctrl+L: after that, GTK still returns the selection from its recent files list.
            self.press(dialog, &["/"])?;
        }
        let none = || Reason::Unfit.because(format!("{dialog} offers no field for a path"));
        let field = self.poll(FIELD_WITHIN, look)?.ok_or_else(none)?;
        self.control(dialog, field)
    }

    /// Waits until the dialog closes or opens a new prompt, and returns that prompt's window.
    fn await_answer(&mut self, dialog: &Seen, answered: Option<u32>) -> Outcome<Option<Seen>> {
        let look = |worker: &mut Self| {
            let survey = worker.desk.survey()?;
            let Some(dialog) = survey.by_id(dialog.id) else { return Ok(Some(None)) };
            Ok(survey.blocker(dialog).filter(|it| Some(it.number) != answered).cloned().map(Some))
        };
        Ok(self.poll(CLOSED_WITHIN, look)?.flatten())
    }
}
