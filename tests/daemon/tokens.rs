//! `padhelm token`.

use serde_json::json;

use crate::common::Home;

#[test]
fn a_minted_token_is_an_agent_with_its_scopes_until_it_is_revoked() {
    let mut daemon = Home::new().start();
    let token = daemon.home.run(&["token", "mint", "ci", "--scopes", "Observe,control"]).out;
    let bearer = format!("Bearer {}", token.trim());
    daemon.restart();
    assert!(daemon.home.run(&["token", "list"]).out.contains("observe,control"));
    assert!(!daemon.home.read("clients.json").contains(token.trim()));
    assert!(daemon.home.run(&["token", "mint", "CI"]).err.contains("there is a token"));

    let post = |operation| {
        daemon.request("POST", &format!("/ops/{operation}"), &[("authorization", &bearer)], "{}")
    };
    assert_eq!(post("get_status").json()["success"], true);
    for operation in
        ["click", "reset_wheel_value", "resume_agents", "create_token", "create_hud_link"]
    {
        assert_eq!(post(operation).json()["error"]["code"], "PERMISSION_DENIED", "{operation}");
    }

    let mut socket = daemon.open_socket("/events", &[("authorization", &bearer)]).unwrap();
    assert!(daemon.home.run(&["token", "revoke", "ci"]).ok);
    assert_eq!(std::iter::repeat_with(|| socket.receive()).find_map(Result::err), Some(4401));
    assert_eq!(post("get_status").status, 401);
    assert!(!daemon.home.run(&["token", "revoke", "ci"]).ok);
}

#[test]
fn revoking_ends_the_action_that_the_token_has_running() {
    let daemon = Home::new().start();
    let bearer = format!(
        "Bearer {}",
        daemon.call("create_token", json!({"name": "a"}))["token"].as_str().unwrap()
    );
    let agent = daemon.agent_with("/mcp", &bearer);
    let mut events = daemon.events();
    let holding = std::thread::spawn(move || {
        agent.refusal("hold_key", json!({"chord": "a", "duration_ms": 10_000}))
    });
    assert_eq!(events.inputs(1), ["press a"]);
    daemon.call("revoke_token", json!({"name": "a"}));
    assert_eq!(holding.join().unwrap()["code"], "TOKEN_INVALID");
    assert_eq!(events.inputs(1), ["release a"]);
}

#[test]
fn a_new_owners_token_ends_all_that_the_old_one_made() {
    let daemon = Home::new().start();
    daemon.call("create_token", json!({"name": "a"}));
    let home = daemon.end(rustix::process::Signal::TERM);
    std::fs::remove_file(home.path("token")).unwrap();
    assert_eq!(home.start().get("list_tokens")["tokens"], json!([]));
}
