//! The keypads: identity, battery and keys, and the on-screen pad of the HUD.

use std::collections::BTreeMap;

use super::*;

operations! {
    /// The pad's layout, and what each key and the wheel do on each layer.
    GetPadView = "get_pad_view"(WhichPad) -> PadView, Read, Observe;
    /// The pad's USB interfaces. Opens none.
    ListDevices = "list_devices"(WhichPad) -> DeviceList, Read, Observe;
    /// The pad's USB identity. Takes the pad back if it was released.
    GetDeviceInfo = "get_device_info"(WhichPad) -> DeviceInfo, Read, Observe;
    /// Whether padhelm holds the pad.
    IsDeviceOpen = "is_device_open"(WhichPad) -> DeviceOpen, Read, Observe;
    /// The pad's last battery report.
    GetBatteryStatus = "get_battery_status"(WhichPad) -> BatteryStatus, Read, Observe;
    /// Which keys are down now.
    GetButtonState = "get_button_state"(WhichPad) -> ButtonState, Read, Observe;
    /// Waits for the person's next key press. Wheel ticks do not count.
    WaitForButtonPress = "wait_for_button_press"(PressWaitParams) -> PressWait, Read, Observe;
    /// Closes the pad, for another program to use, until it is asked for again.
    ReleaseDevice = "release_device"(WhichPad) -> DeviceRelease, Delete, Configure;
    /// Waits for a key or a wheel of a pad, without running its binding.
    PickPadControl = "pick_pad_control"(PickParams) -> PickedControl, Read, Control, [PersonOnly];
    /// Holds a key of the on-screen pad, for up to 30 s.
    PressPadKey = "press_pad_key"(PadKey) -> HeldKeys, Execute, Control, [PersonOnly, NoKey];
    /// Lets go of a key of the on-screen pad.
    ReleasePadKey = "release_pad_key"(PadKey) -> HeldKeys,
        Execute, Control, [PersonOnly, NoKey, StopsInput];
    /// Turns the wheel of the on-screen pad.
    TurnPadWheel = "turn_pad_wheel"(TurnWheelParams) -> WheelCount, Execute, Control, [PersonOnly, NoKey];
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
pub struct WhichPad {
    /// Its name. Without this, the first pad.
    pub pad: Option<String>,
}

/// The pad's layout and bindings.
#[derive(Serialize, JsonSchema)]
pub struct PadView {
    pub layers: Vec<LayerView>,
    pub pad: String,
    pub title: String,
    /// The first of `wheels`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wheel: Option<KeyPosition>,
    /// In the order of `wheels`.
    pub wheel_names: Vec<String>,
    #[serde(flatten)]
    pub layout: PadLayout,
}

/// What the pad does on one layer.
#[derive(Serialize, JsonSchema)]
pub struct LayerView {
    pub layer: usize,
    pub layer_label: String,
    pub name: String,
    /// A BindingView for each key that is bound.
    pub keys: BTreeMap<String, BindingView>,
    pub wheel: Option<WheelView>,
    /// A BindingView for each two keys that are bound together, under the name that bindings use.
    pub pairs: BTreeMap<String, BindingView>,
    /// A WheelView for each wheel that is bound.
    pub wheels: BTreeMap<String, WheelView>,
}

/// What the wheel does.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct WheelView {
    pub label: String,
    /// `layer`, or `set` for a binding from set_wheel_binding.
    pub origin: &'static str,
    pub cw: Option<BindingView>,
    pub ccw: Option<BindingView>,
}

/// One binding, in words.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct BindingView {
    pub label: String,
    pub detail: String,
    /// Why it no longer runs.
    pub suspended: Option<String>,
}

/// Where the controls sit, in key units from the top left.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PadLayout {
    pub width: f64,
    pub height: f64,
    #[serde(default)]
    pub wheels: Vec<KeyPosition>,
    pub keys: Vec<KeyPlace>,
}

