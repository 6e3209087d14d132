//! Firefox and Thunderbird drop a key whose previous press is still on its way through IBus. So a
//! key is pressed again only once the app and IBus have both caught up.

use super::readers::Readers;
use crate::platform::os::apps::is_idle;
use crate::platform::os::input_method::ibus_processes;
use crate::platform::{Code, InputError, InputResult, Wait};

/// The app passes a key to IBus, takes the answer, and then handles the key.
const ROUNDS: u8 = 3;

pub struct RepeatGuard {
    ibus: Vec<u32>,
    /// Nothing until the keys of earlier texts are known to be through.
    under_way: Option<Vec<Code>>,
    rounds_begun: u8,
}

impl RepeatGuard {
    /// Nothing if that process has no need of one.
    pub fn for_app(pid: Option<u32>) -> Option<RepeatGuard> {
        let ibus = Some(ibus_processes()).filter(|all| !all.is_empty())?;
        let libraries = std::fs::read_to_string(format!("/proc/{}/maps", pid?)).ok()?;
        libraries.contains("/libxul.so").then_some(RepeatGuard {
            ibus,
            under_way: None,
            rounds_begun: 0,
        })
    }

    /// Busy until `key` may be pressed.
    pub fn admit(&mut self, key: Code, readers: &mut Readers) -> InputResult {
        if let Some(under_way) = self.under_way.as_mut().filter(|keys| !keys.contains(&key)) {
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
