//! The keymap through which apps interpret our keys, and our temporary additions to it.

use std::time::{Duration, Instant};

use x11rb::protocol::xkb::{self, ConnectionExt as _, EventType, KeySymMap};
use x11rb::protocol::xproto::{Atom, AtomEnum, ConnectionExt as _, PropMode, Window};
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;

use super::keysyms::{set_keys, set_on_all_keyboards};
use super::layout::{CHARACTER_KEYS, XkbLayout, with_us_group};
use super::modifiers::set_key;
use super::read_tracker::KeyReadTracker;
use super::spare_keycodes::{REUSE_DELAY, SpareKeycodes};
use super::{find_keyboard, layout_parts, read_layout};
use crate::platform::{BusyReason, InputError, InputResult};

/// Additions stay this long for the next text, since each change makes every app reload the keymap.
pub const RESTORE_DELAY: Duration = Duration::from_secs(2);
/// A root window property that lists the mapped spare keycodes, for cleaning up after a crash.
const SPARE_KEYCODES_PROPERTY: &[u8] = b"_PADHELM_LOANS";

pub struct XtestKeymap {
    root: Window,
    /// The device that XTEST types on, whose keymap need not be the physical keyboard's.
    device: u16,
    property: Atom,
    /// Excludes the mapped spare keycodes.
    pub layout: XkbLayout,
    pub has_changed: bool,
    pub spare_keycodes: SpareKeycodes,
    latin_group: Option<AddedGroup>,
    pub read_tracker: KeyReadTracker,
    /// The focused app has not yet confirmed that it has seen the last keymap change.
    is_change_unconfirmed: bool,
    is_focus_pinged: bool,
}

/// A temporary US layout group, for chords when none of the user's layouts is Latin.
struct AddedGroup {
    number: u8,
    original_keys: Vec<KeySymMap>,
    last_used: Instant,
}

impl XtestKeymap {
    pub fn open(x: &RustConnection, root: Window) -> InputResult<XtestKeymap> {
        let device = find_keyboard(x, |name| name.ends_with("XTEST keyboard"))?;
        let changes = EventType::NEW_KEYBOARD_NOTIFY | EventType::MAP_NOTIFY;
        let parts = layout_parts();
        x.xkb_select_events(device, 0u16.into(), changes, parts, parts, &<_>::default())?;
        let property = x.intern_atom(false, SPARE_KEYCODES_PROPERTY)?.reply()?.atom;
        let left = x.get_property(false, root, property, AtomEnum::CARDINAL, 0, 512)?.reply()?;
        let left: Vec<u32> = left.value32().into_iter().flatten().collect();
        let mut spare_keycodes = SpareKeycodes::default();
        for &[code, keysym] in left.as_chunks().0 {
            spare_keycodes.insert(code as u8, keysym, Instant::now());
        }
        Ok(XtestKeymap {
            root,
            device,
            property,
            layout: XkbLayout::default(),
            has_changed: true,
            spare_keycodes,
            latin_group: None,
            read_tracker: KeyReadTracker::new(super::XScreen::connect()?)?,
            is_change_unconfirmed: false,
            is_focus_pinged: false,
        })
    }

    pub fn reload_if_changed(&mut self, x: &RustConnection) -> InputResult {
        if std::mem::take(&mut self.has_changed) {
            let mut layout = read_layout(x, self.device, |_| true)?;
            self.spare_keycodes.remove_overwritten(|code| layout.first_keysym(code));
            self.latin_group.take_if(|added| {
                let symbols = |keys: Vec<KeySymMap>| keys.into_iter().map(|key| key.syms);
                let ours = with_us_group(&added.original_keys, added.number);
                !symbols(layout.character_keys()).eq(symbols(ours))
            });
            layout.remove_keycodes(&self.spare_keycodes.codes());
            self.layout = layout;
        }
        Ok(())
    }

    /// The number of the user's layout groups, excluding the one that we added.
    pub fn user_group_count(&self) -> u8 {
        self.latin_group.as_ref().map_or(self.layout.group_count(), |added| added.number)
    }

