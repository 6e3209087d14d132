//! Puts padhelm into a client's file, or takes it out, and leaves every other byte as it is. Pure.

use anyhow::Context;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table, TableLike};

const NAME: &str = "padhelm";
/// What an entry for the HTTP route has, which would contradict a command.
const HTTP_FIELDS: [&str; 6] = [
    "url",
    "headers",
    "headersHelper",
    "bearer_token_env_var",
    "http_headers",
    "http_headers_helper",
];

#[derive(Clone, Copy)]
pub enum Format {
    /// With the key that holds the servers, and whether an entry names its `type`.
    Json(&'static str, bool),
    Toml,
}

pub struct Entry {
    pub command: String,
    pub home: Option<String>,
}

impl Format {
    /// The command that padhelm is registered with, or an empty one for an entry without.
    pub fn registered(self, text: &str) -> anyhow::Result<Option<String>> {
        let text = text.trim_start_matches('\u{feff}');
        let (all, key): (Value, _) = match self {
            Format::Json(key, _) => (parse_json(text)?.to_serde_value().unwrap_or_default(), key),
            Format::Toml => (toml::from_str(text).context("it is not valid TOML")?, "mcp_servers"),
        };
        Ok(all[key].get(NAME).map(|entry| entry["command"].as_str().unwrap_or_default().to_owned()))
    }

    /// With no `entry`, takes it out.
    pub fn edit(self, text: &str, entry: Option<&Entry>) -> anyhow::Result<String> {
        let body = text.trim_start_matches('\u{feff}');
        let edited = match self {
            Format::Json(key, typed) => edit_json(body, key, typed, entry)?,
            Format::Toml if body.contains("\r\n") => {
                edit_toml(body, entry)?.replace("\r\n", "\n").replace('\n', "\r\n")
            }
            Format::Toml => edit_toml(body, entry)?,
        };
        Ok(text[..text.len() - body.len()].to_owned() + &edited)
    }
}

fn parse_json(text: &str) -> anyhow::Result<CstRootNode> {
    CstRootNode::parse(text, &ParseOptions::default()).context("it is not valid JSON")
}

/// A value that is already right keeps its layout.
fn set_json(object: &CstObject, name: &str, value: Value) {
    let text = |value: &Value| CstInputValue::from(value.as_str().unwrap_or_default());
    let input = value
        .as_array()
        .map_or_else(|| text(&value), |all| CstInputValue::Array(all.iter().map(text).collect()));
    match object.get(name) {
        Some(field) if field.to_serde_value() == Some(value) => {}
        Some(field) => field.set_value(input),
        None => _ = object.append(name, input),
    }
}

fn edit_json(text: &str, key: &str, typed: bool, entry: Option<&Entry>) -> anyhow::Result<String> {
    let root = parse_json(text)?;
    let all = root.object_value_or_create().context("it does not hold a JSON object")?;
    let Some(entry) = entry else {
        if let Some(ours) = all.object_value(key).and_then(|servers| servers.get(NAME)) {
            ours.remove();
        }
        return Ok(root.to_string());
    };
    let inside = |object: &CstObject, name| {
        object.object_value_or_create(name).with_context(|| format!("`{name}` is not an object"))
    };
    let ours = inside(&inside(&all, key)?, NAME)?;
    HTTP_FIELDS.iter().filter_map(|name| ours.get(name)).for_each(|field| field.remove());
    if typed || ours.get("type").is_some() {
        set_json(&ours, "type", "stdio".into());
    }
    set_json(&ours, "command", entry.command.as_str().into());
    // Arguments that the person has added to the bridge stay.
    if ours.get("args").and_then(|args| args.to_serde_value()).is_none_or(|args| args[0] != "mcp") {
        set_json(&ours, "args", ["mcp"].into());
    }
    if let Some(home) = &entry.home {
        set_json(&inside(&ours, "env")?, "PADHELM_HOME", home.as_str().into());
    }
    Ok(root.to_string())
}

fn inside<'a>(table: &'a mut dyn TableLike, name: &str) -> anyhow::Result<&'a mut dyn TableLike> {
    if !table.contains_key(name) {
        let mut new = Table::new();
        new.set_implicit(true);
        table.insert(name, Item::Table(new));
    }
    table
        .get_mut(name)
        .and_then(Item::as_table_like_mut)
        .with_context(|| format!("`{name}` is not a table"))
}

fn set_toml(table: &mut dyn TableLike, name: &str, value: &str) {
    if table.get(name).and_then(Item::as_str) != Some(value) {
        table.insert(name, toml_edit::value(value));
    }
}

fn edit_toml(text: &str, entry: Option<&Entry>) -> anyhow::Result<String> {
    let mut document: DocumentMut = text.parse().context("it is not valid TOML")?;
    let servers = inside(document.as_table_mut(), "mcp_servers")?;
    let Some(entry) = entry else {
        servers.remove(NAME);
        return Ok(document.to_string());
    };
    let ours = inside(servers, NAME)?;
    HTTP_FIELDS.iter().for_each(|name| _ = ours.remove(name));
    set_toml(ours, "command", &entry.command);
    if ours.get("args").and_then(|args| args.get(0)?.as_str()) != Some("mcp") {
        ours.insert("args", toml_edit::value(toml_edit::Array::from_iter(["mcp"])));
    }
    if let Some(home) = &entry.home {
        set_toml(inside(ours, "env")?, "PADHELM_HOME", home);
    }
    Ok(document.to_string())
}
