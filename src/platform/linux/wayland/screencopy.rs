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

use super::link::{ANSWER_WITHIN, Frame, Link, Quiet, Told, hear, lost, memory_file};
use crate::geometry::{Point, Rect};
use crate::platform::raster::{Packing, Raster};
use crate::platform::{InputError, InputResult};

const MAX_FRAME_BYTES: u64 = 1 << 30;

pub struct Screencopy {
    manager: ZwlrScreencopyManagerV1,
    memory: WlShm,
}

hear!(ZwlrScreencopyFrameV1, (), |Told { frame, .. }, _, event, _, _| match event {
    Event::Buffer { format, width, height, stride } => {
        frame.wanted = Some((format, [width, height, stride]))
    }
    Event::Flags { flags } => frame.is_upside_down = flags == WEnum::Value(Flags::YInvert),
    Event::Ready { .. } => frame.has_worked = Some(true),
    Event::Failed => frame.has_worked = Some(false),
    _ => {}
});

/// Wayland names channels from the highest bit down, the reverse of their order in memory.
fn packing(format: Format) -> Option<Packing> {
    Some(match format {
        Format::Argb8888 | Format::Xrgb8888 => Packing::Bgrx,
        Format::Abgr8888 | Format::Xbgr8888 => Packing::Rgbx,
        Format::Rgb888 => Packing::Bgr,
        Format::Bgr888 => Packing::Rgb,
        Format::Argb2101010 | Format::Xrgb2101010 => Packing::Bgr10,
        Format::Abgr2101010 | Format::Xbgr2101010 => Packing::Rgb10,
        _ => return None,
    })
}

fn no_picture() -> InputError {
    InputError::Refused("the compositor gave no picture; the display may be off".to_owned())
}

impl Screencopy {
    pub fn bind(link: &Link) -> Option<Screencopy> {
        Some(Screencopy { manager: link.bind(1, Quiet)?, memory: link.bind(1, Quiet)? })
    }

    pub fn capture(&self, link: &mut Link, area: Rect) -> InputResult<Vec<u8>> {
        link.monitors()?;
        let touched = link.told.outputs.values().filter(|it| it.area.overlap(area).is_some());
        let touched: Vec<(WlOutput, Rect, u32)> =
            touched.map(|it| (it.handle.clone(), it.area, it.transform)).collect();
        let mut pixels = vec![0; area.pixels() as usize * 4];
        for (output, shown, transform) in touched {
            link.told.frame = Frame::default();
            let frame = self.manager.capture_output(0, &output, &link.handle(), ());
            let raster = self.fetch(link, &frame);
            frame.destroy();
            Raster { transform, ..raster? }
                .paint(shown, area, &mut pixels)
                .then_some(())
                .ok_or_else(no_picture)?;
        }
        Ok(pixels)
    }

    fn fetch(&self, link: &mut Link, frame: &ZwlrScreencopyFrameV1) -> InputResult<Raster> {
        link.sync()?;
        let (format, [width, height, stride]) = link.told.frame.wanted.ok_or_else(no_picture)?;
        let known = format.into_result().ok().and_then(|format| Some((format, packing(format)?)));
        let (format, packing) = known.ok_or_else(|| {
            InputError::Refused(format!(
                "the screen's pixels are {format:?}, which padhelm cannot read"
            ))
        })?;
        let size = (u64::from(stride) * u64::from(height)).min(MAX_FRAME_BYTES);
        let file = memory_file()?;
        file.set_len(size).map_err(lost)?;
        let pool = self.memory.create_pool(file.as_fd(), size as i32, &link.handle(), Quiet);
        let [width, height] = [width as i32, height as i32];
        let buffer =
            pool.create_buffer(0, width, height, stride as i32, format, &link.handle(), Quiet);
        frame.copy(&buffer);
        link.wait(ANSWER_WITHIN, |told| told.frame.has_worked.is_some())?;
        buffer.destroy();
        pool.destroy();
        link.told.frame.has_worked.filter(|&has| has).ok_or_else(no_picture)?;
        let mut bytes = vec![0; size as usize];
        file.read_exact_at(&mut bytes, 0).map_err(lost)?;
        let upright = Raster::upright(bytes, Point::new(width, height), stride as usize, packing);
        Ok(Raster { is_upside_down: link.told.frame.is_upside_down, ..upright })
    }
}
