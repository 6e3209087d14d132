//! The Wayland back end. Features differ by compositor, and are detected on connecting.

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
