//! One form, filled in and sent in each toolkit.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::common::board::{Desk, Model};
use crate::common::desktop::{App, Session};
use crate::common::site::{Site, chromium_arguments};
use crate::common::stage::{Client, Stage, assert_has};

const SECRET: &str = "hunter2!";

/// Returns the results, in which the password must not be.
fn fill_in(agent: &Client, name: &str) -> Vec<Value> {
    let set = |line: &str, value: Value| {
        agent.did("set_value", json!({"element": agent.element("Form", line), "value": value}))
    };
    let results = vec![
        set("field 'Name'", json!("a first try")),
        set("field 'Name'", json!(name)),
        set("password", json!(SECRET)),
        set("spin", json!(42)),
        agent.did("click_target", json!({"window": "Form", "target": "the Agree checkbox"})),
        agent.did(
            "get_window_state",
            json!({"window": "Form", "detail": true, "hidden": true, "fresh": true}),
        ),
    ];
    assert_eq!((&results[1]["verified"], results[2].get("verified")), (&json!(true), None));
    assert_has(&results[4]["changes"], "'Agree' checked");
    assert!(!json!(results).to_string().contains("hunter"), "{results:?}");
    results
}

fn send(stage: &Stage, toolkit: &str, name: &str) -> (App, Vec<Value>) {
    let app = stage.form(toolkit, "Form");
    let mut results = fill_in(&stage.agent, name);
    let size = stage.agent.element("Form", "combo");
    assert_eq!(
        stage.agent.did("set_value", json!({"element": size, "value": "large"}))["verified"],
        true
    );
    let sent = stage
        .agent
        .did("click_element", json!({"element": stage.agent.element("Form", "button 'Send'")}));
    assert_eq!(
        app.next(),
        json!({"name": name, "password": SECRET, "count": 42, "agree": true, "size": "Large"})
    );
    assert_has(&sent["changes"], "'Sent'");
    results.push(sent);
    (app, results)
}

pub fn a_modal_dialog_blocks_its_window(stage: &Stage, toolkits: &[&str]) {
    let agent = &stage.agent;
    for toolkit in toolkits {
        let mut app = stage.form(toolkit, toolkit);
        let asked = agent.did("click_target", json!({"window": toolkit, "target": "Ask"}));
        // A slow app opens it only after the click has been reported.
        assert!(asked.get("opened").is_none_or(|it| it[0]["modal"] == true), "{asked}");
        agent.wait(json!({"window": "Question"}));
        agent.refused("blocked", "click_target", json!({"window": toolkit, "target": "Send"}));
        let listed = agent.did("list_windows", json!({"matching": toolkit}));
        assert_eq!(listed["windows"][0]["accepts_input"], false, "{listed}");
        agent.did("click_target", json!({"window": "Question", "target": "Yes"}));
        assert_eq!(app.next(), json!({"answered": true}));
        app.assert_untouched();
    }

    let (app, path) = (stage.form("gtk3", "Saver"), stage.daemon.home.path("old.txt"));
    stage.daemon.home.write("old.txt", "old");
    agent.did("click_target", json!({"window": "Saver", "target": "Pick save"}));
    agent.wait(json!({"window": "Pick"}));
    agent.did("set_save_path_in_dialog", json!({"path": path, "overwrite": "replace"}));
    assert_eq!(app.next(), json!({"picked": path}));
}

#[test]
#[ignore = "tools/rig desktop"]
fn in_gtk_3() {
    send(&Stage::new(""), "gtk3", "Zoë O'Neill");
}

