//! `hid.batch`: input tools in a row, as one sequence.

use serde::Deserialize;
use serde_json::{Value, json};

use super::Client;
use super::catalogue::{BATCH_TYPES, MAX_BATCH};
use super::translate::{Translation, merged, read, translate};
use crate::ops::Params;

/// After a click or a button, unless the op names its own.
const USUAL_DELAY_MS: i64 = 50;
/// Failures that leave the other ops worth trying.
const OWN_FAULTS: [&str; 3] = ["refused", "off_screen", "not_converged"];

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
    kind: Value,
    /// Until it has a result.
    input: Option<Translation>,
    result: Value,
}

impl Op {
    fn has_failed(&self) -> bool {
        self.result["ok"] == false
    }

    fn settle(&mut self, result: crate::ops::OpResult) {
        self.result = self.input.take().map(|input| input.result(result)).unwrap_or_default();
    }
}

impl Client<'_> {
    fn read_op(&self, given: Params, is_last: bool) -> Result<Translation, String> {
        let Head { r#type: kind, delay_ms } = read(given.clone())?;
        let (tool, is_mouse) = match kind.as_str() {
            "button_down" | "button_up" => (format!("hid.mouse_{kind}"), true),
            known if BATCH_TYPES.contains(&known) => (format!("hid.{kind}"), known == "click"),
            _ => return Err(format!("`type` must be one of {}", BATCH_TYPES.join(", "))),
        };
        let mut input = self.check_points(translate(&tool, given)?)?;
        let delay = delay_ms.or((is_mouse && !is_last).then_some(USUAL_DELAY_MS));
        input.params["delay_ms"] =
            delay.filter(|&delay| delay > 0).map(|delay| delay.min(2000)).into();
        input.params["operation"] = input.operation.into();
        Ok(input)
    }

    /// Runs the ops that have no result yet, until one fails. False if the rest are hopeless.
    async fn run(&self, ops: &mut [Op]) -> bool {
        let mut open: Vec<&mut Op> = ops.iter_mut().filter(|op| op.input.is_some()).collect();
        let steps = open.iter().flat_map(|op| &op.input).map(|input| input.params.clone());
        let sequence = json!({"steps": steps.collect::<Value>()});
        let mut result = self.send("run_sequence", sequence).await;
        let shared = result.as_mut().unwrap_or_else(|error| &mut error.details);
        let steps = shared["steps"].take();
        let how = json!({"backend": shared["backend"], "outcome": shared["outcome"]});
        for (op, step) in open.iter_mut().zip(steps.as_array().into_iter().flatten()) {
            op.settle(Ok(merged(step.clone(), how.clone())));
        }
        let Err(error) = result else { return true };
        let failed = error.details["failed_step"].as_u64().map(|step| step as usize);
        let is_own_fault =
            error.details["reason"].as_str().is_none_or(|it| OWN_FAULTS.contains(&it));
        open[failed.unwrap_or(0)].settle(Err(error));
        is_own_fault && failed.is_some()
    }

    pub(super) async fn batch(&self, given: Params) -> Result<Value, String> {
        let Batch { ops, stop_on_error } = read(given)?;
        let ops = ops.filter(|ops| ops.len() <= MAX_BATCH);
        let ops = ops.ok_or_else(|| format!("`ops` must be a list of {MAX_BATCH} at most"))?;
        let total = ops.len();
        let op = |(index, given): (usize, Params)| {
            let kind = given.get("type").cloned().unwrap_or_default();
            match self.read_op(given, index + 1 == total) {
                Ok(input) => Op { kind, input: Some(input), result: Value::Null },
                Err(error) => {
                    Op { kind, input: None, result: json!({"ok": false, "error": error}) }
                }
            }
        };
        let mut ops: Vec<Op> = ops.into_iter().enumerate().map(op).collect();
        self.admit(ops.iter().flat_map(|op| &op.input).all(Translation::is_release)).await?;

        loop {
            if stop_on_error.unwrap_or(true) {
                ops.truncate(
                    ops.iter().position(Op::has_failed).map_or(total, |failed| failed + 1),
                );
            }
            if ops.iter().all(|op| op.input.is_none()) || !self.run(&mut ops).await {
                break;
            }
        }
        let tried = || ops.iter().enumerate().filter(|(_, op)| op.input.is_none());
        let failed_index = ops.iter().position(Op::has_failed);
        let mut summary = json!({
            "ok": failed_index.is_none(),
            "count": tried().count(),
            "failed_index": failed_index,
            "stopped_early": tried().count() < total,
            "released_all": false,
        });
        if failed_index.is_some() && tried().any(|(_, op)| op.kind == "button_down") {
            match self.call("release_all", json!({})).await {
                Ok(_) => summary["released_all"] = true.into(),
                Err(error) => summary["cleanup_error"] = error.message.into(),
            }
        }
        if self.options.mock || self.ops.parts.helm.is_dry_run() {
            summary["simulated"] = true.into();
        }
        let entry = |(index, op): (usize, &Op)| {
            merged(json!({"index": index, "type": op.kind}), op.result.clone())
        };
        summary["results"] = tried().map(entry).collect();
        Ok(summary)
    }
}
