//! Keys, text and clicks under the settings that people have, and beside their own keyboard.

use std::thread::{scope, sleep};
use std::time::Duration;

use rustix::process::Signal;
use serde_json::json;

use crate::common::until;
use crate::common::x11::Display;

const CONTROL: u8 = 37;
const SHIFT: u8 = 50;
const KEY_A: u8 = 38;
const NUM_LOCK: u8 = 77;

#[test]
#[ignore = "tools/rig x11"]
fn a_chord_has_its_letter_and_its_keycode_under_every_layout_and_group() {
    let display = Display::start();
    let window = display.window();
    let daemon = display.daemon("version = 1");
    let agent = daemon.agent();
    for (layout, switches) in [("ru", 0), ("us,ru", 1), ("ru,us", 0), ("gr,ru", 1)] {
        display.run("setxkbmap", &[layout, "-option", "", "-option", "grp:ctrl_shift_toggle"]);
        let before = display.keymap();
        for _ in 0..switches {
            display.person_taps(&[CONTROL, SHIFT]);
            window.presses(2);
        }
        for chord in ["a", "ctrl+y", "ctrl+shift+t", "shift+ctrl+slash"] {
            agent.did("press_key", json!({"chord": chord}));
        }
        assert_eq!(
            window.presses(7),
            "38:a 37:Control_L ctrl+29:y 37:Control_L shift+ctrl+28:T 50:Shift_L \
             shift+ctrl+61:question",
            "{layout}"
        );
        // Only now: Xlib reads a key that is still queued with the keymap of the last keyboard used.
        display.person_taps(&[KEY_A]);
        assert_eq!(window.presses(1), "38:Cyrillic_ef", "{layout}");
        agent.did("type_text", json!({"text": "Hi, мир"}));
        assert_eq!(window.text(7), "Hi, мир", "{layout}");
        until("the keymap to be as it was", || display.keymap() == before);
        if switches > 0 {
            display.person_taps(&[CONTROL, SHIFT]);
            window.presses(2);
        }
    }
}

#[test]
#[ignore = "tools/rig x11"]
fn the_high_function_keys_and_the_number_pad_have_a_real_keyboards_keycodes() {
    let display = Display::start();
    let window = display.window();
    let daemon = display.daemon("version = 1");
    let agent = daemon.agent();
    for number in 13..=24 {
        agent.did("press_key", json!({"chord": format!("f{number}")}));
        assert!(window.presses(1).starts_with(&format!("{}:", 178 + number)));
    }
    for persons_key in ["87:KP_End", "87:KP_1"] {
        for chord in ["kp_1", "kp_decimal", "kp_plus", "kp_enter"] {
            agent.did("press_key", json!({"chord": chord}));
        }
        display.person_taps(&[87]);
        assert_eq!(
            window.presses(5),
            format!("87:KP_1 91:KP_Decimal 86:KP_Add 104:KP_Enter {persons_key}")
        );
        display.person_taps(&[NUM_LOCK]);
        window.presses(1);
    }
}

#[test]
#[ignore = "tools/rig x11"]
fn an_agent_waits_for_the_persons_modifier_and_never_mixes_with_it() {
    for input in ["software", "board"] {
        let display = Display::start();
        let window = display.window();
        let (daemon, _board) = display.with_board(input);
        let agent = daemon.agent();
        display.person_sets(CONTROL, true);
        for (operation, params) in [("press_key", json!({"chord": "w"})), ("click", json!({}))] {
            assert_eq!(agent.refusal(operation, params)["details"]["reason"], "person_busy");
        }
        scope(|threads| {
            threads.spawn(|| agent.did("type_text", json!({"text": "w"})));
            sleep(Duration::from_millis(300));
            display.person_sets(CONTROL, false);
        });
        assert_eq!(window.strokes(4), "+Control_L -Control_L +w -w", "{input}");
    }
}