#[test]
#[ignore = "tools/rig desktop"]
fn no_key_is_taught_a_password_that_was_typed_with_no_window() {
    let stage = Stage::new(crate::common::apps::NO_APPROVALS);
    let (app, agent) = (stage.form("gtk3", "Form"), &stage.agent);
    let cases =
        [("the Name field", "Ada", false), ("Password", SECRET, false), ("Password", SECRET, true)];
    for (field, text, is_frozen) in cases {
        agent.did("click_target", json!({"window": "Form", "target": field}));
        app.process.signal(if is_frozen { Signal::STOP } else { Signal::CONT });
        agent.did("type_text", json!({"text": text}));
        let params = json!({"key": "K5", "label": "Fill", "last_steps": 1});
        let reply =
            agent.tool("mcpaql_update", json!({"operation": "teach_key", "params": params}));
        assert_eq!(reply.to_string().contains("a password field"), text == SECRET, "{reply}");
        assert_eq!(stage.daemon.home.read("config.toml").contains(text), text != SECRET);
    }
}

#[test]
#[ignore = "tools/rig desktop"]
fn a_trace_names_a_control_that_was_given_by_number() {
    let stage = Stage::new("trace.enabled = true");
    let _app = stage.form("gtk3", "Form");
    stage
        .agent
        .did("click_element", json!({"element": stage.agent.element("Form", "checkbox 'Agree'")}));
    let turn = stage.daemon.get("list_traces")["turns"][0].take();
    let which = json!({"session": turn["session"], "turn": turn["turn"]});
    let actions = stage.daemon.call("get_trace", which)["actions"].take();
    assert_eq!(actions.as_array().unwrap().last().unwrap()["summary"], "clicked “Agree”");
}

#[test]
#[ignore = "tools/rig desktop"]
fn in_gtk_4() {
    let stage = Stage::new("");
    let app = send(&stage, "gtk4", "Zoë O'Neill").0;
    let agent = &stage.agent;
    let outline = agent.outline("Form");
    assert!(outline.contains("password 'CVV' filled") && !outline.contains("4711"), "{outline}");
    // A popup's elements count from the popup.
    agent.did("click_element", json!({"element": agent.element("Form", "combo")}));
    agent.wait(json!({"window": "Form", "roles": ["item"]}));
    agent.did("click_target", json!({"window": "Form", "target": "Small"}));
    agent.did("click_target", json!({"window": "Form", "target": "Send"}));
    assert_eq!(app.next()["size"], "Small");
}

#[test]
#[ignore = "tools/rig desktop"]
fn in_qt() {
    send(&Stage::new(""), "qt", "Zoë O'Neill");
}

#[test]
#[ignore = "tools/rig desktop"]
fn through_the_board_the_app_gets_nothing_but_keys_and_clicks() {
    let session = Session::start();
    let model = Model { desk: Some(Desk::accelerated(&session.display.name)), ..Model::default() };
    let (daemon, _board) = session.home("").with_board(model, "board");
    let (_, results) = send(&Stage::with(daemon, session), "gtk3", "Zoe O'Neill");
    assert!(results.iter().filter_map(|it| it.get("via")).all(|via| via == "input"), "{results:?}");
}

#[test]
#[ignore = "tools/rig desktop"]
fn in_chromium() {
    let site = Site::serve("form.html");
    let stage = Stage::new("approvals.enabled = false");
    let agent = &stage.agent;
    let profile = stage.daemon.home.path("chromium");
    let mut args = chromium_arguments(&profile);
    args.push(site.url.clone());
    agent.did("launch_app", json!({"app": "chromium", "args": args, "timeout_ms": 60_000}));
    agent.wait(json!({"window": "Form", "containing": "Agree"}));

    fill_in(agent, "Zoë");
    agent.did(
        "set_value",
        json!({"element": agent.element("Form", "combo 'Size'"), "value": "Large"}),
    );
    let set = |line: &str, value: &str| {
        agent.did("set_value", json!({"element": agent.element("Form", line), "value": value}))
    };
    assert_has(&set("spin 'Account' ='40012345678'", "40012345999")["changes"], "='40012345999'");
    assert_eq!(set("field 'Story' ='Once\\nupon'", "The end")["verified"], true);
    agent.refused(
        "covered",
        "click_target",
        json!({"window": "Form", "target": "Under", "backend": "software"}),
    );
    let menu =
        agent.did("click_target", json!({"window": "Form", "target": "Order", "button": "right"}));
    assert_eq!(menu["menu_open"], true, "{menu}");
    agent.refused(
        "blocked",
        "type_text",
        json!({"window": "Form", "target": "Name field", "text": "x"}),
    );
    assert_eq!(
        agent.did("press_key", json!({"window": "Form", "chord": "escape"}))["menu_open"],
        false
    );
    // It is below the fold, and a real click has to scroll there.
    agent.did(
        "click_target",
        json!({"window": "Form", "target": "Send button", "backend": "software"}),
    );
    let query = "name=Zo%C3%AB&password=hunter2%21&count=42&size=Large&agree=on";
    assert_eq!(site.next(), format!("GET /sent?{query} HTTP/1.1"));
}

