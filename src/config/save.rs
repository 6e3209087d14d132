//! Replaces the config file atomically.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::MAX_FILE_BYTES;
use crate::events::now_ms;
use crate::home::read_text;

/// Follows symlinks, and writes only if the file still contains `expected`.
pub fn replace(path: &Path, expected: &str, text: &str) -> io::Result<()> {
    let target = path.canonicalize()?;
    if target.metadata()?.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    } else if text.len() as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other(format!(
            "it would be larger than {} KiB",
            MAX_FILE_BYTES / 1024
        )));
    }
    let mut file = atomic_write_file::AtomicWriteFile::open(&target)?;
    file.write_all(text.as_bytes())?;
    // Sync first, to keep the window between the check and the rename as short as possible.
    file.sync_all()?;
    if read_text(&target, MAX_FILE_BYTES)? != expected {
        return Err(io::Error::other("another program saved it meanwhile"));
    }
    file.commit()
}

/// Writes `text` to a backup file next to the config, with `reason` in its name.
pub fn write_backup(config: &Path, reason: &str, text: &str) -> io::Result<PathBuf> {
    let copy = config.with_extension(format!("{reason}-{}.toml", now_ms()));
    crate::platform::write_private(&copy, text.as_bytes()).map(|()| copy)
}
