//! Decides whose turn it is and whether input is halted. No I/O; callers pass the time.

use std::time::{Duration, Instant};

use super::action::{Cause, Grip};
use crate::api::Route;

/// A turn ends by itself after this long without an action.
const IDLE_LIMIT: Duration = Duration::from_secs(15);
/// How long an agent waits for another's turn to end.
const PATIENCE: Duration = Duration::from_secs(2);
const ARMED_FOR: Duration = Duration::from_secs(120);
const MAX_WAITING: usize = 64;

#[derive(Clone, Debug)]
pub struct Agent {
    pub id: String,
    pub name: String,
    /// The person, on the command line, goes ahead of an agent that is between actions.
    pub is_person: bool,
}

/// Identifies an action in the queue.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ticket(u64);

/// A release needs no turn and works while halted, but stays in order with the agent's actions.
#[derive(Clone, Copy, PartialEq)]
pub enum Errand {
    Input,
    Release,
}

struct Place {
    ticket: Ticket,
    agent: Agent,
    errand: Errand,
    since: Instant,
    running: bool,
    cut: Option<Cause>,
}

struct Turn {
    agent: Agent,
    idle_since: Instant,
    grips: Vec<(Grip, Route)>,
}

/// An agent that acted recently, and so keeps the halt key armed.
struct Armed {
    id: String,
    until: Instant,
    interrupted: bool,
}

#[derive(Default)]
pub struct Gate {
    halted: bool,
    /// The voice agent is running. It sends no input, but a halt ends it too.
    pub is_attended: bool,
    turn: Option<Turn>,
    line: Vec<Place>,
    armed: Vec<Armed>,
    issued: u64,
    release_due: Option<Vec<Route>>,
}

impl Gate {
    pub fn is_halted(&self) -> bool {
        self.halted
    }

    pub fn is_armed(&self) -> bool {
        !self.halted && (self.is_attended || !self.armed.is_empty() || self.is_running())
    }

    pub fn holder(&self) -> Option<&Agent> {
        self.turn.as_ref().map(|turn| &turn.agent)
    }

    pub fn is_holder(&self, id: &str) -> bool {
        self.holder().is_some_and(|holder| holder.id == id)
    }

    pub fn is_anything_held(&self) -> bool {
        self.turn.as_ref().is_some_and(|turn| !turn.grips.is_empty())
    }

    pub fn has_line(&self) -> bool {
        !self.line.is_empty()
    }

    fn is_running(&self) -> bool {
        self.line.iter().any(|place| place.running)
    }

    /// Takes the pending request to release agents' keys, with the back ends known to hold some.
    pub fn take_release_due(&mut self) -> Option<Vec<Route>> {
        self.release_due.take()
    }

    pub fn enter(&mut self, agent: Agent, errand: Errand, now: Instant) -> Result<Ticket, Cause> {
        let waiting = self.line.iter().filter(|place| place.errand == errand).count();
        if errand == Errand::Input {
            let armed = self.armed.iter_mut().find(|armed| armed.id == agent.id);
            if self.halted {
                return Err(Cause::Halted);
            } else if armed.is_some_and(|armed| std::mem::take(&mut armed.interrupted)) {
                return Err(Cause::Interrupted);
            }
        }
        if waiting >= MAX_WAITING {
            // The release cannot be queued in order, so end all of the agent's input instead.
            if errand == Errand::Release {
                self.drop_everything_of(&agent.id);
            }
            return Err(Cause::Crowded);
        }
        self.issued += 1;
        let ticket = Ticket(self.issued);
        self.line.push(Place { ticket, agent, errand, since: now, running: false, cut: None });
        Ok(ticket)
    }

    /// Returns true once the action may begin.
    pub fn poll(&mut self, ticket: Ticket, now: Instant) -> Result<bool, Cause> {
        self.check(ticket)?;
        let Some(index) = self.line.iter().position(|place| place.ticket == ticket) else {
            return Err(Cause::Cancelled);
        };
        let place = &self.line[index];
        let ahead = &self.line[..index];
        let is_next_of_its_own = !ahead.iter().any(|other| other.agent.id == place.agent.id);
        if place.errand == Errand::Release {
            return Ok(is_next_of_its_own);
        }
        let is_free = match self.holder() {
            Some(holder) if holder.id == place.agent.id => true,
            Some(_) if place.agent.is_person && !self.is_running() => true,
            Some(holder) if now >= place.since + PATIENCE => {
                return Err(Cause::Taken(holder.name.clone()));
            }
            Some(_) => false,
            None => !ahead.iter().any(|other| other.errand == Errand::Input),
        };
        if !is_free || !is_next_of_its_own || self.is_running() {
            return Ok(false);
        }
        let agent = place.agent.clone();
        if !self.is_holder(&agent.id) {
            self.end_current_turn();
            self.turn = Some(Turn { agent: agent.clone(), idle_since: now, grips: Vec::new() });
        }
        self.line[index].running = true;
        self.arm(&agent, now);
        Ok(true)
    }

    /// Fails if the action has been aborted.
    pub fn check(&self, ticket: Ticket) -> Result<(), Cause> {
        let place = self.line.iter().find(|place| place.ticket == ticket);
        place.and_then(|place| place.cut.clone()).map_or(Ok(()), Err)
    }

