//! The debug log tells what happened, and is safe to attach to a bug report.

use serde_json::json;

use crate::common::{Home, until};

#[test]
fn the_log_names_each_call_and_holds_no_typed_text_or_token() {
    for filter in ["padhelm=debug", "trace"] {
        let home = Home::with_config("keys.K3 = { text = 'hunter2 by key' }");
        let mut command = home.command(&["serve", "--port", "0", "--dry-run", "--replay", "pad"]);
        command.env("RUST_LOG", filter);
        let mut daemon = home.start_as(command);
        let agent = daemon.agent();
        daemon.tap(3);
        until("the key's line", || daemon.home.read("log").contains("control=K3 ok=true"));
        agent.act("type_text", json!({"text": "hunter2 by agent"}));
        agent.act("type_text", json!({"text": "hunter2", "tabs": "hunter2"}));
        agent.act("press_key", json!({"chord": "hunter2"}));
        agent.act("hunter2", json!({}));

        daemon.home.write("config.toml", "keys.K3 = { text = 'hunter2', mistake = 1 }");
        until("the config's line", || daemon.home.read("log").contains("shows the error"));

        let log = daemon.home.read("log");
        let calls = Vec::from_iter(log.lines().filter(|it| it.contains("operation=\"type_text\"")));
        for outcome in ["outcome=\"simulated\"", "outcome=\"Validation"] {
            let wanted = [outcome, "caller=\"test agent\"", " ms="];
            assert!(calls.iter().any(|line| wanted.iter().all(|it| line.contains(it))), "{log}");
        }
        let code = daemon.link.split_once("#code=").unwrap().1;
        for secret in ["hunter2", &daemon.token, code] {
            assert!(!log.contains(secret), "{secret} is in {log}");
        }
    }
}
