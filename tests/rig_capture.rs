//! 55 seconds of a person using a real ACK05, played at their own pace into the built binary.
//!
//! The recording is by Mick Darling of the MCP-AQL project, and is not ours to ship.
//! `PADHELM_CAPTURE` names the file if it is not beside the checkout.

use std::path::PathBuf;

use crate::common::{Home, repository};
use serde_json::{Value, json};

const PRESSES: [u64; 26] =
    [8, 4, 1, 2, 5, 9, 6, 3, 7, 10, 11, 11, 9, 3, 6, 9, 3, 9, 2, 2, 2, 6, 9, 3, 7, 6];

fn capture() -> PathBuf {
    let beside = repository().join("../shared/data/ack05/raw-reports.jsonl");
    std::env::var_os("PADHELM_CAPTURE").map_or(beside, PathBuf::from)
}

#[test]
#[ignore = "tools/rig capture"]
fn a_profile_learned_from_the_capture_alone_gives_its_totals() {
    let mut home = Home::with_config("pads.learned.first = true");
    let learned = home.run(&["learn", "--from", capture().to_str().unwrap(), "--name", "learned"]);
    assert!(
        learned.out.contains("Keys: 11. Wheels: 1.") && learned.out.contains("come on a timer"),
        "{learned:?}"
    );
    home.env.push(("SHORTCUT_REMOTE_AUTO_OPEN", "0".into()));
    let mut daemon = home.start();
    let mut socket = daemon.events();
    daemon.get("get_device_info");
    for line in std::fs::read_to_string(capture()).unwrap().lines() {
        let line: Value = serde_json::from_str(line).unwrap();
        daemon.play(&serde_json::from_value::<Vec<u8>>(line["bytes"].clone()).unwrap());
    }
    // One more press marks the end.
    daemon.hold(&[1, 11]);
    let events = socket.through(|event| event["keys"] == json!(["K1", "K11"]));
    let all = |which: &str| {
        events[..events.len() - 1].iter().flat_map(|it| bits(it, which)).collect::<Vec<_>>()
    };
    assert_eq!((all("new"), all("released").len()), (PRESSES.to_vec(), 26));
    let ticks =
        ["cw", "ccw"].map(|way| events.iter().filter(|it| it["wheel_direction"] == way).count());
    assert_eq!(ticks, [93, 83]);
    assert_eq!(daemon.get("get_device_info")["pad"], "learned");
}

#[test]
#[ignore = "tools/rig capture"]
fn the_real_capture_gives_its_known_totals() {
    let mut home = Home::new();
    // Keeps the replay from starting before the socket listens.
    home.env.push(("SHORTCUT_REMOTE_AUTO_OPEN", "0".into()));
    let daemon = home.start_with(&["--dry-run", "--replay", capture().to_str().unwrap()]);
    let mut socket = daemon.events();
    daemon.get("get_device_info");

    let mut events = Vec::new();
    let mut batteries = 0;
    let mut released = 0;
    while batteries < 12 || released < 26 {
        let event = socket.through(|_| true).remove(0);
        batteries += usize::from(event["kind"] == "battery");
        released += bits(&event, "released").len();
        events.push(event);
    }

    let pressed: Vec<u64> = events.iter().flat_map(|event| bits(event, "new")).collect();
    assert_eq!((pressed, released), (PRESSES.to_vec(), 26));
    let count =
        |field: &str, value: &str| events.iter().filter(|event| event[field] == value).count();
    assert_eq!([count("wheel_direction", "cw"), count("wheel_direction", "ccw")], [93, 83]);
    assert_eq!(["layer_change", "command_request"].map(|kind| count("kind", kind)), [4, 2]);
    assert_eq!(daemon.get("get_wheel_value")["value"], 10);
    assert_eq!(daemon.get("get_current_layer")["layer"], 1);
    assert_eq!(daemon.get("get_button_state")["primary_bitmap_hex"], "0x00");
}

/// Key numbers from the adapter's two bit lists.
fn bits(event: &Value, which: &str) -> Vec<u64> {
    let list = |half: &str, first: u64| {
        let bits = event[format!("{which}_{half}_bits")].as_array().cloned().unwrap_or_default();
        bits.into_iter().map(move |bit| bit.as_u64().unwrap() + first)
    };
    list("primary", 1).chain(list("secondary", 9)).collect()
}

fn without_descriptions(schema: &Value) -> Value {
    match schema {
        Value::Object(fields) => {
            let kept = fields.iter().filter(|(name, _)| *name != "description");
            kept.map(|(name, value)| (name.clone(), without_descriptions(value))).collect()
        }
        other => other.clone(),
    }
}

#[test]
#[ignore = "tools/rig capture"]
fn the_drop_in_lists_the_peers_tools_with_the_peers_arguments() {
    let beside = repository().join("../shared/data/board/tools.json");
    let path = std::env::var_os("PADHELM_PEER_TOOLS").map_or(beside, PathBuf::from);
    let recorded: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let outline = |tools: &[Value]| -> Vec<Value> {
        tools
            .iter()
            .map(|tool| json!([tool["name"], without_descriptions(&tool["inputSchema"])]))
            .collect()
    };
    let ours = Home::new().start().clawtouch("allow_screenshot").tools();
    assert_eq!(
        outline(&ours),
        outline(recorded.get("tools").unwrap_or(&recorded).as_array().unwrap())
    );
}
