//! Halt, Revoke and Stop hold through full disks, kills, stalls and damaged files.

use std::thread::sleep;
use std::time::Duration;

use proptest::prelude::*;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::common::bridge::Bridge;
use crate::common::mcp::tool_call;
use crate::common::{Daemon, Home, eventually, until};

fn press(bridge: &mut Bridge) -> Value {
    bridge.tool("mcpaql_execute", json!({"operation": "press_key", "params": {"chord": "a"}}))
}

fn is_halted(daemon: &Daemon) -> bool {
    daemon.get("get_status")["helm"]["halted"] == true
}

fn first_agent(daemon: &Daemon) -> Value {
    eventually("an agent", || {
        Some(json!({"id": daemon.get("list_agents")["agents"].get(0)?["id"]}))
    })
}

fn ask_for_approval(daemon: &Daemon) {
    daemon.agent().call("update", "set_wheel_binding", json!({"binding": {"cw": {"text": "x"}}}));
}

/// No file can grow, as on a full disk. The limit can be raised again.
fn start_on_full_disk(home: Home) -> Daemon {
    let line = "trap '' XFSZ; ulimit -S -f 0; exec \"$0\" serve --port 0 --dry-run --replay pad";
    let command = home.prepare("sh", &["-c", line, &crate::common::binary()]);
    home.start_as(command)
}

/// A few seeded cases, since each starts a daemon.
fn seeded() -> ProptestConfig {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(14);
    ProptestConfig {
        cases: 4,
        max_shrink_iters: 0,
        failure_persistence: None,
        rng_seed,
        ..<_>::default()
    }
}

