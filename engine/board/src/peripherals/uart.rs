//! The chip's UART. It sends at once, and receives at its baud rate but never faster than the firmware reads.

use super::block::Block;
use std::collections::VecDeque;

const STARTRX: u32 = 0x000;
const STOPRX: u32 = 0x004;
const STARTTX: u32 = 0x008;
const STOPTX: u32 = 0x00C;
const RXDRDY: u32 = 0x108;
const TXDRDY: u32 = 0x11C;
const ENABLE: u32 = 0x500;
const RXD: u32 = 0x518;
const TXD: u32 = 0x51C;
const BAUDRATE: u32 = 0x524;

const ENABLED: u32 = 4;
const BAUD_1200: u32 = 0x0004_F000;
const BAUD_250000: u32 = 0x0400_0000;
const BITS_PER_FRAME: u64 = 10;

const MOST_INPUT: usize = 4096;
/// Past this, new output is lost, as on a port that nobody reads.
const MOST_OUTPUT: usize = 256 * 1024;

/// The bytes between the chip and the host.
#[derive(Default)]
pub struct Wires {
    input: VecDeque<u8>,
    output: VecDeque<u8>,
}

impl Wires {
    pub fn room_for_input(&self) -> usize {
        MOST_INPUT - self.input.len()
    }

    pub fn offer_input(&mut self, bytes: &[u8]) -> usize {
        let taken = bytes.len().min(self.room_for_input());
        self.input.extend(&bytes[..taken]);
        taken
    }

    pub fn has_output(&self) -> bool {
        !self.output.is_empty()
    }

    pub fn take_output(&mut self, buffer: &mut [u8]) -> usize {
        let taken = buffer.len().min(self.output.len());
        for (slot, byte) in buffer.iter_mut().zip(self.output.drain(..taken)) {
            *slot = byte;
        }
        taken
    }
}

pub struct Transceiver {
    pub block: Block,
    receiving: bool,
    sending: bool,
    /// The first byte of the input has been announced. It stays there until it is read, so a reset cannot lose it.
    announced: bool,
    cycles_until_ready: u64,
}

impl Transceiver {
    pub fn new() -> Self {
        let block = Block::new().with(BAUDRATE, BAUD_250000);
        Self { block, receiving: false, sending: false, announced: false, cycles_until_ready: 0 }
    }

    pub fn pass_time(&mut self, cycles: u64, wires: &Wires) {
        self.cycles_until_ready = self.cycles_until_ready.saturating_sub(cycles);
        if self.cycles_to_byte(wires) == Some(0) {
            self.announced = true;
            self.block.raise(RXDRDY);
            // BAUDRATE is the part of a bit that passes in one cycle, in units of 2^-32.
            self.cycles_until_ready = (BITS_PER_FRAME << 32) / u64::from(self.block.read(BAUDRATE).max(BAUD_1200));
        }
    }

    pub fn cycles_to_byte(&self, wires: &Wires) -> Option<u64> {
        let expecting = !wires.input.is_empty() && !self.announced && self.receiving && self.enabled();
        expecting.then_some(self.cycles_until_ready)
    }

    pub fn read(&mut self, offset: u32, wires: &mut Wires) -> u32 {
        if offset == RXD
            && std::mem::take(&mut self.announced)
            && let Some(byte) = wires.input.pop_front()
        {
            self.block.write(RXD, byte.into());
        }
        self.block.read(offset)
    }

    pub fn write(&mut self, offset: u32, value: u32, wires: &mut Wires) {
        match offset {
            STARTRX | STOPRX if value & 1 != 0 => self.receiving = offset == STARTRX,
            STARTTX | STOPTX if value & 1 != 0 => self.sending = offset == STARTTX,
            TXD if self.sending && self.enabled() => {
                if wires.output.len() < MOST_OUTPUT {
                    wires.output.push_back(value as u8);
                }
                self.block.raise(TXDRDY);
            }
            _ => self.block.write(offset, value),
        }
    }

    fn enabled(&self) -> bool {
        self.block.read(ENABLE) == ENABLED
    }
}
