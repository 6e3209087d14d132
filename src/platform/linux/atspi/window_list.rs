//! Lists windows by asking their apps over AT-SPI, for compositors that list none.

use std::time::Duration;

use super::node::{ACCESSIBLE, AtspiNode, ObjectRef, State, handle_of};
use super::{REGISTRY, bus_error, connect, list_apps, pid_call};
use crate::api::ElementRole;
use crate::platform::os::apps::{executable_of, is_stopped};
use crate::platform::os::bus::{BUS_DAEMON, Bus, BusCall, call, get_property};
use crate::platform::{InputResult, Window, WindowKind, hash_window_id};

/// A slower app is left out, so that it does not delay the others.
pub const APP_REPLY_TIMEOUT: Duration = Duration::from_millis(700);
/// Draws the title bars of X11 apps, as windows of its own that have the same titles.
const GNOME_FRAMES: &str = "mutter-x11-frames";

pub struct AtspiWindowLister {
    bus: Bus,
    change_count: u64,
}

impl AtspiWindowLister {
    pub fn connect() -> InputResult<AtspiWindowLister> {
        let mut bus = connect().map_err(bus_error)?;
        let rule = "interface='org.a11y.atspi.Event.Window'";
        let calls = [
            call(BUS_DAEMON, "org.freedesktop.DBus", "AddMatch", &rule),
            call(REGISTRY, "org.a11y.atspi.Registry", "RegisterEvent", &"window:"),
        ];
        bus.request_all(&calls, |_| {}).map_err(bus_error)?;
        Ok(AtspiWindowLister { bus, change_count: 0 })
    }

    /// Waits up to `within` for a window event, and returns the number seen so far.
    pub fn poll_changes(&mut self, within: Duration) -> InputResult<u64> {
        let mut timeout = within;
        while self.bus.next_signal(timeout).map_err(bus_error)?.is_some() {
            self.change_count += 1;
            timeout = Duration::ZERO;
        }
        Ok(self.change_count)
    }

    /// The focused window comes first.
    pub fn windows(&mut self) -> InputResult<Vec<Window>> {
        let apps = list_apps(&mut self.bus).map_err(bus_error)?;
        let mut ask = |calls: Vec<BusCall>| {
            self.bus.request_all_partial(&calls, APP_REPLY_TIMEOUT, |_| self.change_count += 1)
        };
        let pids = ask(apps.iter().map(pid_call).collect());
        let awake = apps.iter().zip(pids).filter_map(|(app, pid)| {
            Some((handle_of(app), pid.read::<u32>().filter(|&pid| !is_stopped(pid))?))
        });
        let apps: Vec<_> = awake.collect();
        let about = |app: &str| {
            [get_property(app, ACCESSIBLE, "Name"), call(app, ACCESSIBLE, "GetChildren", &())]
        };
        let facts = ask(apps.iter().flat_map(|app| about(&app.0)).collect());
        let tops = apps.iter().zip(facts.chunks(2)).flat_map(|(&(_, pid), facts)| {
            let app: String = facts[0].property().unwrap_or_default();
            let tops = facts[1].read::<Vec<ObjectRef>>().unwrap_or_default();
            tops.into_iter().map(move |top| (handle_of(&top), app.clone(), pid))
        });
        let tops: Vec<_> = tops.filter(|(_, app, _)| app != GNOME_FRAMES).collect();
        let about = |top: &str| {
            let [role, state] = ["GetRole", "GetState"].map(|it| call(top, ACCESSIBLE, it, &()));
            [get_property(top, ACCESSIBLE, "Name"), role, state]
        };
        let facts = ask(tops.iter().flat_map(|top| about(&top.0)).collect());
        let windows =
            tops.into_iter().zip(facts.chunks(3)).filter_map(|((top, app, pid), facts)| {
                let node = AtspiNode::new(facts[1].read()?, &facts[2].read::<Vec<u32>>()?);
                let kind = match node.role() {
                    _ if node.is_open_popup() || !node.has_state(State::Showing) => return None,
                    ElementRole::Dialog | ElementRole::FileDialog => WindowKind::Dialog,
                    _ => WindowKind::Normal,
                };
                Some(Window {
                    id: hash_window_id(top),
                    kind,
                    title: facts[0].property().unwrap_or_default(),
                    app,
                    pid: Some(pid),
                    executable: executable_of(pid),
                    is_shown: true,
                    is_modal: node.has_state(State::Modal),
                    has_focus: node.has_state(State::Active),
                    is_position_unknown: true,
                    ..Window::default()
                })
            });
        let mut windows: Vec<Window> = windows.collect();
        windows.sort_by_key(|window| !window.has_focus);
        Ok(windows)
    }
}
