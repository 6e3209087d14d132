//! Reads elements from the app, one level of the tree per batch of calls.

use atspi_common::{CoordType, Granularity, RelationType};
use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use zbus::zvariant::ObjectPath;

use super::node::{
    ACCESSIBLE, AtspiNode, COMPONENT, ObjectRef, RawRole, State, TEXT, decode_role, handle_of,
    relation_target,
};
use super::{AtspiApp, Toolkit};
use crate::api::ElementRole;
use crate::platform::os::bus::{BusCall, BusReply, call, get_property};
use crate::platform::{
    ElementHandle, InputError, InputResult, MAX_ELEMENTS, MAX_TEXT, RefreshScope,
};

pub const READ_TIMEOUT: Duration = Duration::from_secs(8);
/// A level is read in batches of this size, so that a large one cannot overrun the deadline.
const READ_BATCH_SIZE: usize = 512;
/// A table creates each cell on demand, and may have millions.
const MAX_CELLS: i32 = 1000;
const SPREADSHEET_CELLS: i32 = 1 << 28;
const MAX_ANCESTOR_LOOKUPS: usize = 16;

const MASK_CHARS: [char; 5] = ['•', '●', '✱', '✳', '∙'];

/// An AT-SPI cache entry: object, app, parent, index in parent, child count, interfaces, name,
/// role, description and states.
type AtspiCacheItem<'a> =
    (Object<'a>, Object<'a>, Object<'a>, i32, i32, Vec<&'a str>, String, u32, String, Vec<u32>);
type Object<'a> = (&'a str, ObjectPath<'a>);

/// Nodes from the app's cache, each with whether all its children were cached too.
type PrefetchedNodes = HashMap<ElementHandle, (AtspiNode, bool)>;

/// A property that needs a D-Bus call of its own.
#[derive(Clone, Copy)]
enum NodeQuery {
    Children,
    CellCount,
    Cell(i32),
    Label,
    Description,
    Number,
    Length,
    Text(i32, i32),
    FirstDisplayedChar,
    Height,
}

impl NodeQuery {
    fn needed_by(
        node: &AtspiNode,
        has_children: bool,
        has_description: bool,
        toolkit: Toolkit,
    ) -> impl Iterator<Item = NodeQuery> + use<> {
        let role = node.role();
        let is_nameless = node.name.is_empty() && role.is_control() && !role.is_list_entry();
        let is_lazy = node.has_state(State::ManagesDescendants)
            || (matches!(role, ElementRole::Table | ElementRole::Tree) && !toolkit.is_browser());
        let holds_words =
            matches!(role, ElementRole::Text | ElementRole::Heading | ElementRole::Header)
                || role.is_list_entry();
        let has_own_text = match toolkit {
            Toolkit::Gecko | Toolkit::Other => {
                holds_words || matches!(role, ElementRole::Group | ElementRole::Document)
            }
            Toolkit::Gtk3 => {
                node.is_paragraph() || (role == ElementRole::Text && node.name.is_empty())
            }
            Toolkit::Chromium | Toolkit::Gtk4 | Toolkit::Qt => false,
        };
        let is_address_bar =
            role == ElementRole::Combo && toolkit.is_browser() && node.has_state(State::Editable);
        let details = [
            (NodeQuery::Children, !has_children && !is_lazy),
            (NodeQuery::CellCount, is_lazy),
            (
                NodeQuery::Label,
                (is_nameless && role != ElementRole::Scrollbar) || role == ElementRole::Combo,
            ),
            (NodeQuery::Description, is_nameless && !has_description),
            (
                NodeQuery::Number,
                matches!(role, ElementRole::Spin | ElementRole::Slider | ElementRole::Progress),
            ),
            (NodeQuery::Length, role.accepts_text() || is_address_bar),
            (NodeQuery::Text(0, -1), has_own_text),
            (NodeQuery::Height, role == ElementRole::MenuBar && toolkit == Toolkit::Gtk3),
        ];
        details.into_iter().filter(|detail| detail.1).map(|detail| detail.0)
    }

    fn call(self, element: &str) -> BusCall {
        match self {
            NodeQuery::Children => call(element, ACCESSIBLE, "GetChildren", &()),
            NodeQuery::CellCount => get_property(element, ACCESSIBLE, "ChildCount"),
            NodeQuery::Cell(index) => call(element, ACCESSIBLE, "GetChildAtIndex", &index),
            NodeQuery::Label => call(element, ACCESSIBLE, "GetRelationSet", &()),
            NodeQuery::Description => get_property(element, ACCESSIBLE, "Description"),
            NodeQuery::Number => get_property(element, "org.a11y.atspi.Value", "CurrentValue"),
            NodeQuery::Length => get_property(element, TEXT, "CharacterCount"),
            NodeQuery::Text(start, end) => call(element, TEXT, "GetText", &(start, end)),
            NodeQuery::FirstDisplayedChar => {
                call(element, TEXT, "GetStringAtOffset", &(0, Granularity::Char))
            }
            NodeQuery::Height => call(element, COMPONENT, "GetExtents", &CoordType::Screen),
        }
    }

