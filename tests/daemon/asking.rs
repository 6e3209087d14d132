//! Questions for the person, and keys that are handed to agents.

use serde_json::{Value, json};

use crate::common::bridge::Bridge;
use crate::common::mcp::tool_call;
use crate::common::{Home, until};

#[test]
fn a_question_is_shown_and_only_a_press_made_after_that_answers_it() {
    let mut daemon = Home::with_config("keys = { K3 = 'a', K4 = 'b' }").start();
    let agent = daemon.agent();
    let mut events = daemon.events();
    daemon.hold(&[3]);
    assert_eq!(events.inputs(1), ["press a"]);
    let asking = std::thread::spawn(move || {
        agent.call(
            "create",
            "ask_user",
            json!({"question": "Ship <it>?", "choices": ["Now", "Later"]}),
        )
    });
    let shown = events.next("question_state")["pending"].take();
    assert_eq!(json!([shown["question"], shown["keys"]]), json!(["Ship <it>?", ["K3", "K4"]]));
    until("the notification", || daemon.home.read("notify-send").contains("K4: Later"));
    assert_eq!(daemon.envelope("approve_request", json!({}))["success"], false);
    assert_eq!(
        daemon.agent().refusal("answer_question", json!({"index": 0}))["code"],
        "PERMISSION_DENIED"
    );

    std::thread::sleep(std::time::Duration::from_millis(450));
    daemon.hold(&[]);
    daemon.tap(4);
    assert_eq!(
        asking.join().unwrap()["data"],
        json!({"outcome": "answered", "choice": "Later", "index": 1})
    );
    daemon.tap(3);
    assert_eq!(events.inputs(2), ["release a", "press a"]);
}

#[test]
fn a_question_ends_when_it_is_dismissed_runs_out_or_loses_its_asker() {
    let daemon = Home::new().start();
    let agent = daemon.agent();
    let mut events = daemon.events();
    let mut shown = || events.next("question_state")["pending"].take();
    let ask = |params: Value| agent.call("create", "ask_user", params);
    assert_eq!(
        ask(json!({"question": "?", "choices": ["a", "b", "c", "d", "e"]}))["success"],
        false
    );
    assert_eq!(
        ask(json!({"question": "?", "timeout_ms": 100}))["data"],
        json!({"outcome": "timed_out"})
    );
    assert_eq!((&shown()["choices"], shown()), (&json!(["Yes", "No"]), Value::Null));

    std::thread::scope(|threads| {
        let asking = threads.spawn(|| ask(json!({"question": "?"})));
        let id = shown()["id"].take();
        assert_eq!(
            daemon.envelope("answer_question", json!({"id": id, "index": 2}))["success"],
            false
        );
        daemon.call("answer_question", json!({"id": id}));
        assert_eq!(
            (&asking.join().unwrap()["data"]["outcome"], shown()),
            (&json!("dismissed"), Value::Null)
        );
    });

    let mut bridge = Bridge::ready(&daemon.home, &[]);
    let params = json!({"question": "?", "timeout_ms": 600_000});
    bridge.send(&tool_call(1, "mcpaql_create", json!({"operation": "ask_user", "params": params})));
    assert!(shown().is_object());
    drop(bridge);
    assert_eq!(shown(), Value::Null);
}

#[test]
fn a_handed_key_only_raises_its_event() {
    let mut daemon = Home::with_config("keys = { K3 = 'a', K4 = 'b' }").start();
    let agent = daemon.agent();
    let mut events = daemon.events();
    agent.call("update", "set_key_binding", json!({"key": "K3", "action": {"agent": "Ship it"}}));
    assert_eq!(daemon.get("get_pad_view")["layers"][0]["keys"]["K3"]["label"], "Ship it");
    let waiting = std::thread::spawn(move || {
        agent.call("read", "wait_for_agent_key", json!({"label": "Ship it"}))
    });
    until("the wait", || daemon.get("is_device_open")["pending_press_waiters"] == 1);
    daemon.tap(3);
    daemon.tap(4);
    let event = waiting.join().unwrap()["data"]["event"].take();
    assert_eq!(
        json!([event["kind"], event["pad"], event["key"]]),
        json!(["agent_key", "ack05", "K3"])
    );
    assert_eq!(events.inputs(1), ["press b"]);
}

#[test]
fn a_questions_time_starts_when_it_is_shown_and_it_stalls_no_other_agent() {
    let daemon = Home::new().start();
    let mut events = daemon.events();
    let first = daemon.agent();
    let second = daemon.agent();
    std::thread::scope(|threads| {
        threads.spawn(|| first.call("create", "ask_user", json!({"question": "First?"})));
        events.next("question_state");
        let queued = threads.spawn(|| {
            second.call("create", "ask_user", json!({"question": "Second?", "timeout_ms": 500}))
        });
        events.through(|event| event["waiting"] == 1);
        daemon.agent().did("hold_key", json!({"chord": "a", "duration_ms": 700}));
        daemon.get("answer_question");
        let shown =
            events.through(|event| event["pending"]["question"] == "Second?").pop().unwrap();
        let [from, until] =
            ["shown_at", "expires_at"].map(|name| shown["pending"][name].as_u64().unwrap());
        assert_eq!(until - from, 500);
        assert_eq!(queued.join().unwrap()["data"]["outcome"], "timed_out");
    });
}
