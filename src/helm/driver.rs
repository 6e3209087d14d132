//! Keeps one back end open and tracks the keys held on it.

use std::time::{Duration, Instant};

use super::action::Grip;
use super::holds::{Holds, Lifted, Owner};
use crate::geometry::Point;
use crate::logging::LogError;
use crate::platform::{BackEnd, Code, Injector, InputError, InputResult, Sight};

pub const SETTLE: Duration = Duration::from_millis(20);
pub const BLIND_BOARD: &str = "this desktop does not tell where the pointer is, so the board can only \
                               move it by a distance; use `relative`";

pub struct Driver {
    back_end: Box<dyn BackEnd>,
    open: Option<Open>,
    pub sight: Sight,
    pub idle_limit: Option<Duration>,
    /// Why keys may still be down on a back end that was lost.
    stranded: Option<InputError>,
    closed: bool,
}

/// An open injector. Holds and the running action do not survive a reconnection.
pub struct Open {
    pub injector: Box<dyn Injector>,
    holds: Holds,
    in_action: bool,
    used: Instant,
    /// Where the pointer was last sent. `None` after a relative move.
    last_target: Option<Point>,
}

impl Driver {
    pub fn new(back_end: impl BackEnd + 'static) -> Driver {
        let back_end = Box::new(back_end);
        let sight = Sight::default();
        let mut driver =
            Driver { back_end, open: None, sight, idle_limit: None, stranded: None, closed: false };
        // Opened now, so that the status is known and a desktop has time to notice a new device.
        _ = driver.ready();
        driver
    }

    /// Opens the back end, or reopens it if it died while idle.
    fn ready(&mut self) -> InputResult {
        if self.closed {
            return Err(InputError::Refused("the daemon is stopping".to_owned()));
        }
        self.probe();
        if self.open.is_none() {
            let injector = self
                .back_end
                .open()
                .inspect_err(|error| tracing::debug!(%error, "cannot open the back end"))?;
            tracing::debug!(injector = injector.name(), "opened the back end");
            let holds = Holds::default();
            self.open = Some(Open {
                injector,
                holds,
                in_action: false,
                used: Instant::now(),
                last_target: None,
            });
            self.stranded = None;
        }
        Ok(())
    }

    fn probe(&mut self) {
        let Some(Open { injector, .. }) = &mut self.open else { return };
        match injector.probe() {
            Ok(()) => self.back_end.handle_probe(injector.as_ref()),
            Err(error) => self.handle_error(&error),
        }
    }

    fn handle_error(&mut self, error: &InputError) {
        if let InputError::Unavailable(cause) | InputError::Lost(cause) = error {
            tracing::debug!(cause, "lost the back end");
            self.back_end.handle_loss(cause);
            self.open = None;
            self.stranded = Some(error.clone());
        }
    }

    fn run<T>(&mut self, work: impl FnOnce(&mut Open) -> InputResult<T>) -> InputResult<T> {
        let ended = || InputError::Unavailable("the back end was closed in mid-action".to_owned());
        let open = self.open.as_mut().ok_or_else(ended)?;
        let result = work(open).and_then(|value| open.injector.confirm().map(|()| value));
        open.used = Instant::now();
        result.inspect_err(|error| self.handle_error(error))
    }

    /// Runs standalone input, opening the back end if needed.
    pub fn attempt<T>(&mut self, work: impl FnOnce(&mut Open) -> InputResult<T>) -> InputResult<T> {
        self.ready()?;
        self.run(work)
    }

    /// Returns `None` if the desktop does not report the pointer's position.
    pub fn pointer(&mut self) -> InputResult<Option<Point>> {
        self.sight.look(|screen| screen.pointer())
    }

    pub fn last_target(&self) -> Option<Point> {
        self.open.as_ref()?.last_target
    }

    /// For a move that is made of relative steps.
    pub fn set_last_target(&mut self, target: Point) {
        self.open.iter_mut().for_each(|open| open.last_target = Some(target));
    }

    pub fn begin_action(&mut self) -> InputResult {
        self.ready().map(|()| self.set_in_action(true))
    }

    pub fn end_action(&mut self) {
        self.set_in_action(false);
    }

    fn set_in_action(&mut self, in_action: bool) {
        if let Some(open) = &mut self.open {
            open.in_action = in_action;
            open.used = Instant::now();
        }
    }

    /// Runs part of an action. Fails if the back end was reopened since the action began.
    pub fn act<T>(&mut self, work: impl FnOnce(&mut Open) -> InputResult<T>) -> InputResult<T> {
        if self.open.as_ref().is_some_and(|open| open.in_action) {
            return self.run(work);
        }
        let message = "the back end was lost or handed back in the middle of the action";
        Err(InputError::Unavailable(message.to_owned()))
    }

    /// Releases the chosen owners' holds. Fails unless they are known to be released.
    pub fn release(&mut self, chosen: impl Fn(&Owner) -> bool) -> InputResult {
        match &self.open {
            Some(_) => self.run(|open| open.release(chosen)),
            None => self.stranded.clone().map_or(Ok(()), Err),
        }
    }

    /// Also releases keys that are not tracked. An unplugged device counts as released.
    pub fn release_everything(&mut self) -> InputResult {
        if self.open.is_some() {
            return self.run(|open| {
                open.holds = Holds::default();
                open.injector.release_everything()
            });
        }
        match self.stranded.is_some().then(|| self.ready()) {
            Some(Err(error @ InputError::Lost(_))) => Err(error),
            _ => {
                self.stranded = None;
                Ok(())
            }
        }
    }

