//! Monitors and screenshots.

use super::*;
use crate::desktop::{CaptureTarget, EncodedScreenshot, ImageLimits, ScreenshotOptions};
use crate::geometry::{Point, Rect};

handlers! { GetScreens => get_screens, TakeScreenshot => take_screenshot }

async fn get_screens(desktop: Desktop, _: NoParams) -> OpResult<ScreenList> {
    let (monitors, pointer) = desktop
        .read(|session| session.with_screen(|it| Ok((it.monitors()?, it.pointer()?))))
        .await?;
    Ok(ScreenList { monitors, pointer })
}

fn capture_subject(monitor: Option<String>, region: Option<Vec<i16>>) -> OpResult<CaptureTarget> {
    let area = |corners: Vec<i16>| {
        let [x1, y1, x2, y2] = <[i16; 4]>::try_from(corners).ok()?.map(i32::from);
        Rect::between(Point::new(x1, y1), Point::new(x2, y2))
    };
    match (monitor, region) {
        (None, None) => Ok(CaptureTarget::Screen),
        (Some(name), None) => Ok(CaptureTarget::Monitor(name.trim().to_lowercase())),
        (None, Some(corners)) => area(corners).map(CaptureTarget::Region).ok_or_else(|| {
            OpError::invalid("region", "it must be [x1, y1, x2, y2], with x2 > x1 and y2 > y1")
        }),
        (Some(_), Some(_)) => Err(OpError::invalid("region", "give this or `monitor`, not both")),
    }
}

impl ImageOptions {
    pub fn encode_options(&self) -> ScreenshotOptions {
        let ImageOptions { format, max_width, max_height, max_bytes, quality, markers } = *self;
        ScreenshotOptions {
            limits: ImageLimits { max_width, max_height, max_bytes },
            format,
            quality,
            markers,
        }
    }
}

impl Screenshot {
    pub fn new(shot: EncodedScreenshot, format: ImageFormat) -> Screenshot {
        Screenshot {
            image: Image::new(format.mime_type(), &shot.bytes),
            width: shot.size.x,
            height: shot.size.y,
            area: shot.area,
            scale_x: f64::from(shot.size.x) / f64::from(shot.area.width),
            scale_y: f64::from(shot.size.y) / f64::from(shot.area.height),
            markers: shot.markers,
            degraded: shot.degraded,
        }
    }
}

async fn take_screenshot(desktop: Desktop, params: ScreenshotParams) -> OpResult<Screenshot> {
    let subject = capture_subject(params.monitor, params.region)?;
    let options = params.image.encode_options();
    let shot = desktop.read(move |session| session.screenshot(&subject, options)).await?;
    Ok(Screenshot::new(shot, options.format))
}
