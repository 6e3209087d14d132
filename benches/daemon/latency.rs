//! From writing a report into the replay FIFO to reading its key event in an X window.

use std::io::{PipeWriter, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use serde_json::json;
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    ConnectionExt, CreateWindowAux, EventMask, KEY_PRESS_EVENT, KEY_RELEASE_EVENT, WindowClass,
};
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::rust_connection::RustConnection;

use crate::common::desktop::Session;
use crate::common::x11::Display;
use crate::common::{Daemon, Process, until};
use crate::table::{Target, ms, percentile_ms, race, row};

const CONFIG: &str = "keys.K3 = 'a'";
const KEY_A: u8 = 38;
const WARM_UP: usize = 100;
const PRESSES: usize = 3000;
/// Lets every thread go idle first, as they are when a person presses a key.
const PAUSE: Duration = Duration::from_millis(3);

fn open_window(display: &Display) -> RustConnection {
    let (x, screen) = RustConnection::connect(Some(&display.name)).unwrap();
    let window = x.generate_id().unwrap();
    let root = x.setup().roots[screen].root;
    let events = CreateWindowAux::new().event_mask(EventMask::KEY_PRESS | EventMask::KEY_RELEASE);
    x.create_window(0, window, root, 0, 0, 1280, 800, 0, WindowClass::INPUT_OUTPUT, 0, &events)
        .unwrap();
    x.map_window(window).unwrap().check().unwrap();
    x
}

/// A minimal relay, as a baseline for the latency that the machine itself adds.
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

/// Times presses through padhelm and through the bare relay, alternately.
fn time_presses(
    daemon: &mut Daemon,
    display: &Display,
    window: &RustConnection,
) -> [Vec<Duration>; 2] {
    let mut bare = bare_relay(display);
    let mut hud = daemon.events();
    std::thread::spawn(move || while hud.0.read().is_ok() {});
    let presses = std::iter::repeat_with(|| {
        let kind = |down| if down { KEY_PRESS_EVENT } else { KEY_RELEASE_EVENT };
        (
            time_press(window, |down| daemon.hold(if down { &[3] } else { &[] })),
            time_press(window, |down| bare.write_all(&[kind(down)]).unwrap()),
        )
    });
    let (ours, floor) = presses.skip(WARM_UP).take(PRESSES).unzip();
    [ours, floor]
}

fn report_tail(work: &str, times: &[Vec<Duration>; 2], limit: f64) {
    let [ours, floor] = times.each_ref().map(|times| percentile_ms(times, 99));
    row(work, ms(ours), format!("bare XTEST {}", ms(floor)), Target::Under(ours, limit, " ms"));
}

pub fn measure() {
    let display = &Display::start();
    let window = open_window(display);
    let times = time_presses(&mut display.daemon(CONFIG), display, &window);
    let mut started = Vec::new();
    let mut start = |down| {
        let xdotool =
            display.command("xdotool").args([if down { "keydown" } else { "keyup" }, "a"]).spawn();
        started.push(Process(xdotool.unwrap()));
    };
    let by_xdotool: Vec<Duration> = (0..200).map(|_| time_press(&window, &mut start)).collect();

    let [ours, floor] = times.each_ref().map(|times| percentile_ms(times, 50));
    let work = "Report to X key event, median";
    race(work, ours, &[("`xdotool` for each key", percentile_ms(&by_xdotool, 50))], Some(20.0));
    let times_floor = ours / floor;
    row(
        "The same",
        format!("{times_floor:.1}× the time"),
        format!("bare XTEST {}", ms(floor)),
        Target::Under(times_floor, 3.0, "×"),
    );
    report_tail("The same, p99", &times, 1.0);
}

/// One agent takes screenshots of a 1080p screen and another rereads a full tree, without pause.
pub fn measure_under_load() {
    let session = Session::on(Display::start_with(&["-screen", "0", "1920x1080x24"]));
    let mut daemon = session.home(CONFIG).start_with(&["--replay", "pad", "--input", "software"]);
    let app = Process(session.command("gtk3-widget-factory").spawn().unwrap());
    let tree = json!({"window": "widget-factory", "fresh": true});
    until("the tree", || {
        daemon.envelope("get_window_state", tree.clone())["data"]["outline"].is_string()
    });
    let window = open_window(&session.display);
    until("the focus", || daemon.get("list_windows")["windows"][0]["pid"] == std::process::id());

    let agents = [daemon.agent(), daemon.agent()];
    let is_over = &AtomicBool::new(false);
    let times = std::thread::scope(|scope| {
        for (agent, (operation, params)) in
            agents.iter().zip([("take_screenshot", json!({})), ("get_window_state", tree)])
        {
            scope.spawn(move || {
                while !is_over.load(Relaxed) {
                    assert_eq!(agent.call("read", operation, params.clone())["success"], true);
                }
            });
        }
        (time_presses(&mut daemon, &session.display, &window), is_over.store(true, Relaxed)).0
    });
    report_tail("The same under screenshots and trees, p99", &times, 5.0);
    drop(app);
    crate::idle::measure_after_use(&daemon);
}
