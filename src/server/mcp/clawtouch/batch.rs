//! `hid.batch`: input tools in a row.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::Client;
use super::catalogue::{BATCH_TYPES, MAX_BATCH};
use super::translate::{Translation, read, translate};
use crate::ops::Params;

/// After a click or a button, unless the op names its own.
const USUAL_DELAY_MS: i64 = 50;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Batch {
    ops: Option<Vec<Params>>,
    stop_on_error: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Head {
    r#type: String,
    delay_ms: Option<i64>,
}

struct Op {
    kind: String,
    input: Result<Translation, String>,
    delay: Duration,
}

impl Client<'_> {
    fn read_op(&self, given: Params, is_last: bool) -> Op {
        let kind = given.get("type").and_then(Value::as_str).unwrap_or_default().to_owned();
        let head = read::<Head>(given.clone());
        let usual = if is_last || !kind.starts_with(['c', 'b']) { 0 } else { USUAL_DELAY_MS };
        let delay =
            head.as_ref().ok().and_then(|head| head.delay_ms).unwrap_or(usual).clamp(0, 2000);
        let input = head.and_then(|head| match head.r#type.as_str() {
            "button_down" | "button_up" => translate(&format!("hid.mouse_{kind}"), given),
            known if BATCH_TYPES.contains(&known) => translate(&format!("hid.{kind}"), given),
            _ => Err(format!("`type` must be one of {}", BATCH_TYPES.join(", "))),
        });
        let input = input.and_then(|input| self.check_points(input));
        Op { kind, input, delay: Duration::from_millis(delay as u64) }
    }

    pub(super) async fn batch(&self, given: Params) -> Result<Value, String> {
        let Batch { ops, stop_on_error } = read(given)?;
        let ops = ops.filter(|ops| ops.len() <= MAX_BATCH);
        let ops = ops.ok_or_else(|| format!("`ops` must be a list of {MAX_BATCH} at most"))?;
        let total = ops.len();
        let ops =
            ops.into_iter().enumerate().map(|(index, op)| self.read_op(op, index + 1 == total));
        let ops: Vec<Op> = ops.collect();
        self.admit(ops.iter().all(|op| op.input.as_ref().is_ok_and(Translation::is_release)))
            .await?;

        let (mut results, mut failed_index, mut held) = (Vec::new(), None, false);
        for (index, Op { kind, input, delay }) in ops.into_iter().enumerate() {
            held |= kind == "button_down";
            let mut result = match input {
                Ok(input) => self.send(input).await,
                Err(error) => json!({"ok": false, "error": error}),
            };
            // Only a mistake in this one op leaves the rest worth trying.
            let is_own_fault = result["reason"]
                .as_str()
                .is_none_or(|it| ["refused", "off_screen", "not_converged"].contains(&it));
            let ok = result["ok"] == true;
            (result["index"], result["type"]) = (index.into(), kind.into());
            results.push(result);
            failed_index = failed_index.or((!ok).then_some(index));
            if !ok && (stop_on_error.unwrap_or(true) || !is_own_fault) {
                break;
            }
            tokio::time::sleep(delay).await;
        }
        let mut summary = json!({
            "ok": failed_index.is_none(),
            "count": results.len(),
            "failed_index": failed_index,
            "stopped_early": results.len() < total,
            "released_all": false,
        });
        if held && failed_index.is_some() {
            match self.call("release_all", json!({})).await {
                Ok(_) => summary["released_all"] = true.into(),
                Err(error) => summary["cleanup_error"] = error.message.into(),
            }
        }
        if self.options.mock || self.ops.parts.helm.is_dry_run() {
            summary["simulated"] = true.into();
        }
        summary["results"] = results.into();
        Ok(summary)
    }
}
