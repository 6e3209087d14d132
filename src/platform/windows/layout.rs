//! The keyboard layout of the window in front, which on Windows each has for itself.

use windows::Win32::Foundation::{LPARAM, WPARAM};
use windows::Win32::UI::Input::Ime::ImmGetDefaultIMEWnd;
use windows::Win32::UI::Input::KeyboardAndMouse::*;
use windows::Win32::UI::WindowsAndMessaging::{
    GUITHREADINFO, GetGUIThreadInfo, GetWindowThreadProcessId, SMTO_ABORTIFHUNG,
    SendMessageTimeoutW, WM_IME_CONTROL,
};

use super::rules::keys::{FOREIGN, Way};
use super::windowing::front;
use crate::keys::Key;
use crate::platform::{InputError, InputResult, Keyboard, Purpose};

/// Keeps `ToUnicodeEx` from leaving a dead key pending.
const LEAVE_STATE: u32 = 4;

pub struct Layout(HKL);

pub fn is_down(key: VIRTUAL_KEY) -> bool {
    // SAFETY: it takes any number.
    unsafe { GetAsyncKeyState(key.0.into()) < 0 }
}

/// For the board. Our own text goes as characters, which no input method changes.
pub fn check_no_input_method() -> InputResult {
    const GET_CONVERSION_MODE: usize = 1;
    const GET_OPEN_STATUS: usize = 5;
    const NATIVE_MODE: usize = 1;
    let ask = |question| {
        let mut answer = 0;
        // SAFETY: neither question carries a pointer, and `answer` outlives the call.
        unsafe {
            let (window, limit_ms) = (ImmGetDefaultIMEWnd(front()), 500);
            let question = WPARAM(question);
            SendMessageTimeoutW(
                window,
                WM_IME_CONTROL,
                question,
                LPARAM(0),
                SMTO_ABORTIFHUNG,
                limit_ms,
                Some(&mut answer),
            );
        }
        answer
    };
    let is_on = ask(GET_OPEN_STATUS) != 0 && ask(GET_CONVERSION_MODE) & NATIVE_MODE != 0;
    if is_on { Err(InputError::input_method("of the window in front")) } else { Ok(()) }
}

impl Layout {
    /// The focus may be another thread's than its frame, and a console tells only through its IME.
    pub fn in_front() -> Layout {
        let mut input =
            GUITHREADINFO { cbSize: size_of::<GUITHREADINFO>() as u32, ..<_>::default() };
        // SAFETY: the struct tells its size, each call takes any handle, and thread 0 is our own.
        unsafe {
            _ = GetGUIThreadInfo(0, &mut input);
            let windows = [input.hwndFocus, front(), ImmGetDefaultIMEWnd(front())].into_iter();
            let threads =
                windows.map(|it| GetWindowThreadProcessId(it, None)).filter(|&it| it != 0);
            let told = threads.map(|it| GetKeyboardLayout(it)).find(|it| !it.is_invalid());
            Layout(told.unwrap_or_else(|| GetKeyboardLayout(0)))
        }
    }

    pub fn scan_code(&self, key: u16) -> u32 {
        // SAFETY: it takes any key, and a layout that has gone gives 0.
        unsafe { MapVirtualKeyExW(key.into(), MAPVK_VK_TO_VSC, Some(self.0)) }
    }

    fn way_to(&self, c: char) -> Option<Way> {
        // SAFETY: as above.
        Way::from_scan(unsafe { VkKeyScanExW(u16::try_from(c).ok()?, self.0) })
    }

    pub fn virtual_keys(&self, c: char) -> Option<Vec<u16>> {
        let foreign = || Some(vec![Way::by_latin_name(c)?.key | FOREIGN]);
        self.way_to(c).map(Way::virtual_keys).or_else(foreign)
    }

    fn shortcut(&self, c: char) -> Option<Way> {
        self.way_to(c).or_else(|| Way::by_latin_name(c))
    }

    /// False for a dead key, which types nothing by itself.
    fn types(&self, way: Way, c: char) -> bool {
        let (mut state, mut typed) = ([0; 256], [0; 4]);
        for (key, is_held) in
            [(VK_SHIFT, way.shift), (VK_CONTROL, way.alt_gr), (VK_MENU, way.alt_gr)]
        {
            state[usize::from(key.0)] = u8::from(is_held) << 7;
        }
        // SAFETY: both buffers outlive the calls, which are told their sizes.
        let count = unsafe {
            state[usize::from(VK_CAPITAL.0)] = GetKeyState(VK_CAPITAL.0.into()) as u8 & 1;
            ToUnicodeEx(
                way.key.into(),
                self.scan_code(way.key),
                &state,
                &mut typed,
                LEAVE_STATE,
                Some(self.0),
            )
        };
        count == 1 && u32::from(typed[0]) == u32::from(c)
    }
}

impl Keyboard for Layout {
    fn positions(&self, key: Key, purpose: Purpose) -> Option<Vec<u16>> {
        let Key::Char(c) = key else { return key.us_positions() };
        let way = match purpose {
            Purpose::Shortcut => self.shortcut(c)?,
            Purpose::Text => {
                let usual = self.way_to(c)?;
                let under_caps_lock = Way { shift: !usual.shift, ..usual };
                [usual, under_caps_lock].into_iter().find(|&way| self.types(way, c))?
            }
        };
        way.positions(self.scan_code(way.key))
    }

    fn has_modifier_down(&self) -> bool {
        [VK_SHIFT, VK_CONTROL, VK_MENU, VK_LWIN, VK_RWIN].into_iter().any(is_down)
    }
}
