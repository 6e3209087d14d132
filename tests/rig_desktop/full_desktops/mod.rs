//! The same scenarios on real GNOME and KDE.

mod gnome;
mod kde;

use serde_json::{Value, json};

use crate::common::stage::{Stage, assert_has};
use crate::common::until;

fn forms_are_filled_in_with_real_clicks_and_keys(stage: &Stage) {
    for toolkit in ["gtk3", "gtk4", "qt"] {
        let app = stage.form(toolkit, toolkit);
        let act = |operation, mut params: Value| {
            params["window"] = toolkit.into();
            params["backend"] = "software".into();
            stage.agent.did(operation, params)
        };
        act("click_target", json!({"target": "the Agree checkbox"}));
        act("type_text", json!({"target": "the Name field", "text": "Ada, 1815"}));
        act("click_target", json!({"target": "Send"}));
        let sent = app.next();
        assert_eq!(
            (&sent["agree"], &sent["name"]),
            (&json!(true), &json!("Ada, 1815")),
            "{toolkit}"
        );
    }
}

fn windows_are_arranged_raised_and_closed(stage: &Stage) {
    let agent = &stage.agent;
    let window = stage.mousepad("draft");
    let _other = stage.form("qt", "Other");
    assert_eq!(agent.did("activate_window", json!({"window": window}))["foreground"], window);
    assert_eq!(agent.window("note.txt")["workspace"], 1);
    for state in ["maximized", "minimized", "normal"] {
        agent.did("set_window", json!({"window": window, "state": state}));
    }
    agent.did(
        "set_window",
        json!({"window": window, "x": 100, "y": 90, "width": 700, "height": 400}),
    );
    agent.did("invoke_menu", json!({"window": window, "path": ["Edit", "Delete Line"]}));
    agent.did("type_text", json!({"window": window, "text": "final"}));
    let asked = agent.refused("blocked", "close_window", json!({"window": window}));
    agent.did(
        "click_target",
        json!({"window": asked["details"]["opened"][0]["id"], "target": "Save"}),
    );
    until("the file", || stage.daemon.home.read("note.txt") == "final");
    agent.wait(json!({"window": window, "gone": true}));
}

fn passages_the_clipboard_tables_and_modal_dialogs_are_worked(stage: &Stage) {
    let agent = &stage.agent;
    let window = stage.mousepad("one tow three");
    agent.did("replace_text", json!({"window": window, "old": "tow", "new": "two"}));
    agent.did("select_text", json!({"window": window, "text": "three"}));
    agent.did("press_key", json!({"window": window, "chord": "ctrl+c"}));
    until("the copy", || agent.did("get_clipboard", json!({}))["text"] == "three");
    let listed = agent.did("list_windows", json!({"matching": "note.txt"}));
    let owner = listed["windows"][0]["pid"].to_string();
    let signal = |name| stage.session.output("kill", &[name, &owner]).unwrap();
    signal("-STOP");
    let refusal = agent.envelope("get_clipboard", json!({}));
    signal("-CONT");
    assert_has(&refusal["error"]["message"], "holds its content does not answer");
    agent.did("set_clipboard", json!({"text": "Grüße 😀"}));
    for _ in 0..2 {
        agent.did("press_key", json!({"window": window, "chord": "ctrl+v"}));
    }
    assert_eq!(stage.save(&window, "note.txt", |it| !it.is_empty()), "one two Grüße 😀Grüße 😀");

    let _app = stage.form("gtk3", "Table");
    let table = agent.did("get_table", json!({"window": "Table"}));
    assert_eq!(table["rows"], json!([["Apple"], ["Pear"]]));
    super::forms::a_modal_dialog_blocks_its_window(stage, &["gtk3", "gtk4"]);
}

/// The status of each of the doctor's parts, and what it says.
fn doctor(stage: &Stage, part: &str, status: &str, words: &str) {
    let report: Value =
        serde_json::from_str(&stage.daemon.home.run(&["doctor", "--json"]).out).unwrap();
    let found = report["checks"].as_array().unwrap().iter().find(|it| it["part"] == part);
    let found = found.unwrap_or_else(|| panic!("no {part} in {report}"));
    assert_eq!(found["status"], status, "{found}");
    assert_has(&found["detail"], words);
}

/// Presses those controls of the portal's dialog. `meanwhile` runs once the dialog shows.
fn allow_as_the_person(
    session: &crate::common::desktop::Session,
    controls: &[&str],
    meanwhile: impl FnOnce(),
) {
    let script = crate::common::repository().join("tests/portal/answer.py");
    let answer = |names: &[&str]| {
        session.output("/usr/bin/python3", &[&[script.to_str().unwrap()], names].concat())
    };
    until("the dialog", || {
        answer(&[]).is_some_and(|shown| shown.contains(controls[controls.len() - 1]))
    });
    meanwhile();
    assert!(answer(controls).is_some(), "{:?}", answer(&[]));
}
