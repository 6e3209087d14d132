//! Turns the parameters of each operation that works in a window into a task. Pure.

use super::steps::Step;
use crate::desktop::{Pick, Picking, Target, Task};
use crate::helm::Gesture;
use crate::ops::handlers::targets::{self, maybe_window, window};
use crate::ops::handlers::*;

fn task(task: Task) -> OpResult<Step> {
    Ok(Step { task, ..Step::default() })
}

type ToStep<T> = fn(T) -> OpResult<Step>;

pub fn in_window<T>(placed: InWindow<T>, to_step: ToStep<T>) -> OpResult<Step> {
    at_target(AtTarget { placed, target: None }, to_step)
}

pub fn at_target<T>(
    AtTarget { placed, target }: AtTarget<T>,
    to_step: ToStep<T>,
) -> OpResult<Step> {
    let target = target.map(targets::target).transpose()?;
    let step = to_step(placed.what)?;
    let window = maybe_window(placed.window)?;
    if target.is_some() && matches!(step.gestures[..], [Gesture::MoveTo(..), ..]) {
        return Err(OpError::invalid("target", "give a target or a point, not both"));
    }
    let is_placed = window.is_some() || target.is_some();
    let task =
        if is_placed { Task::Input { window, target, raise: placed.raise } } else { Task::Plain };
    Ok(Step { task, ..step })
}

pub fn activate_window(params: ActivateParams) -> OpResult<Step> {
    task(Task::Activate(window(params.window)?))
}

impl ClickOptions {
    fn on(self, window: Option<IdOrText>, targets: Vec<Target>) -> OpResult<Step> {
        let window = maybe_window(window)?;
        let button = self.button;
        let count = self.count.into();
        task(Task::Click { window, targets, button, count })
    }
}

pub fn click_element(params: ClickElementParams) -> OpResult<Step> {
    params.clicks.on(params.which.window, vec![Target::Element(params.which.element)])
}

pub fn click_target(params: ClickTargetParams) -> OpResult<Step> {
    let targets = params.what.targets()?.into_iter().map(Target::Described).collect();
    params.clicks.on(params.what.window, targets)
}

pub fn set_value(params: SetValueParams) -> OpResult<Step> {
    let value = match params.value {
        Value::String(text) => text,
        plain @ (Value::Bool(_) | Value::Number(_)) => plain.to_string(),
        other => return Err(OpError::wrong_type("value", "string, number or boolean", &other)),
    };
    let ElementId { element, window } = params.which;
    task(Task::SetValue { window: maybe_window(window)?, element, value })
}

pub fn secondary_action(params: SecondaryActionParams) -> OpResult<Step> {
    let ElementId { element, window } = params.which;
    task(Task::Secondary { window: maybe_window(window)?, element, action: params.action })
}

pub fn pick(params: DialogPath, pick: Pick) -> OpResult<Step> {
    task(Task::Pick(Picking { window: window(params.window)?, path: params.path, pick }))
}

pub fn wait_for(params: WaitForParams) -> OpResult<Step> {
    task(Task::Wait(params.awaited()?))
}
