//! The Cortex-M0's registers, and what one step of it does.

mod arithmetic;
mod exceptions;
mod instructions;
mod system;
mod transfers;

use crate::bus::{Bus, BusFault, Width};
use crate::debug::comparators::{Access, Comparators};
use crate::nvic;
use arithmetic::Flags;

pub const SP: usize = 13;
pub const LR: usize = 14;
pub const PC: usize = 15;

const THUMB_BIT: u32 = 1 << 24;
const EXCEPTION_NUMBER: u32 = 0x3F;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Activity {
    Running,
    AwaitingInterrupt,
    AwaitingEvent,
    LockedUp,
}

/// What a debugger may want to stop for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Event {
    Breakpoint,
    EnteredHardFault,
}

/// Why an instruction did not finish.
enum Trap {
    Fault,
    Breakpoint,
}

impl From<BusFault> for Trap {
    fn from(_: BusFault) -> Self {
        Self::Fault
    }
}

type Outcome<T = ()> = Result<T, Trap>;

pub struct Cpu {
    pub bus: Bus,
    pub comparators: Comparators,
    pub activity: Activity,
    /// `SP` is the stack pointer in use, and `PC` the address of the instruction under way.
    pub registers: [u32; 16],
    next_pc: u32,
    other_sp: u32,
    on_process_stack: bool,
    interrupts_masked: bool,
    flags: Flags,
    thumb: bool,
    event_latched: bool,
}

impl Cpu {
    pub fn new(bus: Bus) -> Self {
        let mut cpu = Self {
            bus,
            comparators: Comparators::default(),
            activity: Activity::Running,
            registers: [0; 16],
            next_pc: 0,
            other_sp: 0,
            on_process_stack: false,
            interrupts_masked: false,
            flags: Flags::default(),
            thumb: true,
            event_latched: false,
        };
        cpu.reset();
        cpu
    }

    pub fn reset(&mut self) {
        self.bus.reset();
        self.activity = Activity::Running;
        self.on_process_stack = false;
        self.interrupts_masked = false;
        self.event_latched = false;
        self.registers[SP] = self.vector(0) & !3;
        self.registers[LR] = u32::MAX;
        self.jump_to_vector(nvic::RESET);
    }

    /// Ends a sleep if there is cause to, and says whether the core has work.
    pub fn wake(&mut self) -> bool {
        let woken = match self.activity {
            Activity::Running => return true,
            // PRIMASK keeps an interrupt from being taken, but not from ending WFI.
            Activity::AwaitingInterrupt => self.bus.nvic.preempting(false).is_some(),
            Activity::AwaitingEvent => self.bus.nvic.preempting(self.interrupts_masked).is_some(),
            Activity::LockedUp => false,
        };
        if woken {
            self.activity = Activity::Running;
        }
        woken
    }

    /// Enters a pending exception, or else runs one instruction.
    pub fn step(&mut self, debugged: bool) -> Option<Event> {
        if let Some(exception) = self.bus.nvic.preempting(self.interrupts_masked) {
            self.enter(exception);
            return None;
        }
        let outcome = if debugged && self.comparators.breaks_at(self.registers[PC]) {
            Err(Trap::Breakpoint)
        } else {
            self.execute()
        };
        match outcome {
            Ok(()) => {
                self.registers[PC] = self.next_pc;
                None
            }
            Err(Trap::Breakpoint) if debugged => Some(Event::Breakpoint),
            Err(_) => self.hard_fault(),
        }
    }

    /// A register by its number in DCRSR.
    pub fn debug_register(&self, selector: u32) -> u32 {
        match selector {
            0..=15 => self.registers[selector as usize],
            16 => self.xpsr(),
            17 | 18 => self.stack_pointer(selector == 18),
            20 => u32::from(self.on_process_stack) << 25 | u32::from(self.interrupts_masked),
            _ => 0,
        }
    }

    pub fn set_debug_register(&mut self, selector: u32, value: u32) {
        match selector {
            0..=12 | 14 => self.registers[selector as usize] = value,
            13 => self.registers[SP] = value & !3,
            15 => self.registers[PC] = value & !1,
            16 => self.set_xpsr(value),
            17 | 18 => self.set_stack_pointer(selector == 18, value),
            20 => {
                self.interrupts_masked = value & 1 != 0;
                self.select_stack(value & 1 << 25 != 0 && !self.in_handler());
            }
            _ => {}
        }
    }

    fn xpsr(&self) -> u32 {
        self.flags.bits() | if self.thumb { THUMB_BIT } else { 0 } | self.bus.nvic.current
    }

    fn set_xpsr(&mut self, value: u32) {
        self.flags = Flags::from_bits(value);
        self.thumb = value & THUMB_BIT != 0;
        self.bus.nvic.current = value & EXCEPTION_NUMBER;
    }

    fn in_handler(&self) -> bool {
        self.bus.nvic.current != 0
    }

    fn stack_pointer(&self, process: bool) -> u32 {
        if process == self.on_process_stack { self.registers[SP] } else { self.other_sp }
    }

    fn set_stack_pointer(&mut self, process: bool, value: u32) {
        let pointer = if process == self.on_process_stack { &mut self.registers[SP] } else { &mut self.other_sp };
        *pointer = value & !3;
    }

    fn select_stack(&mut self, process: bool) {
        if process != self.on_process_stack {
            std::mem::swap(&mut self.registers[SP], &mut self.other_sp);
            self.on_process_stack = process;
        }
    }

    /// A register as an instruction sees it: the program counter reads four bytes ahead.
    fn operand(&self, index: usize) -> u32 {
        if index == PC { self.registers[PC].wrapping_add(4) } else { self.registers[index] }
    }

    fn set_register(&mut self, index: usize, value: u32) {
        match index {
            PC => self.next_pc = value & !1,
            SP => self.registers[SP] = value & !3,
            _ => self.registers[index] = value,
        }
    }

    fn load(&mut self, address: u32, width: Width) -> Result<u32, BusFault> {
        self.comparators.observe(address, width, Access::Read);
        self.bus.read(address, width)
    }

    fn store(&mut self, address: u32, width: Width, value: u32) -> Result<(), BusFault> {
        self.comparators.observe(address, width, Access::Write);
        self.bus.write(address, width, value)
    }
}

/// `length` bits of an instruction, from bit `start` up.
fn field(instruction: u32, start: u32, length: u32) -> u32 {
    instruction >> start & ((1 << length) - 1)
}

/// The one of R0 to R7 that is named from bit `start` up.
fn low_register(instruction: u32, start: u32) -> usize {
    field(instruction, start, 3) as usize
}

fn sign_extend(value: u32, length: u32) -> u32 {
    ((value << (32 - length)) as i32 >> (32 - length)) as u32
}
