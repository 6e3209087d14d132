//! Turns at the helm, and the person's ways to stop an agent.

use std::thread::scope;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::common::board::Model;
use crate::common::{Daemon, Home, until};

fn chord(chord: &str) -> Value {
    json!({"chord": chord})
}

fn await_helm(daemon: &Daemon, field: &str, value: impl Into<Value> + Copy) {
    until(field, || daemon.get("get_status")["helm"][field] == value.into());
}

#[test]
fn two_stateless_clients_take_turns_and_their_text_never_interleaves() {
    let (daemon, board) = Home::new().with_board(Model::default(), "board");
    let ada = daemon.stateless("/mcp", "ada");
    let bob = daemon.stateless("/mcp", "bob");
    scope(|threads| {
        threads.spawn(|| ada.did("type_text", json!({"text": "a".repeat(40)})));
        board.await_text(1);
        let refusal = bob.refusal("type_text", json!({"text": "bbb"}));
        assert_eq!(refusal["code"], "RATE_LIMIT_EXCEEDED");
        assert!(refusal["message"].as_str().unwrap().starts_with("ada is sending input"));
    });
    ada.did("key_down", chord("shift"));
    bob.did("release_all", json!({}));
    assert_eq!(bob.did("end_turn", json!({}))["had_helm"], false);
    assert_eq!(board.seen().down, ["e1"]);

    assert_eq!(ada.did("end_turn", json!({}))["had_helm"], true);
    bob.did("type_text", json!({"text": "bbb"}));
    assert_eq!(board.seen().text, "a".repeat(40) + "bbb");
    daemon.stateless("/mcp?client=2", "bob").refusal("press_key", chord("x"));
}

#[test]
fn a_turn_ends_with_its_session_or_after_a_rest_and_what_it_held_comes_up() {
    let daemon = Home::new().start();
    let mut events = daemon.events();
    let first = daemon.agent();
    let second = daemon.agent();
    first.did("key_down", chord("a"));
    assert_eq!(first.http("DELETE", "").status, 204);
    second.did("button_down", json!({}));
    assert_eq!(
        events.inputs(4),
        ["press a", "release a", "press left button", "release left button"]
    );
    let helm = &daemon.get("get_status")["helm"];
    assert_eq!((&helm["holder"], &helm["armed"]), (&Value::Null, &json!(true)));
}

#[test]
fn k8_halts_between_actions_and_is_itself_again_once_the_agent_is_done() {
    let mut daemon = Home::new().start();
    let mut events = daemon.events();
    let agent = daemon.agent();
    agent.did("key_down", chord("ctrl"));
    daemon.tap(8);
    assert_eq!(events.inputs(2), ["press ctrl", "release ctrl"]);

    for (who, dry_run) in [(&agent, false), (&agent, true), (&daemon.agent(), false)] {
        let refusal = who.refusal("press_key", json!({"chord": "a", "dry_run": dry_run}));
        assert_eq!(
            (&refusal["code"], &refusal["details"]["reason"]),
            (&json!("PERMISSION_DENIED"), &json!("halted"))
        );
        assert!(!refusal.to_string().contains("resume"), "{refusal}");
    }
    agent.did("key_up", chord("ctrl"));
    agent.did("release_all", json!({}));
    agent.did("end_turn", json!({}));

    daemon.tap(8);
    daemon.hold(&[8]);
    await_helm(&daemon, "halted", false);
    daemon.hold(&[]);
    agent.did("press_key", chord("b"));
    agent.did("end_turn", json!({}));
    daemon.tap(8);
    assert_eq!(events.inputs(4), ["press b", "release b", "press escape", "release escape"]);
}

#[test]
fn k8_in_the_middle_of_4000_characters_ends_them_for_good() {
    let (mut daemon, board) = Home::new().with_board(Model::default(), "board");
    let agent = daemon.agent();
    let text = "Some Text ".repeat(400);
    agent.did("button_down", json!({}));
    let failure = scope(|threads| {
        let typing = threads.spawn(|| agent.refusal("type_text", json!({"text": text})));
        board.await_text(20);
        daemon.tap(8);
        typing.join().unwrap()
    });
    let typed = failure["details"]["chars"].as_u64().unwrap() as usize;
    assert!(
        failure["message"].as_str().unwrap().contains(&format!("{typed} characters were typed"))
    );
    assert_eq!(
        (&failure["details"]["reason"], &failure["details"]["released"]),
        (&json!("halted"), &json!(true))
    );
    assert!(typed < text.len() && board.seen().down.is_empty());

    for operation in ["resume_agents", "press_pad_key"] {
        assert_eq!(agent.refusal(operation, json!({}))["code"], "PERMISSION_DENIED");
    }
    daemon.restart();
    assert_eq!(agent.refusal("type_text", json!({"text": "more"}))["details"]["reason"], "halted");
    assert_eq!(board.seen().text, text[..typed]);
}

