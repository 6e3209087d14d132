//! Tracks the keys held on the pad and on the HUD's on-screen pad, and builds their events.

use std::sync::Arc;

use crate::api::{Event, KeyPress, KeyRelease};
use crate::keymap::Turn;
use crate::keypad::{KeyMask, PadSpec, Profile, Tick};
use crate::text::spaced_hex;

#[derive(Clone, Copy)]
pub enum PadSurface {
    Device,
    Screen,
    /// A global shortcut stands in for the key.
    Keyboard,
}

pub struct PadTracker {
    pub spec: PadSpec,
    /// The profile of the most recently detected model.
    pub profile: Arc<Profile>,
    pub latest_report: Option<LatestReport>,
    /// Indexed by surface. A key is down while it is down on any.
    held: [KeyMask; 3],
}

#[derive(Clone)]
pub struct LatestReport {
    pub ts: u64,
    pub held: KeyMask,
    pub turn: Option<Turn>,
    pub bytes: Vec<u8>,
}

/// What one report changed. It owns its data, so that its events can be built after the key is out.
#[derive(Clone)]
pub struct PadChange {
    pad: String,
    profile: Arc<Profile>,
    surface: PadSurface,
    before: KeyMask,
    held: KeyMask,
    pub turned: Option<(String, Turn)>,
    raw: Option<Vec<u8>>,
}

/// The adapter's two bit lists: K1 to K8, and the keys from K9 on.
pub fn bit_lists(mask: KeyMask) -> (Vec<u32>, Vec<u32>) {
    let bits = |mask: KeyMask| (0..KeyMask::BITS).filter(|bit| mask >> bit & 1 == 1).collect();
    (bits(mask & 0xff), bits(mask >> 8))
}

pub fn direction_name(turn: Option<Turn>) -> &'static str {
    match turn {
        Some(Turn::Cw) => "cw",
        Some(Turn::Ccw) => "ccw",
        None => "idle",
    }
}

impl PadSurface {
    pub const ALL: [PadSurface; 3] = [PadSurface::Device, PadSurface::Screen, PadSurface::Keyboard];

    pub fn name(self) -> &'static str {
        match self {
            PadSurface::Device => "device",
            PadSurface::Screen => "hud",
            PadSurface::Keyboard => "shortcut",
        }
    }
}

impl PadTracker {
    pub fn new(spec: PadSpec) -> PadTracker {
        PadTracker { profile: spec.profiles[0].clone(), spec, latest_report: None, held: [0; 3] }
    }

    pub fn held(&self) -> KeyMask {
        self.held[0] | self.held[1] | self.held[2]
    }

    pub fn held_on(&self, surface: PadSurface) -> KeyMask {
        self.held[surface as usize]
    }

    pub fn held_event(&self) -> Event {
        Event::KeysHeld {
            pad: self.spec.name.clone(),
            held: self.profile.names_in_mask(self.held()),
        }
    }

    pub fn update(
        &mut self,
        surface: PadSurface,
        held: KeyMask,
        tick: Option<Tick>,
        raw: Option<&[u8]>,
    ) -> PadChange {
        let before = self.held();
        self.held[surface as usize] = held;
        let name_of = |wheel| self.profile.wheel_names().into_iter().nth(wheel);
        PadChange {
            pad: self.spec.name.clone(),
            profile: self.profile.clone(),
            surface,
            before,
            held: self.held(),
            turned: tick.and_then(|(wheel, turn)| Some((name_of(wheel)?, turn))),
            raw: raw.map(<[u8]>::to_vec),
        }
    }

    /// The names that bindings use for these keys.
    pub fn control_names(&self, keys: KeyMask) -> Vec<String> {
        self.profile.names_in_mask(keys).iter().map(|key| self.spec.qualify(key)).collect()
    }
}

impl PadChange {
    pub fn pressed(&self) -> KeyMask {
        self.held & !self.before
    }

    pub fn released(&self) -> KeyMask {
        self.before & !self.held
    }

    pub fn into_release_event(self) -> Event {
        let (released_primary_bits, released_secondary_bits) = bit_lists(self.released());
        Event::ButtonRelease(KeyRelease {
            keys: self.profile.names_in_mask(self.released()),
            held: self.profile.names_in_mask(self.held & self.before),
            pad: self.pad,
            released_primary_bits,
            released_secondary_bits,
            raw_hex: self.raw.as_deref().map(spaced_hex),
            source: self.surface.name(),
        })
    }

    pub fn into_press_event(self) -> Event {
        let keys = self.profile.names_in_mask(self.pressed());
        let (new_primary_bits, new_secondary_bits) = bit_lists(self.pressed());
        let (held_primary_bits, held_secondary_bits) = bit_lists(self.held);
        let (wheel, turn) = self.turned.unzip();
        let kind = if turn.is_some() { Event::Wheel } else { Event::ButtonPress };
        kind(KeyPress {
            pad: self.pad,
            keys,
            held: self.profile.names_in_mask(self.held),
            new_primary_bits,
            new_secondary_bits,
            held_primary_bits,
            held_secondary_bits,
            wheel_direction: direction_name(turn),
            wheel,
            raw_hex: self.raw.as_deref().map(spaced_hex),
            source: self.surface.name(),
        })
    }
}
