//! The Windows back end's logic, without system calls, so that it is tested on every system.

pub mod desktop;
pub mod keys;
pub mod processes;
pub mod toast;
