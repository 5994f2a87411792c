//! XMODEM's blocks. YMODEM is the same, with a block 0 before each file that gives its name and length.

mod receiver;
mod sender;

pub use receiver::{receive_batch, receive_one};
pub use sender::{send_batch, send_one};

use crate::wire::{CAN, CRC16, Wire, cancelled_by_peer};
use benchside_model::Result;
use std::time::Duration;

const SOH: u8 = 0x01;
const STX: u8 = 0x02;
const EOT: u8 = 0x04;
const ACK: u8 = 0x06;
const NAK: u8 = 0x15;
const WANT_CRC: u8 = b'C';
const PADDING: u8 = 0x1a;
const SHORT: usize = 128;
const LONG: usize = 1024;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Check {
    Sum,
    Crc,
}

impl Check {
    fn of(self, data: &[u8]) -> Vec<u8> {
        match self {
            Self::Sum => vec![data.iter().fold(0, |sum: u8, byte| sum.wrapping_add(*byte))],
            Self::Crc => CRC16.checksum(data).to_be_bytes().into(),
        }
    }

    fn length(self) -> usize {
        self.of(&[]).len()
    }

    /// How a receiver asks for the first block.
    fn request(self) -> u8 {
        if self == Self::Crc { WANT_CRC } else { NAK }
    }
}

/// A byte that nothing follows for this long stands alone, and is not part of some text or block.
fn moment(wire: &Wire) -> Duration {
    wire.pause() / 20
}

/// One cancel may be noise. Two in a row are meant.
fn check_cancel(wire: &mut Wire, byte: u8) -> Result<()> {
    if byte == CAN && wire.accept(&[CAN], wire.pause())? { Err(cancelled_by_peer()) } else { Ok(()) }
}
