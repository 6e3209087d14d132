//! The events socket and the ring.

use serde_json::{Value, json};

use crate::common::{Home, report, until};

fn kinds(events: &[Value]) -> Vec<&str> {
    events.iter().map(|event| event["kind"].as_str().unwrap()).collect()
}

#[test]
fn a_new_client_is_told_the_state_in_the_adapters_order() {
    let mut daemon = Home::new().start();
    daemon.call("set_wheel_value", json!({"value": 2.5}));
    daemon.call("post_annotation", json!({"payload": {"text": "hello"}}));
    daemon.hold(&[11]);
    until("the hold", || daemon.get("get_button_state")["held"] == json!(["K11"]));
    let mut socket = daemon.events();
    let snapshot: Vec<Value> = (0..6).map(|_| socket.receive().unwrap()).collect();
    let expected = [
        "layer_change",
        "wheel_state",
        "wheel_binding_change",
        "annotation",
        "device_state",
        "keys_held",
    ];
    assert_eq!(kinds(&snapshot), expected);
    assert!(snapshot.iter().all(|event| event["source"] == "snapshot" && event["ts"].is_u64()));
    assert_eq!((&snapshot[1]["value"], &snapshot[5]["held"]), (&json!(2.5), &json!(["K11"])));

    daemon.call("post_annotation", json!({}));
    let mut socket = daemon.events();
    assert_eq!((0..4).map(|_| socket.receive().unwrap()).last().unwrap()["kind"], "device_state");
}

#[test]
fn a_release_is_not_lost_beside_a_press_or_a_tick() {
    let mut daemon =
        Home::with_config("keys.K2 = { do = 'next_layer' }\nlayers = [{}, {}]").start();
    daemon.get("get_device_info");
    let mut socket = daemon.events();
    daemon.hold(&[3, 6]);
    daemon.hold(&[9]);
    daemon.play(&report(&[2], 2));
    let events = socket.through(|event| event["kind"] == "layer_change");
    let expected = [
        "button_press",
        "button_release",
        "button_press",
        "button_release",
        "wheel",
        "wheel_state",
        "layer_change",
    ];
    assert_eq!(kinds(&events), expected);
    assert_eq!(events[1]["released_primary_bits"], json!([2, 5]));
    assert_eq!(events[4]["raw_hex"], "02 f0 02 00 00 00 00 02 00 00 00 00");
    assert_eq!(
        (&events[4]["wheel_direction"], &events[4]["new_primary_bits"]),
        (&json!("ccw"), &json!([1]))
    );

    let recent = daemon.call("get_recent_events", json!({"limit": "2"}));
    assert_eq!(recent, json!({"events": events[5..], "count": 2, "total_in_buffer": 7}));
}

#[test]
fn a_stalled_client_is_dropped_and_the_other_misses_nothing() {
    let daemon = Home::new().start();
    let _stalled = daemon.events();
    let mut reader = daemon.events();
    let mut sent = 0;
    while daemon.get("get_hud_url")["connected_clients"] == 2 {
        daemon.call("post_annotation", json!({"payload": [sent, "x".repeat(30_000)]}));
        assert_eq!(reader.next("annotation")["payload"][0], sent);
        sent += 1;
        assert!(sent < 5000, "the stalled client was never dropped");
    }
    daemon.call("reset_wheel_value", json!({}));
    assert_eq!(reader.next("wheel_state")["source"], "mcp:reset");
}
