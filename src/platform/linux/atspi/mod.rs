//! One app's controls over AT-SPI: read in bulk for each request, and kept current from the app's
//! events while an action's effect is observed.

mod actions;
mod app_lookup;
mod assemble;
mod documents;
mod node;
mod node_cache;
mod positions;
mod read;
mod tables;
mod text;
mod tracked_changes;
mod transform;
mod window_list;
mod writer;
mod writer_flow;
mod writer_paragraph;
mod writer_tables;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use node::{ACCESSIBLE, ObjectRef, State, handle_of};
use node_cache::NodeCache;
pub use window_list::AtspiWindowLister;
pub use writer::LibreOfficeInjector;
use zbus::Message;

use super::bus::{BUS_DAEMON, Bus, BusCall, BusReply, call, get_property};
use super::env_var;
use crate::api::ElementRole;
use crate::geometry::{Point, Rect};
use crate::logging::LogError;
use crate::platform::{
    CellStatus, DocumentTable, Element, ElementAction, ElementHandle, ElementProvider,
    ElementStates, ElementText, ElementTree, InputError, InputResult, RefreshScope, TableShape,
    TextRun, Window, WindowId,
};

const REPLY_TIMEOUT: Duration = Duration::from_secs(3);
const DESKTOP: &str = "org.a11y.atspi.Registry/org/a11y/atspi/accessible/root";
const REGISTRY: &str = "org.a11y.atspi.Registry/org/a11y/atspi/registry";
/// Toolkits emit only the events that some client has registered for.
#[rustfmt::skip]
const EVENTS: [&str; 11] = [
    "object:state-changed", "object:children-changed", "object:property-change",
    "object:text-changed", "object:selection-changed", "object:visible-data-changed",
    "object:row-inserted", "object:row-deleted", "object:row-reordered", "object:model-changed",
    "window:",
];

#[derive(Clone, Copy, PartialEq)]
enum Toolkit {
    Gtk3,
    /// Does not know its screen position, and emits no events for elements never queried.
    Gtk4,
    /// Emits no events for the rows of a list.
    Qt,
    Chromium,
    /// Firefox and Thunderbird.
    Gecko,
    Other,
}

impl Toolkit {
    fn is_browser(self) -> bool {
        matches!(self, Toolkit::Chromium | Toolkit::Gecko)
    }
}

struct AtspiApp {
    /// Carries the app's events and our actions, in order.
    bus: Bus,
    /// The app's own socket, if it has one. Reading through it spares the bus daemon's time.
    direct: Option<Bus>,
    root: ElementHandle,
    toolkit: Toolkit,
    is_libreoffice: bool,
    cache: NodeCache,
    toplevels: HashMap<WindowId, ElementHandle>,
    /// Open menus that the app does not list.
    popups: Vec<ElementHandle>,
    browser_readiness: documents::BrowserReadiness,
    prepared_call: Option<BusCall>,
    /// The Writer document that was last read whole, with the count of edits by then.
    last_document: Option<(ElementHandle, u64, ElementText)>,
    /// The last tree, with the mirror revision and the roots that it was built from.
    last_tree: Option<(u64, Vec<ElementHandle>, Arc<ElementTree>)>,
}

fn bus_error(error: zbus::Error) -> InputError {
    InputError::Unavailable(format!(
        "the accessibility bus cannot be reached ({error}); it needs at-spi2-core installed, \
         and padhelm started in the desktop session"
    ))
}

fn app_error(error: zbus::Error) -> InputError {
    InputError::ConnectionLost(format!(
        "the app does not answer ({error}); it may be hung or have quit"
    ))
}

fn connect() -> zbus::Result<Bus> {
    let asked = || {
        let ask = call("org.a11y.Bus/org/a11y/bus", "org.a11y.Bus", "GetAddress", &());
        let address = Bus::session(REPLY_TIMEOUT)?.request(ask)?.read::<String>();
        address.ok_or(zbus::Error::Failure("the session bus gave no address for it".to_owned()))
    };
    Bus::connect(&env_var("AT_SPI_BUS_ADDRESS").map_or_else(asked, Ok)?, REPLY_TIMEOUT)
}

