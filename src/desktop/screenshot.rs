//! Takes screenshots of the screen or one window, with off-limits apps greyed out.

use super::markers::{self};
use super::picture::Picture;
use super::sizing::{CaptureTarget, ImageLimits};
use super::snapshot::{DesktopSnapshot, NumberedWindow};
use super::{DesktopResult, DesktopSession};
use crate::api::{ErrorReason, ImageFormat, Marker};
use crate::geometry::{Point, Rect};
use crate::platform::{InputError, InputResult, lower_thread_priority};

const REDACTION_GREY: [u8; 3] = [128; 3];

#[derive(Clone, Copy, Default)]
pub struct ScreenshotOptions {
    pub limits: ImageLimits,
    pub format: ImageFormat,
    pub quality: Option<u8>,
    pub markers: bool,
}

pub struct EncodedScreenshot {
    pub bytes: Vec<u8>,
    pub size: Point,
    pub area: Rect,
    pub markers: Vec<Marker>,
    /// Why part of the image is greyed out, if it is.
    pub degraded: Option<String>,
}

impl DesktopSession {
    pub fn screenshot(
        &mut self,
        target: &CaptureTarget,
        options: ScreenshotOptions,
    ) -> DesktopResult<EncodedScreenshot> {
        let area = target.area(&self.with_screen(|screen| screen.monitors())?)?;
        let shared = self.shared.clone();
        let _guard = shared.capture_lock.lock();
        let (picture, degraded) = self.capture(area)?;
        Ok(EncodedScreenshot { degraded, ..encode_at_low_priority(picture, area, options)? })
    }

    /// Returns the areas to grey out. Fails if the screen is locked.
    fn off_limits_areas(&mut self) -> DesktopResult<Vec<Rect>> {
        self.check_unlocked()?;
        if self.config().off_limits.is_empty() {
            return Ok(Vec::new());
        }
        self.check_off_limits_enforceable()?;
        // Include covered parts too, since a window on top may be translucent.
        let windows = self.snapshot()?.windows.into_iter();
        Ok(windows.filter(|it| it.is_off_limits() && it.is_shown).map(|it| it.area).collect())
    }

    /// Lists windows before and after the capture, since one may open or close during it.
    pub(super) fn capture(&mut self, area: Rect) -> DesktopResult<(Picture, Option<String>)> {
        let before = self.off_limits_areas()?;
        let overlay = self.shared.overlay.clone();
        let pixels =
            overlay.while_concealed(Some(area), || self.with_screen(|it| it.capture(area)))?;
        let mut picture = Picture { size: area.size(), pixels };
        let is_blanked = grey_out(&mut picture, area, &[before, self.off_limits_areas()?].concat());
        Ok((picture, is_blanked.then(|| "an app that is off limits is greyed out".to_owned())))
    }

    pub(super) fn window_screenshot(
        &mut self,
        snapshot: &DesktopSnapshot,
        window: &NumberedWindow,
        options: ScreenshotOptions,
    ) -> DesktopResult<EncodedScreenshot> {
        self.check_positions_known()?;
        if !window.is_shown {
            let message =
                format!("{window} is minimized or on another workspace; activate it first");
            return Err(ErrorReason::Unfit.with_message(message));
        }
        let mut hidden = snapshot.hidden_parts(window);
        let is_hung = !hidden.is_empty() && self.is_responding(window)? == Some(false);
        let shared = self.shared.clone();
        let _guard = shared.capture_lock.lock();
        let area = window.area;
        let behind = snapshot.windows.iter().filter(|it| it.is_off_limits() && it.is_shown);
        let is_clear =
            hidden.is_empty() && behind.filter_map(|it| it.area.intersection(area)).count() == 0;
        let whole = match () {
            () if is_clear => self.capture(area).map(|captured| captured.0.pixels),
            () if is_hung => {
                Err(ErrorReason::Hung.with_message("its app is hung and cannot draw it"))
            }
            () => shared.overlay.while_concealed(None, || {
                self.with_screen(|screen| screen.capture_covered(window, &hidden))
            }),
        };
        if !is_clear || whole.is_err() {
            self.check_unlocked()?;
        }
        let mut picture = Picture { size: area.size(), pixels: Vec::new() };
        let degraded = whole.map(|pixels| picture.pixels = pixels).err();
        if degraded.is_some() {
            picture.pixels = vec![0; area.pixel_count() as usize * 4];
            for part in snapshot.visible_parts(window) {
                picture.paste(&self.capture(part)?.0, part.start() - area.start());
            }
            hidden.extend(self.off_limits_areas()?);
            grey_out(&mut picture, area, &hidden);
        }
        let degraded =
            degraded.map(|why| format!("the part that is covered is grey, because {why}"));
        Ok(EncodedScreenshot { degraded, ..encode_at_low_priority(picture, area, options)? })
    }
}

/// Fills `parts` with grey. Returns whether any of them overlapped the picture.
fn grey_out(picture: &mut Picture, area: Rect, parts: &[Rect]) -> bool {
    let parts = parts.iter().filter_map(|part| part.intersection(area));
    parts.map(|part| picture.fill(part.relative_to(area.start()), REDACTION_GREY)).count() > 0
}

/// Encodes on a low-priority thread, so that key presses do not wait for a core.
fn encode_at_low_priority(
    captured: Picture,
    area: Rect,
    options: ScreenshotOptions,
) -> InputResult<EncodedScreenshot> {
    let encoding = std::thread::Builder::new().name("encoder".into()).spawn(move || {
        lower_thread_priority();
        fit_and_encode(captured, area, options)
    });
    let shot = encoding.ok().and_then(|thread| thread.join().ok());
    shot.unwrap_or_else(|| {
        Err(InputError::Refused("the picture cannot be made; the log says why".to_owned()))
    })
}

/// The file size is known only after encoding, so this retries at smaller sizes until it fits.
fn fit_and_encode(
    mut captured: Picture,
    area: Rect,
    options: ScreenshotOptions,
) -> InputResult<EncodedScreenshot> {
    let failed = |error| InputError::Refused(format!("the picture cannot be made: {error}"));
    let mut size = options.limits.fit(captured.size);
    loop {
        let is_as_captured = size == captured.size && !options.markers;
        let mut copy =
            (!is_as_captured).then(|| captured.resized(size)).transpose().map_err(failed)?;
        let picture = copy.as_mut().unwrap_or(&mut captured);
        let markers = if options.markers { markers::draw(picture)? } else { Vec::new() };
        let bytes = match options.format {
            ImageFormat::Jpeg => picture.to_jpeg(options.quality),
            ImageFormat::Png => picture.to_png(options.limits.byte_limit()),
        };
        let bytes = bytes.map_err(failed)?;
        match options.limits.retry_size(size, bytes.len()) {
            Some(smaller) => size = smaller,
            None => return Ok(EncodedScreenshot { bytes, size, area, markers, degraded: None }),
        }
    }
}
