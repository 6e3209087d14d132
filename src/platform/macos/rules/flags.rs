//! The modifier flags that each event has to carry, since macOS does not derive them.

use std::collections::HashMap;
use std::time::{Duration, Instant};

pub const CAPS_LOCK: u64 = 1 << 16;
const SHIFT: u64 = 1 << 17;
const CONTROL: u64 = 1 << 18;
const OPTION: u64 = 1 << 19;
const COMMAND: u64 = 1 << 20;
const NUMBER_PAD: u64 = 1 << 21;
const FUNCTION: u64 = 1 << 23;

/// Each modifier's key code, its flag, and the flag for its side of the keyboard.
const MODIFIERS: [(u16, u64, u64); 8] = [
    (59, CONTROL, 0x01),
    (56, SHIFT, 0x02),
    (60, SHIFT, 0x04),
    (55, COMMAND, 0x08),
    (54, COMMAND, 0x10),
    (58, OPTION, 0x20),
    (61, OPTION, 0x40),
    (62, CONTROL, 0x2000),
];
/// The system reports our modifiers as the keyboard's, for up to this long after their release.
const RELEASE_LAG: Duration = Duration::from_millis(250);

fn flags_of(code: u16) -> u64 {
    MODIFIERS.iter().find(|it| it.0 == code).map_or(0, |it| it.1 | it.2)
}

/// What a real keyboard adds for this key. Shortcuts such as Control-Left depend on it.
pub fn implicit_flags(code: u16) -> u64 {
    match code {
        123..=126 => FUNCTION | NUMBER_PAD,
        64 | 71 | 79 | 80 | 90 | 96..=101 | 103 | 105..=107 | 109 | 111 | 113..=122 => FUNCTION,
        65 | 67 | 69 | 75 | 76 | 78 | 81..=89 | 91 | 92 => NUMBER_PAD,
        _ => 0,
    }
}

/// The modifiers that are down. Flags alone do not show that: other programs leave them set.
pub fn held_modifier_keys(flags: u64, is_down: impl Fn(u16) -> bool) -> Vec<u16> {
    MODIFIERS.iter().filter(|it| flags & it.1 != 0 && is_down(it.0)).map(|it| it.0).collect()
}

/// The modifiers that we pressed, each with its release time, or `None` while it is held.
#[derive(Default)]
pub struct InjectedModifiers(HashMap<u16, Option<Instant>>);

impl InjectedModifiers {
    /// Records a press or release, and returns whether the key is a modifier.
    pub fn record(&mut self, code: u16, down: bool, now: Instant) -> bool {
        let is_modifier = flags_of(code) != 0;
        if is_modifier {
            self.0.insert(code, (!down).then_some(now));
        }
        is_modifier
    }

    pub fn holds(&self, code: u16) -> bool {
        self.0.get(&code) == Some(&None)
    }

    /// The flags of those among `held` that are not ours.
    pub fn physical_flags(&self, held: &[u16], now: Instant) -> u64 {
        let echoing = self.0.iter().filter(|(_, up)| up.is_none_or(|up| now < up + RELEASE_LAG));
        let ours = echoing.fold(0, |all, (&code, _)| all | flags_of(code));
        held.iter().map(|&it| flags_of(it)).filter(|it| it & ours == 0).fold(0, |all, it| all | it)
    }

    /// The flags of our modifiers and the user's together.
    pub fn flags(&self, held: &[u16], now: Instant) -> u64 {
        let down = self.0.iter().filter(|(_, up)| up.is_none());
        down.fold(self.physical_flags(held, now), |all, (&code, _)| all | flags_of(code))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::keys::Key;

    #[test]
    fn a_flag_stays_while_either_side_is_down() {
        let mut ours = InjectedModifiers::default();
        let now = Instant::now();
        assert!(
            ours.record(56, true, now) && ours.record(60, true, now) && !ours.record(0, true, now)
        );
        ours.record(56, false, now);
        assert!(ours.holds(60) && !ours.holds(56));
        assert_eq!(ours.flags(&[55], now), SHIFT | 0x04 | COMMAND | 0x08);
    }

    #[test]
    fn the_echo_of_our_own_modifier_is_not_the_persons() {
        let mut ours = InjectedModifiers::default();
        let now = Instant::now();
        ours.record(55, false, now);
        assert_eq!(ours.flags(&[55], now), 0);
        assert_eq!(ours.physical_flags(&[55], now + RELEASE_LAG), COMMAND | 0x08);
    }

    #[test]
    fn a_flag_without_its_key_is_no_held_modifier() {
        assert_eq!(
            held_modifier_keys(COMMAND | SHIFT | CAPS_LOCK, |code| code == 60 || code == 59),
            [60]
        );
    }

    #[test]
    fn keys_carry_the_flags_that_a_keyboard_gives_them() {
        let flags = |name: &str| match Key::from_name(name) {
            Some(Key::Named(key)) => key.mac.map(implicit_flags),
            _ => None,
        };
        assert!((1..=20).all(|number| flags(&format!("f{number}")) == Some(FUNCTION)));
        assert!((0..=9).all(|number| flags(&format!("kp_{number}")) == Some(NUMBER_PAD)));
        assert_eq!([flags("left"), flags("enter")], [Some(FUNCTION | NUMBER_PAD), Some(0)]);
    }
}
