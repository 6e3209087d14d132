//! The same work under sway, where `wtype` plays the person.

use serde_json::json;

use super::jobs::run;
use super::person::{gives_way, two_editors};
use crate::common::desktop::Session;
use crate::common::jobs::{letters, notes, sheets, web};
use crate::common::site::Site;
use crate::common::stage::{Stage, assert_has};
use crate::common::{Process, until};
use crate::rig_desktop::real::clicking::in_browser_on;
use crate::rig_desktop::xwayland;

fn stage() -> Stage {
    Stage::for_apps(
        Session::sway(""),
        "",
        &[("GDK_BACKEND", "wayland"), ("MOZ_ENABLE_WAYLAND", "1")],
    )
}

fn person_types(session: &Session, text: &str) {
    // An app drops the keys that come before it has read the new keyboard's keymap.
    assert!(
        session.command("wtype").args(["-s", "50", "-d", "40", text]).status().unwrap().success()
    );
}

/// While the seat has no keyboard, an app must bind each new one, and misses its first keys.
fn plug_in_keyboard(session: &Session) -> Process {
    Process(session.command("wtype").args(["-s", "600000", "a"]).spawn().unwrap())
}

#[test]
#[ignore = "tools/rig office"]
fn a_budget_is_built() {
    run(&sheets::BUDGET, stage());
}

#[test]
#[ignore = "tools/rig office"]
fn a_letter_is_mended_and_exported() {
    run(&letters::MEND_AND_EXPORT, stage());
}

#[test]
#[ignore = "tools/rig office"]
fn a_note_is_saved_under_a_new_name() {
    run(&notes::WRITE_AND_SAVE_AS, stage());
}

#[test]
#[ignore = "tools/rig office"]
fn a_form_is_filled_in() {
    run(&web::FILL_FORM, stage());
}

#[test]
#[ignore = "tools/rig office"]
fn the_clipboard_and_the_windows_are_worked() {
    let stage = stage();
    let agent = &stage.agent;
    let window = stage.mousepad("");
    agent.did("set_clipboard", json!({"text": "Grüße 😀"}));
    for _ in 0..2 {
        agent.did("invoke_menu", json!({"window": window, "path": ["Edit", "Paste"]}));
    }
    let copy = |args: &[&str]| {
        Process(stage.session.command("wl-copy").arg("--foreground").args(args).spawn().unwrap())
    };
    let _owner = copy(&["theirs"]);
    until("their text", || agent.did("get_clipboard", json!({}))["text"] == "theirs");
    let _owner = copy(&["--type", "x-kde-passwordManagerHint", "secret"]);
    until("the refusal", || {
        agent.envelope("get_clipboard", json!({}))["error"]["details"]["reason"] == "off_limits"
    });

    for state in ["maximized", "minimized", "normal"] {
        agent.did("set_window", json!({"window": window, "state": state}));
    }
    agent.did(
        "set_window",
        json!({"window": window, "x": 100, "y": 50, "width": 700, "height": 400}),
    );
    let asked = agent.refused("blocked", "close_window", json!({"window": window}));
    assert_has(&asked["details"]["dialog"], "button 'Save'");
    agent.did(
        "click_target",
        json!({"window": asked["details"]["opened"][0]["id"], "target": "Save"}),
    );
    until("the file", || stage.daemon.home.read("note.txt") == "Grüße 😀".repeat(2));
}

#[test]
#[ignore = "tools/rig office"]
fn the_agent_waits_for_a_pause_and_the_focus_goes_back() {
    let stage = stage();
    let editors = two_editors(&stage);
    let _keyboard = plug_in_keyboard(&stage.session);
    gives_way(&stage, editors, person_types);
}

#[test]
#[ignore = "tools/rig office"]
fn xwayland_apps_are_worked() {
    let stage = Stage::on(Session::sway_with_xwayland(), "");
    xwayland::clicks_land_where_they_were_aimed(&stage);
    xwayland::a_copied_password_is_withheld(&stage);
}

#[test]
#[ignore = "tools/rig office"]
fn an_xwayland_browser_that_stalls_gets_every_foreign_letter() {
    let stage = Stage::for_apps(Session::sway_with_xwayland(), "", &[("XDG_SESSION_TYPE", "x11")]);
    let site = Site::serve("article.html");
    let window = stage.chromium(&site.url, None);
    let agent = &stage.agent;
    agent.did("type_text", json!({"window": window, "target": "Notes field", "text": "go "}));
    let text: String = ('一'..).take(200).collect();
    let pid = agent.window("Article")["pid"].to_string();
    let mut stalls = stage.session.command("sh");
    let script = "for _ in 1 2 3; do kill -STOP $0; sleep 0.5; kill -CONT $0; sleep 0.1; done";
    let mut stalls = Process(stalls.args(["-c", script, &pid]).spawn().unwrap());
    agent.did("type_text", json!({"text": text}));
    assert!(stalls.exit_status().success());
    agent.did("press_key", json!({"chord": "f2"}));
    assert_eq!(site.next(), format!("go {text}"));
}

#[test]
#[ignore = "tools/rig office"]
fn qts_save_dialog_replaces_a_file() {
    let stage = stage();
    let (app, path) = (stage.form("qt", "Form"), stage.daemon.home.path("old.txt"));
    stage.daemon.home.write("old.txt", "old");
    stage.agent.did("click_target", json!({"window": "Form", "target": "Pick save"}));
    stage.agent.did("set_save_path_in_dialog", json!({"path": path, "overwrite": "replace"}));
    assert_eq!(app.next(), json!({"picked": path}));
}

#[test]
#[ignore = "tools/rig office"]
fn firefox_is_clicked_on_a_scaled_monitor() {
    let stage = stage();
    stage.session.tell_sway("output * resolution 2080x1600 scale 1.6");
    in_browser_on(stage, Stage::firefox, None);
}

#[test]
#[ignore = "tools/rig office"]
fn in_writers_table_a_tab_leads_to_the_next_cell() {
    crate::rig_desktop::real::typing::tabs_lead_through_a_table(&stage());
}
