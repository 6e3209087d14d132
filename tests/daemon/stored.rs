//! What a release stored opens whole in every later one. These samples never change.

use serde_json::json;

use crate::common::{Home, Process, binary, repository, until};

#[test]
fn version_1_files_open_whole() {
    let home = Home::with_config("broken");
    home.write("token", "\u{feff}an-owners-own-token\r\n");
    home.write(
        "state.json",
        r#"{"version":1,"layer":2,"wheel_value":1.5,"wheel_binding":{"cw":"x"}}"#,
    );
    home.write(
        "last-good-config.json",
        r#"{"version":1,"text":"version = 1\nlayers = [{}, { name = 'Kept' }]"}"#,
    );
    home.write(
        "sessions.json",
        r#"{"version":1,"sessions":[{"id":"s1","protocol":"2025-06-18","client":"old"}]}"#,
    );
    home.write("history.json", r#"{"version":1,"changes":[[{"id":7,"at":1,"origin":"agent","agent":"old","summary":"bind K1","diff":"","undone":false,"has_settings":false},"version = 1"]]}"#);
    home.write("halt.json", r#"{"version":1,"halted":true}"#);
    home.write("voice.json", r#"{"version":1,"mode_to_restore":"notes"}"#);
    home.program("open", r#"echo "$2" >"$HOME/opened""#);
    // Its token is `a-client-token`.
    home.write("clients.json", r#"{"version":1,"clients":[{"sha256":"2ca640bb3c4f65c590a079a6944190c92aa8c95679388b1802ce5a29348e0df3","name":"old","scopes":["observe"],"created_at":1}]}"#);
    // The second hash is of `a-hud-token`.
    home.write("approved.json", r#"{"version":1,"sha256":["5a5397a16546ba635556bfae8e8df0416c575b73744a845476b28b7d816ac6b7"]}"#);
    home.write("tokens.json", r#"{"version":1,"hud":[{"sha256":"eb30eb1fa08017a1f3bc38ca28156414267ed4235c3624483a1d5222e9e125b5","expires_at":9000000000000}]}"#);

    let mut daemon = home.start();
    daemon.token = "an-owners-own-token".into();
    assert_eq!(daemon.get("get_current_layer")["layer_name"], "Kept");
    assert_eq!(daemon.get("get_wheel_value")["value"], 1.5);
    assert_eq!(daemon.get("get_status")["helm"]["halted"], true);
    assert_eq!(daemon.get("get_config_history")["changes"][0]["id"], 7);
    until("the mode", || daemon.home.read("opened") == "superwhisper://mode?key=notes\n");
    daemon.token = "a-client-token".into();
    daemon.get("get_status");
    daemon.token = "a-hud-token".into();
    let mut agent = daemon.agent();
    agent.session = Some("s1".into());
    let answer = agent.call("update", "set_wheel_binding", json!({"binding": {"cw": "y"}}));
    assert_eq!(answer["data"]["previous"], json!({"cw": "x"}));
}

#[test]
fn the_home_that_version_1_wrote_opens_whole() {
    let home = Home::new();
    home.shell(&format!("cp -R '{}/.' .", repository().join("tests/samples/home-v1").display()));
    let config = home.read("config.toml");
    let mut daemon = home.start();
    let status = daemon.get("get_status");
    assert_eq!(
        [&status["current_layer_name"], &status["wheel_value"], &status["helm"]["halted"]],
        [&json!("Draw"), &json!(7), &json!(true)]
    );
    assert_eq!(
        (daemon.home.read("config.toml"), &status["config"]["problems"]),
        (config, &json!([]))
    );
    assert_eq!(daemon.get("get_wheel_binding")["binding"], json!({"cw": "right", "ccw": "left"}));
    let changes = daemon.get("get_config_history")["changes"].take();
    assert_eq!([&changes[0]["agent"], &changes[1]["origin"]], ["laptop", "cli"]);
    daemon.call("undo_config_change", json!({"change": 1}));
    assert!(!daemon.home.read("config.toml").contains("Grüße\", label"));
    let turn = daemon.get("list_traces")["turns"][0].take();
    let actions =
        daemon.call("get_trace", json!({"session": turn["session"], "turn": turn["turn"]}));
    assert_eq!(actions["actions"][0]["operation"], "press_key");
    daemon.token = daemon.home.read("minted-token").trim().to_owned();
    daemon.get("get_status");
    assert!(!daemon.home.read("log").contains("WARN"), "{}", daemon.home.read("log"));
}

#[test]
fn a_file_that_cannot_be_understood_is_set_aside() {
    for content in ["{\"version\":1,\"lay", r#"{"version":2,"layer":3}"#] {
        let home = Home::new();
        home.write("state.json", content);
        let daemon = home.start();
        assert_eq!(daemon.get("get_current_layer")["layer"], 1);
        let log = daemon.home.read("log");
        let kept = log.lines().find_map(|line| line.split_once("it is kept as ")).unwrap().1;
        assert_eq!(std::fs::read_to_string(kept).unwrap(), content);
    }
}

#[test]
fn the_supervisor_runs_a_version_1_job_until_it_is_stopped() {
    let home = Home::new();
    // Its files lie beside its program.
    home.shell(&format!("cp '{}' supervisor", binary()));
    home.write("job.json", r#"{"version":1,"args":["serve","--port=0","--dry-run","--replay=pad"],"environment":[["A","b"]],"log":"daemon.log"}"#);
    let program = home.path("supervisor").display().to_string();
    let mut supervisor = Process(home.prepare(&program, &["supervise"]).spawn().unwrap());
    until("the daemon", || home.run(&["status"]).ok);
    assert!(home.run(&["restart"]).ok && home.run(&["stop"]).ok);
    assert!(supervisor.exit_status().success() && home.read("daemon.log").contains("restarting"));
}
