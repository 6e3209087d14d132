//! Reads every top-level window, with all requests of a kind sent before the first reply is read.

use std::collections::HashMap;

use x11rb::connection::RequestConnection;
use x11rb::cookie::Cookie;
use x11rb::protocol::res::{self, ClientIdMask, ClientIdSpec, ConnectionExt as _};
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ConnectionExt as _, GetPropertyReply, MapState, Window as XWindow, WindowClass,
};
use x11rb::rust_connection::RustConnection;

use super::XScreen;
use crate::geometry::{Point, Rect};
use crate::platform::os::apps::executable_of;
use crate::platform::windowing::note_menus;
use crate::platform::{InputResult, Kind, Window};

/// `GetInputFocus` gives this when the keys go to whatever is under the pointer.
const POINTER_ROOT: XWindow = 1;
pub const MAX_NESTING: usize = 32;
const MAX_PROPERTY_WORDS: u32 = 4096;

x11rb::atom_manager! {
    pub Atoms: AtomsCookie {
        WM_PROTOCOLS, _GTK_FRAME_EXTENTS, _NET_ACTIVE_WINDOW, _NET_CLIENT_LIST,
        _NET_SUPPORTING_WM_CHECK, _NET_WM_CM_S0, _NET_WM_NAME, _NET_WM_PID, _NET_WM_PING,
        _NET_WM_STATE, _NET_WM_STATE_HIDDEN, _NET_WM_STATE_MODAL, _NET_WM_WINDOW_TYPE,
        _NET_WM_WINDOW_TYPE_DESKTOP, _NET_WM_WINDOW_TYPE_DIALOG, _NET_WM_WINDOW_TYPE_DOCK,
        _NET_WM_WINDOW_TYPE_DROPDOWN_MENU, _NET_WM_WINDOW_TYPE_MENU,
        _NET_WM_WINDOW_TYPE_NOTIFICATION, _NET_WM_WINDOW_TYPE_POPUP_MENU, _PADHELM_TIME,
        _NET_WM_WINDOW_TYPE_NORMAL, _NET_WM_WINDOW_TYPE_SPLASH, _NET_WM_DESKTOP, _NET_CURRENT_DESKTOP,
        UTF8_STRING,
    }
}

/// A child of the root.
pub struct Top {
    pub id: XWindow,
    pub area: Rect,
    pub is_shown: bool,
    /// No window manager handles it.
    pub is_free: bool,
}

pub struct Property<'a>(Cookie<'a, RustConnection, GetPropertyReply>);

/// A window may close at any moment, and then has no properties.
impl Property<'_> {
    pub fn numbers(self) -> Vec<u32> {
        self.0.reply().ok().and_then(|it| Some(it.value32()?.collect())).unwrap_or_default()
    }

    fn text(self) -> String {
        self.0.reply().map(|it| String::from_utf8_lossy(&it.value).into_owned()).unwrap_or_default()
    }

    /// `WM_NAME` is Latin-1, with escapes into other character sets, unless its type says UTF-8.
    fn legacy_text(self, utf8: Atom) -> String {
        match self.0.reply() {
            Ok(it) if it.type_ == utf8 => String::from_utf8_lossy(&it.value).into_owned(),
            Ok(it) => xim_ctext::compound_text_to_utf8(&it.value).unwrap_or_default(),
            Err(_) => String::new(),
        }
    }
}

