//! Works out an unknown pad's profile from a recording of its controls being used. Pure.

mod fields;
mod grouping;
mod render;
#[cfg(test)]
mod tests;

use std::ops::Range;

use anyhow::{bail, ensure};
use fields::{ByteRole, KeyTest, ReportSample, classify, values};
pub use render::ProfileHeader;

use super::RecordedReport;
use super::profile::{ByteCondition, WheelEncoding, report_matches};

/// The assumed gap between reports in a recording without timestamps.
const DEFAULT_GAP_MS: f64 = 100.0;

#[derive(Default)]
pub struct LearnedLayout {
    matchers: Vec<ReportMatcher>,
    /// (kind index, byte, test) for each key, in the order in which the keys are numbered.
    keys: Vec<(usize, usize, KeyTest)>,
    wheels: Vec<(usize, WheelEncoding)>,
    /// Notes for the user on what was seen but left out of the profile.
    pub notes: Vec<String>,
}

struct ReportMatcher {
    starts: Vec<u8>,
    also: Vec<ByteCondition>,
    length: Option<usize>,
}

/// What the user was prompted to do, and the range of lines recorded meanwhile.
pub enum GuidedStep {
    Key(Range<usize>),
    Clockwise(Range<usize>),
}

impl ReportMatcher {
    /// The prefix stops at a zero byte, which may belong to a key that was never pressed.
    fn from_group(group: &grouping::ReportGroup, needs_length: bool) -> ReportMatcher {
        let first = group.samples[0].bytes;
        let is_fixed = |&byte: &usize| first[byte] != 0 && values(&group.samples, byte).len() == 1;
        let fixed = (0..first.len().min(2)).take_while(is_fixed).count();
        let also = group.tags.iter().filter(|tag| tag.byte >= fixed).copied().collect();
        ReportMatcher {
            starts: first[..fixed].to_vec(),
            also,
            length: needs_length.then_some(first.len()),
        }
    }
}

pub fn analyze(lines: &[RecordedReport]) -> anyhow::Result<LearnedLayout> {
    let is_in_seconds = |line: &RecordedReport| line.ts.is_some_and(|ts| (1e9..1e11).contains(&ts));
    ensure!(!lines.iter().any(is_in_seconds), "its `ts` is in seconds; give it in milliseconds");
    let times = (0..).map(|index| f64::from(index) * DEFAULT_GAP_MS);
    let samples = lines
        .iter()
        .zip(times)
        .map(|(line, usual)| ReportSample { ts: line.ts.unwrap_or(usual), bytes: &line.bytes });
    let needs_length = lines.windows(2).any(|pair| pair[0].bytes.len() != pair[1].bytes.len());
    let mut found = LearnedLayout::default();
    for group in grouping::groups(samples.collect()) {
        let kind = ReportMatcher::from_group(&group, needs_length);
        let index = found.matchers.len();
        let label = format!(
            "reports like {}",
            crate::text::shorten(&crate::text::spaced_hex(group.samples[0].bytes), 24)
        );
        if group.is_periodic() {
            found
                .notes
                .push(format!("{label} come on a timer, as a battery's do, and are left out"));
            continue;
        }
        for byte in 0..group.samples[0].bytes.len() {
            // The high byte of a 16-bit delta only extends the sign of the low byte.
            let is_high_byte = matches!(found.wheels.last(), Some(&(its, WheelEncoding::Delta { byte: low, .. })) if (its, low + 1) == (index, byte))
                && group
                    .samples
                    .iter()
                    .all(|it| it.bytes[byte] == ((it.bytes[byte - 1] as i8) >> 7) as u8);
            match classify(&group.samples, byte) {
                _ if is_high_byte => {}
                ByteRole::Constant => {}
                ByteRole::Keys(signs) => found.keys.extend(signs.into_iter().map(|sign| (index, byte, sign))),
                ByteRole::Wheel(wheel) => found.wheels.push((index, wheel)),
                ByteRole::Unknown => found.notes.push(format!("in {label}, byte {byte} changes, but not as keys or a wheel turned both ways do")),
            }
        }
        found.matchers.push(kind);
    }
    let remedy = "press and release every key, and turn each wheel a full turn both ways";
    ensure!(
        found.keys.len() + found.wheels.len() > 0,
        "no key or wheel shows in these {} reports; {remedy}",
        lines.len()
    );
    Ok(found)
}

