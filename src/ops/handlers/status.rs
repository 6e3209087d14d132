//! The daemon as a whole: its state, its recent events and its HUD.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::NoParams;
use crate::events::{
    ApprovalState, BoardState, ConfigState, DeviceState, Event, HelmState, InputState, RING_SIZE,
    VoiceState, WheelValue, now_ms,
};
use crate::keymap::layer_label;
use crate::ops::{Call, Code, OpResult, Parts};
use crate::prompts::Prompt;

const LINK_LIFE: Duration = Duration::from_secs(30);

/// The daemon's state. A part is absent until it has been tried.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Status {
    /// The first pad.
    device: DeviceState,
    pads: Vec<DeviceState>,
    input: Option<InputState>,
    board: Option<BoardState>,
    helm: HelmState,
    voice: VoiceState,
    config: Option<ConfigState>,
    approval: Option<ApprovalState>,
    version: &'static str,
    pid: u32,
    /// Unix milliseconds.
    started_at: u64,
    uptime_ms: u64,
    hud_url: Option<String>,
    current_layer: usize,
    current_layer_label: String,
    current_layer_name: String,
    wheel_value: WheelValue,
    device_open: bool,
}

fn hud_url(parts: &Parts) -> Option<String> {
    parts.port.map(|port| format!("http://127.0.0.1:{port}/"))
}

/// A link that opens the HUD once, within `life` or else the usual 30 s.
pub fn hud_link(parts: &Parts, life: Option<Duration>) -> Option<String> {
    let url = hud_url(parts)?;
    Some(format!("{url}#code={}", parts.tokens.issue_code(life.unwrap_or(LINK_LIFE), now_ms())))
}

pub async fn get_status(call: Call, _: NoParams) -> OpResult<Status> {
    let (mut input, mut config, mut approval) = (None, None, None);
    for stamped in call.events.snapshot() {
        match stamped.event {
            Event::InputState(state) => input = Some(state),
            Event::ConfigState(state) => config = Some(state),
            Event::ApprovalState(state) => approval = Some(state),
            _ => {}
        }
    }
    if let Some((state, shown)) = approval.as_mut().zip(call.prompts.shown())
        && let (Prompt::Approval(whole), true) = (shown.prompt, call.agent().is_person)
    {
        state.pending = Some(whole);
    }
    let pads: Vec<DeviceState> = call.keypads.all().iter().map(|it| it.status().device).collect();
    let device = pads[0].clone();
    let core = call.engine.lock();
    let current_layer = core.machine.layer();
    Ok(Status {
        device_open: device.state.is_open(),
        device,
        pads,
        input,
        board: call.helm.board(),
        helm: call.helm.state(),
        voice: call.voice.state(),
        config,
        approval,
        version: env!("CARGO_PKG_VERSION"),
        pid: std::process::id(),
        started_at: call.started.1,
        uptime_ms: call.started.0.elapsed().as_millis() as u64,
        hud_url: hud_url(&call),
        current_layer,
        current_layer_label: layer_label(current_layer),
        current_layer_name: core.machine.active().name.clone(),
        wheel_value: core.dials.wheel_value(),
    })
}

/// The HUD's address.
#[derive(Serialize, JsonSchema)]
pub struct HudUrl {
    url: Option<String>,
    enabled: bool,
    port: Option<u16>,
    /// Clients of the events socket.
    connected_clients: usize,
    note: &'static str,
}

pub async fn get_hud_url(call: Call, _: NoParams) -> OpResult<HudUrl> {
    Ok(HudUrl {
        url: hud_url(&call),
        enabled: call.port.is_some(),
        port: call.port,
        connected_clients: call.events.feed_count(),
        note: "A browser needs a one-time link the first time; ask the person to open the HUD.",
    })
}

/// A one-time link.
#[derive(Serialize, JsonSchema)]
pub struct HudLink {
    url: String,
}

pub async fn create_hud_link(call: Call, _: NoParams) -> OpResult<HudLink> {
    // Otherwise a HUD token could renew itself for ever.
    let url = call.caller.is_owner().then(|| hud_link(&call, None)).flatten();
    url.map(|url| HudLink { url })
        .ok_or_else(|| Code::PermissionDenied.because("a HUD link needs the owner's token"))
}

#[derive(Deserialize, JsonSchema)]
pub struct Window {
    /// How many; kept within 1 to 1000.
    #[serde(default = "default_limit")]
    limit: i64,
    /// Only events from this Unix millisecond on.
    since_ts: Option<f64>,
}

fn default_limit() -> i64 {
    50
}

/// Events from the ring.
#[derive(Serialize, JsonSchema)]
pub struct RecentEvents {
    /// Each a ShortcutRemoteEvent.
    events: Vec<Value>,
    count: usize,
    total_in_buffer: usize,
}

pub async fn get_recent_events(call: Call, window: Window) -> OpResult<RecentEvents> {
    let limit = window.limit.clamp(1, RING_SIZE as i64) as usize;
    let (events, total_in_buffer) =
        call.events.recent(limit, window.since_ts.unwrap_or(0.0).ceil() as u64);
    Ok(RecentEvents { count: events.len(), events, total_in_buffer })
}
