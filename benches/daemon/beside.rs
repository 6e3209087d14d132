//! A key press while the daemon is busy with something else, beside one while it is idle. A bare
//! relay under the same work shows what the X server and the scheduler add by themselves.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use serde_json::json;
use x11rb::rust_connection::RustConnection;

use crate::common::Daemon;
use crate::common::board::{Board, Model};
use crate::common::x11::Display;
use crate::latency::{PAUSE, WARM_UP, bare_relay, time_bare_press, time_pad_press};
use crate::table::{ms, percentile_ms, ratio};

const CONFIG: &str = "keys = { K3 = 'a', K4 = 'ctrl+a', K1.do = 'overlay' }\nlayers = [{}, {}]";
const ROUNDS: usize = 10;

/// Idle and busy take turns, so that both meet the same noise. `work` is repeated while it is busy.
fn compare(
    name: &str,
    (daemon, window, display): (&mut Daemon, &RustConnection, &Display),
    (keys, presses): (&[u8], usize),
    limit: Option<f64>,
    work: impl Fn() + Sync,
) {
    let mut relay = bare_relay(display, false);
    let mut time = |count| {
        let press = |_| {
            (
                time_pad_press(window, daemon, keys, PAUSE),
                time_bare_press(window, &mut relay, PAUSE),
            )
        };
        Vec::from_iter((0..count).map(press))
    };
    time(WARM_UP);
    let (mut idle, mut busy) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        idle.extend(time(150));
        let is_over = AtomicBool::new(false);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                while !is_over.load(Relaxed) {
                    work()
                }
            });
            std::thread::sleep(Duration::from_millis(100));
            busy.extend(time(presses / ROUNDS));
            is_over.store(true, Relaxed);
        });
    }
    daemon.hold(&[]);
    let [[idle, bare_idle], [busy, bare_busy]] = [idle, busy].map(|all| {
        let (ours, bare): (Vec<_>, Vec<_>) = all.into_iter().unzip();
        [ours, bare].map(|it| percentile_ms(&it, 99))
    });
    let beside = format!("bare XTEST {} (idle {}); idle", ms(bare_busy), ms(bare_idle));
    ratio(&format!("{name}, p99"), busy, (&beside, idle), limit);
}

pub fn measure() {
    let display = &Display::start();
    let window = &display.bare_window();
    let mut home = crate::voice::home_with_model();
    home.write("config.toml", CONFIG);
    home.env.push(("DISPLAY", display.name.clone()));
    let slow = Model { interval: Duration::from_millis(16), ..Model::default() };
    let _board = Board::plug(home.path("board"), slow);
    let daemon = &mut home.start_on_board("auto");

    let agent = daemon.agent();
    let type_through = |backend: &'static str| {
        let agent = &agent;
        move || _ = agent.did("type_text", json!({"text": "some short words", "backend": backend}))
    };
    compare(
        "A key while an agent types",
        (daemon, window, display),
        (&[3], 1500),
        Some(2.0),
        type_through("software"),
    );
    compare(
        "A key while a slow board types",
        (daemon, window, display),
        (&[3], 1500),
        Some(2.0),
        type_through("board"),
    );
    compare(
        "A chord while a slow board types",
        (daemon, window, display),
        (&[4], 300),
        Some(2.0),
        type_through("board"),
    );
    agent.did("end_turn", json!({}));

    let switch_layers = || {
        for layer in [2, 1] {
            assert_eq!(
                agent.call("update", "set_current_layer", json!({"layer": layer}))["success"],
                true
            );
            std::thread::sleep(Duration::from_millis(30));
        }
    };
    compare(
        "A key while the overlay draws",
        (daemon, window, display),
        (&[3, 1], 1500),
        Some(2.0),
        switch_layers,
    );

    let sound = daemon.home.synthesize("slt", "the meeting is in the morning");
    let head = format!("[[],{}]\n", 2 * sound.len());
    let input = [head.into_bytes(), Vec::from_iter(sound.iter().flat_map(|it| it.to_le_bytes()))];
    let file = daemon.home.path("speech");
    std::fs::write(&file, input.concat()).unwrap();
    let command = parking_lot::Mutex::new(daemon.home.command(&["transcribe"]));
    let decode = || {
        let output = command.lock().stdin(std::fs::File::open(&file).unwrap()).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("meeting"));
    };
    compare(
        "A key while speech is decoded",
        (daemon, window, display),
        (&[3], 1500),
        Some(2.0),
        decode,
    );
}
