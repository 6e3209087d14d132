//! Paces typing for apps that mishandle keys still in flight through IBus. Firefox and Thunderbird
//! drop a key whose previous press is still in flight, and Qt swaps adjacent keys.

use super::readers::Readers;
use crate::platform::os::apps::is_idle;
use crate::platform::os::input_method::ibus_processes;
use crate::platform::{Code, InputError, InputResult, Wait};

/// Waits per key: the app forwards it to IBus, receives the reply, and then handles the key.
const ROUNDS: u8 = 3;

pub struct IbusPacing {
    ibus: Vec<u32>,
    is_one_at_a_time: bool,
    /// The keys in flight. `None` until the keys of earlier texts are known to have arrived.
    under_way: Option<Vec<Code>>,
    rounds_begun: u8,
}

impl IbusPacing {
    /// Returns `None` if the process needs no pacing.
    pub fn for_app(pid: Option<u32>) -> Option<IbusPacing> {
        let ibus = Some(ibus_processes()).filter(|all| !all.is_empty())?;
        let libraries = std::fs::read_to_string(format!("/proc/{}/maps", pid?)).ok()?;
        let is_one_at_a_time = libraries.contains("/libibusplatforminputcontextplugin.so");
        (is_one_at_a_time || libraries.contains("/libxul.so")).then_some(IbusPacing {
            ibus,
            is_one_at_a_time,
            under_way: None,
            rounds_begun: 0,
        })
    }

    /// Returns `InputError::Busy` until `key` may be pressed.
    pub fn admit(&mut self, key: Code, readers: &mut Readers) -> InputResult {
        let may_follow = |keys: &&mut Vec<Code>| !self.is_one_at_a_time && !keys.contains(&key);
        if let Some(under_way) = self.under_way.as_mut().filter(may_follow) {
            under_way.push(key);
            return Ok(());
        }
        while readers.has_focus_read()? && self.ibus.iter().all(|&pid| is_idle(pid)) {
            if self.rounds_begun == ROUNDS {
                self.rounds_begun = 0;
                self.under_way = Some(vec![key]);
                return Ok(());
            }
            self.rounds_begun += 1;
            readers.note_focus()?;
        }
        Err(InputError::Busy(Wait::App))
    }
}
