//! Replaces the config file whole, or not at all.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::MAX_FILE_BYTES;
use crate::events::now_ms;
use crate::home::read_text;

/// Writes through any link, and only if the file still holds `expected`.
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
    // Here, so that as little time as can be is left between the look and the rename.
    file.sync_all()?;
    if read_text(&target, MAX_FILE_BYTES)? != expected {
        return Err(io::Error::other("another program saved it meanwhile"));
    }
    file.commit()
}

/// A copy of `text` beside the config, with `why` in its name.
pub fn keep_copy(config: &Path, why: &str, text: &str) -> io::Result<PathBuf> {
    let copy = config.with_extension(format!("{why}-{}.toml", now_ms()));
    crate::platform::write_private(&copy, text.as_bytes()).map(|()| copy)
}
