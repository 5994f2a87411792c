//! The AHB access port, which turns register accesses into bus accesses.

use super::rom_tables::FIRST_TABLE;
use crate::bus::{BusFault, Width};
use crate::chip::Chip;

const CSW: u32 = 0x00;
const TAR: u32 = 0x04;
const DRW: u32 = 0x0C;
const BD0: u32 = 0x10;
const BD3: u32 = 0x1C;
const BASE: u32 = 0xF8;
const IDR: u32 = 0xFC;

const SIZE: u32 = 0x3;
const INCREMENT: u32 = 1 << 4;
const DEVICE_ENABLED: u32 = 1 << 6;
const PROTECTION: u32 = 0x7F00_0000;
/// The address counts up in these bits only, so it wraps at 1 KiB.
const COUNTING_BITS: u32 = 0x3FF;

#[derive(Default)]
pub struct AccessPort {
    control: u32,
    address: u32,
}

impl AccessPort {
    pub fn read(&mut self, chip: &mut Chip, register: u32) -> Result<u32, BusFault> {
        Ok(match register {
            CSW => self.control | DEVICE_ENABLED,
            TAR => self.address,
            DRW => {
                let value = chip.debug_read(self.address, self.width())?;
                self.advance();
                value
            }
            BD0..=BD3 => chip.debug_read(self.banked_address(register), Width::Word)?,
            BASE => FIRST_TABLE | 3,
            IDR => 0x0477_0021,
            _ => 0,
        })
    }

    pub fn write(&mut self, chip: &mut Chip, register: u32, value: u32) -> Result<(), BusFault> {
        match register {
            // Debuggers learn what is supported by reading back, so packed and wider transfers must not stick.
            CSW => self.control = value & (PROTECTION | INCREMENT) | (value & 7).min(2),
            TAR => self.address = value,
            DRW => {
                chip.debug_write(self.address, self.width(), value)?;
                self.advance();
            }
            BD0..=BD3 => chip.debug_write(self.banked_address(register), Width::Word, value)?,
            _ => {}
        }
        Ok(())
    }

    fn width(&self) -> Width {
        match self.control & SIZE {
            0 => Width::Byte,
            1 => Width::Half,
            _ => Width::Word,
        }
    }

    fn advance(&mut self) {
        if self.control & INCREMENT != 0 {
            let next = self.address.wrapping_add(self.width().bytes());
            self.address = self.address & !COUNTING_BITS | next & COUNTING_BITS;
        }
    }

    fn banked_address(&self, register: u32) -> u32 {
        self.address & !0xF | register & 0xC
    }
}
