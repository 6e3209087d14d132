//! Hooks for Escape and for foreground window changes. A hook is called on the thread that
//! installed it, while that thread waits for messages.

use std::cell::Cell;
use std::time::{Duration, Instant};

use windows::Win32::Foundation::{HWND, LPARAM, LRESULT, WPARAM};
use windows::Win32::System::LibraryLoader::GetModuleHandleW;
use windows::Win32::UI::Accessibility::{HWINEVENTHOOK, SetWinEventHook, UnhookWinEvent};
use windows::Win32::UI::Input::KeyboardAndMouse::VK_ESCAPE;
use windows::Win32::UI::WindowsAndMessaging::*;

use crate::platform::{EscapeListener, InputError, InputResult};

/// Windows silently removes a hook that was slow even once.
const REINSTALL_INTERVAL: Duration = Duration::from_secs(20);

thread_local! {
    /// Events not yet consumed. Thread-local, because a hook gets no user data.
    static PENDING: Cell<usize> = const { Cell::new(0) };
}

/// Pumps messages, and returns whether one of this thread's hooks fired in that time.
fn pump_messages(within: Duration) -> bool {
    let began = Instant::now();
    let mut message = MSG::default();
    while PENDING.get() == 0
        && let Some(left) = within.checked_sub(began.elapsed())
    {
        // SAFETY: the message outlives the calls. This thread has no window to hand it to.
        unsafe {
            MsgWaitForMultipleObjects(None, false, left.as_millis() as u32 + 1, QS_ALLINPUT);
            while PeekMessageW(&mut message, None, 0, 0, PM_REMOVE).as_bool() {}
        }
    }
    PENDING.replace(PENDING.get().saturating_sub(1)) > 0
}

unsafe extern "system" fn on_foreground(
    _: HWINEVENTHOOK,
    _: u32,
    _: HWND,
    _: i32,
    _: i32,
    _: u32,
    _: u32,
) {
    PENDING.set(1);
}

pub fn wait_for_foreground(within: Duration) -> bool {
    let event = EVENT_SYSTEM_FOREGROUND;
    // SAFETY: the hook is set and removed on one thread. Without it, this only waits.
    unsafe {
        let hook =
            SetWinEventHook(event, event, None, Some(on_foreground), 0, 0, WINEVENT_OUTOFCONTEXT);
        let has_changed = pump_messages(within);
        _ = UnhookWinEvent(hook);
        has_changed
    }
}

unsafe extern "system" fn on_key(code: i32, message: WPARAM, key: LPARAM) -> LRESULT {
    let is_press =
        code == HC_ACTION as i32 && matches!(message.0 as u32, WM_KEYDOWN | WM_SYSKEYDOWN);
    // SAFETY: for a press, `key` points to this struct. The key goes on to its window.
    unsafe {
        if is_press && (*(key.0 as *const KBDLLHOOKSTRUCT)).vkCode == u32::from(VK_ESCAPE.0) {
            PENDING.set(PENDING.get() + 1);
        }
        CallNextHookEx(None, code, message, key)
    }
}

fn install_keyboard_hook() -> InputResult<HHOOK> {
    // SAFETY: the procedure is in this program, and so lives as long as the hook.
    let hook = unsafe {
        GetModuleHandleW(None)
            .and_then(|it| SetWindowsHookExW(WH_KEYBOARD_LL, Some(on_key), Some(it.into()), 0))
    };
    hook.map_err(|error| {
        InputError::Unavailable(format!("the keyboard hook cannot be installed: {error}"))
    })
}

/// Every keystroke on the system waits for the hook's thread, so that thread does nothing else.
pub fn watch_escape() -> InputResult<EscapeListener> {
    let (sender, escapes) = std::sync::mpsc::sync_channel(16);
    let run_hook = move || {
        let mut hook = install_keyboard_hook();
        _ = sender.send(hook.clone().map(drop));
        while let Ok(old) = hook {
            let is_wanted = !pump_messages(REINSTALL_INTERVAL)
                || !matches!(
                    sender.try_send(Ok(())),
                    Err(std::sync::mpsc::TrySendError::Disconnected(_))
                );
            // SAFETY: it was set on this thread, and is removed once.
            _ = unsafe { UnhookWindowsHookEx(old) };
            hook = if is_wanted { install_keyboard_hook() } else { return };
        }
    };
    let ended = || InputError::ConnectionLost("the keyboard hook has stopped".to_owned());
    std::thread::Builder::new()
        .name("keyboard hook".into())
        .spawn(run_hook)
        .map_err(|_| ended())?;
    let next = move || escapes.recv().unwrap_or_else(|_| Err(ended()));
    next().map(|()| Box::new(next) as EscapeListener)
}
