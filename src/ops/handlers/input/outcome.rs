//! Puts what the helm did, and did not do, into a result or an error. Pure.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use serde_with::skip_serializing_none;

use super::steps::{LeftOut, Step};
use crate::desktop::Effect;
use crate::events::to_json;
use crate::helm::{Cause, Failure, Gesture, Landing, Progress, Report, Route, Snag};
use crate::ops::{Code, OpError, OpResult};
use crate::platform::{InputError, Wait};

const SIMULATED: &str = "this was a dry run, and nothing was pressed";

/// `sent` says that the input went out, not what a program made of it.
#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Sent,
    Simulated,
    NothingHeld,
}

/// What became of an action.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Done {
    outcome: Outcome,
    /// The back end that acted, or would have.
    backend: Option<Route>,
    note: Option<String>,
    #[serde(flatten)]
    step: StepDone,
    /// Of a sequence.
    steps: Option<Vec<StepDone>>,
}

/// What one step did.
#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
pub struct StepDone {
    /// Where the last move to a point ended.
    pointer: Option<Landing>,
    /// Where a drag began.
    start: Option<Landing>,
    /// How many characters were typed.
    chars: Option<usize>,
    /// After a failure: how many more may or may not have been.
    unconfirmed_chars: Option<usize>,
    left_out: Option<LeftOut>,
    /// After a failure: whether the step's key or button had gone down. Absent if nobody can know.
    pressed: Option<bool>,
    #[serde(flatten)]
    effect: Effect,
}

impl Done {
    pub fn released(simulated: bool) -> Done {
        let outcome = if simulated { Outcome::Simulated } else { Outcome::Sent };
        let note = simulated.then(|| SIMULATED.to_owned());
        Done { outcome, backend: None, note, step: StepDone::default(), steps: None }
    }
}

impl StepDone {
    fn new(step: &Step, progress: &Progress, failure: Option<&Cause>) -> StepDone {
        let is_down = |gesture: &Gesture| matches!(gesture, Gesture::Down(_) | Gesture::Tap(_));
        let (failed, was_lost) =
            (failure.is_some(), matches!(failure, Some(Cause::BackEnd(InputError::Lost(_)))));
        let is_drag = matches!(step.gestures[..], [Gesture::MoveTo(..), Gesture::Down(_), ..]);
        let types = matches!(step.gestures[..], [Gesture::Text(_), ..]);
        let mut landings = progress.landings.iter().copied();
        let down = step.gestures.iter().position(is_down).filter(|_| failed);
        let down = down.filter(|&index| !(was_lost && index == progress.gestures_done));
        StepDone {
            start: is_drag.then(|| landings.next()).flatten(),
            pointer: landings.next_back(),
            chars: types.then_some(progress.typed),
            unconfirmed_chars: (types && failed).then_some(progress.unconfirmed),
            left_out: Some(step.left_out).filter(|&it| it != LeftOut::default()),
            pressed: down.map(|index| index < progress.gestures_done),
            effect: Effect::default(),
        }
    }
}

fn left_out_note(steps: &[Step]) -> Option<String> {
    let total = |count: fn(&LeftOut) -> usize| steps.iter().map(|step| count(&step.left_out)).sum();
    let counts: [(usize, _); 3] = [
        (total(|it| it.newlines), "newline"),
        (total(|it| it.tabs), "tab"),
        (total(|it| it.other_controls), "other control character"),
    ];
    let words = |&(count, what): &(usize, &str)| match count {
        0 => None,
        1 => Some(format!("1 {what}")),
        _ => Some(format!("{count} {what}s")),
    };
    let words: Vec<String> = counts.iter().filter_map(words).collect();
    (!words.is_empty()).then(|| format!("left out, since not asked for: {}", words.join(", ")))
}

pub fn conclude(
    steps: &[Step],
    report: Report,
    effects: Vec<Effect>,
    is_sequence: bool,
) -> OpResult<Done> {
    let Report { route: backend, simulated, mut notes, steps: progress, failure } = report;
    let failed = failure.as_ref().and_then(|failure| failure.step).unwrap_or(progress.len());
    let cause = failure.as_ref().map(|failure| &failure.cause);
    let done = |(index, (step, progress))| {
        StepDone::new(step, progress, cause.filter(|_| index == failed))
    };
    let mut done: Vec<StepDone> = steps.iter().zip(&progress).enumerate().map(done).collect();
    let mut effects = effects.into_iter();
    done.iter_mut().zip(&mut effects).for_each(|(step, effect)| step.effect = effect);

    if let Some(failure) = failure {
        // A step that was never begun has surely sent nothing.
        let untouched = |step| StepDone {
            effect: effects.next().unwrap_or_default(),
            ..StepDone::new(step, &Progress::default(), Some(&Cause::Cancelled))
        };
        let last = done.pop().or_else(|| steps.get(failed).map(untouched));
        let mut details = to_json(last.unwrap_or_default());
        details["backend"] = to_json(backend);
        if is_sequence {
            details["failed_step"] = failure.step.into();
            details["steps"] = to_json(done);
        }
        return Err(explain(failure, details, !progress.is_empty()));
    }
    let outcome = match simulated {
        true => Outcome::Simulated,
        false if progress.iter().all(|step| step.nothing_held) && backend.is_none() => {
            Outcome::NothingHeld
        }
        false => Outcome::Sent,
    };
    notes.extend(left_out_note(steps));
    notes.splice(..0, simulated.then(|| SIMULATED.to_owned()));
    let note = (!notes.is_empty()).then(|| notes.join("; "));
    let step = if is_sequence { StepDone::default() } else { done.pop().unwrap_or_default() };
    Ok(Done { outcome, backend, note, step, steps: is_sequence.then_some(done) })
}

