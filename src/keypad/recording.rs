//! A device's reports as JSON lines, for `--replay` and for learning its layout.

use std::time::Duration;

use anyhow::anyhow;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::hid::open_interface;
use super::supervisor::{PadDevice, ReadOutcome};
use crate::api::DeviceRecord;
use crate::events::now_ms;

#[skip_serializing_none]
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct RecordedReport {
    /// In milliseconds.
    pub ts: Option<f64>,
    pub bytes: Vec<u8>,
    pub vendor_id: Option<u16>,
    pub product_id: Option<u16>,
    pub interface: Option<i32>,
}

pub struct ReportRecorder {
    device: Box<dyn PadDevice>,
    record: DeviceRecord,
}

impl ReportRecorder {
    pub fn open(record: DeviceRecord, init: Option<&[u8]>) -> anyhow::Result<ReportRecorder> {
        let title = record.product.as_deref().unwrap_or("device");
        let mut device =
            open_interface(&record.path, title).map_err(|refusal| anyhow!(refusal.1))?;
        let switched = init.map_or(Ok(()), |report| device.write(report));
        switched.map_err(|error| {
            anyhow!("the {title} refused the report that switches its mode: {error}")
        })?;
        Ok(ReportRecorder { device, record })
    }

    /// Returns `None` on timeout.
    pub fn next(&mut self, within: Duration) -> anyhow::Result<Option<RecordedReport>> {
        let reading =
            self.device.read(within).map_err(|error| anyhow!("the device has gone: {error}"))?;
        let ReadOutcome::Report(bytes) = reading else { return Ok(None) };
        let DeviceRecord { vendor_id, product_id, interface, .. } = self.record;
        let vendor_id = Some(vendor_id);
        let product_id = Some(product_id);
        Ok(Some(RecordedReport {
            ts: Some(now_ms() as f64),
            bytes,
            vendor_id,
            product_id,
            interface,
        }))
    }
}
