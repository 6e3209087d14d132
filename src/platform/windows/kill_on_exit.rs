//! Kills a program and all that it started when the daemon ends, however it ends.

use std::io;
use std::os::windows::io::{FromRawHandle, OwnedHandle};

use windows::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
    SetInformationJobObject,
};
use windows::Win32::System::Threading::{OpenProcess, PROCESS_SET_QUOTA, PROCESS_TERMINATE};

pub struct KillOnExit(#[expect(dead_code, reason = "dropping it closes the job")] OwnedHandle);

impl KillOnExit {
    pub fn for_group(leader: u32) -> io::Result<KillOnExit> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        // SAFETY: both handles are new, so they are ours to close, and `limits` outlives its call.
        unsafe {
            let job = CreateJobObjectW(None, None)?;
            let kill_on_exit = KillOnExit(OwnedHandle::from_raw_handle(job.0));
            let kind = JobObjectExtendedLimitInformation;
            let size = size_of_val(&limits) as u32;
            SetInformationJobObject(job, kind, (&raw const limits).cast(), size)?;
            let process = OpenProcess(PROCESS_SET_QUOTA | PROCESS_TERMINATE, false, leader)?;
            let _process = OwnedHandle::from_raw_handle(process.0);
            AssignProcessToJobObject(job, process)?;
            Ok(kill_on_exit)
        }
    }
}
