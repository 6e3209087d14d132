//! The keymap through which apps interpret our keys, and our temporary additions to it.

use std::time::{Duration, Instant};

use x11rb::protocol::xkb::{self, ConnectionExt as _, EventType, KeySymMap};
use x11rb::protocol::xproto::{Atom, AtomEnum, ConnectionExt as _, PropMode, Window};
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;

use super::layout::{CHARACTER_KEYS, Layout, with_us_group};
use super::loans::Loans;
use super::modifiers::set_key;
use super::readers::Readers;
use super::symbols::{set_keys, set_on_all_keyboards};
use super::{find_keyboard, layout_parts, read_layout};
use crate::platform::{InputError, InputResult, Wait};

/// Time for an app with a keyboard grab to read its keys. It cannot be identified, so not pinged.
const REUSE_AFTER: Duration = Duration::from_millis(100);
/// Additions stay this long for the next text, since each change makes every app reload the keymap.
pub const RETURN_AFTER: Duration = Duration::from_secs(2);
/// A root window property that lists the mapped spare keycodes, for cleaning up after a crash.
const LOANS_PROPERTY: &[u8] = b"_PADHELM_LOANS";

pub struct Keymap {
    root: Window,
    /// The device that XTEST types on, whose keymap need not be the physical keyboard's.
    device: u16,
    property: Atom,
    /// Excludes the mapped spare keycodes.
    pub layout: Layout,
    pub has_changed: bool,
    pub loans: Loans,
    latin: Option<AddedGroup>,
    pub readers: Readers,
    /// The focused app has not yet confirmed that it has seen the last keymap change.
    is_news_out: bool,
    is_focus_asked: bool,
}

/// A temporary US layout group, for chords when none of the user's layouts is Latin.
struct AddedGroup {
    number: u8,
    keys_before: Vec<KeySymMap>,
    used: Instant,
}

impl Keymap {
    pub fn open(x: &RustConnection, root: Window) -> InputResult<Keymap> {
        let device = find_keyboard(x, |name| name.ends_with("XTEST keyboard"))?;
        let changes = EventType::NEW_KEYBOARD_NOTIFY | EventType::MAP_NOTIFY;
        let parts = layout_parts();
        x.xkb_select_events(device, 0u16.into(), changes, parts, parts, &<_>::default())?;
        let property = x.intern_atom(false, LOANS_PROPERTY)?.reply()?.atom;
        let left = x.get_property(false, root, property, AtomEnum::CARDINAL, 0, 512)?.reply()?;
        let left: Vec<u32> = left.value32().into_iter().flatten().collect();
        let mut loans = Loans::default();
        for &[code, keysym] in left.as_chunks().0 {
            loans.lend(code as u8, keysym, Instant::now());
        }
        Ok(Keymap {
            root,
            device,
            property,
            layout: Layout::default(),
            has_changed: true,
            loans,
            latin: None,
            readers: Readers::connect()?,
            is_news_out: false,
            is_focus_asked: false,
        })
    }

    pub fn catch_up(&mut self, x: &RustConnection) -> InputResult {
        if std::mem::take(&mut self.has_changed) {
            let mut layout = read_layout(x, self.device, |_| true)?;
            self.loans.keep_standing(|code| layout.first_symbol(code));
            self.latin.take_if(|added| {
                let symbols = |keys: Vec<KeySymMap>| keys.into_iter().map(|key| key.syms);
                let ours = with_us_group(&added.keys_before, added.number);
                !symbols(layout.character_keys()).eq(symbols(ours))
            });
            layout.leave_out(&self.loans.codes());
            self.layout = layout;
        }
        Ok(())
    }

    /// The number of the user's layout groups, excluding the one that we added.
    pub fn own_groups(&self) -> u8 {
        self.latin.as_ref().map_or(self.layout.groups(), |added| added.number)
    }

