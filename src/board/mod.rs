//! The ClawTouch input board: a USB keyboard and mouse that is controlled over a serial port.

mod command;
mod dock;
mod frame;
mod injector;
mod link;
mod ports;
mod strokes;
mod typing;

pub use dock::{Dock, Watch};
pub use injector::{MAX_REPORT_REACH, TEXT_PIECE, stand_in};
pub use link::BAUD_RATE;
pub use ports::{is_same_port, list_ports};
#[cfg(feature = "fuzzing")]
pub use {command::Firmware, command::Reply, frame::Frame};
