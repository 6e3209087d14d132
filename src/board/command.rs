//! The board's commands and replies, encoded for each firmware version. Pure.

use std::fmt;

use super::frame::BoardFrame;
use crate::geometry::Point;
use crate::keys::Button;
use crate::text::shorten;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct FirmwareVersion(pub u16, pub u16, pub u16);

impl FirmwareVersion {
    pub const NEWEST: FirmwareVersion = FirmwareVersion(1, 1, 2);

    /// Reads the version from the JSON of a status reply.
    pub fn from_status(status: &str) -> Option<FirmwareVersion> {
        let status: serde_json::Value = serde_json::from_str(status).ok()?;
        FirmwareVersion::parse(status["fw_ver"].as_str()?)
    }

    pub fn parse(version: &str) -> Option<FirmwareVersion> {
        let version = version.trim().trim_start_matches('v');
        let mut numbers = version.split(['.', '-', '+']).map_while(|part| part.parse().ok());
        Some(FirmwareVersion(numbers.next()?, numbers.next()?, numbers.next().unwrap_or(0)))
    }

    /// Another major version may give the same bytes another meaning.
    pub fn is_supported(self) -> bool {
        self.0 == 1
    }

    pub fn can_hold_buttons(self) -> bool {
        self >= FirmwareVersion(1, 1, 0)
    }

    /// Whether `BoardCommand::RELEASE_ALL` also releases the mouse buttons.
    pub fn release_all_includes_buttons(self) -> bool {
        self >= FirmwareVersion(1, 1, 2)
    }

    fn puts_modifiers_first(self) -> bool {
        self >= FirmwareVersion(1, 1, 1)
    }
}

impl fmt::Display for FirmwareVersion {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}

/// A bit mask of the left-hand modifiers, and one USB usage or 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct KeyReport {
    pub modifiers: u8,
    pub usage: u8,
}

/// The board's own chord command is never used: it sleeps for 50 ms.
#[derive(Clone, Debug, PartialEq)]
pub enum BoardCommand {
    Status,
    Move(Point),
    Click(Button),
    /// Up is positive.
    Scroll(i16),
    ButtonDown(Button),
    ButtonUp(Button),
    Press(KeyReport),
    Release(KeyReport),
    Type(String),
}

impl BoardCommand {
    pub const RELEASE_ALL: BoardCommand =
        BoardCommand::Release(KeyReport { modifiers: 0, usage: 0 });

    pub fn to_frame(&self, seq: u16, firmware: FirmwareVersion) -> BoardFrame {
        const RELATIVE: u8 = 1;
        let keys = |&KeyReport { modifiers, usage }| match firmware.puts_modifiers_first() {
            true => vec![modifiers, usage],
            false => vec![usage, modifiers],
        };
        let bit = |button: &Button| match button {
            Button::Left => 1,
            Button::Right => 2,
            Button::Middle => 4,
        };
        let (opcode, payload) = match self {
            BoardCommand::Status => (0xf0, vec![]),
            BoardCommand::Move(delta) => {
                let [x, y] = [delta.x, delta.y].map(|axis| (axis as i16).to_le_bytes());
                (0x10, [&x[..], &y, &[RELATIVE]].concat())
            }
            BoardCommand::Click(button) => (0x11, vec![bit(button), 0]),
            BoardCommand::Scroll(lines) => (0x12, lines.to_le_bytes().into()),
            BoardCommand::ButtonDown(button) => (0x13, vec![bit(button)]),
            BoardCommand::ButtonUp(button) => (0x14, vec![bit(button)]),
            BoardCommand::Press(which) => (0x20, keys(which)),
            BoardCommand::Release(which) => (0x21, keys(which)),
            BoardCommand::Type(text) => (0x22, text.clone().into()),
        };
        BoardFrame { seq, opcode, payload }
    }
}

#[derive(Debug, PartialEq)]
pub enum BoardReply {
    Done,
    Status(String),
    Error(u8, String),
}

