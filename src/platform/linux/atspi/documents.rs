//! Reads a document's text, and waits for a browser to expose its pages.

use atspi_common::RelationType;
use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::node::{ACCESSIBLE, Node, State, TEXT, related};
use super::reading::READ_WITHIN;
use super::text::{self, CHILD_MARK};
use super::{App, Toolkit};
use crate::api::Role;
use crate::platform::os::bus::{call, get};
use crate::platform::{Handle, InputResult, MAX_TEXT, Reread, Text};

const PAGE_TOLD_WITHIN: Duration = Duration::from_secs(3);
const LOOK_EVERY: Duration = Duration::from_millis(40);
/// A fixed wait, since nothing signals that Firefox's values have arrived.
const VALUES_TOLD_WITHIN: Duration = Duration::from_millis(200);
/// Writer caches the lines of 250 paragraphs across all documents, and reports the rest as empty.
const PARAGRAPHS_KEPT: usize = 240;
/// This many empty paragraphs in a row suggest that other documents have filled that cache.
const SUSPECT_BLANKS: usize = 5;

/// What a browser is known to have exposed so far.
#[derive(Default)]
pub struct Told {
    pages: bool,
    numbers: bool,
}

impl App {
    fn shown_page(&self) -> Option<(&Handle, &Node)> {
        self.mirror.nodes.iter().find(|(_, node)| node.is_web_page() && node.is(State::Showing))
    }

    /// Chromium builds a page's tree only on request. Firefox fetches each kind of property from
    /// its pages on first use, replies with blanks until then, and sends no event.
    /// Returns whether it waited, in which case everything has to be read again.
    pub(super) fn await_browser(&mut self, roots: &[Handle]) -> InputResult<bool> {
        let began = Instant::now();
        let has_number =
            |node: &Node| matches!(node.role(), Role::Spin | Role::Slider | Role::Progress);
        match self.toolkit {
            Toolkit::Chromium if !std::mem::replace(&mut self.told.pages, true) => {
                let is_built =
                    |app: &App| app.shown_page().is_some_and(|(_, page)| !page.children.is_empty());
                while !is_built(self) && began.elapsed() < PAGE_TOLD_WITHIN / 2 {
                    std::thread::sleep(LOOK_EVERY);
                    self.read_under(roots, Reread::Shown, Instant::now() + READ_WITHIN)?;
                }
                Ok(false)
            }
            Toolkit::Gecko
                if !self.told.pages
                    && let Some(page) = self.shown_page().map(|(page, _)| page.clone()) =>
            {
                // Properties arrive in request order, and only extents show that they have arrived.
                let relations = call(&page, ACCESSIBLE, "GetRelationSet", &());
                self.ask_all(&[relations, get(&page, TEXT, "CharacterCount")])?;
                while !self.told.pages && began.elapsed() < PAGE_TOLD_WITHIN {
                    self.told.pages = self.extents(std::slice::from_ref(&page))?[0].is_some();
                    std::thread::sleep(LOOK_EVERY);
                }
                Ok(true)
            }
            Toolkit::Gecko if self.told.pages && !self.told.numbers => {
                self.told.numbers = self.mirror.nodes.values().any(has_number);
                if self.told.numbers {
                    std::thread::sleep(VALUES_TOLD_WITHIN);
                }
                Ok(self.told.numbers)
            }
            _ => Ok(false),
        }
    }

    /// Whether pages were read that may still be blank.
    pub(super) fn awaits_pages(&self) -> bool {
        self.toolkit == Toolkit::Gecko && !self.told.pages && self.shown_page().is_some()
    }

    pub(super) fn read_text(&mut self, element: &Handle) -> InputResult<Option<Text>> {
        let Some(node) = self.mirror.nodes.get(element) else { return Ok(None) };
        let is_paragraph =
            |it: &&Handle| self.mirror.nodes.get(*it).is_some_and(Node::is_paragraph);
        if node.is_writer_document() {
            // Headers and frames have flows of their own, and a table's cells are in the body's.
            let inside = |it: &Handle| self.mirror.nodes.get(it).map(|node| &node.children);
            let tables = node
                .children
                .iter()
                .filter(|it| self.mirror.nodes.get(*it).is_some_and(|it| it.role() == Role::Table));
            let in_cells = tables.filter_map(inside).flatten().filter_map(inside).flatten();
            if let Some(start) = node.children.iter().chain(in_cells).find(is_paragraph) {
                return self.follow_flow(start.clone()).map(Some);
            }
        }
        let content = match &node.value {
            Some(plain) if !plain.contains(CHILD_MARK) && node.role().takes_text() => plain.clone(),
            _ => text::whole(node, &self.mirror.nodes),
        };
        Ok(Some(Text { content, is_whole: None }))
    }

    /// Writer's tree holds only the paragraphs near the view, but each links to the next.
    fn follow_flow(&mut self, start: Handle) -> InputResult<Text> {
        let began = Instant::now();
        let mut seen = HashSet::new();
        let mut before = Vec::new();
        let mut after = Vec::new();
        let mut size = 0;
        let mut is_whole = true;
        for (way, paragraphs) in
            [(RelationType::FlowsFrom, &mut before), (RelationType::FlowsTo, &mut after)]
        {
            let mut next = Some(start.clone());
            seen.remove(&start);
            while let Some(paragraph) = next.filter(|it| seen.insert(it.clone())) {
                let answers = self.ask_all(&[
                    call(&paragraph, TEXT, "GetText", &(0, -1)),
                    call(&paragraph, ACCESSIBLE, "GetRelationSet", &()),
                ])?;
                let own: Option<String> = answers[0].read();
                is_whole &= own.is_some() && size < MAX_TEXT && began.elapsed() < READ_WITHIN;
                let Some(own) = own.filter(|_| is_whole) else { break };
                size += own.chars().count();
                paragraphs.push(own.replace(CHILD_MARK, ""));
                next = related(&answers[1], way);
            }
        }
        // Both directions include `start`.
        let skipped = usize::from(!before.is_empty());
        let all: Vec<String> =
            before.into_iter().rev().chain(after.into_iter().skip(skipped)).collect();
        let suspect = if all.len() > PARAGRAPHS_KEPT { 1 } else { SUSPECT_BLANKS };
        is_whole &= !all.windows(suspect).any(|run| run.iter().all(String::is_empty));
        Ok(Text { content: all.join("\n"), is_whole: Some(is_whole) })
    }
}
