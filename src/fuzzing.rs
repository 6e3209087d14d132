//! Fuzz targets: each feeds arbitrary bytes to a parser of external data. See `tools/fuzz`.

use std::sync::LazyLock;

use crate::api::System;
use crate::board::{Firmware, Frame, Reply};
use crate::desktop::vision::answer;
use crate::geometry::{Point, Rect};
use crate::import::{self};
use crate::keypad::{Catalogue, Decoder, Report};
use crate::keys::Chord;

type Target = fn(&[u8]);

pub const TARGETS: [(&str, Target); 5] = [
    ("reports", reports),
    ("frames", frames),
    ("chords", chords),
    ("entries", entries),
    ("vision", vision),
];

/// The first byte selects the pad, and the second the report length.
fn reports(bytes: &[u8]) {
    static PADS: LazyLock<Catalogue> = LazyLock::new(Catalogue::built_in);
    let [pad, length, reports @ ..] = bytes else { return };
    let profile = &PADS.profiles[usize::from(*pad) % PADS.profiles.len()];
    let mut decoder = Decoder::default();
    for report in reports.chunks(usize::from(*length) % 64 + 1) {
        if let Some(Report::Input { held, ticks }) = decoder.decode(profile, report) {
            assert_eq!(profile.names(held).len(), held.count_ones() as usize);
            assert!(ticks.iter().all(|tick| tick.0 < profile.wheel_names().len()));
        }
    }
}

fn frames(bytes: &[u8]) {
    for frame in Frame::find(bytes, 1) {
        let again = frame.encode();
        assert!(bytes.windows(again.len()).any(|window| window == again));
        _ = Reply::read(frame);
    }
    _ = Firmware::read(&String::from_utf8_lossy(bytes));
}

fn chords(bytes: &[u8]) {
    if let Ok(chord) = String::from_utf8_lossy(bytes).parse::<Chord>() {
        assert_eq!(chord.to_string().parse::<Chord>().ok(), Some(chord));
    }
}

fn entries(bytes: &[u8]) {
    let entry = String::from_utf8_lossy(bytes);
    for system in [System::Macos, System::Windows, System::Linux] {
        _ = (import::entries::key(&entry, system), import::entries::wheel(&entry, system));
    }
    _ = import::read(&entry, None);
}

fn vision(bytes: &[u8]) {
    let picture = Point::new(800, 600);
    let area = Point::new(1600, 1200);
    let frame = answer::Frame { markers: [[26.0, 26.0], [774.0, 574.0]], picture, area };
    let spots = answer::read(&String::from_utf8_lossy(bytes), &frame, 2).unwrap_or_default();
    assert!(spots.iter().flatten().all(|spot| Rect::at(Point::ZERO, area).contains(spot.point)));
}