/// A rectangle on the pad.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct KeyPosition {
    pub x: f64,
    pub y: f64,
    pub w: f64,
    pub h: f64,
}

/// A key's name and place.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct KeyPlace {
    pub name: String,
    #[serde(flatten)]
    pub place: KeyPosition,
    #[serde(default)]
    pub round: bool,
}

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

/// One record for each of the pad's interfaces.
#[derive(Serialize, JsonSchema)]
pub struct DeviceList {
    pub devices: Vec<DeviceRecord>,
    pub count: usize,
}

/// The open interface.
#[derive(Serialize, JsonSchema)]
pub struct DeviceInfo {
    pub pad: String,
    #[serde(flatten)]
    pub record: DeviceRecord,
    pub vendor_id_hex: String,
    pub product_id_hex: String,
    pub capabilities_inferred: Value,
    /// Reports come from a file, not from a device.
    pub replay: bool,
}

/// Whether the pad is open, and why not.
#[derive(Serialize, JsonSchema)]
pub struct DeviceOpen {
    pub open: bool,
    pub path: Option<String>,
    pub pending_press_waiters: usize,
    #[serde(flatten)]
    pub device: DeviceState,
}

/// The last battery report, or why there is none.
#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
pub struct BatteryStatus {
    pub battery_percent: Option<u8>,
    pub available: bool,
    pub charging: Option<bool>,
    pub ts: Option<u64>,
    pub hint: Option<String>,
    pub pad: String,
}

/// The keys that are down, on the pad or on the HUD's picture of it.
#[derive(Serialize, JsonSchema)]
pub struct ButtonState {
    pub held: Vec<String>,
    pub primary_bitmap_hex: String,
    pub secondary_bitmap_hex: String,
    /// 0 to 7 are K1 to K8.
    pub held_primary_bits: Vec<u32>,
    /// 0 to 2 are K9 to K11.
    pub held_secondary_bits: Vec<u32>,
    pub latest_report: Option<Value>,
    #[serde(flatten)]
    pub device: DeviceState,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct PressWaitParams {
    /// Kept within 100 to 600000. Many clients give up on a call after 60 s.
    #[serde(default = "default_press_timeout")]
    pub timeout_ms: i64,
    /// Only a press on this pad. Without it, on any.
    pub pad: Option<String>,
}

fn default_press_timeout() -> i64 {
    30_000
}

/// A press, or the lack of one.
#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
pub struct PressWait {
    pub timed_out: bool,
    /// A ShortcutRemoteEvent, or `aborted` if the pad was released meanwhile.
    pub event: Option<PressOrAbort>,
    pub timeout_ms: Option<u64>,
    /// Present if the wait ran out while the pad was not connected.
    pub device: Option<DeviceState>,
}

/// The event of a press, or the end of the wait because the pad was released.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum PressOrAbort {
    Press(Box<TimedEvent>),
    Abort { ts: u64, aborted: bool, reason: &'static str },
}

/// Whether there was an open pad to release.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct DeviceRelease {
    pub released: bool,
    pub aborted_waiters: usize,
    pub reason: Option<String>,
    pub pad: String,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct PadKey {
    /// Such as K3.
    pub key: String,
    #[serde(flatten)]
    pub which: WhichPad,
}

/// The keys that are down now.
#[derive(Serialize, JsonSchema)]
pub struct HeldKeys {
    pub held: Vec<String>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct TurnWheelParams {
    /// Positive is clockwise.
    #[schemars(range(min = -100, max = 100))]
    pub ticks: i32,
    /// Such as wheel2. Without it, the first.
    pub wheel: Option<String>,
    #[serde(flatten)]
    pub which: WhichPad,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct PickParams {
    /// How long to wait; 30 s without it.
    #[schemars(range(min = 100, max = 60_000))]
    pub timeout_ms: Option<u64>,
}

/// The key or wheel that was used.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct PickedControl {
    /// Under the name that bindings use. Absent if none was used in time.
    pub control: Option<String>,
}
