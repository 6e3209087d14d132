//! Decodes the pair of numbers that XP-Pen's driver stores for a key, which differs by OS. Pure.

use std::fmt;

use crate::api::TargetOs;
use crate::keys::Key;

impl fmt::Display for TargetOs {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            TargetOs::Macos => "macOS",
            TargetOs::Windows => "Windows",
            TargetOs::Linux => "Linux",
        })
    }
}

pub type KeyCodePair = (u32, u16);

const QT_SPECIAL: u32 = 1 << 24;
const X_KEYCODE_OFFSET: u32 = 8;

/// Windows virtual-key codes. Each list of names counts up from its number; `_` is a gap.
#[rustfmt::skip]
const VIRTUAL_KEYS: [(u32, &str); 12] = [
    (8, "backspace tab _ _ _ enter _ _ shift ctrl alt pause caps_lock"),
    (27, "escape _ _ _ _ space page_up page_down end home left up right down _ _ _ print insert delete"),
    (48, "0 1 2 3 4 5 6 7 8 9"),
    (65, "a b c d e f g h i j k l m n o p q r s t u v w x y z super right_super menu"),
    (96, "kp_0 kp_1 kp_2 kp_3 kp_4 kp_5 kp_6 kp_7 kp_8 kp_9 kp_multiply kp_plus _ kp_minus kp_decimal kp_divide"),
    (112, "f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12 f13 f14 f15 f16 f17 f18 f19 f20 f21 f22 f23 f24"),
    (144, "num_lock scroll_lock"),
    (160, "shift right_shift ctrl right_ctrl alt right_alt"),
    (173, "mute volume_down volume_up next_track previous_track _ play_pause"),
    (186, "; = , - . / `"),
    (219, "[ \\ ] '"),
    (226, "<"),
];

/// Qt's codes for non-printing keys, as offsets from `QT_SPECIAL`, with the adapter's names.
#[rustfmt::skip]
const QT_KEYS: [(u32, &str); 4] = [
    (0, "escape tab _ backspace enter kp_enter insert delete"),
    (16, "home end left up right down page_up page_down"),
    (32, "shift ctrl super alt"),
    (48, "f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12 f13 f14 f15 f16 f17 f18 f19 f20"),
];

fn expand_key_table(runs: &'static [(u32, &str)]) -> impl Iterator<Item = (u32, Key)> {
    let names = runs.iter().flat_map(|(first, names)| (*first..).zip(names.split(' ')));
    names
        .filter(|named| named.1 != "_")
        .filter_map(|(number, name)| Some((number, Key::from_name(name)?)))
}

fn key_from_evdev(evdev: u32) -> Option<Key> {
    Key::all().find(|key| key.us_positions() == u16::try_from(evdev).ok().map(|code| vec![code]))
}

impl TargetOs {
    pub fn decode_key(self, (first, second): KeyCodePair) -> Option<Key> {
        match self {
            // Qt's code for a letter holds on any layout; punctuation may be in shifted form.
            TargetOs::Macos if (65..=90).contains(&first) => {
                Key::from_name(&char::from_u32(first)?.to_string())
            }
            TargetOs::Macos => Key::from_mac_code(second),
            TargetOs::Windows => {
                expand_key_table(&VIRTUAL_KEYS).find(|it| it.0 == first).map(|it| it.1)
            }
            TargetOs::Linux => key_from_evdev(first),
        }
    }

    /// Whether both numbers name the same key on this system.
    fn is_consistent(self, pair: KeyCodePair) -> bool {
        match self {
            TargetOs::Macos => {
                pair.0 >= QT_SPECIAL || Key::from_mac_code(pair.1).and_then(qt_code) == Some(pair.0)
            }
            TargetOs::Windows => {
                self.decode_key(pair).is_some_and(|key| key_from_evdev(pair.1.into()) == Some(key))
            }
            TargetOs::Linux => pair.0.checked_add(X_KEYCODE_OFFSET) == Some(pair.1.into()),
        }
    }

    /// Guesses which system wrote `pairs`: `None` on a tie, and the current one if there are none.
    pub fn detect(pairs: &[KeyCodePair]) -> Option<TargetOs> {
        let mut scores = [TargetOs::Macos, TargetOs::Windows, TargetOs::Linux]
            .map(|it| (pairs.iter().filter(|pair| it.is_consistent(**pair)).count(), it));
        scores.sort_by_key(|score| score.0);
        let own = || <TargetOs as clap::ValueEnum>::from_str(std::env::consts::OS, true).ok();
        if pairs.is_empty() { own() } else { (scores[2].0 > scores[1].0).then_some(scores[2].1) }
    }
}

pub fn qt_code(key: Key) -> Option<u32> {
    match key {
        Key::Char(c) => Some(c.to_ascii_uppercase().into()),
        _ if key == Key::for_char(' ') => Some(' '.into()),
        _ => expand_key_table(&QT_KEYS).find(|it| it.1 == key).map(|it| QT_SPECIAL + it.0),
    }
}
