//! The `Injector` that sends input through the board.

use super::command::{Command, Firmware};
use super::link::{Link, LinkError};
use super::strokes::{Down, check_key_count, releasing_everything};
use super::typing::{self, Run};
use crate::geometry::Point;
use crate::keys::{Button, Direction, Key};
use crate::logging::LogError;
use crate::platform::{
    Code, Injector, InputError, InputResult, Keyboard, Need, Presumed, Sight, Stroke, Wait,
    check_no_input_method, tapping,
};

/// How far one mouse report goes on each axis.
pub const MAX_REPORT_REACH: i32 = 127;
/// Characters per command. The board cannot be interrupted, and this many take 0.2 s at most.
pub const TEXT_PIECE: usize = 8;

const PRODUCT: &str = "Pico";

/// Without a connection, it can check input but not send it.
pub struct Board {
    link: Option<Link>,
    firmware: Firmware,
    down: Down,
    sight: Sight,
    swaps_buttons: bool,
}

/// An injector that only checks input, as this firmware version (by default the newest) would.
pub fn stand_in(version: Option<&str>) -> Box<dyn Injector> {
    Box::new(Board::new(None, version.and_then(Firmware::parse).unwrap_or(Firmware::NEWEST)))
}

fn lost(error: LinkError) -> InputError {
    InputError::Lost(format!("the board failed: {error}"))
}

impl Board {
    /// Releases everything first, since the board still holds whatever its last user left pressed.
    pub fn take_over(mut link: Link) -> Result<Board, LinkError> {
        releasing_everything(link.firmware).iter().try_for_each(|command| link.tell(command))?;
        let firmware = link.firmware;
        Ok(Board::new(Some(link), firmware))
    }

    fn new(link: Option<Link>, firmware: Firmware) -> Board {
        Board {
            link,
            firmware,
            down: Down::default(),
            sight: Sight::default(),
            swaps_buttons: false,
        }
    }

    fn tell(&mut self, command: &Command) -> InputResult {
        let absent = || InputError::Unavailable("no board is connected".to_owned());
        self.link.as_mut().ok_or_else(absent)?.tell(command).map_err(lost)
    }

    /// Reads the layout on every call, since the user can switch layouts at any moment.
    fn keyboard(&mut self) -> Box<dyn Keyboard> {
        let read = self.sight.look(|screen| screen.keyboard(PRODUCT));
        let read = read.log_err("reading the board's keyboard layout");
        read.unwrap_or_else(|| Box::new(Presumed::from_settings()))
    }

    /// Swaps left and right if the system swaps them, as it does for a left-handed mouse.
    fn physical(&mut self, strokes: &[Stroke]) -> Vec<Stroke> {
        let is_press = |stroke: &Stroke| matches!(stroke, (Code::Button(_), true));
        if strokes.iter().any(is_press) && !self.down.has_any(|it| matches!(it, Code::Button(_))) {
            let swaps = self.sight.look(|it| it.swaps_buttons(PRODUCT));
            self.swaps_buttons = swaps.log_err("reading the mouse button map") == Some(true);
        }
        let swap = |&(code, down): &Stroke| match code {
            Code::Button(Button::Left) if self.swaps_buttons => (Code::Button(Button::Right), down),
            Code::Button(Button::Right) if self.swaps_buttons => (Code::Button(Button::Left), down),
            _ => (code, down),
        };
        strokes.iter().map(swap).collect()
    }
}

impl Injector for Board {
    fn name(&self) -> &'static str {
        "the board"
    }

    fn check(&mut self, need: &Need) -> InputResult {
        let firmware = self.firmware;
        match need {
            Need::Keys(keys) => {
                self.resolve(keys)?;
                typing::check_chord(self.keyboard().as_ref(), keys)
            }
            Need::Text(text) => {
                if self.link.is_some() {
                    tracing::debug!(back_end = "board", "text is typed by key positions");
                }
                typing::check(self.keyboard().as_ref(), text).and_then(|()| check_no_input_method())
            }
            Need::KeysAtOnce(count) => check_key_count(*count),
            Need::HeldButton if !firmware.holds_buttons() => Err(InputError::Refused(format!(
                "the board's firmware {firmware} cannot hold a button down, as 1.1.0 and later can"
            ))),
            Need::Scroll(Direction::Left | Direction::Right) => {
                Err(InputError::Refused("the board cannot scroll sideways".to_owned()))
            }
            Need::HeldButton | Need::Scroll(_) => Ok(()),
        }
    }

    /// Skipped while the board holds a modifier, which the system cannot tell from the user's.
    fn check_modifiers(&mut self) -> InputResult {
        let holds_one = self.down.has_any(|code| matches!(code, Code::Modifier(_)));
        let is_held = !holds_one && self.keyboard().has_modifier_down();
        if is_held { Err(InputError::Busy(Wait::Modifier)) } else { Ok(()) }
    }

    fn resolve(&mut self, keys: &[Key]) -> InputResult<Vec<Vec<Code>>> {
        let keyboard = self.keyboard();
        keys.iter().map(|&key| typing::resolve(keyboard.as_ref(), key)).collect()
    }

    fn send(&mut self, strokes: &[Stroke]) -> InputResult {
        let strokes = self.physical(strokes);
        self.down.translate(&strokes)?.iter().try_for_each(|command| self.tell(command))
    }

    fn type_text(&mut self, text: &str) -> InputResult {
        for run in typing::runs(self.keyboard().as_ref(), text)? {
            match run {
                Run::AsInUs(text) => {
                    self.down.forget_keys();
                    self.tell(&Command::Type(text))?;
                }
                Run::Tap(codes) => self.send(&tapping(&codes))?,
            }
        }
        Ok(())
    }

    fn scroll(&mut self, direction: Direction, lines: u16) -> InputResult {
        self.check(&Need::Scroll(direction))?;
        let sign = if direction == Direction::Up { 1 } else { -1 };
        self.tell(&Command::Scroll(sign * lines as i16))
    }

    fn move_by(&mut self, delta: Point) -> InputResult {
        self.tell(&Command::Move(delta))
    }

    fn release_everything(&mut self) -> InputResult {
        self.down = Down::default();
        // Send every command even after a failure: a slow board may still carry them out.
        let commands = releasing_everything(self.firmware);
        let log = |error: &InputError| tracing::debug!(%error, "a release on the board failed");
        let results: Vec<_> = commands.iter().map(|it| self.tell(it).inspect_err(log)).collect();
        results.into_iter().collect()
    }

    fn probe(&mut self) -> InputResult {
        self.link.as_ref().map_or(Ok(()), Link::probe).map_err(lost)
    }
}

impl Drop for Board {
    fn drop(&mut self) {
        // If this fails, the next connection releases everything.
        if self.link.is_some() {
            self.release_everything().log_err("releasing everything before closing the board");
        }
    }
}
