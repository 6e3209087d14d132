//! Keystrokes through XTEST, exact under whichever layout is active.

mod layout;
mod loans;

use std::fmt::Display;
use std::thread::sleep;
use std::time::{Duration, Instant};

use layout::{Layout, Locks, keysym};
use loans::{Loans, RETURN_AFTER, REUSE_AFTER};
use x11rb::connection::Connection;
use x11rb::errors::{ConnectionError, ReplyError};
use x11rb::protocol::Event;
use x11rb::protocol::xkb::{self, ConnectionExt as _, EventType, MapPart};
use x11rb::protocol::xproto::{self, ConnectionExt as _, ModMask};
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::rust_connection::RustConnection;

use crate::keymap::Direction;
use crate::keys::{Chord, Key};
use crate::platform::{Code, Injector, InputError};

const CORE_KEYBOARD: u16 = 0x100;

pub struct X11 {
    connection: RustConnection,
    /// The device that XTEST types on. Programs read our keys by its keymap, which need not be
    /// the physical keyboard's.
    keyboard: u16,
    layout: Layout,
    layout_changed: bool,
    loans: Loans,
}

fn lost(error: impl Display) -> InputError {
    InputError::Unavailable(format!(
        "the X server cannot be used ({error}): check DISPLAY and XAUTHORITY"
    ))
}

impl From<ConnectionError> for InputError {
    fn from(error: ConnectionError) -> InputError {
        lost(error)
    }
}

impl From<ReplyError> for InputError {
    fn from(error: ReplyError) -> InputError {
        lost(error)
    }
}

fn xtest_keyboard(connection: &RustConnection) -> u16 {
    let is_xtest = |&device: &u16| {
        let (class, id) = (xkb::LedClass::DFLT_XI_CLASS, xkb::ID::DFLT_XI_ID);
        let info = connection.xkb_get_device_info(device, 0u16.into(), false, 0, 0, class, id);
        let info = info.ok().and_then(|cookie| cookie.reply().ok());
        info.is_some_and(|info| info.name.ends_with(b"XTEST keyboard"))
    };
    // Xorg numbers it 5; other servers are close.
    (2..16).find(is_xtest).unwrap_or(CORE_KEYBOARD)
}

fn layout_parts() -> MapPart {
    MapPart::KEY_TYPES | MapPart::KEY_SYMS | MapPart::MODIFIER_MAP
}

fn read_layout(connection: &RustConnection, keyboard: u16) -> Result<Layout, InputError> {
    let request =
        xkb::GetMapRequest { device_spec: keyboard, full: layout_parts(), ..<_>::default() };
    let reply =
        x11rb::connection::RequestConnection::send_trait_request_with_reply(connection, request);
    Ok(Layout::new(reply?.reply()?))
}

impl X11 {
    pub fn connect() -> Result<X11, InputError> {
        let (connection, _) = RustConnection::connect(None).map_err(lost)?;
        connection.xtest_get_version(2, 2)?.reply()?;
        connection.xkb_use_extension(1, 0)?.reply()?;
        let keyboard = xtest_keyboard(&connection);
        let (changes, parts) =
            (EventType::NEW_KEYBOARD_NOTIFY | EventType::MAP_NOTIFY, layout_parts());
        connection.xkb_select_events(
            keyboard,
            0u16.into(),
            changes,
            parts,
            parts,
            &<_>::default(),
        )?;
        let layout = read_layout(&connection, keyboard)?;
        Ok(X11 { connection, keyboard, layout, layout_changed: false, loans: Loans::default() })
    }

    /// The keyboard's state now. The round trip also brings in any news of the layout.
    fn refresh(&mut self) -> Result<xkb::GetStateReply, InputError> {
        let state = self.connection.xkb_get_state(CORE_KEYBOARD)?.reply()?;
        self.read_events()?;
        if std::mem::take(&mut self.layout_changed) {
            self.layout = read_layout(&self.connection, self.keyboard)?;
            self.loans.keep_standing(|code| self.layout.first_symbol(code));
        }
        Ok(state)
    }

