//! Key names, and their codes on each system.

/// A key that is known by name, since it types no visible character.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct NamedKey {
    /// The name we print, then the others we accept.
    pub names: &'static [&'static str],
    pub evdev: u16,
    pub keysym: u32,
    pub mac: Option<u16>,
    pub modifier: bool,
}

type KeyNames = &'static [&'static str];

const fn key(names: KeyNames, evdev: u16, keysym: u32, mac: Option<u16>) -> NamedKey {
    NamedKey { names, evdev, keysym, mac, modifier: false }
}

const fn modifier(names: KeyNames, evdev: u16, keysym: u32, mac: Option<u16>) -> NamedKey {
    NamedKey { modifier: true, ..key(names, evdev, keysym, mac) }
}

pub const SHIFT: NamedKey = modifier(&["shift"], 42, 0xffe1, Some(56));
pub const ENTER: NamedKey = key(&["enter", "return"], 28, 0xff0d, Some(36));
pub const TAB: NamedKey = key(&["tab"], 15, 0xff09, Some(48));
pub const ESCAPE: NamedKey = key(&["escape", "esc"], 1, 0xff1b, Some(53));
pub const DELETE: NamedKey = key(&["delete", "del", "forward_delete"], 111, 0xffff, Some(117));
pub const SPACE: NamedKey = key(&["space"], 57, 0x20, Some(49));

pub static NAMED: &[NamedKey] = &[
    SHIFT,
    modifier(&["ctrl", "control"], 29, 0xffe3, Some(59)),
    modifier(&["alt", "option", "opt"], 56, 0xffe9, Some(58)),
    modifier(&["super", "cmd", "command", "win", "gui", "meta"], 125, 0xffeb, Some(55)),
    modifier(&["right_ctrl"], 97, 0xffe4, Some(62)),
    modifier(&["right_shift"], 54, 0xffe2, Some(60)),
    modifier(&["right_alt", "alt_gr"], 100, 0xffea, Some(61)),
    modifier(&["right_super", "right_cmd"], 126, 0xffec, Some(54)),
    ENTER,
    TAB,
    SPACE,
    ESCAPE,
    key(&["backspace"], 14, 0xff08, Some(51)),
    DELETE,
    key(&["insert"], 110, 0xff63, Some(114)),
    key(&["home"], 102, 0xff50, Some(115)),
    key(&["end"], 107, 0xff57, Some(119)),
    key(&["page_up", "pgup"], 104, 0xff55, Some(116)),
    key(&["page_down", "pgdn"], 109, 0xff56, Some(121)),
    key(&["left"], 105, 0xff51, Some(123)),
    key(&["up"], 103, 0xff52, Some(126)),
    key(&["right"], 106, 0xff53, Some(124)),
    key(&["down"], 108, 0xff54, Some(125)),
    key(&["caps_lock"], 58, 0xffe5, Some(57)),
    key(&["num_lock", "clear"], 69, 0xff7f, Some(71)),
    key(&["scroll_lock"], 70, 0xff14, None),
    key(&["print_screen", "print"], 99, 0xff61, None),
    key(&["pause"], 119, 0xff13, None),
    key(&["menu"], 127, 0xff67, Some(110)),
    key(&["f1"], 59, 0xffbe, Some(122)),
    key(&["f2"], 60, 0xffbf, Some(120)),
    key(&["f3"], 61, 0xffc0, Some(99)),
    key(&["f4"], 62, 0xffc1, Some(118)),
    key(&["f5"], 63, 0xffc2, Some(96)),
    key(&["f6"], 64, 0xffc3, Some(97)),
    key(&["f7"], 65, 0xffc4, Some(98)),
    key(&["f8"], 66, 0xffc5, Some(100)),
    key(&["f9"], 67, 0xffc6, Some(101)),
    key(&["f10"], 68, 0xffc7, Some(109)),
    key(&["f11"], 87, 0xffc8, Some(103)),
    key(&["f12"], 88, 0xffc9, Some(111)),
    key(&["f13"], 183, 0xffca, Some(105)),
    key(&["f14"], 184, 0xffcb, Some(107)),
    key(&["f15"], 185, 0xffcc, Some(113)),
    key(&["f16"], 186, 0xffcd, Some(106)),
    key(&["f17"], 187, 0xffce, Some(64)),
    key(&["f18"], 188, 0xffcf, Some(79)),
    key(&["f19"], 189, 0xffd0, Some(80)),
    key(&["f20"], 190, 0xffd1, Some(90)),
    key(&["f21"], 191, 0xffd2, None),
    key(&["f22"], 192, 0xffd3, None),
    key(&["f23"], 193, 0xffd4, None),
    key(&["f24"], 194, 0xffd5, None),
    key(&["kp_0"], 82, 0xffb0, Some(82)),
    key(&["kp_1"], 79, 0xffb1, Some(83)),
    key(&["kp_2"], 80, 0xffb2, Some(84)),
    key(&["kp_3"], 81, 0xffb3, Some(85)),
    key(&["kp_4"], 75, 0xffb4, Some(86)),
    key(&["kp_5"], 76, 0xffb5, Some(87)),
    key(&["kp_6"], 77, 0xffb6, Some(88)),
    key(&["kp_7"], 71, 0xffb7, Some(89)),
    key(&["kp_8"], 72, 0xffb8, Some(91)),
    key(&["kp_9"], 73, 0xffb9, Some(92)),
    key(&["kp_plus"], 78, 0xffab, Some(69)),
    key(&["kp_minus"], 74, 0xffad, Some(78)),
    key(&["kp_multiply"], 55, 0xffaa, Some(67)),
    key(&["kp_divide"], 98, 0xffaf, Some(75)),
    key(&["kp_decimal"], 83, 0xffae, Some(65)),
    key(&["kp_enter"], 96, 0xff8d, Some(76)),
    key(&["volume_up"], 115, 0x1008_ff13, Some(72)),
    key(&["volume_down"], 114, 0x1008_ff11, Some(73)),
    key(&["mute", "volume_mute"], 113, 0x1008_ff12, Some(74)),
    key(&["play_pause"], 164, 0x1008_ff14, None),
    key(&["next_track"], 163, 0x1008_ff17, None),
    key(&["previous_track"], 165, 0x1008_ff16, None),
    key(&["stop_media"], 166, 0x1008_ff15, None),
    key(&["brightness_up"], 225, 0x1008_ff02, Some(144)),
    key(&["brightness_down"], 224, 0x1008_ff03, Some(145)),
];

