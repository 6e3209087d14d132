//! A keypad's profile from `capture/`, and the decoding of its reports. Pure.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::keymap::Turn;

#[derive(Deserialize)]
pub struct Profile {
    pub name: String,
    pub title: String,
    pub usb: Usb,
    pub init: Init,
    pub layout: Layout,
    reports: Vec<Shape>,
}

#[derive(Deserialize)]
pub struct Usb {
    pub vendor_id: u16,
    pub product_id: u16,
    pub interface: i32,
    pub usage_page: u16,
}

#[derive(Deserialize)]
pub struct Init {
    report: Vec<u8>,
    length: usize,
    pub wake_delay_ms: u64,
}

/// Where the controls sit, in key units from the top left.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
pub struct Layout {
    width: f64,
    height: f64,
    wheel: Place,
    keys: Vec<KeyPlace>,
}

/// A rectangle on the pad.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
struct Place {
    x: f64,
    y: f64,
    w: f64,
    h: f64,
}

/// A key's name and place.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
struct KeyPlace {
    name: String,
    #[serde(flatten)]
    place: Place,
    #[serde(default)]
    round: bool,
}

#[derive(Deserialize)]
struct Shape {
    starts: Vec<u8>,
    #[serde(flatten)]
    fields: Fields,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Fields {
    Input { key_mask: usize, wheel: Pulse },
    Battery { percent: usize, charging: usize },
    Wake,
    Sleep,
}

/// A byte that says one tick, in every report that holds it.
#[derive(Deserialize)]
struct Pulse {
    offset: usize,
    cw: u8,
    ccw: u8,
}

/// One bit for each key, in the profile's order.
pub type KeyMask = u64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Report {
    Input { held: KeyMask, turn: Option<Turn> },
    Battery { percent: u8, charging: bool },
    Wake,
    Sleep,
}

impl Profile {
    pub fn ack05() -> Profile {
        toml::from_str(include_str!("../../capture/ack05.toml"))
            .expect("a tested, built-in profile")
    }

    pub fn key_names(&self) -> Vec<String> {
        self.names(KeyMask::MAX)
    }

    pub fn names(&self, mask: KeyMask) -> Vec<String> {
        let keys = self.layout.keys.iter().enumerate();
        keys.filter(|(bit, _)| mask >> bit & 1 == 1).map(|(_, key)| key.name.clone()).collect()
    }

    pub fn mask_of(&self, name: &str) -> Option<KeyMask> {
        let mut keys = self.layout.keys.iter();
        keys.position(|key| key.name.eq_ignore_ascii_case(name.trim())).map(|bit| 1 << bit)
    }

    pub fn init_report(&self) -> Vec<u8> {
        let mut report = self.init.report.clone();
        report.resize(self.init.length, 0);
        report
    }

    /// Nothing for a report of an unknown shape, or one that is cut short.
    pub fn decode(&self, bytes: &[u8]) -> Option<Report> {
        let shape = self.reports.iter().find(|shape| bytes.starts_with(&shape.starts))?;
        Some(match &shape.fields {
            Fields::Input { key_mask, wheel } => {
                let mut held = 0;
                for bit in 0..self.layout.keys.len() {
                    held |= KeyMask::from(bytes.get(key_mask + bit / 8)? >> (bit % 8) & 1) << bit;
                }
                let turn = match *bytes.get(wheel.offset)? {
                    pulse if pulse == wheel.cw => Some(Turn::Cw),
                    pulse if pulse == wheel.ccw => Some(Turn::Ccw),
                    _ => None,
                };
                Report::Input { held, turn }
            }
            Fields::Battery { percent, charging } => Report::Battery {
                percent: Some(*bytes.get(*percent)?).filter(|&percent| percent <= 100)?,
                charging: *bytes.get(*charging)? == 1,
            },
            Fields::Wake => Report::Wake,
            Fields::Sleep => Report::Sleep,
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn decode(start: &[u8], length: usize) -> Option<Report> {
        let mut bytes = start.to_vec();
        bytes.resize(length, 0);
        Profile::ack05().decode(&bytes)
    }

    #[test]
    fn cable_dongle_and_bpf_reports_mean_the_same() {
        let expected = Some(Report::Input { held: 0b100_0000_0001, turn: Some(Turn::Ccw) });
        assert_eq!(decode(&[0x02, 0xf0, 1, 4, 0, 0, 0, 0x02], 32), expected);
        assert_eq!(decode(&[0x02, 0xf0, 1, 4, 0, 0, 0, 0x02], 12), expected);
        assert_eq!(decode(&[0xf0, 0xf0, 1, 4, 0, 0, 0, 0xff], 8), expected);

        let expected = Some(Report::Battery { percent: 80, charging: true });
        assert_eq!(decode(&[0x02, 0xf2, 1, 80, 1], 12), expected);
        assert_eq!(decode(&[0xf2, 0xf2, 1, 80, 1], 5), expected);
    }

    #[test]
    fn short_foreign_and_impossible_reports_mean_nothing() {
        assert_eq!(decode(&[0x02, 0xf0, 1], 7), None);
        assert_eq!(decode(&[0x02, 0xb0, 0x04, 0x01], 12), None);
        assert_eq!(decode(&[0x02, 0xf2, 1, 200], 12), None);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn no_report_holds_a_key_that_the_pad_lacks(tail in prop::collection::vec(any::<u8>(), 0..40)) {
            let report = Profile::ack05().decode(&[&[0x02, 0xf0], tail.as_slice()].concat());
            match report {
                Some(Report::Input { held, .. }) => prop_assert!(held < 1 << 11),
                other => prop_assert!(other.is_none() && tail.len() < 6),
            }
        }
    }
}