fn list_apps(bus: &mut Bus) -> zbus::Result<Vec<ObjectRef>> {
    let apps = bus.request(call(DESKTOP, ACCESSIBLE, "GetChildren", &()))?.read();
    apps.ok_or(zbus::Error::Failure("its registry is not running".to_owned()))
}

pub fn count_accessible_apps() -> InputResult<usize> {
    Ok(connect().and_then(|mut bus| list_apps(&mut bus)).map_err(bus_error)?.len())
}

fn pid_call(app: &ObjectRef) -> BusCall {
    call(BUS_DAEMON, "org.freedesktop.DBus", "GetConnectionUnixProcessID", &app.0)
}

pub fn open_elements(window: &Window, _pid: u32) -> InputResult<Box<dyn ElementProvider>> {
    Ok(Box::new(open_app(window)?))
}

fn open_app(window: &Window) -> InputResult<AtspiApp> {
    let mut bus = connect().map_err(bus_error)?;
    let object = app_lookup::find_app(&mut bus, window).map_err(bus_error)?.ok_or_else(|| {
        let message = "the app offers no controls to read; browsers, Electron and Qt apps do once \
                       `launch_app` starts them. Use a screenshot and points";
        InputError::Unavailable(message.to_owned())
    })?;
    let rules = ["Object", "Window"].map(|kind| {
        let rule = format!("sender='{}',interface='org.a11y.atspi.Event.{kind}'", object.0);
        call(BUS_DAEMON, "org.freedesktop.DBus", "AddMatch", &rule)
    });
    let events =
        EVENTS.map(|name| call(REGISTRY, "org.a11y.atspi.Registry", "RegisterEvent", &name));
    let root = handle_of(&object);
    let application = "org.a11y.atspi.Application";
    let facts = [
        // This call also makes GTK 3 build its cache.
        call(&root, application, "GetApplicationBusAddress", &()),
        get_property(&root, application, "ToolkitName"),
        get_property(&root, application, "Version"),
        // Chromium exposes pages only after this call, which it takes to mean a screen reader.
        call(&root, ACCESSIBLE, "GetRelationSet", &()),
        get_property(&root, ACCESSIBLE, "Name"),
    ];
    // In one batch, so that the registry works while the app builds its cache.
    let calls = [&facts[..], &rules, &events].concat();
    let facts = bus.request_all(&calls, |_| {}).map_err(app_error)?;
    let text = |index: usize| facts[index].property::<String>().unwrap_or_default().to_lowercase();
    // Other kinds of address could start a program, or reach another machine.
    let address = facts[0].read::<String>().filter(|it| it.starts_with("unix:path="));
    let direct = address.and_then(|it| {
        Bus::connect_to_peer(&it, REPLY_TIMEOUT).log_err("connecting to the app's own socket")
    });
    Ok(AtspiApp {
        bus,
        direct,
        toolkit: match (text(1).as_str(), text(2).starts_with(['2', '3'])) {
            ("gtk", true) => Toolkit::Gtk3,
            ("gtk", false) => Toolkit::Gtk4,
            ("qt", _) => Toolkit::Qt,
            ("chromium", _) => Toolkit::Chromium,
            ("gecko", _) => Toolkit::Gecko,
            _ => Toolkit::Other,
        },
        is_libreoffice: text(4) == "soffice",
        cache: NodeCache::new(&object.0),
        root,
        toplevels: HashMap::new(),
        popups: Vec::new(),
        browser_readiness: <_>::default(),
        prepared_call: None,
        last_document: None,
        last_tree: None,
    })
}

impl AtspiApp {
    /// Every event that the app sent before its replies has arrived by then.
    fn request_on_bus(&mut self, calls: &[BusCall]) -> InputResult<Vec<BusReply>> {
        self.bus.request_all(calls, |signal| self.cache.on_signal(signal)).map_err(app_error)
    }

