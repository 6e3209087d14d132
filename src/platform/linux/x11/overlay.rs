//! The overlay as an X11 window that the window manager does not manage.

use std::time::Duration;

use x11rb::connection::Connection;
use x11rb::protocol::composite::{ConnectionExt as _, Redirect};
use x11rb::protocol::shape::{ConnectionExt as _, SK, SO};
use x11rb::protocol::xproto::*;
use x11rb::wrapper::ConnectionExt as _;
use x11rb::{COPY_DEPTH_FROM_PARENT, COPY_FROM_PARENT, NONE};

use super::XScreen;
use crate::geometry::{Rect, monitor_at};
use crate::platform::os::theme;
use crate::platform::{InputError, InputResult, OverlayImage, OverlaySurface, Screen};

/// Two frames, in which a compositor redraws the screen.
const COMPOSITOR_DELAY: Duration = Duration::from_millis(40);
const ROWS_PER_REQUEST: usize = 64;

pub struct XOverlay {
    screen: XScreen,
    window: Window,
    monitor: Rect,
    scale: f32,
    is_dark: bool,
    has_compositor: bool,
    /// Without a compositor, apps would have to repaint what the overlay covered before each
    /// screenshot. So while it is shown, the server keeps their pixels.
    is_redirecting: bool,
    area: Rect,
    outline: Vec<Rectangle>,
}

fn scale_from(resources: &str) -> f32 {
    let dpi = resources
        .lines()
        .find_map(|line| line.strip_prefix("Xft.dpi:")?.trim().parse::<f32>().ok());
    dpi.filter(|it| (96.0..=480.0).contains(it)).map_or(1.0, |it| it / 96.0)
}

/// One rectangle for each row's opaque pixels, since X11 has no transparency of its own.
fn outline(image: &OverlayImage) -> Vec<Rectangle> {
    let row = |(y, row): (usize, &[[u8; 4]])| {
        let is_opaque = |pixel: &[u8; 4]| pixel[3] > 200;
        let (first, last) = (row.iter().position(is_opaque)?, row.iter().rposition(is_opaque)?);
        Some(Rectangle {
            x: first as i16,
            y: y as i16,
            width: (last + 1 - first) as u16,
            height: 1,
        })
    };
    image.pixels.as_chunks().0.chunks(image.width as usize).enumerate().filter_map(row).collect()
}

impl XOverlay {
    pub fn open() -> InputResult<XOverlay> {
        let mut screen = XScreen::connect()?;
        let monitors = screen.monitors()?;
        let focused = screen.read_stack()?.into_iter().find(|it| it.has_focus);
        let point = focused.map(|it| it.area.centre()).or(screen.pointer()?).unwrap_or_default();
        let monitor = monitor_at(&monitors, point).unwrap_or(&monitors[0]).area;
        let scale = scale_from(&screen.property(screen.root, AtomEnum::RESOURCE_MANAGER)?.text());
        let XScreen { connection: x, root, atoms, .. } = &screen;
        if x.get_geometry(*root)?.reply()?.depth != 24 {
            return Err(InputError::Unavailable(
                "the overlay needs a screen with 24-bit colour".to_owned(),
            ));
        }
        let window = x.generate_id()?;
        let unmanaged = CreateWindowAux::new().override_redirect(1);
        x.create_window(
            COPY_DEPTH_FROM_PARENT,
            window,
            *root,
            0,
            0,
            1,
            1,
            0,
            WindowClass::INPUT_OUTPUT,
            COPY_FROM_PARENT,
            &unmanaged,
        )?;
        x.change_property8(
            PropMode::REPLACE,
            window,
            AtomEnum::WM_CLASS,
            AtomEnum::STRING,
            b"overlay\0padhelm\0",
        )?;
        x.change_property32(
            PropMode::REPLACE,
            window,
            atoms._NET_WM_WINDOW_TYPE,
            AtomEnum::ATOM,
            &[atoms._NET_WM_WINDOW_TYPE_NOTIFICATION],
        )?;
        x.shape_rectangles(SO::SET, SK::INPUT, ClipOrdering::UNSORTED, window, 0, 0, &[])?;
        let has_compositor = x.get_selection_owner(atoms._NET_WM_CM_S0)?.reply()?.owner != NONE;
        x.composite_query_version(0, 4)?.reply()?;
        let (area, outline) = Default::default();
        Ok(XOverlay {
            screen,
            window,
            monitor,
            scale,
            is_dark: theme::is_dark(),
            has_compositor,
            is_redirecting: false,
            area,
            outline,
        })
    }

