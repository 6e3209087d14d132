//! Assigns the numbers that agents use for windows and elements. A number is not reused, so a stale
//! one is refused instead of reaching the wrong target.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Arc, Weak};

use serde::{Deserialize, Serialize};

use super::outline::Outline;
use super::view::{Identity, View};
use crate::home::{Shelf, Stored};
use crate::platform::{MAX_ELEMENTS, Tree, Window, WindowId};

/// Numbers skipped at startup, in case the previous daemon was killed before it saved.
const MARGIN: u32 = 500;
/// Startup resets a counter above this: long numbers cost tokens, and clashes would be weeks old.
const WRAP_AT_START_ABOVE: u32 = 900_000;
const MAX_LOOKS_PER_WINDOW: usize = 16;

#[derive(Default)]
pub struct Numbers {
    last: u32,
    saved: Option<Arc<Stored<Saved>>>,
    /// The key includes the pid, since the OS may reuse a closed window's id.
    books: HashMap<(WindowId, Option<u32>), Book>,
}

#[derive(Default, Serialize, Deserialize)]
struct Saved {
    last: u32,
}

#[derive(Default)]
struct Book {
    number: u32,
    elements: HashMap<Identity, u32>,
    /// The last tree and its numbers. The tree lives only as long as the connection to its app.
    numbered: (Weak<Tree>, Arc<[Option<u32>]>),
    /// The outline last sent to each caller, for computing changes.
    looks: VecDeque<(String, Outline)>,
}

impl Numbers {
    pub fn open(shelf: &Shelf) -> Numbers {
        let saved = shelf.open::<Saved>("numbers.json");
        let last = match saved.read(|saved| saved.last) {
            last @ 1..=WRAP_AT_START_ABOVE => last + MARGIN,
            _ => 0,
        };
        Numbers { last, saved: Some(saved), books: HashMap::new() }
    }

    fn save(&self) {
        let behind = self.saved.iter().filter(|saved| saved.read(|it| it.last != self.last));
        behind.for_each(|saved| saved.update(|saved| saved.last = self.last));
    }

    /// Numbers `windows`, and forgets all other windows.
    pub fn number_windows(&mut self, windows: Vec<Window>) -> Vec<(u32, Window)> {
        let mut before = std::mem::take(&mut self.books);
        let number = |window: Window| {
            let key = (window.id, window.pid);
            let book = before.remove(&key).unwrap_or_else(|| {
                self.last += 1;
                Book { number: self.last, ..Book::default() }
            });
            (self.books.entry(key).or_insert(book).number, window)
        };
        let numbered = windows.into_iter().map(number).collect();
        self.save();
        numbered
    }

    pub fn view(&mut self, window: u32, tree: Arc<Tree>) -> Option<Arc<View>> {
        let book = self.books.values_mut().find(|book| book.number == window)?;
        if book.numbered.0.as_ptr() != Arc::as_ptr(&tree) {
            let issue = |identity: Option<Identity>| {
                Some(*book.elements.entry(identity?).or_insert_with(|| {
                    self.last += 1;
                    self.last
                }))
            };
            book.numbered =
                (Arc::downgrade(&tree), View::identities(&tree).into_iter().map(issue).collect());
            if book.elements.len() > 2 * MAX_ELEMENTS {
                let present: HashSet<_> = book.numbered.1.iter().flatten().collect();
                book.elements.retain(|_, number| present.contains(number));
            }
        }
        let view = View { tree, numbers: book.numbered.1.clone() };
        self.save();
        Some(Arc::new(view))
    }

    pub fn window_of(&self, element: u32) -> Option<u32> {
        let has_it = |book: &&Book| book.elements.values().any(|&number| number == element);
        self.books.values().find(has_it).map(|book| book.number)
    }

    /// Stores the outline sent to a caller, and returns the previous one.
    pub fn note_look(&mut self, window: u32, looker: String, shown: Outline) -> Option<Outline> {
        let looks = &mut self.books.values_mut().find(|book| book.number == window)?.looks;
        let before = looks.iter().position(|look| look.0 == looker).and_then(|at| looks.remove(at));
        looks.push_front((looker, shown));
        looks.truncate(MAX_LOOKS_PER_WINDOW);
        before.map(|look| look.1)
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
        let mut numbers = Numbers::default();
        let seen =
            [(7, 1), (7, 1), (7, 2)].map(|(id, pid)| numbers.number_windows(window(id, pid))[0].0);
        assert_eq!(seen, [1, 1, 2]);
    }

    #[test]
    fn a_recycled_row_and_its_buttons_lose_their_numbers_and_the_rest_keep_them() {
        let mut numbers = Numbers::default();
        numbers.number_windows(window(7, 1));
        let mut listed = |row: &str| {
            let tree = tree(&format!("window\n button Add\n item\n  text {row}\n  button Delete"));
            numbers.view(1, tree).unwrap().numbers.iter().flatten().copied().collect::<Vec<_>>()
        };
        assert_eq!(listed("Anna"), [2, 3, 4, 5]);
        assert_eq!(listed("Bert"), [2, 6, 7, 8]);
        assert_eq!(listed("Anna"), [2, 3, 4, 5]);
    }
}
