//! The `[desktop]`, `[vision]` and `[trace]` sections.

use std::path::PathBuf;
use std::time::Duration;

use super::values::{non_empty_string, path, required, url};
use crate::keymap::{ParseError, ValueNode};

const DEFAULT_VISION_TIMEOUT_SECS: u64 = 60;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DesktopConfig {
    /// In lower case.
    pub off_limits: Vec<String>,
    pub quit_chords: ChordPolicy,
    pub switch_chords: ChordPolicy,
    pub hides_activity: bool,
    pub vision: Option<VisionConfig>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ChordPolicy {
    Refuse,
    /// Refuse only in actions that target a specific window.
    #[default]
    RefuseInWindows,
    Allow,
}

#[derive(Clone, Debug, PartialEq)]
pub struct VisionConfig {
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

fn read_chord_policy(node: &ValueNode) -> Result<ChordPolicy, ParseError> {
    use ChordPolicy::*;
    node.choice(
        "guard",
        &[("refuse", Refuse), ("refuse_in_windows", RefuseInWindows), ("allow", Allow)],
    )
}

pub fn read(node: &ValueNode) -> Result<DesktopConfig, ParseError> {
    let table = node.table(&["off_limits", "quit_chords", "switch_chords", "show_activity"])?;
    let off_limits = table.read("off_limits", |list| {
        let apps = list.items("a part of each app's name: [\"keepassxc\"]")?;
        apps.iter().map(|app| Ok(non_empty_string(app)?.to_lowercase())).collect()
    })?;
    Ok(DesktopConfig {
        off_limits: off_limits.unwrap_or_default(),
        quit_chords: table.read("quit_chords", read_chord_policy)?.unwrap_or_default(),
        switch_chords: table.read("switch_chords", read_chord_policy)?.unwrap_or_default(),
        hides_activity: table.read("show_activity", ValueNode::flag)? == Some(false),
        vision: None,
    })
}

pub fn read_vision(node: &ValueNode) -> Result<VisionConfig, ParseError> {
    let table = node.table(&["url", "model", "key_file", "timeout_s"])?;
    let seconds = table.read("timeout_s", |it| it.number(1..=300))?;
    Ok(VisionConfig {
        url: required(&table, node, "url", url)?,
        model: required(&table, node, "model", non_empty_string)?,
        key_file: table.read("key_file", path)?,
        time_limit: Duration::from_secs(seconds.unwrap_or(DEFAULT_VISION_TIMEOUT_SECS)),
    })
}

pub fn read_trace(node: &ValueNode) -> Result<TraceConfig, ParseError> {
    let table = node.table(&["enabled", "folder", "mask_text", "keep_days", "keep_mb"])?;
    Ok(TraceConfig {
        enabled: table.read("enabled", ValueNode::flag)?,
        folder: table.read("folder", path)?,
        keeps_text: table.read("mask_text", ValueNode::flag)? == Some(false),
        keep_days: table.read("keep_days", |it| it.number(1..=3650))?,
        keep_mb: table.read("keep_mb", |it| it.number(1..=1_000_000))?,
    })
}
