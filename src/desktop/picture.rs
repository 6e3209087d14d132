//! A pixel buffer that can be resized, drawn on and encoded.

use fast_image_resize::images::{Image, ImageRef};
use fast_image_resize::{PixelType, ResizeOptions, Resizer};

use crate::api::ImageFormat;
use crate::geometry::{Point, Rect};

const JPEG_QUALITY: u8 = 80;

impl ImageFormat {
    pub fn mime_type(self) -> &'static str {
        match self {
            ImageFormat::Jpeg => "image/jpeg",
            ImageFormat::Png => "image/png",
        }
    }
}

pub struct Picture {
    pub size: Point,
    /// Rows of blue, green, red and one unused byte.
    pub pixels: Vec<u8>,
}

impl Picture {
    pub fn resized(&self, size: Point) -> anyhow::Result<Picture> {
        let width = self.size.x as u32;
        let height = self.size.y as u32;
        let source = ImageRef::new(width, height, &self.pixels, PixelType::U8x4)?;
        let mut target = Image::new(size.x as u32, size.y as u32, PixelType::U8x4);
        Resizer::new().resize(&source, &mut target, &ResizeOptions::new().use_alpha(false))?;
        Ok(Picture { size, pixels: target.into_vec() })
    }

    pub fn fill(&mut self, area: Rect, [red, green, blue]: [u8; 3]) {
        let rows = self.pixels.as_chunks_mut::<4>().0.chunks_mut(self.size.x as usize);
        for row in rows.skip(area.y as usize).take(area.height as usize) {
            row[area.x as usize..area.end().x as usize].fill([blue, green, red, 0]);
        }
    }

    fn rows(&self) -> impl Iterator<Item = &[[u8; 4]]> {
        self.pixels.as_chunks::<4>().0.chunks(self.size.x as usize)
    }

    pub fn paste(&mut self, part: &Picture, at: Point) {
        let rows = self.pixels.as_chunks_mut::<4>().0.chunks_mut(self.size.x as usize);
        for (row, pasted) in rows.skip(at.y as usize).zip(part.rows()) {
            row[at.x as usize..][..pasted.len()].copy_from_slice(pasted);
        }
    }

    /// Returns the bounding box of the pixels that differ between two pictures of equal size.
    pub fn difference(&self, other: &Picture) -> Option<Rect> {
        let rows = self.rows().zip(other.rows()).zip(0..).filter(|((one, other), _)| one != other);
        let spans = rows.filter_map(|((one, other), y)| {
            let mut columns = (0..one.len()).filter(|&x| one[x][..3] != other[x][..3]);
            let first = columns.next()?;
            let last = columns.next_back().unwrap_or(first);
            Some(Rect { x: first as i32, y, width: (last - first + 1) as i32, height: 1 })
        });
        spans.reduce(Rect::union)
    }

    pub fn encode(&self, format: ImageFormat, quality: Option<u8>) -> anyhow::Result<Vec<u8>> {
        let width = self.size.x as u16;
        let height = self.size.y as u16;
        let mut bytes = Vec::new();
        match format {
            ImageFormat::Jpeg => {
                bytes =
                    super::jpeg::encode(&self.pixels, self.size, quality.unwrap_or(JPEG_QUALITY))?
            }
            ImageFormat::Png => {
                let mut encoder = png::Encoder::new(&mut bytes, width.into(), height.into());
                encoder.set_color(png::ColorType::Rgb);
                let pixels = self.pixels.as_chunks::<4>().0.iter();
                let rgb: Vec<u8> =
                    pixels.flat_map(|&[blue, green, red, _]| [red, green, blue]).collect();
                encoder.write_header()?.write_image_data(&rgb)?;
            }
        }
        Ok(bytes)
    }
}
