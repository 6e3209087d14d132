//! A local copy of an app's nodes, invalidated by the app's events.

use std::collections::{HashMap, HashSet};

use zbus::Message;
use zbus::zvariant::Structure;

use super::node::Node;
use crate::api::Role;
use crate::platform::{Handle, MAX_ELEMENTS};

#[derive(Default)]
pub struct Mirror {
    owner: String,
    pub nodes: HashMap<Handle, Node>,
    pub parents: HashMap<Handle, Handle>,
    /// Counts the changes to `nodes`.
    pub revision: u64,
    stale: HashSet<Handle>,
    /// Elements that sent events, and whether their descendants may have changed too.
    news: HashMap<Handle, bool>,
    /// Elements that another process owns. Their events are not received, so they are always stale.
    foreign: HashSet<Handle>,
}

impl Mirror {
    pub fn new(owner: &str) -> Mirror {
        Mirror { owner: owner.to_owned(), ..Mirror::default() }
    }

    pub fn forget_all(&mut self) {
        *self = Mirror { revision: self.revision + 1, ..Mirror::new(&self.owner) };
    }

    pub fn hear(&mut self, signal: &Message) {
        let header = signal.header();
        let (Some(path), Some(member)) = (header.path(), header.member()) else { return };
        let reaches_inside = match member.as_str() {
            _ if header.sender().is_none_or(|sender| sender.as_str() != self.owner) => return,
            "BoundsChanged" | "TextCaretMoved" | "TextSelectionChanged" => return,
            "TextChanged" | "PropertyChange" | "ChildrenChanged" | "Activate" | "Deactivate" => {
                false
            }
            "StateChanged" => {
                let body = signal.body();
                let fields = body.deserialize::<Structure>().map(Structure::into_fields);
                let state = fields.ok().and_then(|all| String::try_from(all.first()?).ok());
                let spreading = ["showing", "visible", "sensitive", "enabled", "expanded"];
                state.is_none_or(|state| spreading.contains(&state.as_str()))
            }
            _ => true,
        };
        *self.news.entry([&self.owner, path.as_str()].concat().into()).or_default() |=
            reaches_inside;
        if self.news.len() > MAX_ELEMENTS {
            self.forget_all();
        }
    }

    pub fn doubt(&mut self, element: &Handle) {
        self.news.entry(element.clone()).or_default();
    }

    pub fn doubt_lists(&mut self) {
        let is_list = |node: &Node| matches!(node.role(), Role::List | Role::Table | Role::Tree);
        let lists = self.nodes.iter().filter(|(_, node)| is_list(node));
        self.news.extend(lists.map(|(list, _)| (list.clone(), true)));
    }

    /// Marks the elements affected by pending events as stale. Returns those never read before.
    pub fn digest(&mut self) -> Vec<Handle> {
        // Not every toolkit reports removed elements, so they would accumulate.
        if self.nodes.len() > 3 * MAX_ELEMENTS {
            self.forget_all();
        }
        self.stale.extend(self.foreign.iter().cloned());
        let mut strangers = Vec::new();
        let mut inside = Vec::new();
        for (element, reaches_inside) in std::mem::take(&mut self.news) {
            let Some(role) = self.nodes.get(&element).map(Node::role) else {
                strangers.push(element);
                continue;
            };
            let parent = self.parents.get(&element).cloned();
            // Scrolling brings other elements into view, but only the scrollbar sends an event.
            inside.extend(parent.clone().filter(|_| role == Role::Scrollbar));
            // Hiding may remove it from its parent, and a field's event may concern its parent.
            self.stale.extend(parent.filter(|_| role != Role::Progress));
            inside.extend((reaches_inside || role == Role::Combo).then(|| element.clone()));
            self.stale.insert(element);
        }
        let mut seen = HashSet::new();
        while let Some(element) = inside.pop() {
            if let Some(node) = self.nodes.get(&element).filter(|_| seen.insert(element.clone())) {
                inside.extend(node.children.iter().cloned());
            }
        }
        self.stale.extend(seen);
        strangers
    }

    pub fn mark_stale(&mut self, element: &Handle) {
        self.stale.insert(element.clone());
    }

    pub fn needs_reading(&self, element: &Handle) -> bool {
        self.stale.contains(element) || !self.nodes.contains_key(element)
    }

    pub fn is_current(&self) -> bool {
        self.stale.is_empty()
    }

    /// Drops nodes that are still stale: they are outside the window just read, and load on demand.
    pub fn forget_stale(&mut self) {
        for element in std::mem::take(&mut self.stale) {
            self.store(element, None);
        }
    }

    pub fn store(&mut self, element: Handle, node: Option<Node>) {
        self.stale.remove(&element);
        self.revision += u64::from(self.nodes.get(&element) != node.as_ref());
        let Some(node) = node else {
            self.nodes.remove(&element);
            self.parents.remove(&element);
            self.foreign.remove(&element);
            return;
        };
        if element.strip_prefix(&self.owner).is_none_or(|path| !path.starts_with('/')) {
            self.foreign.insert(element.clone());
        }
        self.parents.extend(node.children.iter().map(|child| (child.clone(), element.clone())));
        self.nodes.insert(element, node);
    }
}
