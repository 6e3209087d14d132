//! Parsers for values that several sections use.

use std::path::PathBuf;

use crate::keymap::{Mistake, Node, Table};

pub fn word(node: &Node) -> Result<String, Mistake> {
    let word = Some(node.text()?.trim()).filter(|word| !word.is_empty());
    word.map(str::to_owned).ok_or_else(|| node.mistake("this is empty", "fill it in, or remove it"))
}

pub fn path(node: &Node) -> Result<PathBuf, Mistake> {
    whole_path(&word(node)?, node)
}

/// Expands `~/`. Rejects a relative path, which would depend on where the daemon was started.
pub fn whole_path(text: &str, node: &Node) -> Result<PathBuf, Mistake> {
    let in_home = |rest| Some(std::env::home_dir()?.join(rest));
    let path = text.strip_prefix("~/").map_or(Some(PathBuf::from(text)), in_home);
    let hint = "write the whole path, or begin it with ~/";
    path.filter(|path| path.has_root()).ok_or_else(|| node.mistake("this path is relative", hint))
}

pub fn url(node: &Node) -> Result<String, Mistake> {
    let url = word(node)?;
    let is_web = |uri: ureq::http::Uri| matches!(uri.scheme_str(), Some("http" | "https"));
    let is_valid = url.parse().is_ok_and(is_web);
    is_valid
        .then_some(url)
        .ok_or_else(|| node.mistake("this is not a URL", "begin it with https:// or http://"))
}

pub fn required<'a, T>(
    table: &Table<'a>,
    node: &Node,
    name: &str,
    read: impl FnOnce(&Node<'a>) -> Result<T, Mistake>,
) -> Result<T, Mistake> {
    table.read(name, read)?.ok_or_else(|| node.mistake(format!("`{name}` is missing"), "add it"))
}