    fn request_all(&mut self, calls: &[BusCall]) -> InputResult<Vec<BusReply>> {
        let owner = self.cache.owner();
        let is_own = |call: &Message| call.header().destination().is_some_and(|it| it == owner);
        match &mut self.direct {
            Some(direct) if calls.iter().flatten().all(is_own) => {
                direct.request_all(calls, |_| {}).map_err(app_error)
            }
            _ => self.request_on_bus(calls),
        }
    }

    fn request_each<T>(
        &mut self,
        all: &[T],
        ask: impl Fn(&T) -> BusCall,
    ) -> InputResult<Vec<BusReply>> {
        self.request_all(&all.iter().map(ask).collect::<Vec<_>>())
    }

    fn request(&mut self, call: BusCall) -> InputResult<BusReply> {
        Ok(self.request_all(&[call])?.remove(0))
    }

    /// Matches `window` to one of the app's top-level elements, since AT-SPI has no such link.
    fn toplevel_of(
        &mut self,
        window: &Window,
        tops: &[ElementHandle],
    ) -> InputResult<ElementHandle> {
        let known = self.toplevels.get(&window.id);
        if let Some(known) = known.filter(|known| tops.contains(known)) {
            return Ok(known.clone());
        }
        // A closing dialog outlasts its element, and the next dialog may open in the same place.
        let required_name = if known.is_some() { window.title.as_str() } else { "" };
        let extents = self.extents(tops)?;
        let candidates = tops.iter().zip(extents).filter_map(|(top, area)| {
            let node = self.cache.nodes.get(top)?;
            // A splash screen of the same size may have been taken for it. Only one window has the focus.
            let is_surely_this = window.has_focus
                && node.has_state(State::Active)
                && assemble::has_title_of(&node.name, window);
            let is_free = is_surely_this || !self.toplevels.values().any(|taken| taken == top);
            (is_free && node.name.starts_with(required_name)).then_some((top, node, area))
        });
        let top = assemble::match_toplevel(window, candidates).cloned().ok_or_else(|| {
            let message = "the app offers no controls for this window, or none yet";
            InputError::Unavailable(message.to_owned())
        })?;
        self.toplevels.retain(|_, taken| *taken != top && tops.contains(taken));
        self.toplevels.insert(window.id, top.clone());
        Ok(top)
    }
}

impl ElementProvider for AtspiApp {
    fn tree(&mut self, window: &Window, refresh: RefreshScope) -> InputResult<Arc<ElementTree>> {
        let tops = self.process_events(refresh)?;
        let mut roots = vec![self.toplevel_of(window, &tops)?];
        let is_open_popup =
            |top: &ElementHandle| self.cache.nodes.get(top).is_some_and(|it| it.is_open_popup());
        let popups = tops.into_iter().filter(|top| window.has_focus && is_open_popup(top));
        roots.extend(popups.filter(|popup| *popup != roots[0]).collect::<Vec<_>>());
        if let Some((revision, from, tree)) = &self.last_tree
            && (*revision, from) == (self.cache.revision, &roots)
            && self.cache.is_current()
            && refresh == RefreshScope::Changed
        {
            return Ok(tree.clone());
        }
        let deadline = Instant::now() + read::READ_TIMEOUT;
        let mut is_whole = self.read_subtrees(&roots, refresh, deadline)?;
        // Firefox may need two waits: for its pages, and for the numeric values in them.
        for _ in 0..2 {
            if self.wait_for_browser(&roots)? {
                is_whole = self.read_subtrees(&roots, RefreshScope::Visible, deadline)?;
            }
        }
        let mut tree = assemble::build_tree(&self.cache.nodes, &roots, self.toolkit);
        let is_choice = |it: &Element| {
            (it.role == ElementRole::MenuItem || it.role.is_list_entry())
                && !it.states.contains(ElementStates::HIDDEN)
        };
        let lacks_menu = !window.menus.is_empty() && !tree.elements.iter().any(is_choice);
        tree.is_truncated |= !is_whole || lacks_menu || self.has_pending_pages();
        let same = self.last_tree.take().map(|last| last.2).filter(|last| **last == tree);
        let tree = same.unwrap_or_else(|| Arc::new(tree));
        self.last_tree = Some((self.cache.revision, roots, tree.clone()));
        Ok(tree)
    }

