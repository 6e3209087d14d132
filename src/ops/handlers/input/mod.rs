//! Keyboard, mouse and window work for agents. Each operation is one step; a sequence is several.

mod outcome;
mod steps;
mod windowed;

use std::time::Duration;

pub use outcome::Done;
use outcome::conclude;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
pub use steps::{Click, Drag, Hold, Hover, Move, Press, Scroll, SetButton, SetKeys, Text};
use steps::{IntoStep, Step};
pub use windowed::{
    Activate, Aimed, Choose, ClickElement, ClickTarget, Placed, SaveAs, Secondary, SetValue,
};

use super::naming::Wanted;
use crate::auth::Scope;
use crate::desktop::{Effect, Guard, Job, Task};
use crate::helm::{Action, Gesture, Report, Route};
use crate::ops::params::{self, Params};
use crate::ops::{Call, Code, OpError, OpResult, find};
use crate::words::{choose_from, shorten};

const MAX_STEPS: usize = 100;
const MAX_DELAY_MS: u64 = 10_000;

type Reader = fn(Params) -> OpResult<Step>;

const STEPS: [(&str, Reader); 21] = [
    ("move_pointer", read::<Placed<Move>>),
    ("click", read::<Placed<Click>>),
    ("hover", read::<Placed<Hover>>),
    ("drag", read::<Placed<Drag>>),
    ("scroll", read::<Aimed<Scroll>>),
    ("button_down", read::<Placed<SetButton<true>>>),
    ("button_up", read::<SetButton<false>>),
    ("key_down", read::<Placed<SetKeys<true>>>),
    ("key_up", read::<SetKeys<false>>),
    ("press_key", read::<Placed<Press>>),
    ("hold_key", read::<Placed<Hold>>),
    ("type_text", read::<Aimed<Text>>),
    ("activate_window", read::<Activate>),
    ("click_element", read::<ClickElement>),
    ("click_target", read::<ClickTarget>),
    ("set_value", read::<SetValue>),
    ("perform_secondary_action", read::<Secondary>),
    ("select_file_in_dialog", read::<Choose<false>>),
    ("select_folder_in_dialog", read::<Choose<true>>),
    ("set_save_path_in_dialog", read::<SaveAs>),
    ("wait_for", read::<Wanted>),
];

#[derive(Deserialize, JsonSchema)]
pub struct Asked<T> {
    #[serde(flatten)]
    what: T,
    /// Insists on this back end.
    backend: Option<Route>,
    #[serde(flatten)]
    how: Rehearsal,
}

#[derive(Deserialize, JsonSchema)]
pub struct Rehearsal {
    /// Checks everything and presses nothing.
    #[serde(default)]
    pub dry_run: bool,
}

async fn carry_out(call: Call, asked: Asked<Vec<Step>>, is_sequence: bool) -> OpResult<Done> {
    let is_plain = asked.what.iter().all(|step| matches!(step.task, Task::Plain));
    if !is_plain && !call.caller.has(Scope::Screen) {
        let message =
            "work in windows needs the `screen` scope too, which this token lacks; ask the person";
        return Err(Code::PermissionDenied.because(message));
    }
    let rehearse = asked.how.dry_run || call.door.dry_run;
    if !rehearse {
        call.keypads.all().iter().for_each(|keypad| keypad.take_back_from_agent());
    }
    let gestures = |step: &Step| {
        // Where a window's points are on the desktop is known only just before.
        let is_known =
            |it: &Gesture| matches!(step.task, Task::Plain) || !matches!(it, Gesture::MoveTo(..));
        let pause = (!step.pause.is_zero()).then_some(Gesture::Wait(step.pause));
        step.gestures.iter().filter(|it| is_known(it)).cloned().chain(pause).collect()
    };
    let steps = asked.what.iter().map(gestures).collect();
    let action = Action { steps, route: asked.backend, rehearse, is_mock: call.door.dry_run };
    let job = |step: &Step| (step.task.clone(), step.gestures.clone(), step.pause);
    let (jobs, mut desk): (Vec<Job>, _) =
        (asked.what.iter().map(job).collect(), call.desktop.desk());
    let alone = |report: Report| (report, Vec::<Effect>::new());
    let (report, effects) = match desk.check_chords(&jobs) {
        Err(failure) => alone(failure.into()),
        Ok(()) if is_plain => {
            alone(call.helm.act(call.agent(), action, Guard::anywhere(desk)).await)
        }
        Ok(()) => {
            let working =
                call.helm.with_turn(call.agent(), action, move |hands| desk.work(hands, jobs));
            working.await.unwrap_or_else(|failure| alone(failure.into()))
        }
    };
    conclude(&asked.what, report, effects, is_sequence)
}

