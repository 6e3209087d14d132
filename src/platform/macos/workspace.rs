//! The running apps, as AppKit tracks them on the main thread.

use std::ffi::c_void;
use std::ptr::{NonNull, null_mut};
use std::sync::{Condvar, Mutex, Once, PoisonError};
use std::time::Duration;

use block2::RcBlock;
use objc2::rc::autoreleasepool;
use objc2_app_kit::{
    NSApplicationActivationPolicy, NSWorkspace, NSWorkspaceDidActivateApplicationNotification,
};
use objc2_core_graphics::{CGDisplayChangeSummaryFlags, CGDisplayRegisterReconfigurationCallback};
use objc2_foundation::NSNotification;

use super::main_loop::{is_running, on_main};

/// How often an app has come to the front.
static ACTIVATIONS: Mutex<u64> = Mutex::new(0);
static ACTIVATED: Condvar = Condvar::new();

pub fn start_observing() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| _ = on_main(observe));
}

extern "C-unwind" fn ignore_display_change(
    _display: u32,
    _: CGDisplayChangeSummaryFlags,
    _: *mut c_void,
) {
}

fn observe() {
    // Without a registered callback, the list of monitors is never updated.
    unsafe { CGDisplayRegisterReconfigurationCallback(Some(ignore_display_change), null_mut()) };
    let count = RcBlock::new(|_: NonNull<NSNotification>| {
        *ACTIVATIONS.lock().unwrap_or_else(PoisonError::into_inner) += 1;
        ACTIVATED.notify_all();
    });
    let centre = NSWorkspace::sharedWorkspace().notificationCenter();
    // SAFETY: the name is a constant of the framework, and the block may run on any thread.
    let observer = unsafe {
        let name = NSWorkspaceDidActivateApplicationNotification;
        centre.addObserverForName_object_queue_usingBlock(Some(name), None, None, &count)
    };
    // The observer stays registered for the life of the process.
    std::mem::forget(observer);
}

/// Waits until the activation count differs from `known`, and returns it.
pub fn wait_for_activation(known: u64, within: Duration) -> u64 {
    let count = ACTIVATIONS.lock().unwrap_or_else(PoisonError::into_inner);
    let waited = ACTIVATED.wait_timeout_while(count, within, |count| *count == known);
    *waited.unwrap_or_else(PoisonError::into_inner).0
}

/// The app that owns the menu bar. `None` without the main loop, since it would be stale.
pub fn active_app() -> Option<u32> {
    let ask = || Some(NSWorkspace::sharedWorkspace().frontmostApplication()?.processIdentifier());
    autoreleasepool(|_| is_running().then(ask))??.try_into().ok()
}

pub fn dock_apps() -> Vec<u32> {
    autoreleasepool(|_| {
        let all = NSWorkspace::sharedWorkspace().runningApplications().to_vec().into_iter();
        all.filter(|app| app.activationPolicy() == NSApplicationActivationPolicy::Regular)
            .filter_map(|app| app.processIdentifier().try_into().ok())
            .collect()
    })
}
