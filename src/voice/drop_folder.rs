//! A folder in which any dictation app can leave a command as a text file. No file is changed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use crate::home::read_text;

/// A file that has not changed for this long counts as written.
const SETTLE_DELAY: Duration = Duration::from_millis(400);
/// An older file was brought by a sync or a restore, and nobody is waiting for it.
const MAX_FILE_AGE: Duration = Duration::from_secs(60);
const MAX_FILE_BYTES: u64 = 64 << 10;

type FileStamp = (SystemTime, u64);

pub struct DropFolder {
    pub path: PathBuf,
    /// Each file, with its settle deadline if not yet handled. New files are detected from
    /// this list rather than by the clock, which can be set back.
    known: HashMap<PathBuf, (FileStamp, Option<Instant>)>,
}

fn is_text_file(path: &Path) -> bool {
    let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    !is_hidden && path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("txt"))
}

impl DropFolder {
    pub fn open(path: PathBuf) -> DropFolder {
        let mut folder = DropFolder { path, known: HashMap::new() };
        folder.known = folder.files().map(|(path, version)| (path, (version, None))).collect();
        folder
    }

    fn files(&self) -> impl Iterator<Item = (PathBuf, FileStamp)> + use<> {
        let paths = self.path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        paths.filter(|path| is_text_file(path)).filter_map(move |path| {
            let metadata = path.metadata().ok().filter(|facts| facts.is_file())?;
            Some((path, (metadata.modified().ok()?, metadata.len())))
        })
    }

    pub fn has_pending(&self) -> bool {
        self.known.values().any(|(_, due)| due.is_some())
    }

    /// The text of each file that has settled, oldest first, or why it cannot be read.
    pub fn poll(&mut self, now: Instant) -> Vec<Result<String, String>> {
        let carry_over = |(path, version): (PathBuf, FileStamp)| {
            let renamed =
                || self.known.iter().find(|(old, known)| known.0 == version && !old.exists());
            let known = self.known.get(&path).or_else(|| renamed().map(|(_, known)| known));
            let is_old = version.0.elapsed().is_ok_and(|age| age > MAX_FILE_AGE);
            let new = (version, (!is_old).then_some(now + SETTLE_DELAY));
            (path, known.filter(|known| known.0 == version).copied().unwrap_or(new))
        };
        self.known = self.files().map(carry_over).collect();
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