pub async fn run_task(call: Call, task: Task, how: Rehearsal) -> OpResult<Done> {
    carry_out(
        call,
        Asked { what: vec![Step { task, ..Step::default() }], backend: None, how },
        false,
    )
    .await
}

pub async fn perform<T: IntoStep>(call: Call, asked: Asked<T>) -> OpResult<Done> {
    let Asked { what, backend, how } = asked;
    carry_out(call, Asked { what: vec![what.into_step()?], backend, how }, false).await
}

pub async fn release_all(call: Call, how: Rehearsal) -> OpResult<Done> {
    let rehearse = how.dry_run || call.door.dry_run;
    if !rehearse {
        call.helm.release_all(call.agent()).await?;
    }
    Ok(Done::released(rehearse || call.helm.is_dry_run()))
}

#[derive(Deserialize, JsonSchema)]
pub struct Sequence {
    /// Up to 100 of {operation, its parameters, delay_ms}, where delay_ms is a pause afterwards.
    steps: Vec<Params>,
}

pub async fn run_sequence(call: Call, asked: Asked<Sequence>) -> OpResult<Done> {
    let Asked { what: Sequence { steps }, backend, how } = asked;
    if !(1..=MAX_STEPS).contains(&steps.len()) {
        return Err(OpError::invalid("steps", format!("there must be 1 to {MAX_STEPS}")));
    }
    let read = |(index, step): (usize, Params)| {
        read_step(step).map_err(|mut error| {
            error.details["failed_step"] = index.into();
            OpError {
                message: format!("step {index}: {}. Nothing was sent", error.message),
                ..error
            }
        })
    };
    let what = steps.into_iter().enumerate().map(read).collect::<OpResult<_>>()?;
    carry_out(call, Asked { what, backend, how }, true).await
}

fn read<T: IntoStep + DeserializeOwned>(params: Params) -> OpResult<Step> {
    let read = serde_json::from_value::<T>(params.into());
    read.map_err(|error| Code::ValidationInvalidValue.because(error.to_string()))?.into_step()
}

fn read_step(mut given: Params) -> OpResult<Step> {
    // As in a batch, the parameters may also be nested.
    given.get_mut("params").into_iter().for_each(params::unquote);
    if let Some(Value::Object(nested)) = given.get("params").cloned() {
        given.remove("params");
        given.extend(nested);
    }
    let name = given.remove("operation").ok_or_else(|| OpError::missing("operation", "a step"))?;
    let name = name.as_str().unwrap_or_default();
    let reader = STEPS.iter().find(|step| step.0 == name).map(|step| step.1);
    let (read, operation) = reader.zip(find(name)).ok_or_else(|| {
        let hint = choose_from(name, &STEPS.map(|step| step.0));
        OpError::invalid("operation", format!("`{}` cannot be a step; {hint}", shorten(name, 40)))
    })?;
    if let Some(shared) =
        ["dry_run", "backend", "trace"].into_iter().find(|name| given.contains_key(*name))
    {
        return Err(OpError::invalid(
            shared,
            "it holds for the whole sequence; put it beside `steps`",
        ));
    }
    let delay = given.remove("delay_ms").filter(|delay| !delay.is_null()).map(|delay| {
        let wrong = || OpError::invalid("delay_ms", format!("it must be 0 to {MAX_DELAY_MS}"));
        delay.as_u64().filter(|&delay| delay <= MAX_DELAY_MS).ok_or_else(wrong)
    });
    let step = read(params::check(operation, given)?.params)?;
    Ok(Step { pause: Duration::from_millis(delay.transpose()?.unwrap_or(0)), ..step })
}
