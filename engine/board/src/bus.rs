//! The memory map: which part of the chip answers at an address.

use crate::debug::rom_tables;
use crate::flash::{self, Flash};
use crate::nvic::Nvic;
use crate::peripherals::Peripherals;

const RAM_START: u32 = 0x2000_0000;
const RAM_BYTES: usize = 16 * 1024;

/// Nothing answers at the address, or not to an access of that width or alignment.
pub struct BusFault;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Width {
    Byte = 1,
    Half = 2,
    Word = 4,
}

impl Width {
    pub fn bytes(self) -> u32 {
        self as u32
    }

    fn mask(self) -> u32 {
        u32::MAX >> (32 - 8 * self.bytes())
    }
}

/// How far up its word the byte at an address lies.
pub fn lane_shift(address: u32) -> u32 {
    (address & 3) * 8
}

pub struct Bus {
    pub nvic: Nvic,
    pub peripherals: Peripherals,
    flash: Flash,
    ram: Vec<u32>,
}

impl Bus {
    pub fn new(flash: Flash) -> Self {
        Self { nvic: Nvic::default(), peripherals: Peripherals::new(), flash, ram: vec![0; RAM_BYTES / 4] }
    }

    /// The memories keep their contents.
    pub fn reset(&mut self) {
        self.nvic = Nvic::default();
        self.peripherals.reset();
        self.flash.reset();
    }

    pub fn pass_time(&mut self, cycles: u64) {
        self.peripherals.pass_time(cycles);
        self.update_interrupt_lines();
    }

    pub fn fetch(&self, address: u32) -> Result<u32, BusFault> {
        Ok(self.memory_word(address).ok_or(BusFault)? >> lane_shift(address) & 0xFFFF)
    }

    pub fn read(&mut self, address: u32, width: Width) -> Result<u32, BusFault> {
        check_alignment(address, width)?;
        let word = match self.memory_word(address) {
            Some(word) => word,
            None => self.read_register(address & !3)?,
        };
        Ok(word >> lane_shift(address) & width.mask())
    }

    pub fn write(&mut self, address: u32, width: Width, value: u32) -> Result<(), BusFault> {
        check_alignment(address, width)?;
        let lanes = width.mask() << lane_shift(address);
        let value = value << lane_shift(address) & lanes;
        if let Some(word) = self.ram.get_mut(ram_index(address)) {
            *word = *word & !lanes | value;
            return Ok(());
        }
        match address & !3 {
            0..RAM_START if width == Width::Word => self.flash.program(address, value)?,
            address @ flash::CONTROLLER..flash::CONTROLLER_END => self.flash.write_controller(address, value),
            address @ 0x4000_0000..0x6000_0000 => {
                self.peripherals.write(address, value)?;
                self.update_interrupt_lines();
            }
            address @ 0xE000_E000..0xE000_F000 => self.nvic.write(address & 0xFFF, value),
            0xE000_0000..0xE010_0000 | 0xF000_0000..0xF000_1000 => {}
            _ => return Err(BusFault),
        }
        Ok(())
    }

    fn memory_word(&self, address: u32) -> Option<u32> {
        if address < RAM_START { self.flash.word(address) } else { self.ram.get(ram_index(address)).copied() }
    }

    fn read_register(&mut self, address: u32) -> Result<u32, BusFault> {
        if let Some(word) = rom_tables::word(address) {
            return Ok(word);
        }
        match address {
            flash::CONTROLLER..flash::CONTROLLER_END => Ok(self.flash.read_controller(address)),
            0x4000_0000..0x6000_0000 => self.peripherals.read(address),
            0xE000_E000..0xE000_F000 => Ok(self.nvic.read(address & 0xFFF)),
            0xE000_0000..0xE010_0000 | 0xF000_0000..0xF000_1000 => Ok(0),
            _ => Err(BusFault),
        }
    }

    fn update_interrupt_lines(&mut self) {
        self.nvic.set_lines(self.peripherals.interrupt_lines());
    }
}

fn ram_index(address: u32) -> usize {
    address.wrapping_sub(RAM_START) as usize / 4
}

fn check_alignment(address: u32, width: Width) -> Result<(), BusFault> {
    if address & (width.bytes() - 1) == 0 { Ok(()) } else { Err(BusFault) }
}
