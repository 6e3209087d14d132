//! Builds one uniform tree from the nodes of any toolkit. Pure.

use std::collections::HashSet;

use super::Toolkit;
use super::node::{AtspiNode, CHILD_PLACEHOLDER, NodeMap, State};
use super::text;
use super::transform::{CoordTransform, MAX_SHADOW};
use crate::api::ElementRole;
use crate::geometry::{Point, Rect};
use crate::platform::{
    Element, ElementHandle, ElementStates, ElementTree, MAX_ELEMENTS, Window, WindowKind,
};

pub fn has_title_of(name: &str, window: &Window) -> bool {
    !window.title.is_empty() && name.starts_with(&window.title)
}

/// The candidate that matches `window` best. `None` if none matches, or on a tie.
pub fn match_toplevel<'a>(
    window: &Window,
    candidates: impl Iterator<Item = (&'a ElementHandle, &'a AtspiNode, Option<Rect>)>,
) -> Option<&'a ElementHandle> {
    let mut ranked: Vec<_> = candidates
        .filter_map(|(top, node, area)| {
            let fits = |same: fn(Rect, Rect) -> bool| {
                area.is_some_and(|area| same(area, window.area) || same(area, window.content))
            };
            let is_as_large = fits(|one, other| (one.size() - other.size()).max_abs() <= 2);
            let is_there = fits(|one, other| (one.centre() - other.centre()).max_abs() <= 8);
            let is_named = has_title_of(&node.name, window);
            let is_in_front = node.has_state(State::Active) == window.has_focus;
            let is_open = node.has_state(State::Showing) || !window.is_shown;
            let score =
                [is_open, is_named, is_there, is_as_large, node.name == window.title, is_in_front];
            // Under Wayland a message box has no position, and its size includes the shadow. Its
            // name is that of its kind, such as "Question", whatever its title. On a scaled
            // monitor, only its shape may be the window's.
            let is_prompt = (window.kind, node.role()) == (WindowKind::Dialog, ElementRole::Dialog)
                && area.is_some_and(|it| {
                    let frames = [window.surface, Some(window.content), Some(window.area)];
                    (it.start() == Point::ZERO
                        && (it.size() - window.content.size()).max_abs() <= MAX_SHADOW)
                        || CoordTransform::fit(it, frames.into_iter().flatten(), false).is_some()
                });
            (is_named || is_as_large || ((is_there || is_prompt) && is_open))
                .then_some((score, top))
        })
        .collect();
    ranked.sort();
    let (signs, best) = ranked.pop()?;
    ranked.last().is_none_or(|second| second.0 != signs).then_some(best)
}

#[derive(Clone, Copy, Default)]
struct AncestorState {
    depth: usize,
    is_hidden: bool,
    can_scroll: bool,
    is_in_field: bool,
}

pub fn build_tree(nodes: &NodeMap, roots: &[ElementHandle], toolkit: Toolkit) -> ElementTree {
    let children =
        |node: &AtspiNode| node.children.iter().filter_map(|it| nodes.get(it)).collect::<Vec<_>>();
    // Before 4.10, GTK sets `Showing` only on the window.
    let knows_showing =
        nodes.get(&roots[0]).into_iter().flat_map(children).any(|it| it.has_state(State::Showing));
    let start =
        |(index, root)| (root, AncestorState { depth: usize::from(index > 0), ..<_>::default() });
    let mut stack: Vec<_> = roots.iter().enumerate().rev().map(start).collect();
    let mut tree = ElementTree::default();
    let mut seen = HashSet::new();
    while let Some((handle, inherited)) = stack.pop() {
        let Some(node) = nodes.get(handle).filter(|_| seen.insert(handle)) else { continue };
        if tree.elements.len() == MAX_ELEMENTS {
            return ElementTree { is_truncated: true, ..tree };
        }
        let mut role = match node.role() {
            ElementRole::Group if node.is_rich_field() && !inherited.is_in_field => {
                ElementRole::Field
            }
            // GTK 4 has no such role, but names the widget after its class.
            ElementRole::Group
                if toolkit == Toolkit::Gtk4 && node.name == "GtkFileChooserWidget" =>
            {
                ElementRole::FileDialog
            }
            ElementRole::Combo if node.value.is_some() => ElementRole::Field,
            role => role,
        };
        let is_showing = node.has_state(State::Showing) || !knows_showing;
        let is_scrolled_out = !is_showing && inherited.can_scroll;
        let is_visible =
            node.has_state(State::Visible) || (is_scrolled_out && role.is_list_entry());
        let is_hidden = inherited.depth > 0
            && (inherited.is_hidden || !is_visible || !(is_showing || is_scrolled_out));
        let mut states = node.states();
        states.set(ElementStates::HIDDEN, is_hidden);
        states.set(ElementStates::OFFSCREEN, is_scrolled_out && !is_hidden);
        let can_scroll = match role {
            ElementRole::Scroller
            | ElementRole::Document
            | ElementRole::List
            | ElementRole::Table
            | ElementRole::Tree => true,
            ElementRole::Menu | ElementRole::Combo | ElementRole::Tab => false,
            _ => inherited.can_scroll,
        };
        // Firefox says that the chosen option of a closed list is showing.
        let is_collapsed = toolkit == Toolkit::Gecko
            && role == ElementRole::Combo
            && !node.has_state(State::Expanded);
        let inside = AncestorState {
            depth: inherited.depth + 1,
            is_hidden: is_hidden || is_collapsed,
            can_scroll,
            is_in_field: inherited.is_in_field || role == ElementRole::Field,
        };
        stack.extend(node.children.iter().rev().map(|child| (child, inside)));
        let (name, value) = name_and_value(node, role, nodes, toolkit);
        if role == ElementRole::Group && node.name.is_empty() && !name.is_empty() {
            role = ElementRole::Text;
        }
        let handle = handle.clone();
        let depth = inherited.depth;
        tree.elements.push(Element { handle, depth, role, name, value, states });
    }
    tree
}

/// `role` is the effective role, which may differ from the node's.
fn name_and_value(
    node: &AtspiNode,
    role: ElementRole,
    nodes: &NodeMap,
    toolkit: Toolkit,
) -> (String, Option<String>) {
    let label =
        node.label.as_ref().and_then(|label| nodes.get(label)).map(|it| clean_name(&it.name));
    let name = clean_name(&node.name);
    let is_rich =
        node.value.as_ref().map_or(node.is_rich_field(), |it| it.contains(CHILD_PLACEHOLDER));
    let own = || {
        Some(clean_name(&text::own_text(node, nodes)))
            .filter(|own| node.value.is_some() && !own.is_empty())
    };
    let value = match role {
        ElementRole::Field if is_rich => Some(text::subtree_text(node, nodes)),
        ElementRole::Heading if node.has_state(State::Editable) => own(),
        // A browser names a label after the control in it as well.
        ElementRole::Text | ElementRole::Heading => return (own().unwrap_or(name), None),
        _ if role.accepts_text() || matches!(role, ElementRole::Slider | ElementRole::Progress) => {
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
        (ElementRole::Combo, Some(label)) if label != name && !toolkit.is_browser() => {
            (label, Some(name))
        }
        (ElementRole::Combo, _) => {
            (name, text::selected_option(node, nodes).map(|option| clean_name(&option.name)))
        }
        (_, Some(label)) if name.is_empty() => (label, value),
        (role, _) if name.is_empty() && role.is_control() && !role.is_list_entry() => {
            (clean_name(&node.description), value)
        }
        _ => (name, value),
    }
}

fn clean_name(name: &str) -> String {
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