    fn is_modal(&mut self, window: &Window) -> InputResult<bool> {
        let tops = self.process_events(RefreshScope::Visible)?;
        let top = self.toplevel_of(window, &tops)?;
        let node = self.cache.nodes.get(&top);
        Ok(node.is_some_and(|it| it.has_state(State::Modal) && it.has_state(State::Showing)))
    }

    fn text(&mut self, element: &ElementHandle) -> InputResult<Option<ElementText>> {
        self.read_text(element)
    }

    fn text_again(&mut self, element: &ElementHandle) -> InputResult<Option<ElementText>> {
        match &self.last_document {
            Some((read, edits, text)) if (read, *edits) == (element, self.cache.edits) => {
                Ok(Some(text.clone()))
            }
            _ => self.read_text(element),
        }
    }

    fn text_runs(
        &mut self,
        element: &ElementHandle,
    ) -> InputResult<Option<(Vec<TextRun>, Option<bool>)>> {
        self.read_text_runs(element).map(Some)
    }

    fn selection(&mut self, element: &ElementHandle) -> InputResult<Option<Vec<Range<usize>>>> {
        self.read_selection(element)
    }

    fn table_shape(&mut self, table: &ElementHandle) -> InputResult<Option<TableShape>> {
        self.read_table_shape(table)
    }

    fn cells(
        &mut self,
        table: &ElementHandle,
        positions: &[(usize, usize)],
    ) -> InputResult<Vec<ElementHandle>> {
        self.read_cells(table, positions)
    }

    fn cell_texts(&mut self, cells: &[ElementHandle]) -> InputResult<Vec<String>> {
        self.read_cell_texts(cells)
    }

    fn cell_statuses(&mut self, cells: &[ElementHandle]) -> InputResult<Vec<CellStatus>> {
        self.read_cell_statuses(cells)
    }

    fn document_tables(
        &mut self,
        document: &ElementHandle,
    ) -> InputResult<Option<(Vec<DocumentTable>, bool)>> {
        Ok(self.read_flow(document)?.map(|flow| (flow.tables(), flow.is_whole)))
    }

    fn is_tracked_deletion(&mut self, element: &ElementHandle, offset: usize) -> InputResult<bool> {
        self.is_deleted(element, offset)
    }

    fn have_formulas(&mut self, cells: &[ElementHandle]) -> InputResult<Vec<bool>> {
        self.read_have_formulas(cells)
    }

    fn cell_spans(&mut self, cells: &[ElementHandle]) -> InputResult<Vec<(usize, usize)>> {
        self.read_cell_spans(cells)
    }

    fn cell_editor(&mut self, table: &ElementHandle) -> InputResult<Option<ElementHandle>> {
        self.read_cell_editor(table)
    }

    fn invalidate(&mut self, element: &ElementHandle) {
        self.cache.invalidate(element);
    }

    fn bounds(&mut self, window: &Window, all: &[ElementHandle]) -> InputResult<Vec<Option<Rect>>> {
        self.read_areas(window, all)
    }

    fn element_at(
        &mut self,
        window: &Window,
        page: &ElementHandle,
        point: Point,
    ) -> InputResult<Option<ElementHandle>> {
        self.hit_test(window, page, point)
    }

    fn actions(&mut self, all: &[ElementHandle]) -> InputResult<Vec<Vec<String>>> {
        self.read_actions(all)
    }

    fn prepare(&mut self, element: &ElementHandle, action: &ElementAction) -> InputResult {
        self.prepared_call = Some(self.action_call(element, action)?);
        Ok(())
    }

    fn perform(&mut self, element: &ElementHandle, action: &ElementAction) -> InputResult<bool> {
        self.last_document = None;
        self.cache.invalidate(element);
        let request =
            self.prepared_call.take().map_or_else(|| self.action_call(element, action), Ok)?;
        let answer = self.request_on_bus(&[request])?.remove(0);
        Ok(answer.read().unwrap_or(!answer.is_error()))
    }
}
