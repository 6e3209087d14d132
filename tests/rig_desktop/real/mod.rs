//! LibreOffice, Firefox, Chromium, Mousepad, GTK and Qt, under the settings that people have.

pub mod clicking;
mod hud;
mod launching;
mod reading;
pub mod typing;