    fn read_events(&mut self) -> Result<(), InputError> {
        while let Some(event) = self.connection.poll_for_event()? {
            match event {
                Event::XkbMapNotify(_) | Event::XkbNewKeyboardNotify(_) => {
                    self.layout_changed = true
                }
                Event::Error(error) => {
                    let message =
                        format!("the X server refused the input ({:?})", error.error_kind);
                    return Err(InputError::Refused(message));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Finds the leading `keys`, lending keycodes to those the layout lacks. Stops early, though
    /// never before the first, when the keycodes run out.
    fn place(&mut self, keys: &[Key], locks: Locks) -> Result<Vec<Vec<Code>>, InputError> {
        let find =
            |layout: &Layout| keys.iter().map_while(|&key| layout.find(key, locks)).collect();
        let found: Vec<Vec<Code>> = find(&self.layout);
        if !found.is_empty() {
            return Ok(found);
        }
        // One change for many keys, since every program reloads its keymap after each.
        let mut missing = Vec::new();
        for &key in keys.iter().filter(|&&key| self.layout.find(key, locks).is_none()) {
            if !missing.contains(&key) {
                missing.push(key);
            }
        }
        let unused = self.layout.unused().map(|code| (code, Instant::now()));
        let free: Vec<_> = unused.chain(self.loans.reusable()).collect();
        for (key, (code, from)) in missing.into_iter().zip(free) {
            sleep(from.saturating_duration_since(Instant::now()));
            self.connection.change_keyboard_mapping(1, code, 2, &[keysym(key); 2])?;
            self.loans.lend(code, keysym(key), Instant::now());
        }
        self.layout_changed = true;
        self.refresh()?;
        Some(find(&self.layout)).filter(|found: &Vec<_>| !found.is_empty()).ok_or_else(|| {
            InputError::Refused(format!(
                "`{}` is not in the keyboard layout, which has no spare keycode to lend it",
                keys[0]
            ))
        })
    }

    fn type_keys(&mut self, mut keys: &[Key], locks: Locks) -> Result<(), InputError> {
        while !keys.is_empty() {
            let placed = self.place(keys, locks)?;
            placed.iter().try_for_each(|codes| self.tap(codes))?;
            self.confirm()?;
            keys = &keys[placed.len()..];
        }
        Ok(())
    }

    fn set_caps_lock(&self, on: bool) -> Result<(), InputError> {
        let (caps, none) = (ModMask::LOCK, ModMask::default());
        let (locks, group) = (if on { caps } else { none }, xkb::Group::M1);
        self.connection.xkb_latch_lock_state(
            CORE_KEYBOARD,
            caps,
            locks,
            false,
            group,
            none,
            false,
            0,
        )?;
        Ok(())
    }

    fn fake(&self, kind: u8, detail: u8) -> Result<(), InputError> {
        self.connection.xtest_fake_input(
            kind,
            detail,
            x11rb::CURRENT_TIME,
            x11rb::NONE,
            0,
            0,
            0,
        )?;
        Ok(())
    }

    fn return_loans(&mut self, unused_since: Instant) -> Result<(), InputError> {
        self.refresh()?;
        for code in self.loans.take_unused_since(unused_since) {
            self.connection.change_keyboard_mapping(1, code, 2, &[0; 2])?;
        }
        self.confirm()
    }
}

/// Caps Lock is left out: chords ignore it, and it is off while text is typed.
fn locks(state: &xkb::GetStateReply) -> Locks {
    Locks {
        group: state.group.into(),
        mods: u16::from(state.locked_mods) & !u16::from(ModMask::LOCK),
    }
}

impl Injector for X11 {
    fn name(&self) -> &'static str {
        "x11"
    }

    fn resolve(&mut self, chord: &Chord) -> Result<Vec<Code>, InputError> {
        let locks = locks(&self.refresh()?);
        let mut codes = Vec::new();
        for &key in chord.keys() {
            // Under Cyrillic or Greek, programs take a shortcut's letter from the Latin group.
            let mut groups = [locks.group].into_iter().chain(0..4);
            let found =
                match groups.find_map(|group| self.layout.find(key, Locks { group, ..locks })) {
                    Some(found) => found,
                    None => self.place(&[key], locks)?.concat(),
                };
            for code in found {
                if !codes.contains(&code) {
                    codes.push(code);
                }
            }
        }
        Ok(codes)
    }

    fn set_key(&mut self, code: Code, down: bool) -> Result<(), InputError> {
        self.loans.note_use(code.id as u8, down, Instant::now());
        let kind = if down { xproto::KEY_PRESS_EVENT } else { xproto::KEY_RELEASE_EVENT };
        self.fake(kind, code.id as u8)
    }

    fn type_text(&mut self, text: &str) -> Result<(), InputError> {
        let state = self.refresh()?;
        if u16::from(state.base_mods | state.latched_mods) != 0 {
            let message = "a modifier is held on the keyboard, which would turn the text into \
                           other characters or shortcuts; let go of it first";
            return Err(InputError::Refused(message.to_owned()));
        }
        let caps_lock = state.locked_mods.contains(ModMask::LOCK);
        if caps_lock {
            self.set_caps_lock(false)?;
        }
        let typed =
            self.type_keys(&text.chars().map(Key::typing).collect::<Vec<_>>(), locks(&state));
        if caps_lock {
            self.set_caps_lock(true)?;
        }
        typed
    }

    fn scroll(&mut self, direction: Direction, lines: u16) -> Result<(), InputError> {
        let button = match direction {
            Direction::Up => 4,
            Direction::Down => 5,
            Direction::Left => 6,
            Direction::Right => 7,
        };
        (0..lines).try_for_each(|_| {
            self.fake(xproto::BUTTON_PRESS_EVENT, button)?;
            self.fake(xproto::BUTTON_RELEASE_EVENT, button)
        })
    }

    fn confirm(&mut self) -> Result<(), InputError> {
        self.connection.get_input_focus()?.reply()?;
        self.read_events()
    }

    fn tidy(&mut self) -> Option<Duration> {
        if !self.loans.is_empty() {
            self.return_loans(Instant::now().checked_sub(RETURN_AFTER)?).ok()?;
        }
        (!self.loans.is_empty()).then_some(RETURN_AFTER)
    }
}

impl Drop for X11 {
    fn drop(&mut self) {
        if !self.loans.is_empty() {
            sleep(REUSE_AFTER);
            // If the server is gone, so is its keymap.
            _ = self.return_loans(Instant::now());
        }
    }
}
