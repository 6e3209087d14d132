//! Reads an element's descendants, within limits on time and count.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::time::{Duration, Instant};

use xa11y_core::{Element as Native, ElementData, Result};

use super::node;
use crate::api::Role;
use crate::geometry::Rect;
use crate::platform::{Element, MAX_ELEMENTS, States};

/// Some apps' trees contain cycles.
const MAX_DEPTH: usize = 128;

/// Elements in depth-first order: each is followed by its descendants.
#[derive(Clone, Default)]
pub struct Subtree {
    pub nodes: Vec<(Element, Native)>,
    pub is_cut: bool,
}

impl Subtree {
    pub fn append(&mut self, other: Subtree) {
        self.nodes.extend(other.nodes);
        self.is_cut |= other.is_cut;
    }
}

pub struct TreeWalk<'a> {
    /// UI Automation reports everything in a minimized window as invisible.
    pub is_shown: bool,
    /// The HWNDs of windows to leave out.
    pub others: &'a [u32],
}

/// What an element inherits from its ancestors.
#[derive(Clone, Copy, Default)]
struct Inherited {
    depth: usize,
    parent: Option<Role>,
    is_hidden: bool,
    can_scroll: bool,
    /// The visible area of the nearest enclosing scroller.
    frame: Option<Rect>,
}

struct WalkNode {
    element: Element,
    native: Native,
    for_children: Inherited,
    children: Range<usize>,
}

impl TreeWalk<'_> {
    /// Reads breadth-first, visible elements first, so that a long list cannot use up the time
    /// before the buttons below it are read.
    pub fn read(&self, root: Native, depth: usize, within: Duration) -> Result<Subtree> {
        let began = Instant::now();
        let mut is_cut = false;
        let mut all = vec![self.make_node(root, Inherited { depth, ..Inherited::default() })];
        let mut pending = BinaryHeap::from([Reverse((false, 0_usize))]);
        while let Some(Reverse((_, index))) = pending.pop() {
            let first = all.len();
            let inherited = all[index].for_children;
            let children = match all[index].native.children() {
                Err(error) if index == 0 => return Err(error),
                Ok(children) if inherited.depth <= MAX_DEPTH => children,
                _ => {
                    is_cut = true;
                    continue;
                }
            };
            for child in children.into_iter().filter(|child| self.is_wanted(child)) {
                let found = self.make_node(child, inherited);
                let can_wait = found.element.states.intersects(States::HIDDEN | States::OFFSCREEN);
                pending.push(Reverse((can_wait, all.len())));
                all.push(found);
            }
            all[index].children = first..all.len();
            // Check after the last call too: xa11y reports a timed-out call as having no children.
            if all.len() > MAX_ELEMENTS || began.elapsed() > within {
                is_cut = true;
                break;
            }
        }
        Ok(Subtree { nodes: in_order(all), is_cut })
    }

    fn is_wanted(&self, data: &ElementData) -> bool {
        match node::raw(data, "ax_role") {
            // A column repeats the cells of the rows.
            "AXColumn" | "AXApplication" => false,
            // The Apple menu belongs to the system, not to the app.
            "AXMenuBarItem" => data.name.as_deref() != Some("Apple"),
            _ => node::hwnd(data).is_none_or(|it| !self.others.contains(&it)),
        }
    }

    fn make_node(&self, native: Native, inherited: Inherited) -> WalkNode {
        let mut element = node::element(&native);
        let area = node::area(&native);
        let role = match (inherited.parent, element.role) {
            (None, Role::Group) => Role::Window,
            (Some(Role::MenuBar), Role::MenuItem) => Role::Menu,
            (_, role) => role,
        };
        // UI Automation has one flag for hidden and scrolled away; AX has none for the latter.
        let is_unseen = !native.states.visible && self.is_shown;
        let is_gone =
            is_unseen && (node::is_ax(&native) || (area.is_none() && !inherited.can_scroll));
        let is_closed = role == Role::Menu && area.is_none() && self.is_shown;
        let is_hidden = inherited.depth > 0 && (inherited.is_hidden || is_gone || is_closed);
        let floats = matches!(role, Role::Menu | Role::Window | Role::Dialog);
        let is_outside = area.zip(inherited.frame).is_some_and(|(it, by)| it.overlap(by).is_none());
        element.states.set(States::HIDDEN, is_hidden);
        element.states.set(States::OFFSCREEN, !is_hidden && (is_unseen || (is_outside && !floats)));
        element.depth = inherited.depth;
        element.role = role;

        let (can_scroll, frame) = match role {
            _ if floats || role == Role::Combo => (false, None),
            Role::Scroller | Role::Document => (true, area),
            Role::List | Role::Table | Role::Tree => (true, inherited.frame),
            _ => (inherited.can_scroll, inherited.frame),
        };
        // A group without bounds may be only a layout container for visible children.
        let is_hidden = inherited.is_hidden || (is_hidden && role != Role::Group);
        let for_children = Inherited {
            depth: inherited.depth + 1,
            parent: Some(role),
            is_hidden,
            can_scroll,
            frame,
        };
        WalkNode { element, native, for_children, children: 0..0 }
    }
}

fn in_order(all: Vec<WalkNode>) -> Vec<(Element, Native)> {
    let mut all: Vec<Option<WalkNode>> = all.into_iter().map(Some).collect();
    let mut nodes = Vec::new();
    let mut pending = vec![0_usize];
    while let Some(found) = pending.pop().and_then(|index| all[index].take()) {
        pending.extend(found.children.rev());
        nodes.push((found.element, found.native));
    }
    nodes
}
