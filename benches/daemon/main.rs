//! `tools/bench`: how soon a report becomes an X key event, and what an idle daemon costs.

#[cfg(target_os = "linux")]
#[path = "../../tests/common/mod.rs"]
mod common;

#[cfg(target_os = "linux")]
mod idle;

#[cfg(target_os = "linux")]
mod latency;

fn main() {
    #[cfg(target_os = "linux")]
    {
        let display = common::x11::Display::start();
        latency::measure(&display);
        idle::measure(&display);
    }
}