    fn raise(&self) -> InputResult {
        let on_top = ConfigureWindowAux::new().stack_mode(StackMode::ABOVE);
        self.screen.connection.configure_window(self.window, &on_top)?;
        Ok(())
    }

    fn set_outline(&self, outline: &[Rectangle]) -> InputResult {
        self.screen.connection.shape_rectangles(
            SO::SET,
            SK::BOUNDING,
            ClipOrdering::UNSORTED,
            self.window,
            0,
            0,
            outline,
        )?;
        Ok(())
    }
}

impl OverlaySurface for XOverlay {
    fn scale(&self) -> f32 {
        self.scale
    }

    fn is_dark(&self) -> bool {
        self.is_dark
    }

    /// The picture becomes the window's background, which the server repaints by itself.
    fn show(&mut self, image: OverlayImage) -> InputResult {
        let x = &self.screen.connection;
        let (pixmap, context) = (x.generate_id()?, x.generate_id()?);
        let width = image.width as u16;
        x.create_pixmap(24, pixmap, self.window, width, image.height as u16)?;
        x.create_gc(context, pixmap, &CreateGCAux::new())?;
        let row_bytes = usize::from(width) * 4;
        for (number, rows) in image.pixels.chunks(row_bytes * ROWS_PER_REQUEST).enumerate() {
            let (top, height) =
                ((number * ROWS_PER_REQUEST) as i16, (rows.len() / row_bytes) as u16);
            x.put_image(
                ImageFormat::Z_PIXMAP,
                pixmap,
                context,
                width,
                height,
                0,
                top,
                0,
                24,
                rows,
            )?;
        }
        x.change_window_attributes(
            self.window,
            &ChangeWindowAttributesAux::new().background_pixmap(pixmap),
        )?;
        x.free_gc(context)?;
        x.free_pixmap(pixmap)?;
        let (area, outline) = (image.place_on(self.monitor, self.scale), outline(&image));
        let rows = |all: &[Rectangle]| Vec::from_iter(all.iter().map(|it| (it.x, it.y, it.width)));
        if area == self.area && rows(&outline) == rows(&self.outline) {
            self.raise()?;
            // The server does one thing at a time, so keys get through between the strips.
            return (0..image.height).step_by(ROWS_PER_REQUEST).try_for_each(|top| {
                x.clear_area(false, self.window, 0, top as i16, 0, ROWS_PER_REQUEST as u16)?;
                self.screen.drop_events()
            });
        }
        (self.area, self.outline) = (area, outline);
        let place = ConfigureWindowAux::new()
            .x(self.area.x)
            .y(self.area.y)
            .width(image.width)
            .height(image.height);
        x.configure_window(self.window, &place)?;
        x.clear_area(false, self.window, 0, 0, 0, 0)?;
        self.reveal()
    }

    fn area(&self) -> Option<Rect> {
        Some(self.area)
    }

    fn conceal(&mut self, for_covered_window: bool) -> InputResult {
        self.set_outline(&[])?;
        // That capture redirects the window itself, and waits for the repaint that this causes.
        if for_covered_window && std::mem::take(&mut self.is_redirecting) {
            self.screen
                .connection
                .composite_unredirect_subwindows(self.screen.root, Redirect::AUTOMATIC)?;
        }
        self.screen.drop_events()?;
        if self.has_compositor && !for_covered_window {
            std::thread::sleep(COMPOSITOR_DELAY);
        }
        Ok(())
    }

    fn reveal(&mut self) -> InputResult {
        let x = &self.screen.connection;
        if !self.has_compositor && !std::mem::replace(&mut self.is_redirecting, true) {
            x.composite_redirect_subwindows(self.screen.root, Redirect::AUTOMATIC)?;
        }
        self.set_outline(&self.outline)?;
        self.raise()?;
        x.map_window(self.window)?;
        self.screen.drop_events()
    }

    fn handle_events(&mut self) -> InputResult {
        self.screen.drop_events()
    }
}

impl Drop for XOverlay {
    /// The server would clean up too, but in either order, and perhaps after the next screenshot.
    fn drop(&mut self) {
        _ = self.conceal(true);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_scale_comes_from_the_font_resolution() {
        assert_eq!(
            ["Xcursor.size:\t48\nXft.dpi:\t144\n", "Xft.dpi: 0", ""].map(super::scale_from),
            [1.5, 1.0, 1.0]
        );
    }
}
