//! Builds the window list from the window server's surfaces and the apps' AX data.

use std::collections::HashMap;

use super::names::app_name;
use crate::geometry::{Monitor, Point, Rect};
use crate::platform::windowing::attach_open_menus;
use crate::platform::{Window, WindowId, WindowKind};

const DOCK_LAYER: i32 = 20;
const MENU_LAYER: i32 = 101;
const SCREEN_SAVER_LAYER: i32 = 1000;
const POINTER_LAYER: i32 = i32::MAX - 17;
/// Placeholder windows get ids from here, above the window server's 32-bit ids.
const FIRST_PLACEHOLDER_ID: WindowId = 1 << 32;

/// An entry of the window server's list. Many are not windows in the user's sense.
#[derive(Clone, Default)]
pub struct ServerWindow {
    pub id: WindowId,
    pub pid: u32,
    pub app: String,
    pub title: String,
    pub layer: i32,
    pub area: Rect,
    pub is_on_screen: bool,
    pub is_invisible: bool,
}

/// One window, as its app reports it through AX.
#[derive(Clone, Default)]
pub struct AxWindow {
    pub id: WindowId,
    pub subrole: String,
    pub title: String,
    pub is_minimized: bool,
    pub is_modal: bool,
    /// The window that it is a sheet of.
    pub owner: Option<WindowId>,
}

#[derive(Clone, Copy, Hash)]
pub struct AppFocus {
    pub pid: u32,
    pub window: Option<WindowId>,
}

#[derive(Default)]
pub struct WindowScene {
    /// The frontmost first.
    pub surfaces: Vec<ServerWindow>,
    pub monitors: Vec<Monitor>,
    pub dock_apps: Vec<u32>,
    /// Each process's windows. A process that has never responded is absent.
    pub ax_windows: HashMap<u32, Vec<AxWindow>>,
    /// The app with the keyboard, then the app with the menu bar. They differ for Spotlight.
    pub focus: Vec<AppFocus>,
}

impl ServerWindow {
    pub fn may_be_window(&self) -> bool {
        self.is_on_screen && (0..DOCK_LAYER).contains(&self.layer)
    }

    fn is_drawn(&self) -> bool {
        let is_tiny = self.area.width.min(self.area.height) <= 1;
        self.is_on_screen && !self.is_invisible && !is_tiny && self.layer < POINTER_LAYER
    }
}

impl WindowScene {
    /// The Dock and others cover a whole monitor with a transparent, click-through surface.
    fn is_overlay(&self, surface: &ServerWindow) -> bool {
        !self.dock_apps.contains(&surface.pid)
            && self.focus.iter().all(|focus| focus.window != Some(surface.id))
            && self.monitors.iter().any(|it| surface.area.intersection(it.area) == Some(it.area))
    }

    fn kind(&self, surface: &ServerWindow, reported: Option<&AxWindow>) -> WindowKind {
        let is_app_silent = self.ax_windows.get(&surface.pid).is_none_or(Vec::is_empty);
        match (reported, surface.layer) {
            (_, MENU_LAYER) => WindowKind::Menu,
            // Every minimized window reports the dialog subrole.
            (Some(reported), _) if reported.is_minimized => WindowKind::Normal,
            (Some(reported), _) if reported.is_modal || reported.subrole.ends_with("Dialog") => {
                WindowKind::Dialog
            }
            (Some(reported), _) if reported.subrole.ends_with("Window") => WindowKind::Normal,
            (Some(reported), 0) if !reported.title.is_empty() => WindowKind::Normal,
            (None, 0) if is_app_silent => WindowKind::Normal,
            (_, 0..DOCK_LAYER | MENU_LAYER..SCREEN_SAVER_LAYER) => WindowKind::Popup,
            _ => WindowKind::Shell,
        }
    }

    fn window(&self, surface: &ServerWindow) -> Option<Window> {
        let reported =
            self.ax_windows.get(&surface.pid).into_iter().flatten().find(|it| it.id == surface.id);
        // Off screen, only the app can tell a real window from a closed one that it retains.
        let is_listed = match surface.is_on_screen {
            true => surface.is_drawn() && !self.is_overlay(surface),
            false => reported.is_some(),
        };
        let title = reported.map(|it| &it.title).filter(|it| !it.is_empty());
        is_listed.then(|| Window {
            id: surface.id,
            kind: self.kind(surface, reported),
            title: title.unwrap_or(&surface.title).clone(),
            app: surface.app.clone(),
            pid: Some(surface.pid),
            area: surface.area,
            content: surface.area,
            is_shown: surface.is_on_screen,
            is_minimized: !surface.is_on_screen && reported.is_some_and(|it| it.is_minimized),
            is_modal: reported.is_some_and(|it| it.is_modal),
            owner: reported.and_then(|it| it.owner),
            ..Window::default()
        })
    }

    fn focused_index(&self, windows: &[Window], focus: AppFocus) -> Option<usize> {
        let shown = || windows.iter().enumerate().filter(|(_, it)| it.is_shown);
        let own =
            || shown().filter(|(_, it)| it.pid == Some(focus.pid) && it.kind == WindowKind::Normal);
        let named = match focus.window {
            Some(id) => shown().find(|(_, it)| it.id == id),
            // For an app that cannot be queried, the focus is certain only with a single window.
            None => own()
                .next()
                .filter(|_| own().count() == 1 && !self.ax_windows.contains_key(&focus.pid)),
        };
        let sheet = |&(_, of): &(usize, &Window)| shown().find(|(_, it)| it.owner == Some(of.id));
        std::iter::successors(named, sheet).take(windows.len()).last().map(|found| found.0)
    }

