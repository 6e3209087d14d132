//! Finds the foreground window, the window at a point, and a window's process.

use windows::Win32::Foundation::{HWND, POINT};
use windows::Win32::UI::WindowsAndMessaging::{
    GA_ROOT, GetAncestor, GetForegroundWindow, GetWindowThreadProcessId, WindowFromPoint,
};

use super::process;
use super::rules::processes::executable_stem;
use crate::geometry::Point;

pub fn foreground_window() -> HWND {
    // SAFETY: it takes no arguments.
    unsafe { GetForegroundWindow() }
}

pub fn is_foreground_program(program: &str) -> bool {
    let executable = pid_of(foreground_window()).and_then(process::executable);
    executable.is_some_and(|path| executable_stem(&path).eq_ignore_ascii_case(program))
}

pub fn top_level_window_at(Point { x, y }: Point) -> HWND {
    // SAFETY: both take any value.
    unsafe { GetAncestor(WindowFromPoint(POINT { x, y }), GA_ROOT) }
}

pub fn pid_of(window: HWND) -> Option<u32> {
    let mut pid = 0;
    // SAFETY: for a closed window, `pid` is left unchanged.
    unsafe { GetWindowThreadProcessId(window, Some(&mut pid)) };
    (pid != 0).then_some(pid)
}
