//! Changing the keymap through operations: the file, the history, and who may do what.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::common::{Daemon, Home, request, until};

const CONFIG: &str = "# My pad.\n[Keys]\nk3 = 'a'  # the first\n\n# Drawing.\n[[layers]]\nname = 'Draw'\n\n\
                      [[layers]]\nname = 'Two'\nkeys.K4 = { toggle_layer = 'draw' }\nkeys.K5 = { layer = 2 }\n";

fn bind(key: &str, action: Value) -> Value {
    json!({"key": key, "action": action})
}

fn history(daemon: &Daemon) -> Vec<String> {
    let changes = daemon.get("get_config_history")["changes"].take();
    let line = |it: &Value| {
        format!(
            "{}: {}",
            it.get("agent").unwrap_or(&it["origin"]).as_str().unwrap(),
            it["summary"].as_str().unwrap()
        )
    };
    changes.as_array().unwrap().iter().map(line).collect()
}

#[test]
fn an_edit_is_live_at_once_and_is_the_smallest_diff_behind_a_link() {
    let home = Home::new();
    home.write("dotfiles/pad.toml", &CONFIG.replace('\n', "\r\n"));
    home.shell("ln -s dotfiles/pad.toml config.toml && chmod 640 dotfiles/pad.toml");
    let mut daemon = home.start();
    let agent = daemon.agent();
    let mut events = daemon.events();
    assert_eq!(
        agent.call("update", "set_key_binding", bind("K3", json!("b")))["data"]["changed"],
        true
    );
    daemon.tap(3);
    assert_eq!(events.inputs(1), ["press b"]);
    assert_eq!(
        daemon.home.read("dotfiles/pad.toml"),
        CONFIG.replace("'a'", "\"b\"").replace('\n', "\r\n")
    );
    daemon.home.shell("test -L config.toml && ls -l dotfiles | grep -q rw-r-----");

    let same = daemon.call("set_key_binding", bind("k3", json!("b")));
    assert_eq!((&same["changed"], history(&daemon).len()), (&json!(false), 1));
    assert!(
        daemon.call("set_key_binding", bind("K4", json!("c")))["note"]
            .as_str()
            .unwrap()
            .ends_with("Two")
    );
}

#[test]
fn a_bad_or_stale_edit_and_a_broken_file_change_nothing() {
    let daemon = Home::with_config(CONFIG).start();
    let refusal = |params: Value| {
        daemon.envelope("set_key_binding", params)["error"]["message"].as_str().unwrap().to_owned()
    };
    assert!(refusal(bind("K3", json!("ctlr+z"))).contains("did you mean `ctrl`"));
    assert!(refusal(bind("K12", json!("a"))).contains("no key `K12`"));
    assert!(
        refusal(json!({"key": "K3", "action": "a", "layer": "Drew"}))
            .contains("did you mean `Draw`")
    );
    assert!(refusal(json!({"key": "K3"})).contains("`action`"));
    let rehearsed =
        daemon.call("set_key_binding", json!({"key": "K3", "action": null, "dry_run": true}));
    assert_eq!(
        (&rehearsed["diff"], daemon.home.read("config.toml")),
        (&json!("- k3 = 'a'  # the first\n"), CONFIG.to_owned())
    );

    // Neither save has been noticed by the time of the call.
    let revision = daemon.get("get_keymap")["revision"].take();
    daemon.home.write("config.toml", "keys.K1 = 'x'");
    assert!(
        refusal(json!({"key": "K3", "action": "b", "revision": revision}))
            .contains("has changed since")
    );
    daemon.home.write("config.toml", "keys.K1 = ");
    assert!(refusal(bind("K3", json!("b"))).contains("has a mistake"));
    assert_eq!(daemon.home.read("config.toml"), "keys.K1 = ");
}

