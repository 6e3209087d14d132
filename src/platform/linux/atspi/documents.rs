//! Reads a document's text, and waits for a browser to expose its pages.

use atspi_common::{CoordType, RelationType};
use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::actions::EDITABLE_TEXT;
use super::node::{ACCESSIBLE, AtspiNode, State, TEXT, relation_target};
use super::read::READ_TIMEOUT;
use super::text::{self, CHILD_PLACEHOLDER};
use super::{AtspiApp, Toolkit};
use crate::api::ElementRole;
use crate::platform::os::bus::{BusCall, call, get_property};
use crate::platform::{ElementHandle, ElementText, InputResult, MAX_TEXT, RefreshScope, TextRun};

const PAGE_TREE_TIMEOUT: Duration = Duration::from_secs(3);
const POLL_INTERVAL: Duration = Duration::from_millis(40);
/// A fixed wait, since nothing signals that Firefox's values have arrived.
const VALUES_DELAY: Duration = Duration::from_millis(200);
/// Writer caches the lines of 250 paragraphs across all documents, and reports the rest as empty.
const WRITER_CACHED_PARAGRAPHS: usize = 240;
/// This many empty paragraphs in a row suggest that other documents have filled that cache.
const SUSPICIOUS_BLANK_RUN: usize = 5;

/// What a browser is known to have exposed so far.
#[derive(Default)]
pub struct BrowserReadiness {
    has_pages: bool,
    has_values: bool,
    has_tables: bool,
}

impl AtspiApp {
    fn shown_page(&self) -> Option<(&ElementHandle, &AtspiNode)> {
        self.cache
            .nodes
            .iter()
            .find(|(_, node)| node.is_web_page() && node.has_state(State::Showing))
    }

    /// Chromium builds a page's tree only on request. Firefox fetches each kind of property from
    /// its pages on first use, replies with blanks until then, and sends no event.
    /// Returns whether it waited, in which case everything has to be read again.
    pub(super) fn wait_for_browser(&mut self, roots: &[ElementHandle]) -> InputResult<bool> {
        let began = Instant::now();
        let has_number = |node: &AtspiNode| {
            matches!(node.role(), ElementRole::Spin | ElementRole::Slider | ElementRole::Progress)
        };
        match self.toolkit {
            Toolkit::Chromium
                if !std::mem::replace(&mut self.browser_readiness.has_pages, true) =>
            {
                let is_built = |app: &AtspiApp| {
                    app.shown_page().is_some_and(|(_, page)| !page.children.is_empty())
                };
                while !is_built(self) && began.elapsed() < PAGE_TREE_TIMEOUT / 2 {
                    std::thread::sleep(POLL_INTERVAL);
                    self.read_subtrees(
                        roots,
                        RefreshScope::Visible,
                        Instant::now() + READ_TIMEOUT,
                    )?;
                }
                Ok(false)
            }
            Toolkit::Gecko
                if !self.browser_readiness.has_pages
                    && let Some(page) = self.shown_page().map(|(page, _)| page.clone()) =>
            {
                // Properties arrive in request order, and only extents show that they have arrived.
                let relations = call(&page, ACCESSIBLE, "GetRelationSet", &());
                self.request_all(&[relations, get_property(&page, TEXT, "CharacterCount")])?;
                while !self.browser_readiness.has_pages && began.elapsed() < PAGE_TREE_TIMEOUT {
                    self.browser_readiness.has_pages =
                        self.extents(std::slice::from_ref(&page))?[0].is_some();
                    std::thread::sleep(POLL_INTERVAL);
                }
                Ok(true)
            }
            Toolkit::Gecko
                if self.browser_readiness.has_pages && !self.browser_readiness.has_values =>
            {
                self.browser_readiness.has_values = self.cache.nodes.values().any(has_number);
                if self.browser_readiness.has_values {
                    std::thread::sleep(VALUES_DELAY);
                }
                Ok(self.browser_readiness.has_values)
            }
            _ => Ok(false),
        }
    }

    /// Firefox fetches what `asks` ask for only once they have been asked.
    pub(super) fn wait_for_table_properties(&mut self, asks: &[BusCall]) -> InputResult {
        if self.toolkit == Toolkit::Gecko
            && !std::mem::replace(&mut self.browser_readiness.has_tables, true)
        {
            self.request_all(asks)?;
            std::thread::sleep(VALUES_DELAY);
        }
        Ok(())
    }

    /// Whether pages were read that may still be blank.
    pub(super) fn has_pending_pages(&self) -> bool {
        self.toolkit == Toolkit::Gecko
            && !self.browser_readiness.has_pages
            && self.shown_page().is_some()
    }

    /// A paragraph of the body, if `element` is a Writer document.
    fn flow_start(&self, element: &ElementHandle) -> Option<ElementHandle> {
        let node = self.cache.nodes.get(element).filter(|it| it.is_writer_document())?;
        let is_paragraph =
            |it: &&ElementHandle| self.cache.nodes.get(*it).is_some_and(AtspiNode::is_paragraph);
        // Headers and frames have their own text flows; table cells are in the body's flow.
        let inside = |it: &ElementHandle| self.cache.nodes.get(it).map(|node| &node.children);
        let tables = node.children.iter().filter(|it| {
            self.cache.nodes.get(*it).is_some_and(|it| it.role() == ElementRole::Table)
        });
        let in_cells = tables.filter_map(inside).flatten().filter_map(inside).flatten();
        node.children.iter().chain(in_cells).find(is_paragraph).cloned()
    }

