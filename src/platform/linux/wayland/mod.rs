//! A Wayland session. What it allows differs by compositor, and is found out on connecting.

mod compositor;
mod injector;
mod keymap;
mod link;
mod screen;
mod screencopy;
mod sway;
mod wlroots;

pub use injector::Virtual;
pub use keymap::groups_with;
pub use link::Link;
pub use screen::{WaylandScreen, layout_names};
pub use screencopy::Screencopy;
