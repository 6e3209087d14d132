//! The serial connection to one board. Sends one request at a time, and never retries one.

use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use serialport::SerialPort;

use super::command::{Command, Firmware, Reply};
use super::frame::{Frame, MAX_FRAME};
use crate::logging::LogError;

/// The board ignores the rate, except that 1200 reboots it into its bootloader.
pub const BAUD_RATE: u32 = 115_200;
const STATUS_WITHIN: Duration = Duration::from_secs(3);
const REPLY_WITHIN: Duration = Duration::from_secs(5);
/// The timeout for the final releases, once the board has already failed to answer.
const PARTING_REPLY_WITHIN: Duration = Duration::from_millis(300);

#[derive(Debug, thiserror::Error)]
pub enum LinkError {
    #[error("it did not answer within {} s", .0.as_secs_f32())]
    Silent(Duration),
    #[error("its port failed: {0}")]
    Io(#[from] io::Error),
    #[error("its firmware reported error {0}, {1:?}")]
    Firmware(u8, String),
    #[error("it does not run ClawTouch firmware 1.x")]
    Stranger,
}

pub struct Link {
    port: Box<dyn SerialPort>,
    seq: u16,
    patience: Duration,
    pub firmware: Firmware,
}

/// Opens the port exclusively.
pub fn open_port(path: &str) -> serialport::Result<Box<dyn SerialPort>> {
    serialport::new(path, BAUD_RATE).dtr_on_open(true).open()
}

impl Link {
    pub fn greet(port: Box<dyn SerialPort>) -> Result<Link, LinkError> {
        // Start at random, so that a stale reply to the port's last user does not match.
        let seq = getrandom::u32().unwrap_or_default() as u16;
        let mut link = Link { port, seq, patience: STATUS_WITHIN, firmware: Firmware::NEWEST };
        let reply = link.exchange(&Command::Status)?;
        let Reply::Status(status) = &reply else {
            tracing::debug!(?reply, "unexpected reply to the status request");
            return Err(LinkError::Stranger);
        };
        let firmware = Firmware::read(status).filter(|firmware| firmware.is_known());
        link.firmware = firmware.ok_or(LinkError::Stranger)?;
        link.patience = REPLY_WITHIN;
        Ok(link)
    }

    pub fn tell(&mut self, command: &Command) -> Result<(), LinkError> {
        match self.exchange(command)? {
            Reply::Done => Ok(()),
            Reply::Error(code, message) => Err(LinkError::Firmware(code, message)),
            Reply::Status(_) => Err(LinkError::Stranger),
        }
    }

    /// Fails once the board is unplugged.
    pub fn probe(&self) -> Result<(), LinkError> {
        self.port.bytes_to_read().map(drop).map_err(|error| io::Error::from(error).into())
    }

    fn exchange(&mut self, command: &Command) -> Result<Reply, LinkError> {
        self.seq = self.seq.checked_add(1).unwrap_or(1);
        let deadline = Instant::now() + self.patience;
        self.wait_at_most(self.patience)?;
        self.port.write_all(&command.frame(self.seq, self.firmware).encode())?;
        let mut received = Vec::new();
        let mut buffer = [0; 256];
        while let Some(left) = deadline.checked_duration_since(Instant::now()) {
            self.wait_at_most(left)?;
            match self.port.read(&mut buffer) {
                Ok(0) => return Err(io::Error::from(ErrorKind::BrokenPipe).into()),
                Ok(length) => received.extend(&buffer[..length]),
                Err(error)
                    if matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::Interrupted) => {}
                Err(error) => return Err(error.into()),
            }
            if let Some(reply) = Frame::find(&received, self.seq).find_map(Reply::read) {
                return Ok(reply);
            }
            received.drain(..received.len().saturating_sub(MAX_FRAME));
        }
        Err(LinkError::Silent(std::mem::replace(&mut self.patience, PARTING_REPLY_WITHIN)))
    }

    fn wait_at_most(&mut self, limit: Duration) -> io::Result<()> {
        Ok(self.port.set_timeout(limit)?)
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        // Discard unsent bytes, or closing would wait up to 30 s for a hung board to read them.
        let unsent = self.port.bytes_to_write().log_err("counting the board's unsent bytes");
        if unsent.is_some_and(|count| count > 0) {
            self.port.clear(serialport::ClearBuffer::Output).log_err("discarding unsent bytes");
        }
    }
}
