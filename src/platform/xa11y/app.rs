//! Reads an app's windows, and acts on the elements last read.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use xa11y_core::{Element as Native, Error, Provider};

use super::roots::WindowRoots;
use super::walk::{Subtree, TreeWalk};
use super::{identity, node};
use crate::geometry::Rect;
use crate::platform::{
    ElementAction, ElementHandle, ElementTree, InputError, InputResult, MAX_ELEMENTS, Window,
};

const MAX_WINDOWS: usize = 8;
const WINDOW_READ_LIMIT: Duration = Duration::from_secs(3);
const MENU_READ_LIMIT: Duration = Duration::from_millis(1500);
/// The macOS menu bar often has more elements than the window, and seldom changes.
const MENU_BAR_CACHE_TTL: Duration = Duration::from_secs(3);
const AREA_CACHE_TTL: Duration = Duration::from_millis(250);
/// How long elements may keep moving after an action.
const ANIMATION_TIME: Duration = Duration::from_secs(2);
const HUNG_THRESHOLD: Duration = Duration::from_secs(1);

pub type ProviderFactory = Box<dyn Fn() -> xa11y_core::Result<Arc<dyn Provider>> + Send>;

pub struct AppReader {
    pid: u32,
    connect: ProviderFactory,
    /// The latest snapshot of each window, newest first.
    snapshots: Vec<WindowSnapshot>,
    last_action: Option<Instant>,
}

struct WindowSnapshot {
    window: Window,
    taken_at: Instant,
    tree: Arc<ElementTree>,
    natives: HashMap<ElementHandle, Native>,
    menu_bar: Option<(Instant, Subtree)>,
}

pub fn no_response_error(why: impl std::fmt::Display) -> InputError {
    InputError::ConnectionLost(format!(
        "the app does not answer ({why}); it may be hung or have quit"
    ))
}

fn no_controls_error() -> InputError {
    let message =
        "the app offers no controls for this window, or none yet. Use a screenshot and points";
    InputError::Unavailable(message.to_owned())
}

impl AppReader {
    pub fn new(pid: u32, connect: ProviderFactory) -> AppReader {
        AppReader { pid, connect, snapshots: Vec::new(), last_action: None }
    }

    fn roots(&self, window: &Window) -> InputResult<WindowRoots> {
        let provider = (self.connect)().map_err(|why| {
            InputError::Unavailable(format!("controls cannot be read; tell the person: {why}"))
        })?;
        let began = Instant::now();
        match WindowRoots::find(&provider, self.pid, window) {
            // macOS returns the same error for a hung app, but only after a timeout.
            Err(Error::SelectorNotMatched { .. }) if began.elapsed() < HUNG_THRESHOLD => {
                Err(no_controls_error())
            }
            found => found.map_err(no_response_error)?.ok_or_else(no_controls_error),
        }
    }

    pub fn read(&mut self, window: Window, bypass_cache: bool) -> InputResult<Arc<ElementTree>> {
        let index = self.snapshots.iter().position(|it| it.window.id == window.id);
        let mut last = index.map(|index| self.snapshots.remove(index));
        let is_closed = |window: &Window| window.menus.is_empty();
        let cached_bar = last
            .as_mut()
            .filter(|last| !bypass_cache && is_closed(&last.window) && is_closed(&window))
            .and_then(|last| last.menu_bar.take())
            .filter(|bar| bar.0.elapsed() < MENU_BAR_CACHE_TTL);

        let roots = self.roots(&window)?;
        let walk = TreeWalk { is_shown: window.is_shown, excluded_hwnds: &roots.other_hwnds };
        let mut all = walk.read(roots.window, 0, WINDOW_READ_LIMIT).map_err(no_response_error)?;
        for menu in roots.menus {
            all.append(walk.read(menu, 1, MENU_READ_LIMIT).map_err(no_response_error)?);
        }
        let bar = match (roots.menu_bar, cached_bar) {
            (None, _) => None,
            (_, Some(cached)) => Some(cached),
            (Some(bar), None) => {
                let branch = walk.read(bar, 1, MENU_READ_LIMIT).map_err(no_response_error)?;
                Some((Instant::now(), branch))
            }
        };
        all.append(bar.as_ref().map(|bar| bar.1.clone()).unwrap_or_default());

        let is_cut = all.is_truncated || all.nodes.len() > MAX_ELEMENTS;
        let (elements, natives): (Vec<_>, Vec<_>) =
            all.nodes.into_iter().take(MAX_ELEMENTS).unzip();
        let mut tree = ElementTree { elements, is_truncated: is_cut };
        identity::assign_handles(window.id, &mut tree);
        let natives = tree.elements.iter().map(|it| it.handle.clone()).zip(natives).collect();
        let same = last.map(|last| last.tree).filter(|last| **last == tree);
        let tree = same.unwrap_or_else(|| Arc::new(tree));
        let snapshot = WindowSnapshot {
            window,
            taken_at: Instant::now(),
            tree: tree.clone(),
            natives,
            menu_bar: bar,
        };
        self.snapshots.insert(0, snapshot);
        self.snapshots.truncate(MAX_WINDOWS);
        Ok(tree)
    }

