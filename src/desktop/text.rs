//! Reads the full text of a document or field, in pages.

use super::outline::describe;
use super::seeing::{hung, stale};
use super::survey::{Seen, Which};
use super::view::View;
use super::{Desk, Outcome};
use crate::api::{Page, Reason, Role};
use crate::platform::{Element, Reread, States};

/// Builds the text from the tree, for platforms with no separate way to read it.
fn from_tree(view: &View, index: usize) -> String {
    let all = &view.tree.elements;
    if all[index].role.takes_text() {
        return all[index].value.clone().unwrap_or_default();
    }
    let inside = view.listed().filter(|(at, ..)| view.tree.inside(index).contains(at));
    let shown = inside.map(|it| it.2).filter(|it| !it.states.contains(States::HIDDEN));
    let lines = shown.map(|it| it.value.as_deref().unwrap_or(&it.name)).filter(|it| !it.is_empty());
    let lines: Vec<&str> = lines.collect();
    if lines.is_empty() { all[index].name.clone() } else { lines.join("\n") }
}

fn holds_text(element: &Element) -> bool {
    use Role::*;
    matches!(element.role, Document | Field | Terminal | Table | Tree | List)
        && !element.states.intersects(States::HIDDEN | States::OFFSCREEN)
}

impl Desk {
    pub fn text(
        &mut self,
        named: Option<Which>,
        element: Option<u32>,
        offset: usize,
        max_chars: usize,
    ) -> Outcome<Page> {
        let own =
            element.map(|it| self.shared.numbers.lock().window_of(it).ok_or_else(|| stale(it)));
        let which = named.or(own.transpose()?.map(Which::Number)).unwrap_or(Which::Front);
        let window = self.survey_unlocked()?.choose(&which)?;
        if self.is_responding(&window)? == Some(false) {
            return Err(hung(&window));
        }
        let view = self.view(&window, Reread::Shown)?;
        let element = element.map_or_else(|| self.main_text(&window, &view), Ok)?;
        let index = view.place_of(element).ok_or_else(|| stale(element))?;
        if view.tree.elements[index].role == Role::Password {
            let line = describe(element, &view.tree.elements[index]);
            return Err(Reason::Unfit.because(format!("{line} is never read")));
        }
        let (whole, is_whole) = self.whole_text(&window, &view, index)?;
        let total_chars = whole.chars().count();
        if offset > total_chars {
            let message = format!("`offset` is past the text's end, which is at {total_chars}");
            return Err(Reason::Unfit.because(message));
        }
        Ok(Page {
            text: whole.chars().skip(offset).take(max_chars).collect(),
            total_chars,
            next_offset: Some(offset + max_chars).filter(|&next| next < total_chars),
            incomplete: (!is_whole).then_some(true),
            window: window.number,
            element,
        })
    }

    /// Returns an element's text, and whether it is complete.
    pub(super) fn whole_text(
        &self,
        window: &Seen,
        view: &View,
        index: usize,
    ) -> Outcome<(String, bool)> {
        let element = &view.tree.elements[index];
        let is_whole = match element.role.takes_text() && view.tree.inside(index).is_empty() {
            true => !element.states.contains(States::PARTIAL),
            false => view.tree.is_whole(index..view.tree.inside(index).end),
        };
        Ok(match self.elements(window, |app| app.text(&element.handle))? {
            Some(text) => (text.content, text.is_whole.unwrap_or(is_whole)),
            None => (from_tree(view, index), is_whole),
        })
    }

    /// Picks the main text element: documents first, then by visible area, then by text length.
    fn main_text(&self, window: &Seen, view: &View) -> Outcome<u32> {
        let is_outermost = |index| !view.tree.around(index).any(holds_text);
        let all: Vec<_> =
            view.listed().filter(|it| holds_text(it.2) && is_outermost(it.0)).collect();
        let handles: Vec<_> = all.iter().map(|it| it.2.handle.clone()).collect();
        let areas = self.elements(window, |app| app.areas(window, &handles))?;
        let ranked = all.iter().zip(areas).map(|(&(_, number, element), area)| {
            let room = area.and_then(|area| area.overlap(window.area)).map_or(0, |it| it.pixels());
            let length = element.value.as_ref().map_or(0, String::len);
            ((element.role == Role::Document, room, length), std::cmp::Reverse(number))
        });
        ranked.max().map(|(_, number)| number.0).ok_or_else(|| {
            let message =
                format!("{window} has no document, table or text field; read its outline");
            Reason::NotFound.because(message)
        })
    }
}
