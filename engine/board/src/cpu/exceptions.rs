//! How the core enters an exception, returns from one, and locks up when it can do neither.

use super::{Activity, Cpu, Event, LR, Outcome, PC, SP, Trap};
use crate::bus::{BusFault, Width};
use crate::nvic::{HARD_FAULT, SV_CALL};

/// A frame holds these, then xPSR.
const STACKED: [usize; 7] = [0, 1, 2, 3, 12, LR, PC];
const FRAME_BYTES: u32 = 32;
/// In a stacked xPSR: a word was skipped to put the frame on an 8-byte boundary.
const PADDED: u32 = 1 << 9;

const TO_HANDLER: u32 = 0xFFFF_FFF1;
const TO_MAIN_STACK: u32 = 0xFFFF_FFF9;
const TO_PROCESS_STACK: u32 = 0xFFFF_FFFD;

const LOCKUP_ADDRESS: u32 = 0xFFFF_FFFE;

impl Cpu {
    pub(super) fn enter(&mut self, exception: u32) {
        // The fault that a bad stack raises would need the same stack.
        if self.push_frame().is_err() {
            return self.lock_up();
        }
        self.registers[LR] = match (self.in_handler(), self.on_process_stack) {
            (true, _) => TO_HANDLER,
            (false, false) => TO_MAIN_STACK,
            (false, true) => TO_PROCESS_STACK,
        };
        self.select_stack(false);
        self.bus.nvic.activate(exception);
        self.event_latched = true;
        self.jump_to_vector(exception);
    }

    pub(super) fn hard_fault(&mut self) -> Option<Event> {
        if self.bus.nvic.would_preempt(HARD_FAULT, false) {
            self.enter(HARD_FAULT);
        } else {
            self.lock_up();
        }
        (self.activity != Activity::LockedUp).then_some(Event::EnteredHardFault)
    }

    pub(super) fn supervisor_call(&mut self) -> Outcome {
        if self.bus.nvic.would_preempt(SV_CALL, self.interrupts_masked) {
            self.bus.nvic.pend(SV_CALL);
            return Ok(());
        }
        // Unlike other faults, this one returns to the next instruction.
        self.registers[PC] = self.next_pc;
        Err(Trap::Fault)
    }

    pub(super) fn branch_or_return(&mut self, pointer: u32) -> Outcome {
        if !self.in_handler() || pointer >> 28 != 0xF {
            self.branch_to_pointer(pointer);
            return Ok(());
        }
        if !matches!(pointer, TO_HANDLER | TO_MAIN_STACK | TO_PROCESS_STACK) {
            return Err(Trap::Fault);
        }
        let process = pointer == TO_PROCESS_STACK;
        let bottom = self.stack_pointer(process);
        let mut frame = [0; 8];
        for (word, offset) in frame.iter_mut().zip((0..).step_by(4)) {
            *word = self.load(bottom.wrapping_add(offset), Width::Word)?;
        }
        let [saved @ .., xpsr] = frame;
        self.bus.nvic.deactivate();
        self.select_stack(process);
        for (register, value) in STACKED.into_iter().zip(saved) {
            self.set_register(register, value);
        }
        self.registers[SP] = bottom.wrapping_add(FRAME_BYTES) | if xpsr & PADDED != 0 { 4 } else { 0 };
        self.set_xpsr(xpsr);
        self.event_latched = true;
        if pointer != TO_HANDLER && self.bus.nvic.sleeps_on_exit() {
            self.activity = Activity::AwaitingInterrupt;
        }
        Ok(())
    }

    pub(super) fn vector(&mut self, number: u32) -> u32 {
        self.bus.read(number * 4, Width::Word).unwrap_or(u32::MAX)
    }

    pub(super) fn jump_to_vector(&mut self, exception: u32) {
        let handler = self.vector(exception);
        self.branch_to_pointer(handler);
        self.registers[PC] = self.next_pc;
    }

    fn push_frame(&mut self) -> Result<(), BusFault> {
        let top = self.registers[SP];
        let bottom = top.wrapping_sub(FRAME_BYTES) & !4;
        let xpsr = self.xpsr() | if top & 4 != 0 { PADDED } else { 0 };
        let saved = STACKED.map(|register| self.registers[register]);
        for (word, offset) in saved.into_iter().chain([xpsr]).zip((0..).step_by(4)) {
            self.store(bottom.wrapping_add(offset), Width::Word, word)?;
        }
        self.registers[SP] = bottom;
        Ok(())
    }

    fn lock_up(&mut self) {
        self.activity = Activity::LockedUp;
        self.registers[PC] = LOCKUP_ADDRESS;
    }
}
