//! Queries apps for their windows, focus and controls.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use objc2::rc::autoreleasepool;
use xa11y_core::Provider;
use xa11y_macos::MacOSProvider;

use super::ax::{AxElement, AxResult, NoResponse};
use super::permissions::MacPermission;
use super::rules::scene::{AppFocus, AxWindow};
use super::screen::require_desktop;
use super::workspace::{self, active_app, dock_apps};
use crate::platform::{ElementProvider, InputError, InputResult, Window, WindowId, xa11y};

const WINDOW_QUERY_TIMEOUT: Duration = Duration::from_secs(1);
const BROWSERS: [&str; 8] =
    ["Chrom", "Edge", "Brave", "Vivaldi", "Opera", "Arc.app", "Firefox", "Thunderbird"];
const TREE_BUILD_DELAY: Duration = Duration::from_millis(500);

/// Queries all apps in parallel, so that the timeouts of hung apps do not add up.
pub fn query_each<T: Send>(pids: &[u32], ask: impl Fn(u32) -> Option<T> + Sync) -> Vec<Option<T>> {
    let ask = &ask;
    thread::scope(|scope| {
        let start = |&pid: &u32| {
            thread::Builder::new().spawn_scoped(scope, move || autoreleasepool(|_| ask(pid)))
        };
        let started: Vec<_> = pids.iter().map(start).collect();
        started.into_iter().map(|thread| thread.ok()?.join().ok()?).collect()
    })
}

/// `shown` are the ids of the app's on-screen surfaces. Sheets are searched for only while one of
/// those is unmatched, since the search costs a query per control.
pub fn windows_of(pid: u32, shown: &[WindowId]) -> AxResult<Vec<AxWindow>> {
    let due = Instant::now() + WINDOW_QUERY_TIMEOUT;
    let in_time = || if Instant::now() < due { Ok(()) } else { Err(NoResponse) };
    let mut reported = Vec::new();
    let mut unsearched = Vec::new();
    for window in AxElement::app(pid)?.elements("AXWindows")? {
        in_time()?;
        let Some(id) = window.window_id() else { continue };
        reported.push(AxWindow {
            id,
            subrole: window.text("AXSubrole")?,
            title: window.text("AXTitle")?,
            is_minimized: window.is_true("AXMinimized")?,
            is_modal: window.is_true("AXModal")?,
            owner: None,
        });
        if shown.contains(&id) {
            unsearched.push((id, window));
        }
    }
    while shown.iter().any(|&id| reported.iter().all(|it| it.id != id))
        && let Some((owner, window)) = unsearched.pop()
    {
        for child in window.elements("AXChildren")? {
            in_time()?;
            if child.text("AXRole")? == "AXSheet"
                && let Some(id) = child.window_id().filter(|&id| id != owner)
            {
                let title = child.text("AXDescription")?;
                reported.retain(|it| it.id != id);
                reported.push(AxWindow {
                    id,
                    title,
                    is_modal: true,
                    owner: Some(owner),
                    ..AxWindow::default()
                });
                unsearched.push((id, child));
            }
        }
    }
    Ok(reported)
}

fn focused_window(pid: u32) -> AxResult<Option<WindowId>> {
    Ok(AxElement::app(pid)?.element("AXFocusedWindow")?.and_then(|window| window.window_id()))
}

/// The app with the keyboard, then the app with the menu bar. Chromium does not report the first.
pub fn focus() -> Vec<AppFocus> {
    let active = active_app().map(|pid| (pid, focused_window(pid)));
    // The system-wide query would be forwarded to the hung app, with a longer timeout.
    let system = AxElement::system().filter(|_| !matches!(active, Some((_, Err(NoResponse)))));
    let keyboard_pid = system.and_then(|it| it.element("AXFocusedApplication").ok()??.pid());
    let other = keyboard_pid.filter(|&pid| active.as_ref().is_none_or(|it| it.0 != pid));
    let both = other.map(|pid| (pid, focused_window(pid))).into_iter().chain(active);
    both.map(|(pid, window)| AppFocus { pid, window: window.ok().flatten() }).collect()
}

pub fn is_responding(pid: u32, within: Duration) -> Option<bool> {
    let app = AxElement::app(pid).ok()?.with_timeout(within);
    let asked = Instant::now();
    match app.element("AXFocusedWindow") {
        Ok(_) => Some(true),
        // An app that has quit, or has no accessibility support, fails at once.
        Err(NoResponse) => (asked.elapsed() > within / 2).then_some(false),
    }
}

/// xa11y also requires Screen Recording, without which macOS 26 hides a window's contents.
fn require_element_access() -> InputResult {
    require_desktop()?;
    MacPermission::Accessibility.require()?;
    MacPermission::ScreenRecording.require()
}

pub fn count_accessible_apps() -> InputResult<usize> {
    require_element_access()?;
    workspace::start_observing();
    let answers = query_each(&dock_apps(), |pid| focused_window(pid).ok());
    Ok(answers.iter().flatten().count())
}

/// Electron and Chromium build their tree only on request, each through a different attribute.
fn enable_accessibility(pid: u32) -> AxResult<()> {
    let app = AxElement::app(pid)?;
    if app.is_true("AXManualAccessibility")? {
        return Ok(());
    }
    // The second attribute slows other apps' windows, so it is set only for browsers.
    let is_browser = || {
        super::apps::executable_of(pid)
            .is_some_and(|path| BROWSERS.iter().any(|it| path.contains(it)))
    };
    let enhanced = "AXEnhancedUserInterface";
    if app.set("AXManualAccessibility", true) {
        thread::sleep(TREE_BUILD_DELAY);
    } else if is_browser() && !app.is_true(enhanced)? {
        // Chrome reports a failure, but applies it anyway.
        app.set(enhanced, true);
        thread::sleep(TREE_BUILD_DELAY);
    }
    Ok(())
}

pub fn open_elements(_: &Window, pid: u32) -> InputResult<Box<dyn ElementProvider>> {
    require_element_access()?;
    // Creating the system-wide element sets the timeout for the whole tree.
    AxElement::system();
    enable_accessibility(pid)
        .map_err(|_| InputError::ConnectionLost("the app does not answer; try again".to_owned()))?;
    xa11y::open(pid, || Ok(Arc::new(MacOSProvider::new()?) as Arc<dyn Provider>))
}
