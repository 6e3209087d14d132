//! Parses a vision model's answer, and converts its coordinates to pixels by the markers. Pure.

use anyhow::{Context, ensure};
use serde_json::Value;

use super::VisionMatch;
use crate::geometry::Point;
use crate::text::shorten;

const VALID_SCALES: std::ops::RangeInclusive<f64> = 0.05..=20.0;
const MAX_SKEW: f64 = 0.25;
const MAX_OUTSIDE_PIXELS: f64 = 2.0;
/// Parsing is tried at each opening brace, and a rambling answer may contain very many.
const MAX_TRIES: usize = 64;

type Coordinates = [f64; 2];

pub struct MarkerGeometry {
    pub markers: [Coordinates; 2],
    pub picture_size: Point,
    /// The size of the captured area, before scaling.
    pub area_size: Point,
}

pub fn parse(
    text: &str,
    frame: &MarkerGeometry,
    count: usize,
) -> anyhow::Result<Vec<Result<VisionMatch, &'static str>>> {
    let answer = extract_json_object(text)
        .with_context(|| format!("it answered no JSON: {}", shorten(text, 120)))?;
    // A model that forgets to close `markers` puts all the rest inside it.
    let field =
        |name: &str| answer.get(name).or(answer["markers"].get(name)).unwrap_or(&Value::Null);
    let [first, last] = ["tl", "br"].map(|name| parse_coordinates(&answer["markers"][name]));
    let (first, last) = first.zip(last).context("its answer does not place both markers")?;
    let size = [frame.picture_size.x, frame.picture_size.y].map(f64::from);
    let scales = [0, 1]
        .map(|axis| (last[axis] - first[axis]) / (frame.markers[1][axis] - frame.markers[0][axis]));
    let agree = |one: f64, other: f64| (one - other).abs() / one.max(other) <= MAX_SKEW;
    ensure!(
        scales.iter().all(|scale| VALID_SCALES.contains(scale))
            && (agree(scales[0], scales[1]) || agree(scales[0] * size[0], scales[1] * size[1])),
        "it misplaces the markers, so its other points cannot be trusted"
    );

    let single = std::slice::from_ref(field("target"));
    let entries = field("targets").as_array().map_or(single, Vec::as_slice);
    let numbered = |entry: &Value| parse_number(entry.get("n").or(entry.get("index"))?);
    // Match by position only if that cannot assign a point to the wrong target.
    let is_by_order = entries.len() == count && entries.iter().all(|it| numbered(it).is_none());
    let first_number = if entries.iter().any(|it| numbered(it) == Some(0.0)) { 0 } else { 1 };
    let spot = |index: usize| {
        let by_number =
            || entries.iter().find(|it| numbered(it) == Some((index + first_number) as f64));
        let entry = if is_by_order { entries.get(index) } else { by_number() };
        let entry = entry
            .filter(|entry| !is_falsy(entry.get("found")))
            .ok_or("the model does not see it")?;
        let reported = parse_coordinates(entry).ok_or("the model gives no point for it")?;
        let at = [0, 1]
            .map(|axis| frame.markers[0][axis] + (reported[axis] - first[axis]) / scales[axis]);
        if (0..2).any(|axis| {
            !(-MAX_OUTSIDE_PIXELS..=size[axis] + MAX_OUTSIDE_PIXELS).contains(&at[axis])
        }) {
            return Err("the model's point is outside the picture");
        }
        let place = |axis: usize, length: i32| {
            ((at[axis] / size[axis] * f64::from(length)).round() as i32).clamp(0, length - 1)
        };
        Ok(VisionMatch {
            point: Point::new(place(0, frame.area_size.x), place(1, frame.area_size.y)),
            label: entry["label"].as_str().map(|label| shorten(label, 120)),
            confidence: parse_number(&entry["confidence"]),
        })
    };
    Ok((0..count).map(spot).collect())
}

/// Extracts the JSON object from any surrounding prose and code fences.
fn extract_json_object(text: &str) -> Option<Value> {
    let end = text.rfind('}')? + 1;
    text[..end].match_indices('{').take(MAX_TRIES).find_map(|(start, _)| {
        let closed = format!("{}}}", &text[start..end]);
        let value =
            serde_json::Deserializer::from_str(&closed).into_iter::<Value>().next()?.ok()?;
        value.get("markers").is_some().then_some(value)
    })
}

fn parse_number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|it| it.is_finite())
}

