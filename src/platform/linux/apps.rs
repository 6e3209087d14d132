//! The environment that apps are launched with, and process information from `/proc`.

use crate::platform::RunningProcess;

/// Without these, browsers, Electron and Qt show no controls unless a screen reader is running.
pub const ACCESSIBILITY_ENV: [(&str, &str); 5] = [
    ("ACCESSIBILITY_ENABLED", "1"),
    ("GNOME_ACCESSIBILITY", "1"),
    ("QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "1"),
    ("NO_AT_BRIDGE", "0"),
    // For GTK 2, as in GIMP 2. Unlike GTK_MODULES, this leaves the session's own modules alone.
    ("GTK2_MODULES", "gail:atk-bridge"),
];

pub fn is_in_process_group(pid: u32, leader: u32) -> bool {
    // `getpgid` cannot report a group that was created outside our container.
    process_stat(pid).is_some_and(|status| status.group == leader)
}

pub fn executable_of(pid: u32) -> Option<String> {
    Some(std::fs::read_link(format!("/proc/{pid}/exe")).ok()?.to_string_lossy().into_owned())
}

struct ProcessStat {
    name: String,
    /// The state letter in `/proc/PID/stat`, such as `Z` for a zombie.
    state: char,
    parent: u32,
    group: u32,
}

fn process_stat(pid: u32) -> Option<ProcessStat> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let (name, rest) = stat.split_once('(')?.1.rsplit_once(") ")?;
    let state = rest.chars().next()?;
    let parent = rest.split(' ').nth(1)?.parse().ok()?;
    let group = rest.split(' ').nth(2)?.parse().ok()?;
    Some(ProcessStat { name: name.to_owned(), state, parent, group })
}

pub fn running_process(pid: u32) -> Option<RunningProcess> {
    let ProcessStat { name, parent, .. } = process_stat(pid).filter(|it| it.state != 'Z')?;
    Some(RunningProcess { pid, parent, name })
}

/// Skips zombies. The kernel cuts names to 15 bytes.
pub fn running_processes() -> std::io::Result<impl Iterator<Item = RunningProcess>> {
    let entries = std::fs::read_dir("/proc")?.flatten();
    Ok(entries.filter_map(|it| running_process(it.file_name().to_str()?.parse().ok()?)))
}

pub fn running_program_names() -> std::io::Result<Vec<String>> {
    Ok(running_processes()?.map(|it| it.name).collect())
}

/// Whether the process is stopped by a signal or a debugger.
pub fn is_stopped(pid: u32) -> bool {
    process_stat(pid).is_some_and(|status| status.state == 'T')
}

/// Whether the process awaits input: a thread is in `poll`, and none runs, sleeps or is stopped.
pub fn is_idle(pid: u32) -> bool {
    let threads = std::fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let waits: Vec<String> =
        threads.filter_map(|it| std::fs::read_to_string(it.path().join("wchan")).ok()).collect();
    let any_in = |calls: &[&str]| waits.iter().any(|it| calls.iter().any(|call| it.contains(call)));
    any_in(&["poll", "select"])
        && !any_in(&["nanosleep", "signal", "stop", "write"])
        && !waits.iter().any(|wait| wait == "0")
}
