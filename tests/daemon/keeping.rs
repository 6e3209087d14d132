//! Nothing of the person's is lost to an edit, and no secret is given away by one.

use std::io::Write;

use serde_json::{Value, json};

use crate::common::{Daemon, Home, until};

fn refusal(daemon: &Daemon, operation: &str, params: Value) -> String {
    daemon.envelope(operation, params)["error"]["message"].to_string()
}

#[test]
fn no_run_of_an_agents_edits_pushes_out_what_the_person_wrote() {
    let original = "[[layers]]\n[[layers]]\nname = 'Precious' # mine\n";
    let daemon = Home::with_config(original).start();
    let agent = daemon.agent();
    let deleted =
        agent.call("delete", "delete_layer", json!({"layer": 2}))["data"]["change"].take();
    for number in 0..110 {
        let action = json!({"agent": number.to_string()});
        assert_eq!(
            agent.call("update", "set_key_binding", json!({"key": "K3", "action": action}))["success"],
            true
        );
    }
    daemon.call("undo_config_change", json!({"change": deleted}));
    assert_eq!(daemon.home.read("config.toml"), original);
}

#[test]
fn one_change_is_taken_back_alone_unless_a_later_one_built_on_it() {
    let daemon = Home::with_config("[[layers]]\nkeys.K3 = 'a' # mine\n").start();
    for (key, action) in [("K3", "alt+f4"), ("K4", "b"), ("K4", "c")] {
        daemon.call("set_key_binding", json!({"key": key, "layer": 1, "action": action}));
    }
    daemon.call("undo_config_change", json!({"change": 1, "alone": true}));
    assert_eq!(daemon.get("get_keymap")["layers"][0]["keys"], json!({"K3": "a", "K4": "c"}));
    assert!(
        refusal(&daemon, "undo_config_change", json!({"change": 2, "alone": true}))
            .contains("later change")
    );
}

#[test]
fn a_deleted_layer_comes_back_alone_with_its_comments() {
    let original = "[[layers]]\nname = 'A'\nkeys.K1 = 'a'\n\n[[layers]]\nname = 'B' # mine\n\n[[layers]]\nname = 'C'\n";
    let daemon = Home::with_config(original).start();
    daemon.call("delete_layer", json!({"layer": "B"}));
    daemon.call("set_key_binding", json!({"key": "K1", "layer": "A", "action": "x"}));
    daemon.call("undo_config_change", json!({"change": 1, "alone": true}));
    assert_eq!(daemon.home.read("config.toml"), original.replace("'a'", "\"x\""));
}

#[test]
fn a_config_that_is_half_written_does_not_go_live() {
    let head = "[keys]\nK3 = 'b'\n";
    let tail = "[desktop]\noff_limits = ['vault']\n";
    let daemon = Home::with_config(&format!("[keys]\nK3 = 'a'\n{tail}")).start();
    for closes_between in [false, true] {
        let head = head.replace('b', &closes_between.to_string()[..1]);
        let path = daemon.home.path("config.toml");
        let mut file = std::fs::File::create(&path).unwrap();
        file.write_all(head.as_bytes()).unwrap();
        let still_open = (!closes_between).then_some(file);
        std::thread::sleep(std::time::Duration::from_millis(500));
        std::fs::File::options()
            .append(true)
            .open(&path)
            .unwrap()
            .write_all(tail.as_bytes())
            .unwrap();
        drop(still_open);
        until("the whole", || {
            daemon.get("get_keymap")["keys"]["K3"] == closes_between.to_string()[..1]
        });
    }
    let changes = daemon.get("get_config_history")["changes"].take();
    assert!(changes.as_array().unwrap().iter().all(|it| it["has_settings"] == false), "{changes}");
    daemon.home.write("config.toml", head);
    until("a short config that is meant", || daemon.get("get_keymap")["keys"]["K3"] == "b");
}

