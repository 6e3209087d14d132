//! The manual cannot drift from the product.

use std::fs;

use serde_json::json;

use crate::common::{Home, repository};

fn page(name: &str) -> String {
    fs::read_to_string(repository().join(name)).unwrap()
}

#[test]
fn every_config_example_loads() {
    let home = Home::new();
    let pages = fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.filter(|path| path.extension().is_some_and(|it| it == "md"));
    let manual = pages.map(|path| fs::read_to_string(path).unwrap()).collect::<String>()
        + &page("README.md");
    let examples: Vec<&str> =
        manual.split("```toml\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    let (profiles, configs): (Vec<_>, Vec<_>) =
        examples.into_iter().partition(|it| it.contains("[[reports]]"));
    profiles
        .iter()
        .zip(0..)
        .for_each(|(text, number)| home.write(&format!("profiles/{number}.toml"), text));
    assert!(configs.len() > 5);
    for example in configs {
        home.write("config.toml", example);
        let ran = home.run(&["check"]);
        assert!(ran.ok && !ran.out.contains("left out"), "{ran:?}");
    }
}

#[test]
fn every_operation_is_listed() {
    let manual = page("docs/operations.md");
    let list = Home::new().start().call("introspect", json!({"query": "operations"}));
    for operation in list["operations"].as_array().unwrap() {
        let [name, endpoint] = ["name", "endpoint"].map(|field| operation[field].as_str().unwrap());
        assert!(manual.contains(&format!("| `{name}` | {endpoint} |")), "{name} is missing");
    }
}

#[test]
fn the_plugin_manifests_have_this_version_and_start_the_bridge() {
    let read = |name: &str| -> serde_json::Value {
        serde_json::from_slice(&std::fs::read(repository().join(name)).unwrap()).unwrap()
    };
    let (claude, codex) =
        (read("plugin/.claude-plugin/plugin.json"), read("plugin/.codex-plugin/plugin.json"));
    let listed = &read(".claude-plugin/marketplace.json")["plugins"][0];
    assert_eq!(
        [&claude["version"], &codex["version"], &listed["version"]],
        [env!("CARGO_PKG_VERSION"); 3]
    );
    assert_eq!(read("plugin/.mcp.json")["mcpServers"]["padhelm"]["args"][0], "mcp");
}
