//! Describes windows and their controls to agents.

use std::time::Duration;

use super::outline::{MAX_VALUE_CHARS, Outline, OutlineFilter};
use super::screenshot::{EncodedScreenshot, ScreenshotOptions};
use super::snapshot::{DesktopSnapshot, NumberedWindow, WindowSelector};
use super::view::TreeView;
use super::{DesktopResult, DesktopSession};
use crate::api::{ElementDetail, ElementRole, ErrorReason, WindowControls, WindowInfo};
use crate::geometry::Rect;
use crate::helm::FailureCause;
use crate::platform::{RefreshScope, WindowKind};

pub const INCOMPLETE_TREE_MESSAGE: &str =
    "it is not among the elements that were read, and the window has more";
const LIST_PING_TIMEOUT: Duration = Duration::from_secs(1);

pub struct ControlsQuery {
    pub caller_key: String,
    pub filter: OutlineFilter,
    pub limit: usize,
    pub changes_only: bool,
    pub full_read: bool,
    pub with_details: bool,
}

pub struct WindowInspection {
    pub window: WindowInfo,
    pub controls: Option<DesktopResult<WindowControls>>,
    pub screenshot: Option<DesktopResult<EncodedScreenshot>>,
}

impl WindowInfo {
    fn new(
        snapshot: &DesktopSnapshot,
        window: &NumberedWindow,
        responding: Option<bool>,
    ) -> WindowInfo {
        let shown: i64 = snapshot.visible_parts(window).into_iter().map(Rect::pixel_count).sum();
        let blocker = snapshot.blocking_dialog(window);
        let owner = window.owner.and_then(|it| snapshot.by_id(it));
        WindowInfo {
            id: window.number,
            title: window.title.clone(),
            app: window.app.clone(),
            pid: window.pid,
            executable: window.executable.clone(),
            area: (!window.is_position_unknown).then_some(window.area),
            foreground: window.has_focus,
            minimized: window.is_minimized,
            workspace: window.workspace,
            maximized: window.is_maximized.then_some(true),
            visible_fraction: (!window.is_position_unknown).then(|| {
                (shown as f64 / window.area.pixel_count().max(1) as f64 * 100.0).round() / 100.0
            }),
            accepts_input: blocker.is_none(),
            blocked_by: blocker.map(|dialog| dialog.number),
            dialog_of: owner
                .filter(|_| window.kind == WindowKind::Dialog)
                .map(|owner| owner.number),
            raise_point: snapshot.raise_point(window).filter(|_| !window.has_focus),
            responding,
            elevated: window.is_elevated.then_some(true),
        }
    }
}

pub fn stale_error(element: u32) -> FailureCause {
    ErrorReason::Stale
        .with_message(format!("there is no element {element} any more; look at the window again"))
}

pub fn hung_error(window: &NumberedWindow) -> FailureCause {
    ErrorReason::Hung.with_message(format!("{window} is not responding; wait, or tell the person"))
}

impl DesktopSession {
    pub fn windows(&mut self, matching: Option<&str>) -> DesktopResult<Vec<WindowInfo>> {
        let snapshot = self.snapshot_with_modal_dialogs()?;
        let listed =
            matching.map_or_else(|| snapshot.listed().collect(), |words| snapshot.matching(words));
        let plain: Vec<_> = listed.iter().map(|&window| &**window).collect();
        let health = self.with_screen(|screen| screen.ping(&plain, LIST_PING_TIMEOUT))?;
        Ok(listed
            .iter()
            .zip(health)
            .map(|(it, health)| self.window_info(&snapshot, it, health))
            .collect())
    }

    /// Omits `raise_point` if the OS says it is not bare title bar, such as a browser's tab.
    fn window_info(
        &mut self,
        snapshot: &DesktopSnapshot,
        window: &NumberedWindow,
        responding: Option<bool>,
    ) -> WindowInfo {
        let mut info = WindowInfo::new(snapshot, window, responding);
        info.raise_point.take_if(|point| {
            self.with_screen(|it| it.is_title_bar(window.id, *point)) == Ok(Some(false))
        });
        info
    }

    pub fn inspect_window(
        &mut self,
        selector: &WindowSelector,
        query: Option<ControlsQuery>,
        options: Option<ScreenshotOptions>,
    ) -> DesktopResult<WindowInspection> {
        let snapshot = self.snapshot_with_modal_dialogs()?;
        let window = snapshot.select(selector)?;
        let responding = self.is_responding(&window)?;
        let controls = query.map(|reading| match responding {
            Some(false) => Err(hung_error(&window)),
            _ => self.controls(&window, reading),
        });
        if let Some(Err(cause @ FailureCause::Desktop(ErrorReason::Stale, _))) = controls {
            return Err(cause);
        }
        let shot = options.map(|options| self.window_screenshot(&snapshot, &window, options));
        Ok(WindowInspection {
            window: self.window_info(&snapshot, &window, responding),
            controls,
            screenshot: shot,
        })
    }

