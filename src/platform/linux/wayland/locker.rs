//! Finds a running screen locker, since wlroots tells no other client about a lock.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::platform::os::apps::running_processes;

const LOCKERS: [&str; 4] = ["swaylock", "hyprlock", "gtklock", "waylock"];

pub fn is_locker_running() -> bool {
    running_processes().is_ok_and(|mut all| {
        all.any(|it| LOCKERS.contains(&it.name.as_str()) && may_share_our_compositor(it.pid))
    })
}

/// Another user's locker, or that of a nested compositor, does not lock our screen.
fn may_share_our_compositor(pid: u32) -> bool {
    let ours = socket_of(|name| Some(std::env::var_os(name)?.into()));
    let theirs = std::fs::read(format!("/proc/{pid}/environ")).ok().and_then(|environment| {
        socket_of(|name| {
            let mut entries = environment.split(|&byte| byte == 0);
            let value = entries.find_map(|it| it.strip_prefix(format!("{name}=").as_bytes()))?;
            Some(OsStr::from_bytes(value).into())
        })
    });
    match ours.zip(theirs) {
        Some((ours, theirs)) => ours == theirs,
        // A locker may hide its environment, and may run as root to check the password.
        None => std::fs::metadata(format!("/proc/{pid}"))
            .is_ok_and(|it| [0, rustix::process::geteuid().as_raw()].contains(&it.uid())),
    }
}

fn socket_of(variable: impl Fn(&str) -> Option<PathBuf>) -> Option<PathBuf> {
    let folder = variable("XDG_RUNTIME_DIR").unwrap_or_default();
    Path::canonicalize(&folder.join(variable("WAYLAND_DISPLAY")?)).ok()
}
