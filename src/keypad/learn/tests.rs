//! Generates random pads, simulates a user on them, and checks the learned profiles.

use proptest::prelude::*;

use super::*;
use crate::keypad::Profile;
use crate::keypad::decoder::tests::read;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Dial {
    Missing,
    Pulse(u8, u8),
    /// With a report of rest after each tick.
    ClearedPulse,
    Delta,
    WideDelta,
    Position(u8),
}

#[derive(Clone, Debug)]
struct Pad {
    header: Vec<u8>,
    keys: usize,
    /// What a pressed key's own byte holds. Without it, each key has a bit from `first_bit` on.
    pressed: Option<u8>,
    first_bit: usize,
    dial: Dial,
    is_dial_apart: bool,
    has_battery: bool,
}

struct Hand<'a> {
    pad: &'a Pad,
    now: f64,
    position: u8,
    lines: Vec<Line>,
    /// The expected decoding of each line. `None` for battery reports.
    expected: Vec<Option<String>>,
}

impl Hand<'_> {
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
            self.lines.push(Line { ts: Some(beat * 3000.0), bytes, ..Line::default() });
            self.expected.push(None);
        }
        if pad.is_dial_apart
            && ticks != 0
            && header.len() == 2
            && !matches!(pad.dial, Dial::ClearedPulse | Dial::Position(_))
        {
            header[1] ^= 0x21;
        }
        self.position = self.position.wrapping_add_signed(ticks);
        let dial = match pad.dial {
            Dial::Position(_) => [self.position, 0, 0],
            _ if ticks == 0 => [0; 3],
            Dial::Pulse(cw, ccw) => [if ticks > 0 { cw } else { ccw }, 0, 0],
            Dial::WideDelta => [ticks as u8, (ticks >> 7) as u8, 0],
            _ => [ticks as u8, 0, 0],
        };
        let mut keys = vec![0; pad.keys + 2];
        down.iter().for_each(|key| match pad.pressed {
            Some(value) => keys[*key] = value,
            None => keys[(pad.first_bit + key) / 8] |= 1 << ((pad.first_bit + key) % 8),
        });
        self.lines.push(Line {
            ts: Some(self.now),
            bytes: [header, keys, dial.to_vec()].concat(),
            ..Line::default()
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

    fn turn(&mut self, way: i8, gaps: &[u16]) {
        for gap in gaps.iter().filter(|_| self.pad.dial != Dial::Missing) {
            let is_hurried = gap % 7 == 0
                && matches!(self.pad.dial, Dial::Delta | Dial::WideDelta | Dial::Position(_));
            self.report(10 + gap / 8, &[], way * (1 + i8::from(is_hurried)));
            if self.pad.dial == Dial::ClearedPulse {
                self.report(2, &[], 0);
            }
        }
    }
}

fn hand(pad: &Pad) -> Hand<'_> {
    let position = if let Dial::Position(start) = pad.dial { start } else { 0 };
    Hand { pad, now: 0.0, position, lines: Vec::new(), expected: Vec::new() }
}

fn pads() -> impl Strategy<Value = Pad> {
    let dial = prop_oneof![
        prop::sample::select(vec![Dial::Missing, Dial::ClearedPulse, Dial::Delta, Dial::WideDelta]),
        prop::sample::select(vec![
            Dial::Pulse(1, 2),
            Dial::Pulse(0x10, 0x20),
            Dial::Pulse(1, 0xff),
            Dial::Pulse(0x41, 0x81)
        ]),
        any::<u8>().prop_map(Dial::Position),
    ];
    let header = prop::collection::vec(prop::sample::select(vec![1, 2, 8, 0xe0, 0xf0]), 0..=2);
    let pressed = prop::option::of(prop::sample::select(vec![1, 0x7f, 0x80, 0xff]));
    (header, 1..=32usize, pressed, 0..8usize, dial, any::<[bool; 2]>()).prop_map(
        |(header, keys, pressed, first_bit, dial, [is_dial_apart, has_battery])| Pad {
            header,
            keys,
            pressed,
            first_bit,
            dial,
            is_dial_apart,
            has_battery,
        },
    )
}

fn decoded(findings: &Findings, lines: &[Line]) -> Vec<Option<String>> {
    let identity = Identity { name: "made-up".into(), ..Identity::default() };
    let profile = Profile::read(&findings.profile(&identity).unwrap()).unwrap();
    let read = read(&profile, &Vec::from_iter(lines.iter().map(|line| line.bytes.as_slice())));
    read.into_iter().map(|words| Some(words).filter(|words| words != "None")).collect()
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn a_layout_that_it_has_never_seen_is_learned(
        pad in pads(),
        order in Just(Vec::from_iter(0..32usize)).prop_shuffle(),
        gaps in prop::collection::vec(40..700u16, 32),
    ) {
        let mut hand = hand(&pad);
        for (&key, &gap) in order.iter().filter(|&&key| key < pad.keys).zip(&gaps) {
            hand.report(gaps[key], &[key], 0);
            if gap % 9 == 0 && key + 1 < pad.keys {
                hand.report(gap, &[key, key + 1], 0);
                hand.report(gap, &[key + 1], 0);
            }
            hand.report(gap, &[], 0);
        }
        hand.turn(1, &gaps);
        hand.turn(-1, &gaps[8..]);
        let findings = study(&hand.lines).unwrap();
        prop_assert_eq!(findings.counts(), (pad.keys, usize::from(pad.dial != Dial::Missing)));
        prop_assert_eq!(decoded(&findings, &hand.lines), hand.expected);
    }

    #[test]
    fn noise_is_refused_or_gives_a_profile_that_loads(reports in prop::collection::vec(prop::collection::vec(0..4u8, 0..7), 0..40)) {
        let lines: Vec<Line> = reports.into_iter().map(|bytes| Line { bytes, ..Line::default() }).collect();
        if let Ok(findings) = study(&lines) {
            prop_assert_eq!(decoded(&findings, &lines).len(), lines.len());
        }
    }
}

#[test]
fn lessons_number_the_keys_and_turn_the_wheel_the_right_way() {
    let pad = Pad {
        header: vec![1],
        keys: 3,
        pressed: None,
        first_bit: 0,
        dial: Dial::Pulse(2, 1),
        is_dial_apart: false,
        has_battery: false,
    };
    let mut hand = hand(&pad);
    for key in [2, 0, 1] {
        hand.report(300, &[key], 0);
        hand.report(90, &[], 0);
    }
    [1, -1].into_iter().for_each(|way| hand.turn(way, &[100; 8]));
    let mut findings = study(&hand.lines).unwrap();
    let twice = findings.heed(&hand.lines, &[Lesson::Key(0..2), Lesson::Key(0..2)]);
    assert!(twice.unwrap_err().to_string().starts_with("key 2 did not show"));
    findings
        .heed(
            &hand.lines,
            &[Lesson::Key(0..2), Lesson::Key(2..4), Lesson::Key(4..6), Lesson::Clockwise(6..14)],
        )
        .unwrap();
    let read = decoded(&findings, &hand.lines);
    assert_eq!(
        [0, 2, 4, 6, 14].map(|line| read[line].as_deref().unwrap()),
        ["K1", "K2", "K3", ">0", "<0"]
    );
}

#[test]
fn a_spring_ring_is_two_keys_and_dials_may_have_reports_of_their_own() {
    let learned = |reports: Vec<Vec<u8>>| {
        study(&Vec::from_iter(reports.into_iter().map(|bytes| Line { bytes, ..Line::default() })))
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
