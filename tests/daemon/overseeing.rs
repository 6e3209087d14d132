//! What the person sees of agents, and how one is cut off.

use serde_json::{Value, json};

use crate::common::bridge::Bridge;
use crate::common::socket::Socket;
use crate::common::{Home, until};

fn agents(events: &mut Socket, count: usize) -> Vec<Value> {
    let is_it = |it: &Value| it["agents"].as_array().is_some_and(|all| all.len() == count);
    events.through(is_it).pop().unwrap()["agents"].as_array().unwrap().clone()
}

#[test]
fn agents_are_listed_while_they_are_connected_and_their_actions_told_without_the_text() {
    let daemon = Home::new().start();
    let mut events = daemon.events();
    let agent = daemon.agent();
    let id = agents(&mut events, 1)[0]["id"].clone();
    let bridge = Bridge::ready(&daemon.home, &[]);
    agents(&mut events, 2);
    drop(bridge);
    assert_eq!(agents(&mut events, 1)[0]["id"], id);

    agent.did("type_text", json!({"text": "hunter2"}));
    agent.call("read", "get_status", json!({}));
    agent.refusal("press_key", json!({"chord": "ctrl+nope"}));
    let actions = daemon.get("list_agent_actions")["actions"].take();
    let told: Vec<_> = actions
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["summary"], it["ok"], it["agent_id"]]))
        .collect();
    assert_eq!(
        told,
        [
            json!(["checked that it could type 7 characters", true, id]),
            json!(["tried to press ctrl+nope", false, id])
        ]
    );
    assert_eq!(daemon.get("get_status")["helm"]["holder_id"], id);
}

#[test]
fn a_revoked_agent_lets_go_and_stays_out_and_the_others_go_on() {
    let daemon = Home::new().start();
    let mut events = daemon.events();
    let agent = daemon.agent();
    let id = agents(&mut events, 1)[0]["id"].clone();
    let other_window = daemon.agent();
    agents(&mut events, 2);
    agent.did("key_down", json!({"chord": "shift"}));
    daemon.call("revoke_agent", json!({"id": id}));
    assert_eq!(events.inputs(2), ["press shift", "release shift"]);
    assert_eq!(agent.refusal("press_key", json!({"chord": "a"}))["code"], "TOKEN_INVALID");
    other_window.did("press_key", json!({"chord": "b"}));
    assert_eq!(agent.call("delete", "revoke_agent", json!({"id": id}))["success"], false);
}

#[test]
fn revoking_an_agent_ends_its_minted_token() {
    let daemon = Home::new().start();
    let token = daemon.call("create_token", json!({"name": "remote"}))["token"].take();
    let mut events = daemon.events();
    let agent = daemon.agent_with("/mcp", &format!("Bearer {}", token.as_str().unwrap()));
    let listed = agents(&mut events, 1).remove(0);
    assert_eq!(daemon.call("revoke_agent", json!({"id": listed["id"]}))["token"], "remote");
    assert_eq!(
        (agent.http("POST", "{}").status, daemon.get("list_tokens")["tokens"].take()),
        (401, json!([]))
    );
    agents(&mut events, 0);
}

#[test]
fn a_traced_turn_is_read_back_and_no_name_leads_out_of_the_traces() {
    let daemon = Home::new().start();
    daemon.call("set_tracing", json!({"enabled": true}));
    until("tracing", || daemon.get("list_traces")["enabled"] == true);
    let agent = daemon.agent();
    let folder = agent.did("type_text", json!({"text": "hunter2"}))["trace"]["folder"].take();
    agent.refusal("press_key", json!({"chord": "nope"}));
    let turn = daemon.get("list_traces")["turns"][0].take();
    assert_eq!((&turn["actions"], &turn["failures"]), (&json!(2), &json!(1)));
    let mut which = json!({"session": turn["session"], "turn": turn["turn"]});
    let actions = daemon.call("get_trace", which.clone())["actions"].take();
    assert_eq!(
        [&actions[0]["summary"], &actions[1]["summary"]],
        ["checked that it could type text", "tried to press •••"]
    );

    std::fs::write(format!("{}/before.jpg", folder.as_str().unwrap()), "abc").unwrap();
    daemon.home.write("outside.jpg", "abc");
    which["action"] = actions[0]["id"].clone();
    which["picture"] = json!("before");
    assert_eq!(daemon.call("get_trace_picture", which.clone())["image"]["data"], "YWJj");
    which["picture"] = json!("../../../../outside");
    assert_eq!(daemon.envelope("get_trace_picture", which)["error"]["code"], "NOT_FOUND_RESOURCE");
}

#[test]
fn a_picked_key_does_not_run_its_binding_and_the_next_press_does() {
    let mut daemon = Home::with_config("[keys]\nK3 = 'a'\nK4 = 'b'").start();
    let port = daemon.port;
    let bearer = daemon.bearer();
    let mut events = daemon.events();
    let pick = move || {
        crate::common::request(
            port,
            "POST",
            "/ops/pick_pad_control",
            &[("authorization", &bearer)],
            "{}",
        )
    };
    let picking = std::thread::spawn(pick);
    let mut presses = 0;
    let mut inputs = daemon.events();
    while !picking.is_finished() {
        daemon.tap(3);
        events.next("button_release");
        presses += 1;
    }
    assert_eq!(picking.join().unwrap().unwrap().json()["data"]["control"], "K3");
    daemon.tap(4);
    let typed =
        std::iter::repeat_with(|| inputs.inputs(1).remove(0)).take_while(|it| it != "press b");
    assert_eq!(typed.filter(|it| it == "press a").count(), presses - 1);
}
