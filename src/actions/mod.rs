//! Runs a `KeyAction`: input through the helm, programs through the platform, and calls of
//! operations through the channel to `ops`.

mod process;
mod program;

use std::sync::Arc;
use std::time::Duration;

pub use process::{Heard, Running, ask, ask_patiently, converse};
pub use program::{expand_home, run as run_program};
use tokio::runtime::Handle;
use tokio::sync::Semaphore;

use crate::api::{AnyRequest, EventSource, OpenHud, PressVoiceKey};
use crate::auth::Caller;
use crate::helm::{Grip, Helm, Input};
use crate::keymap::{Action, Control, Verb};
use crate::op_channel::OpSender;
use crate::platform::{self, InputError};
use crate::program::Program;

const MAX_PROGRAMS: usize = 32;
const MAX_CALLS: usize = 32;
const APPLESCRIPT_LIMIT: Duration = Duration::from_secs(5);
const NO_APPLESCRIPT: &str = "AppleScript runs only on macOS; bind a chord or a command instead";

pub struct Failure {
    pub message: String,
    /// False when any other binding would have failed as well, as with no display.
    pub blames_binding: bool,
}

pub type Outcome = Result<(), Failure>;

/// No call waits for what it starts.
#[derive(Clone)]
pub struct Actions {
    helm: Helm,
    ops: OpSender,
    runtime: Handle,
    calls: Arc<Semaphore>,
    programs: Arc<Semaphore>,
    sound: Arc<Semaphore>,
}

/// Returns the reason if this platform cannot run `action`.
pub fn unsupported(action: &Action) -> Option<&'static str> {
    if let Action::Macro(steps) = action {
        return steps.iter().find_map(|step| unsupported(&step.1));
    }
    let lacking =
        matches!(action, Action::AppleScript(_)) && platform::APPLESCRIPT_RUNNER.is_none();
    lacking.then_some(NO_APPLESCRIPT)
}

impl Actions {
    pub fn new(helm: Helm, ops: OpSender, runtime: Handle) -> Actions {
        let [calls, programs, sound] =
            [MAX_CALLS, MAX_PROGRAMS, 1].map(|limit| Arc::new(Semaphore::new(limit)));
        Actions { helm, ops, runtime, calls, programs, sound }
    }

    /// `done` may be called from any thread, or at once. The engine handles layers and wheels itself.
    pub fn start(
        &self,
        control: &Control,
        action: &Action,
        is_held: bool,
        done: impl FnOnce(Outcome) + Send + 'static,
    ) {
        let source = || EventSource::new(control.to_string());
        let input = match action.clone() {
            Action::Chord(chord) if is_held => Input::Hold(Grip::all_of(&chord)),
            Action::Chord(chord) => Input::Tap(Grip::all_of(&chord), 1),
            Action::Mouse(button, 1) if is_held => Input::Hold(vec![Grip::Button(button)]),
            Action::Mouse(button, clicks) => Input::Tap(vec![Grip::Button(button)], clicks),
            Action::Text(text) => Input::Text(text),
            Action::Scroll(direction, lines) => Input::Scroll(direction, lines),
            Action::Run(_) | Action::AppleScript(_)
                if self.helm.is_dry_run() && unsupported(action).is_none() =>
            {
                self.helm.tell_simulated(action.to_string());
                return done(Ok(()));
            }
            Action::Run(program) => return self.run(program, done),
            Action::AppleScript(script) => return self.run_applescript(script, done),
            Action::Call(operation, params) => {
                return self.call(control, AnyRequest::from_json(operation, params), done);
            }
            Action::Verb(Verb::OpenHud) => {
                return self.call(control, AnyRequest::new::<OpenHud>(source()), done);
            }
            Action::Verb(Verb::Voice) => {
                return self.call(control, AnyRequest::new::<PressVoiceKey>(source()), done);
            }
            Action::Verb(_)
            | Action::Macro(_)
            | Action::Layer(..)
            | Action::Wheel(_)
            | Action::Agent(_) => return done(Ok(())),
        };
        self.helm.submit(control.clone(), input, move |result| {
            done(result.map_err(|error| Failure {
                blames_binding: matches!(error, InputError::Refused(_)),
                message: error.to_string(),
            }));
        });
    }

    fn call(
        &self,
        control: &Control,
        mut request: AnyRequest,
        done: impl FnOnce(Outcome) + Send + 'static,
    ) {
        let Ok(permit) = self.calls.clone().try_acquire_owned() else {
            let message =
                format!("{MAX_CALLS} calls by keys are running already; wait for one to end");
            return done(Err(Failure { message, blames_binding: false }));
        };
        if request.operation.takes("source") {
            request.json.entry("source").or_insert(control.to_string().into());
        }
        let ops = self.ops.clone();
        let caller = Caller::key(&control.to_string());
        self.runtime.spawn(async move {
            let result = ops.send(caller, request).await;
            drop(permit);
            // Operations fail because of the desktop's state, so never suspend the binding.
            done(
                result
                    .map(drop)
                    .map_err(|error| Failure { message: error.message, blames_binding: false }),
            );
        });
    }

    pub fn end(&self, control: Control) {
        self.helm.release(control);
    }

    pub fn run(&self, program: Program, done: impl FnOnce(Outcome) + Send + 'static) {
        let Ok(permit) = self.programs.clone().try_acquire_owned() else {
            let message =
                format!("{MAX_PROGRAMS} commands are running already; wait for one to end");
            return done(Err(Failure { message, blames_binding: false }));
        };
        self.runtime.spawn(async move {
            let result = program::run(&program).await;
            drop(permit);
            done(
                result.map_err(|error| Failure {
                    message: format!("{error:#}"),
                    blames_binding: true,
                }),
            );
        });
    }

    fn run_applescript(&self, script: String, done: impl FnOnce(Outcome) + Send + 'static) {
        match platform::APPLESCRIPT_RUNNER {
            Some(runner) => {
                let program = Program::new(runner, vec!["-e".to_owned(), script]);
                self.run(Program { limit: Some(APPLESCRIPT_LIMIT), ..program }, done);
            }
            None => done(Err(Failure { message: NO_APPLESCRIPT.to_owned(), blames_binding: true })),
        }
    }

    /// Does nothing while the last sound still plays, so sounds never pile up.
    pub fn play(&self, player: Program, done: impl FnOnce(Outcome) + Send + 'static) {
        if !self.helm.is_dry_run()
            && let Ok(playing) = self.sound.clone().try_acquire_owned()
        {
            self.run(player, move |outcome| {
                drop(playing);
                done(outcome);
            });
        }
    }
}
