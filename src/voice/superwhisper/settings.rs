//! Where SuperWhisper keeps its recordings, and which of its modes is for commands.

use std::path::{Path, PathBuf};

use crate::config;
use crate::home::read_text;
use crate::voice::env_var;

const RECORDINGS_SUBFOLDER: &str = "superwhisper/recordings";

#[derive(Clone)]
pub struct SuperWhisperSettings {
    pub folders: Vec<PathBuf>,
    pub mode_key: String,
    pub mode_name: String,
}

/// The app's custom folder location, read from its preferences (macOS only).
pub async fn read_custom_parent() -> Option<PathBuf> {
    super::read_preference("appFolderDirectory")
        .await
        .ok()
        .map(PathBuf::from)
        .filter(|it| it.has_root())
}

impl SuperWhisperSettings {
    pub fn new(
        config: &config::SuperWhisperConfig,
        custom_parent: Option<PathBuf>,
    ) -> SuperWhisperSettings {
        let named =
            config.folder.clone().or_else(|| env_var("SW_RECORDINGS_DIR").map(PathBuf::from));
        let usual =
            std::env::home_dir().into_iter().flat_map(|home| [home.join("Documents"), home]);
        let folders = match named.and_then(|folder| std::path::absolute(folder).ok()) {
            _ if config.disabled => Vec::new(),
            Some(folder) => vec![folder],
            None => {
                usual.chain(custom_parent).map(|parent| parent.join(RECORDINGS_SUBFOLDER)).collect()
            }
        };
        let setting = |set: &Option<String>, name, default: &str| {
            set.clone().or_else(|| env_var(name)).unwrap_or_else(|| default.to_owned())
        };
        SuperWhisperSettings {
            folders,
            mode_key: setting(&config.mode_key, "SR_VOICE_MODE_KEY", "custom"),
            mode_name: setting(&config.mode_name, "SW_VOICE_MODE_NAME", "Shortcut Remote command"),
        }
    }

    /// Also checks the parent, since the recordings folder appears only with the first recording.
    pub fn is_installed(&self) -> bool {
        let is_the_apps = |parent: &Path| parent.ends_with("superwhisper") && parent.is_dir();
        self.folders
            .iter()
            .any(|folder| folder.is_dir() || folder.parent().is_some_and(is_the_apps))
    }

    pub fn has_command_mode(&self) -> bool {
        let name_in = |folder: &PathBuf| {
            let file = folder.with_file_name("modes").join(format!("{}.json", self.mode_key));
            serde_json::from_str::<serde_json::Value>(&read_text(&file, 1 << 20).ok()?).ok()?["name"].as_str().map(str::to_owned)
        };
        self.folders.iter().filter_map(name_in).any(|name| self.is_command_mode(name.trim()))
    }

    pub fn is_command_mode(&self, mode: &str) -> bool {
        mode.to_lowercase() == self.mode_name.trim().to_lowercase()
    }
}
