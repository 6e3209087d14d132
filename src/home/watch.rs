//! Watches paths for changes made in place, by rename, or by swapping a symlink. The paths need not
//! exist yet.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;

const MAX_SYMLINKS: usize = 40;

pub struct PathWatcher {
    watcher: RecommendedWatcher,
    entries: Arc<Mutex<Vec<PathBuf>>>,
    folders: BTreeSet<PathBuf>,
}

impl PathWatcher {
    pub fn new(on_change: impl Fn() + Send + 'static) -> notify::Result<PathWatcher> {
        let entries: Arc<Mutex<Vec<PathBuf>>> = Arc::default();
        let watched = entries.clone();
        let on_event = move |event: notify::Result<notify::Event>| {
            let matters = |path: &PathBuf| {
                watched
                    .lock()
                    .iter()
                    .any(|entry| entry.starts_with(path) || path.parent() == Some(entry))
            };
            if event.is_ok_and(|event| event.need_rescan() || event.paths.iter().any(matters)) {
                on_change();
            }
        };
        // Ignore read events, or our own reads would trigger another reload.
        let settings = notify::Config::default().with_event_kinds(EventKindMask::CORE);
        Ok(PathWatcher {
            watcher: RecommendedWatcher::new(on_event, settings)?,
            entries,
            folders: BTreeSet::new(),
        })
    }

    /// Watches these files, or folders and their direct children. Call it again after each change.
    pub fn set_paths(&mut self, paths: &[PathBuf]) {
        // Repeat until stable, or a path created before its parent is watched would be missed.
        loop {
            let entries =
                || -> Vec<_> { paths.iter().flat_map(|path| symlink_chain(path)).collect() };
            let before = entries();
            self.watch_entries(before.clone());
            if entries() == before {
                return;
            }
        }
    }

    /// Folders are watched rather than files, since a rename replaces the file.
    fn watch_entries(&mut self, entries: Vec<PathBuf>) {
        *self.entries.lock() = entries.clone();
        let parents = entries.iter().filter_map(|entry| entry.parent().map(Path::to_owned));
        let own = entries.iter().filter(|entry| !entry.is_symlink()).cloned();
        let folders = parents.chain(own).filter(|folder| folder.is_dir()).collect();
        for folder in std::mem::replace(&mut self.folders, folders) {
            // A folder that was deleted is no longer watched anyway.
            _ = self.watcher.unwatch(&folder);
        }
        for folder in &self.folders {
            if let Err(error) = self.watcher.watch(folder, RecursiveMode::NonRecursive) {
                tracing::warn!("changes in {} will go unnoticed: {error}", folder.display());
            }
        }
    }
}

/// Every symlink on the way to `path`, then the file itself or the first missing component.
fn symlink_chain(path: &Path) -> Vec<PathBuf> {
    let parts = |path: &Path| -> Vec<PathBuf> { path.iter().rev().map(PathBuf::from).collect() };
    let mut entries = Vec::new();
    let mut reached = PathBuf::new();
    let mut ahead = parts(path);
    while let Some(part) = ahead.pop() {
        if part.components().eq([Component::ParentDir]) {
            reached.pop();
            continue;
        }
        reached.push(part);
        match reached.read_link() {
            Ok(target) if entries.len() < MAX_SYMLINKS => {
                entries.push(reached.clone());
                reached.pop();
                ahead.extend(parts(&target));
            }
            _ if reached.exists() => {}
            _ => break,
        }
    }
    entries.push(reached);
    entries
}