#[test]
#[ignore = "tools/rig desktop"]
fn several_steps_go_in_one_call_and_stop_at_the_first_failure() {
    let stage = Stage::new("");
    let agent = &stage.agent;
    let mut app = stage.form("gtk3", "Form");
    let click =
        |target: &str| json!({"operation": "click_target", "window": "Form", "target": target});
    let steps = json!([
        {"operation": "type_text", "window": "Form", "target": "the Name field", "text": "Ada"},
        click("Ask"),
        {"operation": "wait_for", "window": "Question", "containing": "Yes"},
        {"operation": "click_target", "window": "Question", "target": "Yes"},
        {"operation": "wait_for", "window": "Question", "gone": true},
        click("Send"),
        click("No such thing"),
        click("Row one"),
    ]);
    let error = agent.refused("not_found", "run_sequence", json!({"steps": steps}));
    assert_eq!(error["details"]["failed_step"], 6);
    assert_eq!((app.next(), &app.next()["name"]), (json!({"answered": true}), &json!("Ada")));
    app.assert_untouched();
}

#[test]
#[ignore = "tools/rig desktop"]
fn a_result_says_when_nothing_changed_or_was_done() {
    let stage = Stage::new("");
    let agent = &stage.agent;
    let mut app = stage.form("gtk3", "Form");
    let idle = || agent.did("click_target", json!({"window": "Form", "target": "Idle"}));
    assert_has(&idle()["changes"], "'Idle' focused");
    assert_eq!(idle()["changed"], false);
    let rehearsed =
        agent.did("click_target", json!({"window": "Form", "target": "Send", "dry_run": true}));
    assert_eq!((&rehearsed["outcome"], rehearsed.get("changed")), (&json!("simulated"), None));
    agent.refused(
        "not_found",
        "click_target",
        json!({"window": "Form", "targets": ["Send", "Missing"]}),
    );
    let error = agent.refused(
        "not_taken",
        "set_value",
        json!({"element": agent.element("Form", "spin"), "value": 500}),
    );
    assert_has(&error["message"], "='99'");
    agent.refused(
        "timed_out",
        "wait_for",
        json!({"window": "Form", "containing": "Never", "timeout_ms": 100}),
    );
    app.assert_untouched();

    agent.refused(
        "unfit",
        "type_text",
        json!({"window": "Form", "target": "Not sent", "text": "x"}),
    );
    let collapse = json!({"element": agent.element("Form", "combo"), "action": "collapse"});
    assert_eq!(agent.did("perform_secondary_action", collapse).get("backend"), None);
    let name = agent.element("Form", "field 'Name'");
    for value in ["two\nlines", ""] {
        assert_eq!(
            agent.did("set_value", json!({"element": name, "value": value}))["verified"],
            true
        );
    }
    let pear = json!({"element": agent.element("Form", "cell 'Pear'"), "action": "select"});
    assert_has(&agent.did("perform_secondary_action", pear)["changes"], "'Pear' selected");
    assert_eq!(app.next(), json!({"chose": "Pear"}));
}
