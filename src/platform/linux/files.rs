//! Facts read from the file system: whether a file is being written, and the login time.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::time::{Duration, SystemTime};

use rustix::time::{ClockId, clock_gettime};

use super::env_var;

const F_SETSIG: i32 = 10;

/// Whether any process has the file open for writing, in which case a read lease is refused.
pub fn is_being_written(path: &Path) -> bool {
    let Ok(file) = File::open(path) else { return false };
    // SAFETY: both calls take plain integers, and the descriptor is open. A writer that opens the
    // file during the lease raises SIGURG, which is ignored, instead of SIGIO, which is fatal.
    let is_refused = unsafe {
        libc::fcntl(file.as_raw_fd(), F_SETSIG, libc::SIGURG) == 0
            && libc::fcntl(file.as_raw_fd(), libc::F_SETLEASE, libc::F_RDLCK) != 0
    };
    is_refused && std::io::Error::last_os_error().kind() == std::io::ErrorKind::WouldBlock
}

/// The latest of: boot, creation of the user's runtime directory, and their graphical logins.
pub fn login_time() -> Option<SystemTime> {
    let user = rustix::process::getuid().as_raw();
    let uptime = Duration::from_secs(clock_gettime(ClockId::Boottime).tv_sec as u64 + 1);
    let folder = env_var("XDG_RUNTIME_DIR").unwrap_or(format!("/run/user/{user}"));
    let made = std::fs::metadata(folder).and_then(|folder| folder.created()).ok();
    let sessions = std::fs::read_dir("/run/systemd/sessions").into_iter().flatten().flatten();
    let logins = sessions.filter(|it| it.path().is_file()).filter_map(|session| {
        let facts = std::fs::read_to_string(session.path()).ok()?;
        let fact = |name: &str| facts.lines().find_map(|line| line.strip_prefix(name));
        let is_ours =
            fact("UID=")? == user.to_string() && ["x11", "wayland"].contains(&fact("TYPE=")?);
        let began = Duration::from_micros(fact("REALTIME=")?.parse().ok()?);
        is_ours.then(|| SystemTime::UNIX_EPOCH + began)
    });
    logins.chain(made).chain(SystemTime::now().checked_sub(uptime)).max()
}