    /// Drops the cached menu bar if needed. Everything else is reread every time anyway.
    pub fn invalidate(&mut self, element: &ElementHandle) {
        if self.native(element).is_some_and(|it| it.role == xa11y_core::Role::MenuItem) {
            self.snapshots.iter_mut().for_each(|snapshot| snapshot.menu_bar = None);
        }
    }

    fn native(&self, element: &ElementHandle) -> Option<&Native> {
        self.snapshots.iter().find_map(|snapshot| snapshot.natives.get(element))
    }

    /// xa11y cannot reread a single element, so fresh bounds need a whole new snapshot.
    pub fn bounds(
        &mut self,
        window: Window,
        all: &[ElementHandle],
    ) -> InputResult<Vec<Option<Rect>>> {
        let is_current =
            |it: &WindowSnapshot| it.window == window && it.taken_at.elapsed() < AREA_CACHE_TTL;
        let may_be_moving = self.last_action.is_some_and(|at| at.elapsed() < ANIMATION_TIME);
        if may_be_moving || !self.snapshots.iter().any(is_current) {
            self.read(window, false)?;
        }
        // An invisible element may still report bounds that another now occupies.
        let area =
            |it: &ElementHandle| node::area(self.native(it).filter(|it| it.states.visible)?.data());
        Ok(all.iter().map(area).collect())
    }

    pub fn actions(&self, element: &ElementHandle) -> Vec<String> {
        self.native(element).map(|native| node::actions(native)).unwrap_or_default()
    }

    pub fn perform(
        &mut self,
        element: &ElementHandle,
        action: &ElementAction,
    ) -> InputResult<bool> {
        self.invalidate(element);
        self.last_action = Some(Instant::now());
        let Some(native) = self.native(element) else { return Ok(false) };
        let outcome = match action {
            ElementAction::Named(name) => native.perform_action(name),
            ElementAction::Focus => native.focus(),
            ElementAction::Select => native.select(),
            // On macOS, `scroll_into_view` does nothing and reports success.
            ElementAction::ScrollIntoView if node::is_ax(native) => {
                native.perform_action("scroll_to_visible")
            }
            ElementAction::ScrollIntoView => native.scroll_into_view(),
            ElementAction::SetText(text) => native.set_value(text),
            ElementAction::SetNumber(number) => native.set_numeric_value(*number),
            ElementAction::SelectText(range) => {
                native.select_text(range.start as u32, range.end as u32)
            }
            ElementAction::SetCaret(_)
            | ElementAction::ExtendSelection(_)
            | ElementAction::InsertText(..)
            | ElementAction::DeleteText(_) => return Ok(false),
        };
        match outcome {
            // A press that opens a dialog can fail this way. A refusal would get it retried.
            Err(why @ Error::Platform { .. }) if matches!(action, ElementAction::Named(_)) => {
                Err(InputError::ConnectionLost(format!(
                    "the app did not confirm the action ({why}); check whether it happened"
                )))
            }
            outcome => Ok(outcome.is_ok()),
        }
    }
}