/// The message tells it all, since many clients show a model nothing else.
fn explain(failure: Failure, mut details: Value, was_begun: bool) -> OpError {
    let mut error = OpError::from(failure.cause);
    let mut sentences = vec![error.message];
    if let Some(step) = details["failed_step"].as_u64() {
        sentences[0] = format!("step {step}: {}", sentences[0]);
    }
    match (details["chars"].as_u64(), details["unconfirmed_chars"].as_u64()) {
        _ if !was_begun && failure.released != Some(false) => {
            sentences.push("Nothing was sent".to_owned())
        }
        (Some(typed), Some(0)) => sentences.push(format!("{typed} characters were typed")),
        (Some(typed), Some(doubtful)) => sentences.push(format!(
            "{typed} characters were typed, and up to {doubtful} more may have been"
        )),
        _ if error.details["reason"] == "lost" => {
            sentences.push("The input may have gone out; look before you repeat it".to_owned())
        }
        _ => {}
    }
    if failure.released == Some(false) {
        sentences
            .push("A key or button may still be down, until padhelm has reconnected".to_owned());
    }
    details["released"] = failure.released.into();
    if let (Value::Object(all), Value::Object(more)) = (&mut error.details, details) {
        all.extend(more.into_iter().filter(|(_, value)| !value.is_null()));
    }
    OpError { message: sentences.join(". "), ..error }
}

fn code_of(snag: Snag) -> Code {
    use Snag::*;
    match snag {
        Locked | OffLimits | GuardedChord => Code::PermissionDenied,
        NoWindow | NotFound | Stale | TimedOut => Code::NotFoundResource,
        Ambiguous | Blocked | Covered | Moved | NotInFront | OutsideWindow | Unfit => {
            Code::ValidationInvalidValue
        }
        Hung | NotTaken | Vision => Code::InternalError,
    }
}

impl From<Cause> for OpError {
    fn from(cause: Cause) -> OpError {
        let (code, reason) = match &cause {
            Cause::Desktop(snag, message) => {
                return code_of(*snag).because(message).with(json!({"reason": snag}));
            }
            Cause::Halted => (Code::PermissionDenied, "halted"),
            Cause::Interrupted => (Code::PermissionDenied, "interrupted"),
            Cause::Taken(_) => (Code::RateLimitExceeded, "helm_taken"),
            Cause::Crowded => (Code::RateLimitExceeded, "crowded"),
            Cause::BackEnd(InputError::Busy(Wait::App)) => (Code::InternalError, "hung"),
            Cause::PersonBusy | Cause::BackEnd(InputError::Busy(Wait::Modifier)) => {
                (Code::RateLimitExceeded, "person_busy")
            }
            Cause::OffScreen(..) => (Code::ValidationInvalidValue, "off_screen"),
            Cause::BackEnd(InputError::Refused(_)) => (Code::ValidationInvalidValue, "refused"),
            Cause::BackEnd(InputError::Unavailable(_)) => (Code::NotFoundResource, "unavailable"),
            Cause::BackEnd(InputError::Lost(_)) => (Code::InternalError, "lost"),
            Cause::NotConverged(..) => (Code::InternalError, "not_converged"),
            Cause::HoldsLost => (Code::InternalError, "holds_lost"),
            Cause::Cancelled => (Code::InternalError, "cancelled"),
            Cause::Stopping => (Code::InternalError, "stopping"),
            Cause::TooLong => (Code::InternalError, "too_long"),
        };
        code.because(cause.to_string()).with(match cause {
            Cause::Taken(holder) => json!({"reason": reason, "holder": holder}),
            _ => json!({"reason": reason}),
        })
    }
}

impl From<InputError> for OpError {
    fn from(error: InputError) -> OpError {
        Cause::from(error).into()
    }
}
