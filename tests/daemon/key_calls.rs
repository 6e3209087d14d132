//! A key that is bound to an operation calls it as the person.

use serde_json::json;

use crate::common::{Home, until};

#[test]
fn a_key_calls_any_operation_with_its_parameters() {
    let mut daemon = Home::with_config(
        "keys.K3 = { call = 'halt_agents' }
         keys.K4 = { call = 'resume_agents' }
         keys.K5 = { steps = [{ call = 'post_annotation', params = { payload = 'Back soon' } }, 'f5'] }",
    )
    .start();
    let mut events = daemon.events();
    daemon.tap(5);
    let posted = events.next("annotation");
    assert_eq!(json!([posted["payload"], posted["source"]]), json!(["Back soon", "K5"]));
    assert_eq!(events.inputs(2), ["press f5", "release f5"]);
    for (key, halted) in [(3, true), (4, false)] {
        daemon.tap(key);
        until("the call", || daemon.get("get_status")["helm"]["halted"] == halted);
    }
}

#[test]
fn a_call_that_fails_is_reported_with_its_key() {
    let config = "keys.K3 = { call = 'revoke_agent', params = { id = 'nobody' } }";
    let mut daemon = Home::with_config(config).start();
    let mut events = daemon.events();
    daemon.tap(3);
    let failed = events.next("action_failed");
    assert_eq!(failed["control"], "K3");
    assert!(failed["message"].as_str().unwrap().contains("no such agent"), "{failed}");
}

#[test]
fn a_wrong_call_is_refused_when_the_config_is_read() {
    for (binding, named) in [
        ("{ call = 'tpye_text' }", "type_text"),
        ("{ call = 'type_text' }", "text"),
        ("{ call = 'approve_request' }", "a key cannot call"),
        ("{ call = 'turn_pad_wheel', params = { ticks = 1 } }", "a key cannot call"),
        ("{ call = 'type_text', params = { text = 'a', tab = true } }", "tab"),
        ("{ call = 'type_text', params = { text = 5 } }", "string"),
    ] {
        let ran = Home::with_config(&format!("keys.K3 = {binding}")).run(&["check"]);
        let message = ran.err.replace(binding, "");
        assert!(!ran.ok && message.contains(named), "{binding}: {ran:?}");
    }
}

#[test]
fn an_agent_needs_approval_to_bind_a_call_and_cannot_bind_the_persons_own() {
    let daemon = Home::new().start();
    let agent = daemon.agent();
    let code = |action| {
        let answer =
            agent.call("update", "set_key_binding", json!({"key": "K3", "action": action}));
        answer["error"]["code"].clone()
    };
    assert_eq!(code(json!({"call": "resume_agents"})), "PERMISSION_DENIED");
    assert_eq!(code(json!({"hold": {"steps": [{"call": "resume_agents"}]}})), "PERMISSION_DENIED");
    assert_eq!(code(json!({"call": "get_status"})), "CONFIRMATION_REQUIRED");
}

#[test]
fn a_null_in_a_list_is_refused_and_not_saved_as_something_else() {
    let daemon = Home::new().start();
    let before = daemon.home.read("config.toml");
    let call = json!({"call": "post_annotation", "params": {"payload": [null]}});
    for action in [call, json!({"run": ["echo", null]})] {
        let answer = daemon.envelope("set_key_binding", json!({"key": "K3", "action": action}));
        assert!(answer["error"]["message"].as_str().unwrap().contains("null"), "{answer}");
    }
    assert_eq!(daemon.home.read("config.toml"), before);
}

#[test]
fn an_agent_cannot_bring_the_persons_own_call_within_reach() {
    let daemon = Home::with_config(
        "keys.K3 = { call = 'resume_agents' }
         wheels.spare.cw = { call = 'resume_agents' }
         layers = [{ name = 'Draw', keys.K3 = 'b' }]",
    )
    .start();
    let agent = daemon.agent();
    for (operation, params) in [
        ("update_layer", json!({"layer": "Draw", "settings": {"wheel": "spare"}})),
        ("set_key_binding", json!({"key": "K4", "action": {"hold_wheel": "spare"}})),
        ("set_key_binding", json!({"key": "K3", "layer": "Draw", "action": null})),
    ] {
        let answer = agent.call("update", operation, params);
        assert_eq!(answer["error"]["code"], "PERMISSION_DENIED", "{answer}");
    }
    assert_eq!(
        agent.call("create", "create_layer", json!({"settings": {"name": "New"}}))["success"],
        true
    );
}
