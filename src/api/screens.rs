//! Monitors and screenshots.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;

operations! {
    /// The monitors, and where the pointer is.
    GetScreens = "get_screens"(NoParams) -> ScreenList, Read, Observe;
    /// A picture of the screen, a monitor or a region, and how it maps back.
    TakeScreenshot = "take_screenshot"(ScreenshotParams) -> Screenshot,
        Read, Screen, ("take", "took", "a screenshot");
}

/// The desktop, in the pixels that input operations take.
#[derive(Serialize, JsonSchema)]
pub struct ScreenList {
    /// The primary one first.
    pub monitors: Vec<Monitor>,
    /// Absent under Wayland, which hides it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pointer: Option<Point>,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
pub struct ScreenshotParams {
    /// A monitor's name from `get_screens`, or `primary`. Without this or `region`, the whole screen.
    pub monitor: Option<String>,
    /// [x1, y1, x2, y2] on the desktop, cut to what is on screen.
    pub region: Option<Vec<i16>>,
    #[serde(flatten)]
    pub image: ImageOptions,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
pub struct ImageOptions {
    /// JPEG is smaller; PNG is exact.
    #[serde(default)]
    pub format: ImageFormat,
    /// Shrinks the picture to this width. Without this or `max_height`, the long edge is 1568 at most.
    #[schemars(range(min = 16, max = 65535))]
    pub max_width: Option<i32>,
    /// Shrinks the picture to this height.
    #[schemars(range(min = 16, max = 65535))]
    pub max_height: Option<i32>,
    /// Shrinks the picture until its file is no larger. 700,000 unless a width or height is given.
    #[schemars(range(min = 10_000, max = 3_600_000))]
    pub max_bytes: Option<usize>,
    /// Of a JPEG; 80 unless given.
    #[schemars(range(min = 1, max = 100))]
    pub quality: Option<u8>,
    /// Draws two calibration squares.
    #[serde(default)]
    pub markers: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ImageFormat {
    #[default]
    Jpeg,
    Png,
}

/// A picture. Its point (x, y) is on the desktop at (area.x + x / scale_x, area.y + y / scale_y).
#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Screenshot {
    pub image: Image,
    pub width: i32,
    pub height: i32,
    pub area: Rect,
    pub scale_x: f64,
    pub scale_y: f64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub markers: Vec<Marker>,
    /// Why a part of it is grey.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub degraded: Option<String>,
}

/// An image file.
#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Image {
    pub mime_type: String,
    pub size_bytes: usize,
    /// In base64. Over MCP it comes as an image item instead.
    pub data: String,
}

impl Image {
    pub fn new(mime_type: &str, bytes: &[u8]) -> Image {
        let data = BASE64_STANDARD.encode(bytes);
        Image { mime_type: mime_type.to_owned(), size_bytes: bytes.len(), data }
    }
}

/// A red square with a yellow rim and a white centre, in the picture's pixels.
#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Marker {
    /// `tl` for top left, `br` for bottom right.
    pub id: String,
    pub center: [f64; 2],
    pub size: i32,
    pub dot_size: i32,
}
