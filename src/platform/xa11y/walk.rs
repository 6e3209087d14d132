//! Reads an element's descendants, within limits on time and count.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::time::{Duration, Instant};

use xa11y_core::{Element as Native, ElementData, Result};

use super::node;
use crate::api::ElementRole;
use crate::geometry::Rect;
use crate::platform::{Element, ElementStates, MAX_ELEMENTS};

/// Some apps' trees contain cycles.
const MAX_DEPTH: usize = 128;

/// Elements in depth-first order: each is followed by its descendants.
#[derive(Clone, Default)]
pub struct Subtree {
    pub nodes: Vec<(Element, Native)>,
    pub is_truncated: bool,
}

impl Subtree {
    pub fn append(&mut self, other: Subtree) {
        self.nodes.extend(other.nodes);
        self.is_truncated |= other.is_truncated;
    }
}

pub struct TreeWalk<'a> {
    /// UI Automation reports everything in a minimized window as invisible.
    pub is_shown: bool,
    pub excluded_hwnds: &'a [u32],
}

#[derive(Clone, Copy, Default)]
struct InheritedState {
    depth: usize,
    parent: Option<ElementRole>,
    is_hidden: bool,
    can_scroll: bool,
    /// The visible area of the nearest enclosing scroller.
    viewport: Option<Rect>,
}

struct WalkNode {
    element: Element,
    native: Native,
    for_children: InheritedState,
    children: Range<usize>,
}

impl TreeWalk<'_> {
    /// Reads breadth-first, visible elements first, so that a long list cannot use up the time
    /// before the buttons below it are read.
    pub fn read(&self, root: Native, depth: usize, timeout: Duration) -> Result<Subtree> {
        let began = Instant::now();
        let mut is_cut = false;
        let mut all =
            vec![self.make_node(root, InheritedState { depth, ..InheritedState::default() })];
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
                let can_wait = found
                    .element
                    .states
                    .intersects(ElementStates::HIDDEN | ElementStates::OFFSCREEN);
                pending.push(Reverse((can_wait, all.len())));
                all.push(found);
            }
            all[index].children = first..all.len();
            // Check after the last call too: xa11y reports a timed-out call as having no children.
            if all.len() > MAX_ELEMENTS || began.elapsed() > timeout {
                is_cut = true;
                break;
            }
        }
        Ok(Subtree { nodes: into_depth_first(all), is_truncated: is_cut })
    }

    fn is_wanted(&self, data: &ElementData) -> bool {
        match node::raw_attribute(data, "ax_role") {
            // A column repeats the cells of the rows.
            "AXColumn" | "AXApplication" => false,
            // The Apple menu belongs to the system, not to the app.
            "AXMenuBarItem" => data.name.as_deref() != Some("Apple"),
            _ => node::hwnd(data).is_none_or(|it| !self.excluded_hwnds.contains(&it)),
        }
    }

    fn make_node(&self, native: Native, inherited: InheritedState) -> WalkNode {
        let mut element = node::element(&native);
        let area = node::area(&native);
        let role = match (inherited.parent, element.role) {
            (None, ElementRole::Group) => ElementRole::Window,
            (Some(ElementRole::MenuBar), ElementRole::MenuItem) => ElementRole::Menu,
            (_, role) => role,
        };
        // UI Automation has one flag for hidden and scrolled away; AX has none for the latter.
        let is_unseen = !native.states.visible && self.is_shown;
        let is_gone =
            is_unseen && (node::is_ax(&native) || (area.is_none() && !inherited.can_scroll));
        let is_closed = role == ElementRole::Menu && area.is_none() && self.is_shown;
        let is_hidden = inherited.depth > 0 && (inherited.is_hidden || is_gone || is_closed);
        let floats = matches!(role, ElementRole::Menu | ElementRole::Window | ElementRole::Dialog);
        let is_outside =
            area.zip(inherited.viewport).is_some_and(|(it, by)| it.intersection(by).is_none());
        element.states.set(ElementStates::HIDDEN, is_hidden);
        element
            .states
            .set(ElementStates::OFFSCREEN, !is_hidden && (is_unseen || (is_outside && !floats)));
        element.depth = inherited.depth;
        element.role = role;

        let (can_scroll, frame) = match role {
            _ if floats || role == ElementRole::Combo => (false, None),
            ElementRole::Scroller | ElementRole::Document => (true, area),
            ElementRole::List | ElementRole::Table | ElementRole::Tree => {
                (true, inherited.viewport)
            }
            _ => (inherited.can_scroll, inherited.viewport),
        };
        // A group without bounds may be only a layout container for visible children.
        let is_hidden = inherited.is_hidden || (is_hidden && role != ElementRole::Group);
        let for_children = InheritedState {
            depth: inherited.depth + 1,
            parent: Some(role),
            is_hidden,
            can_scroll,
            viewport: frame,
        };
        WalkNode { element, native, for_children, children: 0..0 }
    }
}

fn into_depth_first(all: Vec<WalkNode>) -> Vec<(Element, Native)> {
    let mut all: Vec<Option<WalkNode>> = all.into_iter().map(Some).collect();
    let mut nodes = Vec::new();
    let mut pending = vec![0_usize];
    while let Some(found) = pending.pop().and_then(|index| all[index].take()) {
        pending.extend(found.children.rev());
        nodes.push((found.element, found.native));
    }
    nodes
}