#[test]
fn the_active_layer_stays_itself_and_no_name_stands_for_two() {
    let mut daemon = Home::with_config("layers = [{}, {}, {}, { name = 'Last' }]").start();
    let active = |daemon: &Daemon| daemon.get("get_current_layer")["layer"].take();
    daemon.call("set_current_layer", json!({"layer": 3}));
    daemon.call("delete_layer", json!({"layer": 1}));
    assert_eq!(active(&daemon), 2);
    daemon.call("update_layer", json!({"layer": 2, "position": 3, "settings": {"name": "Mine"}}));
    assert_eq!(active(&daemon), 3);
    daemon.home.write("config.toml", "layers = [{ name = 'Mine' }, { name = 'Last' }, {}]");
    until("the move in the file", || active(&daemon) == 1);
    daemon = {
        let home = daemon.end(rustix::process::Signal::TERM);
        home.write("config.toml", "layers = [{ name = 'Last' }, { name = 'Mine' }]");
        home.start()
    };
    assert_eq!(active(&daemon), 2);
    for name in [" mine", "2"] {
        assert!(
            refusal(&daemon, "create_layer", json!({"settings": {"name": name}}))
                .contains("choose another")
        );
    }
}

#[test]
fn of_two_profiles_for_one_app_only_the_named_one_is_edited() {
    let daemon =
        Home::with_config("apps = [{ match = ['krita', 'gimp'] }, { match = 'krita' }]").start();
    let mut edit = json!({"app": "krita", "key": "K3", "action": "e"});
    assert!(refusal(&daemon, "set_key_binding", edit.clone()).contains("1 or 2"));
    edit["profile"] = 2.into();
    daemon.call("set_key_binding", edit);
    let shared = json!({"match": ["one", "two"], "keys": {"K3": "x"}});
    daemon.call("create_app_profile", json!({"app": "one", "settings": shared}));
    let new = json!({"app": "inkscape", "settings": {"match": ["inkscape", "GIMP"]}});
    assert!(refusal(&daemon, "create_app_profile", new).contains("already"));
    assert_eq!(
        daemon.get("get_keymap")["apps"],
        json!([{"match": ["krita", "gimp"]}, {"match": "krita", "keys": {"K3": "e"}}, shared])
    );
}

#[test]
fn a_secret_that_was_taken_out_is_shown_to_no_agent_and_can_be_forgotten() {
    let daemon = Home::with_config("version = 1").start();
    for action in [json!({"text": "hunter2"}), Value::Null] {
        daemon.call("set_key_binding", json!({"key": "K3", "action": action}));
    }
    let token =
        daemon.call("create_token", json!({"name": "eye", "scopes": ["observe"]}))["token"].take();
    let agent = daemon.agent();
    let observer = daemon.agent_with("/mcp", &format!("Bearer {}", token.as_str().unwrap()));
    let answers = json!([
        observer.call("read", "get_config_history", json!({})),
        observer.call("read", "get_recent_events", json!({})),
        agent.call("read", "get_config_history", json!({})),
        agent.call("update", "undo_config_change", json!({"dry_run": true})),
        agent.call("update", "undo_config_change", json!({})),
        observer.call("read", "get_status", json!({})),
    ]);
    assert!(
        answers.to_string().contains("unbind K3") && !answers.to_string().contains("hunter2"),
        "{answers}"
    );
    assert!(daemon.get("get_config_history").to_string().contains("hunter2"));
    assert!(daemon.get("get_status")["approval"].to_string().contains("hunter2"));
    daemon.get("clear_config_history");
    assert!(!daemon.home.read("history.json").contains("hunter2"));
}

#[test]
fn releasing_one_pad_ends_only_the_waits_for_it() {
    let home = Home::with_config("keys.'deck.K1' = 'a'");
    home.write("deck", "");
    let daemon = home.start_with(&["--dry-run", "--replay", "pad", "--replay-pad", "deck=deck"]);
    let first = daemon.get("get_status")["device"]["pad"].take();
    std::thread::scope(|threads| {
        let daemon = &daemon;
        let waits = [json!("deck"), first, Value::Null].map(|pad| {
            threads.spawn(move || daemon.call("wait_for_button_press", json!({"pad": pad})))
        });
        until("the waits", || daemon.get("is_device_open")["pending_press_waiters"] == 3);
        assert_eq!(daemon.call("release_device", json!({"pad": "deck"}))["aborted_waiters"], 1);
        daemon.call("press_pad_key", json!({"key": "K3"}));
        assert_eq!(
            waits.map(|wait| wait.join().unwrap()["event"]["aborted"] == true),
            [true, false, false]
        );
    });
}
