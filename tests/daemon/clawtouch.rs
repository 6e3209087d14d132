//! The drop-in for clawtouch-mcp.

use serde_json::{Value, json};

use crate::common::board::{Board, Model};
use crate::common::bridge::Bridge;
use crate::common::mcp::tool_call;
use crate::common::{Daemon, Home};

fn start() -> (Daemon, Board) {
    Home::new().with_board(Model::quick(), "board")
}

#[track_caller]
fn assert_has(result: &Value, fields: &Value) {
    for (name, value) in fields.as_object().unwrap() {
        assert_eq!(&result[name], value, "{name} of {result}");
    }
}

#[test]
fn each_tool_does_what_the_peers_does_and_answers_in_its_fields() {
    let (daemon, board) = start();
    let client = daemon.clawtouch("ops_per_sec=1000");
    #[rustfmt::skip]
    let cases = [
        ("hid.key", json!({"key": "ctrl+C"}), json!({}), "+e0 +e1 +06 -06 -e1 -e0"),
        ("hid.key", json!({"key": "+", "modifiers": ["cmd"]}), json!({}), "+e1 +e3 +2e -2e -e3 -e1"),
        ("hid.key", json!({"key": " PageDown "}), json!({}), "+4e -4e"),
        ("hid.type", json!({"text": "a\nB"}), json!({"chars": 2}), "+04 -04 +e1 +05 -05 -e1"),
        ("hid.scroll", json!({"delta": -2}), json!({"delta": -2}), "wheel -2"),
        ("hid.move", json!({"x": 5, "y": -3, "relative": true}), json!({"x": 5, "y": -3, "relative": true}), "move 5,-3"),
        ("hid.click", json!({"x": 0, "y": 0, "relative": true, "button": "middle"}), json!({"dx": 0, "clicked": true}), "+middle -middle"),
        ("hid.key_press", json!({"key": "shift"}), json!({"key": "shift", "modifiers": [], "state": "down"}), "+e1"),
        ("hid.mouse_button_down", json!({}), json!({"button": "left", "state": "down"}), "+left"),
        ("hid.key_release", json!({}), json!({"key": "<all>", "state": "up"}), "-e1 -left"),
        ("hid.hold_key", json!({"key": "f5", "duration_ms": -4}), json!({"duration_ms": 1, "release_acked": true}), "+3e -3e"),
        ("hid.batch", json!({"ops": [{"type": "button_down"}, {"type": "button_up"}]}), json!({"count": 2, "failed_index": null}), "+left -left"),
    ];
    for (tool, arguments, fields, changes) in cases {
        let result = client.tool(tool, arguments);
        assert_has(&result, &json!({"ok": true, "simulated": null}));
        assert_has(&result, &fields);
        assert_eq!(board.take_changes(), changes, "{tool}");
    }
    let info = client.tool("device.info", json!({}));
    assert_has(&info["info"], &json!({"connected": true, "port": daemon.home.path("board")}));
}

#[test]
fn a_failed_batch_releases_its_button_and_can_go_on_past_a_mistake() {
    let (daemon, board) = start();
    let client = daemon.clawtouch("");
    let ops = json!([{"type": "button_down"}, {"type": "key", "key": "nope"}, {"type": "type", "text": "a"}]);
    let stopped = client.tool("hid.batch", json!({"ops": ops}));
    assert_has(
        &stopped,
        &json!({"ok": false, "count": 2, "failed_index": 1, "stopped_early": true, "released_all": true}),
    );
    assert_eq!(board.take_changes(), "+left -left");
    assert_has(
        &client.tool("hid.batch", json!({"ops": ops, "stop_on_error": false})),
        &json!({"count": 3}),
    );
    assert_eq!(board.take_changes(), "+left +04 -04 -left");
}

#[test]
fn loose_input_is_refused_by_name_and_sends_nothing() {
    let (daemon, board) = start();
    let mut bridge = Bridge::ready(&daemon.home, &["clawtouch", "--screen", "800x600"]);
    assert_eq!(bridge.ask(&Value::Null)["error"]["code"], -32600);
    for (tool, arguments, named) in [
        ("hid.type", json!({"text": null}), "`text`"),
        ("hid.type", json!({"text": "x".repeat(4097)}), "4096"),
        ("hid.click", json!({"x": 1, "y": 1, "relative": "false"}), "`relative`"),
        ("hid.drag", json!({"from_x": 1, "from_y": 1, "to_x": 900, "to_y": 1}), "800x600"),
        ("hid.key", json!({"key": "a", "modifiers": ["b"]}), "modifier `b`"),
        ("hid.scroll", json!({"delta": 40_000}), "`delta`"),
        ("hid.screenshot", json!({}), "unknown tool"),
    ] {
        let result = &bridge.ask(&tool_call(1, tool, arguments))["result"];
        assert!(result["isError"] == true && result.to_string().contains(named), "{result}");
    }
    assert_eq!(board.take_changes(), "");
}

