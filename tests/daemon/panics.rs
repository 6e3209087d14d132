//! A panic in one part is logged, and that part starts again.

use serde_json::json;

use crate::common::{Daemon, Home, until};

fn daemon() -> Daemon {
    let mut home = Home::with_config(
        "[keys]\nK3 = 'a'\nK4 = 'b'\nK5 = { tap = 'c', hold = 'd' }\n[[layers]]\n[[layers]]",
    );
    home.write("panic/.keep", "");
    home.env.push(("PADHELM_PANIC_FOLDER", home.path("panic").display().to_string()));
    home.start()
}

/// `provoke` makes the part come to its next piece of work.
fn make_panic(daemon: &mut Daemon, part: &str, provoke: impl FnOnce(&mut Daemon)) {
    daemon.home.write(&format!("panic/{part}"), "");
    provoke(daemon);
    until(part, || daemon.home.read("log").contains(&format!("{part} panicked, and starts again")));
}

#[test]
fn a_key_that_was_held_is_released_and_the_next_one_works() {
    for part in ["keypad", "helm"] {
        let mut daemon = daemon();
        let mut events = daemon.events();
        daemon.hold(&[3]);
        assert_eq!(events.inputs(1), ["press a"]);
        make_panic(&mut daemon, part, |daemon| daemon.hold(&[3, 4]));
        assert_eq!(events.inputs(1), ["release a"], "{part}");
        until("the pad", || daemon.get("get_status")["device_open"] == true);
        daemon.hold(&[]);
        daemon.tap(5);
        while events.inputs(1) != ["press c"] {}
        daemon.agent().did("press_key", json!({"chord": "x"}));
    }
}

#[test]
fn timers_reloads_saves_and_voice_go_on() {
    let mut daemon = daemon();
    let mut events = daemon.events();
    make_panic(&mut daemon, "engine", |daemon| daemon.hold(&[5]));
    assert_eq!(events.inputs(1), ["press d"]);

    make_panic(&mut daemon, "config", |daemon| {
        daemon.home.write("config.toml", "layers = [{}, { name = 'New' }]")
    });
    make_panic(&mut daemon, "voice", |daemon| {
        _ = daemon.call("submit_voice_command", json!({"text": "layer one"}))
    });
    until("the reload", || daemon.get("get_keymap")["layers"][1]["name"] == "New");
    make_panic(&mut daemon, "state-writer", |daemon| {
        assert!(daemon.home.run(&["say", "--wait", "next layer"]).ok)
    });
    until("the save", || daemon.home.read("state.json").replace(' ', "").contains("\"layer\":2"));
}

#[test]
fn a_call_that_panics_gets_an_error_and_the_next_one_its_answer() {
    let daemon = daemon();
    let agent = daemon.agent();
    daemon.home.write("panic/press_key", "");
    assert_eq!(agent.refusal("press_key", json!({"chord": "a"}))["code"], "INTERNAL_ERROR");
    agent.did("press_key", json!({"chord": "a"}));
}
