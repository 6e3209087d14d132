//! Keyboard and mouse for agents. Each operation is one step; a sequence is several.

mod outcome;
mod steps;

use std::time::Duration;

use outcome::{Done, conclude};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
pub use steps::{Click, Drag, Hold, Hover, Move, Press, Scroll, SetButton, SetKeys, Text};
use steps::{IntoStep, Step};

use crate::helm::{Action, Gesture, Route};
use crate::ops::params::{self, Params};
use crate::ops::{Call, Code, OpError, OpResult};
use crate::words::{choose_from, shorten};

const MAX_STEPS: usize = 100;
const MAX_DELAY_MS: u64 = 10_000;

type Reader = fn(Params) -> OpResult<Step>;

const STEPS: [(&str, Reader); 12] = [
    ("move_pointer", read::<Move>),
    ("click", read::<Click>),
    ("hover", read::<Hover>),
    ("drag", read::<Drag>),
    ("scroll", read::<Scroll>),
    ("button_down", read::<SetButton<true>>),
    ("button_up", read::<SetButton<false>>),
    ("key_down", read::<SetKeys<true>>),
    ("key_up", read::<SetKeys<false>>),
    ("press_key", read::<Press>),
    ("hold_key", read::<Hold>),
    ("type_text", read::<Text>),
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
    dry_run: bool,
}

async fn carry_out(call: Call, asked: Asked<Vec<Step>>, is_sequence: bool) -> OpResult<Done> {
    let steps = asked.what.iter().map(|step| step.gestures.clone()).collect();
    let rehearse = asked.how.dry_run || call.door.dry_run;
    if !rehearse {
        call.keypad.take_back_from_agent();
    }
    let report = call
        .helm
        .act(
            call.agent(),
            Action { steps, route: asked.backend, rehearse, is_mock: call.door.dry_run },
        )
        .await;
    conclude(&asked.what, report, is_sequence)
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
        read_step(&call, step).map_err(|mut error| {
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

fn read_step(call: &Call, mut given: Params) -> OpResult<Step> {
    // As in a batch, the parameters may also be nested.
    if let Some(Value::Object(nested)) = given.get("params").cloned() {
        given.remove("params");
        given.extend(nested);
    }
    let name = given.remove("operation").ok_or_else(|| OpError::missing("operation", "a step"))?;
    let name = name.as_str().unwrap_or_default();
    let reader = STEPS.iter().find(|step| step.0 == name).map(|step| step.1);
    let (read, operation) = reader.zip(call.ops.find(name)).ok_or_else(|| {
        let hint = choose_from(name, &STEPS.map(|step| step.0));
        OpError::invalid("operation", format!("`{}` cannot be a step; {hint}", shorten(name, 40)))
    })?;
    if let Some(shared) = ["dry_run", "backend"].into_iter().find(|name| given.contains_key(*name))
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
    let mut step = read(params::check(operation, given)?.params)?;
    step.gestures
        .extend(delay.transpose()?.map(|delay| Gesture::Wait(Duration::from_millis(delay))));
    Ok(step)
}
