//! Input through the portal. The compositor finds each character's key in its own layout.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use ashpd::desktop::remote_desktop::{Axis, KeyState};

use super::runs_under;
use super::session::Session;
use crate::geometry::Point;
use crate::keys::{Direction, Key};
use crate::logging::LogError;
use crate::platform::os::uinput::evdev_code;
use crate::platform::os::wayland::{Link, groups_with};
use crate::platform::os::x11::keysym;
use crate::platform::{
    Code, Injector, InputError, InputResult, Need, Stroke, check_no_input_method, tapping,
};

/// Codes from here on stand for `symbols`. Those below are key positions.
const FIRST_SYMBOL: u16 = 1024;
const LOOK_FOR_ANSWER_EVERY: Duration = Duration::from_millis(250);

pub struct Remote {
    session: Session,
    /// Used only to read the keyboard layout and the monitors.
    link: Option<Link>,
    symbols: Vec<char>,
}

impl Remote {
    pub fn open(token_file: &Path) -> Option<InputResult<Remote>> {
        let session = Session::begin(token_file)?;
        let link = Link::connect().and_then(|mut link| link.follow_keymap().map(|()| link));
        let link = link.log_err("reading the keyboard layout");
        Some(session.map(|session| Remote { session, link, symbols: Vec::new() }))
    }

    /// Whether each layout has `c`. Only the focused window is told which layout is active.
    fn layouts_with(&self, c: char) -> Vec<bool> {
        let keymap = self.link.as_ref().and_then(|link| link.told.keymap.as_deref());
        keymap.map_or(vec![c.is_ascii()], |keymap| groups_with(keymap, c))
    }

    /// GNOME divides a point by its monitor's scale, and rejects points beyond the monitor's size.
    /// Returns the fraction of the distance that a relative move then has to cover.
    fn shortfall(&mut self, place: Point) -> Option<f64> {
        let link = self.link.as_mut().filter(|_| runs_under("GNOME"))?;
        link.monitors().log_err("listing monitors")?;
        let output = link.told.outputs.values().find(|output| output.area.contains(place))?;
        let units = output.area.size().reach();
        (output.reach > units).then(|| 1.0 - f64::from(units) / f64::from(output.reach))
    }

    /// GNOME drops a character that the layout lacks, and reports success.
    fn code(&mut self, key: Key) -> InputResult<Code> {
        let c = match key {
            Key::Named(named) => return Ok(Code::reaching(key, &[named.evdev])[0]),
            Key::Char(c) => c,
        };
        let layouts = self.layouts_with(c);
        if layouts.is_empty() || layouts.contains(&false) {
            return Err(InputError::Refused(format!(
                "the portal cannot type {c:?}: a keyboard layout lacks it, and may be the active one; `set_value` can put it in a field"
            )));
        }
        let index = self.symbols.iter().position(|&known| known == c).unwrap_or_else(|| {
            self.symbols.push(c);
            self.symbols.len() - 1
        });
        Ok(Code::Key(FIRST_SYMBOL + index as u16))
    }

    fn move_relative(&mut self, x: f64, y: f64) -> InputResult {
        self.session.send(async |portal, session| {
            portal.notify_pointer_motion(session, x, y, <_>::default()).await
        })
    }

    fn typing(&mut self, text: &str) -> InputResult<Vec<Code>> {
        text.chars().map(|c| self.code(Key::typing(c))).collect()
    }
}

impl Injector for Remote {
    fn name(&self) -> &'static str {
        "portal"
    }

    fn hindrance(&self) -> Option<&'static str> {
        self.session.hindrance()
    }

    fn check(&mut self, need: &Need) -> InputResult {
        self.session.check_granted()?;
        match need {
            Need::Keys(keys) => self.resolve(keys).map(drop),
            Need::Text(text) => {
                self.typing(&String::from_iter(BTreeSet::from_iter(text.chars())))?;
                check_no_input_method()
            }
            Need::KeysAtOnce(_) | Need::HeldButton | Need::Scroll(_) => Ok(()),
        }
    }

    fn resolve(&mut self, keys: &[Key]) -> InputResult<Vec<Vec<Code>>> {
        let codes = |&key: &Key| match (key, key.us_positions()) {
            // Under Cyrillic or Greek, programs take a shortcut's letter from its position.
            (Key::Char(c), Some(positions))
                if Key::any_is_command(keys) && self.layouts_with(c).contains(&false) =>
            {
                Ok(Code::reaching(key, &positions))
            }
            _ => Ok(vec![self.code(key)?]),
        };
        keys.iter().map(codes).collect()
    }

    fn send(&mut self, strokes: &[Stroke]) -> InputResult {
        // Ending a session releases its keys, so releases can be skipped.
        let is_over = self.hindrance().is_some();
        strokes.iter().filter(|&&(_, down)| down || !is_over).try_for_each(|&(code, down)| {
            let number = evdev_code(code);
            let symbol =
                number.checked_sub(FIRST_SYMBOL).and_then(|it| self.symbols.get(usize::from(it)));
            let symbol = symbol.map(|&c| keysym(Key::Char(c)) as i32);
            let state = if down { KeyState::Pressed } else { KeyState::Released };
            self.session.send(async |portal, session| match (code, symbol) {
                (Code::Button(_), _) => {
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
        self.typing(text)?.into_iter().try_for_each(|code| self.send(&tapping(&[code])))
    }

    fn scroll(&mut self, direction: Direction, lines: u16) -> InputResult {
        let is_sideways = matches!(direction, Direction::Left | Direction::Right);
        let axis = if is_sideways { Axis::Horizontal } else { Axis::Vertical };
        let sign = if matches!(direction, Direction::Up | Direction::Left) { -1 } else { 1 };
        // KDE treats the steps as pixels.
        let notch = if runs_under("KDE") { 15 } else { 1 };
        let steps = sign * notch * i32::from(lines);
        self.session.send(async |portal, session| {
            portal.notify_pointer_axis_discrete(session, axis, steps, <_>::default()).await
        })
    }

    fn move_by(&mut self, way: Point) -> InputResult {
        self.move_relative(way.x.into(), way.y.into())
    }

    fn move_to(&mut self, place: Point) -> InputResult {
        self.session.check_granted()?;
        let stream = self.session.monitors.iter().find(|stream| stream.1.contains(place));
        let &(node, area) = stream.ok_or_else(|| {
            InputError::Refused(format!(
                "the person has not shared the monitor at {place}; a move with `relative` works"
            ))
        })?;
        let at = place - area.start();
        let [x, y] = [at.x, at.y].map(f64::from);
        let shortfall = self.shortfall(place);
        self.session.send(async |portal, session| {
            portal.notify_pointer_motion_absolute(session, node, x, y, <_>::default()).await
        })?;
        shortfall.map_or(Ok(()), |share| self.move_relative(x * share, y * share))
    }

    /// On a scaled GNOME monitor `move_to` moves in two steps, which would distort a drag.
    fn drag(&mut self, from: Point, to: Point) -> InputResult {
        if self.shortfall(to).is_some() { self.move_by(to - from) } else { self.move_to(to) }
    }

    fn probe(&mut self) -> InputResult {
        self.link.take_if(|link| {
            link.wait(Duration::ZERO, |_| false).log_err("following the keyboard layout").is_none()
        });
        self.session.catch_up(Duration::ZERO)
    }

    fn tidy(&mut self) -> Option<Duration> {
        self.session.is_asking().then_some(LOOK_FOR_ANSWER_EVERY)
    }
}
