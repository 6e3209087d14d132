//! KWin and KDE's portal. There is no OpenGL here, so screen casts and screenshots fail.

use serde_json::json;

use super::doctor;
use crate::common::apps::NO_APPROVALS;
use crate::common::desktop::Session;
use crate::common::stage::{Stage, assert_has};
use crate::common::until;
use crate::rig_desktop::{editor, forms, pad, xwayland};

fn stage(config: &str) -> Stage {
    stage_on(Session::kde("us", 1), config)
}

/// The person has allowed input, which no agent could do for them.
fn stage_on(session: Session, config: &str) -> Stage {
    let stage = Stage::on(session, &format!("{NO_APPROVALS}{config}"));
    let agent = &stage.agent;
    assert_has(
        &agent.envelope("press_key", json!({"chord": "shift"}))["error"]["message"],
        "is asking the person",
    );
    super::allow_as_the_person(&stage.session, &["Share"], || {
        assert_eq!(agent.did("list_windows", json!({}))["windows"], json!([]));
        until("its window", || {
            agent.envelope("click_target", json!({"target": "Share"}))["error"]["details"]["reason"]
                == "off_limits"
        });
    });
    until("the consent", || stage.daemon.get("get_status")["input"]["ready"] == true);
    stage
}

#[test]
#[ignore = "tools/rig kde"]
fn text_is_typed_and_saved_though_no_picture_can_be_taken() {
    let stage = stage("");
    let failure = stage.agent.envelope("take_screenshot", json!({}));
    assert_has(&failure["error"]["message"], "portal");
    editor::write_and_save(&stage, "Dear Ada,\nsee you at 5!\n");
    doctor(&stage, "windows", "ok", "with their places");
}

#[test]
#[ignore = "tools/rig kde"]
fn forms_and_windows_are_worked() {
    let stage = stage("");
    super::forms_are_filled_in_with_real_clicks_and_keys(&stage);
    super::windows_are_arranged_raised_and_closed(&stage);
}

#[test]
#[ignore = "tools/rig kde"]
fn bindings_follow_the_app_in_front_and_the_shortcut_interrupts() {
    let mut stage = stage(pad::CONFIG);
    pad::follow_apps(&mut stage);
    doctor(&stage, "escape", "ok", "Super+Shift+Escape");
    stage.agent.did("press_key", json!({"chord": "shift"}));
    let press =
        ("org.kde.kglobalaccel/component/kwin", "org.kde.kglobalaccel.Component.invokeShortcut");
    stage.session.bus_call(press.0, press.1, &["padhelm-interrupt"]).unwrap();
    until("the interruption", || {
        stage.agent.envelope("press_key", json!({"chord": "shift"}))["error"]["details"]["reason"]
            == "interrupted"
    });
}

#[test]
#[ignore = "tools/rig kde"]
fn german_keys_and_a_second_monitor_work_and_the_daemon_stops_cleanly_in_a_turn() {
    let mut stage = stage_on(Session::kde("de", 2), "");
    let agent = &stage.agent;
    let app = stage.form("qt", "Form");
    agent.did("type_text", json!({"window": "Form", "target": "the Name field", "text": "zy@ü", "backend": "software"}));

    agent.did("click_target", json!({"window": "Form", "target": "Send"}));
    assert_eq!(app.next()["name"], "zy@ü");
    for x in [600, 1280, 1279, 1300, 200, 2000] {
        agent.did("move_pointer", json!({"x": x, "y": 400}));
    }
    stage.daemon.process.signal(rustix::process::Signal::TERM);
    assert!(stage.daemon.process.exit_status().success());
}

#[test]
#[ignore = "tools/rig kde"]
fn documents_are_worked() {
    super::passages_the_clipboard_tables_and_modal_dialogs_are_worked(&stage(""));
}

#[test]
#[ignore = "tools/rig kde"]
fn xwayland_apps_are_worked_on_a_scaled_monitor() {
    let stage = stage_on(Session::kde_with_xwayland("1.5"), "");
    super::forms_are_filled_in_with_real_clicks_and_keys(&stage);
    forms::a_modal_dialog_blocks_its_window(&stage, &["gtk3"]);
    xwayland::clicks_land_where_they_were_aimed(&stage);
    xwayland::a_copied_password_is_withheld(&stage);
}
