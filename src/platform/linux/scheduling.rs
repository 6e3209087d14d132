//! Hints to the scheduler. If it refuses one, work only gets slower.

use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};

/// Applies permanently to the calling thread and to threads that it starts.
pub fn lower_thread_priority() {
    const NICENESS: i32 = 5;
    /// Since Linux 6.12, a thread that wakes takes the core at once from one with a longer slice.
    const TIME_SLICE_NS: u64 = 100_000_000;
    let attributes = libc::sched_attr {
        size: size_of::<libc::sched_attr>() as u32,
        sched_policy: libc::SCHED_BATCH as u32,
        sched_flags: 0,
        sched_nice: rustix::process::nice(NICENESS).unwrap_or(NICENESS),
        sched_priority: 0,
        sched_runtime: TIME_SLICE_NS,
        sched_deadline: 0,
        sched_period: 0,
    };
    // SAFETY: the structure is whole, and states its own size.
    unsafe { libc::syscall(libc::SYS_sched_setattr, 0, &raw const attributes, 0) };
}

pub fn current_core() -> usize {
    sched_getcpu()
}

/// Moves the calling thread to another core, if it is on this one. The kernel may keep a new thread
/// behind its parent for milliseconds, while another core is idle.
pub fn leave_core(core: usize) {
    if let Ok(allowed) = sched_getaffinity(None) {
        run_on_all_but(allowed, core);
        _ = sched_setaffinity(None, &allowed);
    }
}

/// Keeps the calling thread, and threads that it starts, off the first of two or more cores.
pub fn keep_one_core_free() {
    if let Ok(allowed) = sched_getaffinity(None)
        && let Some(first) = (0..CpuSet::MAX_CPU).find(|&core| allowed.is_set(core))
    {
        run_on_all_but(allowed, first);
    }
}

/// The kernel refuses to leave a thread without any core.
fn run_on_all_but(mut cores: CpuSet, core: usize) {
    if core < CpuSet::MAX_CPU {
        cores.unset(core);
        _ = sched_setaffinity(None, &cores);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_keeping_a_core_free_takes_one_away() {
        let count = || sched_getaffinity(None).unwrap().count();
        let counts = move || {
            let before = count();
            leave_core(current_core());
            assert_eq!(count(), before);
            keep_one_core_free();
            assert_eq!(count(), (before - 1).max(1));
        };
        std::thread::spawn(counts).join().unwrap();
    }
}
