//! Works out what one byte of one kind of report stands for, from how it changes.

use std::collections::BTreeSet;

use crate::keypad::profile::WheelEncoding;

/// A real key press lasts at least this long.
const MIN_PRESS_MS: f64 = 20.0;
/// A turning wheel has at least some ticks this close together.
const MAX_TICK_GAP_MS: f64 = 400.0;

pub struct ReportSample<'a> {
    pub ts: f64,
    pub bytes: &'a [u8],
}

/// The test on a byte that is true while a key is down.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum KeyTest {
    Bit(u8),
    Byte,
    Negative,
    Positive,
}

#[derive(Debug, PartialEq)]
pub enum ByteRole {
    Constant,
    Keys(Vec<KeyTest>),
    Wheel(WheelEncoding),
    Unknown,
}

impl KeyTest {
    pub fn matches(self, value: u8) -> bool {
        match self {
            KeyTest::Bit(bit) => value >> bit & 1 == 1,
            KeyTest::Byte => value != 0,
            KeyTest::Negative => (value as i8) < 0,
            KeyTest::Positive => (value as i8) > 0,
        }
    }
}

pub fn median(mut all: Vec<f64>) -> Option<f64> {
    all.sort_by(f64::total_cmp);
    all.get(all.len() / 2).copied()
}

pub fn values(samples: &[ReportSample], byte: usize) -> BTreeSet<u8> {
    samples.iter().map(|sample| sample.bytes[byte]).collect()
}

/// Each change of the byte, as (before, after).
fn changes(samples: &[ReportSample], byte: usize) -> Vec<(u8, u8)> {
    let pairs = samples.windows(2).map(|pair| (pair[0].bytes[byte], pair[1].bytes[byte]));
    pairs.filter(|pair| pair.0 != pair.1).collect()
}

fn step((from, to): &(u8, u8)) -> i8 {
    to.wrapping_sub(*from) as i8
}

/// Whether the byte is a position: it moves both ways in small steps, and does not rest at 0.
pub fn is_position(samples: &[ReportSample], byte: usize) -> bool {
    let changes = changes(samples, byte);
    let values = values(samples, byte);
    let count = |holds: fn(&(u8, u8)) -> bool| changes.iter().filter(|it| holds(it)).count();
    values.len() >= 5
        && values.iter().any(|&value| (value as i8).unsigned_abs() > 8)
        && count(|it| step(it).unsigned_abs() <= 4) * 10 >= changes.len() * 9
        && count(|it| it.1 == 0) * 6 < changes.len()
        && count(|it| step(it) > 0).min(count(|it| step(it) < 0)) >= 2
}

/// How long the byte stayed non-zero each time, unless another byte took over as it cleared.
fn hold_durations(samples: &[ReportSample], byte: usize) -> Vec<f64> {
    let mut since = None;
    let mut holds = Vec::new();
    for (index, sample) in samples.iter().enumerate() {
        if sample.bytes[byte] != 0 {
            since.get_or_insert(sample.ts);
        } else if let Some(since) = since.take() {
            let mut others = sample.bytes.iter().zip(samples[index - 1].bytes).enumerate();
            let another_took_over =
                others.any(|(at, (now, was))| at != byte && *was == 0 && *now != 0);
            holds.extend((!another_took_over).then_some(sample.ts - since));
        }
    }
    holds
}

pub fn classify(samples: &[ReportSample], byte: usize) -> ByteRole {
    let all = values(samples, byte);
    let changes = changes(samples, byte);
    let holds = hold_durations(samples, byte);
    let active: Vec<u8> = all.iter().copied().filter(|&value| value != 0).collect();
    let is_signed = active.iter().all(|&value| (value as i8).unsigned_abs() <= 32)
        && active.iter().any(|&value| value >= 0xe0)
        && active.iter().any(|&value| value <= 32);
    // A wheel that sends no report when it stops shows up as identical reports in a row.
    let repeats = samples
        .windows(2)
        .filter(|pair| pair[0].bytes[byte] != 0 && pair[0].bytes == pair[1].bytes);
    let repeats = repeats.filter(|pair| pair[1].ts - pair[0].ts < MAX_TICK_GAP_MS).count();
    let is_brief = median(holds.clone()).is_some_and(|hold| hold < MIN_PRESS_MS);
    let is_ticking = is_brief || (repeats >= 4 && holds.len() * 4 < changes.len());
    let is_smooth = changes
        .iter()
        .all(|it| step(it).unsigned_abs() <= 2 && (it.0 == 0 || it.1 == 0 || (it.0 ^ it.1) < 0x80));
    match active[..] {
        _ if all.len() == 1 => ByteRole::Constant,
        _ if is_position(samples, byte) => {
            ByteRole::Wheel(WheelEncoding::Position { byte, reversed: false })
        }
        _ if is_signed && is_smooth && !is_ticking && holds.len() >= 2 => {
            ByteRole::Keys(vec![KeyTest::Negative, KeyTest::Positive])
        }
        _ if is_signed => ByteRole::Wheel(WheelEncoding::Delta { byte, reversed: false }),
        [cw, ccw] if is_ticking => ByteRole::Wheel(WheelEncoding::Pulse { byte, cw, ccw }),
        _ if is_ticking => ByteRole::Unknown,
        [only] if only.count_ones() > 1 && !holds.is_empty() => ByteRole::Keys(vec![KeyTest::Byte]),
        _ => classify_bitmap(samples, byte, &changes),
    }
}

/// Keys rest at 0, and mostly change one at a time.
fn classify_bitmap(samples: &[ReportSample], byte: usize, changes: &[(u8, u8)]) -> ByteRole {
    let singles = changes.iter().filter(|(from, to)| (from ^ to).count_ones() == 1).count();
    let is_released = |&bit: &u8| changes.iter().any(|(from, to)| (from & !to) >> bit & 1 == 1);
    let rests =
        |&bit: &u8| samples.last().is_some_and(|last| !KeyTest::Bit(bit).matches(last.bytes[byte]));
    let bits: Vec<KeyTest> = (0..8).filter(is_released).filter(rests).map(KeyTest::Bit).collect();
    if bits.is_empty() || singles * 3 < changes.len() * 2 {
        ByteRole::Unknown
    } else {
        ByteRole::Keys(bits)
    }
}
