//! Reads elements from the app, one level of the tree per batch of calls.

use atspi_common::{CoordType, Granularity, RelationType};
use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use super::node::{
    ACCESSIBLE, COMPONENT, Node, Object, RawRole, State, TEXT, decode_role, handle_of, related,
};
use super::{App, Toolkit};
use crate::api::Role;
use crate::platform::os::bus::{Answer, Call, call, get};
use crate::platform::{Handle, InputError, InputResult, MAX_ELEMENTS, MAX_TEXT, Reread};

pub const READ_WITHIN: Duration = Duration::from_secs(8);
/// A level is read in batches of this size, so that a large one cannot overrun the deadline.
const READ_AT_ONCE: usize = 512;
/// A table creates each cell on demand, and may have millions.
const MAX_CELLS: i32 = 1000;
const MAX_CLIMB: usize = 16;

const MASKS: [char; 5] = ['•', '●', '✱', '✳', '∙'];

/// An AT-SPI cache entry: object, app, parent, index in parent, child count, interfaces, name,
/// role, description and states.
type Item = (Object, Object, Object, i32, i32, Vec<String>, String, u32, String, Vec<u32>);

/// Nodes from the app's cache, each with whether all its children were cached too.
type Cached = HashMap<Handle, (Node, bool)>;

/// A property that needs a D-Bus call of its own.
#[derive(Clone, Copy)]
enum Detail {
    Children,
    CellCount,
    Cell(i32),
    Label,
    Description,
    Number,
    Length,
    Text(i32, i32),
    FirstShown,
    Height,
}

impl Detail {
    fn needed_by(
        node: &Node,
        has_children: bool,
        toolkit: Toolkit,
    ) -> impl Iterator<Item = Detail> + use<> {
        let role = node.role();
        let is_nameless = node.name.is_empty() && role.is_control() && !role.is_entry();
        let is_lazy = node.is(State::ManagesDescendants)
            || (matches!(role, Role::Table | Role::Tree) && !toolkit.is_browser());
        let holds_words =
            matches!(role, Role::Text | Role::Heading | Role::Header) || role.is_entry();
        let has_own_text = match toolkit {
            Toolkit::Gecko | Toolkit::Other => {
                holds_words || matches!(role, Role::Group | Role::Document)
            }
            Toolkit::Gtk3 => node.is_paragraph() || (role == Role::Text && node.name.is_empty()),
            Toolkit::Chromium | Toolkit::Gtk4 | Toolkit::Qt => false,
        };
        let is_address_bar =
            role == Role::Combo && toolkit.is_browser() && node.is(State::Editable);
        let details = [
            (Detail::Children, !has_children && !is_lazy),
            (Detail::CellCount, is_lazy),
            (Detail::Label, (is_nameless && role != Role::Scrollbar) || role == Role::Combo),
            (Detail::Description, is_nameless && node.description.is_empty()),
            (Detail::Number, matches!(role, Role::Spin | Role::Slider | Role::Progress)),
            (Detail::Length, role.takes_text() || is_address_bar),
            (Detail::Text(0, -1), has_own_text),
            (Detail::Height, role == Role::MenuBar && toolkit == Toolkit::Gtk3),
        ];
        details.into_iter().filter(|detail| detail.1).map(|detail| detail.0)
    }

    fn call(self, element: &str) -> Call {
        match self {
            Detail::Children => call(element, ACCESSIBLE, "GetChildren", &()),
            Detail::CellCount => get(element, ACCESSIBLE, "ChildCount"),
            Detail::Cell(index) => call(element, ACCESSIBLE, "GetChildAtIndex", &index),
            Detail::Label => call(element, ACCESSIBLE, "GetRelationSet", &()),
            Detail::Description => get(element, ACCESSIBLE, "Description"),
            Detail::Number => get(element, "org.a11y.atspi.Value", "CurrentValue"),
            Detail::Length => get(element, TEXT, "CharacterCount"),
            Detail::Text(start, end) => call(element, TEXT, "GetText", &(start, end)),
            Detail::FirstShown => call(element, TEXT, "GetStringAtOffset", &(0, Granularity::Char)),
            Detail::Height => call(element, COMPONENT, "GetExtents", &CoordType::Screen),
        }
    }

