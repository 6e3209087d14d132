//! `padhelm mcp`.

use std::io::Read;

use serde_json::{Value, json};

use crate::common::bridge::Bridge;
use crate::common::mcp::{envelope_of, initialize, tool_call};
use crate::common::{Daemon, Home, until};

fn read_call(id: u64, operation: &str) -> Value {
    tool_call(id, "mcpaql_read", json!({"operation": operation}))
}

fn expect_waiters(daemon: &Daemon, count: u64) {
    until("the waiters", || daemon.get("is_device_open")["pending_press_waiters"] == count);
}

#[test]
fn malformed_input_is_answered_and_ends_nothing() {
    let daemon = Home::new().start();
    let mut bridge = Bridge::ready(&daemon.home, &[]);
    let long = "x".repeat(2 << 20);
    for (line, code) in [
        (&b"{not json"[..], -32700),
        (b"\xff\xfe", -32700),
        (long.as_bytes(), -32700),
        (b"null", -32600),
        (b"[]", -32600),
        (br#"{"id":3,"method":"ping"}"#, -32600),
        (br#"{"jsonrpc":"2.0","id":4,"method":"no/such"}"#, -32601),
    ] {
        bridge.write(&[line, b"\r\n"].concat());
        assert_eq!(bridge.read()["error"]["code"], code);
    }
    assert_eq!(envelope_of(&bridge.ask(&read_call(5, "get_wheel_value")))["data"]["value"], 0);
}

#[test]
fn content_length_framing_is_answered_in_kind() {
    let daemon = Home::new().start();
    let mut bridge = Bridge::start(&daemon.home, &[]);
    let message = initialize("2024-11-05").to_string();
    bridge.write(format!("Content-Length: {}\r\n\r\n{message}", message.len()).as_bytes());
    let mut body =
        vec![0; bridge.line().trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap()];
    assert_eq!(bridge.line(), "\r\n");
    bridge.output.read_exact(&mut body).unwrap();
    assert_eq!(
        serde_json::from_slice::<Value>(&body).unwrap()["result"]["serverInfo"]["name"],
        "padhelm"
    );
}

#[test]
fn it_outlives_a_restart_and_a_stop_and_repeats_no_call() {
    let mut daemon = Home::new().start();
    let mut bridge = Bridge::ready(&daemon.home, &[]);
    bridge.send(&read_call(1, "wait_for_button_press"));
    expect_waiters(&daemon, 1);
    daemon.restart();
    assert!(bridge.read()["error"]["message"].as_str().unwrap().contains("may or may not"));
    assert_eq!(
        envelope_of(&bridge.ask(&read_call(2, "is_device_open")))["data"]["pending_press_waiters"],
        0
    );

    let home = daemon.end(rustix::process::Signal::TERM);
    assert!(
        bridge.ask(&read_call(3, "get_wheel_value"))["error"]["message"]
            .as_str()
            .unwrap()
            .contains("not running")
    );
    let _daemon = home.start();
    assert_eq!(envelope_of(&bridge.ask(&read_call(4, "get_wheel_value")))["success"], true);
}

#[test]
fn a_cancelled_call_and_a_dead_bridge_are_noticed() {
    let daemon = Home::new().start();
    let mut bridge = Bridge::ready(&daemon.home, &[]);
    let wait = json!({"operation": "wait_for_button_press", "timeout_ms": 600_000});
    (1..=2).for_each(|id| bridge.send(&tool_call(id, "mcpaql_read", wait.clone())));
    expect_waiters(&daemon, 2);
    bridge.send(
        &json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}),
    );
    expect_waiters(&daemon, 1);
    drop(bridge);
    expect_waiters(&daemon, 0);
}

#[test]
fn it_answers_what_was_asked_and_ends_with_its_input() {
    let mut daemon = Home::new().start();
    daemon.home.env.push(("MCP_AQL_ENDPOINT_MODE", "single".into()));
    let mut bridge = Bridge::ready(&daemon.home, &[]);
    bridge.send(&json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}));
    drop(bridge.process.0.stdin.take());
    assert_eq!(bridge.read()["result"]["tools"][0]["name"], "mcp_aql");
    assert!(bridge.process.exit_status().success());
}
