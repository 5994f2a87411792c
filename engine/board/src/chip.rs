//! The whole chip in its own time: running, sleeping, halting and resetting. It knows no threads and no wall clock.

use crate::bus::Bus;
use crate::cpu::{Activity, Cpu, Event};
use crate::debug::control::Control;
use crate::flash::Flash;
use crate::peripherals::Wires;

/// A Cortex-M0 takes 1 to 4 cycles for most instructions.
const CYCLES_PER_INSTRUCTION: u64 = 2;
/// How many instructions run before the peripherals see time pass.
const BURST: u32 = 64;

/// Valued as in DFSR.
#[derive(Clone, Copy)]
pub enum HaltReason {
    Request = 1,
    Breakpoint = 2,
    Watchpoint = 4,
    VectorCatch = 8,
}

pub struct Chip {
    pub cpu: Cpu,
    pub control: Control,
    pub held_in_reset: bool,
    /// Clock cycles since power came on.
    pub now: u64,
}

impl Chip {
    pub fn new(image: &[u8]) -> Self {
        let cpu = Cpu::new(Bus::new(Flash::holding(image)));
        Self { cpu, control: Control::default(), held_in_reset: false, now: 0 }
    }

    pub fn wires(&mut self) -> &mut Wires {
        &mut self.cpu.bus.peripherals.wires
    }

    /// When there will next be an instruction to run, if nothing outside causes one sooner.
    pub fn next_work(&mut self) -> Option<u64> {
        if self.has_work() {
            return Some(self.now);
        }
        if self.is_stopped() || self.cpu.activity == Activity::LockedUp {
            return None;
        }
        Some(self.now + self.cpu.bus.peripherals.cycles_to_interrupt()?)
    }

    /// Lets time pass up to `end`, but not beyond the moment when the core has work.
    pub fn idle_until(&mut self, end: u64) {
        let end = self.next_work().map_or(end, |work| work.min(end));
        self.pass_time(end.saturating_sub(self.now));
    }

    /// Runs until `end`, or until the core has no work.
    pub fn run_until(&mut self, end: u64) {
        while self.now < end && self.has_work() {
            let executed = self.execute(BURST);
            self.pass_time(u64::from(executed) * CYCLES_PER_INSTRUCTION);
        }
    }

    /// Takes up to `most` steps in no time at all, and says how many it took.
    pub fn execute(&mut self, most: u32) -> u32 {
        let mut executed = 0;
        while executed < most && self.has_work() {
            executed += 1;
            self.control.has_run = true;
            let debugged = self.control.enabled;
            match self.cpu.step(debugged) {
                Some(Event::Breakpoint) => self.halt(HaltReason::Breakpoint),
                Some(Event::EnteredHardFault) if debugged && self.control.catches_hard_fault => {
                    self.halt(HaltReason::VectorCatch);
                }
                _ => {}
            }
            if self.cpu.comparators.tripped {
                self.cpu.comparators.tripped = false;
                if debugged {
                    self.halt(HaltReason::Watchpoint);
                }
            }
            self.reset_if_requested();
        }
        executed
    }

    /// A halt ends a sleep or a lockup.
    pub fn halt(&mut self, reason: HaltReason) {
        self.control.halted = true;
        self.control.reasons |= reason as u32;
        self.cpu.activity = Activity::Running;
    }

    pub fn hold_in_reset(&mut self, held: bool) {
        if held != self.held_in_reset {
            self.held_in_reset = held;
            self.reset();
        }
    }

    pub fn reset_if_requested(&mut self) {
        if self.cpu.bus.nvic.reset_requested {
            self.reset();
        }
    }

    fn reset(&mut self) {
        self.cpu.reset();
        self.control.was_reset = true;
        self.control.halted = false;
        if self.control.enabled && self.control.catches_reset && !self.held_in_reset {
            self.halt(HaltReason::VectorCatch);
        }
    }

    fn pass_time(&mut self, cycles: u64) {
        self.now += cycles;
        self.cpu.bus.pass_time(cycles);
    }

    fn is_stopped(&self) -> bool {
        self.control.halted || self.held_in_reset
    }

    fn has_work(&mut self) -> bool {
        !self.is_stopped() && self.cpu.wake()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bus::Width;
    use fastrand::Rng;

    fn address(random: &mut Rng) -> u32 {
        let regions = [0, 0x0003_FF00, 0x1000_1000, 0x2000_0000, 0x2000_3F00, 0x5000_0000, 0xE000_1000, 0xE000_2000];
        match random.u8(..8) {
            0 => random.u32(..),
            1 => u32::MAX - random.u32(..16),
            2 => 0xE000_E000 + random.u32(..0x400) * 4,
            3 => 0xE000_ED00 + random.u32(..0x40) * 4,
            4 => regions[random.usize(..regions.len())] + random.u32(..0x200) * 4,
            _ => 0x4000_0000 + [0, 2, 3, 8, 9, 30][random.usize(..6)] * 0x1000 + random.u32(..0x160) * 4,
        }
    }

    #[test]
    fn nothing_that_firmware_or_a_debugger_does_panics_the_host() {
        for seed in 0..20 {
            let mut random = Rng::with_seed(seed);
            let mut image = [0; 4096];
            random.fill(&mut image);
            let mut chip = Chip::new(&image);
            for _ in 0..20_000 {
                let value = [random.u32(..), random.u32(..5), 0xA05F_0000 | random.u32(..16)][random.usize(..3)];
                let width = [Width::Byte, Width::Half, Width::Word, Width::Word][random.usize(..4)];
                _ = chip.debug_write(address(&mut random), width, value);
                _ = chip.debug_read(address(&mut random), width);
                chip.wires().offer_input(&[value as u8]);

                chip.cpu.set_debug_register(random.u32(..32), address(&mut random));
                chip.cpu.set_debug_register(15, random.u32(..4096));
                chip.cpu.set_debug_register(16, random.u32(..) | 1 << 24);
                (chip.cpu.activity, chip.control.halted) = (Activity::Running, false);
                chip.run_until(chip.now + 1);
                chip.idle_until(chip.now + (1 << random.u32(..40)));
            }
        }
    }
}