    /// Stores the reply in `node`, and returns any follow-up queries.
    fn note(self, answer: &Answer, node: &mut Node, toolkit: Toolkit) -> Option<Vec<Detail>> {
        match self {
            Detail::Children => {
                node.children = answer.read::<Vec<Object>>()?.iter().map(handle_of).collect()
            }
            Detail::CellCount => {
                let count: i32 = answer.property()?;
                node.children.clear();
                node.is_partial = count > MAX_CELLS;
                return Some((0..count.min(MAX_CELLS)).map(Detail::Cell).collect());
            }
            Detail::Cell(_) => node.children.push(handle_of(&answer.read()?)),
            Detail::Label => node.label = related(answer, RelationType::LabelledBy),
            // LibreOffice keeps a zero-height menu bar of its own under the visible one.
            Detail::Height => {
                answer.read::<(i32, i32, i32, i32)>().filter(|extents| extents.3 == 0)?;
                *node = Node::default();
            }
            Detail::Description => node.description = answer.property()?,
            Detail::Number => {
                // Browsers keep it as an f32, whose error would show as a long tail of digits.
                let number: f64 = answer.property()?;
                let is_short = number.fract() != 0.0 && f64::from(number as f32) == number;
                node.value =
                    Some(if is_short { (number as f32).to_string() } else { number.to_string() });
            }
            Detail::Length => {
                let length: i32 = answer.property()?;
                let limit = MAX_TEXT as i32;
                node.has_text = length > 0;
                node.is_partial = length > limit;
                return Some(match node.role() {
                    Role::Password => Vec::new(),
                    Role::Terminal => vec![Detail::Text(length.max(limit) - limit, length)],
                    _ => vec![Detail::Text(0, length.min(limit))],
                });
            }
            // The text is exact where the number is rounded. It may be empty or have a unit.
            Detail::Text(..) if node.role() == Role::Spin => {
                node.value = Some(
                    answer
                        .read()
                        .filter(|it: &String| it.is_empty() || it.parse::<f64>().is_ok())?,
                )
            }
            Detail::Text(..) => {
                node.value = answer.read();
                let is_line = node.role() == Role::Field && !node.is(State::MultiLine);
                let may_be_masked = toolkit == Toolkit::Gtk4 && is_line && node.has_text;
                return may_be_masked.then(|| vec![Detail::FirstShown]);
            }
            // GTK 4 exposes the real text of a masked field. Only this call reveals the masking.
            Detail::FirstShown => {
                let shown = answer.read::<(String, i32, i32)>().map(|shown| shown.0);
                let is_plain = shown.zip(node.value.as_ref()).is_some_and(|(shown, text)| {
                    !shown.is_empty() && text.starts_with(&shown) && !shown.starts_with(MASKS)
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

impl App {
    /// Applies all of the app's events so far, and returns its top-level elements.
    pub(super) fn catch_up(&mut self, reread: Reread) -> InputResult<Vec<Handle>> {
        // The app replies in order, so every earlier event arrives before this reply.
        let tops =
            self.ask(call(&self.root, ACCESSIBLE, "GetChildren", &()))?.read::<Vec<Object>>();
        let tops = tops.ok_or_else(|| InputError::Lost("the app has quit".to_owned()))?;
        if reread == Reread::All {
            self.mirror.forget_all();
        }
        if self.toolkit == Toolkit::Qt {
            self.mirror.doubt_lists();
        }
        let mut strangers = self.mirror.digest();
        // Not every toolkit announces a new child, but its first event leads to its parent.
        for _ in 0..if self.mirror.nodes.is_empty() { 0 } else { MAX_CLIMB } {
            if strangers.is_empty() {
                break;
            }
            if self.toolkit == Toolkit::Qt {
                self.note_popups(&strangers)?;
            }
            let parents = self.ask_each(&strangers, |it| get(it, ACCESSIBLE, "Parent"))?;
            let parents = parents.iter().filter_map(|it| Some(handle_of(&it.property()?)));
            let parents: HashSet<Handle> = parents.filter(|parent| *parent != self.root).collect();
            let (known, unknown) =
                parents.into_iter().partition(|it| self.mirror.nodes.contains_key(it));
            strangers = unknown;
            known.iter().for_each(|parent: &Handle| self.mirror.mark_stale(parent));
        }
        if self.toolkit == Toolkit::Gtk4 && reread == Reread::Announced {
            self.recount_children()?;
        }
        let mut tops: Vec<Handle> = tops.iter().map(handle_of).collect();
        let doubted = if reread == Reread::Announced { &self.popups } else { &tops };
        doubted.iter().chain(&self.popups).for_each(|top| self.mirror.mark_stale(top));
        tops.extend(self.popups.iter().cloned());
        self.read_level(&tops, &mut Cached::new())?;
        self.popups.retain(|it| self.mirror.nodes.get(it).is_some_and(Node::is_open_popup));
        Ok(tops)
    }

    /// Qt's context menu has no parent, and can be discovered only from its events.
    fn note_popups(&mut self, strangers: &[Handle]) -> InputResult<()> {
        let roles = self.ask_each(strangers, |it| call(it, ACCESSIBLE, "GetRole", &()))?;
        for (stranger, role) in strangers.iter().zip(roles) {
            if role.read().map(decode_role) == Some(RawRole::PopupMenu)
                && !self.popups.contains(stranger)
            {
                self.popups.push(stranger.clone());
            }
        }
        Ok(())
    }

    /// GTK 4 emits no event when a child appears that was hidden when its parent was read.
    fn recount_children(&mut self) -> InputResult<()> {
        let may_hold = |node: &Node| {
            !node.role().is_control() && !matches!(node.role(), Role::Text | Role::Image)
        };
        let holders = self.mirror.nodes.iter().filter(|(_, node)| may_hold(node));
        let holders: Vec<_> =
            holders.map(|(it, node)| (it.clone(), node.children.len() as i32)).collect();
        let counts = self.ask_each(&holders, |(it, _)| Detail::CellCount.call(it))?;
        let changed =
            holders.iter().zip(counts).filter(|((_, was), now)| now.property() != Some(*was));
        changed.for_each(|((holder, _), _)| self.mirror.mark_stale(holder));
        Ok(())
    }

    /// Reads the subtrees under `roots`. Returns whether they were read completely.
    pub(super) fn read_under(
        &mut self,
        roots: &[Handle],
        reread: Reread,
        deadline: Instant,
    ) -> InputResult<bool> {
        let is_worth_bulk = match reread {
            Reread::Announced => self.assembled.is_none(),
            Reread::Shown => true,
            Reread::All => false,
        };
        let mut cached = if is_worth_bulk { self.read_cache()? } else { Cached::new() };
        // Each element, with whether it may be visible.
        let mut level: Vec<(Handle, bool)> = roots.iter().map(|it| (it.clone(), true)).collect();
        let mut seen: HashSet<Handle> = roots.iter().cloned().collect();
        'levels: while !level.is_empty() {
            for part in level.chunks(READ_AT_ONCE) {
                if Instant::now() >= deadline {
                    break 'levels;
                }
                let doubted = part.iter().filter(|it| it.1 && reread == Reread::Shown);
                doubted.for_each(|(element, _)| self.mirror.mark_stale(element));
                let handles: Vec<Handle> = part.iter().map(|it| it.0.clone()).collect();
                self.read_level(&handles, &mut cached)?;
            }
            let read = level
                .iter()
                .filter_map(|(it, is_open)| Some((self.mirror.nodes.get(it)?, *is_open)));
            let children = read.flat_map(|(node, is_open)| {
                node.children.iter().map(move |it| (it.clone(), is_open && !node.is_closed()))
            });
            level = children
                .filter(|it| seen.len() <= MAX_ELEMENTS && seen.insert(it.0.clone()))
                .collect();
        }
        self.mirror.forget_stale();
        Ok(level.is_empty() && seen.len() <= MAX_ELEMENTS)
    }

    /// A toolkit may have no cache, or one with gaps, which `read_level` fills.
    fn read_cache(&mut self) -> InputResult<Cached> {
        let cache = self.root.replace("accessible/root", "cache");
        let items = self.ask(call(&cache, "org.a11y.atspi.Cache", "GetItems", &()))?;
        let mut items: Vec<Item> = items.read().unwrap_or_default();
        items.sort_by_key(|item| item.3);
        let mut families: HashMap<Handle, Vec<(i32, Handle)>> = HashMap::new();
        for (object, _, parent, place, ..) in &items {
            families.entry(handle_of(parent)).or_default().push((*place, handle_of(object)));
        }
        let cached = items.into_iter().map(|item| {
            let (object, _, _, _, count, _, name, role_number, description, state_words) = item;
            let handle = handle_of(&object);
            let (places, children): (Vec<_>, _) =
                families.remove(&handle).unwrap_or_default().into_iter().unzip();
            let node = Node { name, description, children, ..Node::new(role_number, &state_words) };
            (handle, (node, count >= 0 && places.into_iter().eq(0..count)))
        });
        Ok(cached.collect())
    }

    /// Whether a document goes on before or after the paragraphs that it lists.
    fn flows_beyond(&mut self, listed: &[Handle]) -> InputResult<bool> {
        let relations = self.ask_each(listed, |it| Detail::Label.call(it))?;
        let roles = self.ask_each(listed, |it| call(it, ACCESSIBLE, "GetRole", &()))?;
        let is_paragraph =
            |role: &Answer| Node::new(role.read().unwrap_or_default(), &[]).is_paragraph();
        let mut neighbours = relations.iter().flat_map(|it| {
            [RelationType::FlowsFrom, RelationType::FlowsTo].map(|way| related(it, way))
        });
        Ok(!roles.iter().all(is_paragraph)
            || listed.is_empty()
            || neighbours.any(|it| it.is_some_and(|it| !listed.contains(&it))))
    }

    fn read_level(&mut self, level: &[Handle], cached: &mut Cached) -> InputResult<()> {
        let due = level.iter().filter(|element| self.mirror.needs_reading(element)).cloned();
        let (known, unknown): (Vec<Handle>, Vec<Handle>) =
            due.partition(|it| cached.contains_key(it));
        let mut read: Vec<_> = known.iter().filter_map(|it| cached.remove_entry(it)).collect();
        let basics = unknown.iter().flat_map(|element| {
            let ask = |member| call(element, ACCESSIBLE, member, &());
            [ask("GetRole"), ask("GetState"), get(element, ACCESSIBLE, "Name")]
        });
        let answers = self.ask_all(&basics.collect::<Vec<_>>())?;
        for (element, [role, states, name]) in unknown.into_iter().zip(answers.as_chunks().0) {
            let node =
                role.read().zip(states.read::<Vec<u32>>()).map(|(role_number, state_words)| {
                    let name = name.property().unwrap_or_default();
                    Node { name, ..Node::new(role_number, &state_words) }
                });
            match node.filter(|node| !node.is(State::Defunct)) {
                Some(node) => read.push((element, (node, false))),
                None => self.mirror.store(element, None),
            }
        }

        let needs = read.iter().enumerate().flat_map(|(index, (_, (node, has_children)))| {
            Detail::needed_by(node, *has_children, self.toolkit).map(move |detail| (index, detail))
        });
        let mut due: Vec<(usize, Detail)> = needs.collect();
        while !due.is_empty() {
            let answers = self.ask_each(&due, |(index, detail)| detail.call(&read[*index].0))?;
            for ((index, detail), answer) in std::mem::take(&mut due).into_iter().zip(answers) {
                let next =
                    detail.note(&answer, &mut read[index].1.0, self.toolkit).unwrap_or_default();
                due.extend(next.into_iter().map(|detail| (index, detail)));
            }
        }
        for (_, (document, _)) in read.iter_mut().filter(|it| it.1.0.is_writer_document()) {
            document.is_partial |= self.flows_beyond(&document.children)?;
        }
        read.into_iter().for_each(|(element, (node, _))| self.mirror.store(element, Some(node)));
        Ok(())
    }
}
