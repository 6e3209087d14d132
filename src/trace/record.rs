//! Collects and writes the trace files of one call.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::mask::TextMask;
use super::storage::{MARKER_FILE, folder_name};
use crate::auth::random_hex;
use crate::events::now_ms;
use crate::platform::create_private_dir;

pub struct RecordPath {
    pub root: PathBuf,
    pub session: String,
    pub turn: String,
    pub action: String,
}

/// One call's trace. If dropped before `write`, it is still written, by default as abandoned.
pub struct TraceRecord(Option<RecordData>);

struct RecordData {
    path: RecordPath,
    enabled_by: &'static str,
    operation: String,
    params: Value,
    mask: Option<Arc<Mutex<TextMask>>>,
    started: (SystemTime, Instant),
    outcome: Option<(Result<Value, Value>, Duration)>,
    simulated: bool,
    pictures: Vec<(String, Vec<u8>)>,
    prune: Box<dyn FnOnce() + Send>,
}

impl TraceRecord {
    pub(super) fn new(
        path: RecordPath,
        enabled_by: &'static str,
        operation: &str,
        params: Value,
        mask: Option<Arc<Mutex<TextMask>>>,
        prune: impl FnOnce() + Send + 'static,
    ) -> TraceRecord {
        let operation = operation.to_owned();
        let began = (SystemTime::now(), Instant::now());
        let prune = Box::new(prune);
        let outcome = None;
        let pictures = Vec::new();
        TraceRecord(Some(RecordData {
            path,
            enabled_by,
            operation,
            params,
            mask,
            started: began,
            outcome,
            simulated: false,
            pictures,
            prune,
        }))
    }

    pub fn add_picture(&mut self, name: &str, jpeg: Option<Vec<u8>>) {
        let picture = jpeg.map(|bytes| (format!("{name}.jpg"), bytes));
        self.0.as_mut().into_iter().zip(picture).for_each(|(entry, it)| entry.pictures.push(it));
    }

    pub fn start_clock(&mut self) {
        self.0.iter_mut().for_each(|entry| entry.started = (SystemTime::now(), Instant::now()));
    }

    pub fn set_outcome(&mut self, outcome: Result<Value, Value>, simulated: bool) {
        if let Some(entry) = &mut self.0 {
            entry.outcome = Some((outcome, entry.started.1.elapsed()));
            entry.simulated = simulated;
        }
    }

    pub async fn write(mut self) -> io::Result<PathBuf> {
        let entry = self.0.take().ok_or(io::ErrorKind::NotFound)?;
        tokio::task::spawn_blocking(|| entry.write()).await?
    }
}

impl Drop for TraceRecord {
    fn drop(&mut self) {
        if let Some((entry, runtime)) =
            self.0.take().zip(tokio::runtime::Handle::try_current().ok())
        {
            runtime.spawn_blocking(|| entry.write());
        }
    }
}

/// Estimates size and tokens: four ASCII letters make a token, and other characters cost more.
fn payload_size(value: &Value) -> Value {
    let text = value.to_string();
    let quarters = |word: &str| word.chars().map(|c| [1, 2, 4, 4][c.len_utf8() - 1]).sum::<usize>();
    let words = text.split(|c: char| !c.is_alphanumeric()).map(|word| quarters(word).div_ceil(4));
    let marks = text.chars().filter(|c| !c.is_alphanumeric() && !c.is_whitespace()).count();
    json!({"charCount": text.chars().count(), "utf8Bytes": text.len(), "estimatedTokens": words.sum::<usize>() + marks})
}

/// Removes the image data from a result, and returns its file name and bytes.
fn extract_picture(result: &mut Value) -> Option<(String, Vec<u8>)> {
    let image = result.get_mut("image")?.as_object_mut()?;
    let kind = if image.get("mime_type")? == "image/png" { "png" } else { "jpg" };
    let bytes = BASE64_STANDARD.decode(image.shift_remove("data")?.as_str()?).ok()?;
    Some((format!("screenshot.{kind}"), bytes))
}

impl RecordData {
    fn write(self) -> io::Result<PathBuf> {
        let RecordData { path: place, mut params, mut pictures, started: began, .. } = self;
        let abandoned = || {
            (Err(json!({"message": "the caller stopped waiting for this call"})), began.1.elapsed())
        };
        let (outcome, took) = self.outcome.unwrap_or_else(abandoned);
        let (status, file) =
            if outcome.is_ok() { ("success", "response.json") } else { ("error", "error.json") };
        let (Ok(mut answer) | Err(mut answer)) = outcome;
        pictures.extend(extract_picture(&mut answer));
        let metrics =
            json!({"requestParams": payload_size(&params), "responseBody": payload_size(&answer)});
        if let Some(mask) = self.mask.as_ref().map(|mask| mask.lock()) {
            [&mut params, &mut answer].into_iter().for_each(|value| mask.apply(value));
        }

        let action = format!("{}-{}-{}", folder_name(&place.action), now_ms(), random_hex::<4>());
        let folder = place
            .root
            .join(folder_name(&place.session))
            .join(folder_name(&place.turn))
            .join(&action);
        let time = |time: SystemTime| humantime::format_rfc3339_millis(time).to_string();
        let pictured =
            |name: &str| pictures.iter().map(|it| &it.0).find(|file| file.starts_with(name));
        let evidence = json!({
            "schemaVersion": "computer-use-trace/v1",
            "driverName": "padhelm",
            "actionId": action,
            "actionType": place.action,
            "sessionId": place.session,
            "turnId": place.turn,
            "startedAt": time(began.0),
            "endedAt": time(began.0 + took),
            "durationMs": took.as_millis() as u64,
            "status": status,
            "simulated": self.simulated,
            "trace": {"enabledSource": self.enabled_by, "outputDir": place.root, "masked": self.mask.is_some()},
            "payloadMetrics": metrics,
            "inputParams": params,
            "screenshots": {"before": pictured("before"), "after": pictured("after"), "taken": pictured("screenshot")},
        });
        let request = json!({"operation": self.operation, "params": params});
        // `evidence.json` is written last, so its presence marks a complete folder.
        let texts = [("request.json", request), (file, answer), ("evidence.json", evidence)];
        let texts =
            texts.map(|(name, value)| (name.to_owned(), format!("{value:#}\n").into_bytes()));
        create_private_dir(&folder)?;
        for (name, bytes) in
            [(MARKER_FILE.to_owned(), Vec::new())].into_iter().chain(pictures).chain(texts)
        {
            std::fs::write(folder.join(name), bytes)?;
        }
        (self.prune)();
        Ok(folder)
    }
}
