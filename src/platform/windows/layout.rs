//! The keyboard layout of the foreground window. On Windows, each window has its own.

use windows::Win32::Foundation::{LPARAM, WPARAM};
use windows::Win32::UI::Input::Ime::ImmGetDefaultIMEWnd;
use windows::Win32::UI::Input::KeyboardAndMouse::*;
use windows::Win32::UI::WindowsAndMessaging::{
    GUITHREADINFO, GetGUIThreadInfo, GetWindowThreadProcessId, SMTO_ABORTIFHUNG,
    SendMessageTimeoutW, WM_IME_CONTROL,
};

use super::lookup::foreground_window;
use super::rules::keys::{KeyCombo, LATIN_FALLBACK};
use crate::keys::Key;
use crate::platform::{InputError, InputResult, KeyPurpose, KeyboardLayout};

/// Keeps `ToUnicodeEx` from leaving a dead key pending.
const KEEP_KEYBOARD_STATE: u32 = 4;

pub struct WindowsLayout(HKL);

pub fn is_down(key: VIRTUAL_KEY) -> bool {
    // SAFETY: any key code is valid.
    unsafe { GetAsyncKeyState(key.0.into()) < 0 }
}

/// Only the board needs this. `SendInput` types characters, which no input method changes.
pub fn check_no_input_method() -> InputResult {
    const GET_CONVERSION_MODE: usize = 1;
    const GET_OPEN_STATUS: usize = 5;
    const NATIVE_MODE: usize = 1;
    let ask = |question| {
        let mut answer = 0;
        // SAFETY: neither message carries a pointer, and `answer` outlives the call.
        unsafe {
            let window = ImmGetDefaultIMEWnd(foreground_window());
            let limit_ms = 500;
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

impl WindowsLayout {
    /// The focus may be in another thread than its frame, and a console reports only via its IME.
    pub fn foreground() -> WindowsLayout {
        let mut input =
            GUITHREADINFO { cbSize: size_of::<GUITHREADINFO>() as u32, ..<_>::default() };
        // SAFETY: `cbSize` is set, each call accepts any handle, and thread 0 is our own.
        unsafe {
            _ = GetGUIThreadInfo(0, &mut input);
            let windows =
                [input.hwndFocus, foreground_window(), ImmGetDefaultIMEWnd(foreground_window())]
                    .into_iter();
            let threads =
                windows.map(|it| GetWindowThreadProcessId(it, None)).filter(|&it| it != 0);
            let reported = threads.map(|it| GetKeyboardLayout(it)).find(|it| !it.is_invalid());
            WindowsLayout(reported.unwrap_or_else(|| GetKeyboardLayout(0)))
        }
    }

    pub fn scan_code(&self, key: u16) -> u32 {
        // SAFETY: any key is valid, and an unloaded layout returns 0.
        unsafe { MapVirtualKeyExW(key.into(), MAPVK_VK_TO_VSC, Some(self.0)) }
    }

    fn combo_for(&self, c: char) -> Option<KeyCombo> {
        // SAFETY: as above.
        KeyCombo::from_scan(unsafe { VkKeyScanExW(u16::try_from(c).ok()?, self.0) })
    }

    pub fn virtual_keys(&self, c: char) -> Option<Vec<u16>> {
        let foreign = || Some(vec![KeyCombo::by_latin_name(c)?.key | LATIN_FALLBACK]);
        self.combo_for(c).map(KeyCombo::virtual_keys).or_else(foreign)
    }

    fn shortcut_combo(&self, c: char) -> Option<KeyCombo> {
        self.combo_for(c).or_else(|| KeyCombo::by_latin_name(c))
    }

    /// Whether the combination types `c`. False for a dead key, which types nothing by itself.
    fn types_char(&self, combo: KeyCombo, c: char) -> bool {
        let mut state = [0; 256];
        let mut typed = [0; 4];
        for (key, is_held) in
            [(VK_SHIFT, combo.shift), (VK_CONTROL, combo.alt_gr), (VK_MENU, combo.alt_gr)]
        {
            state[usize::from(key.0)] = u8::from(is_held) << 7;
        }
        // SAFETY: both buffers outlive the calls, which are given their sizes.
        let count = unsafe {
            state[usize::from(VK_CAPITAL.0)] = GetKeyState(VK_CAPITAL.0.into()) as u8 & 1;
            ToUnicodeEx(
                combo.key.into(),
                self.scan_code(combo.key),
                &state,
                &mut typed,
                KEEP_KEYBOARD_STATE,
                Some(self.0),
            )
        };
        count == 1 && u32::from(typed[0]) == u32::from(c)
    }
}

impl KeyboardLayout for WindowsLayout {
    fn positions(&self, key: Key, purpose: KeyPurpose) -> Option<Vec<u16>> {
        let Key::Char(c) = key else { return key.us_positions() };
        let combo = match purpose {
            KeyPurpose::Shortcut => self.shortcut_combo(c)?,
            KeyPurpose::Text => {
                let usual = self.combo_for(c)?;
                let under_caps_lock = KeyCombo { shift: !usual.shift, ..usual };
                [usual, under_caps_lock].into_iter().find(|&combo| self.types_char(combo, c))?
            }
        };
        combo.positions(self.scan_code(combo.key))
    }

    fn has_modifier_down(&self) -> bool {
        [VK_SHIFT, VK_CONTROL, VK_MENU, VK_LWIN, VK_RWIN].into_iter().any(is_down)
    }
}
