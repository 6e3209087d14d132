//! The computer's side of the board's USB cable: it polls for reports, and acts on them.

use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use x11rb::connection::Connection;
use x11rb::protocol::xproto;
use x11rb::protocol::xtest::ConnectionExt;
use x11rb::rust_connection::RustConnection;

use super::{Model, Seen};

/// The gain for a report of some length.
pub type Curve = fn(f64) -> f64;

/// An X server on which the reports become real input.
#[derive(Clone)]
pub struct Desk {
    pub display: String,
    pub curve: Curve,
}

impl Desk {
    /// Slows small movements and stretches large ones 2.5 times, as Windows does by default.
    pub fn accelerated(display: &str) -> Desk {
        Desk { display: display.to_owned(), curve: |length| (0.55 + length * 0.05).min(2.5) }
    }
}

pub enum Report {
    Keys(Vec<u8>),
    /// The buttons, then x, y and the wheel.
    Mouse(u8, [i32; 3]),
}

/// What the usages from 0x04 on give under a US layout, without Shift and with it.
const US: [&str; 2] = [
    "abcdefghijklmnopqrstuvwxyz1234567890\n\x1b\x08\t -=[]\\\0;'`,./",
    "ABCDEFGHIJKLMNOPQRSTUVWXYZ!@#$%^&*()\0\0\0\0\0_+{}|\0:\"~<>?",
];

pub fn us_key(c: char) -> Option<(u8, bool)> {
    let on = |shifted: bool| Some((US[usize::from(shifted)].find(c)? as u8 + 4, shifted));
    on(false).or(on(true))
}

/// By the keyboard's rows, whose keys Linux numbers from left to right.
fn x_keycode(usage: u8) -> u8 {
    let rows = [
        (1, "\x1b1234567890-=\x08\tqwertyuiop[]\n"),
        (30, "asdfghjkl;'`"),
        (43, "\\zxcvbnm,./"),
        (57, " "),
    ];
    let on_row = |c| rows.iter().find_map(|(first, row)| Some(first + row.find(c)? as u8));
    8 + match usage {
        0xe0..=0xe7 => [29, 42, 56, 125, 97, 54, 100, 126][usize::from(usage - 0xe0)],
        0x39..=0x43 => usage + 1,
        0x4a => 102,
        0x51 => 108,
        0x64 => 86,
        _ => US[0].chars().nth(usize::from(usage - 4)).and_then(on_row).expect("a known usage"),
    }
}

struct Host {
    seen: Arc<Mutex<Seen>>,
    desk: Option<(RustConnection, Curve)>,
    keys: Vec<u8>,
    buttons: u8,
    fractions: [f64; 2],
}

/// The endpoint holds one report, until the host's next poll.
pub fn attach(model: Model, seen: Arc<Mutex<Seen>>) -> SyncSender<Report> {
    let (endpoint, reports) = sync_channel(0);
    let connect =
        |desk: Desk| (RustConnection::connect(Some(&desk.display)).unwrap().0, desk.curve);
    let desk = model.desk.map(connect);
    let mut host = Host { seen, desk, keys: Vec::new(), buttons: 0, fractions: [0.0; 2] };
    std::thread::spawn(move || {
        let began = Instant::now();
        let interval = model.interval.as_nanos().max(1);
        for report in reports {
            let until_poll = interval - began.elapsed().as_nanos() % interval;
            std::thread::sleep(Duration::from_nanos(until_poll as u64));
            host.read(report);
            host.seen.lock().reports_under_way -= 1;
        }
    });
    endpoint
}

impl Host {
    fn read(&mut self, report: Report) {
        match report {
            Report::Keys(keys) => {
                let before = std::mem::replace(&mut self.keys, keys.clone());
                before
                    .iter()
                    .rev()
                    .filter(|key| !keys.contains(key))
                    .for_each(|&key| self.key(key, false));
                keys.iter()
                    .filter(|key| !before.contains(key))
                    .for_each(|&key| self.key(key, true));
            }
            Report::Mouse(buttons, [x, y, wheel]) => {
                let changed = std::mem::replace(&mut self.buttons, buttons) ^ buttons;
                for (bit, name, number) in [(1, "left", 1), (2, "right", 3), (4, "middle", 2)] {
                    if changed & bit != 0 {
                        self.note(name.to_owned(), buttons & bit != 0);
                        self.button(number, buttons & bit != 0);
                    }
                }
                if (x, y) != (0, 0) {
                    self.travel(x, y);
                }
                if wheel != 0 {
                    self.seen.lock().changes.push(format!("wheel {wheel}"));
                    let notches = (0..wheel.abs()).flat_map(|_| [true, false]);
                    notches.for_each(|down| self.button(if wheel > 0 { 4 } else { 5 }, down));
                }
            }
        }
    }

    fn note(&self, name: String, down: bool) {
        let mut seen = self.seen.lock();
        seen.changes.push(format!("{}{name}", if down { '+' } else { '-' }));
        seen.down.retain(|each| *each != name);
        seen.down.extend(down.then_some(name));
    }

    fn key(&self, usage: u8, down: bool) {
        self.note(format!("{usage:02x}"), down);
        let typed = US[usize::from(self.keys.contains(&0xe1))].chars().nth(usize::from(usage) - 4);
        self.seen.lock().text.extend(typed.filter(|_| down));
        if self.desk.is_some() {
            let kind = if down { xproto::KEY_PRESS_EVENT } else { xproto::KEY_RELEASE_EVENT };
            self.fake(kind, x_keycode(usage), [0; 2]);
        }
    }

    fn button(&self, number: u8, down: bool) {
        let kind = if down { xproto::BUTTON_PRESS_EVENT } else { xproto::BUTTON_RELEASE_EVENT };
        self.fake(kind, number, [0; 2]);
    }

    fn travel(&mut self, x: i32, y: i32) {
        self.seen.lock().changes.push(format!("move {x},{y}"));
        let gain = self.desk.as_ref().map_or(1.0, |desk| desk.1(f64::from(x).hypot(y.into())));
        let way =
            [(x, 0), (y, 1)].map(|(axis, index)| f64::from(axis) * gain + self.fractions[index]);
        self.fractions = way.map(f64::fract);
        self.fake(xproto::MOTION_NOTIFY_EVENT, 1, way.map(|axis| axis as i16));
    }

    fn fake(&self, kind: u8, detail: u8, [x, y]: [i16; 2]) {
        if let Some((server, _)) = &self.desk {
            // The server may have gone first at the end of a test.
            _ = server
                .xtest_fake_input(kind, detail, 0, x11rb::NONE, x, y, 0)
                .and_then(|_| server.flush());
        }
    }
}
