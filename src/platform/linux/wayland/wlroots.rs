//! The windows of wlroots compositors: names and focus, but no position or process.

use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};
use rustix::event::{PollFd, PollFlags, poll};
use wayland_client::event_created_child;
use wayland_client::protocol::wl_seat::WlSeat;
use wayland_protocols_wlr::foreign_toplevel::v1::client::zwlr_foreign_toplevel_handle_v1::{
    Event, State, ZwlrForeignToplevelHandleV1 as Handle,
};
use wayland_protocols_wlr::foreign_toplevel::v1::client::zwlr_foreign_toplevel_manager_v1::{
    self as manager, EVT_TOPLEVEL_OPCODE, ZwlrForeignToplevelManagerV1 as Manager,
};

use super::client::{IgnoreEvents, WaylandClient, WaylandState, compositor_error, impl_dispatch};
use super::compositor::{AtspiCompositor, Compositor};
use super::locker::is_locker_running;
use crate::logging::LogError;
use crate::platform::{
    InputError, InputResult, Window, WindowChange, WindowId, WindowKind, hash_window_id,
};

/// Window ids are not stable across connections, so the process shares a single one.
static SHARED_CONNECTION: Mutex<Option<Arc<ToplevelConnection>>> = Mutex::new(None);

struct ToplevelConnection {
    client: Mutex<WaylandClient>,
    seat: WlSeat,
    changed: Condvar,
}

pub struct Wlroots {
    shared: Arc<ToplevelConnection>,
    seen_changes: u64,
    atspi: AtspiCompositor,
}

impl ToplevelConnection {
    fn connect() -> InputResult<Arc<ToplevelConnection>> {
        let client = WaylandClient::connect()?;
        let seat = client.bind::<Manager, _>(3, ()).and_then(|_| client.bind(1, IgnoreEvents));
        let seat = seat.ok_or_else(|| compositor_error("it has no seat"))?;
        let socket = client.connection.as_fd().try_clone_to_owned().map_err(compositor_error)?;
        let shared = Arc::new(ToplevelConnection {
            client: Mutex::new(client),
            seat,
            changed: Condvar::new(),
        });
        let reader = shared.clone();
        let thread = std::thread::Builder::new().name("wayland-windows".into());
        thread.spawn(move || reader.read_events(socket)).map_err(compositor_error)?;
        Ok(shared)
    }

    /// The compositor drops a client that leaves its events unread.
    fn read_events(&self, socket: OwnedFd) {
        let read = || self.client.lock().dispatch_until(Duration::ZERO, |_| false);
        while read().log_err("following Wayland's windows").is_some() {
            self.changed.notify_all();
            // An interrupted poll only costs another round.
            _ = poll(&mut [PollFd::new(&socket, PollFlags::IN)], None);
        }
        SHARED_CONNECTION.lock().take();
        self.changed.notify_all();
    }
}

impl Wlroots {
    /// Returns `None` if the compositor does not list its windows.
    pub fn connect(client: &WaylandClient) -> InputResult<Option<Wlroots>> {
        if client.global::<Manager>().is_none() {
            return Ok(None);
        }
        let mut current = SHARED_CONNECTION.lock();
        let shared = current.clone().map_or_else(ToplevelConnection::connect, Ok)?;
        *current = Some(shared.clone());
        Ok(Some(Wlroots { shared, seen_changes: 0, atspi: AtspiCompositor::default() }))
    }

    fn lock_and_sync(&mut self) -> InputResult<MutexGuard<'_, WaylandClient>> {
        let mut client = self.shared.client.lock();
        client.sync()?;
        self.seen_changes = client.state.change_count;
        self.shared.changed.notify_all();
        Ok(client)
    }

    /// False while a launcher or a lock screen has the keyboard.
    pub fn has_any_focus(&mut self) -> InputResult<bool> {
        Ok(self.lock_and_sync()?.state.toplevels.iter().any(|(_, window)| window.has_focus))
    }
}