#[test]
fn the_rate_limit_is_the_clients_own_and_never_blocks_a_release() {
    let (daemon, board) = start();
    let mut bridge = Bridge::ready(&daemon.home, &["clawtouch", "--ops-per-sec", "1"]);
    bridge.tool("hid.batch", json!({"ops": [{"type": "button_down"}]}));
    let mut refusals = std::iter::repeat_with(|| bridge.tool("hid.key_press", json!({"key": "a"})));
    assert!(
        refusals
            .find(|result| result["ok"] == false)
            .unwrap()
            .to_string()
            .contains("rate limit exceeded (1 ops/sec)")
    );
    assert_eq!(bridge.tool("hid.mouse_button_up", json!({}))["ok"], true);
    assert_eq!(bridge.tool("hid.key_release", json!({"key": "a"}))["ok"], true);
    assert!(board.seen().down.is_empty());
    assert_eq!(
        daemon.clawtouch("mock&ops_per_sec=1").tool("hid.key", json!({"key": "a"}))["ok"],
        true
    );
}

#[test]
fn a_mock_beside_a_real_client_says_so_and_disturbs_nothing() {
    let (daemon, board) = start();
    let real = daemon.clawtouch("");
    let mut mock = Bridge::ready(&daemon.home, &["clawtouch", "--mock"]);
    real.tool("hid.key_press", json!({"key": "a"}));
    let requests = board.seen().requests.len();
    let clicked = mock.tool("hid.click", json!({"x": 70, "y": 80}));
    assert_has(
        &clicked,
        &json!({"ok": true, "x": 70, "target_y": 80, "converged": true, "simulated": true}),
    );
    assert_has(&mock.tool("hid.release_all", json!({})), &json!({"ok": true, "simulated": true}));
    assert_eq!(mock.tool("hid.type", json!({"text": "é"}))["ok"], false);
    assert_eq!(mock.tool("device.info", json!({}))["info"]["mock"], true);
    let native = Bridge::ready(&daemon.home, &["--dry-run"])
        .tool("mcpaql_execute", json!({"operation": "click"}));
    assert_eq!(native["data"]["outcome"], "simulated");
    drop(mock);

    assert_eq!(board.seen().requests.len(), requests);
    assert_has(&real.tool("hid.key", json!({"key": "b"})), &json!({"ok": true, "simulated": null}));
    assert_eq!(board.take_changes(), "+04 +05 -05");
}

#[test]
fn a_port_must_be_the_board_that_the_daemon_holds() {
    let (daemon, board) = start();
    let key = |port: &str| {
        Bridge::ready(&daemon.home, &["clawtouch", "--port", port])
            .tool("hid.key", json!({"key": "a"}))
    };
    assert!(key("other").to_string().contains("is not the board that padhelm holds"));
    assert_eq!(
        key(daemon.home.path("board").canonicalize().unwrap().to_str().unwrap())["ok"],
        true
    );
    assert_eq!(board.seen().text, "a");
}

#[test]
fn a_client_can_have_the_port_handed_back_when_it_rests() {
    let (daemon, board) = start();
    daemon.clawtouch("idle_close_after=0.2").tool("hid.key_press", json!({"key": "a"}));
    daemon.await_board("released");
    assert_eq!(board.take_changes(), "+04 -04");
}

#[test]
fn options_choose_the_tools_and_bad_ones_are_refused() {
    let daemon = Home::new().start();
    let names = |query| {
        daemon
            .clawtouch(query)
            .tools()
            .iter()
            .map(|tool| tool["name"].to_string())
            .collect::<Vec<_>>()
    };
    assert_eq!((names("").len(), names("allow_screenshot=1").len()), (16, 18));
    assert!(names("underscore_names").iter().all(|name| !name.contains('.')));
    assert_eq!(
        daemon.clawtouch("underscore_names").tool("hid_mouse_button_up", json!({}))["ok"],
        true
    );

    for query in ["mok=1", "mock=maybe", "screen=0x5", "ops_per_sec=0", "baudrate=1200"] {
        let reply = daemon.request(
            "POST",
            &format!("/mcp/clawtouch?{query}"),
            &[("authorization", &daemon.bearer())],
            "{}",
        );
        assert_eq!(reply.status, 400, "{query}");
    }
    assert!(
        daemon.home.run(&["mcp", "clawtouch", "--baudrate", "1200"]).err.contains("bootloader")
    );
    let flags = [
        "--log-level",
        "DEBUG",
        "--screenshot-backend",
        "pillow",
        "--idle-close-after",
        "-1",
        "--baudrate",
        "9600",
    ];
    assert!(daemon.home.run(&[&["mcp", "clawtouch"], &flags[..]].concat()).ok);
}

#[test]
fn a_batch_keeps_its_place_among_calls_and_is_released_if_cancelled_in_a_pause() {
    let (daemon, board) = start();
    let mut bridge = Bridge::ready(&daemon.home, &["clawtouch"]);
    let batch = |id, ops| tool_call(id, "hid.batch", json!({"ops": ops}));
    bridge.send(&batch(
        2,
        json!([{"type": "scroll", "delta": 1, "delay_ms": 100}, {"type": "type", "text": "a"}]),
    ));
    bridge.send(&tool_call(3, "hid.type", json!({"text": "b"})));
    bridge.send(&batch(4, json!([{"type": "button_down", "delay_ms": 2000}, {"type": "type", "text": "", "delay_ms": 2000}, {"type": "key", "key": "c"}])));
    board.await_down(&["left"]);
    bridge.send(
        &json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 4}}),
    );
    board.await_down(&[]);
    assert_eq!(board.seen().text, "ab");
}
