//! The thread that watches the folders in which transcripts appear.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, SyncSender};
use std::time::{Duration, Instant};

use super::Voice;
use super::drop_folder::DropFolder;
use super::superwhisper::RecordingTracker;
use crate::home::PathWatcher;
use crate::recovery;

/// The poll interval while a file is being written, and the minimum time between scans.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

struct TranscriptWatcher {
    voice: Voice,
    watcher: PathWatcher,
    recordings: RecordingTracker,
    drop_folder: DropFolder,
}

/// Transcripts that already exist are never run. `wake` also signals a config change.
pub fn watch(voice: Voice, wake: SyncSender<()>, woken: Receiver<()>) -> anyhow::Result<()> {
    // A full channel means that a scan is already due.
    let watch = PathWatcher::new(move || _ = wake.try_send(()))?;
    let recordings = RecordingTracker::default();
    let dropped = DropFolder::open(voice.drop_folder());
    let mut folders = TranscriptWatcher { voice, watcher: watch, recordings, drop_folder: dropped };
    folders.update_watched_paths();
    Ok(recovery::spawn("transcripts", move |_| folders.run(&woken))?)
}

impl TranscriptWatcher {
    fn update_watched_paths(&mut self) {
        let recordings = self.voice.0.superwhisper.settings().folders;
        let dropped = self.voice.drop_folder();
        if dropped != self.drop_folder.path {
            self.drop_folder = DropFolder::open(dropped.clone());
        }
        self.recordings.set_folders(&recordings);
        let all: Vec<PathBuf> = recordings.into_iter().chain([dropped]).collect();
        self.watcher.set_paths(&all);
    }

    fn run(&mut self, woken: &Receiver<()>) {
        let mut has_event = true;
        loop {
            self.scan(has_event);
            std::thread::sleep(POLL_INTERVAL);
            let is_waiting = self.recordings.has_pending() || self.drop_folder.has_pending();
            has_event =
                woken.recv_timeout(if is_waiting { POLL_INTERVAL } else { Duration::MAX }).is_ok();
            if has_event {
                self.update_watched_paths();
            }
        }
    }

    fn scan(&mut self, has_event: bool) {
        let voice = &self.voice;
        let now = Instant::now();
        for text in self
            .recordings
            .poll(now)
            .into_iter()
            .filter_map(|it| voice.0.superwhisper.handle_event(it))
        {
            voice.submit_or_report(Ok(text), "sw-recordings-watch");
        }
        if has_event || self.drop_folder.has_pending() {
            self.drop_folder
                .poll(now)
                .into_iter()
                .for_each(|text| voice.submit_or_report(text, "drop-folder"));
        }
        voice.update_state(|_| {});
    }
}
