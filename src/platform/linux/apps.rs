//! What apps need to be started with, and what `/proc` says of a process.

use rustix::process::{Pid, getpgid};

/// Without these, browsers, Electron and Qt show no controls unless a screen reader is running.
pub const ACCESSIBLE_ENVIRONMENT: [(&str, &str); 4] = [
    ("ACCESSIBILITY_ENABLED", "1"),
    ("GNOME_ACCESSIBILITY", "1"),
    ("QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "1"),
    ("NO_AT_BRIDGE", "0"),
];

pub fn is_in_group(pid: u32, leader: u32) -> bool {
    let [pid, leader] = [pid, leader].map(|id| Pid::from_raw(id as i32));
    pid.is_some() && getpgid(pid).ok() == leader
}

pub fn executable_of(pid: u32) -> Option<String> {
    Some(std::fs::read_link(format!("/proc/{pid}/exe")).ok()?.to_string_lossy().into_owned())
}

/// With the kernel's letter for its state.
fn name_of(pid: u32) -> Option<(String, char)> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let (name, rest) = stat.split_once('(')?.1.rsplit_once(") ")?;
    Some((name.to_owned(), rest.chars().next()?))
}

/// The kernel keeps the first 15 bytes of each, and lists one that has ended until it is reaped.
pub fn program_names() -> std::io::Result<Vec<String>> {
    let entries = std::fs::read_dir("/proc")?.flatten();
    let all = entries.filter_map(|it| name_of(it.file_name().to_str()?.parse().ok()?));
    Ok(all.filter(|&(_, state)| state != 'Z').map(|(name, _)| name).collect())
}

/// By a signal or a debugger.
pub fn is_stopped(pid: u32) -> bool {
    name_of(pid).is_some_and(|(_, state)| state == 'T')
}

/// Whether it waits for input: a thread is in `poll`, and none runs, sleeps or is stopped.
pub fn is_idle(pid: u32) -> bool {
    let threads = std::fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let waits: Vec<String> =
        threads.filter_map(|it| std::fs::read_to_string(it.path().join("wchan")).ok()).collect();
    let any_in = |calls: &[&str]| waits.iter().any(|it| calls.iter().any(|call| it.contains(call)));
    any_in(&["poll", "select"])
        && !any_in(&["nanosleep", "signal", "stop", "write"])
        && !waits.iter().any(|wait| wait == "0")
}
