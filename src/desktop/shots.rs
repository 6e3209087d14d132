//! Takes screenshots of the screen or one window, with off-limits apps greyed out.

use super::framing::{Limits, Subject};
use super::markers::{self};
use super::picture::Picture;
use super::survey::{Seen, Survey};
use super::{Desk, Outcome};
use crate::api::{Format, Marker, Reason};
use crate::geometry::{Point, Rect};
use crate::platform::{InputError, InputResult, give_way};

const BLANK: [u8; 3] = [128; 3];

/// A screenshot's size limits, encoding and markers.
#[derive(Clone, Copy, Default)]
pub struct Finish {
    pub limits: Limits,
    pub format: Format,
    pub quality: Option<u8>,
    pub markers: bool,
}

pub struct Shot {
    pub bytes: Vec<u8>,
    pub size: Point,
    pub area: Rect,
    pub markers: Vec<Marker>,
    /// Why part of the image is greyed out, if it is.
    pub degraded: Option<String>,
}

impl Desk {
    pub fn screenshot(&mut self, subject: &Subject, finish: Finish) -> Outcome<Shot> {
        let area = subject.area(&self.screen(|screen| screen.monitors())?)?;
        let shared = self.shared.clone();
        let _guard = shared.darkroom.lock();
        let (picture, degraded) = self.capture(area)?;
        Ok(Shot { degraded, ..develop(picture, area, finish)? })
    }

    /// Returns the areas to grey out. Fails if the screen is locked.
    fn parts_off_limits(&mut self) -> Outcome<Vec<Rect>> {
        self.check_unlocked()?;
        if self.config().off_limits.is_empty() {
            return Ok(Vec::new());
        }
        self.check_none_hidden()?;
        // Include covered parts too, since a window on top may be translucent.
        let windows = self.survey()?.all.into_iter();
        Ok(windows.filter(|it| it.is_off_limits && it.is_shown).map(|it| it.area).collect())
    }

    /// Lists windows before and after the capture, since one may open or close during it.
    pub(super) fn capture(&mut self, area: Rect) -> Outcome<(Picture, Option<String>)> {
        let before = self.parts_off_limits()?;
        let mut picture =
            Picture { size: area.size(), pixels: self.screen(|it| it.capture(area))? };
        let is_blanked = blank(&mut picture, area, &[before, self.parts_off_limits()?].concat());
        Ok((picture, is_blanked.then(|| "an app that is off limits is greyed out".to_owned())))
    }

    pub(super) fn window_shot(
        &mut self,
        survey: &Survey,
        window: &Seen,
        finish: Finish,
    ) -> Outcome<Shot> {
        self.check_places()?;
        if !window.is_shown {
            let message =
                format!("{window} is minimized or on another workspace; activate it first");
            return Err(Reason::Unfit.because(message));
        }
        let mut hidden = survey.hidden_parts(window);
        let is_hung = !hidden.is_empty() && self.is_responding(window)? == Some(false);
        let shared = self.shared.clone();
        let _guard = shared.darkroom.lock();
        let area = window.area;
        let behind = survey.all.iter().filter(|it| it.is_off_limits && it.is_shown);
        let is_clear =
            hidden.is_empty() && behind.filter_map(|it| it.area.overlap(area)).count() == 0;
        let whole = match () {
            () if is_clear => self.capture(area).map(|captured| captured.0.pixels),
            () if is_hung => Err(Reason::Hung.because("its app is hung and cannot draw it")),
            () => self.screen(|screen| screen.capture_covered(window, &hidden)),
        };
        self.check_unlocked()?;
        let mut picture = Picture { size: area.size(), pixels: Vec::new() };
        let degraded = whole.map(|pixels| picture.pixels = pixels).err();
        if degraded.is_some() {
            picture.pixels = vec![0; area.pixels() as usize * 4];
            for part in survey.shown_parts(window) {
                picture.paste(&self.capture(part)?.0, part.start() - area.start());
            }
            hidden.extend(self.parts_off_limits()?);
            blank(&mut picture, area, &hidden);
        }
        let degraded =
            degraded.map(|why| format!("the part that is covered is grey, because {why}"));
        Ok(Shot { degraded, ..develop(picture, area, finish)? })
    }
}

/// Fills `parts` with grey. Returns whether any of them overlapped the picture.
fn blank(picture: &mut Picture, area: Rect, parts: &[Rect]) -> bool {
    let parts = parts.iter().filter_map(|part| part.overlap(area));
    parts.map(|part| picture.fill(part.counted_from(area.start()), BLANK)).count() > 0
}

/// Encodes on a low-priority thread, so that key presses do not wait for a core.
fn develop(captured: Picture, area: Rect, finish: Finish) -> InputResult<Shot> {
    let encoding = std::thread::Builder::new().name("darkroom".into()).spawn(move || {
        give_way();
        fit_and_encode(captured, area, finish)
    });
    let shot = encoding.ok().and_then(|thread| thread.join().ok());
    shot.unwrap_or_else(|| {
        Err(InputError::Refused("the picture cannot be made; the log says why".to_owned()))
    })
}

/// The file size is known only after encoding, so this retries at smaller sizes until it fits.
fn fit_and_encode(mut captured: Picture, area: Rect, finish: Finish) -> InputResult<Shot> {
    let failed = |error| InputError::Refused(format!("the picture cannot be made: {error}"));
    let mut size = finish.limits.fit(captured.size);
    loop {
        let is_as_captured = size == captured.size && !finish.markers;
        let mut copy =
            (!is_as_captured).then(|| captured.resized(size)).transpose().map_err(failed)?;
        let picture = copy.as_mut().unwrap_or(&mut captured);
        let markers = if finish.markers { markers::draw(picture)? } else { Vec::new() };
        let bytes = picture.encode(finish.format, finish.quality).map_err(failed)?;
        match finish.limits.retry_at(size, bytes.len()) {
            Some(smaller) => size = smaller,
            None => return Ok(Shot { bytes, size, area, markers, degraded: None }),
        }
    }
}
