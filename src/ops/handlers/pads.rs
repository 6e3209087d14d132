//! The physical pads: their identity, battery and keys.

use parking_lot::MutexGuard;
use serde_json::json;
use tokio::sync::mpsc::Receiver;

use super::*;
use crate::engine::{EngineCore, bit_lists, direction_name};
use crate::events::{MAX_WAITERS, now_ms};
use crate::keypad::{self, Keypad, Keypads};

handlers! {
    ListDevices => list_devices,
    GetDeviceInfo => get_device_info,
    IsDeviceOpen => is_device_open,
    GetBatteryStatus => get_battery_status,
    GetButtonState => get_button_state,
    WaitForButtonPress => wait_for_button_press,
    ReleaseDevice => release_device,
}

bundle! {
    /// Finds the pad that a call names.
    PadLookup { keypads: Arc<Keypads>, engine: Engine, call: CallContext }
}

impl PadLookup {
    fn keypad(&self, which: &WhichPad) -> OpResult<Arc<Keypad>> {
        let all = self.keypads.all();
        let wanted = which.pad.as_deref().unwrap_or(&all[0].spec.name).trim();
        all.iter().find(|it| it.spec.name.eq_ignore_ascii_case(wanted)).cloned().ok_or_else(|| {
            let names: Vec<&str> = all.iter().map(|it| it.spec.name.as_str()).collect();
            let hint = suggest_or_list(wanted, &names);
            OpError::invalid("pad", format!("the config uses no such pad; {hint}"))
        })
    }

    /// Opens the pad if it is closed, but not in a dry run.
    async fn acquire(&self, which: &WhichPad) -> OpResult<keypad::PadStatus> {
        let keypad = self.keypad(which)?;
        Ok(if self.call.options.dry_run { keypad.status() } else { keypad.acquire().await })
    }

    /// Locks the engine, and also returns the pad's index in it.
    pub fn lock_engine(&self, which: &WhichPad) -> OpResult<(MutexGuard<'_, EngineCore>, usize)> {
        let keypad = self.keypad(which)?;
        let core = self.engine.lock();
        let dropped = || OpError::invalid("pad", "the config has just dropped this pad");
        let index = core.pad_index(&keypad.spec.name).ok_or_else(dropped)?;
        Ok((core, index))
    }
}

async fn list_devices(pads: PadLookup, which: WhichPad) -> OpResult<DeviceList> {
    let spec = pads.keypad(&which)?.spec.clone();
    let devices = run_blocking(move || keypad::list_devices(&spec)).await.map_err(|error| {
        ErrorCode::InternalError
            .with_message(format!("the system's HID devices cannot be listed: {error}"))
    })?;
    Ok(DeviceList { count: devices.len(), devices })
}

