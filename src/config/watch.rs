//! Notices a save, however it is made: in place, by rename, or through links that may be swapped.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::Duration;

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;

/// An editor saves in several steps; the file is read once they have stopped for this long.
const QUIET: Duration = Duration::from_millis(60);
const MAX_SETTLING_ROUNDS: usize = 30;
const MAX_LINKS: usize = 40;

pub struct Watch {
    path: PathBuf,
    watcher: RecommendedWatcher,
    entries: Arc<Mutex<Vec<PathBuf>>>,
    folders: BTreeSet<PathBuf>,
    changes: Receiver<()>,
}

impl Watch {
    pub fn new(path: &Path) -> notify::Result<Watch> {
        let (changed, changes) = sync_channel(1);
        let entries: Arc<Mutex<Vec<PathBuf>>> = Arc::default();
        let watched = entries.clone();
        let on_event = move |event: notify::Result<notify::Event>| {
            let matters =
                |path: &PathBuf| watched.lock().iter().any(|entry| entry.starts_with(path));
            if event.is_ok_and(|event| event.need_rescan() || event.paths.iter().any(matters)) {
                // A full channel means that a reload is already due.
                _ = changed.try_send(());
            }
        };
        // Without reads, since ours would set off the next reload.
        let settings = notify::Config::default().with_event_kinds(EventKindMask::CORE);
        let watcher = RecommendedWatcher::new(on_event, settings)?;
        let mut watch =
            Watch { path: path.to_owned(), watcher, entries, folders: BTreeSet::new(), changes };
        watch.aim();
        Ok(watch)
    }

    /// False once the watcher has ended.
    pub fn wait_for_change(&mut self) -> bool {
        if self.changes.recv().is_err() {
            return false;
        }
        for _ in 0..MAX_SETTLING_ROUNDS {
            if self.changes.recv_timeout(QUIET).is_err() {
                break;
            }
        }
        self.aim();
        true
    }

    /// Folders are watched rather than files, since a rename replaces the file.
    fn aim(&mut self) {
        let entries = deciding_entries(&self.path);
        let folders =
            entries.iter().filter_map(|entry| entry.parent().map(Path::to_owned)).collect();
        *self.entries.lock() = entries;
        for folder in std::mem::replace(&mut self.folders, folders) {
            // A folder that was deleted is no longer watched anyway.
            _ = self.watcher.unwatch(&folder);
        }
        for folder in &self.folders {
            if let Err(error) = self.watcher.watch(folder, RecursiveMode::NonRecursive) {
                tracing::warn!("config changes in {} will go unnoticed: {error}", folder.display());
            }
        }
    }
}

/// Every link on the way to `path`, then the file itself or the first part that is missing.
fn deciding_entries(path: &Path) -> Vec<PathBuf> {
    let parts = |path: &Path| -> Vec<PathBuf> { path.iter().rev().map(PathBuf::from).collect() };
    let (mut entries, mut reached, mut ahead) = (Vec::new(), PathBuf::new(), parts(path));
    while let Some(part) = ahead.pop() {
        if part.components().eq([Component::ParentDir]) {
            reached.pop();
            continue;
        }
        reached.push(part);
        match reached.read_link() {
            Ok(target) if entries.len() < MAX_LINKS => {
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
