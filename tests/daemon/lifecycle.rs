//! Starting, restarting and stopping, and the commands around them.

use rustix::process::Signal;
use serde_json::json;

use crate::common::{Home, until};

#[test]
fn a_second_daemon_points_to_the_first_and_exits() {
    let daemon = Home::new().start();
    let second = daemon.home.run(&["--port", "0", "--dry-run", "--replay", "pad"]);
    assert!(
        !second.ok && second.err.contains(&format!("http://127.0.0.1:{}/", daemon.port)),
        "{second:?}"
    );
    assert!(daemon.home.run(&["status"]).ok);
}

#[test]
fn a_taken_port_or_a_missing_replay_is_named() {
    let daemon = Home::new().start();
    let other = Home::new();
    let taken = other.run(&["--port", &daemon.port.to_string(), "--dry-run", "--replay", "pad"]);
    assert!(!taken.ok && taken.err.contains("choose another with --port"), "{taken:?}");
    assert!(
        other
            .run(&["--port", "0", "--dry-run", "--replay", "nothing"])
            .err
            .contains("cannot replay nothing")
    );
}

#[test]
fn layer_wheel_and_binding_survive_a_restart_and_a_kill() {
    let mut daemon = Home::new().start();
    let binding = json!({"label": "Tabs", "cw": {"mac_code": 48}});
    daemon.call("set_wheel_binding", json!({"binding": binding}));
    daemon.call("set_current_layer", json!({"layer": 3}));
    daemon.call("set_wheel_value", json!({"value": -7.5}));
    daemon.restart();
    assert_eq!(daemon.get("get_wheel_value")["value"], -7.5);

    daemon.call("set_wheel_value", json!({"value": 41}));
    until("the save", || daemon.home.read("state.json").contains("41"));
    let mut daemon = daemon.end(Signal::KILL).start();
    assert_eq!(daemon.get("get_current_layer")["layer"], 3);
    assert_eq!(daemon.get("get_wheel_binding")["binding"], binding);
    let mut events = daemon.events();
    daemon.turn(1);
    assert_eq!(events.next("wheel_state")["value"], 42);
    assert_eq!(events.inputs(1), ["press tab"]);
}

#[test]
fn stop_and_signals_end_it_cleanly() {
    let mut daemon = Home::new().start();
    assert!(daemon.home.run(&["stop"]).ok);
    assert!(daemon.process.exit_status().success());
    let status = daemon.home.run(&["status"]);
    assert!(!status.ok && status.err.contains("not running"));

    for signal in [Signal::TERM, Signal::INT, Signal::HUP] {
        let mut daemon = Home::new().start();
        daemon.process.signal(signal);
        assert!(daemon.process.exit_status().success());
    }
}

#[test]
fn control_status_has_the_adapters_fields() {
    let daemon = Home::new().start();
    let _agent = daemon.agent();
    daemon.get("get_device_info");
    let status =
        daemon.request("GET", "/control/status", &[("authorization", &daemon.bearer())], "").json();
    let fields = [
        "pid",
        "current_layer",
        "current_layer_label",
        "wheel_value",
        "open_sessions",
        "device_open",
    ];
    assert_eq!(
        json!(fields.map(|name| &status[name])),
        json!([daemon.process.0.id(), 1, "I", 0, 1, true])
    );
    assert_eq!(status["hud_url"], daemon.get("get_hud_url")["url"]);
}

#[test]
fn call_prints_the_envelope_and_fails_with_it() {
    let daemon = Home::new().start();
    let good = daemon.home.run(&["call", "set_current_layer", r#"{"layer": 2}"#]);
    assert!(good.ok && good.out.contains(r#""changed": true"#), "{good:?}");
    let bad = daemon.home.run(&["call", "set_current_layer", r#"{"layer": 5}"#]);
    assert!(!bad.ok && bad.out.contains("the config has layers 1 to 4"), "{bad:?}");
    assert!(
        daemon
            .home
            .run(&["call", "get_status", "{layer: 2}"])
            .err
            .contains("must be a JSON object")
    );
    assert!(daemon.home.run(&["call", "../control/stop"]).err.contains("no operation's name"));
}

#[test]
fn port_zero_in_the_adapters_variable_turns_the_listener_off() {
    let mut home = Home::with_config("keys.K3 = { run = ['touch', 'pressed'] }");
    home.env.push(("SHORTCUT_REMOTE_HUD_PORT", "0".into()));
    home.write("capture", &json!({"bytes": crate::common::report(&[3], 0)}).to_string());
    let mut serve = home.command(&["--input", "software", "--replay", "capture"]);
    let quiet = std::process::Stdio::null;
    let _daemon = crate::common::Process(serve.stdout(quiet()).stderr(quiet()).spawn().unwrap());
    until("the press", || home.path("pressed").exists());
    until("the refusal", || home.run(&["status"]).err.contains("listener off"));
}

#[test]
fn stop_ends_a_daemon_that_hangs() {
    let mut daemon = Home::new().start();
    daemon.process.signal(Signal::STOP);
    let stopped = daemon.home.run(&["stop"]);
    assert!(stopped.ok && stopped.out.contains("was killed"), "{stopped:?}");
    daemon.process.exit_status();
    assert!(daemon.home.run(&["stop"]).err.contains("not running"));
}

#[test]
fn completions_name_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(Home::new().run(&["completions", shell]).out.contains("doctor"));
    }
}
