//! Accessibility (AX) queries to an app. Each has a timeout, and any thread may make them.

use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::time::Duration;

use objc2_application_services::{AXError, AXUIElement, AXValue, AXValueType};
use objc2_core_foundation::{CFBoolean, CFRetained, CFString};

use super::cf_values::{CfValue, CfValueExt};
use super::permissions::MacPermission;
use crate::geometry::{Point, Rect};
use crate::platform::WindowId;

const REPLY_TIMEOUT: Duration = Duration::from_millis(300);
/// The system-wide element's timeout is also the default for every other element, including those
/// in a tree of controls.
const SYSTEM_WIDE_TIMEOUT: Duration = Duration::from_secs(2);

#[link(name = "ApplicationServices", kind = "framework")]
unsafe extern "C" {
    /// A private API, and the only way to match an element to the window server's list.
    fn _AXUIElementGetWindow(element: *const c_void, id: *mut u32) -> i32;
}

pub struct NoResponse;

pub type AxResult<T> = Result<T, NoResponse>;

pub struct AxElement(CFRetained<AXUIElement>);

impl AxElement {
    /// Fails without the Accessibility permission, since a query might then show a prompt.
    pub fn app(pid: u32) -> AxResult<AxElement> {
        let pid = i32::try_from(pid).ok().filter(|_| MacPermission::Accessibility.is_granted());
        // SAFETY: any pid is valid. Queries to a process that has quit just fail.
        Ok(AxElement(unsafe { AXUIElement::new_application(pid.ok_or(NoResponse)?) })
            .with_timeout(REPLY_TIMEOUT))
    }

    pub fn system() -> Option<AxElement> {
        // SAFETY: it takes no arguments.
        let make = || {
            AxElement(unsafe { AXUIElement::new_system_wide() }).with_timeout(SYSTEM_WIDE_TIMEOUT)
        };
        MacPermission::Accessibility.is_granted().then(make)
    }

    fn from_value(value: CfValue) -> Option<AxElement> {
        Some(AxElement(value.downcast::<AXUIElement>().ok()?).with_timeout(REPLY_TIMEOUT))
    }

    pub fn with_timeout(self, limit: Duration) -> AxElement {
        // SAFETY: the element is valid, and the limit is not negative.
        unsafe { self.0.set_messaging_timeout(limit.as_secs_f32()) };
        self
    }

    fn get(&self, name: &'static str) -> AxResult<Option<CfValue>> {
        let name = CFString::from_static_str(name);
        let mut value = ptr::null();
        // SAFETY: `value` has room for one pointer.
        match unsafe { self.0.copy_attribute_value(&name, NonNull::from(&mut value)) } {
            AXError::CannotComplete | AXError::APIDisabled => Err(NoResponse),
            // SAFETY: we own the copied value.
            AXError::Success => {
                Ok(NonNull::new(value.cast_mut()).map(|it| unsafe { CFRetained::from_raw(it) }))
            }
            _ => Ok(None),
        }
    }

    pub fn text(&self, name: &'static str) -> AxResult<String> {
        Ok(self.get(name)?.and_then(|value| value.text()).unwrap_or_default())
    }

    pub fn is_true(&self, name: &'static str) -> AxResult<bool> {
        Ok(self.get(name)?.and_then(|value| value.boolean()) == Some(true))
    }

    pub fn element(&self, name: &'static str) -> AxResult<Option<AxElement>> {
        Ok(self.get(name)?.and_then(AxElement::from_value))
    }

    pub fn elements(&self, name: &'static str) -> AxResult<Vec<AxElement>> {
        Ok(self
            .get(name)?
            .iter()
            .flat_map(|value| value.items())
            .filter_map(AxElement::from_value)
            .collect())
    }

    /// Returns whether the app accepted the value.
    pub fn set(&self, name: &'static str, on: bool) -> bool {
        let name = CFString::from_static_str(name);
        // SAFETY: the app checks the value's type.
        unsafe { self.0.set_attribute_value(&name, CFBoolean::new(on)) == AXError::Success }
    }

    /// Returns whether the app accepted both the position and the size.
    pub fn set_frame(&self, area: Rect) -> bool {
        let parts = [
            ("AXPosition", AXValueType::CGPoint, area.start()),
            ("AXSize", AXValueType::CGSize, area.size()),
        ];
        parts.into_iter().all(|(name, kind, pair)| {
            let mut pair = [f64::from(pair.x), f64::from(pair.y)];
            let name = CFString::from_static_str(name);
            // SAFETY: a CGPoint and a CGSize are each two doubles, which the call copies.
            unsafe {
                AXValue::new(kind, NonNull::from(&mut pair).cast()).is_some_and(|value| {
                    self.0.set_attribute_value(&name, &value) == AXError::Success
                })
            }
        })
    }

    pub fn press(&self) -> bool {
        // SAFETY: an element that lacks the action refuses it.
        unsafe { self.0.perform_action(&CFString::from_static_str("AXPress")) == AXError::Success }
    }

    pub fn raise(&self) {
        // SAFETY: an element that lacks the action refuses it.
        unsafe { self.0.perform_action(&CFString::from_static_str("AXRaise")) };
    }

    pub fn element_at(&self, point: Point) -> Option<AxElement> {
        let x = point.x as f32;
        let y = point.y as f32;
        let mut found = ptr::null();
        // SAFETY: `found` has room for one pointer, and we own the element copied there.
        unsafe {
            let error = self.0.copy_element_at_position(x, y, NonNull::from(&mut found));
            let found = NonNull::new(found.cast_mut()).filter(|_| error == AXError::Success)?;
            Some(AxElement(CFRetained::from_raw(found)))
        }
    }

    pub fn pid(&self) -> Option<u32> {
        let mut pid = -1;
        // SAFETY: `pid` is a valid out pointer. A failure leaves it negative.
        unsafe { self.0.pid(NonNull::from(&mut pid)) };
        pid.try_into().ok()
    }

    pub fn window_id(&self) -> Option<WindowId> {
        let element = CFRetained::as_ptr(&self.0).as_ptr();
        let mut id = 0;
        // SAFETY: the element is valid, and `id` is a valid out pointer.
        let error = unsafe { _AXUIElementGetWindow(element.cast_const().cast(), &mut id) };
        (error == 0 && id != 0).then_some(id.into())
    }
}
