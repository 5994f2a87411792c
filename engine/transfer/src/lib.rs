//! XMODEM, YMODEM and ZMODEM, both ways, over anything that carries bytes. Everything here blocks.

mod folder;
mod offer;
mod wire;
mod xmodem;
mod zmodem;

pub use folder::{Folder, Saved};
pub use offer::File;

use benchside_model::{Error, Result};
use std::time::{Duration, Instant};
use wire::Wire;

/// The most that one transfer moves, all its files together.
pub const MAX_BYTES: usize = 512 << 20;
pub const MAX_FILES: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Protocol {
    /// Blocks of 128 bytes. As a receiver it asks for CRCs; a sender gives what it is asked for.
    Xmodem,
    /// As a receiver it asks for the 8-bit sum, which is all that the oldest senders know.
    XmodemChecksum,
    Xmodem1k,
    Ymodem,
    Zmodem,
}

impl Protocol {
    /// The others move one file, with no name or length.
    pub fn is_batch(self) -> bool {
        matches!(self, Self::Ymodem | Self::Zmodem)
    }
}

/// An error from `read` or `write` ends the transfer, which is how it is cancelled.
pub trait Channel {
    /// Replaces `buffer` with what has come. It is left empty only if nothing has by `deadline`.
    fn read(&mut self, buffer: &mut Vec<u8>, deadline: Instant) -> Result<()>;

    fn write(&mut self, bytes: &[u8]) -> Result<()>;

    /// Sends the last bytes of a transfer that has failed or was cancelled. With `overtake`, what has not left yet
    /// is dropped. Without, the other side should first get to answer it.
    fn abort(&mut self, bytes: &[u8], overtake: bool);

    /// The last `count` bytes that were read came after the transfer's end.
    fn unread(&mut self, _count: u64) {}

    /// First called when the other side has answered.
    fn report(&mut self, _: Progress) {}

    fn now(&self) -> Instant {
        Instant::now()
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Progress<'a> {
    /// Empty until the sender has named one.
    pub file: &'a str,
    /// What the receiver has of this file.
    pub bytes: u64,
    pub size: Option<u64>,
}

#[derive(Debug, Clone, Copy)]
pub struct Patience {
    /// For the other side to begin.
    pub start: Duration,
    /// For a block or its answer. The protocols' own figure is 10 seconds.
    pub reply: Duration,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Summary {
    /// How often something had to be sent or asked for again.
    pub retries: u32,
    /// The files that the receiver declined, by their place in the batch.
    pub skipped: Vec<usize>,
    /// The receiver took every block, but left without acknowledging the end.
    pub unconfirmed: bool,
}

/// Refuses what `send` cannot do, without touching a channel.
pub fn check_count(protocol: Protocol, files: usize) -> Result<()> {
    match files {
        0 => Err(Error::invalid("there is no file to send")),
        2.. if !protocol.is_batch() => Err(Error::invalid("XMODEM sends one file; YMODEM and ZMODEM send several")),
        1..=MAX_FILES => Ok(()),
        _ => Err(folder::too_many_files()),
    }
}

pub fn send(channel: &mut dyn Channel, protocol: Protocol, files: &[File], patience: Patience) -> Result<Summary> {
    check_count(protocol, files.len())?;
    if files.iter().map(|file| file.bytes.len()).sum::<usize>() > MAX_BYTES {
        return Err(folder::too_large());
    }
    Wire::new(channel, patience).conduct(protocol, |wire| match protocol {
        Protocol::Zmodem => zmodem::send(wire, files),
        Protocol::Ymodem => xmodem::send_batch(wire, files),
        _ => xmodem::send_one(wire, &files[0], protocol == Protocol::Xmodem1k),
    })
}

/// `name` is for XMODEM, which carries none. The files that arrived whole stay in `folder` whatever the outcome.
pub fn receive(
    channel: &mut dyn Channel,
    protocol: Protocol,
    folder: &mut Folder,
    name: &str,
    patience: Patience,
) -> Result<Summary> {
    let summary = Wire::new(channel, patience).conduct(protocol, |wire| match protocol {
        Protocol::Zmodem => zmodem::receive(wire, folder),
        Protocol::Ymodem => xmodem::receive_batch(wire, folder),
        _ => xmodem::receive_one(wire, folder, name, protocol == Protocol::XmodemChecksum),
    })?;
    if folder.saved().is_empty() { Err(wire::failed("the sender ended without sending a file")) } else { Ok(summary) }
}

#[cfg(test)]
mod tests;