    /// Stores the reply in `node`, and returns any follow-up queries.
    fn apply_reply(
        self,
        answer: &BusReply,
        node: &mut AtspiNode,
        toolkit: Toolkit,
    ) -> Option<Vec<NodeQuery>> {
        match self {
            NodeQuery::Children => {
                node.children = answer.read::<Vec<ObjectRef>>()?.iter().map(handle_of).collect()
            }
            NodeQuery::CellCount => {
                let count: i32 = answer.property()?;
                node.children.clear();
                node.is_partial = count > MAX_CELLS;
                // A spreadsheet's first cells would all be in row 1. `get_table` reads any of them.
                let count = if count >= SPREADSHEET_CELLS { 0 } else { count };
                return Some((0..count.min(MAX_CELLS)).map(NodeQuery::Cell).collect());
            }
            NodeQuery::Cell(_) => node.children.push(handle_of(&answer.read()?)),
            NodeQuery::Label => node.label = relation_target(answer, RelationType::LabelledBy),
            // LibreOffice keeps a zero-height menu bar of its own under the visible one.
            NodeQuery::Height => {
                answer.read::<(i32, i32, i32, i32)>().filter(|extents| extents.3 == 0)?;
                *node = AtspiNode::default();
            }
            NodeQuery::Description => node.description = answer.property()?,
            NodeQuery::Number => {
                // Browsers keep it as an f32, whose error would show as a long tail of digits.
                let number: f64 = answer.property()?;
                let is_short = number.fract() != 0.0 && f64::from(number as f32) == number;
                node.value =
                    Some(if is_short { (number as f32).to_string() } else { number.to_string() });
            }
            NodeQuery::Length => {
                let length: i32 = answer.property()?;
                let limit = MAX_TEXT as i32;
                node.has_text = length > 0;
                node.is_partial = length > limit;
                return Some(match node.role() {
                    ElementRole::Password => Vec::new(),
                    ElementRole::Terminal => {
                        vec![NodeQuery::Text(length.max(limit) - limit, length)]
                    }
                    _ => vec![NodeQuery::Text(0, length.min(limit))],
                });
            }
            // The text is exact where the number is rounded. It may be empty or have a unit.
            NodeQuery::Text(..) if node.role() == ElementRole::Spin => {
                node.value = Some(
                    answer
                        .read()
                        .filter(|it: &String| it.is_empty() || it.parse::<f64>().is_ok())?,
                )
            }
            NodeQuery::Text(..) => {
                node.value = answer.read();
                let is_line =
                    node.role() == ElementRole::Field && !node.has_state(State::MultiLine);
                let may_be_masked = toolkit == Toolkit::Gtk4 && is_line && node.has_text;
                return may_be_masked.then(|| vec![NodeQuery::FirstDisplayedChar]);
            }
            // GTK 4 exposes the real text of a masked field. Only this call reveals the masking.
            NodeQuery::FirstDisplayedChar => {
                let shown = answer.read::<(String, i32, i32)>().map(|shown| shown.0);
                let is_plain = shown.zip(node.value.as_ref()).is_some_and(|(shown, text)| {
                    !shown.is_empty() && text.starts_with(&shown) && !shown.starts_with(MASK_CHARS)
                });
                if !is_plain {
                    node.raw_role = RawRole::PasswordText;
                    node.value = None;
                }
            }
        }
        None
    }
}

