//! The arguments of any computer-use-ts tool, once they have been checked against its schema.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Number;
use serde_with::{DefaultOnError, serde_as};

/// Whole numbers are floats here, since a client may send `3.0`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ComputerUseArgs {
    pub window: WindowArgument,
    pub id: Option<f64>,
    pub app: String,
    pub launch_mode: String,
    pub observe_timeout_ms: f64,

    pub name_contains: Option<String>,
    pub id_contains: Option<String>,
    pub id_includes: Option<String>,
    pub running_only: bool,
    pub has_windows: bool,
    pub limit: f64,
    pub include_screenshot: bool,
    pub include_text: bool,
    pub jpeg_quality: f64,
    pub max_elements: f64,
    pub role_filter: Vec<String>,

    pub x: Option<Number>,
    pub y: Option<Number>,
    pub from_x: f64,
    pub from_y: f64,
    pub to_x: f64,
    pub to_y: f64,
    pub scroll_x: Option<Number>,
    pub scroll_y: Option<Number>,
    #[serde(rename = "coordinateSpace")]
    pub coordinate_space: String,
    #[serde(rename = "screenshotId")]
    pub screenshot_id: Option<String>,
    #[serde(alias = "mouse_button")]
    pub button: String,
    pub click_count: f64,
    pub duration_ms: f64,
    pub key: String,
    pub text: String,
    pub element_index: Option<f64>,
    pub value: String,
    pub action: String,
    pub path: PathBuf,

    /// Accepted at the top level or inside `meta`.
    #[serde(flatten)]
    pub metadata: CallMetadata,
    pub meta: CallMetadata,
}

/// A window object from an earlier result.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct WindowArgument {
    pub id: Option<u32>,
    pub screenshot_coordinate_scale: Option<CoordinateScale>,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct CoordinateScale {
    pub x: f64,
    pub y: f64,
}

/// Clients add this by themselves, so a malformed part is ignored rather than refused.
#[serde_as]
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CallMetadata {
    #[serde_as(as = "DefaultOnError")]
    pub claude_turn_metadata: Option<TurnIds>,
    #[serde_as(as = "DefaultOnError")]
    pub codex_turn_metadata: Option<TurnIds>,
    #[serde_as(as = "DefaultOnError")]
    pub computer_use_trace: Option<TraceArgument>,
}

#[derive(Clone, Default, PartialEq, Deserialize)]
pub struct TurnIds {
    pub session_id: Option<String>,
    pub turn_id: Option<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TraceArgument {
    pub enabled: Option<bool>,
    pub output_dir: Option<PathBuf>,
}
