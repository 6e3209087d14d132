//! Reads monitors, the pointer, pixels and the keyboard layout from the X server.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use x11rb::connection::Connection;
use x11rb::protocol::randr::ConnectionExt as _;
use x11rb::protocol::shm::ConnectionExt as _;
use x11rb::protocol::xkb::{self, ConnectionExt as _};
use x11rb::protocol::xproto::{Atom, ConnectionExt as _, ImageFormat, ModMask, Window};
use x11rb::rust_connection::RustConnection;

use super::buttons::{ButtonMap, is_left_handed};
use super::layout::{KEYCODE_OFFSET, XkbLayout, XkbLocks};
use super::stack::Atoms;
use super::{CORE_KEYBOARD, error_message, find_keyboard, read_layout};
use crate::geometry::{Monitor, Point, Rect};
use crate::keys::{Key, usb};
use crate::logging::LogError;
use crate::platform::{InputError, InputResult, KeyPurpose, KeyboardLayout, Screen};

const MAX_STRIP_PIXELS: i32 = 250_000;

pub struct XScreen {
    pub(super) connection: RustConnection,
    pub(super) root: Window,
    pub(super) atoms: Atoms,
    /// Maps each listed window to its frame: the child of the root that contains it.
    pub(super) frames: HashMap<Window, Window>,
    /// An atom never changes its name, so each is asked for once.
    monitor_names: HashMap<Atom, String>,
    shm: Option<SharedMemory>,
}

/// An MIT-SHM segment, which transfers pixels several times faster than the socket.
struct SharedMemory {
    id: u32,
    file: File,
    size: usize,
}

impl XScreen {
    pub fn connect() -> InputResult<XScreen> {
        XScreen::new(super::connect()?)
    }

    /// For what concerns a Wayland desktop's X11 apps alone.
    pub fn connect_to_xwayland() -> InputResult<XScreen> {
        XScreen::new(super::connect_to_any_server()?)
    }

    fn new((connection, root): (RustConnection, Window)) -> InputResult<XScreen> {
        let atoms = Atoms::new(&connection)?.reply()?;
        Ok(XScreen {
            connection,
            root,
            atoms,
            frames: HashMap::new(),
            monitor_names: HashMap::new(),
            shm: None,
        })
    }

    fn ensure_shm(&mut self, size: usize) -> InputResult {
        if let Some(small) = self.shm.take_if(|shared| shared.size < size) {
            self.connection.shm_detach(small.id)?;
        }
        if self.shm.is_none() {
            let id = self.connection.generate_id()?;
            let reply = self.connection.shm_create_segment(id, size as u32, false)?.reply()?;
            self.shm = Some(SharedMemory { id, file: reply.shm_fd.into(), size });
        }
        Ok(())
    }

    pub(super) fn read_pixels(&mut self, source: u32, area: Rect) -> InputResult<Vec<u8>> {
        // Copy in strips: the server is single-threaded, and a full copy would delay key events.
        let rows = (MAX_STRIP_PIXELS / area.width.max(1)).max(1);
        let row_bytes = area.width.max(1) as u32 * 4;
        let slot_bytes = rows as u32 * row_bytes;
        // A server on another machine cannot share memory.
        self.ensure_shm(2 * slot_bytes as usize).log_err("sharing memory with the X server");
        let (x, width, format) = (area.x as i16, area.width as u16, ImageFormat::Z_PIXMAP);
        let strips = (0..area.height).step_by(rows as usize);
        let strips = strips.map(|top| ((area.y + top) as i16, rows.min(area.height - top) as u16));
        let mut pixels = Vec::with_capacity(area.pixel_count() as usize * 4);
        let connection = &self.connection;
        if let Some(SharedMemory { id, file, .. }) = &mut self.shm {
            let mut asks =
                strips.zip([0, slot_bytes].into_iter().cycle()).map(|((y, rows), at)| {
                    let asked = connection.shm_get_image(
                        source,
                        x,
                        y,
                        width,
                        rows,
                        !0,
                        format.into(),
                        *id,
                        at,
                    );
                    connection.flush().and(asked).map(|cookie| (cookie, at))
                });
            let mut next = asks.next();
            while let Some((cookie, at)) = next.transpose()? {
                let image = cookie.reply()?;
                check_depth(image.depth)?;
                // The server fills one half of the segment while the other is copied.
                next = asks.next();
                file.seek(SeekFrom::Start(at.into()))
                    .and_then(|_| file.take(image.size.into()).read_to_end(&mut pixels))
                    .map_err(|error| InputError::ConnectionLost(error_message(error)))?;
            }
        } else {
            for (y, rows) in strips {
                let image = connection.get_image(format, source, x, y, width, rows, !0)?.reply()?;
                check_depth(image.depth)?;
                pixels.extend(image.data);
            }
        }
        if pixels.len() != area.pixel_count() as usize * 4 {
            let problem = "screenshots need 24-bit colour, at four bytes a pixel";
            return Err(InputError::Refused(problem.to_owned()));
        }
        Ok(pixels)
    }
}

