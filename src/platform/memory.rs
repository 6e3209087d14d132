//! glibc retains freed memory, so a few screenshots would multiply the daemon's size. The other
//! systems' allocators release it by themselves.

/// Call before any thread starts. glibc can trim the end of its first heap only.
pub fn use_single_malloc_arena() {
    // SAFETY: both arguments are plain integers.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

pub fn trim_heap() {
    // SAFETY: it touches only freed memory.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}