    pub fn leave(&mut self, ticket: Ticket, now: Instant) {
        let Some(place) = self.line.extract_if(.., |place| place.ticket == ticket).next() else {
            return;
        };
        let is_resting = !self.is_running();
        if let Some(turn) = self.turn.as_mut().filter(|turn| turn.agent.id == place.agent.id) {
            turn.idle_since = now;
            // No `end_turn` follows a command that the person typed.
            if turn.agent.is_person && turn.grips.is_empty() && is_resting {
                self.turn = None;
            }
        }
        // Do not re-arm an agent that has left in the meantime.
        if place.running && self.armed.iter().any(|armed| armed.id == place.agent.id) {
            self.arm(&place.agent, now);
        }
    }

    fn arm(&mut self, agent: &Agent, now: Instant) {
        let until = now + ARMED_FOR;
        match self.armed.iter_mut().find(|armed| armed.id == agent.id) {
            Some(armed) => armed.until = until,
            None if agent.is_person => {}
            None => self.armed.push(Armed { id: agent.id.clone(), until, interrupted: false }),
        }
    }

    /// What the agent holds down, if it has the helm.
    pub fn grips(&mut self, id: &str) -> Option<&mut Vec<(Grip, Route)>> {
        self.turn.as_mut().filter(|turn| turn.agent.id == id).map(|turn| &mut turn.grips)
    }

    pub fn routes_held_by(&mut self, id: &str) -> Vec<Route> {
        let held: Vec<Route> = self.grips(id).into_iter().flatten().map(|grip| grip.1).collect();
        [Route::Board, Route::Software].into_iter().filter(|route| held.contains(route)).collect()
    }

    fn cut(&mut self, cause: &Cause, chosen: impl Fn(&Place) -> bool) {
        for place in self.line.iter_mut().filter(|it| it.errand == Errand::Input && chosen(it)) {
            place.cut.get_or_insert_with(|| cause.clone());
        }
    }

    pub fn cancel(&mut self, ticket: Ticket) {
        self.cut(&Cause::Cancelled, |place| place.ticket == ticket);
    }

    /// If the holder has a modifier down, aborts its action and returns true. The holds stay
    /// listed, so that its next action notices that they were released.
    pub fn yield_modifiers(&mut self) -> bool {
        let grips = self.turn.iter().flat_map(|turn| &turn.grips);
        let is_in_the_way =
            grips.into_iter().any(|it| matches!(it.0, Grip::Key(key) if key.is_modifier()));
        self.cut(&Cause::HoldsLost, |place| is_in_the_way && place.running);
        is_in_the_way
    }

    /// Ends the agent's actions and holds, but not its turn.
    pub fn drop_everything_of(&mut self, id: &str) {
        self.cut(&Cause::Cancelled, |place| place.agent.id == id);
        self.loosen(id);
    }

    pub fn loosen(&mut self, id: &str) {
        let routes = self.routes_held_by(id);
        if let Some(grips) = self.grips(id) {
            grips.clear();
            self.release_due.get_or_insert_default().extend(routes);
        }
    }

    fn end_current_turn(&mut self) {
        self.loosen_holder();
        self.turn = None;
    }

    fn loosen_holder(&mut self) {
        if let Some(id) = self.holder().map(|holder| holder.id.clone()) {
            self.loosen(&id);
        }
    }

    pub fn handle_disconnect(&mut self, id: &str) {
        self.cut(&Cause::Cancelled, |place| place.agent.id == id);
        self.end_turn(id);
    }

    /// Returns whether the agent had the helm.
    pub fn end_turn(&mut self, id: &str) -> bool {
        self.armed.retain(|armed| armed.id != id);
        let had_it = self.is_holder(id);
        if had_it {
            self.end_current_turn();
        }
        had_it
    }

    pub fn halt(&mut self) {
        self.halted = true;
        self.end_everything(&Cause::Halted);
    }

    pub fn resume(&mut self) {
        self.halted = false;
    }

    pub fn end_everything(&mut self, cause: &Cause) {
        self.cut(cause, |_| true);
        self.armed.clear();
        self.end_current_turn();
    }

    pub fn interrupt(&mut self) {
        self.cut(&Cause::Interrupted, |_| true);
        self.armed.iter_mut().for_each(|armed| armed.interrupted = true);
        self.loosen_holder();
    }

    fn idle_deadline(&self) -> Option<Instant> {
        let turn = self.turn.as_ref()?;
        let is_busy = self.line.iter().any(|place| place.agent.id == turn.agent.id);
        (!is_busy).then_some(turn.idle_since + IDLE_LIMIT)
    }

    pub fn deadline(&self) -> Option<Instant> {
        let disarming = self.armed.iter().filter(|_| !self.is_running()).map(|armed| armed.until);
        disarming.chain(self.idle_deadline()).min()
    }

    pub fn handle_time(&mut self, now: Instant) {
        if self.idle_deadline().is_some_and(|due| due <= now) {
            self.end_current_turn();
        }
        if !self.is_running() {
            self.armed.retain(|armed| armed.until > now);
        }
    }
}

#[cfg(test)]
mod tests;
