//! Presses modifiers without disturbing those the user holds, and sets locks for one key press.
//!
//! The server has one state for all keyboards, so a release on any of them releases the key.

use x11rb::protocol::xinput::{self, ConnectionExt as _, InputStateData};
use x11rb::protocol::xkb::{ConnectionExt as _, GetStateReply};
use x11rb::protocol::xproto::{self, ConnectionExt as _, ModMask};
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::rust_connection::RustConnection;

use super::layout::{XkbLayout, XkbLocks};
use super::{CORE_KEYBOARD, devices};
use crate::logging::LogError;
use crate::platform::InputResult;

/// Pseudo-keycodes, one per layout group, so that a group switch is held and released as a key.
pub const FIRST_GROUP: u16 = 0x100;
pub const NUM_LOCK: u16 = 0x110;

#[derive(Default)]
pub struct X11Modifiers {
    /// The state as last read, plus what we have pressed since.
    pub state: GetStateReply,
    /// Down on XTEST's keyboard.
    pressed: Vec<u8>,
    /// Keys in `pressed` whose release is deferred, because the user holds them too.
    shared: Vec<u8>,
    /// Our locks, as (the keycode or pseudo-keycode that caused it, the mask).
    locked: Vec<(u16, u16)>,
    /// The groups that we have switched to, the current one last.
    groups: Vec<u8>,
    user_group: u8,
}

pub fn set_key(x: &RustConnection, code: u8, down: bool) -> InputResult {
    let kind = if down { xproto::KEY_PRESS_EVENT } else { xproto::KEY_RELEASE_EVENT };
    x.xtest_fake_input(kind, code, x11rb::CURRENT_TIME, x11rb::NONE, 0, 0, 0)?;
    Ok(())
}

pub fn set_lock(x: &RustConnection, mask: ModMask, on: bool) -> InputResult {
    let none = ModMask::default();
    let locks = if on { mask } else { none };
    x.xkb_latch_lock_state(CORE_KEYBOARD, mask, locks, false, 0.into(), none, false, 0)?;
    Ok(())
}

fn set_group(x: &RustConnection, group: u8) -> InputResult {
    let none = ModMask::default();
    x.xkb_latch_lock_state(CORE_KEYBOARD, none, none, true, group.into(), none, false, 0)?;
    Ok(())
}

fn codes_in(bits: [u8; 32]) -> impl Iterator<Item = u8> {
    (0..=u8::MAX).filter(move |code| bits[usize::from(code / 8)] & (1 << (code % 8)) != 0)
}

pub fn keys_down(x: &RustConnection) -> InputResult<Vec<u8>> {
    Ok(codes_in(x.query_keymap()?.reply()?.keys).collect())
}

fn keys_down_on_real_keyboards(x: &RustConnection) -> InputResult<Vec<u8>> {
    let real = devices(x, xinput::DeviceType::SLAVE_KEYBOARD, |name| !name.contains("XTEST"))?;
    let asked = real.into_iter().filter_map(|id| u8::try_from(id).ok());
    let asked = asked.map(|id| x.xinput_query_device_state(id)).collect::<Result<Vec<_>, _>>()?;
    // A keyboard may have been unplugged meanwhile.
    let states = asked.into_iter().filter_map(|it| it.reply().log_err("reading a keyboard"));
    let classes = states.flat_map(|it| it.classes);
    let keys = |class: xinput::InputState| match class.data {
        InputStateData::Key(state) => Some(codes_in(state.keys)),
        _ => None,
    };
    Ok(classes.filter_map(keys).flatten().collect())
}

impl X11Modifiers {
    /// The group that we have switched to.
    pub fn group(&self) -> Option<u8> {
        self.groups.last().copied()
    }

    /// The user's own group and locks, without Caps Lock.
    pub fn locks(&self) -> XkbLocks {
        let XkbLocks { group, mods } = XkbLocks::without_caps(&self.state);
        let group = if self.groups.is_empty() { group } else { self.user_group };
        XkbLocks { group, mods: mods & !self.own_locks() }
    }

