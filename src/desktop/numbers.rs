//! Assigns the numbers that agents use for windows and elements. A number is not reused, so a stale
//! one is refused instead of reaching the wrong target.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Arc, Weak};

use serde::{Deserialize, Serialize};

use super::outline::Outline;
use super::view::{ElementIdentity, TreeView};
use crate::home::{StateFile, StateStore};
use crate::platform::{ElementTree, MAX_ELEMENTS, Window, WindowId};

/// Numbers skipped at startup, in case the previous daemon was killed before it saved.
const STARTUP_GAP: u32 = 500;
/// Startup resets a counter above this: long numbers cost tokens, and clashes would be weeks old.
const WRAP_AT_START_ABOVE: u32 = 900_000;
const MAX_BASELINES_PER_WINDOW: usize = 16;

#[derive(Default)]
pub struct NumberRegistry {
    last: u32,
    file: Option<Arc<StateFile<NumbersFile>>>,
    /// The key includes the pid, since the OS may reuse a closed window's id.
    windows: HashMap<(WindowId, Option<u32>), WindowNumbers>,
}

#[derive(Default, Serialize, Deserialize)]
struct NumbersFile {
    last: u32,
}

#[derive(Default)]
struct WindowNumbers {
    number: u32,
    elements: HashMap<ElementIdentity, u32>,
    /// The last tree and its numbers. The tree lives only as long as the connection to its app.
    last_tree: (Weak<ElementTree>, Arc<[Option<u32>]>),
    /// The outline last sent to each caller, for computing changes.
    baselines: VecDeque<(String, Outline)>,
}

impl NumberRegistry {
    pub fn open(store: &StateStore) -> NumberRegistry {
        let saved = store.open::<NumbersFile>("numbers.json");
        let last = match saved.read(|saved| saved.last) {
            last @ 1..=WRAP_AT_START_ABOVE => last + STARTUP_GAP,
            _ => 0,
        };
        NumberRegistry { last, file: Some(saved), windows: HashMap::new() }
    }

    fn save(&self) {
        let behind = self.file.iter().filter(|saved| saved.read(|it| it.last != self.last));
        behind.for_each(|saved| saved.update(|saved| saved.last = self.last));
    }

    /// Numbers `windows`, and forgets all other windows.
    pub fn number_windows(&mut self, windows: Vec<Window>) -> Vec<(u32, Window)> {
        let mut before = std::mem::take(&mut self.windows);
        let number = |window: Window| {
            let key = (window.id, window.pid);
            let entry = before.remove(&key).unwrap_or_else(|| {
                self.last += 1;
                WindowNumbers { number: self.last, ..WindowNumbers::default() }
            });
            (self.windows.entry(key).or_insert(entry).number, window)
        };
        let numbered = windows.into_iter().map(number).collect();
        self.save();
        numbered
    }

    pub fn number_tree(&mut self, window: u32, tree: Arc<ElementTree>) -> Option<Arc<TreeView>> {
        let entry = self.windows.values_mut().find(|numbers| numbers.number == window)?;
        if entry.last_tree.0.as_ptr() != Arc::as_ptr(&tree) {
            let issue = |identity: Option<ElementIdentity>| {
                Some(*entry.elements.entry(identity?).or_insert_with(|| {
                    self.last += 1;
                    self.last
                }))
            };
            entry.last_tree = (
                Arc::downgrade(&tree),
                TreeView::identities(&tree).into_iter().map(issue).collect(),
            );
            if entry.elements.len() > 2 * MAX_ELEMENTS {
                let present: HashSet<_> = entry.last_tree.1.iter().flatten().collect();
                entry.elements.retain(|_, number| present.contains(number));
            }
        }
        let view = TreeView { tree, numbers: entry.last_tree.1.clone() };
        self.save();
        Some(Arc::new(view))
    }

    pub fn window_of(&self, element: u32) -> Option<u32> {
        let has_it =
            |numbers: &&WindowNumbers| numbers.elements.values().any(|&number| number == element);
        self.windows.values().find(has_it).map(|numbers| numbers.number)
    }

    /// Stores the outline sent to a caller, and returns the previous one.
    pub fn swap_baseline(
        &mut self,
        window: u32,
        caller_key: String,
        shown: Outline,
    ) -> Option<Outline> {
        let baselines =
            &mut self.windows.values_mut().find(|numbers| numbers.number == window)?.baselines;
        let before = baselines
            .iter()
            .position(|check| check.0 == caller_key)
            .and_then(|at| baselines.remove(at));
        baselines.push_front((caller_key, shown));
        baselines.truncate(MAX_BASELINES_PER_WINDOW);
        before.map(|check| check.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::desktop::view::tests::tree;

    fn window(id: WindowId, pid: u32) -> Vec<Window> {
        vec![Window { id, pid: Some(pid), ..Window::default() }]
    }

    #[test]
    fn a_window_id_that_another_process_inherits_gets_a_new_number() {
        let mut numbers = NumberRegistry::default();
        let seen =
            [(7, 1), (7, 1), (7, 2)].map(|(id, pid)| numbers.number_windows(window(id, pid))[0].0);
        assert_eq!(seen, [1, 1, 2]);
    }

    #[test]
    fn a_recycled_row_and_its_buttons_lose_their_numbers_and_the_rest_keep_them() {
        let mut numbers = NumberRegistry::default();
        numbers.number_windows(window(7, 1));
        let mut listed = |row: &str| {
            let tree = tree(&format!("window\n button Add\n item\n  text {row}\n  button Delete"));
            numbers
                .number_tree(1, tree)
                .unwrap()
                .numbers
                .iter()
                .flatten()
                .copied()
                .collect::<Vec<_>>()
        };
        assert_eq!(listed("Anna"), [2, 3, 4, 5]);
        assert_eq!(listed("Bert"), [2, 6, 7, 8]);
        assert_eq!(listed("Anna"), [2, 3, 4, 5]);
    }
}
