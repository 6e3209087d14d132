//! Turns a pad's reports into keys and ticks, as its profile says. Pure.

use super::Profile;
use super::profile::{
    KeyField, MAX_WHEELS, ReportFormat, ReportKind, WheelEncoding, report_matches,
};
use crate::keymap::Turn;

/// One bit for each key, in the layout's order.
pub type KeyMask = u64;

/// A wheel's index, and the direction in which it moved one step.
pub type Tick = (usize, Turn);

#[derive(Clone, Debug, PartialEq)]
pub enum PadReport {
    Input { held: KeyMask, ticks: Vec<Tick> },
    Battery { percent: u8, charging: bool },
    Wake,
    Sleep,
}

/// Holds the state of the controls between reports, since a report may cover only some of them.
#[derive(Clone, Default)]
pub struct ReportDecoder {
    held: KeyMask,
    positions: [Option<u8>; MAX_WHEELS],
}

impl KeyField {
    fn is_down(&self, index: usize, bytes: &[u8]) -> Option<bool> {
        Some(match (self.bit.map(|first| first + index), self.sign) {
            (Some(bit), _) => bytes.get(self.byte + bit / 8)? >> (bit % 8) & 1 == 1,
            (None, Some(sign)) => (*bytes.get(self.byte + index)? as i8).signum() == sign.signum(),
            (None, None) => *bytes.get(self.byte + index)? != 0,
        })
    }
}

impl WheelEncoding {
    /// The signed steps that `value` stands for. The first position only sets the baseline.
    pub fn steps(self, value: u8, position: &mut Option<u8>) -> i32 {
        let signed =
            |steps: u8, reversed: bool| i32::from(steps as i8) * if reversed { -1 } else { 1 };
        match self {
            WheelEncoding::Pulse { cw, ccw, .. } => {
                i32::from(value == cw) - i32::from(value == ccw)
            }
            WheelEncoding::Delta { reversed, .. } => signed(value, reversed),
            WheelEncoding::Position { reversed, .. } => {
                signed(value.wrapping_sub(position.replace(value).unwrap_or(value)), reversed)
            }
        }
    }
}

impl ReportDecoder {
    /// Returns `None`, and changes no state, for an unknown or truncated report.
    pub fn decode(&mut self, profile: &Profile, bytes: &[u8]) -> Option<PadReport> {
        let shape = profile
            .reports
            .iter()
            .find(|shape| report_matches(bytes, &shape.starts, &shape.also, shape.length))?;
        Some(match shape.kind {
            ReportKind::Input => {
                let mut next = self.clone();
                let ticks = next.decode_input(shape, bytes)?;
                *self = next;
                PadReport::Input { held: self.held, ticks }
            }
            ReportKind::Battery => PadReport::Battery {
                percent: Some(*bytes.get(shape.percent?)?).filter(|&percent| percent <= 100)?,
                charging: *bytes.get(shape.charging?)? == 1,
            },
            ReportKind::Wake => PadReport::Wake,
            ReportKind::Sleep => PadReport::Sleep,
        })
    }

    fn decode_input(&mut self, shape: &ReportFormat, bytes: &[u8]) -> Option<Vec<Tick>> {
        for run in &shape.keys {
            for (index, place) in run.layout_indices.iter().enumerate() {
                self.held =
                    self.held & !(1 << place) | KeyMask::from(run.is_down(index, bytes)?) << place;
            }
        }
        let mut ticks = Vec::new();
        for (index, wheel) in shape.wheels() {
            let steps = wheel.steps(*bytes.get(wheel.byte())?, &mut self.positions[index]);
            let turn = if steps > 0 { Turn::Cw } else { Turn::Ccw };
            ticks.extend(std::iter::repeat_n((index, turn), steps.unsigned_abs() as usize));
        }
        Some(ticks)
    }
}

