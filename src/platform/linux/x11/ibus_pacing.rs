//! Paces typing for apps that mishandle keys still in flight through IBus. Firefox and Thunderbird
//! drop a key whose previous press is still in flight, and Qt swaps adjacent keys.

use super::read_tracker::KeyReadTracker;
use crate::platform::os::apps::is_idle;
use crate::platform::os::input_method::ibus_processes;
use crate::platform::{BusyReason, InputCode, InputError, InputResult};

/// Waits per key: the app forwards it to IBus, receives the reply, and then handles the key.
const WAITS_PER_KEY: u8 = 3;

pub struct IbusPacing {
    ibus_pids: Vec<u32>,
    is_one_at_a_time: bool,
    /// The keys in flight. `None` until the keys of earlier texts are known to have arrived.
    in_flight: Option<Vec<InputCode>>,
    waits_started: u8,
}

impl IbusPacing {
    /// Returns `None` if the process needs no pacing.
    pub fn for_app(pid: Option<u32>) -> Option<IbusPacing> {
        let ibus = Some(ibus_processes()).filter(|all| !all.is_empty())?;
        let libraries = std::fs::read_to_string(format!("/proc/{}/maps", pid?)).ok()?;
        let is_one_at_a_time = libraries.contains("/libibusplatforminputcontextplugin.so");
        (is_one_at_a_time || libraries.contains("/libxul.so")).then_some(IbusPacing {
            ibus_pids: ibus,
            is_one_at_a_time,
            in_flight: None,
            waits_started: 0,
        })
    }

    /// Returns `InputError::Busy` until `key` may be pressed.
    pub fn check_ready(&mut self, key: InputCode, readers: &mut KeyReadTracker) -> InputResult {
        let may_follow =
            |keys: &&mut Vec<InputCode>| !self.is_one_at_a_time && !keys.contains(&key);
        if let Some(under_way) = self.in_flight.as_mut().filter(may_follow) {
            under_way.push(key);
            return Ok(());
        }
        while readers.has_focus_read()? && self.ibus_pids.iter().all(|&pid| is_idle(pid)) {
            if self.waits_started == WAITS_PER_KEY {
                self.waits_started = 0;
                self.in_flight = Some(vec![key]);
                return Ok(());
            }
            self.waits_started += 1;
            readers.mark_focus_pending()?;
        }
        Err(InputError::Busy(BusyReason::AppNotReading))
    }
}
