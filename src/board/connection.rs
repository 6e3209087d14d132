//! The serial connection to one board. Sends one request at a time, and never retries one.
//!
//! The board never releases a key by itself, so everything is released after each connect and
//! before each close.

use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use serialport::SerialPort;

use super::command::{BoardCommand, BoardReply, FirmwareVersion};
use super::frame::{BoardFrame, MAX_FRAME};
use crate::logging::LogError;

/// The board ignores the rate, except that 1200 reboots it into its bootloader.
pub const BAUD_RATE: u32 = 115_200;
const STATUS_TIMEOUT: Duration = Duration::from_secs(3);
const REPLY_TIMEOUT: Duration = Duration::from_secs(5);
/// The timeout for the final releases, once the board has already failed to answer.
const FINAL_REPLY_TIMEOUT: Duration = Duration::from_millis(300);

#[derive(Debug, thiserror::Error)]
pub enum BoardError {
    #[error("it did not answer within {} s", .0.as_secs_f32())]
    Timeout(Duration),
    #[error("its port failed: {0}")]
    Io(#[from] io::Error),
    #[error("its firmware reported error {0}, {1:?}")]
    Firmware(u8, String),
    #[error("it does not run ClawTouch firmware 1.x")]
    UnsupportedFirmware,
}

pub struct BoardConnection {
    port: Box<dyn SerialPort>,
    seq: u16,
    timeout: Duration,
    pub firmware: FirmwareVersion,
}

/// Opens the port exclusively.
pub fn open_port(path: &str) -> serialport::Result<Box<dyn SerialPort>> {
    serialport::new(path, BAUD_RATE).dtr_on_open(true).open()
}

impl BoardConnection {
    pub fn handshake(port: Box<dyn SerialPort>) -> Result<BoardConnection, BoardError> {
        // Start at random, so that a stale reply to the port's last user does not match.
        let seq = getrandom::u32().unwrap_or_default() as u16;
        let mut link = BoardConnection {
            port,
            seq,
            timeout: STATUS_TIMEOUT,
            firmware: FirmwareVersion::NEWEST,
        };
        let reply = link.exchange(&BoardCommand::Status)?;
        let BoardReply::Status(status) = &reply else {
            tracing::debug!(?reply, "unexpected reply to the status request");
            return Err(BoardError::UnsupportedFirmware);
        };
        let firmware =
            FirmwareVersion::from_status(status).filter(|firmware| firmware.is_supported());
        link.firmware = firmware.ok_or(BoardError::UnsupportedFirmware)?;
        link.timeout = REPLY_TIMEOUT;
        Ok(link)
    }

    pub fn send_command(&mut self, command: &BoardCommand) -> Result<(), BoardError> {
        match self.exchange(command)? {
            BoardReply::Done => Ok(()),
            BoardReply::Error(code, message) => Err(BoardError::Firmware(code, message)),
            BoardReply::Status(_) => Err(BoardError::UnsupportedFirmware),
        }
    }

    /// Fails once the board is unplugged.
    pub fn probe(&self) -> Result<(), BoardError> {
        self.port.bytes_to_read().map(drop).map_err(|error| io::Error::from(error).into())
    }

    fn exchange(&mut self, command: &BoardCommand) -> Result<BoardReply, BoardError> {
        self.seq = self.seq.checked_add(1).unwrap_or(1);
        let deadline = Instant::now() + self.timeout;
        self.set_timeout(self.timeout)?;
        self.port.write_all(&command.to_frame(self.seq, self.firmware).encode())?;
        let mut received = Vec::new();
        let mut buffer = [0; 256];
        while let Some(left) = deadline.checked_duration_since(Instant::now()) {
            self.set_timeout(left)?;
            // Asked for more than has come, Wine waits out the whole timeout.
            let waiting = self.port.bytes_to_read().map_err(io::Error::from)? as usize;
            let wanted = waiting.clamp(1, buffer.len());
            match self.port.read(&mut buffer[..wanted]) {
                Ok(0) => return Err(io::Error::from(ErrorKind::BrokenPipe).into()),
                Ok(length) => received.extend(&buffer[..length]),
                Err(error)
                    if matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::Interrupted) => {}
                Err(error) => return Err(error.into()),
            }
            if let Some(reply) =
                BoardFrame::find(&received, self.seq).find_map(BoardReply::from_frame)
            {
                return Ok(reply);
            }
            received.drain(..received.len().saturating_sub(MAX_FRAME));
        }
        Err(BoardError::Timeout(std::mem::replace(&mut self.timeout, FINAL_REPLY_TIMEOUT)))
    }

    fn set_timeout(&mut self, limit: Duration) -> io::Result<()> {
        Ok(self.port.set_timeout(limit)?)
    }
}

impl Drop for BoardConnection {
    fn drop(&mut self) {
        // Discard unsent bytes, or closing would wait up to 30 s for a hung board to read them.
        let unsent = self.port.bytes_to_write().log_err("counting the board's unsent bytes");
        if unsent.is_some_and(|count| count > 0) {
            self.port.clear(serialport::ClearBuffer::Output).log_err("discarding unsent bytes");
        }
    }
}
