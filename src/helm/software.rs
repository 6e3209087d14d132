//! The back end that needs no board: the system's own way to make input, or a dry run.

use super::dry_run::DryRun;
use crate::events::{Event, Events, InputState};
use crate::platform::{self, BackEnd, Injector, InputResult};

pub struct Software {
    dry_run: bool,
    events: Events,
    announced: Option<InputState>,
}

impl Software {
    pub fn new(dry_run: bool, events: Events) -> Software {
        Software { dry_run, events, announced: None }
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
        let (injector, message): (Box<dyn Injector>, _) = if self.dry_run {
            let message = "dry run: keystrokes are simulated, and nothing is pressed";
            (Box::new(DryRun::new(self.events.clone())), message.to_owned())
        } else {
            let opened = platform::open_injector();
            let injector = opened.inspect_err(|error| self.handle_loss(&error.to_string()))?;
            let message = format!("keystrokes go out through {}", injector.name());
            (injector, message)
        };
        self.announce(InputState { backend: Some(injector.name()), ready: true, message });
        Ok(injector)
    }

    fn handle_loss(&mut self, cause: &str) {
        self.announce(InputState { backend: None, ready: false, message: cause.to_owned() });
    }
}
