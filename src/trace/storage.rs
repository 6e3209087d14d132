//! The folder layout of traces, and their pruning by age and size.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::config::TraceConfig;

/// Only folders with this file are ever deleted, since the root may hold other data too.
pub const MARKER_FILE: &str = ".padhelm";
const MAX_NAME_CHARS: usize = 80;

#[derive(Clone, Copy)]
pub struct Retention {
    max_age: Duration,
    max_bytes: u64,
}

impl Retention {
    pub fn from_config(config: &TraceConfig) -> Retention {
        let age = Duration::from_secs(config.keep_days.unwrap_or(7) * 86_400);
        Retention { max_age: age, max_bytes: config.keep_mb.unwrap_or(500) * 1_000_000 }
    }
}

/// Converts an id to a single path component that is safe on every OS.
pub fn folder_name(id: &str) -> String {
    let plain = id
        .chars()
        .take(MAX_NAME_CHARS)
        .map(|c| if c.is_ascii_alphanumeric() || c == '_' { c } else { '-' });
    let name = String::from_iter(plain);
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit()).to_lowercase();
    let is_reserved =
        name.is_empty() || ["con", "prn", "aux", "nul", "com", "lpt"].contains(&stem.as_str());
    if is_reserved { name + "-" } else { name }
}

/// Lists the subfolders, without following symlinks.
pub fn subfolders(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|it| it.file_type().is_ok_and(|kind| kind.is_dir())).map(|it| it.path())
}

pub fn action_folders(root: &Path) -> Vec<PathBuf> {
    subfolders(root.to_owned()).flat_map(subfolders).flat_map(subfolders).collect()
}

pub fn remove_action(folder: &Path) -> std::io::Result<()> {
    fs::remove_dir_all(folder)?;
    // Also remove the turn and session folders, if they are now empty.
    _ = folder.ancestors().skip(1).take(2).try_for_each(fs::remove_dir);
    Ok(())
}

pub fn prune(root: &Path, retention: Retention) {
    let dated = |folder: PathBuf| {
        Some((fs::metadata(folder.join(MARKER_FILE)).ok()?.modified().ok()?, folder))
    };
    let mut ours: Vec<_> = action_folders(root).into_iter().filter_map(dated).collect();
    ours.sort();
    let mut kept = 0;
    for (made, folder) in ours.into_iter().rev() {
        let is_full = kept >= retention.max_bytes;
        let files = fs::read_dir(&folder).into_iter().flatten().flatten();
        kept += files.filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum::<u64>();
        if is_full || made.elapsed().is_ok_and(|age| age > retention.max_age) {
            _ = remove_action(&folder);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_oldest_go_first_and_what_is_not_ours_stays() {
        let root = tempfile::tempdir().unwrap();
        for (place, days, is_ours) in
            [("a/t/new", 0, true), ("a/t/mid", 1, true), ("b/t/old", 3, true), ("c/t/x", 9, false)]
        {
            let folder = root.path().join(place);
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join("evidence.json"), [0; 100]).unwrap();
            let mark =
                fs::File::create(folder.join(if is_ours { MARKER_FILE } else { "other" })).unwrap();
            mark.set_modified(SystemTime::now() - Duration::from_secs(days * 86_400)).unwrap();
        }
        let left = |bytes| {
            prune(
                root.path(),
                Retention { max_age: Duration::from_secs(2 * 86_400), max_bytes: bytes },
            );
            ["a/t/new", "a/t/mid", "b", "c/t/x"].map(|place| root.path().join(place).exists())
        };
        assert_eq!(left(1000), [true, true, false, true]);
        assert_eq!(left(100), [true, false, false, true]);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded_config())]

        #[test]
        fn no_id_leaves_the_folder(id in "(\\.\\.|/|\\\\|C:|\\PC){0,9}") {
            let name = folder_name(&id);
            let parts: Vec<_> = Path::new(&name).components().collect();
            prop_assert!(matches!(parts[..], [std::path::Component::Normal(_)]));
        }
    }
}
