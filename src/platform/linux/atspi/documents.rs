//! Reads a document's text, and waits for a browser to expose its pages.

use atspi_common::RelationType;
use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::node::{ACCESSIBLE, AtspiNode, State, TEXT, relation_target};
use super::read::READ_TIMEOUT;
use super::text::{self, CHILD_PLACEHOLDER};
use super::{AtspiApp, Toolkit};
use crate::api::ElementRole;
use crate::platform::os::bus::{call, get_property};
use crate::platform::{ElementHandle, ElementText, InputResult, MAX_TEXT, RefreshScope};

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

    /// Whether pages were read that may still be blank.
    pub(super) fn has_pending_pages(&self) -> bool {
        self.toolkit == Toolkit::Gecko
            && !self.browser_readiness.has_pages
            && self.shown_page().is_some()
    }

    pub(super) fn read_text(
        &mut self,
        element: &ElementHandle,
    ) -> InputResult<Option<ElementText>> {
        let Some(node) = self.cache.nodes.get(element) else { return Ok(None) };
        let is_paragraph =
            |it: &&ElementHandle| self.cache.nodes.get(*it).is_some_and(AtspiNode::is_paragraph);
        if node.is_writer_document() {
            // Headers and frames have their own text flows; table cells are in the body's flow.
            let inside = |it: &ElementHandle| self.cache.nodes.get(it).map(|node| &node.children);
            let tables = node.children.iter().filter(|it| {
                self.cache.nodes.get(*it).is_some_and(|it| it.role() == ElementRole::Table)
            });
            let in_cells = tables.filter_map(inside).flatten().filter_map(inside).flatten();
            if let Some(start) = node.children.iter().chain(in_cells).find(is_paragraph) {
                return self.read_text_flow(start.clone()).map(Some);
            }
        }
        let content = match &node.value {
            Some(plain) if !plain.contains(CHILD_PLACEHOLDER) && node.role().accepts_text() => {
                plain.clone()
            }
            _ => text::subtree_text(node, &self.cache.nodes),
        };
        Ok(Some(ElementText { content, is_complete: None }))
    }

    /// Writer's tree holds only the paragraphs near the view, but each links to the next.
    fn read_text_flow(&mut self, start: ElementHandle) -> InputResult<ElementText> {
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
                paragraphs.push(own.replace(CHILD_PLACEHOLDER, ""));
                next = relation_target(&answers[1], direction);
            }
        }
        // Both directions include `start`.
        let skipped = usize::from(!before.is_empty());
        let all: Vec<String> =
            before.into_iter().rev().chain(after.into_iter().skip(skipped)).collect();
        let suspect = if all.len() > WRITER_CACHED_PARAGRAPHS { 1 } else { SUSPICIOUS_BLANK_RUN };
        is_whole &= !all.windows(suspect).any(|run| run.iter().all(String::is_empty));
        Ok(ElementText { content: all.join("\n"), is_complete: Some(is_whole) })
    }
}