fn check_depth(depth: u8) -> InputResult {
    match depth {
        24 | 32 => Ok(()),
        _ => Err(InputError::Refused(format!(
            "the screen has {depth}-bit colour, and screenshots need 24-bit"
        ))),
    }
}

impl Screen for XScreen {
    fn monitors(&mut self) -> InputResult<Vec<Monitor>> {
        let area = |x: i16, y: i16, width: u16, height: u16| Rect {
            x: x.into(),
            y: y.into(),
            width: width.into(),
            height: height.into(),
        };
        let mut monitors = Vec::new();
        for each in self.connection.randr_get_monitors(self.root, true)?.reply()?.monitors {
            let name = match self.monitor_names.entry(each.name) {
                Entry::Occupied(known) => known.get().clone(),
                Entry::Vacant(new) => {
                    let name = self.connection.get_atom_name(each.name)?.reply()?.name;
                    new.insert(String::from_utf8_lossy(&name).into_owned()).clone()
                }
            };
            let area = area(each.x, each.y, each.width, each.height);
            monitors.push(Monitor { name, primary: each.primary, area });
        }
        // A desktop with every display off, or served over the network, has no monitor.
        if monitors.is_empty() {
            let root = self.connection.get_geometry(self.root)?.reply()?;
            let area = area(0, 0, root.width, root.height);
            monitors.push(Monitor { name: "screen".to_owned(), primary: true, area });
        }
        monitors.sort_by_key(|monitor| !monitor.primary);
        monitors[0].primary = true;
        Ok(monitors)
    }

    fn pointer(&mut self) -> InputResult<Option<Point>> {
        let reply = self.connection.query_pointer(self.root)?.reply()?;
        Ok(Some(Point::new(reply.root_x.into(), reply.root_y.into())))
    }

    fn capture(&mut self, area: Rect) -> InputResult<Vec<u8>> {
        self.read_pixels(self.root, area)
    }

    fn keyboard_layout(&mut self, product: &str) -> InputResult<Box<dyn KeyboardLayout>> {
        let matches_name = |name: &str| name.contains(product) && name.ends_with("Keyboard");
        let device = find_keyboard(&self.connection, matches_name)?;
        let is_on_usb = |code| usb::usage(u16::from(code).saturating_sub(KEYCODE_OFFSET)).is_some();
        let layout = read_layout(&self.connection, device, is_on_usb)?;
        let state = self.connection.xkb_get_state(CORE_KEYBOARD)?.reply()?;
        Ok(Box::new(XKeyboard { layout, state }))
    }

    fn swaps_buttons(&mut self, product: &str) -> InputResult<bool> {
        let matches_name = |name: &str| name.contains(product);
        let is_mapped = ButtonMap::read(&self.connection, matches_name)?.physical(1) == Some(3);
        Ok(is_mapped != is_left_handed(&self.connection, matches_name)?)
    }
}

struct XKeyboard {
    layout: XkbLayout,
    state: xkb::GetStateReply,
}

impl KeyboardLayout for XKeyboard {
    fn positions(&self, key: Key, purpose: KeyPurpose) -> Option<Vec<u16>> {
        let mut locks = XkbLocks::without_caps(&self.state);
        if purpose == KeyPurpose::Text && self.state.locked_mods.contains(ModMask::LOCK) {
            // Under Caps Lock, apps uppercase letters such as ß and µ whatever the keymap says.
            if matches!(key, Key::Char(c) if !c.is_ascii() && c.is_lowercase()) {
                return None;
            }
            locks.mods |= u16::from(ModMask::LOCK);
        }
        let found = match purpose {
            KeyPurpose::Text => self.layout.find(key, locks),
            KeyPurpose::Shortcut => self.layout.for_chord(key, locks).map(|way| way.codes),
        };
        Some(found?.iter().map(|code| code - KEYCODE_OFFSET).collect())
    }

    fn switches_layout(&self, positions: &[u16]) -> bool {
        let mut held = 0;
        positions.iter().map(|position| (position + KEYCODE_OFFSET) as u8).any(|code| {
            let switches = self.layout.switches_group(code, held);
            held |= self.layout.mask_of(code);
            switches
        })
    }

    fn has_modifier_down(&self) -> bool {
        u16::from(self.state.base_mods | self.state.latched_mods) != 0
    }
}
