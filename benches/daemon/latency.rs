//! From writing a report into the replay FIFO to reading its key event in an X window.

use std::io::{PipeWriter, Read, Write};
use std::time::{Duration, Instant};

use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    ConnectionExt, CreateWindowAux, EventMask, KEY_PRESS_EVENT, KEY_RELEASE_EVENT, WindowClass,
};
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::rust_connection::RustConnection;

use crate::common::x11::Display;

const KEY_A: u8 = 38;
const WARM_UP: usize = 100;
const PRESSES: usize = 3000;
/// Lets every thread fall asleep first, as it has when a person presses a key.
const PAUSE: Duration = Duration::from_millis(3);

fn open_window(display: &Display) -> RustConnection {
    let (x, screen) = RustConnection::connect(Some(&display.name)).unwrap();
    let (window, root) = (x.generate_id().unwrap(), x.setup().roots[screen].root);
    let events = CreateWindowAux::new().event_mask(EventMask::KEY_PRESS | EventMask::KEY_RELEASE);
    x.create_window(0, window, root, 0, 0, 1280, 800, 0, WindowClass::INPUT_OUTPUT, 0, &events)
        .unwrap();
    x.map_window(window).unwrap().check().unwrap();
    x
}

/// The least that any program could do, to show how much of the time is the machine's own.
fn bare_relay(display: &Display) -> PipeWriter {
    let (x, _) = RustConnection::connect(Some(&display.name)).unwrap();
    let (mut reports, pad) = std::io::pipe().unwrap();
    std::thread::spawn(move || {
        let mut kind = [0];
        while reports.read_exact(&mut kind).is_ok() {
            x.xtest_fake_input(kind[0], KEY_A, 0, x11rb::NONE, 0, 0, 0).unwrap();
            x.flush().unwrap();
        }
    });
    pad
}

fn time_press(window: &RustConnection, mut set_key: impl FnMut(bool)) -> Duration {
    let [press, _] = [true, false].map(|down| {
        std::thread::sleep(PAUSE);
        let start = Instant::now();
        set_key(down);
        while !matches!(window.wait_for_event().unwrap(), Event::KeyPress(_) | Event::KeyRelease(_))
        {
        }
        start.elapsed()
    });
    press
}

fn summary(mut times: Vec<Duration>) -> String {
    times.sort();
    let [median, p99, worst] =
        [PRESSES / 2, PRESSES * 99 / 100, PRESSES - 1].map(|at| times[at].as_secs_f64() * 1e3);
    format!("median {median:.3} ms, p99 {p99:.3} ms, worst {worst:.3} ms")
}

pub fn measure() {
    let display = &Display::start();
    let (window, mut bare) = (open_window(display), bare_relay(display));
    let mut daemon = display.daemon("keys.K3 = 'a'");
    let mut hud = daemon.events();
    std::thread::spawn(move || while hud.0.read().is_ok() {});

    let presses = std::iter::repeat_with(|| {
        let kind = |down| if down { KEY_PRESS_EVENT } else { KEY_RELEASE_EVENT };
        (
            time_press(&window, |down| daemon.hold(if down { &[3] } else { &[] })),
            time_press(&window, |down| bare.write_all(&[kind(down)]).unwrap()),
        )
    });
    let (ours, floor) = presses.skip(WARM_UP).take(PRESSES).unzip();
    println!("report to X key event: {} (target: p99 under 1)", summary(ours));
    println!("  a bare relay, in turns with it: {}", summary(floor));
}
