//! The voice agent, played by scripts.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::{Value, json};

use crate::common::{Daemon, Home, eventually, is_alive, until};

/// Notes how it was started, then waits for the test to give it its answer.
const STAND_IN: &str = r#"
cat >"$HOME/stdin"; ls -A >"$HOME/folder"; env >"$HOME/env"; printf '%s\0' "$@" >"$HOME/args"
sleep 600 & echo $! >"$HOME/child"
while [ ! -s "$HOME/answer" ]; do sleep 0.02; done
cat "$HOME/answer"; rm "$HOME/answer""#;

const DOLLHOUSE: &str = "[voice.servers.dollhousemcp]\ncommand = ['npx', 'dollhouse']\n\
                         env = { KEY = 'a-secret' }\ntools = ['mcp_aql_read']";

fn start(program: &str, config: &str) -> Daemon {
    let home = Home::with_config(config);
    home.program(program, STAND_IN);
    home.start()
}

fn submit(daemon: &Daemon, text: &str) -> Value {
    daemon.envelope("submit_voice_command", json!({"text": text}))
}

/// The pid of something that the agent has started.
fn await_run(daemon: &Daemon) -> String {
    let child =
        eventually("the agent", || Some(daemon.home.read("child")).filter(|it| it.ends_with('\n')));
    std::fs::remove_file(daemon.home.path("child")).unwrap();
    child
}

fn arguments(daemon: &Daemon) -> Vec<String> {
    daemon.home.read("args").split_terminator('\0').map(str::to_owned).collect()
}

