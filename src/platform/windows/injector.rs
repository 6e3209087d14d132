//! Input through `SendInput`.

use std::time::{Duration, Instant};

use brightness::blocking::{Brightness, brightness_devices};
use windows::Win32::Foundation::HWND;
use windows::Win32::UI::Input::KeyboardAndMouse::*;
use windows::Win32::UI::WindowsAndMessaging::*;

use super::layout::{WindowsLayout, is_down};
use super::rules::desktop::normalize_point;
use super::rules::keys::{
    BRIGHTNESS_DOWN, BRIGHTNESS_UP, EXTENDED, LATIN_FALLBACK, MODIFIERS, is_shift, latin_letter,
    virtual_key,
};
use super::{lookup, process, screen};
use crate::geometry::{Point, Rect};
use crate::keys::{Button, Direction, Key};
use crate::platform::{
    BusyReason, Injector, InputCode, InputError, InputRequirement, InputResult, Stroke, tap_strokes,
};

const BRIGHTNESS_STEP: i32 = 5;
/// A modifier that we just released may take this long to show as up.
const RELEASE_LAG: Duration = Duration::from_millis(50);

/// Notepad on Windows 11 garbles characters that come faster.
const NOTEPAD_CHAR_DELAY: Duration = Duration::from_millis(40);
const RELEASE_RETRY_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct SendInputInjector {
    /// Releases to resend: Windows may drop them while locked or with an elevated window in front.
    pending_releases: Vec<InputCode>,
    /// The modifiers that we hold, each with whether the user was already holding it.
    modifiers: Vec<(u16, bool)>,
    last_release: Option<Instant>,
}

