//! Reads the full text of a document or field, in pages.

use std::sync::Arc;

use super::inspect::{hung_error, stale_error};
use super::outline::describe;
use super::passage::normalize;
use super::snapshot::{NumberedWindow, WindowSelector};
use super::view::TreeView;
use super::{DesktopResult, DesktopSession};
use crate::api::{ElementRole, ErrorReason, Paging, TextPage};
use crate::platform::{Element, ElementProvider, ElementStates, ElementText, RefreshScope};

/// Builds the text from the tree, for platforms with no separate way to read it.
fn text_from_tree(view: &TreeView, index: usize) -> String {
    let all = &view.tree.elements;
    if all[index].role.accepts_text() {
        return all[index].value.clone().unwrap_or_default();
    }
    let inside =
        view.numbered_elements().filter(|(at, ..)| view.tree.descendants(index).contains(at));
    let shown = inside.map(|it| it.2).filter(|it| !it.states.contains(ElementStates::HIDDEN));
    let lines = shown.map(|it| it.value.as_deref().unwrap_or(&it.name)).filter(|it| !it.is_empty());
    let lines: Vec<&str> = lines.collect();
    if lines.is_empty() { all[index].name.clone() } else { lines.join("\n") }
}

fn lines_containing(text: &str, phrase: &str) -> String {
    let plain = |text: &str| normalize(text).to_lowercase();
    let phrase = plain(phrase);
    Vec::from_iter(text.lines().filter(|line| plain(line).contains(&phrase))).join("\n")
}

fn is_text_container(element: &Element) -> bool {
    use ElementRole::*;
    matches!(element.role, Document | Field | Terminal | Table | Tree | List)
        && !element.states.intersects(ElementStates::HIDDEN | ElementStates::OFFSCREEN)
}

/// A document, table or field. Without an element, the window's main one.
#[derive(Clone)]
pub struct DocumentSelector {
    pub window: Option<WindowSelector>,
    pub element: Option<u32>,
}

impl Paging {
    /// The page, the whole text's length, and where the next page begins.
    pub(super) fn cut(self, whole: &str) -> DesktopResult<(String, usize, Option<usize>)> {
        let offset = self.offset as usize;
        let total = whole.chars().count();
        if offset > total {
            return Err(ErrorReason::Unfit
                .with_message(format!("`offset` is past the text's end, which is at {total}")));
        }
        let page = whole.chars().skip(offset).take(self.max_chars).collect();
        Ok((page, total, Some(offset + self.max_chars).filter(|&next| next < total)))
    }
}

impl DesktopSession {
    pub(super) fn read_document_window(
        &mut self,
        which: &DocumentSelector,
    ) -> DesktopResult<(NumberedWindow, Arc<TreeView>)> {
        let own = which
            .element
            .map(|it| self.shared.numbers.lock().window_of(it).ok_or_else(|| stale_error(it)));
        let selector = which.window.clone().or(own.transpose()?.map(WindowSelector::Number));
        let window =
            self.snapshot_if_unlocked()?.select(&selector.unwrap_or(WindowSelector::Foreground))?;
        if self.is_responding(&window)? == Some(false) {
            return Err(hung_error(&window));
        }
        let view = self.read_tree(&window, RefreshScope::Visible)?;
        Ok((window, view))
    }

    pub fn read_text_page(
        &mut self,
        which: &DocumentSelector,
        containing: Option<&str>,
        paging: Paging,
    ) -> DesktopResult<TextPage> {
        let (window, view) = self.read_document_window(which)?;
        let element = which.element.map_or_else(|| self.main_text_element(&window, &view), Ok)?;
        let index = view.index_of(element).ok_or_else(|| stale_error(element))?;
        if view.tree.elements[index].role == ElementRole::Password {
            let line = describe(element, &view.tree.elements[index]);
            return Err(ErrorReason::Unfit.with_message(format!("{line} is never read")));
        }
        let ElementText { content: whole, is_complete, is_body_only } = match self
            .spreadsheet_text(&window, &view, index)?
        {
            Some(content) => ElementText { content, is_complete: Some(false), is_body_only: false },
            None => self.full_text(&window, &view, index, paging.offset > 0)?,
        };
        let is_whole = is_complete == Some(true)
            && !(which.element.is_none() && self.is_side_bar(&window, &view, index)?);
        let whole = containing.map(|phrase| lines_containing(&whole, phrase)).unwrap_or(whole);
        let (text, total_chars, next_offset) = paging.cut(&whole)?;
        Ok(TextPage {
            text,
            total_chars,
            next_offset,
            incomplete: (!is_whole).then_some(true),
            body_only: is_body_only.then_some(true),
            window: window.number,
            element,
        })
    }

    /// Returns an element's text, with `is_complete` always set.
    pub(super) fn full_text(
        &self,
        window: &NumberedWindow,
        view: &TreeView,
        index: usize,
        is_later_page: bool,
    ) -> DesktopResult<ElementText> {
        let element = &view.tree.elements[index];
        let is_whole = match element.role.accepts_text() && view.tree.descendants(index).is_empty()
        {
            true => !element.states.contains(ElementStates::PARTIAL),
            false => view.tree.is_complete(index..view.tree.descendants(index).end),
        };
        let read = |app: &mut dyn ElementProvider| match is_later_page {
            true => app.text_again(&element.handle),
            false => app.text(&element.handle),
        };
        let text = self.with_elements(window, read)?.unwrap_or_else(|| ElementText {
            content: text_from_tree(view, index),
            is_complete: None,
            is_body_only: false,
        });
        Ok(ElementText { is_complete: text.is_complete.or(Some(is_whole)), ..text })
    }

    /// Picks the main text element: documents first, then by visible area, then by text length.
    pub(super) fn main_text_element(
        &self,
        window: &NumberedWindow,
        view: &TreeView,
    ) -> DesktopResult<u32> {
        let is_outermost = |index| !view.tree.ancestors(index).any(is_text_container);
        let all: Vec<_> = view
            .numbered_elements()
            .filter(|it| is_text_container(it.2) && is_outermost(it.0))
            .collect();
        let handles: Vec<_> = all.iter().map(|it| it.2.handle.clone()).collect();
        let areas = self.with_elements(window, |app| app.bounds(window, &handles))?;
        let ranked = all.iter().zip(areas).map(|(&(_, number, element), area)| {
            let room = area
                .and_then(|area| area.intersection(window.area))
                .map_or(0, |it| it.pixel_count());
            let length = element.value.as_ref().map_or(0, String::len);
            ((element.role == ElementRole::Document, room, length), std::cmp::Reverse(number))
        });
        ranked.max().map(|(_, number)| number.0).ok_or_else(|| {
            let message =
                format!("{window} has no document, table or text field; read its outline");
            ErrorReason::NotFound.with_message(message)
        })
    }
}
