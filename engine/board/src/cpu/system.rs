//! The instructions that sleep, order memory, or reach the special registers.

use super::arithmetic::Flags;
use super::{Activity, Cpu, Outcome, Trap, field};

const WFE: u32 = 2;
const WFI: u32 = 3;
const SEV: u32 = 4;

const MSP: u32 = 8;
const PSP: u32 = 9;
const PRIMASK: u32 = 16;
const CONTROL: u32 = 20;

impl Cpu {
    pub(super) fn hint(&mut self, hint: u32) {
        match hint {
            WFE if self.event_latched => self.event_latched = false,
            WFE => self.activity = Activity::AwaitingEvent,
            WFI => self.activity = Activity::AwaitingInterrupt,
            SEV => self.event_latched = true,
            _ => {}
        }
    }

    pub(super) fn system_instruction(&mut self, first: u32, second: u32) -> Outcome {
        match (first, second) {
            (0xF380..=0xF38F, 0x8800..=0x88FF) => {
                self.set_special_register(second & 0xFF, self.operand(field(first, 0, 4) as usize));
            }
            (0xF3EF, 0x8000..=0x8FFF) => {
                self.set_register(field(second, 8, 4) as usize, self.special_register(second & 0xFF));
            }
            // DSB, DMB and ISB: nothing here happens out of order.
            (0xF3BF, 0x8F40..=0x8F6F) => {}
            _ => return Err(Trap::Fault),
        }
        Ok(())
    }

    fn special_register(&self, number: u32) -> u32 {
        match number {
            // The views of xPSR: bit 0 adds the exception number, and bit 2 takes the flags away.
            0..=7 => {
                let exception = if number & 1 != 0 { self.bus.nvic.current } else { 0 };
                exception | if number & 4 == 0 { self.flags.bits() } else { 0 }
            }
            MSP | PSP => self.stack_pointer(number == PSP),
            PRIMASK => u32::from(self.interrupts_masked),
            CONTROL => u32::from(self.on_process_stack) << 1,
            _ => 0,
        }
    }

    fn set_special_register(&mut self, number: u32, value: u32) {
        match number {
            0..=3 => self.flags = Flags::from_bits(value),
            MSP | PSP => self.set_stack_pointer(number == PSP, value),
            PRIMASK => self.interrupts_masked = value & 1 != 0,
            CONTROL if !self.in_handler() => self.select_stack(value & 2 != 0),
            _ => {}
        }
    }
}
