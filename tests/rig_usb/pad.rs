//! An ACK05 as a USB gadget, with the pad's own report descriptors and its firmware's habits.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;

use crate::common::{WAKE, eventually};
use crate::rig_usb::gadget::Gadget;

// From linuxwacom/wacom-hid-descriptors (ODbL). The dongle's first two are not published, so it
// is given the cable's.
pub const MOUSE_AND_KEYBOARD: &str = "05010902a10185090901a10005091901290315002501950375018102950581010501093009\
    3126ff7f950275108102050d093026ff07950175108102c0c005010906a1018506050719e029e7150025017501950881\
    020507190029ff26ff00750895068100c0";
const PEN: &str = "050d0902a10185070920a100094209440945093c1500250175019504810295018103093295018102950281\
    03751095013500a4050109306513550d46102726ff7f8102093146701726ff7f8102b40930450026ff1f8142093d1581\
    257f750895018102093e1581257f8102c0c0";
const VENDOR_BY_CABLE: &str =
    "060aff0901a101850209027508951f150026ff00810209037508951f150026ff009102c0";
pub const VENDOR_BY_DONGLE: &str =
    "060aff0901a101850209027508950b150026ff00810209037508953f150026ff009102c0";

#[derive(Clone, Copy)]
pub enum Transport {
    Cable,
    Dongle,
}

pub struct Pad {
    report_length: usize,
    vendor: Option<File>,
    switched: bool,
    gadget: Gadget,
}

impl Pad {
    pub fn create(transport: Transport) -> Pad {
        let (vendor, report_length) = match transport {
            Transport::Cable => (VENDOR_BY_CABLE, 32),
            Transport::Dongle => (VENDOR_BY_DONGLE, 12),
        };
        let mut gadget = Gadget::create("pad", ["0x28bd", "0x0202"], "Shortcut Remote");
        for (number, descriptor) in [MOUSE_AND_KEYBOARD, PEN, vendor].into_iter().enumerate() {
            let descriptor = hex::decode(descriptor).unwrap();
            gadget.add(
                &format!("hid.{number}"),
                &[("report_length", b"64"), ("report_desc", &descriptor)],
            );
        }
        Pad { report_length, vendor: None, switched: false, gadget }
    }

    pub fn plug(&mut self) {
        self.gadget.plug();
        let mut options = File::options();
        options.read(true).write(true).custom_flags(rustix::fs::OFlags::NONBLOCK.bits() as i32);
        self.vendor = Some(eventually("the gadget's node", || options.open("/dev/hidg2").ok()));
        eventually("the host's node", || fs::metadata("/dev/hidraw2").ok());
    }

    pub fn unplug(&mut self) {
        self.vendor = None;
        self.switched = false;
        self.gadget.unplug();
    }

    /// Whether the host has sent the mode switch since the pad was plugged in or slept.
    pub fn is_switched(&mut self) -> bool {
        let mut output = [0; 64];
        while let Ok(length @ 1..) = self.vendor.as_ref().unwrap().read(&mut output) {
            self.switched |= output[..length].starts_with(&[0x02, 0xb0, 0x04]);
        }
        self.switched
    }

    /// Like the real pad, it sends no key report before the mode switch.
    pub fn hold(&mut self, keys: &[u8]) {
        if self.is_switched() {
            self.send(&crate::common::report(keys, 0));
        }
    }

    pub fn sleep(&mut self) {
        self.send(&crate::common::SLEEP);
        self.switched = false;
    }

    pub fn wake(&mut self) {
        self.send(&WAKE);
    }

    fn send(&mut self, start: &[u8]) {
        let mut report = start.to_vec();
        report.resize(self.report_length, 0);
        eventually("the host to take the report", || self.vendor.as_ref()?.write(&report).ok());
    }
}