fn parse_coordinates(value: &Value) -> Option<Coordinates> {
    match value {
        Value::Array(both) if both.len() == 2 => {
            Some([parse_number(&both[0])?, parse_number(&both[1])?])
        }
        _ if let Some(inner) = value.get("point").or(value.get("center")) => {
            parse_coordinates(inner)
        }
        _ => Some([parse_number(value.get("x")?)?, parse_number(value.get("y")?)?]),
    }
}

fn is_falsy(found: Option<&Value>) -> bool {
    let word = found.map(|found| found.to_string().trim_matches('"').trim().to_lowercase());
    word.is_some_and(|word| ["false", "0", "null", "no", "none"].contains(&word.as_str()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const FRAME: MarkerGeometry = MarkerGeometry {
        markers: [[26.0, 26.0], [1574.0, 874.0]],
        picture_size: Point::new(1600, 900),
        area_size: Point::new(3200, 1800),
    };
    const MARKERS: &str = r#""markers": {"tl": [26, 26], "br": [1574, 874]"#;

    fn points(text: &str, count: usize) -> Vec<Option<(i32, i32)>> {
        let spots = parse(text, &FRAME, count).unwrap().into_iter();
        spots.map(|spot| spot.ok().map(|it| (it.point.x, it.point.y))).collect()
    }

    #[test]
    fn sloppy_answers_are_read() {
        for text in [
            format!(
                "Sure {{!}}\n```json\n{{{MARKERS}}}, \"target\": {{\"point\": [800, 450]}}}}\n```"
            ),
            format!(
                r#"{{{MARKERS}, "target": {{"found": true, "center": {{"x": "800", "y": 450}}}}}}"#
            ),
            format!(
                r#"{{{MARKERS}}}, "targets": [{{"index": 0, "point": ["800", "450"]}}]}} Done."#
            ),
        ] {
            assert_eq!(points(&text, 1), [Some((1600, 900))], "{text}");
        }
    }

    #[test]
    fn a_miss_has_no_point_and_never_takes_anothers() {
        let answer = |targets: &str| format!(r#"{{{MARKERS}}}, "targets": [{targets}]}}"#);
        let second = r#"{"n": 2, "point": [1601, 0]}"#;
        for first in
            [r#"{"n": 1, "found": "No", "point": [5, 5]}"#, r#"{"n": 1, "point": [1603, 5]}"#]
        {
            assert_eq!(points(&answer(&format!("{second}, {first}")), 2), [None, Some((3199, 0))]);
        }
        assert_eq!(points(&answer(r#"{"point": [5, 5]}"#), 2), [None, None]);
    }

    #[test]
    fn misplaced_markers_void_the_answer() {
        for markers in [
            r#""tl": [1574, 874], "br": [26, 26]"#,
            r#""tl": [0, 0], "br": [300, 874]"#,
            r#""tl": [1, 1]"#,
        ] {
            assert!(
                parse(&format!(r#"{{"markers": {{{markers}}}, "target": [9, 9]}}"#), &FRAME, 1)
                    .is_err()
            );
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded_config())]

        #[test]
        fn any_even_scale_and_offset_cancel_out(
            scale in 0.1..10f64, offset in -50.0..50f64, x in 0..1600i32, y in 0..900i32, in_thousandths: bool,
        ) {
            let scales: Coordinates = if in_thousandths { [1000.0 / 1600.0, 1000.0 / 900.0] } else { [scale; 2] };
            let say = |[x, y]: Coordinates| [x * scales[0] + offset, y * scales[1] + offset];
            let markers = serde_json::json!({"tl": say(FRAME.markers[0]), "br": say(FRAME.markers[1])});
            let answer = serde_json::json!({"markers": markers, "target": say([x.into(), y.into()])});
            prop_assert_eq!(points(&answer.to_string(), 1), [Some((2 * x, 2 * y))]);
        }

        #[test]
        fn a_damaged_answer_gives_no_point_outside(at in 0..90usize, junk in "[\\[\\]{}\",:0-9eé-]{0,6}") {
            let mut text = format!(r#"{{{MARKERS}}}, "targets": [{{"n": 1, "point": [800, 450]}}]}}"#);
            text.insert_str(at.min(text.len()), &junk);
            for spot in parse(&text, &FRAME, 2).unwrap_or_default().into_iter().flatten() {
                prop_assert!((0..3200).contains(&spot.point.x) && (0..1800).contains(&spot.point.y));
            }
        }
    }
}
