//! Agents' keys, through software and through the board.

use std::thread::scope;

use rustix::process::Signal;
use serde_json::json;

use crate::common::x11::Display;

const GERMAN: &str = "Zoya fuhr @ 25 km/h: Grüße, Öl & 3€ <a|b> {x} \\ ~_-?\n";

#[test]
#[ignore = "tools/rig x11"]
fn a_german_layout_is_translated_for_the_board_or_refused() {
    let display = Display::start();
    let window = display.window();
    let (daemon, _board) = display.with_board("board");
    let agent = daemon.agent();
    agent.did("type_text", json!({"text": "yz"}));
    assert_eq!(window.text(2), "yz");

    display.set_layout("de");
    agent.did("type_text", json!({"text": GERMAN, "newlines": true}));
    assert_eq!(window.text(GERMAN.chars().count()), GERMAN);
    assert_eq!(window.strokes(1), "-Return");
    // On this layout these are dead keys, which would change the letter after them.
    assert!(agent.refusal("type_text", json!({"text": "a^e`"})).to_string().contains("'^', '`'"));
    agent.did("press_key", json!({"chord": "ctrl+z"}));
    assert_eq!(window.strokes(2), "+Control_L +z");
}

#[test]
#[ignore = "tools/rig x11"]
fn caps_lock_does_not_change_the_boards_text() {
    let display = Display::start();
    let window = display.window();
    let (daemon, board) = display.with_board("board");
    let agent = daemon.agent();
    agent.did("press_key", json!({"chord": "caps_lock"}));
    drop(board.seen());
    agent.did("type_text", json!({"text": "aB1!"}));
    assert_eq!(window.text(4), "aB1!");
}

#[test]
#[ignore = "tools/rig x11"]
fn auto_prefers_the_board_and_gives_software_whole_what_the_board_cannot_do() {
    let display = Display::start();
    let window = display.window();
    let (daemon, board) = display.with_board("auto");
    let agent = daemon.agent();
    assert_eq!(agent.did("type_text", json!({"text": "ab"}))["backend"], "board");
    let steps = json!([{"operation": "type_text", "text": "cd"}, {"operation": "type_text", "text": "é世"}]);
    let done = agent.did("run_sequence", json!({"steps": steps}));
    assert!(
        done["backend"] == "software" && done["note"].to_string().contains("'é', '世'"),
        "{done}"
    );
    assert_eq!((window.text(6), &board.seen().text), ("abcdé世".to_owned(), &"ab".to_owned()));

    drop(board);
    daemon.await_board("absent");
    assert_eq!(
        agent.did("type_text", json!({"text": "e"})),
        json!({"outcome": "sent", "backend": "software", "chars": 1})
    );
}

#[test]
#[ignore = "tools/rig x11"]
fn the_keyboards_escape_interrupts_and_an_agents_own_does_not() {
    for backend in ["board", "software"] {
        let display = Display::start();
        let window = display.window();
        let (daemon, _board) = display.with_board("auto");
        let agent = daemon.agent();
        for operation in ["press_key", "hold_key", "press_key"] {
            agent.did(operation, json!({"chord": "escape", "backend": backend}));
        }
        assert_eq!(window.text(3), "\x1b".repeat(3));
        let failure = scope(|threads| {
            let text = json!({"text": "x".repeat(16_000), "backend": backend});
            let typing = threads.spawn(|| agent.refusal("type_text", text));
            window.text(5);
            display.run("xdotool", &["key", "Escape"]);
            typing.join().unwrap()
        });
        assert!(
            failure["details"]["reason"] == "interrupted"
                && failure["details"]["chars"].as_u64() >= Some(5)
        );
        assert_eq!(agent.refusal("click", json!({}))["details"]["reason"], "interrupted");
        agent.did("click", json!({}));
    }
}

#[test]
#[ignore = "tools/rig x11"]
fn k8_ends_software_typing_at_the_count_that_the_agent_is_told() {
    let display = Display::start();
    let window = display.window();
    let mut daemon = display.daemon("keys.K3 = 'z'");
    let agent = daemon.agent();
    let failure = scope(|threads| {
        let typing =
            threads.spawn(|| agent.refusal("type_text", json!({"text": "X".repeat(4000)})));
        window.text(10);
        daemon.tap(8);
        typing.join().unwrap()
    });
    let typed = failure["details"]["chars"].as_u64().unwrap() as usize;
    daemon.tap(3);
    assert_eq!(window.text(typed - 10 + 1), "X".repeat(typed - 10) + "z");
}

#[test]
#[ignore = "tools/rig x11"]
fn a_fresh_start_releases_what_a_killed_daemon_left_down_in_software() {
    let display = Display::start();
    let window = display.window();
    let daemon = display.daemon("version = 1");
    let agent = daemon.agent();
    agent.did("key_down", json!({"chord": "ctrl"}));
    agent.did("button_down", json!({}));
    let _again = daemon.end(Signal::KILL).start_with(&["--replay", "pad", "--input", "software"]);
    assert_eq!(window.strokes(4), "+Control_L +button1 -Control_L -button1");
}

#[test]
#[ignore = "tools/rig x11"]
fn a_screen_in_retina_pixels_gets_the_warning() {
    let display = Display::start();
    let daemon = display.daemon("version = 1");
    let remedy = "use --screen 1280x800";
    assert!(daemon.home.run(&["mcp", "clawtouch", "--screen", "2560x1600"]).err.contains(remedy));
    assert_eq!(daemon.home.run(&["mcp", "clawtouch", "--screen", "1280x800"]).err, "");
    assert!(
        daemon
            .clawtouch("screen=2560x1600")
            .tool("device.info", json!({}))
            .to_string()
            .contains(remedy)
    );
}

#[test]
#[ignore = "tools/rig x11"]
fn the_pad_and_the_boards_text_never_change_each_other() {
    let display = Display::start();
    let window = display.window();
    let (mut daemon, board) = display.with_board("board");
    let mut events = daemon.events();
    daemon.home.write("config.toml", "keys = { K3 = 'shift', K4 = { text = '1' } }");
    events.next("config_state");
    let agent = daemon.agent();
    let text = "aB".repeat(40);
    scope(|threads| {
        threads.spawn(|| agent.did("type_text", json!({"text": text})));
        for (typed, key) in [(3, 3), (19, 4), (34, 4), (52, 3)] {
            board.await_text(typed);
            daemon.hold(&[key]);
            std::thread::sleep(std::time::Duration::from_millis(250));
            daemon.hold(&[]);
        }
    });
    assert_eq!(window.text(text.len() + 2).replacen('1', "", 2), text);
}
