//! Which keys are down, on the pad and on the HUD's picture of it, and the events that say so.

use std::sync::Arc;

use crate::events::{Event, Press, Release};
use crate::keymap::Turn;
use crate::keypad::{KeyMask, Profile};
use crate::words::spaced_hex;

#[derive(Clone, Copy)]
pub enum Surface {
    Device,
    Screen,
}

pub struct Pad {
    pub profile: Arc<Profile>,
    /// By surface. A key is down while it is down on either.
    held: [KeyMask; 2],
}

/// What one report changed.
pub struct Change {
    pub pressed: Vec<String>,
    pub released: Vec<String>,
    pub release_event: Option<Event>,
    pub press_event: Option<Event>,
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

impl Surface {
    pub fn name(self) -> &'static str {
        match self {
            Surface::Device => "device",
            Surface::Screen => "hud",
        }
    }
}

impl Pad {
    pub fn new(profile: Arc<Profile>) -> Pad {
        Pad { profile, held: [0; 2] }
    }

    pub fn held(&self) -> KeyMask {
        self.held[0] | self.held[1]
    }

    pub fn held_on(&self, surface: Surface) -> KeyMask {
        self.held[surface as usize]
    }

    pub fn held_event(&self) -> Event {
        Event::KeysHeld { pad: self.profile.name.clone(), held: self.profile.names(self.held()) }
    }

    pub fn update(
        &mut self,
        surface: Surface,
        held: KeyMask,
        turn: Option<Turn>,
        raw: Option<&[u8]>,
    ) -> Change {
        let before = self.held();
        self.held[surface as usize] = held;
        let now = self.held();
        let (down, up) = (now & !before, before & !now);
        let (profile, source) = (&self.profile, surface.name());

        let release_event = (up != 0).then(|| {
            let (released_primary_bits, released_secondary_bits) = bit_lists(up);
            Event::ButtonRelease(Release {
                pad: profile.name.clone(),
                keys: profile.names(up),
                held: profile.names(now & before),
                released_primary_bits,
                released_secondary_bits,
                raw_hex: raw.map(spaced_hex),
                source,
            })
        });
        let press_event = (down != 0 || turn.is_some()).then(|| {
            let (new_primary_bits, new_secondary_bits) = bit_lists(down);
            let (held_primary_bits, held_secondary_bits) = bit_lists(now);
            let kind = if turn.is_some() { Event::Wheel } else { Event::ButtonPress };
            kind(Press {
                pad: profile.name.clone(),
                keys: profile.names(down),
                held: profile.names(now),
                new_primary_bits,
                new_secondary_bits,
                held_primary_bits,
                held_secondary_bits,
                wheel_direction: direction_name(turn),
                raw_hex: raw.map(spaced_hex),
                source,
            })
        });
        Change {
            pressed: profile.names(down),
            released: profile.names(up),
            release_event,
            press_event,
        }
    }
}
