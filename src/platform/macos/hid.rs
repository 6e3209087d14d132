//! macOS-specific handling of HID devices.

use std::io::{self, ErrorKind};
use std::sync::LazyLock;
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, SystemTime};

use hidapi::{HidApi, HidError, HidResult};

use crate::platform::HidClaim;
use crate::platform::hid_error::kind_from_message;

pub const HID_DENIED_REMEDY: &str = "allow padhelm, or the terminal that started it, under System \
                                     Settings, Privacy & Security, Input Monitoring";
const LIST_TIMEOUT: Duration = Duration::from_secs(10);

/// hidapi ties its device list to the run loop of the first thread that asks, and crashes once
/// that thread has ended. So one thread, which never ends, does all the listing.
pub fn hid_api() -> HidResult<HidApi> {
    type ListRequest = Sender<HidResult<HidApi>>;
    static LISTER: LazyLock<Sender<ListRequest>> = LazyLock::new(|| {
        let (lister, requests) = mpsc::channel::<ListRequest>();
        let serve = move || requests.iter().for_each(|answer| _ = answer.send(HidApi::new()));
        // If it cannot start, each request fails.
        _ = std::thread::Builder::new().name("hid list".into()).spawn(serve);
        lister
    });
    let (answer, answered) = mpsc::channel();
    _ = LISTER.send(answer);
    let late = |_| HidError::HidApiError { message: "macOS did not list its devices".to_owned() };
    answered.recv_timeout(LIST_TIMEOUT).map_err(late)?
}

/// A device's path is not a file here, so there is nothing to lock.
pub fn claim_hid(_path: &str) -> io::Result<HidClaim> {
    Ok(None)
}

/// The codes are IOKit's NotPermitted, NotPrivileged and ExclusiveAccess.
pub fn hid_error_kind(message: &str) -> ErrorKind {
    kind_from_message(message, &["e00002e2", "e00002c1"], &["e00002c5"])
}

/// A device that another program holds is still listed, and fails when it is opened.
pub fn hid_is_claimed_by_libusb(_vendor: u16, _product: u16, _interface: i32) -> bool {
    false
}

/// `None`: changes can be detected only by listing the devices.
pub fn device_list_stamp() -> Option<SystemTime> {
    None
}
