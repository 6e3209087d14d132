//! One app's controls over AT-SPI: read in bulk for each request, and kept current from the app's
//! events while an action's effect is observed.

mod assemble;
mod deeds;
mod documents;
mod finding;
mod frames;
mod mirror;
mod node;
mod places;
mod reading;
mod text;
mod units;
mod writer;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use frames::Frames;
use mirror::Mirror;
use node::{ACCESSIBLE, Object, handle_of};
pub use writer::AroundWriter;

use super::bus::{Answer, Bus, Call, DAEMON, call, get};
use super::variable;
use crate::api::Role;
use crate::geometry::{Point, Rect};
use crate::platform::{
    Deed, Element, Elements, Handle, InputError, InputResult, Reread, States, Text, Tree, Window,
    WindowId,
};

const ANSWER_WITHIN: Duration = Duration::from_secs(3);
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

struct App {
    bus: Bus,
    root: Handle,
    toolkit: Toolkit,
    mirror: Mirror,
    tops: HashMap<WindowId, Handle>,
    /// Open menus that the app does not list.
    popups: Vec<Handle>,
    told: documents::Told,
    prepared: Option<Call>,
    /// The last tree, with the mirror revision and the roots that it was built from.
    assembled: Option<(u64, Vec<Handle>, Arc<Tree>)>,
}

fn no_bus(error: zbus::Error) -> InputError {
    InputError::Unavailable(format!(
        "the accessibility bus cannot be reached ({error}); it needs at-spi2-core installed, \
         and padhelm started in the desktop session"
    ))
}

fn lost(error: zbus::Error) -> InputError {
    InputError::Lost(format!("the app does not answer ({error}); it may be hung or have quit"))
}

fn connect() -> zbus::Result<Bus> {
    let asked = || {
        let ask = call("org.a11y.Bus/org/a11y/bus", "org.a11y.Bus", "GetAddress", &());
        let address = Bus::session(ANSWER_WITHIN)?.ask(ask)?.read::<String>();
        address.ok_or(zbus::Error::Failure("the session bus gave no address for it".to_owned()))
    };
    Bus::connect(&variable("AT_SPI_BUS_ADDRESS").map_or_else(asked, Ok)?, ANSWER_WITHIN)
}

fn list_apps(bus: &mut Bus) -> zbus::Result<Vec<Object>> {
    let apps = bus.ask(call(DESKTOP, ACCESSIBLE, "GetChildren", &()))?.read();
    apps.ok_or(zbus::Error::Failure("its registry is not running".to_owned()))
}

pub fn count_accessible_apps() -> InputResult<usize> {
    Ok(connect().and_then(|mut bus| list_apps(&mut bus)).map_err(no_bus)?.len())
}

fn pid_call(app: &Object) -> Call {
    call(DAEMON, "org.freedesktop.DBus", "GetConnectionUnixProcessID", &app.0)
}

pub fn open_elements(window: &Window, _pid: u32) -> InputResult<Box<dyn Elements>> {
    Ok(Box::new(open_app(window)?))
}

fn open_app(window: &Window) -> InputResult<App> {
    let mut bus = connect().map_err(no_bus)?;
    let object = finding::find(&mut bus, window).map_err(no_bus)?.ok_or_else(|| {
        let message = "the app offers no controls to read; browsers, Electron and Qt apps do once \
                       `launch_app` starts them. Use a screenshot and points";
        InputError::Unavailable(message.to_owned())
    })?;
    let rules = ["Object", "Window"].map(|kind| {
        let rule = format!("sender='{}',interface='org.a11y.atspi.Event.{kind}'", object.0);
        call(DAEMON, "org.freedesktop.DBus", "AddMatch", &rule)
    });
    let events =
        EVENTS.map(|name| call(REGISTRY, "org.a11y.atspi.Registry", "RegisterEvent", &name));
    bus.ask_all(&[&rules[..], &events].concat(), |_| {}).map_err(no_bus)?;

    let root = handle_of(&object);
    let application = "org.a11y.atspi.Application";
    let facts = [
        // The reply is unused: the call itself makes GTK 3 build its cache.
        call(&root, application, "GetApplicationBusAddress", &()),
        get(&root, application, "ToolkitName"),
        get(&root, application, "Version"),
        // Chromium exposes pages only after this call, which it takes to mean a screen reader.
        call(&root, ACCESSIBLE, "GetRelationSet", &()),
    ];
    let facts = bus.ask_all(&facts, |_| {}).map_err(lost)?;
    let text = |index: usize| facts[index].property::<String>().unwrap_or_default().to_lowercase();
    Ok(App {
        bus,
        toolkit: match (text(1).as_str(), text(2).starts_with(['2', '3'])) {
            ("gtk", true) => Toolkit::Gtk3,
            ("gtk", false) => Toolkit::Gtk4,
            ("qt", _) => Toolkit::Qt,
            ("chromium", _) => Toolkit::Chromium,
            ("gecko", _) => Toolkit::Gecko,
            _ => Toolkit::Other,
        },
        mirror: Mirror::new(&object.0),
        root,
        tops: HashMap::new(),
        popups: Vec::new(),
        told: <_>::default(),
        prepared: None,
        assembled: None,
    })
}

