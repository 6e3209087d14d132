//! Waits for keys to pass through IBus, in the apps that mix up those on their way. Firefox and
//! Thunderbird drop a key whose previous press is not through yet, and Qt swaps neighbours.

use super::readers::Readers;
use crate::platform::os::apps::is_idle;
use crate::platform::os::input_method::ibus_processes;
use crate::platform::{Code, InputError, InputResult, Wait};

/// The app passes a key to IBus, takes the answer, and then handles the key.
const ROUNDS: u8 = 3;

pub struct IbusPacing {
    ibus: Vec<u32>,
    is_one_at_a_time: bool,
    /// Nothing until the keys of earlier texts are known to be through.
    under_way: Option<Vec<Code>>,
    rounds_begun: u8,
}

impl IbusPacing {
    /// Nothing if that process has no need of one.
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

    /// Busy until `key` may be pressed.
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
