//! Groups a recording's reports by kind.

use std::collections::BTreeMap;

use super::fields::{ReportSample, is_position, median, values};
use crate::keypad::profile::ByteCondition;

/// A tag, the byte that identifies a report's kind, is near the start and has few values.
const TAG_SEARCH_BYTES: usize = 5;
const MAX_TAG_VALUES: usize = 4;

pub struct ReportGroup<'a> {
    pub tags: Vec<ByteCondition>,
    /// All of one length.
    pub samples: Vec<ReportSample<'a>>,
}

fn split<'a, K: Ord>(
    samples: Vec<ReportSample<'a>>,
    by: impl Fn(&ReportSample) -> K,
) -> BTreeMap<K, Vec<ReportSample<'a>>> {
    let mut parts = BTreeMap::<K, Vec<_>>::new();
    samples.into_iter().for_each(|sample| parts.entry(by(&sample)).or_default().push(sample));
    parts
}

/// Distinguishes a tag from a key's byte, which is 0 at rest and can be the only non-zero one when
/// pressed.
fn is_tag(samples: &[ReportSample], byte: usize) -> bool {
    let own = values(samples, byte);
    let length = samples[0].bytes.len();
    let others = || (0..length).filter(|&other| other != byte && values(samples, other).len() > 1);
    if !(2..=MAX_TAG_VALUES).contains(&own.len()) || others().next().is_none() {
        return false;
    } else if !own.contains(&0) {
        return byte < 3;
    }
    let resting = others().filter(|&other| other > byte && values(samples, other).contains(&0));
    let resting: Vec<usize> = resting.filter(|&other| !is_position(samples, other)).collect();
    let has_other_active_byte =
        |sample: &&ReportSample| resting.iter().any(|&other| sample.bytes[other] != 0);
    own.iter().filter(|&&value| value != 0 && value != 0xff).any(|&value| {
        let with_it: Vec<&ReportSample> =
            samples.iter().filter(|it| it.bytes[byte] == value).collect();
        with_it.len() >= 4 && with_it.iter().all(has_other_active_byte)
    })
}

fn split_by_tag<'a>(group: ReportGroup<'a>, found: &mut Vec<ReportGroup<'a>>) {
    let length = group.samples[0].bytes.len();
    let Some(byte) = (0..length.min(TAG_SEARCH_BYTES)).find(|&byte| is_tag(&group.samples, byte))
    else {
        return found.push(group);
    };
    for (is, samples) in split(group.samples, |sample| sample.bytes[byte]) {
        split_by_tag(
            ReportGroup {
                tags: [&group.tags[..], &[ByteCondition { byte, is }]].concat(),
                samples,
            },
            found,
        );
    }
}

pub fn groups(samples: Vec<ReportSample>) -> Vec<ReportGroup> {
    let mut found = Vec::new();
    for samples in split(samples, |sample| sample.bytes.len()).into_values() {
        split_by_tag(ReportGroup { tags: Vec::new(), samples }, &mut found);
    }
    found
}

impl ReportGroup<'_> {
    /// Whether the reports are too slow and regular to come from a user, as battery reports are.
    pub fn is_periodic(&self) -> bool {
        let gaps: Vec<f64> = self.samples.windows(2).map(|pair| pair[1].ts - pair[0].ts).collect();
        let median_gap = median(gaps.clone()).unwrap_or(0.0);
        let steady =
            gaps.iter().filter(|gap| (*gap - median_gap).abs() < median_gap * 0.05).count();
        let slow = if gaps.len() == 1 { 2500.0 } else { 900.0 };
        median_gap >= slow && steady * 5 >= gaps.len() * 4
    }
}
