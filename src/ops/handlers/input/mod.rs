//! Keyboard, mouse and window work. Each operation is one step, and a sequence is several.

mod report;
mod steps;
mod windowed;

use steps::Step;
use windowed::{at_target, in_window, pick};

use super::*;
use crate::desktop::{Guard, Job, Pick, Task};
use crate::helm::{Action, Gesture, Report};
use crate::keypad::Keypads;

handlers! { ReleaseAll => release_all, EndTurn => end_turn, RunSequence => run_sequence }

const MAX_STEPS: usize = 100;
const MAX_DELAY_MS: u64 = 10_000;

/// Registers a handler for each operation, and defines `to_step` for sequences.
macro_rules! steps {
    ($($op:ty => $to_step:expr),+ $(,)?) => {
        handlers! {$(
            $op => |runner: InputRunner, params: <$op as Op>::Params| runner.run_one(params, $to_step)
        ),+}

        fn to_step(request: AnyRequest) -> OpResult<Step> {
            $(if request.operation.is::<$op>() {
                let to_step: fn(_) -> _ = $to_step;
                return to_step(request.into_params::<$op>()?.what);
            })+
            windowed::wait_for(request.into_params::<WaitFor>()?)
        }
    };
}

steps! {
    MovePointer => |params| in_window(params, steps::move_pointer),
    Click => |params| in_window(params, steps::click),
    Hover => |params| in_window(params, steps::hover),
    Drag => |params| in_window(params, steps::drag),
    Scroll => |params| at_target(params, steps::scroll),
    ButtonDown => |params| in_window(params, steps::button_down),
    ButtonUp => steps::button_up,
    KeyDown => |params| in_window(params, steps::key_down),
    KeyUp => steps::key_up,
    PressKey => |params| in_window(params, steps::press_key),
    HoldKey => |params| in_window(params, steps::hold_key),
    TypeText => |params| at_target(params, steps::type_text),
    ActivateWindow => windowed::activate_window,
    ClickElement => windowed::click_element,
    ClickTarget => windowed::click_target,
    SetValue => windowed::set_value,
    PerformSecondaryAction => windowed::secondary_action,
    SelectFileInDialog => |params| pick(params, Pick::File),
    SelectFolderInDialog => |params| pick(params, Pick::Folder),
    SetSavePathInDialog => |params: SaveParams| pick(params.file, Pick::Save(params.overwrite)),
}

bundle! {
    /// Runs steps through the helm.
    InputRunner { helm: Helm, desktop: Desktop, keypads: Arc<Keypads>, call: Call }
}

impl InputRunner {
    async fn run_one<T>(
        self,
        params: InputParams<T>,
        to_step: fn(T) -> OpResult<Step>,
    ) -> OpResult<InputReport> {
        let InputParams { what, backend, dry_run } = params;
        self.run(InputParams { what: vec![to_step(what)?], backend, dry_run }, false).await
    }

    pub async fn run_task(self, task: Task, dry_run: bool) -> OpResult<InputReport> {
        let what = vec![Step { task, ..Step::default() }];
        self.run(InputParams { what, backend: None, dry_run }, false).await
    }

