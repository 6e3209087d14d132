//! Asks the window manager to move, resize, maximize or minimize a window, or its app to close it.

use x11rb::protocol::xproto::{
    Atom, ClientMessageEvent, ConfigureWindowAux, ConnectionExt as _, EventMask, Gravity,
    Window as XWindow,
};

use super::XScreen;
use crate::platform::{InputError, InputResult, Window, WindowChange};

/// EWMH source indication. Window managers obey a pager, but may ignore an app.
pub const SOURCE_PAGER: u32 = 2;
const ICONIC_STATE: u32 = 3;
/// The flags of `_NET_MOVERESIZE_WINDOW` for x, y, width and height.
const ALL_SIDES: u32 = 0xf << 8;

impl XScreen {
    pub(super) fn tell_manager(
        &self,
        window: XWindow,
        message: Atom,
        data: [u32; 5],
    ) -> InputResult {
        let to_manager = EventMask::SUBSTRUCTURE_REDIRECT | EventMask::SUBSTRUCTURE_NOTIFY;
        let event = ClientMessageEvent::new(32, window, message, data);
        self.connection.send_event(false, self.root, to_manager, event)?;
        Ok(())
    }

    pub(super) fn request_change(&self, window: &Window, change: WindowChange) -> InputResult {
        let id = window.id as XWindow;
        let atoms = &self.atoms;
        match change {
            WindowChange::Restore | WindowChange::Maximize => {
                if window.is_minimized {
                    self.connection.map_window(id)?;
                }
                let add = u32::from(change == WindowChange::Maximize);
                let data = [
                    add,
                    atoms._NET_WM_STATE_MAXIMIZED_VERT,
                    atoms._NET_WM_STATE_MAXIMIZED_HORZ,
                    SOURCE_PAGER,
                    0,
                ];
                self.tell_manager(id, atoms._NET_WM_STATE, data)?;
            }
            WindowChange::Minimize => {
                self.tell_manager(id, atoms.WM_CHANGE_STATE, [ICONIC_STATE, 0, 0, 0, 0])?
            }
            WindowChange::Area(area) => {
                // X places the app's own window, which lacks the frame or includes the shadow.
                let own = window.surface.unwrap_or(window.content);
                let start = area.start() + own.start() - window.area.start();
                let size = area.size() + own.size() - window.area.size();
                let [width, height] = [size.x, size.y].map(|side| side.max(1) as u32);
                if self.has_window_manager()? {
                    let flags = u32::from(Gravity::STATIC) | ALL_SIDES | SOURCE_PAGER << 12;
                    let data = [flags, start.x as u32, start.y as u32, width, height];
                    self.tell_manager(id, atoms._NET_MOVERESIZE_WINDOW, data)?;
                } else {
                    let area =
                        ConfigureWindowAux::new().x(start.x).y(start.y).width(width).height(height);
                    self.connection.configure_window(id, &area)?;
                }
            }
            // Not `_NET_CLOSE_WINDOW`, on which a window manager may kill an app that cannot be asked.
            WindowChange::Close => {
                if !self
                    .property(id, atoms.WM_PROTOCOLS)?
                    .numbers()
                    .contains(&atoms.WM_DELETE_WINDOW)
                {
                    return Err(InputError::Refused(
                        "this window cannot be asked to close".to_owned(),
                    ));
                }
                let data = [atoms.WM_DELETE_WINDOW, self.server_time()?, 0, 0, 0];
                let event = ClientMessageEvent::new(32, id, atoms.WM_PROTOCOLS, data);
                self.connection.send_event(false, id, EventMask::NO_EVENT, event)?;
            }
        }
        self.drop_events()
    }
}