    /// Releases the agent's holds on `grips`, including aliases of those keys, and returns them.
    pub fn let_go(&mut self, grips: &[Grip]) -> InputResult<Vec<Grip>> {
        let Some(open) = &mut self.open else {
            return self.release(|_| false).map(|()| Vec::new());
        };
        let held = open.holds.grips(|_| true);
        let others: Vec<Grip> = grips.iter().copied().filter(|grip| !held.contains(grip)).collect();
        let others = Some(Grip::keys(&others)).filter(|keys| !keys.is_empty());
        let resolved =
            others.and_then(|keys| open.injector.resolve(&keys).ok()).unwrap_or_default();
        let mut freed =
            open.holds.grips(|code| resolved.iter().any(|codes| codes.last() == Some(&code)));
        freed.extend(grips);
        self.release(|owner| matches!(owner, Owner::Agent(Some(grip)) if freed.contains(grip)))?;
        Ok(freed)
    }

    pub fn holds_for_agent(&mut self) -> InputResult<bool> {
        self.probe();
        Ok(self.open.as_ref().is_some_and(|open| !open.holds.grips(|_| true).is_empty()))
    }

    /// Waits until the OS has seen the input, which a board confirms slightly too early.
    pub fn settle(&mut self) -> InputResult {
        self.open
            .iter()
            .for_each(|open| std::thread::sleep(SETTLE.saturating_sub(open.used.elapsed())));
        Ok(())
    }

    /// Closes the port. While a key may be down it fails instead, so the release can be retried.
    pub fn hand_back(&mut self) -> InputResult {
        self.release_everything()?;
        self.open = None;
        self.back_end.handle_hand_back();
        Ok(())
    }

    /// Releases every key after a panic. The back end is reopened when needed.
    pub fn start_afresh(&mut self) {
        if let Some(mut open) = self.open.take() {
            open.release(|_| true).log_err("releasing keys after a panic");
            let released =
                open.injector.release_everything().and_then(|()| open.injector.confirm());
            released.log_err("resetting the back end after a panic");
        }
    }

    pub fn close(&mut self) -> InputResult {
        let released = self.open.is_some().then(|| self.release(|_| true));
        self.open = None;
        self.closed = true;
        released.unwrap_or(Ok(()))
    }

    /// Does housekeeping between jobs. Returns how soon to call it again, if at all.
    pub fn look_after(&mut self) -> Option<Duration> {
        let Some(patrol) = self.back_end.patrol_every().filter(|_| !self.closed) else {
            if self.open.as_ref()?.injector.hindrance().is_some() {
                self.probe();
            }
            return self.open.as_mut()?.injector.tidy();
        };
        match &self.open {
            Some(open) if open.in_action => {}
            Some(open) if self.idle_limit.is_some_and(|limit| open.used.elapsed() >= limit) => {
                _ = self.hand_back()
            }
            Some(_) => self.probe(),
            None if self.back_end.is_worth_opening() => _ = self.ready(),
            None => {}
        }
        Some(patrol)
    }
}

impl Open {
    pub fn move_to(&mut self, target: Point) -> InputResult {
        let is_dragging = !self.holds.grips(|code| matches!(code, Code::Button(_))).is_empty();
        match self.last_target.take().filter(|_| is_dragging) {
            Some(from) => self.injector.drag(from, target)?,
            None => self.injector.move_to(target)?,
        }
        self.last_target = Some(target);
        Ok(())
    }

    pub fn move_by(&mut self, delta: Point) -> InputResult {
        self.last_target = None;
        self.injector.move_by(delta)
    }

    /// Presses all of them together. `owner` gives the owner of each.
    pub fn press(&mut self, grips: &[Grip], owner: impl Fn(Grip) -> Owner) -> InputResult {
        self.strike(grips, owner, |_| false)
    }

    pub fn tap(&mut self, grips: &[Grip], owner: &Owner) -> InputResult {
        self.strike(grips, |_| owner.clone(), |holder| holder == owner)
    }

    fn strike(
        &mut self,
        grips: &[Grip],
        owner: impl Fn(Grip) -> Owner,
        then_release: impl Fn(&Owner) -> bool,
    ) -> InputResult {
        let keys: Vec<_> = Grip::keys(grips);
        let mut resolved = if keys.is_empty() { vec![] } else { self.injector.resolve(&keys)? };
        let mut holds = self.holds.clone();
        let mut strokes = Vec::new();
        for &grip in grips {
            let codes = match grip {
                Grip::Key(_) => resolved.remove(0),
                Grip::Button(button) => vec![Code::Button(button)],
            };
            strokes.extend(holds.press(&owner(grip), &codes));
        }
        strokes.extend(holds.release(then_release));
        self.injector.send(&strokes)?;
        self.holds = holds;
        Ok(())
    }

    fn release(&mut self, chosen: impl Fn(&Owner) -> bool) -> InputResult {
        self.injector.send(&self.holds.release(chosen))
    }

    /// Types a prefix of an already validated text and returns that prefix.
    pub fn type_some(&mut self, upcoming: &str, at_most: usize) -> InputResult<String> {
        let count = self.injector.prepare_text(upcoming, at_most)?;
        let piece: String = upcoming.chars().take(count).collect();
        self.injector.type_text(&piece).map(|()| piece)
    }

    /// Releases held modifiers while text is typed, since they would turn it into shortcuts.
    pub fn lift_modifiers(&mut self) -> InputResult<Lifted> {
        let (lifted, strokes) = self.holds.lift_modifiers();
        self.injector.send(&strokes).map(|()| lifted)
    }

    pub fn restore(&mut self, lifted: Lifted) -> InputResult {
        let strokes = lifted.iter().flat_map(|(owner, code)| self.holds.press(owner, &[*code]));
        self.injector.send(&strokes.collect::<Vec<_>>())
    }
}
