//! Memory as a debugger sees it: the bus, and the registers that halt, step and inspect the core.

use crate::bus::{BusFault, Width, lane_shift};
use crate::chip::{Chip, HaltReason};
use crate::cpu::{Activity, PC};

const DWT_PCSR: u32 = 0xE000_101C;
const DFSR: u32 = 0xE000_ED30;
const DHCSR: u32 = 0xE000_EDF0;
const DCRSR: u32 = 0xE000_EDF4;
const DCRDR: u32 = 0xE000_EDF8;
const DEMCR: u32 = 0xE000_EDFC;

const DEBUG_KEY: u32 = 0xA05F;
const C_DEBUGEN: u32 = 1;
const C_HALT: u32 = 1 << 1;
const C_STEP: u32 = 1 << 2;
const C_MASKINTS: u32 = 1 << 3;
const S_REGRDY: u32 = 1 << 16;
const S_HALT: u32 = 1 << 17;
const S_SLEEP: u32 = 1 << 18;
const S_LOCKUP: u32 = 1 << 19;
const S_RETIRE_ST: u32 = 1 << 24;
const S_RESET_ST: u32 = 1 << 25;

const REGWNR: u32 = 1 << 16;

const VC_CORERESET: u32 = 1;
const VC_HARDERR: u32 = 1 << 10;
const DWTENA: u32 = 1 << 24;

/// All of this outlasts a system reset, except `halted`.
#[derive(Default)]
pub struct Control {
    pub enabled: bool,
    pub halted: bool,
    /// DFSR: a bit for each `HaltReason`.
    pub reasons: u32,
    pub catches_reset: bool,
    pub catches_hard_fault: bool,
    /// Since DHCSR was last read.
    pub was_reset: bool,
    pub has_run: bool,
    stepping: bool,
    register_data: u32,
}

impl Chip {
    /// The value lies in the byte lanes of its address, here and in `debug_write`.
    pub fn debug_read(&mut self, address: u32, width: Width) -> Result<u32, BusFault> {
        let control = &self.control;
        Ok(match address & !3 {
            DWT_PCSR if control.halted => u32::MAX,
            DWT_PCSR => self.cpu.registers[PC],
            DFSR => control.reasons,
            DHCSR => self.take_status(),
            DCRDR => control.register_data,
            DEMCR => {
                bit(control.catches_reset, VC_CORERESET)
                    | bit(control.catches_hard_fault, VC_HARDERR)
                    | bit(self.cpu.comparators.watching, DWTENA)
            }
            word_address => match self.cpu.comparators.read(word_address) {
                Some(word) => word,
                None => self.cpu.bus.read(address, width)? << lane_shift(address),
            },
        })
    }

    pub fn debug_write(&mut self, address: u32, width: Width, value: u32) -> Result<(), BusFault> {
        let control = &mut self.control;
        match address {
            0xE000_1000..0xE000_3000 if width == Width::Word => self.cpu.comparators.write(address & !3, value),
            DFSR => control.reasons &= !value,
            DHCSR if value >> 16 == DEBUG_KEY => self.command(value),
            DCRSR if !control.halted => {}
            DCRSR if value & REGWNR != 0 => self.cpu.set_debug_register(value & 0x1F, control.register_data),
            DCRSR => control.register_data = self.cpu.debug_register(value & 0x1F),
            DCRDR => control.register_data = value,
            DEMCR => {
                control.catches_reset = value & VC_CORERESET != 0;
                control.catches_hard_fault = value & VC_HARDERR != 0;
                self.cpu.comparators.watching = value & DWTENA != 0;
            }
            _ => self.cpu.bus.write(address, width, value >> lane_shift(address))?,
        }
        self.reset_if_requested();
        Ok(())
    }

    fn command(&mut self, dhcsr: u32) {
        self.control.enabled = dhcsr & C_DEBUGEN != 0;
        let asks = |request| dhcsr & C_DEBUGEN != 0 && dhcsr & request != 0;
        self.control.stepping = asks(C_STEP);
        self.cpu.bus.nvic.held_by_debugger = asks(C_MASKINTS);
        if !asks(C_HALT) {
            self.control.halted = false;
            if !asks(C_STEP) {
                return;
            }
            self.execute(1);
        }
        if !self.control.halted {
            self.halt(HaltReason::Request);
        }
    }

    fn take_status(&mut self) -> u32 {
        let (control, activity) = (&mut self.control, self.cpu.activity);
        S_REGRDY
            | bit(control.enabled, C_DEBUGEN)
            | bit(control.halted, C_HALT | S_HALT)
            | bit(control.stepping, C_STEP)
            | bit(self.cpu.bus.nvic.held_by_debugger, C_MASKINTS)
            | bit(matches!(activity, Activity::AwaitingInterrupt | Activity::AwaitingEvent), S_SLEEP)
            | bit(activity == Activity::LockedUp, S_LOCKUP)
            | bit(std::mem::take(&mut control.has_run), S_RETIRE_ST)
            | bit(std::mem::take(&mut control.was_reset) || self.held_in_reset, S_RESET_ST)
    }
}

fn bit(set: bool, mask: u32) -> u32 {
    if set { mask } else { 0 }
}
