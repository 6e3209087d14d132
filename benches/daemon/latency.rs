//! From writing a report into the replay FIFO to reading its key event in an X window.

use std::io::{PipeWriter, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use serde_json::json;
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    ChangeWindowAttributesAux, ConnectionExt, EventMask, KEY_PRESS_EVENT, KEY_RELEASE_EVENT,
};
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::rust_connection::RustConnection;

use crate::common::desktop::Session;
use crate::common::x11::Display;
use crate::common::{Daemon, Home, Process, replay_line, until};
use crate::table::{Target, ms, percentile_ms, ratio, row};

const CONFIG: &str = "keys.K3 = 'a'";
const KEY_A: u8 = 38;
pub const WARM_UP: usize = 100;
const PRESSES: usize = 2000;
/// Lets every thread go idle first, as they are when a person presses a key.
pub const PAUSE: Duration = Duration::from_millis(3);
/// Long enough for every thread to go to sleep, while its code stays in the CPU's caches.
const SHORT_PAUSE: Duration = Duration::from_micros(400);

/// A minimal relay, as a baseline for the latency that the machine itself adds.
/// With `hands_over`, one thread reads and another sends, as in padhelm.
pub fn bare_relay(display: &Display, hands_over: bool) -> PipeWriter {
    let (x, _) = RustConnection::connect(Some(&display.name)).unwrap();
    let (mut reports, pad) = std::io::pipe().unwrap();
    let mut kinds = std::iter::from_fn(move || {
        let mut kind = [0];
        reports.read_exact(&mut kind).ok().map(|()| kind[0])
    });
    let send = move |kind| {
        x.xtest_fake_input(kind, KEY_A, 0, x11rb::NONE, 0, 0, 0).unwrap();
        x.flush().unwrap();
    };
    if hands_over {
        let (sender, receiver) = std::sync::mpsc::channel();
        std::thread::spawn(move || kinds.try_for_each(|kind| sender.send(kind)));
        std::thread::spawn(move || receiver.into_iter().for_each(send));
    } else {
        std::thread::spawn(move || kinds.for_each(send));
    }
    pad
}

fn time_press(window: &RustConnection, pause: Duration, mut set_key: impl FnMut(bool)) -> Duration {
    let [press, _] = [true, false].map(|down| {
        std::thread::sleep(pause);
        let start = Instant::now();
        set_key(down);
        while !matches!(window.wait_for_event().unwrap(), Event::KeyPress(key) | Event::KeyRelease(key) if key.detail == KEY_A) {}
        start.elapsed()
    });
    press
}

/// Presses the first of `keys`, while the others stay down.
pub fn time_pad_press(
    window: &RustConnection,
    daemon: &mut Daemon,
    keys: &[u8],
    pause: Duration,
) -> Duration {
    let lines = [&keys[1..], keys].map(|held| replay_line(&crate::common::report(held, 0)));
    time_press(window, pause, |down| daemon.play_line(&lines[usize::from(down)]))
}

pub fn time_bare_press(
    window: &RustConnection,
    relay: &mut PipeWriter,
    pause: Duration,
) -> Duration {
    let kind = |down| if down { KEY_PRESS_EVENT } else { KEY_RELEASE_EVENT };
    time_press(window, pause, |down| relay.write_all(&[kind(down)]).unwrap())
}

/// Times presses through padhelm and through the two bare relays, in turns.
fn time_presses(
    daemon: &mut Daemon,
    display: &Display,
    window: &RustConnection,
    pause: Duration,
) -> [Vec<Duration>; 3] {
    let [mut bare, mut two_threads] = [false, true].map(|it| bare_relay(display, it));
    let mut hud = daemon.events();
    std::thread::spawn(move || while hud.0.read().is_ok() {});
    let presses = std::iter::repeat_with(|| {
        (
            time_pad_press(window, daemon, &[3], pause),
            time_bare_press(window, &mut bare, pause),
            time_bare_press(window, &mut two_threads, pause),
        )
    });
    <(Vec<_>, Vec<_>, Vec<_>)>::from_iter(presses.skip(WARM_UP).take(PRESSES)).into()
}

fn report(work: &str, times: &[Vec<Duration>; 3], percent: usize, limit: Option<f64>) {
    let [ours, floor, two_threads] = times.each_ref().map(|times| percentile_ms(times, percent));
    ratio(work, ours, (&format!("two bare threads {}, bare XTEST", ms(two_threads)), floor), limit);
}

pub fn measure() {
    let display = &Display::start();
    let window = display.bare_window();
    let times = time_presses(&mut display.daemon(CONFIG), display, &window, PAUSE);
    report("Report to X key event, median", &times, 50, Some(1.5));
    report("The same, p99", &times, 99, None);
    let times = time_presses(&mut display.daemon(CONFIG), display, &window, SHORT_PAUSE);
    report("The same, median with pauses of 0.4 ms", &times, 50, None);
    let spin = || {
        Process(
            std::process::Command::new("sh").args(["-c", "while :; do :; done"]).spawn().unwrap(),
        )
    };
    let cores = std::thread::available_parallelism().unwrap().get();
    let _busy = Vec::from_iter((0..cores).map(|_| spin()));
    let times = time_presses(&mut display.daemon(CONFIG), display, &window, PAUSE);
    report("The same, median with every core busy", &times, 50, None);
    report("The same, p99 with every core busy", &times, 99, Some(1.2));
    let [ours, bare, two_threads] = times.map(|all| {
        let waited = all.iter().filter(|it| it.as_millis() > 0).count();
        format!("{:.1} %", 100.0 * waited as f64 / all.len() as f64)
    });
    let beside = format!("two bare threads {two_threads}, bare XTEST {bare}");
    row("Of those, the presses that took over 1 ms", ours, beside, Target::None);
}

/// From the key's report until the X server shows the overlay's window, which has its picture by then.
pub fn measure_overlay() {
    let display = &Display::start();
    let (x, root) = display.connect();
    let events = ChangeWindowAttributesAux::new().event_mask(EventMask::SUBSTRUCTURE_NOTIFY);
    x.change_window_attributes(root, &events).unwrap().check().unwrap();
    let mut home = Home::new();
    home.env.push(("DISPLAY", display.name.clone()));
    let mut daemon = home.start();
    daemon.call("set_key_binding", json!({"key": "K1", "action": {"do": "overlay"}}));
    let mut time_showing = |pause| {
        std::thread::sleep(Duration::from_millis(pause));
        let start = Instant::now();
        daemon.hold(&[1]);
        while !matches!(x.wait_for_event().unwrap(), Event::MapNotify(_)) {}
        let time = start.elapsed();
        daemon.hold(&[]);
        time
    };
    // After 20 s the fonts have left the memory again.
    let cold = [1000, 21_000, 21_000].map(&mut time_showing);
    let warm = [100; 100].map(time_showing);
    for (work, times) in
        [("Key to overlay, median", &warm[..]), ("The same, after a long rest", &cold)]
    {
        let median = percentile_ms(times, 50);
        row(work, ms(median), String::new(), Target::Under(median, 50.0, " ms"));
    }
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
    let window = session.display.bare_window();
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
        (time_presses(&mut daemon, &session.display, &window, PAUSE), is_over.store(true, Relaxed))
            .0
    });
    report("The same, p99 under screenshots and trees", &times, 99, Some(1.2));
    drop(app);
    crate::idle::measure_after_use(&daemon);
}
