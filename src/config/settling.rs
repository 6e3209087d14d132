//! Reads the config only once it is fully written, since half a config is often valid TOML.

use std::path::Path;
use std::time::{Duration, Instant};

use super::{Config, Rejected, parse_beside, read};
use crate::keymap::Keymap;
use crate::platform::is_being_written;

const LOOK_EVERY: Duration = Duration::from_millis(50);
/// How long the file must stay unmodified if it has lost sections, looks truncated, or is still
/// open for writing.
const QUIET_IF_SMALLER: Duration = Duration::from_secs(1);
const QUIET_IF_SHORT: Duration = Duration::from_secs(3);
const QUIET_IF_OPEN: Duration = Duration::from_secs(30);
const MAX_WAIT: Duration = Duration::from_secs(60);

fn looks_cut_short(new: &Config, current: &Config) -> bool {
    let guarded = &new.desktop.off_limits;
    (current.text.starts_with(&new.text) && current.file != new.file)
        || current.desktop.off_limits.iter().any(|app| !guarded.contains(app))
}

fn parts(config: &Config) -> usize {
    let Keymap { layers, apps, wheels, .. } = &*config.keymap;
    config.sections().1.len() + layers.len() + apps.len() + wheels.len()
}

/// Blocks until the file seems fully written, for up to `MAX_WAIT`.
pub fn read_settled(path: &Path, current: &Config) -> Result<Config, Rejected> {
    let began = Instant::now();
    loop {
        let was_open = is_being_written(path);
        let config = parse_beside(path, &read(path)?);
        let needed = match &config {
            Ok(config) if config.text == current.text => Duration::ZERO,
            _ if was_open || is_being_written(path) => QUIET_IF_OPEN,
            Ok(config) if looks_cut_short(config, current) => QUIET_IF_SHORT,
            Ok(config) if parts(config) < parts(current) => QUIET_IF_SMALLER,
            _ => Duration::ZERO,
        };
        let age =
            path.metadata().and_then(|file| file.modified()).ok().and_then(|it| it.elapsed().ok());
        if age.unwrap_or(began.elapsed()) >= needed || began.elapsed() > MAX_WAIT {
            return config;
        }
        std::thread::sleep(LOOK_EVERY);
    }
}
