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
    let manual = page("docs/config.md");
    let examples: Vec<&str> =
        manual.split("```toml\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    assert!(!examples.is_empty());
    for example in examples {
        home.write("config.toml", example);
        let ran = home.run(&["check"]);
        assert!(ran.ok, "{}", ran.err);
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
