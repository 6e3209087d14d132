//! The pad itself: its identity, battery and keys.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;
use tokio::sync::broadcast;

use super::WhichPad;
use crate::engine::{Waking, bit_lists, direction_name};
use crate::events::{DeviceState, Event, Link, now_ms, to_json};
use crate::keypad::{self, DeviceRecord};
use crate::ops::{Call, Code, OpResult};

const MAX_WAITERS: usize = 1024;

/// One record for each of the pad's interfaces.
#[derive(Serialize, JsonSchema)]
pub struct DeviceList {
    devices: Vec<DeviceRecord>,
    count: usize,
}

pub async fn list_devices(call: Call, which: WhichPad) -> OpResult<DeviceList> {
    let spec = which.keypad(&call)?.spec.clone();
    let failed = |error: &dyn std::fmt::Display| {
        Code::InternalError.because(format!("the system's HID devices cannot be listed: {error}"))
    };
    let listing = tokio::task::spawn_blocking(move || keypad::list_devices(&spec));
    let devices = listing.await.map_err(|error| failed(&error))?.map_err(|error| failed(&error))?;
    Ok(DeviceList { count: devices.len(), devices })
}

/// The open interface.
#[derive(Serialize, JsonSchema)]
pub struct DeviceInfo {
    pad: String,
    #[serde(flatten)]
    record: DeviceRecord,
    vendor_id_hex: String,
    product_id_hex: String,
    capabilities_inferred: Value,
    /// Reports come from a file, not from a device.
    replay: bool,
}

pub async fn get_device_info(call: Call, which: WhichPad) -> OpResult<DeviceInfo> {
    let keypad::Status { device, record } = which.acquire(&call).await?;
    let Some(record) = record else {
        let code = if device.state == Link::Denied {
            Code::PermissionDenied
        } else {
            Code::NotFoundResource
        };
        return Err(code.because(device.message).with(json!({"state": device.state})));
    };
    let profile = which.in_engine(&call).map(|(core, pad)| core.pads[pad].profile.clone())?;
    let (keys, has_wheel) = (profile.key_names().len(), !profile.wheel_names().is_empty());
    Ok(DeviceInfo {
        pad: device.pad,
        vendor_id_hex: format!("{:#x}", record.vendor_id),
        product_id_hex: format!("{:#x}", record.product_id),
        record,
        capabilities_inferred: json!({
            "primary_buttons": keys.min(8),
            "secondary_buttons_observed_min": keys.saturating_sub(8),
            "has_wheel": has_wheel,
            "wheel_directions": if has_wheel { vec!["cw", "ccw"] } else { vec![] },
        }),
        replay: device.replay,
    })
}

/// Whether the pad is open, and why not.
#[derive(Serialize, JsonSchema)]
pub struct DeviceOpen {
    open: bool,
    path: Option<String>,
    pending_press_waiters: usize,
    #[serde(flatten)]
    device: DeviceState,
}

pub async fn is_device_open(call: Call, which: WhichPad) -> OpResult<DeviceOpen> {
    let keypad::Status { device, record } = which.keypad(&call)?.status();
    let pending_press_waiters = call.engine.lock().waiter_count();
    Ok(DeviceOpen {
        open: record.is_some(),
        path: record.map(|it| it.path),
        pending_press_waiters,
        device,
    })
}

/// The last battery report, or why there is none.
#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
pub struct BatteryStatus {
    battery_percent: Option<u8>,
    available: bool,
    charging: Option<bool>,
    ts: Option<u64>,
    hint: Option<String>,
    pad: String,
}

pub async fn get_battery_status(call: Call, which: WhichPad) -> OpResult<BatteryStatus> {
    let DeviceState { pad, state, message, .. } = which.acquire(&call).await?.device;
    for stamped in call.events.snapshot() {
        if let Event::Battery(battery) = stamped.event
            && battery.pad == pad
        {
            let (battery_percent, charging) =
                (Some(battery.battery_percent), Some(battery.charging));
            let ts = Some(stamped.ts);
            return Ok(BatteryStatus {
                battery_percent,
                available: true,
                charging,
                ts,
                hint: None,
                pad,
            });
        }
    }
    let hint = if state == Link::Connected {
        "no report yet; an ACK05 sends one every 5 s".into()
    } else {
        message
    };
    Ok(BatteryStatus { hint: Some(hint), pad, ..BatteryStatus::default() })
}

/// The keys that are down, on the pad or on the HUD's picture of it.
#[derive(Serialize, JsonSchema)]
pub struct ButtonState {
    held: Vec<String>,
    primary_bitmap_hex: String,
    secondary_bitmap_hex: String,
    /// 0 to 7 are K1 to K8.
    held_primary_bits: Vec<u32>,
    /// 0 to 2 are K9 to K11.
    held_secondary_bits: Vec<u32>,
    latest_report: Option<Value>,
    #[serde(flatten)]
    device: DeviceState,
}