impl LearnedLayout {
    pub fn counts(&self) -> (usize, usize) {
        (self.keys.len(), self.wheels.len())
    }

    fn values<'a>(
        &'a self,
        lines: &'a [RecordedReport],
        kind: usize,
        byte: usize,
    ) -> impl Iterator<Item = u8> {
        let ReportMatcher { starts, also, length } = &self.matchers[kind];
        let own =
            lines.iter().filter(move |line| report_matches(&line.bytes, starts, also, *length));
        own.filter_map(move |line| line.bytes.get(byte).copied())
    }

    /// Numbers the controls in the order in which they were used, and sets each wheel's direction.
    pub fn apply_steps(
        &mut self,
        lines: &[RecordedReport],
        guided_steps: &[GuidedStep],
    ) -> anyhow::Result<()> {
        let mut keys = Vec::new();
        let mut wheels = Vec::<(usize, usize, WheelEncoding)>::new();
        for step in guided_steps {
            match step {
                GuidedStep::Key(range) => {
                    let is_down = |key: &&(usize, usize, KeyTest)| {
                        self.values(&lines[range.clone()], key.0, key.1).any(|it| key.2.matches(it))
                    };
                    match self
                        .keys
                        .iter()
                        .filter(is_down)
                        .filter(|key| !keys.contains(*key))
                        .collect::<Vec<_>>()[..]
                    {
                        [key] => keys.push(*key),
                        _ => bail!(
                            "key {} did not show as one new key; press each key once, and alone",
                            keys.len() + 1
                        ),
                    }
                }
                GuidedStep::Clockwise(range) => {
                    let turned = self.wheels.iter().enumerate().map(|(index, &(kind, wheel))| {
                        let steps = wheel.total_steps(self.values(
                            &lines[range.clone()],
                            kind,
                            wheel.byte(),
                        ));
                        (steps.abs(), index, kind, if steps < 0 { wheel.reversed() } else { wheel })
                    });
                    match turned
                        .max_by_key(|it| it.0)
                        .filter(|it| it.0 > 0 && wheels.iter().all(|known| known.0 != it.1))
                    {
                        Some((_, index, kind, wheel)) => wheels.push((index, kind, wheel)),
                        None => bail!(
                            "wheel {} did not show as a new wheel; turn it a full turn each way",
                            wheels.len() + 1
                        ),
                    }
                }
            }
        }
        // Keys that had no prompt, such as a spring-loaded ring or a wheel's click, go last.
        self.keys.retain(|key| !keys.contains(key));
        self.keys.splice(..0, keys);
        self.wheels = wheels.into_iter().map(|(_, kind, wheel)| (kind, wheel)).collect();
        Ok(())
    }
}

impl WheelEncoding {
    fn total_steps(self, values: impl Iterator<Item = u8>) -> i32 {
        let mut position = None;
        values.map(|value| self.steps(value, &mut position)).sum()
    }

    fn reversed(self) -> WheelEncoding {
        match self {
            WheelEncoding::Pulse { byte, cw, ccw } => {
                WheelEncoding::Pulse { byte, cw: ccw, ccw: cw }
            }
            WheelEncoding::Delta { byte, reversed } => {
                WheelEncoding::Delta { byte, reversed: !reversed }
            }
            WheelEncoding::Position { byte, reversed } => {
                WheelEncoding::Position { byte, reversed: !reversed }
            }
        }
    }
}
