//! Lists windows by asking their apps over AT-SPI, for compositors that list none.

use std::time::Duration;

use super::node::{ACCESSIBLE, Node, Object, State, handle_of};
use super::{REGISTRY, connect, list_apps, no_bus, pid_call};
use crate::api::Role;
use crate::platform::os::apps::{executable_of, is_stopped};
use crate::platform::os::bus::{Bus, Call, DAEMON, call, get};
use crate::platform::{InputResult, Kind, Window, id_from};

/// A slower app is left out, so that it does not delay the others.
pub const ANSWER_WITHIN: Duration = Duration::from_millis(700);

pub struct Frames {
    bus: Bus,
    changes: u64,
}

impl Frames {
    pub fn connect() -> InputResult<Frames> {
        let mut bus = connect().map_err(no_bus)?;
        let rule = "interface='org.a11y.atspi.Event.Window'";
        let calls = [
            call(DAEMON, "org.freedesktop.DBus", "AddMatch", &rule),
            call(REGISTRY, "org.a11y.atspi.Registry", "RegisterEvent", &"window:"),
        ];
        bus.ask_all(&calls, |_| {}).map_err(no_bus)?;
        Ok(Frames { bus, changes: 0 })
    }

    /// Waits up to `within` for a window event, and returns the number seen so far.
    pub fn changes(&mut self, within: Duration) -> InputResult<u64> {
        let mut patience = within;
        while self.bus.next_signal(patience).map_err(no_bus)?.is_some() {
            self.changes += 1;
            patience = Duration::ZERO;
        }
        Ok(self.changes)
    }

    /// The focused window comes first.
    pub fn windows(&mut self) -> InputResult<Vec<Window>> {
        let apps = list_apps(&mut self.bus).map_err(no_bus)?;
        let mut ask =
            |calls: Vec<Call>| self.bus.ask_some(&calls, ANSWER_WITHIN, |_| self.changes += 1);
        let pids = ask(apps.iter().map(pid_call).collect());
        let awake = apps.iter().zip(pids).filter_map(|(app, pid)| {
            Some((handle_of(app), pid.read::<u32>().filter(|&pid| !is_stopped(pid))?))
        });
        let apps: Vec<_> = awake.collect();
        let about =
            |app: &str| [get(app, ACCESSIBLE, "Name"), call(app, ACCESSIBLE, "GetChildren", &())];
        let facts = ask(apps.iter().flat_map(|app| about(&app.0)).collect());
        let tops = apps.iter().zip(facts.chunks(2)).flat_map(|(&(_, pid), facts)| {
            let app: String = facts[0].property().unwrap_or_default();
            let tops = facts[1].read::<Vec<Object>>().unwrap_or_default();
            tops.into_iter().map(move |top| (handle_of(&top), app.clone(), pid))
        });
        let tops: Vec<_> = tops.collect();
        let about = |top: &str| {
            let [role, state] = ["GetRole", "GetState"].map(|it| call(top, ACCESSIBLE, it, &()));
            [get(top, ACCESSIBLE, "Name"), role, state]
        };
        let facts = ask(tops.iter().flat_map(|top| about(&top.0)).collect());
        let windows =
            tops.into_iter().zip(facts.chunks(3)).filter_map(|((top, app, pid), facts)| {
                let node = Node::new(facts[1].read()?, &facts[2].read::<Vec<u32>>()?);
                let kind = match node.role() {
                    _ if node.is_open_popup() || !node.is(State::Showing) => return None,
                    Role::Dialog | Role::FileDialog => Kind::Dialog,
                    _ => Kind::Normal,
                };
                Some(Window {
                    id: id_from(top),
                    kind,
                    title: facts[0].property().unwrap_or_default(),
                    app,
                    pid: Some(pid),
                    executable: executable_of(pid),
                    is_shown: true,
                    is_modal: node.is(State::Modal),
                    has_focus: node.is(State::Active),
                    is_unplaced: true,
                    ..Window::default()
                })
            });
        let mut windows: Vec<Window> = windows.collect();
        windows.sort_by_key(|window| !window.has_focus);
        Ok(windows)
    }
}
