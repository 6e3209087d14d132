//! Captures a covered window by briefly redirecting it to an off-screen pixmap.

use std::time::{Duration, Instant};

use x11rb::NONE;
use x11rb::connection::{Connection, RequestConnection};
use x11rb::protocol::Event;
use x11rb::protocol::composite::{self, ConnectionExt as _, Redirect};
use x11rb::protocol::damage::{self, ConnectionExt as _, ReportLevel};
use x11rb::protocol::xproto::{ConnectionExt as _, Window as XWindow};

use super::XScreen;
use crate::geometry::{Point, Rect};
use crate::platform::{InputError, InputResult, Window};

const REPAINT_TIMEOUT: Duration = Duration::from_secs(1);
/// Time without drawing that ends the wait: the server may paint a background before the app draws.
const DAMAGE_SETTLE_TIME: Duration = Duration::from_millis(80);
/// Limits that wait, since an animated app never stops drawing.
const MAX_SETTLE_TIME: Duration = Duration::from_millis(300);

fn refused<T>(why: &str) -> InputResult<T> {
    Err(InputError::Refused(why.to_owned()))
}

impl XScreen {
    pub fn capture_off_screen(&mut self, window: &Window, hidden: &[Rect]) -> InputResult<Vec<u8>> {
        let x = &self.connection;
        for name in [composite::X11_EXTENSION_NAME, damage::X11_EXTENSION_NAME] {
            if x.extension_information(name)?.is_none() {
                return refused(&format!("the X server lacks the {name} extension"));
            }
        }
        let frame = self.frames.get(&(window.id as XWindow));
        let Some(top) = self.top_levels()?.into_iter().find(|top| Some(&top.id) == frame) else {
            return refused("it has closed");
        };
        x.composite_query_version(0, 4)?.reply()?;
        x.damage_query_version(1, 1)?.reply()?;
        let has_compositor =
            x.get_selection_owner(self.atoms._NET_WM_CM_S0)?.reply()?.owner != NONE;
        tracing::debug!(window = top.id, has_compositor, "capturing a covered window");
        let watch = x.generate_id()?;
        let pixmap = x.generate_id()?;
        x.damage_create(watch, top.id, ReportLevel::RAW_RECTANGLES)?;
        self.drop_events()?;
        x.composite_redirect_window(top.id, Redirect::AUTOMATIC)?;

        let origin = top.area.start();
        let content = hidden.iter().filter_map(|part| part.intersection(window.content));
        let due: Vec<Rect> = content.map(|part| part.relative_to(origin)).collect();
        let repainted = if has_compositor { Ok(()) } else { self.wait_for_repaint(due) };
        let pixels = repainted.and_then(|()| {
            self.connection.composite_name_window_pixmap(top.id, pixmap)?;
            self.read_pixels(pixmap, window.area.relative_to(origin))
        });
        let x = &self.connection;
        x.free_pixmap(pixmap)?;
        x.damage_destroy(watch)?;
        x.composite_unredirect_window(top.id, Redirect::AUTOMATIC)?;
        self.drop_events().and(pixels)
    }

    /// Waits until the `due` areas are redrawn. Until then they hold the covering window's pixels.
    fn wait_for_repaint(&self, mut due: Vec<Rect>) -> InputResult {
        let began = Instant::now();
        loop {
            let until = match due.is_empty() {
                true => (Instant::now() + DAMAGE_SETTLE_TIME).min(began + MAX_SETTLE_TIME),
                false => began + REPAINT_TIMEOUT,
            };
            match self.next_event(until)?.filter(|_| Instant::now() < until) {
                Some(Event::DamageNotify(damage::NotifyEvent { area, .. })) => {
                    let size = Point::new(area.width.into(), area.height.into());
                    let drawn = Rect::at(Point::new(area.x.into(), area.y.into()), size);
                    due = due.into_iter().flat_map(|part| part.subtract([drawn])).collect();
                }
                Some(_) => {}
                None if due.is_empty() => return Ok(()),
                None => return refused("its app did not draw the covered part"),
            }
        }
    }
}
