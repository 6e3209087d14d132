//! An agent at work in one window, while the person types in another.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use crate::common::desktop::Session;
use crate::common::stage::{Stage, assert_has};
use crate::common::until;
use crate::common::x11::Display;
use crate::rig_desktop::overlay;

/// The keycodes of `q`, `w` and `e`, and of Shift.
const KEYS: [u8; 3] = [24, 25, 26];
const SHIFT: u8 = 50;

/// Returns the agent's window and the person's, which has the focus.
pub fn two_editors(stage: &Stage) -> [Value; 2] {
    let agents = stage.mousepad("old");
    stage.daemon.home.write("own.txt", "");
    let own = stage.launch("mousepad", json!(["--disable-server", "~/own.txt"]), "own.txt");
    stage.agent.did("end_turn", json!({}));
    [agents, own]
}

/// Each key goes down before the last is up, as with a quick typist.
fn type_word(display: &Display) -> &'static str {
    display.person_taps(&[SHIFT, KEYS[0]]);
    for (key, is_down) in [(1, true), (2, true), (1, false), (2, false)] {
        sleep(Duration::from_millis(30));
        display.person_sets(KEYS[key], is_down);
    }
    "Qwe"
}

pub fn text_of(stage: &Stage, window: &Value) -> String {
    stage.agent.did("get_text", json!({"window": window}))["text"].as_str().unwrap().to_owned()
}

/// For Wayland, where the person's keys cannot be held back.
pub fn gives_way(stage: &Stage, [agents, own]: [Value; 2], person_types: fn(&Session, &str)) {
    let (session, is_done) = (&stage.session, AtomicBool::new(false));
    let (refused, words) = std::thread::scope(|threads| {
        let person = threads.spawn(|| {
            std::iter::from_fn(|| (!is_done.load(Relaxed)).then(|| person_types(session, "word ")))
                .count()
        });
        until("the person's text", || !text_of(stage, &own).is_empty());
        let refused = stage.agent.envelope("type_text", json!({"window": agents, "text": "never"}));
        is_done.store(true, Relaxed);
        (refused, person.join().unwrap())
    });
    assert_eq!(refused["error"]["details"]["reason"], "person_busy", "{refused}");
    stage.agent.did("type_text", json!({"window": agents, "text": "an "}));
    stage.agent.did("end_turn", json!({}));
    person_types(session, "end");
    until("the person's last word", || text_of(stage, &own).ends_with('d'));
    assert_eq!(text_of(stage, &own), "word ".repeat(words) + "end");
    assert_eq!(text_of(stage, &agents), "an old");
}

#[test]
#[ignore = "tools/rig office"]
fn while_the_person_types_the_agent_works_without_the_focus_or_not_at_all() {
    let stage = Stage::usual();
    let [agents, own] = two_editors(&stage);
    let display = &stage.session.display;
    let is_done = AtomicBool::new(false);
    let typed = std::thread::scope(|threads| {
        let first = type_word(display);
        let person = threads.spawn(|| {
            String::from_iter(std::iter::from_fn(|| {
                (!is_done.load(Relaxed)).then(|| type_word(display))
            }))
        });
        let replaced = stage
            .agent
            .envelope("replace_text", json!({"window": agents, "old": "old", "new": "new"}));
        let saved = stage
            .agent
            .envelope("invoke_menu", json!({"window": agents, "path": ["File", "Save"]}));
        let refused = stage.agent.envelope("type_text", json!({"window": agents, "text": "never"}));
        is_done.store(true, Relaxed);
        assert_eq!(replaced["success"], true, "{replaced}");
        assert_eq!(saved["success"], true, "{saved}");
        assert_eq!(refused["error"]["details"]["reason"], "person_busy", "{refused}");
        first.to_owned() + &person.join().unwrap()
    });
    assert_eq!(stage.save(&own, "own.txt", |_| true), typed);
    assert_eq!(stage.daemon.home.read("note.txt"), "new");
}

#[test]
#[ignore = "tools/rig office"]
fn the_persons_first_key_stops_the_agent_and_reaches_their_own_window() {
    let stage = Stage::usual();
    let [agents, own] = two_editors(&stage);
    let display = &stage.session.display;
    let watcher = stage.daemon.agent();
    let agents_text =
        || watcher.call("read", "get_text", json!({"window": agents}))["data"]["text"].to_string();
    let (stopped, typed) = std::thread::scope(|threads| {
        let person = threads.spawn(|| {
            until("the agent's text", || agents_text().contains("xxx"));
            String::from_iter((0..10).map(|_| type_word(display)))
        });
        let asked = json!({"window": agents, "text": "x".repeat(16_000)});
        (stage.agent.refused("person_busy", "type_text", asked), person.join().unwrap())
    });
    until("the person's text", || text_of(&stage, &own) == typed);
    stage.agent.refused("not_in_front", "type_text", json!({"text": "astray"}));
    assert_eq!(stage.save(&own, "own.txt", |_| true), typed);
    let count = stopped["details"]["chars"].as_u64().unwrap() as usize;
    assert_eq!(stage.save(&agents, "note.txt", |_| true), "x".repeat(count) + "old");
}

