//! The three permissions. Only `ask_for_permissions` raises a prompt.

use std::ffi::c_void;

use objc2_application_services::{
    AXIsProcessTrusted, AXIsProcessTrustedWithOptions, kAXTrustedCheckOptionPrompt,
};
use objc2_core_foundation::{CFBoolean, CFDictionary, CFString};
use objc2_core_graphics::{
    CGPreflightListenEventAccess, CGPreflightScreenCaptureAccess, CGRequestListenEventAccess,
    CGRequestScreenCaptureAccess,
};

use super::apps::executable_of;
use super::rules::names;
use crate::platform::{InputError, InputResult, Permission};

#[derive(Clone, Copy)]
pub enum MacPermission {
    Accessibility,
    ScreenRecording,
    InputMonitoring,
}

impl MacPermission {
    pub fn is_granted(self) -> bool {
        match self {
            // SAFETY: it takes no arguments, and is thread-safe.
            Self::Accessibility => unsafe { AXIsProcessTrusted() },
            Self::ScreenRecording => CGPreflightScreenCaptureAccess(),
            Self::InputMonitoring => CGPreflightListenEventAccess(),
        }
    }

    /// Fails if it is not granted. System calls would then prompt, or silently do nothing.
    pub fn require(self) -> InputResult {
        if self.is_granted() {
            return Ok(());
        }
        let Permission { name, remedy, .. } = self.describe();
        Err(InputError::Unavailable(format!("the {name} permission is missing; {remedy}")))
    }

    fn describe(self) -> Permission {
        let (name, needed_for) = match self {
            Self::Accessibility => ("Accessibility", "keystrokes, clicks, focus and controls"),
            Self::ScreenRecording => ("Screen Recording", "screenshots and controls"),
            Self::InputMonitoring => ("Input Monitoring", "the keypad and the keyboard's Escape"),
        };
        let holder = responsible_process().and_then(executable_of);
        let holder = holder.or_else(|| executable_of(std::process::id()));
        let remedy = names::permission_remedy(name, holder.as_deref().unwrap_or("padhelm"));
        Permission { name, is_granted: Some(self.is_granted()), needed_for, remedy }
    }
}

/// The process whose permissions apply to us: the terminal, or under launchd this process.
fn responsible_process() -> Option<u32> {
    type ResponsiblePidFn = unsafe extern "C" fn(i32) -> i32;
    let name = c"responsibility_get_pid_responsible_for_pid";
    // SAFETY: where this private function exists, it maps a pid to a pid. Null becomes `None`.
    let pid = unsafe {
        let found = libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
        let ask = std::mem::transmute::<*mut c_void, Option<ResponsiblePidFn>>(found)?;
        ask(std::process::id() as i32)
    };
    pid.try_into().ok()
}

pub fn permissions() -> Vec<Permission> {
    let all = [
        MacPermission::Accessibility,
        MacPermission::ScreenRecording,
        MacPermission::InputMonitoring,
    ];
    all.map(MacPermission::describe).into()
}

/// Shows the prompts, without waiting for the user's answers.
pub fn ask_for_permissions() {
    // First, since a request for Accessibility keeps this prompt from showing.
    CGRequestListenEventAccess();
    CGRequestScreenCaptureAccess();
    // SAFETY: the key is a constant of the framework, and takes a boolean.
    unsafe {
        let keys = [kAXTrustedCheckOptionPrompt];
        let values = [CFBoolean::new(true)];
        let options = CFDictionary::<CFString, CFBoolean>::from_slices(&keys, &values);
        AXIsProcessTrustedWithOptions(Some(options.as_opaque()));
    }
}
