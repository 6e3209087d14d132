//! Encodes a JPEG in horizontal bands, in parallel.
//!
//! A restart marker resets the decoder's state. So bands that are encoded separately with the same
//! tables can be joined with restart markers, under the first band's header.

use anyhow::Context;
use libjpeg_turbo_rs::{Encoder, PixelFormat, Subsampling};

use crate::geometry::Point;
use crate::platform;

/// The block size with chroma subsampling. A band's height is a multiple of it.
const BLOCK: usize = 16;
const MAX_BANDS: usize = 4;
/// For smaller bands, a thread costs more than it saves.
const MIN_BAND_PIXELS: usize = 200_000;
const MIN_FULL_CHROMA_QUALITY: u8 = 90;
const FRAME_MARKER: u8 = 0xc0;
const SCAN_MARKER: u8 = 0xda;
const FIRST_RESTART_MARKER: u8 = 0xd0;

/// Returns the start and end offsets of the header segment with this marker.
fn find_segment(file: &[u8], marker: u8) -> Option<(usize, usize)> {
    let end_of = |at: usize| {
        Some(at + 2 + usize::from(u16::from_be_bytes(*file.get(at + 2..)?.first_chunk()?)))
    };
    let start = std::iter::successors(Some(2), |&at| end_of(at))
        .find(|at| file.get(at + 1) == Some(&marker))?;
    Some((start, end_of(start)?))
}

fn join_bands(bands: &[Vec<u8>], height: u16) -> Option<Vec<u8>> {
    let mut file = bands.first()?.clone();
    let mut bands = bands.iter().skip(1).zip(0..);
    let (frame, _) = find_segment(&file, FRAME_MARKER)?;
    file[frame + 5..][..2].copy_from_slice(&height.to_be_bytes());
    bands.try_for_each(|(band, number)| {
        // Overwrite the end-of-image marker.
        *file.last_mut()? = FIRST_RESTART_MARKER + number;
        find_segment(band, SCAN_MARKER).map(|(_, data)| file.extend(&band[data..]))
    })?;
    Some(file)
}

fn encode_in_bands(
    bands: usize,
    pixels: &[u8],
    size: Point,
    quality: u8,
) -> anyhow::Result<Vec<u8>> {
    let width = size.x as usize;
    let height = size.y as usize;
    let (sampling, side) = if quality < MIN_FULL_CHROMA_QUALITY {
        (Subsampling::S420, BLOCK)
    } else {
        (Subsampling::S444, BLOCK / 2)
    };
    let rows = height.div_ceil(bands).next_multiple_of(BLOCK);
    let blocks = u16::try_from(rows / side * width.div_ceil(side)).ok().filter(|_| bands > 1);
    let encode = move |band: &[u8]| {
        // With `Bgrx`, the library takes over three times as long.
        let encoder = Encoder::new(band, width, band.len() / 4 / width, PixelFormat::Bgra);
        let encoder = encoder.quality(quality).subsampling(sampling);
        anyhow::Ok(encoder.restart_blocks(blocks.unwrap_or(0)).encode()?)
    };
    if blocks.is_none() {
        return encode(pixels);
    }
    let encoded: anyhow::Result<Vec<Vec<u8>>> = std::thread::scope(|scope| {
        let mut bands = pixels.chunks(rows * width * 4);
        let own = bands.next().unwrap_or_default();
        let start = |band| {
            let (started, has_started) = std::sync::mpsc::channel::<()>();
            let core = platform::current_core();
            let thread = scope.spawn(move || {
                drop(started);
                platform::leave_core(core);
                encode(band)
            });
            // If it is queued on this core, it has to run before it can leave.
            _ = has_started.recv();
            thread
        };
        let others: Vec<_> = bands.map(start).collect();
        let others = others.into_iter().map(|it| it.join().ok().context("the encoder failed")?);
        std::iter::once(encode(own)).chain(others).collect()
    });
    join_bands(&encoded?, height as u16).context("the encoder wrote no JPEG")
}

/// `pixels` are rows of blue, green, red and one unused byte.
pub fn encode(pixels: &[u8], size: Point, quality: u8) -> anyhow::Result<Vec<u8>> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_BANDS);
    encode_in_bands((pixels.len() / 4 / MIN_BAND_PIXELS).clamp(1, cores), pixels, size, quality)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 40, ..crate::testing::seeded_config() })]

        #[test]
        fn joined_bands_decode_to_the_same_pixels_as_one(
            width in 1..50, height in 1..90, bands in 2..=MAX_BANDS, quality in 85..95_u8,
        ) {
            let pixels: Vec<u8> = (0..width * height * 4).map(|at: i32| (at * 7 % 251) as u8).collect();
            let [one, joined] = [1, bands].map(|bands| {
                let file = encode_in_bands(bands, &pixels, Point::new(width, height), quality).unwrap();
                zune_jpeg::JpegDecoder::new(std::io::Cursor::new(file)).decode().unwrap()
            });
            prop_assert_eq!(one, joined);
        }
    }
}
