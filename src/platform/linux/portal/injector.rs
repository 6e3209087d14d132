//! Input through the portal. The compositor finds each character's key in its own layout.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use ashpd::desktop::remote_desktop::{Axis, KeyState};

use super::is_desktop;
use super::session::PortalSession;
use crate::geometry::Point;
use crate::keys::{Direction, Key};
use crate::logging::LogError;
use crate::platform::os::uinput::evdev_code;
use crate::platform::os::wayland::{WaylandClient, groups_with};
use crate::platform::os::x11::keysym;
use crate::platform::{
    Injector, InputCode, InputError, InputRequirement, InputResult, Stroke, check_no_input_method,
    tap_strokes,
};

/// Codes from here on stand for `keysym_chars`. Those below are key positions.
const FIRST_KEYSYM_CODE: u16 = 1024;
const CONSENT_POLL_INTERVAL: Duration = Duration::from_millis(250);

pub struct PortalInjector {
    session: PortalSession,
    /// Used only to read the keyboard layout and the monitors.
    wayland: Option<WaylandClient>,
    keysym_chars: Vec<char>,
}

impl PortalInjector {
    pub fn open(token_file: &Path) -> Option<InputResult<PortalInjector>> {
        let session = PortalSession::start(token_file)?;
        let link = WaylandClient::connect().and_then(|mut link| link.track_keymap().map(|()| link));
        let link = link.log_err("reading the keyboard layout");
        Some(session.map(|session| PortalInjector {
            session,
            wayland: link,
            keysym_chars: Vec::new(),
        }))
    }

    /// Whether each layout has `c`. Only the focused window is told which layout is active.
    fn layouts_with(&self, c: char) -> Vec<bool> {
        let keymap = self.wayland.as_ref().and_then(|link| link.state.keymap.as_deref());
        keymap.map_or(vec![c.is_ascii()], |keymap| groups_with(keymap, c))
    }

    /// GNOME divides a point by its monitor's scale, and rejects points beyond the monitor's size.
    /// Returns the fraction of the distance that a relative move then has to cover.
    fn relative_move_fraction(&mut self, point: Point) -> Option<f64> {
        let link = self.wayland.as_mut().filter(|_| is_desktop("GNOME"))?;
        link.monitors().log_err("listing monitors")?;
        let output = link.state.outputs.values().find(|output| output.area.contains(point))?;
        let units = output.area.size().max_abs();
        (output.long_side_pixels > units)
            .then(|| 1.0 - f64::from(units) / f64::from(output.long_side_pixels))
    }

    /// GNOME drops a character that the layout lacks, and reports success.
    fn code(&mut self, key: Key) -> InputResult<InputCode> {
        let c = match key {
            Key::Named(named) => return Ok(InputCode::for_key(key, &[named.evdev])[0]),
            Key::Char(c) => c,
        };
        let layouts = self.layouts_with(c);
        if layouts.is_empty() || layouts.contains(&false) {
            return Err(InputError::Refused(format!(
                "the portal cannot type {c:?}: a keyboard layout lacks it, and may be the active one; `set_value` can put it in a field"
            )));
        }
        let index = self.keysym_chars.iter().position(|&known| known == c).unwrap_or_else(|| {
            self.keysym_chars.push(c);
            self.keysym_chars.len() - 1
        });
        Ok(InputCode::Key(FIRST_KEYSYM_CODE + index as u16))
    }

    fn move_relative(&mut self, x: f64, y: f64) -> InputResult {
        self.session.send(async |portal, session| {
            portal.notify_pointer_motion(session, x, y, <_>::default()).await
        })
    }

    fn codes_for_text(&mut self, text: &str) -> InputResult<Vec<InputCode>> {
        text.chars().map(|c| self.code(Key::for_char(c))).collect()
    }
}