    fn controls(
        &self,
        window: &NumberedWindow,
        query: ControlsQuery,
    ) -> DesktopResult<WindowControls> {
        let ControlsQuery {
            caller_key,
            filter,
            limit,
            changes_only,
            full_read,
            with_details: in_detail,
        } = query;
        let refresh =
            if full_read || filter.with_hidden { RefreshScope::All } else { RefreshScope::Visible };
        let view = self.read_tree(window, refresh)?;
        let mut outline = Outline::build(&view, &filter)
            .ok_or_else(|| stale_error(filter.root.unwrap_or_default()))?;
        let omitted = outline.lines.len().saturating_sub(limit);
        outline.lines.truncate(limit);
        let mut controls = WindowControls {
            omitted: (omitted > 0).then_some(omitted),
            hidden: (outline.hidden > 0).then_some(outline.hidden),
            incomplete: outline.is_incomplete.then_some(true),
            ..WindowControls::default()
        };
        // Keep a separate baseline for each filter and limit, since they select different lines.
        let caller_key = format!("{caller_key} {filter:?} {limit}");
        let before =
            self.shared.numbers.lock().swap_baseline(window.number, caller_key, outline.clone());
        match before.filter(|_| changes_only) {
            _ if in_detail => controls.elements = Some(self.details(window, &view, &outline)?),
            Some(before) => controls.changes = Some(outline.changes_since(&before).join("\n")),
            None => controls.outline = Some(outline.text()),
        }
        Ok(controls)
    }

    fn details(
        &self,
        window: &NumberedWindow,
        view: &TreeView,
        outline: &Outline,
    ) -> DesktopResult<Vec<ElementDetail>> {
        let elements = outline.lines.iter().map(|line| &view.tree.elements[line.index]);
        let handles: Vec<_> = elements.clone().map(|element| element.handle.clone()).collect();
        let (areas, actions) = self.with_elements(window, |app| {
            Ok((app.bounds(window, &handles)?, app.actions(&handles)?))
        })?;
        let start = |text: &String| {
            let cut = text.chars().nth(MAX_VALUE_CHARS).map(|_| '…');
            text.chars().take(MAX_VALUE_CHARS).chain(cut).collect::<String>()
        };
        let full_length =
            |text: &String| Some(text.chars().count()).filter(|&it| it > MAX_VALUE_CHARS);
        let all = outline.lines.iter().zip(elements).zip(areas.into_iter().zip(actions));
        let details = all.map(|((line, element), (area, actions))| ElementDetail {
            element: line.number,
            depth: line.depth,
            role: element.role,
            name: start(&element.name),
            name_chars: full_length(&element.name),
            value: element.value.as_ref().map(start),
            value_chars: element.value.as_ref().and_then(full_length),
            states: element.states.names().collect(),
            area: area.map(|area| area.relative_to(window.area.start())),
            actions,
        });
        Ok(details.collect())
    }

    /// Returns an element's area on the desktop, clipped to its scrolling ancestors.
    pub(super) fn visible_area(
        &self,
        window: &NumberedWindow,
        view: &TreeView,
        index: usize,
    ) -> DesktopResult<Option<Rect>> {
        let around = view.tree.ancestors(index).take_while(|it| {
            !matches!(it.role, ElementRole::Menu | ElementRole::MenuBar | ElementRole::Combo)
        });
        let frames = around.filter(|it| {
            matches!(it.role, ElementRole::Scroller | ElementRole::Document | ElementRole::Window)
        });
        let all = [&view.tree.elements[index]].into_iter().chain(frames);
        let handles: Vec<_> = all.map(|element| element.handle.clone()).collect();
        let areas = self.with_elements(window, |app| app.bounds(window, &handles))?;
        // A popup may extend beyond its window, so do not clip it to the window.
        let is_in_popup =
            view.tree.ancestors(index).any(|it| it.role == ElementRole::Window && it.depth > 0);
        let frames =
            areas[1..areas.len() - usize::from(is_in_popup && areas.len() > 1)].iter().flatten();
        Ok(frames.fold(areas[0], |area, frame| area?.intersection(*frame)))
    }
}
