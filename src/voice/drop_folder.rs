//! A folder in which any dictation app can leave a command as a text file. No file is changed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use crate::home::read_text;

/// A file that has not changed for this long counts as written.
const SETTLE: Duration = Duration::from_millis(400);
/// An older file was brought by a sync or a restore, and nobody is waiting for it.
const FRESH: Duration = Duration::from_secs(60);
const MAX_FILE_BYTES: u64 = 64 << 10;

type Version = (SystemTime, u64);

pub struct DropFolder {
    pub path: PathBuf,
    since: SystemTime,
    /// The fresh files, each with when it will have settled unless it has been dealt with.
    known: HashMap<PathBuf, (Version, Option<Instant>)>,
}

fn is_text_file(path: &Path) -> bool {
    let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    !is_hidden && path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("txt"))
}

impl DropFolder {
    pub fn open(path: PathBuf) -> DropFolder {
        // File times come from a coarser clock, which can lag behind this one.
        let since = SystemTime::now() - Duration::from_secs(2);
        let mut folder = DropFolder { path, since, known: HashMap::new() };
        folder.known =
            folder.fresh_files().map(|(path, version)| (path, (version, None))).collect();
        folder
    }

    fn fresh_files(&self) -> impl Iterator<Item = (PathBuf, Version)> + use<> {
        let oldest = self.since.max(SystemTime::now() - FRESH);
        let newest = SystemTime::now() + FRESH;
        let paths = self.path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        paths.filter(|path| is_text_file(path)).filter_map(move |path| {
            let facts = path.metadata().ok().filter(|facts| facts.is_file())?;
            let written =
                facts.modified().ok().filter(|&written| (oldest..newest).contains(&written))?;
            Some((path, (written, facts.len())))
        })
    }

    pub fn is_waiting(&self) -> bool {
        self.known.values().any(|(_, due)| due.is_some())
    }

    /// The text of each file that has settled, oldest first, or why it cannot be read.
    pub fn poll(&mut self, now: Instant) -> Vec<Result<String, String>> {
        let carry_over = |(path, version): (PathBuf, Version)| {
            let renamed =
                self.known.iter().find(|(old, known)| known.0 == version && !old.exists());
            let unchanged = self
                .known
                .get(&path)
                .or(renamed.map(|(_, known)| known))
                .filter(|known| known.0 == version)
                .copied();
            (path, unchanged.unwrap_or((version, Some(now + SETTLE))))
        };
        self.known = self.fresh_files().map(carry_over).collect();
        let settled = self.known.iter_mut().filter_map(|(path, (version, due))| {
            due.take_if(|due| *due <= now).map(|_| (version.0, path))
        });
        let mut settled: Vec<_> = settled.collect();
        settled.sort();
        let read = |(_, path): (_, &PathBuf)| {
            read_text(path, MAX_FILE_BYTES).map_err(|error| {
                let name = path.file_name().unwrap_or_default().display();
                format!(
                    "{name} in the drop folder was not run: {error}. It must be a short UTF-8 text"
                )
            })
        };
        settled.into_iter().map(read).collect()
    }
}
