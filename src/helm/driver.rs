//! Owns the input back end, and carries out one input after another.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use super::dry_run::DryRun;
use super::holds::{Holds, Stroke};
use super::{Input, Owner};
use crate::events::{Event, Events, InputState};
use crate::platform::{self, Injector, InputError};

/// Text goes out in pieces of this many characters, between which it can be cut short.
const TEXT_PIECE: usize = 32;

pub struct Driver {
    dry_run: bool,
    events: Events,
    closing: Arc<AtomicBool>,
    /// Holds end with the back end that they were made on.
    open: Option<(Box<dyn Injector>, Holds)>,
    announced: Option<InputState>,
}

impl Driver {
    pub fn new(dry_run: bool, events: Events, closing: Arc<AtomicBool>) -> Driver {
        let mut driver = Driver { dry_run, events, closing, open: None, announced: None };
        // Opened now, so that the status is known and a desktop has time to notice a new device.
        _ = driver.attempt(|injector, _| injector.confirm());
        driver
    }

    pub fn perform(&mut self, owner: &Owner, input: &Input) -> Result<(), InputError> {
        if self.closing.load(Relaxed) {
            return Err(stopping());
        }
        // A back end that died while idle fails this check, before anything is sent.
        if self.open.is_some() {
            _ = self.attempt(|injector, _| injector.confirm());
        }
        let closing = self.closing.clone();
        self.attempt(|injector, holds| {
            match input {
                Input::Hold(chord) | Input::Tap(chord) => {
                    let mut strokes = holds.press(owner, &injector.resolve(chord)?);
                    if matches!(input, Input::Tap(_)) {
                        strokes.extend(holds.release(|holder| holder == owner));
                    }
                    send(injector, strokes)?;
                }
                Input::Text(text) => type_text(injector, holds, text, &closing)?,
                Input::Scroll(direction, lines) => injector.scroll(*direction, *lines)?,
            }
            injector.confirm()
        })
    }

    pub fn release(&mut self, chosen: impl Fn(&Owner) -> bool) {
        if self.open.is_some() {
            // A failure drops the back end, which ends its holds as well.
            _ = self.attempt(|injector, holds| {
                send(injector, holds.release(chosen))?;
                injector.confirm()
            });
        }
    }

    pub fn tidy(&mut self) -> Option<Duration> {
        self.open.as_mut()?.0.tidy()
    }

    fn attempt(
        &mut self,
        work: impl FnOnce(&mut dyn Injector, &mut Holds) -> Result<(), InputError>,
    ) -> Result<(), InputError> {
        let opened =
            self.open.take().map_or_else(|| Ok((self.open_back_end()?, Holds::default())), Ok);
        let result = opened.and_then(|open| {
            let (injector, holds) = self.open.insert(open);
            work(injector.as_mut(), holds)
        });
        if let Err(InputError::Unavailable(message)) = &result {
            self.open = None;
            self.announce(InputState { backend: None, ready: false, message: message.clone() });
        } else if !self.announced.as_ref().is_some_and(|state| state.ready) {
            let backend = self.open.as_ref().map(|(injector, _)| injector.name());
            let message = match backend {
                Some(DryRun::NAME) => {
                    "dry run: keystrokes are simulated, and nothing is pressed".into()
                }
                name => format!("keystrokes go out through {}", name.unwrap_or_default()),
            };
            self.announce(InputState { backend, ready: true, message });
        }
        result
    }

    fn open_back_end(&self) -> Result<Box<dyn Injector>, InputError> {
        if self.dry_run {
            Ok(Box::new(DryRun::new(self.events.clone())))
        } else {
            platform::open_injector()
        }
    }

    fn announce(&mut self, state: InputState) {
        if self.announced.as_ref() != Some(&state) {
            tracing::info!("input: {}", state.message);
            self.announced = Some(state.clone());
            self.events.publish(Event::InputState(state));
        }
    }
}

fn stopping() -> InputError {
    InputError::Refused("the daemon is stopping".to_owned())
}

fn send(
    injector: &mut dyn Injector,
    strokes: impl IntoIterator<Item = Stroke>,
) -> Result<(), InputError> {
    strokes.into_iter().try_for_each(|(code, down)| injector.set_key(code, down))
}

/// Held modifiers are lifted meanwhile, or they would turn the text into shortcuts.
fn type_text(
    injector: &mut dyn Injector,
    holds: &Holds,
    text: &str,
    closing: &AtomicBool,
) -> Result<(), InputError> {
    injector.check_text(text)?;
    let modifiers = holds.modifiers();
    send(injector, modifiers.iter().map(|&code| (code, false)))?;
    let chars: Vec<char> = text.chars().collect();
    let typed = chars.chunks(TEXT_PIECE).try_for_each(|piece| match closing.load(Relaxed) {
        true => Err(stopping()),
        false => injector.type_text(&String::from_iter(piece)),
    });
    send(injector, modifiers.iter().map(|&code| (code, true))).and(typed)
}
