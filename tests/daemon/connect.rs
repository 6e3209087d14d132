//! `padhelm connect`.

use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::common::Home;
use crate::common::bridge::Bridge;

fn config_folder() -> &'static str {
    if std::env::consts::OS == "macos" { "Library/Application Support" } else { ".config" }
}

fn parse(client: &str, text: &str) -> Value {
    let text = text.trim_start_matches('\u{feff}');
    match client {
        "codex" => toml::from_str(text).unwrap(),
        _ => jsonc_parser::cst::CstRootNode::parse(text, &<_>::default())
            .unwrap()
            .to_serde_value()
            .unwrap(),
    }
}

#[test]
fn each_client_gets_a_working_entry_and_keeps_every_other_line() {
    let json = "\u{feff}{\r\n\t// mine\r\n\t\"big\": 12345678901234567890.10,\r\n\t\"KEY\": {\r\n\t\t\"other\": {\"env\": {\"K\": \"secret\"}},\r\n\t},\r\n}\r\n";
    let toml =
        "\u{feff}# mine\r\nmodel =  'x' # kept\r\n\r\n[KEY.other]\r\nenv = { K = 'secret' }\r\n";
    let daemon = Home::new().start();
    let home = &daemon.home;
    for (client, file, key, text) in [
        ("claude", ".claude.json".to_owned(), "mcpServers", json),
        ("codex", ".codex/config.toml".to_owned(), "mcp_servers", toml),
        (
            "claude-desktop",
            format!("{}/Claude/claude_desktop_config.json", config_folder()),
            "mcpServers",
            json,
        ),
        ("cursor", ".cursor/mcp.json".to_owned(), "mcpServers", json),
        ("vscode", format!("{}/Code/User/mcp.json", config_folder()), "servers", json),
    ] {
        let original = text.replace("KEY", key);
        let connect =
            |flag| home.run(&["connect", client, flag][..2 + usize::from(!str::is_empty(flag))]);
        assert!(connect("").ok && connect("--undo").ok && !home.path(&file).exists());

        home.write(&file, &original);
        assert!(connect("--dry-run").out.contains("+ ") && home.read(&file) == original);
        let shown = connect("").out;
        assert!(
            shown.contains("padhelm") && !shown.contains("secret") && !shown.contains("\n- "),
            "{shown}"
        );
        let connected = home.read(&file);
        assert!(
            original.lines().all(|line| connected.contains(line))
                && !connected.replace("\r\n", "").contains('\n'),
            "{connected:?}"
        );
        assert!(connect("").out.contains("already") && home.read(&file) == connected);

        let entry = &parse(client, &connected)[key]["padhelm"];
        assert!(!connected.contains("PADHELM_HOME") && shown.contains("--keep-home"));
        assert!(connect("--keep-home").ok);
        let kept = &parse(client, &home.read(&file))[key]["padhelm"]["env"]["PADHELM_HOME"];
        let mut command = std::process::Command::new(entry["command"].as_str().unwrap());
        command.arg(entry["args"][0].as_str().unwrap()).env("PADHELM_HOME", kept.as_str().unwrap());
        let status = Bridge::spawn(command)
            .initialized()
            .tool("mcpaql_read", json!({"operation": "get_status"}));
        assert_eq!(status["data"]["pid"], daemon.process.0.id());

        assert!(connect("--undo").ok && home.read(&file) == original);
        connect("");
        home.write(&file, &home.read(&file).replace("mine", "changed since"));
        assert!(connect("--undo").ok && home.read(&file).contains("changed since"));
        assert_eq!(parse(client, &home.read(&file)), parse(client, &original));
    }
}

#[test]
fn a_link_and_its_permissions_stay_and_an_earlier_entry_comes_back() {
    let home = Home::new();
    let earlier = r#"{"mcpServers": {"padhelm": {"type": "http", "url": "http://x"}}}"#;
    home.write("dotfiles/claude.json", earlier);
    std::fs::set_permissions(home.path("dotfiles/claude.json"), PermissionsExt::from_mode(0o600))
        .unwrap();
    symlink("dotfiles/claude.json", home.path(".claude.json")).unwrap();
    assert!(home.run(&["connect", "claude"]).ok);
    assert!(home.path(".claude.json").is_symlink() && !home.read(".claude.json").contains("http"));
    assert_eq!(home.path(".claude.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    home.run(&["connect", "claude", "--undo"]);
    assert_eq!(home.read(".claude.json"), earlier);
}

#[test]
fn a_file_that_cannot_be_understood_is_left_as_it_is() {
    let home = Home::new();
    for (client, file, text) in [
        ("cursor", ".cursor/mcp.json", "{\"mcpServers\": {"),
        ("cursor", ".cursor/mcp.json", "[]"),
        ("cursor", ".cursor/mcp.json", "{\"mcpServers\": 3}"),
        ("cursor", ".cursor/mcp.json", "{\"mcpServers\": {}, \"mcpServers\": {}}"),
        ("codex", ".codex/config.toml", "mcp_servers = 3"),
    ] {
        home.write(file, text);
        assert!(home.run(&["connect", client]).err.contains("was left as it is"), "{text}");
        assert_eq!(home.read(file), text);
    }
}

#[test]
fn no_key_is_printed_and_an_earlier_entry_comes_back_after_other_changes() {
    let home = Home::new();
    let json = r#"{"n":"one","mcpServers":{"padhelm":{"url":"u","headers":{"A":"secret"}},"b":{"env":{"K":"secret"}}}}"#;
    let toml = "n = 'one'\n[mcp_servers.b]\n# kept\n[mcp_servers.padhelm]\nurl = 'u'\nhttp_headers = { A = 'secret' }\n";
    for (client, file, text) in
        [("cursor", ".cursor/mcp.json", json), ("codex", ".codex/config.toml", toml)]
    {
        home.write(file, text);
        let connected = home.run(&["connect", client]);
        home.write(file, &home.read(file).replace("one", "two"));
        let undone = home.run(&["connect", client, "--undo"]);
        assert!(connected.ok && undone.ok && !(connected.out + &undone.out).contains("secret"));
        assert_eq!(parse(client, &home.read(file)), parse(client, &text.replace("one", "two")));
        assert_eq!(home.read(file).contains("# kept"), client == "codex");
    }
}
