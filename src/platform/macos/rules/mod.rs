//! The macOS back end's logic, without system calls, so that it is tested on every system.

pub mod flags;
pub mod layout;
pub mod names;
pub mod pointer;
pub mod scene;
