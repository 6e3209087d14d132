//! A window's accessibility tree, with a number for each element that agents can refer to. Pure.

use std::sync::Arc;

use crate::api::Role;
use crate::platform::{Element, Handle, Tree};

pub struct View {
    pub tree: Arc<Tree>,
    pub numbers: Arc<[Option<u32>]>,
}

/// Identifies an element across reads. If any part changes, the element gets a new number.
#[derive(PartialEq, Eq, Hash)]
pub struct Identity {
    handle: Handle,
    role: Role,
    /// The text of the enclosing row, since a list may recycle a row for another entry.
    entry: String,
}

impl View {
    /// Returns each element's identity, or `None` if it is only layout or repeats a control's name.
    pub fn identities(tree: &Tree) -> Vec<Option<Identity>> {
        let all = &tree.elements;
        let mut path = Vec::<(&Element, &str)>::new();
        let identity = |(index, element): (usize, &'_ Element)| {
            path.truncate(element.depth);
            let outer = path.last().map_or("", |outer| outer.1);
            let entry =
                match element.role.is_entry() && (outer.is_empty() || element.role != Role::Cell) {
                    true => {
                        let texts =
                            all[index..tree.inside(index).end].iter().map(|it| it.name.as_str());
                        texts.into_iter().find(|name| !name.is_empty()).unwrap_or(outer)
                    }
                    false => outer,
                };
            let holder = path.iter().rev().map(|it| it.0).find(|it| it.role != Role::Group);
            let is_listed = is_worth_listing(element, holder, all.get(index + 1));
            path.push((&all[index], entry));
            let handle = element.handle.clone();
            let entry = entry.to_owned();
            is_listed.then_some(Identity { handle, role: element.role, entry })
        };
        all.iter().enumerate().map(identity).collect()
    }

    pub fn place_of(&self, number: u32) -> Option<usize> {
        self.numbers.iter().position(|each| *each == Some(number))
    }

    /// Yields the index, number and element of each numbered element.
    pub fn listed(&self) -> impl Iterator<Item = (usize, u32, &Element)> {
        let all = self.tree.elements.iter().zip(self.numbers.iter()).enumerate();
        all.filter_map(|(index, (element, number))| Some((index, (*number)?, element)))
    }
}

fn is_worth_listing(element: &Element, holder: Option<&Element>, next: Option<&Element>) -> bool {
    let is_named_alike = |other: &Element| other.name == element.name;
    let is_repeat = holder.is_some_and(is_named_alike)
        || next.is_some_and(|next| next.role.is_control() && is_named_alike(next));
    match element.role {
        _ if element.depth == 0 => false,
        // This text is already part of the field's value.
        Role::Text if holder.is_some_and(|holder| holder.role == Role::Field) => false,
        Role::Text | Role::Image | Role::Group => !element.name.is_empty() && !is_repeat,
        _ => true,
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use crate::platform::States;

    /// Parses one element per line: indentation as depth, then role, name and upper-case states.
    pub fn tree(text: &str) -> Arc<Tree> {
        let element = |(index, line): (usize, &str)| {
            let mut words = line.split_whitespace();
            let role = serde_json::from_value(words.next().unwrap().into()).unwrap();
            let (states, name): (Vec<_>, Vec<_>) =
                words.partition(|it| States::from_name(it).is_some());
            Element {
                handle: index.to_string().into(),
                depth: line.len() - line.trim_start().len(),
                role,
                name: name.join(" "),
                value: None,
                states: states.into_iter().filter_map(States::from_name).collect(),
            }
        };
        Arc::new(Tree { elements: text.lines().enumerate().map(element).collect(), is_cut: false })
    }

    /// Like `tree`, with line indexes as element numbers.
    pub fn view(text: &str) -> View {
        let tree = tree(text);
        let identities = View::identities(&tree).into_iter().zip(0..);
        View { numbers: identities.map(|(identity, line)| identity.map(|_| line)).collect(), tree }
    }
}
