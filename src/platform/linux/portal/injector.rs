//! Input through the portal. Its session, which asks the person and lights a sign in the panel,
//! begins with the first input.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use ashpd::desktop::remote_desktop::{Axis, KeyState};

use super::is_desktop;
use super::session::PortalSession;
use crate::geometry::Point;
use crate::keys::{Direction, Key};
use crate::logging::LogError;
use crate::platform::os::ScreenLock;
use crate::platform::os::caps_lock::check_caps_lock_off;
use crate::platform::os::gnome::ShellConnection;
use crate::platform::os::uinput::evdev_code;
use crate::platform::os::wayland::{KeysymCodes, LAST_STEP, RemoteKey};
use crate::platform::{
    Injector, InputCode, InputError, InputRequirement, InputResult, LazyScreen, Stroke,
    check_no_input_method, tap_strokes,
};

const CONSENT_POLL_INTERVAL: Duration = Duration::from_millis(250);
/// After this long without input, a session ends that can begin again without asking.
const IDLE_TIMEOUT: Duration = Duration::from_secs(300);
const MOVE_TIMEOUT: Duration = Duration::from_millis(200);
const MAX_MOVES: usize = 5;
/// How much motion KDE swallows by default at the border between two monitors.
const EDGE_BARRIER: i32 = 100;
const KEYMAP_LOAD_TIME: Duration = Duration::from_millis(200);
const SCROLL_RUN_GAP: Duration = Duration::from_millis(500);
const FRAME_TIME: Duration = Duration::from_millis(40);
const SHIFT_KEYSYM: i32 = 0xffe1;

pub struct PortalInjector {
    session: Option<PortalSession>,
    token_file: PathBuf,
    codes: KeysymCodes,
    screen: LazyScreen,
    held: HashSet<InputCode>,
    last_used: Instant,
    has_sent_keysym: bool,
    last_scroll: Option<Instant>,
}

impl PortalInjector {
    /// `None` if this desktop has no such portal.
    pub fn open(token_file: &Path) -> Option<PortalInjector> {
        PortalSession::is_offered().then(|| PortalInjector {
            session: None,
            token_file: token_file.into(),
            codes: KeysymCodes::connect(),
            screen: LazyScreen::default(),
            held: HashSet::new(),
            last_used: Instant::now(),
            has_sent_keysym: false,
            last_scroll: None,
        })
    }

    /// Fails unless the person has allowed it.
    fn session(&mut self) -> InputResult<&mut PortalSession> {
        self.last_used = Instant::now();
        self.has_sent_keysym &= self.session.is_some();
        let start = || {
            // GNOME switches the extension off under a lock, which is no reason to ask for the portal.
            if is_desktop("GNOME") && ScreenLock::default().is_locked() {
                return Err(InputError::Refused("the screen is locked".to_owned()));
            }
            PortalSession::start(&self.token_file).map_err(|it| InputError::Refused(it.to_string()))
        };
        let session = self.session.take().map_or_else(start, Ok)?;
        let session = self.session.insert(session);
        session.check_granted().map(|()| session)
    }

    /// GNOME divides a point by its monitor's scale, and rejects points beyond the monitor's size.
    /// Returns the fraction of the distance that a relative move then has to cover.
    fn relative_move_fraction(&mut self, point: Point) -> Option<f64> {
        let link = self.codes.wayland.as_mut().filter(|_| is_desktop("GNOME"))?;
        link.monitors().log_err("listing monitors")?;
        let output = link.state.outputs.values().find(|output| output.area.contains(point))?;
        let units = output.area.size().max_abs();
        (output.long_side_pixels > units)
            .then(|| 1.0 - f64::from(units) / f64::from(output.long_side_pixels))
    }

    fn move_relative(&mut self, x: f64, y: f64) -> InputResult {
        self.session()?.send(async |portal, session| {
            portal.notify_pointer_motion(session, x, y, <_>::default()).await?;
            portal.notify_pointer_motion(session, LAST_STEP, LAST_STEP, <_>::default()).await
        })
    }

    /// Needs no shared monitor. Returns false if the desktop does not tell where the pointer is.
    fn move_from_known_position(&mut self, point: Point) -> InputResult<bool> {
        let Ok(Some(mut at)) = self.screen.with_screen(|it| it.pointer()) else { return Ok(false) };
        let mut push = 0;
        for _ in 0..MAX_MOVES {
            let (from, Point { x, y }) = (at, point - at);
            if from == point {
                break;
            }
            self.move_by(Point { x: x + x.signum() * push, y: y + y.signum() * push })?;
            let began = Instant::now();
            while at == from && began.elapsed() < MOVE_TIMEOUT {
                std::thread::sleep(Duration::from_millis(1));
                at = self.screen.with_screen(|it| it.pointer())?.unwrap_or(point);
            }
            push = if at == from { EDGE_BARRIER } else { 0 };
        }
        Ok(true)
    }

    /// KDE's portal begins to load the layout at its first keysym, and until then assumes the US one.
    fn let_portal_load_layout(&mut self) -> InputResult {
        if !self.has_sent_keysym && is_desktop("KDE") {
            self.session()?.send(async |portal, session| {
                portal
                    .notify_keyboard_keysym(
                        session,
                        SHIFT_KEYSYM,
                        KeyState::Released,
                        <_>::default(),
                    )
                    .await
            })?;
            std::thread::sleep(KEYMAP_LOAD_TIME);
        }
        self.has_sent_keysym = true;
        Ok(())
    }
}

