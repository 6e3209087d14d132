//! Draws two squares at known positions, to calibrate a vision model's coordinates.

use super::picture::Picture;
use crate::api::Marker;
use crate::geometry::{Point, Rect};
use crate::platform::{InputError, InputResult};

const MARGIN: i32 = 6;
const YELLOW: [u8; 3] = [255, 230, 0];
const RED: [u8; 3] = [220, 20, 20];
const WHITE: [u8; 3] = [255; 3];

pub fn draw(picture: &mut Picture) -> InputResult<Vec<Marker>> {
    let size = (picture.size.x.min(picture.size.y) * 45 / 1000).clamp(28, 72);
    let rim = size * 18 / 100;
    let dot_size = size * 34 / 100;
    let both = |length| Point::new(length, length);
    let square = |at: Point, side| Rect { x: at.x, y: at.y, width: side, height: side };
    let first = both(MARGIN);
    let last = picture.size - both(MARGIN + size);
    if last.x.min(last.y) < first.x + size {
        let least = 2 * (MARGIN + size);
        return Err(InputError::Refused(format!(
            "markers need a picture of at least {least} pixels each way; take a larger one, or none"
        )));
    }
    let draw = |(id, at): (&'static str, Point)| {
        picture.fill(square(at, size), YELLOW);
        picture.fill(square(at, size).inflate(-rim), RED);
        picture.fill(square(at + both((size - dot_size) / 2), dot_size), WHITE);
        let center = [at.x, at.y].map(|start| f64::from(start) + f64::from(size) / 2.0);
        Marker { id: id.to_owned(), center, size, dot_size }
    };
    Ok([("tl", first), ("br", last)].map(draw).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blank(width: i32, height: i32) -> Picture {
        Picture { size: Point::new(width, height), pixels: vec![0; (width * height * 4) as usize] }
    }

    #[test]
    fn markers_sit_where_they_are_said_to() {
        let mut picture = blank(1600, 900);
        let markers = draw(&mut picture).unwrap();
        assert_eq!((markers[0].size, markers[0].dot_size), (40, 13));
        assert_eq!([markers[0].center, markers[1].center], [[26.0, 26.0], [1574.0, 874.0]]);
        let bgr = |x: usize, y: usize| &picture.pixels[(y * 1600 + x) * 4..][..3];
        assert_eq!(
            [bgr(1574, 874), bgr(15, 15), bgr(6, 6), bgr(5, 5)],
            [WHITE, [20, 20, 220], [0, 230, 255], [0; 3]]
        );
    }

    #[test]
    fn a_picture_too_small_to_tell_them_apart_is_refused() {
        assert!(draw(&mut blank(400, 40)).is_err());
    }
}
