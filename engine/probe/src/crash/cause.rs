//! Why a Cortex-M faulted, in words: from its status registers, or where it has none, from the instruction.

use crate::address::hex;
use crate::cortex_m::{self, SP, XPSR};
use crate::debugger::Debugger;
use crate::failure::Fallible;
use crate::symbols::{Context, Registers};
use probe_rs::{Core, MemoryInterface};

/// HFSR, DFSR, MMFAR and BFAR follow it.
const CFSR: u64 = 0xE000_ED28;
const MMFAR_VALID: u32 = 1 << 7;
const BFAR_VALID: u32 = 1 << 15;
const STACKING_FAILED: u32 = 1 << 4 | 1 << 12 | 1 << 20;
const VECTOR_UNREADABLE: u32 = 1 << 1;
const THUMB: u64 = 1 << 24;
const NOT_THUMB: &str = "a jump to an even address, such as a call through a null or damaged function pointer";

/// By their bits in CFSR.
const CAUSES: [(u32, &str); 18] = [
    (0, "code was run from memory that may not be executed"),
    (1, "the MPU forbids an access"),
    (3, "the MPU forbids reading the stack on return from an exception"),
    (4, "the MPU forbids writing the stack on entry to an exception"),
    (5, "the MPU forbids saving the FPU's registers"),
    (8, "an instruction could not be fetched"),
    (9, "a bus error on an access"),
    (10, "a bus error on a buffered write, somewhat before this instruction"),
    (11, "a bus error reading the stack on return from an exception"),
    (12, "a bus error writing the stack on entry to an exception"),
    (13, "a bus error saving the FPU's registers"),
    (16, "an undefined instruction"),
    (17, NOT_THUMB),
    (18, "an invalid return from an exception"),
    (19, "the FPU or a coprocessor was used while it is off"),
    (20, "the stack limit was passed"),
    (24, "an unaligned access"),
    (25, "a division by zero"),
];

/// All 0 on a core that has none.
#[derive(Default)]
pub struct Status {
    cfsr: u32,
    hfsr: u32,
    mmfar: u32,
    bfar: u32,
}

impl Status {
    pub fn read(core: &mut Core) -> Fallible<Self> {
        let mut words = [0; 5];
        if cortex_m::has_fault_status(core)? {
            core.read_32(CFSR, &mut words)?;
        }
        let [cfsr, hfsr, _, mmfar, bfar] = words;
        Ok(Self { cfsr, hfsr, mmfar, bfar })
    }

    pub fn words(&self) -> Option<String> {
        let causes = CAUSES.iter().filter(|(bit, _)| self.cfsr >> bit & 1 == 1).map(|(bit, cause)| match bit {
            1 if self.cfsr & MMFAR_VALID != 0 => format!("{cause} to {}", hex(self.mmfar.into())),
            9 if self.cfsr & BFAR_VALID != 0 => format!("{cause} to {}", hex(self.bfar.into())),
            _ => cause.to_string(),
        });
        let vector = (self.hfsr & VECTOR_UNREADABLE != 0).then(|| "the vector table could not be read".into());
        causes.chain(vector).reduce(|all, cause| format!("{all}, and {cause}"))
    }

    pub fn overflow(&self) -> Option<String> {
        (self.cfsr & STACKING_FAILED != 0).then(|| "the core could not push onto the stack".into())
    }

    pub fn registers(&self) -> impl Iterator<Item = (String, u64)> {
        let valid = |flag, address| if self.cfsr & flag != 0 { Some(address) } else { None };
        let set = |value: u32| Some(value).filter(|value| *value != 0);
        let (mmfar, bfar) = (valid(MMFAR_VALID, self.mmfar), valid(BFAR_VALID, self.bfar));
        let all = [("cfsr", set(self.cfsr)), ("hfsr", set(self.hfsr)), ("mmfar", mmfar), ("bfar", bfar)];
        all.into_iter().filter_map(|(name, value)| Some((name.into(), value?.into())))
    }
}

pub fn exception_name(xpsr: u64) -> &'static str {
    match xpsr & 0x1FF {
        4 => "MemManage fault",
        5 => "BusFault",
        6 => "UsageFault",
        7 => "SecureFault",
        _ => "HardFault",
    }
}

/// Whether a 16-bit Thumb instruction loads, the size of its access, and its address.
fn memory_access(instruction: u64, registers: &Registers) -> Option<(bool, u64, u64)> {
    let low = |shift: u32| registers.get(&((instruction >> shift & 7) as u16)).copied();
    let (loads, offset) = (instruction >> 11 & 1 == 1, instruction >> 6 & 31);
    let (loads, size, address) = match instruction >> 12 {
        0b0101 => {
            let operation = (instruction >> 9 & 7) as usize;
            (operation >= 3, [4, 2, 1, 1, 4, 2, 1, 2][operation], low(3)? + low(6)?)
        }
        0b0110 => (loads, 4, low(3)? + offset * 4),
        0b0111 => (loads, 1, low(3)? + offset),
        0b1000 => (loads, 2, low(3)? + offset * 2),
        0b1001 => (loads, 4, registers.get(&SP)? + (instruction & 0xFF) * 4),
        0b1100 => (loads, 4, low(8)?),
        _ => return None,
    };
    Some((loads, size, address & u64::from(u32::MAX)))
}

impl Debugger {
    pub(super) fn explain_instruction(&mut self, at: &Context) -> Option<String> {
        if at.registers.get(&XPSR)? & THUMB == 0 {
            return Some(format!("{NOT_THUMB} (to {})", hex(at.pc)));
        }
        let is_memory = self.layout.is_plain_memory(&(at.pc..at.pc + 2));
        let Some(instruction) = is_memory.then(|| self.read_number(at.pc, 2).ok()).flatten() else {
            return Some(format!("a jump to {}, where there is no code", hex(at.pc)));
        };
        let Some((loads, size, address)) = memory_access(instruction, &at.registers) else {
            return Some(match instruction >> 8 {
                0xDE => "an undefined instruction, which is how compilers trap and some panics end".into(),
                0xBE => "a breakpoint instruction while no debugger was there".into(),
                0xFF => "blank flash was run as code".into(),
                _ => format!("the instruction {instruction:#06x} could not be run"),
            });
        };
        let range = address..address + size;
        let why = match address {
            _ if address % size != 0 => "which is not aligned to that size",
            ..0x100 => "by a null pointer",
            _ if !loads && self.layout.touches_rom(&range) => "which is flash",
            _ if self.layout.is_ram(&range) || self.layout.touches_rom(&range) => "which the chip refused",
            0x4000_0000..0x6000_0000 => "a peripheral that is missing or off",
            _ => "where there is no memory",
        };
        let access = if loads { "read from" } else { "write to" };
        Some(format!("a {size}-byte {access} {}, {why}", self.name_of_address(address)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_given_only_when_the_core_says_that_it_is_valid() {
        let words = |cfsr| Status { cfsr, hfsr: 1 << 30, mmfar: 4, bfar: 0x3000_0000 }.words();
        assert_eq!(words(0x8200).unwrap(), "a bus error on an access to 0x30000000");
        assert_eq!(words(0x0200).unwrap(), "a bus error on an access");
        assert_eq!(words(0x0200_0082).unwrap(), "the MPU forbids an access to 0x00000004, and a division by zero");
        assert_eq!(words(0), None);
    }
}
