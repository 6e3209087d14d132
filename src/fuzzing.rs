//! Fuzz targets: each feeds arbitrary bytes to a parser of external data. See `tools/fuzz`.

use std::sync::LazyLock;

use crate::api::TargetOs;
use crate::board::{BoardFrame, BoardReply, FirmwareVersion};
use crate::desktop::vision::answer;
use crate::geometry::{Point, Rect};
use crate::import::{self};
use crate::keypad::{PadReport, ProfileCatalogue, ReportDecoder};
use crate::keys::Chord;

type FuzzTarget = fn(&[u8]);

pub const TARGETS: [(&str, FuzzTarget); 5] = [
    ("reports", reports),
    ("frames", frames),
    ("chords", chords),
    ("entries", entries),
    ("vision", vision),
];

/// The first byte selects the pad, and the second the report length.
fn reports(bytes: &[u8]) {
    static PADS: LazyLock<ProfileCatalogue> = LazyLock::new(ProfileCatalogue::built_in);
    let [pad, length, reports @ ..] = bytes else { return };
    let profile = &PADS.profiles[usize::from(*pad) % PADS.profiles.len()];
    let mut decoder = ReportDecoder::default();
    for report in reports.chunks(usize::from(*length) % 64 + 1) {
        if let Some(PadReport::Input { held, ticks }) = decoder.decode(profile, report) {
            assert_eq!(profile.names_in_mask(held).len(), held.count_ones() as usize);
            assert!(ticks.iter().all(|tick| tick.0 < profile.wheel_names().len()));
        }
    }
}

fn frames(bytes: &[u8]) {
    for frame in BoardFrame::find(bytes, 1) {
        let again = frame.encode();
        assert!(bytes.windows(again.len()).any(|window| window == again));
        _ = BoardReply::from_frame(frame);
    }
    _ = FirmwareVersion::from_status(&String::from_utf8_lossy(bytes));
}

fn chords(bytes: &[u8]) {
    if let Ok(chord) = String::from_utf8_lossy(bytes).parse::<Chord>() {
        assert_eq!(chord.to_string().parse::<Chord>().ok(), Some(chord));
    }
}

fn entries(bytes: &[u8]) {
    let entry = String::from_utf8_lossy(bytes);
    for system in [TargetOs::Macos, TargetOs::Windows, TargetOs::Linux] {
        _ = (
            import::entries::convert_key(&entry, system),
            import::entries::convert_wheel(&entry, system),
        );
    }
    _ = import::read(&entry, None);
}

fn vision(bytes: &[u8]) {
    let picture = Point::new(800, 600);
    let area = Point::new(1600, 1200);
    let frame = answer::MarkerGeometry {
        markers: [[26.0, 26.0], [774.0, 574.0]],
        picture_size: picture,
        area_size: area,
    };
    let spots = answer::parse(&String::from_utf8_lossy(bytes), &frame, 2).unwrap_or_default();
    assert!(spots.iter().flatten().all(|spot| Rect::at(Point::ZERO, area).contains(spot.point)));
}
