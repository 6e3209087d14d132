//! Input through the board, as its host sees it.

use serde_json::json;

use crate::common::board::{Board, Model, open_raw};
use crate::common::{Daemon, Home};

fn start() -> (Daemon, Board) {
    Home::new().with_board(Model::quick(), "board")
}

#[test]
fn every_firmware_is_spoken_to_in_its_own_byte_order() {
    for version in ["1.0.0", "1.0.2", "1.1.0", "1.1.1", "1.1.2"] {
        let (daemon, board) = Home::new().with_board(Model { version, ..Model::quick() }, "board");
        assert_eq!(daemon.get("get_status")["board"]["firmware"], version);
        let agent = daemon.agent();
        assert_eq!(agent.did("press_key", json!({"chord": "Ctrl+Shift+Z"}))["backend"], "board");
        agent.did("click", json!({"button": "right", "count": 2}));
        assert_eq!(board.take_changes(), "+e0 +e1 +1d -1d -e1 -e0 +right -right +right -right");

        let held = agent.act("button_down", json!({}));
        if version < "1.1.0" {
            assert!(held["error"]["message"].as_str().unwrap().contains("1.1.0"), "{held}");
        } else {
            board.await_down(&["left"]);
            drop(daemon.end(rustix::process::Signal::TERM));
        }
        assert!(board.seen().down.is_empty(), "{version}");
    }
}

#[test]
fn firmware_of_another_epoch_is_sent_no_input() {
    let (daemon, board) =
        Home::new().with_board(Model { version: "2.0.0", ..Model::quick() }, "board");
    let refusal = daemon.agent().refusal("press_key", json!({"chord": "a"}));
    assert!(refusal["message"].as_str().unwrap().contains("firmware 1.x"), "{refusal}");
    assert!(board.seen().requests.iter().all(|&opcode| opcode == 0xf0));
}

#[test]
fn all_of_ascii_is_typed_and_newlines_and_tabs_only_when_asked_for() {
    let (daemon, board) = start();
    let agent = daemon.agent();
    let ascii = String::from_iter(' '..='~');
    assert_eq!(agent.did("type_text", json!({"text": ascii}))["chars"], 95);
    let draft = agent.did("type_text", json!({"text": "a\r\nb\tc\u{1b}"}));
    assert_eq!(draft["left_out"], json!({"newlines": 1, "tabs": 1, "other_controls": 1}));
    agent.did("type_text", json!({"text": "d\r\ne\t", "newlines": true, "tabs": true}));
    assert_eq!(board.seen().text, ascii + "abcd\ne\t");
}

#[test]
fn text_that_the_board_cannot_type_is_refused_whole_even_in_a_dry_run() {
    let (daemon, board) = start();
    for dry_run in [false, true] {
        let refusal =
            daemon.agent().refusal("type_text", json!({"text": "Grüße", "dry_run": dry_run}));
        let message = refusal["message"].as_str().unwrap();
        assert!(message.contains("'ß', 'ü'") && message.contains("--input auto"), "{message}");
        assert_eq!(refusal["details"]["chars"], 0);
    }
    assert_eq!(board.take_changes(), "");
}

#[test]
fn a_layout_that_cannot_be_read_is_not_typed_on() {
    let mut home = Home::new();
    home.env.push(("XKB_DEFAULT_LAYOUT", "de".into()));
    let (daemon, board) = home.with_board(Model::quick(), "board");
    let agent = daemon.agent();
    assert!(agent.refusal("type_text", json!({"text": "yz"})).to_string().contains("`de`"));
    agent.refusal("press_key", json!({"chord": "ctrl+z"}));
    agent.did("press_key", json!({"chord": "enter"}));
    assert_eq!(board.take_changes(), "+28 -28");
}

#[test]
fn a_held_modifier_stays_through_chords_and_clicks_but_keeps_out_of_text() {
    let (daemon, board) = start();
    let agent = daemon.agent();
    agent.did("key_down", json!({"chord": "shift+alt"}));
    agent.did("key_up", json!({"chord": "alt"}));
    agent.did("press_key", json!({"chord": "ctrl+a"}));
    agent.did("click", json!({}));
    agent.did("type_text", json!({"text": "b"}));
    assert_eq!(board.take_changes(), "+e1 +e2 -e2 +e0 +04 -e0 -04 +left -left -e1 +05 -05 +e1");
    agent.did("key_up", json!({"chord": "shift"}));
    assert_eq!(agent.did("key_up", json!({"chord": "shift"}))["outcome"], "nothing_held");
    assert_eq!(board.take_changes(), "-e1");
}

