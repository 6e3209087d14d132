//! The far end: every press that reached the X server or came out of the board.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xinput::{self, ConnectionExt as _, XIEventMask};
use x11rb::protocol::xproto::ConnectionExt as _;
use x11rb::rust_connection::RustConnection;

use crate::common::board::Seen;

/// A letter of a US keyboard, with its X keycode.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Letter(pub char, pub u32);

#[derive(Default)]
pub struct Observer(Mutex<Ends>);

#[derive(Default)]
struct Ends {
    server: Option<RustConnection>,
    /// Counts the servers, since one that dies takes its last events with it.
    generation: usize,
    /// The one that is plugged in last.
    boards: Vec<Arc<Mutex<Seen>>>,
    by_keycode: HashMap<u32, usize>,
    by_change: HashMap<String, usize>,
}

impl Ends {
    /// Whether the server was there to tell all that it has taken.
    fn catch_up(&mut self) -> bool {
        for board in &self.boards {
            for change in std::mem::take(&mut board.lock().changes) {
                *self.by_change.entry(change).or_default() += 1;
            }
        }
        let Some(server) = &self.server else { return false };
        let has_answered = server.get_input_focus().is_ok_and(|it| it.reply().is_ok());
        while let Ok(Some(event)) = server.poll_for_event() {
            if let Event::XinputRawKeyPress(press) = event {
                *self.by_keycode.entry(press.detail).or_default() += 1;
            }
        }
        has_answered
    }
}

impl Observer {
    pub fn watch_server(&self, display: &str) {
        let (server, screen) = RustConnection::connect(Some(display)).unwrap();
        server.xinput_xi_query_version(2, 2).unwrap().reply().unwrap();
        let deviceid = xinput::Device::ALL_MASTER.into();
        let mask = vec![XIEventMask::RAW_KEY_PRESS];
        let root = server.setup().roots[screen].root;
        server
            .xinput_xi_select_events(root, &[xinput::EventMask { deviceid, mask }])
            .unwrap()
            .check()
            .unwrap();
        let mut ends = self.0.lock();
        ends.catch_up();
        ends.server = Some(server);
        ends.generation += 1;
    }

    pub fn watch_board(&self, seen: Arc<Mutex<Seen>>) {
        self.0.lock().boards.push(seen);
    }

    /// Which X server is being watched. Nothing while there is none.
    pub fn generation(&self) -> Option<usize> {
        let mut ends = self.0.lock();
        ends.catch_up().then_some(ends.generation)
    }

    pub fn presses(&self, Letter(letter, keycode): Letter) -> usize {
        let mut ends = self.0.lock();
        while ends.boards.iter().any(|board| board.lock().reports_under_way > 0) {
            std::thread::yield_now();
        }
        ends.catch_up();
        let change = format!("+{:02x}", letter as u8 - b'a' + 4);
        ends.by_keycode.get(&keycode).unwrap_or(&0) + ends.by_change.get(&change).unwrap_or(&0)
    }

    pub fn down(&self) -> Vec<String> {
        let ends = self.0.lock();
        let keys = ends.server.as_ref().unwrap().query_keymap().unwrap().reply().unwrap().keys;
        let on_server = (0..256).filter(|code| keys[code / 8] >> (code % 8) & 1 == 1);
        on_server
            .map(|code| code.to_string())
            .chain(ends.boards.last().unwrap().lock().down.clone())
            .collect()
    }
}
