//! The manual cannot drift from the product.

use std::fs;

use serde_json::{Value, json};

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

fn cell(text: &Value) -> String {
    text.as_str().unwrap_or_default().replace('|', "\\|").replace('\n', " ")
}

/// Required parameters are bold. Those that every operation of a kind takes are told of in the prose.
fn reference() -> String {
    let daemon = Home::new().start();
    let list = daemon.call("introspect", json!({"query": "operations"}));
    let for_agents = daemon.agent().call("read", "introspect", json!({"query": "operations"}));
    let row = |operation: &Value| {
        let name = &operation["name"];
        let details =
            daemon.call("introspect", json!({"query": "operations", "name": name}))["operation"]
                .take();
        let own = details["parameters"].as_array().unwrap().iter();
        let own =
            own.filter(|it| !["input", "fields", "trace"].contains(&it["name"].as_str().unwrap()));
        let shown = |it: &Value| {
            format!(
                "{0}`{1}`{0}",
                if it["required"] == true { "**" } else { "" },
                cell(&it["name"])
            )
        };
        let is_open = for_agents["data"]["operations"]
            .as_array()
            .unwrap()
            .iter()
            .any(|it| it["name"] == *name);
        let description = cell(&details["description"]);
        let scope = description.trim_end_matches('.').rsplit("Scope: ").next().unwrap().to_owned()
            + if is_open { "" } else { ", the person" };
        let tool = cell(&operation["endpoint"]);
        let parameters = own.map(shown).collect::<Vec<_>>().join(" ");
        format!(
            "| `{}` | {tool} | {scope} | {} | {parameters} |\n",
            cell(name),
            cell(&operation["description"])
        )
    };
    let rows: String = list["operations"].as_array().unwrap().iter().map(row).collect();
    format!(
        "\n## Reference\n\n| Operation | Tool | Scope | Does | Parameters (**required**) |\n|---|---|---|---|---|\n{rows}"
    )
}

#[test]
fn the_reference_is_what_the_operation_table_gives() {
    const BEGIN: &str = "<!-- generated: begin -->\n";
    let manual = page("docs/operations.md");
    let fresh = format!(
        "{}{BEGIN}{}\n<!-- generated: end -->\n",
        manual.split_once(BEGIN).unwrap().0,
        reference()
    );
    if std::env::var_os("PADHELM_UPDATE_DOCS").is_some() {
        return fs::write(repository().join("docs/operations.md"), fresh).unwrap();
    }
    assert!(manual == fresh, "run `PADHELM_UPDATE_DOCS=1 cargo test --test daemon docs`");
}

#[test]
fn the_plugin_manifests_have_this_version_and_start_the_bridge() {
    let read = |name: &str| -> serde_json::Value {
        serde_json::from_slice(&std::fs::read(repository().join(name)).unwrap()).unwrap()
    };
    let claude = read("plugin/.claude-plugin/plugin.json");
    let codex = read("plugin/.codex-plugin/plugin.json");
    let listed = &read(".claude-plugin/marketplace.json")["plugins"][0];
    assert_eq!(
        [&claude["version"], &codex["version"], &listed["version"]],
        [env!("CARGO_PKG_VERSION"); 3]
    );
    assert_eq!(read("plugin/.mcp.json")["mcpServers"]["padhelm"]["args"][0], "mcp");
}
