//! Tracks connected and revoked agents, and their recent actions.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::Caller;
use crate::api::{AgentAction, AgentInfo, Event, TimedEvent};
use crate::events::{Events, now_ms};
use crate::home::{Save, StateFile, StateStore};

const MAX_AGENTS: usize = 4096;
/// An event lists only the newest agents: each client keeps a buffer as large as the largest event.
const MAX_AGENTS_PER_EVENT: usize = 100;
const MAX_ACTIONS: usize = 100;
/// An HTTP client may leave without notice, so it is dropped after this much silence.
const IDLE_TIMEOUT: Duration = Duration::from_secs(600);
/// Changes within this interval are merged into one event.
const PUBLISH_INTERVAL: Duration = Duration::from_millis(250);

/// The id of an entry that revokes all agents, used when the revocation file is unreadable.
const ALL_AGENTS_ID: &str = "everyone";

pub struct AgentRegistry {
    revoked: Arc<StateFile<RevokedAgents>>,
    entries: Mutex<HashMap<String, AgentEntry>>,
    actions: Mutex<VecDeque<TimedEvent>>,
    changed: Notify,
    events: Events,
}

/// Revoked agents that use the owner's token. Only their name identifies them across connections.
#[derive(Default, Serialize, Deserialize)]
struct RevokedAgents {
    agents: Vec<AgentInfo>,
}

impl RevokedAgents {
    fn all() -> RevokedAgents {
        let everyone = AgentInfo {
            id: ALL_AGENTS_ID.to_owned(),
            name: "Every agent, since the list of revoked ones was damaged".to_owned(),
            scopes: Vec::new(),
            token: None,
            connected_at: now_ms(),
            revoked: true,
        };
        RevokedAgents { agents: vec![everyone] }
    }

    fn includes(&self, caller: &Caller) -> bool {
        let is_it =
            |it: &AgentInfo| it.id == ALL_AGENTS_ID || it.id == caller.id || it.name == caller.name;
        caller.token_name().is_none() && self.agents.iter().any(is_it)
    }
}

struct AgentEntry {
    info: AgentInfo,
    /// Cancelled when the agent's token is revoked.
    token_revoked: CancellationToken,
    /// Cancelled when this agent is revoked, alone or through its token.
    revoked: CancellationToken,
    /// The time of its last request. `None` if it has a socket, whose closing is noticed.
    last_seen: Option<Instant>,
}

impl AgentEntry {
    fn is_expired(&self) -> bool {
        let is_silent = self.last_seen.is_some_and(|heard| heard.elapsed() > IDLE_TIMEOUT);
        self.token_revoked.is_cancelled() || is_silent
    }
}

impl AgentRegistry {
    pub fn new(store: &StateStore, events: Events) -> AgentRegistry {
        let revoked = store.open_fail_closed("revoked.json", RevokedAgents::all());
        let registry = AgentRegistry {
            revoked,
            entries: Default::default(),
            actions: Default::default(),
            changed: Default::default(),
            events,
        };
        registry.changed.notify_one();
        registry
    }

    /// Registers an agent. Returns the caller with a `revoked` token that is specific to it.
    pub fn register(&self, caller: Caller, has_socket: bool) -> Caller {
        let mut entries = self.entries.lock();
        let last_seen = (!has_socket).then(Instant::now);
        let known = entries.get_mut(&caller.id);
        // A token that is recreated under its old name produces the same ids.
        if let Some(entry) = known.filter(|it| !it.token_revoked.is_cancelled()) {
            entry.last_seen = last_seen;
            return Caller { revoked: entry.revoked.clone(), ..caller };
        }
        if self.revoked.read(|revoked| revoked.includes(&caller)) {
            let revoked = CancellationToken::new();
            revoked.cancel();
            return Caller { revoked, ..caller };
        } else if entries.len() >= MAX_AGENTS {
            let quiet = entries.values().filter(|it| it.last_seen.is_some());
            let quiet = quiet.min_by_key(|it| it.last_seen);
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
            AgentEntry {
                info,
                token_revoked: caller.revoked.clone(),
                revoked: revoked.clone(),
                last_seen,
            },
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
            self.revoked.update_restricting(|revoked| revoked.agents.push(info.clone()));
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
            || (!is_connected && self.revoked.read(|it| it.includes(caller)))
    }

    /// Blocks until the file is written.
    pub fn save(&self) -> std::io::Result<()> {
        self.revoked.save()
    }

    pub fn ids_with_revoked_tokens(&self) -> Vec<String> {
        let entries = self.entries.lock();
        entries
            .values()
            .filter(|it| it.token_revoked.is_cancelled())
            .map(|it| it.info.id.clone())
            .collect()
    }

    pub fn record_action(&self, action: AgentAction) {
        let event = Event::AgentAction(action);
        let mut actions = self.actions.lock();
        if actions.len() == MAX_ACTIONS {
            actions.pop_front();
        }
        actions.push_back(TimedEvent { ts: self.events.publish(event.clone()), event });
    }

    pub fn actions(&self) -> Vec<TimedEvent> {
        self.actions.lock().iter().cloned().collect()
    }

    /// Lists the connected agents, oldest first, and then the revoked ones.
    pub fn list(&self) -> Vec<AgentInfo> {
        let mut entries = self.entries.lock();
        entries.retain(|_, it| !it.is_expired());
        let mut agents: Vec<AgentInfo> = entries.values().map(|it| it.info.clone()).collect();
        agents.sort_by(|a, b| (a.connected_at, &a.id).cmp(&(b.connected_at, &b.id)));
        agents.extend(self.revoked());
        agents
    }

    /// Publishes an event whenever the list of agents changes. Never returns.
    pub async fn publish_changes(&self) {
        let mut published = Vec::new();
        loop {
            _ = tokio::time::timeout(IDLE_TIMEOUT / 4, self.changed.notified()).await;
            let mut agents = self.list();
            if agents != published {
                published.clone_from(&agents);
                let omitted =
                    agents.drain(..agents.len().saturating_sub(MAX_AGENTS_PER_EVENT)).count();
                self.events.publish(Event::AgentsState { agents, omitted });
                tokio::time::sleep(PUBLISH_INTERVAL).await;
            }
        }
    }
}