fn keyboard_input(key: u16, scan: u16, flags: KEYBD_EVENT_FLAGS, down: bool) -> INPUT {
    let flags = if down { flags } else { flags | KEYEVENTF_KEYUP };
    let ki = KEYBDINPUT { wVk: VIRTUAL_KEY(key), wScan: scan, dwFlags: flags, ..<_>::default() };
    INPUT { r#type: INPUT_KEYBOARD, Anonymous: INPUT_0 { ki } }
}

fn mouse_input(flags: MOUSE_EVENT_FLAGS, delta: Point, wheel_delta: i32) -> INPUT {
    let mi = MOUSEINPUT {
        dx: delta.x,
        dy: delta.y,
        mouseData: wheel_delta as u32,
        dwFlags: flags,
        ..<_>::default()
    };
    INPUT { r#type: INPUT_MOUSE, Anonymous: INPUT_0 { mi } }
}

/// Includes the scan code, which games and browsers rely on.
fn virtual_key_input(number: u16, down: bool) -> INPUT {
    let flags = if number & EXTENDED == 0 { KEYBD_EVENT_FLAGS(0) } else { KEYEVENTF_EXTENDEDKEY };
    let key = number & !(EXTENDED | LATIN_FALLBACK);
    keyboard_input(key, WindowsLayout::foreground().scan_code(key) as u16, flags, down)
}

/// The events name physical buttons, so this allows for the left-handed swap.
fn button_input(button: Button, down: bool) -> INPUT {
    let [press, release] = match (button, screen::swaps_buttons()) {
        (Button::Middle, _) => [MOUSEEVENTF_MIDDLEDOWN, MOUSEEVENTF_MIDDLEUP],
        (Button::Left, false) | (Button::Right, true) => [MOUSEEVENTF_LEFTDOWN, MOUSEEVENTF_LEFTUP],
        _ => [MOUSEEVENTF_RIGHTDOWN, MOUSEEVENTF_RIGHTUP],
    };
    mouse_input(if down { press } else { release }, Point::ZERO, 0)
}

fn send_events(events: &[INPUT]) -> InputResult {
    // SAFETY: the size is that of each event.
    let sent =
        if events.is_empty() { 0 } else { unsafe { SendInput(events, size_of::<INPUT>() as i32) } };
    let message =
        "Windows took no input, as under the lock screen or a prompt for administrator rights";
    match sent as usize {
        all if all == events.len() => Ok(()),
        0 => Err(InputError::Refused(message.to_owned())),
        _ => Err(InputError::ConnectionLost(message.to_owned())),
    }
}

/// Sends an empty event, since only the program that sent the last input may take the foreground.
pub fn claim_last_input() {
    _ = send_events(&[mouse_input(MOUSE_EVENT_FLAGS(0), Point::ZERO, 0)]);
}

/// Fails for an elevated window, since Windows would drop the input and report success.
fn check_not_elevated(window: HWND) -> InputResult {
    match lookup::pid_of(window).is_some_and(process::has_higher_integrity) {
        true => Err(InputError::elevated()),
        false => Ok(()),
    }
}

fn check_foreground_not_elevated() -> InputResult {
    check_not_elevated(lookup::foreground_window())
}

fn check_pointer_not_elevated() -> InputResult {
    check_foreground_not_elevated()?;
    check_not_elevated(lookup::top_level_window_at(screen::pointer()?))
}

/// Applies to every display that can be dimmed: a built-in panel, or a monitor with DDC/CI.
fn step_brightness(step: i32) -> InputResult {
    let stepped = brightness_devices().flatten().filter(|display| {
        display.get().and_then(|now| display.set(now.saturating_add_signed(step).min(100))).is_ok()
    });
    let none = "no display lets its brightness be set; switch on DDC/CI in the monitor's menu";
    if stepped.count() > 0 { Ok(()) } else { Err(InputError::Refused(none.to_owned())) }
}

fn is_command_down(ours: &[(u16, bool)]) -> bool {
    ours.iter().any(|held| !is_shift(held.0))
        || [VK_CONTROL, VK_MENU, VK_LWIN, VK_RWIN].into_iter().any(is_down)
}

impl SendInputInjector {
    /// Returns whether to send the stroke. Our release would also end the user's hold on that key.
    fn record_modifier(&mut self, number: u16, down: bool) -> bool {
        let previous = self.modifiers.extract_if(.., |held| held.0 == number).last();
        if down {
            let may_be_ours = self.last_release.is_some_and(|at| at.elapsed() < RELEASE_LAG);
            self.modifiers.push((number, !may_be_ours && is_down(VIRTUAL_KEY(number & !EXTENDED))));
            return true;
        }
        let is_ours = previous.is_none_or(|(_, held_by_user)| !held_by_user);
        self.last_release = is_ours.then(Instant::now).or(self.last_release);
        is_ours
    }
}

impl Injector for SendInputInjector {
    fn name(&self) -> &'static str {
        "sendinput"
    }

    fn check(&mut self, need: &InputRequirement) -> InputResult {
        if let InputRequirement::Keys(keys) = need { self.resolve(keys).map(drop) } else { Ok(()) }
    }

    fn check_modifiers(&mut self) -> InputResult {
        let mut others = MODIFIERS.into_iter().filter(|&it| !self.modifiers.contains(&(it, false)));
        let is_held = others.any(|number| is_down(VIRTUAL_KEY(number & !EXTENDED)));
        if is_held { Err(InputError::Busy(BusyReason::ModifierHeld)) } else { Ok(()) }
    }

    fn resolve(&mut self, keys: &[Key]) -> InputResult<Vec<Vec<InputCode>>> {
        let codes = |&key: &Key| {
            let numbers = match key {
                Key::Named(named) => virtual_key(named).map(|number| vec![number]),
                Key::Char(c) => WindowsLayout::foreground().virtual_keys(c),
            };
            let lack = || {
                InputError::Refused(format!(
                    "`{key}` has no key in the keyboard layout; type it as text"
                ))
            };
            Ok(InputCode::for_key(key, &numbers.ok_or_else(lack)?))
        };
        keys.iter().map(codes).collect()
    }

    fn send(&mut self, strokes: &[Stroke]) -> InputResult {
        let mut events = Vec::new();
        for &(code, down) in strokes {
            match (code, down) {
                (InputCode::Key(BRIGHTNESS_UP), true) => step_brightness(BRIGHTNESS_STEP)?,
                (InputCode::Key(BRIGHTNESS_DOWN), true) => step_brightness(-BRIGHTNESS_STEP)?,
                (InputCode::Key(BRIGHTNESS_UP | BRIGHTNESS_DOWN), false) => {}
                (InputCode::Modifier(number), _) if !self.record_modifier(number, down) => {}
                (InputCode::Key(number), _)
                    if number & LATIN_FALLBACK != 0 && !is_command_down(&self.modifiers) =>
                {
                    down.then(check_foreground_not_elevated).transpose()?;
                    let is_shifted = self.modifiers.iter().any(|held| is_shift(held.0));
                    let unit = latin_letter(number, is_shifted);
                    events.push(keyboard_input(0, unit, KEYEVENTF_UNICODE, down));
                }
                (InputCode::Key(number) | InputCode::Modifier(number), _) => {
                    down.then(check_foreground_not_elevated).transpose()?;
                    events.push(virtual_key_input(number, down));
                }
                (InputCode::Button(which), _) => {
                    down.then(check_pointer_not_elevated).transpose()?;
                    events.push(button_input(which, down));
                }
            }
        }
        let sent = send_events(&events);
        let is_in_doubt = sent.is_err() || check_foreground_not_elevated().is_err();
        for &(code, down) in strokes {
            self.pending_releases.retain(|pending| *pending != code);
            self.pending_releases.extend((is_in_doubt && !down).then_some(code));
        }
        sent
    }

    fn clean_up(&mut self) -> Option<Duration> {
        let releases: Vec<Stroke> =
            self.pending_releases.iter().map(|&code| (code, false)).collect();
        if !releases.is_empty() {
            _ = self.send(&releases);
        }
        (!self.pending_releases.is_empty()).then_some(RELEASE_RETRY_INTERVAL)
    }

    fn type_text(&mut self, text: &str) -> InputResult {
        text.chars().try_for_each(|c| match Key::for_char(c) {
            Key::Char(c) => {
                let units = c.encode_utf16(&mut [0; 2]).to_vec().into_iter();
                let events = units.flat_map(|unit| {
                    [true, false].map(|down| keyboard_input(0, unit, KEYEVENTF_UNICODE, down))
                });
                check_foreground_not_elevated()?;
                send_events(&events.collect::<Vec<_>>())?;
                if lookup::is_foreground_program("notepad") {
                    std::thread::sleep(NOTEPAD_CHAR_DELAY);
                }
                Ok(())
            }
            named => {
                self.resolve(&[named]).and_then(|codes| self.send(&tap_strokes(&codes.concat())))
            }
        })
    }

    fn scroll(&mut self, direction: Direction, lines: u16) -> InputResult {
        let (wheel, sign) = match direction {
            Direction::Up => (MOUSEEVENTF_WHEEL, 1),
            Direction::Down => (MOUSEEVENTF_WHEEL, -1),
            Direction::Right => (MOUSEEVENTF_HWHEEL, 1),
            Direction::Left => (MOUSEEVENTF_HWHEEL, -1),
        };
        check_pointer_not_elevated()?;
        send_events(&vec![mouse_input(wheel, Point::ZERO, sign * WHEEL_DELTA as i32); lines.into()])
    }

    fn move_by(&mut self, delta: Point) -> InputResult {
        // A zero move only probes whether input works.
        (delta != Point::ZERO).then(check_foreground_not_elevated).transpose()?;
        send_events(&[mouse_input(MOUSEEVENTF_MOVE, delta, 0)])
    }

    fn move_to(&mut self, place: Point) -> InputResult {
        let [x, y, width, height] =
            [SM_XVIRTUALSCREEN, SM_YVIRTUALSCREEN, SM_CXVIRTUALSCREEN, SM_CYVIRTUALSCREEN]
                .map(screen::system_metric);
        let flags = MOUSEEVENTF_MOVE | MOUSEEVENTF_ABSOLUTE | MOUSEEVENTF_VIRTUALDESK;
        check_foreground_not_elevated()?;
        send_events(&[mouse_input(flags, normalize_point(place, Rect { x, y, width, height }), 0)])
    }

    /// Releases only what is down, since a stray right-button release would open a menu.
    fn release_everything(&mut self) -> InputResult {
        self.modifiers.clear();
        let named = Key::all().filter_map(|key| self.resolve(&[key]).ok()?.concat().pop());
        let down = named.filter_map(|code| match code {
            InputCode::Key(number) | InputCode::Modifier(number)
                if number & !LATIN_FALLBACK < BRIGHTNESS_UP =>
            {
                is_down(VIRTUAL_KEY(number & !(EXTENDED | LATIN_FALLBACK)))
                    .then(|| virtual_key_input(number, false))
            }
            _ => None,
        });
        let buttons = [
            (VK_LBUTTON, MOUSEEVENTF_LEFTUP),
            (VK_RBUTTON, MOUSEEVENTF_RIGHTUP),
            (VK_MBUTTON, MOUSEEVENTF_MIDDLEUP),
        ];
        let buttons = buttons
            .into_iter()
            .filter(|it| is_down(it.0))
            .map(|it| mouse_input(it.1, Point::ZERO, 0));
        send_events(&down.chain(buttons).collect::<Vec<_>>())
    }
}
