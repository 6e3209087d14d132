//! The software back end: the OS's input injection, or a dry run.

use std::path::PathBuf;

use super::dry_run::DryRun;
use crate::api::{Event, InputState};
use crate::events::Events;
use crate::platform::{self, Injector, InjectorBackend, InputResult};

pub struct SoftwareBackend {
    dry_run: bool,
    grant_file: PathBuf,
    events: Events,
    last_published: Option<InputState>,
    blocked_reason: Option<&'static str>,
}

impl SoftwareBackend {
    pub fn new(dry_run: bool, grant_file: PathBuf, events: Events) -> SoftwareBackend {
        SoftwareBackend { dry_run, grant_file, events, last_published: None, blocked_reason: None }
    }

    fn publish_status(&mut self, injector: &dyn Injector) {
        self.blocked_reason = injector.blocked_reason();
        let message = match self.blocked_reason {
            Some(why) => why.to_owned(),
            None if self.dry_run => {
                "dry run: keystrokes are simulated, and nothing is pressed".to_owned()
            }
            None => format!("keystrokes go out through {}", injector.name()),
        };
        self.publish_if_changed(InputState {
            backend: Some(injector.name().to_owned()),
            ready: self.blocked_reason.is_none(),
            message,
        });
    }

    fn publish_if_changed(&mut self, state: InputState) {
        if self.last_published.as_ref() != Some(&state) {
            tracing::info!("input: {}", state.message);
            self.last_published = Some(state.clone());
            self.events.publish(Event::InputState(state));
        }
    }
}

impl InjectorBackend for SoftwareBackend {
    fn open(&mut self) -> InputResult<Box<dyn Injector>> {
        let injector = if self.dry_run {
            Box::new(DryRun::new(self.events.clone()))
        } else {
            let opened = platform::open_injector(&self.grant_file);
            opened.inspect_err(|error| self.on_connection_lost(&error.to_string()))?
        };
        self.publish_status(injector.as_ref());
        Ok(injector)
    }

    fn on_probe_ok(&mut self, injector: &dyn Injector) {
        if injector.blocked_reason() != self.blocked_reason {
            self.publish_status(injector);
        }
    }

    fn on_connection_lost(&mut self, cause: &str) {
        self.publish_if_changed(InputState {
            backend: None,
            ready: false,
            message: cause.to_owned(),
        });
    }
}
