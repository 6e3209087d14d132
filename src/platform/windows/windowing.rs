//! The top-level windows, and operations on them.

use std::ffi::c_void;
use std::time::{Duration, Instant};

use windows::Win32::Foundation::{
    ERROR_SUCCESS, ERROR_TIMEOUT, GetLastError, HWND, LPARAM, RECT, SetLastError, WPARAM,
};
use windows::Win32::Graphics::Dwm::{
    DWMWA_CLOAKED, DWMWA_EXTENDED_FRAME_BOUNDS, DWMWINDOWATTRIBUTE, DwmGetWindowAttribute,
};
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::BOOL;

use super::lookup::{front, is_in_front, pid_of, top_at};
use super::proxy_windows::{STORE_FRAME, class_of, framed_by, hung_behind, package_in};
use super::rules::desktop::{WindowStyle, packed};
use super::rules::processes::stem;
use super::screen::{WindowsScreen, rect};
use super::wide::from_wide;
use super::{covered, hooks, injector, process};
use crate::geometry::{Point, Rect};
use crate::platform::windowing::note_menus;
use crate::platform::{InputResult, Kind, Window, WindowId, Windows};

const HIT_TEST_TIMEOUT: Duration = Duration::from_millis(120);
const MIN_PING_TIMEOUT: Duration = Duration::from_millis(100);

fn handle(window: WindowId) -> HWND {
    HWND(window as *mut c_void)
}

fn id(window: HWND) -> WindowId {
    window.0 as WindowId
}

fn attribute<T: Default>(window: HWND, which: DWMWINDOWATTRIBUTE) -> Option<T> {
    let mut value = T::default();
    // SAFETY: it writes no more than the given size.
    unsafe { DwmGetWindowAttribute(window, which, (&raw mut value).cast(), size_of::<T>() as u32) }
        .ok()?;
    Some(value)
}

/// `None` for a window that is not on this desktop, or has closed.
fn describe(window: HWND) -> Option<Window> {
    let mut info = WINDOWINFO { cbSize: size_of::<WINDOWINFO>() as u32, ..<_>::default() };
    let mut title = [0; 1024];
    // SAFETY: each call takes any handle and knows its buffer's size. None waits for the app.
    let owner = unsafe {
        GetWindowInfo(window, &mut info).ok().filter(|()| info.dwStyle.contains(WS_VISIBLE))?;
        InternalGetWindowText(window, &mut title);
        GetWindow(window, GW_OWNER).ok()
    };
    // The window's own rectangle includes an invisible border.
    let area =
        rect(attribute::<RECT>(window, DWMWA_EXTENDED_FRAME_BOUNDS).unwrap_or(info.rcWindow));
    if area.size().reach() <= 1 || attribute(window, DWMWA_CLOAKED).unwrap_or(0_u32) != 0 {
        return None;
    }
    let class = class_of(window);
    let title = from_wide(&title);
    let style = info.dwStyle.0;
    let extended_style = info.dwExStyle.0;
    let kind = WindowStyle {
        class: &class,
        has_title: !title.is_empty(),
        has_owner: owner.is_some(),
        style,
        extended_style,
    }
    .kind()?;
    // SAFETY: it takes any handle.
    let is_disabled =
        |owner| unsafe { GetWindowLongW(owner, GWL_STYLE) } as u32 & WS_DISABLED.0 != 0;
    let real = hung_behind(window).unwrap_or(window);
    let is_minimized = info.dwStyle.contains(WS_MINIMIZE);
    let pid = pid_of(real);
    let is_hosted = class_of(real) == STORE_FRAME;
    let own_pid = framed_by(real).and_then(pid_of).or(pid);
    let executable = own_pid.and_then(process::executable);
    Some(Window {
        id: id(window),
        kind,
        title,
        app: own_pid
            .and_then(process::package_of)
            .or_else(|| is_hosted.then(|| package_in(real))?)
            .unwrap_or_else(|| stem(executable.as_deref().unwrap_or_default()).to_owned()),
        pid,
        executable,
        area,
        content: rect(info.rcClient).overlap(area).unwrap_or(area),
        is_shown: !is_minimized,
        is_minimized,
        is_modal: kind == Kind::Dialog && owner.is_some_and(is_disabled),
        owner: owner.map(id),
        has_focus: window == front(),
        is_elevated: pid.is_some_and(process::has_higher_integrity),
        is_hosted,
        ..Window::default()
    })
}

