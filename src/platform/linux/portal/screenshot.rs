//! The portal's screenshot: one PNG file of the whole desktop, in physical pixels.

use std::fs::File;
use std::io::BufReader;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::time::Duration;

use ashpd::desktop::screenshot::Screenshot;

use super::{Portal, portal_error};
use crate::geometry::{Point, Rect};
use crate::logging::LogError;
use crate::platform::raster::{PixelFormat, Raster};
use crate::platform::{InputError, InputResult};

/// Long, since the first screenshot shows a consent dialog.
const SCREENSHOT_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_IMAGE_BYTES: usize = 1 << 30;

fn decode(file: File) -> Option<Raster> {
    let mut decoder = png::Decoder::new(BufReader::new(file));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info().ok()?;
    let mut bytes = vec![0; reader.output_buffer_size().filter(|&size| size <= MAX_IMAGE_BYTES)?];
    let frame = reader.next_frame(&mut bytes).ok()?;
    let packing = match frame.color_type {
        png::ColorType::Rgb => PixelFormat::Rgb,
        png::ColorType::Rgba => PixelFormat::Rgbx,
        _ => return None,
    };
    let size = Point::new(frame.width as i32, frame.height as i32);
    Some(Raster::upright(bytes, size, frame.line_size, packing))
}

fn take_screenshot() -> InputResult<Raster> {
    let refused = |why: &str| InputError::Refused(why.to_owned());
    let portal = Portal::connect()?;
    let request =
        Screenshot::request().connection(Some(portal.connection.clone())).interactive(false);
    let response = portal.runtime.block_on_timeout(SCREENSHOT_TIMEOUT, async {
        request.send().await.map(|it| it.response())
    });
    let response = response.ok_or_else(|| {
        refused("the desktop asked the person to allow a screenshot, and got no answer")
    })?;
    let uri = response
        .map_err(portal_error)?
        .log_err("asking for a screenshot")
        .map(|it| it.uri().to_string());
    let uri =
        uri.ok_or_else(|| refused("the person has not allowed screenshots; ask the person"))?;
    let path = percent_encoding::percent_decode_str(uri.trim_start_matches("file://")).collect();
    let path = PathBuf::from(std::ffi::OsString::from_vec(path));
    let raster = File::open(&path).log_err("opening the portal's screenshot").and_then(decode);
    // Delete the file, or screenshots would pile up in the person's pictures folder.
    raster
        .inspect(|_| _ = std::fs::remove_file(&path))
        .ok_or_else(|| refused("the portal's screenshot is not a readable colour PNG"))
}

pub fn capture(desktop: Rect, area: Rect) -> InputResult<Vec<u8>> {
    let mut pixels = vec![0; area.pixel_count() as usize * 4];
    take_screenshot()?.copy_into(desktop, area, &mut pixels);
    Ok(pixels)
}
