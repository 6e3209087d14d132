//! What agents may not see or do.

use serde_json::json;

use crate::client::{GREEN, Stage};
use crate::common::{Process, until};
use crate::surprises::on_canvas;

#[test]
#[ignore = "tools/rig desktop"]
fn an_app_that_is_off_limits_can_be_neither_seen_nor_touched() {
    let stage = Stage::new("");
    let (agent, mut vault) = (&stage.agent, stage.form("gtk3", "Vault"));
    let (click, send) = (on_canvas(&stage, "Vault"), agent.element("Vault", "button 'Send'"));
    let area = agent.window("Vault")["area"].take();
    let [x, y] =
        ["x", "y"].map(|axis| area[axis].as_i64().unwrap() + click[axis].as_i64().unwrap());
    let green = || agent.picture("take_screenshot", json!({})).1.places_of(GREEN).len();
    assert!(green() > 0);

    stage.daemon.home.write("config.toml", "desktop.off_limits = ['VAULT', 'mousepad']");
    until("the new config", || agent.did("list_windows", json!({}))["windows"] == json!([]));
    assert_eq!(green(), 0);
    assert_eq!(agent.did("list_apps", json!({"matching": "mousepad"}))["apps"], json!([]));
    for (operation, params) in [
        ("get_window_state", json!({"window": click["window"]})),
        ("get_window_state", json!({})),
        ("click_element", json!({"element": send})),
        ("click", click.clone()),
        ("click", json!({"x": x, "y": y})),
        ("type_text", json!({"text": "x"})),
        ("press_key", json!({"chord": "enter"})),
        ("launch_app", json!({"app": "mousepad"})),
    ] {
        assert!(!agent.refused("off_limits", operation, params).to_string().contains("Vault"));
    }
    vault.assert_untouched();
}

#[test]
#[ignore = "tools/rig desktop"]
fn nothing_acts_on_a_locked_screen() {
    let stage = Stage::new("");
    let (agent, mut app) = (&stage.agent, stage.form("gtk3", "Form"));
    let send = json!({"element": agent.element("Form", "button 'Send'")});
    let locker = Process(stage.session.command("i3lock").arg("--nofork").spawn().unwrap());
    let is_open = || agent.envelope("list_windows", json!({}))["success"] == true;
    until("the lock", || !is_open());
    for (operation, params) in [
        ("click_element", send.clone()),
        ("type_text", json!({"text": "guess"})),
        ("click", json!({"x": 5, "y": 5})),
        ("get_window_state", json!({"window": "Form"})),
        ("launch_app", json!({"app": "mousepad"})),
    ] {
        agent.refused("locked", operation, params);
    }
    app.assert_untouched();
    drop(locker);
    until("the lock to go", is_open);
    agent.did("click_element", send);
    assert_eq!(app.next()["name"], "");
}

#[test]
#[ignore = "tools/rig desktop"]
fn a_quit_chord_needs_the_persons_leave() {
    let stage = Stage::new("");
    let (agent, mut app) = (&stage.agent, stage.form("gtk3", "Form"));
    let quit = json!({"window": "Form", "chord": "Alt+F4"});
    agent.refused("guarded_chord", "press_key", quit.clone());
    agent.did("key_down", json!({"window": "Form", "chord": "alt"}));
    agent.refused("guarded_chord", "press_key", json!({"window": "Form", "chord": "f4"}));
    agent.did("end_turn", json!({}));
    app.assert_untouched();

    stage.daemon.home.write("config.toml", "desktop.quit_chords = 'allow'");
    until("the new config", || agent.envelope("press_key", quit.clone())["success"] == true);
    assert!(app.process.exit_status().success());
}

#[test]
#[ignore = "tools/rig desktop"]
fn a_halt_stops_requests_to_the_app_as_it_stops_keys() {
    let stage = Stage::new("");
    let (agent, mut app) = (&stage.agent, stage.form("gtk3", "Form"));
    let [send, name] = ["button 'Send'", "field"].map(|it| agent.element("Form", it));
    stage.daemon.get("halt_agents");
    agent.refused("halted", "click_element", json!({"element": send}));
    agent.refused("halted", "set_value", json!({"element": name, "value": "x"}));
    agent.refused("halted", "launch_app", json!({"app": "mousepad"}));
    app.assert_untouched();
    stage.daemon.get("resume_agents");
    agent.did("click_element", json!({"element": send}));
    assert_eq!(app.next()["name"], "");
}