#[test]
fn a_long_relative_move_is_straight_and_scrolling_is_vertical_only() {
    let (daemon, board) = start();
    let agent = daemon.agent();
    agent.did("move_pointer", json!({"x": 254, "y": -20, "relative": true}));
    agent.did("scroll", json!({"direction": "down", "lines": 130}));
    agent.refusal("scroll", json!({"direction": "left"}));
    let unseen = agent.refusal("click", json!({"x": 5, "y": 5}));
    assert!(unseen["message"].as_str().unwrap().contains("`relative`"), "{unseen}");
    assert_eq!(board.take_changes(), "move 127,-10 move 127,-10 wheel -127 wheel -3");
}

#[test]
fn a_sequence_is_checked_whole_and_stops_at_its_first_failure() {
    let (daemon, board) = start();
    let agent = daemon.agent();
    let enter = json!({"operation": "press_key", "chord": "enter"});
    for bad in [
        json!({"operation": "press_key", "chord": "entre"}),
        json!({"operation": "type_text", "params": {"text": "é"}}),
        json!({"operation": "click", "cuont": 2}),
        json!({"operation": "click", "dry_run": true}),
        json!({"operation": "click", "delay_ms": -1}),
        json!({"operation": "halt_agents"}),
    ] {
        let refusal = agent.refusal("run_sequence", json!({"steps": [enter, bad]}));
        assert_eq!(refusal["details"]["failed_step"], 1, "{refusal}");
    }
    assert_eq!(board.take_changes(), "");

    let downs = |keys: &str| -> Vec<_> {
        keys.chars()
            .map(|key| json!({"operation": "key_down", "chord": key}))
            .chain([enter.clone()])
            .collect()
    };
    agent.refusal("run_sequence", json!({"steps": downs("abcdef"), "dry_run": true}));
    agent.did("run_sequence", json!({"steps": downs("abc")}));
    let details = &agent.refusal("run_sequence", json!({"steps": downs("defg")}))["details"];
    assert_eq!((&details["failed_step"], &details["released"]), (&json!(3), &json!(true)));
    assert_eq!(board.seen().text, "abc\ndef");
    assert!(board.seen().down.is_empty());
}

#[test]
fn a_key_comes_up_under_any_of_its_names() {
    let (daemon, board) = start();
    let agent = daemon.agent();
    agent.did("key_down", json!({"chord": "!"}));
    assert_eq!(agent.did("key_up", json!({"chord": "shift+1"}))["outcome"], "sent");
    assert!(board.seen().down.is_empty());
}

#[test]
fn a_dry_run_needs_no_board_and_a_real_one_never_falls_back() {
    let (daemon, board) = start();
    drop(board);
    daemon.await_board("absent");
    let agent = daemon.agent();
    let done = agent.did("type_text", json!({"text": "hi", "dry_run": true}));
    assert!(
        done["outcome"] == "simulated" && done["note"].to_string().contains("nothing was pressed")
    );
    agent.refusal("press_key", json!({"chord": "play_pause", "dry_run": true}));
    assert_eq!(
        agent.refusal("type_text", json!({"text": "hi"}))["details"]["reason"],
        "unavailable"
    );
    agent.refusal("type_text", json!({"text": "hi", "backend": "software"}));
    assert_eq!(daemon.get("get_status")["helm"]["holder"], json!(null));
}

#[test]
fn the_port_is_handed_back_on_request_and_taken_again_for_the_next_input() {
    let (daemon, board) = start();
    let agent = daemon.agent();
    agent.did("key_down", json!({"chord": "a"}));
    assert_eq!(daemon.agent().call("delete", "release_board", json!({}))["success"], false);
    assert_eq!(daemon.get("release_board")["board"]["state"], "released");
    assert!(board.seen().down.is_empty());

    let other_program = open_raw(daemon.home.path("board"));
    other_program.try_lock().unwrap();
    assert!(agent.refusal("press_key", json!({"chord": "b"})).to_string().contains("busy"));
    drop(other_program);
    board.forget_killed_user();
    daemon.await_board("connected");
    assert_eq!(
        agent.refusal("press_key", json!({"chord": "c"}))["details"]["reason"],
        "holds_lost"
    );
    agent.did("press_key", json!({"chord": "c"}));
    assert_eq!(board.seen().text, "ac");
}
