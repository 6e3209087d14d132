//! Agents at work in real apps. What came of it is checked from the app's side.

mod drop_in;
mod editor;
mod forms;
mod full_desktops;
mod guards;
mod office;
mod overlay;
mod pad;
mod platforms;
mod real;
mod restarts;
mod shortcuts;
mod surprises;
mod trees;
mod vision;
mod windows;
mod xwayland;