impl Injector for PortalInjector {
    fn name(&self) -> &'static str {
        "portal"
    }

    fn blocked_reason(&self) -> Option<&'static str> {
        self.session.blocked_reason()
    }

    fn check(&mut self, need: &InputRequirement) -> InputResult {
        self.session.check_granted()?;
        match need {
            InputRequirement::Keys(keys) => self.resolve(keys).map(drop),
            InputRequirement::Text(text) => {
                self.codes_for_text(&String::from_iter(BTreeSet::from_iter(text.chars())))?;
                check_no_input_method()
            }
            InputRequirement::SimultaneousKeys(_)
            | InputRequirement::HeldButton
            | InputRequirement::Scroll(_) => Ok(()),
        }
    }

    fn resolve(&mut self, keys: &[Key]) -> InputResult<Vec<Vec<InputCode>>> {
        let codes = |&key: &Key| match (key, key.us_positions()) {
            // Under Cyrillic or Greek, programs take a shortcut's letter from its position.
            (Key::Char(c), Some(positions))
                if Key::has_command_modifier(keys) && self.layouts_with(c).contains(&false) =>
            {
                Ok(InputCode::for_key(key, &positions))
            }
            _ => Ok(vec![self.code(key)?]),
        };
        keys.iter().map(codes).collect()
    }

    fn send(&mut self, strokes: &[Stroke]) -> InputResult {
        // Ending a session releases its keys, so releases can be skipped.
        let is_over = self.blocked_reason().is_some();
        strokes.iter().filter(|&&(_, down)| down || !is_over).try_for_each(|&(code, down)| {
            let number = evdev_code(code);
            let symbol = number
                .checked_sub(FIRST_KEYSYM_CODE)
                .and_then(|it| self.keysym_chars.get(usize::from(it)));
            let symbol = symbol.map(|&c| keysym(Key::Char(c)) as i32);
            let state = if down { KeyState::Pressed } else { KeyState::Released };
            self.session.send(async |portal, session| match (code, symbol) {
                (InputCode::Button(_), _) => {
                    portal
                        .notify_pointer_button(session, number.into(), state, <_>::default())
                        .await
                }
                (_, Some(symbol)) => {
                    portal.notify_keyboard_keysym(session, symbol, state, <_>::default()).await
                }
                (_, None) => {
                    portal
                        .notify_keyboard_keycode(session, number.into(), state, <_>::default())
                        .await
                }
            })
        })
    }

    fn type_text(&mut self, text: &str) -> InputResult {
        self.codes_for_text(text)?.into_iter().try_for_each(|code| self.send(&tap_strokes(&[code])))
    }

    fn scroll(&mut self, direction: Direction, lines: u16) -> InputResult {
        let is_sideways = matches!(direction, Direction::Left | Direction::Right);
        let axis = if is_sideways { Axis::Horizontal } else { Axis::Vertical };
        let sign = if matches!(direction, Direction::Up | Direction::Left) { -1 } else { 1 };
        // KDE treats the steps as pixels.
        let notch = if is_desktop("KDE") { 15 } else { 1 };
        let steps = sign * notch * i32::from(lines);
        self.session.send(async |portal, session| {
            portal.notify_pointer_axis_discrete(session, axis, steps, <_>::default()).await
        })
    }

    fn move_by(&mut self, delta: Point) -> InputResult {
        self.move_relative(delta.x.into(), delta.y.into())
    }

    fn move_to(&mut self, point: Point) -> InputResult {
        self.session.check_granted()?;
        let stream = self.session.monitors.iter().find(|stream| stream.1.contains(point));
        let &(node, area) = stream.ok_or_else(|| {
            InputError::Refused(format!(
                "the person has not shared the monitor at {point}; a move with `relative` works"
            ))
        })?;
        let at = point - area.start();
        let [x, y] = [at.x, at.y].map(f64::from);
        let shortfall = self.relative_move_fraction(point);
        self.session.send(async |portal, session| {
            portal.notify_pointer_motion_absolute(session, node, x, y, <_>::default()).await
        })?;
        shortfall.map_or(Ok(()), |share| self.move_relative(x * share, y * share))
    }

    /// On a scaled GNOME monitor `move_to` moves in two steps, which would distort a drag.
    fn drag(&mut self, from: Point, to: Point) -> InputResult {
        if self.relative_move_fraction(to).is_some() {
            self.move_by(to - from)
        } else {
            self.move_to(to)
        }
    }

    fn probe(&mut self) -> InputResult {
        self.wayland.take_if(|link| {
            link.dispatch_until(Duration::ZERO, |_| false)
                .log_err("following the keyboard layout")
                .is_none()
        });
        self.session.process_events(Duration::ZERO)
    }

    fn clean_up(&mut self) -> Option<Duration> {
        self.session.is_consent_pending().then_some(CONSENT_POLL_INTERVAL)
    }
}
