//! What bindings do: input, commands, pacing, sound and suspension.

use serde_json::json;

use crate::common::{Home, until};

#[test]
fn text_lifts_a_held_modifier_and_puts_it_back() {
    let mut daemon = Home::with_config("keys = { K4 = 'ctrl', K5 = { text = 'hi' } }").start();
    let mut events = daemon.events();
    [&[4][..], &[4, 5], &[]].into_iter().for_each(|keys| daemon.hold(keys));
    assert_eq!(
        events.inputs(5),
        ["press ctrl", "release ctrl", r#"type "hi""#, "press ctrl", "release ctrl"]
    );
}

#[test]
fn a_quick_wheel_action_runs_for_every_tick() {
    let mut daemon = Home::new().start();
    let binding = json!({"cw": {"mac_code": 124, "modifiers": ["option"]}, "ccw": {"scroll": "up", "lines": 2}});
    daemon.call("set_wheel_binding", json!({"binding": binding}));
    let mut events = daemon.events();
    daemon.turn(200);
    daemon.turn(-1);
    let tap = ["press alt", "press right", "release right", "release alt"];
    assert_eq!(events.inputs(801), [tap.repeat(200), vec!["scroll up 2"]].concat());
}

#[test]
fn a_commands_arguments_meet_no_shell() {
    let mut daemon =
        Home::with_config("keys.K3 = { run = ['touch', 'a; b $HOME'] }").start_for_programs();
    daemon.tap(3);
    until("the file", || daemon.home.path("a; b $HOME").exists());
}

#[test]
fn a_failing_command_says_why() {
    let config = "keys.K3 = { run = ['sh', '-c', 'echo no such display >&2; exit 3'] }\n\
                  keys.K4 = { run = ['no-such-program'] }";
    let mut daemon = Home::with_config(config).start_for_programs();
    let mut events = daemon.events();
    daemon.tap(3);
    assert_eq!(
        events.next("action_failed")["message"],
        "`sh` failed (exit status: 3): no such display"
    );
    daemon.tap(4);
    assert!(events.next("action_failed")["message"].as_str().unwrap().contains("was not found"));
}

#[test]
fn a_command_past_its_limit_ends_with_all_that_it_started() {
    // The FIFO ends only when the grandchild, which holds it open, is dead.
    let config = "keys.K3 = { run = ['sh', '-c', 'sleep 600 >alive & wait'], timeout_ms = 1500 }";
    let mut daemon = Home::with_config(config).start_for_programs();
    std::process::Command::new("mkfifo").arg(daemon.home.path("alive")).status().unwrap();
    let mut events = daemon.events();
    daemon.tap(3);
    let alive = daemon.home.path("alive");
    let reader = std::thread::spawn(|| std::fs::read(alive));
    assert!(
        events.next("action_failed")["message"].as_str().unwrap().contains("time limit of 1.5 s")
    );
    until("the grandchild to die", || reader.is_finished());
}

#[test]
fn a_detached_program_outlives_the_daemon() {
    let script = "touch started; while [ -e started -a ! -e go ]; do sleep 0.05; done; touch done";
    let config = format!("keys.K3 = {{ run = ['sh', '-c', '{script}'], detach = true }}");
    let mut daemon = Home::with_config(&config).start_for_programs();
    daemon.tap(3);
    until("the start", || daemon.home.path("started").exists());
    let home = daemon.end(rustix::process::Signal::TERM);
    home.write("go", "");
    until("the end", || home.path("done").exists());
}

#[test]
fn a_program_with_no_limit_lives_on_and_a_macro_goes_on_without_it() {
    let config =
        "keys.K3 = { steps = [{ run = ['~/bin/app', '~/done'] }, { run = ['touch', 'next'] }] }";
    let home = Home::with_config(config);
    home.program(
        "app",
        "while [ -e config.toml -a ! -e go ]; do sleep 0.05; done; echo oh >&2 && touch \"$1\"",
    );
    let mut daemon = home.start_for_programs();
    daemon.tap(3);
    until("the next step", || daemon.home.path("next").exists());
    let home = daemon.end(rustix::process::Signal::TERM);
    home.write("go", "");
    until("the end", || home.path("done").exists());
}

#[test]
fn a_slow_wheel_action_runs_alone_and_leaves_no_tail() {
    let gated =
        "echo cw >>runs; while [ ! -e go ]; do sleep 0.02; done; sleep 0.15; echo end >>runs";
    let mut daemon = Home::new().start_for_programs();
    let binding =
        json!({"cw": {"command": "sh", "args": ["-c", gated]}, "ccw": {"run": ["touch", "last"]}});
    daemon.call("set_wheel_binding", json!({"binding": binding}));
    daemon.turn(30);
    until("the ticks", || daemon.get("get_wheel_value")["value"] == 30);
    daemon.home.write("go", "");
    until("the run to end", || daemon.home.read("runs").contains("end"));
    daemon.call("wait_for_button_press", json!({"timeout_ms": 200}));
    until("the wheel to be free", || {
        daemon.turn(-1);
        daemon.home.path("last").exists()
    });
    assert_eq!(daemon.home.read("runs"), "cw\nend\n");
}

#[test]
fn the_tick_sound_follows_success_and_never_queues() {
    let config = "sound.tick = ['sh', '-c', 'echo tick >>sounds; while [ -e sounds ]; do sleep 0.05; done']\n\
                  layers = [{ wheel = 'w' }]\nwheels.w = { cw = { run = ['true'] }, ccw = { run = ['false'] } }";
    let mut daemon = Home::with_config(config).start_for_programs();
    let mut events = daemon.events();
    daemon.turn(-1);
    events.next("action_failed");
    assert_eq!(daemon.home.read("sounds"), "");
    daemon.turn(20);
    until("the sound", || !daemon.home.read("sounds").is_empty());
    assert_eq!(daemon.home.read("sounds"), "tick\n");
}

#[test]
fn a_binding_that_keeps_failing_is_suspended_until_the_config_is_saved() {
    let config = "keys.K3 = { run = ['sh', '-c', 'echo >>runs; exit 1'], label = 'Ping' }\nkeys.K4 = { agent = 'x' }";
    let mut daemon = Home::with_config(config).start_for_programs();
    let mut events = daemon.events();
    for _ in 0..3 {
        daemon.tap(3);
        events.next("action_failed");
    }
    let note = events.next("annotation");
    assert_eq!(
        note["payload"]["text"],
        "K3 (Ping) is suspended after 3 failures: `sh` failed (exit status: 1)"
    );
    daemon.tap(3);
    daemon.tap(4);
    events.next("agent_key");
    assert!(daemon.get("get_pad_view")["layers"][0]["keys"]["K3"]["suspended"].is_string());

    daemon.home.write("config.toml", config);
    events.next("config_state");
    assert_eq!(daemon.home.read("runs").len(), 3);
    daemon.tap(3);
    events.next("action_failed");
    assert_eq!(daemon.home.read("runs").len(), 4);
}

#[test]
#[cfg(target_os = "linux")]
fn applescript_is_refused_off_macos() {
    let mut daemon = Home::with_config("keys.K3 = { applescript = 'beep' }").start();
    let refusal =
        daemon.envelope("set_wheel_binding", json!({"binding": {"cw": {"applescript": "beep"}}}));
    assert!(refusal["error"]["message"].as_str().unwrap().contains("only on macOS"));
    let mut events = daemon.events();
    daemon.tap(3);
    assert!(events.next("action_failed")["message"].as_str().unwrap().contains("only on macOS"));
    assert!(daemon.home.run(&["check"]).out.contains("warning: AppleScript"));
}

#[test]
fn a_dry_run_runs_no_program_and_a_dry_client_changes_nothing() {
    let mut daemon =
        Home::with_config("keys.K3 = { run = ['touch', 'ran'] }\nlayers = [{}, {}]").start();
    let mut events = daemon.events();
    daemon.tap(3);
    assert_eq!(events.inputs(1), [r#"run "touch" "ran""#]);

    let agent = daemon.agent_on("/mcp?dry_run=1", "2025-11-25");
    let state = || {
        let reads = [
            "get_wheel_binding",
            "get_wheel_value",
            "get_current_layer",
            "get_keymap",
            "is_device_open",
            "get_recent_events",
        ];
        (reads.map(|read| daemon.get(read)), daemon.get("get_status")["approval"].take())
    };
    let before = state();
    for (tool, operation, params) in [
        ("update", "set_wheel_binding", json!({"binding": {"cw": {"text": "x"}}})),
        ("update", "set_wheel_value", json!({"value": 5})),
        ("update", "set_current_layer", json!({"layer": 2})),
        ("update", "set_key_binding", json!({"key": "K4", "action": "x"})),
        ("update", "post_annotation", json!({"payload": {"text": "x"}})),
        ("update", "submit_voice_command", json!({"text": "layer two"})),
        ("create", "ask_user", json!({"question": "Go?"})),
        ("delete", "release_device", json!({})),
    ] {
        let answer = agent.call(tool, operation, params);
        assert!(answer["data"]["note"].to_string().contains("dry run"), "{answer}");
    }
    assert_eq!((state(), daemon.home.path("ran").exists()), (before, false));
}
