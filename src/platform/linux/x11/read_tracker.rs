//! Tracks whether apps have read the key events that were sent to them.
//!
//! An app translates a keycode when it reads the event, using the keymap at that moment. So a
//! keymap change must stay until every app that was sent a remapped key has read it.

use std::time::{Duration, Instant};

use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    ChangeWindowAttributesAux, ConnectionExt as _, EventMask, Window as XWindow,
};

use super::stack::MAX_NESTING;
use super::windows::ping_reply_mask;
use super::{XScreen, log_error_event};
use crate::logging::LogError;
use crate::platform::InputResult;
use crate::platform::os::apps::is_idle;

/// Timeout for an app without ping support, such as a remote one. Longer than typing waits.
const NO_PING_TIMEOUT: Duration = Duration::from_secs(60);
/// The server may deliver an event to the app slightly after it has replied to us.
const DELIVERY_DELAY: Duration = Duration::from_millis(50);

pub struct KeyReadTracker {
    /// A separate connection, which receives the root window's events while a ping is pending.
    screen: XScreen,
    pending: Vec<PendingReader>,
    /// Distinguishes a ping's reply from replies to earlier pings, or to another program's.
    serial: u32,
}

struct PendingReader {
    focus: XWindow,
    /// `focus` or its nearest ancestor that supports pings, if any.
    ping_window: Option<XWindow>,
    pid: Option<u32>,
    since: Instant,
    ping_serial: Option<u32>,
}

impl KeyReadTracker {
    pub fn new(screen: XScreen) -> InputResult<KeyReadTracker> {
        Ok(KeyReadTracker { serial: screen.connection.generate_id()?, screen, pending: Vec::new() })
    }

    /// Marks the focused app as having unread events. Returns whether it supports pings.
    pub fn mark_focus_pending(&mut self) -> InputResult<bool> {
        let focus = self.screen.focus()?;
        if focus == x11rb::NONE {
            return Ok(false);
        }
        let known = self.pending.extract_if(.., |reader| reader.focus == focus).next();
        let reader = known.map_or_else(|| self.reader_of(focus), Ok)?;
        let reader = self.pending.push_mut(PendingReader {
            since: Instant::now(),
            ping_serial: None,
            ..reader
        });
        Ok(reader.ping_window.is_some())
    }

    pub fn focused_pid(&self) -> InputResult<Option<u32>> {
        let focus = self.screen.focus()?;
        Ok(if focus == x11rb::NONE { None } else { self.screen.request_pid(focus)?() })
    }

    fn reader_of(&self, focus: XWindow) -> InputResult<PendingReader> {
        let pinged = self.find_ping_window(focus)?;
        let pid = self.screen.request_pid(focus)?();
        Ok(PendingReader {
            focus,
            ping_window: pinged,
            pid,
            since: Instant::now(),
            ping_serial: None,
        })
    }

    /// Drops closed windows, and rechecks pids, since the server reuses a closed app's window ids.
    fn remove_closed(&mut self) -> InputResult {
        for reader in std::mem::take(&mut self.pending) {
            let geometry = self.screen.connection.get_geometry(reader.focus)?.reply();
            if geometry.log_err("checking that a window still exists").is_some() {
                let is_same = self.screen.request_pid(reader.focus)?() == reader.pid;
                self.pending.push(if is_same { reader } else { self.reader_of(reader.focus)? });
            }
        }
        Ok(())
    }

    fn find_ping_window(&self, focus: XWindow) -> InputResult<Option<XWindow>> {
        let screen = &self.screen;
        let mut window = focus;
        for _ in 0..MAX_NESTING {
            let protocols = screen.property(window, screen.atoms.WM_PROTOCOLS)?.numbers();
            if protocols.contains(&screen.atoms._NET_WM_PING) {
                return Ok(Some(window));
            }
            match screen.connection.query_tree(window)?.reply().log_err("finding a parent window") {
                Some(tree) if tree.parent != x11rb::NONE => window = tree.parent,
                _ => break,
            }
        }
        Ok(None)
    }

    /// Does not block, so the caller has to poll.
    pub fn have_all_read(&mut self) -> InputResult<bool> {
        self.poll().map(|()| self.pending.is_empty())
    }

    pub fn has_focus_read(&mut self) -> InputResult<bool> {
        self.poll()?;
        let focus = self.screen.focus()?;
        Ok(self.pending.iter().all(|reader| reader.focus != focus))
    }

    /// An app replies to a ping only after handling the keys before it. An app without ping support
    /// counts as having read its keys once it is idle.
    fn poll(&mut self) -> InputResult {
        self.remove_closed()?;
        let screen = &self.screen;
        let listen = |mask| {
            let mask = ChangeWindowAttributesAux::new().event_mask(mask);
            screen.connection.change_window_attributes(screen.root, &mask)
        };
        while let Some(event) = screen.connection.poll_for_event()? {
            log_error_event(&event);
            if let Event::ClientMessage(answer) = event
                && let [protocol, serial, ..] = answer.data.as_data32()
                && protocol == screen.atoms._NET_WM_PING
            {
                self.pending.retain(|reader| reader.ping_serial != Some(serial));
            }
        }
        self.pending.retain(|reader| {
            let age = reader.since.elapsed();
            reader.ping_window.is_some()
                || age < DELIVERY_DELAY
                || (age < NO_PING_TIMEOUT && !reader.pid.is_some_and(is_idle))
        });
        listen(if self.pending.is_empty() { EventMask::NO_EVENT } else { ping_reply_mask() })?;
        for reader in self.pending.iter_mut().filter(|reader| reader.ping_serial.is_none()) {
            if let Some(window) = reader.ping_window {
                self.serial = self.serial.wrapping_add(1);
                screen.send_ping(window, *reader.ping_serial.insert(self.serial))?;
            }
        }
        Ok(screen.connection.flush()?)
    }
}
