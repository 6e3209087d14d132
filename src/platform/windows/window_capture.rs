//! Captures a window through Windows Graphics Capture, even if others cover it.

use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::Duration;

use windows::Win32::Foundation::HWND;
use windows_capture::capture::{Context, GraphicsCaptureApiHandler};
use windows_capture::frame::{Error, Frame};
use windows_capture::graphics_capture_api::{GraphicsCaptureApi, InternalCaptureControl};
use windows_capture::settings::*;

use crate::geometry::{Point, Rect};
use crate::platform::raster::{PixelFormat, Raster};
use crate::platform::{InputError, InputResult};

const FRAME_TIMEOUT: Duration = Duration::from_secs(3);

struct FirstFrameHandler(SyncSender<Raster>);

impl GraphicsCaptureApiHandler for FirstFrameHandler {
    type Flags = SyncSender<Raster>;
    type Error = Error;

    fn new(context: Context<Self::Flags>) -> Result<FirstFrameHandler, Error> {
        Ok(FirstFrameHandler(context.flags))
    }

    fn on_frame_arrived(
        &mut self,
        frame: &mut Frame,
        _: InternalCaptureControl,
    ) -> Result<(), Error> {
        let mut buffer = frame.buffer()?;
        let size = Point::new(buffer.width() as i32, buffer.height() as i32);
        let stride = buffer.row_pitch();
        _ = self.0.try_send(Raster::upright(
            buffer.as_raw_buffer().to_vec(),
            size,
            stride as usize,
            PixelFormat::Bgrx,
        ));
        Ok(())
    }
}

fn capture_error(error: impl std::fmt::Display) -> InputError {
    InputError::Refused(format!("Graphics Capture failed ({error}), and GDI sees only the screen"))
}

pub fn capture(window: HWND, area: Rect) -> InputResult<Vec<u8>> {
    GraphicsCaptureApi::is_supported()
        .ok()
        .filter(|&is| is)
        .ok_or_else(|| capture_error("this system has none"))?;
    let (sender, frames) = sync_channel(1);
    // Older builds refuse the settings that they do not know.
    let can_hide_cursor = GraphicsCaptureApi::is_cursor_settings_supported().unwrap_or(false);
    let can_hide_border = GraphicsCaptureApi::is_border_settings_supported().unwrap_or(false);
    let settings = Settings::new(
        windows_capture::window::Window::from_raw_hwnd(window.0),
        if can_hide_cursor {
            CursorCaptureSettings::WithoutCursor
        } else {
            CursorCaptureSettings::Default
        },
        if can_hide_border {
            DrawBorderSettings::WithoutBorder
        } else {
            DrawBorderSettings::Default
        },
        SecondaryWindowSettings::Default,
        MinimumUpdateIntervalSettings::Default,
        DirtyRegionSettings::Default,
        ColorFormat::Bgra8,
        sender,
    );
    let session = FirstFrameHandler::start_free_threaded(settings).map_err(capture_error)?;
    let raster = frames.recv_timeout(FRAME_TIMEOUT);
    _ = session.stop();
    let mut pixels = vec![0; area.pixel_count() as usize * 4];
    let is_whole =
        raster.map_err(|_| capture_error("no frame came"))?.copy_into(area, area, &mut pixels);
    if is_whole { Ok(pixels) } else { Err(capture_error("the frame was cut short")) }
}
