//! The debug port. Its edge is one SWD transfer.

use super::access_port::AccessPort;
use crate::board::Board;
use crate::bus::BusFault;
use crate::chip::Chip;

const DPIDR_OR_ABORT: u8 = 0x0;
const CTRL_STAT: u8 = 0x4;
const SELECT: u8 = 0x8;

const STKERRCLR: u32 = 1 << 2;
const STICKYERR: u32 = 1 << 5;
/// Each is acknowledged in the bit above it.
const POWER_REQUESTS: u32 = 1 << 28 | 1 << 30;

/// Debuggers time out by the wall clock, so the core must get on even when its own thread is starved.
const INSTRUCTIONS_PER_TRANSFER: u32 = 64;

/// A register as an SWD request names it: the port, and an address of 0, 4, 8 or 12.
#[derive(Clone, Copy, Debug)]
pub enum Register {
    Debug(u8),
    Access(u8),
}

/// The FAULT answer. Every access-port transfer gets it until ABORT clears the sticky error.
#[derive(Debug, PartialEq, Eq)]
pub struct Fault;

/// One debugger's connection to a board, which it keeps alive.
pub struct DebugPort {
    board: Board,
    access_port: AccessPort,
    power_requests: u32,
    select: u32,
    last_read: u32,
    sticky_error: bool,
    holds_reset: bool,
}

impl DebugPort {
    pub(crate) fn new(board: Board) -> Self {
        let access_port = AccessPort::default();
        Self { board, access_port, power_requests: 0, select: 0, last_read: 0, sticky_error: false, holds_reset: false }
    }

    /// An access-port read gives its own value, not the one posted by the read before.
    pub fn read(&mut self, register: Register) -> Result<u32, Fault> {
        Ok(match register {
            Register::Debug(DPIDR_OR_ABORT) => 0x0BB1_1477,
            Register::Debug(CTRL_STAT) => {
                self.power_requests | self.power_requests << 1 | if self.sticky_error { STICKYERR } else { 0 }
            }
            Register::Debug(_) => self.last_read,
            Register::Access(address) => {
                self.last_read = self.access(address, AccessPort::read)?;
                self.last_read
            }
        })
    }

    pub fn write(&mut self, register: Register, value: u32) -> Result<(), Fault> {
        match register {
            Register::Debug(DPIDR_OR_ABORT) => self.sticky_error &= value & STKERRCLR == 0,
            Register::Debug(CTRL_STAT) => self.power_requests = value & POWER_REQUESTS,
            Register::Debug(SELECT) => self.select = value,
            Register::Debug(_) => {}
            Register::Access(address) => {
                self.access(address, |port, chip, register| port.write(chip, register, value))?
            }
        }
        Ok(())
    }

    pub(crate) fn clear_sticky_error(&mut self) {
        self.sticky_error = false;
    }

    /// Drives the reset pin.
    pub(crate) fn hold_in_reset(&mut self, held: bool) {
        self.holds_reset = held;
        self.board.with_chip(|chip| chip.hold_in_reset(held));
    }

    pub(crate) fn is_held_in_reset(&self) -> bool {
        self.board.with_chip(|chip| chip.held_in_reset)
    }

    fn access<T: Default>(
        &mut self,
        address: u8,
        act: impl FnOnce(&mut AccessPort, &mut Chip, u32) -> Result<T, BusFault>,
    ) -> Result<T, Fault> {
        if self.sticky_error {
            return Err(Fault);
        }
        // There is one access port. The others read as zero, which is how a debugger counts them.
        if self.select >> 24 != 0 {
            return Ok(T::default());
        }
        let register = self.select & 0xF0 | u32::from(address & 0xC);
        let result = self.board.with_chip(|chip| {
            chip.execute(INSTRUCTIONS_PER_TRANSFER);
            act(&mut self.access_port, chip, register)
        });
        self.sticky_error = result.is_err();
        result.map_err(|BusFault| Fault)
    }
}

/// A probe that goes away lets go of the reset pin, or a failed attach would leave the board dead.
impl Drop for DebugPort {
    fn drop(&mut self) {
        if self.holds_reset {
            self.hold_in_reset(false);
        }
    }
}
