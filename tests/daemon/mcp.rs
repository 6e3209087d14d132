//! MCP-AQL over streamable HTTP.

use serde_json::{Value, json};

use crate::common::Home;
use crate::common::mcp::{envelope_of, tool_call};

fn names(list: &[Value]) -> Vec<&str> {
    list.iter().map(|each| each["name"].as_str().unwrap()).collect()
}

#[test]
fn each_revision_with_sessions_carries_on_after_a_restart() {
    let mut daemon = Home::new().start();
    let agents = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]
        .map(|it| daemon.agent_on("/mcp", it));
    agents[0].call("update", "set_current_layer", json!({"layer": 2}));
    assert!(agents[0].http("DELETE", "").status < 300);
    daemon.restart();
    for agent in &agents[1..] {
        assert_eq!(agent.call("read", "get_current_layer", json!({}))["data"]["layer"], 2);
    }
    assert_eq!(agents[0].post(&tool_call(1, "mcpaql_read", json!({}))).status, 404);
}

#[test]
fn the_mode_belongs_to_the_connection() {
    let daemon = Home::new().start();
    let single = daemon.agent_on("/mcp?mode=single", "2025-11-25");
    let semantic = daemon.agent();
    assert_eq!(names(&single.tools()), ["mcp_aql"]);
    let tools = semantic.tools();
    assert_eq!(
        names(&tools),
        ["mcpaql_create", "mcpaql_read", "mcpaql_update", "mcpaql_delete", "mcpaql_execute"]
    );
    for tool in &tools {
        assert!(tool["description"].as_str().unwrap().contains("introspect"));
        assert_eq!(tool["annotations"]["readOnlyHint"], tool["name"] == "mcpaql_read");
    }
    assert_eq!(
        single.tool("mcp_aql", json!({"operation": "set_wheel_value", "value": 4}))["data"]["value"],
        4
    );
    assert_eq!(semantic.send(&tool_call(1, "mcp_aql", json!({})))["error"]["code"], -32602);

    let mut home = Home::new();
    home.env.push(("MCP_AQL_ENDPOINT_MODE", "all".into()));
    assert_eq!(home.start().agent().tools().len(), 6);
}

#[test]
fn introspection_tells_the_truth_about_every_operation() {
    let daemon = Home::new().start();
    let agent = daemon.agent();
    let ask = |question| agent.call("read", "introspect", question)["data"].take();
    let list = ask(json!({"query": "operations"}));
    assert_eq!(list["_protocol"]["conformance"], "level-2");
    let types = ask(json!({"query": "types"}));
    for name in names(list["operations"].as_array().unwrap()) {
        let details = &ask(json!({"query": "operations", "name": name}))["operation"];
        assert!(types["types"].as_array().unwrap().contains(&details["returns"]), "{name}");
        let call = |params| {
            agent.tool(
                details["mcpTool"].as_str().unwrap(),
                json!({"operation": name, "params": params}),
            )
        };
        let parameters = details["parameters"].as_array().unwrap();
        assert!(parameters.iter().all(|each| each["description"].is_string()), "{name}");
        assert_eq!(
            call(json!({"bogus": 1}))["error"]["details"]["valid_params"],
            json!(names(parameters))
        );
        if let Some(required) = parameters.iter().find(|each| each["required"] == true) {
            assert_eq!(call(json!({}))["error"]["details"]["param_name"], required["name"]);
        }
    }
    assert_eq!(ask(json!({"query": "operations", "name": "nothing"})), json!({"operation": null}));
    assert_eq!(ask(json!({"query": "types", "name": "TracedTurn"})), json!({"type": null}));
    assert_eq!(
        ask(json!({"query": "types", "name": "ConnectionState"}))["type"]["values"][0],
        "connected"
    );
}

