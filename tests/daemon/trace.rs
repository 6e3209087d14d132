//! What turns the trace on, what it holds, and its summary.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::common::Home;

fn folder_of(result: &Value) -> Option<PathBuf> {
    result["trace"]["folder"].as_str().map(PathBuf::from)
}

#[test]
fn an_agent_can_turn_it_on_but_not_off_and_the_config_outranks_the_environment() {
    for (variable, config, request, expected) in [
        ("", "version = 1", None, false),
        ("On", "version = 1", None, true),
        ("1", "trace.enabled = false", None, false),
        ("0", "trace.enabled = false", Some(true), true),
        ("", "trace.enabled = true", Some(false), true),
    ] {
        let mut home = Home::with_config(config);
        home.env.push(("COMPUTER_USE_TRACE", variable.into()));
        let daemon = home.start();
        let done = daemon.agent().did("press_key", json!({"chord": "f5", "trace": request}));
        assert_eq!(
            [folder_of(&done).is_some(), daemon.home.path("traces").exists()],
            [expected; 2],
            "{variable} {config}"
        );
    }
}

#[test]
fn each_call_leaves_masked_evidence_inside_the_folder_and_the_summary_counts_it() {
    let daemon = Home::with_config("trace.enabled = true").start();
    let agent = daemon.agent();
    let ids = json!({"session": "../..", "turn": "/etc"});
    let typed =
        folder_of(&agent.did("type_text", json!({"text": "hunter2", "trace": ids}))).unwrap();
    assert_eq!(typed.parent().unwrap(), daemon.home.path("traces/-----/-etc"));
    let refused =
        folder_of(&agent.refusal("press_key", json!({"chord": "nope"}))["details"]).unwrap();
    for (folder, answer) in [(&typed, "response.json"), (&refused, "error.json")] {
        for file in ["request.json", "evidence.json", answer] {
            assert!(!std::fs::read_to_string(folder.join(file)).unwrap().contains("hunter"));
        }
    }
    agent.did("end_turn", json!({}));
    let later = folder_of(&agent.did("press_key", json!({"chord": "f5"}))).unwrap();
    assert_ne!(later.parent(), refused.parent());

    let summary: Value = serde_json::from_str(&daemon.home.run(&["trace", "summary"]).out).unwrap();
    let keys = &summary["byAction"]["press_key"];
    assert_eq!(
        json!([summary["totalActions"], keys["count"], keys["errorRate"]]),
        json!([4, 2, 0.5])
    );
}

#[test]
fn the_person_deletes_a_trace() {
    let daemon = Home::with_config("trace.enabled = true").start();
    let elsewhere = json!({"folder": daemon.home.path("elsewhere")});
    let done = daemon.agent().did("press_key", json!({"chord": "f5", "trace": elsewhere}));
    let turn = daemon.get("list_traces")["turns"][0].take();
    let which = json!({"session": turn["session"], "turn": turn["turn"]});
    assert_eq!(daemon.call("delete_trace", which)["actions"], 1);
    assert!(!folder_of(&done).unwrap().exists());
}