    async fn run(self, params: InputParams<Vec<Step>>, is_sequence: bool) -> OpResult<InputReport> {
        let InputRunner { helm, desktop, keypads, call } = self;
        let steps = params.what;
        let is_plain = steps.iter().all(|step| matches!(step.task, Task::Plain));
        if !is_plain && !call.caller.has(Scope::Screen) {
            let message = "work in windows needs the `screen` scope too, which this token lacks; ask the person";
            return Err(Code::PermissionDenied.because(message));
        }
        let dry_run = params.dry_run || call.options.dry_run;
        if !dry_run {
            keypads.all().iter().for_each(|keypad| keypad.take_back_from_agent());
        }
        let gestures = |step: &Step| {
            // Window coordinates can be mapped to the desktop only right before the move.
            let is_known = |it: &Gesture| {
                matches!(step.task, Task::Plain) || !matches!(it, Gesture::MoveTo(..))
            };
            let pause = (!step.pause.is_zero()).then_some(Gesture::Wait(step.pause));
            step.gestures.iter().filter(|it| is_known(it)).cloned().chain(pause).collect()
        };
        let action = Action {
            steps: steps.iter().map(gestures).collect(),
            route: params.backend,
            rehearse: dry_run,
            is_mock: call.options.dry_run,
        };
        let job = |step: &Step| (step.task.clone(), step.gestures.clone(), step.pause);
        let jobs: Vec<Job> = steps.iter().map(job).collect();
        let mut desk = desktop.desk();
        let alone = |report: Report| (report, Vec::<Effect>::new());
        let (report, effects) = match desk.check_chords(&jobs) {
            Err(failure) => alone(failure.into()),
            Ok(()) if is_plain => {
                alone(helm.act(call.agent(), action, Guard::anywhere(desk)).await)
            }
            Ok(()) => {
                let working =
                    helm.with_turn(call.agent(), action, move |turn| desk.work(turn, jobs));
                working.await.unwrap_or_else(|failure| alone(failure.into()))
            }
        };
        report::to_result(&steps, report, effects, is_sequence)
    }
}

async fn release_all(call: Call, helm: Helm, params: DryRunParams) -> OpResult<InputReport> {
    let dry_run = params.dry_run || call.options.dry_run;
    if !dry_run {
        helm.release_all(call.agent()).await?;
    }
    Ok(InputReport::released(dry_run || helm.is_dry_run()))
}

async fn end_turn(call: Call, helm: Helm, _: NoParams) -> OpResult<TurnEnded> {
    Ok(TurnEnded { had_helm: helm.end_turn(call.agent()).await? })
}

async fn run_sequence(
    runner: InputRunner,
    params: InputParams<SequenceParams>,
) -> OpResult<InputReport> {
    let InputParams { what: SequenceParams { steps }, backend, dry_run } = params;
    if !(1..=MAX_STEPS).contains(&steps.len()) {
        return Err(OpError::invalid("steps", format!("there must be 1 to {MAX_STEPS}")));
    }
    let read = |(index, step)| {
        read_step(step).map_err(|mut error| {
            error.details.failed_step = Some(index);
            OpError {
                message: format!("step {index}: {}. Nothing was sent", error.message),
                ..error
            }
        })
    };
    let what = steps.into_iter().enumerate().map(read).collect::<OpResult<_>>()?;
    runner.run(InputParams { what, backend, dry_run }, true).await
}

fn read_step(SequenceStep { mut json, typed }: SequenceStep) -> OpResult<Step> {
    // As in a batch, the parameters may also be nested.
    json.get_mut("params").into_iter().for_each(validation::unquote);
    if let Some(Value::Object(nested)) = json.get("params").cloned() {
        json.remove("params");
        json.extend(nested);
    }
    let name = json.remove("operation").ok_or_else(|| OpError::missing("operation", "a step"))?;
    let name = name.as_str().unwrap_or_default();
    let known = || all_operations().filter(|it| it.has(Trait::Step));
    let operation = known().find(|it| it.name == name).ok_or_else(|| {
        let hint = choose_from(name, &Vec::from_iter(known().map(|it| it.name)));
        OpError::invalid("operation", format!("`{}` cannot be a step; {hint}", shorten(name, 40)))
    })?;
    if let Some(shared) =
        ["dry_run", "backend", "trace"].into_iter().find(|name| json.contains_key(*name))
    {
        return Err(OpError::invalid(
            shared,
            "it applies to the whole sequence; put it beside `steps`",
        ));
    }
    let delay = json.remove("delay_ms").filter(|delay| !delay.is_null()).map(|delay| {
        let wrong = || OpError::invalid("delay_ms", format!("it must be 0 to {MAX_DELAY_MS}"));
        delay.as_u64().filter(|&delay| delay <= MAX_DELAY_MS).ok_or_else(wrong)
    });
    validation::check(operation, &mut json)?;
    let step = to_step(AnyRequest { operation, json, typed })?;
    Ok(Step { pause: Duration::from_millis(delay.transpose()?.unwrap_or(0)), ..step })
}
