//! Builds one uniform tree from the nodes of any toolkit. Pure.

use std::collections::HashSet;

use super::Toolkit;
use super::node::{Node, Nodes, State};
use super::text::{self, CHILD_MARK};
use crate::api::Role;
use crate::geometry::Rect;
use crate::platform::{Element, Handle, MAX_ELEMENTS, States, Tree, Window};

/// The candidate that matches `window` best. `None` if none matches, or on a tie.
pub fn top_for<'a>(
    window: &Window,
    candidates: impl Iterator<Item = (&'a Handle, &'a Node, Option<Rect>)>,
) -> Option<&'a Handle> {
    let mut ranked: Vec<_> = candidates
        .filter_map(|(top, node, area)| {
            let fits = |same: fn(Rect, Rect) -> bool| {
                area.is_some_and(|area| same(area, window.area) || same(area, window.content))
            };
            let is_as_large = fits(|one, other| (one.size() - other.size()).reach() <= 2);
            let is_there = fits(|one, other| (one.centre() - other.centre()).reach() <= 8);
            let is_named = !window.title.is_empty() && node.name.starts_with(&window.title);
            let is_in_front = node.is(State::Active) == window.has_focus;
            let is_open = node.is(State::Showing) || !window.is_shown;
            let signs =
                [is_open, is_named, is_there, is_as_large, node.name == window.title, is_in_front];
            (is_named || is_as_large || (is_there && is_open)).then_some((signs, top))
        })
        .collect();
    ranked.sort();
    let (signs, best) = ranked.pop()?;
    ranked.last().is_none_or(|second| second.0 != signs).then_some(best)
}

/// What an element inherits from its ancestors.
#[derive(Clone, Copy, Default)]
struct Setting {
    depth: usize,
    is_hidden: bool,
    can_scroll: bool,
    is_in_field: bool,
}

pub fn tree(nodes: &Nodes, roots: &[Handle], toolkit: Toolkit) -> Tree {
    let children =
        |node: &Node| node.children.iter().filter_map(|it| nodes.get(it)).collect::<Vec<_>>();
    // Before 4.10, GTK sets `Showing` only on the window.
    let knows_showing =
        nodes.get(&roots[0]).into_iter().flat_map(children).any(|it| it.is(State::Showing));
    let start = |(index, root)| (root, Setting { depth: usize::from(index > 0), ..<_>::default() });
    let mut due: Vec<_> = roots.iter().enumerate().rev().map(start).collect();
    let mut tree = Tree::default();
    let mut seen = HashSet::new();
    while let Some((handle, around)) = due.pop() {
        let Some(node) = nodes.get(handle).filter(|_| seen.insert(handle)) else { continue };
        if tree.elements.len() == MAX_ELEMENTS {
            return Tree { is_cut: true, ..tree };
        }
        let mut role = match node.role() {
            Role::Group if node.is_rich_field() && !around.is_in_field => Role::Field,
            Role::Combo if node.value.is_some() => Role::Field,
            role => role,
        };
        let is_showing = node.is(State::Showing) || !knows_showing;
        let is_scrolled_out = !is_showing && around.can_scroll;
        let is_visible = node.is(State::Visible) || (is_scrolled_out && role.is_entry());
        let is_hidden = around.depth > 0
            && (around.is_hidden || !is_visible || !(is_showing || is_scrolled_out));
        let mut states = node.states();
        states.set(States::HIDDEN, is_hidden);
        states.set(States::OFFSCREEN, is_scrolled_out && !is_hidden);
        let can_scroll = match role {
            Role::Scroller | Role::Document | Role::List | Role::Table | Role::Tree => true,
            Role::Menu | Role::Combo | Role::Tab => false,
            _ => around.can_scroll,
        };
        // Firefox says that the chosen option of a closed list is showing.
        let is_shut = toolkit == Toolkit::Gecko && role == Role::Combo && !node.is(State::Expanded);
        let inside = Setting {
            depth: around.depth + 1,
            is_hidden: is_hidden || is_shut,
            can_scroll,
            is_in_field: around.is_in_field || role == Role::Field,
        };
        due.extend(node.children.iter().rev().map(|child| (child, inside)));
        let (name, value) = name_and_value(node, role, nodes, toolkit);
        if role == Role::Group && node.name.is_empty() && !name.is_empty() {
            role = Role::Text;
        }
        let handle = handle.clone();
        let depth = around.depth;
        tree.elements.push(Element { handle, depth, role, name, value, states });
    }
    tree
}

/// `role` is the effective role, which may differ from the node's.
fn name_and_value(
    node: &Node,
    role: Role,
    nodes: &Nodes,
    toolkit: Toolkit,
) -> (String, Option<String>) {
    let label = node.label.as_ref().and_then(|label| nodes.get(label)).map(|it| tidy(&it.name));
    let name = tidy(&node.name);
    let is_rich = node.value.as_ref().map_or(node.is_rich_field(), |it| it.contains(CHILD_MARK));
    let own = || {
        Some(tidy(&text::own(node, nodes))).filter(|own| node.value.is_some() && !own.is_empty())
    };
    let value = match role {
        Role::Field if is_rich => Some(text::whole(node, nodes)),
        Role::Heading if node.is(State::Editable) => own(),
        // A browser names a label after the control in it as well.
        Role::Text | Role::Heading => return (own().unwrap_or(name), None),
        _ if role.takes_text() || matches!(role, Role::Slider | Role::Progress) => {
            node.value.clone()
        }
        _ if name.is_empty()
            && let Some(own) = own() =>
        {
            return (own, None);
        }
        _ => own().filter(|own| *own != name),
    };
    match (role, label.filter(|label| !label.is_empty())) {
        // Some toolkits name a combo box after what is chosen in it.
        (Role::Combo, Some(label)) if label != name && !toolkit.is_browser() => (label, Some(name)),
        (Role::Combo, _) => (name, text::chosen(node, nodes).map(|option| tidy(&option.name))),
        (_, Some(label)) if name.is_empty() => (label, value),
        (role, _) if name.is_empty() && role.is_control() && !role.is_entry() => {
            (tidy(&node.description), value)
        }
        _ => (name, value),
    }
}

fn tidy(name: &str) -> String {
    // Direction marks, and the placeholder for a child element.
    let is_mark = |c| matches!(c, '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffc}');
    let name = name.replace(is_mark, "");
    let name = name.trim();
    // GTK 4 joins all sources of a name, which often doubles it.
    let halves = name.split_at_checked(name.len() / 2);
    let name = halves.filter(|it| it.1.strip_prefix(' ') == Some(it.0)).map_or(name, |it| it.0);
    // GTK 4 names an element after its class when it has no other name.
    let is_class =
        ["Gtk", "Adw"].iter().filter_map(|prefix| name.strip_prefix(prefix)).any(|rest| {
            rest.starts_with(char::is_uppercase) && rest.chars().all(char::is_alphanumeric)
        });
    if is_class { String::new() } else { name.to_owned() }
}
