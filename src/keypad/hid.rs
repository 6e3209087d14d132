//! A real pad, through hidapi.

use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use hidapi::{DeviceInfo, HidApi, HidDevice, HidError};
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::Profile;
use super::link::{Device, Reading, Source};
use crate::events::Link;
use crate::platform::{self, HidClaim, Search};

/// One HID interface, under node-hid's field names.
#[skip_serializing_none]
#[derive(Clone, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeviceRecord {
    pub path: String,
    pub vendor_id: u16,
    pub product_id: u16,
    pub serial_number: Option<String>,
    pub manufacturer: Option<String>,
    pub product: Option<String>,
    pub release: Option<u16>,
    pub interface: Option<i32>,
    pub usage_page: Option<u16>,
    pub usage: Option<u16>,
}

impl From<&DeviceInfo> for DeviceRecord {
    fn from(info: &DeviceInfo) -> DeviceRecord {
        DeviceRecord {
            path: info.path().to_string_lossy().into_owned(),
            vendor_id: info.vendor_id(),
            product_id: info.product_id(),
            serial_number: info.serial_number().map(str::to_owned),
            manufacturer: info.manufacturer_string().map(str::to_owned),
            product: info.product_string().map(str::to_owned),
            release: Some(info.release_number()),
            interface: Some(info.interface_number()).filter(|&number| number >= 0),
            usage_page: Some(info.usage_page()),
            usage: Some(info.usage()),
        }
    }
}

fn interfaces<'a>(api: &'a HidApi, profile: &Profile) -> impl Iterator<Item = &'a DeviceInfo> {
    let ids = (profile.usb.vendor_id, profile.usb.product_id);
    api.device_list().filter(move |info| (info.vendor_id(), info.product_id()) == ids)
}

/// One record for each of the pad's interfaces. Opens none of them.
pub fn list_devices(profile: &Profile) -> Result<Vec<DeviceRecord>, HidError> {
    let mut records: Vec<DeviceRecord> =
        interfaces(&HidApi::new()?, profile).map(Into::into).collect();
    records.sort_by(|a, b| a.path.cmp(&b.path));
    records.dedup_by(|a, b| a.path == b.path);
    Ok(records)
}

pub struct Usb {
    profile: Arc<Profile>,
    search: Search,
}

struct OpenPad {
    device: HidDevice,
    _claim: HidClaim,
}

impl Usb {
    pub fn new(profile: Arc<Profile>) -> Usb {
        Usb { profile, search: Search::begin() }
    }

    fn refusal(&self, kind: ErrorKind, error: &dyn std::fmt::Display) -> (Link, String) {
        let title = &self.profile.title;
        match kind {
            ErrorKind::NotFound => {
                (Link::Absent, format!("no {title} is plugged in; connect its cable or dongle"))
            }
            ErrorKind::PermissionDenied => {
                let remedy = platform::HID_DENIED_REMEDY;
                (Link::Denied, format!("permission to open the {title} was denied; {remedy}"))
            }
            ErrorKind::ResourceBusy => {
                let remedy = "quit the vendor's driver or the other padhelm";
                (Link::Busy, format!("the {title} is busy: another program holds it; {remedy}"))
            }
            _ => {
                (Link::Failed, format!("the {title} cannot be opened ({error}); plug it in again"))
            }
        }
    }
}

impl Source for Usb {
    fn is_replay(&self) -> bool {
        false
    }

    fn open(&mut self) -> Result<(Box<dyn Device>, DeviceRecord), (Link, String)> {
        self.search = Search::begin();
        let usb = &self.profile.usb;
        let hid_refusal =
            |error: HidError| self.refusal(platform::hid_error_kind(&error.to_string()), &error);
        let api = HidApi::new().map_err(hid_refusal)?;
        // HID-BPF replaces the descriptor, and with it the usage page, so the number counts too.
        let vendor_interface = interfaces(&api, &self.profile).find(|info| {
            info.interface_number() == usb.interface || info.usage_page() == usb.usage_page
        });
        let Some(info) = vendor_interface else {
            let taken = platform::hid_is_taken(usb.vendor_id, usb.product_id, usb.interface);
            let kind = if taken { ErrorKind::ResourceBusy } else { ErrorKind::NotFound };
            return Err(self.refusal(kind, &kind));
        };
        let record = DeviceRecord::from(info);
        let claim = platform::claim_hid(&record.path).map_err(|e| self.refusal(e.kind(), &e))?;
        let device = info.open_device(&api).map_err(hid_refusal)?;
        Ok((Box::new(OpenPad { device, _claim: claim }), record))
    }

    fn may_have_arrived(&mut self) -> bool {
        self.search.is_stale()
    }
}

impl Device for OpenPad {
    fn read(&mut self, wait: Duration) -> Result<Reading, String> {
        let mut buffer = [0; 256];
        match self.device.read_timeout(&mut buffer, wait.as_millis() as i32) {
            Ok(0) => Ok(Reading::Nothing),
            Ok(length) => Ok(Reading::Report(buffer[..length].to_vec())),
            // A signal, such as a command's exit, can land on this thread.
            Err(HidError::IoError { error }) if error.kind() == ErrorKind::Interrupted => {
                Ok(Reading::Nothing)
            }
            Err(error) => Err(error.to_string()),
        }
    }

    fn write(&mut self, report: &[u8]) -> Result<(), String> {
        self.device.write(report).map(drop).map_err(|error| error.to_string())
    }
}
