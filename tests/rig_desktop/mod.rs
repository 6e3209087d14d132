//! Agents at work in real apps. What came of it is checked from the app's side.

mod client;
mod drop_in;
mod editor;
mod forms;
mod guards;
mod office;
mod pad;
mod platforms;
mod real;
mod surprises;
mod trees;
mod vision;
mod windows;