#[test]
fn each_mistake_has_its_code_and_changes_nothing() {
    let daemon = Home::new().start();
    let agent = daemon.agent();
    let deep = (0..40).fold(json!(1), |inner, _| json!([inner]));
    let layer = |params| json!({"operation": "set_current_layer", "params": params});
    let note = |payload| json!({"operation": "post_annotation", "payload": payload});
    for (arguments, code, mention, is_error) in [
        (json!({}), "VALIDATION_MISSING_PARAM", "operation", false),
        (
            json!({"operation": "set_current_layr"}),
            "NOT_FOUND_OPERATION",
            "set_current_layer",
            false,
        ),
        (
            json!({"operation": "get_wheel_value"}),
            "VALIDATION_ENDPOINT_MISMATCH",
            "mcpaql_read",
            true,
        ),
        (layer(json!({"input": {}})), "VALIDATION_MISSING_PARAM", "layer", false),
        (layer(json!({"layer": 2.5})), "VALIDATION_INVALID_TYPE", "integer", false),
        (layer(json!({"layer": 0})), "VALIDATION_INVALID_VALUE", "layer", false),
        (layer(json!({"layer": 2, "lair": 1})), "VALIDATION_UNKNOWN_PARAM", "lair", true),
        (layer(json!({"input": {"layer": 2, "x": 1}})), "VALIDATION_UNKNOWN_FIELD", "`x`", true),
        (layer(json!({"layer": 2, "fields": ["nope"]})), "VALIDATION_INVALID_VALUE", "nope", false),
        (
            json!({"operation": "set_wheel_value", "value": "NaN"}),
            "VALIDATION_INVALID_TYPE",
            "value",
            false,
        ),
        (
            json!({"operation": "set_wheel_value", "value": 1e300}),
            "VALIDATION_INVALID_VALUE",
            "value",
            false,
        ),
        (
            json!({"operation": "set_wheel_binding", "binding": {}}),
            "VALIDATION_INVALID_VALUE",
            "cw",
            false,
        ),
        (
            json!({"operation": "set_wheel_binding", "binding": {"cw": "zz"}}),
            "VALIDATION_INVALID_VALUE",
            "binding.cw",
            false,
        ),
        (note(json!("a\0")), "VALIDATION_INVALID_ENCODING", "NUL", true),
        (note(deep), "VALIDATION_PAYLOAD_TOO_LARGE", "32", true),
        (note(json!("x".repeat(40_000))), "VALIDATION_PAYLOAD_TOO_LARGE", "32 KiB", true),
        (json!({"operations": []}), "VALIDATION_INVALID_VALUE", "empty", false),
        (
            json!({"operations": [{}], "operation": "x"}),
            "VALIDATION_UNKNOWN_PARAM",
            "operation",
            true,
        ),
    ] {
        let response = agent.send(&tool_call(1, "mcpaql_update", arguments));
        let error = &envelope_of(&response)["error"];
        let message = error["message"].as_str().unwrap();
        assert_eq!(
            (&error["code"], &response["result"]["isError"]),
            (&json!(code), &json!(is_error)),
            "{message}"
        );
        // MCP-AQL's checker takes "at " for a leaked stack trace.
        assert!(message.contains(mention) && !message.contains("at "), "{message}");
    }
    assert_eq!(daemon.get("get_recent_events")["count"], 0);
}

#[test]
fn params_win_over_the_top_level_and_underscores_are_exempt() {
    let daemon = Home::new().start();
    let arguments =
        json!({"operation": "set_current_layer", "layer": 2, "params": {"layer": "3"}, "_id": 1});
    let data = daemon.agent().tool("mcpaql_update", arguments)["data"].take();
    assert_eq!(data, json!({"layer": 3, "previous": 1, "changed": true}));
    assert_eq!(
        daemon.call("set_current_layer", json!({"layer": 3})),
        json!({"layer": 3, "changed": false})
    );
}

#[test]
fn input_merges_into_the_binding_and_flat_parameters_replace_it() {
    let daemon = Home::new().start();
    let set = |params| daemon.call("set_wheel_binding", params)["binding"].take();
    set(json!({"binding": {"label": "L", "cw": {"mac_code": 6}, "ccw": {"scroll": "up"}}}));
    let merged = set(
        json!({"input": {"binding": {"label": null, "cw": {"chord": "b"}, "ccw": {"lines": 2}}}}),
    );
    assert_eq!(merged, json!({"cw": {"chord": "b"}, "ccw": {"scroll": "up", "lines": 2}}));
    assert_eq!(set(json!({"input": {}})), merged);
    assert_eq!(set(json!({"input": {"binding": null}})), Value::Null);
    set(json!({"binding": merged}));
    assert_eq!(set(json!({"binding": {"cw": "c"}})), json!({"cw": "c"}));
    assert_eq!(set(json!({})), Value::Null);
}

#[test]
fn fields_cut_a_result_down() {
    let daemon = Home::new().start();
    daemon.call("set_current_layer", json!({"layer": 2}));
    assert_eq!(daemon.call("get_current_layer", json!({"fields": "minimal"})), json!({"layer": 2}));
    let cut = daemon.call("get_recent_events", json!({"fields": ["count", "events.kind"]}));
    assert_eq!(cut, json!({"events": [{"kind": "layer_change"}], "count": 1}));
}