#[test]
fn the_agent_rebinds_the_wheel_over_mcp_can_do_little_else_and_its_token_dies() {
    let daemon = start("claude", &format!("layers = [{{ name = 'Pottery' }}]\n{DOLLHOUSE}"));
    let mut events = daemon.events();
    let said = "--help $(make the wheel page through my notes)";
    submit(&daemon, said);
    let child = await_run(&daemon);
    let args = arguments(&daemon);
    let after = |flag: &str| &args[args.iter().position(|arg| arg == flag).unwrap() + 1];
    assert_eq!(
        [after("--tools"), after("--permission-mode"), after("-p")],
        ["", "dontAsk", "--strict-mcp-config"]
    );
    assert_eq!(
        after("--allowedTools"),
        "mcp__padhelm__mcpaql_read,mcp__padhelm__mcpaql_update,mcp__dollhousemcp__mcp_aql_read"
    );
    let instructions = std::fs::read_to_string(after("--system-prompt-file")).unwrap();
    assert!(
        instructions.contains("Pottery")
            && instructions.contains("set_wheel_binding")
            && !instructions.contains("type_text")
    );
    assert_eq!([daemon.home.read("stdin"), daemon.home.read("folder")], [said, ""]);

    let file = Path::new(after("--mcp-config"));
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let servers =
        serde_json::from_slice::<Value>(&std::fs::read(file).unwrap()).unwrap()["mcpServers"]
            .take();
    assert_eq!(servers["dollhousemcp"]["env"]["KEY"], "a-secret");
    let bearer = servers["padhelm"]["headers"]["Authorization"].as_str().unwrap();
    let path = servers["padhelm"]["url"]
        .as_str()
        .unwrap()
        .split_once(&format!("127.0.0.1:{}", daemon.port))
        .unwrap()
        .1;
    let agent = daemon.agent_with(path, bearer);
    assert_eq!(
        agent.call("update", "set_wheel_binding", json!({"binding": {"cw": "page_down"}}))["success"],
        true
    );
    let microphone =
        agent.call("update", "set_wheel_binding", json!({"binding": {"cw": {"do": "voice"}}}));
    assert_eq!(microphone["error"]["code"], "PERMISSION_DENIED");
    let program =
        agent.call("update", "set_wheel_binding", json!({"binding": {"cw": {"run": ["true"]}}}));
    assert_eq!(program["error"]["code"], "CONFIRMATION_REQUIRED");
    for (tool, operation) in [
        ("execute", "click"),
        ("read", "take_screenshot"),
        ("delete", "release_device"),
        ("update", "submit_voice_command"),
    ] {
        assert_eq!(
            agent.call(tool, operation, json!({}))["error"]["code"],
            "PERMISSION_DENIED",
            "{operation}"
        );
    }
    for path in ["/ops/approve_request", "/control/stop", "/voice-command"] {
        let reply = daemon.request("POST", path, &[("authorization", bearer)], r#"{"text": "x"}"#);
        assert!(reply.status == 403 || reply.body.contains("PERMISSION_DENIED"), "{path}");
    }

    daemon.home.write("answer", "The wheel pages down.\n");
    let done = events.next("voice_command_done");
    assert_eq!(
        (&done["exit_code"], &done["response"]),
        (&json!(0), &json!("The wheel pages down."))
    );
    assert_eq!(daemon.get("get_wheel_binding")["binding"], json!({"cw": "page_down"}));
    assert_eq!(agent.post(&json!({})).status, 401);
    until("the end of what it started", || !is_alive(&child));
    let public = args.concat() + &daemon.home.read("log") + &daemon.home.read("env");
    assert!(!file.exists() && !public.contains("my notes") && !public.contains(&bearer[7..]));
}

#[test]
fn codex_gets_its_secrets_through_the_environment_and_no_shell() {
    let daemon = start("codex", &format!("voice.agent = ['codex', '-m', 'small']\n{DOLLHOUSE}"));
    submit(&daemon, "do a thing");
    await_run(&daemon);
    let args = arguments(&daemon);
    let env = daemon.home.read("env");
    assert_eq!(args[..4], ["exec", "-m", "small", "--ignore-user-config"]);
    let settings: Vec<&str> =
        args.windows(2).filter(|pair| pair[0] == "-c").map(|pair| &*pair[1]).collect();
    let settings: Value = toml::from_str(&settings.join("\n")).unwrap();
    assert_eq!(settings["features"]["shell_tool"], false);
    assert_eq!(settings["mcp_servers"]["dollhousemcp"]["enabled_tools"], json!(["mcp_aql_read"]));
    assert!(env.contains("KEY=a-secret") && !args.concat().contains("a-secret"));
    assert!(daemon.home.read("stdin").ends_with("do a thing"));
    let token = env.lines().find_map(|line| line.strip_prefix("PADHELM_TOKEN=")).unwrap();
    assert_eq!(
        daemon.agent_with("/mcp", &format!("Bearer {token}")).call("read", "get_status", json!({}))
            ["success"],
        true
    );
    daemon.get("halt_agents");
}

#[test]
fn an_agent_that_hangs_is_ended_and_the_next_command_still_runs() {
    let home = Home::with_config("voice = { agent = ['own', '{mcp_config}'], timeout_s = 3 }");
    home.program("own", r#"[ "$1" = "$PADHELM_MCP_CONFIG" ] && read -r word; case $word in hang) exec sleep 600;; fail) echo no login >&2; exit 3;; esac; echo ran"#);
    let daemon = home.start();
    let mut events = daemon.events();
    _ = ["hang", "fail", "work"].map(|text| submit(&daemon, text));
    let [hung, failed, worked] = [(); 3].map(|()| events.next("voice_command_done"));
    assert_eq!(
        [&hung["outcome"], &failed["outcome"], &worked["response"]],
        ["timed_out", "failed", "ran"]
    );
    assert!(failed["exit_code"] == 3 && failed["response"].as_str().unwrap().ends_with("no login"));
}

#[test]
fn a_full_queue_refuses_aloud_lets_phrases_pass_and_k8_ends_it_all() {
    let mut daemon = start("claude", "layers = [{}, {}]");
    let mut events = daemon.events();
    submit(&daemon, "first");
    let child = await_run(&daemon);
    for number in 0..4 {
        assert_eq!(submit(&daemon, &format!("waiting {number}"))["success"], true);
    }
    until("the queue", || daemon.get("get_status")["voice"]["waiting"] == 4);
    assert_eq!(
        daemon
            .request("POST", "/voice-command", &[("authorization", &daemon.bearer())], "one more")
            .status,
        429
    );
    daemon.home.write("voice-drop/late.txt", "yet another");
    assert_eq!(events.next("voice_command_done")["outcome"], "refused");
    submit(&daemon, "layer two");
    assert_eq!(events.next("voice_command_done")["handled_by"], "phrase");

    daemon.tap(8);
    (0..5).for_each(|_| assert_eq!(events.next("voice_command_done")["outcome"], "halted"));
    until("the agent's end", || !is_alive(&child));
}

#[test]
fn a_daemon_that_stops_takes_its_agent_with_it() {
    let daemon = start("claude", "version = 1");
    submit(&daemon, "anything");
    let child = await_run(&daemon);
    let mut events = daemon.events();
    daemon.end(rustix::process::Signal::TERM);
    assert!(events.next("voice_command_done")["response"].to_string().contains("stopped"));
    until("the agent's end", || !is_alive(&child));
}

#[test]
fn it_ends_with_a_daemon_that_is_killed() {
    let daemon = start("claude", "version = 1");
    submit(&daemon, "tidy up my keymap");
    let child = await_run(&daemon);
    let _home = daemon.end(rustix::process::Signal::KILL);
    until("the agent's child to end", || !is_alive(&child));
}