impl Compositor for Wlroots {
    /// The compositor lists every window, and AT-SPI adds the process where it can.
    fn windows(&mut self) -> InputResult<Vec<Window>> {
        let frames = self.atspi.windows().log_err("listing accessible windows").unwrap_or_default();
        let with_process = |(_, window): &(_, Window)| {
            let mut same_title = frames.iter().filter(|frame| frame.title == window.title);
            let frame = same_title.next().filter(|it| same_title.all(|other| other.pid == it.pid));
            let Window { pid, executable, is_modal, .. } = frame.cloned().unwrap_or_default();
            Window { pid, executable, is_modal, ..window.clone() }
        };
        let mut all: Vec<_> =
            self.lock_and_sync()?.state.toplevels.iter().map(with_process).collect();
        all.sort_by_key(|window| !window.has_focus);
        Ok(all)
    }

    fn activate(&mut self, window: WindowId) -> InputResult {
        let found =
            self.lock_and_sync()?.state.toplevels.iter().find(|it| it.1.id == window).cloned();
        if let Some((handle, _)) = found {
            handle.unset_minimized();
            handle.activate(&self.shared.seat);
        }
        self.lock_and_sync().map(drop)
    }

    fn change(&mut self, window: &Window, change: WindowChange) -> InputResult {
        let found =
            self.lock_and_sync()?.state.toplevels.iter().find(|it| it.1.id == window.id).cloned();
        let Some((handle, _)) = found else { return Ok(()) };
        if matches!(change, WindowChange::Restore | WindowChange::Maximize) {
            handle.unset_minimized();
        }
        match change {
            WindowChange::Restore => handle.unset_maximized(),
            WindowChange::Maximize => handle.set_maximized(),
            WindowChange::Minimize => handle.set_minimized(),
            WindowChange::Area(_) => return Err(InputError::no_window_positions()),
            WindowChange::Close => handle.close(),
        }
        self.lock_and_sync().map(drop)
    }

    fn focus_token(&mut self) -> InputResult<u64> {
        Ok(self.lock_and_sync()?.state.change_count)
    }

    fn wait_for_change(&mut self, limit: Duration) -> InputResult<bool> {
        let mut client = self.shared.client.lock();
        self.shared.changed.wait_while_for(
            &mut client,
            |client| client.state.change_count == self.seen_changes,
            limit,
        );
        Ok(std::mem::replace(&mut self.seen_changes, client.state.change_count)
            != self.seen_changes)
    }

    fn is_lock_screen_shown(&mut self) -> InputResult<bool> {
        Ok(!self.has_any_focus()? && is_locker_running())
    }
}

/// Never repeats, so a stale id, even from an earlier run, cannot match another window.
fn new_id() -> WindowId {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    hash_window_id((std::process::id(), COUNT.fetch_add(1, Relaxed)))
}

impl_dispatch!(
    Manager,
    (),
    |state, _, event, _, _| {
        if let manager::Event::Toplevel { toplevel: handle } = event {
            let window = Window { id: new_id(), is_shown: true, is_position_unknown: true, ..Window::default() };
            state.toplevels.push((handle, window));
            state.change_count += 1;
        }
    },
    event_created_child!(WaylandState, Manager, [EVT_TOPLEVEL_OPCODE => (Handle, ())]);
);

impl_dispatch!(Handle, (), |state, handle, event, _, _| {
    let Some(index) = state.toplevels.iter().position(|it| it.0 == *handle) else { return };
    if let Event::Parent { parent } = &event {
        let owner = state.toplevels.iter().find(|it| Some(&it.0) == parent.as_ref());
        state.toplevels[index].1.owner = owner.map(|it| it.1.id);
    }
    let window = &mut state.toplevels[index].1;
    match event {
        Event::Title { title } => window.title = title,
        Event::AppId { app_id } => window.app = app_id,
        Event::Parent { parent } => {
            window.kind = parent.map_or(WindowKind::Normal, |_| WindowKind::Dialog)
        }
        Event::State { state: flags } => {
            let is = |wanted: State| flags.as_chunks().0.contains(&u32::from(wanted).to_ne_bytes());
            window.has_focus = is(State::Activated);
            window.is_minimized = is(State::Minimized);
            window.is_maximized = is(State::Maximized);
            window.is_shown = !window.is_minimized;
            state.change_count += 1;
        }
        Event::Closed => {
            state.toplevels.remove(index).0.destroy();
            state.change_count += 1;
        }
        _ => {}
    }
});
