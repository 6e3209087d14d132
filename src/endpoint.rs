//! Requests to an OpenAI-compatible endpoint that the user has configured.

use std::path::Path;

use std::time::Duration;

use anyhow::{Context, bail};
use serde_json::Value;

use ureq::typestate::WithBody;

use crate::home::read_text;
use crate::text::shorten;

const MAX_RESPONSE_BYTES: u64 = 1 << 20;

pub fn post(
    url: &str,
    key_file: Option<&Path>,
    limit: Duration,
) -> anyhow::Result<ureq::RequestBuilder<WithBody>> {
    // A redirect would send the data to a host that the user did not configure.
    let settings = ureq::Agent::config_builder().max_redirects(0).http_status_as_error(false);
    let request = ureq::Agent::from(settings.timeout_global(Some(limit)).build()).post(url);
    let Some(path) = key_file else { return Ok(request) };
    let key = read_text(path, 4096)
        .with_context(|| format!("the key in {} cannot be read", path.display()))?;
    Ok(request
        .header("authorization", format!("Bearer {}", key.trim_start_matches('\u{feff}').trim())))
}

/// Returns the string at the JSON `pointer` in a successful response.
pub fn response_text_at(
    mut response: ureq::http::Response<ureq::Body>,
    pointer: &str,
) -> anyhow::Result<String> {
    let body = response.body_mut().with_config().limit(MAX_RESPONSE_BYTES).read_to_vec()?;
    let answer: Value = serde_json::from_slice(&body).unwrap_or_default();
    match answer.pointer(pointer).and_then(Value::as_str) {
        Some(text) if response.status().is_success() => Ok(text.to_owned()),
        _ => {
            let reported =
                answer["error"]["message"].as_str().map_or("no text".into(), |it| shorten(it, 200));
            bail!("the endpoint answered {} with {reported}", response.status())
        }
    }
}
