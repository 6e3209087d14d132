//! Reads the config only once it is fully written, since half a config is often valid TOML.

use std::path::Path;
use std::time::{Duration, Instant};

use super::{Config, ConfigError, parse_with_profiles, read};
use crate::keymap::Keymap;
use crate::platform::is_being_written;

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How long the file must stay unmodified if it has lost sections, looks truncated, or is still
/// open for writing.
const MIN_AGE_IF_SMALLER: Duration = Duration::from_secs(1);
const MIN_AGE_IF_TRUNCATED: Duration = Duration::from_secs(3);
const MIN_AGE_IF_OPEN: Duration = Duration::from_secs(30);
const MAX_WAIT: Duration = Duration::from_secs(60);

fn looks_truncated(new: &Config, current: &Config) -> bool {
    let guarded = &new.desktop.off_limits;
    (current.text.starts_with(&new.text) && current.file != new.file)
        || current.desktop.off_limits.iter().any(|app| !guarded.contains(app))
}

fn section_count(config: &Config) -> usize {
    let Keymap { layers, apps, wheels, .. } = &*config.keymap;
    config.sections().1.len() + layers.len() + apps.len() + wheels.len()
}

/// Blocks until the file seems fully written, for up to `MAX_WAIT`.
pub fn read_when_stable(path: &Path, current: &Config) -> Result<Config, ConfigError> {
    let began = Instant::now();
    loop {
        let was_open = is_being_written(path);
        let config = parse_with_profiles(path, &read(path)?);
        let needed = match &config {
            Ok(config) if config.text == current.text => Duration::ZERO,
            _ if was_open || is_being_written(path) => MIN_AGE_IF_OPEN,
            Ok(config) if looks_truncated(config, current) => MIN_AGE_IF_TRUNCATED,
            Ok(config) if section_count(config) < section_count(current) => MIN_AGE_IF_SMALLER,
            _ => Duration::ZERO,
        };
        let age =
            path.metadata().and_then(|file| file.modified()).ok().and_then(|it| it.elapsed().ok());
        if age.unwrap_or(began.elapsed()) >= needed || began.elapsed() > MAX_WAIT {
            return config;
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}