#[test]
fn layers_wheels_and_apps_are_edited_and_references_follow() {
    let daemon = Home::with_config(CONFIG).start();
    daemon.call("set_wheel", json!({"name": "fine", "wheel": {"cw": "up", "divisor": 2}}));
    daemon.call(
        "create_layer",
        json!({"position": 1, "settings": {"name": "New", "wheel": ["fine"]}}),
    );
    daemon.call("update_layer", json!({"layer": "Draw", "position": 3, "settings": {"name": "Paint", "keys": {"K9+K10": "p"}}}));
    daemon.call(
        "set_app_profile",
        json!({"app": "krita", "settings": {"wheel": "fine", "keys": {"K3": "e"}}}),
    );
    daemon.call(
        "set_key_binding",
        json!({"app": "Krita", "key": "K1", "pad": "deck", "action": "f"}),
    );
    let keymap = daemon.get("get_keymap");
    let layers = json!([
        {"name": "New", "wheel": ["fine"]},
        {"name": "Two", "keys": {"K4": {"toggle_layer": "Paint"}, "K5": {"layer": 2}}},
        {"name": "Paint", "keys": {"K10+K9": "p"}},
    ]);
    assert_eq!(daemon.call("get_keymap", json!({"fields": ["layers"]})), json!({"layers": layers}));
    assert_eq!(
        keymap["apps"],
        json!([{"match": "krita", "wheel": "fine", "keys": {"K3": "e", "deck.K1": "f"}}])
    );
    assert_eq!(keymap["pads"][1]["keys"][0], "deck.K1");
    assert!(daemon.home.read("config.toml").contains("# Drawing.\n[[layers]]\nname = \"Paint\""));

    for (operation, params) in
        [("delete_wheel", json!({"name": "fine"})), ("delete_layer", json!({"layer": 3}))]
    {
        assert_eq!(daemon.envelope(operation, params)["success"], false, "it is still in use");
    }
    daemon.call("delete_app_profile", json!({"app": "krita"}));
    daemon.call("delete_layer", json!({"layer": "new"}));
    daemon.call("delete_wheel", json!({"name": "FINE"}));
    let keymap = daemon.get("get_keymap");
    assert_eq!(
        json!([
            keymap["layers"][0]["keys"]["K5"],
            keymap["apps"],
            keymap["wheels"],
            keymap["pads"][1]
        ]),
        json!([{"layer": 1}, [], {}, null])
    );
}

#[test]
fn the_history_says_who_and_undo_walks_back_through_it_even_after_a_restart() {
    let mut daemon = Home::with_config(CONFIG).start();
    daemon.agent().call("update", "set_key_binding", bind("K1", json!("x")));
    let after_agent = daemon.home.read("config.toml");
    daemon.home.write("config.toml", "keys.K2 = 'y'");
    daemon.call("set_key_binding", bind("K2", Value::Null));
    daemon.restart();
    assert_eq!(history(&daemon), ["cli: unbind K2", "file: save the file", "test agent: bind K1"]);
    for expected in ["keys.K2 = 'y'", &after_agent, CONFIG] {
        daemon.get("undo_config_change");
        assert_eq!(daemon.home.read("config.toml"), expected);
    }
    assert_eq!(
        daemon.envelope("undo_config_change", json!({}))["error"]["code"],
        "NOT_FOUND_RESOURCE"
    );
    daemon.call("undo_config_change", json!({"change": 5}));
    assert_eq!(daemon.home.read("config.toml"), "keys.K2 = 'y'");
}

#[test]
fn an_agent_needs_approval_however_it_brings_a_program_in_and_changes_nothing_but_the_keymap() {
    let daemon = Home::with_config("keys.K1 = { run = ['old'] }").start();
    let agent = daemon.agent();
    let error =
        |operation: &str, params: Value| agent.call("update", operation, params)["error"].take();
    daemon.call("set_key_binding", bind("K1", json!("a")));
    let run = json!({"run": ["new"]});
    for (operation, params) in [
        ("undo_config_change", json!({})),
        ("set_key_binding", bind("K2", json!({"hold": {"steps": ["a"]}}))),
        ("set_wheel", json!({"name": "unused", "wheel": {"cw": run}})),
        ("set_app_profile", json!({"app": "x", "settings": {"keys": {"K2": run}}})),
    ] {
        assert_eq!(error(operation, params)["code"], "CONFIRMATION_REQUIRED", "{operation}");
        daemon.get("deny_request");
    }
    let mut asked = bind("K2", run.clone());
    asked["confirmation_token"] =
        error("set_key_binding", asked.clone())["details"]["confirmation_token"].take();
    daemon.call("set_key_binding", bind("K3", json!("m")));
    daemon.get("approve_request");
    assert_eq!(agent.call("update", "set_key_binding", asked)["data"]["changed"], true);
    assert_eq!(daemon.get("get_keymap")["keys"], json!({"K1": "a", "K3": "m", "K2": run}));

    for action in [json!({"do": "voice"}), json!({"run": ["new"], "when_locked": true})] {
        assert_eq!(error("set_key_binding", bind("K4", action))["code"], "PERMISSION_DENIED");
    }
    // Their diffs are the same, and each waits by itself.
    let tokens = ["a", "b"].map(|app| {
        daemon.call("set_key_binding", json!({"key": "K1", "action": "a", "app": app}));
        let edit = json!({"key": "K2", "action": {"text": "hi"}, "app": app});
        error("set_key_binding", edit)["details"]["confirmation_token"].take()
    });
    assert_ne!(tokens[0], tokens[1]);
    daemon.home.write(
        "config.toml",
        &format!("desktop.off_limits = ['vault']\n{}", daemon.home.read("config.toml")),
    );
    assert_eq!(error("undo_config_change", json!({}))["code"], "PERMISSION_DENIED");
    for operation in ["get_config_history", "get_keymap"] {
        assert!(!agent.call("read", operation, json!({})).to_string().contains("vault"));
    }
}

