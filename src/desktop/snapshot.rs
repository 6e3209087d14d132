//! A snapshot of all windows: selects one, and computes what covers or blocks it. Pure.

use super::outline::quoted;
use super::system_dialogs::is_system_dialog;
use super::{DesktopResult, window_gone_error};
use crate::api::ErrorReason;
use crate::geometry::{Monitor, Point, Rect};
use crate::helm::FailureCause;
use crate::platform::{Window, WindowId, WindowKind};

const MAX_WINDOWS_IN_MESSAGE: usize = 20;
const MIN_TITLE_BAR: i32 = 12;

#[derive(Clone, Debug, PartialEq)]
pub enum WindowSelector {
    Number(u32),
    /// A substring of the window's title or app name.
    Name(String),
    Foreground,
}

#[derive(Clone, Debug)]
pub struct NumberedWindow {
    pub number: u32,
    is_listed_off_limits: bool,
    pub is_system_dialog: bool,
    window: Window,
}

pub struct DesktopSnapshot {
    /// In stacking order, frontmost first.
    pub windows: Vec<NumberedWindow>,
    pub monitors: Vec<Monitor>,
    /// An app's name means its frontmost main window, and never one of its dialogs.
    pub prefers_main_window: bool,
}

impl std::ops::Deref for NumberedWindow {
    type Target = Window;

    fn deref(&self) -> &Window {
        &self.window
    }
}

impl std::fmt::Display for NumberedWindow {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.kind {
            _ if self.is_off_limits() => f.write_str("a window that is off limits"),
            WindowKind::Menu | WindowKind::Popup => f.write_str("a menu or popup"),
            _ => write!(f, "window {} {}", self.number, quoted(&self.title, 60)),
        }
    }
}

pub fn matches_off_limits(off_limits: &[String], names: &[&str]) -> bool {
    let has = |part: &String| names.iter().any(|name| name.to_lowercase().contains(part));
    off_limits.iter().any(has)
}

pub fn off_limits_error() -> FailureCause {
    ErrorReason::OffLimits
        .with_message("that app or system dialog is off limits; ask the person to do it")
}

impl NumberedWindow {
    pub fn is_off_limits(&self) -> bool {
        self.is_listed_off_limits || self.is_system_dialog
    }

    /// Whether `other` is this window, or a menu or popup of the same process.
    pub fn is_self_or_popup(&self, other: &NumberedWindow) -> bool {
        other.id == self.id || (other.kind.is_popup() && other.pid == self.pid)
    }
}

impl DesktopSnapshot {
    pub fn new(
        windows: Vec<(u32, Window)>,
        monitors: Vec<Monitor>,
        off_limits: &[String],
    ) -> DesktopSnapshot {
        let is_named =
            |window: &Window| matches_off_limits(off_limits, &[&window.app, window.program_name()]);
        // Also match by pid, since an app's popups may not carry its name.
        let named = windows.iter().map(|it| &it.1).filter(|it| is_named(it) && !it.is_hosted);
        let pids: Vec<u32> = named.filter_map(|it| it.pid).collect();
        let seen = |(number, window): (u32, Window)| {
            let is_listed_off_limits =
                is_named(&window) || window.pid.is_some_and(|it| pids.contains(&it));
            NumberedWindow {
                number,
                is_listed_off_limits,
                is_system_dialog: is_system_dialog(&window),
                window,
            }
        };
        DesktopSnapshot {
            windows: windows.into_iter().map(seen).collect(),
            monitors,
            prefers_main_window: false,
        }
    }

    /// The windows that agents may see.
    pub fn listed(&self) -> impl Iterator<Item = &NumberedWindow> {
        self.windows.iter().filter(|it| {
            matches!(it.kind, WindowKind::Normal | WindowKind::Dialog) && !it.is_off_limits()
        })
    }

    pub fn by_id(&self, id: WindowId) -> Option<&NumberedWindow> {
        self.windows.iter().find(|window| window.id == id)
    }

    pub fn mark_modal(&mut self, id: WindowId) {
        self.windows.iter_mut().for_each(|it| it.window.is_modal |= it.id == id);
    }

    pub fn focused(&self) -> Option<&NumberedWindow> {
        self.windows.iter().find(|window| window.has_focus)
    }

    /// Searches titles and app names. Exact titles come first, and on a tie the focused window.
    pub fn matching(&self, words: &str) -> Vec<&NumberedWindow> {
        let words = words.trim().to_lowercase();
        let has = |text: &String| text.to_lowercase().contains(&words);
        let mut found: Vec<&NumberedWindow> =
            self.listed().filter(|it| has(&it.title) || has(&it.app)).collect();
        found.sort_by_key(|window| (window.title.to_lowercase() != words, !window.has_focus));
        found
    }

