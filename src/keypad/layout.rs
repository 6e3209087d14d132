//! Where a pad's controls sit, for drawing it.

use crate::api::{KeyPlace, KeyPosition, PadLayout};

impl PadLayout {
    /// The keys in rows, and the wheels in a row below them.
    pub fn grid(keys: Vec<String>, wheels: usize, columns: usize) -> PadLayout {
        let columns = columns.min(keys.len()).max(1);
        let square = |x: usize, y: usize, side: usize| KeyPosition {
            x: x as f64,
            y: y as f64,
            w: side as f64,
            h: side as f64,
        };
        let rows = keys.len().div_ceil(columns);
        let side = if wheels == 1 { 3 } else { 1 };
        let key = |(at, name)| KeyPlace {
            name,
            place: square(at % columns, at / columns, 1),
            round: false,
        };
        PadLayout {
            width: columns.max(wheels * side) as f64,
            height: (rows + wheels.min(1) * side) as f64,
            wheels: (0..wheels).map(|at| square(at, rows, side)).collect(),
            keys: keys.into_iter().enumerate().map(key).collect(),
        }
    }
}
