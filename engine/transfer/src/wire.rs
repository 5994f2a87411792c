//! A channel read a byte at a time, and what all three protocols do alike: retry, cancel and end.

use crate::{Channel, Patience, Progress, Protocol, Summary};
use benchside_model::{Code, Error, Result};
use crc::{Crc, Table};
use std::time::{Duration, Instant};

pub static CRC16: Crc<u16, Table<16>> = Crc::<u16, Table<16>>::new(&crc::CRC_16_XMODEM);
pub static CRC32: Crc<u32, Table<16>> = Crc::<u32, Table<16>>::new(&crc::CRC_32_ISO_HDLC);

pub const CAN: u8 = 0x18;
/// The backspaces erase the cancels if a command line has taken them.
const ABORT: &[u8] = b"\x18\x18\x18\x18\x18\x18\x18\x18\x18\x18\x08\x08\x08\x08\x08\x08\x08\x08\x08\x08";
const MAX_DAMAGED: u32 = 10;
const MAX_SILENCES: u32 = 4;

pub fn failed(message: impl Into<String>) -> Error {
    Error::new(Code::Failed, message)
}

pub fn cancelled_by_peer() -> Error {
    failed("the other side cancelled the transfer")
}

pub fn never_began(role: &str) -> Error {
    failed(format!("no {role} answered in time"))
        .hint("start it with `command`, check that both sides use the same protocol, or raise `timeout_ms`")
}

/// Why something is being tried again.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Setback {
    Damage,
    Silence,
}

pub struct Wire<'a> {
    channel: &'a mut dyn Channel,
    pub patience: Patience,
    pub summary: Summary,
    buffer: Vec<u8>,
    taken: usize,
    /// Of all reads together.
    total: u64,
    /// Where the last thing that belonged to the protocol ended.
    understood: u64,
    /// A deadline that has had its one late read.
    overdue: Option<Instant>,
    /// Since the transfer last moved on.
    damaged: u32,
    silences: u32,
}

impl<'a> Wire<'a> {
    pub fn new(channel: &'a mut dyn Channel, patience: Patience) -> Self {
        let (summary, buffer, taken, total, understood, overdue, damaged, silences) = Default::default();
        Self { channel, patience, summary, buffer, taken, total, understood, overdue, damaged, silences }
    }

    /// Runs a whole transfer, and tells the other side if it fails.
    pub fn conduct(mut self, protocol: Protocol, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<Summary> {
        match work(&mut self) {
            Ok(()) => {
                self.channel.unread(self.total - self.understood);
                Ok(self.summary)
            }
            Err(error) if error == cancelled_by_peer() => Err(error),
            Err(error) => {
                // In the middle of an XMODEM block, cancels would pass for data.
                self.channel.abort(ABORT, protocol == Protocol::Zmodem);
                Err(error)
            }
        }
    }

    pub fn now(&self) -> Instant {
        self.channel.now()
    }

    pub fn after(&self, wait: Duration) -> Instant {
        self.channel.now() + wait
    }

    pub fn has_passed(&self, deadline: Instant) -> bool {
        self.channel.now() >= deadline
    }

    pub fn reply_deadline(&self) -> Instant {
        self.after(self.patience.reply)
    }

    /// A silence that shows that the other side has finished what it was sending.
    pub fn pause(&self) -> Duration {
        self.patience.reply / 10
    }

    /// What has come and is not yet taken. Empty once the deadline has passed, however much keeps coming.
    pub fn available(&mut self, deadline: Instant) -> Result<&[u8]> {
        if self.taken == self.buffer.len() {
            if self.channel.now() > deadline && self.overdue.replace(deadline) == Some(deadline) {
                return Ok(&[]);
            }
            self.buffer.clear();
            self.taken = 0;
            self.channel.read(&mut self.buffer, deadline)?;
            self.total += self.buffer.len() as u64;
        }
        Ok(&self.buffer[self.taken..])
    }

    pub fn take(&mut self, count: usize) {
        self.taken += count;
    }

    pub fn peek(&mut self, deadline: Instant) -> Result<Option<u8>> {
        Ok(self.available(deadline)?.first().copied())
    }

    pub fn byte(&mut self, deadline: Instant) -> Result<Option<u8>> {
        Ok(self.peek(deadline)?.inspect(|_| self.taken += 1))
    }

    /// Takes the next byte if it is one of these and comes in time.
    pub fn accept(&mut self, wanted: &[u8], wait: Duration) -> Result<bool> {
        let is_wanted = self.peek(self.after(wait))?.is_some_and(|byte| wanted.contains(&byte));
        self.taken += usize::from(is_wanted);
        Ok(is_wanted)
    }

    pub fn is_quiet_for(&mut self, wait: Duration) -> Result<bool> {
        Ok(self.peek(self.after(wait))?.is_none())
    }

    /// All that has been taken so far was part of the transfer.
    pub fn note_understood(&mut self) {
        self.understood = self.total - (self.buffer.len() - self.taken) as u64;
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.channel.write(bytes)
    }

    /// The transfer has moved on, so earlier setbacks are forgiven.
    pub fn advance(&mut self, file: &str, bytes: u64, size: Option<u64>) {
        (self.damaged, self.silences) = (0, 0);
        self.channel.report(Progress { file, bytes, size });
    }

    /// Fails once there have been too many in a row.
    pub fn retry(&mut self, setback: Setback) -> Result<()> {
        self.summary.retries += 1;
        match setback {
            Setback::Damage => self.damaged += 1,
            Setback::Silence => self.silences += 1,
        }
        if self.silences > MAX_SILENCES {
            Err(failed("the other side stopped answering"))
        } else if self.damaged > MAX_DAMAGED {
            Err(failed(format!("the same block failed {MAX_DAMAGED} times"))
                .hint("the link must carry all 8 bits; check the speed and flow control, or use smaller blocks"))
        } else {
            Ok(())
        }
    }
}
