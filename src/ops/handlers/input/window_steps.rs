//! Turns the parameters of each operation that works in a window into a task. Pure.

use super::steps::InputStep;
use crate::desktop::{DesktopTask, ElementTarget, FileDialogMode, FileDialogTask};
use crate::helm::InputOp;
use crate::ops::handlers::targets::{self, parse_optional_window, parse_window};
use crate::ops::handlers::*;

fn task_step(task: DesktopTask) -> OpResult<InputStep> {
    Ok(InputStep { task, ..InputStep::default() })
}

type ToStep<T> = fn(T) -> OpResult<InputStep>;

pub fn in_window<T>(placed: InWindow<T>, to_step: ToStep<T>) -> OpResult<InputStep> {
    at_target(AtTarget { placed, target: None }, to_step)
}

pub fn at_target<T>(
    AtTarget { placed, target }: AtTarget<T>,
    to_step: ToStep<T>,
) -> OpResult<InputStep> {
    let target = target.map(targets::parse_target).transpose()?;
    let step = to_step(placed.what)?;
    let window = parse_optional_window(placed.window)?;
    if target.is_some() && matches!(step.ops[..], [InputOp::MoveTo(..), ..]) {
        return Err(OpError::invalid("target", "give a target or a point, not both"));
    }
    let is_placed = window.is_some() || target.is_some();
    let task = if is_placed {
        DesktopTask::Input { window, target, raise: placed.raise }
    } else {
        DesktopTask::GlobalInput
    };
    Ok(InputStep { task, ..step })
}

pub fn activate_window(params: ActivateParams) -> OpResult<InputStep> {
    task_step(DesktopTask::Activate(parse_window(params.window)?))
}

impl ClickOptions {
    fn into_step(
        self,
        window: Option<IdOrText>,
        targets: Vec<ElementTarget>,
    ) -> OpResult<InputStep> {
        let window = parse_optional_window(window)?;
        let button = self.button;
        let count = self.count.into();
        task_step(DesktopTask::Click { window, targets, button, count })
    }
}

pub fn click_element(params: ClickElementParams) -> OpResult<InputStep> {
    params.clicks.into_step(params.which.window, vec![ElementTarget::Element(params.which.element)])
}

pub fn click_target(params: ClickTargetParams) -> OpResult<InputStep> {
    let targets = params.what.targets()?.into_iter().map(ElementTarget::Description).collect();
    params.clicks.into_step(params.what.window, targets)
}

pub fn set_value(params: SetValueParams) -> OpResult<InputStep> {
    let value = match params.value {
        Value::String(text) => text,
        plain @ (Value::Bool(_) | Value::Number(_)) => plain.to_string(),
        other => return Err(OpError::wrong_type("value", "string, number or boolean", &other)),
    };
    let ElementId { element, window } = params.which;
    task_step(DesktopTask::SetValue { window: parse_optional_window(window)?, element, value })
}

pub fn secondary_action(params: SecondaryActionParams) -> OpResult<InputStep> {
    let ElementId { element, window } = params.which;
    task_step(DesktopTask::SecondaryAction {
        window: parse_optional_window(window)?,
        element,
        action: params.action,
    })
}

pub fn dialog_step(params: DialogPath, mode: FileDialogMode) -> OpResult<InputStep> {
    task_step(DesktopTask::FileDialog(FileDialogTask {
        window: parse_window(params.window)?,
        path: params.path,
        mode,
    }))
}

pub fn wait_for(params: WaitForParams) -> OpResult<InputStep> {
    task_step(DesktopTask::Wait(params.into_condition()?))
}
