//! The Wayland back end. Features differ by compositor, and are detected on connecting.

mod client;
mod compositor;
mod idle;
mod injector;
mod kde_shortcuts;
mod keymap;
mod keysym_codes;
mod kwin;
mod locker;
mod overlay;
mod screen;
mod screencopy;
mod scripted;
mod sway;
mod sway_shortcuts;
mod wlroots;
mod xwayland;

pub use client::WaylandClient;
pub use idle::watch_idle;
pub use injector::WaylandInjector;
pub use keysym_codes::{KeysymCodes, RemoteKey};
pub use overlay::LayerOverlay;
pub use screen::{WaylandScreen, layout_names};
pub use screencopy::Screencopy;
pub use scripted::{ScriptConnection, ScriptReply};
pub use xwayland::is_xwayland_running;

use crate::keys::Shortcut;
use crate::platform::shortcuts::RegisteredShortcuts;
use crate::platform::{EscapeListener, InputError, InputResult};

/// A move ends with this step, the least that Wayland can express. XWayland counts a move that enters
/// one of its windows twice, and would click beyond the target unless another move follows.
pub const LAST_STEP: f64 = 1.0 / 256.0;

/// No Wayland program may hear Escape, so the compositor is asked for a shortcut.
pub fn watch_shortcut() -> InputResult<EscapeListener> {
    let sway = sway::SwaySocket::connect(WaylandClient::connect()?.compositor_credentials());
    sway.map(sway::SwaySocket::watch_shortcut)
        .or_else(kwin::watch_shortcut)
        .unwrap_or_else(|| Err(no_shortcuts_error()))
}

fn no_shortcuts_error() -> InputError {
    InputError::Unavailable("this compositor lets no program add a shortcut".to_owned())
}

pub fn register_shortcuts(shortcuts: &[Shortcut]) -> InputResult<RegisteredShortcuts> {
    let compositor = WaylandClient::connect()?.compositor_credentials();
    match [(); 2].map(|()| sway::SwaySocket::connect(compositor)) {
        [Some(commands), Some(events)] => sway_shortcuts::register(commands, events, shortcuts),
        _ => kde_shortcuts::register(shortcuts).ok_or_else(no_shortcuts_error),
    }
}

pub fn can_add_shortcut() -> bool {
    let compositor = WaylandClient::connect().ok().and_then(|it| it.compositor_credentials());
    sway::SwaySocket::connect(compositor).is_some()
        || kwin::KwinScript::load().is_some_and(|it| it.is_ok())
}