    pub fn select(&self, selector: &WindowSelector) -> DesktopResult<NumberedWindow> {
        let window = match selector {
            WindowSelector::Number(number) => self
                .windows
                .iter()
                .find(|window| window.number == *number)
                .ok_or_else(|| window_gone_error(*number))?,
            WindowSelector::Foreground => {
                self.focused().filter(|it| it.kind != WindowKind::Shell).ok_or_else(|| {
                    ErrorReason::NoWindow.with_message(format!(
                        "no window is in front; name one of: {}",
                        describe_windows(self.listed())
                    ))
                })?
            }
            WindowSelector::Name(words) => self.select_by_name(words)?,
        };
        if window.is_off_limits() { Err(off_limits_error()) } else { Ok(window.clone()) }
    }

    fn select_by_name(&self, words: &str) -> DesktopResult<&NumberedWindow> {
        let is_exact =
            |window: &NumberedWindow| window.title.to_lowercase() == words.trim().to_lowercase();
        let is_main = |it: &&NumberedWindow| {
            it.kind == WindowKind::Normal && it.app.eq_ignore_ascii_case(words.trim())
        };
        if let Some(main) = self
            .listed()
            .filter(|it| self.prefers_main_window && is_main(it))
            .min_by_key(|it| !it.has_focus)
        {
            return Ok(main);
        }
        let found = self.matching(words);
        let words = quoted(words, 60);
        match found[..] {
            [] => Err(ErrorReason::NoWindow.with_message(format!(
                "no window matches {words}; the windows are: {}",
                describe_windows(self.listed())
            ))),
            [best, second, ..] if !best.has_focus && is_exact(best) == is_exact(second) => {
                let all = describe_windows(found.into_iter());
                Err(ErrorReason::Ambiguous
                    .with_message(format!("{words} fits {all}; give one's number")))
            }
            [best, ..] => Ok(best),
        }
    }

    /// The monitor that shows most of the window, without the panels along its edges.
    pub fn work_area(&self, window: &NumberedWindow) -> Rect {
        let shown = |area: &Rect| area.intersection(window.area).map_or(0, Rect::pixel_count);
        let monitor =
            self.monitors.iter().map(|it| it.area).max_by_key(shown).unwrap_or(window.area);
        let is_panel =
            |it: &Rect| (it.width * 2 > monitor.width) != (it.height * 2 > monitor.height);
        let shell = self.windows.iter().filter(|it| it.kind == WindowKind::Shell && it.is_shown);
        let free = monitor.subtract(shell.map(|it| it.area).filter(is_panel));
        free.into_iter().max_by_key(|it| it.pixel_count()).unwrap_or(monitor)
    }

    /// The parts of `window` that are not visible on any screen.
    pub fn hidden_parts(&self, window: &NumberedWindow) -> Vec<Rect> {
        window.area.subtract(self.visible_parts(window))
    }

    fn covers<'a>(
        &'a self,
        window: &'a NumberedWindow,
    ) -> impl Iterator<Item = (Rect, WindowKind)> + 'a {
        let above = self.windows.iter().take_while(|other| other.id != window.id);
        let covers = above.filter(|other| other.is_shown && !window.is_self_or_popup(other));
        covers.filter_map(|other| Some((other.area.intersection(window.area)?, other.kind)))
    }

    pub fn covered_parts(&self, window: &NumberedWindow) -> Vec<Rect> {
        self.covers(window).map(|cover| cover.0).collect()
    }

    /// What raising the window would uncover. Panels and notifications stay on top.
    pub fn parts_under_other_apps(&self, window: &NumberedWindow) -> Vec<Rect> {
        let covers = self.covers(window).filter(|it| it.1 != WindowKind::Shell && !it.1.is_popup());
        covers.map(|cover| cover.0).collect()
    }

    pub fn visible_parts(&self, window: &NumberedWindow) -> Vec<Rect> {
        let covers = self.covered_parts(window).into_iter();
        let off_screen = window.area.subtract(self.monitors.iter().map(|monitor| monitor.area));
        if window.is_shown { window.area.subtract(covers.chain(off_screen)) } else { Vec::new() }
    }

    /// Returns the modal dialog that blocks input to `window`, if any.
    pub fn blocking_dialog(&self, window: &NumberedWindow) -> Option<&NumberedWindow> {
        self.dialogs_of(window).find(|it| it.is_modal)
    }

    /// The windows that would block `window` if they were modal.
    pub fn dialogs_of<'a>(
        &'a self,
        window: &NumberedWindow,
    ) -> impl Iterator<Item = &'a NumberedWindow> {
        self.windows.iter().filter(|it| it.id != window.id).filter(|dialog| {
            let owners = std::iter::successors(dialog.owner, |&owner| self.by_id(owner)?.owner);
            let is_for_its_app = dialog.owner.and_then(|owner| self.by_id(owner)).is_none()
                && (dialog.pid, window.kind) == (window.pid, WindowKind::Normal);
            is_for_its_app || owners.take(self.windows.len()).any(|owner| owner == window.id)
        })
    }

    /// Returns an uncovered point on the title bar, away from the buttons at either end.
    pub fn raise_point(&self, window: &NumberedWindow) -> Option<Point> {
        let area = window.area;
        let height = window.content.y - window.area.y;
        let middle = Rect { x: area.x + area.width / 4, width: area.width * 2 / 5, height, ..area };
        let free =
            self.visible_parts(window).into_iter().filter_map(|part| part.intersection(middle));
        let roomy = free.filter(|part| part.width.min(part.height) >= MIN_TITLE_BAR);
        roomy.max_by_key(|part| part.pixel_count()).map(Rect::centre)
    }
}

