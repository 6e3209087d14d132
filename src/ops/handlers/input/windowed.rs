//! The parameters of each step that works in a window, and the task that it stands for. Pure.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::steps::{IntoStep, Step, default};
use crate::desktop::{Overwrite, Pick, Picking, Target, Task};
use crate::helm::Gesture;
use crate::ops::handlers::naming::{self, Described, Wanted, maybe_window, window};
use crate::ops::{OpError, OpResult};
use crate::platform::Button;

fn task(task: Task) -> OpResult<Step> {
    Ok(Step { task, ..Step::default() })
}

#[derive(Deserialize, JsonSchema)]
pub struct Placed<T> {
    #[serde(flatten)]
    what: T,
    /// A window's id, or a part of its title or app. Input then goes to it alone, points count from its corner, and the result says what changed.
    window: Option<Value>,
    /// Brings that window to the front first, if need be.
    #[serde(default = "crate::ops::handlers::yes")]
    raise: bool,
}

impl<T: IntoStep> Placed<T> {
    fn aimed_at(self, target: Option<Target>) -> OpResult<Step> {
        let (step, window) = (self.what.into_step()?, maybe_window(self.window)?);
        if target.is_some() && matches!(step.gestures[..], [Gesture::MoveTo(..), ..]) {
            return Err(OpError::invalid("target", "give a target or a point, not both"));
        }
        let is_placed = window.is_some() || target.is_some();
        let task =
            if is_placed { Task::Input { window, target, raise: self.raise } } else { Task::Plain };
        Ok(Step { task, ..step })
    }
}

impl<T: IntoStep> IntoStep for Placed<T> {
    fn into_step(self) -> OpResult<Step> {
        self.aimed_at(None)
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Aimed<T> {
    #[serde(flatten)]
    placed: Placed<T>,
    /// An element's number, or a description such as "the Name field", to go to first.
    target: Option<Value>,
}

impl<T: IntoStep> IntoStep for Aimed<T> {
    fn into_step(self) -> OpResult<Step> {
        self.placed
            .aimed_at(self.target.filter(|it| !it.is_null()).map(naming::target).transpose()?)
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Activate {
    /// Its id, or a part of its title or app.
    window: Value,
}

impl IntoStep for Activate {
    fn into_step(self) -> OpResult<Step> {
        task(Task::Activate(window(self.window)?))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct OfWindow {
    /// Its number in the outline.
    element: u32,
    /// Refuses the element unless it is in this window.
    window: Option<Value>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Clicks {
    /// Which button.
    #[serde(default)]
    button: Button,
    /// 2 for a double click.
    #[serde(default = "default::<1>")]
    #[schemars(range(min = 1, max = 3))]
    count: u16,
}

impl Clicks {
    fn on(self, window: Option<Value>, targets: Vec<Target>) -> OpResult<Step> {
        let (window, button, count) = (maybe_window(window)?, self.button, self.count.into());
        task(Task::Click { window, targets, button, count })
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct ClickElement {
    #[serde(flatten)]
    which: OfWindow,
    #[serde(flatten)]
    clicks: Clicks,
}

impl IntoStep for ClickElement {
    fn into_step(self) -> OpResult<Step> {
        self.clicks.on(self.which.window, vec![Target::Element(self.which.element)])
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct ClickTarget {
    #[serde(flatten)]
    what: Described,
    #[serde(flatten)]
    clicks: Clicks,
}

impl IntoStep for ClickTarget {
    fn into_step(self) -> OpResult<Step> {
        let targets = self.what.targets()?.into_iter().map(Target::Described).collect();
        self.clicks.on(self.what.window, targets)
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct SetValue {
    #[serde(flatten)]
    which: OfWindow,
    /// A field's text, a number, a combo box's choice, or true or false for a check box.
    value: Value,
}

impl IntoStep for SetValue {
    fn into_step(self) -> OpResult<Step> {
        let value = match self.value {
            Value::String(text) => text,
            plain @ (Value::Bool(_) | Value::Number(_)) => plain.to_string(),
            other => return Err(OpError::wrong_type("value", "string, number or boolean", &other)),
        };
        let OfWindow { element, window } = self.which;
        task(Task::SetValue { window: maybe_window(window)?, element, value })
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Secondary {
    #[serde(flatten)]
    which: OfWindow,
    /// focus, select, expand, collapse, scroll_into_view, scroll_up, _down, _left or _right, or one of the element's own `actions`.
    #[schemars(length(max = 80))]
    action: String,
}

impl IntoStep for Secondary {
    fn into_step(self) -> OpResult<Step> {
        let OfWindow { element, window } = self.which;
        task(Task::Secondary { window: maybe_window(window)?, element, action: self.action })
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Choose<const FOLDER: bool> {
    /// The dialog's id, or a part of its title.
    window: Value,
    /// The whole path.
    #[schemars(length(max = 4096))]
    path: PathBuf,
}

impl<const FOLDER: bool> Choose<FOLDER> {
    fn to(self, pick: Pick) -> OpResult<Step> {
        task(Task::Pick(Picking { window: window(self.window)?, path: self.path, pick }))
    }
}

impl<const FOLDER: bool> IntoStep for Choose<FOLDER> {
    fn into_step(self) -> OpResult<Step> {
        self.to(if FOLDER { Pick::Folder } else { Pick::File })
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct SaveAs {
    #[serde(flatten)]
    file: Choose<false>,
    /// If the file exists: refuse, leave the app's question open, or answer it.
    #[serde(default)]
    overwrite: Overwrite,
}

impl IntoStep for SaveAs {
    fn into_step(self) -> OpResult<Step> {
        self.file.to(Pick::Save(self.overwrite))
    }
}

impl IntoStep for Wanted {
    fn into_step(self) -> OpResult<Step> {
        task(Task::Wait(self.awaited()?))
    }
}
