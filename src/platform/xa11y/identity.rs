//! Gives elements handles that stay the same from one snapshot to the next. Pure.
//!
//! xa11y has none: its `handle` is new each time, and its `stable_id` is an HWND or whatever the
//! app's author set, often nothing. A tree position could silently pass to a neighbour. So an
//! element is identified by a fingerprint of its role, id and label; if that changes, it is new.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use super::node::HWND_PREFIX;
use crate::api::ElementRole;
use crate::platform::{Element, ElementTree, WindowId};

/// Replaces each element's handle, which until now is the app's own id for it.
pub fn assign_handles(window: WindowId, tree: &mut ElementTree) {
    let fingerprints = fingerprints(window, tree);
    let counts = count(fingerprints.iter().map(|it| it.1));
    // Equal fingerprints are told apart by the last unique name before them, such as a label.
    let mut landmarks = HashMap::new();
    let mark = |(element, &(scope, fingerprint)): (&Element, &(u64, u64))| {
        if counts[&fingerprint] > 1 {
            return hash_of((fingerprint, landmarks.get(&scope).copied()));
        } else if !element.name.is_empty() {
            landmarks.insert(scope, fingerprint);
        }
        fingerprint
    };
    let marks: Vec<u64> = tree.elements.iter().zip(&fingerprints).map(mark).collect();
    // Remaining duplicates are numbered. Including the total keeps a removed one's handle unused.
    let totals = count(marks.iter().copied());
    let mut seen = HashMap::<u64, usize>::new();
    for (element, mark) in tree.elements.iter_mut().zip(marks) {
        let ordinal = seen.entry(mark).or_default();
        *ordinal += 1;
        element.handle = format!("{mark:x} {ordinal}/{}", totals[&mark]).into();
    }
}

/// For each element, the fingerprint of its enclosing page, dialog, menu or row, and its own.
fn fingerprints(window: WindowId, tree: &ElementTree) -> Vec<(u64, u64)> {
    let mut scopes: Vec<u64> = Vec::new();
    let fingerprint = |(index, element): (usize, &Element)| {
        scopes.truncate(element.depth);
        let scope = scopes.last().copied().unwrap_or(0);
        let role = element.role;
        let id = &element.handle;
        let fingerprint = match role {
            _ if element.depth == 0 => hash_of(window),
            // A browser shows one page after another in the same HWND.
            _ if id.starts_with(HWND_PREFIX) && role != ElementRole::Document => {
                hash_of((window, id))
            }
            _ => hash_of((scope, role, id, label(tree, index))),
        };
        let is_scope = element.depth == 0
            || role.is_list_entry()
            || matches!(role, ElementRole::Window | ElementRole::Dialog | ElementRole::Document)
            || matches!(
                role,
                ElementRole::MenuBar
                    | ElementRole::Menu
                    | ElementRole::MenuItem
                    | ElementRole::Combo
            );
        scopes.push(if is_scope { fingerprint } else { scope });
        (scope, fingerprint)
    };
    tree.elements.iter().enumerate().map(fingerprint).collect()
}

fn label(tree: &ElementTree, index: usize) -> &str {
    let element = &tree.elements[index];
    match element.role {
        // Some combo boxes are named after their current value.
        ElementRole::Combo if element.value.as_ref() == Some(&element.name) => "",
        role if role.is_list_entry() => {
            let all = tree.elements[index..tree.descendants(index).end].iter();
            let texts = all.flat_map(|it| [Some(it.name.as_str()), it.value.as_deref()]);
            texts.flatten().find(|text| !text.is_empty()).unwrap_or_default()
        }
        _ => &element.name,
    }
}

fn hash_of(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

fn count(all: impl Iterator<Item = u64>) -> HashMap<u64, usize> {
    let mut counts = HashMap::new();
    for each in all {
        *counts.entry(each).or_insert(0) += 1;
    }
    counts
}
