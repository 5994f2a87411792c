//! Decodes ARMv6-M's Thumb instructions, and runs those that compute or branch.

use super::arithmetic::Shift;
use super::{Cpu, LR, Outcome, PC, SP, Trap, field, low_register, sign_extend};
use crate::bus::Width;

impl Cpu {
    pub(super) fn execute(&mut self) -> Outcome {
        if !self.thumb {
            return Err(Trap::Fault);
        }
        self.next_pc = self.registers[PC];
        let op = self.fetch()?;
        let (upper, byte) = (low_register(op, 8), op & 0xFF);
        let aligned_pc = self.operand(PC) & !3;
        match op >> 11 {
            0b00000 => self.shift_by_immediate(op, Shift::Left),
            0b00001 => self.shift_by_immediate(op, Shift::Right),
            0b00010 => self.shift_by_immediate(op, Shift::SignedRight),
            0b00011 => self.add_or_subtract(op),
            0b00100 => self.registers[upper] = self.flags.note(byte),
            0b00101 => _ = self.flags.subtract(self.registers[upper], byte),
            0b00110 => self.registers[upper] = self.flags.add(self.registers[upper], byte, false),
            0b00111 => self.registers[upper] = self.flags.subtract(self.registers[upper], byte),
            0b01000 if op & 1 << 10 == 0 => self.compute(op),
            0b01000 => self.use_any_register(op)?,
            0b01001 => self.registers[upper] = self.load(aligned_pc.wrapping_add(byte * 4), Width::Word)?,
            0b01010 | 0b01011 => self.transfer_at_register(op)?,
            0b01100 | 0b01101 => self.transfer_at_immediate(op, Width::Word)?,
            0b01110 | 0b01111 => self.transfer_at_immediate(op, Width::Byte)?,
            0b10000 | 0b10001 => self.transfer_at_immediate(op, Width::Half)?,
            0b10010 | 0b10011 => self.transfer_on_stack(op)?,
            0b10100 => self.registers[upper] = aligned_pc.wrapping_add(byte * 4),
            0b10101 => self.registers[upper] = self.registers[SP].wrapping_add(byte * 4),
            0b10110 | 0b10111 => self.miscellaneous(op)?,
            0b11000 => self.store_multiple(upper, byte)?,
            0b11001 => self.load_multiple(upper, byte)?,
            0b11010 | 0b11011 => match field(op, 8, 4) {
                0xE => return Err(Trap::Fault),
                0xF => self.supervisor_call()?,
                condition if self.flags.satisfy(condition) => self.branch(sign_extend(byte << 1, 9)),
                _ => {}
            },
            0b11100 => self.branch(sign_extend(field(op, 0, 11) << 1, 12)),
            0b11110 => match self.fetch()? {
                second if second & 0xD000 == 0xD000 => self.branch_and_link(op, second),
                second => self.system_instruction(op, second)?,
            },
            _ => return Err(Trap::Fault),
        }
        Ok(())
    }

    fn fetch(&mut self) -> Outcome<u32> {
        let halfword = self.bus.fetch(self.next_pc)?;
        self.next_pc = self.next_pc.wrapping_add(2);
        Ok(halfword)
    }

    fn shift_by_immediate(&mut self, op: u32, kind: Shift) {
        let amount = match (field(op, 6, 5), kind) {
            (0, Shift::Right | Shift::SignedRight) => 32,
            (amount, _) => amount,
        };
        self.registers[low_register(op, 0)] = self.flags.shift(kind, self.registers[low_register(op, 3)], amount);
    }

    fn add_or_subtract(&mut self, op: u32) {
        let left = self.registers[low_register(op, 3)];
        let right = if op & 1 << 10 == 0 { self.registers[low_register(op, 6)] } else { field(op, 6, 3) };
        self.registers[low_register(op, 0)] =
            if op & 1 << 9 == 0 { self.flags.add(left, right, false) } else { self.flags.subtract(left, right) };
    }

