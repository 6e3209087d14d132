//! Finds the foreground window, the window at a point, and a window's process.

use windows::Win32::Foundation::{HWND, POINT};
use windows::Win32::UI::WindowsAndMessaging::{
    GA_ROOT, GetAncestor, GetForegroundWindow, GetWindowThreadProcessId, WindowFromPoint,
};

use super::process;
use super::rules::processes::stem;
use crate::geometry::Point;

pub fn front() -> HWND {
    // SAFETY: it takes no arguments.
    unsafe { GetForegroundWindow() }
}

pub fn is_in_front(program: &str) -> bool {
    let executable = pid_of(front()).and_then(process::executable);
    executable.is_some_and(|path| stem(&path).eq_ignore_ascii_case(program))
}

pub fn top_at(Point { x, y }: Point) -> HWND {
    // SAFETY: both take any value.
    unsafe { GetAncestor(WindowFromPoint(POINT { x, y }), GA_ROOT) }
}

pub fn pid_of(window: HWND) -> Option<u32> {
    let mut pid = 0;
    // SAFETY: for a closed window, `pid` is left unchanged.
    unsafe { GetWindowThreadProcessId(window, Some(&mut pid)) };
    (pid != 0).then_some(pid)
}
