//! Turns the helm's report into an operation's result or error. Pure.

use super::steps::InputStep;
use crate::helm::{ActionReport, FailureCause, InputFailure, InputOp, StepProgress};
use crate::ops::handlers::*;
use crate::platform::{BusyReason, InputError};

const SIMULATED_NOTE: &str = "this was a dry run, and nothing was pressed";

impl InputReport {
    pub fn released(simulated: bool) -> InputReport {
        let outcome = if simulated { InputOutcome::Simulated } else { InputOutcome::Sent };
        let note = simulated.then(|| SIMULATED_NOTE.to_owned());
        InputReport { outcome, backend: None, note, step: StepReport::default(), steps: None }
    }
}

impl StepReport {
    fn new(
        step: &InputStep,
        progress: &StepProgress,
        failure: Option<&FailureCause>,
    ) -> StepReport {
        let is_down = |op: &InputOp| matches!(op, InputOp::Down(_) | InputOp::Tap(_));
        let failed = failure.is_some();
        let was_lost =
            matches!(failure, Some(FailureCause::BackEnd(InputError::ConnectionLost(_))));
        let is_drag = step
            .ops
            .iter()
            .filter(|op| matches!(op, InputOp::MoveTo(..) | InputOp::MoveBy(..)))
            .count()
            > 1;
        let types = matches!(step.ops[..], [InputOp::Text(_), ..]);
        let mut landings = progress.landings.iter().copied();
        let down = step
            .ops
            .iter()
            .position(InputOp::presses_button)
            .or(step.ops.iter().position(is_down))
            .filter(|_| failed);
        let down = down.filter(|&index| !(was_lost && index == progress.ops_done));
        StepReport {
            start: is_drag.then(|| landings.next()).flatten(),
            pointer: landings.next_back(),
            chars: types.then_some(progress.typed),
            unconfirmed_chars: (types && failed).then_some(progress.unconfirmed),
            left_out: Some(step.left_out).filter(|&it| it != LeftOut::default()),
            pressed: down.map(|index| index < progress.ops_done),
            effect: ActionEffect::default(),
        }
    }
}

fn left_out_note(steps: &[InputStep]) -> Option<String> {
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

pub fn to_result(
    steps: &[InputStep],
    report: ActionReport,
    effects: Vec<ActionEffect>,
    is_sequence: bool,
) -> OpResult<InputReport> {
    let ActionReport { route: backend, simulated, mut notes, steps: progress, failure } = report;
    let failed = failure.as_ref().and_then(|failure| failure.step).unwrap_or(progress.len());
    let cause = failure.as_ref().map(|failure| &failure.cause);
    let done = |(index, (step, progress))| {
        StepReport::new(step, progress, cause.filter(|_| index == failed))
    };
    let mut done: Vec<StepReport> = steps.iter().zip(&progress).enumerate().map(done).collect();
    let mut effects = effects.into_iter();
    done.iter_mut().zip(&mut effects).for_each(|(step, effect)| step.effect = effect);

    if let Some(failure) = failure {
        // A step that never started has sent nothing.
        let untouched = |step| StepReport {
            effect: effects.next().unwrap_or_default(),
            ..StepReport::new(step, &StepProgress::default(), Some(&FailureCause::Cancelled))
        };
        let last = done.pop().or_else(|| steps.get(failed).map(untouched));
        let mut details =
            ErrorDetails { step: last.unwrap_or_default(), backend, ..<_>::default() };
        if is_sequence {
            details.failed_step = failure.step;
            details.steps = Some(done);
        }
        return Err(failure_to_error(failure, details, !progress.is_empty()));
    }
    let outcome = match simulated {
        true => InputOutcome::Simulated,
        false if progress.iter().all(|step| step.nothing_held) && backend.is_none() => {
            InputOutcome::NothingHeld
        }
        false => InputOutcome::Sent,
    };
    notes.extend(left_out_note(steps));
    notes.splice(..0, simulated.then(|| SIMULATED_NOTE.to_owned()));
    let note = (!notes.is_empty()).then(|| notes.join("; "));
    let step = if is_sequence { StepReport::default() } else { done.pop().unwrap_or_default() };
    Ok(InputReport { outcome, backend, note, step, steps: is_sequence.then_some(done) })
}

/// The message repeats the details, since many clients show a model nothing else.
fn failure_to_error(failure: InputFailure, details: ErrorDetails, has_started: bool) -> OpError {
    let error = OpError::from(failure.cause);
    let ErrorDetails { reason, holder, .. } = *error.details;
    let mut sentences = vec![error.message];
    if let Some(step) = details.failed_step {
        sentences[0] = format!("step {step}: {}", sentences[0]);
    }
    match (details.step.chars, details.step.unconfirmed_chars) {
        _ if !has_started && failure.released != Some(false) => {
            sentences.push("Nothing was sent".to_owned())
        }
        (Some(typed), Some(0)) => sentences.push(format!("{typed} characters were typed")),
        (Some(typed), Some(doubtful)) => sentences.push(format!(
            "{typed} characters were typed, and up to {doubtful} more may have been"
        )),
        _ if reason == Some(ErrorReason::Lost) => sentences
            .push("The input may have been sent; check the window before you repeat it".to_owned()),
        _ => {}
    }
    if failure.released == Some(false) {
        sentences
            .push("A key or button may still be down, until padhelm has reconnected".to_owned());
    }
    let details = Box::new(ErrorDetails { reason, holder, released: failure.released, ..details });
    OpError { code: error.code, message: sentences.join(". "), details }
}

impl From<FailureCause> for OpError {
    fn from(cause: FailureCause) -> OpError {
        let reason = match &cause {
            FailureCause::WithNote(inner, _) => {
                return OpError { message: cause.to_string(), ..(**inner).clone().into() };
            }
            FailureCause::Desktop(reason, _) => *reason,
            FailureCause::Halted => ErrorReason::Halted,
            FailureCause::Interrupted => ErrorReason::Interrupted,
            FailureCause::HeldByOther(_) => ErrorReason::HelmTaken,
            FailureCause::QueueFull => ErrorReason::Crowded,
            FailureCause::BackEnd(InputError::Busy(BusyReason::AppNotReading)) => ErrorReason::Hung,
            FailureCause::PersonBusy
            | FailureCause::PersonDidNotPause
            | FailureCause::PersonResumed
            | FailureCause::BackEnd(InputError::Busy(BusyReason::ModifierHeld)) => {
                ErrorReason::PersonBusy
            }
            FailureCause::OffScreen(..) => ErrorReason::OffScreen,
            FailureCause::BackEnd(InputError::Refused(_)) => ErrorReason::Refused,
            FailureCause::BackEnd(InputError::Unavailable(_)) => ErrorReason::Unavailable,
            FailureCause::BackEnd(InputError::ConnectionLost(_)) => ErrorReason::Lost,
            FailureCause::NotConverged(..) => ErrorReason::NotConverged,
            FailureCause::HoldsLost => ErrorReason::HoldsLost,
            FailureCause::Cancelled => ErrorReason::Cancelled,
            FailureCause::Stopping => ErrorReason::Stopping,
            FailureCause::TooLong => ErrorReason::TooLong,
        };
        let mut error = reason.code().with_message(cause.to_string()).with_reason(reason);
        if let FailureCause::HeldByOther(holder) = cause {
            error.details.holder = Some(holder);
        }
        error
    }
}

impl From<InputError> for OpError {
    fn from(error: InputError) -> OpError {
        FailureCause::from(error).into()
    }
}