    /// Maps the longest prefix of `wanted` that fits to spare keycodes. If not all fit, the focused
    /// app must first prove that it is reading keys, or typing would stall partway through.
    pub fn lend(&mut self, x: &RustConnection, wanted: &[u32]) -> InputResult {
        let plan = self.loans.plan(wanted.iter().copied(), self.layout.unused().collect());
        if plan.reuses {
            if !std::mem::replace(&mut self.is_focus_asked, true) {
                self.readers.note_focus()?;
            }
            let is_recent = self.loans.last_use().is_some_and(|it| it.elapsed() < REUSE_AFTER);
            if !self.readers.have_all_read()? || is_recent {
                return Err(InputError::Busy(Wait::App));
            }
        }
        self.is_focus_asked = false;
        let changes: Vec<_> = plan.changes.iter().map(|it| (it.0, Some(it.1))).collect();
        set_on_all_keyboards(x, &changes)?;
        for &(code, keysym) in &plan.changes {
            self.loans.lend(code, keysym, Instant::now());
        }
        if plan.changes.is_empty() {
            return Ok(());
        }
        tracing::debug!(reuses = plan.reuses, "typing through spare keycodes");
        self.announce(x)
    }

    /// Clears any wait left over from an earlier text, which may have been abandoned.
    pub fn begin_text(&mut self) {
        self.is_focus_asked = false;
        self.is_news_out = false;
    }

    /// Does nothing if there is no room for another group.
    pub fn add_latin_group(&mut self, x: &RustConnection) -> InputResult {
        let number = self.layout.groups();
        let keys_before = self.layout.character_keys();
        if number == 4 {
            return Ok(());
        }
        self.set_character_keys(x, with_us_group(&keys_before, number))?;
        tracing::debug!(group = number, "added a US layout group for chords");
        self.latin = Some(AddedGroup { number, keys_before, used: Instant::now() });
        self.announce(x)
    }

    /// Changes only the XTEST device, so that the user's own keyboard gains no layout.
    fn set_character_keys(&self, x: &RustConnection, keys: Vec<KeySymMap>) -> InputResult {
        set_keys(x, self.device, xkb::SetMapFlags::RECOMPUTE_ACTIONS, *CHARACTER_KEYS.start(), keys)
    }

    /// Makes XTEST the last-used device, whose keymap is the one that apps see and whose groups can
    /// be selected. Releasing a key that is already up does this without reaching any app.
    pub fn make_current(&self, x: &RustConnection) -> InputResult {
        const RESERVED_KEY: u8 = 8;
        set_key(x, RESERVED_KEY, false)
    }

    fn announce(&mut self, x: &RustConnection) -> InputResult {
        self.make_current(x)?;
        self.save(x)?;
        self.is_news_out = self.readers.note_focus()?;
        Ok(())
    }

    fn save(&mut self, x: &RustConnection) -> InputResult {
        let pairs: Vec<u32> = self.loans.all().flat_map(|(code, sym)| [code.into(), sym]).collect();
        x.change_property32(
            PropMode::REPLACE,
            self.root,
            self.property,
            AtomEnum::CARDINAL,
            &pairs,
        )?;
        self.has_changed = true;
        self.catch_up(x)
    }

    /// Returns `Busy` until the focused app has seen the last change. Chromium keeps two copies of
    /// the keymap, and a key could arrive before both are updated.
    pub fn check_known(&mut self) -> InputResult {
        self.is_news_out = self.is_news_out && !self.readers.has_focus_read()?;
        if self.is_news_out { Err(InputError::Busy(Wait::App)) } else { Ok(()) }
    }

    /// Call just before each key event. `group` is the layout group that we have switched to.
    pub fn note_use(&mut self, code: u8, down: bool, group: Option<u8>) -> InputResult {
        let added = self.latin.as_mut().filter(|added| Some(added.number) == group);
        let is_added = added.map(|added| added.used = Instant::now()).is_some();
        if self.loans.note_use(code, down, Instant::now()) || is_added {
            self.readers.note_focus()?;
        }
        Ok(())
    }

    /// Reverts additions that are idle for `unused_for` and read by all apps. True if any remain.
    pub fn undo(&mut self, x: &RustConnection, unused_for: Duration) -> InputResult<bool> {
        let Some(used) = self.loans.last_use().max(self.latin.as_ref().map(|added| added.used))
        else {
            return Ok(false);
        };
        if !self.readers.have_all_read()? || used.elapsed() < unused_for.max(REUSE_AFTER) {
            return Ok(true);
        }
        if let Some(added) = self.latin.take() {
            self.set_character_keys(x, added.keys_before)?;
        }
        let returned: Vec<_> = self.loans.take_idle().into_iter().map(|it| (it, None)).collect();
        set_on_all_keyboards(x, &returned)?;
        self.save(x)?;
        Ok(self.loans.last_use().is_some())
    }

    pub fn has_additions(&self) -> bool {
        self.latin.is_some() || self.loans.last_use().is_some()
    }
}
