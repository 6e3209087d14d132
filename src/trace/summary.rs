//! Summarizes counts, durations and sizes over a folder of traces.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use super::shelving::action_folders;
use crate::home::read_text;

const MAX_EVIDENCE_BYTES: u64 = 16 << 20;

/// The values that the summary needs from one `evidence.json`.
#[derive(Clone)]
struct Figures {
    failed: bool,
    milliseconds: f64,
    /// For the request and the response, as is `bytes`.
    tokens: [f64; 2],
    bytes: [f64; 2],
}

pub fn read_json(file: &Path) -> Option<Value> {
    let text = read_text(file, MAX_EVIDENCE_BYTES).ok()?;
    serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()
}

fn read(file: &Path) -> Option<(String, Figures)> {
    let evidence = read_json(file)?;
    let sizes = |measure: &str| {
        ["requestParams", "responseBody"]
            .map(|part| evidence["payloadMetrics"][part][measure].as_f64().unwrap_or(0.0))
    };
    let figures = Figures {
        failed: evidence["status"] != "success",
        milliseconds: evidence["durationMs"].as_f64()?,
        tokens: sizes("estimatedTokens"),
        bytes: sizes("utf8Bytes"),
    };
    Some((evidence["actionType"].as_str()?.to_owned(), figures))
}

fn bucket(mut all: Vec<Figures>) -> Value {
    all.sort_by(|one, other| one.milliseconds.total_cmp(&other.milliseconds));
    let (count, errors) = (all.len(), all.iter().filter(|it| it.failed).count());
    let total = |figure: fn(&Figures) -> f64| all.iter().fold(0.0, |sum, it| sum + figure(it));
    // With no actions the mean is NaN, which is serialized as null.
    let mean = |figure| (total(figure) / count as f64 * 100.0).round() / 100.0;
    json!({
        "count": count,
        "successCount": count - errors,
        "errorCount": errors,
        "errorRate": mean(|it| f64::from(it.failed)),
        "totalDurationMs": total(|it| it.milliseconds),
        "avgDurationMs": mean(|it| it.milliseconds),
        "p95DurationMs": all.get((count * 95).div_ceil(100).saturating_sub(1)).map(|it| it.milliseconds),
        "avgRequestTokens": mean(|it| it.tokens[0]),
        "avgResponseTokens": mean(|it| it.tokens[1]),
        "totalResponseTokens": total(|it| it.tokens[1]),
        "avgRequestBytes": mean(|it| it.bytes[0]),
        "avgResponseBytes": mean(|it| it.bytes[1]),
    })
}

pub fn summarize(root: &Path) -> Value {
    let files = action_folders(root).into_iter().map(|folder| folder.join("evidence.json"));
    let (mut by_action, mut unreadable) = (BTreeMap::<String, Vec<Figures>>::new(), Vec::new());
    for file in files.filter(|file| file.exists()) {
        match read(&file) {
            Some((action, figures)) => by_action.entry(action).or_default().push(figures),
            None => unreadable.push(file.display().to_string()),
        }
    }
    let all: Vec<Figures> = by_action.values().flatten().cloned().collect();
    json!({
        "traceDir": root.display().to_string(),
        "totalActions": all.len(),
        "overall": bucket(all),
        "byAction": Value::from_iter(by_action.into_iter().map(|(action, all)| (action, bucket(all)))),
        "unreadable": unreadable,
    })
}