#[test]
#[ignore = "tools/rig office"]
fn the_focus_and_the_pointer_go_back_unless_raising_was_the_job() {
    let stage = Stage::usual();
    let agent = &stage.agent;
    let [agents, own] = two_editors(&stage);
    let display = &stage.session.display;
    let focused = || {
        String::from_utf8(
            display
                .command("xdotool")
                .args(["getactivewindow", "getwindowname"])
                .output()
                .unwrap()
                .stdout,
        )
        .unwrap()
    };
    display.run("xdotool", &["mousemove", "20", "30"]);
    agent.did("click", json!({"window": agents, "x": 200, "y": 200}));
    assert!(focused().contains("note.txt"));
    agent.did("end_turn", json!({}));
    assert!(focused().contains("own.txt"));
    assert_eq!(display.pointer(), [20, 30]);

    // Between two actions, with a menu of the agent's open.
    agent.did("click_target", json!({"window": agents, "target": "File menu"}));
    let typed = type_word(display);
    until("the person's text", || text_of(&stage, &own) == typed);

    agent.did("activate_window", json!({"window": agents}));
    agent.did("press_key", json!({"window": agents, "chord": "end"}));
    agent.did("end_turn", json!({}));
    assert!(focused().contains("note.txt"));
    assert_eq!(text_of(&stage, &agents), "old");
}

#[test]
#[ignore = "tools/rig office"]
fn the_persons_mouse_stops_the_agent_and_keeps_its_place() {
    let stage = Stage::usual();
    let [agents, _] = two_editors(&stage);
    let display = &stage.session.display;
    display.run("xdotool", &["mousemove", "20", "30"]);
    let stopped = std::thread::scope(|threads| {
        threads.spawn(|| {
            until("the agent's move", || display.pointer() != [20, 30]);
            display.person_clicks();
        });
        stage.agent.refused(
            "person_busy",
            "hover",
            json!({"window": agents, "x": 200, "y": 200, "duration_ms": 10_000}),
        )
    });
    assert_has(&stopped["message"], "began to use");
    let place = display.pointer();
    stage.agent.did("end_turn", json!({}));
    assert_eq!(display.pointer(), place);
}

#[test]
#[ignore = "tools/rig office"]
fn the_overlay_shows_an_agent_for_as_long_as_it_looks_or_has_its_turn() {
    let stage = Stage::usual();
    let is_shown = || stage.session.display.picture().count(overlay::ACTIVE) > 40;
    until("the sign of a look", || {
        stage.agent.did("list_windows", json!({}));
        is_shown()
    });
    until("the sign to go", || !is_shown());
    stage.agent.did("move_pointer", json!({"x": 5, "y": 5}));
    until("the sign of input", is_shown);
    stage.agent.did("end_turn", json!({}));
    until("the sign to go", || !is_shown());
    assert_eq!(stage.daemon.home.read("notify-send"), "");
}

#[test]
#[ignore = "tools/rig office"]
fn without_the_overlay_notifications_show_that_an_agent_looks_and_acts() {
    let stage = Stage::with_variables("overlay.enabled = false", &[]);
    let home = &stage.daemon.home;
    home.program("notify-send", "echo \"$@\" >> \"$HOME/shown\"");
    stage.agent.did("take_screenshot", json!({}));
    until("the notice of a look", || home.read("shown").contains("is looking at your screen"));
    stage.agent.did("move_pointer", json!({"x": 5, "y": 5}));
    until("the notice of input", || home.read("shown").contains("is working in your apps"));
    assert_has(&json!(home.read("shown")), "K8 halts it");
}

#[test]
#[ignore = "tools/rig office"]
fn a_real_notification_shows_unless_the_person_has_turned_it_off() {
    for (config, is_shown) in [("", true), ("desktop.show_activity = false", false)] {
        let stage = Stage::with_variables(&format!("overlay.enabled = false\n{config}"), &[]);
        std::fs::remove_file(stage.daemon.home.path("bin/notify-send")).unwrap();
        let _service = crate::common::Process(stage.session.command("dunst").spawn().unwrap());
        let shown = || {
            let history = stage.session.command("dunstctl").args(["count", "displayed"]).output();
            String::from_utf8(history.unwrap().stdout).unwrap().trim().to_owned()
        };
        until("the service", || shown() == "0");
        stage.agent.did("take_screenshot", json!({}));
        // A question is always shown, so there is something to wait for in both cases.
        let question = json!({"question": "Go on?", "choices": ["Yes", "No"], "timeout_ms": 1000});
        stage.daemon.agent().call("create", "ask_user", question);
        until("the notifications", || shown() == if is_shown { "2" } else { "1" });
    }
}

#[test]
#[ignore = "tools/rig office"]
fn keys_that_are_held_back_again_and_again_arrive_as_they_were_typed() {
    let stage = Stage::usual();
    let [agents, own] = two_editors(&stage);
    let (display, is_done) = (&stage.session.display, AtomicBool::new(false));
    let typed = std::thread::scope(|threads| {
        let words = std::iter::from_fn(|| (!is_done.load(Relaxed)).then(|| type_word(display)));
        let person = threads.spawn(|| String::from_iter(words));
        let menu = json!({"window": agents, "path": ["Document", "Word Wrap"]});
        let failure = (0..10)
            .map(|_| stage.agent.envelope("invoke_menu", menu.clone()))
            .find(|it| it["success"] != true);
        is_done.store(true, Relaxed);
        assert_eq!(failure, None);
        person.join().unwrap()
    });

    assert_eq!(stage.save(&own, "own.txt", |_| true), typed);
}