    fn own_locks(&self) -> u16 {
        self.locked.iter().fold(0, |all, lock| all | lock.1)
    }

    /// Whether the user holds a modifier. Sticky Keys can hold one with no key down.
    pub fn is_any_held_by_user(&self, x: &RustConnection, layout: &XkbLayout) -> InputResult<bool> {
        let commands = u16::from(ModMask::CONTROL | ModMask::M1 | ModMask::M4);
        let state = &self.state;
        if u16::from(state.latched_mods) != 0 || self.locks().mods & commands != 0 {
            return Ok(true);
        } else if u16::from(state.base_mods) == 0 && state.base_group == 0 {
            return Ok(false);
        }
        let is_ours = |code| self.pressed.contains(code) && !self.shared.contains(code);
        Ok(keys_down(x)?.iter().any(|code| layout.is_modifier(*code) && !is_ours(code)))
    }

    pub fn press(&mut self, x: &RustConnection, layout: &XkbLayout, number: u16) -> InputResult {
        let Ok(code) = u8::try_from(number) else {
            if number == NUM_LOCK {
                return self.lock(x, number, layout.num_lock_mask());
            }
            self.user_group = self.locks().group;
            return set_group(x, *self.groups.push_mut((number - FIRST_GROUP) as u8));
        };
        let held = u16::from(self.state.base_mods);
        self.shared.retain(|&shared| shared != code);
        if held & layout.mask_of(code) != 0 && keys_down(x)?.contains(&code) {
            return Ok(());
        } else if layout.switches_group(code, held) {
            return self.lock(x, number, layout.mask_of(code));
        } else if self.pressed.contains(&code) {
            set_key(x, code, false)?;
        } else {
            self.pressed.push(code);
        }
        self.state.base_mods |= layout.mask_of(code);
        set_key(x, code, true)
    }

    fn lock(&mut self, x: &RustConnection, number: u16, mask: u16) -> InputResult {
        self.locked.push((number, mask));
        set_lock(x, mask.into(), true)
    }

    pub fn release(&mut self, x: &RustConnection, layout: &XkbLayout, number: u16) -> InputResult {
        if let Some((_, mask)) = self.locked.extract_if(.., |lock| lock.0 == number).last() {
            return set_lock(x, (mask & !self.own_locks()).into(), false);
        }
        match u8::try_from(number) {
            Ok(code) if self.pressed.contains(&code) => {
                self.shared.push(code);
                self.state.base_mods = self.state.base_mods.remove(layout.mask_of(code));
                self.release_shared(x).map(drop)
            }
            Err(_) if !self.groups.is_empty() => {
                self.groups.retain(|&group| FIRST_GROUP + u16::from(group) != number);
                set_group(x, self.group().unwrap_or(self.user_group))
            }
            _ => Ok(()),
        }
    }

    /// Releases the shared keys that the user no longer holds. Returns whether any remain.
    pub fn release_shared(&mut self, x: &RustConnection) -> InputResult<bool> {
        if !self.shared.is_empty() {
            let held = keys_down_on_real_keyboards(x)?;
            for code in self.shared.extract_if(.., |code| !held.contains(code)) {
                self.pressed.retain(|&pressed| pressed != code);
                set_key(x, code, false)?;
            }
        }
        Ok(!self.shared.is_empty())
    }

    /// Also releases what a killed daemon left down. Keys that the user holds stay down.
    pub fn release_everything(&mut self, x: &RustConnection) -> InputResult {
        let lockable = ModMask::SHIFT | ModMask::CONTROL | ModMask::M1 | ModMask::M4;
        set_lock(x, lockable | self.own_locks(), false)?;
        if !self.groups.is_empty() {
            set_group(x, self.user_group)?;
        }
        self.shared = [keys_down(x)?, std::mem::take(self).pressed].concat();
        self.release_shared(x).map(drop)
    }

    /// Releases all shared keys at exit, since nothing could release them later.
    pub fn force_release_shared(&mut self, x: &RustConnection) -> InputResult {
        self.shared.drain(..).try_for_each(|code| set_key(x, code, false))
    }
}
