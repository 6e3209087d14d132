//! Turns strokes into as few HID reports as possible, since each takes the board 8 ms. Pure.

use super::command::{Command, Firmware, Keys};
use crate::keys::Button;
use crate::keys::usb::FIRST_MODIFIER;
use crate::platform::{Code, InputError, InputResult, Stroke};

/// Beyond this many, the board silently releases the oldest key.
const MAX_KEYS: usize = 6;

/// The keys and buttons held on the board. Keys are numbered by their USB usage.
#[derive(Clone, Default)]
pub struct Down(Vec<Code>);

impl Down {
    /// Returns the commands for `strokes` and records their effect. On error, records nothing.
    pub fn translate(&mut self, mut strokes: &[Stroke]) -> InputResult<Vec<Command>> {
        let mut after = self.clone();
        let mut commands = Vec::new();
        while !strokes.is_empty() {
            let (command, taken) = first_command(strokes);
            strokes[..taken].iter().try_for_each(|&stroke| after.note(stroke))?;
            strokes = &strokes[taken..];
            // Releasing costs a report for each key, but two for everything.
            let frees_all =
                matches!(command, Command::Release(_)) && taken > 1 && after.0.is_empty();
            commands.push(if frees_all { Command::RELEASE_ALL } else { command });
        }
        *self = after;
        Ok(commands)
    }

    pub fn has_any(&self, of_kind: impl Fn(&Code) -> bool) -> bool {
        self.0.iter().any(of_kind)
    }

    /// Marks all keys as released, as the board releases them after each character that it types.
    pub fn forget_keys(&mut self) {
        self.0.retain(|code| matches!(code, Code::Button(_)));
    }

    fn note(&mut self, (code, down): Stroke) -> InputResult {
        self.0.retain(|&each| each != code);
        self.0.extend(down.then_some(code));
        check_key_count(self.0.iter().filter(|code| matches!(code, Code::Key(_))).count())
    }
}

pub fn check_key_count(count: usize) -> InputResult {
    let refusal = || {
        InputError::Refused(format!("the board holds {MAX_KEYS} keys at most; release one first"))
    };
    if count <= MAX_KEYS { Ok(()) } else { Err(refusal()) }
}

/// Returns the first command, and the number of strokes that it covers.
fn first_command(strokes: &[Stroke]) -> (Command, usize) {
    match *strokes {
        [(Code::Button(button), true), next, ..] if next == (Code::Button(button), false) => {
            (Command::Click(button), 2)
        }
        [(Code::Button(button), true), ..] => (Command::ButtonDown(button), 1),
        [(Code::Button(button), false), ..] => (Command::ButtonUp(button), 1),
        _ => {
            let mut keys = Keys::default();
            let down = strokes[0].1;
            let taken =
                strokes.iter().take_while(|it| it.1 == down && join(&mut keys, it.0)).count();
            (if down { Command::Press(keys) } else { Command::Release(keys) }, taken)
        }
    }
}

/// Adds `code` to `keys`. Returns false if it does not fit in the same command.
fn join(keys: &mut Keys, code: Code) -> bool {
    let (Code::Key(usage) | Code::Modifier(usage)) = code else { return false };
    match (usage as u8).checked_sub(FIRST_MODIFIER) {
        Some(left_hand @ 0..4) => keys.modifiers |= 1 << left_hand,
        _ if keys.usage == 0 => keys.usage = usage as u8,
        _ => return false,
    }
    true
}

pub fn releasing_everything(firmware: Firmware) -> Vec<Command> {
    let buttons = [Button::Left, Button::Right, Button::Middle].map(Command::ButtonUp);
    let one_by_one = firmware.holds_buttons() && !firmware.frees_buttons();
    [Command::RELEASE_ALL].into_iter().chain(buttons.into_iter().filter(|_| one_by_one)).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;
    use crate::platform::tapping;

    const CTRL: Code = Code::Modifier(0xe0);
    const ALT_GR: Code = Code::Modifier(0xe6);

    #[test]
    fn a_chord_is_two_commands_and_spares_what_else_is_held() {
        let mut down = Down::default();
        let chord = tapping(&[CTRL, Code::Key(6)]);
        let keys = Keys { modifiers: 1, usage: 6 };
        assert_eq!(down.translate(&chord).unwrap(), [Command::Press(keys), Command::RELEASE_ALL]);
        down.translate(&[(Code::Button(Button::Left), true)]).unwrap();
        assert_eq!(down.translate(&chord).unwrap(), [Command::Press(keys), Command::Release(keys)]);
    }

    #[test]
    fn a_seventh_key_is_refused() {
        let mut down = Down::default();
        let press = |usage| (Code::Key(usage), true);
        down.translate(&(4..10).map(press).collect::<Vec<_>>()).unwrap();
        assert!(down.translate(&[press(10)]).is_err());
        assert!(down.translate(&[(CTRL, true)]).is_ok());
    }

    proptest! {
            #![proptest_config(crate::testing::seeded())]

            #[test]
            fn the_board_ends_up_holding_what_the_strokes_left_down(
                strokes in prop::collection::vec(
                    (prop::sample::select(vec![CTRL, ALT_GR, Code::Key(4), Code::Key(5)]), any::<bool>()),
                    0..20,
                ),
            ) {
    let mut down = Down::default();
    let mut board = BTreeSet::new();
                for command in down.translate(&strokes).unwrap() {
                    let usages = |keys: Keys| [u16::from(keys.modifiers) * 0xe0, keys.usage.into()];
                    match command {
                        Command::RELEASE_ALL => board.clear(),
                        Command::Press(keys) => board.extend(usages(keys)),
                        Command::Release(keys) => board.retain(|it| !usages(keys).contains(it)),
                        other => panic!("{other:?}"),
                    }
                }
                for (code, usage) in [(CTRL, 0xe0), (ALT_GR, 0xe6), (Code::Key(4), 4), (Code::Key(5), 5)] {
                    let last = strokes.iter().rfind(|stroke| stroke.0 == code);
                    prop_assert_eq!(board.contains(&usage), last.is_some_and(|stroke| stroke.1));
                }
            }
        }
}
