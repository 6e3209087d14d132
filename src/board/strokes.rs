//! Turns strokes into as few HID reports as possible, since each takes the board 8 ms. Pure.

use super::command::{BoardCommand, FirmwareVersion, KeyReport};
use crate::keys::Button;
use crate::keys::usb::FIRST_MODIFIER;
use crate::platform::{InputCode, InputError, InputResult, Stroke};

/// Beyond this many, the board silently releases the oldest key.
const MAX_KEYS: usize = 6;

/// Keys are numbered by their USB usage.
#[derive(Clone, Default)]
pub struct BoardHeldKeys(Vec<InputCode>);

impl BoardHeldKeys {
    /// Returns the commands for `strokes` and records their effect. On error, records nothing.
    pub fn translate(&mut self, mut strokes: &[Stroke]) -> InputResult<Vec<BoardCommand>> {
        let mut after = self.clone();
        let mut commands = Vec::new();
        while !strokes.is_empty() {
            let (command, taken) = first_command(strokes);
            strokes[..taken].iter().try_for_each(|&stroke| after.record(stroke))?;
            strokes = &strokes[taken..];
            // Releasing costs a report for each key, but two for everything.
            let frees_all =
                matches!(command, BoardCommand::Release(_)) && taken > 1 && after.0.is_empty();
            commands.push(if frees_all { BoardCommand::RELEASE_ALL } else { command });
        }
        *self = after;
        Ok(commands)
    }

    pub fn has_any(&self, of_kind: impl Fn(&InputCode) -> bool) -> bool {
        self.0.iter().any(of_kind)
    }

    /// Marks all keys as released, as the board releases them after each character that it types.
    pub fn forget_keys(&mut self) {
        self.0.retain(|code| matches!(code, InputCode::Button(_)));
    }

    fn record(&mut self, (code, down): Stroke) -> InputResult {
        self.0.retain(|&each| each != code);
        self.0.extend(down.then_some(code));
        check_key_count(self.0.iter().filter(|code| matches!(code, InputCode::Key(_))).count())
    }
}

pub fn check_key_count(count: usize) -> InputResult {
    let refusal = || {
        InputError::Refused(format!("the board holds {MAX_KEYS} keys at most; release one first"))
    };
    if count <= MAX_KEYS { Ok(()) } else { Err(refusal()) }
}

/// Returns the first command, and the number of strokes that it covers.
fn first_command(strokes: &[Stroke]) -> (BoardCommand, usize) {
    match *strokes {
        [(InputCode::Button(button), true), next, ..]
            if next == (InputCode::Button(button), false) =>
        {
            (BoardCommand::Click(button), 2)
        }
        [(InputCode::Button(button), true), ..] => (BoardCommand::ButtonDown(button), 1),
        [(InputCode::Button(button), false), ..] => (BoardCommand::ButtonUp(button), 1),
        _ => {
            let mut keys = KeyReport::default();
            let down = strokes[0].1;
            let taken = strokes
                .iter()
                .take_while(|it| it.1 == down && try_add_key(&mut keys, it.0))
                .count();
            (if down { BoardCommand::Press(keys) } else { BoardCommand::Release(keys) }, taken)
        }
    }
}

/// Adds `code` to `keys`. Returns false if it does not fit in the same command.
fn try_add_key(keys: &mut KeyReport, code: InputCode) -> bool {
    let (InputCode::Key(usage) | InputCode::Modifier(usage)) = code else { return false };
    match (usage as u8).checked_sub(FIRST_MODIFIER) {
        Some(left_hand @ 0..4) => keys.modifiers |= 1 << left_hand,
        _ if keys.usage == 0 => keys.usage = usage as u8,
        _ => return false,
    }
    true
}

pub fn release_all_commands(firmware: FirmwareVersion) -> Vec<BoardCommand> {
    let buttons = [Button::Left, Button::Right, Button::Middle].map(BoardCommand::ButtonUp);
    let one_by_one = firmware.can_hold_buttons() && !firmware.release_all_includes_buttons();
    [BoardCommand::RELEASE_ALL]
        .into_iter()
        .chain(buttons.into_iter().filter(|_| one_by_one))
        .collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;
    use crate::platform::tap_strokes;

    const CTRL: InputCode = InputCode::Modifier(0xe0);
    const ALT_GR: InputCode = InputCode::Modifier(0xe6);

    #[test]
    fn a_chord_is_two_commands_and_spares_what_else_is_held() {
        let mut down = BoardHeldKeys::default();
        let chord = tap_strokes(&[CTRL, InputCode::Key(6)]);
        let keys = KeyReport { modifiers: 1, usage: 6 };
        assert_eq!(
            down.translate(&chord).unwrap(),
            [BoardCommand::Press(keys), BoardCommand::RELEASE_ALL]
        );
        down.translate(&[(InputCode::Button(Button::Left), true)]).unwrap();
        assert_eq!(
            down.translate(&chord).unwrap(),
            [BoardCommand::Press(keys), BoardCommand::Release(keys)]
        );
    }

    #[test]
    fn a_seventh_key_is_refused() {
        let mut down = BoardHeldKeys::default();
        let press = |usage| (InputCode::Key(usage), true);
        down.translate(&(4..10).map(press).collect::<Vec<_>>()).unwrap();
        assert!(down.translate(&[press(10)]).is_err());
        assert!(down.translate(&[(CTRL, true)]).is_ok());
    }

    proptest! {
            #![proptest_config(crate::testing::seeded_config())]

            #[test]
            fn the_board_ends_up_holding_what_the_strokes_left_down(
                strokes in prop::collection::vec(
                    (prop::sample::select(vec![CTRL, ALT_GR, InputCode::Key(4), InputCode::Key(5)]), any::<bool>()),
                    0..20,
                ),
            ) {
    let mut down = BoardHeldKeys::default();
    let mut board = BTreeSet::new();
                for command in down.translate(&strokes).unwrap() {
                    let usages = |keys: KeyReport| [u16::from(keys.modifiers) * 0xe0, keys.usage.into()];
                    match command {
                        BoardCommand::RELEASE_ALL => board.clear(),
                        BoardCommand::Press(keys) => board.extend(usages(keys)),
                        BoardCommand::Release(keys) => board.retain(|it| !usages(keys).contains(it)),
                        other => panic!("{other:?}"),
                    }
                }
                for (code, usage) in [(CTRL, 0xe0), (ALT_GR, 0xe6), (InputCode::Key(4), 4), (InputCode::Key(5), 5)] {
                    let last = strokes.iter().rfind(|stroke| stroke.0 == code);
                    prop_assert_eq!(board.contains(&usage), last.is_some_and(|stroke| stroke.1));
                }
            }
        }
}
