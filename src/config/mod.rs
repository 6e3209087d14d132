//! `config.toml`: what it holds, how it is checked, and reloading it on save.

mod desktop;
mod parse;
mod report;
mod source;
mod values;
mod voice;

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub use desktop::{DesktopConfig, Guard, TraceConfig, Vision};
pub use report::Rejected;
pub use source::ConfigFile;
pub use voice::{McpServer, Reach, SuperWhisper, Transcriber, VoiceConfig};

use crate::home::read_text;
use crate::keymap::{Keymap, Program};

const DEFAULT: &str = include_str!("default.toml");
const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Debug, PartialEq)]
pub struct Config {
    pub keymap: Arc<Keymap>,
    /// Each named wheel as it was written, which is also a binding for `set_wheel_binding`.
    pub wheels: BTreeMap<String, serde_json::Value>,
    pub voice: VoiceConfig,
    pub desktop: DesktopConfig,
    pub trace: TraceConfig,
    pub tick_sound: Option<Program>,
    pub approvals: Approvals,
    pub halt_key: String,
    pub board_idle_limit: Option<Duration>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Approvals {
    pub enabled: bool,
    pub approve_key: String,
    pub deny_key: String,
}

/// Reads and checks a config for a pad with these keys.
pub fn check(path: &Path, pad_keys: &[String]) -> Result<Config, Rejected> {
    parse::parse(&read(path)?, pad_keys)
}

fn read(path: &Path) -> Result<String, Rejected> {
    read_text(path, MAX_FILE_BYTES).map_err(|error| {
        let hint = match error.kind() {
            ErrorKind::NotFound => "put it back, or start the daemon to get the default config",
            ErrorKind::InvalidData => "save it with the encoding UTF-8",
            ErrorKind::FileTooLarge => "make sure that this is the right file",
            _ => "make sure that it is a file you may read",
        };
        Rejected::whole(format!("the file cannot be read: {error}"), hint)
    })
}

#[cfg(test)]
pub fn parse_for_test(text: &str) -> Config {
    parse::parse(text, &[]).unwrap()
}