impl App {
    fn ask_all(&mut self, calls: &[Call]) -> InputResult<Vec<Answer>> {
        self.bus.ask_all(calls, |signal| self.mirror.hear(signal)).map_err(lost)
    }

    fn ask_each<T>(&mut self, all: &[T], ask: impl Fn(&T) -> Call) -> InputResult<Vec<Answer>> {
        self.ask_all(&all.iter().map(ask).collect::<Vec<_>>())
    }

    fn ask(&mut self, call: Call) -> InputResult<Answer> {
        Ok(self.ask_all(&[call])?.remove(0))
    }

    /// Matches `window` to one of the app's top-level elements, since AT-SPI has no such link.
    fn top_of(&mut self, window: &Window, tops: &[Handle]) -> InputResult<Handle> {
        let known = self.tops.get(&window.id);
        if let Some(known) = known.filter(|known| tops.contains(known)) {
            return Ok(known.clone());
        }
        // A closing dialog outlasts its element, and the next dialog may open in the same place.
        let required_name = if known.is_some() { window.title.as_str() } else { "" };
        let extents = self.extents(tops)?;
        let candidates = tops.iter().zip(extents).filter_map(|(top, area)| {
            let is_free = !self.tops.values().any(|taken| taken == top);
            let node = self.mirror.nodes.get(top)?;
            (is_free && node.name.starts_with(required_name)).then_some((top, node, area))
        });
        let top = assemble::top_for(window, candidates).cloned().ok_or_else(|| {
            let message = "the app offers no controls for this window, or none yet";
            InputError::Unavailable(message.to_owned())
        })?;
        self.tops.retain(|_, top| tops.contains(top));
        self.tops.insert(window.id, top.clone());
        Ok(top)
    }
}

impl Elements for App {
    fn tree(&mut self, window: &Window, reread: Reread) -> InputResult<Arc<Tree>> {
        let tops = self.catch_up(reread)?;
        let mut roots = vec![self.top_of(window, &tops)?];
        let is_open_popup =
            |top: &Handle| self.mirror.nodes.get(top).is_some_and(|it| it.is_open_popup());
        let popups = tops.into_iter().filter(|top| window.has_focus && is_open_popup(top));
        roots.extend(popups.filter(|popup| *popup != roots[0]).collect::<Vec<_>>());
        if let Some((revision, from, tree)) = &self.assembled
            && (*revision, from) == (self.mirror.revision, &roots)
            && self.mirror.is_current()
            && reread == Reread::Announced
        {
            return Ok(tree.clone());
        }
        let deadline = Instant::now() + reading::READ_WITHIN;
        let mut is_whole = self.read_under(&roots, reread, deadline)?;
        // Firefox may need two waits: for its pages, and for the numeric values in them.
        for _ in 0..2 {
            if self.await_browser(&roots)? {
                is_whole = self.read_under(&roots, Reread::Shown, deadline)?;
            }
        }
        let mut tree = assemble::tree(&self.mirror.nodes, &roots, self.toolkit);
        let is_choice = |it: &Element| {
            (it.role == Role::MenuItem || it.role.is_entry()) && !it.states.contains(States::HIDDEN)
        };
        let lacks_menu = !window.menus.is_empty() && !tree.elements.iter().any(is_choice);
        tree.is_cut |= !is_whole || lacks_menu || self.awaits_pages();
        let same = self.assembled.take().map(|last| last.2).filter(|last| **last == tree);
        let tree = same.unwrap_or_else(|| Arc::new(tree));
        self.assembled = Some((self.mirror.revision, roots, tree.clone()));
        Ok(tree)
    }

    fn text(&mut self, element: &Handle) -> InputResult<Option<Text>> {
        self.read_text(element)
    }

    fn doubt(&mut self, element: &Handle) {
        self.mirror.doubt(element);
    }

    fn areas(&mut self, window: &Window, all: &[Handle]) -> InputResult<Vec<Option<Rect>>> {
        self.read_areas(window, all)
    }

    fn element_at(
        &mut self,
        window: &Window,
        page: &Handle,
        point: Point,
    ) -> InputResult<Option<Handle>> {
        self.hit_test(window, page, point)
    }

    fn actions(&mut self, all: &[Handle]) -> InputResult<Vec<Vec<String>>> {
        self.read_actions(all)
    }

    fn prepare(&mut self, element: &Handle, deed: &Deed) -> InputResult {
        self.prepared = Some(self.request_for(element, deed)?);
        Ok(())
    }

    fn perform(&mut self, element: &Handle, deed: &Deed) -> InputResult<bool> {
        self.mirror.doubt(element);
        let request = self.prepared.take().map_or_else(|| self.request_for(element, deed), Ok)?;
        let answer = self.ask(request)?;
        Ok(answer.read().unwrap_or(!answer.is_error()))
    }
}
