//! Finds the real app behind a Store app's frame or a hung app's ghost window.

use windows::Win32::Foundation::HWND;
use windows::Win32::Storage::EnhancedStorage::PKEY_AppUserModel_ID;
use windows::Win32::System::LibraryLoader::{GetModuleHandleW, GetProcAddress};
use windows::Win32::UI::Shell::PropertiesSystem::{IPropertyStore, SHGetPropertyStoreForWindow};
use windows::Win32::UI::WindowsAndMessaging::{FindWindowExW, GetClassNameW};
use windows::core::{s, w};

use super::rules::processes::package_name;
use super::wide::from_wide;

/// The class of the frames that one system process draws around all Store apps.
pub const STORE_FRAME_CLASS: &str = "ApplicationFrameWindow";

pub fn class_of(window: HWND) -> String {
    let mut class = [0; 256];
    // SAFETY: it takes any handle, and knows the buffer's size.
    unsafe { GetClassNameW(window, &mut class) };
    from_wide(&class)
}

/// The Store app's own window, which is detached from the frame while minimized.
pub fn hosted_window(frame: HWND) -> Option<HWND> {
    // SAFETY: it takes any handle.
    unsafe { FindWindowExW(Some(frame), None, w!("Windows.UI.Core.CoreWindow"), None) }.ok()
}

/// The package name from the frame's taskbar id, which a minimized frame still has.
pub fn frame_package_name(frame: HWND) -> Option<String> {
    // SAFETY: it takes any handle, and the key is a constant.
    let id = unsafe {
        SHGetPropertyStoreForWindow::<IPropertyStore>(frame).ok()?.GetValue(&PKEY_AppUserModel_ID)
    };
    Some(package_name(&id.ok()?.to_string()).to_owned()).filter(|name| !name.is_empty())
}

/// If `window` is a ghost (a frozen image of a hung window), the hung window.
pub fn hung_window_of_ghost(window: HWND) -> Option<HWND> {
    type HungWindowFn = unsafe extern "system" fn(HWND) -> HWND;
    (class_of(window) == "Ghost").then_some(())?;
    // SAFETY: that is its signature, and user32 stays loaded. No header has it, so it is looked up.
    let hung = unsafe {
        let user32 = GetModuleHandleW(w!("user32.dll")).ok()?;
        let found = GetProcAddress(user32, s!("HungWindowFromGhostWindow"))?;
        std::mem::transmute::<unsafe extern "system" fn() -> isize, HungWindowFn>(found)(window)
    };
    (!hung.is_invalid()).then_some(hung)
}
