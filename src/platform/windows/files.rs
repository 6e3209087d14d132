//! Whether a file is being written, and when the user logged in.

use std::fs::File;
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use windows::Win32::Foundation::ERROR_SHARING_VIOLATION;
use windows::Win32::Storage::FileSystem::{FILE_SHARE_DELETE, FILE_SHARE_READ};
use windows::Win32::System::RemoteDesktop::{
    WTS_CURRENT_SESSION, WTSFreeMemory, WTSINFOW, WTSQuerySessionInformationW, WTSSessionInfo,
};
use windows::core::PWSTR;

/// From 1601 to 1970, in Windows' units of 100 ns.
const UNIX_EPOCH_TICKS: i64 = 116_444_736_000_000_000;

/// Whether a program has it open for writing.
pub fn is_being_written(path: &Path) -> bool {
    let opened =
        File::options().read(true).share_mode((FILE_SHARE_READ | FILE_SHARE_DELETE).0).open(path);
    opened.is_err_and(|error| error.raw_os_error() == Some(ERROR_SHARING_VIOLATION.0 as i32))
}

pub fn login_time() -> Option<SystemTime> {
    let mut buffer = PWSTR::null();
    let mut length = 0;
    // SAFETY: on success the buffer holds a WTSINFOW, which is read once and then freed.
    let ticks = unsafe {
        WTSQuerySessionInformationW(
            None,
            WTS_CURRENT_SESSION,
            WTSSessionInfo,
            &mut buffer,
            &mut length,
        )
        .ok()?;
        let ticks = buffer.0.cast::<WTSINFOW>().read_unaligned().LogonTime;
        WTSFreeMemory(buffer.0.cast());
        ticks
    };
    let micros = u64::try_from(ticks - UNIX_EPOCH_TICKS).ok()? / 10;
    Some(SystemTime::UNIX_EPOCH + Duration::from_micros(micros))
}
