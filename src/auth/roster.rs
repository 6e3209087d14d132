//! Tracks connected and revoked agents, and their recent actions.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::Caller;
use crate::api::{AgentAction, AgentInfo, Event, Stamped};
use crate::events::{Events, now_ms};
use crate::home::{Save, Shelf, Stored};

const MAX_LISTED: usize = 4096;
/// An event lists only the newest agents: each client keeps a buffer as large as the largest event.
const MAX_TOLD: usize = 100;
const MAX_ACTIONS: usize = 100;
/// An HTTP client may leave without notice, so it is dropped after this much silence.
const GONE_AFTER: Duration = Duration::from_secs(600);
/// Changes within this interval are merged into one event.
const TELL_EVERY: Duration = Duration::from_millis(250);

/// The id of an entry that revokes all agents, used when the revocation file is unreadable.
const EVERYONE: &str = "everyone";

pub struct Roster {
    revoked: Arc<Stored<Revoked>>,
    entries: Mutex<HashMap<String, Entry>>,
    actions: Mutex<VecDeque<Stamped>>,
    changed: Notify,
    events: Events,
}

/// Revoked agents that use the owner's token. Only their name identifies them across connections.
#[derive(Default, Serialize, Deserialize)]
struct Revoked {
    agents: Vec<AgentInfo>,
}

impl Revoked {
    fn everyone() -> Revoked {
        let everyone = AgentInfo {
            id: EVERYONE.to_owned(),
            name: "Every agent, since the list of revoked ones was damaged".to_owned(),
            scopes: Vec::new(),
            token: None,
            connected_at: now_ms(),
            revoked: true,
        };
        Revoked { agents: vec![everyone] }
    }

    fn covers(&self, caller: &Caller) -> bool {
        let is_it =
            |it: &AgentInfo| it.id == EVERYONE || it.id == caller.id || it.name == caller.name;
        caller.token_name().is_none() && self.agents.iter().any(is_it)
    }
}

struct Entry {
    info: AgentInfo,
    /// Cancelled when the agent's token is revoked.
    token_ended: CancellationToken,
    /// Cancelled when this agent is revoked, alone or through its token.
    revoked: CancellationToken,
    /// The time of its last request. `None` if it has a socket, whose closing is noticed.
    heard: Option<Instant>,
}

impl Entry {
    fn is_gone(&self) -> bool {
        let is_silent = self.heard.is_some_and(|heard| heard.elapsed() > GONE_AFTER);
        self.token_ended.is_cancelled() || is_silent
    }
}

impl Roster {
    pub fn new(shelf: &Shelf, events: Events) -> Roster {
        let revoked = shelf.open_stop("revoked.json", Revoked::everyone());
        let entries = Default::default();
        let actions = Default::default();
        let changed = Default::default();
        let roster = Roster { revoked, entries, actions, changed, events };
        roster.changed.notify_one();
        roster
    }

    /// Registers an agent. Returns the caller with a `revoked` token that is specific to it.
    pub fn admit(&self, caller: Caller, has_socket: bool) -> Caller {
        let mut entries = self.entries.lock();
        let heard = (!has_socket).then(Instant::now);
        let known = entries.get_mut(&caller.id);
        // A token that is recreated under its old name produces the same ids.
        if let Some(entry) = known.filter(|it| !it.token_ended.is_cancelled()) {
            entry.heard = heard;
            return Caller { revoked: entry.revoked.clone(), ..caller };
        }
        if self.revoked.read(|revoked| revoked.covers(&caller)) {
            let revoked = CancellationToken::new();
            revoked.cancel();
            return Caller { revoked, ..caller };
        } else if entries.len() >= MAX_LISTED {
            let quiet = entries.values().filter(|it| it.heard.is_some());
            let quiet = quiet.min_by_key(|it| it.heard);
            quiet.map(|it| it.info.id.clone()).and_then(|id| entries.remove(&id));
        }
        let info = AgentInfo {
            id: caller.id.clone(),
            name: caller.name.clone(),
            scopes: caller.scopes.iter().map(ToString::to_string).collect(),
            token: caller.token_name().map(str::to_owned),
            connected_at: now_ms(),
            revoked: false,
        };
        let revoked = caller.revoked.child_token();
        entries.insert(
            caller.id.clone(),
            Entry { info, token_ended: caller.revoked.clone(), revoked: revoked.clone(), heard },
        );
        self.changed.notify_one();
        Caller { revoked, ..caller }
    }