#[test]
#[ignore = "tools/rig x11"]
fn the_pad_never_lets_go_of_a_modifier_that_the_person_holds() {
    let display = Display::start();
    let window = display.window();
    let mut daemon = display.daemon("keys = { K3 = 'ctrl+c', K4 = 'ctrl', K5 = 'x' }");
    display.person_sets(CONTROL, true);
    daemon.tap(3);
    daemon.tap(5);
    assert_eq!(window.presses(3), "37:Control_L ctrl+54:c ctrl+53:x");
    display.person_sets(CONTROL, false);

    // This time the pad has it first.
    daemon.hold(&[4]);
    assert_eq!(window.presses(1), "37:Control_L");
    display.person_sets(CONTROL, true);
    daemon.hold(&[]);
    daemon.tap(5);
    assert_eq!(window.presses(1), "ctrl+53:x");
    display.person_sets(CONTROL, false);
    daemon.tap(3);
    daemon.tap(5);
    assert_eq!(window.presses(3), "37:Control_L ctrl+54:c 53:x");
}

#[test]
#[ignore = "tools/rig x11"]
fn buttons_and_the_wheel_keep_their_meaning_under_the_persons_map() {
    for (input, map) in [("software", "pointer = 3 2 1 5 4"), ("board", "pointer = 3 2 1")] {
        let display = Display::start();
        let window = display.window();
        let (daemon, _board) = display.with_board(input);
        display.run("xmodmap", &["-e", map]);
        let agent = daemon.agent();
        agent.did("click", json!({}));
        agent.did("click", json!({"button": "right"}));
        agent.did("scroll", json!({"direction": "down", "lines": 1}));
        assert_eq!(
            window.strokes(6),
            "+button1 -button1 +button3 -button3 +button5 -button5",
            "{input}"
        );
    }
}

#[test]
#[ignore = "tools/rig x11"]
fn an_app_that_is_stopped_reads_each_character_as_it_was_meant() {
    let display = Display::start();
    let window = display.window();
    let daemon = display.daemon("version = 1");
    let agent = daemon.agent();
    let long = ('一'..).take(60).collect::<String>();
    window.process.signal(Signal::STOP);
    agent.did("type_text", json!({"text": "αβγ"}));
    let refusal = agent.refusal("type_text", json!({"text": format!("abc{long}")}));
    assert_eq!(
        (&refusal["details"]["reason"], &refusal["details"]["chars"]),
        (&json!("hung"), &json!(0))
    );
    scope(|threads| {
        threads.spawn(|| agent.did("type_text", json!({"text": long})));
        sleep(Duration::from_secs(1));
        window.process.signal(Signal::CONT);
    });
    assert_eq!(window.text(63), format!("αβγ{long}"));
}

#[test]
#[ignore = "tools/rig x11"]
fn keycodes_that_a_killed_daemon_had_borrowed_are_returned_by_the_next() {
    let display = Display::start();
    let window = display.window();
    let daemon = display.daemon("version = 1");
    let agent = daemon.agent();
    agent.did("type_text", json!({"text": "a"}));
    let before = display.keymap();
    window.process.signal(Signal::STOP);
    agent.did("type_text", json!({"text": "αβγ"}));
    let home = daemon.end(Signal::KILL);
    window.process.signal(Signal::CONT);
    assert_eq!(window.text(4), "aαβγ");
    assert_ne!(display.keymap(), before);
    let _again = home.start_with(&["--replay", "pad", "--input", "software"]);
    until("the keymap to be as it was", || display.keymap() == before);
}

#[test]
#[ignore = "tools/rig x11"]
fn a_restart_follows_the_display_that_is_there_now() {
    let old = Display::start();
    let new = Display::start();
    let window = new.window();
    let mut daemon = old.daemon("keys.K3 = 'a'");
    drop(old);
    daemon.home.env = vec![("DISPLAY", new.name.clone())];
    daemon.restart();
    daemon.tap(3);
    assert_eq!(window.strokes(2), "+a -a");
}
