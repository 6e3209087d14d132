//! The tools that send no input.

use serde::Deserialize;
use serde_json::{Value, json};

use super::translate::parse_args;
use super::{ClawtouchClient, ClawtouchResult};
use crate::api::*;
use crate::board::BAUD_RATE;
use crate::geometry::{Point, Rect};
use crate::server::mcp::compat::{merge_objects, narrow};

/// Without `max_width`: 1080p stays unscaled, as in clawtouch-mcp, and 4K fits any client's limit.
const DEFAULT_LONG_EDGE: i32 = 1920;
const DEFAULT_BYTES: usize = 700_000;

#[derive(Default, Deserialize)]
#[serde(default)]
struct ScreenshotArgs {
    region: Option<Vec<i64>>,
    format: Option<String>,
    max_width: Option<i32>,
    markers: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WindowSearchArgs {
    title: Option<String>,
    include_offscreen: bool,
}

fn window_fields(window: &WindowInfo) -> Value {
    merge_objects([json!({
        "rect": corners(window.area.unwrap_or_default()), "enabled": window.accepts_input,
        "title": window.title, "app": window.app, "pid": window.pid,
        "foreground": window.foreground, "minimized": window.minimized,
        "visible_fraction": window.visible_fraction,
        "raise_point": window.raise_point.map(|point| [point.x, point.y]),
    })])
}

fn corners(area: Rect) -> [i32; 4] {
    [area.x, area.y, area.end().x, area.end().y]
}

impl ClawtouchClient<'_> {
    pub(super) async fn list_ports(&self) -> Result<Value, String> {
        let port = |port: SerialPortEntry| {
            let more = json!({"name": port.device.rsplit('/').next(), "description": port.product.as_deref().unwrap_or("n/a")});
            Value::from_iter([to_json(&port), more].into_iter().flat_map(rmcp::model::object))
        };
        let ports = self.call::<ListPorts>(NoParams {}).await?.ports;
        Ok(json!({"ports": Value::from_iter(ports.into_iter().map(port))}))
    }

    pub(super) async fn windows(&self, given: Params) -> Result<Value, String> {
        let WindowSearchArgs { title, include_offscreen } = parse_args(given)?;
        let list = async |matching| {
            let mut windows =
                self.call::<ListWindows>(ListWindowsParams { matching }).await?.windows;
            windows.retain(|window| include_offscreen || !window.minimized);
            Ok::<_, String>(windows)
        };
        let Some(title) = title.filter(|title| !title.is_empty()) else {
            let windows = Vec::from_iter(list(None).await?.iter().map(window_fields));
            return Ok(json!({"count": windows.len(), "windows": windows}));
        };
        if let Some(window) = list(Some(title)).await?.first() {
            return Ok(json!({"window": window_fields(window)}));
        }
        let available = Vec::from_iter(list(None).await?.into_iter().take(40).map(|it| it.title));
        Ok(json!({"error": "no window matches that title", "available": available}))
    }

    async fn detected_size(&self) -> Option<Point> {
        Some(self.call::<GetScreens>(NoParams {}).await.ok()?.monitors.first()?.area.size())
    }

    pub(super) async fn device_info(&self) -> Value {
        let helm = &self.ops.services.helm;
        let given = self.options.screen;
        let info = match (helm.board_after_search().await, self.check_port().await) {
            _ if self.options.mock || helm.is_dry_run() => {
                json!({"port": "<mock>", "baudrate": 0, "connected": true, "mock": true, "calls": self.simulated_calls()})
            }
            (Some(board), Ok(())) if board.state.is_open() => {
                json!({"port": board.port, "baudrate": BAUD_RATE, "connected": true, "firmware": board.firmware})
            }
            (board, checked) => {
                let (port, message) = board.map(|board| (board.port, board.message)).unzip();
                let reason =
                    checked.err().or(message).unwrap_or("padhelm is set to use no board".into());
                let tried: Vec<String> = port.flatten().into_iter().collect();
                json!({"port": "<unavailable>", "baudrate": BAUD_RATE, "connected": false, "available": false, "tried_ports": tried, "reason": reason})
            }
        };
        let detected = self.detected_size().await;
        let (size, source) = match (given, detected) {
            (Some(given), _) => (Some(given.0.size()), "explicit"),
            (None, Some(_)) => (detected, "detected"),
            (None, None) => (None, "unset"),
        };
        let mut screen = rmcp::model::object(
            json!({"width": size.map(|it| it.x), "height": size.map(|it| it.y), "source": source}),
        );
        let warning = given.zip(detected).and_then(|(given, real)| given.retina_warning(real));
        screen.extend(warning.map(|warning| ("warning".to_owned(), warning.into())));
        json!({"info": info, "screen": screen, "mcp_version": env!("CARGO_PKG_VERSION")})
    }

    pub(super) async fn screenshot(&self, given: Params) -> Result<ClawtouchResult, String> {
        let ScreenshotArgs { region, format, max_width, markers } = parse_args(given)?;
        let png_by_default = self.options.screenshot_backend.as_deref() == Some("mss-png");
        let format = match format.map(|it| it.to_lowercase()).as_deref() {
            Some("png") => ImageFormat::Png,
            None if png_by_default => ImageFormat::Png,
            Some("jpeg") | None => ImageFormat::Jpeg,
            Some(_) => return Err("`format` must be jpeg or png".to_owned()),
        };
        let is_region = region.is_some();
        let screen = self.options.screen.filter(|_| region.is_none()).map(|screen| screen.0.size());
        let detected = if screen.is_some() { self.detected_size().await } else { None };
        // If the real screen is much larger than `--screen`, treat it as HiDPI and scale down.
        let box_width = screen.zip(detected).filter(|(given, real)| real.x * 10 >= given.x * 12);
        let widths = [Some(max_width.unwrap_or(DEFAULT_LONG_EDGE)), box_width.map(|it| it.0.x)];
        let region = region.map(|all| all.into_iter().map(|it| narrow("region", it)).collect());
        let image = ImageOptions {
            format,
            markers,
            max_width: widths.into_iter().flatten().min().map(|width| width.min(u16::MAX.into())),
            max_height: max_width.is_none().then_some(DEFAULT_LONG_EDGE),
            max_bytes: max_width.is_none().then_some(DEFAULT_BYTES),
            quality: None,
        };
        let monitor = (!is_region).then(|| "primary".to_owned());
        let shot = self
            .call::<TakeScreenshot>(ScreenshotParams {
                monitor,
                region: region.transpose()?,
                image,
            })
            .await?;
        let to_box = |side: i32, scale: f64, boxed: Option<i32>| match boxed {
            _ if is_region => 1.0,
            Some(length) => f64::from(side) / f64::from(length),
            None => scale,
        };
        let hint = "Each marker is a red square with a yellow rim. Its center is the middle of the \
                    white dot, in the picture's pixels.";
        let fields = merge_objects([json!({
            "width": shot.width,
            "height": shot.height,
            "scale_x": to_box(shot.width, shot.scale_x, screen.map(|size| size.x)),
            "scale_y": to_box(shot.height, shot.scale_y, screen.map(|size| size.y)),
            "capture_rect": corners(shot.area),
            "image_scale": [shot.scale_x, shot.scale_y],
            "format": format,
            "mime_type": shot.image.mime_type,
            "size_bytes": shot.image.size_bytes,
            "raw_size": [shot.area.width, shot.area.height],
            "backend": "padhelm",
            "markers": markers.then_some(shot.markers),
            "marker_hint": markers.then_some(hint),
        })]);
        Ok(ClawtouchResult { fields, image: Some(shot.image), is_error: false })
    }
}