async fn get_device_info(pads: PadLookup, which: WhichPad) -> OpResult<DeviceInfo> {
    let keypad::PadStatus { device, record } = pads.acquire(&which).await?;
    let Some(record) = record else {
        let code = if device.state == ConnectionState::Denied {
            ErrorCode::PermissionDenied
        } else {
            ErrorCode::NotFoundResource
        };
        return Err(code.with_message(device.message).with_detail("state", device.state));
    };
    let profile = pads.lock_engine(&which).map(|(core, pad)| core.pads[pad].profile.clone())?;
    let keys = profile.key_names().len();
    let has_wheel = !profile.wheel_names().is_empty();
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

async fn is_device_open(pads: PadLookup, events: Events, which: WhichPad) -> OpResult<DeviceOpen> {
    let keypad::PadStatus { device, record } = pads.keypad(&which)?.status();

    Ok(DeviceOpen {
        open: record.is_some(),
        path: record.map(|it| it.path),
        pending_press_waiters: events.waiter_count(),
        device,
    })
}

async fn get_battery_status(
    pads: PadLookup,
    events: Events,
    which: WhichPad,
) -> OpResult<BatteryStatus> {
    let DeviceState { pad, state, message, .. } = pads.acquire(&which).await?.device;
    for timed in events.snapshot() {
        if let Event::Battery(battery) = timed.event
            && battery.pad == pad
        {
            let battery_percent = Some(battery.battery_percent);
            let charging = Some(battery.charging);
            let ts = Some(timed.ts);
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
    let hint = if state == ConnectionState::Connected {
        "no report yet; an ACK05 sends one every 5 s".into()
    } else {
        message
    };
    Ok(BatteryStatus { hint: Some(hint), pad, ..BatteryStatus::default() })
}

async fn get_button_state(pads: PadLookup, which: WhichPad) -> OpResult<ButtonState> {
    let device = pads.acquire(&which).await?.device;
    let (core, pad) = pads.lock_engine(&which)?;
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
        held: pad.profile.names_in_mask(held),
        primary_bitmap_hex: format!("{:#04x}", held & 0xff),
        secondary_bitmap_hex: format!("{:#04x}", held >> 8),
        held_primary_bits,
        held_secondary_bits,
        latest_report,
        device,
    })
}

pub fn add_waiter(
    events: &Events,
    filter: impl Fn(&Event) -> bool + Send + 'static,
) -> OpResult<Receiver<TimedEvent>> {
    let message =
        || format!("{MAX_WAITERS} calls are waiting for a press already; try again later");
    events.add_waiter(filter).ok_or_else(|| ErrorCode::RateLimitExceeded.with_message(message()))
}

async fn wait_for_button_press(
    pads: PadLookup,
    events: Events,
    params: PressWaitParams,
) -> OpResult<PressWait> {
    let which = WhichPad { pad: params.pad };
    let keypad = pads.keypad(&which)?;
    let only = which.pad.as_ref().map(|_| keypad.spec.name.clone());
    let released = pads.engine.lock().watch_release(only.clone());
    // A key that goes down in the same report as a wheel's tick comes in the `wheel` event.
    let mut presses = add_waiter(&events, move |event| {
        matches!(event, Event::ButtonPress(press) | Event::Wheel(press)
            if !press.keys.is_empty() && only.as_ref().is_none_or(|pad| *pad == press.pad))
    })?;
    pads.acquire(&which).await?;
    let timeout_ms = params.timeout_ms.clamp(100, 600_000) as u64;
    let event = tokio::select! {
        Some(press) = presses.recv() => PressOrAbort::Press(Box::new(press)),
        _ = released => PressOrAbort::Abort { ts: now_ms(), aborted: true, reason: "device released" },
        () = tokio::time::sleep(Duration::from_millis(timeout_ms)) => {
            let device = Some(keypad.status().device).filter(|it| it.state != ConnectionState::Connected);
            return Ok(PressWait { timed_out: true, event: None, timeout_ms: Some(timeout_ms), device });
        }
    };
    Ok(PressWait { event: Some(event), ..PressWait::default() })
}

async fn release_device(pads: PadLookup, helm: Helm, which: WhichPad) -> OpResult<DeviceRelease> {
    let before = pads.keypad(&which)?.status().device;
    let by_agent = !pads.call.is_person();
    if by_agent && helm.state().armed {
        let message = "the person needs the pad's halt key while an agent is sending input; end the turn first";
        return Err(ErrorCode::PermissionDenied.with_message(message));
    }
    if !pads.keypad(&which)?.release(by_agent).await {
        return Err(ErrorCode::InternalError
            .with_message("the pad's link does not answer; ask the person to unplug it"));
    }
    let released = before.state.is_open();
    let reason = (!released).then(|| format!("the pad was not open: {}", before.message));
    let is_last = !pads.keypads.all().iter().any(|pad| pad.status().device.state.is_open());
    Ok(DeviceRelease {
        released,
        aborted_waiters: pads.engine.lock().abort_waiters(&before.pad, is_last),
        reason,
        pad: before.pad,
    })
}
