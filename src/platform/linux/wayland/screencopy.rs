//! Screenshots through the wlroots screencopy protocol.

use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;

use wayland_client::WEnum;
use wayland_client::protocol::wl_output::WlOutput;
use wayland_client::protocol::wl_shm::{Format, WlShm};
use wayland_protocols_wlr::screencopy::v1::client::zwlr_screencopy_frame_v1::{
    Event, Flags, ZwlrScreencopyFrameV1,
};
use wayland_protocols_wlr::screencopy::v1::client::zwlr_screencopy_manager_v1::ZwlrScreencopyManagerV1;

use super::client::{
    CaptureFrame, IgnoreEvents, REPLY_TIMEOUT, WaylandClient, WaylandState, compositor_error,
    impl_dispatch, memory_file,
};
use crate::geometry::{Point, Rect};
use crate::platform::raster::{PixelFormat, Raster};
use crate::platform::{InputError, InputResult};

const MAX_FRAME_BYTES: u64 = 1 << 30;

pub struct Screencopy {
    manager: ZwlrScreencopyManagerV1,
    shm: WlShm,
}

impl_dispatch!(
    ZwlrScreencopyFrameV1,
    (),
    |WaylandState { frame, .. }, _, event, _, _| match event {
        Event::Buffer { format, width, height, stride } => {
            frame.buffer_spec = Some((format, [width, height, stride]))
        }
        Event::Flags { flags } => frame.is_upside_down = flags == WEnum::Value(Flags::YInvert),
        Event::Ready { .. } => frame.succeeded = Some(true),
        Event::Failed => frame.succeeded = Some(false),
        _ => {}
    }
);

/// Wayland names channels from the highest bit down, the reverse of their order in memory.
fn packing(format: Format) -> Option<PixelFormat> {
    Some(match format {
        Format::Argb8888 | Format::Xrgb8888 => PixelFormat::Bgrx,
        Format::Abgr8888 | Format::Xbgr8888 => PixelFormat::Rgbx,
        Format::Rgb888 => PixelFormat::Bgr,
        Format::Bgr888 => PixelFormat::Rgb,
        Format::Argb2101010 | Format::Xrgb2101010 => PixelFormat::Bgr10,
        Format::Abgr2101010 | Format::Xbgr2101010 => PixelFormat::Rgb10,
        _ => return None,
    })
}

fn no_frame_error() -> InputError {
    InputError::Refused("the compositor gave no picture; the display may be off".to_owned())
}

impl Screencopy {
    pub fn bind(client: &WaylandClient) -> Option<Screencopy> {
        Some(Screencopy {
            manager: client.bind(1, IgnoreEvents)?,
            shm: client.bind(1, IgnoreEvents)?,
        })
    }

    pub fn capture(&self, client: &mut WaylandClient, area: Rect) -> InputResult<Vec<u8>> {
        client.monitors()?;
        let touched =
            client.state.outputs.values().filter(|it| it.area.intersection(area).is_some());
        let touched: Vec<(WlOutput, Rect, u32)> =
            touched.map(|it| (it.handle.clone(), it.area, it.transform)).collect();
        let mut pixels = vec![0; area.pixel_count() as usize * 4];
        for (output, shown, transform) in touched {
            client.state.frame = CaptureFrame::default();
            let frame = self.manager.capture_output(0, &output, &client.queue_handle(), ());
            let raster = self.copy_frame(client, &frame);
            frame.destroy();
            Raster { transform, ..raster? }
                .copy_into(shown, area, &mut pixels)
                .then_some(())
                .ok_or_else(no_frame_error)?;
        }
        Ok(pixels)
    }

    fn copy_frame(
        &self,
        client: &mut WaylandClient,
        frame: &ZwlrScreencopyFrameV1,
    ) -> InputResult<Raster> {
        client.sync()?;
        let (format, [width, height, stride]) =
            client.state.frame.buffer_spec.ok_or_else(no_frame_error)?;
        let known = format.into_result().ok().and_then(|format| Some((format, packing(format)?)));
        let (format, packing) = known.ok_or_else(|| {
            InputError::Refused(format!(
                "the screen's pixels are {format:?}, which padhelm cannot read"
            ))
        })?;
        let size = (u64::from(stride) * u64::from(height)).min(MAX_FRAME_BYTES);
        let file = memory_file()?;
        file.set_len(size).map_err(compositor_error)?;
        let pool =
            self.shm.create_pool(file.as_fd(), size as i32, &client.queue_handle(), IgnoreEvents);
        let [width, height] = [width as i32, height as i32];
        let buffer = pool.create_buffer(
            0,
            width,
            height,
            stride as i32,
            format,
            &client.queue_handle(),
            IgnoreEvents,
        );
        frame.copy(&buffer);
        client.dispatch_until(REPLY_TIMEOUT, |state| state.frame.succeeded.is_some())?;
        buffer.destroy();
        pool.destroy();
        client.state.frame.succeeded.filter(|&has| has).ok_or_else(no_frame_error)?;
        let mut bytes = vec![0; size as usize];
        file.read_exact_at(&mut bytes, 0).map_err(compositor_error)?;
        let upright = Raster::upright(bytes, Point::new(width, height), stride as usize, packing);
        Ok(Raster { is_upside_down: client.state.frame.is_upside_down, ..upright })
    }
}