fn describe_windows<'a>(windows: impl Iterator<Item = &'a NumberedWindow>) -> String {
    let names: Vec<String> =
        windows.take(MAX_WINDOWS_IN_MESSAGE).map(NumberedWindow::to_string).collect();
    if names.is_empty() { "none".to_owned() } else { names.join(", ") }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn window(id: WindowId, title: &str, [x, y, width, height]: [i32; 4]) -> Window {
        let area = Rect { x, y, width, height };
        let content = Rect { y: y + 20, height: height - 20, ..area };
        let title = title.to_owned();
        let pid = Some(id as u32);
        Window { id, title, pid, area, content, is_shown: true, ..Window::default() }
    }

    fn snapshot(windows: Vec<Window>) -> DesktopSnapshot {
        let area = Rect { x: 0, y: 0, width: 1000, height: 1000 };
        let monitors = vec![Monitor { name: String::new(), primary: true, area }];
        let numbered = windows.into_iter().map(|window| (window.id as u32, window));
        DesktopSnapshot::new(numbered.collect(), monitors, &["vault".to_owned()])
    }

    fn select_number(
        snapshot: &DesktopSnapshot,
        which: WindowSelector,
    ) -> Result<u32, ErrorReason> {
        match snapshot.select(&which) {
            Err(FailureCause::Desktop(snag, _)) => Err(snag),
            chosen => Ok(chosen.unwrap().number),
        }
    }

    #[test]
    fn words_choose_a_window_only_when_they_leave_no_doubt() {
        let at = [0, 0, 100, 100];
        let front = Window { has_focus: true, ..window(1, "Notes two", at) };
        let secret = Window { app: "MyVault".into(), ..window(5, "Keys", at) };
        let all =
            [(2, "Notes"), (3, "Mail a"), (4, "Mail b")].map(|(id, title)| window(id, title, at));
        let snapshot = snapshot([&[front, secret], &all[..]].concat());
        let chosen = ["NOTES ", "note", "mail", "keys"]
            .map(|it| select_number(&snapshot, WindowSelector::Name(it.into())));
        assert_eq!(chosen, [Ok(2), Ok(1), Err(ErrorReason::Ambiguous), Err(ErrorReason::NoWindow)]);
        assert_eq!(
            select_number(&snapshot, WindowSelector::Number(5)),
            Err(ErrorReason::OffLimits)
        );
    }

    #[test]
    fn an_app_takes_its_process_off_limits_unless_other_apps_share_that() {
        let of = |id, app: &str, pid, is_hosted| Window {
            app: app.into(),
            pid: Some(pid),
            is_hosted,
            ..window(id, "", [0, 0, 9, 99])
        };
        let own = [of(1, "vault", 7, false), of(2, "", 7, false)];
        let framed = [of(3, "vault", 8, true), of(4, "calculator", 8, true)];
        let all = snapshot([own, framed].concat()).windows;
        assert_eq!(
            Vec::from_iter(all.iter().map(|it| it.is_off_limits())),
            [true, true, true, false]
        );
    }

    #[test]
    fn covers_and_the_screens_edge_hide_a_window_and_its_own_menu_does_not() {
        let menu =
            Window { kind: WindowKind::Popup, pid: Some(2), ..window(3, "", [900, 0, 50, 50]) };
        let snapshot = snapshot(vec![
            menu,
            window(1, "", [800, 0, 150, 100]),
            window(2, "", [800, 0, 400, 100]),
        ]);
        let behind = &snapshot.windows[2];
        assert_eq!(snapshot.visible_parts(behind), [Rect { x: 950, y: 0, width: 50, height: 100 }]);
        assert_eq!(snapshot.raise_point(behind), Some(Point::new(975, 10)));
    }

    #[test]
    fn a_modal_dialog_blocks_those_that_own_it_and_no_other() {
        let dialog = |id, owner| Window {
            is_modal: true,
            owner: Some(owner),
            ..window(id, "", [0, 0, 9, 99])
        };
        let plain = |id| window(id, "", [0, 0, 9, 99]);
        let snapshot = snapshot(vec![dialog(4, 3), dialog(3, 1), plain(2), plain(1)]);
        let blockers: Vec<_> = snapshot
            .windows
            .iter()
            .map(|it| snapshot.blocking_dialog(it).map(|it| it.id))
            .collect();
        assert_eq!(blockers, [None, Some(4), None, Some(4)]);
    }
}
