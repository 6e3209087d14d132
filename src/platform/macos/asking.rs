//! What apps tell of their windows, their focus and their controls.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use objc2::rc::autoreleasepool;
use xa11y_core::Provider;
use xa11y_macos::MacOSProvider;

use super::ax::{Answer, Ax, Silent};
use super::grants::Grant;
use super::rules::scene::{Focus, Told};
use super::screen::need_desktop;
use super::workspace::{self, active_app, dock_apps};
use crate::platform::{Elements, InputError, InputResult, Window, WindowId, xa11y};

const WINDOWS_TOLD_WITHIN: Duration = Duration::from_secs(1);
const BROWSERS: [&str; 8] =
    ["Chrom", "Edge", "Brave", "Vivaldi", "Opera", "Arc.app", "Firefox", "Thunderbird"];
const TREE_BUILT_AFTER: Duration = Duration::from_millis(500);

/// Asks all at once, so that the waits for hung apps do not add up.
pub fn ask_each<T: Send>(pids: &[u32], ask: impl Fn(u32) -> Option<T> + Sync) -> Vec<Option<T>> {
    let ask = &ask;
    thread::scope(|scope| {
        let start = |&pid: &u32| {
            thread::Builder::new().spawn_scoped(scope, move || autoreleasepool(|_| ask(pid)))
        };
        let started: Vec<_> = pids.iter().map(start).collect();
        started.into_iter().map(|thread| thread.ok()?.join().ok()?).collect()
    })
}

/// `shown` are the app's entries on the screen. Sheets are looked for only while one of those is
/// unexplained, since that takes a question for each control.
pub fn windows_of(pid: u32, shown: &[WindowId]) -> Answer<Vec<Told>> {
    let due = Instant::now() + WINDOWS_TOLD_WITHIN;
    let in_time = || if Instant::now() < due { Ok(()) } else { Err(Silent) };
    let (mut told, mut unsearched) = (Vec::new(), Vec::new());
    for window in Ax::app(pid)?.elements("AXWindows")? {
        in_time()?;
        let Some(id) = window.window_id() else { continue };
        told.push(Told {
            id,
            subrole: window.text("AXSubrole")?,
            title: window.text("AXTitle")?,
            is_minimized: window.is("AXMinimized")?,
            is_modal: window.is("AXModal")?,
            owner: None,
        });
        if shown.contains(&id) {
            unsearched.push((id, window));
        }
    }
    while shown.iter().any(|&id| told.iter().all(|it| it.id != id))
        && let Some((owner, window)) = unsearched.pop()
    {
        for child in window.elements("AXChildren")? {
            in_time()?;
            if child.text("AXRole")? == "AXSheet"
                && let Some(id) = child.window_id().filter(|&id| id != owner)
            {
                let title = child.text("AXDescription")?;
                told.retain(|it| it.id != id);
                told.push(Told {
                    id,
                    title,
                    is_modal: true,
                    owner: Some(owner),
                    ..Told::default()
                });
                unsearched.push((id, child));
            }
        }
    }
    Ok(told)
}

fn focused_window(pid: u32) -> Answer<Option<WindowId>> {
    Ok(Ax::app(pid)?.element("AXFocusedWindow")?.and_then(|window| window.window_id()))
}

/// Who has the keyboard, then who has the menu bar. Chromium leaves the first question open.
pub fn focus() -> Vec<Focus> {
    let active = active_app().map(|pid| (pid, focused_window(pid)));
    // The system would pass the question on to the hung app, with a longer limit.
    let system = Ax::system().filter(|_| !matches!(active, Some((_, Err(Silent)))));
    let typed_to = system.and_then(|it| it.element("AXFocusedApplication").ok()??.pid());
    let other = typed_to.filter(|&pid| active.as_ref().is_none_or(|it| it.0 != pid));
    let both = other.map(|pid| (pid, focused_window(pid))).into_iter().chain(active);
    both.map(|(pid, window)| Focus { pid, window: window.ok().flatten() }).collect()
}

pub fn is_responding(pid: u32, within: Duration) -> Option<bool> {
    let (app, asked) = (Ax::app(pid).ok()?.within(within), Instant::now());
    match app.element("AXFocusedWindow") {
        Ok(_) => Some(true),
        // One that has ended, or has no accessibility, fails at once.
        Err(Silent) => (asked.elapsed() > within / 2).then_some(false),
    }
}

/// xa11y insists on the second, without which macOS 26 tells nothing of what is in a window.
fn need_controls() -> InputResult {
    need_desktop()?;
    Grant::Accessibility.need()?;
    Grant::ScreenRecording.need()
}

pub fn count_accessible_apps() -> InputResult<usize> {
    need_controls()?;
    workspace::follow();
    let answers = ask_each(&dock_apps(), |pid| focused_window(pid).ok());
    Ok(answers.iter().flatten().count())
}

/// Electron and Chromium build their tree only once they are asked to, each in its own way.
fn wake(pid: u32) -> Answer<()> {
    let app = Ax::app(pid)?;
    if app.is("AXManualAccessibility")? {
        return Ok(());
    }
    // The second switch slows other apps' windows, so only browsers get it.
    let is_browser = || {
        super::apps::executable_of(pid)
            .is_some_and(|path| BROWSERS.iter().any(|it| path.contains(it)))
    };
    let enhanced = "AXEnhancedUserInterface";
    if app.set("AXManualAccessibility", true) {
        thread::sleep(TREE_BUILT_AFTER);
    } else if is_browser() && !app.is(enhanced)? {
        // Chrome reports a failure, and does it all the same.
        app.set(enhanced, true);
        thread::sleep(TREE_BUILT_AFTER);
    }
    Ok(())
}

pub fn open_elements(_: &Window, pid: u32) -> InputResult<Box<dyn Elements>> {
    need_controls()?;
    // Making it sets the time limit for the whole tree.
    Ax::system();
    wake(pid).map_err(|_| InputError::Lost("the app does not answer; try again".to_owned()))?;
    xa11y::open(pid, || Ok(Arc::new(MacOSProvider::new()?) as Arc<dyn Provider>))
}
