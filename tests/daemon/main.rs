//! The built binary, with a FIFO for a pad and a dry run for a desktop.
#![cfg(unix)]

#[path = "../common/mod.rs"]
mod common;

mod actions;
mod approvals;
mod board;
mod board_faults;
mod bridge;
mod clawtouch;
mod config;
mod docs;
mod events;
mod guard;
mod helm;
mod keypad;
mod lifecycle;
mod mcp;
mod stored;