#[test]
fn on_a_full_disk_stops_hold_say_so_and_outlast_a_kill() {
    let daemon = Home::new().start();
    let token = daemon.call("create_token", json!({"name": "far"}))["token"].take();
    let daemon = start_on_full_disk(daemon.end(Signal::TERM));
    let mut bridge = Bridge::ready(&daemon.home, &[]);
    for command in [&["halt"][..], &["token", "revoke", "far"]] {
        let ran = daemon.home.run(command);
        assert!(!ran.ok && ran.err.contains("could not be saved"), "{ran:?}");
    }
    assert_eq!(press(&mut bridge)["error"]["details"]["reason"], "halted");
    assert!(daemon.call("revoke_agent", first_agent(&daemon))["warning"].is_string());

    let daemon = start_on_full_disk(daemon.end(Signal::KILL));
    assert!(is_halted(&daemon));
    assert_eq!(press(&mut Bridge::ready(&daemon.home, &[]))["error"]["code"], "TOKEN_INVALID");
    let bearer = format!("Bearer {}", token.as_str().unwrap());
    assert_eq!(
        daemon.request("POST", "/ops/get_status", &[("authorization", &bearer)], "").status,
        401
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_stop_is_saved_by_itself_once_there_is_room() {
    use rustix::process::{Pid, Resource, getrlimit, prlimit};

    let daemon = start_on_full_disk(Home::new().start().end(Signal::TERM));
    assert!(daemon.get("halt_agents")["warning"].is_string());
    prlimit(Some(Pid::from_child(&daemon.process.0)), Resource::Fsize, getrlimit(Resource::Fsize))
        .unwrap();
    until("the save", || daemon.home.read("halt.json").contains("true"));
}

#[test]
fn a_damaged_file_holds_its_stop_until_the_person_lifts_it() {
    for damage in ["", "{\"version\":1,\"hal", "\0\0\0", r#"{"version":9}"#] {
        let home = Home::new();
        ["halt.json", "revoked.json"].into_iter().for_each(|file| home.write(file, damage));
        let daemon = home.start().end(Signal::KILL).start();
        let mut bridge = Bridge::ready(&daemon.home, &[]);
        assert_eq!(press(&mut bridge)["error"]["code"], "TOKEN_INVALID");
        daemon.call("restore_agent", first_agent(&daemon));
        assert_eq!(press(&mut bridge)["error"]["details"]["reason"], "halted");
        daemon.get("resume_agents");
        let daemon = daemon.end(Signal::KILL).start();
        assert_eq!(press(&mut Bridge::ready(&daemon.home, &[]))["success"], true);
    }
}

#[test]
fn halt_works_after_the_state_folder_is_deleted() {
    let mut home = Home::new();
    home.env.push(("PADHELM_HOME", home.path("state").display().to_string()));
    let mut daemon = home.start();
    daemon.token = daemon.home.read("state/token").trim().to_owned();
    until("the deletion", || std::fs::remove_dir_all(daemon.home.path("state")).is_ok());
    until("the halt", || daemon.home.run(&["halt"]).ok);
    assert!(is_halted(&daemon) && daemon.home.read("state/halt.json").contains("true"));
    daemon.home.shell("rm state/halt.json; echo >state/token");
    until("the file", || daemon.home.read("state/halt.json").contains("true"));
    assert!(
        daemon.home.run(&["halt"]).ok && daemon.home.read("state/token").trim() != daemon.token
    );
}

#[test]
fn a_revoke_withdraws_requests_and_lasts_until_it_is_lifted() {
    let daemon = Home::new().start();
    let mut bridge = Bridge::ready(&daemon.home, &[]);
    let params = json!({"key": "K3", "action": {"text": "x"}});
    bridge.tool("mcpaql_update", json!({"operation": "set_key_binding", "params": params}));
    assert_eq!(daemon.get("get_status")["approval"]["pending"]["caller"], "test agent");
    let agent = first_agent(&daemon);
    daemon.call("revoke_agent", agent.clone());
    assert_eq!(daemon.get("get_status")["approval"]["pending"], Value::Null);

    let daemon = daemon.end(Signal::KILL).start();
    for bridge in [&mut bridge, &mut Bridge::ready(&daemon.home, &[])] {
        assert_eq!(press(bridge)["error"]["code"], "TOKEN_INVALID");
    }
    assert!(daemon.home.run(&["status"]).out.contains("restore_agent"));
    daemon.call("restore_agent", agent);
    assert_eq!(press(&mut bridge)["success"], true);
}

#[test]
fn after_stop_no_bridge_starts_the_daemon_until_the_person_does_or_logs_in_again() {
    let mut daemon = Home::new().start();
    assert!(daemon.home.run(&["stop"]).ok);
    daemon.process.exit_status();
    let mut bridge = Bridge::ready(&daemon.home, &[]);
    let tools = bridge.ask(&json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}));
    assert_eq!(tools["result"]["tools"].as_array().unwrap().len(), 5);
    let refusal = bridge.ask(&tool_call(2, "mcpaql_read", json!({"operation": "get_status"})));
    assert!(refusal["error"]["message"].to_string().contains("ask the person"), "{refusal}");
    assert!(!daemon.home.path("daemon.log").exists());

    let mut daemon = daemon.home.start();
    assert_eq!(press(&mut bridge)["success"], true);
    daemon.home.control("stop");
    daemon.process.exit_status();
    // As if it had been stopped before the last login. The port is no use, so that none starts.
    daemon.home.shell("touch -t 200001010000 stopped");
    daemon.home.env.push(("SHORTCUT_REMOTE_HUD_PORT", "none".into()));
    daemon.home.run(&["mcp"]);
    until("the attempt", || daemon.home.read("daemon.log").contains("must be a port"));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_tap_during_a_stall_stays_a_tap(before_ms in 0..250u64, key in 7..=9u8) {
        let mut daemon = Home::with_config("timing.hold_ms = 800\nkeys.K9 = { tap = 'a', hold = 'b' }").start();
        let mut events = daemon.events();
        daemon.get("halt_agents");
        if key == 7 {
            ask_for_approval(&daemon);
        }
        daemon.hold(&[key]);
        events.next("button_press");
        sleep(Duration::from_millis(before_ms));
        daemon.process.signal(Signal::STOP);
        daemon.hold(&[]);
        sleep(Duration::from_millis(1200));
        daemon.process.signal(Signal::CONT);
        daemon.tap(9);
        prop_assert_eq!(events.inputs(1), ["press a"]);
        prop_assert!(is_halted(&daemon));
        prop_assert_eq!(daemon.get("get_status")["approval"]["pending"].is_object(), key == 7);
    }

    #[test]
    fn a_kill_amid_edits_loses_no_halt_and_no_text(after_ms in 0..300u64) {
        let original = "# mine\nlayers = [{ name = 'Kept' }]\n";
        let daemon = Home::with_config(original).start();
        let agent = daemon.agent();
        daemon.get("halt_agents");
        std::thread::scope(|threads| {
            threads.spawn(|| (0..).find(|number| {
                let body = json!({"key": "K3", "action": {"agent": number.to_string()}}).to_string();
                let bearer = daemon.bearer();
                crate::common::request(daemon.port, "POST", "/ops/set_key_binding", &[("authorization", &bearer)], &body).is_err()
            }));
            agent.call("update", "set_key_binding", json!({"key": "K4", "action": "x"}));
            sleep(Duration::from_millis(after_ms));
            daemon.process.signal(Signal::KILL);
        });
        let daemon = daemon.end(Signal::KILL).start();
        prop_assert!(is_halted(&daemon));
        daemon.call("undo_config_change", json!({"change": 1}));
        prop_assert_eq!(daemon.home.read("config.toml"), original);
    }
}