impl AtspiApp {
    /// Applies all of the app's events so far, and returns its top-level elements.
    pub(super) fn process_events(
        &mut self,
        refresh: RefreshScope,
    ) -> InputResult<Vec<ElementHandle>> {
        // The app replies in order, so every earlier event arrives before this reply.
        let tops = self.request_on_bus(&[call(&self.root, ACCESSIBLE, "GetChildren", &())])?[0]
            .read::<Vec<ObjectRef>>();
        let tops = tops.ok_or_else(|| InputError::ConnectionLost("the app has quit".to_owned()))?;
        if refresh == RefreshScope::All {
            self.cache.clear();
        }
        if self.toolkit == Toolkit::Qt {
            self.cache.invalidate_lists();
        }
        let mut unknown_elements = self.cache.apply_events();
        // Not every toolkit announces a new child, but its first event leads to its parent.
        for _ in 0..if self.cache.nodes.is_empty() { 0 } else { MAX_ANCESTOR_LOOKUPS } {
            if unknown_elements.is_empty() {
                break;
            }
            if self.toolkit == Toolkit::Qt {
                self.detect_popups(&unknown_elements)?;
            }
            let parents = self.read_parents(&unknown_elements)?.into_iter().flatten();
            let parents: HashSet<ElementHandle> =
                parents.filter(|parent| *parent != self.root).collect();
            let (known, unknown) =
                parents.into_iter().partition(|it| self.cache.nodes.contains_key(it));
            unknown_elements = unknown;
            known.iter().for_each(|parent: &ElementHandle| self.cache.mark_stale(parent));
        }
        if self.toolkit == Toolkit::Gtk4 && refresh == RefreshScope::Changed {
            self.recount_children()?;
        }
        let mut tops: Vec<ElementHandle> = tops.iter().map(handle_of).collect();
        let stale = if refresh == RefreshScope::Changed { &self.popups } else { &tops };
        stale.iter().chain(&self.popups).for_each(|top| self.cache.mark_stale(top));
        tops.extend(self.popups.iter().cloned());
        self.read_level(&tops, &mut PrefetchedNodes::new())?;
        self.popups.retain(|it| self.cache.nodes.get(it).is_some_and(AtspiNode::is_open_popup));
        Ok(tops)
    }

    /// Qt's context menu has no parent, and can be discovered only from its events.
    fn detect_popups(&mut self, unknown_elements: &[ElementHandle]) -> InputResult<()> {
        let roles =
            self.request_each(unknown_elements, |it| call(it, ACCESSIBLE, "GetRole", &()))?;
        for (element, role) in unknown_elements.iter().zip(roles) {
            if role.read().map(decode_role) == Some(RawRole::PopupMenu)
                && !self.popups.contains(element)
            {
                self.popups.push(element.clone());
            }
        }
        Ok(())
    }

    /// GTK 4 emits no event when a child appears that was hidden when its parent was read.
    fn recount_children(&mut self) -> InputResult<()> {
        let may_hold = |node: &AtspiNode| {
            !node.role().is_control()
                && !matches!(node.role(), ElementRole::Text | ElementRole::Image)
        };
        let holders = self.cache.nodes.iter().filter(|(_, node)| may_hold(node));
        let holders: Vec<_> =
            holders.map(|(it, node)| (it.clone(), node.children.len() as i32)).collect();
        let counts = self.request_each(&holders, |(it, _)| NodeQuery::CellCount.call(it))?;
        let changed =
            holders.iter().zip(counts).filter(|((_, was), now)| now.property() != Some(*was));
        changed.for_each(|((holder, _), _)| self.cache.mark_stale(holder));
        Ok(())
    }

