//! Defaults for systems that need no permissions up front and have no main-thread-only calls.

use hidapi::{HidApi, HidResult};

use super::Permission;

pub fn with_main_loop<T>(work: impl FnOnce() -> T) -> T {
    work()
}

pub fn hid_api() -> HidResult<HidApi> {
    HidApi::new()
}

pub fn permissions() -> Vec<Permission> {
    Vec::new()
}

pub fn ask_for_permissions() {}
