//! Input through XTEST, exact under whichever layout is active.

use std::thread::sleep;
use std::time::{Duration, Instant};

use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xkb::{self, ConnectionExt as _, EventType};
use x11rb::protocol::xproto::{self, ConnectionExt as _, ModMask, Window};
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::rust_connection::RustConnection;

use super::layout::{Layout, Locks, keysym};
use super::loans::{Loans, RETURN_AFTER, REUSE_AFTER};
use super::{CORE_KEYBOARD, find_keyboard, layout_parts, read_layout};
use crate::geometry::Point;
use crate::keymap::Direction;
use crate::keys::Key;
use crate::platform::{Button, Code, Injector, InputError, InputResult, Stroke, tapping};

pub struct Xtest {
    connection: RustConnection,
    root: Window,
    /// The device that XTEST types on. Programs read our keys by its keymap, which need not be
    /// the physical keyboard's.
    keyboard: u16,
    layout: Layout,
    layout_changed: bool,
    loans: Loans,
}

impl Xtest {
    pub fn connect() -> InputResult<Xtest> {
        let (connection, root) = super::connect()?;
        connection.xtest_get_version(2, 2)?.reply()?;
        let keyboard = find_keyboard(&connection, |name| name.ends_with("XTEST keyboard"))?;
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
        let layout = read_layout(&connection, keyboard, |_| true)?;
        Ok(Xtest {
            connection,
            root,
            keyboard,
            layout,
            layout_changed: false,
            loans: Loans::default(),
        })
    }

    /// The keyboard's state now. The round trip also brings in any news of the layout.
    fn refresh(&mut self) -> InputResult<xkb::GetStateReply> {
        let state = self.connection.xkb_get_state(CORE_KEYBOARD)?.reply()?;
        self.read_events()?;
        if std::mem::take(&mut self.layout_changed) {
            self.layout = read_layout(&self.connection, self.keyboard, |_| true)?;
            self.loans.keep_standing(|code| self.layout.first_symbol(code));
        }
        Ok(state)
    }

    fn read_events(&mut self) -> InputResult {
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
    fn place(&mut self, keys: &[Key], locks: Locks) -> InputResult<Vec<Vec<Code>>> {
        let find = |layout: &Layout| {
            let codes = |&key: &Key| Some(Code::reaching(key, &layout.find(key, locks)?));
            keys.iter().map_while(codes).collect()
        };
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

    fn type_keys(&mut self, mut keys: &[Key], locks: Locks) -> InputResult {
        while !keys.is_empty() {
            let placed = self.place(keys, locks)?;
            placed.iter().try_for_each(|codes| self.send(&tapping(codes)))?;
            self.confirm()?;
            keys = &keys[placed.len()..];
        }
        Ok(())
    }

    fn set_caps_lock(&self, on: bool) -> InputResult {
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

    fn fake(&self, kind: u8, detail: u8, at: Point) -> InputResult {
        let (now, x, y) = (x11rb::CURRENT_TIME, at.x as i16, at.y as i16);
        self.connection.xtest_fake_input(kind, detail, now, self.root, x, y, 0)?;
        Ok(())
    }

    fn set_button(&self, number: u8, down: bool) -> InputResult {
        let kind = if down { xproto::BUTTON_PRESS_EVENT } else { xproto::BUTTON_RELEASE_EVENT };
        self.fake(kind, number, Point::ZERO)
    }

    fn set_key(&mut self, code: u8, down: bool) -> InputResult {
        self.loans.note_use(code, down, Instant::now());
        let kind = if down { xproto::KEY_PRESS_EVENT } else { xproto::KEY_RELEASE_EVENT };
        self.fake(kind, code, Point::ZERO)
    }

    fn return_loans(&mut self, unused_since: Instant) -> InputResult {
        self.refresh()?;
        for code in self.loans.take_unused_since(unused_since) {
            self.connection.change_keyboard_mapping(1, code, 2, &[0; 2])?;
        }
        self.confirm()
    }
}

impl Injector for Xtest {
    fn name(&self) -> &'static str {
        "x11"
    }

    fn resolve(&mut self, keys: &[Key]) -> InputResult<Vec<Vec<Code>>> {
        let locks = Locks::without_caps(&self.refresh()?);
        let codes = |&key: &Key| match self.layout.find_in_any_group(key, locks) {
            Some(found) => Ok(Code::reaching(key, &found)),
            None => Ok(self.place(&[key], locks)?.concat()),
        };
        keys.iter().map(codes).collect()
    }

    fn send(&mut self, strokes: &[Stroke]) -> InputResult {
        strokes.iter().try_for_each(|&(code, down)| match code {
            Code::Key(number) | Code::Modifier(number) => self.set_key(number as u8, down),
            Code::Button(Button::Left) => self.set_button(1, down),
            Code::Button(Button::Middle) => self.set_button(2, down),
            Code::Button(Button::Right) => self.set_button(3, down),
        })
    }

    fn type_text(&mut self, text: &str) -> InputResult {
        let state = self.refresh()?;
        if u16::from(state.base_mods | state.latched_mods) != 0 {
            return Err(InputError::modifier_held());
        }
        let caps_lock = state.locked_mods.contains(ModMask::LOCK);
        if caps_lock {
            self.set_caps_lock(false)?;
        }
        let typed = self.type_keys(
            &text.chars().map(Key::typing).collect::<Vec<_>>(),
            Locks::without_caps(&state),
        );
        if caps_lock {
            self.set_caps_lock(true)?;
        }
        typed
    }

    fn scroll(&mut self, direction: Direction, lines: u16) -> InputResult {
        let button = match direction {
            Direction::Up => 4,
            Direction::Down => 5,
            Direction::Left => 6,
            Direction::Right => 7,
        };
        (0..lines).flat_map(|_| [true, false]).try_for_each(|down| self.set_button(button, down))
    }

    fn move_by(&mut self, way: Point) -> InputResult {
        self.fake(xproto::MOTION_NOTIFY_EVENT, 1, way)
    }

    fn move_to(&mut self, place: Point) -> InputResult {
        self.fake(xproto::MOTION_NOTIFY_EVENT, 0, place)
    }

    /// The server ignores the release of a key that is down on a real keyboard.
    fn release_everything(&mut self) -> InputResult {
        let down = self.connection.query_keymap()?.reply()?.keys;
        let is_down = |code: &u8| down[usize::from(code / 8)] & (1 << (code % 8)) != 0;
        (0..=u8::MAX).filter(is_down).try_for_each(|code| self.set_key(code, false))?;
        (1..=3).try_for_each(|button| self.set_button(button, false))
    }

    fn probe(&mut self) -> InputResult {
        self.read_events()
    }

    fn confirm(&mut self) -> InputResult {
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

impl Drop for Xtest {
    fn drop(&mut self) {
        if !self.loans.is_empty() {
            sleep(REUSE_AFTER);
            // If the server is gone, so is its keymap.
            _ = self.return_loans(Instant::now());
        }
    }
}