/// About 2 KiB, and more with each edit.
fn large(mark: usize) -> String {
    format!("{}keys.K1 = {{ agent = \"{mark}\" }}\n", "# padding\n".repeat(200))
}

/// The system refuses to let a file grow past `blocks` of 512 bytes, or ends the daemon for it.
fn with_file_limit(blocks: usize, trap: &str) -> Daemon {
    let home = Home::with_config(&large(0)).start().end(Signal::TERM);
    home.write("log", "");
    let line = format!(
        "{trap} ulimit -c 0; ulimit -f {blocks}; exec {} serve --port 0 --dry-run --replay pad",
        crate::common::binary()
    );
    home.program("limited", &line);
    let command = home.prepare("limited", &[]);
    home.start_as(command)
}

#[test]
fn a_save_that_fails_or_is_killed_midway_leaves_the_old_config() {
    let edit = bind("K1", json!({"agent": "1"}));
    let daemon = with_file_limit(2, "trap '' XFSZ;");
    assert!(
        daemon.envelope("set_key_binding", edit.clone())["error"]["message"]
            .as_str()
            .unwrap()
            .contains("is as it was")
    );
    assert_eq!(
        (daemon.home.read("config.toml"), &daemon.get("get_keymap")["keys"]["K1"]["agent"]),
        (large(0), &json!("0"))
    );

    for blocks in 1..=3 {
        let mut daemon = with_file_limit(blocks, "");
        let headers = [("authorization", &*daemon.bearer())];
        assert!(
            request(daemon.port, "POST", "/ops/set_key_binding", &headers, &edit.to_string())
                .is_err()
        );
        assert!(!daemon.process.exit_status().success());
        assert_eq!(daemon.home.read("config.toml"), large(0));
    }
}

#[test]
fn killed_at_any_moment_of_a_run_of_saves_the_config_is_whole() {
    let mut home = Home::with_config(&large(0));
    for round in 0..12 {
        let before = home.read("config.toml");
        let daemon = home.start();
        let port = daemon.port;
        let bearer = daemon.bearer();
        let first = round * 1000 + 1;
        let saving = std::thread::spawn(move || {
            let save = |mark: &usize| {
                let edit = bind("K1", json!({"agent": mark.to_string()})).to_string();
                request(port, "POST", "/ops/set_key_binding", &[("authorization", &bearer)], &edit)
                    .is_err()
            };
            (first..).find(save).unwrap()
        });
        until("a save", || daemon.home.read("config.toml") != before);
        std::thread::sleep(std::time::Duration::from_micros(round as u64 * 1700));
        home = daemon.end(Signal::KILL);
        let failed = saving.join().unwrap();
        assert!([large(failed), large(failed - 1)].contains(&home.read("config.toml")));
    }
}

#[test]
fn the_keymap_has_each_of_its_sections_and_no_setting() {
    let config =
        "wheel = 'w'\n[wheels.w]\ncw = 'a'\n[Timing]\nhold_ms = 400\n[helm]\nhalt_key = 'K9'";
    let fields = json!({"fields": ["keys", "layers", "wheels", "apps", "wheel", "timing.hold_ms"]});
    let daemon = Home::with_config(config).start();
    let wanted = json!({
        "keys": {}, "layers": [{}], "wheels": {"w": {"cw": "a"}}, "apps": [], "wheel": "w",
        "timing": {"hold_ms": 400},
    });
    assert_eq!(daemon.call("get_keymap", fields), wanted);
    assert_eq!(daemon.get("get_keymap").get("helm"), None);
}

#[test]
fn a_blank_name_or_question_is_refused() {
    let daemon = Home::new().start();
    for (operation, param) in [
        ("launch_app", "app"),
        ("ask_user", "question"),
        ("delete_wheel", "name"),
        ("delete_app_profile", "app"),
    ] {
        for blank in ["", " \t"] {
            let error = daemon.envelope(operation, json!({param: blank}))["error"].take();
            assert!(error["message"].as_str().unwrap().contains("blank"), "{operation}: {error}");
        }
    }
}