unsafe extern "system" fn collect_window(window: HWND, all: LPARAM) -> BOOL {
    // SAFETY: `all` points to the list in `windows`.
    unsafe { (*(all.0 as *mut Vec<HWND>)).push(window) };
    true.into()
}

/// Sends a message and returns the reply. The error is true if the app is hung or timed out.
fn send_message(
    window: WindowId,
    message: u32,
    detail: isize,
    within: Duration,
) -> Result<usize, bool> {
    if hung_behind(handle(window)).is_some() {
        return Err(true);
    }
    let mut answer = 0;
    let limit = within.as_millis() as u32;
    // SAFETY: neither message carries a pointer.
    unsafe {
        SetLastError(ERROR_SUCCESS);
        let sent = SendMessageTimeoutW(
            handle(window),
            message,
            WPARAM(0),
            LPARAM(detail),
            SMTO_ABORTIFHUNG,
            limit,
            Some(&mut answer),
        );
        if sent.0 != 0 {
            Ok(answer)
        } else {
            Err(GetLastError() == ERROR_TIMEOUT || IsHungAppWindow(handle(window)).as_bool())
        }
    }
}

impl Windows for WindowsScreen {
    fn windows(&mut self) -> InputResult<Vec<Window>> {
        let mut all = Vec::<HWND>::new();
        // SAFETY: the list outlives the call, and nothing else uses it meanwhile.
        _ = unsafe { EnumWindows(Some(collect_window), LPARAM(&raw mut all as isize)) };
        let mut windows: Vec<Window> = all.into_iter().filter_map(describe).collect();
        note_menus(&mut windows);
        Ok(windows)
    }

    fn window_at(&mut self, point: Point) -> InputResult<Option<WindowId>> {
        Ok(Some(id(top_at(point))).filter(|&id| id != 0))
    }

    fn is_title_bar(&mut self, window: WindowId, point: Point) -> InputResult<Option<bool>> {
        let part = send_message(window, WM_NCHITTEST, packed(point), HIT_TEST_TIMEOUT);
        Ok(part.ok().map(|part| part == HTCAPTION as usize && id(top_at(point)) == window))
    }

    fn focus_mark(&mut self) -> InputResult<u64> {
        Ok(id(front()))
    }

    fn responding(&mut self, all: &[&Window], within: Duration) -> InputResult<Vec<Option<bool>>> {
        let began = Instant::now();
        let answers = all.iter().map(|window| {
            let left = within.saturating_sub(began.elapsed()).max(MIN_PING_TIMEOUT);
            send_message(window.id, WM_NULL, 0, left)
                .map_or_else(|is_late| is_late.then_some(false), |_| Some(true))
        });
        Ok(answers.collect())
    }

    fn activate(&mut self, window: WindowId) -> InputResult {
        let window = handle(window);
        // SAFETY: each takes any handle.
        unsafe {
            if IsIconic(window).as_bool() {
                _ = ShowWindowAsync(window, SW_RESTORE);
            }
            if !SetForegroundWindow(window).as_bool() {
                injector::claim_last_input();
                _ = SetForegroundWindow(window);
            }
            // Focusing does not raise a window that already has the focus.
            let how = SWP_NOMOVE | SWP_NOSIZE | SWP_NOACTIVATE | SWP_ASYNCWINDOWPOS;
            _ = SetWindowPos(window, Some(HWND_TOP), 0, 0, 0, 0, how);
        }
        Ok(())
    }

    fn capture_covered(&mut self, window: &Window, _hidden: &[Rect]) -> InputResult<Vec<u8>> {
        covered::capture(handle(window.id), window.area)
    }

    fn await_change(&mut self, within: Duration) -> InputResult<bool> {
        Ok(hooks::wait_for_foreground(within))
    }

    /// The lock screen that comes before the sign-in page is an ordinary window.
    fn shows_lock(&mut self) -> InputResult<bool> {
        Ok(is_in_front("LockApp"))
    }
}
