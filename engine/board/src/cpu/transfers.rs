//! The instructions that move data between registers and memory.

use super::{Cpu, Outcome, SP, field, low_register, sign_extend};
use crate::bus::Width;

const LOADS: u32 = 1 << 11;

impl Cpu {
    pub(super) fn transfer_at_register(&mut self, op: u32) -> Outcome {
        let address = self.registers[low_register(op, 3)].wrapping_add(self.registers[low_register(op, 6)]);
        let target = low_register(op, 0);
        match field(op, 9, 3) {
            0 => self.store(address, Width::Word, self.registers[target])?,
            1 => self.store(address, Width::Half, self.registers[target])?,
            2 => self.store(address, Width::Byte, self.registers[target])?,
            3 => self.registers[target] = sign_extend(self.load(address, Width::Byte)?, 8),
            4 => self.registers[target] = self.load(address, Width::Word)?,
            5 => self.registers[target] = self.load(address, Width::Half)?,
            6 => self.registers[target] = self.load(address, Width::Byte)?,
            _ => self.registers[target] = sign_extend(self.load(address, Width::Half)?, 16),
        }
        Ok(())
    }

    pub(super) fn transfer_at_immediate(&mut self, op: u32, width: Width) -> Outcome {
        let address = self.registers[low_register(op, 3)].wrapping_add(field(op, 6, 5) * width.bytes());
        self.transfer(op, low_register(op, 0), address, width)
    }

    pub(super) fn transfer_on_stack(&mut self, op: u32) -> Outcome {
        let address = self.registers[SP].wrapping_add(field(op, 0, 8) * 4);
        self.transfer(op, low_register(op, 8), address, Width::Word)
    }

    fn transfer(&mut self, op: u32, register: usize, address: u32, width: Width) -> Outcome {
        if op & LOADS == 0 {
            self.store(address, width, self.registers[register])?;
        } else {
            self.registers[register] = self.load(address, width)?;
        }
        Ok(())
    }

    pub(super) fn store_multiple(&mut self, base: usize, list: u32) -> Outcome {
        self.registers[base] = self.store_list(self.registers[base], list)?;
        Ok(())
    }

    pub(super) fn load_multiple(&mut self, base: usize, list: u32) -> Outcome {
        let end = self.load_list(self.registers[base], list)?;
        if list & 1 << base == 0 {
            self.registers[base] = end;
        }
        Ok(())
    }

    pub(super) fn push(&mut self, list: u32) -> Outcome {
        let bottom = self.registers[SP].wrapping_sub(list.count_ones() * 4);
        self.store_list(bottom, list)?;
        self.registers[SP] = bottom;
        Ok(())
    }

    pub(super) fn pop(&mut self, list: u32, returns: bool) -> Outcome {
        let end = self.load_list(self.registers[SP], list)?;
        if !returns {
            self.registers[SP] = end;
            return Ok(());
        }
        let pointer = self.load(end, Width::Word)?;
        self.registers[SP] = end.wrapping_add(4);
        self.branch_or_return(pointer)
    }

    /// Returns the address after the last word.
    fn store_list(&mut self, mut address: u32, list: u32) -> Outcome<u32> {
        for register in listed(list) {
            self.store(address, Width::Word, self.registers[register])?;
            address = address.wrapping_add(4);
        }
        Ok(address)
    }

    /// Returns the address after the last word. A fault leaves every register as it was.
    fn load_list(&mut self, mut address: u32, list: u32) -> Outcome<u32> {
        let mut loaded = self.registers;
        for register in listed(list) {
            loaded[register] = self.load(address, Width::Word)?;
            address = address.wrapping_add(4);
        }
        self.registers = loaded;
        Ok(address)
    }
}

fn listed(list: u32) -> impl Iterator<Item = usize> {
    (0..16).filter(move |register| list & 1 << register != 0)
}