impl Injector for PortalInjector {
    fn name(&self) -> &'static str {
        "portal"
    }

    fn blocked_reason(&self) -> Option<&'static str> {
        let unused = "remote control is not in use; at the next input, the desktop may ask the person to allow it";
        self.session.as_ref().map_or(Some(unused), PortalSession::blocked_reason)
    }

    fn check(&mut self, need: &InputRequirement) -> InputResult {
        self.session.as_ref().map_or(Ok(()), PortalSession::check_granted)?;
        match need {
            InputRequirement::Keys(keys) => self.resolve(keys).map(drop),
            InputRequirement::Text(text) => {
                self.codes.check_text(text)?;
                check_caps_lock_off()?;
                check_no_input_method()
            }
            InputRequirement::SimultaneousKeys(_)
            | InputRequirement::HeldButton
            | InputRequirement::Scroll(_) => Ok(()),
        }
    }

    fn resolve(&mut self, keys: &[Key]) -> InputResult<Vec<Vec<InputCode>>> {
        self.codes.resolve(keys)
    }

    fn send(&mut self, strokes: &[Stroke]) -> InputResult {
        for &(code, down) in strokes {
            // Ending a session releases its keys.
            if !down && (!self.held.remove(&code) || self.blocked_reason().is_some()) {
                continue;
            }
            let key = self.codes.remote_key(code);
            let state = if down { KeyState::Pressed } else { KeyState::Released };
            self.session()?;
            if let RemoteKey::Keysym(_) = key {
                self.let_portal_load_layout()?;
            }
            self.held.extend(down.then_some(code));
            self.session()?.send(async |portal, session| match key {
                RemoteKey::Button(_) => {
                    portal
                        .notify_pointer_button(
                            session,
                            evdev_code(code).into(),
                            state,
                            <_>::default(),
                        )
                        .await
                }
                RemoteKey::Keysym(symbol) => {
                    portal
                        .notify_keyboard_keysym(session, symbol as i32, state, <_>::default())
                        .await
                }
                RemoteKey::Position(number) => {
                    portal
                        .notify_keyboard_keycode(session, number.into(), state, <_>::default())
                        .await
                }
            })?;
        }
        Ok(())
    }

    fn type_text(&mut self, text: &str) -> InputResult {
        text.chars().try_for_each(|c| {
            let code = self.codes.code(Key::for_char(c))?;
            self.send(&tap_strokes(&[code]))
        })
    }

    fn scroll(&mut self, direction: Direction, lines: u16) -> InputResult {
        let is_sideways = matches!(direction, Direction::Left | Direction::Right);
        let axis = if is_sideways { Axis::Horizontal } else { Axis::Vertical };
        let sign = if matches!(direction, Direction::Up | Direction::Left) { -1 } else { 1 };
        let is_kde = is_desktop("KDE");
        let begins_run = self.last_scroll.is_none_or(|it| it.elapsed() > SCROLL_RUN_GAP);
        self.last_scroll = Some(Instant::now());
        let mut send = |steps: i32| {
            self.session()?.send(async |portal, session| {
                portal
                    .notify_pointer_axis_discrete(session, axis, sign * steps, <_>::default())
                    .await
            })
        };
        // KDE treats the steps as pixels.
        let mut steps = i32::from(lines) * if is_kde { 10 } else { 1 };
        if is_kde && begins_run {
            // There, a GTK 4 app ignores all that it is first sent within one frame.
            send(1)?;
            std::thread::sleep(FRAME_TIME);
            steps -= 1;
        }
        send(steps)
    }

    fn move_by(&mut self, delta: Point) -> InputResult {
        self.move_relative(delta.x.into(), delta.y.into())
    }

    fn move_to(&mut self, point: Point) -> InputResult {
        if self.session()?.monitors.is_empty() && self.move_from_known_position(point)? {
            return Ok(());
        }
        let stream = self.session()?.monitors.iter().find(|stream| stream.1.contains(point));
        let &(node, area) = stream.ok_or_else(|| {
            InputError::Refused(format!(
                "the person has not shared the monitor at {point}; a move with `relative` works"
            ))
        })?;
        let at = point - area.start();
        let [x, y] = [at.x, at.y].map(f64::from);
        let shortfall = self.relative_move_fraction(point);
        self.session()?.send(async |portal, session| {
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
        self.codes.follow_layout();
        if self.held.is_empty() && ShellConnection::is_offered() {
            return Err(InputError::Unavailable("the GNOME extension takes over".to_owned()));
        }
        self.session.as_mut().map_or(Ok(()), |session| session.process_events(Duration::ZERO))
    }

    fn clean_up(&mut self) -> Option<Duration> {
        let session = self.session.as_ref()?;
        if session.is_consent_pending() {
            return Some(CONSENT_POLL_INTERVAL);
        } else if session.blocked_reason().is_some()
            || !self.held.is_empty()
            || !self.token_file.exists()
        {
            return None;
        }
        let left = IDLE_TIMEOUT.checked_sub(self.last_used.elapsed());
        self.session.take_if(|_| left.is_none());
        left
    }
}
