//! Input arriving in a real X11 window, and pictures of a real X11 screen.

mod agents;
mod keypad;
mod pointer;
mod screenshots;
mod settings;