    fn compute(&mut self, op: u32) {
        let target = low_register(op, 0);
        let (left, right) = (self.registers[target], self.registers[low_register(op, 3)]);
        let flags = &mut self.flags;
        let operation = field(op, 6, 4);
        let result = match operation {
            0x0 | 0x8 => flags.note(left & right),
            0x1 => flags.note(left ^ right),
            0x2 => flags.shift(Shift::Left, left, right & 0xFF),
            0x3 => flags.shift(Shift::Right, left, right & 0xFF),
            0x4 => flags.shift(Shift::SignedRight, left, right & 0xFF),
            0x5 => flags.add(left, right, flags.carry),
            0x6 => flags.add(left, !right, flags.carry),
            0x7 => flags.shift(Shift::Rotate, left, right & 0xFF),
            0x9 => flags.subtract(0, right),
            0xA => flags.subtract(left, right),
            0xB => flags.add(left, right, false),
            0xC => flags.note(left | right),
            0xD => flags.note(left.wrapping_mul(right)),
            0xE => flags.note(left & !right),
            _ => flags.note(!right),
        };
        // TST, CMP and CMN keep only the flags.
        if !matches!(operation, 0x8 | 0xA | 0xB) {
            self.registers[target] = result;
        }
    }

    /// ADD, CMP, MOV, BX and BLX, which alone reach R8 to R15.
    fn use_any_register(&mut self, op: u32) -> Outcome {
        let target = (field(op, 7, 1) << 3) as usize | low_register(op, 0);
        let source = self.operand(field(op, 3, 4) as usize);
        match field(op, 8, 2) {
            0 => self.set_register(target, self.operand(target).wrapping_add(source)),
            1 => _ = self.flags.subtract(self.operand(target), source),
            2 => self.set_register(target, source),
            _ if op & 1 << 7 == 0 => self.branch_or_return(source)?,
            _ => {
                self.registers[LR] = self.next_pc | 1;
                self.branch_to_pointer(source);
            }
        }
        Ok(())
    }

    fn miscellaneous(&mut self, op: u32) -> Outcome {
        let (target, source) = (low_register(op, 0), self.registers[low_register(op, 3)]);
        match op {
            0xB000..=0xB07F => self.registers[SP] = self.registers[SP].wrapping_add(field(op, 0, 7) * 4),
            0xB080..=0xB0FF => self.registers[SP] = self.registers[SP].wrapping_sub(field(op, 0, 7) * 4),
            0xB200..=0xB23F => self.registers[target] = sign_extend(source, 16),
            0xB240..=0xB27F => self.registers[target] = sign_extend(source, 8),
            0xB280..=0xB2BF => self.registers[target] = source & 0xFFFF,
            0xB2C0..=0xB2FF => self.registers[target] = source & 0xFF,
            0xB400..=0xB5FF => self.push(op & 0xFF | field(op, 8, 1) << LR)?,
            0xB662 => self.interrupts_masked = false,
            0xB672 => self.interrupts_masked = true,
            0xBA00..=0xBA3F => self.registers[target] = source.swap_bytes(),
            0xBA40..=0xBA7F => self.registers[target] = source.swap_bytes().rotate_right(16),
            0xBAC0..=0xBAFF => self.registers[target] = sign_extend(source.swap_bytes() >> 16, 16),
            0xBC00..=0xBDFF => self.pop(op & 0xFF, op & 1 << 8 != 0)?,
            0xBE00..=0xBEFF => return Err(Trap::Breakpoint),
            0xBF00..=0xBFFF if op & 0xF == 0 => self.hint(field(op, 4, 4)),
            _ => return Err(Trap::Fault),
        }
        Ok(())
    }

    fn branch(&mut self, offset: u32) {
        self.next_pc = self.operand(PC).wrapping_add(offset);
    }

    fn branch_and_link(&mut self, first: u32, second: u32) {
        let sign = field(first, 10, 1);
        let high_bit = |position| field(second, position, 1) ^ sign ^ 1;
        let offset = sign << 24
            | high_bit(13) << 23
            | high_bit(11) << 22
            | field(first, 0, 10) << 12
            | field(second, 0, 11) << 1;
        self.registers[LR] = self.next_pc | 1;
        self.branch(sign_extend(offset, 25));
    }

    /// An even pointer asks for the Arm instruction set, which faults at its target.
    pub(super) fn branch_to_pointer(&mut self, pointer: u32) {
        self.thumb = pointer & 1 != 0;
        self.next_pc = pointer & !1;
    }
}
