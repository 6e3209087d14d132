//! What agents can see of the desktop.

mod framing;
mod markers;
mod picture;

use std::sync::Arc;
use std::time::Duration;

pub use framing::{Limits, Subject};
pub use markers::Marker;
pub use picture::Format;
use picture::Picture;
use tokio::sync::Mutex;

use crate::geometry::{Monitor, Point, Rect};
use crate::platform::{InputError, InputResult, Sight};

/// Includes the wait behind other callers.
const LOOK_WITHIN: Duration = Duration::from_secs(15);

#[derive(Default)]
pub struct Desktop(Arc<Mutex<Sight>>);

pub struct Order {
    pub subject: Subject,
    pub limits: Limits,
    pub format: Format,
    pub markers: bool,
}

pub struct Shot {
    pub bytes: Vec<u8>,
    pub size: Point,
    pub area: Rect,
    pub markers: Vec<Marker>,
}

impl Desktop {
    /// One at a time, which also bounds the memory that pictures take.
    async fn look<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Sight) -> InputResult<T> + Send + 'static,
    ) -> InputResult<T> {
        let looking = async {
            let mut sight = self.0.clone().lock_owned().await;
            tokio::task::spawn_blocking(move || work(&mut sight)).await.ok()
        };
        tokio::time::timeout(LOOK_WITHIN, looking).await.ok().flatten().unwrap_or_else(|| {
            let seconds = LOOK_WITHIN.as_secs();
            Err(InputError::Lost(format!("the screen was not read within {seconds} s; try again")))
        })
    }

    pub async fn monitors_and_pointer(&self) -> InputResult<(Vec<Monitor>, Point)> {
        self.look(|sight| sight.look(|screen| Ok((screen.monitors()?, screen.pointer()?)))).await
    }

    pub async fn screenshot(&self, order: Order) -> InputResult<Shot> {
        self.look(move |sight| {
            let area = order.subject.area(&sight.look(|screen| screen.monitors())?)?;
            let pixels = sight.look(|screen| screen.capture(area))?;
            develop(Picture { size: area.size(), pixels }, area, &order)
        })
        .await
    }
}

/// How large a file comes out is known only afterwards, so one too large is made again, smaller.
fn develop(mut captured: Picture, area: Rect, order: &Order) -> InputResult<Shot> {
    let failed = |error| InputError::Refused(format!("the picture cannot be made: {error}"));
    let mut size = order.limits.fit(captured.size);
    loop {
        let is_as_captured = size == captured.size && !order.markers;
        let mut copy =
            (!is_as_captured).then(|| captured.resized(size)).transpose().map_err(failed)?;
        let picture = copy.as_mut().unwrap_or(&mut captured);
        let markers = if order.markers { markers::draw(picture)? } else { Vec::new() };
        let bytes = picture.encode(order.format).map_err(failed)?;
        match order.limits.retry_at(size, bytes.len()) {
            Some(smaller) => size = smaller,
            None => return Ok(Shot { bytes, size, area, markers }),
        }
    }
}