    /// Maps the longest prefix of `wanted` that fits to spare keycodes. If not all fit, the focused
    /// app must first prove that it is reading keys, or typing would stall partway through.
    pub fn map_spare_keycodes(&mut self, x: &RustConnection, wanted: &[u32]) -> InputResult {
        let plan = self
            .spare_keycodes
            .plan(wanted.iter().copied(), self.layout.unused_keycodes().collect());
        if plan.reuses {
            if !std::mem::replace(&mut self.is_focus_pinged, true) {
                self.read_tracker.mark_focus_pending()?;
            }
            let is_recent = self.spare_keycodes.was_just_used(Instant::now());
            if !self.read_tracker.have_all_read()? || is_recent {
                return Err(InputError::Busy(BusyReason::AppNotReading));
            }
        }
        self.is_focus_pinged = false;
        let changes: Vec<_> = plan.changes.iter().map(|it| (it.0, Some(it.1))).collect();
        set_on_all_keyboards(x, &changes)?;
        for &(code, keysym) in &plan.changes {
            self.spare_keycodes.insert(code, keysym, Instant::now());
        }
        if plan.changes.is_empty() {
            return Ok(());
        }
        tracing::debug!(reuses = plan.reuses, "typing through spare keycodes");
        self.publish_change(x)
    }

    /// Clears any wait left over from an earlier text, which may have been abandoned.
    pub fn begin_text(&mut self) {
        self.is_focus_pinged = false;
        self.is_change_unconfirmed = false;
    }

    /// Does nothing if there is no room for another group.
    pub fn add_latin_group(&mut self, x: &RustConnection) -> InputResult {
        let number = self.layout.group_count();
        let keys_before = self.layout.character_keys();
        if number == 4 {
            return Ok(());
        }
        self.set_character_keys(x, with_us_group(&keys_before, number))?;
        tracing::debug!(group = number, "added a US layout group for chords");
        self.latin_group =
            Some(AddedGroup { number, original_keys: keys_before, last_used: Instant::now() });
        self.publish_change(x)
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

    fn publish_change(&mut self, x: &RustConnection) -> InputResult {
        self.make_current(x)?;
        self.save(x)?;
        self.is_change_unconfirmed = self.read_tracker.mark_focus_pending()?;
        Ok(())
    }

    fn save(&mut self, x: &RustConnection) -> InputResult {
        let pairs: Vec<u32> =
            self.spare_keycodes.mappings().flat_map(|(code, sym)| [code.into(), sym]).collect();
        x.change_property32(
            PropMode::REPLACE,
            self.root,
            self.property,
            AtomEnum::CARDINAL,
            &pairs,
        )?;
        self.has_changed = true;
        self.reload_if_changed(x)
    }

    /// Returns `Busy` until the focused app has seen the last change. Chromium keeps two copies of
    /// the keymap, and a key could arrive before both are updated.
    pub fn check_change_confirmed(&mut self) -> InputResult {
        self.is_change_unconfirmed =
            self.is_change_unconfirmed && !self.read_tracker.has_focus_read()?;
        if self.is_change_unconfirmed {
            Err(InputError::Busy(BusyReason::AppNotReading))
        } else {
            Ok(())
        }
    }

    /// Call just before each key event. `group` is the layout group that we have switched to.
    pub fn record_use(&mut self, code: u8, down: bool, group: Option<u8>) -> InputResult {
        let added = self.latin_group.as_mut().filter(|added| Some(added.number) == group);
        let is_added = added.map(|added| added.last_used = Instant::now()).is_some();
        if self.spare_keycodes.record_use(code, down, Instant::now()) || is_added {
            self.read_tracker.mark_focus_pending()?;
        }
        Ok(())
    }

    /// Reverts additions that are idle for `unused_for` and read by all apps. True if any remain.
    pub fn restore(&mut self, x: &RustConnection, unused_for: Duration) -> InputResult<bool> {
        let Some(used) = self
            .spare_keycodes
            .last_use()
            .max(self.latin_group.as_ref().map(|added| added.last_used))
        else {
            return Ok(false);
        };
        if !self.read_tracker.have_all_read()? || used.elapsed() < unused_for.max(REUSE_DELAY) {
            return Ok(true);
        }
        if let Some(added) = self.latin_group.take() {
            self.set_character_keys(x, added.original_keys)?;
        }
        let returned: Vec<_> =
            self.spare_keycodes.take_idle().into_iter().map(|it| (it, None)).collect();
        set_on_all_keyboards(x, &returned)?;
        self.save(x)?;
        Ok(self.spare_keycodes.last_use().is_some())
    }

    pub fn has_additions(&self) -> bool {
        self.latin_group.is_some() || self.spare_keycodes.last_use().is_some()
    }
}