#[cfg(test)]
pub mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::keypad::ProfileCatalogue;

    /// For each report, the keys that are down and then the ticks, such as `K1 K2 >0 <1`.
    pub fn read(profile: &Profile, reports: &[&[u8]]) -> Vec<String> {
        let mut decoder = ReportDecoder::default();
        let words = |bytes: &&[u8]| match decoder.decode(profile, bytes) {
            Some(PadReport::Input { held, ticks }) => {
                let ticks = ticks.iter().map(|(wheel, turn)| {
                    format!("{}{wheel}", if *turn == Turn::Cw { '>' } else { '<' })
                });
                profile.names_in_mask(held).into_iter().chain(ticks).collect::<Vec<_>>().join(" ")
            }
            other => format!("{other:?}"),
        };
        reports.iter().map(words).collect()
    }

    fn decode_with(name: &str, reports: &[&[u8]]) -> Vec<String> {
        read(&ProfileCatalogue::built_in().find(name)[0], reports)
    }

    #[test]
    fn the_ack05s_cable_dongle_and_bpf_reports_mean_the_same() {
        let plain = [0x02, 0xf0, 1, 4, 0, 0, 0, 0x02];
        let bpf = [0xf0, 0xf0, 1, 4, 0, 0, 0, 0xff];
        let padded = |length: usize| [plain.to_vec(), vec![0; length - 8]].concat();
        assert_eq!(decode_with("ack05", &[&padded(32), &padded(12), &bpf]), ["K1 K11 <0"; 3]);
        let charged = "Some(Battery { percent: 80, charging: true })";
        assert_eq!(
            decode_with("ack05", &[&[0x02, 0xf2, 1, 80, 1, 0], &[0xf2, 0xf2, 1, 80, 1]]),
            [charged; 2]
        );
    }

    #[test]
    fn short_foreign_and_impossible_reports_mean_nothing() {
        let reports: [&[u8]; 3] =
            [&[0x02, 0xf0, 1, 0, 0, 0, 0], &[0x02, 0xb0, 4, 1], &[0x02, 0xf2, 1, 200, 0]];
        assert_eq!(decode_with("ack05", &reports), ["None"; 3]);
    }

    #[test]
    fn a_dial_report_leaves_the_keys_as_they_were() {
        let key = [1, 0, 8, 0, 0, 1, 0, 0, 0, 0, 0, 0];
        let read = decode_with(
            "streamdeck-plus",
            &[&key, &[1, 3, 5, 0, 1, 0, 2, 0, 0xff], &[1, 3, 5, 0, 0, 0, 0, 1, 0]],
        );
        assert_eq!(read, ["K2", "K2 >1 >1 <3", "K2 D3"]);
        assert_eq!(
            decode_with(
                "streamdeck-original",
                &[&[1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0]]
            ),
            ["K5 K6"]
        );
    }

    #[test]
    fn a_jog_wheel_counts_from_its_first_position_and_wraps() {
        let read = decode_with(
            "shuttle-xpress",
            &[&[0, 255, 0, 0x10, 0], &[0xfd, 1, 0, 0, 1], &[7, 0, 0, 0, 0]],
        );
        assert_eq!(read, ["K1", "K5 RingLeft >0 >0", "RingRight <0"]);
        assert_eq!(decode_with("pedal", &[&[5, 0]]), ["K1 K3"]);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded_config())]

        #[test]
        fn no_report_names_a_control_that_its_pad_lacks(tail in prop::collection::vec(any::<u8>(), 0..48)) {
            static ALL: std::sync::LazyLock<ProfileCatalogue> = std::sync::LazyLock::new(ProfileCatalogue::built_in);
            for profile in &ALL.profiles {
                for shape in &profile.reports {
                    let report = ReportDecoder::default().decode(profile, &[shape.starts.clone(), tail.clone()].concat());
                    if let Some(PadReport::Input { held, ticks }) = report {
                        prop_assert!(held >> profile.key_names().len() == 0);
                        prop_assert!(ticks.iter().all(|tick| tick.0 < profile.layout.wheels.len()));
                    }
                }
            }
        }
    }
}
