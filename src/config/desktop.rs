//! The `[desktop]`, `[vision]` and `[trace]` sections.

use std::path::PathBuf;
use std::time::Duration;

use super::values::{path, required, url, word};
use crate::keymap::{Mistake, Node};

const VISION_SECONDS: u64 = 60;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DesktopConfig {
    /// In lower case.
    pub off_limits: Vec<String>,
    pub quit_chords: Guard,
    pub switch_chords: Guard,
    pub vision: Option<Vision>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Guard {
    Refuse,
    /// Refuse only in actions that target a specific window.
    #[default]
    RefuseInWindows,
    Allow,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Vision {
    pub url: String,
    pub model: String,
    pub key_file: Option<PathBuf>,
    pub time_limit: Duration,
}

/// The `trace` module fills in unset values, since it also reads the environment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TraceConfig {
    pub enabled: Option<bool>,
    pub folder: Option<PathBuf>,
    pub keeps_text: bool,
    pub keep_days: Option<u64>,
    pub keep_mb: Option<u64>,
}

fn guard(node: &Node) -> Result<Guard, Mistake> {
    use Guard::*;
    node.choice(
        "guard",
        &[("refuse", Refuse), ("refuse_in_windows", RefuseInWindows), ("allow", Allow)],
    )
}

pub fn read(node: &Node) -> Result<DesktopConfig, Mistake> {
    let table = node.table(&["off_limits", "quit_chords", "switch_chords"])?;
    let off_limits = table.read("off_limits", |list| {
        let apps = list.items("a part of each app's name: [\"keepassxc\"]")?;
        apps.iter().map(|app| Ok(word(app)?.to_lowercase())).collect()
    })?;
    Ok(DesktopConfig {
        off_limits: off_limits.unwrap_or_default(),
        quit_chords: table.read("quit_chords", guard)?.unwrap_or_default(),
        switch_chords: table.read("switch_chords", guard)?.unwrap_or_default(),
        vision: None,
    })
}

pub fn vision(node: &Node) -> Result<Vision, Mistake> {
    let table = node.table(&["url", "model", "key_file", "timeout_s"])?;
    let seconds = table.read("timeout_s", |it| it.number(1..=300))?;
    Ok(Vision {
        url: required(&table, node, "url", url)?,
        model: required(&table, node, "model", word)?,
        key_file: table.read("key_file", path)?,
        time_limit: Duration::from_secs(seconds.unwrap_or(VISION_SECONDS)),
    })
}

pub fn trace(node: &Node) -> Result<TraceConfig, Mistake> {
    let table = node.table(&["enabled", "folder", "mask_text", "keep_days", "keep_mb"])?;
    Ok(TraceConfig {
        enabled: table.read("enabled", Node::flag)?,
        folder: table.read("folder", path)?,
        keeps_text: table.read("mask_text", Node::flag)? == Some(false),
        keep_days: table.read("keep_days", |it| it.number(1..=3650))?,
        keep_mb: table.read("keep_mb", |it| it.number(1..=1_000_000))?,
    })
}