impl BoardReply {
    pub fn from_frame(frame: BoardFrame) -> Option<BoardReply> {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        match (frame.opcode, &frame.payload[..]) {
            (0x02 | 0xfe, _) => Some(BoardReply::Done),
            (0xf1, json) => Some(BoardReply::Status(text(json))),
            (0xff, [code, message @ ..]) => {
                Some(BoardReply::Error(*code, shorten(&text(message), 80)))
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn firmware_before_1_1_1_takes_the_key_first() {
        let press = BoardCommand::Press(KeyReport { modifiers: 1, usage: 6 });
        assert_eq!(press.to_frame(1, FirmwareVersion(1, 1, 0)).payload, [6, 1]);
        assert_eq!(press.to_frame(1, FirmwareVersion(1, 1, 1)).payload, [1, 6]);
    }

    #[test]
    fn versions_are_read_as_numbers() {
        let read = |version| FirmwareVersion::from_status(&format!(r#"{{"fw_ver": "{version}"}}"#));
        assert_eq!(read("1.0"), Some(FirmwareVersion(1, 0, 0)));
        assert_eq!(read("1.1.2-rc1"), Some(FirmwareVersion(1, 1, 2)));
        assert!(read("1.10.0").unwrap().release_all_includes_buttons());
        assert_eq!(read("soon"), None);
    }

    /// Returns `None` for a command that padhelm never sends.
    fn golden_command(name: &str, fields: &Value) -> Option<BoardCommand> {
        let number = |field: &str| fields[field].as_i64().unwrap();
        let keys =
            || KeyReport { modifiers: number("modifiers") as u8, usage: number("keycode") as u8 };
        let button =
            || [Button::Left, Button::Right, Button::Middle][number("button") as usize / 2];
        Some(match name {
            "STATUS_REQUEST" => BoardCommand::Status,
            "MOUSE_MOVE" if fields["relative"] == true => {
                BoardCommand::Move(Point::new(number("x") as i32, number("y") as i32))
            }
            "MOUSE_CLICK" if fields["double"] == false => BoardCommand::Click(button()),
            "MOUSE_SCROLL" => BoardCommand::Scroll(number("delta") as i16),
            "MOUSE_BUTTON_DOWN" => BoardCommand::ButtonDown(button()),
            "MOUSE_BUTTON_UP" => BoardCommand::ButtonUp(button()),
            "KEY_PRESS" => BoardCommand::Press(keys()),
            "KEY_RELEASE" => BoardCommand::Release(keys()),
            "KEY_TYPE_STRING" => BoardCommand::Type(fields["text"].as_str()?.to_owned()),
            "PING" | "KEY_COMBO" | "MOUSE_MOVE" | "MOUSE_CLICK" => return None,
            other => panic!("unknown command {other}"),
        })
    }

    #[test]
    #[ignore = "tools/rig capture"]
    fn golden_frames_are_read_and_written_byte_for_byte() {
        let file =
            std::fs::read_to_string(std::env::var("PADHELM_GOLDEN_FRAMES").unwrap()).unwrap();
        assert!(file.lines().count() > 50);
        for line in file.lines() {
            let golden: Value = serde_json::from_str(line).unwrap();
            let bytes = hex::decode(golden["hex"].as_str().unwrap());
            let fields = &golden["fields"];
            let bytes = bytes.unwrap();
            let text = |field: &str| fields[field].as_str().unwrap().into();
            let frame = BoardFrame::decode(&bytes);
            if golden["valid"] == false {
                assert_eq!(frame.is_some(), golden["reject"] == "unknown_opcode", "{line}");
                assert_eq!(frame.and_then(BoardReply::from_frame), None, "{line}");
                continue;
            }
            let frame = frame.unwrap();
            let name = golden["command"].as_str().unwrap();
            assert!(golden["seq"] == frame.seq && golden["opcode"] == frame.opcode, "{line}");
            assert_eq!(frame.encode(), bytes, "{line}");
            if golden["dir"] == "board_to_host" {
                let expected = match name {
                    "STATUS_RESPONSE" => BoardReply::Status(text("json")),
                    "ERROR" => {
                        BoardReply::Error(fields["code"].as_u64().unwrap() as u8, text("message"))
                    }
                    _ => BoardReply::Done,
                };
                assert_eq!(BoardReply::from_frame(frame), Some(expected), "{line}");
            } else if let Some(command) = golden_command(name, fields) {
                assert_eq!(command.to_frame(frame.seq, FirmwareVersion::NEWEST), frame, "{line}");
            }
        }
    }
}
