//! From writing a report into the replay FIFO to reading its key event in an X window.

use std::time::{Duration, Instant};

use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{ConnectionExt, CreateWindowAux, EventMask, WindowClass};
use x11rb::rust_connection::RustConnection;

use crate::common::x11::Display;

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

pub fn measure(display: &Display) {
    let x = open_window(display);
    let mut daemon = display.daemon("keys.K3 = 'a'");
    let mut hud = daemon.events();
    std::thread::spawn(move || while hud.0.read().is_ok() {});

    let mut time = |keys: &[u8], is_awaited: fn(&Event) -> bool| {
        std::thread::sleep(PAUSE);
        let start = Instant::now();
        daemon.hold(keys);
        while !is_awaited(&x.wait_for_event().unwrap()) {}
        start.elapsed()
    };
    let presses = std::iter::repeat_with(|| {
        let press = time(&[3], |event| matches!(event, Event::KeyPress(_)));
        time(&[], |event| matches!(event, Event::KeyRelease(_)));
        press
    });
    let mut times: Vec<Duration> = presses.skip(WARM_UP).take(PRESSES).collect();
    times.sort();
    let [median, p99, worst] =
        [PRESSES / 2, PRESSES * 99 / 100, PRESSES - 1].map(|at| times[at].as_secs_f64() * 1e3);
    println!(
        "report to X key event: median {median:.3} ms, p99 {p99:.3} ms (target: under 1), worst {worst:.3} ms"
    );
}