#[test]
fn a_batch_goes_on_after_a_failure_and_halts_for_the_person() {
    let daemon = Home::new().start();
    let reply = daemon.agent().tool(
        "mcpaql_update",
        json!({"operations": [
            {"operation": "release_device"},
            {"operation": "set_wheel_value", "params": {"value": 5}},
            {"operation": "set_wheel_binding", "params": {"binding": {"cw": {"command": "ls"}}}},
            {"operation": "reset_wheel_value"},
        ]}),
    );
    assert_eq!(
        reply["summary"],
        json!({"total": 4, "succeeded": 1, "failed": 1, "halted": 1, "pending": 1})
    );
    assert_eq!(reply["results"][0]["result"]["error"]["code"], "VALIDATION_ENDPOINT_MISMATCH");
    assert_eq!(reply["halted_at"]["index"], 2);
    assert_eq!(daemon.get("get_wheel_value")["value"], 5);
}

#[test]
fn an_answer_is_bounded_however_much_a_batch_asks_for() {
    let daemon = Home::new().start();
    for _ in 0..150 {
        daemon.call("post_annotation", json!({"payload": "x".repeat(32_000)}));
    }
    let read = json!({"operation": "get_recent_events", "params": {"limit": 1000}});
    let answer = daemon.agent().tool("mcpaql_read", json!({"operations": vec![read; 100]}));
    assert!(answer.to_string().len() < 10 << 20);
    assert_eq!(answer["results"][2]["result"]["error"]["code"], "VALIDATION_PAYLOAD_TOO_LARGE");
}

#[test]
fn a_call_that_a_restart_cuts_off_gets_an_error() {
    let mut daemon = Home::new().start();
    let agent = daemon.agent();
    let wait = json!({"operation": "wait_for_button_press"});
    let call = std::thread::spawn(move || {
        agent.send(&crate::common::mcp::tool_call(1, "mcpaql_read", wait))
    });
    crate::common::until("the waiter", || {
        daemon.get("is_device_open")["pending_press_waiters"] == 1
    });
    daemon.restart();
    assert!(call.join().unwrap()["error"]["message"].as_str().unwrap().contains("went away"));
}

#[test]
fn objects_and_arrays_are_taken_as_strings_of_json_and_text_stays_text() {
    let daemon = Home::new().start();
    let agent = daemon.agent();
    let mut events = daemon.events();
    let succeeds = |tool: &str, arguments: Value| {
        let reply = agent.send(&crate::common::mcp::tool_call(7, tool, arguments));
        let envelope = crate::common::mcp::envelope_of(&reply);
        assert!(envelope["success"] == true && envelope["summary"]["failed"] != 1, "{envelope}");
    };
    let typing =
        |text: &str| json!({"operation": "type_text", "params": json!({"text": text}).to_string()});
    succeeds("mcpaql_execute", typing("["));
    succeeds("mcpaql_execute", json!({"operations": json!([typing("[]")]).to_string()}));
    succeeds(
        "mcpaql_execute",
        json!({"operation": "run_sequence", "steps": json!([typing("{}")]).to_string()}),
    );
    assert_eq!(events.inputs(5).concat().replace("type ", "").replace('"', ""), "[[]{}");

    let params = json!({"key": "K3", "action": r#"{"scroll": "up"}"#}).to_string();
    succeeds("mcpaql_update", json!({"operation": "set_key_binding", "params": params}));
    assert_eq!(daemon.get("get_keymap")["keys"]["K3"], json!({"scroll": "up"}));

    let ops = json!([{"type": "type", "text": "a"}]).to_string();
    let reply = daemon.clawtouch("mock=true").tool("hid.batch", json!({"ops": ops}));
    assert!(reply.to_string().contains(r#""ok":true"#), "{reply}");
}

#[test]
fn an_operations_details_have_only_the_fields_that_the_specification_allows() {
    let daemon = Home::new().start();
    let agent = daemon.agent();
    let introspect = |params| agent.call("read", "introspect", params)["data"].take();
    for listed in introspect(json!({"query": "operations"}))["operations"].as_array().unwrap() {
        let details =
            introspect(json!({"query": "operations", "name": listed["name"]}))["operation"].take();
        let fields: Vec<&str> = details.as_object().unwrap().keys().map(String::as_str).collect();
        assert_eq!(
            fields.join(" "),
            "name semantic_category endpoint description mcpTool permissions parameters returns"
        );
    }
}
