//! Decides when to list the devices again, since listing is too slow to do continuously.

use std::time::{Duration, Instant, SystemTime};

use super::os::device_list_stamp;

/// The first applies where the system does not signal device changes, the second where it does.
const EVERY: Duration = Duration::from_secs(2);
const ANYWAY_EVERY: Duration = Duration::from_secs(30);

pub struct Search {
    began: Instant,
    stamp: Option<SystemTime>,
}

impl Search {
    pub fn begin() -> Search {
        Search { began: Instant::now(), stamp: device_list_stamp() }
    }

    pub fn is_stale(&self) -> bool {
        let interval = if self.stamp.is_some() { ANYWAY_EVERY } else { EVERY };
        self.began.elapsed() >= interval || self.has_news()
    }

    /// Whether a device is known to have been plugged in or removed.
    pub fn has_news(&self) -> bool {
        self.stamp != device_list_stamp()
    }
}