#[test]
fn the_commands_halt_a_drag_and_the_halt_outlives_a_crash() {
    let daemon = Home::new().start();
    let mut events = daemon.events();
    let agent = daemon.agent();
    let drag = json!({"from_x": 1, "from_y": 2, "to_x": 300, "to_y": 2, "move_ms": 5000});
    let steps = json!({"steps": vec![json!({"operation": "drag", "params": drag}); 20]});
    scope(|threads| {
        threads.spawn(|| {
            assert_eq!(agent.refusal("run_sequence", steps)["details"]["reason"], "halted")
        });
        assert_eq!(events.inputs(2), ["move to (1, 2)", "press left button"]);
        assert!(daemon.home.run(&["halt"]).ok);
        events.through(|event| event["input"] == "release left button");
    });
    until("the saved halt", || daemon.home.read("halt.json").contains("true"));
    let daemon = daemon.end(Signal::KILL).start();
    assert!(daemon.home.run(&["status"]).out.contains("halted"));
    assert!(daemon.home.run(&["resume"]).ok);
    daemon.agent().did("press_key", chord("a"));
}

#[test]
fn an_agent_waits_while_the_person_holds_a_modifier_on_the_pad() {
    let mut daemon = Home::with_config("keys = { K3 = 'x', K4 = 'shift' }").start();
    let mut events = daemon.events();
    let agent = daemon.agent();
    daemon.hold(&[4]);
    assert_eq!(events.inputs(1), ["press shift"]);
    scope(|threads| {
        threads.spawn(|| agent.did("press_key", chord("a")));
        await_helm(&daemon, "holder", "test agent");
        daemon.hold(&[4, 3]);
        daemon.hold(&[]);
    });
    assert_eq!(events.inputs(5), ["press x", "release x", "release shift", "press a", "release a"]);
}

#[test]
fn an_agent_waits_while_an_approval_is_open_and_k8_only_denies_it() {
    let mut daemon = Home::new().start();
    let mut events = daemon.events();
    let agent = daemon.agent();
    let binding = json!({"binding": {"cw": {"run": ["true"]}}});
    assert_eq!(
        agent.call("update", "set_wheel_binding", binding)["error"]["code"],
        "CONFIRMATION_REQUIRED"
    );
    scope(|threads| {
        threads.spawn(|| agent.did("press_key", chord("a")));
        await_helm(&daemon, "armed", true);
        daemon.tap(8);
    });
    assert_eq!(events.next("approval_result")["verdict"], "denied");
    assert_eq!(events.inputs(1), ["press a"]);

    assert_eq!(agent.http("DELETE", "").status, 204);
    assert_eq!(daemon.get("get_status")["helm"]["armed"], false);
}

#[test]
fn the_halt_key_can_be_another_but_not_the_one_that_approves() {
    let mut daemon = Home::with_config("helm.halt_key = 'k3'").start();
    daemon.agent().did("press_key", chord("a"));
    daemon.tap(3);
    await_helm(&daemon, "halted", true);
    daemon.home.write("other.toml", "helm.halt_key = 'K7'");
    assert!(
        daemon.home.run(&["check", "other.toml"]).err.contains("K7 would both approve and halt")
    );
}

#[test]
fn an_agents_modifier_is_lifted_once_for_its_text_and_for_good_for_the_persons_key() {
    let mut daemon = Home::with_config("keys.K3 = 'z'").start();
    let mut events = daemon.events();
    let agent = daemon.agent();
    agent.did("key_down", chord("alt"));
    agent.did("type_text", json!({"text": "ab"}));
    assert_eq!(
        events.inputs(5),
        ["press alt", "release alt", "type \"a\"", "type \"b\"", "press alt"]
    );
    daemon.tap(3);
    assert_eq!(events.inputs(3), ["release alt", "press z", "release z"]);
    assert_eq!(agent.refusal("click", json!({}))["details"]["reason"], "holds_lost");
    agent.did("click", json!({}));
}

#[test]
fn an_agent_cannot_be_rid_of_the_halt_key_by_releasing_the_pad() {
    let daemon = Home::new().start();
    let agent = daemon.agent();
    assert_eq!(agent.call("delete", "release_device", json!({}))["success"], true);
    agent.did("press_key", chord("a"));
    until("the pad", || daemon.get("is_device_open")["state"] == "connected");
    assert_eq!(
        agent.call("delete", "release_device", json!({}))["error"]["code"],
        "PERMISSION_DENIED"
    );
}
