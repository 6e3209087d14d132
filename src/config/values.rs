//! Parsers for values that several sections use.

use std::path::PathBuf;

use crate::keymap::{FieldTable, ParseError, ValueNode};

pub fn non_empty_string(node: &ValueNode) -> Result<String, ParseError> {
    let word = Some(node.text()?.trim()).filter(|word| !word.is_empty());
    word.map(str::to_owned).ok_or_else(|| node.error("this is empty", "fill it in, or remove it"))
}

pub fn path(node: &ValueNode) -> Result<PathBuf, ParseError> {
    absolute_path(&non_empty_string(node)?, node)
}

/// Expands `~/`. Rejects a relative path, which would depend on where the daemon was started.
pub fn absolute_path(text: &str, node: &ValueNode) -> Result<PathBuf, ParseError> {
    let in_home = |rest| Some(std::env::home_dir()?.join(rest));
    let path = text.strip_prefix("~/").map_or(Some(PathBuf::from(text)), in_home);
    let hint = "write the whole path, or begin it with ~/";
    path.filter(|path| path.has_root()).ok_or_else(|| node.error("this path is relative", hint))
}

pub fn url(node: &ValueNode) -> Result<String, ParseError> {
    let url = non_empty_string(node)?;
    let is_web = |uri: ureq::http::Uri| matches!(uri.scheme_str(), Some("http" | "https"));
    let is_valid = url.parse().is_ok_and(is_web);
    is_valid
        .then_some(url)
        .ok_or_else(|| node.error("this is not a URL", "begin it with https:// or http://"))
}

pub fn required<'a, T>(
    table: &FieldTable<'a>,
    node: &ValueNode,
    name: &str,
    read: impl FnOnce(&ValueNode<'a>) -> Result<T, ParseError>,
) -> Result<T, ParseError> {
    table.read(name, read)?.ok_or_else(|| node.error(format!("`{name}` is missing"), "add it"))
}
