//! The Wayland back end. Features differ by compositor, and are detected on connecting.

mod client;
mod compositor;
mod injector;
mod keymap;
mod screen;
mod screencopy;
mod sway;
mod wlroots;

pub use client::WaylandClient;
pub use injector::WaylandInjector;
pub use keymap::groups_with;
pub use screen::{WaylandScreen, layout_names};
pub use screencopy::Screencopy;
