//! Reads a document's text, and waits for a browser to expose its pages.

use std::time::{Duration, Instant};

use super::node::{ACCESSIBLE, AtspiNode, CHILD_PLACEHOLDER, State, TEXT};
use super::read::READ_TIMEOUT;
use super::text;
use super::{AtspiApp, Toolkit};
use crate::api::ElementRole;
use crate::platform::os::bus::{BusCall, call, get_property};
use crate::platform::{
    DOCUMENT_TIMEOUT, ElementHandle, ElementText, InputResult, RefreshScope, TextRun,
};

const PAGE_TREE_TIMEOUT: Duration = Duration::from_secs(3);
const POLL_INTERVAL: Duration = Duration::from_millis(40);
/// A fixed wait, since nothing signals that Firefox's values have arrived.
const VALUES_DELAY: Duration = Duration::from_millis(200);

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

    pub(super) fn read_text_runs(
        &mut self,
        element: &ElementHandle,
    ) -> InputResult<(Vec<TextRun>, Option<bool>)> {
        Ok(match self.read_flow(element)? {
            Some(flow) => (flow.runs(), Some(flow.is_whole)),
            None => (text::runs(element, &self.cache.nodes, self.toolkit), None),
        })
    }

    pub(super) fn read_text(
        &mut self,
        element: &ElementHandle,
    ) -> InputResult<Option<ElementText>> {
        let (edits, deadline) = (self.cache.edits, Instant::now() + DOCUMENT_TIMEOUT);
        if let Some(flow) = self.read_flow(element)? {
            let mut runs = flow.runs();
            let checked = self.mark_deletions(&mut runs, deadline)?;
            let is_whole = flow.is_whole && checked == runs.len();
            // In the rest, deleted words would read as if they were there.
            runs.truncate(checked);
            let content = String::from_iter(runs.into_iter().map(|run| run.text));
            let content = content.replace(CHILD_PLACEHOLDER, "");
            let text = ElementText { content, is_complete: Some(is_whole), is_body_only: true };
            self.last_document = Some((element.clone(), edits, text.clone()));
            return Ok(Some(text));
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
        Ok(Some(ElementText { content, is_complete: None, is_body_only: false }))
    }
}