impl XScreen {
    pub fn property(&self, window: XWindow, name: impl Into<Atom>) -> InputResult<Property<'_>> {
        let (name, any) = (name.into(), AtomEnum::ANY);
        Ok(Property(self.connection.get_property(
            false,
            window,
            name,
            any,
            0,
            MAX_PROPERTY_WORDS,
        )?))
    }

    /// The frontmost first.
    pub fn tops(&self) -> InputResult<Vec<Top>> {
        let x = &self.connection;
        let children = x.query_tree(self.root)?.reply()?.children;
        let ask = |id| Ok((id, x.get_window_attributes(id)?, x.get_geometry(id)?));
        let asked = children.into_iter().rev().map(ask).collect::<InputResult<Vec<_>>>()?;
        let tops = asked.into_iter().filter_map(|(id, traits, place)| {
            let (traits, place) = (traits.reply().ok()?, place.reply().ok()?);
            let side = |inner: u16| i32::from(inner) + 2 * i32::from(place.border_width);
            let size = Point::new(side(place.width), side(place.height));
            (traits.class == WindowClass::INPUT_OUTPUT).then_some(Top {
                id,
                area: Rect::at(Point::new(place.x.into(), place.y.into()), size),
                is_shown: traits.map_state == MapState::VIEWABLE,
                is_free: traits.override_redirect,
            })
        });
        Ok(tops.collect())
    }

    /// For each window, the child of the root that holds it.
    fn climb(&self, windows: &[XWindow]) -> InputResult<HashMap<XWindow, XWindow>> {
        let mut found = HashMap::new();
        let mut climbers: Vec<_> = windows.iter().map(|&window| (window, window)).collect();
        for _ in 0..MAX_NESTING {
            let ask = |(window, at)| Ok((window, at, self.connection.query_tree(at)?));
            let asked = climbers.drain(..).map(ask).collect::<InputResult<Vec<_>>>()?;
            for (window, at, family) in asked {
                match family.reply() {
                    Ok(family) if family.parent == self.root => _ = found.insert(window, at),
                    Ok(family) => climbers.push((window, family.parent)),
                    Err(_) => {}
                }
            }
        }
        Ok(found)
    }

    pub fn focus(&self) -> InputResult<XWindow> {
        match self.connection.get_input_focus()?.reply()?.focus {
            POINTER_ROOT => Ok(self.connection.query_pointer(self.root)?.reply()?.child),
            window => Ok(window),
        }
    }

    pub fn read_stack(&mut self) -> InputResult<Vec<Window>> {
        let clients = self.property(self.root, self.atoms._NET_CLIENT_LIST)?;
        let (focus, tops, clients) = (self.focus()?, self.tops()?, clients.numbers());
        let holders = self.climb(&[&clients[..], &[focus]].concat())?;
        let (mut asked, mut frames) = (Vec::new(), HashMap::new());
        for top in &tops {
            let client = clients.iter().find(|client| holders.get(client) == Some(&top.id));
            // Toolkits keep windows of one pixel, or off the screen, for their own ends.
            let is_real = top.is_shown && top.area.size().reach() > 1 && top.area.end().x > 0;
            if let Some(id) = client.copied().or(is_real.then_some(top.id)) {
                let has_focus = holders.get(&focus) == Some(&top.id);
                asked.push(self.ask_about(id, top, client.is_some(), has_focus)?);
                frames.insert(id, top.id);
            }
        }
        let mut windows: Vec<Window> = asked.into_iter().filter_map(|read| read()).collect();
        note_menus(&mut windows);
        self.frames = frames;
        Ok(windows)
    }

    /// The server's word, since a sandboxed app's own pid means nothing out here.
    pub fn ask_pid(&self, window: XWindow) -> InputResult<impl FnOnce() -> Option<u32>> {
        let client = [ClientIdSpec { client: window, mask: ClientIdMask::LOCAL_CLIENT_PID }];
        let can_ask = self.connection.extension_information(res::X11_EXTENSION_NAME)?.is_some();
        let asked = can_ask.then(|| self.connection.res_query_client_ids(&client)).transpose()?;
        Ok(move || asked?.reply().ok()?.ids.first()?.value.first().copied())
    }

    /// Sends the requests. What it returns reads the replies.
    fn ask_about<'a>(
        &'a self,
        id: XWindow,
        top: &'a Top,
        is_managed: bool,
        has_focus: bool,
    ) -> InputResult<impl FnOnce() -> Option<Window> + 'a> {
        let (x, atoms) = (&self.connection, &self.atoms);
        let ask = |name: Atom| self.property(id, name);
        let (title, old_title) = (ask(atoms._NET_WM_NAME)?, ask(AtomEnum::WM_NAME.into())?);
        let (class, owner) =
            (ask(AtomEnum::WM_CLASS.into())?, ask(AtomEnum::WM_TRANSIENT_FOR.into())?);
        let (state, types) = (ask(atoms._NET_WM_STATE)?, ask(atoms._NET_WM_WINDOW_TYPE)?);
        let (shadow, claimed_pid) = (ask(atoms._GTK_FRAME_EXTENTS)?, ask(atoms._NET_WM_PID)?);
        let (size, place) = (x.get_geometry(id)?, x.translate_coordinates(id, self.root, 0, 0)?);
        let pid = self.ask_pid(id)?;
        Ok(move || {
            let (size, place) = (size.reply().ok()?, place.reply().ok()?);
            let [start, size] =
                [(place.dst_x, place.dst_y), (size.width as i16, size.height as i16)]
                    .map(|(x, y)| Point::new(x.into(), y.into()));
            let (outer, shadow) = (Rect::at(start, size), shadow.numbers());
            let inner = <[u32; 4]>::try_from(shadow).ok().and_then(|shadow| {
                let [left, right, up, down] = shadow.map(|side| i32::from(side as u16));
                Rect::between(start + Point::new(left, up), outer.end() - Point::new(right, down))
            });
            let pid = pid().or(claimed_pid.numbers().first().copied());
            let (state, types, owner) = (state.numbers(), types.numbers(), owner.numbers());
            let furniture = [
                atoms._NET_WM_WINDOW_TYPE_DESKTOP,
                atoms._NET_WM_WINDOW_TYPE_DOCK,
                atoms._NET_WM_WINDOW_TYPE_NOTIFICATION,
            ];
            let menus = [
                atoms._NET_WM_WINDOW_TYPE_MENU,
                atoms._NET_WM_WINDOW_TYPE_POPUP_MENU,
                atoms._NET_WM_WINDOW_TYPE_DROPDOWN_MENU,
            ];
            let kind = match () {
                () if top.is_free && types.first().is_some_and(|kind| menus.contains(kind)) => {
                    Kind::Menu
                }
                // Qt's menus have no type of their own.
                () if top.is_free
                    && types == [atoms._NET_WM_WINDOW_TYPE_NORMAL]
                    && !owner.is_empty() =>
                {
                    Kind::Menu
                }
                () if types.contains(&atoms._NET_WM_WINDOW_TYPE_SPLASH) => Kind::Splash,
                () if types.iter().any(|kind| furniture.contains(kind)) => Kind::Furniture,
                () if top.is_free && !is_managed => Kind::Popup,
                () if types.contains(&atoms._NET_WM_WINDOW_TYPE_DIALOG) => Kind::Dialog,
                () if !owner.is_empty() => Kind::Dialog,
                () => Kind::Normal,
            };
            Some(Window {
                id: id.into(),
                kind,
                title: Some(title.text())
                    .filter(|it| !it.is_empty())
                    .unwrap_or(old_title.legacy_text(atoms.UTF8_STRING)),
                app: class.text().split('\0').nth(1).unwrap_or_default().to_owned(),
                pid,
                executable: pid.and_then(executable_of),
                area: inner.unwrap_or(top.area),
                content: inner.unwrap_or(outer),
                surface: inner.map(|_| outer),
                is_shown: top.is_shown && !state.contains(&atoms._NET_WM_STATE_HIDDEN),
                is_minimized: state.contains(&atoms._NET_WM_STATE_HIDDEN),
                is_modal: state.contains(&atoms._NET_WM_STATE_MODAL),
                owner: owner.first().map(|&owner| owner.into()),
                has_focus,
                ..Window::default()
            })
        })
    }
}
