//! Input through `SendInput`.

use std::time::{Duration, Instant};

use brightness::blocking::{Brightness, brightness_devices};
use windows::Win32::Foundation::HWND;
use windows::Win32::UI::Input::KeyboardAndMouse::*;
use windows::Win32::UI::WindowsAndMessaging::*;

use super::layout::{Layout, is_down};
use super::rules::keys::{
    BRIGHTER, DIMMER, EXTENDED, FOREIGN, MODIFIERS, is_shift, latin_letter, virtual_key,
};
use super::rules::places::normalized;
use super::{process, screen, windowing};
use crate::geometry::{Point, Rect};
use crate::keymap::Direction;
use crate::keys::Key;
use crate::platform::{
    Button, Code, Injector, InputError, InputResult, Need, Stroke, Wait, tapping,
};

const BRIGHTNESS_STEP: i32 = 5;
/// Our own, which were just let go, may take a moment to show as up.
const MODIFIERS_CLEAR_WITHIN: Duration = Duration::from_millis(50);

/// The Notepad of Windows 11 garbles characters that come faster.
const NOTEPAD_PACE: Duration = Duration::from_millis(40);
const RELEASE_AGAIN_EVERY: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct SendInputs {
    /// Releases that Windows may have dropped, since it was locked or an elevated window was in front.
    owed: Vec<Code>,
    /// The modifiers that we hold, each with whether the person held it first.
    modifiers: Vec<(u16, bool)>,
    last_release: Option<Instant>,
}

