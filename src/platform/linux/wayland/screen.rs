//! The desktop under Wayland, from the best source that this compositor has for each thing.

use std::time::Duration;

use wayland_client::protocol::wl_seat::WlSeat;

use super::keymap::group_names;
use super::link::{Link, Quiet};
use super::screencopy::Screencopy;
use super::sway::Sway;
use super::toplevels::{self, Manager};
use crate::geometry::{Monitor, Point, Rect};
use crate::platform::os::apps::is_stopped;
use crate::platform::os::atspi::Frames;
use crate::platform::os::{portal, program_names};
use crate::platform::{InputError, InputResult, Keyboard, Screen, Window, WindowId, Windows};

const LOCKERS: [&str; 4] = ["swaylock", "hyprlock", "gtklock", "waylock"];

pub struct WaylandScreen {
    link: Link,
    screencopy: Option<Screencopy>,
    /// Present if the compositor tells of its windows.
    seat: Option<WlSeat>,
    sway: Option<Sway>,
    frames: Option<Frames>,
    /// As last listed.
    listed: Vec<Window>,
}

/// The names of the layouts that real keyboards have, such as `English (US)`.
pub fn layout_names() -> InputResult<Vec<String>> {
    let mut link = Link::connect()?;
    // Sway shows apps the keymap of the keyboard that was used last, which may be ours.
    if let Some(mut sway) = Sway::connect(link.compositor()) {
        let real = sway.inputs()?.into_iter().filter(|input| !input.name.contains("virtual"));
        return Ok(real.flat_map(|input| input.xkb_layout_names).flatten().collect());
    }
    link.follow_keymap()?;
    Ok(group_names(link.told.keymap.as_deref().unwrap_or_default()))
}

impl WaylandScreen {
    pub fn connect() -> InputResult<WaylandScreen> {
        let link = Link::connect()?;
        let seat = link.bind::<Manager, _>(3, ()).and_then(|_| link.bind(1, Quiet));
        let sway = seat.as_ref().and_then(|_| Sway::connect(link.compositor()));
        let screencopy = Screencopy::bind(&link);
        Ok(WaylandScreen { link, screencopy, seat, sway, frames: None, listed: Vec::new() })
    }

    fn frames(&mut self) -> InputResult<&mut Frames> {
        let frames = self.frames.take().map_or_else(Frames::connect, Ok)?;
        Ok(self.frames.insert(frames))
    }

    /// A launcher or a locker takes the keyboard, though sway still calls a window focused.
    fn has_any_focus(&mut self) -> InputResult<bool> {
        self.link.sync()?;
        Ok(self.link.told.toplevels.iter().any(|it| it.window.has_focus))
    }

    /// The compositor knows every window, and accessibility the processes of some.
    fn toplevels(&mut self) -> Vec<Window> {
        let frames = self.frames().and_then(Frames::windows).unwrap_or_default();
        let with_process = |(_, window): (_, Window)| {
            let mut namesakes = frames.iter().filter(|frame| frame.title == window.title);
            let frame = namesakes.next().filter(|it| namesakes.all(|other| other.pid == it.pid));
            let Window { pid, executable, is_modal, .. } = frame.cloned().unwrap_or_default();
            Window { pid, executable, is_modal, ..window }
        };
        let mut all: Vec<_> =
            toplevels::listed(&self.link.told.toplevels).map(with_process).collect();
        all.sort_by_key(|window| !window.has_focus);
        all
    }
}

impl Screen for WaylandScreen {
    fn monitors(&mut self) -> InputResult<Vec<Monitor>> {
        self.link.monitors()
    }

    fn pointer(&mut self) -> InputResult<Option<Point>> {
        Ok(None)
    }

    fn capture(&mut self, area: Rect) -> InputResult<Vec<u8>> {
        match &self.screencopy {
            Some(screencopy) => screencopy.capture(&mut self.link, area),
            None => portal::capture(self.link.whole()?, area),
        }
    }

    fn keyboard(&mut self, _product: &str) -> InputResult<Box<dyn Keyboard>> {
        Err(InputError::Refused("Wayland does not tell one keyboard's layout".to_owned()))
    }

    fn swaps_buttons(&mut self, product: &str) -> InputResult<bool> {
        let inputs = self.sway.as_mut().map(Sway::inputs).transpose()?.unwrap_or_default();
        Ok(inputs.iter().any(|input| input.name.contains(product) && input.is_left_handed()))
    }
}

impl Windows for WaylandScreen {
    fn knows_places(&self) -> bool {
        self.sway.is_some()
    }

    fn windows(&mut self) -> InputResult<Vec<Window>> {
        let has_any_focus = self.has_any_focus()?;
        self.listed = match (&mut self.sway, &self.seat) {
            (Some(sway), _) => {
                let mut all = sway.windows()?;
                all.iter_mut().for_each(|window| window.has_focus &= has_any_focus);
                all
            }
            (None, Some(_)) => self.toplevels(),
            (None, None) => self.frames()?.windows()?,
        };
        Ok(self.listed.clone())
    }

    fn window_at(&mut self, point: Point) -> InputResult<Option<WindowId>> {
        let hit = self.listed.iter().find(|window| window.is_shown && window.area.contains(point));
        if self.knows_places() { Ok(hit.map(|it| it.id)) } else { Err(InputError::no_places()) }
    }

    fn focus_mark(&mut self) -> InputResult<u64> {
        match self.seat {
            Some(_) => self.link.sync().map(|()| self.link.told.changes),
            None => self.frames()?.changes(Duration::ZERO),
        }
    }

    /// Only the compositor may ping a window.
    fn responding(&mut self, all: &[&Window], _: Duration) -> InputResult<Vec<Option<bool>>> {
        Ok(all.iter().map(|window| window.pid.is_some_and(is_stopped).then_some(false)).collect())
    }

    fn activate(&mut self, window: WindowId) -> InputResult {
        match (&mut self.sway, &self.seat) {
            (Some(sway), _) => sway.focus(window),
            (None, Some(seat)) => {
                let mut all = toplevels::listed(&self.link.told.toplevels);
                if let Some((handle, _)) = all.find(|it| it.1.id == window) {
                    handle.unset_minimized();
                    handle.activate(seat);
                }
                drop(all);
                self.link.sync()
            }
            (None, None) => Err(InputError::Refused(
                "this desktop lets no program raise a window; ask the person to bring it forward"
                    .to_owned(),
            )),
        }
    }

    fn capture_covered(&mut self, _: &Window, _: &[Rect]) -> InputResult<Vec<u8>> {
        Err(InputError::Refused("Wayland gives out only what is on the screen".to_owned()))
    }

    fn await_change(&mut self, within: Duration) -> InputResult<bool> {
        if self.seat.is_none() {
            // Its events would pile up otherwise.
            self.link.wait(Duration::ZERO, |_| false)?;
            let frames = self.frames()?;
            return Ok(frames.changes(Duration::ZERO)? != frames.changes(within)?);
        }
        let before = self.link.told.changes;
        self.link.wait(within, |told| told.changes != before)
    }

    /// No protocol tells. GNOME and KDE say so on the bus instead.
    fn shows_lock(&mut self) -> InputResult<bool> {
        let is_locker = |name: &String| LOCKERS.contains(&name.as_str());
        let runs_locker = || program_names().is_ok_and(|names| names.iter().any(is_locker));
        Ok(self.seat.is_some() && !self.has_any_focus()? && runs_locker())
    }
}
