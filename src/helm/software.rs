//! The software back end: the OS's input injection, or a dry run.

use std::path::PathBuf;

use super::dry_run::DryRun;
use crate::api::{Event, InputState};
use crate::events::Events;
use crate::platform::{self, BackEnd, Injector, InputResult};

pub struct Software {
    dry_run: bool,
    grant_file: PathBuf,
    events: Events,
    announced: Option<InputState>,
    hindrance: Option<&'static str>,
}

impl Software {
    pub fn new(dry_run: bool, grant_file: PathBuf, events: Events) -> Software {
        Software { dry_run, grant_file, events, announced: None, hindrance: None }
    }

    fn describe(&mut self, injector: &dyn Injector) {
        self.hindrance = injector.hindrance();
        let message = match self.hindrance {
            Some(why) => why.to_owned(),
            None if self.dry_run => {
                "dry run: keystrokes are simulated, and nothing is pressed".to_owned()
            }
            None => format!("keystrokes go out through {}", injector.name()),
        };
        self.announce(InputState {
            backend: Some(injector.name().to_owned()),
            ready: self.hindrance.is_none(),
            message,
        });
    }

    fn announce(&mut self, state: InputState) {
        if self.announced.as_ref() != Some(&state) {
            tracing::info!("input: {}", state.message);
            self.announced = Some(state.clone());
            self.events.publish(Event::InputState(state));
        }
    }
}

impl BackEnd for Software {
    fn open(&mut self) -> InputResult<Box<dyn Injector>> {
        let injector = if self.dry_run {
            Box::new(DryRun::new(self.events.clone()))
        } else {
            let opened = platform::open_injector(&self.grant_file);
            opened.inspect_err(|error| self.handle_loss(&error.to_string()))?
        };
        self.describe(injector.as_ref());
        Ok(injector)
    }

    fn handle_probe(&mut self, injector: &dyn Injector) {
        if injector.hindrance() != self.hindrance {
            self.describe(injector);
        }
    }

    fn handle_loss(&mut self, cause: &str) {
        self.announce(InputState { backend: None, ready: false, message: cause.to_owned() });
    }
}