    /// Reads the subtrees under `roots`. Returns whether they were read completely.
    pub(super) fn read_subtrees(
        &mut self,
        roots: &[ElementHandle],
        refresh: RefreshScope,
        deadline: Instant,
    ) -> InputResult<bool> {
        let is_worth_bulk = match refresh {
            RefreshScope::Changed => self.last_tree.is_none(),
            RefreshScope::Visible => true,
            RefreshScope::All => false,
        };
        let mut cached =
            if is_worth_bulk { self.read_app_cache()? } else { PrefetchedNodes::new() };
        // Each element, with whether it may be visible.
        let mut level: Vec<(ElementHandle, bool)> =
            roots.iter().map(|it| (it.clone(), true)).collect();
        let mut seen: HashSet<ElementHandle> = roots.iter().cloned().collect();
        'levels: while !level.is_empty() {
            for part in level.chunks(READ_BATCH_SIZE) {
                if Instant::now() >= deadline {
                    break 'levels;
                }
                let stale = part.iter().filter(|it| it.1 && refresh == RefreshScope::Visible);
                stale.for_each(|(element, _)| self.cache.mark_stale(element));
                let handles: Vec<ElementHandle> = part.iter().map(|it| it.0.clone()).collect();
                self.read_level(&handles, &mut cached)?;
            }
            let read = level
                .iter()
                .filter_map(|(it, is_open)| Some((self.cache.nodes.get(it)?, *is_open)));
            let children = read.flat_map(|(node, is_open)| {
                node.children.iter().map(move |it| (it.clone(), is_open && !node.is_closed()))
            });
            level = children
                .filter(|it| seen.len() <= MAX_ELEMENTS && seen.insert(it.0.clone()))
                .collect();
        }
        self.cache.remove_stale();
        Ok(level.is_empty() && seen.len() <= MAX_ELEMENTS)
    }

    pub(super) fn read_parents(
        &mut self,
        all: &[ElementHandle],
    ) -> InputResult<Vec<Option<ElementHandle>>> {
        let parents = self.request_each(all, |it| get_property(it, ACCESSIBLE, "Parent"))?;
        Ok(parents.iter().map(|it| it.property().as_ref().map(handle_of)).collect())
    }

    /// A toolkit may have no cache, or one with gaps, which `read_level` fills.
    fn read_app_cache(&mut self) -> InputResult<PrefetchedNodes> {
        let cache = self.root.replace("accessible/root", "cache");
        let items = self.request(call(&cache, "org.a11y.atspi.Cache", "GetItems", &()))?;
        let Some(body) = items.body() else { return Ok(PrefetchedNodes::new()) };
        // Older toolkits send another shape, which counts as no cache.
        let mut items: Vec<AtspiCacheItem> = body.deserialize().unwrap_or_default();
        let handle_of =
            |(owner, path): &Object| ElementHandle::from([owner, path.as_str()].concat());
        items.sort_by_key(|item| item.3);
        let mut children_by_parent: HashMap<ElementHandle, Vec<(i32, ElementHandle)>> =
            HashMap::new();
        for (object, _, parent, place, ..) in &items {
            children_by_parent
                .entry(handle_of(parent))
                .or_default()
                .push((*place, handle_of(object)));
        }
        let cached = items.into_iter().map(|item| {
            let (object, _, _, _, count, _, name, role_number, description, state_words) = item;
            let handle = handle_of(&object);
            let (places, children): (Vec<_>, _) =
                children_by_parent.remove(&handle).unwrap_or_default().into_iter().unzip();
            let node = AtspiNode {
                name,
                description,
                children,
                ..AtspiNode::new(role_number, &state_words)
            };
            (handle, (node, count >= 0 && places.into_iter().eq(0..count)))
        });
        Ok(cached.collect())
    }

    /// Whether a document goes on before or after the paragraphs that it lists.
    fn has_unlisted_paragraphs(&mut self, listed: &[ElementHandle]) -> InputResult<bool> {
        let relations = self.request_each(listed, |it| NodeQuery::Label.call(it))?;
        let roles = self.request_each(listed, |it| call(it, ACCESSIBLE, "GetRole", &()))?;
        let is_paragraph =
            |role: &BusReply| AtspiNode::new(role.read().unwrap_or_default(), &[]).is_paragraph();
        let mut neighbours = relations.iter().flat_map(|it| {
            [RelationType::FlowsFrom, RelationType::FlowsTo].map(|way| relation_target(it, way))
        });
        Ok(!roles.iter().all(is_paragraph)
            || listed.is_empty()
            || neighbours.any(|it| it.is_some_and(|it| !listed.contains(&it))))
    }

    fn read_level(
        &mut self,
        level: &[ElementHandle],
        cached: &mut PrefetchedNodes,
    ) -> InputResult<()> {
        let due = level.iter().filter(|element| self.cache.needs_reading(element)).cloned();
        let (known, unknown): (Vec<ElementHandle>, Vec<ElementHandle>) =
            due.partition(|it| cached.contains_key(it));
        let mut read: Vec<_> = known.iter().filter_map(|it| cached.remove_entry(it)).collect();
        let from_cache = read.len();
        let basics = unknown.iter().flat_map(|element| {
            let ask = |member| call(element, ACCESSIBLE, member, &());
            [ask("GetRole"), ask("GetState"), get_property(element, ACCESSIBLE, "Name")]
        });
        let answers = self.request_all(&basics.collect::<Vec<_>>())?;
        for (element, [role, states, name]) in unknown.into_iter().zip(answers.as_chunks().0) {
            let node =
                role.read().zip(states.read::<Vec<u32>>()).map(|(role_number, state_words)| {
                    let name = name.property().unwrap_or_default();
                    AtspiNode { name, ..AtspiNode::new(role_number, &state_words) }
                });
            match node.filter(|node| !node.has_state(State::Defunct)) {
                Some(node) => read.push((element, (node, false))),
                None => self.cache.store(element, None),
            }
        }

        let needs = read.iter().enumerate().flat_map(|(index, (_, (node, has_children)))| {
            NodeQuery::needed_by(node, *has_children, index < from_cache, self.toolkit)
                .map(move |detail| (index, detail))
        });
        let mut due: Vec<(usize, NodeQuery)> = needs.collect();
        while !due.is_empty() {
            let answers =
                self.request_each(&due, |(index, detail)| detail.call(&read[*index].0))?;
            for ((index, detail), answer) in std::mem::take(&mut due).into_iter().zip(answers) {
                let next = detail
                    .apply_reply(&answer, &mut read[index].1.0, self.toolkit)
                    .unwrap_or_default();
                due.extend(next.into_iter().map(|detail| (index, detail)));
            }
        }
        for (_, (document, _)) in read.iter_mut().filter(|it| it.1.0.is_writer_document()) {
            document.is_partial |= self.has_unlisted_paragraphs(&document.children)?;
        }
        read.into_iter().for_each(|(element, (node, _))| self.cache.store(element, Some(node)));
        Ok(())
    }
}
