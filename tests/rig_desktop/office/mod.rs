//! Office work in real apps, judged by the saved file or by what the server received.

mod calc;
mod editor;
mod jobs;
mod keys;
pub mod person;
mod wayland;
mod web;
mod writer;
