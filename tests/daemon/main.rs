//! The built binary, with a FIFO for a pad and a dry run for a desktop.
#![cfg(unix)]

#[path = "../common/mod.rs"]
mod common;

mod actions;
mod approvals;
mod bridge;
mod config;
mod docs;
mod events;
mod guard;
mod keypad;
mod lifecycle;
mod mcp;
mod stored;
