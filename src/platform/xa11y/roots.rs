//! Finds the root elements of a window's tree.

use std::sync::Arc;

use xa11y_core::{Element as Native, ElementData, Provider, Result, Role};

use super::node::{area, hwnd, is_ax};
use crate::geometry::Rect;
use crate::platform::Window;

pub struct WindowRoots {
    pub window: Native,
    /// Open menus that are not inside `window`.
    pub menus: Vec<Native>,
    /// The macOS menu bar, while its commands would go to this window.
    pub menu_bar: Option<Native>,
    /// The app's other windows, which UI Automation also shows inside the one that owns them.
    pub other_hwnds: Vec<u32>,
}

impl WindowRoots {
    /// Returns `None` unless one element matches the window unambiguously.
    pub fn find(
        provider: &Arc<dyn Provider>,
        pid: u32,
        window: &Window,
    ) -> Result<Option<WindowRoots>> {
        // UI Automation finds an app by its process only if it has an element of the Window type.
        let in_front =
            |error| provider.focused_app().ok().filter(|app| app.pid == Some(pid)).ok_or(error);
        let mut app = provider.app_by_pid(pid).or_else(in_front)?;
        let mut all = provider.app_windows(&app)?;
        if is_ax(&app) && !all.iter().any(|top| matches_bounds(top, window.area)) {
            // The system lists a sheet as a window, but AX lists it as a window's child.
            let children = all.iter().flat_map(|top| provider.get_children(Some(top))).flatten();
            let sheets: Vec<_> = children.filter(|it| matches_bounds(it, window.area)).collect();
            all.extend(sheets);
        }
        let Some(own) = index_of(window, &all).map(|index| all.remove(index)) else {
            return Ok(None);
        };
        let is_menu = |top: &ElementData| {
            let is_there = |menu: &Rect| area(top).is_some_and(|it| roughly_equal(it, *menu, 16));
            top.role == Role::Menu || window.menus.iter().any(is_there)
        };
        let is_window = |top: &&ElementData| matches!(top.role, Role::Window | Role::Dialog);
        let others = all.iter().filter(is_window).filter(|it| !is_menu(it)).filter_map(hwnd);

        // For a macOS app xa11y returns only the windows, but for any other role all children. Its
        // other route to the menu bar queries every app on the desktop.
        app.role = Role::Group;
        let top_level =
            if window.has_focus { provider.get_children(Some(&app))? } else { Vec::new() };
        let is_own = |it: &ElementData| (it.role, it.bounds) == (own.role, own.bounds);
        let native = |data: &ElementData| Native::new(data.clone(), provider.clone());
        Ok(Some(WindowRoots {
            window: native(&own),
            menus: top_level.iter().filter(|it| is_menu(it) && !is_own(it)).map(native).collect(),
            menu_bar: top_level.iter().find(|it| it.role == Role::MenuBar).map(native),
            other_hwnds: others.collect(),
        }))
    }
}

fn roughly_equal(one: Rect, other: Rect, tolerance: i32) -> bool {
    (one.start() - other.start()).max_abs().max((one.end() - other.end()).max_abs()) <= tolerance
}

fn matches_bounds(top: &ElementData, bounds: Rect) -> bool {
    area(top).is_some_and(|it| roughly_equal(it, bounds, 2))
}

/// Finds the window in `all`. AX gives no window ids, so there it needs a single best match.
fn index_of(window: &Window, all: &[ElementData]) -> Option<usize> {
    if !all.iter().any(is_ax) {
        return all.iter().position(|top| hwnd(top) == Some(window.id as u32));
    }
    let rank = |(index, top): (usize, &ElementData)| {
        let name = top.name.as_deref().unwrap_or_default();
        let is_named = !window.title.is_empty() && name.starts_with(&window.title);
        let is_there = matches_bounds(top, window.area);
        // A window on another Space is not listed, and another may share its bounds or title.
        let fits = if window.is_shown { is_there || is_named } else { is_there && is_named };
        let is_in_front = top.states.active == window.has_focus;
        fits.then_some(([is_there, is_named, name == window.title, is_in_front], index))
    };
    let mut ranked: Vec<_> = all.iter().enumerate().filter_map(rank).collect();
    ranked.sort_unstable();
    let (score, best) = ranked.pop()?;
    ranked.last().is_none_or(|second| second.0 != score).then_some(best)
}
