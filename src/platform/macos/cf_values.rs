//! Reads Core Foundation values, checking the type of each.

use objc2_core_foundation::{
    CFArray, CFBoolean, CFDictionary, CFNumber, CFRetained, CFString, CFType, CGPoint, CGRect,
    CGSize,
};

use super::rules::pointer::round_rect;
use crate::geometry::{Point, Rect};

pub type CfValue = CFRetained<CFType>;

pub trait CfValueExt {
    fn text(&self) -> Option<String>;
    fn number(&self) -> Option<f64>;
    fn boolean(&self) -> Option<bool>;
    fn items(&self) -> Vec<CfValue>;
    fn entry(&self, key: &'static str) -> Option<CfValue>;
}

impl CfValueExt for CFType {
    fn text(&self) -> Option<String> {
        self.downcast_ref::<CFString>().map(CFString::to_string)
    }

    fn number(&self) -> Option<f64> {
        self.downcast_ref::<CFNumber>()?.as_f64()
    }

    fn boolean(&self) -> Option<bool> {
        let boolean = self.downcast_ref::<CFBoolean>().map(CFBoolean::as_bool);
        boolean.or_else(|| Some(self.number()? != 0.0))
    }

    fn items(&self) -> Vec<CfValue> {
        let Some(array) = self.downcast_ref::<CFArray>() else { return Vec::new() };
        // SAFETY: window lists and accessibility values hold only Core Foundation objects.
        unsafe { array.cast_unchecked::<CFType>() }.to_vec()
    }

    fn entry(&self, key: &'static str) -> Option<CfValue> {
        let dictionary = self.downcast_ref::<CFDictionary>()?;
        // SAFETY: the dictionaries that we are given are property lists.
        let dictionary = unsafe { dictionary.cast_unchecked::<CFString, CFType>() };
        dictionary.get(&CFString::from_static_str(key))
    }
}

// Quartz counts in points from the top left of the main display, as we do.

pub fn to_quartz(point: Point) -> CGPoint {
    CGPoint::new(point.x.into(), point.y.into())
}

pub fn area_to_quartz(area: Rect) -> CGRect {
    CGRect::new(to_quartz(area.start()), CGSize::new(area.width.into(), area.height.into()))
}

pub fn area_from_quartz(CGRect { origin, size }: CGRect) -> Rect {
    round_rect([origin.x, origin.y, size.width, size.height])
}
