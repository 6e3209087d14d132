//! The keymap by which apps read our keys, and what we add to it for a while.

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

/// A program that has grabbed the keyboard cannot be found, and so not asked. It gets this long.
const REUSE_AFTER: Duration = Duration::from_millis(100);
/// Every app loads the keymap again after a change, so additions stay for the next text.
pub const RETURN_AFTER: Duration = Duration::from_secs(2);
/// On the root window: the lent keycodes and their symbols, for the next daemon after a crash.
const LOANS_PROPERTY: &[u8] = b"_PADHELM_LOANS";

pub struct Keymap {
    root: Window,
    /// The device that XTEST types on, whose keymap need not be the physical keyboard's.
    device: u16,
    property: Atom,
    /// Without the lent keycodes.
    pub layout: Layout,
    pub has_changed: bool,
    pub loans: Loans,
    latin: Option<AddedGroup>,
    pub readers: Readers,
    /// The app in front has yet to show that it knows of the last change.
    is_news_out: bool,
    is_focus_asked: bool,
}

/// A US group, for chords where no layout is Latin.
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

    /// How many groups the person has.
    pub fn own_groups(&self) -> u8 {
        self.latin.as_ref().map_or(self.layout.groups(), |added| added.number)
    }

    /// Lends keycodes to as many of `wanted` as there is room for, from its start. If that is not
    /// all, the app in front must first show that it reads, or the text would break off later.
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
        if plan.changes.is_empty() { Ok(()) } else { self.announce(x) }
    }

    /// Forgets what an earlier text, which may have given up, was waiting for.
    pub fn begin_text(&mut self) {
        self.is_focus_asked = false;
        self.is_news_out = false;
    }

    /// Does nothing if there is no room for another group.
    pub fn add_latin_group(&mut self, x: &RustConnection) -> InputResult {
        let (number, keys_before) = (self.layout.groups(), self.layout.character_keys());
        if number == 4 {
            return Ok(());
        }
        self.set_character_keys(x, with_us_group(&keys_before, number))?;
        self.latin = Some(AddedGroup { number, keys_before, used: Instant::now() });
        self.announce(x)
    }

    /// On XTEST's device alone, so that the person's own keyboard gains no layout.
    fn set_character_keys(&self, x: &RustConnection, keys: Vec<KeySymMap>) -> InputResult {
        set_keys(x, self.device, xkb::SetMapFlags::RECOMPUTE_ACTIONS, *CHARACTER_KEYS.start(), keys)
    }

    /// The server shows apps the keymap of the device that was used last, and lets only that
    /// keymap's groups be chosen. The release of a key that is up makes it ours, and reaches no app.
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

    /// Chromium keeps two copies of the keymap, and a key could overtake the news to one of them.
    pub fn check_known(&mut self) -> InputResult {
        self.is_news_out = self.is_news_out && !self.readers.has_focus_read()?;
        if self.is_news_out { Err(InputError::Busy(Wait::App)) } else { Ok(()) }
    }

    /// To be called just before each key event. `group` is the one that we have switched to.
    pub fn note_use(&mut self, code: u8, down: bool, group: Option<u8>) -> InputResult {
        let added = self.latin.as_mut().filter(|added| Some(added.number) == group);
        let is_added = added.map(|added| added.used = Instant::now()).is_some();
        if self.loans.note_use(code, down, Instant::now()) || is_added {
            self.readers.note_focus()?;
        }
        Ok(())
    }

    /// Undoes what has not been used for that long and has been read. Whether anything is left.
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