fn keyboard(key: u16, scan: u16, flags: KEYBD_EVENT_FLAGS, down: bool) -> INPUT {
    let flags = if down { flags } else { flags | KEYEVENTF_KEYUP };
    let ki = KEYBDINPUT { wVk: VIRTUAL_KEY(key), wScan: scan, dwFlags: flags, ..<_>::default() };
    INPUT { r#type: INPUT_KEYBOARD, Anonymous: INPUT_0 { ki } }
}

fn mouse(flags: MOUSE_EVENT_FLAGS, way: Point, turn: i32) -> INPUT {
    let mi = MOUSEINPUT {
        dx: way.x,
        dy: way.y,
        mouseData: turn as u32,
        dwFlags: flags,
        ..<_>::default()
    };
    INPUT { r#type: INPUT_MOUSE, Anonymous: INPUT_0 { mi } }
}

/// With the scan code too, by which games and browsers go.
fn key(number: u16, down: bool) -> INPUT {
    let flags = if number & EXTENDED == 0 { KEYBD_EVENT_FLAGS(0) } else { KEYEVENTF_EXTENDEDKEY };
    let key = number & !(EXTENDED | FOREIGN);
    keyboard(key, Layout::in_front().scan_code(key) as u16, flags, down)
}

fn metric(which: SYSTEM_METRICS_INDEX) -> i32 {
    // SAFETY: it takes any number.
    unsafe { GetSystemMetrics(which) }
}

pub fn swaps_buttons() -> bool {
    metric(SM_SWAPBUTTON) != 0
}

/// The events name the physical buttons, which a left-handed person has swapped.
fn button(button: Button, down: bool) -> INPUT {
    let [press, release] = match (button, swaps_buttons()) {
        (Button::Middle, _) => [MOUSEEVENTF_MIDDLEDOWN, MOUSEEVENTF_MIDDLEUP],
        (Button::Left, false) | (Button::Right, true) => [MOUSEEVENTF_LEFTDOWN, MOUSEEVENTF_LEFTUP],
        _ => [MOUSEEVENTF_RIGHTDOWN, MOUSEEVENTF_RIGHTUP],
    };
    mouse(if down { press } else { release }, Point::ZERO, 0)
}

fn post(events: &[INPUT]) -> InputResult {
    // SAFETY: the size is that of each event.
    let sent =
        if events.is_empty() { 0 } else { unsafe { SendInput(events, size_of::<INPUT>() as i32) } };
    let message =
        "Windows took no input, as under the lock screen or a prompt for administrator rights";
    match sent as usize {
        all if all == events.len() => Ok(()),
        0 => Err(InputError::Refused(message.to_owned())),
        _ => Err(InputError::Lost(message.to_owned())),
    }
}

/// Only the program that made the last input may take the foreground. This input does nothing else.
pub fn claim_last_input() {
    _ = post(&[mouse(MOUSE_EVENT_FLAGS(0), Point::ZERO, 0)]);
}

/// Windows would drop the input and report success.
fn check_reach(window: HWND) -> InputResult {
    match windowing::pid_of(window).is_some_and(process::outranks_us) {
        true => Err(InputError::elevated()),
        false => Ok(()),
    }
}

fn check_front_reach() -> InputResult {
    check_reach(windowing::front())
}

fn check_pointer_reach() -> InputResult {
    check_front_reach()?;
    check_reach(windowing::top_at(screen::pointer()?))
}

/// On every display that can be dimmed: a built-in panel, or a monitor with DDC/CI.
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

impl SendInputs {
    /// Whether to send it. Windows has one state for each key, which our release would end.
    fn note_modifier(&mut self, number: u16, down: bool) -> bool {
        let noted = self.modifiers.extract_if(.., |held| held.0 == number).last();
        if down {
            let may_be_ours =
                self.last_release.is_some_and(|at| at.elapsed() < MODIFIERS_CLEAR_WITHIN);
            self.modifiers.push((number, !may_be_ours && is_down(VIRTUAL_KEY(number & !EXTENDED))));
            return true;
        }
        let is_ours = noted.is_none_or(|(_, is_the_persons)| !is_the_persons);
        self.last_release = is_ours.then(Instant::now).or(self.last_release);
        is_ours
    }
}

impl Injector for SendInputs {
    fn name(&self) -> &'static str {
        "sendinput"
    }

    fn check(&mut self, need: &Need) -> InputResult {
        if let Need::Keys(keys) = need { self.resolve(keys).map(drop) } else { Ok(()) }
    }

    fn check_modifiers(&mut self) -> InputResult {
        let mut others = MODIFIERS.into_iter().filter(|&it| !self.modifiers.contains(&(it, false)));
        let is_held = others.any(|number| is_down(VIRTUAL_KEY(number & !EXTENDED)));
        if is_held { Err(InputError::Busy(Wait::Modifier)) } else { Ok(()) }
    }

    fn resolve(&mut self, keys: &[Key]) -> InputResult<Vec<Vec<Code>>> {
        let codes = |&key: &Key| {
            let numbers = match key {
                Key::Named(named) => virtual_key(named).map(|number| vec![number]),
                Key::Char(c) => Layout::in_front().virtual_keys(c),
            };
            let lack = || {
                InputError::Refused(format!(
                    "`{key}` has no key in the keyboard layout; type it as text"
                ))
            };
            Ok(Code::reaching(key, &numbers.ok_or_else(lack)?))
        };
        keys.iter().map(codes).collect()
    }

    fn send(&mut self, strokes: &[Stroke]) -> InputResult {
        let mut events = Vec::new();
        for &(code, down) in strokes {
            match (code, down) {
                (Code::Key(BRIGHTER), true) => step_brightness(BRIGHTNESS_STEP)?,
                (Code::Key(DIMMER), true) => step_brightness(-BRIGHTNESS_STEP)?,
                (Code::Key(BRIGHTER | DIMMER), false) => {}
                (Code::Modifier(number), _) if !self.note_modifier(number, down) => {}
                (Code::Key(number), _)
                    if number & FOREIGN != 0 && !is_command_down(&self.modifiers) =>
                {
                    down.then(check_front_reach).transpose()?;
                    let is_shifted = self.modifiers.iter().any(|held| is_shift(held.0));
                    let unit = latin_letter(number, is_shifted);
                    events.push(keyboard(0, unit, KEYEVENTF_UNICODE, down));
                }
                (Code::Key(number) | Code::Modifier(number), _) => {
                    down.then(check_front_reach).transpose()?;
                    events.push(key(number, down));
                }
                (Code::Button(which), _) => {
                    down.then(check_pointer_reach).transpose()?;
                    events.push(button(which, down));
                }
            }
        }
        let sent = post(&events);
        let is_in_doubt = sent.is_err() || check_front_reach().is_err();
        for &(code, down) in strokes {
            self.owed.retain(|owed| *owed != code);
            self.owed.extend((is_in_doubt && !down).then_some(code));
        }
        sent
    }

    fn tidy(&mut self) -> Option<Duration> {
        let releases: Vec<Stroke> = self.owed.iter().map(|&code| (code, false)).collect();
        if !releases.is_empty() {
            _ = self.send(&releases);
        }
        (!self.owed.is_empty()).then_some(RELEASE_AGAIN_EVERY)
    }

    fn type_text(&mut self, text: &str) -> InputResult {
        text.chars().try_for_each(|c| match Key::typing(c) {
            Key::Char(c) => {
                let units = c.encode_utf16(&mut [0; 2]).to_vec().into_iter();
                let events = units.flat_map(|unit| {
                    [true, false].map(|down| keyboard(0, unit, KEYEVENTF_UNICODE, down))
                });
                check_front_reach()?;
                post(&events.collect::<Vec<_>>())?;
                if windowing::is_in_front("notepad") {
                    std::thread::sleep(NOTEPAD_PACE);
                }
                Ok(())
            }
            named => self.resolve(&[named]).and_then(|codes| self.send(&tapping(&codes.concat()))),
        })
    }

    fn scroll(&mut self, direction: Direction, lines: u16) -> InputResult {
        let (wheel, sign) = match direction {
            Direction::Up => (MOUSEEVENTF_WHEEL, 1),
            Direction::Down => (MOUSEEVENTF_WHEEL, -1),
            Direction::Right => (MOUSEEVENTF_HWHEEL, 1),
            Direction::Left => (MOUSEEVENTF_HWHEEL, -1),
        };
        check_pointer_reach()?;
        post(&vec![mouse(wheel, Point::ZERO, sign * WHEEL_DELTA as i32); lines.into()])
    }

    fn move_by(&mut self, way: Point) -> InputResult {
        // A move by nothing only asks whether there is input at all.
        (way != Point::ZERO).then(check_front_reach).transpose()?;
        post(&[mouse(MOUSEEVENTF_MOVE, way, 0)])
    }

    fn move_to(&mut self, place: Point) -> InputResult {
        let [x, y, width, height] =
            [SM_XVIRTUALSCREEN, SM_YVIRTUALSCREEN, SM_CXVIRTUALSCREEN, SM_CYVIRTUALSCREEN]
                .map(metric);
        let flags = MOUSEEVENTF_MOVE | MOUSEEVENTF_ABSOLUTE | MOUSEEVENTF_VIRTUALDESK;
        check_front_reach()?;
        post(&[mouse(flags, normalized(place, Rect { x, y, width, height }), 0)])
    }

    /// Only what is down: the release of a right button that is not would open a menu.
    fn release_everything(&mut self) -> InputResult {
        self.modifiers.clear();
        let named = Key::all().filter_map(|key| self.resolve(&[key]).ok()?.concat().pop());
        let down = named.filter_map(|code| match code {
            Code::Key(number) | Code::Modifier(number) if number & !FOREIGN < BRIGHTER => {
                is_down(VIRTUAL_KEY(number & !(EXTENDED | FOREIGN))).then(|| key(number, false))
            }
            _ => None,
        });
        let buttons = [
            (VK_LBUTTON, MOUSEEVENTF_LEFTUP),
            (VK_RBUTTON, MOUSEEVENTF_RIGHTUP),
            (VK_MBUTTON, MOUSEEVENTF_MIDDLEUP),
        ];
        let buttons =
            buttons.into_iter().filter(|it| is_down(it.0)).map(|it| mouse(it.1, Point::ZERO, 0));
        post(&down.chain(buttons).collect::<Vec<_>>())
    }
}