/// Names for punctuation, which can also be written as itself.
pub static PUNCTUATION: &[(char, KeyNames)] = &[
    ('-', &["minus", "hyphen", "dash"]),
    ('=', &["equal", "equals"]),
    ('+', &["plus"]),
    ('[', &["left_bracket", "bracket_left"]),
    (']', &["right_bracket", "bracket_right"]),
    ('\\', &["backslash"]),
    (';', &["semicolon"]),
    ('\'', &["apostrophe"]),
    ('"', &["quote"]),
    ('`', &["grave", "backtick"]),
    ('~', &["tilde"]),
    (',', &["comma"]),
    ('.', &["period", "dot"]),
    ('/', &["slash"]),
];

/// A character key of the US layout.
pub struct UsKey {
    pub plain: char,
    pub shifted: char,
    pub evdev: u16,
    pub mac: u16,
}

const fn us(plain: char, shifted: char, evdev: u16, mac: u16) -> UsKey {
    UsKey { plain, shifted, evdev, mac }
}

#[rustfmt::skip]
pub static US_KEYS: &[UsKey] = &[
    us('1', '!', 2, 18), us('2', '@', 3, 19), us('3', '#', 4, 20), us('4', '$', 5, 21),
    us('5', '%', 6, 23), us('6', '^', 7, 22), us('7', '&', 8, 26), us('8', '*', 9, 28),
    us('9', '(', 10, 25), us('0', ')', 11, 29), us('-', '_', 12, 27), us('=', '+', 13, 24),
    us('q', 'Q', 16, 12), us('w', 'W', 17, 13), us('e', 'E', 18, 14), us('r', 'R', 19, 15),
    us('t', 'T', 20, 17), us('y', 'Y', 21, 16), us('u', 'U', 22, 32), us('i', 'I', 23, 34),
    us('o', 'O', 24, 31), us('p', 'P', 25, 35), us('[', '{', 26, 33), us(']', '}', 27, 30),
    us('a', 'A', 30, 0), us('s', 'S', 31, 1), us('d', 'D', 32, 2), us('f', 'F', 33, 3),
    us('g', 'G', 34, 5), us('h', 'H', 35, 4), us('j', 'J', 36, 38), us('k', 'K', 37, 40),
    us('l', 'L', 38, 37), us(';', ':', 39, 41), us('\'', '"', 40, 39), us('`', '~', 41, 50),
    us('\\', '|', 43, 42), us('z', 'Z', 44, 6), us('x', 'X', 45, 7), us('c', 'C', 46, 8),
    us('v', 'V', 47, 9), us('b', 'B', 48, 11), us('n', 'N', 49, 45), us('m', 'M', 50, 46),
    us(',', '<', 51, 43), us('.', '>', 52, 47), us('/', '?', 53, 44),
];
