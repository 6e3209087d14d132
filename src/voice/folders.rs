//! The thread that watches the folders in which transcripts appear.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, SyncSender};
use std::time::{Duration, Instant};

use super::Voice;
use super::drop_folder::DropFolder;
use super::superwhisper::Recordings;
use crate::home::Watch;
use crate::rescue;

/// The poll interval while a file is being written, and the minimum time between scans.
const LOOK_EVERY: Duration = Duration::from_millis(50);

struct Folders {
    voice: Voice,
    watch: Watch,
    recordings: Recordings,
    dropped: DropFolder,
}

/// Transcripts that already exist are never run. `wake` also signals a config change.
pub fn watch(voice: Voice, wake: SyncSender<()>, woken: Receiver<()>) -> anyhow::Result<()> {
    // A full channel means that a scan is already due.
    let watch = Watch::new(move || _ = wake.try_send(()))?;
    let recordings = Recordings::default();
    let dropped = DropFolder::open(voice.drop_folder());
    let mut folders = Folders { voice, watch, recordings, dropped };
    folders.aim();
    Ok(rescue::spawn("transcripts", move |_| folders.run(&woken))?)
}

impl Folders {
    fn aim(&mut self) {
        let recordings = self.voice.0.superwhisper.settings().folders;
        let dropped = self.voice.drop_folder();
        if dropped != self.dropped.path {
            self.dropped = DropFolder::open(dropped.clone());
        }
        self.recordings.set_folders(&recordings);
        let all: Vec<PathBuf> = recordings.into_iter().chain([dropped]).collect();
        self.watch.aim(&all);
    }

    fn run(&mut self, woken: &Receiver<()>) {
        let mut has_news = true;
        loop {
            self.look(has_news);
            std::thread::sleep(LOOK_EVERY);
            let is_waiting = self.recordings.is_waiting() || self.dropped.is_waiting();
            has_news =
                woken.recv_timeout(if is_waiting { LOOK_EVERY } else { Duration::MAX }).is_ok();
            if has_news {
                self.aim();
            }
        }
    }

    fn look(&mut self, has_news: bool) {
        let voice = &self.voice;
        let now = Instant::now();
        for text in
            self.recordings.poll(now).into_iter().filter_map(|it| voice.0.superwhisper.handle(it))
        {
            voice.overhear(Ok(text), "sw-recordings-watch");
        }
        if has_news || self.dropped.is_waiting() {
            self.dropped.poll(now).into_iter().for_each(|text| voice.overhear(text, "drop-folder"));
        }
        voice.show(|_| {});
    }
}
