//! Generates random pads, simulates a user on them, and checks the learned profiles.

use proptest::prelude::*;

use super::*;
use crate::keypad::Profile;
use crate::keypad::decoder::tests::read;

#[derive(Clone, Copy, Debug, PartialEq)]
enum FakeDial {
    Missing,
    Pulse(u8, u8),
    /// Each tick is followed by an idle report.
    ClearedPulse,
    Delta,
    WideDelta,
    Position(u8),
}

#[derive(Clone, Debug)]
struct FakePad {
    header: Vec<u8>,
    keys: usize,
    /// What a pressed key's own byte holds. Without it, each key has a bit from `first_bit` on.
    pressed: Option<u8>,
    first_bit: usize,
    dial: FakeDial,
    has_separate_dial_report: bool,
    has_battery: bool,
}

struct SimulatedUser<'a> {
    pad: &'a FakePad,
    now: f64,
    position: u8,
    lines: Vec<RecordedReport>,
    /// The expected decoding of each line. `None` for battery reports.
    expected: Vec<Option<String>>,
}

impl SimulatedUser<'_> {
    fn report(&mut self, after_ms: u16, down: &[usize], ticks: i8) {
        let pad = self.pad;
        let before = self.now;
        self.now += f64::from(after_ms);
        let mut header = pad.header.clone();
        if pad.has_battery
            && header.len() == 2
            && (before / 3000.0).floor() < (self.now / 3000.0).floor()
        {
            let beat = (self.now / 3000.0).floor();
            let mut bytes = vec![header[0], header[1] ^ 0x42, 1, 99 - beat as u8, beat as u8 % 2];
            bytes.resize(header.len() + 3 + pad.keys + 2, 0);
            self.lines.push(RecordedReport {
                ts: Some(beat * 3000.0),
                bytes,
                ..RecordedReport::default()
            });
            self.expected.push(None);
        }
        if pad.has_separate_dial_report
            && ticks != 0
            && header.len() == 2
            && !matches!(pad.dial, FakeDial::ClearedPulse | FakeDial::Position(_))
        {
            header[1] ^= 0x21;
        }
        self.position = self.position.wrapping_add_signed(ticks);
        let dial = match pad.dial {
            FakeDial::Position(_) => [self.position, 0, 0],
            _ if ticks == 0 => [0; 3],
            FakeDial::Pulse(cw, ccw) => [if ticks > 0 { cw } else { ccw }, 0, 0],
            FakeDial::WideDelta => [ticks as u8, (ticks >> 7) as u8, 0],
            _ => [ticks as u8, 0, 0],
        };
        let mut keys = vec![0; pad.keys + 2];
        down.iter().for_each(|key| match pad.pressed {
            Some(value) => keys[*key] = value,
            None => keys[(pad.first_bit + key) / 8] |= 1 << ((pad.first_bit + key) % 8),
        });
        self.lines.push(RecordedReport {
            ts: Some(self.now),
            bytes: [header, keys, dial.to_vec()].concat(),
            ..RecordedReport::default()
        });
        let turns = std::iter::repeat_n(
            if ticks > 0 { ">0" } else { "<0" }.to_owned(),
            ticks.unsigned_abs().into(),
        );
        self.expected.push(Some(
            down.iter()
                .map(|key| format!("K{}", key + 1))
                .chain(turns)
                .collect::<Vec<_>>()
                .join(" "),
        ));
    }

    fn turn(&mut self, direction: i8, gaps: &[u16]) {
        for gap in gaps.iter().filter(|_| self.pad.dial != FakeDial::Missing) {
            let is_fast = gap % 7 == 0
                && matches!(
                    self.pad.dial,
                    FakeDial::Delta | FakeDial::WideDelta | FakeDial::Position(_)
                );
            self.report(10 + gap / 8, &[], direction * (1 + i8::from(is_fast)));
            if self.pad.dial == FakeDial::ClearedPulse {
                self.report(2, &[], 0);
            }
        }
    }
}

fn simulated_user(pad: &FakePad) -> SimulatedUser<'_> {
    let position = if let FakeDial::Position(start) = pad.dial { start } else { 0 };
    SimulatedUser { pad, now: 0.0, position, lines: Vec::new(), expected: Vec::new() }
}

fn pads() -> impl Strategy<Value = FakePad> {
    let dial = prop_oneof![
        prop::sample::select(vec![
            FakeDial::Missing,
            FakeDial::ClearedPulse,
            FakeDial::Delta,
            FakeDial::WideDelta
        ]),
        prop::sample::select(vec![
            FakeDial::Pulse(1, 2),
            FakeDial::Pulse(0x10, 0x20),
            FakeDial::Pulse(1, 0xff),
            FakeDial::Pulse(0x41, 0x81)
        ]),
        any::<u8>().prop_map(FakeDial::Position),
    ];
    let header = prop::collection::vec(prop::sample::select(vec![1, 2, 8, 0xe0, 0xf0]), 0..=2);
    let pressed = prop::option::of(prop::sample::select(vec![1, 0x7f, 0x80, 0xff]));
    (header, 1..=32usize, pressed, 0..8usize, dial, any::<[bool; 2]>()).prop_map(
        |(header, keys, pressed, first_bit, dial, [is_dial_apart, has_battery])| FakePad {
            header,
            keys,
            pressed,
            first_bit,
            dial,
            has_separate_dial_report: is_dial_apart,
            has_battery,
        },
    )
}

