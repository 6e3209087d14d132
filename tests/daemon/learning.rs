//! An agent learns the operations cheaply, and what it is told is true.

use serde_json::json;

use crate::common::Home;
use crate::common::bridge::Bridge;
use crate::common::mcp::initialize;

#[test]
fn the_instructions_fit_in_what_clients_show_and_name_only_real_parameters() {
    let daemon = Home::new().start();
    let agent = daemon.agent();
    let started = Bridge::start(&daemon.home, &[]).ask(&initialize("2025-06-18"));
    let instructions = started["result"]["instructions"].as_str().unwrap();
    assert!(instructions.len() <= 2048);
    assert!(instructions.len() + json!(agent.tools()).to_string().len() <= 8000);

    let shapes = instructions.split([';', ':', '.']).filter_map(|it| it.trim().split_once(" {"));
    let shapes = Vec::from_iter(shapes.filter(|(name, _)| !name.contains(' ')));
    assert!(shapes.len() >= 20, "{shapes:?}");
    for (name, shape) in shapes {
        let asked =
            agent.call("read", "introspect", json!({"query": "operations", "names": [name]}));
        let known = asked["data"]["operations"][0]["parameters"].as_array().expect(name);
        let params = shape.split('}').next().unwrap().split(", ").filter(|it| !it.is_empty());
        for param in params.map(|it| it.trim_end_matches('?')) {
            assert!(known.iter().any(|it| it["name"] == param), "{name} has no {param}");
        }
    }
}

#[test]
fn a_wrong_call_is_shown_the_right_shape() {
    let daemon = Home::new().start();
    let agent = daemon.agent();
    let step = json!({"operation": "replace_text", "from": "a"});
    for (operation, params) in
        [("replace_text", json!({"old": "a"})), ("run_sequence", json!({"steps": [step]}))]
    {
        let message = agent.refusal(operation, params)["message"].to_string();
        assert!(
            message.contains(
                "replace_text {window?: integer|string, element?: integer, old: string, new: string"
            ),
            "{message}"
        );
    }
}

#[test]
fn a_drag_follows_its_path_with_the_modifiers_down() {
    let daemon = Home::new().start();
    let agent = daemon.agent();
    let mut events = daemon.events();
    let path = json!([[1, 2], {"x": 3, "y": 4}, [5, 6]]);
    agent.did("drag", json!({"path": path, "modifiers": ["Shift"], "move_ms": 0}));
    assert_eq!(
        events.inputs(7),
        [
            "move to (1, 2)",
            "press shift",
            "press left button",
            "move to (3, 4)",
            "move to (5, 6)",
            "release left button",
            "release shift"
        ]
    );
    for params in [
        json!({"path": [[1, 2]]}),
        json!({"path": path, "modifiers": ["a"]}),
        json!({"path": [1, 2]}),
    ] {
        assert_eq!(agent.refusal("drag", params)["code"], "VALIDATION_INVALID_VALUE");
    }
}
