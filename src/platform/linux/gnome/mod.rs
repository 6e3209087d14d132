//! GNOME Shell, through padhelm's extension.

pub mod clipboard;
mod connection;
mod idle;
mod injector;
mod overlay;
mod setup;
mod shortcuts;

pub use connection::ShellConnection;
pub use idle::watch_person;
pub use injector::ShellInjector;
pub use overlay::ShellOverlay;
pub use setup::{desktop_setup_status, set_up_desktop, undo_desktop_setup};
pub use shortcuts::register_shortcuts;
