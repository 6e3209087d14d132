//! Summarizes counts, durations and sizes over a folder of traces.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use super::evidence::{Evidence, PayloadMetrics, read_json};
use super::storage::action_folders;

/// Read from one `evidence.json`.
#[derive(Clone)]
struct ActionMetrics {
    failed: bool,
    milliseconds: f64,
    sizes: PayloadMetrics,
}

fn read_metrics(file: &Path) -> Option<(String, ActionMetrics)> {
    let evidence: Evidence = read_json(file)?;
    let figures = ActionMetrics {
        failed: !evidence.is_success(),
        milliseconds: evidence.duration_ms?,
        sizes: evidence.payload_metrics,
    };
    Some((evidence.action_type?, figures))
}

fn aggregate(mut all: Vec<ActionMetrics>) -> Value {
    all.sort_by(|one, other| one.milliseconds.total_cmp(&other.milliseconds));
    let count = all.len();
    let errors = all.iter().filter(|it| it.failed).count();
    let total =
        |figure: fn(&ActionMetrics) -> f64| all.iter().fold(0.0, |sum, it| sum + figure(it));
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
        "avgRequestTokens": mean(|it| it.sizes.request_params.estimated_tokens),
        "avgResponseTokens": mean(|it| it.sizes.response_body.estimated_tokens),
        "totalResponseTokens": total(|it| it.sizes.response_body.estimated_tokens),
        "avgRequestBytes": mean(|it| it.sizes.request_params.utf8_bytes),
        "avgResponseBytes": mean(|it| it.sizes.response_body.utf8_bytes),
    })
}

pub fn summarize(root: &Path) -> Value {
    let files = action_folders(root).into_iter().map(|folder| folder.join("evidence.json"));
    let mut by_action = BTreeMap::<String, Vec<ActionMetrics>>::new();
    let mut unreadable = Vec::new();
    for file in files.filter(|file| file.exists()) {
        match read_metrics(&file) {
            Some((action, figures)) => by_action.entry(action).or_default().push(figures),
            None => unreadable.push(file.display().to_string()),
        }
    }
    let all: Vec<ActionMetrics> = by_action.values().flatten().cloned().collect();
    json!({
        "traceDir": root.display().to_string(),
        "totalActions": all.len(),
        "overall": aggregate(all),
        "byAction": Value::from_iter(by_action.into_iter().map(|(action, all)| (action, aggregate(all)))),
        "unreadable": unreadable,
    })
}