    pub fn handle_disconnect(&self, id: &str) {
        self.entries.lock().remove(id).inspect(|_| self.changed.notify_one());
    }

    pub fn revoke(&self, id: &str) -> Option<AgentInfo> {
        let mut entries = self.entries.lock();
        let Some(entry) = entries.remove(id) else {
            return self.revoked().into_iter().find(|it| it.id == id);
        };
        let info = AgentInfo { revoked: true, ..entry.info };
        // An agent with its own token needs no record here: the token is revoked instead.
        if info.token.is_none() {
            self.revoked.update_stop(|revoked| revoked.agents.push(info.clone()));
        }
        entry.revoked.cancel();
        self.changed.notify_one();
        Some(info)
    }

    /// Restores this agent and every other revoked agent with the same name.
    pub fn restore(&self, id: &str) -> Option<AgentInfo> {
        let agent = self.revoked().into_iter().find(|it| it.id == id)?;
        self.revoked.update(|revoked| revoked.agents.retain(|it| it.name != agent.name));
        self.changed.notify_one();
        Some(AgentInfo { revoked: false, ..agent })
    }

    pub fn revoked(&self) -> Vec<AgentInfo> {
        self.revoked.read(|revoked| revoked.agents.clone())
    }

    /// Other connections with a revoked agent's name keep working until they disconnect.
    pub fn is_revoked(&self, caller: &Caller) -> bool {
        let is_connected = self.entries.lock().contains_key(&caller.id);
        caller.revoked.is_cancelled()
            || (!is_connected && self.revoked.read(|it| it.covers(caller)))
    }

    /// Blocks until the file is written.
    pub fn save(&self) -> std::io::Result<()> {
        self.revoked.save()
    }

    pub fn with_ended_tokens(&self) -> Vec<String> {
        let entries = self.entries.lock();
        entries
            .values()
            .filter(|it| it.token_ended.is_cancelled())
            .map(|it| it.info.id.clone())
            .collect()
    }

    pub fn note(&self, action: AgentAction) {
        let event = Event::AgentAction(action);
        let mut actions = self.actions.lock();
        if actions.len() == MAX_ACTIONS {
            actions.pop_front();
        }
        actions.push_back(Stamped { ts: self.events.publish(event.clone()), event });
    }

    pub fn actions(&self) -> Vec<Stamped> {
        self.actions.lock().iter().cloned().collect()
    }

    /// Lists the connected agents, oldest first, and then the revoked ones.
    pub fn present(&self) -> Vec<AgentInfo> {
        let mut entries = self.entries.lock();
        entries.retain(|_, it| !it.is_gone());
        let mut agents: Vec<AgentInfo> = entries.values().map(|it| it.info.clone()).collect();
        agents.sort_by(|a, b| (a.connected_at, &a.id).cmp(&(b.connected_at, &b.id)));
        agents.extend(self.revoked());
        agents
    }

    /// Publishes an event whenever the list of agents changes. Never returns.
    pub async fn announce(&self) {
        let mut published = Vec::new();
        loop {
            _ = tokio::time::timeout(GONE_AFTER / 4, self.changed.notified()).await;
            let mut agents = self.present();
            if agents != published {
                published.clone_from(&agents);
                let omitted = agents.drain(..agents.len().saturating_sub(MAX_TOLD)).count();
                self.events.publish(Event::AgentsState { agents, omitted });
                tokio::time::sleep(TELL_EVERY).await;
            }
        }
    }
}
