//! Monitors, screenshots and windows under Wayland, from the best source the compositor offers.

use std::time::Duration;

use super::client::WaylandClient;
use super::compositor::{AtspiCompositor, Compositor};
use super::keymap::group_names;
use super::kwin::KwinScript;
use super::screencopy::Screencopy;
use super::scripted::ScriptedCompositor;
use super::sway::{Sway, SwaySocket};
use super::wlroots::Wlroots;
use crate::geometry::{Monitor, Point, Rect};
use crate::platform::os::apps::is_stopped;

use crate::platform::os::gnome::ShellConnection;
use crate::platform::os::portal;
use crate::platform::{
    InputError, InputResult, KeyboardLayout, Screen, Window, WindowChange, WindowId, WindowSystem,
};

pub struct WaylandScreen {
    client: WaylandClient,
    screencopy: Option<Screencopy>,
    compositor: Box<dyn Compositor>,
    last_windows: Vec<Window>,
}

/// The layout names of the physical keyboards, such as `English (US)`.
pub fn layout_names() -> InputResult<Vec<String>> {
    let mut client = WaylandClient::connect()?;
    // Sway shows apps the keymap of the keyboard that was used last, which may be ours.
    if let Some(mut sway) = SwaySocket::connect(client.compositor_credentials()) {
        let real = sway.inputs()?.into_iter().filter(|input| !input.name.contains("virtual"));
        return Ok(real.flat_map(|input| input.xkb_layout_names).flatten().collect());
    }
    client.track_keymap()?;
    Ok(group_names(client.state.keymap.as_deref().unwrap_or_default()))
}

impl WaylandScreen {
    pub fn connect() -> InputResult<WaylandScreen> {
        let client = WaylandClient::connect()?;
        let (family, compositor): (_, Box<dyn Compositor>) = match Wlroots::connect(&client)? {
            Some(wlroots) => match SwaySocket::connect(client.compositor_credentials()) {
                Some(socket) => ("sway", Box::new(Sway { socket, wlroots })),
                None => ("wlroots", Box::new(wlroots)),
            },
            None if let Some(shell) = ShellConnection::connect() => {
                ("gnome", Box::new(ScriptedCompositor(shell)))
            }
            None if let Some(script) = KwinScript::load() => {
                ("kwin", Box::new(ScriptedCompositor(script?)))
            }
            None => ("other", Box::new(AtspiCompositor::default())),
        };
        let screencopy = Screencopy::bind(&client);
        tracing::debug!(family, screencopy = screencopy.is_some(), "connected to Wayland");
        Ok(WaylandScreen { client, screencopy, compositor, last_windows: Vec::new() })
    }
}

impl Screen for WaylandScreen {
    fn monitors(&mut self) -> InputResult<Vec<Monitor>> {
        self.client.monitors()
    }

    fn pointer(&mut self) -> InputResult<Option<Point>> {
        self.compositor.pointer()
    }

    fn capture(&mut self, area: Rect) -> InputResult<Vec<u8>> {
        if let Some(screencopy) = &self.screencopy {
            return screencopy.capture(&mut self.client, area);
        }
        Ok(match self.compositor.capture_area(area)? {
            Some(raster) => raster.pixels_of(area, area),
            None => portal::take_screenshot()?.pixels_of(self.client.desktop_bounds()?, area),
        })
    }

    fn keyboard_layout(&mut self, _product: &str) -> InputResult<Box<dyn KeyboardLayout>> {
        Err(InputError::Refused("Wayland does not report per-keyboard layouts".to_owned()))
    }

    fn swaps_buttons(&mut self, product: &str) -> InputResult<bool> {
        self.compositor.swaps_buttons(product)
    }
}

impl WindowSystem for WaylandScreen {
    fn knows_positions(&self) -> bool {
        self.compositor.has_window_positions()
    }

    fn knows_modal_dialogs(&self) -> bool {
        false
    }

    fn windows(&mut self) -> InputResult<Vec<Window>> {
        self.last_windows = self.compositor.windows()?;
        Ok(self.last_windows.clone())
    }

    fn window_at(&mut self, point: Point) -> InputResult<Option<WindowId>> {
        let hit =
            self.last_windows.iter().find(|window| window.is_shown && window.area.contains(point));
        if self.knows_positions() {
            Ok(hit.map(|it| it.id))
        } else {
            Err(InputError::no_window_positions())
        }
    }

    fn focus_token(&mut self) -> InputResult<u64> {
        self.compositor.focus_token()
    }

    /// Only the compositor may ping a window, so this detects only stopped processes.
    fn ping(&mut self, all: &[&Window], _: Duration) -> InputResult<Vec<Option<bool>>> {
        Ok(all.iter().map(|window| window.pid.is_some_and(is_stopped).then_some(false)).collect())
    }

    fn activate(&mut self, window: WindowId) -> InputResult {
        self.compositor.activate(window)
    }

    fn change(&mut self, window: &Window, change: WindowChange) -> InputResult {
        self.compositor.change(window, change)
    }

    fn capture_covered(&mut self, window: &Window, _: &[Rect]) -> InputResult<Vec<u8>> {
        let raster = self.compositor.capture_window(window.id)?;
        let raster = raster.ok_or_else(|| {
            InputError::Refused("this desktop cannot capture a covered window".to_owned())
        })?;
        Ok(raster.pixels_of(window.area, window.area))
    }

    fn wait_for_change(&mut self, within: Duration) -> InputResult<bool> {
        // Reads pending events, which also notices a compositor that has gone.
        self.client.dispatch_until(Duration::ZERO, |_| false)?;
        self.compositor.wait_for_change(within)
    }

    fn announces_focus(&mut self) -> InputResult<bool> {
        Ok(self.compositor.announces_focus())
    }

    fn is_lock_screen_shown(&mut self) -> InputResult<bool> {
        self.compositor.is_lock_screen_shown()
    }
}