fn decode_all(findings: &LearnedLayout, lines: &[RecordedReport]) -> Vec<Option<String>> {
    let identity = ProfileHeader { name: "made-up".into(), ..ProfileHeader::default() };
    let profile = Profile::read(&findings.to_profile_toml(&identity).unwrap()).unwrap();
    let read = read(&profile, &Vec::from_iter(lines.iter().map(|line| line.bytes.as_slice())));
    read.into_iter().map(|words| Some(words).filter(|words| words != "None")).collect()
}

proptest! {
    #![proptest_config(crate::testing::seeded_config())]

    #[test]
    fn a_layout_that_it_has_never_seen_is_learned(
        pad in pads(),
        order in Just(Vec::from_iter(0..32usize)).prop_shuffle(),
        gaps in prop::collection::vec(40..700u16, 32),
    ) {
        let mut user = simulated_user(&pad);
        for (&key, &gap) in order.iter().filter(|&&key| key < pad.keys).zip(&gaps) {
            user.report(gaps[key], &[key], 0);
            if gap % 9 == 0 && key + 1 < pad.keys {
                user.report(gap, &[key, key + 1], 0);
                user.report(gap, &[key + 1], 0);
            }
            user.report(gap, &[], 0);
        }
        user.turn(1, &gaps);
        user.turn(-1, &gaps[8..]);
        let findings = analyze(&user.lines).unwrap();
        prop_assert_eq!(findings.counts(), (pad.keys, usize::from(pad.dial != FakeDial::Missing)));
        prop_assert_eq!(decode_all(&findings, &user.lines), user.expected);
    }

    #[test]
    fn noise_is_refused_or_gives_a_profile_that_loads(reports in prop::collection::vec(prop::collection::vec(0..4u8, 0..7), 0..40)) {
        let lines: Vec<RecordedReport> = reports.into_iter().map(|bytes| RecordedReport { bytes, ..RecordedReport::default() }).collect();
        if let Ok(findings) = analyze(&lines) {
            prop_assert_eq!(decode_all(&findings, &lines).len(), lines.len());
        }
    }
}

#[test]
fn lessons_number_the_keys_and_turn_the_wheel_the_right_way() {
    let pad = FakePad {
        header: vec![1],
        keys: 3,
        pressed: None,
        first_bit: 0,
        dial: FakeDial::Pulse(2, 1),
        has_separate_dial_report: false,
        has_battery: false,
    };
    let mut user = simulated_user(&pad);
    for key in [2, 0, 1] {
        user.report(300, &[key], 0);
        user.report(90, &[], 0);
    }
    [1, -1].into_iter().for_each(|way| user.turn(way, &[100; 8]));
    let mut findings = analyze(&user.lines).unwrap();
    let twice = findings.apply_steps(&user.lines, &[GuidedStep::Key(0..2), GuidedStep::Key(0..2)]);
    assert!(twice.unwrap_err().to_string().starts_with("key 2 did not show"));
    findings
        .apply_steps(
            &user.lines,
            &[
                GuidedStep::Key(0..2),
                GuidedStep::Key(2..4),
                GuidedStep::Key(4..6),
                GuidedStep::Clockwise(6..14),
            ],
        )
        .unwrap();
    let read = decode_all(&findings, &user.lines);
    assert_eq!(
        [0, 2, 4, 6, 14].map(|line| read[line].as_deref().unwrap()),
        ["K1", "K2", "K3", ">0", "<0"]
    );
}

#[test]
fn a_spring_ring_is_two_keys_and_dials_may_have_reports_of_their_own() {
    let learned = |reports: Vec<Vec<u8>>| {
        analyze(&Vec::from_iter(
            reports.into_iter().map(|bytes| RecordedReport { bytes, ..RecordedReport::default() }),
        ))
        .unwrap()
        .counts()
    };
    let ring = [0, 1, 2, 3, 2, 1, 0, -1, -2, -3, -2, -1, 0]
        .map(|twist: i8| vec![twist as u8, 77, 0, 0, 0]);
    assert_eq!(learned(ring.to_vec()), (2, 0));
    let keys = [[1, 0], [0, 0], [0, 1], [0, 0]].map(|[a, b]| vec![1, 0, 8, 0, a, b, 0]);
    let pushes = [[1, 0], [0, 0], [0, 1], [0, 0]].map(|[a, b]| vec![1, 3, 5, 0, 0, a, b]);
    let turns = [[1, 0], [2, 0], [255, 0], [255, 0], [0, 1], [0, 1], [0, 254]]
        .map(|[a, b]| vec![1, 3, 5, 0, 1, a, b]);
    assert_eq!(learned([&keys[..], &pushes, &turns].concat()), (4, 2));
}