    pub(super) fn read_text_runs(
        &mut self,
        element: &ElementHandle,
    ) -> InputResult<(Vec<TextRun>, Option<bool>)> {
        let Some(start) = self.flow_start(element) else {
            return Ok((text::runs(element, &self.cache.nodes, self.toolkit), None));
        };
        let (paragraphs, is_whole) = self.read_text_flow(start)?;
        let runs = paragraphs.into_iter().flat_map(|(element, text)| {
            let line_break = TextRun { text: "\n".to_owned(), ..TextRun::default() };
            [
                line_break,
                TextRun {
                    element: Some(element),
                    offset: 0,
                    text,
                    is_utf16: true,
                    is_editable: true,
                },
            ]
        });
        Ok((runs.skip(1).collect(), Some(is_whole)))
    }

    pub(super) fn read_text(
        &mut self,
        element: &ElementHandle,
    ) -> InputResult<Option<ElementText>> {
        if let Some(start) = self.flow_start(element) {
            let (paragraphs, is_whole) = self.read_text_flow(start)?;
            let content = Vec::from_iter(paragraphs.into_iter().map(|it| it.1))
                .join("\n")
                .replace(CHILD_PLACEHOLDER, "");
            return Ok(Some(ElementText { content, is_complete: Some(is_whole) }));
        }
        let Some(node) = self.cache.nodes.get(element) else { return Ok(None) };
        let content = match &node.value {
            Some(plain) if !plain.contains(CHILD_PLACEHOLDER) && node.role().accepts_text() => {
                plain.clone()
            }
            _ => text::subtree_text(node, &self.cache.nodes),
        };
        // Firefox pads each character beyond UTF-16's first plane.
        let content =
            if self.toolkit == Toolkit::Gecko { content.replace('\u{feff}', "") } else { content };
        Ok(Some(ElementText { content, is_complete: None }))
    }

    /// Writer's tree holds only the paragraphs near the view, but each links to the next.
    fn read_text_flow(
        &mut self,
        start: ElementHandle,
    ) -> InputResult<(Vec<(ElementHandle, String)>, bool)> {
        let began = Instant::now();
        let mut seen = HashSet::new();
        let mut before = Vec::new();
        let mut after = Vec::new();
        let mut size = 0;
        let mut is_whole = true;
        for (direction, paragraphs) in
            [(RelationType::FlowsFrom, &mut before), (RelationType::FlowsTo, &mut after)]
        {
            let mut next = Some(start.clone());
            seen.remove(&start);
            while let Some(paragraph) = next.filter(|it| seen.insert(it.clone())) {
                let answers = self.request_all(&[
                    call(&paragraph, TEXT, "GetText", &(0, -1)),
                    call(&paragraph, ACCESSIBLE, "GetRelationSet", &()),
                ])?;
                let own: Option<String> = answers[0].read();
                is_whole &= own.is_some() && size < MAX_TEXT && began.elapsed() < READ_TIMEOUT;
                let Some(own) = own.filter(|_| is_whole) else { break };
                size += own.chars().count();
                paragraphs.push((paragraph, own));
                next = relation_target(&answers[1], direction);
            }
        }
        // Both directions include `start`.
        let skipped = usize::from(!before.is_empty());
        let mut all =
            Vec::from_iter(before.into_iter().rev().chain(after.into_iter().skip(skipped)));
        let suspect = if all.len() > WRITER_CACHED_PARAGRAPHS { 1 } else { SUSPICIOUS_BLANK_RUN };
        if all.windows(suspect).any(|run| run.iter().all(|it| it.1.is_empty())) {
            is_whole &= self.reread_blank_paragraphs(&mut all)?;
        }
        Ok((all, is_whole))
    }

    /// Asking for a character's position lays a paragraph out again, and inserting nothing makes
    /// Writer drop the empty text that it remembers. The document does not count as changed.
    /// Returns whether that worked for all, which it does not in a read-only document.
    fn reread_blank_paragraphs(
        &mut self,
        all: &mut [(ElementHandle, String)],
    ) -> InputResult<bool> {
        let blank = Vec::from_iter(all.iter_mut().filter(|it| it.1.is_empty()));
        let asks = blank.iter().flat_map(|(paragraph, _)| {
            [
                call(paragraph, TEXT, "GetCharacterExtents", &(0, CoordType::Window)),
                call(paragraph, ACCESSIBLE, "GetState", &()),
                call(paragraph, EDITABLE_TEXT, "InsertText", &(0, "", 0)),
                call(paragraph, TEXT, "GetText", &(0, -1)),
            ]
        });
        let replies = self.request_all(&Vec::from_iter(asks))?;
        let mut is_whole = true;
        for (paragraph, [_, states, _, text]) in blank.into_iter().zip(replies.as_chunks().0) {
            paragraph.1 = text.read().unwrap_or_default();
            is_whole &= AtspiNode::new(0, &states.read::<Vec<u32>>().unwrap_or_default())
                .has_state(State::Editable);
        }
        Ok(is_whole)
    }
}