    pub fn windows(&self, executable_of: impl Fn(u32) -> Option<String>) -> Vec<Window> {
        let mut windows: Vec<_> = self.surfaces.iter().filter_map(|it| self.window(it)).collect();
        if let Some(front) = self.focus.iter().find_map(|&it| self.focused_index(&windows, it)) {
            windows[front].has_focus = true;
            attach_open_menus(&mut windows);
        } else if let Some(&AppFocus { pid, .. }) = self.focus.last() {
            // An app without windows still gets keys, and bindings and limits need to know which.
            let id = FIRST_PLACEHOLDER_ID + WindowId::from(pid);
            let pid = Some(pid);
            let kind = WindowKind::Shell;
            windows.push(Window { id, pid, kind, has_focus: true, ..Window::default() });
        }
        for window in &mut windows {
            window.executable = window.pid.and_then(&executable_of);
            if let Some(name) = window.executable.as_deref().and_then(app_name) {
                name.clone_into(&mut window.app);
            }
        }
        windows
    }

    /// The window at `point`. `control_pid` owns the control there, so its overlay is not skipped.
    pub fn hit_test(&self, point: Point, control_pid: Option<u32>) -> Option<WindowId> {
        let there = || self.surfaces.iter().filter(|it| it.is_drawn() && it.area.contains(point));
        let taken = there().find(|it| Some(it.pid) == control_pid);
        taken.or_else(|| there().find(|it| !self.is_overlay(it))).map(|it| it.id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCREEN: Rect = Rect { x: 0, y: 0, width: 800, height: 600 };

    fn surface(id: WindowId, pid: u32, layer: i32) -> ServerWindow {
        let area = Rect { width: 99, ..SCREEN };
        ServerWindow { id, pid, layer, area, is_on_screen: true, ..ServerWindow::default() }
    }

    fn ax_window(id: WindowId) -> AxWindow {
        AxWindow { id, subrole: "AXStandardWindow".into(), ..AxWindow::default() }
    }

    /// App 1 has a menu, a sheet, a popover, and four windows. 2 is the Dock, and 3 does not
    /// respond.
    fn scene(pid: u32, window: Option<WindowId>) -> WindowScene {
        let away = |id| ServerWindow { is_on_screen: false, ..surface(id, 1, 0) };
        let mut surfaces =
            vec![surface(10, 1, 101), ServerWindow { area: SCREEN, ..surface(20, 2, 20) }];
        surfaces.extend([11, 12, 13, 14].map(|id| surface(id, 1, 0)));
        surfaces.extend([surface(30, 3, 0), away(15), away(16)]);
        let sheet = AxWindow { is_modal: true, owner: Some(13), ..ax_window(11) };
        let minimized =
            AxWindow { is_minimized: true, subrole: "AXDialog".into(), ..ax_window(15) };
        WindowScene {
            surfaces,
            monitors: vec![Monitor { name: String::new(), primary: true, area: SCREEN }],
            dock_apps: vec![1, 3],
            ax_windows: [(1, vec![sheet, ax_window(13), ax_window(14), minimized])].into(),
            focus: vec![AppFocus { pid, window }],
        }
    }

    fn focused_window(pid: u32, window: Option<WindowId>) -> Window {
        let windows = scene(pid, window).windows(|_| Some("/A/Pad.app/Contents/MacOS/p".into()));
        windows.into_iter().find(|it| it.has_focus).unwrap()
    }

    #[test]
    fn windows_get_their_kinds_and_overlays_and_closed_ones_are_left_out() {
        use WindowKind::*;
        let (ids, kinds): (Vec<_>, Vec<_>) =
            scene(1, Some(14)).windows(|_| None).iter().map(|it| (it.id, it.kind)).unzip();
        assert_eq!(ids, [10, 11, 12, 13, 14, 30, 15]);
        assert_eq!(kinds, [Menu, Dialog, Popup, Normal, Normal, Normal, Normal]);
    }

    #[test]
    fn the_focus_is_where_the_app_says_or_on_the_sheet_there() {
        assert_eq!(
            (focused_window(1, Some(14)).id, focused_window(1, Some(14)).menus.len()),
            (14, 1)
        );
        assert_eq!([focused_window(1, Some(13)).id, focused_window(3, None).id], [11, 30]);
    }

    #[test]
    fn an_app_without_a_focused_window_is_still_named() {
        let front = focused_window(1, None);
        assert_eq!((front.kind, front.app.as_str()), (WindowKind::Shell, "Pad"));
    }

    #[test]
    fn a_click_passes_an_overlay_except_where_it_has_a_control() {
        let mut scene = scene(1, None);
        scene.surfaces.remove(0);
        let hits = [None, Some(2), Some(77)]
            .map(|control_pid| scene.hit_test(Point::new(5, 5), control_pid));
        assert_eq!(hits, [Some(11), Some(20), Some(11)]);
    }
}
