//! Input arriving in a real X11 window, and pictures of a real X11 screen.
#![cfg(unix)]

#[path = "../common/mod.rs"]
mod common;

mod agents;
mod keypad;
mod pointer;
mod screenshots;
mod settings;
