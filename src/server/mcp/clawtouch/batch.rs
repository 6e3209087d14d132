//! `hid.batch`: runs several input tools as one sequence.

use rmcp::model::object;
use serde::Deserialize;
use serde_json::{Value, json};

use super::catalogue::{BATCH_TYPES, MAX_BATCH};
use super::results::RequestEcho;
use super::translate::{TranslatedCall, parse_args, translate};
use super::{ClawtouchClient, ClawtouchResult};
use crate::api::*;
use crate::server::mcp::compat::merge_objects;

/// The default delay after a click or a button op.
const BUTTON_DELAY_MS: i64 = 50;
/// Failures that affect one op only, so the remaining ops can still run.
const PER_OP_FAILURES: [ErrorReason; 3] =
    [ErrorReason::Refused, ErrorReason::OffScreen, ErrorReason::NotConverged];

#[derive(Default, Deserialize)]
#[serde(default)]
struct BatchArgs {
    ops: Option<Vec<Params>>,
    stop_on_error: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct BatchOpHeader {
    r#type: String,
    delay_ms: Option<i64>,
}

/// One entry of `ops`.
struct BatchItem {
    kind: Value,
    args: Params,
    /// `None` until it has run, or has been refused.
    result: Option<Value>,
    has_failed: bool,
}

impl BatchItem {
    fn set_result(&mut self, echo: RequestEcho, result: OpResult<InputReport>) {
        self.has_failed = result.is_err();
        self.result = Some(echo.into_result(result));
    }
}

impl ClawtouchClient<'_> {
    fn parse_item(&self, given: &Params) -> Result<(TranslatedCall, u64), String> {
        let BatchOpHeader { r#type: kind, delay_ms } = parse_args(given.clone())?;
        let tool = match kind.as_str() {
            "button_down" | "button_up" => format!("hid.mouse_{kind}"),
            known if BATCH_TYPES.contains(&known) => format!("hid.{kind}"),
            _ => return Err(format!("`type` must be one of {}", BATCH_TYPES.join(", "))),
        };
        let input = self.check_points(translate(&tool, given.clone(), None)?)?;
        let is_button = kind == "click" || kind.starts_with("button_");
        let delay_ms = delay_ms.unwrap_or(if is_button { BUTTON_DELAY_MS } else { 0 });
        Ok((input, delay_ms.clamp(0, 2000) as u64))
    }

    /// Runs the pending items until one fails. Returns false if the rest would fail too.
    async fn run_pending(&self, items: &mut [BatchItem]) -> bool {
        let mut steps = Vec::new();
        let mut open = Vec::new();
        for item in items.iter_mut().filter(|item| item.result.is_none()) {
            let Ok((input, delay_ms)) = self.parse_item(&item.args) else { return false };
            steps.push(SequenceStep::new(input.request, delay_ms));
            open.push((item, input.echo));
        }
        let params =
            InputParams { what: SequenceParams { steps }, backend: self.backend(), dry_run: false };
        let mut result = self.send(TypedRequest::new::<RunSequence>(params)).await;
        let (outcome, backend, done) = match &mut result {
            Ok(report) => (report.outcome, report.backend, report.steps.take()),
            Err(error) => (InputOutcome::Sent, error.details.backend, error.details.steps.take()),
        };
        let done = done.unwrap_or_default();
        let done_count = done.len();
        let mut open = open.into_iter();
        for (step, (item, echo)) in done.into_iter().zip(&mut open) {
            item.set_result(
                echo,
                Ok(InputReport { outcome, backend, note: None, step, steps: None }),
            );
        }
        let Err(error) = result else { return true };
        let ErrorDetails { failed_step, reason, .. } = *error.details;
        if let Some((item, echo)) = open.nth(failed_step.unwrap_or(0).saturating_sub(done_count)) {
            item.set_result(echo, Err(error));
        }
        failed_step.is_some() && reason.is_none_or(|it| PER_OP_FAILURES.contains(&it))
    }

    pub(super) async fn batch(&self, given: Params) -> Result<ClawtouchResult, String> {
        let BatchArgs { ops, stop_on_error } = parse_args(given)?;
        let ops = ops.filter(|ops| ops.len() <= MAX_BATCH);
        let mut ops = ops.ok_or_else(|| format!("`ops` must be a list of {MAX_BATCH} at most"))?;
        let total = ops.len();
        // The last op has no delay unless it sets one.
        if let Some(last) =
            ops.last_mut().filter(|it| it.get("delay_ms").is_none_or(Value::is_null))
        {
            last.insert("delay_ms".to_owned(), 0.into());
        }
        let mut only_releases = true;
        let item = |given: Params| {
            let read = self.parse_item(&given);
            only_releases &=
                read.iter().all(|it| it.0.echo.operation.has_flag(OpFlag::ReleasesInput));
            let result = read.err().map(|error| json!({"ok": false, "error": error}));
            let kind = given.get("type").cloned().unwrap_or_default();
            BatchItem { kind, args: given, has_failed: result.is_some(), result }
        };
        let mut items: Vec<BatchItem> = ops.into_iter().map(item).collect();
        self.check_rate_and_port(only_releases).await?;
        let first_failure = |items: &[BatchItem]| items.iter().position(|item| item.has_failed);
        loop {
            if stop_on_error.unwrap_or(true) {
                items.truncate(first_failure(&items).map_or(total, |failed| failed + 1));
            }
            if items.iter().all(|item| item.result.is_some()) || !self.run_pending(&mut items).await
            {
                break;
            }
        }
        let failed_index = first_failure(&items);
        let holds_button = items.iter().any(|it| it.result.is_some() && it.kind == "button_down");
        let cleanup = match failed_index.is_some() && holds_button {
            true => Some(self.call::<ReleaseAll>(DryRunParams::default()).await),
            false => None,
        };
        let entry = |(index, item): (usize, BatchItem)| {
            Some(merge_objects([json!({"index": index, "type": item.kind}), item.result?]))
        };
        let results: Vec<Value> = items.into_iter().enumerate().filter_map(entry).collect();
        let mut summary = object(merge_objects([json!({
            "ok": failed_index.is_none(),
            "count": results.len(),
            "stopped_early": results.len() < total,
            "released_all": cleanup.as_ref().is_some_and(Result::is_ok),
            "cleanup_error": cleanup.and_then(Result::err),
            "simulated": (self.options.mock || self.ops.services.helm.is_dry_run()).then_some(true),
            "results": results,
        })]));
        summary.insert("failed_index".to_owned(), failed_index.into());
        Ok(ClawtouchResult {
            fields: summary.into(),
            image: None,
            is_error: failed_index.is_some(),
        })
    }
}