pub async fn get_button_state(call: Call, which: WhichPad) -> OpResult<ButtonState> {
    let device = which.acquire(&call).await?.device;
    let (core, pad) = which.in_engine(&call)?;
    let pad = &core.pads[pad];
    let latest_report = pad.latest_report.as_ref().map(|report| {
        let (primary, secondary) = bit_lists(report.held);
        let primary = primary.iter().map(|bit| format!("primary_{bit}"));
        let pressed: Vec<_> =
            primary.chain(secondary.iter().map(|bit| format!("secondary_{bit}"))).collect();
        json!({
            "ts": report.ts,
            "kind": "io",
            "primary_bitmap": report.held & 0xff,
            "secondary_bitmap": report.held >> 8,
            "wheel_direction": direction_name(report.turn),
            "buttons_pressed": pressed,
            "bytes": report.bytes,
        })
    });
    let held = pad.held();
    let (held_primary_bits, held_secondary_bits) = bit_lists(held);
    Ok(ButtonState {
        held: pad.profile.names(held),
        primary_bitmap_hex: format!("{:#04x}", held & 0xff),
        secondary_bitmap_hex: format!("{:#04x}", held >> 8),
        held_primary_bits,
        held_secondary_bits,
        latest_report,
        device,
    })
}

#[derive(Deserialize, JsonSchema)]
pub struct Patience {
    /// Kept within 100 to 600000. Many clients give up on a call after 60 s.
    #[serde(default = "default_timeout")]
    timeout_ms: i64,
    /// Only a press on this pad. Without it, on any.
    pad: Option<String>,
}

fn default_timeout() -> i64 {
    30_000
}

/// A press, or the lack of one.
#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
pub struct PressWait {
    timed_out: bool,
    /// A ShortcutRemoteEvent, or `aborted` if the pad was released meanwhile.
    event: Option<Value>,
    timeout_ms: Option<u64>,
    /// Present if the wait ran out while the pad was not connected.
    device: Option<DeviceState>,
}

pub fn listen(call: &Call) -> OpResult<broadcast::Receiver<Waking>> {
    let core = call.engine.lock();
    let crowded =
        || format!("{MAX_WAITERS} calls are waiting for a press already; try again later");
    (core.waiter_count() < MAX_WAITERS)
        .then(|| core.wait_for_press())
        .ok_or_else(|| Code::RateLimitExceeded.because(crowded()))
}

pub async fn wait_for_button_press(call: Call, patience: Patience) -> OpResult<PressWait> {
    let which = WhichPad { pad: patience.pad };
    let name = which.keypad(&call)?.spec.name.clone();
    let released = call.engine.lock().watch_release(which.pad.as_ref().map(|_| name));
    let mut presses = listen(&call)?;
    let pad = which.acquire(&call).await?.device.pad;
    let is_on_it = |press: Value| which.pad.is_none() || press["pad"] == pad;
    let waking = async {
        loop {
            // An error only says that a burst of presses overtook us.
            match presses.recv().await {
                Ok(Waking::Press(press)) if is_on_it(to_json(&*press)) => return to_json(&*press),
                _ => {}
            }
        }
    };
    let waking = async {
        tokio::select! {
            press = waking => press,
            _ = released => json!({"ts": now_ms(), "aborted": true, "reason": "device released"}),
        }
    };
    let timeout_ms = patience.timeout_ms.clamp(100, 600_000) as u64;
    let event = match tokio::time::timeout(Duration::from_millis(timeout_ms), waking).await {
        Ok(event) => event,
        Err(_) => {
            let device =
                Some(which.keypad(&call)?.status().device).filter(|it| it.state != Link::Connected);
            return Ok(PressWait {
                timed_out: true,
                event: None,
                timeout_ms: Some(timeout_ms),
                device,
            });
        }
    };
    Ok(PressWait { event: Some(event), ..PressWait::default() })
}

/// Whether there was an open pad to release.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct DeviceRelease {
    released: bool,
    aborted_waiters: usize,
    reason: Option<String>,
    pad: String,
}

pub async fn release_device(call: Call, which: WhichPad) -> OpResult<DeviceRelease> {
    let before = which.keypad(&call)?.status().device;
    let by_agent = !call.agent().is_person;
    if by_agent && call.helm.state().armed {
        let message =
            "the person needs the pad's halt key while an agent is at work; end the turn first";
        return Err(Code::PermissionDenied.because(message));
    }
    if !which.keypad(&call)?.release(by_agent).await {
        return Err(Code::InternalError
            .because("the pad's link does not answer; ask the person to unplug it"));
    }
    let released = before.state.is_open();
    let reason = (!released).then(|| format!("the pad was not open: {}", before.message));
    let is_last = !call.keypads.all().iter().any(|pad| pad.status().device.state.is_open());
    Ok(DeviceRelease {
        released,
        aborted_waiters: call.engine.lock().abort_waiters(&before.pad, is_last),
        reason,
        pad: before.pad,
    })
}
